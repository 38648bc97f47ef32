"""The lesson's still figure."""

from collections.abc import Sequence

import numpy as np

from mmviz.confidence.plumbing.inputs import Array
from mmviz.lessons.marks import Canvas, Maps, draw_map, show
from mmviz.plots.panel import Panel
from mmviz.plots.style import BLUE, RED

DIVERGING = [[0, BLUE], [0.5, "#f4f4f4"], [1, RED]]


def plot_width_changes(
    ratios: Array, mismatches: Sequence[float], beta_factors: Sequence[float], times: Sequence[int]
) -> Canvas:
    """A map for each of the `times`, of the mean of `ratios`[β/σ², mismatch, time, run] as a change in per cent."""
    changes = 100 * (ratios.mean(axis=-1) - 1)
    panels = [_map(f"After {t} rounds", mismatches, beta_factors, changes[..., i]) for i, t in enumerate(times)]
    alt = "Maps of the change in width. Adapting narrows the band only when the prior is too narrow and beta is small."
    return show(Maps(*panels, alt=alt, label="change in width (%)", low=-75, high=75, colours=DIVERGING))


def _map(title: str, mismatches: Sequence[float], beta_factors: Sequence[float], changes: Array) -> Panel:
    across = np.arange(len(mismatches))
    up = np.arange(len(beta_factors))
    panel = Panel(title, "mismatch ‖θ*‖²/cd", "β/σ²", x_range=(-0.5, across[-1] + 0.5), y_range=(-0.5, up[-1] + 0.5))
    for axis, values in [("x", mismatches), ("y", beta_factors)]:
        panel.ticks(axis, {i: f"{value:g}" for i, value in enumerate(values)})
    labels = [[f"{cell:+.0f}".replace("-", "−") if cell else "0" for cell in row] for row in changes.round()]
    numbers = {"text": labels, "texttemplate": "%{text}", "textfont": {"size": 14}, "hoverinfo": "skip"}
    return draw_map(panel, across, up, changes, **numbers)
