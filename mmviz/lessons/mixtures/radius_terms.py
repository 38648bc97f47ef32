"""The three terms of R_MM², as the scale c of the standard mixture moves."""

from typing import ClassVar, cast

import numpy as np

from mmviz.confidence.double_ellipsoid import DoubleEllipsoid
from mmviz.confidence.methods import CMM
from mmviz.confidence.numerics.outline import circle
from mmviz.plots import sets
from mmviz.plots.panel import Panel
from mmviz.plots.scene import Scene
from mmviz.plots.study import Study
from mmviz.plots.style import GREY, INK, RED, SKY, STYLES, Style
from mmviz.widgets.controls import Control
from mmviz.widgets.data_explorer import DataExplorer
from mmviz.widgets.explorer import State
from mmviz.widgets.view import View

DECADES = 3.2
"""How many powers of ten the axis of c shows on either side of the default."""
SCALES = 65
"""How many values of c each curve passes through."""
TERMS = {
    "confidence": Style(GREY, width=0, fill=0.3),
    "complexity": Style(RED, width=0, fill=0.35),
    "misfit": Style(SKY, width=0, fill=0.35),
}


def radius_scene(study: Study, region: DoubleEllipsoid, sigma: float, c: float, default_c: float) -> Scene:
    """Draw the terms of R_MM² stacked over the scales and, past one dimension, the data ellipsoid at `c`."""
    middle = round(np.log10(default_c))  # a whole decade, so that the axis seldom moves with B
    scales = np.geomspace(min(c, 10 ** (middle - DECADES)), max(c, 10 ** (middle + DECADES)), SCALES)
    misfit, complexity = study.summary.mixture_terms(sigma, scales)
    terms = {"misfit": misfit, "complexity": complexity, "confidence": np.full(SCALES, region.terms["confidence"])}
    left = Panel("The squared radius", "c", "R<sub>MM</sub>²", x_log=True, x_range=(scales[0], scales[-1]))
    total = np.zeros(len(scales))
    for name, style in TERMS.items():
        left.band(scales, total, total + terms[name], style, name)
        total = total + terms[name]
    left.line(scales, total, Style(INK, width=2)).upright(default_c, "guide", "c = B²/d")
    left.points(c, region.squared_radius, "choice", "this c", handle="c", showlegend=False)
    alt = "The squared radius against c, as a stack of three terms: misfit falls, complexity rises, confidence is flat."
    if study.dimension == 1:
        return Scene(left, alt=alt)

    right = sets.parameter_panel(study, title="The set")
    right.region(region.data_outline().points, STYLES["data"]._replace(fill=0.15), "the set", fit=False)
    right.region(2 * c**0.5 * circle(), Style(GREY, "dash", 2, fill=0), "86% of the draws", fit=False)
    if study.theta is not None:
        right.points(study.theta[0], study.theta[1], "truth", "θ*")
    reach = 2 * max(region.B, np.hypot(*study.summary.least_squares[:2]))
    right.include([-reach, reach], [-reach, reach])
    return Scene(left, right, alt=f"{alt} Beside it, the set of parameters that this radius allows.")


class RadiusTerms(DataExplorer):
    """Misfit, complexity and confidence against c, on the running example or on your own rounds.

    Parameters
    ----------
    features, rewards, feature_map : optional
        Your own rounds, as for `mmviz.explore`.
    t : int
        How many rounds to use.
    c : float
        The scale of the standard mixture.
    delta, sigma, B : float
        The allowed chance of a miss, the noise level, and the bound on ‖θ*‖.

    Notes
    -----
    The presets are Timid c, Vague c and Many rounds.

    Examples
    --------
    >>> explorer = mv.explorers.RadiusTerms(t=30, c=0.1)
    """

    presets: ClassVar = {"Timid c": {"c": 0.003}, "Vague c": {"c": 1000.0}, "Many rounds": {"t": 100}}

    def make_controls(self) -> dict[str, Control]:
        return {"t": self.round_control()} | self.assumptions("c", "delta", "sigma", "B")

    def point(self, target: int | str, x: float, y: float) -> None:
        self.set(c=float(f"{x:.3g}"))

    def draw(self, state: State) -> View:
        study = self.study(state)
        method = CMM(state.sigma, state.B, state.delta, state.c)
        region = cast(DoubleEllipsoid, study.fit(method))
        default_c = method.default_c(study.dimension)
        row = region.terms | {"squared radius": float(region.squared_radius), "RSS": float(study.summary.rss)}
        notes = [
            "RSS is the least ‖Φθ − r‖² that any θ attains. The misfit never falls below it.",
            "Look freely, but fix c before seeing the rewards: the lowest point of this curve carries no guarantee.",
        ]
        return View(radius_scene(study, region, state.sigma, state.c, default_c), [row], notes)
