"""The fixed figures of lesson 14."""

from collections.abc import Mapping

import numpy as np

from mmviz.confidence.plumbing.inputs import Array
from mmviz.lessons.marks import Canvas, show
from mmviz.plots.panel import Panel
from mmviz.plots.scene import Scene
from mmviz.plots.sets import Band, draw_bands
from mmviz.plots.style import styles_for


def plot_intervals(rounds: Array, bands: Mapping[str, Band], rate: float) -> Canvas:
    """Each method's lower and upper bounds on one click rate, after each of the `rounds`."""
    panel = Panel("", "visitors t", "click rate", y_range=(-2 * rate, 5 * rate))
    panel.axes["x"]["tickformat"] = ",~f"
    draw_bands(panel, rounds, bands).level(rate, "truth", "true rate")
    return show(Scene(panel, alt=f"The intervals of {' and '.join(bands)} for a click rate, against the visitors."))


def plot_parabola(y: Array, parabola: Array, k: float) -> Canvas:
    """ln(1 + y), and a parabola that lies below it from −k on."""
    panel = Panel("", "y", "logarithm of the factor", y_range=(-2, 1)).line(y, np.log1p(y), "truth", "ln(1 + y)")
    panel.line(y, parabola, "AMM", "y − κy²").upright(-k, "guide", "y = −k")
    return show(Scene(panel, alt="The curve ln(1 + y), and a parabola that lies below it to the right of y = −k."))


def plot_widths(rounds: Array, widths: Mapping[str, Array]) -> Canvas:
    """The width of each method's interval after each of the `rounds`."""
    panel = Panel("", "visitors t", "width of the interval", x_log=True, y_log=True)
    for name, style in styles_for(list(widths)).items():
        panel.line(rounds, widths[name], style, name)
    return show(Scene(panel, alt="The widths of several intervals for one click rate, against the visitors."))
