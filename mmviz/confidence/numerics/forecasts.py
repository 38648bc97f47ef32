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
    """A block of n rounds, with what ridge regression knew of each from the rounds before it."""

    features: Array
    rewards: Array
    errors: Array
    """r − f, (..., n)."""
    uncertainty: Array
    """ρ, which is ‖φ‖ in the norm of (V+αI)⁻¹, (..., n)."""
    gains: Array
    """(V+αI)⁻¹φ, (..., n, d), if they were asked for."""
    ridge: Ridge
    """The regression after the block. Do not use its `log_det`, which only a block of one round updates."""


def forecasts(ridge: Ridge, features: Array, rewards: Array, with_gains: bool = False) -> Iterator[Forecasts]:
    """Yield the rounds (..., t, d) and (..., t) in blocks with their forecasts, starting from this `ridge`."""
    start = 0
    longest = ROUNDS_PER_BLOCK
    while start < rewards.shape[-1]:
        ahead = features[..., start : start + longest, :]
        uncertainty = ridge.spread(ahead)
        # The block ends before the first round that is too uncertain in any run. Such a round goes alone.
        largest = uncertainty.reshape(-1, ahead.shape[-2]).max(axis=0)
        safe_rounds = int(np.logical_and.accumulate(largest <= LARGEST_IN_BLOCK).sum())
        size = max(1, safe_rounds)
        x = ahead[..., :size, :]
        r = rewards[..., start : start + size]
        if size == 1:
            block = Forecasts(
                features=x,
                rewards=r,
                errors=r - ridge.predict(x),
                uncertainty=uncertainty[..., :1],
                gains=ridge.solve(x),
                ridge=ridge.after(x[..., 0, :], r[..., 0]),
            )
        else:
            block = _at_once(ridge, x, r, with_gains)
        yield block
        ridge = block.ridge
        start += size
        # After a block that was cut short, look ahead only twice as far, since the next may well be short too.
        full_block = max(ROUNDS_PER_BLOCK, features.shape[-1])
        longest = min(2 * size, full_block)


def _at_once(ridge: Ridge, features: Array, rewards: Array, with_gains: bool) -> Forecasts:
    """Return the forecasts for a block of rounds, with no loop over them.

    In the Cholesky factor L of I + Φ(V+αI)⁻¹Φᵀ, the diagonal is √(1+ρ²), and diag(L)·L⁻¹ turns the errors and gains
    of the present estimate into those of the estimate before each round.
    """
    whitened = features @ ridge.root.mT
    errors = rewards - ridge.predict(features)
    factor = np.linalg.cholesky(np.eye(rewards.shape[-1]) + whitened @ whitened.mT)
    diagonal = np.linalg.diagonal(factor)
    uncertainty = np.sqrt(np.maximum(diagonal**2 - 1, 0))

    # One solve serves the errors, in the first column, and the gains, in the others.
    columns = [errors[..., None], whitened] if with_gains else [errors[..., None]]
    solved = np.linalg.solve(factor, np.concatenate(columns, axis=-1))
    one_step_ahead = diagonal[..., None] * solved
    gains = one_step_ahead[..., 1:]
    if with_gains:
        gains = gains @ ridge.root

    # The regression after the whole block. With Z = `whitened` and the old root W, the new (V+αI)⁻¹ is
    # Wᵀ(I + ZᵀZ)⁻¹W. So the new root is shrink·W, where shrinkᵀ·shrink = (I + ZᵀZ)⁻¹.
    shrink = np.linalg.inv(np.linalg.cholesky(np.eye(features.shape[-1]) + whitened.mT @ whitened))
    root = shrink @ ridge.root
    centre = ridge.centre + vecmat(matvec(shrink, vecmat(errors, whitened)), root)
    loss = ridge.loss + np.vecdot(solved[..., 0], solved[..., 0])
    after = Ridge(centre, root, ridge.log_det, loss)
    return Forecasts(features, rewards, one_step_ahead[..., 0], uncertainty, gains, after)
