"""CMM with the fixed c = B²/d against the scale mixture, as B gets loose."""

from typing import ClassVar

import numpy as np

from mmviz.bandits import example
from mmviz.bandits.features import RandomFourier
from mmviz.bandits.problems import Sphere
from mmviz.bandits.progress import Steps
from mmviz.confidence.methods import CMM
from mmviz.confidence.mixtures import SCALE_GRID, ScaleMixture
from mmviz.confidence.plumbing import inputs
from mmviz.confidence.plumbing.inputs import Array
from mmviz.confidence.sets import ConfidenceSet
from mmviz.lessons.marks import draw_bars, empty_bands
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
from mmviz.widgets.view import View, cell

FIXED = "fixed c = B²/d"
MIXED = "scale mixture"
CIRCLE = "running example"
FOURIER = "20 Fourier features"
DOMINANT_SHARE = 0.85  # if the smallest c holds more of the wealth than this, the grid may have run out
LOOSENESS = np.logspace(0, 4, 41)
LOOKS = {FIXED: STYLES["CMM"]._replace(dash="dash", width=2.5, fill=0), MIXED: Style(GREEN, symbol="square", fill=0.25)}
ALT = (
    "Left: CMM's band with the fixed c and with the scale mixture. Middle: the mean width of each band against B. "
    "Right: the share of the mixture's wealth that each c on its grid holds."
)


class Scales(DataExplorer, Paced):
    """CMM with the fixed c = B²/d, against CMM with a mixture of six scales, as B gets loose.

    The presets are "Tight B", "Loose B", "Past the grid" and "Twenty features".

    Parameters
    ----------
    features, rewards, feature_map : optional
        Your own rounds, as for `mmviz.explore`. The default is an example with ‖θ*‖ = 1.
    sigma, B, delta : float
        CMM's settings.
    t : int
        The number of rounds seen.
    problem : {"running example", "20 Fourier features"}
        The example's features.
    seed : int
        Draws the example's noise.

    Examples
    --------
    >>> fixed, mixed = mv.explorers.Scales(B=100.0).view.table
    >>> round(mixed["mean width"] / fixed["mean width"], 2)
    0.77
    """

    presets: ClassVar = {
        "Tight B": {"B": 1.2},
        "Loose B": {"B": 100.0},
        "Past the grid": {"B": 10_000.0},
        "Twenty features": {"problem": FOURIER, "B": 100.0, "t": 100},
    }

    def make_controls(self) -> dict[str, Control]:
        made = self.assumptions("sigma", "B", "delta")
        of_example = {
            "B": controls.log_slider("B", example.B, LOOSENESS[0], LOOSENESS[-1], made["B"].tip, inputs.positive),
            "problem": controls.choice("problem", [CIRCLE, FOURIER], "‖θ*‖ = 1 in both"),
            "seed": Stored(0),
        }
        return made | self.example_only(of_example) | {"t": self.round_control(20)}

    def example(self, state: State) -> Study:
        return super().example(state) if state.problem == CIRCLE else _fourier_study(state.t, state.seed)

    def draw(self, state: State) -> View:
        study = self.study(state)
        norm_bounds = LOOSENESS * (_size_of_theta(self.log) if self.log else 1.0)
        key = tuple(value for name, value in vars(state).items() if name != "B")
        sweep = self.recall(key, lambda: width_sweep(study, state.sigma, norm_bounds, state.delta))
        regions = _both_sets(study, state.sigma, state.B, state.delta)
        bands = sets.bands_of(regions, study.queries)
        widths = {name: float(np.mean(upper - lower)) for name, (lower, upper) in bands.items()}
        scales = SCALE_GRID * state.B**2 / study.dimension
        shares = wealth_shares(study, state.sigma, scales)

        left = sets.draw_bands(sets.action_panel(study, "CMM's band"), study.positions, bands, LOOKS)
        middle = Panel("Width against B", "B", "mean band width", x_log=True)
        for name, look in LOOKS.items():
            middle.line(norm_bounds, sweep[name], look, name)
            middle.points(state.B, widths[name], look._replace(size=13), name)
        middle.include(x=norm_bounds[[0, -1]] * [0.8, 1.25], y=0)
        scene = Scene(sets.draw_data(left, study), middle, _shares_panel(shares), alt=ALT)

        table = []
        for name, region in regions.items():
            row = {
                "CMM with": f"{name} (empty)" if region.is_empty else name,
                "mean width": widths[name],
                "÷ fixed": widths[name] / (widths[FIXED] or np.nan),
            }
            if study.theta is not None:
                row["holds θ*"] = region.contains(study.theta)
            table.append(row)
        notes = [f"The fixed c is {cell(state.B**2 / study.dimension)}."]
        if np.ptp(shares) > 0:
            notes[0] += f" The largest share is at c = {cell(scales[shares.argmax()])}."
        if shares[0] > DOMINANT_SHARE:
            notes.append("That is the smallest c on the grid, so a smaller one might do better still.")
        return View(scene, table, notes, empty_bands(bands) + remarks.broken_assumptions(state, study.theta))


def wealth_shares(study: Study, sigma: float, scales: Array) -> Array:
    """Each scale's part of the averaged wealth, which is the same at every θ."""
    misfits, complexities = study.summary.mixture_terms(sigma, scales)
    totals = misfits + complexities
    wealth = np.exp((totals.min() - totals) / (2 * sigma**2))
    return wealth / wealth.sum()


def width_sweep(study: Study, sigma: float, norm_bounds: Array, delta: float) -> Steps[dict[str, Array]]:
    """Each band's mean width at each B; NaN where the set is empty."""
    widths = {name: np.full(len(norm_bounds), np.nan) for name in LOOKS}
    for index, B in enumerate(norm_bounds):
        for name, (lower, upper) in sets.bands_of(_both_sets(study, sigma, B, delta), study.queries).items():
            widths[name][index] = np.mean(upper - lower)
        yield (index + 1) / len(norm_bounds)
    return widths


def _both_sets(study: Study, sigma: float, B: float, delta: float) -> dict[str, ConfidenceSet]:
    return {FIXED: study.fit(CMM(sigma, B, delta)), MIXED: study.fit(CMM(sigma, B, delta, mixture=ScaleMixture()))}


def _size_of_theta(log: Study) -> float:
    """A rough ‖θ*‖, only to place the axis of B."""
    return float((np.linalg.norm(log.rewards) or 1) / (np.linalg.norm(log.features) or 1))


def _fourier_study(t: int, seed: int) -> Study:
    """The running example's actions and noise, with 20 random Fourier features and a θ* of norm 1."""
    phi = RandomFourier(1, 20, length_scale=0.5)
    theta = Sphere(20)(np.random.default_rng(1))
    actions = example.random_actions(t)
    features = phi(actions)
    rewards = features @ theta + example.noise(t, seed)
    grid = example.ACTIONS
    return Study(features, rewards, played=actions, positions=grid, queries=phi(grid), theta=theta)


def _shares_panel(shares: Array) -> Panel:
    powers = np.log10(SCALE_GRID).round()  # on a linear axis, where bars keep one width
    panel = Panel("Share of the wealth", "c ÷ (B²/d)", "share", y_range=(0, 1.03))
    draw_bars(panel, powers, shares, LOOKS[MIXED].colour, MIXED)
    panel.level(1 / len(powers), "guide", "share before any data")
    panel.ticks("x", {power: f"10<sup>{power:.0f}</sup>".replace("-", "−") if power else "1" for power in powers})
    panel.axes["x"]["tickangle"] = 0
    return panel
