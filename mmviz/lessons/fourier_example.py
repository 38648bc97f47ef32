"""The course's second example: random Fourier features of one action, whose reward curves have several peaks."""

import numpy as np

from mmviz.bandits.features import RandomFourier
from mmviz.bandits.problems import Sphere
from mmviz.confidence.plumbing import inputs
from mmviz.plots.study import Study

LOW, HIGH = -3.0, 3.0
LENGTH_SCALE = 0.6
DIMENSION = 20
NORM = 4.0
SIGMA = 0.1
B = 5.0
C = 1.0
ACTIONS = inputs.read_only(np.linspace(LOW, HIGH, 151))


def feature_map(dimension: int = DIMENSION, seed: int = 0) -> RandomFourier:
    return RandomFourier(1, dimension, LENGTH_SCALE, seed)


def study(t: int, dimension: int = DIMENSION, seed: int = 0) -> Study:
    """t rounds at random actions, for a random θ* of length `NORM`. A longer run extends a shorter one."""
    phi = feature_map(dimension, seed)
    count = inputs.whole(t, "t", least=0)
    for_theta, for_actions, for_noise = np.random.default_rng(seed).spawn(3)
    theta = Sphere(dimension, radius=NORM)(for_theta)
    actions = for_actions.uniform(LOW, HIGH, count)
    features = phi(actions)
    rewards = features @ theta + SIGMA * for_noise.normal(size=count)
    return Study(features, rewards, played=actions, positions=ACTIONS, queries=phi(ACTIONS), theta=theta)
