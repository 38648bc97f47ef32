"""Self-checks for the lesson on adaptive mixtures."""

import numpy as np

from mmviz.confidence.plumbing.inputs import Array
from mmviz.lessons.checker import Checker, Exercise


def _means(features: Array, rewards: Array, alpha: float, ahead: int = 0) -> Array:
    """Each round's ridge prediction, from the rounds before it and `ahead` more."""
    means = np.empty(len(rewards))
    for j, x in enumerate(features):
        seen = features[: j + ahead]
        means[j] = x @ np.linalg.solve(seen.T @ seen + alpha * np.eye(len(x)), seen.T @ rewards[: j + ahead])
    return means


check = Checker(
    adaptive_mean=Exercise(
        right=lambda features, rewards, c, beta: _means(features, rewards, beta / c),
        draw=lambda dice: (*dice.rounds(), dice.positive(), dice.positive()),
        mistakes={
            "Each entry has seen its own reward, which voids the guarantee. Predict first, then learn.": (
                lambda features, rewards, c, beta: _means(features, rewards, beta / c, ahead=1)
            ),
            "One fit to all the rounds lets every entry see the future. Fit to the earlier rounds only.": (
                lambda features, rewards, c, beta: _means(features, rewards, beta / c, ahead=len(rewards))
            ),
            "The ridge penalty is β/c, not β.": lambda features, rewards, c, beta: _means(features, rewards, beta),
            "The ridge penalty is β/c, not c/β.": lambda features, rewards, c, beta: _means(
                features, rewards, c / beta
            ),
        },
        examples=[(np.ones((3, 1)), np.array([2.0, 4.0, 0.0]), 0.5, 1.0)],
    )
)
