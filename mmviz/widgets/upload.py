"""A data explorer that takes a log from the reader's disk."""

from typing import Any

from mmviz.data.layout import key
from mmviz.data.reading import MOST_BYTES, check_size, column_names, header_choices, parse_log
from mmviz.plots.study import Study
from mmviz.widgets import controls
from mmviz.widgets.data_explorer import DataExplorer
from mmviz.widgets.explorer import Action

LINE_LETTERS = 90  # of a line of the file, in the list of possible headers


class LogForm:
    """The questions to answer about one file before it can be shown. Any `answers` are filled in already."""

    def __init__(self, name: str, content: bytes, **answers: Any) -> None:
        self.name, self.content = name, content
        self._headers, likeliest = header_choices(content)
        self._ask({"header_line": likeliest} | answers)

    def _ask(self, answers: dict[str, Any]) -> None:
        """Make the fields for the chosen header line. Chosen columns stay chosen if that line names them."""
        lines = [(_line_label(line, cells), line) for line, cells in self._headers.items()]
        columns = column_names(self._headers[answers["header_line"]])
        if answers.get("reward") not in columns:
            answers["reward"] = next((column for column in columns if key(column) == "reward"), None)
        answers["features"] = [column for column in answers.get("features", ()) if column in columns]
        self.fields: dict[str, controls.Control] = {
            "header_line": controls.choice("header", lines, "The line that names the columns"),
            "reward": controls.choice("reward", [("choose a column", None), *columns]),
            "features": controls.Choice("features", columns, "Select none to use every other column", several=True),
            "intercept": controls.switch("add an intercept"),
            "decimal": controls.choice("decimal", [("not set", None), ("“.” as in 1.5", "."), ("“,” as in 1,5", ",")]),
            "sigma": controls.Control("text", "σ", "", "noise level"),
            "B": controls.Control("text", "B", "", "bound on ‖θ*‖"),
        }
        for field_name, field in self.fields.items():
            field.name = field_name
            field.value = answers.get(field_name, field.value)

    def answer(self, gesture: controls.Gesture) -> None:
        """Take what she chose or typed in one field. Another header line brings other columns to choose from."""
        field = self.fields[gesture["name"]]
        field.value = field.read(gesture)
        if field.name == "header_line":
            self._ask(self.answers)

    @property
    def answers(self) -> dict[str, Any]:
        return {name: field.value for name, field in self.fields.items()}

    def read(self) -> tuple[Study, str, dict[str, float]]:
        """The rounds, how a line of Python names them, and those of σ and B that were given."""
        values = self.answers
        values["features"] = list(values["features"])
        given = {name: controls.number(text) for name in ("sigma", "B") if (text := values.pop(name).strip())}
        if values["reward"] is None:
            raise ValueError("choose the column that holds the reward")
        options = {name: value for name, value in values.items() if value}
        call = f"*mv.read_log({self.name!r}, {', '.join(f'{name}={value!r}' for name, value in options.items())})"
        return Study.of_log(*parse_log(self.content, **options)), call, given


def _line_label(line: int, cells: list[str]) -> str:
    text = " | ".join(cells)
    return f"line {line}: {text}" if len(text) <= LINE_LETTERS else f"line {line}: {text[:LINE_LETTERS]}…"


class UploadExplorer(DataExplorer):
    form: LogForm | None = None
    """The one that is open."""
    _submitted: LogForm | None = None
    """The one whose rounds are on show."""
    _pieces: tuple[bytes, ...] = ()

    def _load(self, log: Study | None = None, call: str = "", **state: Any) -> None:
        """Show other rounds under fresh controls. If they cannot be shown, the earlier ones stay."""
        before = dict(vars(self))
        with self._holding():
            try:
                self.log, self._row_labels, self.presets = log, None, {} if log else type(self).presets  # type: ignore[misc]
                self._install_controls(state)
                self._view()
            except Exception:
                self.__dict__.update(before)
                raise
            self.form, self._submitted = None, self.form
            rounds = {"": call, "features": "", "rewards": "", "feature_map": "", "theta": ""}
            self._written = rounds | self._written | rounds  # first in the line of code, in place of the call's own

    def _actions(self) -> dict[str, Action]:
        if form := self.form:
            return {"Show bounds": lambda: self._submit(form), "Cancel": lambda: setattr(self, "form", None)}
        last = self._submitted
        again = (
            {"Columns and intercept…": lambda: self._reopen(last), "Back to the example": self._load} if last else {}
        )
        return super()._actions() | again

    def _describe_panel(self) -> dict[str, Any]:
        panel = super()._describe_panel()
        if self._submitted:
            panel["needs"] += (
                f" It reads {self._submitted.name} from the notebook's folder, so copy the file there first, or give "
                "its full path."
            )
        panel["buttons"].append({"label": "Upload a log…", "kind": "upload", "most": MOST_BYTES})
        if self.form:
            panel["controls"] = [field.describe() for field in self.form.fields.values()]
            panel["buttons"][0]["kind"] = "preset"
            panel["heading"] = (
                f"{self.form.name}: check the header's line, and choose the reward. Select features with Ctrl or ⌘, or "
                "none to use every other column. σ and B can wait until you see how to choose them."
            )
        return panel

    def _act(self, gesture: controls.Gesture) -> None:
        if not (file := gesture.get("file") or (self.form and self.form.name)):
            return super()._act(gesture)
        try:
            if gesture["kind"] == "file":
                self._take_piece(gesture)
            elif self.form and gesture["name"] in self.form.fields:
                self.form.answer(gesture)
            else:
                super()._act(gesture)
        except ValueError as error:
            raise ValueError(f"{file}: {error}") from error
        except ModuleNotFoundError as error:  # in the browser's Python
            raise ValueError(f"{file}: run “import {error.name}” in a cell first, which fetches it") from error

    def _take_piece(self, piece: controls.Gesture) -> None:
        """A file comes in pieces, because Jupyter drops a message of over 10 MB."""
        check_size(piece["size"])
        self._pieces = (*self._pieces, piece["bytes"]) if piece["start"] else (piece["bytes"],)
        if piece["start"] + len(piece["bytes"]) >= piece["size"]:
            content, self._pieces = b"".join(self._pieces), ()
            if len(content) != piece["size"]:
                raise ValueError(f"not all of it arrived ({piece.get('failure', 'a piece was lost')}); upload it again")
            self.form = LogForm(piece["file"], content)

    def _submit(self, form: LogForm) -> None:
        log, call, given = form.read()
        self._load(log, call, **given, **self._settings_to_keep(len(log)))

    def _settings_to_keep(self, rounds: int) -> dict[str, Any]:
        """Collect those of δ, c, α and t that she has set herself, to carry over to a log of so many `rounds`."""
        kept = {}
        for name in ("delta", "c", "alpha"):
            control = self.controls[name]
            is_hers = not self.controls[control.tie].value if control.tie else control.value != self._defaults[name]
            if is_hers and control.value is not None:
                kept[name] = control.value
        # The example's t is not kept: its presets and clicks move it too, and it would cut her log to a few rounds.
        if self.log and self.state.t < min(len(self.log), rounds):
            kept["t"] = self.state.t
        return kept

    def _reopen(self, form: LogForm) -> None:
        settings = {name: str(getattr(self.state, name) or "") for name in ("sigma", "B")}
        self.form = LogForm(form.name, form.content, **form.answers | settings)
