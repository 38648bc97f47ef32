"""AMM's single ellipsoids over α, closing in on CMM's set."""

from typing import ClassVar, cast

import numpy as np

from mmviz.confidence.double_ellipsoid import DoubleEllipsoid
from mmviz.confidence.methods import CMM
from mmviz.confidence.numerics.outline import Outline, circle, polygon_area
from mmviz.confidence.plumbing.inputs import Array
from mmviz.confidence.sets import RidgeEllipsoid
from mmviz.lessons.geometry.shapes import Shape, overlap
from mmviz.lessons.marks import draw_constraints
from mmviz.lessons.sweep import Sweep
from mmviz.plots import sets
from mmviz.plots.panel import Panel
from mmviz.plots.scene import Scene
from mmviz.plots.study import Study
from mmviz.plots.style import INK, ORANGE, STYLES, Style
from mmviz.widgets import controls, remarks
from mmviz.widgets.controls import Control, Stored
from mmviz.widgets.data_explorer import DataExplorer
from mmviz.widgets.explorer import State
from mmviz.widgets.view import View

CHOSEN = "AMM at this α"
FAMILY = Style(ORANGE, width=1, fill=0.3)
ALT = (
    "Left: the ball and the data ellipsoid overlap in CMM's set, which every single ellipsoid of AMM encloses. "
    "Right: how the single ellipsoid changes with its weight α."
)
DECADES = 3.1  # how many powers of ten the axis of α shows on either side of its middle
ALPHAS = 81  # how many values of α each curve passes through
REACH = np.array([2.5, 1.6])  # how far the frame follows the data ellipsoid, across and up, in units of B


class WeightedSums:
    """The weighted sums of CMM's two constraints: one at the chosen α, a `sweep` over all α, and a `family` to draw."""

    def __init__(self, study: Study, state: State) -> None:
        cmm = cast(DoubleEllipsoid, study.fit(CMM(state.sigma, state.B, state.delta, state.c)))
        self.study = study
        self.cmm = cmm
        self.chosen = cmm.enclosing(state.alpha)
        self.outline = _outline(cmm)
        self.chosen_outline = _outline(self.chosen)
        self.size_name = {1: "length", 2: "area"}.get(study.dimension, "projected area")

        middle = round(np.log10(_spread_alphas(cmm, 1)[0]))  # a whole decade, so that the axis seldom moves
        low = min(state.alpha, 10 ** (middle - DECADES))
        high = max(state.alpha, 10 ** (middle + DECADES))
        self.sweep = Sweep(cmm, np.geomspace(low, high, ALPHAS))

        self.family: list[Shape] = []
        self.overlap = np.empty((0, 2))
        if count := getattr(state, "count", 0):
            more = Sweep(cmm, _spread_alphas(cmm, count))
            self.family = list(map(Shape, more.centres[:, :2], *more.projected()))
        if self.family and not cmm.is_empty:
            # Rays stretched like the first ellipse give a thin set its share of points.
            rays = circle(720) * self.family[0].semi_axes @ self.family[0].directions
            self.overlap = overlap(self.family, self.outline.points.mean(axis=0), rays)


class Ellipsoids(DataExplorer):
    """The weighted sums of CMM's two constraints. Past two dimensions it shows the first two coordinates of θ.

    The presets are "Small α", "Large α", "Closing in", "Endless strip" and "Empty".

    Parameters
    ----------
    features, rewards, feature_map : optional
        Your own rounds, as for `mv.explore`. Leave them out for the example.
    sigma, B, delta, c, alpha : float
        The methods' settings.
    tied : bool
        Whether α follows σ²/c.
    t : int
        How many rounds have been seen.
    count : int
        How many more ellipsoids to draw and overlap.
    curve : {"size", "radius"}
        What the right panel shows against α.

    Examples
    --------
    >>> explorer = mv.explorers.Ellipsoids(t=2, count=15)
    >>> round(explorer.view.table[0]["area"], 2)
    1.82
    """

    playable = "count"
    presets: ClassVar = {
        "Small α": {"alpha": 0.001},
        "Large α": {"alpha": 100.0},
        "Closing in": {"count": 15, "t": 2, "alpha": 1.0},
        "Endless strip": {"t": 1, "alpha": 1.0},
        "Empty": {"B": 0.5, "t": 40, "alpha": 0.5, "curve": "radius"},
    }

    def make_controls(self) -> dict[str, Control]:
        # A user's data need a slider for every setting; the example can do with fewer.
        made = self.assumptions("alpha", "B", "sigma", "delta", "c")
        if not self.log:  # the example has no sliders for these
            made |= {name: Stored(made[name].value) for name in ("delta", "c")}
        alpha = controls.log_slider("α", 2.0, 1e-3, 1e3, "The weight of the norm constraint")
        made |= self.example_only({"alpha": alpha, "tied": Stored(False)})
        made["t"] = self.round_control()
        if not self.log or self.log.dimension > 1:
            made["count"] = controls.counter("more weights", 0, 0, 31, "How many more ellipsoids to draw and overlap")
        return made | {"curve": controls.choice("curve", ["size", "radius"], "What the right panel shows")}

    def point(self, target: int | str, x: float, y: float) -> None:
        self.set(alpha=float(f"{x:.3g}"))

    def draw(self, state: State) -> View:
        sums = WeightedSums(self.study(state), state)
        cmm = sums.cmm
        size = sums.size_name
        table: list[dict[str, object]] = []
        for name, region, drawn in [("CMM", cmm, sums.outline), (CHOSEN, sums.chosen, sums.chosen_outline)]:
            label = f"{name} (empty)" if region.is_empty else name
            table.append({"set": label, "radius²": float(region.squared_radius), size: drawn.area})
        if len(sums.overlap):
            table.append({"set": f"overlap of {state.count} more", "radius²": np.nan, size: polygon_area(sums.overlap)})
        left = _intervals(sums) if cmm.dimension == 1 else _ellipses(sums)
        scene = Scene(left, _radii(sums) if state.curve == "radius" else _sizes(sums), alt=ALT)
        empty = remarks.empty({"CMM": cmm.is_empty}, "So AMM's squared radius is negative for some α.")
        return View(scene, table, remarks.unbounded(cmm), empty + remarks.broken_assumptions(state, sums.study.theta))


def _spread_alphas(region: DoubleEllipsoid, count: int) -> Array:
    """Values of α of which each halves a gap left by those before it.

    With both constraints scaled to read "≤ 1", the ball's share of their weighted sum is 1/2, 1/4, 3/4, 1/8, ...
    """
    shares = np.array([_mirrored(k) for k in range(1, count + 1)])
    return region.squared_data_radius / region.B**2 * shares / (1 - shares)


def _mirrored(k: int) -> float:
    """Mirror the binary digits of `k` about the point, so that 6 = 110 becomes 0.011 = 3/8 (van der Corput)."""
    digits = f"{k:b}"
    return int(digits[::-1], base=2) / 2 ** len(digits)


def _outline(region: DoubleEllipsoid | RidgeEllipsoid) -> Outline:
    """With one feature, the `points` are the interval's two ends and the `area` is its length."""
    if region.dimension > 1:
        return region.outline()
    if region.is_empty:
        return Outline(np.full(2, np.nan), 0.0, "set")
    lower, upper = region.interval([1.0])
    return Outline(np.array([lower, upper]), float(upper - lower), "set")


def _ellipses(sums: WeightedSums) -> Panel:
    """Draw the two constraints, CMM's set and the weighted sums in the plane of θ."""
    study, cmm = sums.study, sums.cmm
    panel = sets.parameter_panel(study, title="The sets")
    loop = np.vstack([circle(), [np.nan] * 2])
    strokes = np.reshape([one.centre + loop * one.semi_axes @ one.directions for one in sums.family], (-1, 2))
    panel.line(strokes[:, 0], strokes[:, 1], FAMILY, "more α", opacity=0.6, fit=False, hoverinfo="skip")
    panel.region(sums.overlap, FAMILY._replace(width=0), "overlap", fit=False)
    draw_constraints(panel, cmm)
    panel.region(sums.outline.points, "CMM", "CMM")
    panel.region(sums.chosen_outline.points, STYLES["AMM"]._replace(width=3.5), CHOSEN, fit=False)
    panel.line(sums.sweep.centres[:, 0], sums.sweep.centres[:, 1], "guide", fit=False)
    panel.points(sums.chosen.centre[0], sums.chosen.centre[1], "estimate", "its centre")
    if study.theta is not None:
        panel.points(study.theta[0], study.theta[1], "truth", "θ*")
    corners = np.clip(cmm.data_outline().points, -REACH * cmm.B, REACH * cmm.B)
    fitted = cmm.summary.least_squares
    return panel.include([*corners[:, 0], 1.4 * fitted[0]], [*corners[:, 1], 1.4 * fitted[1]])


def _intervals(sums: WeightedSums) -> Panel:
    """With one feature each set is an interval, so α can have an axis."""
    cmm = sums.cmm
    cmm_lower, cmm_upper = sums.outline.points
    panel, alphas = _against_alpha(sums, "The intervals", "θ")
    panel.band(alphas[[0, -1]], [-cmm.B] * 2, [cmm.B] * 2, "ball", "ball ‖θ‖ ≤ B")
    panel.band(alphas[[0, -1]], [cmm_lower] * 2, [cmm_upper] * 2, "CMM", "CMM")
    lower, upper = (sums.sweep.maximisers(np.array([sign]))[:, 0] for sign in (-1.0, 1.0))
    panel.band(alphas, lower, upper, "AMM", "AMM", fit=False).include(y=1.2 * cmm.summary.least_squares)
    return panel.points([sums.chosen.alpha] * 2, sums.chosen_outline.points, "AMM", CHOSEN)


def _sizes(sums: WeightedSums) -> Panel:
    panel, alphas = _against_alpha(sums, f"The {sums.size_name} against α", sums.size_name)
    _, semi_axes = sums.sweep.projected()
    unit_ball_size = 2 if sums.study.dimension == 1 else np.pi
    sizes = unit_ball_size * np.nan_to_num(semi_axes).prod(axis=1)
    panel.level(sums.outline.area, "CMM", "CMM").line(alphas, sizes, "AMM", CHOSEN, fit=False)
    # An endless data ellipsoid sends the size to infinity as α falls.
    panel.include(y=[0, min(sizes.max(), 2 * sizes[-1])])
    return _mark(panel, sums, sums.chosen_outline.area)


def _radii(sums: WeightedSums) -> Panel:
    panel, alphas = _against_alpha(sums, "The squared radius against α", "R<sub>AMM</sub>²")
    squares = sums.sweep.squared_radii
    panel.level(0, Style(INK, width=1.5), "empty below this").line(alphas, squares, "AMM", CHOSEN, fit=False)
    # It grows like αB² in the end, which would hide the dip.
    panel.include(y=[squares.min(), 3 * squares[0], -squares.min() / 2])
    return _mark(panel, sums, float(sums.chosen.squared_radius))


def _against_alpha(sums: WeightedSums, title: str, label: str) -> tuple[Panel, Array]:
    alphas = sums.sweep.alphas
    return Panel(title, "α", label, x_log=True, x_range=(alphas[0], alphas[-1])), alphas


def _mark(panel: Panel, sums: WeightedSums, height: float) -> Panel:
    return panel.points(sums.chosen.alpha, height, STYLES["AMM"]._replace(size=14), CHOSEN, handle="alpha")
