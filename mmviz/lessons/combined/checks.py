"""Self-checks for lesson 12, on the combined set."""

from functools import partial

import numpy as np

from mmviz.confidence.plumbing.inputs import Array
from mmviz.lessons.checker import Case, Checker, Dice, Exercise


def _interval(f: Array, u: Array, r: Array, sigma: float, delta: float, slip: str = "") -> Array:
    """Compute the damped interval, or what a student gets who makes the named `slip`."""
    weights = u if slip == "weights" else u * (2 - u)
    targets = r if slip == "targets" else f + (r - f) / (2 - u)
    centre = weights @ targets / weights.sum()
    least = 0 if slip == "least" else weights @ (centre - targets) ** 2
    squared = (weights @ (f - targets) ** 2 + 2 * sigma**2 * np.log(1 / delta) - least) / weights.sum()
    half_width = squared if slip == "root" else np.sqrt(squared)
    return np.array([centre - half_width, centre + half_width])


def _rounds(dice: Dice) -> Case:
    """The rewards stay near one mean, so that the interval is never empty."""
    sigma = dice.positive()
    dampings = dice.rng.integers(1, 11, dice.t) / 10
    predictions = dice.normal(dice.t)
    rewards = dice.normal(1) + sigma / 10 * dice.normal(dice.t)
    return predictions, dampings, rewards, sigma, dice.delta()


check = Checker(
    damped_interval=Exercise(
        _interval,
        _rounds,
        {
            "The weights are h = u(2 − u), not u.": partial(_interval, slip="weights"),
            "The targets are z = f + (r − f)/(2 − u), not the rewards.": partial(_interval, slip="targets"),
            "Even the centre has some weighted squared error. Subtract it from the right side first.": (
                partial(_interval, slip="least")
            ),
            "That uses the square of the half-width. Take its root.": partial(_interval, slip="root"),
        },
        examples=[(np.array([0.0, 1.0]), np.array([0.5, 1.0]), np.array([1.5, 0.8]), 0.5, 0.05)],
    ),
)
