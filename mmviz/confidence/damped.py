"""The damped bets of `Combined`: one forecast a round, and a bet on it that shrinks when the forecast is unsure.

The forecast f is ridge regression's on the earlier rounds, and ρ = ‖φ‖ in the norm of (V+αI)⁻¹ is its uncertainty.
The bet size is u/σ², with u = σ/(σ + max(σ, 3σ̂)·ρ), where σ̂² is the earlier rounds' ridge loss over their number.
With the weight h = u(2−u) and the target z = f + (r−f)/(2−u), the wealth M at θ has

    2σ² ln M = Σ h(φᵀθ − z)² − Σ h(f − z)².

Any u and f that are known before the reward keep the guarantee, so rounding in them cannot harm it.

A weighted loss against an online forecaster is the form of Emmenegger, Mutný and Krause, "Likelihood Ratio Confidence
Sets for Sequential Decision Making" (NeurIPS 2023). The rule for u is this project's own.
"""

from functools import reduce
from typing import NamedTuple, Self

import numpy as np

from mmviz.confidence.numerics.arrays import matvec
from mmviz.confidence.numerics.forecasts import Forecasts, forecasts
from mmviz.confidence.numerics.spectra import condense
from mmviz.confidence.plumbing.inputs import Array
from mmviz.confidence.summary import SPARE_ROWS, Ridge, Summary

CAUTION = 3


class DampedBets(NamedTuple):
    """All that is kept of the rounds, in O(d²) numbers. Every array may have leading batch axes."""

    sigma: float
    forecaster: Ridge
    """Its `log_det` is not kept up."""
    rounds: Array
    """The number of rounds whose features were not all 0."""
    residual_rows: Array
    """Rows with the inner products of √h·[Φ, z − Φθ̂]. Condensing z itself would round away a tiny noise."""
    forecast_loss: Array
    """Σ h(f − z)²."""

    @classmethod
    def start(cls, sigma: float, alpha: float, dimension: int, batch: tuple[int, ...]) -> Self:
        rows, zero = np.empty((*batch, 0, dimension + 1)), np.zeros(batch)
        return cls(sigma, Summary.empty(dimension, batch).ridge(alpha), zero, rows, zero)

    @property
    def rows(self) -> Array:
        """Rows with the inner products of √h·[Φ z]."""
        return _less_prediction(self.residual_rows, -self.forecaster.centre)

    def after(self, features: Array, rewards: Array) -> "DampedBets":
        """After the further rounds (..., t, d) and (..., t)."""
        return reduce(DampedBets._with_block, forecasts(self.forecaster, features, rewards), self)

    def _with_block(self, block: Forecasts) -> "DampedBets":
        features, rewards, errors, uncertainty, _, forecaster = block
        counted = np.asarray(features.any(axis=-1), float)
        errors = errors * counted
        losses = errors**2 / (1 + uncertainty**2)
        noise = np.sqrt(_running(self.forecaster.loss, losses) / np.maximum(_running(self.rounds, counted), 1))
        u = self.sigma / (self.sigma + np.maximum(self.sigma, CAUTION * noise) * uncertainty)
        root_weight, shortfall = np.sqrt(u * (2 - u)), errors / (2 - u)
        targets = (rewards - errors + shortfall) * counted
        rows = root_weight[..., None] * np.concatenate([features, targets[..., None]], axis=-1)
        earlier = _less_prediction(self.residual_rows, forecaster.centre - self.forecaster.centre)
        rows = np.concatenate([earlier, _less_prediction(rows, forecaster.centre)], axis=-2)
        return DampedBets(
            self.sigma,
            forecaster._replace(loss=self.forecaster.loss + losses.sum(axis=-1)),
            self.rounds + counted.sum(axis=-1),
            condense(rows) if rows.shape[-2] > 2 * rows.shape[-1] + SPARE_ROWS else rows,
            self.forecast_loss + ((root_weight * shortfall) ** 2).sum(axis=-1),
        )


def _less_prediction(rows: Array, theta: Array) -> Array:
    """[Φ, z − Φθ] from [Φ z]."""
    shifted = rows.copy()
    shifted[..., -1] -= matvec(rows[..., :-1], theta)
    return shifted


def _running(start: Array, steps: Array) -> Array:
    """The total before each step."""
    return np.cumsum(np.concatenate([start[..., None], steps[..., :-1]], axis=-1), axis=-1)
