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
_NOISE_STREAM = 1  # joins the seed, so that the noise does not reuse the random numbers of the actions


class Rounds(NamedTuple):
    """A log of t rounds of the example: the actions (t,), their features (t, 2) and their rewards (t,)."""

    actions: Array
    features: Array
    rewards: Array


def rounds(t: int = 8, seed: int = 0, theta: ArrayLike = THETA, actions: ArrayLike | None = None) -> Rounds:
    """Play t rounds at random actions, or at the given ones. `seed` draws the noise.

    A longer log with the same seed starts with the shorter one.
    """
    played = random_actions(t) if actions is None else inputs.finite(actions, "actions")[:t]
    features = phi(played)
    means = features @ inputs.vector(theta, "theta", phi.dimension)
    return Rounds(played, features, rewards=means + noise(len(played), seed))


def random_actions(t: int) -> Array:
    """Return the first t of one fixed sequence of random actions, so that every lesson sees the same ones."""
    return np.random.default_rng(0).uniform(-np.pi, np.pi, inputs.whole(t, "t", least=0))


def noise(t: int, seed: int) -> Array:
    """Return the Gaussian noise of the first t rounds, from a stream apart from that of the actions."""
    seed = inputs.whole(seed, "seed", least=0)
    rng = np.random.default_rng([_NOISE_STREAM, seed])
    return SIGMA * rng.normal(size=t)
