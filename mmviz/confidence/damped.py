"""The damped bets of `Combined`: one forecast a round, and a bet on it that shrinks when the forecast is unsure.

The forecast f is ridge regression's on the earlier rounds, and ρ = ‖φ‖ in the norm of (V+αI)⁻¹ is its uncertainty.
The bet size is u/σ², with u = σ/(σ + max(σ, 3σ̂)·ρ), where σ̂² is the earlier rounds' ridge loss over their number.
With the weight h = u(2−u) and the target z = f + (r−f)/(2−u), the wealth M at θ has

    2σ² ln M = Σ h(φᵀθ − z)² − Σ h(f − z)².

Any u and f that are known before the reward keep the guarantee, so rounding in them cannot harm it.

A weighted loss against an online forecaster is the form of Emmenegger, Mutný and Krause, "Likelihood Ratio Confidence
Sets for Sequential Decision Making" (NeurIPS 2023). The rule for u is this project's own.
"""

from typing import NamedTuple, Self

import numpy as np

from mmviz.confidence.numerics.arrays import matvec
from mmviz.confidence.numerics.forecasts import Forecasts, forecasts
from mmviz.confidence.numerics.spectra import condense
from mmviz.confidence.plumbing.inputs import Array
from mmviz.confidence.summary import SPARE_ROWS, Ridge, Summary

CAUTION = 3  # the factor on σ̂ in the rule for u


class DampedBets(NamedTuple):
    """What the damped bets keep of the rounds, in O(d²) numbers. Every array may have leading batch axes.

    The sum Σ h(φᵀθ − z)² depends only on the inner products between the columns of the matrix √h·[Φ z]. So a few rows
    whose columns have the same inner products can stand for all the rounds.
    """

    sigma: float
    forecaster: Ridge
    """The ridge regression that makes the forecasts, with the estimate θ̂. Its `log_det` is not kept up to date."""
    rounds: Array
    """The number of rounds whose features were not all 0."""
    residual_rows: Array
    """Rows that stand for √h·[Φ, z − Φθ̂]. We keep residuals, because condensing z would round away a tiny noise."""
    forecast_loss: Array
    """Σ h(f − z)²."""

    @classmethod
    def start(cls, sigma: float, alpha: float, dimension: int, batch: tuple[int, ...]) -> Self:
        """Return the bets before any round, whose forecaster has the regulariser α."""
        return cls(
            sigma=sigma,
            forecaster=Summary.empty(dimension, batch).ridge(alpha),
            rounds=np.zeros(batch),
            residual_rows=np.empty((*batch, 0, dimension + 1)),
            forecast_loss=np.zeros(batch),
        )

    @property
    def rows(self) -> Array:
        """Rows that stand for √h·[Φ z], which are the `residual_rows` with the predictions Φθ̂ added back."""
        return _less_prediction(self.residual_rows, -self.forecaster.centre)

    def after(self, features: Array, rewards: Array) -> "DampedBets":
        """Return the bets after the further rounds (..., t, d) and (..., t)."""
        bets = self
        for block in forecasts(self.forecaster, features, rewards):
            bets = bets._with_block(block)
        return bets

    def _with_block(self, block: Forecasts) -> "DampedBets":
        """Return the bets after a block of rounds with their forecasts, by the formulas at the top of this file."""
        is_counted = block.features.any(axis=-1)  # a round whose features are all 0 says nothing about θ
        errors = np.where(is_counted, block.errors, 0.0)  # r − f

        losses = errors**2 / (1 + block.uncertainty**2)  # what each round adds to the ridge loss
        loss_before = _running(self.forecaster.loss, losses)
        rounds_before = _running(self.rounds, np.asarray(is_counted, dtype=float))
        noise = np.sqrt(loss_before / np.maximum(rounds_before, 1))  # σ̂

        u = self.sigma / (self.sigma + np.maximum(self.sigma, CAUTION * noise) * block.uncertainty)
        root_weight = np.sqrt(u * (2 - u))  # √h
        shortfall = errors / (2 - u)  # z − f
        targets = np.where(is_counted, block.rewards - errors + shortfall, 0.0)  # z

        # Measure the old rows and the new ones from the forecaster's latest estimate.
        estimate = block.ridge.centre
        old_rows = _less_prediction(self.residual_rows, estimate - self.forecaster.centre)
        new_rows = root_weight[..., None] * np.concatenate([block.features, targets[..., None]], axis=-1)
        rows = np.concatenate([old_rows, _less_prediction(new_rows, estimate)], axis=-2)
        height, width = rows.shape[-2:]
        if height > 2 * width + SPARE_ROWS:  # condensing costs O(d³), so we wait until many rows have piled up
            rows = condense(rows)
        return DampedBets(
            sigma=self.sigma,
            forecaster=block.ridge._replace(loss=self.forecaster.loss + losses.sum(axis=-1)),
            rounds=self.rounds + is_counted.sum(axis=-1),
            residual_rows=rows,
            forecast_loss=self.forecast_loss + ((root_weight * shortfall) ** 2).sum(axis=-1),
        )


def _less_prediction(rows: Array, theta: Array) -> Array:
    """Return the rows [Φ, z − Φθ], given the rows [Φ z]."""
    shifted = rows.copy()
    shifted[..., -1] -= matvec(rows[..., :-1], theta)
    return shifted


def _running(start: Array, steps: Array) -> Array:
    """Return the running total before each of the `steps`, which begins at `start`."""
    return np.cumsum(np.concatenate([start[..., None], steps[..., :-1]], axis=-1), axis=-1)
