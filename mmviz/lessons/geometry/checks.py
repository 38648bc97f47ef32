"""Self-checks for lesson 4."""

from functools import partial

import numpy as np

from mmviz.confidence.plumbing.inputs import Array
from mmviz.lessons.checker import Case, Checker, Dice, Exercise


def _semi_axes(features: Array, rewards: Array, R2: float, slip: str = "") -> Array:
    """Compute the data ellipsoid's semi-axes, or what a student gets who makes the named `slip`."""
    least_squares, *_ = np.linalg.lstsq(features, rewards)
    rss = np.sum((features @ least_squares - rewards) ** 2)
    squares = (R2 if slip == "rss" else R2 - rss) / np.linalg.eigvalsh(features.T @ features)
    lengths = squares if slip == "root" else np.sqrt(squares)
    return lengths[::-1] if slip == "order" else lengths


def _single_ellipsoid(
    features: Array, rewards: Array, R2: float, B: float, alpha: float, slip: str = ""
) -> tuple[Array, float]:
    """Compute AMM's centre and squared radius, or what a student gets who makes the named `slip`."""
    regularised = features.T @ features + alpha * np.eye(features.shape[1])
    centre = np.asarray(np.linalg.solve(regularised, features.T @ rewards), float)
    penalty = 0 if slip == "penalty" else alpha * centre @ centre
    least_loss = 0 if slip == "least" else np.sum((features @ centre - rewards) ** 2) + penalty
    ball = B if slip == "square" else B**2
    squared_radius = R2 + alpha * ball - least_loss
    if slip == "clip":
        squared_radius = max(squared_radius, 0)
    return centre, squared_radius


def _rounds_and_radius(dice: Dice) -> Case:
    """Draw some rounds, and a squared radius that is sure to be above their RSS."""
    features, rewards = dice.rounds()
    return features, rewards, float(rewards @ rewards) + dice.positive()


check = Checker(
    semi_axes=Exercise(
        _semi_axes,
        _rounds_and_radius,
        {
            advice: partial(_semi_axes, slip=slip)
            for slip, advice in {
                "rss": "The squared radius about least squares is R² − RSS, not R².",
                "root": "These are the squares of the lengths.",
                "order": "Put the longest first: it belongs to the smallest eigenvalue.",
            }.items()
        },
    ),
    single_ellipsoid=Exercise(
        _single_ellipsoid,
        lambda dice: (*dice.rounds(), dice.positive(), dice.positive(), dice.positive()),
        {
            "Do not clip a negative squared radius to 0: it says that the set is empty.": partial(
                _single_ellipsoid, slip="clip"
            ),
            "The minimum includes the penalty α‖θ̂‖².": partial(_single_ellipsoid, slip="penalty"),
            "The ball adds αB², not αB.": partial(_single_ellipsoid, slip="square"),
            "Subtract the minimum that completing the square leaves over.": partial(_single_ellipsoid, slip="least"),
        },
        examples=[(np.array([[1.0, 2.0]]), np.array([1.0]), 1.0, 2.0, 0.5)],
    ),
)
