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
"""What a button does."""
FIGURE = ""
"""The page shows an error at the control that caused it, or with this in place of a control's name, at the figure."""
SWEEP_FRAMES = 61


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
        self._called_as, self._written_arguments = written_call(self, state)
        self._error_at = FIGURE
        self._is_stale = False  # whether the last redraw failed, so that the picture is of an earlier state
        self._is_changing = True  # while it is, moving a control redraws nothing
        self._install_controls(state)
        super().__init__(self._view())
        self._is_changing = False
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
        """Make the buttons beside the presets and Reset. By default, an explorer with a `seed` has "New noise".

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
        unknown = values.keys() - self.controls.keys()
        if unknown:
            known = ", ".join(self.controls)
            raise TypeError(f"{type(self).__name__} has no control {unknown.pop()!r}; it has {known}")
        with self._as_one_change():
            try:
                self._assign(self._with_ties_off(values))
            except (TypeError, ValueError):
                self._assign(self._last_valid)
                raise
            self._last_valid: dict[str, Any] = vars(self.state)
            # The first call records the values that Reset goes back to. Later calls only fill in those that were
            # None, as σ is on a log, so Reset takes such a control back to the first value that it was given.
            known_at_opening = {name: value for name, value in self._opening_values.items() if value is not None}
            self._opening_values: dict[str, Any] = self._last_valid | known_at_opening

    def reset(self, **values: Any) -> None:
        """Go back to the view that the explorer opened with.

        Parameters
        ----------
        **values
            Values that are to differ from that view's.
        """
        self.set(**self._opening_values | self._with_ties_off(values))
        self.feed.resets += 1

    def show_preset(self, label: str) -> None:
        """Do what a preset's button does.

        Parameters
        ----------
        label : str
            One of the `presets`.
        """
        self.set(**self._defaults | self._with_ties_off(self.presets[label]))

    def reseed(self) -> None:
        """Move on to the next `seed`, which gives new random numbers. The explorer must have such a control."""
        self.set(seed=self.state.seed + 1)

    def figure(self) -> Any:
        """Make a plotly figure of the present view, with its warnings written above it.

        Returns
        -------
        plotly.graph_objects.Figure
        """
        return export.with_warnings([self._view()])[0]

    def code(self) -> str:
        """Write the line of Python that recreates the present state.

        Returns
        -------
        str
            The call that made this explorer, with the values of the controls that are not at their defaults.
        """
        arguments = [text for text in self._written_arguments.values() if text]
        arguments += [f"{name}={self.controls[name].literal()!r}" for name in self._changed_controls()]
        if type(self).__module__.startswith("mmviz."):
            function = self.called or f"mv.explorers.{type(self).__name__}"
        else:
            function = self._called_as
        return f"{function}({', '.join(arguments)})"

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
        values = control.spread(SWEEP_FRAMES) if values is None else values
        export.check_sweep(path, values)
        before = vars(self.state)
        views = []
        with self._as_one_change():
            try:
                # The animation takes its axes from the present view. A sweep of t takes them from its last round
                # instead, because the sets of the first rounds dwarf the rest.
                if name == "t":
                    self.set(t=max(values))
                view_for_axes = self._view()
                for value in values:
                    self.set(**{name: value})
                    views.append(self._view())
            finally:
                self.set(**before)
        write_file(path, export.animation(views, view_for_axes, control.description, values))

    def _changed_controls(self) -> list[str]:
        """List the controls that a call must name in order to recreate the present state."""
        values = vars(self.state)
        defaults = dict(self._defaults)
        for name, control in self.controls.items():
            if control.formula:
                # Naming a control in a call unties it, so its switch need never be named. A tied control is left out,
                # by taking its value as its default. An untied one is always named, since its value differs from None.
                is_tied = values.pop(control.tie)
                defaults[name] = values[name] if is_tied else None
        return [name for name in values if values[name] != defaults[name]]

    def _install_controls(self, state: dict[str, Any]) -> None:
        """Make fresh controls, note their defaults, and move them to `state`, which becomes what Reset goes back to."""
        self.controls = self.make_controls()
        for name, control in self.controls.items():
            if not isinstance(control, Control):
                raise TypeError(f"the control {name!r} must come from mv.controls, not be a {type(control).__name__}")
            control.name = name
            control.observe(self._on_assignment, "value")
        self._defaults = vars(self.state)
        self._last_valid = self._defaults
        self._opening_values = {}
        self.set(**state)

    def _with_ties_off(self, values: dict[str, Any]) -> dict[str, Any]:
        """Add to `values` the switches to turn off, so that a control set by hand stops following its formula."""
        ties = [control.tie for name, control in self.controls.items() if control.tie and name in values]
        return dict.fromkeys(ties, False) | values

    def _assign(self, values: dict[str, Any]) -> None:
        """Give the controls these `values`, and then update those that follow a formula."""
        for name, control in self.controls.items():
            if name in values:
                control.value = values[name]
        followers = [control for control in self.controls.values() if control.tie]
        # One may follow another that comes after it. A pass for each follower settles the longest such chain.
        for _ in range(len(followers)):
            for control in followers:
                is_tied = self.controls[control.tie].value
                if is_tied or control.value is None:  # even untied, it needs a first value
                    control.value = control.formula(self.state)

    def _on_assignment(self, change: Any) -> None:
        """Treat a direct assignment to a control's `value` as a call of `set`, so that the figure follows."""
        if not self._is_changing:
            self.set(**{change.owner.name: change.new})

    @contextmanager
    def _as_one_change(self) -> Iterator[None]:
        """Put off redrawing until the block ends, and then redraw once, unless it failed or is inside another such."""
        was_changing = self._is_changing
        self._is_changing = True
        try:
            yield
        finally:
            self._is_changing = was_changing
        if not was_changing:
            with self.feed.hold_sync():
                self.error = None
                self._repaint()

    def _view(self) -> View:
        """Call `draw` on the present state, and return the result as a `View`."""
        return as_view(self.draw(self.state))

    def _repaint(self) -> None:
        """Send the page a new picture and the controls' values. If drawing fails, keep the old picture and say why."""
        try:
            view = self._view()
            self.feed.frame = pack(view)
            self.view = view
            self._is_stale = False
        except Exception as error:
            self.error = error
            self._error_at = FIGURE
            self._is_stale = True
        finally:
            self.feed.panel = self._describe_panel()

    def _actions(self) -> dict[str, Action]:
        """Map the label of every button to what it does: the presets, then the subclass's `buttons`, then Reset."""
        presets = {label: partial(self.show_preset, label) for label in self.presets}
        return presets | self.buttons() | {"Reset": self.reset}

    def _describe_panel(self) -> dict[str, Any]:
        """Describe for the page all that surrounds the picture: the buttons, the controls, any error, and the code."""
        described = []
        for name, control in self.controls.items():
            if control.kind:
                described.append(control.describe() | {"playable": name == self.playable})
            if control.formula and self.controls[control.tie].value and control.value:
                described[-1]["text"] = f"{control.value:.4g}"  # a computed value is shown rounded
        buttons = [{"label": label, "kind": "preset" if label in self.presets else ""} for label in self._actions()]
        return {
            "buttons": buttons,
            "controls": described,
            "error": {"at": self._error_at, "text": explained(self.error)} if self.error else None,
            "stale": self._is_stale,
            "code": self.code(),
            "needs": "Run it in a notebook, after “import mmviz as mv”.",
        }

    def _receive(self, message: Gesture, buffers: list[memoryview]) -> None:
        """Act on a gesture from the page, acknowledge it, and show any error that it causes where it was made.

        A message with no serial number is not a gesture, and is left to the canvas.
        """
        if "serial" not in message:
            return super()._receive(message, buffers)
        with self.feed.hold_sync():
            self.feed.answered = message["serial"]
            # An error in drawing stays for as long as the picture is stale. Any other goes with the next gesture.
            standing_error = self.error if self._is_stale else None
            self.error = standing_error
            try:
                self._act(message | {"bytes": b"".join(buffers)})
            except Exception as error:  # in a widget's callback it would otherwise reach only the log
                self.error = error
            if self.error is not standing_error:
                # Under a button, a message would cover the controls that it asks for.
                self._error_at = FIGURE if message["kind"] in ("press", "file") else message["name"]
            self.feed.panel = self._describe_panel()

    def _act(self, gesture: Gesture) -> None:
        """Do what a gesture asks: press a button, point at the figure, or move a control."""
        kind = gesture["kind"]
        name = gesture["name"]
        if kind == "press":
            action = self._actions().get(name)
            if action:  # a double-click's first half may have taken the button away
                action()
        elif kind in ("click", "drag"):
            self.point(gesture["target"], gesture["x"], gesture["y"])
        else:
            self.set(**{name: self.controls[name].read(gesture)})
