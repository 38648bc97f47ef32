"""The running example with clicks for rewards: Bernstein's set and band beside those of Combined at σ = ½."""

from typing import ClassVar

import numpy as np

from mmviz.bandits import example
from mmviz.confidence.bernstein import Bernstein
from mmviz.confidence.combined import Combined
from mmviz.confidence.plumbing import inputs
from mmviz.plots.panel import Panel
from mmviz.plots.scene import Scene
from mmviz.plots.sets import bands_of
from mmviz.widgets import controls
from mmviz.widgets.explorer import Explorer, State
from mmviz.widgets.view import View

METHODS = {"Combined": Combined(0.5, example.B, example.DELTA), "Bernstein": Bernstein(0, 1, example.B, example.DELTA)}
ACTIONS = np.linspace(0, np.pi / 2, 31)  # on this quarter of the circle, no mean is negative
SCORE_PRECISION = 10  # a score has 1/(1 + this) of a click's variance
TICKS = {0: "0", np.pi / 4: "π/4", np.pi / 2: "π/2"}
ALT = "Left: the sets of Bernstein, and of Combined at σ = ½. Right: their bands. Both are measured from the truth."


class Clicks(Explorer):
    """What σ = ½ wastes on rewards between 0 and 1, as the click rate changes.

    The presets are "Very rare", "Coin tosses" and "Few visitors".

    Parameters
    ----------
    rate : float
        The mean reward of the best action, between 0 and 1. The worst action has 0.6 times as much.
    t : int
        The number of visitors, each of whom gets a random action.
    rewards : "clicks" or "scores"
        A click is 0 or 1. A score with the mean m is drawn from Beta(10m, 10(1 − m)), and has 1/11 of the variance.
    seed : int
        Draws the rewards.

    Examples
    --------
    >>> mv.explorers.Clicks(rate=0.1).code()
    'mv.explorers.Clicks(rate=0.1)'
    """

    presets: ClassVar = {"Very rare": {"rate": 0.002}, "Coin tosses": {"rate": 0.6}, "Few visitors": {"t": 100}}

    def make_controls(self) -> dict[str, controls.Control]:
        return {
            "rate": controls.log_slider("click rate", 0.02, 0.001, 0.9, "Of the best action.", inputs.probability),
            "t": controls.counter("visitors t", 10_000, 100, 20_000, "Each gets a random action."),
            "rewards": controls.choice("rewards", ["clicks", "scores"], "Scores have the same means, but vary less."),
            "seed": controls.Stored(0),
        }

    def draw(self, state: State) -> View:
        theta = state.rate * example.THETA
        queries = example.phi(ACTIONS)
        features = example.phi(np.random.default_rng(0).uniform(0, np.pi / 2, state.t))
        means = features @ theta
        rng = np.random.default_rng([1, state.seed])
        if state.rewards == "clicks":
            rewards = (rng.random(state.t) < means).astype(float)
        else:
            rewards = rng.beta(SCORE_PRECISION * means, SCORE_PRECISION * (1 - means))
        regions = {name: method.fit(features, rewards) for name, method in METHODS.items()}

        # Measured from the truth, the sets stay in view while the rate is dragged.
        left = Panel("Parameter space", "θ<sub>1</sub> − θ*<sub>1</sub>", "θ<sub>2</sub> − θ*<sub>2</sub>", equal=True)
        right = Panel("Action space", "action a", "bound − true mean").ticks("x", TICKS)
        bands = {name: np.subtract(band, queries @ theta) for name, band in bands_of(regions, queries).items()}
        for name, region in regions.items():
            left.region(region.outline().points - theta, name, name)
            lower, upper = bands[name]
            right.band(ACTIONS, lower, upper, name, name)
        left.points(0, 0, "truth", "θ*")
        right.level(0, "truth", "true mean reward")

        widths = {name: float(np.mean(upper - lower)) for name, (lower, upper) in bands.items()}
        table = [
            {
                "": name,
                "mean width": width,
                "÷ Combined's": width / widths["Combined"],
                "holds θ*": regions[name].contains(theta),
            }
            for name, width in widths.items()
        ]
        note = f"Combined assumes σ = 0.5. The noise has a standard deviation of {np.std(rewards - means):.2g}."
        return View(Scene(left, right, alt=ALT), table, [note])
