"""Where AMM is narrower than OFUL, and where it is not."""

from itertools import pairwise
from typing import ClassVar

import numpy as np

from mmviz.confidence.methods import ucb_methods
from mmviz.confidence.plumbing.inputs import Array
from mmviz.confidence.summary import Summary, confidence_term
from mmviz.lessons.marks import empty_bands
from mmviz.lessons.versus_oful.bands import draw_small_data, width_rows
from mmviz.plots import sets
from mmviz.plots.panel import Panel, Range
from mmviz.plots.scene import Scene
from mmviz.plots.style import INK, ORANGE, PURPLE, Style
from mmviz.widgets import remarks
from mmviz.widgets.controls import Control
from mmviz.widgets.data_explorer import DataExplorer
from mmviz.widgets.explorer import State
from mmviz.widgets.view import View

ALT = (
    "Left: a map over c and α of AMM's width divided by OFUL's. AMM is narrower all along the line α = σ²/c, and "
    "wider in parts of the map away from it. Right: the three bands at the chosen c and α."
)
DECADES = 3  # how many powers of ten each axis shows on either side of its default
GRID_POINTS = 121
# The page holds the axes still during a drag, so the map must reach past their ends.
BEYOND = np.logspace(0.25, 5, 20)
LEVELS = np.array([0, 0.8, 1, 1.25, np.inf])
SHADES = {
    "≤ 0.8": Style(ORANGE, width=0, fill=0.65),
    "0.8–1": Style(ORANGE, width=0, fill=0.3),
    "1–1.25": Style(PURPLE, width=0, fill=0.35),
    "≥ 1.25": Style(PURPLE, width=0, fill=0.75),
}


class Advantage(DataExplorer):
    """A map over c and α of AMM's width divided by OFUL's, with the same α for both.

    The presets are "AMM loses", "Same c, on the line" and "Many data".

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

    Examples
    --------
    >>> explorer = mv.explorers.Advantage(c=0.003, alpha=0.09)
    >>> round(explorer.view.table[1]["÷ OFUL's"], 1)
    1.5
    """

    presets: ClassVar = {
        "AMM loses": {"c": 0.003, "alpha": 0.09},
        "Same c, on the line": {"c": 0.003},
        "Many data": {"t": 100},
    }

    def make_controls(self) -> dict[str, Control]:
        return self.assumptions() | {"t": self.round_control()}

    def point(self, target: int | str, x: float, y: float) -> None:
        self.set(c=self.controls["c"].nearest(x), alpha=self.controls["alpha"].nearest(y))

    def draw(self, state: State) -> View:
        study = self.study(state)
        default_c = state.B**2 / study.dimension
        across, scales = _axis(default_c, state.c)
        up, alphas = _axis(state.sigma**2 / default_c, state.alpha)
        by_scale, limits = _comparison(study.summary, state, scales, alphas)
        title = "AMM's width ÷ OFUL's"
        left = Panel(title, "c", "α", x_range=across, y_range=up, x_log=True, y_log=True, clickable=True)
        for (name, shade), outline in zip(SHADES.items(), _regions(scales, alphas, by_scale, limits), strict=True):
            left.region(outline, shade, name)
        line = Style(INK)
        left.line(scales[[0, -1]], state.sigma**2 / scales[[0, -1]], line, hoverinfo="skip")
        label_c = scales[len(BEYOND) + GRID_POINTS // 4]  # a quarter of the way across
        label_alpha = state.sigma**2 / label_c
        left.text([label_c], [label_alpha], [" α = σ²/c"], line, textposition="top right", hoverinfo="skip")
        left.points(state.c, state.alpha, "choice", handle="choice")

        methods = ucb_methods(state.sigma, state.B, state.delta, state.c, state.alpha)
        bands = sets.bands_of({name: study.fit(one) for name, one in methods.items()}, study.queries)
        right = sets.draw_bands(sets.action_panel(study, "The bands there"), study.positions, bands)
        notes = ["Below 1, AMM is narrower. Above 1, OFUL is. Click the map to move there."]
        if by_scale.min() < limits[0].max():
            notes = ["The map is blank where AMM's set is empty."]
        warnings = empty_bands(bands) + remarks.broken_assumptions(state, study.theta)
        scene = Scene(left, draw_small_data(right, study), alt=ALT)
        return View(scene, width_rows(bands), notes, warnings)


def _axis(middle: float, chosen: float) -> tuple[Range, Array]:
    """A range about `middle` that reaches `chosen`, and a grid. It ends at powers of ten, so it seldom moves."""
    middle_power = round(np.log10(middle))
    lowest_power = min(middle_power - DECADES, np.floor(np.log10(chosen)))
    highest_power = max(middle_power + DECADES, np.ceil(np.log10(chosen)))
    shown = np.logspace(lowest_power, highest_power, GRID_POINTS)
    return (shown[0], shown[-1]), np.r_[shown[0] / BEYOND[::-1], shown, shown[-1] * BEYOND]


def _comparison(data: Summary, state: State, scales: Array, alphas: Array) -> tuple[Array, Array]:
    """R_MM² − RSS at each c, and the value of it at which R_AMM/R_OFUL is each of the `LEVELS`, (levels, alphas).

    c enters R_AMM² = R_MM² + αB² − (the least ridge loss) only through R_MM², so this is the whole map.
    """
    confidence = confidence_term(state.sigma, state.delta)
    ridge_loss, log_det = data.ridge_terms(alphas)
    p = state.sigma**2 * log_det + confidence
    q = alphas * state.B**2
    oful_radii = np.sqrt(p) + np.sqrt(q)
    limits = np.outer(LEVELS, oful_radii) ** 2 - q + (ridge_loss - data.rss)
    misfit, complexity = data.mixture_terms(state.sigma, scales)
    return misfit - data.rss + complexity + confidence, limits


def _regions(scales: Array, alphas: Array, by_scale: Array, limits: Array) -> list[Array]:
    """Outlines of where `by_scale` lies between each two neighbouring rows of `limits`.

    A page redraws these far faster than a heat map. Each has a loop for each stretch of c over which `by_scale` only
    rises or only falls, because there an edge is one c for each α.
    """
    turns = 1 + np.flatnonzero(np.diff(np.diff(by_scale) > 0))
    up = np.r_[alphas, alphas[::-1], np.nan]
    loops = []
    for start, stop in pairwise([0, *turns, len(scales) - 1]):
        order = start + np.argsort(by_scale[start : stop + 1])
        edges = np.exp(np.interp(limits, by_scale[order], np.log(scales[order])))
        loops.append([np.column_stack([np.r_[one, other[::-1], np.nan], up]) for one, other in pairwise(edges)])
    return [np.vstack(parts) for parts in zip(*loops, strict=True)]
