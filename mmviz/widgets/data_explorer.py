"""The base of the explorers that show either a built-in example or a user's own rounds."""

from __future__ import annotations

from collections.abc import Callable
from functools import lru_cache
from typing import Any, ClassVar

import numpy as np
from numpy.typing import ArrayLike

from mmviz.bandits import example
from mmviz.confidence.plumbing.inputs import Array
from mmviz.data.diagnosis import refutation
from mmviz.plots import sets
from mmviz.plots.scene import Scene
from mmviz.plots.study import Study
from mmviz.widgets.assumptions import assumption_controls
from mmviz.widgets.controls import Control, Slider, counter, slider, switch
from mmviz.widgets.explorer import Explorer, State
from mmviz.widgets.view import View

EXAMPLE_ROUNDS = 100
LARGEST_ANGLE = 3.14  # π, rounded down so that the ends of the action's track are short numbers


class DataExplorer(Explorer):
    """An explorer that shows a built-in example, unless it is given a user's own rounds.

    Give `features` (t, d) and `rewards` (t,), or actions in place of features along with their `feature_map`. They
    become the `log`, which is None in the example. A subclass asks `study` for the rounds to draw.
    """

    log: Study | None = None
    _given_theta: ArrayLike | None = None
    """θ* of the user's rounds. A subclass that can show it sets this before it calls `__init__`."""
    how_to_choose: ClassVar[dict[str, str]] = {
        "sigma": "σ bounds the noise. For rewards that always lie between a and b, (b − a)/2 is safe.",
        "B": "B bounds the length of θ*. For each feature, think of the most that one unit of it could add to the "
        "reward; B is the root of the sum of their squares.",
    }

    def __init__(
        self,
        features: ArrayLike | None = None,
        rewards: ArrayLike | None = None,
        feature_map: Callable[[Array], ArrayLike] | None = None,
        **state: Any,
    ) -> None:
        if features is not None or rewards is not None or feature_map is not None:
            self.log = Study.of_log(features, rewards, feature_map, self._given_theta)  # type: ignore[arg-type]  # it refuses a None
        self.presets = self.example_only(self.presets)  # type: ignore[misc]
        # A pandas table's first axis is its index. It is noted now, as the user may sort her table later.
        self._row_labels: Any = getattr(features, "axes", [None])[0]
        self._first_rounds = lru_cache(1)(Study.first)  # so that its summary is made again only when t moves
        super().__init__(**state)

    def example(self, state: State) -> Study:
        """Make the built-in rounds for this `state`. A subclass may replace these, which are the running example's."""
        return Study.of_example(example.rounds(state.t, getattr(state, "seed", 0)))

    def study(self, state: State) -> Study:
        """Return the rounds to draw: the first `state.t` of the user's log, or else the example's."""
        return self._first_rounds(self.log, state.t) if self.log else self.example(state)

    def assumptions(self, *names: str, **example_values: Any) -> dict[str, Control]:
        """Make the sliders of `assumption_controls` with these `names`. The example starts at the `example_values`.

        On a log, σ and B have no value until the user gives them: any guess from the rewards would void the guarantee.
        """
        log = self.log
        if not log:
            return assumption_controls(*names, **example_values)
        made = assumption_controls(*names, sigma=None, B=None, c=None)
        if "c" in made:
            made["c"].follow(lambda state: None if state.B is None else state.B**2 / log.dimension, "c_tied")
            made["c_tied"] = switch("tie c to B²/d", True, "The library's default")
        return made

    def round_control(self, value: int = 8) -> Slider:
        """Make the slider for the round t. In the example it starts at `value`, and on a log at the last round."""
        most = len(self.log) if self.log else EXAMPLE_ROUNDS
        return counter("round t", most if self.log else value, 0, most, "How many rounds the learner has seen")

    def action_control(self, value: float, tip: str) -> Slider:
        """Make the slider that picks a place on the action axis. In the example it starts at `value`."""
        if not self.log:
            return slider("action a", value, -LARGEST_ANGLE, LARGEST_ANGLE, tip, valid=None)
        low, high = self.log.positions[[0, -1]]
        # Where only some rows have bounds, a shorter step than theirs would often change nothing.
        # Elsewhere, a step of 0 lets the slider choose its own.
        step = 0 if self.log.features_at else float(np.diff(self.log.positions).max(initial=1))
        track_end = high if high > low else low + 1  # a track needs some length, even if there is only one action
        return slider("action", value=high, low=low, high=track_end, tip=tip, step=step, valid=None)

    def example_only(self, entries: dict[str, Any]) -> dict[str, Any]:
        """Pass on controls, buttons or presets in the example, and drop them on a log, which has no use for them."""
        return {} if self.log else entries

    def refutation(self, state: State, study: Study) -> dict[str, str]:
        """Say which assumption a user's rounds contradict and why, as a name and a message. It is empty if none is."""
        return refutation(study.summary, study.with_constant, state.sigma, state.B, study.names)

    def _missing(self) -> list[str]:
        """List those of "sigma" and "B" that this explorer needs and the user has yet to give."""
        values = vars(self.state)
        return [name for name in self.how_to_choose if name in values and values[name] is None]

    def _view(self) -> View:
        """Draw as the subclass says, but show no bounds until σ and B are given, and warn if a log refutes them."""
        if self._missing():
            return self._data_alone()
        view = super()._view()
        causes = self.refutation(self.state, self.study(self.state)) if self.log else {}
        if not causes:
            return view
        view.scene.banner = "The data contradict σ, B or the model. Do not trust these bounds."
        return view._replace(notes=(), warnings=[*causes.values(), *view.warnings[:1]])

    def _data_alone(self) -> View:
        """Draw the logged rewards with no bounds, over a request for σ and B and advice on how to choose them."""
        study = self.study(self.state)
        wanted = [self.controls[name].description for name in self._missing()]
        panel = sets.draw_data(sets.action_panel(study, "Your rounds"), study)
        alt = "The logged rewards against the action. There are no bounds, because σ and B have not both been given."
        ask = (
            f"Type {' and '.join(wanted)} above to see bounds. Choose from what you knew before you saw these rewards; "
            "too large costs width, but too small voids the guarantee."
        )
        return View(Scene(panel, alt=alt), notes=[self.how_to_choose[name] for name in self._missing()], warnings=[ask])
