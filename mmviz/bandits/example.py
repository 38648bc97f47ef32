"""The course's running example: φ(a) = (cos a, sin a) for a in [−π, π], so the mean reward is a shifted cosine."""

from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from mmviz.bandits.features import Circle
from mmviz.confidence.plumbing import inputs
from mmviz.confidence.plumbing.inputs import Array

phi = Circle()
THETA = inputs.read_only(np.array([0.8, 0.6]))
SIGMA, B, DELTA, C = 0.3, 1.2, 0.05, 1.0
ACTIONS = inputs.read_only(np.linspace(-np.pi, np.pi, 121))
"""A grid to draw and maximise over. Its ends are the same action; `ARMS` has each action once."""
ARMS = inputs.read_only(phi(ACTIONS[:-1]))


class Rounds(NamedTuple):
    actions: Array
    features: Array
    rewards: Array


def rounds(t: int = 8, seed: int = 0, theta: ArrayLike = THETA, actions: ArrayLike | None = None) -> Rounds:
    """t rounds at random actions, or at the given ones. A longer run extends a shorter one; `seed` draws the noise."""
    played = random_actions(t) if actions is None else inputs.finite(actions, "actions")[:t]
    features = phi(played)
    return Rounds(played, features, features @ inputs.vector(theta, "theta", 2) + noise(len(played), seed))


def random_actions(t: int) -> Array:
    return np.random.default_rng(0).uniform(-np.pi, np.pi, inputs.whole(t, "t", least=0))


def noise(t: int, seed: int) -> Array:
    return SIGMA * np.random.default_rng([1, inputs.whole(seed, "seed", least=0)]).normal(size=t)
