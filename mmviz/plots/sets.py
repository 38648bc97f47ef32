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
ANGLE_TICKS = {-np.pi: "−π", -np.pi / 2: "−π/2", 0: "0", np.pi / 2: "π/2", np.pi: "π"}


def bands_of(regions: Mapping[str, ConfidenceSet], queries: Array) -> dict[str, Band]:
    """Each set's lower and upper bounds; NaN for an empty set."""
    return {
        name: (np.full(len(queries), np.nan),) * 2 if region.is_empty else region.interval(queries)
        for name, region in regions.items()
    }


def theta_labels(names: tuple[str, ...], axes: tuple[int, int]) -> list[str]:
    return [f"θ<sub>{plain(names[axis]) if names else axis + 1}</sub>" for axis in axes]


def suits_equal_axes(points: Array) -> bool:
    """Features in different units can draw a set out so far that it would be a line on equal axes."""
    return not len(points) or np.ptp(points, axis=0).max() <= 8 * np.ptp(points, axis=0).min()


def shortened(name: str, letters: int = 32) -> str:
    """A column name that fits an axis. It keeps both ends, where long names tend to differ."""
    return name if len(name) <= letters else f"{name[: letters // 2]}…{name[1 - letters // 2 :]}"


def parameter_panel(
    study: Study | None = None, axes: tuple[int, int] = (0, 1), title: str = "Parameter space"
) -> Panel:
    """Bare axes for two coordinates of θ. Past two dimensions, the title says that this is a projection."""
    names, dimension = ((), 2) if study is None else (tuple(map(shortened, study.names)), study.dimension)
    return Panel(title + f": projection from d = {dimension}" * (dimension > 2), *theta_labels(names, axes), equal=True)


def draw_outlines(
    panel: Panel, outlines: Mapping[str, Outline], fit: bool = True, styles: Mapping[str, Style] | None = None
) -> Panel:
    """Draw each set's outline. Give `styles` to match another panel, which may show more sets than this one."""
    for name, style in (styles or set_styles(list(outlines))).items():
        if name in outlines:
            panel.region(outlines[name].points, style, name, fit=fit)
    return panel


def action_panel(study: Study, title: str = "Action space", clickable: bool = False) -> Panel:
    """Bare axes for rewards over the study's actions."""
    x, y = plain(shortened(study.action_name, 40)), plain(shortened(study.reward_name))
    return over_actions(Panel(title, x, y, clickable=clickable), study.positions)


def over_actions(panel: Panel, positions: Array) -> Panel:
    """Make the x axis span the rising `positions`. A whole turn is marked as angles."""
    is_turn = np.allclose(positions[[0, -1]], [-np.pi, np.pi])
    return (panel.ticks("x", ANGLE_TICKS) if is_turn else panel).include(x=positions)


def draw_bands(
    panel: Panel,
    positions: Array,
    bands: Mapping[str, Band],
    styles: Mapping[str, Style] | None = None,
    fit: bool = True,
) -> Panel:
    for name, style in (styles or set_styles(list(bands))).items():
        panel.band(positions, *bands[name], style, name, fit=fit)
    return panel


def draw_truth(panel: Panel, study: Study) -> Panel:
    """Draw the true mean reward over the actions, where θ* is known."""
    if study.theta is not None:
        panel.line(study.positions, study.queries @ study.theta, "truth", "true mean reward")
    return panel


def draw_data(panel: Panel, study: Study) -> Panel:
    """The observations and, where θ* is known, the true mean reward."""
    return draw_truth(panel, study).points(*study.shown_observations(), "observation", "observations")


def draw_support(panel: Panel, query: Array, maximiser: Array | None, size: float, name: str) -> Panel:
    """In two dimensions: θ_UCB, the line that touches the set there, and an arrow along the `query` φ(a)."""
    gap = np.full(2, np.nan)
    point, outward = gap if maximiser is None else maximiser, query / (np.hypot(*query) or np.nan)
    along, tip = outward[::-1] * [-1, 1], point + 0.2 * size * outward
    barbs = tip - 0.06 * size * (outward + np.outer([0.5, -0.5], along))
    x, y = np.vstack([point + size / 2 * np.outer([-1, 1], along), gap, point, tip, gap, barbs[0], tip, barbs[1]]).T
    panel.line(x, y, "choice", name, fit=False, showlegend=False, hoverinfo="skip")
    return panel.points(point[0], point[1], "choice", name, fit=False, legendrank=2000)
