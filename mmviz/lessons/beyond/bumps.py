"""A mean reward for kernel methods: a sum of Gaussian bumps, whose norm is known for every RBF and Matérn kernel."""

import math
from functools import lru_cache

import numpy as np
from numpy.typing import ArrayLike

from mmviz.bandits import example
from mmviz.confidence.kernels import RBF, Matern
from mmviz.confidence.plumbing import inputs
from mmviz.confidence.plumbing.inputs import Array
from mmviz.plots.study import Study

WIDTH = 0.5
CENTRES = inputs.read_only(np.array([-1.6, -0.4, 0.6, 1.6]))
HEIGHTS = inputs.read_only(np.array([0.8, -0.9, 1.3, 0.4]))
B = 2.0
TURN = 40


def mean_reward(actions: ArrayLike) -> Array:
    """g*(a) = Σ_i h_i k(z_i, a), for the RBF kernel of length scale `WIDTH`; (n,) -> (n,)."""
    return RBF(WIDTH)(np.reshape(actions, (-1, 1)), CENTRES[:, None]) @ HEIGHTS


@lru_cache(maxsize=2)  # the same object, so that its embedding is found again
def study(t: int, seed: int = 0, moving_on: bool = False) -> Study:
    """The running example's actions and noise about `mean_reward`. The features are the actions, as points.

    A learner that is `moving_on` plays negative actions up to round `TURN`, and positive ones after it.
    """
    actions = example.random_actions(t)
    grid = example.ACTIONS
    if moving_on:
        actions = np.where(np.arange(t) < TURN, -abs(actions), abs(actions))
    rewards = mean_reward(actions) + example.noise(t, seed)
    return Study(actions[:, None], rewards, played=actions, positions=grid, queries=grid[:, None])


def bump_rounds(t: int, seed: int = 0) -> tuple[Array, Array]:
    """The actions of `study`, as points (t, 1), and their rewards."""
    rounds = study(t, seed)
    return rounds.features.copy(), rounds.rewards.copy()


def norm(kernel: RBF | Matern) -> float:
    """‖g*‖ in the kernel's space on the real line: ‖g‖² = ∫|ĝ(ω)|²/S(ω) dω/2π, where S is the kernel's spectrum."""
    length = np.asarray(kernel.length_scale).item()
    if isinstance(kernel, RBF):
        # The integrand is a Gaussian in ω. It stops decaying once the kernel is √2 times as wide as the bumps.
        spare = 2 * WIDTH**2 - length**2
        if spare <= 0:
            return math.inf
        gaps = np.subtract.outer(CENTRES, CENTRES)
        inner_products = WIDTH**2 / (length * spare**0.5) * np.exp(-(gaps**2) / (2 * spare))  # between the bumps
        return math.sqrt(HEIGHTS @ inner_products @ HEIGHTS)

    omega = np.linspace(-10, 10, 401) / WIDTH  # a bump has no power left beyond these frequencies
    bump_power = WIDTH**2 * np.exp(-((WIDTH * omega) ** 2))
    power = bump_power * abs(np.exp(1j * np.outer(omega, CENTRES)) @ HEIGHTS) ** 2
    nu = kernel.nu
    rate = 2 * nu / length**2
    spectrum = 2 * math.pi**0.5 * math.gamma(nu + 0.5) / math.gamma(nu) * rate**nu / (rate + omega**2) ** (nu + 0.5)
    return math.sqrt(np.trapezoid(power / spectrum, omega))
