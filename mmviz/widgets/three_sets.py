"""The main explorer: CMM, AMM and OFUL in parameter space and in action space."""

from __future__ import annotations

import csv
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager, suppress
from typing import TYPE_CHECKING, Any, ClassVar

import numpy as np
from numpy.typing import ArrayLike

from mmviz.bandits import example
from mmviz.bandits.actions import TIE
from mmviz.confidence.methods import ucb_methods
from mmviz.confidence.plumbing.inputs import Array, whole
from mmviz.confidence.plumbing.learner import check_method
from mmviz.confidence.sets import NoSupportError
from mmviz.data.bounds import bounds_table
from mmviz.data.diagnosis import CAUTION, REFUTED, examine
from mmviz.plots.scene import Scene
from mmviz.plots.sets import bands_of, shortened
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
MOST_SAVED_CELLS = 5_000_000
GUIDE = [
    "Each θ on the left is a curve on the right, so a set is a band. CMM's set is where the grey ball and the green "
    "data ellipsoid overlap.",
    "Click the right panel to observe a reward. Drag the star θ*, or the red marker on the right.",
]
OwnMethods = Mapping[str, Callable[[State], Any]]


class ThreeSets(UploadExplorer):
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
        if taken := own.keys() & {"CMM", "AMM", "OFUL"}:
            raise ValueError(f"methods cannot be named {taken.pop()!r}, which the explorer always shows")
        self._makers = dict(own)
        super().__init__(features, rewards, feature_map, **state)

    def make_controls(self) -> dict[str, Control]:
        tip = "The truth, which the learner does not know"
        truth = {
            name: controls.slider(label, value, -3, 3, tip)
            for name, label, value in zip(["theta1", "theta2"], ["θ*₁", "θ*₂"], example.THETA, strict=True)
        }
        zoom = {"zoom": controls.switch("zoom to fit", bool(self.log), "Fit the axes to the sets, not to the ball")}
        added, t = Stored((), _checked_clicks), self.round_control()  # the round and action of each click

        def lengthen(change: Any) -> None:
            t.max = EXAMPLE_ROUNDS + len(change.new)
            t.value = min(t.value, t.max)

        added.observe(lengthen, "value")
        return (
            self.assumptions()
            | self.example_only({"added": added})
            | {"t": t, "action": self.action_control(2.0, "The action whose upper bound is marked in red")}
            | (_plane_controls(self.log) if self.log and self.log.dimension > 2 else self.example_only(truth))
            | ({} if self.log and self.log.dimension == 1 else zoom)
            | self.example_only({"repeated": Stored(False), "seed": Stored(0)})
        )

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
        if target == "theta":
            self.set(theta1=self.controls["theta1"].nearest(x), theta2=self.controls["theta2"].nearest(y))
        elif target != "action" and "added" in self.controls:
            self.observe_at(self.controls["action"].nearest(x))
        else:
            self.set(action=self.controls["action"].nearest(x))

    def example(self, state: State) -> Study:
        planned = np.full(EXAMPLE_ROUNDS, REPEATED_ACTION) if state.repeated else example.random_actions(EXAMPLE_ROUNDS)
        actions, theta = np.r_[planned, [action for _, action in state.added]], (state.theta1, state.theta2)
        order = list(range(EXAMPLE_ROUNDS))
        for index, (t, _) in enumerate(state.added):
            order.insert(t, EXAMPLE_ROUNDS + index)
        # Each observation keeps its own noise, wherever a click pushes it in the order.
        rounds = example.rounds(len(actions), state.seed, theta, actions)
        return Study.of_example(example.Rounds(*(part[order[: state.t]] for part in rounds)), theta)

    def methods(self, state: State) -> dict[str, Any]:
        methods: dict[str, Any] = ucb_methods(state.sigma, state.B, state.delta, state.c, state.alpha)
        for name, make in self._makers.items():
            with self._blaming(name, state.t):
                methods[name] = make(State(**vars(state)))
            check_method(methods[name], f"what methods[{name!r}] returns")
        return methods

    def draw(self, state: State) -> View:
        study, across, up = self.study(state), getattr(state, "across", 0), getattr(state, "up", 1)
        axes = across, up if up != across else (up + 1) % study.dimension  # the axis label shows which
        regions, outlines, bands, table = dict[str, Any](), dict[str, Any](), {}, []
        for name, method in self.methods(state).items():
            with self._blaming(name, state.t):
                region = regions[name] = study.fit(method)
                lower, upper = bands[plain(name)] = bands_of({name: region}, study.queries)[name]
                with suppress(NoSupportError):  # such a set has a band, but no outline
                    outlines |= {plain(name): region.outline(axes)} if study.dimension > 1 else {}
                table.append(_row(name, region, outlines.get(plain(name)), lower, upper, study))
        cmm, (action, query) = regions["CMM"], study.at(state.action)
        ends = (np.nan, np.nan) if cmm.is_empty else cmm.interval(query)
        styles = set_styles(list(bands))
        left = [parameter_space(study, cmm, outlines, axes, query, state.zoom, styles)] if outlines else []
        scene = Scene(*left, action_space(study, bands, action, ends[1]), alt=ALT, height=440)
        is_empty = {name: region.is_empty for name, region in regions.items()}
        least_noise = 0 if self.log else example.SIGMA  # a log's true noise level is not known
        broken = remarks.broken_assumptions(state, study.theta, least_noise)
        warnings = remarks.empty(is_empty) + broken[:1] + remarks.untied(state)
        notes = _log_notes(state, cmm, self.log, action, ends) if self.log else remarks.unbounded(cmm) or GUIDE
        return View(scene, table, notes[: max(0, 3 - 2 * len(warnings))], warnings)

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

        if missing := self._missing():
            raise ValueError(f"there are no bounds until you give {' and '.join(missing)}")
        study = self.study(self.state)
        index = None if self._row_labels is None else self._row_labels[: len(study)]
        features = pd.DataFrame(study.features, index, study.names or None, copy=False)
        return bounds_table(self.methods(self.state), features, study.rewards, queries, check=check)

    def _save_bounds(self) -> None:
        study = self.study(self.state)
        if len(study) > (most := MOST_SAVED_CELLS // (3 * (study.dimension + 10))):
            raise ValueError(
                f"The page saves up to {most:,} rounds. Lower round t, or in Python use explorer.bounds().to_csv(path)"
            )
        try:
            bounds = self.bounds()
        except ValueError as error:  # the page has no way to pass check=False
            raise ValueError(f"Nothing was saved: {str(error).partition(' To get them anyway')[0]}") from error
        # Quoted, so that a spreadsheet that splits at semicolons cannot find a formula inside a name.
        table = bounds.to_csv(index=False, quoting=csv.QUOTE_NONNUMERIC).encode("utf-8-sig")
        self.feed.send({"file": "bounds.csv", "serial": self.feed.answered}, [table])

    @contextmanager
    def _blaming(self, name: str, t: int) -> Iterator[None]:
        """The failure of a user's method is no `ValueError`, which would be taken for a bad setting or a bad file."""
        try:
            yield
        except Exception as error:
            if name in self._makers:
                raise RuntimeError(f"Your method “{name}” failed at round {t}: {explained(error)}") from error
            raise


def _checked_clicks(clicks: Any, name: str) -> tuple[tuple[int, float], ...]:
    """The rounds that were added by clicking, as pairs of a round and an action."""
    is_pairs = isinstance(clicks, list | tuple) and all(np.shape(click) == (2,) for click in clicks)
    if not is_pairs:
        raise ValueError(f"{name} must be a list of pairs, each of a round and an action")
    return tuple((whole(t, "a round in added", least=0), controls.any_number(action, name)) for t, action in clicks)


def _plane_controls(log: Study) -> dict[str, Control]:
    """Which two coordinates of θ to show."""
    names = [(shortened(name), i) for i, name in enumerate(log.names or [f"θ{i + 1}" for i in range(log.dimension)])]
    return {"across": controls.choice("across", names), "up": controls.choice("up", names[1:] + names[:1])}


def _signed(value: float, form: str) -> str:
    return format(value, form).replace("-", "−")


def _row(name: str, region: Any, outline: Any, lower: Array, upper: Array, study: Study) -> dict[str, object]:
    """A set's sizes; in the example, the action with the largest UCB; and, where θ* is known, whether it holds θ*."""
    area = {"area" if study.dimension == 2 else "projected area": outline.area if outline else np.nan}
    row = {"set": name + " (empty)" * region.is_empty} | (area if study.dimension > 1 else {})
    row["mean width"] = np.mean(upper - lower)
    if not study.is_log:
        best = study.positions[upper >= upper.max() - TIE * abs(upper.max())]
        plays = "–" if not len(best) else "several tie" if len(best) > 2 else f"a = {_signed(best[0], '.2f')}"
        row["plays next"] = plays
    if study.theta is not None:
        row["holds θ*"] = np.nan
        with suppress(TypeError):  # a user's set need not have `contains`
            row["holds θ*"] = region.contains(study.theta)
    return row


def _log_notes(state: State, cmm: Any, log: Study, action: float, ends: tuple[float, float]) -> list[str]:
    """What `diagnose` says of a user's rounds, and the `ends` of CMM's interval at the chosen action."""
    # These notes are shown only where nothing is refuted outright.
    diagnosis = examine(cmm, {}, state.sigma, state.delta, [shortened(name) for name in log.names])
    doubts = [text for kind in (REFUTED, CAUTION) for status, text in diagnosis.findings.values() if status == kind]
    notes = doubts[:1] if diagnosis.refuted else [diagnosis.verdict, *doubts[:1]]
    if not cmm.is_empty:
        lower, upper = (_signed(float(end), ".5g") for end in ends)
        place = f"{shortened(log.action_name)} = {_signed(action, '.6g')}"
        if not log.features_at:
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
    """The main explorer: CMM, AMM and OFUL under sliders, on the running example or on your own rounds.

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
