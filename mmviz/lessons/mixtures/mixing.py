"""Maximising a bet against mixing it, and Laplace's method."""

from functools import lru_cache
from typing import ClassVar

import numpy as np

from mmviz.bandits import example
from mmviz.confidence.plumbing.inputs import Array
from mmviz.plots.panel import Panel
from mmviz.plots.scene import Scene
from mmviz.plots.style import BLUE, GREEN, GREY, INK, Style
from mmviz.widgets import controls
from mmviz.widgets.controls import Control, Stored
from mmviz.widgets.explorer import Explorer, State
from mmviz.widgets.view import View

ROUNDS, RUNS = 100, 1000
TRUTH = float(example.THETA[0])
BEST = Style(GREEN, width=3)
MIXED = Style(BLUE, width=3, fill=0.4)
DENSITY = Style(GREY, "dash", 2)
LAPLACE = Style(INK, symbol="circle-open")
BEST_NAME = "wealth (right: its maximum)"


class ConstantBets:
    """Bets against the claim that the mean of `rewards` (runs, rounds) is `candidate`, with one u for every round.

    In each run and round, `peak` is the u that is best in hindsight. The rest are logs of wealths: `maximum` is that
    u's, `mixture` is the average over u ~ N(0, c), and `laplace` is Laplace's estimate of that average.
    """

    def __init__(self, rewards: Array, candidate: float, c: float) -> None:
        t = np.arange(1, rewards.shape[-1] + 1)
        self.peak = rewards.cumsum(axis=-1) / t
        spread = example.SIGMA**2 / t  # the variance of the bell around the peak
        self.maximum = (candidate - self.peak) ** 2 / (2 * spread)
        self.mixture = self.maximum - self.peak**2 / (2 * (c + spread)) - np.log1p(c / spread) / 2
        self.laplace = self.maximum - self.peak**2 / (2 * c) - np.log(c / spread) / 2


@lru_cache(maxsize=1)
def _rewards(seed: int) -> Array:
    return TRUTH + example.noise(RUNS * ROUNDS, seed).reshape(RUNS, ROUNDS)


@lru_cache(maxsize=1)
def _bets(seed: int, candidate: float, c: float) -> ConstantBets:
    return ConstantBets(_rewards(seed), candidate, c)


def mixing_scene(bets: ConstantBets, t: int, c: float) -> Scene:
    """Draw the first run's `bets`: the peak in round `t`, and every round's maximum and mixture."""
    peak = bets.peak[0, t - 1]
    around_peak = peak + np.linspace(-4, 4, 49) * example.SIGMA / t**0.5  # an even grid would miss a narrow peak
    u = np.union1d(np.linspace(-1, 2, 61), around_peak)
    bump = np.exp(-t * (u - peak) ** 2 / (2 * example.SIGMA**2))
    density = np.exp(-(u**2) / (2 * c)) / np.sqrt(2 * np.pi * c)
    left = Panel("Wealth in round t", "prediction u", "height", x_range=(-1, 2), y_range=(0, 1.1))
    left.line(u, bump, BEST, BEST_NAME).line(u, density, DENSITY, "density of u")
    left.band(u, 0 * u, bump * density, MIXED._replace(width=0), "mixture")

    rounds = np.arange(1, ROUNDS + 1)
    right = Panel("Maximum against mixture", "round t", "ln wealth")
    right.level(np.log(1 / example.DELTA), "threshold").upright(t, "guide")
    right.line(rounds, bets.maximum[0], BEST, BEST_NAME)
    right.line(rounds, bets.mixture[0], MIXED, "mixture")
    marked = np.r_[1, 5, 10 : ROUNDS + 1 : 10]
    right.points(marked, bets.laplace[0, marked - 1], LAPLACE, "Laplace's estimate", fit=False)
    alt = (
        "Left: the wealth is a peak over the prediction u, and the mixture is the area under that peak times the "
        "density of u. Right: round by round, the log of the mixture follows the log of the maximum from below."
    )
    return Scene(left, right.include(y=[-1, 5]), alt=alt)


class Mixing(Explorer):
    """The best prediction in hindsight against a mixture, on the running example with a = 0 in every round.

    Parameters
    ----------
    t : int
        The round that the left panel and the table show.
    theta1 : float
        The candidate's mean reward. The truth is 0.8.
    c : float
        The variance of the mixture.
    seed : int
        Draws the noise.

    Notes
    -----
    The presets are One round, True θ, Narrow mixture and Wide mixture.

    Examples
    --------
    >>> explorer = mv.explorers.Mixing(t=50, c=0.1)
    """

    presets: ClassVar = {
        "One round": {"t": 1},
        "True θ": {"theta1": TRUTH, "t": ROUNDS},
        "Narrow mixture": {"c": 0.02},
        "Wide mixture": {"c": 1000.0},
    }

    def make_controls(self) -> dict[str, Control]:
        return {
            "t": controls.counter("round t", 10, 1, ROUNDS, "The round that the left panel and the table show"),
            "theta1": controls.slider(
                "θ₁", 0.6, 0, 1.6, f"The candidate; the truth is {TRUTH}", valid=controls.any_number
            ),
            "c": controls.log_slider("c", example.C, 0.01, 1000, "The variance of the mixture"),
            "seed": Stored(0),
        }

    def draw(self, state: State) -> View:
        bets = _bets(state.seed, state.theta1, state.c)
        threshold = np.log(1 / example.DELTA)
        t = state.t
        table = [
            {
                "wealth": name,
                f"its logarithm in round {t}": paths[0, t - 1],
                f"runs that have rejected θ₁, of {RUNS:,}": f"{np.mean(paths[:, :t].max(axis=1) > threshold):.1%}",
            }
            for name, paths in [("maximum", bets.maximum), ("mixture", bets.mixture)]
        ]
        laplace = bets.laplace[0, t - 1]
        estimate = f"Laplace's estimate of ln(mixture) is {laplace:.2f}. The picture shows the first run."
        if np.isclose(state.theta1, TRUTH):
            aim = f"θ₁ is the truth, so a valid bet has at most a {example.DELTA:.0%} chance of ever rejecting it."
        else:
            aim = f"θ₁ is wrong (the truth is {TRUTH}), so the sooner it is rejected, the better."
        return View(mixing_scene(bets, t, state.c), table, [estimate, aim])
