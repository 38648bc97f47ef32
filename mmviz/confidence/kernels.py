"""Kernels, and the finite feature space in which the linear sets give exact kernel bounds.

After Flynn and Reeb, "Tighter Confidence Bounds for Sequential Kernel Regression". Let K be the kernel matrix of the
rounds' points, with the eigenvectors U and eigenvalues Λ, and let k(x) hold the kernel's values between those points
and a query x. The rounds then have the features [UΛ^½, 0], and x has (Λ^−½Uᵀk(x), its distance from the rounds' span).
"""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any, NoReturn

import numpy as np
from numpy.typing import ArrayLike

from mmviz.confidence.numerics.arrays import central_differences, matvec, vecmat
from mmviz.confidence.numerics.spectra import eigenvalue_rounding, semidefinite_spectrum
from mmviz.confidence.plumbing import inputs
from mmviz.confidence.plumbing.inputs import Array, Labels, Mask
from mmviz.confidence.sets import QUERIES_PER_BLOCK, ConfidenceSet
from mmviz.confidence.summary import Summary

Kernel = Callable[[Array, Array], Array]
"""Points (n, k) and (m, k) in, the (n, m) matrix of kernel values out."""

MAX_KERNEL_ROUNDS = 4_000
DIAGONAL_BLOCK = 64  # k(x, x) is read from the diagonals of kernel matrices of this size
GRADIENT_STEP = 1e-5  # as a share of the points' extent along each axis
NEAR_ROUNDING = 1e3  # an eigenvalue below this many times its rounding error may be lost
NOISE_MARGIN = 10  # (σ/B)² must then exceed that error by this factor
INDEFINITE_SHARE = 0.01  # a squared distance below minus this share of k(x, x) is more than rounding


@dataclass(frozen=True)
class Stationary:
    """A kernel that depends only on the distance between two points, measured in length scales."""

    length_scale: float | tuple[float, ...] = 1.0
    _columns: Labels = field(default=None, init=False, repr=False, compare=False)

    def __post_init__(self) -> None:
        if np.ndim(self.length_scale):
            scales = inputs.vector(self.length_scale, "length_scale")
            checked = tuple(inputs.positive(scale, "length_scale") for scale in scales)
            inputs.set_fields(self, length_scale=checked, _columns=inputs.labels_of(self.length_scale))
        else:
            inputs.positive(self.length_scale, "length_scale")

    def _squared_distances(self, first: ArrayLike, second: ArrayLike) -> Array:
        """Check two sets of points, and return the (n, m) squared distances between them, in length scales."""
        labels = inputs.check_labels(first, self._columns, "points")
        inputs.check_labels(second, labels, "points")
        rows = inputs.matrix(first, "points")
        size = rows.shape[1]
        others = inputs.matrix(second, "points", size)
        if np.size(self.length_scale) not in (1, size):
            raise ValueError(f"length_scale has {np.size(self.length_scale)} entries, but the points have {size} axes")
        # Differences, not the expanded square, which loses nearby points far from the origin.
        axes = zip(rows.T, others.T, np.broadcast_to(self.length_scale, size), strict=True)
        return np.asarray(sum((np.subtract.outer(a, b) / scale) ** 2 for a, b, scale in axes))


@dataclass(frozen=True)
class RBF(Stationary):
    """The Gaussian kernel k(x, x′) = exp(−‖x−x′‖² / 2ℓ²), for very smooth reward functions.

    Parameters
    ----------
    length_scale : float or sequence of float, default 1
        ℓ, the distance over which the reward changes noticeably: one number, or one for each axis.

    Examples
    --------
    >>> kernel = mv.RBF([1.0, 10.0])
    >>> kernel([[0, 0]], [[1, 0], [0, 1]]).round(3)
    array([[0.607, 0.995]])
    """

    def __call__(self, first: ArrayLike, second: ArrayLike) -> Array:
        """The kernel matrix (n, m) of the points (n, k) and (m, k)."""
        return np.exp(self._squared_distances(first, second) / -2)


@dataclass(frozen=True)
class Matern(Stationary):
    """The Matérn kernel, for reward functions that are rougher than `RBF` allows.

    Parameters
    ----------
    length_scale : float or sequence of float, default 1
        The distance over which the reward changes noticeably: one number, or one for each axis.
    nu : {0.5, 1.5, 2.5}, default 2.5
        The smoothness; 0.5 is the roughest.

    Examples
    --------
    >>> mv.Matern(1.0, nu=0.5)([[0]], [[0], [1]]).round(3)
    array([[1.   , 0.368]])
    """

    nu: float = 2.5

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.nu not in (0.5, 1.5, 2.5):
            raise ValueError(
                f"nu must be 0.5, 1.5 or 2.5, not {self.nu}; scikit-learn's Matern takes any, and works too"
            )

    def __call__(self, first: ArrayLike, second: ArrayLike) -> Array:
        """The kernel matrix (n, m) of the points (n, k) and (m, k)."""
        r = np.sqrt(2 * self.nu * self._squared_distances(first, second))
        if self.nu == 0.5:
            return np.exp(-r)
        if self.nu == 1.5:
            return (1 + r) * np.exp(-r)
        return (1 + r + r**2 / 3) * np.exp(-r)


def _evaluate(kernel: Kernel, first: Array, second: Array) -> Array:
    """Return the checked kernel matrix of each run, from shapes (..., n, k) and (..., m, k) to (..., n, m)."""
    if first.ndim > 2:
        seconds = np.broadcast_to(second, (len(first), *second.shape[-2:]))
        return np.stack([_evaluate(kernel, *pair) for pair in zip(first, seconds, strict=True)])
    shape = len(first), len(second)
    values = inputs.finite(kernel(first, second), "kernel") if all(shape) else np.zeros(shape)
    if values.shape != shape:
        raise ValueError(f"kernel must return shape {shape} for {shape[0]} and {shape[1]} points, not {values.shape}")
    return values


def check_rounds(count: int) -> None:
    """Raise `ValueError` if there are too many rounds for a kernel."""
    if count > MAX_KERNEL_ROUNDS:
        raise ValueError(f"a kernel costs O(t³), so it takes at most {MAX_KERNEL_ROUNDS:,} rounds, not {count:,}")


class Embedding:
    """Finitely many features that stand for a kernel's, given the rounds' points (..., t, k). Call it on queries.

    All but the last feature are coordinates in the span of the rounds. The data say nothing about the directions
    outside that span, so only a query's distance from it matters, and that is the last feature.
    """

    def __init__(self, kernel: Kernel, points: Array, sigma_over_B: float) -> None:
        self.kernel = kernel
        self.points = inputs.read_only(points)
        values, vectors = semidefinite_spectrum(_evaluate(kernel, points, points), "kernel")
        # A direction lost to rounding can hide a signal of B·√rounding, which would then pass for noise.
        rounding = eigenvalue_rounding(values)
        may_be_lost = values[..., -1:] < NEAR_ROUNDING * rounding
        would_matter = NOISE_MARGIN * rounding > sigma_over_B**2
        if np.any(may_be_lost & would_matter):
            raise ValueError(
                f"kernel values up to {values.max():.1e} are too large to resolve sigma/B = {sigma_over_B:.1e} in "
                "double precision; rescale the points, shorten the length scale, lower B, or use explicit features"
            )
        rank = np.count_nonzero(values, axis=-1).max()
        self._singular = _with_zero(np.sqrt(values[..., :rank]))  # Λ^½
        is_measured = self._singular > 0  # the runs of a batch can differ in rank
        self._left = _with_zero(vectors[..., :rank]) * is_measured[..., None, :]  # U

    @property
    def features(self) -> Array:
        """The rounds' own features [UΛ^½, 0], whose inner products are the kernel's values."""
        return self._left * self._singular[..., None, :]

    def summary(self, rewards: Array) -> Summary:
        """Return the summary of `features` and these rewards, whose factorisation the eigenvectors already give."""
        projected = vecmat(rewards, self._left)
        residual = rewards - matvec(self._left, projected)
        size = projected.shape[-1]
        basis = np.broadcast_to(np.eye(size), (*projected.shape, size))
        return Summary._from_spectrum(
            self._singular, basis, projected, np.vecdot(residual, residual), rewards.shape[-1]
        )

    def __call__(self, queries: Array) -> Array:
        """Return the features of the queries: their coordinates in the rounds' span, and their distance from it."""
        scale = np.where(self._singular > 0, self._singular, 1)[..., None, :]
        embedded = _evaluate(self.kernel, self.points, queries).mT @ self._left / scale
        # A query's squared length is k(x, x). By Pythagoras, what the span leaves of it is its squared distance.
        blocks = np.split(queries, range(DIAGONAL_BLOCK, queries.shape[-2], DIAGONAL_BLOCK), axis=-2)
        diagonals = [np.linalg.diagonal(_evaluate(self.kernel, block, block)) for block in blocks]
        squared_length = np.concatenate(diagonals, axis=-1)
        squared_distance = squared_length - np.vecdot(embedded, embedded)
        if np.any(squared_distance < -INDEFINITE_SHARE * abs(squared_length)):
            raise ValueError("kernel must be positive semidefinite, but is not on these queries")
        embedded[..., -1] = np.sqrt(np.maximum(squared_distance, 0))  # inside the span, rounding can take it below 0
        return embedded


def _with_zero(array: Array) -> Array:
    """Return the array with one more column of zeros, for the axis outside the rounds' span."""
    return np.concatenate([array, np.zeros((*array.shape[:-1], 1))], axis=-1)


@dataclass(frozen=True, eq=False)
class KernelSet(ConfidenceSet):
    """Plausible functions of norm at most B. Queries are points. There is no finite θ to return, test or draw."""

    summary: Summary = field(repr=False)
    _linear: ConfidenceSet
    _embedding: Embedding = field(repr=False)

    def __getattr__(self, name: str) -> Any:
        """Pass on the radius and the terms of the linear set."""
        is_shared = name in ("radius", "squared_radius", "terms")
        return getattr(self._linear, name) if is_shared else super().__getattribute__(name)

    @property
    def dimension(self) -> int:
        """The number of coordinates of a point."""
        return self._embedding.points.shape[-1]

    @property
    def _empty(self) -> Mask:
        """Whether the linear set is empty, for each run."""
        return self._linear._empty

    def _upper(self, queries: Array) -> Array:
        """Return the linear set's upper bounds at the queries' features."""
        return self._linear._upper(self._embedding(queries))

    def _lower(self, queries: Array) -> Array:
        """Return the linear set's lower bounds. It is the features that are negated for these, not the points."""
        return self._linear._lower(self._embedding(queries))

    def _interval(self, queries: Array) -> tuple[Array, Array]:
        """Return both of the linear set's bounds at the queries' features."""
        return self._linear._interval(self._embedding(queries))

    def _upper_for_argmax(self, queries: Array) -> Array:
        """Return bounds that are largest for the best query, a block of queries at a time."""
        # Each query has t features, so many arms at once would not fit in memory.
        blocks = np.split(queries, range(QUERIES_PER_BLOCK, queries.shape[-2], QUERIES_PER_BLOCK), axis=-2)
        return np.concatenate([self._linear._upper_for_argmax(self._embedding(block)) for block in blocks], axis=-1)

    def _upper_and_gradient(self, queries: Array) -> tuple[Array, Array]:
        """Return the upper bounds, and their numerical gradients in the points."""
        known = np.vstack([part.reshape(-1, self.dimension) for part in (queries, self._embedding.points)])
        extent = np.ptp(known, axis=0)
        steps = GRADIENT_STEP * np.where(extent > 0, extent, 1)
        return self._upper(queries), central_differences(self._upper, queries, steps)

    def _has_no_theta(self, *arguments: Any, **keywords: Any) -> NoReturn:
        """Refuse a question that needs a finite θ."""
        raise TypeError("a kernel set holds functions, not vectors θ: use ucb, lcb and width")

    maximiser = contains = outline = _has_no_theta
