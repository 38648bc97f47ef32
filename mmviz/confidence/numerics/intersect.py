"""Several ellipsoids at once: whether they share a point, and the farthest such point in a direction.

Ellipsoid j is ‖A_j·ξ − b_j‖ ≤ 1, with `matrices` A of shape (J, d, d) and `targets` b of shape (J, d).
"""

import math

import numpy as np

from mmviz.confidence.numerics.arrays import matvec, vecmat
from mmviz.confidence.plumbing.inputs import Array

MAX_NEWTON_STEPS = 60
NUMBERS_PER_BLOCK = 2**22
GIVE = 1e-9
"""Each ellipsoid gives way by this much times its multiplier, so even ones that miss each other have an answer."""
ROUNDING = 1e-8
"""Ellipsoids that miss each other by less than this share of their squared radii are taken to touch."""
TOLERANCE = 1e-8  # of the duality gap, and of each constraint
GAP_SHRINKAGE = 0.1  # each step aims at this share of the present gap,
LEAST_GAP = 1e-9  # but no lower than this
STEP_TO_BOUNDARY = 0.95  # a step goes at most this share of the way to where a slack or a multiplier would be 0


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
    """Return the shared point ξ with the largest xᵀξ, for each row x of `directions`, (n, d)."""
    numbers = directions.size * directions.shape[1]  # each direction has a d × d Hessian
    block_count = min(math.ceil(numbers / NUMBERS_PER_BLOCK), len(directions))
    units = directions / np.linalg.norm(directions, axis=1, keepdims=True)
    solutions = [_interior_point(matrices, targets, block) for block in np.array_split(units, block_count)]
    return np.concatenate([points for points, _ in solutions])


def _interior_point(matrices: Array, targets: Array, directions: Array) -> tuple[Array, Array]:
    """Return the farthest point (n, d) in each direction, and the ellipsoids' Lagrange multipliers (n, J) there.

    This is a primal-dual interior-point method. Each ellipsoid has a slack and a multiplier, both positive. At the
    answer, three conditions hold:

    1. The direction is the sum of the constraints' slopes, each times its multiplier.
    2. ‖A_j·ξ − b_j‖² + slack = 1, apart from the `GIVE`. What is left of this equation is the `error`.
    3. Each slack times its multiplier is 0. The mean of these products is the `gap`.

    We take Newton steps on all three, but aim each step at a smaller gap and not at 0, so that both stay positive.
    """
    grams = matrices.mT @ matrices
    moments = vecmat(targets, matrices)
    points = np.tile(np.linalg.solve(grams.sum(axis=0), moments.sum(axis=0)), (len(directions), 1))
    slack, multiplier = np.ones((2, len(directions), len(targets)))
    for _ in range(MAX_NEWTON_STEPS):
        residuals = points @ matrices.mT - targets[:, None]  # (J, n, d)
        slopes = 2 * (residuals @ matrices).swapaxes(0, 1)  # (n, J, d)
        error = np.vecdot(residuals, residuals).T - 1 + slack - GIVE * multiplier
        gap = (slack * multiplier).mean(axis=1, keepdims=True)
        if max(gap.max(), abs(error).max()) < TOLERANCE:
            break

        # Eliminate the slacks and the multipliers, which leaves d equations for the points' step. Each new multiplier
        # is `pull` if the point stays where it is, plus `stiffness` times the rise in its constraint if it moves.
        soft_slack = slack + GIVE * multiplier
        target_gap = np.maximum(GAP_SHRINKAGE * gap, LEAST_GAP)
        pull = (target_gap + multiplier * (error + GIVE * multiplier)) / soft_slack
        stiffness = multiplier / soft_slack
        hessian = 2 * np.tensordot(multiplier, grams, 1) + (slopes.mT * stiffness[:, None]) @ slopes
        step = np.linalg.solve(hessian, (directions - vecmat(pull, slopes))[..., None])[..., 0]
        multiplier_step = pull - multiplier + stiffness * matvec(slopes, step)
        slack_step = GIVE * multiplier_step - error - matvec(slopes, step)

        # Shorten the step so that the slacks and the multipliers stay positive.
        shrinkage = -np.minimum(slack_step / slack, multiplier_step / multiplier).min(axis=1, keepdims=True)
        length = 1 / np.maximum(1, shrinkage / STEP_TO_BOUNDARY)
        points = points + length * step
        slack = slack + length * slack_step
        multiplier = multiplier + length * multiplier_step
    return points, multiplier
