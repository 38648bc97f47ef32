"""Self-checks for the primer."""

import numpy as np

from mmviz.confidence.plumbing.inputs import Array
from mmviz.lessons.checker import Checker, Exercise


def _rounds_needed(sigma: float, half_width: float, delta: float) -> float:
    return 2 * sigma**2 * np.log(2 / delta) / half_width**2


def _ridge(features: Array, rewards: Array, penalty: Array | float) -> Array:
    return np.asarray(np.linalg.solve(features.T @ features + penalty, features.T @ rewards), float)


check = Checker(
    rounds_needed=Exercise(
        lambda *case: np.ceil(_rounds_needed(*case)),
        lambda dice: (dice.positive(), dice.positive(), dice.delta()),
        {
            "A number of rounds is whole. Round up.": _rounds_needed,
            "Round up, not down: with fewer rounds the interval is still too wide.": (
                lambda sigma, half_width, delta: np.floor(_rounds_needed(sigma, half_width, delta))
            ),
            "That guards one side only. The average can be too high or too low, so use ln(2/δ).": (
                lambda sigma, half_width, delta: np.ceil(_rounds_needed(sigma, half_width, 2 * delta))
            ),
            "Square both sides before you solve for t: the half-width enters as its square.": (
                lambda sigma, half_width, delta: np.ceil(_rounds_needed(sigma, half_width**0.5, delta))
            ),
        },
        examples=[(0.3, 0.1, 0.05)],
    ),
    ridge_estimate=Exercise(
        lambda features, rewards, alpha: _ridge(features, rewards, alpha * np.eye(features.shape[1])),
        lambda dice: (*dice.rounds(), dice.positive()),
        {
            "V + alpha adds α to every entry. Add it to the diagonal only, with np.eye(d).": _ridge,
            "That is least squares. Add αI to V.": lambda features, rewards, alpha: _ridge(features, rewards, 0),
            "Add αI, not α²I.": (
                lambda features, rewards, alpha: _ridge(features, rewards, alpha**2 * np.eye(features.shape[1]))
            ),
        },
    ),
)
