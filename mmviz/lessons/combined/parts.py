"""The parts of the combined set in parameter space, and its band beside CMM's."""

from typing import ClassVar

import numpy as np

from mmviz.bandits import example
from mmviz.confidence.combined import PENALTIES, Combined, Intersection
from mmviz.confidence.methods import CMM
from mmviz.plots import sets
from mmviz.plots.panel import Panel
from mmviz.plots.scene import Scene
from mmviz.plots.study import Study
from mmviz.plots.style import GREEN, ORANGE, STYLES, Style
from mmviz.widgets import controls, remarks
from mmviz.widgets.controls import Control, Stored
from mmviz.widgets.data_explorer import DataExplorer
from mmviz.widgets.explorer import State
from mmviz.widgets.view import View

KINDS = {"CMM at δ/2": ["CMM"], "centred": list(PENALTIES), "damped": ["damped"]}
LOOKS = {
    "CMM at δ/2": STYLES["CMM"]._replace(width=2, fill=0),
    "centred": Style(GREEN, "dashdot", 2, fill=0),
    "damped": Style(ORANGE, "dash", fill=0),
}
WHOLE = STYLES["Combined"]._replace(width=1, dash="solid", fill=0.3)
# The example's axes do not depend on B. They reach this far from θ*, which holds CMM's part at the slider's largest B.
REACH_IN_STANDARD_ERRORS = 13
REACH_WITHOUT_DATA = 2.5
ALT = "Left: the parts of the combined set, and their intersection. Right: its band, and the band of its CMM part."


class Parts(DataExplorer):
    """The parts of the combined set, and which of them gives the bounds as σ and B become generous.

    The presets are "Tight σ and B", "Generous σ", "Generous B" and "Few rounds".

    Parameters
    ----------
    features, rewards, feature_map : optional
        Your own rounds, in the order in which they were played, in place of the running example.
    sigma, B, delta : float
        The assumptions σ and B, and the probability δ of a miss.
    t : int
        How many of the rounds to use.
    seed : int
        Draws the example's noise.

    Examples
    --------
    >>> mv.explorers.Parts(sigma=0.9).code()
    'mv.explorers.Parts(sigma=0.9)'
    """

    presets: ClassVar = {
        "Tight σ and B": {},
        "Generous σ": {"sigma": 0.9},
        "Generous B": {"B": 1000.0},
        "Few rounds": {"t": 3},
    }

    def make_controls(self) -> dict[str, Control]:
        made = self.assumptions("sigma", "B", "delta")
        made |= self.example_only({"B": controls.log_slider("B", example.B, 1, 1e3, made["B"].tip)})
        return made | {"t": self.round_control(100)} | self.example_only({"seed": Stored(0)})

    def draw(self, state: State) -> View:
        study = self.study(state)
        region = study.fit(Combined(state.sigma, state.B, state.delta))
        alone = study.fit(CMM(state.sigma, state.B, state.delta))
        assert isinstance(region, Intersection)
        bands = sets.bands_of({**region.parts, "Combined": region, "CMM alone": alone}, study.queries)
        for kind, names in KINDS.items():
            lower, upper = np.stack([bands[name] for name in names], axis=1)
            bands[kind] = lower.max(axis=0), upper.min(axis=0)

        widths = {name: float(np.mean(upper - lower)) for name, (lower, upper) in bands.items()}
        rows = [*KINDS, "Combined"]
        table = [
            {"": "mean width"} | {name: widths[name] for name in rows},
            {"": "÷ that of CMM alone, at δ"} | {name: widths[name] / (widths["CMM alone"] or np.nan) for name in rows},
        ]
        shown = {"Combined": WHOLE, "CMM at δ/2": LOOKS["CMM at δ/2"]}
        actions = sets.draw_bands(sets.action_panel(study), study.positions, bands, shown, fit=study.theta is None)
        panels = [parts_panel(study, region, fit=study.theta is None)] if study.dimension > 1 else []
        if study.theta is not None:
            if len(study) > 1:
                reach = REACH_IN_STANDARD_ERRORS * state.sigma / np.sqrt(len(study))
            else:
                reach = REACH_WITHOUT_DATA
            ends = np.array([-reach, reach])
            across, up = study.theta
            panels[0].points(across, up, "truth", "θ*").include(across + ends, up + ends)
            actions.include(y=[-reach - 1, reach + 1])  # the true mean reward runs from −1 to 1
        warnings = remarks.empty({"Combined": region.is_empty}) + remarks.broken_assumptions(state, study.theta)
        return View(Scene(*panels, sets.draw_data(actions, study), alt=ALT), table, warnings=warnings)


def parts_panel(study: Study, region: Intersection, fit: bool) -> Panel:
    """Axes that `fit` the parts leave out the one with α = 900, which is huge until there are thousands of rounds."""
    panel = sets.parameter_panel(study).region(region.outline().points, WHOLE, "Combined", fit=fit)
    for kind, names in KINDS.items():
        for name in names:
            panel.region(region.parts[name].outline().points, LOOKS[kind], kind, fit=fit and name != "centred 900")
    return panel
