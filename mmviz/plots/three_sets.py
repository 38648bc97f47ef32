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
"""Unit vectors from straight up, round by the left, to straight down: where the ball's name may stand outside it."""
AFTER_THE_SETS = 1500  # a place in the legend, which plotly sorts by a rank that is 1000 by default

# In multiples of B:
VIEW_SIZE = 1.3  # the size of the marks at θ_UCB, when the view is fitted to the ball
VIEW_REACH = 1.6  # the furthest that the sets may widen that view
BALL_LABEL_RADIUS = 0.68
# In multiples of the width of the view:
BALL_LABEL_SIZE = 0.2  # the least radius of a ball that can hold its name
BALL_LABEL_OFFSET = np.array([0.2, 0.06])  # from the ball's edge, when the name stands outside
# From the middle of the sets, in multiples of their width and height:
POINTER_TARGET = np.array([0.5, -0.1])
DATA_LABEL_PLACE = np.array([0.72, -0.5])
# The room that the data ellipsoid's name needs, to the right of its place and below it, in the same units:
DATA_LABEL_ROOM = np.array([1 / 3, 1 / 8])

BALL_LABEL_REACH = 1.5  # the ball's name is centred on its x, so the view must reach this many times as far
POINTER_INSET = 0.15  # the share of the way from the data ellipsoid's edge to the middle at which the pointer ends
POINTS_PER_SIDE = 8
TINY_SPAN = 1e-100  # is added to a span, so that a set of one point causes no division by zero
REWARD_REACH = 1.9  # the example's reward axis spans at least ± this × ‖θ*‖, so that it seldom moves


def parameter_space(
    study: Study,
    cmm: DoubleEllipsoid,
    outlines: Mapping[str, Outline],
    axes: tuple[int, int],
    query: Array,
    zoom: bool,
    styles: Mapping[str, Style] | None = None,
) -> Panel:
    """Draw the left panel: the sets' `outlines` over CMM's two constraints, and CMM's θ_UCB for the `query`.

    With `zoom` the axes are fitted to the sets, and without it to the ball.
    """
    panel = sets.parameter_panel(study, axes)
    data = cmm.data_outline(axes, sets.DATA_REACH * cmm.B).points
    panel.region(cmm.B * circle(), "ball", fit=not zoom)
    panel.region(data, DATA, fit=False)
    sets.draw_outlines(panel, outlines, fit=zoom, styles=styles)

    # OFUL's set is never empty and is usually the largest, so the view and the labels are arranged around it.
    widest = outlines["OFUL"].points
    if zoom:
        size = np.ptp(widest, axis=0).max()
        panel.equal = not study.is_log or sets.suits_equal_axes(widest)
    else:
        size = VIEW_SIZE * cmm.B
        # The view holds the sets too, unless they dwarf the ball.
        limit = VIEW_REACH * max(cmm.B, abs(widest.mean(axis=0)).max())
        widest = np.clip(widest, -limit, limit)
    panel.include(x=widest[:, 0], y=widest[:, 1])
    _label_ball(panel, cmm.B, widest, zoom)
    _label_data(panel, data, widest)

    # The tangent and the arrow are right only in two dimensions and on equal axes. Otherwise a zero vector omits them.
    normal = query if study.dimension == 2 and panel.equal else np.zeros(2)
    maximiser = None if cmm.is_empty else cmm.maximiser(query)[list(axes)]
    sets.draw_support(panel, normal, maximiser, size, CHOSEN)
    if study.theta is not None:
        across, up = study.theta[list(axes)]
        handle = "" if study.is_log else "theta"  # a log's rewards could not follow a drag
        panel.points(across, up, "truth", "θ*", handle=handle, legendrank=AFTER_THE_SETS)
    return panel


def _label_ball(panel: Panel, B: float, widest: Array, zoom: bool) -> None:
    """Write the ball's name clear of the `widest` outline: inside the ball or, if that is too small, outside it."""
    in_view = widest if zoom else np.vstack([widest, [-B, -B], [B, B]])
    view_width = np.ptp(in_view, axis=0).max()
    if BALL_LABEL_SIZE * view_width < B:
        x = 0
        y = -np.copysign(BALL_LABEL_RADIUS * B, widest[:, 1].mean())  # in the half where the sets are not
    else:
        reach_of_sets = (widest @ LEFTWARD.T).max(axis=0)
        x, y = LEFTWARD[reach_of_sets.argmin()] * (B + view_width * BALL_LABEL_OFFSET)
    panel.text([x], [y], ["ball ‖θ‖ ≤ B"], "ball", fit=False, hoverinfo="skip")
    if not zoom:
        panel.include(BALL_LABEL_REACH * x, y)


def _label_data(panel: Panel, data: Array, widest: Array) -> None:
    """Write the data ellipsoid's name below and right of the `widest` outline, with a pointer to its edge, `data`."""
    middle = widest.mean(axis=0)
    spans = np.ptp(widest, axis=0) + TINY_SPAN
    tip = np.full(2, np.nan)
    if len(data):
        # An unbounded ellipsoid's outline has long sides, so points between its corners are tried too.
        edge = np.linspace(data[:-1], data[1:], POINTS_PER_SIDE).reshape(-1, 2)
        from_target = (edge - middle) / spans - POINTER_TARGET
        nearest = edge[np.hypot(*from_target.T).argmin()]
        tip = (1 - POINTER_INSET) * nearest + POINTER_INSET * middle
    # If the edge is out of view, the pointer and the name are put at NaN, which draws nothing.
    is_in_view = np.all(abs(tip - middle) < spans)
    pointer = np.array([tip, middle + spans * DATA_LABEL_PLACE]) if is_in_view else np.full((2, 2), np.nan)
    x, y = pointer.T
    panel.line(x, y, DATA._replace(dash="solid", width=1), hoverinfo="skip")
    room_right, room_below = spans * DATA_LABEL_ROOM
    panel.include(x + room_right, y - room_below)
    panel.text(x[1:], y[1:], ["data ellipsoid"], DATA, textposition="bottom center", hoverinfo="skip")


def action_space(study: Study, bands: Mapping[str, sets.Band], action: float, ucb: float) -> Panel:
    """Draw the right panel: the `bands` and the observations, with a marker to drag at CMM's `ucb` for the `action`."""
    panel = sets.action_panel(study, clickable=True)
    if study.is_log:  # a long log's points would hide the bands
        speck = STYLES["observation"]._replace(colour=GREY, size=5)
        panel.points(*study.shown_observations(), speck, "observations", legendrank=AFTER_THE_SETS)
    sets.draw_bands(panel, study.positions, bands)
    sets.draw_truth(panel, study)
    if study.theta is not None and not study.is_log:
        panel.points(*study.shown_observations(), "observation", "observations")
        panel.include(y=REWARD_REACH * np.hypot(*study.theta) * np.array([-1, 1]))
    panel.upright(action, STYLES["choice"]._replace(width=1), CHOSEN, showlegend=False)
    return panel.points(action, ucb, "choice", CHOSEN, handle="action")
