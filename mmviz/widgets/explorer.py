"""The base of every explorer: controls in, a view out."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from types import SimpleNamespace
from typing import Any, ClassVar

from mmviz.files import write_file
from mmviz.widgets import export
from mmviz.widgets.backend import Canvas
from mmviz.widgets.controls import Control, Gesture, Slider
from mmviz.widgets.feed import pack
from mmviz.widgets.origins import explained, written_call
from mmviz.widgets.view import View, as_view

State = SimpleNamespace
"""The controls' values, by attribute."""
Action = Callable[[], object]
FIGURE = ""  # where an error goes that no control caused


class Explorer(Canvas):
    """The base of a live figure: write `make_controls` and `draw`, and show an instance as a cell's last line.

    A subclass may add `presets`. Its whole state is the values of its `controls`.

    Parameters
    ----------
    **state
        The controls' first values, by keyword.

    Examples
    --------
    >>> class Ball(mv.Explorer):
    ...     def make_controls(self):
    ...         return {"B": mv.controls.slider("B", 1.0, 0.1, 3)}
    ...
    ...     def draw(self, state):
    ...         return mv.plot_sets({"ball": mv.Ellipsoid([0, 0], np.eye(2) / state.B**2)})
    >>> Ball(B=2.0).code()
    'Ball(B=2.0)'
    """

    presets: ClassVar[dict[str, dict[str, Any]]] = {}
    """Each is a button that shows the defaults, but for these values."""
    playable: ClassVar[str] = "t"
    """The counter that gets a Play button, if there is one of this name."""
    called: ClassVar[str] = ""
    """How `code` names an explorer of mmviz, if not as one of `mv.explorers`."""

    def __init__(self, **state: Any) -> None:
        self.error: Exception | None = None
        """The error that the page is showing, if any."""
        self._maker, self._written = written_call(self, state)
        self._error_at, self._is_stale, self._held = FIGURE, False, True
        self._install_controls(state)
        super().__init__(self._view())
        self._held = False
        self.feed.panel = self._describe_panel()

    def make_controls(self) -> dict[str, Any]:
        """Make the controls. A subclass writes this.

        Returns
        -------
        dict
            Keywords and their controls, from `mmviz.controls`, in the order of the page, which shows four to a row.
        """
        raise NotImplementedError(f"{type(self).__name__} must define make_controls(self)")

    def draw(self, state: State) -> Any:
        """Make the picture, from nothing but `state`. A subclass writes this.

        Parameters
        ----------
        state : namespace
            The controls' values, by attribute.

        Returns
        -------
        plotly.graph_objects.Figure or View
            Any plotly figure, such as `plot_sets` returns; or two of them, to stand side by side; or a `View` that
            adds a table and notes to either.
        """
        raise NotImplementedError(f"{type(self).__name__} must define draw(self, state)")

    def buttons(self) -> dict[str, Action]:
        """The buttons beside the presets and Reset. By default, an explorer with a `seed` can draw afresh.

        Returns
        -------
        dict
            Labels and functions of no arguments, which usually call `set`.
        """
        return {"New noise": self.reseed} if "seed" in self.controls else {}

    def point(self, target: int | str, x: float, y: float) -> None:
        """Answer a click or a drag in one of the course's panels.

        Parameters
        ----------
        target : int or str
            The index of the clickable panel, or the name of the handle.
        x, y : float
            The place, in the units of the axes.
        """

    @property
    def state(self) -> State:
        """The controls' values, by attribute."""
        return State(**{name: control.value for name, control in self.controls.items()})

    def set(self, **values: Any) -> None:
        """Move several controls, and redraw once. If a value is refused, none moves.

        Parameters
        ----------
        **values
            Values for any of the `controls`, kept exactly.
        """
        if unknown := values.keys() - self.controls.keys():
            known = ", ".join(self.controls)
            raise TypeError(f"{type(self).__name__} has no control {unknown.pop()!r}; it has {known}")
        with self._holding():
            try:
                self._assign(self._untying(values))
            except (TypeError, ValueError):
                self._assign(self._accepted)
                raise
            self._accepted: dict[str, Any] = vars(self.state)
            # A control that opened with no value goes back to the first that it was given.
            self._opening: dict[str, Any] = self._accepted | {k: v for k, v in self._opening.items() if v is not None}

    def reset(self, **values: Any) -> None:
        """Go back to the view that the explorer opened with.

        Parameters
        ----------
        **values
            Values that are to differ from that view's.
        """
        self.set(**self._opening | self._untying(values))
        self.feed.resets += 1

    def show_preset(self, label: str) -> None:
        """Do what a preset's button does.

        Parameters
        ----------
        label : str
            One of the `presets`.
        """
        self.set(**self._defaults | self._untying(self.presets[label]))

    def reseed(self) -> None:
        """Draw afresh, in an explorer that has a `seed`."""
        self.set(seed=self.state.seed + 1)

    def figure(self) -> Any:
        """The present view, under its warnings.

        Returns
        -------
        plotly.graph_objects.Figure
        """
        return export.with_warnings([self._view()])[0]

    def code(self) -> str:
        """The line of Python that recreates the present state.

        Returns
        -------
        str
            The call that made this explorer, with the values of the controls that are not at their defaults.
        """
        values, defaults = vars(self.state), dict(self._defaults)
        for name, control in self.controls.items():
            if control.formula:  # naming its value is what unties a control
                defaults[name] = values[name] if values.pop(control.tie) else None
        changed = [f"{name}={self.controls[name].literal()!r}" for name in values if values[name] != defaults[name]]
        is_ours = type(self).__module__.startswith("mmviz.")
        maker = (self.called or f"mv.explorers.{type(self).__name__}") if is_ours else self._maker
        return f"{maker}({', '.join(filter(None, [*self._written.values(), *changed]))})"

    def save(self, path: str | Path) -> None:
        """Write the view as a picture. This needs the `images` extra and Chrome; the buttons on the page do not.

        Parameters
        ----------
        path : str or path
            A name that ends in .svg, .png or .pdf.
        """
        export.save_picture(self.figure(), path)

    def save_sweep(self, name: str, path: str | Path, values: Sequence[float] | None = None) -> None:
        """Write an animation of one slider's run, as a page that plays without Python.

        Parameters
        ----------
        name : str
            The slider's keyword.
        path : str or path
            A name that ends in .html.
        values : sequence of float, optional
            The slider's value in each frame, of which there may be 500. By default it runs over its whole track.
        """
        control = self.controls.get(name)
        if not isinstance(control, Slider) or control.value is None:
            raise ValueError(f"name must be one of this explorer's sliders, with a value, not {name!r}")
        values = control.spread(61) if values is None else values
        export.check_sweep(path, values)
        before, views = vars(self.state), []
        with self._holding():
            try:
                # The axes are the present ones. In a sweep of time they are the last, as the first sets dwarf the rest.
                for value in [max(values) if name == "t" else None, *values]:
                    self.set(**{} if value is None else {name: value})
                    views.append(self._view())
            finally:
                self.set(**before)
        write_file(path, export.animation(views[1:], views[0], control.description, values))

    def _install_controls(self, state: dict[str, Any]) -> None:
        self.controls = self.make_controls()
        for name, control in self.controls.items():
            if not isinstance(control, Control):
                raise TypeError(f"the control {name!r} must come from mv.controls, not be a {type(control).__name__}")
            control.name = name
            control.observe(self._assigned, "value")
        self._defaults = self._accepted = vars(self.state)
        self._opening = {}
        self.set(**state)

    def _untying(self, values: dict[str, Any]) -> dict[str, Any]:
        ties = [control.tie for name, control in self.controls.items() if control.tie and name in values]
        return dict.fromkeys(ties, False) | values

    def _assign(self, values: dict[str, Any]) -> None:
        for name, control in self.controls.items():
            if name in values:
                control.value = values[name]
        followers = [control for control in self.controls.values() if control.tie]
        for control in followers * len(followers):  # one may follow another that comes after it
            if self.controls[control.tie].value or control.value is None:  # even untied, it needs a first value
                control.value = control.formula(self.state)

    def _assigned(self, change: Any) -> None:
        if not self._held:
            self.set(**{change.owner.name: change.new})

    @contextmanager
    def _holding(self) -> Iterator[None]:
        """Changes inside reach the page as one, and only if they succeed."""
        was_held, self._held = self._held, True
        try:
            yield
        finally:
            self._held = was_held
        if not was_held:
            with self.feed.hold_sync():
                self.error = None
                self._repaint()

    def _view(self) -> View:
        return as_view(self.draw(self.state))

    def _repaint(self) -> None:
        try:
            view = self._view()
            self.feed.frame, self.view, self._is_stale = pack(view), view, False
        except Exception as error:
            self.error, self._error_at, self._is_stale = error, FIGURE, True
        finally:
            self.feed.panel = self._describe_panel()

    def _actions(self) -> dict[str, Action]:
        presets = {label: partial(self.show_preset, label) for label in self.presets}
        return presets | self.buttons() | {"Reset": self.reset}

    def _describe_panel(self) -> dict[str, Any]:
        described = []
        for name, control in self.controls.items():
            if control.kind:
                described.append(control.describe() | {"playable": name == self.playable})
            if control.formula and self.controls[control.tie].value and control.value:
                described[-1]["text"] = f"{control.value:.4g}"  # nobody typed its sixteen digits
        return {
            "buttons": [{"label": label, "kind": "preset" * (label in self.presets)} for label in self._actions()],
            "controls": described,
            "error": self.error and {"at": self._error_at, "text": explained(self.error)},
            "stale": self._is_stale,
            "code": self.code(),
            "needs": "Run it in a notebook, after “import mmviz as mv”.",
        }

    def _receive(self, message: Gesture, buffers: list[memoryview]) -> None:
        if "serial" not in message:
            return super()._receive(message, buffers)
        with self.feed.hold_sync():
            self.feed.answered = message["serial"]
            self.error = earlier = self.error if self._is_stale else None
            try:
                self._act(message | {"bytes": b"".join(buffers)})
            except Exception as error:  # in a widget's callback it would otherwise reach only the log
                self.error = error
            # Under a button, a message would cover the controls that it asks for.
            place = FIGURE if message["kind"] in ("press", "file") else message["name"]
            self._error_at = self._error_at if self.error is earlier else place
            self.feed.panel = self._describe_panel()

    def _act(self, gesture: Gesture) -> None:
        kind, name = gesture["kind"], gesture["name"]
        if kind == "press":
            if action := self._actions().get(name):  # a double-click's first half may have taken the button away
                action()
        elif kind in ("click", "drag"):
            self.point(gesture["target"], gesture["x"], gesture["y"])
        else:
            self.set(**{name: self.controls[name].read(gesture)})
