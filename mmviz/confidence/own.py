"""`Ellipsoid`, the set that a method of your own is most likely to return."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from mmviz.confidence.double_ellipsoid import DoubleEllipsoid
from mmviz.confidence.numerics.spectra import semidefinite_root
from mmviz.confidence.plumbing import inputs
from mmviz.confidence.plumbing.inputs import Array
from mmviz.confidence.summary import summary_of_rows


@dataclass(frozen=True, eq=False, init=False)
class Ellipsoid(DoubleEllipsoid):
    """The set (θ − centre)ᵀ matrix (θ − centre) ≤ 1, cut by the ball ‖θ‖ ≤ B if B is given.

    Return one from the `fit` of a method of your own. It has all that a `ConfidenceSet` has, and its bounds are exact.

    Parameters
    ----------
    centre : array_like, shape (d,)
        The ellipsoid's centre.
    matrix : array_like, shape (d, d)
        Symmetric and positive definite; with `B`, it may be singular. For ‖θ − centre‖_A ≤ R, pass A / R².
    B : float, optional
        A bound on ‖θ‖. If the ball misses the ellipsoid, the set is empty. The default is too large to cut anything.

    Examples
    --------
    >>> mv.Ellipsoid([1, 0], np.diag([1, 4])).ucb(np.eye(2))
    array([2. , 0.5])
    >>> mv.Ellipsoid([1, 0], np.diag([1, 4]), B=1.5).ucb(np.eye(2))
    array([1.5, 0.5])
    """

    centre: Array
    matrix: Array

    def __init__(self, centre: ArrayLike, matrix: ArrayLike, B: float | None = None) -> None:
        middle, square, labels = inputs.vector_and_square(centre, matrix, ("centre", "matrix"))
        # With matrix = LLᵀ, this is the data ellipsoid of radius 1 for the features Lᵀ and the rewards Lᵀ·centre.
        rows = semidefinite_root(square, "matrix").T
        data = summary_of_rows(np.column_stack([rows, rows @ inputs.vector(middle, "centre")]), len(rows))
        if B is None:
            if data.rank < data.dimension:
                raise ValueError(
                    "matrix is singular, so the set is unbounded; give B, or add a multiple of the identity"
                )
            longest_semi_axis = 1 / data.singular[-1]
            B = 2 * (np.linalg.norm(middle) + longest_semi_axis)  # so that the ball cuts nothing
        # The centre fits those rewards exactly, so RSS is only rounding. Adding it leaves R² − RSS at exactly 1.
        super().__init__(data, {"rounding": data.rss, "radius": 1.0}, B)
        inputs.set_fields(self, centre=middle, matrix=square, columns=labels)
