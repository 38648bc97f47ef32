"""Maximising the UCB over continuous actions, by gradient ascent from several starts."""

from collections.abc import Callable
from typing import ClassVar

import numpy as np

from mmviz.bandits import example
from mmviz.bandits.actions import Box
from mmviz.confidence.methods import CMM
from mmviz.confidence.plumbing.inputs import Array, Mask
from mmviz.confidence.sets import ConfidenceSet
from mmviz.lessons import fourier_example
from mmviz.plots import sets
from mmviz.plots.panel import Panel
from mmviz.plots.scene import Scene
from mmviz.plots.study import Study
from mmviz.plots.style import GREEN, RED, STYLES, Style
from mmviz.widgets import controls
from mmviz.widgets.controls import Control, Stored
from mmviz.widgets.explorer import Explorer, State
from mmviz.widgets.view import View

ALT = (
    "Left: the UCB as a curve over the actions, with paths that climb it from several starts. Right: the height of "
    "each path against the step. Some paths stop on a lower peak."
)
OUTCOMES = {
    "stops lower": Style(RED, width=2, symbol="x", size=14),
    "reaches the highest peak": Style(GREEN, width=2, symbol="star", size=19),
}
STEPS = 10
SAME_HEIGHT = 1e-3  # as a share of the curve's range
ROUNDING = 1e-12  # lets every climb win on a curve that is level
MISSED = "No climb reaches the highest peak, and nothing tells the search so."


class Ascent(Explorer):
    """Gradient ascent on CMM's UCB over a range of actions, from evenly spaced starts.

    The presets are "One start", "Many starts" and "Running example".

    Parameters
    ----------
    features : {"random Fourier", "circle"}
        The feature map.
    starts : int
        How many climbs there are.
    start : float
        Where the first begins.
    t : int
        How many rounds have been seen.
    step : int
        How many steps each climb has tried.
    seed : int
        Draws the data.

    Examples
    --------
    >>> explorer = mv.explorers.Ascent(starts=1)
    >>> explorer.view.table[0]["climbs that reach it"]
    '0 of 1'
    """

    playable = "step"
    presets: ClassVar = {
        "One start": {"starts": 1},
        "Many starts": {"starts": 12},
        "Running example": {"features": "circle", "starts": 3, "t": 8},
    }

    def make_controls(self) -> dict[str, Control]:
        return {
            "features": controls.choice("features", ["random Fourier", "circle"], "The feature map φ"),
            "starts": controls.counter("starts", 4, 1, 12, "How many climbs there are"),
            "start": controls.slider(
                "first start", -2.5, -3, 3, "The other starts are spaced evenly from this one", valid=None
            ),
            "t": controls.counter("round t", 30, 0, 60, "How many rounds the learner has seen"),
            "step": controls.counter("step", STEPS, 0, STEPS, "How many steps each climb has tried"),
            "seed": Stored(0),
        }

    def buttons(self) -> dict[str, Callable[[], object]]:
        return {"New data": self.reseed}

    def point(self, target: int | str, x: float, y: float) -> None:
        self.set(start=self.controls["start"].nearest(x))

    def draw(self, state: State) -> View:
        study, box, region = self._problem(state)
        extent = box.high - box.low
        starts = state.start + extent * np.arange(state.starts)[:, None] / state.starts
        starts = np.where(starts > box.high, starts - extent, starts)  # those past the end wrap round
        curve = region.ucb(study.queries)
        # One more climb, not shown, finds the highest peak, which usually lies between two grid points.
        paths, heights = box.ascend(region, np.vstack([starts, study.positions[curve.argmax()]]))
        top = heights.max()
        paths, heights = paths[:, :-1], heights[:, :-1]
        wins = heights[-1] >= top - SAME_HEIGHT * np.ptp(curve) - ROUNDING
        # On a level top, rounding decides when the search ends. After that the climbs are drawn as standing still.
        shown_steps = np.minimum(np.arange(state.step + 1), len(paths) - 1)
        paths, heights = paths[shown_steps, :, 0], heights[shown_steps]
        leader = heights[-1].argmax()
        table = [
            {
                "action played": paths[-1, leader],
                "its UCB": heights[-1, leader],
                "highest UCB": top,
                "climbs that reach it": f"{wins.sum()} of {state.starts}",
            }
        ]
        warnings = [] if wins.any() else [MISSED]
        scene = _scene(study, curve, paths, heights, wins)
        return View(scene, table, ["Click the left panel to move the first start."], warnings)

    def _problem(self, state: State) -> tuple[Study, Box, ConfidenceSet]:
        if state.features == "circle":
            study = Study.of_example(example.rounds(state.t, state.seed))
            box = Box(-np.pi, np.pi, example.phi, steps=STEPS)
            method = CMM(example.SIGMA, example.B, example.DELTA, example.C)
        else:
            study = fourier_example.study(state.t, seed=state.seed)
            box = Box(
                fourier_example.LOW, fourier_example.HIGH, fourier_example.feature_map(seed=state.seed), steps=STEPS
            )
            method = CMM(fourier_example.SIGMA, fourier_example.B, example.DELTA, fourier_example.C)
        return study, box, study.fit(method)


def _scene(study: Study, curve: Array, paths: Array, heights: Array, wins: Mask) -> Scene:
    """Draw the climbs on the UCB's `curve` and against the step. `paths` and `heights` are (steps + 1, climbs)."""
    left = sets.action_panel(study, "Climbing the UCB", clickable=True)
    left.axes["y"]["title"]["text"] = "upper confidence bound"
    left.line(study.positions, curve, "CMM", "CMM's UCB")
    right = Panel("Height at each step", "step", "upper confidence bound", x_range=(-0.5, STEPS + 0.8))
    right.include(y=curve)
    for panel in (left, right):
        panel.level(curve.max(), "guide", "highest UCB")
    counts = np.broadcast_to(np.arange(len(paths))[:, None], paths.shape)
    for (name, style), members in zip(OUTCOMES.items(), (~wins, wins), strict=True):
        for panel, across in [(left, paths[:, members]), (right, counts[:, members])]:
            up = heights[:, members]
            panel.line(across.T, up.T, style, name, showlegend=False)
            panel.points(across, up, style._replace(symbol="circle", size=7), name, showlegend=False)
            panel.points(across[-1], up[-1], style, name)
    left.points(paths[0], heights[0], STYLES["observation"]._replace(size=13), "start")
    return Scene(left, right, alt=ALT)
