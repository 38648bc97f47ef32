"""The still figures of lesson 12."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from mmviz.bandits.results import Results
from mmviz.confidence.plumbing.inputs import Array
from mmviz.lessons.marks import Canvas, show
from mmviz.plots.panel import Panel
from mmviz.plots.scene import Scene
from mmviz.plots.style import SERIES, styles_for

Curves = Mapping[str, Array]


def plot_costs(sigmas: Array, by_sigma: Curves, Bs: Array, by_B: Curves) -> Canvas:
    """Each method's mean width at each of the `sigmas`, and at each of the `Bs`."""
    left = _curves("A generous σ", "σ", "mean width", by_sigma, sigmas)
    right = _curves("A generous B", "B", "mean width", by_B, Bs, x_log=True)
    return show(Scene(left, right, alt="The mean width of CMM's band and of the combined band, against σ and B."))


def plot_penalties(alphas: Array, half_widths: Mapping[int, Array]) -> Canvas:
    """The half-width of the centred interval against α, after each number of rounds."""
    panel = Panel("The centred interval, d = 1", "α", "half-width", x_log=True, y_log=True, y_range=(0.005, 3))
    panel.ticks("y", {0.01: "0.01", 0.1: "0.1", 1: "1"})
    for style, (t, width) in zip(SERIES, half_widths.items(), strict=False):
        panel.line(alphas, width, style, f"t = {t:,}")
        panel.points(alphas[width.argmin()], width.min(), style)
    for alpha in (1, 30, 900):
        panel.upright(alpha, "guide", "the three values that we use")
    return show(Scene(panel, alt="The half-width of the centred interval against α, for three numbers of rounds."))


def plot_damping(dampings: Curves, costs: Curves) -> Canvas:
    """For each way of betting, the damping in each round, and what the errors have cost so far."""
    left = _curves("How much we bet", "round t", "damping u<sub>t</sub>", dampings)
    right = _curves("What our errors cost", "round t", "cost so far", costs)
    return show(Scene(left, right, alt="Left: each round's damping. Right: the errors' cost, with and without it."))


def plot_races(results: Mapping[str, Results]) -> Canvas:
    """Mean regret against the round, with a panel for each race."""
    panels = [
        _curves(title, "round t", "mean regret", {name: runs.mean(axis=0) for name, runs in result.regret.items()})
        for title, result in results.items()
    ]
    return show(Scene(*panels, alt="The mean regret of CMM and of the combined set, in each of the three races."))


def _curves(title: str, x: str, y: str, curves: Curves, across: Array | None = None, **axes: Any) -> Panel:
    """Named curves against `across`, or else against the round."""
    panel = Panel(title, x, y, **axes).include(y=0)
    for name, style in styles_for(list(curves)).items():
        rounds = np.arange(1, len(curves[name]) + 1)
        panel.line(rounds if across is None else across, curves[name], style, name)
    return panel
