"""The figure of lesson 5 that has no controls."""

from mmviz.bandits import example
from mmviz.confidence.sets import ConfidenceSet
from mmviz.lessons.marks import Canvas, show
from mmviz.plots.panel import Panel
from mmviz.plots.scene import Scene
from mmviz.plots.sets import ANGLE_TICKS
from mmviz.plots.style import STYLES


def plot_envelope(region: ConfidenceSet, action: float) -> Canvas:
    """Draw the running example's UCB over the reward curves of θ in the set, one of which touches it at `action`."""
    grid = example.ACTIONS
    queries = example.phi(grid)
    query = example.phi(action)
    theta = region.maximiser(query)
    panel = Panel("The UCB is the top edge of many reward curves", "action a", "mean reward").ticks("x", ANGLE_TICKS)
    panel.line(grid, region.maximiser(queries[::8]) @ queries.T, "faint", "other θ in the set")
    panel.line(grid, region.ucb(queries), STYLES["CMM"]._replace(width=4), "UCB")
    name = f"θ<sub>UCB</sub> of a = {action:g}"
    panel.line(grid, queries @ theta, STYLES["threshold"]._replace(width=3), name)
    panel.points(action, query @ theta, "choice", name, showlegend=False)
    alt = (
        "The UCB curve lies on top of the reward curves of all θ in the set. The reward curve of one action's "
        "maximiser touches it at that action, with the same slope."
    )
    return show(Scene(panel, alt=alt))
