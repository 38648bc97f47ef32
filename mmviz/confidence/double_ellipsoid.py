"""CMM's set: the data ellipsoid ‖Φθ−r‖ ≤ R_MM cut by the ball ‖θ‖ ≤ B."""

from __future__ import annotations

import math
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from mmviz.confidence.numerics.dual import Dual, best_fit_in_ball
from mmviz.confidence.numerics.outline import Outline, convex, ellipse
from mmviz.confidence.plumbing import inputs
from mmviz.confidence.plumbing.inputs import Array, Mask
from mmviz.confidence.sets import BOUNDARY, FittedSet, RidgeEllipsoid, single_ellipsoid
from mmviz.confidence.summary import Summary, without_cached_ridges

ENDLESS_REACH = 100  # how long an endless axis is drawn, in units of B
ROUNDING = 1e-12  # an entry of a unit vector that is smaller than this counts as 0


@dataclass(frozen=True, eq=False, init=False)
class DoubleEllipsoid(FittedSet):
    """The θ with ‖Φθ−r‖ ≤ R and ‖θ‖ ≤ B, with exact bounds. This is CMM's set, and a method of your own can return it.

    The first constraint is the data ellipsoid, ‖θ − θ̂‖² ≤ R² − RSS in the norm of V = ΦᵀΦ. Here θ̂ is the least-squares
    estimate, and RSS is its residual sum of squares.

    Parameters
    ----------
    summary : Summary
        Of the rounds Φ and r.
    terms : dict
        Names and numbers that sum to R². Put the largest first: RSS is subtracted from it before the others are added,
        so that rounding does not lose them. For a batch of runs, each may be an array.
    B : float
        The bound on ‖θ‖.

    Examples
    --------
    >>> summary = mv.Summary.of(np.eye(2), [1, 0])
    >>> mv.DoubleEllipsoid(summary, {"rss": summary.rss, "slack": 0.25}, B=1.2).ucb(np.eye(2))
    array([1.2, 0.5])
    """

    B: float

    def __init__(self, summary: Summary, terms: Mapping[str, Any], B: float) -> None:
        super().__init__(summary, sum(terms.values(), np.zeros(())), dict(terms))
        inputs.set_fields(self, B=inputs.positive(B, "B"))
        if not np.isfinite(self.squared_radius).all():
            raise ValueError(f"terms must be finite, but are {terms!s:.300}")

    @cached_property
    def squared_data_radius(self) -> Array:
        """R_MM² − RSS. Negative when the data ellipsoid is itself empty."""
        return sum(self._terms.values(), -self.summary.rss)  # the misfit and RSS may dwarf the rest, so cancel first

    def enclosing(self, alpha: Any) -> RidgeEllipsoid:
        """AMM's ellipsoid at this α, which holds this set.

        Parameters
        ----------
        alpha : float or array_like of shape (n,)
            α > 0. For an array, the result's `centre` and `squared_radius` have a row for each.

        Returns
        -------
        ConfidenceSet

        Examples
        --------
        >>> mv.CMM(1, 2, 0.05, c=1).fit([[1]], [1]).enclosing(np.array([1.0, 2.0])).squared_radius.round(2)
        array([10.68, 14.52])
        """
        check_each = np.vectorize(inputs.variance, otypes=[float])
        checked = check_each(alpha, "alpha")[()]  # this index turns a single α back into a number
        return single_ellipsoid(without_cached_ridges(self.summary), self._terms, self.B, checked)

    @cached_property
    def _best_fit(self) -> tuple[Array, Array]:
        """The point of the ball that fits best, and its squared error, in the units and the basis of `_scaled`."""
        return best_fit_in_ball(*self._scaled)

    @cached_property
    def _empty(self) -> Mask:
        """Whether each run's set is empty: even the point of the ball that fits best is outside the data ellipsoid."""
        _, least_error = self._best_fit
        return (self.squared_data_radius <= 0) | (least_error > 1)

    @property
    def is_data_bounded(self) -> bool:
        """Whether the data ellipsoid is bounded, which needs V to be invertible."""
        return self.summary.rank == self.dimension

    @property
    def least_norm(self) -> float:
        """The least ‖θ‖ in the data ellipsoid, or infinity if that is empty.

        This is a lower confidence bound on ‖θ*‖. Never use it as B, which must be an upper bound.
        """
        if self.squared_data_radius <= 0:
            return math.inf
        s, y = (part[self.summary.singular > 0] for part in self._scaled)
        if y @ y <= 1:  # θ = 0 fits the data
            return 0.0
        # In units of B the ellipsoid's points are (y − u)/s with ‖u‖ ≤ 1. So we want the u in the unit ball with the
        # least ‖u/s − y/s‖. Multiplying by the largest singular value, s[0], frees that problem of the data's units.
        semi_axes = s[0] / s
        _, least_error = best_fit_in_ball(semi_axes, semi_axes * y)
        return self.B / s[0] * least_error**0.5

    def _data_semi_axes(self, reach: float | None = None) -> Array:
        """Return the data ellipsoid's semi-axes along the rows of `summary.basis`, with `reach` for endless ones."""
        singular = self.summary.singular
        lengths = np.full(self.dimension, reach or ENDLESS_REACH * self.B)
        return np.divide(self.squared_data_radius**0.5, singular, out=lengths, where=singular > 0)

    def data_outline(self, axes: tuple[int, int] = (0, 1), reach: float | None = None) -> Outline:
        """Like `outline`, for the data ellipsoid ‖Φθ−r‖ ≤ R_MM alone.

        Parameters
        ----------
        axes : pair of int, default (0, 1)
            The two coordinates, counted from 0.
        reach : float, optional
            How long to draw an endless axis, which also makes the area infinite. The default is 100·B.

        Returns
        -------
        Outline
            `points`, a closed polygon of shape (n, 2); its `area`; and a `label` that says if it is a projection.

        Examples
        --------
        >>> mv.CMM(0.1, 2.0, 0.01).fit([[1, 0]], [0.5]).data_outline().area
        inf
        """
        plane, label = self._plane(axes)
        reach = None if reach is None else inputs.positive(reach, "reach")
        if self.squared_data_radius < 0:
            return Outline(np.empty((0, 2)), 0.0, label)
        data = self.summary
        points, area = ellipse(data.least_squares[plane], data.basis.T[plane] * self._data_semi_axes(reach))
        endless_axes = data.basis[data.singular == 0]
        is_unbounded = np.any(abs(endless_axes[:, plane]) > ROUNDING)
        return Outline(points, np.inf if is_unbounded else area, label)

    def _contains(self, thetas: Array) -> Mask:
        """Return whether θ is in both the data ellipsoid and the ball."""
        fits = self.summary.excess_error(thetas) <= BOUNDARY * self.squared_data_radius
        return fits & (np.vecdot(thetas, thetas) <= BOUNDARY * self.B**2)

    def _upper(self, queries: Array) -> Array:
        """Return the exact upper bounds, which `Dual` finds by a search over α."""
        return self._unbatch(self._dual.bounds(self._rotate(queries)))

    def _upper_and_gradient(self, queries: Array) -> tuple[Array, Array]:
        """Return the exact upper bounds, and the θ that attains each."""
        thetas = self._unbatch(self._dual.maximisers(self._rotate(queries)).mT) @ self.summary.basis
        return np.vecdot(thetas, queries), thetas

    def _screen(self, queries: Array) -> Array | None:
        """Return cheap upper bounds from a few values of α; or None, if the exact ones are as cheap."""
        return None if self._dual.is_inside_ball else self._unbatch(self._dual.screen(self._rotate(queries)))

    def _trace(self, plane: list[int]) -> tuple[Array, float]:
        """Return the outline and the area of the set's projection on two coordinates."""
        embed = np.eye(self.dimension)[plane]
        s, _ = self._scaled
        # Along each axis the set is about as long as the shorter of the ball, 1, and the data ellipsoid, 1/s.
        rough_shape = self.summary.basis.T[plane] / np.hypot(1, s)
        return convex(lambda directions: self._maximisers(directions @ embed)[:, plane], rough_shape)

    @cached_property
    def _scaled(self) -> tuple[Array, Array]:
        """The summary's `singular` values s and `projected` rewards y, rescaled so that both constraints have radius 1.

        With θ in the summary's basis and in units of B, the set is then ‖s·θ − y‖ ≤ 1 and ‖θ‖ ≤ 1.
        """
        unit = np.sqrt(np.where(self.squared_data_radius > 0, self.squared_data_radius, 1))[..., None]
        return self.summary.singular * (self.B / unit), self.summary.projected / unit

    @cached_property
    def _dual(self) -> Dual:
        """The solver for the bounds, with all the runs of a batch along one axis."""
        # An empty run is solved as the plain ball, and its answer is not used.
        is_empty = self._empty[..., None]
        s, y = (np.where(is_empty, 0.0, part).reshape(-1, self.dimension) for part in self._scaled)
        return Dual(s, y)

    def _rotate(self, queries: Array) -> Array:
        """Return the queries as `Dual` takes them: as columns in the summary's basis, with shape (runs, d, n)."""
        rotated = self.summary.basis @ queries.mT
        return rotated.reshape(math.prod(rotated.shape[:-2]), *rotated.shape[-2:])

    def _unbatch(self, values: Array) -> Array:
        """Return an answer of `Dual` with the caller's batch axes, and no longer in units of B."""
        return self.B * values.reshape(np.shape(self.squared_data_radius) + values.shape[1:])
