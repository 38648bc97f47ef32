"""Self-checks for lesson 3."""

from functools import partial

import numpy as np

from mmviz.confidence.plumbing.inputs import Array
from mmviz.lessons.checker import Case, Checker, Dice, Exercise


def _squared_radius(rewards: Array, mu: Array, T: Array, sigma: float, delta: float, slip: str = "") -> float:
    """Compute R_MM², or what a student gets who makes the named `slip`."""
    identity = 1 if slip == "ones" else np.eye(len(rewards))
    variance = sigma if slip == "sigma" else sigma**2
    inflated = identity + T / variance
    errors = rewards if slip == "mean" else mu - rewards
    misfit = errors @ (inflated @ errors if slip == "inverse" else np.linalg.solve(inflated, errors))
    confidence = (1 if slip == "two" else 2) * sigma**2 * np.log(1 / delta)
    return misfit + sigma**2 * np.linalg.slogdet(inflated).logabsdet + confidence


def _cheap_terms(V: Array, b: Array, rr: float, sigma: float, c: float, slip: str = "") -> tuple[float, float]:
    """Compute the misfit and the complexity, or what a student gets who makes the named `slip`."""
    alpha0 = c / sigma**2 if slip == "ratio" else sigma**2 / c
    regularised = V + alpha0 * np.eye(len(V))
    explained = b @ np.linalg.solve(regularised, b)
    log_det = np.linalg.slogdet(regularised if slip == "determinant" else regularised / alpha0).logabsdet
    return float(rr - explained), (1 if slip == "scale" else sigma**2) * log_det


def _summaries(dice: Dice) -> Case:
    features, rewards = dice.rounds()
    return features.T @ features, features.T @ rewards, float(rewards @ rewards), dice.positive(), dice.positive()


check = Checker(
    squared_radius=Exercise(
        _squared_radius,
        lambda dice: (*dice.normal(2, dice.t), dice.positive_definite(dice.t), dice.positive(), dice.delta()),
        {
            advice: partial(_squared_radius, slip=slip)
            for slip, advice in {
                "ones": "1 + T adds 1 to every entry. The identity matrix is np.eye(t).",
                "sigma": "Divide T by σ², not by σ.",
                "mean": "The misfit measures μ − r, and μ need not be 0.",
                "inverse": "The misfit uses the inverse of I + T/σ².",
                "two": "The last term is 2σ² ln(1/δ): the 2 is missing.",
            }.items()
        },
    ),
    cheap_terms=Exercise(
        _cheap_terms,
        _summaries,
        {
            advice: partial(_cheap_terms, slip=slip)
            for slip, advice in {
                "ratio": "α₀ is σ²/c, not c/σ².",
                "determinant": "The determinant is of I + V/α₀, not of V + α₀I.",
                "scale": "The complexity is σ² times the log-determinant.",
            }.items()
        },
        examples=[(np.ones((2, 2)), np.array([2.0, 2.0]), 4.0, 0.5, 4.0)],
    ),
)
