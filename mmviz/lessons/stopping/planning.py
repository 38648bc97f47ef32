"""The figure of the section on planning an experiment."""

from collections.abc import Mapping, Sequence

from mmviz.confidence.plumbing.inputs import Array
from mmviz.lessons.marks import Canvas, show
from mmviz.plots.panel import Panel
from mmviz.plots.scene import Scene
from mmviz.plots.style import styles_for

ALT = "The band's greatest width against the rounds, for two designs. Only playing the widest first reaches the target."


def plot_designs(rounds: Array, widths: Mapping[str, Sequence[float]], target: float) -> Canvas:
    """Draw each design's greatest width after each of the `rounds`, with a level line at the `target` width."""
    panel = Panel("", "rounds t", "greatest width of the band", x_log=True, y_log=True)
    for name, style in styles_for(list(widths)).items():
        panel.line(rounds, widths[name], style, name)
    panel.level(target, "guide", "target")
    panel.ticks("x", {t: f"{t:,}" for t in (100, 300, 1000, 3000, 10_000, 20_000)})
    panel.ticks("y", {width: f"{width:g}" for width in (0.05, 0.1, 0.2, 0.5, 1)})
    return show(Scene(panel, alt=ALT))
