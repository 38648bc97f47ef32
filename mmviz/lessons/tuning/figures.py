"""The lesson's still pictures. A map is a flat array over an even grid on [−1, 1]², with C changing fastest."""

import math
from collections.abc import Mapping
from typing import Any

import numpy as np

from mmviz.confidence.plumbing.inputs import Array
from mmviz.lessons.marks import Canvas, Maps, draw_map, show
from mmviz.plots.panel import Panel
from mmviz.plots.scene import Scene
from mmviz.plots.style import INK, Style
from mmviz.tuning.tuner import Trials

PENALTY_TICKS: dict[float, str] = {-1: "0.01", 0: "1", 1: "100"}
GAMMA_TICKS: dict[float, str] = {-1: "0.001", 0: "1", 1: "1000"}
TRIED = Style(INK, size=9)
SCALE: dict[str, Any] = {"label": "accuracy", "low": 0.2, "high": 1.1, "colours": "Cividis"}


def plot_tries(accuracy: Array, runs: Mapping[str, Trials]) -> Canvas:
    """The map under each run's settings."""
    panels = [
        _map(name, accuracy).points(run.actions[:, 0], run.actions[:, 1], TRIED, "a setting that was tried")
        for name, run in runs.items()
    ]
    alt = "Accuracy over C and gamma. CMM-UCB's tries gather where it is high; random ones do not."
    return show(Maps(*panels, alt=alt, **SCALE))


def plot_closest_fit(accuracy: Array, closest: Array) -> Canvas:
    """The map beside its least-squares fit."""
    alt = "The true accuracy falls steeply between two flat regions. The closest linear fit blurs the fall."
    return show(Maps(_map("True accuracy", accuracy), _map("Closest linear fit", closest), alt=alt, **SCALE))


def plot_slices(accuracy: Array, bands: Mapping[int, tuple[Array, Array]]) -> Canvas:
    """One column of the map, in CMM's band after each number of rounds."""
    grid = np.linspace(-1, 1, len(accuracy))
    panels = []
    for t, (lower, upper) in bands.items():
        missed = (accuracy < lower) | (accuracy > upper)
        panel = Panel(f"C = 1, after {t:,} rounds", "gamma", "accuracy", y_range=(-0.15, 1.6))
        panel.band(grid, lower, upper, "CMM", "CMM's band").line(grid, accuracy, "truth", "true accuracy")
        panel.points(grid[missed], accuracy[missed], "choice", "outside the band", showlegend=bool(missed.any()))
        panels.append(panel.ticks("x", GAMMA_TICKS))
    return show(
        Scene(*panels, alt="CMM's band along one column: wide after 30 rounds, thin and off the truth after 1,000.")
    )


def _map(title: str, accuracy: Array) -> Panel:
    side = math.isqrt(len(accuracy))
    grid = np.linspace(-1, 1, side)
    edge = side / (side - 1)  # half a square beyond the last point
    panel = Panel(title, "penalty C", "gamma", x_range=(-edge, edge), y_range=(-edge, edge))
    draw_map(panel, grid, grid, accuracy.reshape(side, side))
    return panel.ticks("x", PENALTY_TICKS).ticks("y", GAMMA_TICKS)
