"""The main picture: the sets on the left, and the bands they give on the right."""

from collections.abc import Mapping

import numpy as np

from mmviz.confidence.double_ellipsoid import DoubleEllipsoid
from mmviz.confidence.numerics.outline import Outline, circle
from mmviz.confidence.plumbing.inputs import Array
from mmviz.plots import sets
from mmviz.plots.panel import Panel
from mmviz.plots.study import Study
from mmviz.plots.style import GREY, STYLES, Style

CHOSEN = "UCB at action a"
# A tint and no line, because AMM's outline often runs along the same curve.
DATA = STYLES["data"]._replace(width=0, fill=0.2)
LEFTWARD = np.array([[0, 1], [-0.71, 0.71], [-1, 0], [-0.71, -0.71], [0, -1]])


def parameter_space(
    study: Study,
    cmm: DoubleEllipsoid,
    outlines: Mapping[str, Outline],
    axes: tuple[int, int],
    query: Array,
    zoom: bool,
    styles: Mapping[str, Style] | None = None,
) -> Panel:
    """The `outlines` over CMM's two constraints, and CMM's θ_UCB for the `query`."""
    panel, data = sets.parameter_panel(study, axes), cmm.data_outline(axes, 40 * cmm.B).points
    panel.region(cmm.B * circle(), "ball", fit=not zoom).region(data, DATA, fit=False)
    sets.draw_outlines(panel, outlines, fit=zoom, styles=styles)
    widest = outlines["OFUL"].points
    size = np.ptp(widest, axis=0).max() if zoom else 1.3 * cmm.B
    panel.equal = not zoom or not study.is_log or sets.suits_equal_axes(widest)
    if not zoom:  # room for the sets, unless they dwarf the ball
        limit = 1.6 * max(cmm.B, abs(widest.mean(axis=0)).max())
        widest = np.clip(widest, -limit, limit)
    _label_ball(panel.include(*widest.T), cmm.B, widest, zoom)
    _label_data(panel, data, widest)
    # A projection of the support plane is no line, so only θ_UCB itself is drawn past two dimensions.
    normal = query if study.dimension == 2 and panel.equal else np.zeros(2)
    sets.draw_support(panel, normal, None if cmm.is_empty else cmm.maximiser(query)[list(axes)], size, CHOSEN)
    if study.theta is not None:
        across, up = study.theta[list(axes)]
        handle = "" if study.is_log else "theta"  # a log's rewards could not follow a drag
        panel.points(across, up, "truth", "θ*", handle=handle, legendrank=1500)
    return panel


def _label_ball(panel: Panel, B: float, widest: Array, zoom: bool) -> None:
    """Inside the ball, away from the sets; or, if it is too small for that, outside it where they reach least far."""
    view = np.ptp(widest if zoom else np.r_[widest, [[-B, -B], [B, B]]], axis=0).max()
    outside = LEFTWARD[(widest @ LEFTWARD.T).max(axis=0).argmin()] * (B + view * np.array([0.2, 0.06]))
    x, y = (0, -np.copysign(0.68 * B, widest[:, 1].mean())) if 0.2 * view < B else outside
    panel.text([x], [y], ["ball ‖θ‖ ≤ B"], "ball", fit=False, hoverinfo="skip")
    if not zoom:
        panel.include(1.5 * x, y)  # room for the whole name


def _label_data(panel: Panel, data: Array, widest: Array) -> None:
    """The data ellipsoid's name, below and right of the sets, with a line to its edge."""
    middle, spans, tip = widest.mean(axis=0), np.ptp(widest, axis=0) + 1e-100, np.full(2, np.nan)
    if len(data):
        edge = np.linspace(data[:-1], data[1:], 8).reshape(-1, 2)  # an endless one has long sides
        tip = 0.85 * edge[np.hypot(*((edge - middle) / spans - [0.5, -0.1]).T).argmin()] + 0.15 * middle
    x, y = np.where(np.all(abs(tip - middle) < spans), [tip, middle + spans * [0.72, -0.5]], np.nan).T
    panel.line(x, y, DATA._replace(dash="solid", width=1), hoverinfo="skip").include(x + spans[0] / 3, y - spans[1] / 8)
    panel.text(x[1:], y[1:], ["data ellipsoid"], DATA, textposition="bottom center", hoverinfo="skip")


def action_space(study: Study, bands: Mapping[str, sets.Band], action: float, ucb: float) -> Panel:
    """The `bands` and the observations, with a handle at CMM's `ucb` for the `action`."""
    panel = sets.action_panel(study, clickable=True)
    if study.is_log:  # a long log's points would hide the bands
        speck = STYLES["observation"]._replace(colour=GREY, size=5)
        panel.points(*study.shown_observations(), speck, "observations", legendrank=1500)
    sets.draw_bands(panel, study.positions, bands)
    sets.draw_truth(panel, study)
    if study.theta is not None and not study.is_log:
        panel.points(*study.shown_observations(), "observation", "observations")
        panel.include(y=1.9 * np.hypot(*study.theta) * np.array([-1, 1]))
    panel.upright(action, STYLES["choice"]._replace(width=1), CHOSEN, showlegend=False)
    return panel.points(action, ucb, "choice", CHOSEN, handle="action")
