"""Band width against the rounds, the features and the norm bound."""

from collections.abc import Callable, Sequence
from functools import partial
from statistics import NormalDist
from typing import Any, ClassVar, NamedTuple

import numpy as np

from mmviz.bandits import example
from mmviz.bandits.progress import Steps
from mmviz.confidence import unchecked
from mmviz.confidence.methods import CMM, OFUL
from mmviz.confidence.plumbing.inputs import Array
from mmviz.confidence.summary import Summary
from mmviz.lessons import fourier_example
from mmviz.lessons.pacing import Paced
from mmviz.plots.panel import Panel
from mmviz.plots.scene import Scene
from mmviz.plots.style import GREEN, STYLES, Style
from mmviz.widgets import controls, remarks
from mmviz.widgets.controls import Control, Stored
from mmviz.widgets.explorer import State
from mmviz.widgets.view import View

ALT = (
    "Mean band width against the rounds t, the features d and the bound B, on logarithmic axes. OFUL is the "
    "widest, then AMM, then CMM. The Bayesian interval, which guarantees less, is usually the narrowest by far."
)
PROBLEMS = 5
QUERY_STRIDE = 5  # every fifth action is enough for a mean width
INTERVALS = {name: STYLES[name] for name in ("CMM", "AMM", "OFUL")} | {"Bayesian": Style(GREEN, "dashdot", 2)}
GRIDS: dict[str, list[Any]] = {
    "t": [1, 3, 10, 30, 100, 300, 1000],
    "d": [2, 3, 5, 10, 20, 35, 50],
    "B": [5, 10, 20, 50, 100, 200, 500],
}
AXIS_NAMES = {"t": "rounds t", "d": "features d", "B": "norm bound B"}
WIDTH_TICKS = {m * 10.0**k: f"{m * 10.0**k:g}" for k in range(-3, 4) for m in (1, 3)}


class Setting(NamedTuple):
    """A point of the Fourier example. Every interval uses α = σ²/c, and a `c` of None means B²/d."""

    t: int
    d: int
    B: float
    c: float | None


class Widths(Paced):
    """Mean widths on random Fourier features. Each panel varies one of t, d and B, and holds the other two.

    The presets are "Few data", "Many data" and "Let c follow B".

    Parameters
    ----------
    t, d : int
        The numbers of rounds and of features.
    B : float
        The bound on ‖θ*‖.
    scaled : bool
        Whether c is B²/d, in place of 1.
    seed : int
        Draws the problems.

    Examples
    --------
    >>> explorer = mv.explorers.Widths(t=10, d=5)
    >>> bool(explorer.view.table[1]["AMM"] < 1)
    True
    """

    playable = ""
    presets: ClassVar = {"Few data": {"t": 5}, "Many data": {"t": 500}, "Let c follow B": {"scaled": True}}

    def make_controls(self) -> dict[str, Control]:
        return {
            "t": controls.counter("rounds t", 100, 1, 1000, "The rounds in the panels that do not vary them"),
            "d": controls.counter("features d", fourier_example.DIMENSION, 2, 50, "How many random Fourier features"),
            "B": controls.log_slider("B", fourier_example.B, fourier_example.B, 500, "The learner's bound on ‖θ*‖"),
            "scaled": controls.switch("c = B²/d, not 1", False, "The library's default c, in place of a fixed one"),
            "seed": Stored(0),
        }

    def buttons(self) -> dict[str, Callable[[], object]]:
        return {"New problems": self.reseed}

    def draw(self, state: State) -> View:
        held = Setting(state.t, state.d, state.B, None if state.scaled else fourier_example.C)
        panels = []
        warnings = remarks.broken_assumptions(state, fourier_example.NORM)
        has_gap = False
        for index, (key, values) in enumerate(GRIDS.items()):
            settings = tuple(held._replace(**{key: value}) for value in values)
            widths = self.recall((settings, state.seed), partial(_sweep, settings, state.seed), index, len(GRIDS))
            has_gap |= bool(np.isnan(widths).any())
            panel = Panel(f"Against {key}", AXIS_NAMES[key], "" if index else "mean width", x_log=True, y_log=True)
            panel.upright(getattr(held, key), "guide", "the sliders' values")
            for (name, style), column in zip(INTERVALS.items(), widths.T, strict=True):
                panel.line(values, column, style, name)
            panels.append(panel.ticks("x", {value: str(value) for value in values[::2]}).ticks("y", WIDTH_TICKS))
        here = dict(zip(INTERVALS, mean_widths(held, state.seed), strict=True))
        table: list[dict[str, object]] = [
            {"at the sliders": "mean width", **here},
            {"at the sliders": "÷ OFUL's", **{name: width / here["OFUL"] for name, width in here.items()}},
        ]
        if has_gap:
            warnings.append("A curve has a gap where its set is empty in one of the problems.")
        notes = [f"Means over {PROBLEMS} random problems. The Bayesian interval covers only one action in one round."]
        return View(Scene(*panels, alt=ALT), table, notes, warnings)


def mean_widths(setting: Setting, seed: int) -> Array:
    """The width of each of `INTERVALS`, averaged over the actions and over `PROBLEMS` problems; NaN if a set is empty.

    The Bayesian interval is the central 1 − δ of the posterior of xᵀθ, for the prior N(0, cI) and Gaussian noise.
    """
    studies = [fourier_example.study(setting.t, setting.d, PROBLEMS * seed + index) for index in range(PROBLEMS)]
    # The problems are fitted as one batch, because the explorer needs this for every point of every curve.
    features = np.array([study.features for study in studies])
    rewards = np.array([study.rewards for study in studies])
    queries = np.array([study.queries[::QUERY_STRIDE] for study in studies])
    data = Summary.empty(setting.d, (PROBLEMS,), np.inf).after(features, rewards)
    sigma, delta = fourier_example.SIGMA, example.DELTA
    cmm = CMM(sigma, setting.B, delta, setting.c)
    alpha = cmm.regulariser(setting.d)
    widths = []
    for method in (cmm, cmm.enclosing(), OFUL(sigma, setting.B, delta, alpha)):
        regions = method.confidence_set(data, None)
        widths.append(np.nan if unchecked.is_empty(regions).any() else unchecked.width(regions, queries).mean())
    credible = 2 * NormalDist().inv_cdf(1 - delta / 2) * sigma * data.ridge(alpha).spread(queries)
    return np.array([*widths, credible.mean()])


def _sweep(settings: Sequence[Setting], seed: int) -> Steps[Array]:
    """Compute `mean_widths` for each setting, and yield the share that is done after each."""
    rows = []
    for setting in settings:
        rows.append(mean_widths(setting, seed))
        yield len(rows) / len(settings)
    return np.array(rows)
