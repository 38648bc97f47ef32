"""Self-checks for lesson 10, on your own data."""

import numpy as np

from mmviz.confidence.plumbing.inputs import Array
from mmviz.lessons.checker import Checker, Exercise


def _widened(lower: Array, upper: Array, margin: float) -> tuple[Array, Array]:
    return lower - margin, upper + margin


check = Checker(
    observation_interval=Exercise(
        lambda lower, upper, sigma, eta: _widened(lower, upper, sigma * np.sqrt(2 * np.log(2 / eta))),
        lambda dice: (*np.sort(dice.normal(2, dice.d), axis=0), dice.positive(), dice.delta()),
        {
            "The noise can err on either side, so each side gets η/2.": (
                lambda lower, upper, sigma, eta: _widened(lower, upper, sigma * np.sqrt(2 * np.log(1 / eta)))
            ),
            "The margin is in the reward's unit, so it grows with σ, not with σ².": (
                lambda lower, upper, sigma, eta: _widened(lower, upper, sigma**2 * np.sqrt(2 * np.log(2 / eta)))
            ),
            "Solving exp(−h²/2σ²) = η/2 gives h² = 2σ² ln(2/η). The factor 2 is missing.": (
                lambda lower, upper, sigma, eta: _widened(lower, upper, sigma * np.sqrt(np.log(2 / eta)))
            ),
            "Those are still the bounds on the mean. Widen them by the noise.": (
                lambda lower, upper, sigma, eta: (lower, upper)
            ),
        },
        examples=[(np.array([0.0]), np.array([1.0]), 0.5, 0.1)],
    )
)
