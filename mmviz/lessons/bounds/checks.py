"""Self-checks for lesson 5."""

import numpy as np

from mmviz.bandits import example
from mmviz.confidence.plumbing.inputs import Array
from mmviz.lessons.checker import Checker, Exercise


def _lcb(x: Array, centre: Array, A: Array, radius: float) -> float:
    return float(x @ centre - radius * np.sqrt(x @ np.linalg.solve(A, x)))


def _slope(a: float, theta_ucb: Array) -> float:
    return float(theta_ucb @ example.phi.jacobian(a)[:, 0])


check = Checker(
    ellipsoid_lcb=Exercise(
        _lcb,
        lambda dice: (*dice.normal(2, dice.d), dice.positive_definite(dice.d), dice.positive()),
        {
            "That is the upper bound. The lower one lies on the other side of the centre's prediction.": (
                lambda x, centre, A, radius: -_lcb(-x, centre, A, radius)
            ),
            "That is −UCB(x). The direction must be reversed too: LCB(x) = −UCB(−x).": (
                lambda x, centre, A, radius: _lcb(-x, centre, A, radius)
            ),
            "The set is measured with A, but x with its inverse: more data must give a narrower interval.": (
                lambda x, centre, A, radius: _lcb(x, centre, np.linalg.inv(A), radius)
            ),
            "xᵀA⁻¹x is the squared norm. Take its square root.": (
                lambda x, centre, A, radius: x @ centre - radius * (x @ np.linalg.solve(A, x))
            ),
        },
        examples=[(np.array([1.0, 2.0]), np.array([0.5, -1.0]), np.array([[4.0, 1.0], [1.0, 2.0]]), 0.7)],
    ),
    ucb_slope=Exercise(
        _slope,
        lambda dice: (round(dice.rng.uniform(-7, 7), 2), dice.normal(2)),
        {
            "That is the UCB itself. Differentiate φ(a) first.": lambda a, theta: example.phi(a) @ theta,
            "The derivative of cos a is −sin a.": lambda a, theta: np.array([np.sin(a), np.cos(a)]) @ theta,
            "The sign is reversed: φ′(a) = (−sin a, cos a).": lambda a, theta: -_slope(a, theta),
            "That is the gradient in x. The chain rule turns it into one number, the slope in a.": (
                lambda a, theta: theta
            ),
        },
    ),
)
