"""The three methods' bands, side by side."""

from collections.abc import Callable, Mapping
from typing import ClassVar

import numpy as np

from mmviz.confidence.methods import ucb_methods
from mmviz.lessons import fourier_example
from mmviz.lessons.marks import empty_bands
from mmviz.plots import sets
from mmviz.plots.panel import Panel
from mmviz.plots.scene import Scene
from mmviz.plots.study import Study
from mmviz.plots.style import STYLES
from mmviz.widgets import controls, remarks
from mmviz.widgets.controls import Control, Stored
from mmviz.widgets.data_explorer import DataExplorer
from mmviz.widgets.explorer import State
from mmviz.widgets.view import View

ALT = (
    "The confidence bands of CMM, AMM and OFUL side by side, on one scale and with the same observations. Each "
    "narrows near the observations. CMM's is the thinnest and OFUL's the widest."
)


class Bands(DataExplorer):
    """The bands of CMM, AMM and OFUL at α = σ²/c, on random Fourier features or on your own rounds.

    The presets are "Few data", "Many data", "Loose B" (which holds c fixed) and "Loose B, default c".

    Parameters
    ----------
    features, rewards, feature_map : optional
        Your own rounds, as for `mv.explore`. Leave them out for the example.
    sigma, B, delta, c : float
        The methods' settings.
    t : int
        How many rounds have been seen.
    d, seed : int
        The example's number of features, and what draws its problem.

    Examples
    --------
    >>> explorer = mv.explorers.Bands(t=30)
    >>> [row["contains θ*"] for row in explorer.view.table]
    [True, True, True]
    """

    presets: ClassVar = {
        "Few data": {"t": 3},
        "Many data": {"t": 100},
        "Loose B": {"B": 50.0, "t": 100},
        "Loose B, default c": {"B": 50.0, "c": 50.0**2 / fourier_example.DIMENSION, "t": 100},
    }

    def make_controls(self) -> dict[str, Control]:
        sigma, B, c = fourier_example.SIGMA, fourier_example.B, fourier_example.C
        made = self.assumptions("sigma", "B", "delta", "c", sigma=sigma, B=B, c=c)
        made["t"] = self.round_control(15)
        d = controls.counter("features d", fourier_example.DIMENSION, 2, 100, "How many random Fourier features")
        return made | self.example_only({"d": d, "seed": Stored(0)})

    def buttons(self) -> dict[str, Callable[[], object]]:
        return self.example_only({"New problem": self.reseed})

    def example(self, state: State) -> Study:
        return fourier_example.study(state.t, state.d, state.seed)

    def draw(self, state: State) -> View:
        study = self.study(state)
        methods = ucb_methods(state.sigma, state.B, state.delta, state.c)
        regions = {name: study.fit(method) for name, method in methods.items()}
        bands = sets.bands_of(regions, study.queries)
        panels: list[Panel] = []
        for name, band in bands.items():
            panel = sets.action_panel(study, name).include(y=list(bands.values()))
            panel.band(study.positions, *band, STYLES[name]._replace(fill=0.22, width=2))
            if panels:
                panel.axes["y"]["title"]["text"] = ""
            panels.append(draw_small_data(panel, study))
        table = width_rows(bands)
        if study.theta is not None:
            for row, region in zip(table, regions.values(), strict=True):
                row["contains θ*"] = region.contains(study.theta)
        warnings = empty_bands(bands) + remarks.broken_assumptions(state, study.theta, fourier_example.SIGMA)
        return View(Scene(*panels, alt=ALT), table, warnings=warnings)


def draw_small_data(panel: Panel, study: Study) -> Panel:
    """Draw the rounds as `draw_data` does, but with small markers, since the usual ones would hide a thin band."""
    sets.draw_data(panel, study).traces[-1]["marker"] |= {"size": 5, "line": {"width": 1}}
    return panel


def width_rows(bands: Mapping[str, sets.Band]) -> list[dict[str, object]]:
    """Tabulate each band's mean width, and that width divided by OFUL's."""
    widths = {name: float(np.mean(upper - lower)) for name, (lower, upper) in bands.items()}
    return [
        {"set": name, "mean width": width, "÷ OFUL's": width / (widths["OFUL"] or np.nan)}
        for name, width in widths.items()
    ]
