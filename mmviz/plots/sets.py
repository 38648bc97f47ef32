"""Confidence sets in parameter space, and their bands in action space."""

from collections.abc import Mapping

import numpy as np

from mmviz.confidence.numerics.outline import Outline
from mmviz.confidence.plumbing.inputs import Array
from mmviz.confidence.sets import ConfidenceSet
from mmviz.plots.panel import Panel
from mmviz.plots.study import Study
from mmviz.plots.style import Style, plain, set_styles

Band = tuple[Array, Array]
"""A set's lower and upper bounds at each of several queries."""
DATA_REACH = 40
"""How far an unbounded data ellipsoid is drawn, in multiples of B. It must run well past the edge of the panel."""
MOST_ASPECT = 8
"""A set that is more than this many times as long as it is wide is not drawn on equal axes."""
ACTION_NAME_LETTERS = 40
# The arrow of `draw_support`, as shares of the size of the view.
ARROW_LENGTH = 0.2
ARROWHEAD_LENGTH = 0.06
LAST_IN_LEGEND = 2000  # plotly sorts a legend by rank, which is 1000 by default
ANGLE_TICKS = {-np.pi: "−π", -np.pi / 2: "−π/2", 0: "0", np.pi / 2: "π/2", np.pi: "π"}


def bands_of(regions: Mapping[str, ConfidenceSet], queries: Array) -> dict[str, Band]:
    """Compute each set's lower and upper bounds at the `queries`. An empty set gets NaN, which draws nothing."""
    no_bound = np.full(len(queries), np.nan)
    return {
        name: (no_bound, no_bound) if region.is_empty else region.interval(queries) for name, region in regions.items()
    }


def theta_labels(names: tuple[str, ...], axes: tuple[int, int]) -> list[str]:
    """Label two coordinates of θ, with the features' `names` as subscripts, or else with numbers from 1."""
    return [f"θ<sub>{plain(names[axis]) if names else axis + 1}</sub>" for axis in axes]


def suits_equal_axes(points: Array) -> bool:
    """Say whether an outline can be drawn on axes of equal scale. Features in unlike units may flatten it to a line."""
    if not len(points):
        return True
    spans = np.ptp(points, axis=0)
    return spans.max() <= MOST_ASPECT * spans.min()


def shortened(name: str, letters: int = 32) -> str:
    """Cut the middle out of a name that is too long for an axis. Long names tend to differ at their ends."""
    if len(name) <= letters:
        return name
    head_letters = letters // 2
    tail_letters = head_letters - 1  # the ellipsis takes one
    return f"{name[:head_letters]}…{name[-tail_letters:]}"


def parameter_panel(
    study: Study | None = None, axes: tuple[int, int] = (0, 1), title: str = "Parameter space"
) -> Panel:
    """Make an empty panel for two coordinates of θ. Past two dimensions, its title says that it is a projection."""
    names = () if study is None else tuple(map(shortened, study.names))
    if study is not None and study.dimension > 2:
        title += f": projection from d = {study.dimension}"
    x_label, y_label = theta_labels(names, axes)
    return Panel(title, x_label, y_label, equal=True)


def draw_outlines(
    panel: Panel, outlines: Mapping[str, Outline], fit: bool = True, styles: Mapping[str, Style] | None = None
) -> Panel:
    """Draw each set's outline. Give `styles` to match another panel, which may show more sets than this one."""
    for name, style in (styles or set_styles(list(outlines))).items():
        if name in outlines:
            panel.region(outlines[name].points, style, name, fit=fit)
    return panel


def action_panel(study: Study, title: str = "Action space", clickable: bool = False) -> Panel:
    """Make an empty panel for rewards over the study's actions."""
    x_label = plain(shortened(study.action_name, ACTION_NAME_LETTERS))
    y_label = plain(shortened(study.reward_name))
    return over_actions(Panel(title, x_label, y_label, clickable=clickable), study.positions)


def over_actions(panel: Panel, positions: Array) -> Panel:
    """Make the x axis span the rising `positions`. A whole turn is marked as angles."""
    if np.allclose(positions[[0, -1]], [-np.pi, np.pi]):
        panel.ticks("x", ANGLE_TICKS)
    return panel.include(x=positions)


def draw_bands(
    panel: Panel,
    positions: Array,
    bands: Mapping[str, Band],
    styles: Mapping[str, Style] | None = None,
    fit: bool = True,
) -> Panel:
    """Draw each set's band over the `positions` of the actions, in the given `styles` or else the usual ones."""
    for name, style in (styles or set_styles(list(bands))).items():
        panel.band(positions, *bands[name], style, name, fit=fit)
    return panel


def draw_truth(panel: Panel, study: Study) -> Panel:
    """Draw the true mean reward over the actions, where θ* is known."""
    if study.theta is not None:
        panel.line(study.positions, study.queries @ study.theta, "truth", "true mean reward")
    return panel


def draw_data(panel: Panel, study: Study) -> Panel:
    """Draw the observed rewards and, where θ* is known, the true mean reward."""
    return draw_truth(panel, study).points(*study.shown_observations(), "observation", "observations")


def draw_support(panel: Panel, query: Array, maximiser: Array | None, size: float, name: str) -> Panel:
    """Mark the `maximiser` θ_UCB in two dimensions, with the line that touches the set there and an arrow along φ(a).

    The `query` is φ(a), and the line is `size` long. A zero query leaves only the point, and no maximiser leaves
    nothing.
    """
    gap = np.full(2, np.nan)  # a line is broken at NaN
    point = gap if maximiser is None else maximiser
    outward = query / (np.hypot(*query) or np.nan)  # a zero query has no direction, and NaN draws nothing
    along = outward[::-1] * [-1, 1]  # a quarter turn
    tangent = point + size / 2 * np.outer([-1, 1], along)
    tip = point + ARROW_LENGTH * size * outward
    to_each_side = np.outer([0.5, -0.5], along)  # the arrowhead is as wide as it is long
    left_barb, right_barb = tip - ARROWHEAD_LENGTH * size * (outward + to_each_side)
    x, y = np.vstack([tangent, gap, point, tip, gap, left_barb, tip, right_barb]).T
    panel.line(x, y, "choice", name, fit=False, showlegend=False, hoverinfo="skip")
    return panel.points(point[0], point[1], "choice", name, fit=False, legendrank=LAST_IN_LEGEND)
