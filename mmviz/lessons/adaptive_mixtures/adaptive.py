"""CMM with the standard mixture against CMM with the adaptive one."""

from itertools import pairwise
from typing import Any, ClassVar, NamedTuple

import numpy as np

from mmviz.bandits.progress import Steps
from mmviz.confidence.methods import CMM
from mmviz.confidence.mixtures import AdaptiveMixture, floor_margin
from mmviz.confidence.plumbing.inputs import Array
from mmviz.confidence.plumbing.learner import Learner
from mmviz.confidence.summary import confidence_term
from mmviz.lessons.marks import empty_bands
from mmviz.lessons.pacing import Paced
from mmviz.plots import sets
from mmviz.plots.panel import Panel
from mmviz.plots.scene import Scene
from mmviz.plots.study import Study
from mmviz.plots.style import GREEN, STYLES, Style
from mmviz.widgets import controls, remarks
from mmviz.widgets.controls import Control, Stored
from mmviz.widgets.data_explorer import DataExplorer
from mmviz.widgets.explorer import State
from mmviz.widgets.view import View

MOST_CHECKPOINTS = 100
MIXTURE_STYLES = {"standard": STYLES["CMM"]._replace(fill=0.18), "adaptive": Style(GREEN, "dash", 3, fill=0)}
ALT = (
    "Left: CMM's band under the standard and the adaptive mixture, with the observations. Right: the squared radius "
    "of each one's data ellipsoid, round by round."
)
ORDER = "The rows must be in the order they arrived. Choose the mixture, c and β without these rewards."


class Adaptive(DataExplorer, Paced):
    """CMM's band under the standard and the adaptive mixture, which share c and see the same rounds.

    The presets are "Prior too narrow", "Prior too wide", "Large β" and "Huge β".

    Parameters
    ----------
    features, rewards, feature_map : optional
        Your own rounds in the order they arrived, as for `mmviz.explore`. The default is the running example.
    sigma, B, delta, c : float
        CMM's settings. On your own rounds, c follows B²/d while `c_tied` is on.
    beta : float
        The noise variance that the adaptive mixture's regression assumes. It follows σ² while `beta_tied` is on.
    t : int
        The number of rounds seen.
    seed : int
        Draws the example's noise.

    Examples
    --------
    >>> mv.explorers.Adaptive(c=0.005, beta=0.009, t=60).view.notes
    ['The adaptive band is 0.54 times as wide.']
    """

    presets: ClassVar = {
        "Prior too narrow": {"c": 0.005, "beta": 0.009, "t": 60},
        "Prior too wide": {"c": 100.0, "t": 60},
        "Large β": {"beta": 9.0, "t": 60},
        "Huge β": {"beta": 9000.0, "t": 60},
    }

    def make_controls(self) -> dict[str, Control]:
        made = self.assumptions("sigma", "B", "delta", "c")
        variance = _variance(State(sigma=made["sigma"].value))
        tip = "The noise variance that the adaptive mixture's regression assumes"
        typical = variance or 1  # on a user's own rounds, σ has no value at first
        made["beta"] = controls.log_slider("β", variance, typical / 1e3, typical * 1e5, tip)
        made["beta"].follow(_variance, "beta_tied")
        made["beta_tied"] = controls.switch("tie β to σ²", True, "The regression then assumes the same noise as CMM")
        return made | {"t": self.round_control(20)} | self.example_only({"seed": Stored(0)})

    def draw(self, state: State) -> View:
        study = self.study(state)
        shared = (state.sigma, state.B, state.delta)
        adaptive = CMM(*shared, mixture=AdaptiveMixture(state.c, state.beta))
        key = adaptive.mixture, state.sigma, state.t, getattr(state, "seed", None)
        history = self.recall(key, lambda: _history(study, adaptive, state.c))
        regions: dict[str, Any] = {
            "standard": study.fit(CMM(*shared, state.c)),
            "adaptive": adaptive.confidence_set(study.summary, history.last_state),
        }
        bands = sets.bands_of(regions, study.queries)
        left = sets.draw_bands(sets.action_panel(study, "CMM's band"), study.positions, bands, MIXTURE_STYLES)
        right = Panel("Squared radius of the data ellipsoid", "round t", "R<sub>MM</sub>² − RSS").include(y=[0])
        floor = floor_margin(history.ranks, state.sigma, state.delta)
        totals = history.totals | {"adaptive": np.maximum(history.totals["adaptive"], floor)}
        for name, style in MIXTURE_STYLES.items():
            right.line(history.rounds, totals[name] + confidence_term(state.sigma, state.delta), style, name)

        widths = {name: float(np.mean(upper - lower)) for name, (lower, upper) in bands.items()}
        table = []
        for name, region in regions.items():
            row = {
                "mixture": f"{name} (empty)" if region.is_empty else name,
                "mean width": widths[name],
                "misfit": region.terms["misfit"],
                "complexity": region.terms["complexity"],
            }
            if study.theta is not None:
                row["holds θ*"] = region.contains(study.theta)
            table.append(row)
        notes = [ORDER] if self.log else []
        if widths["standard"] > 0 and widths["adaptive"] > 0:
            notes.insert(0, f"The adaptive band is {widths['adaptive'] / widths['standard']:.2f} times as wide.")
        warnings = remarks.broken_assumptions(state, study.theta) + empty_bands(bands)
        return View(Scene(sets.draw_data(left, study), right, alt=ALT), table, notes, warnings)


def _variance(state: State) -> float | None:
    """Give σ², which β follows, or None while σ has no value."""
    return None if state.sigma is None else state.sigma**2


class _History(NamedTuple):
    rounds: Array
    """Rising from 0 to t, thinned for a long log."""
    totals: dict[str, Array]
    """Each mixture's misfit + complexity − RSS after those rounds, before any floor. B and δ play no part in it."""
    ranks: Array
    """The rank of Φ after those rounds, which sets the adaptive mixture's floor."""
    last_state: object
    """The adaptive mixture's, after round t."""


def _history(study: Study, adaptive: Any, c: float) -> Steps[_History]:
    """Go through the rounds once, and note both mixtures' squared radii on the way."""
    rounds = np.unique(np.linspace(0, len(study), MOST_CHECKPOINTS + 1).round().astype(int))
    learner = Learner(adaptive, study.dimension)
    totals: dict[str, list[Array]] = {"standard": [], "adaptive": []}
    ranks = []
    for start, end in pairwise([0, *rounds]):
        learner.extend(study.features[start:end], study.rewards[start:end])
        data = learner.summary
        standard_terms = data.mixture_terms(adaptive.sigma, c)
        adaptive_terms = adaptive.mixture.terms(data, learner.state, adaptive.sigma, c)
        totals["standard"].append(sum(standard_terms, -data.rss))
        totals["adaptive"].append(sum(adaptive_terms, -data.rss))
        ranks.append(data.rank)
        yield end / max(len(study), 1)
    curves = {name: np.array(values) for name, values in totals.items()}
    return _History(rounds, curves, np.array(ranks), learner.state)
