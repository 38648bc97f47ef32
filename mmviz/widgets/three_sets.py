"""The main explorer: CMM, AMM and OFUL in parameter space and in action space."""

from __future__ import annotations

import csv
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager, suppress
from typing import TYPE_CHECKING, Any, ClassVar, NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from mmviz.bandits import example
from mmviz.bandits.actions import TIE
from mmviz.confidence.methods import ucb_methods
from mmviz.confidence.numerics.outline import Outline
from mmviz.confidence.plumbing.inputs import Array, whole
from mmviz.confidence.plumbing.learner import check_method
from mmviz.confidence.sets import NoSupportError
from mmviz.data.bounds import bounds_table
from mmviz.data.diagnosis import CAUTION, REFUTED, examine
from mmviz.plots.scene import Scene
from mmviz.plots.sets import Band, bands_of, shortened
from mmviz.plots.study import Study
from mmviz.plots.style import plain, set_styles
from mmviz.plots.three_sets import action_space, parameter_space
from mmviz.widgets import controls, remarks
from mmviz.widgets.controls import Control, Stored
from mmviz.widgets.data_explorer import EXAMPLE_ROUNDS
from mmviz.widgets.explorer import Action, State
from mmviz.widgets.origins import explained
from mmviz.widgets.upload import UploadExplorer
from mmviz.widgets.view import View

if TYPE_CHECKING:
    import pandas as pd

ALT = (
    "Left: in parameter space, CMM's set is the overlap of a ball and the data ellipsoid, beside the single ellipsoids "
    "of AMM and OFUL. Right: the band that each set gives for the mean reward, with the observations."
)
REPEATED_ACTION = 1.6
BUILT_IN = {"CMM", "AMM", "OFUL"}
HEIGHT = 440
MOST_NOTES = 3
NOTES_PER_WARNING = 2  # how many notes a warning displaces, so that the readout keeps its height
MOST_BEST_ACTIONS = 2  # two may tie as neighbours, or as −π and π; if more do, the table says that several tie
MOST_SAVED_CELLS = 5_000_000
CELLS_BESIDES_FEATURES = 10  # roughly, in a row of the saved table
GUIDE = [
    "Each θ on the left is a curve on the right, so a set is a band. CMM's set is where the grey ball and the green "
    "data ellipsoid overlap.",
    "Click the right panel to observe a reward. Drag the star θ*, or the red marker on the right.",
]
OwnMethods = Mapping[str, Callable[[State], Any]]


class Fitted(NamedTuple):
    """One method's set, and what the explorer shows of it."""

    region: Any
    band: Band
    outline: Outline | None
    """None if d = 1, or if the set cannot give one."""
    table_row: dict[str, object]


class ThreeSets(UploadExplorer):
    """The main explorer, which `explore` makes. Its help is replaced by that function's, at the end of this file."""

    called = "mv.explore"
    presets: ClassVar = {
        "Few data": {"t": 2},
        "One repeated action": {"repeated": True, "t": 20},
        "Loose B": {"B": 10.0, "t": 20, "zoom": True},
        "B too small": {"B": 0.5, "t": 40},
    }

    def __init__(
        self,
        features: ArrayLike | None = None,
        rewards: ArrayLike | None = None,
        feature_map: Callable[[Array], ArrayLike] | None = None,
        *,
        theta: ArrayLike | None = None,
        methods: OwnMethods | None = None,
        **state: Any,
    ) -> None:
        if theta is not None and features is None:
            raise ValueError("theta goes with your own features and rewards; in the example, set theta1 and theta2")
        self._given_theta = theta
        own = {} if methods is None else methods
        if not isinstance(own, Mapping) or not all(isinstance(name, str) and callable(own[name]) for name in own):
            raise TypeError('methods must map names to functions, as in {"mine": lambda state: Mine(state.sigma)}')
        taken = own.keys() & BUILT_IN
        if taken:
            raise ValueError(f"methods cannot be named {taken.pop()!r}, which the explorer always shows")
        self._own_methods = dict(own)
        super().__init__(features, rewards, feature_map, **state)

    def make_controls(self) -> dict[str, Control]:
        t = self.round_control()
        # The example has three controls that the page does not show. "added" has the round and the action of each
        # click, "repeated" makes every planned round play the same action, and "seed" fixes the noise.
        clicks = Stored((), _checked_clicks)

        def lengthen(change: Any) -> None:
            """Keep the track of t as long as the planned rounds and the clicked ones together."""
            t.max = EXAMPLE_ROUNDS + len(change.new)
            t.value = min(t.value, t.max)

        clicks.observe(lengthen, "value")

        made = self.assumptions()
        made |= self.example_only({"added": clicks})
        made["t"] = t
        made["action"] = self.action_control(2.0, "The action whose upper bound is marked in red")
        if not self.log:
            made |= _truth_controls()
        elif self.log.dimension > 2:
            made |= _plane_controls(self.log)
        if not self.log or self.log.dimension > 1:
            made["zoom"] = controls.switch("zoom to fit", bool(self.log), "Fit the axes to the sets, not to the ball")
        return made | self.example_only({"repeated": Stored(False), "seed": Stored(0)})

    def buttons(self) -> dict[str, Action]:
        if self.log:
            return {} if self._missing() else {"Save bounds (CSV)": self._save_bounds}
        return {"Observe at a": lambda: self.observe_at(self.state.action)} | super().buttons()

    def observe_at(self, action: float) -> None:
        """Play one more round of the example. Its reward is the true mean plus fresh noise.

        Parameters
        ----------
        action : float
            An angle between −3.14 and 3.14.
        """
        state = self.state
        self.set(added=(*state.added, (state.t, action)), t=state.t + 1, action=action)

    def point(self, target: int | str, x: float, y: float) -> None:
        # The star θ* and the action's marker can be dragged. A click plays a round, or on a log moves the marker.
        is_click_in_example = target not in ("theta", "action") and "added" in self.controls
        if target == "theta":
            self.set(theta1=self.controls["theta1"].nearest(x), theta2=self.controls["theta2"].nearest(y))
        elif is_click_in_example:
            self.observe_at(self.controls["action"].nearest(x))
        else:
            self.set(action=self.controls["action"].nearest(x))

    def example(self, state: State) -> Study:
        # The example has a fixed plan of actions, to which the reader adds rounds by clicking.
        planned = np.full(EXAMPLE_ROUNDS, REPEATED_ACTION) if state.repeated else example.random_actions(EXAMPLE_ROUNDS)
        clicked = [action for _, action in state.added]
        actions = np.r_[planned, clicked]
        theta = (state.theta1, state.theta2)
        # Each clicked round goes in among the planned ones, at the round when it was clicked.
        order = list(range(EXAMPLE_ROUNDS))
        for index, (t, _) in enumerate(state.added):
            order.insert(t, EXAMPLE_ROUNDS + index)
        # Each observation keeps its own noise, wherever a click pushes it in the order.
        rounds = example.rounds(len(actions), state.seed, theta, actions)
        seen = order[: state.t]
        return Study.of_example(example.Rounds._make(part[seen] for part in rounds), theta)

    def methods(self, state: State) -> dict[str, Any]:
        """Make the methods to compare: CMM, AMM and OFUL, and then the user's own.

        Parameters
        ----------
        state : namespace
            The controls' values, by attribute.

        Returns
        -------
        dict
            Names and methods.
        """
        methods: dict[str, Any] = ucb_methods(state.sigma, state.B, state.delta, state.c, state.alpha)
        for name, make in self._own_methods.items():
            with self._naming_failures_of(name, state.t):
                methods[name] = make(State(**vars(state)))  # a copy, in case her function changes it
            check_method(methods[name], f"what methods[{name!r}] returns")
        return methods

    def draw(self, state: State) -> View:
        study = self.study(state)
        axes = _chosen_axes(state, study.dimension)
        fitted = {}
        for name, method in self.methods(state).items():
            with self._naming_failures_of(name, state.t):
                fitted[name] = _fit_for_display(name, method, study, axes)
        bands = {plain(name): each.band for name, each in fitted.items()}
        outlines = {plain(name): each.outline for name, each in fitted.items() if each.outline is not None}

        cmm = fitted["CMM"].region
        action, query = study.at(state.action)
        lcb, ucb = (np.nan, np.nan) if cmm.is_empty else cmm.interval(query)
        panels = []
        if outlines:
            styles = set_styles(list(bands))  # chosen among all the sets, so that each looks the same in both panels
            panels.append(parameter_space(study, cmm, outlines, axes, query, zoom=state.zoom, styles=styles))
        panels.append(action_space(study, bands, action, ucb))

        table = [each.table_row for each in fitted.values()]
        warnings = _warnings(state, study, fitted)
        notes = _log_notes(state, cmm, self.log, action, (lcb, ucb)) if self.log else _example_notes(cmm)
        note_count = max(0, MOST_NOTES - NOTES_PER_WARNING * len(warnings))
        return View(Scene(*panels, alt=ALT, height=HEIGHT), table, notes[:note_count], warnings)

    def bounds(self, queries: ArrayLike | None = None, *, check: bool = True) -> pd.DataFrame:
        """`mmviz.bounds_table` for the methods as the sliders stand.

        Parameters
        ----------
        queries : array of shape (n, d), optional
            The features to bound the mean reward at; by default, those of the rounds so far.
        check : bool
            Whether to refuse data that contradict σ, B or the model.

        Returns
        -------
        pandas.DataFrame
            A row for each method and query.
        """
        import pandas as pd

        missing = self._missing()
        if missing:
            raise ValueError(f"there are no bounds until you give {' and '.join(missing)}")
        study = self.study(self.state)
        index = None if self._row_labels is None else self._row_labels[: len(study)]
        features = pd.DataFrame(study.features, index=index, columns=study.names or None, copy=False)
        return bounds_table(self.methods(self.state), features, study.rewards, queries, check=check)

    def _save_bounds(self) -> None:
        """Send the table of bounds to the page as a CSV file, for the browser to download."""
        study = self.study(self.state)
        cells_per_round = len(BUILT_IN) * (study.dimension + CELLS_BESIDES_FEATURES)
        most = MOST_SAVED_CELLS // cells_per_round
        if len(study) > most:
            raise ValueError(
                f"The page saves up to {most:,} rounds. Lower round t, or in Python use explorer.bounds().to_csv(path)"
            )
        try:
            bounds = self.bounds()
        except ValueError as error:  # the page has no way to pass check=False
            reason, _, _ = str(error).partition(" To get them anyway")
            raise ValueError(f"Nothing was saved: {reason}") from error
        # Quoted, so that a spreadsheet that splits at semicolons cannot find a formula inside a name.
        table = bounds.to_csv(index=False, quoting=csv.QUOTE_NONNUMERIC).encode("utf-8-sig")
        self.feed.send({"file": "bounds.csv", "serial": self.feed.answered}, [table])

    @contextmanager
    def _naming_failures_of(self, name: str, t: int) -> Iterator[None]:
        """Say which method failed, and at which round, if the block raises and `name` is one of the user's own.

        The error becomes a `RuntimeError`, since a `ValueError` would be taken for a bad setting or a bad file.
        """
        try:
            yield
        except Exception as error:
            if name in self._own_methods:
                raise RuntimeError(f"Your method “{name}” failed at round {t}: {explained(error)}") from error
            raise


def _checked_clicks(clicks: Any, name: str) -> tuple[tuple[int, float], ...]:
    """Check the rounds that were added by clicking, and return them as pairs of a round and an action."""
    is_pairs = isinstance(clicks, list | tuple) and all(np.shape(click) == (2,) for click in clicks)
    if not is_pairs:
        raise ValueError(f"{name} must be a list of pairs, each of a round and an action")
    return tuple((whole(t, "a round in added", least=0), controls.any_number(action, name)) for t, action in clicks)


def _plane_controls(log: Study) -> dict[str, Control]:
    """Make the two lists that choose which coordinates of θ are shown. They start at the first and the second."""
    names = log.names or [f"θ{i + 1}" for i in range(log.dimension)]
    options = [(shortened(name), i) for i, name in enumerate(names)]
    return {"across": controls.choice("across", options), "up": controls.choice("up", options[1:] + options[:1])}


def _truth_controls() -> dict[str, Control]:
    """Make the sliders for the two coordinates of the example's θ*."""
    tip = "The truth, which the learner does not know"
    first, second = example.THETA
    return {"theta1": controls.slider("θ*₁", first, -3, 3, tip), "theta2": controls.slider("θ*₂", second, -3, 3, tip)}


def _chosen_axes(state: State, dimension: int) -> tuple[int, int]:
    """Return the two coordinates of θ to show. If both lists name the same one, the y axis takes the next."""
    across = getattr(state, "across", 0)
    up = getattr(state, "up", 1)
    if up == across:
        up = (up + 1) % dimension
    return across, up


def _fit_for_display(name: str, method: Any, study: Study, axes: tuple[int, int]) -> Fitted:
    """Fit a method to the study's rounds, and compute its band, its outline on these `axes` and its table row."""
    region = study.fit(method)
    band = bands_of({name: region}, study.queries)[name]
    outline = None
    if study.dimension > 1:
        with suppress(NoSupportError):  # such a set has a band, but no outline
            outline = region.outline(axes)
    return Fitted(region, band, outline, _table_row(name, region, outline, band, study))


def _warnings(state: State, study: Study, fitted: Mapping[str, Fitted]) -> list[str]:
    """Warn of empty sets, of the first assumption that is known to be broken, and of an α that is not σ²/c."""
    is_empty = {name: each.region.is_empty for name, each in fitted.items()}
    least_noise = 0 if study.is_log else example.SIGMA  # a log's true noise level is not known
    broken = remarks.broken_assumptions(state, study.theta, least_noise)
    return remarks.empty(is_empty) + broken[:1] + remarks.untied(state)


def _with_minus_sign(value: float, number_format: str) -> str:
    """Format a number, with a true minus sign in place of Python's hyphen."""
    return format(value, number_format).replace("-", "−")


def _table_row(name: str, region: Any, outline: Outline | None, band: Band, study: Study) -> dict[str, object]:
    """Make a set's row of the table: its sizes, what it plays next in the example, and whether it holds a known θ*."""
    lower, upper = band
    row: dict[str, object] = {"set": f"{name} (empty)" if region.is_empty else name}
    if study.dimension > 1:
        heading = "area" if study.dimension == 2 else "projected area"
        row[heading] = np.nan if outline is None else outline.area
    row["mean width"] = np.mean(upper - lower)
    if not study.is_log:
        row["plays next"] = _next_action(study.positions, upper)
    if study.theta is not None:
        row["holds θ*"] = np.nan
        with suppress(TypeError):  # a user's set need not have `contains`
            row["holds θ*"] = region.contains(study.theta)
    return row


def _next_action(actions: Array, ucbs: Array) -> str:
    """Name the action with the largest UCB, for the table. An empty set's UCBs are NaN, and it gets a dash."""
    largest = ucbs.max()
    best = actions[ucbs >= largest - TIE * abs(largest)]
    if not len(best):
        return "–"
    if len(best) > MOST_BEST_ACTIONS:
        return "several tie"
    return f"a = {_with_minus_sign(best[0], '.2f')}"


def _example_notes(cmm: Any) -> list[str]:
    """Write the notes under the example: why the data ellipsoid is unbounded, or else how to use the figure."""
    return remarks.unbounded(cmm) or GUIDE


def _log_notes(state: State, cmm: Any, log: Study, action: float, ends: tuple[float, float]) -> list[str]:
    """Write the notes under a user's log: what `diagnose` says, and the `ends` of CMM's interval at the `action`."""
    # If the strict test of `refutation` fails, `_view` drops these notes, so no causes need be passed here. The
    # report's own tests, at the level δ, may still refute σ or B.
    diagnosis = examine(cmm, {}, state.sigma, state.delta, [shortened(name) for name in log.names])
    findings = diagnosis.findings.values()
    doubts = [finding.message for finding in findings if finding.status == REFUTED]
    doubts += [finding.message for finding in findings if finding.status == CAUTION]
    notes = doubts[:1] if diagnosis.refuted else [diagnosis.verdict, *doubts[:1]]
    if not cmm.is_empty:
        lower, upper = (_with_minus_sign(float(end), ".5g") for end in ends)
        if log.features_at:
            place = f"{shortened(log.action_name)} = {_with_minus_sign(action, '.6g')}"
        else:
            place = f"the features of round {np.argmax(log.played == action) + 1:,}"
        notes.insert(1, f"At {place}, CMM puts the mean reward between {lower} and {upper}.")
    return notes


def explore(
    features: ArrayLike | None = None,
    rewards: ArrayLike | None = None,
    feature_map: Callable[[Array], ArrayLike] | None = None,
    *,
    theta: ArrayLike | None = None,
    methods: OwnMethods | None = None,
    **state: Any,
) -> ThreeSets:
    """Open the main explorer: CMM, AMM and OFUL under sliders, on the running example or on your own rounds.

    Parameters
    ----------
    features, rewards : array_like, shapes (t, d) and (t,), optional
        Your own rounds. There are no bounds until `sigma` and `B` are given, here or on the page.
    feature_map : function, optional
        From actions to features. With it, give the actions in place of `features`.
    theta : array_like, shape (d,), optional
        θ* of your own rounds, if you know it. The explorer draws it and the true mean reward, and says which sets
        hold it. No method sees it.
    methods : dict, optional
        More methods to show. Each name maps to a function that makes the method from the sliders' state, which has
        `sigma`, `B`, `delta`, `c` and `alpha`.
    **state
        The controls' first values: `sigma`, `B`, `delta`, `c`, `alpha`, `tied` (α follows σ²/c), `t`, `action` and
        `zoom`; in the example also `theta1`, `theta2`, `repeated`, `seed` and `added` (the round and action of each
        click). Its presets are "Few data", "One repeated action", "Loose B" and "B too small".

    Returns
    -------
    ThreeSets
        A widget, for the last line of a cell. It has `set`, `code`, `figure`, `save`, `save_sweep` and `bounds`.

    Examples
    --------
    >>> explorer = mv.explore(B=2.0, t=20)
    >>> explorer.set(sigma=0.5)
    >>> explorer.code()
    'mv.explore(sigma=0.5, B=2.0, t=20)'
    """
    return ThreeSets(features, rewards, feature_map, theta=theta, methods=methods, **state)


ThreeSets.__doc__ = explore.__doc__  # they take the same arguments
