"""Several ellipsoids at once: whether they share a point, and the farthest such point in a direction.

Ellipsoid j is ‖A_j·ξ − b_j‖ ≤ 1, with `matrices` A of shape (J, d, d) and `targets` b of shape (J, d).
"""

import numpy as np

from mmviz.confidence.numerics.arrays import matvec, vecmat
from mmviz.confidence.plumbing.inputs import Array

MAX_NEWTON_STEPS = 60
NUMBERS_PER_BLOCK = 2**22
GIVE = 1e-9
"""Each ellipsoid gives way by this much times its multiplier, so even ones that miss each other have an answer."""
ROUNDING = 1e-8
"""Ellipsoids that miss each other by less than this share of their squared radii are taken to touch."""


def are_disjoint(matrices: Array, targets: Array) -> bool:
    """Whether the ellipsoids have no point in common.

    A shared point has ‖A_j·ξ − b_j‖² ≤ 1 for each j, and so for any weighted mean over j. If even the least value of
    such a mean is above 1, there is no shared point. The solver only proposes the weights, so its errors cannot make
    this answer true wrongly.
    """
    dimension = matrices.shape[-1]
    _, multipliers = _interior_point(matrices, targets, directions=np.zeros((1, dimension)))
    root_weights = np.sqrt(multipliers[0] / multipliers.sum())
    rows = (root_weights[:, None, None] * matrices).reshape(-1, dimension)
    values = (root_weights[:, None] * targets).ravel()
    residual = rows @ np.linalg.lstsq(rows, values)[0] - values
    return bool(residual @ residual > 1 + ROUNDING)


def farthest(matrices: Array, targets: Array, directions: Array) -> Array:
    """The shared point with the largest xᵀξ for each row x of `directions`, (n, d)."""
    blocks = -(-directions.size * directions.shape[1] // NUMBERS_PER_BLOCK)
    units = directions / np.linalg.norm(directions, axis=1, keepdims=True)
    return np.concatenate(
        [_interior_point(matrices, targets, x)[0] for x in np.array_split(units, min(blocks, len(units)))]
    )


def _interior_point(matrices: Array, targets: Array, directions: Array) -> tuple[Array, Array]:
    """Return the farthest point (n, d) in each direction, and the ellipsoids' Lagrange multipliers (n, J) there.

    This is Newton's method on the optimality conditions, while each slack times its multiplier is led down to 0.
    """
    grams, moments = matrices.mT @ matrices, vecmat(targets, matrices)
    points = np.tile(np.linalg.solve(grams.sum(axis=0), moments.sum(axis=0)), (len(directions), 1))
    slack, multiplier = np.ones((2, len(directions), len(targets)))
    for _ in range(MAX_NEWTON_STEPS):
        residuals = points @ matrices.mT - targets[:, None]  # (J, n, d)
        slopes = 2 * (residuals @ matrices).swapaxes(0, 1)  # (n, J, d)
        error = np.vecdot(residuals, residuals).T - 1 + slack - GIVE * multiplier
        gap = (slack * multiplier).mean(axis=1, keepdims=True)
        if max(gap.max(), abs(error).max()) < 1e-8:
            break
        room = slack + GIVE * multiplier
        pull, stiffness = (
            (np.maximum(0.1 * gap, 1e-9) + multiplier * (error + GIVE * multiplier)) / room,
            multiplier / room,
        )
        hessian = 2 * np.tensordot(multiplier, grams, 1) + (slopes.mT * stiffness[:, None]) @ slopes
        step = np.linalg.solve(hessian, (directions - vecmat(pull, slopes))[..., None])[..., 0]
        multiplier_step = pull - multiplier + stiffness * matvec(slopes, step)
        slack_step = GIVE * multiplier_step - error - matvec(slopes, step)
        shrinkage = -np.minimum(slack_step / slack, multiplier_step / multiplier).min(axis=1, keepdims=True)
        length = 1 / np.maximum(1, shrinkage / 0.95)  # both stay positive
        points, slack, multiplier = (
            points + length * step,
            slack + length * slack_step,
            multiplier + length * multiplier_step,
        )
    return points, multiplier
