"""The figures of lesson 4 that have no controls."""

from collections.abc import Sequence
from typing import cast

from mmviz.bandits import example
from mmviz.confidence.double_ellipsoid import DoubleEllipsoid
from mmviz.confidence.methods import CMM
from mmviz.lessons.marks import Canvas, draw_constraints, show
from mmviz.plots.panel import Panel
from mmviz.plots.scene import Scene
from mmviz.plots.style import STYLES


def plot_constraints(method: CMM, rounds: Sequence[int]) -> Canvas:
    """Draw CMM's two constraints and their overlap, after each number of `rounds` of the running example."""
    across = (-1.15 * method.B, 2.55 * method.B)
    up = (-1.4 * method.B, 2 * method.B)
    panels = []
    for t in rounds:
        _, features, rewards = example.rounds(t)
        region = cast(DoubleEllipsoid, method.fit(features, rewards))
        panel = Panel(f"t = {t}", "θ₁", "θ₂", x_range=across, y_range=up, equal=True)
        draw_constraints(panel, region)
        panel.region(region.outline().points, "CMM", "both constraints")
        panel.points(example.THETA[0], example.THETA[1], "truth", "θ*")
        x, y = region.summary.least_squares
        panel.points(x, y, STYLES["data"]._replace(symbol="x", size=11), "least squares")
        panels.append(panel)
    alt = "The ball, the data ellipsoid about least squares, and their overlap, which shrinks as rounds are added."
    return show(Scene(*panels, alt=alt, height=350))
