"""Self-checks for the lesson on regret."""

import numpy as np

from mmviz.confidence.plumbing.inputs import Array
from mmviz.lessons.checker import Checker, Exercise


def _squared_norms(features: Array, alpha: float, ahead: int = 0) -> Array:
    """Each round's ρ², from the rounds before it and `ahead` more."""
    ridge = alpha * np.eye(features.shape[1])
    seen = [features[: t + ahead] for t in range(len(features))]
    return np.array([x @ np.linalg.solve(rows.T @ rows + ridge, x) for x, rows in zip(features, seen, strict=True)])


def _potential(features: Array, alpha: float, ahead: int = 0) -> float:
    return np.minimum(1, _squared_norms(features, alpha, ahead)).sum()


check = Checker(
    potential=Exercise(
        right=_potential,
        draw=lambda dice: (dice.normal(dice.t, dice.d), dice.positive()),
        mistakes={
            "Round t uses V from the rounds before it. Measure first, then add the round to V.": (
                lambda features, alpha: _potential(features, alpha, ahead=1)
            ),
            "V must grow round by round. You used the final V for every round.": (
                lambda features, alpha: _potential(features, alpha, ahead=len(features))
            ),
            "Cap each term at 1 before adding it.": lambda features, alpha: _squared_norms(features, alpha).sum(),
            "The terms are squared norms: take no square root.": (
                lambda features, alpha: np.minimum(1, _squared_norms(features, alpha) ** 0.5).sum()
            ),
        },
        examples=[(np.ones((5, 1)), 2.0)],
    )
)
