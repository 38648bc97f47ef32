"""Self-checks for lesson 13."""

import numpy as np

from mmviz.confidence.plumbing.inputs import Array
from mmviz.lessons.checker import Case, Checker, Dice, Exercise


def _norm(x: Array, A: Array) -> float:
    return float(np.sqrt(x @ np.linalg.solve(A, x)))


def _leads(dice: Dice) -> Case:
    """The least lead of each arm over each other, among a few vectors of means. Some tie, and some are tiny."""
    arms = min(dice.t, 6)
    means = (2 * dice.normal(arms) + 2 * dice.normal(dice.d, arms)).round()
    least_leads = (means[:, :, None] - means[:, None]).min(axis=0)
    shrinkage = 10.0 ** dice.rng.integers(7)
    return (least_leads / shrinkage,)


check = Checker(
    lead_lcb=Exercise(
        lambda centre, A, R, x, y: (x - y) @ centre - R * _norm(x - y, A),
        lambda dice: (dice.normal(dice.d), dice.positive_definite(dice.d), dice.positive(), *dice.normal(2, dice.d)),
        {
            "That is LCB(x) − UCB(y), which is valid but looser. Take one norm, of x − y.": (
                lambda centre, A, R, x, y: (x - y) @ centre - R * (_norm(x, A) + _norm(y, A))
            ),
            "That is LCB(x) − LCB(y), which is no bound on the lead at all. Subtract the features first.": (
                lambda centre, A, R, x, y: (x - y) @ centre - R * (_norm(x, A) - _norm(y, A))
            ),
            "That is the upper bound. Subtract the half-width.": (
                lambda centre, A, R, x, y: (x - y) @ centre + R * _norm(x - y, A)
            ),
            "The norm is that of the inverse of A: more data must make it smaller.": (
                lambda centre, A, R, x, y: (x - y) @ centre - R * np.sqrt((x - y) @ A @ (x - y))
            ),
            "That uses the squared norm. Take its square root.": (
                lambda centre, A, R, x, y: (x - y) @ centre - R * _norm(x - y, A) ** 2
            ),
        },
    ),
    contenders=Exercise(
        lambda leads: ~(leads > 0).any(axis=0),
        _leads,
        {
            "Those are the arms that are beaten. Return the opposite.": lambda leads: (leads > 0).any(axis=0),
            "Row j says whom arm j beats. Who beats arm j is in column j.": lambda leads: ~(leads > 0).any(axis=1),
            "The diagonal is 0, and no arm beats itself: a lead must be above 0.": lambda leads: (leads < 0).all(
                axis=0
            ),
            "That keeps an arm only if it is certainly the best. Keep it unless another certainly beats it.": (
                lambda leads: (leads >= 0).all(axis=1)
            ),
        },
    ),
)
