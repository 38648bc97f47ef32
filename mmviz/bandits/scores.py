"""What a policy maximises over the actions. A confidence set is itself a score: its UCB."""

from typing import NamedTuple

import numpy as np

from mmviz.confidence import unchecked
from mmviz.confidence.numerics.arrays import matvec
from mmviz.confidence.plumbing.inputs import Array
from mmviz.confidence.sets import ConfidenceSet, RidgeEllipsoid

LEAST_GAIN = 1e-80  # a zero feature teaches nothing, but its gain must not be a zero divisor


class MeanReward(NamedTuple):
    """The score xᵀθ: the mean reward that an action with the features x would have under one θ."""

    theta: Array

    def _upper_for_argmax(self, queries: Array) -> Array:
        """Return xᵀθ for each query x."""
        return matvec(queries, self.theta)

    def _upper_and_gradient(self, queries: Array) -> tuple[Array, Array]:
        """Return xᵀθ for each query x, and its gradient, which is θ everywhere."""
        gradient = self.theta[..., None, :] + np.zeros(queries.shape)  # adding zeros repeats θ for each query
        return self._upper_for_argmax(queries), gradient


class Information(NamedTuple):
    """The score of `IDS`: −(best UCB − LCB(x))² / ln(1 + ‖x‖²), with the norm of (V+αI)⁻¹.

    The gap, best UCB − LCB(x), bounds an action's regret. The gain, ln(1 + ‖x‖²), is what the action would teach. IDS
    wants the least gap²/gain, so that ratio is negated, because scores are maximised.
    """

    region: RidgeEllipsoid
    best_ucb: Array

    def _upper_for_argmax(self, queries: Array) -> Array:
        """Return −gap²/gain for each query x."""
        gap = self.best_ucb[..., None] - unchecked.lcb(self.region, queries)
        spread = unchecked.ridge(self.region).spread(queries)
        return -(gap**2) / self._gain(spread)

    def _upper_and_gradient(self, queries: Array) -> tuple[Array, Array]:
        """Return −gap²/gain for each query x, and its gradient in x."""
        negated_lcb, lcb_gradient = unchecked.ucb_and_gradient(self.region, -queries)  # LCB(x) = −UCB(−x)
        ridge = unchecked.ridge(self.region)
        spread = ridge.spread(queries)
        gap = self.best_ucb[..., None] + negated_lcb
        gap_per_gain = gap / self._gain(spread)
        gain_gradient = 2 * ridge.solve(queries) / (1 + spread[..., None] ** 2)
        # By the quotient rule, ∇(−gap²/gain) = 2(gap/gain)∇LCB + (gap/gain)²∇gain.
        ratio = gap_per_gain[..., None]
        gradient = 2 * ratio * lcb_gradient + ratio**2 * gain_gradient
        return -gap * gap_per_gain, gradient

    @staticmethod
    def _gain(spread: Array) -> Array:
        """Return the information gain ln(1 + ‖x‖²) of playing x, from its `spread` ‖x‖."""
        return np.log1p(spread**2) + LEAST_GAIN


Score = ConfidenceSet | MeanReward | Information
"""Anything with the two methods by which a set gives its UCBs, for the features x of n actions, (..., n, d).

`_upper_for_argmax` serves to choose among arms, so only the largest of its scores need be exact. `_upper_and_gradient`
serves to climb in a box, and gives every score exactly, with its gradient in x.
"""
