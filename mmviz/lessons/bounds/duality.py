"""The best of AMM's closed-form bounds is CMM's exact bound."""

from collections.abc import Callable
from typing import ClassVar, cast

import numpy as np

from mmviz.confidence.double_ellipsoid import DoubleEllipsoid
from mmviz.confidence.methods import CMM
from mmviz.confidence.plumbing.inputs import Array
from mmviz.lessons.marks import draw_constraints
from mmviz.lessons.sweep import Sweep
from mmviz.plots import sets
from mmviz.plots.panel import Panel
from mmviz.plots.scene import Scene
from mmviz.plots.study import Study
from mmviz.plots.style import STYLES
from mmviz.widgets import remarks
from mmviz.widgets.controls import Control, Stored
from mmviz.widgets.data_explorer import DataExplorer
from mmviz.widgets.explorer import State
from mmviz.widgets.view import View

TIGHT = 1 - 1e-7
"""A constraint counts as tight at a point that uses at least this share of its squared radius."""
CHOSEN = "chosen action and its θ<sub>UCB</sub>"
ALT = (
    "Right: AMM's upper bound, as a curve against α, stays above the level of CMM's bound and comes down to it at the "
    "best α. Left: the maximiser over AMM's ellipsoid, compared with the ball of radius B."
)
RELAXED = STYLES["AMM"]._replace(size=15)
RELAXED_NAME = "θ(α)"
CURVE_POINTS = 100


class Relaxation:
    """CMM's program for one action, and AMM's relaxation of it at many α. A point of an empty set is NaN."""

    def __init__(self, study: Study, state: State) -> None:
        method = CMM(state.sigma, state.B, state.delta, state.c)
        self.study = study
        _, self.query = study.at(state.action)
        self.cmm = cast(DoubleEllipsoid, study.fit(method))
        self.amm = study.fit(method.enclosing(state.alpha))
        self.best = np.full_like(self.query, np.nan) if self.cmm.is_empty else self.cmm.maximiser(self.query)
        self.best_alpha = _best_alpha(self.cmm, self.query, self.best)
        # The ellipsoid turns into the ball only once α is well past the eigenvalues of V.
        alpha_0 = method.regulariser(study.dimension)
        largest_eigenvalue = self.cmm.summary.singular[0] ** 2
        highest_alpha = max(alpha_0 * 1e4, largest_eigenvalue * 1e2)
        grid = np.geomspace(alpha_0 / 1e2, highest_alpha, CURVE_POINTS)
        # More points near the best α, so that the curve is seen to touch CMM's level.
        touching = self.best_alpha * np.logspace(-1, 1, 9) if 0 < self.best_alpha < np.inf else np.empty(0)
        self.alphas = np.unique(np.r_[grid, touching, state.alpha])
        self.maximisers = Sweep(self.cmm, self.alphas).maximisers(self.query)  # θ(α)
        self.chosen = int(self.alphas.searchsorted(state.alpha))

    def on_axis(self, alpha: float) -> float:
        """Give the weight nearest to `alpha` that the axis of α shows."""
        return float(np.clip(alpha, self.alphas[0], self.alphas[-1]))


class Duality(DataExplorer):
    """AMM's upper bound at one action against α, with CMM's bound as its floor.

    The presets are "Ball is slack", "Data are slack" and "Empty set".

    Parameters
    ----------
    features, rewards, feature_map : optional
        Your own rounds, as for `mv.explore`. Leave them out for the example.
    sigma, B, delta, c, alpha : float
        The methods' settings.
    tied : bool
        Whether α follows σ²/c.
    action : float
        The action whose upper bound is wanted.
    t : int
        How many rounds have been seen.

    Examples
    --------
    >>> explorer = mv.explorers.Duality(action=0.7)
    >>> print(round(explorer.view.table[1]["UCB"], 3))
    1.2
    """

    presets: ClassVar = {
        "Ball is slack": {"action": 3.0},
        "Data are slack": {"action": 0.7},
        "Empty set": {"B": 0.3},
    }

    def make_controls(self) -> dict[str, Control]:
        made = self.assumptions("alpha", "B", "sigma", "delta", "c")
        if not self.log:  # the example has no sliders for these
            made |= {name: Stored(made[name].value) for name in ("sigma", "delta", "c")}
        made["tied"] = Stored(True)  # α starts at σ²/c, and moving it alone is the whole point
        action = self.action_control(1.7, "The action whose upper bound is wanted")
        return made | {"action": action, "t": self.round_control()}

    def buttons(self) -> dict[str, Callable[[], object]]:
        return {} if self._missing() else {"Go to the best α": self.go_to_best_alpha}

    def go_to_best_alpha(self) -> None:
        """Move α to where the two bounds meet, or to the end of the axis if they meet only in the limit."""
        relaxation = Relaxation(self.study(self.state), self.state)
        if not np.isnan(relaxation.best_alpha):
            self.set(alpha=relaxation.on_axis(relaxation.best_alpha))

    def point(self, target: int | str, x: float, y: float) -> None:
        self.set(alpha=Relaxation(self.study(self.state), self.state).on_axis(x))

    def draw(self, state: State) -> View:
        relaxation = Relaxation(self.study(state), state)
        cmm = relaxation.cmm
        theta = relaxation.maximisers[relaxation.chosen]
        table = [
            {
                "set": name,
                "α": alpha,
                "UCB": point @ relaxation.query,
                "‖θ‖ / B": np.linalg.norm(point) / state.B,
                "‖Φθ − r‖ / R_MM": np.sqrt(cmm.summary.rss + cmm.summary.excess_error(point)) / cmm.radius,
            }
            for name, alpha, point in [("AMM", state.alpha, theta), ("CMM", relaxation.best_alpha, relaxation.best)]
        ]
        left = _plane(relaxation) if cmm.dimension == 2 else _lengths(relaxation)
        empty = remarks.empty({"CMM": cmm.is_empty}, "So is AMM's set, where its curve breaks off.")
        notes = [] if empty else [_verdict(relaxation.best_alpha)]
        return View(Scene(left, _bounds(relaxation), alt=ALT), table, notes, empty)


def _verdict(best_alpha: float) -> str:
    if np.isnan(best_alpha):
        return "This action's features are all zero, so every bound is zero."
    if best_alpha == 0:
        return "The ball is slack: only the data hold the bound down, and AMM's bound falls to CMM's as α → 0."
    if best_alpha == np.inf:
        return "The data are slack: only the ball holds the bound down, and AMM's bound falls to CMM's as α → ∞."
    return f"Both constraints are tight, and AMM's bound touches CMM's at α = {best_alpha:.3g}."


def _best_alpha(region: DoubleEllipsoid, query: Array, theta: Array) -> float:
    """Where the two bounds meet: 0 if the ball is slack, ∞ if the data constraint is, NaN if any α or none does."""
    data = region.summary
    if region.is_empty or not query.any():
        return np.nan
    if data.excess_error(theta) < TIGHT * region.squared_data_radius:
        return np.inf
    if theta @ theta < TIGHT * region.B**2:
        return 0.0
    # At a corner the query is a blend of the two outward normals, and α is the ratio of their weights.
    errors = data.singular * (data.basis @ theta) - data.projected  # Φθ − r, along Φ's left singular vectors
    data_normal = (data.singular * errors) @ data.basis  # Φᵀ(Φθ − r)
    normals = np.column_stack([data_normal, theta])
    lengths = np.linalg.norm(normals, axis=0)
    weights, *_ = np.linalg.lstsq(normals / lengths, query)
    on_data, on_ball = weights / lengths
    return max(float(on_ball / on_data), 0.0) if on_data > 0 else np.inf


def _plane(relaxation: Relaxation) -> Panel:
    """Draw CMM's and AMM's sets, and the line that has been pushed to the edge of each."""
    cmm, query = relaxation.cmm, relaxation.query
    theta = relaxation.maximisers[relaxation.chosen]
    panel = draw_constraints(sets.parameter_panel(relaxation.study), cmm, fit=False)
    outlines = {"CMM": cmm.outline(), "AMM": relaxation.amm.outline()}
    sets.draw_outlines(panel, outlines, fit=False)
    # The frame follows CMM's set alone, so that it stays still while α moves.
    if cmm.is_empty:
        corners = np.vstack([[-cmm.B] * 2, [cmm.B] * 2, 1.6 * cmm.summary.least_squares])
        margin = 0.55
    else:
        corners = outlines["CMM"].points
        margin = 0.85
    middle = (corners.min(axis=0) + corners.max(axis=0)) / 2
    reach = margin * np.ptp(corners, axis=0).max() or cmm.B
    panel.include(*(middle[:, None] + [-reach, reach]))
    along = query[::-1] * [-1, 1] / (np.hypot(*query) or np.nan)  # at right angles to the query
    tangent = theta + 8 * reach * np.outer([-1, 1], along)
    panel.line(
        tangent[:, 0],
        tangent[:, 1],
        RELAXED._replace(dash="solid", width=1.5),
        RELAXED_NAME,
        fit=False,
        showlegend=False,
    )
    panel.points(theta[0], theta[1], RELAXED, RELAXED_NAME, fit=False)
    return sets.draw_support(panel, query, None if cmm.is_empty else relaxation.best, 1.5 * reach, CHOSEN)


def _bounds(relaxation: Relaxation) -> Panel:
    """Draw AMM's bound against α, over the level of CMM's."""
    bounds = relaxation.maximisers @ relaxation.query
    exact = float(relaxation.best @ relaxation.query)
    panel = _alpha_panel("The bound against α", "upper confidence bound", relaxation).level(exact, "CMM", "CMM")
    _draw_curve(panel, relaxation, bounds, exact)
    if relaxation.cmm.is_empty:
        return panel.include(y=bounds)
    # One end of the curve can be far higher than the other, or endless, and would flatten the dip.
    lower_end, higher_end = np.sort(bounds[[0, -1]])
    has_dip = 0 < relaxation.best_alpha < np.inf
    height_shown = 4 * (lower_end - exact) if has_dip else 2 * relaxation.cmm.width(relaxation.query)
    return panel.include(y=min(higher_end, exact + height_shown))


def _lengths(relaxation: Relaxation) -> Panel:
    """Draw the length of θ(α) against α, for a θ that does not lie in a plane."""
    lengths = np.linalg.norm(relaxation.maximisers, axis=1)
    B = relaxation.cmm.B
    panel = _alpha_panel("Is θ(α) in the ball?", "‖θ(α)‖", relaxation).level(B, "ball", "B")
    _draw_curve(panel, relaxation, lengths, float(np.linalg.norm(relaxation.best)))
    return panel.include(y=np.minimum(lengths, 2 * B))


def _alpha_panel(title: str, label: str, relaxation: Relaxation) -> Panel:
    return Panel(title, "α", label, x_range=(relaxation.alphas[0] / 2, relaxation.alphas[-1] * 2), x_log=True)


def _draw_curve(panel: Panel, relaxation: Relaxation, values: Array, exact: float) -> None:
    """AMM's `values`, CMM's `exact` value at the best α, and the slider's α as a handle."""
    alphas, chosen = relaxation.alphas, relaxation.chosen
    panel.line(alphas, values, "AMM", "AMM", fit=False)
    panel.points(alphas[chosen], values[chosen], RELAXED, RELAXED_NAME, handle="alpha")
    panel.points(relaxation.on_axis(relaxation.best_alpha), exact, "choice", CHOSEN)
