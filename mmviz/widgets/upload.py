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
        self.name = name
        self.content = content
        self._headers, likeliest = header_choices(content)
        self._make_fields({"header_line": likeliest} | answers)

    def _make_fields(self, answers: dict[str, Any]) -> None:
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
            "sigma": controls.Control("text", "σ", value="", tip="noise level"),
            "B": controls.Control("text", "B", value="", tip="bound on ‖θ*‖"),
        }
        for field_name, field in self.fields.items():
            field.name = field_name
            field.value = answers.get(field_name, field.value)

    def answer(self, gesture: controls.Gesture) -> None:
        """Take what she chose or typed in one field. Another header line brings other columns to choose from."""
        field = self.fields[gesture["name"]]
        field.value = field.read(gesture)
        if field.name == "header_line":
            self._make_fields(self.answers)

    @property
    def answers(self) -> dict[str, Any]:
        """What each field holds at present, by its name."""
        return {name: field.value for name, field in self.fields.items()}

    def read(self) -> tuple[Study, str, dict[str, float]]:
        """Read the file as the answers say.

        Return its rounds, the Python that would read them again (for `Explorer.code`), and those of σ and B that were
        typed.
        """
        values = self.answers
        values["features"] = list(values["features"])
        given = {}
        for name in ("sigma", "B"):
            text = values.pop(name).strip()
            if text:
                given[name] = controls.number(text)
        if values["reward"] is None:
            raise ValueError("choose the column that holds the reward")
        options = {name: value for name, value in values.items() if value}  # the others keep their defaults
        features, rewards = parse_log(self.content, **options)
        keywords = ", ".join(f"{name}={value!r}" for name, value in options.items())
        return Study.of_log(features, rewards), f"*mv.read_log({self.name!r}, {keywords})", given


def _line_label(line: int, cells: list[str]) -> str:
    """Show a line of the file as an entry in the list of possible headers, cut short if it is long."""
    text = " | ".join(cells)
    return f"line {line}: {text}" if len(text) <= LINE_LETTERS else f"line {line}: {text[:LINE_LETTERS]}…"


class UploadExplorer(DataExplorer):
    """A data explorer with an Upload button. A file that arrives opens a `LogForm` in place of the controls."""

    form: LogForm | None = None
    """The form that is open, if any."""
    _submitted: LogForm | None = None
    """The form whose rounds are on show, if any."""
    _pieces: tuple[bytes, ...] = ()
    """What has arrived so far of a file that is being uploaded."""

    def _load(self, log: Study | None = None, call: str = "", **state: Any) -> None:
        """Show a `log`, or with None the example, under fresh controls. If that fails, the earlier rounds stay.

        `call` is the Python that reads the log, for `code` to quote.
        """
        before = dict(vars(self))
        with self._as_one_change():
            try:
                self.log = log
                self._row_labels = None
                self.presets = {} if log else type(self).presets  # type: ignore[misc]
                self._install_controls(state)
                self._view()  # a trial, while a failure can still be undone
            except Exception:
                self.__dict__.update(before)
                raise
            self._submitted = self.form
            self.form = None
            replaced = ("", "features", "rewards", "feature_map", "theta")  # "" stands for the positional arguments
            others = {keyword: text for keyword, text in self._written_arguments.items() if keyword not in replaced}
            # These rounds come first in the line of code, in place of any that the explorer was made with.
            self._written_arguments = {"": call} | others

    def _actions(self) -> dict[str, Action]:
        """Offer only the form's buttons while it is open. After an upload, add ways back to it and to the example."""
        form = self.form
        if form:
            return {"Show bounds": lambda: self._submit(form), "Cancel": self._close_form}
        actions = super()._actions()
        submitted = self._submitted
        if submitted:
            actions["Columns and intercept…"] = lambda: self._reopen(submitted)
            actions["Back to the example"] = self._load
        return actions

    def _describe_panel(self) -> dict[str, Any]:
        """Add the Upload button to the panel. While a form is open, show its fields in place of the controls."""
        panel = super()._describe_panel()
        if self._submitted:
            panel["needs"] += (
                f" It reads {self._submitted.name} from the notebook's folder, so copy the file there first, or give "
                "its full path."
            )
        panel["buttons"].append({"label": "Upload a log…", "kind": "upload", "most": MOST_BYTES})
        if self.form:
            panel["controls"] = [field.describe() for field in self.form.fields.values()]
            show_bounds = panel["buttons"][0]
            show_bounds["kind"] = "preset"  # which makes it stand out
            panel["heading"] = (
                f"{self.form.name}: check the header's line, and choose the reward. Select features with Ctrl or ⌘, or "
                "none to use every other column. σ and B can wait until you see how to choose them."
            )
        return panel

    def _act(self, gesture: controls.Gesture) -> None:
        """Take the pieces of a file and the answers to its form as well, and put the file's name before any error."""
        file = gesture.get("file") or (self.form.name if self.form else "")
        if not file:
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
        """Collect one piece of a file, and open its form after the last. Jupyter would drop a message of over 10 MB."""
        check_size(piece["size"])
        if not piece["start"]:  # a new file begins, so drop what is left of any that was interrupted
            self._pieces = ()
        self._pieces += (piece["bytes"],)
        if piece["start"] + len(piece["bytes"]) >= piece["size"]:
            content = b"".join(self._pieces)
            self._pieces = ()
            if len(content) != piece["size"]:
                raise ValueError(f"not all of it arrived ({piece.get('failure', 'a piece was lost')}); upload it again")
            self.form = LogForm(piece["file"], content)

    def _submit(self, form: LogForm) -> None:
        """Read the file as its form says, and show its rounds."""
        log, call, given = form.read()
        self._load(log, call, **given, **self._settings_to_keep(len(log)))

    def _close_form(self) -> None:
        """Put the form away unread, which brings back the controls."""
        self.form = None

    def _settings_to_keep(self, rounds: int) -> dict[str, Any]:
        """Collect those of δ, c, α and t that she has set herself, to carry over to a log of so many `rounds`."""
        kept = {}
        for name in ("delta", "c", "alpha"):
            control = self.controls[name]
            if control.tie:
                was_set_by_hand = not self.controls[control.tie].value
            else:
                was_set_by_hand = control.value != self._defaults[name]
            if was_set_by_hand and control.value is not None:
                kept[name] = control.value
        # The example's t is not kept: its presets and clicks move it too, and it would cut her log to a few rounds.
        if self.log and self.state.t < min(len(self.log), rounds):
            kept["t"] = self.state.t
        return kept

    def _reopen(self, form: LogForm) -> None:
        """Open a form again with its earlier answers, and with σ and B as the sliders now stand."""
        settings = {name: str(getattr(self.state, name) or "") for name in ("sigma", "B")}
        self.form = LogForm(form.name, form.content, **form.answers | settings)
