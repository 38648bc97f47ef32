"""Ridge regression's forecast of each round from the rounds before it, a block of rounds at a time."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from mmviz.confidence.numerics.arrays import matvec, vecmat
from mmviz.confidence.plumbing.inputs import Array
from mmviz.confidence.summary import Ridge

ROUNDS_PER_BLOCK = 64
LARGEST_IN_BLOCK = 1e3  # of ρ; a block squares it, and would lose over six digits


class Forecasts(NamedTuple):
    """A block of n rounds. V is that of the rounds before each."""

    features: Array
    rewards: Array
    errors: Array
    """r − f, (..., n)."""
    uncertainty: Array
    """ρ, which is ‖φ‖ in the norm of (V+αI)⁻¹, (..., n)."""
    gains: Array
    """(V+αI)⁻¹φ, (..., n, d), if they were asked for."""
    ridge: Ridge
    """The regression after the block. Its `log_det` is not kept up."""


def forecasts(ridge: Ridge, features: Array, rewards: Array, with_gains: bool = False) -> Iterator[Forecasts]:
    """For the further rounds (..., t, d) and (..., t)."""
    start, longest = 0, ROUNDS_PER_BLOCK
    while start < rewards.shape[-1]:
        x, r = features[..., start : start + longest, :], rewards[..., start : start + longest]
        uncertainty = ridge.spread(x)
        largest = uncertainty.reshape(-1, r.shape[-1]).max(axis=0)
        size = max(1, int(np.logical_and.accumulate(largest <= LARGEST_IN_BLOCK).sum()))
        x, r = x[..., :size, :], r[..., :size]
        if size == 1:
            after = ridge.after(x[..., 0, :], r[..., 0])
            block = Forecasts(x, r, r - ridge.predict(x), uncertainty[..., :1], ridge.solve(x), after)
        else:
            block = _at_once(ridge, x, r, with_gains)
        yield block
        ridge, start, longest = block.ridge, start + size, min(2 * size, max(ROUNDS_PER_BLOCK, x.shape[-1]))


def _at_once(ridge: Ridge, features: Array, rewards: Array, with_gains: bool) -> Forecasts:
    """With no loop over the rounds.

    In the Cholesky factor L of I + Φ(V+αI)⁻¹Φᵀ, the diagonal is √(1+ρ²), and diag(L)·L⁻¹ turns the errors and gains
    of the present estimate into those of the estimate before each round.
    """
    whitened, errors = features @ ridge.root.mT, rewards - ridge.predict(features)
    factor = np.linalg.cholesky(np.eye(rewards.shape[-1]) + whitened @ whitened.mT)
    diagonal = np.linalg.diagonal(factor)
    solved = np.linalg.solve(factor, np.concatenate([errors[..., None], *[whitened] * with_gains], axis=-1))
    fresh = diagonal[..., None] * solved
    shrink = np.linalg.inv(np.linalg.cholesky(np.eye(features.shape[-1]) + whitened.mT @ whitened))
    root = shrink @ ridge.root
    centre = ridge.centre + vecmat(matvec(shrink, vecmat(errors, whitened)), root)
    after = Ridge(centre, root, ridge.log_det, ridge.loss + np.vecdot(solved[..., 0], solved[..., 0]))
    gains = fresh[..., 1:] @ ridge.root if with_gains else fresh[..., 1:]
    return Forecasts(features, rewards, fresh[..., 0], np.sqrt(np.maximum(diagonal**2 - 1, 0)), gains, after)
