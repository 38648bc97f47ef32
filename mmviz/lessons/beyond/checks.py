"""Self-checks for lesson 11: the scale mixture's radius, and the running intersection."""

from functools import partial

import numpy as np

from mmviz.confidence.plumbing.inputs import Array
from mmviz.lessons.checker import Case, Checker, Dice, Exercise


def _mixed(squared_radii: Array, weights: Array, sigma: float) -> float:
    return -2 * sigma**2 * np.logaddexp.reduce(np.log(weights) - squared_radii / (2 * sigma**2))


def _shifted(squared_radii: Array, weights: Array, sigma: float, shift: float) -> float:
    """Right on paper for any `shift`, but not in floating point."""
    return float(shift - 2 * sigma**2 * np.log(weights @ np.exp((shift - squared_radii) / (2 * sigma**2))))


def _running(lower: Array, upper: Array, axis: int = 0) -> tuple[Array, Array]:
    return np.maximum.accumulate(lower, axis), np.minimum.accumulate(upper, axis)


def _radii(dice: Dice) -> Case:
    """Exponents in steps of 500, as exp survives one step but not two. So each wrong shift fails in its own cases."""
    sigma = dice.positive()
    shared_steps = dice.rng.integers(3)
    spread = dice.rng.integers(1, 5)
    steps = shared_steps + dice.rng.integers(spread, size=dice.d)
    exponents = 500 * steps + dice.rng.uniform(3, 6, dice.d)
    return (2 * sigma**2 * exponents).round(3), dice.rng.dirichlet(np.ones(dice.d)), sigma


def _bands(dice: Dice) -> Case:
    """Draw lower and upper bounds for t rounds and d actions, around a level of each action's own."""
    ends = dice.normal(2, dice.t, dice.d) + np.reshape([-2, 2], (2, 1, 1))
    lower, upper = np.sort(ends, axis=0)
    levels = 3 * dice.normal(dice.d)
    return lower + levels, upper + levels


check = Checker(
    mixed_squared_radius=Exercise(
        _mixed,
        _radii,
        {
            "The formula is right, but on a long log every exponential underflows to 0. Take out the least R_j² "
            "first.": partial(_shifted, shift=0),
            "You took out the greatest R_j², so the exponents are positive, and overflow when the R_j² are far apart. "
            "Take out the least.": lambda squares, weights, sigma: _shifted(squares, weights, sigma, squares.max()),
            "You took out the least R_j², and must add it back at the end.": (
                lambda squares, weights, sigma: _mixed(squares, weights, sigma) - squares.min()
            ),
            "That picks the best c after seeing the data, which voids the guarantee.": (
                lambda squares, weights, sigma: squares.min()
            ),
            "Average the wealths exp(−R_j²/2σ²), not the squared radii.": (
                lambda squares, weights, sigma: weights @ squares
            ),
            "The weights are missing, so the wealth starts above 1.": (
                lambda squares, weights, sigma: _mixed(squares, np.ones_like(weights), sigma)
            ),
            "Use the given weights: they need not be equal.": (
                lambda squares, weights, sigma: _mixed(squares, np.ones_like(weights) / len(weights), sigma)
            ),
            "That is the radius. Return its square.": lambda squares, weights, sigma: (
                _mixed(squares, weights, sigma) ** 0.5
            ),
        },
        examples=[(np.array([1.0, 1.2]), np.array([0.5, 0.5]), 0.3)],
    ),
    running_intersection=Exercise(
        _running,
        _bands,
        {
            "That is the union. Keep the highest lower bound and the lowest upper bound.": (
                lambda lower, upper: _running(upper, lower)[::-1]
            ),
            "Rounds are the rows, so accumulate along axis 0.": partial(_running, axis=1),
            "That is the last round's answer alone. Return a row for every round.": (
                lambda lower, upper: (lower.max(axis=0), upper.min(axis=0))
            ),
        },
    ),
)
