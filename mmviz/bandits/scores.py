"""What a policy maximises over the actions. A confidence set is itself a score: its UCB."""

from typing import NamedTuple

import numpy as np

from mmviz.confidence import unchecked
from mmviz.confidence.numerics.arrays import matvec
from mmviz.confidence.plumbing.inputs import Array
from mmviz.confidence.sets import ConfidenceSet, RidgeEllipsoid


class MeanReward(NamedTuple):
    """xᵀθ."""

    theta: Array

    def _upper_for_argmax(self, queries: Array) -> Array:
        return matvec(queries, self.theta)

    def _upper_and_gradient(self, queries: Array) -> tuple[Array, Array]:
        return self._upper_for_argmax(queries), self.theta[..., None, :] + 0 * queries


class Information(NamedTuple):
    """−(best UCB − LCB(x))² / ln(1 + ‖x‖²), the negated information ratio, with the norm of (V+αI)⁻¹."""

    region: RidgeEllipsoid
    best_ucb: Array

    def _upper_for_argmax(self, queries: Array) -> Array:
        gap = self.best_ucb[..., None] - unchecked.lcb(self.region, queries)
        return -(gap**2) / self._gain(unchecked.ridge(self.region).spread(queries))

    def _upper_and_gradient(self, queries: Array) -> tuple[Array, Array]:
        negated_lcb, theta_lcb = unchecked.ucb_and_gradient(self.region, -queries)
        spread = unchecked.ridge(self.region).spread(queries)
        gap = self.best_ucb[..., None] + negated_lcb
        rate = (gap / self._gain(spread))[..., None]
        gain_gradient = 2 * unchecked.ridge(self.region).solve(queries) / (1 + spread[..., None] ** 2)
        return -gap * rate[..., 0], 2 * rate * theta_lcb + rate**2 * gain_gradient

    @staticmethod
    def _gain(spread: Array) -> Array:
        return np.log1p(spread**2) + 1e-80  # a zero feature teaches nothing, and must not divide by zero


Score = ConfidenceSet | MeanReward | Information
"""`_upper_for_argmax` gives scores (..., n), the largest exactly. `_upper_and_gradient` gives all, with gradients."""
