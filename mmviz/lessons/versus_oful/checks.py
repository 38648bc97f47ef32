"""Self-checks for lesson 6."""

from functools import partial

import numpy as np

from mmviz.confidence.plumbing.inputs import Array
from mmviz.lessons.checker import Checker, Exercise


def _regularised(features: Array, alpha: float) -> Array:
    return features.T @ features + alpha * np.eye(features.shape[1])


def _self_normalised(features: Array, noise: Array, alpha: float, power: int = -1) -> float:
    noise_sum = features.T @ noise
    return float(np.sqrt(noise_sum @ np.linalg.matrix_power(_regularised(features, alpha), power) @ noise_sum))


def _width_ratio(features: Array, sigma: float, B: float, delta: float, c: float) -> float:
    alpha = sigma**2 / c
    log_det = np.linalg.slogdet(_regularised(features, alpha) / alpha).logabsdet
    p = sigma**2 * (log_det + 2 * np.log(1 / delta))
    q = alpha * B**2
    return float(np.sqrt(p + q) / (np.sqrt(p) + np.sqrt(q)))


def _with_c_as_alpha(features: Array, sigma: float, B: float, delta: float, c: float) -> float:
    return _width_ratio(features, sigma, B, delta, sigma**2 / c)


check = Checker(
    self_normalised=Exercise(
        _self_normalised,
        lambda dice: (*dice.rounds(), dice.positive()),
        {
            "That is the squared norm. Take its square root.": lambda *case: _self_normalised(*case) ** 2,
            "The norm is that of the inverse of V + αI.": partial(_self_normalised, power=1),
            "Add αI to V before inverting it.": lambda features, noise, alpha: _self_normalised(features, noise, 0),
        },
    ),
    width_ratio=Exercise(
        _width_ratio,
        lambda dice: (dice.normal(dice.t, dice.d), dice.positive(), dice.positive(), dice.delta(), dice.positive()),
        {
            "That is OFUL's width over AMM's. Turn it upside down.": lambda *case: 1 / _width_ratio(*case),
            "That is the ratio of the squared radii. A width is proportional to the radius itself.": (
                lambda *case: _width_ratio(*case) ** 2
            ),
            "α is σ²/c, not c.": _with_c_as_alpha,
        },
    ),
)
