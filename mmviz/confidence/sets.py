"""The interface of a confidence set, the single ellipsoid that AMM and OFUL share, and the wrapper for users' sets.

A set's public methods check their input, and then call private ones such as `_upper`, which hold the formulas. The
built-in sets write the private methods. A user's set writes public ones, and `OwnSet` supplies the private ones for it.
"""

from __future__ import annotations

import copy
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike

from mmviz.confidence.numerics.arrays import central_differences, matvec
from mmviz.confidence.numerics.outline import Outline, ellipse, from_support
from mmviz.confidence.plumbing import inputs
from mmviz.confidence.plumbing.inputs import Array, Labels, Mask
from mmviz.confidence.plumbing.overrides import inherits, no_override_since
from mmviz.confidence.summary import Ridge, Summary

# A boundary point, once rounded, must still count as inside.
BOUNDARY = 1 + 1e-8
QUERIES_PER_BLOCK = 2048
# Queries this close to the best are solved too, so that a policy sees every tie.
NEAR_TIE = 1e-9
# How many of the most promising queries are solved exactly before the others are screened out.
SOLVED_FIRST = 6
# The step of a numerical gradient, as a share of the queries' size.
GRADIENT_STEP = 1e-6
SOLVER_ERROR = 1e-4
"""How far, as a share of its size, a numerical solver's bound may be from a true support function."""


EMPTY_CAUSES = (
    "B or sigma (σ) is too small, the model is wrong (the reward is not linear in the features), "
    "or an event of probability at most delta (δ) happened"
)


class EmptySetError(ValueError):
    """No θ agrees with both the data and the assumptions, so there is no bound to give. It is a `ValueError`.

    Parameters
    ----------
    message : str, optional
        The default names the possible causes.

    Examples
    --------
    >>> region = mv.CMM(sigma=0.1, B=1.0, delta=0.01, c=1).fit([[1.0]], [3.0])  # θ* seems to be 3, but B is 1
    >>> region.ucb([1.0])  # doctest: +ELLIPSIS
    Traceback (most recent call last):
    mmviz.confidence.sets.EmptySetError: the confidence set is empty: B or sigma (σ) is too small, ...
    """

    def __init__(self, message: str | None = None) -> None:
        super().__init__(message or f"the confidence set is empty: {EMPTY_CAUSES}")


class ConfidenceSet:
    """The parameters θ that are still plausible, as a method's `fit` returns them. A set is immutable.

    Its bounds are on the mean reward xᵀθ* of a query x, not on one noisy reward. An empty set has no bounds, and
    raises `EmptySetError`. The sets of CMM, AMM and OFUL also have `radius`, `squared_radius`, `terms` and
    `summary`.

    A subclass gives `dimension` and `ucb`, and may give `lcb`, `contains` and `is_empty`. The rest follows from those.

    Examples
    --------
    >>> region = mv.CMM(sigma=0.1, B=2.0, delta=0.01).fit([[1, 0], [0, 1]], [0.5, -0.2])
    >>> region.ucb([[1, 0], [0, 1]]).round(2)
    array([0.95, 0.25])
    """

    columns: Labels = None
    """The names of the features, if they came in a DataFrame."""

    dimension: Any
    """The length of a query, d."""

    def ucb(self, queries: ArrayLike) -> Array:
        """The upper confidence bound: the largest xᵀθ over the set, for each row x.

        Parameters
        ----------
        queries : array_like, shape (n, d) or (d,)
            A row of features x for each query, or one row.

        Returns
        -------
        ndarray, shape (n,), or float

        Examples
        --------
        >>> mv.Ellipsoid([1, 0], np.eye(2)).ucb([[1, 0], [0, 1]])
        array([2., 1.])
        """
        return self._answer(self._upper, queries)

    def lcb(self, queries: ArrayLike) -> Array:
        """The lower confidence bound: the smallest xᵀθ over the set, for each row x.

        Parameters
        ----------
        queries : array_like, shape (n, d) or (d,)
            A row of features x for each query, or one row.

        Returns
        -------
        ndarray, shape (n,), or float

        Examples
        --------
        >>> mv.Ellipsoid([1, 0], np.eye(2)).lcb([[2, 1.5], [0, 1]])
        array([-0.5, -1. ])
        """
        region = self._with_overrides
        if region is self:
            return self._answer(self._lower, queries)
        # A subclass gets here if it has no `lcb`, or if its own calls `super().lcb`. In the second case the wrapper's
        # `_lower` would call that `lcb` again without end, so we mirror the subclass's `ucb` directly.
        return region._answer(region._mirrored, queries)

    def interval(self, queries: ArrayLike) -> tuple[Array, Array]:
        """`lcb` and `ucb`, in one pass.

        Parameters
        ----------
        queries : array_like, shape (n, d) or (d,)
            A row of features x for each query, or one row.

        Returns
        -------
        lower, upper : ndarray, shape (n,), or float

        Examples
        --------
        >>> mv.Ellipsoid([1, 0], np.eye(2)).interval([[0, 1]])
        (array([-1.]), array([1.]))
        """
        region = self._with_overrides
        # `_answer` wants one array with a row for each query, so the two bounds travel as its columns.
        bounds = region._answer(lambda rows: np.stack(region._interval(rows), axis=-1), queries)
        lower, upper = bounds.T
        return lower, upper

    def width(self, queries: ArrayLike) -> Array:
        """UCB − LCB.

        Parameters
        ----------
        queries : array_like, shape (n, d) or (d,)
            A row of features x for each query, or one row.

        Returns
        -------
        ndarray, shape (n,), or float

        Examples
        --------
        >>> mv.Ellipsoid([1, 0], np.eye(2)).width([[1, 0], [0, 3]])
        array([2., 6.])
        """
        return self._answer(self._with_overrides._width, queries)

    def maximiser(self, queries: ArrayLike) -> Array:
        """θ_UCB, the point of the set that attains each UCB. It is also the UCB's gradient in x.

        Parameters
        ----------
        queries : array_like, shape (n, d) or (d,)
            A row of features x for each query, or one row.

        Returns
        -------
        ndarray, in the shape of `queries`

        Examples
        --------
        >>> mv.Ellipsoid([1, 0], np.eye(2)).maximiser([0, 1])
        array([1., 1.])
        """
        return self._answer(self._with_overrides._maximisers, queries)

    def contains(self, theta: ArrayLike) -> Any:
        """Whether the set holds θ. An empty set holds nothing.

        Parameters
        ----------
        theta : array_like, shape (d,) or (n, d)
            One parameter, or one in each row.

        Returns
        -------
        bool, or ndarray of shape (n,)

        Examples
        --------
        >>> mv.Ellipsoid([1, 0], np.eye(2)).contains([[1, 0.5], [3, 0]])
        array([ True, False])
        """
        thetas, single = self._rows(theta, "theta")
        inside = self._contains(thetas) & ~self._empty
        return bool(inside[0]) if single else inside

    @property
    def is_empty(self) -> bool:
        """Whether no θ is left. Then B or σ is too small, the model is wrong, or an unlikely event happened."""
        return bool(self._empty)

    def outline(self, axes: tuple[int, int] = (0, 1)) -> Outline:
        """The set in the plane of two coordinates of θ; when d > 2, its projection on that plane.

        Parameters
        ----------
        axes : pair of int, default (0, 1)
            The two coordinates, counted from 0.

        Returns
        -------
        Outline
            `points`, a closed polygon of shape (n, 2); its `area`; and a `label` that says if it is a projection.

        Examples
        --------
        >>> mv.Ellipsoid([1, 0], np.eye(2)).outline().points.max(axis=0).round(2)
        array([2., 1.])
        """
        plane, label = self._plane(axes)
        if self.is_empty:
            return Outline(np.empty((0, 2)), 0.0, label)
        points, area = self._with_overrides._trace(plane)
        return Outline(points, area, label)

    def area(self, axes: tuple[int, int] = (0, 1)) -> float:
        """The area inside `outline`.

        Parameters
        ----------
        axes : pair of int, default (0, 1)
            The two coordinates, counted from 0.

        Returns
        -------
        float

        Examples
        --------
        >>> round(mv.Ellipsoid([1, 0], np.eye(2)).area(), 4)
        3.1416
        """
        return self.outline(axes).area

    @property
    def _with_overrides(self) -> Any:
        """This set; or, if a subclass has overridden its public members, a wrapper that calls those."""
        return as_set(self)

    # The methods below take a batch of runs, check nothing, and give placeholders for empty runs. Other layers reach
    # them through `unchecked`.

    def _upper(self, queries: Array) -> Array:
        """Return the upper bounds of the queries, from shape (..., n, d) to (..., n)."""
        raise NotImplementedError(f"{type(self).__name__} must define ucb")

    def _lower(self, queries: Array) -> Array:
        """Return the lower bounds, which are LCB(x) = −UCB(−x)."""
        return -self._upper(-queries)

    def _interval(self, queries: Array) -> tuple[Array, Array]:
        """Return the lower and the upper bounds, from a single call of `_upper`."""
        both_signs = np.concatenate([queries, -queries], axis=-2)
        upper, negated_lower = np.split(self._upper(both_signs), 2, axis=-1)
        return -negated_lower, upper

    def _width(self, queries: Array) -> Array:
        """Return UCB − LCB for each query."""
        lower, upper = self._interval(queries)
        return upper - lower

    def _screen(self, queries: Array) -> Array | None:
        """Return upper bounds that are looser than `_upper` and much cheaper; or None, if there are none."""
        return None

    def _upper_for_argmax(self, queries: Array) -> Array:
        """Return upper bounds that are largest for the same queries as `_upper`, ties included.

        A policy needs only the best query, so the bounds of queries that cannot win may stay loose.
        """
        cheap = self._screen(queries) if queries.shape[-2] > SOLVED_FIRST else None
        if cheap is None:
            return self._upper(queries)
        # Solve each run's most promising queries, then only those whose cheap bound still reaches the best.
        bounds = cheap.copy()
        order = np.argsort(-cheap)
        runs = np.indices(cheap.shape, sparse=True)[:-1]
        solved = 0
        wanted = SOLVED_FIRST
        while wanted > solved:
            indices = order[..., solved:wanted]
            chosen = (*runs, indices)
            bounds[chosen] = self._upper(queries[indices] if queries.ndim == 2 else queries[chosen])
            solved = wanted
            best = bounds[*runs, order[..., :solved]].max(axis=-1, keepdims=True)
            could_be_best = cheap >= best - NEAR_TIE * abs(best)
            wanted = could_be_best.sum(axis=-1).max()
        return bounds

    def _upper_and_gradient(self, queries: Array) -> tuple[Array, Array]:
        """Return the UCBs (..., n) and their gradients in the queries (..., n, d), by default numerically."""
        step = GRADIENT_STEP * (abs(queries).max() or 1)
        return self._upper(queries), central_differences(self._upper, queries, step)

    def _maximisers(self, queries: Array) -> Array:
        """Return the θ that attains each UCB, which is the same as that UCB's gradient."""
        return self._upper_and_gradient(queries)[1]

    def _contains(self, thetas: Array) -> Mask:
        """Return whether each run's set holds its θ, (..., d); or, with no batch, each row of (n, d)."""
        raise TypeError("this set has bounds, but no contains to test a θ with")

    @property
    def _empty(self) -> Mask:
        """Whether the set is empty, for each run of a batch."""
        return np.zeros((), dtype=bool)

    def _named(self, columns: Labels) -> Self:
        """Return the same set with these names for its features, so that it refuses queries with other labels."""
        if not columns:
            return self
        named = copy.copy(self)
        inputs.set_fields(named, columns=columns)
        return named

    def _plane(self, axes: tuple[int, int]) -> tuple[list[int], str]:
        """Check a user's `axes`, and return them with the label for an outline in their plane."""
        plane = [inputs.whole(axis, "axes", least=0) for axis in np.ravel(axes).tolist()]
        if len(plane) != 2 or plane[0] == plane[1] or max(plane) >= self.dimension:
            raise ValueError(f"axes must be two different coordinates below d = {self.dimension}, not {axes}")
        return plane, "set" if self.dimension == 2 else f"projection on θ{plane[0] + 1} and θ{plane[1] + 1}"

    def _rows(self, value: ArrayLike, name: str) -> tuple[Array, bool]:
        """Check a user's queries or θ, and return them as rows (n, d), and whether they were a single row."""
        inputs.check_labels(value, self.columns, name)
        array = inputs.numeric(value, name)
        single = array.shape == (self.dimension,)
        return inputs.matrix(array[None] if single else array, name, self.dimension), single

    def _answer(self, question: Callable[[Array], Array], queries: ArrayLike) -> Array:
        """Check the queries and that the set is not empty, and then apply `question` to them in blocks."""
        rows, single = self._rows(queries, "queries")
        if self.is_empty:
            raise EmptySetError
        starts = range(0, max(len(rows), 1), QUERIES_PER_BLOCK)
        answers = np.concatenate([question(rows[start : start + QUERIES_PER_BLOCK]) for start in starts])
        return answers[0] if single else answers


@dataclass(frozen=True, eq=False)
class FittedSet(ConfidenceSet):
    """A set that a built-in method made from rounds. It knows its radius, and what that is made of."""

    summary: Summary = field(repr=False)
    squared_radius: Array
    """Negative for some empty sets; never clipped."""
    _terms: dict[str, Any] = field(repr=False)

    @property
    def radius(self) -> float:
        """R_MM, R_AMM or R_OFUL; NaN where its square is negative."""
        return float(self.squared_radius) ** 0.5 if self.squared_radius >= 0 else float("nan")

    @property
    def terms(self) -> dict[str, float]:
        """The named parts that sum to `squared_radius`."""
        return {name: float(value) for name, value in self._terms.items()}

    @property
    def dimension(self) -> int:
        """The number of features, d."""
        return self.summary.dimension


@dataclass(frozen=True, eq=False)
class RidgeEllipsoid(FittedSet):
    """The set of AMM and OFUL, ‖θ − θ̂_α‖ ≤ R in the norm of V+αI.

    Its upper bound is xᵀθ̂_α + R‖x‖, with ‖x‖ in the norm of (V+αI)⁻¹.
    """

    alpha: float
    _ridge: Ridge = field(repr=False)

    @property
    def centre(self) -> Array:
        """The ridge estimate θ̂_α."""
        return self._ridge.centre.copy()

    @property
    def _empty(self) -> Mask:
        """Whether R² is negative, for each run."""
        return self.squared_radius < 0

    @property
    def _radius(self) -> Array:
        """R with a last axis for the queries. An empty run gets a placeholder that is not NaN."""
        return (abs(self.squared_radius) ** 0.5)[..., None]

    def _upper(self, queries: Array) -> Array:
        """Return xᵀθ̂_α + R‖x‖, with ‖x‖ in the norm of (V+αI)⁻¹."""
        return self._ridge.predict(queries) + self._radius * self._ridge.spread(queries)

    def _width(self, queries: Array) -> Array:
        """Return 2R‖x‖, with ‖x‖ in the norm of (V+αI)⁻¹."""
        return 2 * self._radius * self._ridge.spread(queries)

    def _upper_and_gradient(self, queries: Array) -> tuple[Array, Array]:
        """Return the UCBs, and their maximisers θ̂_α + R·(V+αI)⁻¹x/‖x‖."""
        spread = self._ridge.spread(queries)
        step = self._radius / np.where(spread > 0, spread, 1)
        thetas = self._ridge.centre[..., None, :] + step[..., None] * self._ridge.solve(queries)
        return np.vecdot(thetas, queries), thetas

    def _contains(self, thetas: Array) -> Mask:
        """Return whether ‖θ − θ̂_α‖ ≤ R in the norm of V+αI, which is diagonal in the summary's basis."""
        rotated = matvec(self.summary.basis, thetas - self._ridge.centre)
        return np.vecdot(self.summary.singular**2 + self.alpha, rotated**2) <= BOUNDARY * self.squared_radius

    def _admits(self, squared_error: Array, squared_norm: Array) -> Mask:
        """Return whether the set holds a θ whose ‖Φθ−r‖² and ‖θ‖² are known, which needs no factorisation."""
        return squared_error - self._ridge.loss + self.alpha * squared_norm <= BOUNDARY * self.squared_radius

    def _trace(self, plane: list[int]) -> tuple[Array, float]:
        """Return the outline and the area of the ellipsoid's projection on two coordinates."""
        return ellipse(self._ridge.centre[plane], self.radius * self._ridge.root.T[plane])


def single_ellipsoid(summary: Summary, terms: dict[str, Any], B: float, alpha: Any) -> RidgeEllipsoid:
    """Return AMM's set, ‖Φθ−r‖² + α‖θ‖² ≤ R_MM² + αB², from the `terms` of R_MM². An array of α gives a batch."""
    ridge = summary.ridge(alpha)
    norm = alpha * B**2
    # The loss and the misfit may dwarf the other terms, so they are computed in the same way, and cancelled first.
    loss, _ = summary.ridge_terms(alpha)
    squared_radius = sum(terms.values(), -loss) + norm
    return RidgeEllipsoid(summary, squared_radius, {**terms, "norm": norm, "ridge_loss": -loss}, alpha, ridge)


class NoSupportError(TypeError):
    """A user's `ucb` is a bound of another kind, such as a Gaussian process's, which cannot be mirrored or outlined."""


@dataclass(frozen=True, eq=False)
class OwnSet(ConfidenceSet):
    """A wrapper that makes a user's object with `ucb` a full set. It uses any `lcb`, `contains` and `is_empty` too."""

    original: Any
    dimension: int

    def __getattr__(self, name: str) -> Any:
        """Pass on the other public members of the user's object."""
        return super().__getattribute__(name) if name.startswith("_") else getattr(self.original, name)

    @property
    def _empty(self) -> Mask:
        """The user's `is_empty`, whether that is a method or an attribute. Without one, the set is never empty."""
        flag = getattr(self.original, "is_empty", False)
        return np.asarray(flag() if callable(flag) else flag, dtype=bool)

    def _upper(self, queries: Array) -> Array:
        """Return what the user's `ucb` gives."""
        return self._bounds("ucb", queries)

    def _lower(self, queries: Array) -> Array:
        """Return what the user's `lcb` gives, or mirror her `ucb` if she wrote none."""
        has_lcb = hasattr(self.original, "lcb") and not inherits(self.original, ConfidenceSet, "lcb")
        return self._bounds("lcb", queries) if has_lcb else self._mirrored(queries)

    def _mirrored(self, queries: Array) -> Array:
        """Return the lower bounds −UCB(−x), which are right only if `ucb` is a maximum over a set of θ."""
        return -self._support(-queries, "give it an lcb(queries) of its own")

    def _maximisers(self, queries: Array) -> Array:
        """Return the numerical gradients of `ucb`, after checking that it is a maximum over a set of θ."""
        self._support(queries, "it has no maximiser")
        return super()._maximisers(queries)

    def _trace(self, plane: list[int]) -> tuple[Array, float]:
        """Return the outline and the area in two coordinates, from how far `ucb` reaches in each direction."""
        embed = np.eye(self.dimension)[plane]
        return from_support(lambda directions: self._support(directions @ embed, "it has bands but no outline"))

    def _support(self, queries: Array, otherwise: str) -> Array:
        """Return the user's `ucb`, after testing that it behaves like max xᵀθ over a set.

        Such a support function doubles when x does, and is at most UCB(x) + UCB(x′) at x + x′. If the test fails,
        `otherwise` ends the message of the `NoSupportError`.
        """
        x = queries.reshape(-1, self.dimension)
        previous = np.roll(x, 1, axis=0)  # each query's x′
        probes = np.array([x, 2 * x, -x, x + previous])
        upper, doubled, opposite, summed = self._upper(probes)
        sizes = abs(upper) + abs(opposite)
        tolerance = SOLVER_ERROR * sizes[np.isfinite(sizes)].max(initial=0)
        doubles = np.allclose(doubled, 2 * upper, rtol=0, atol=tolerance)
        bounds_cross = np.any(upper + opposite < -tolerance)
        exceeds_sum = np.any(summed > upper + np.roll(upper, 1) + tolerance)
        if not doubles or bounds_cross or exceeds_sum:
            raise NoSupportError(
                f"{type(self.original).__name__}.ucb is not the largest xᵀθ over a set of θ, so {otherwise}"
            )
        return upper.reshape(queries.shape[:-1])

    def _interval(self, queries: Array) -> tuple[Array, Array]:
        """Return the lower and the upper bounds separately, as the user may have written each."""
        return self._lower(queries), self._upper(queries)

    def _contains(self, thetas: Array) -> Mask:
        """Return what the user's `contains` says of each θ, one at a time."""
        if not hasattr(self.original, "contains"):
            return super()._contains(thetas)
        return np.array([bool(self.original.contains(theta)) for theta in thetas.copy()], dtype=bool)

    def _bounds(self, side: str, queries: Array) -> Array:
        """Call the user's "ucb" or "lcb", as `side` says, on a copy of the queries, and check what it returns."""
        rows = queries.reshape(-1, self.dimension).copy()
        name = f"{type(self.original).__name__}.{side}"
        if self.is_empty or not len(rows):
            return np.zeros(queries.shape[:-1])
        bounds = inputs.numeric(getattr(self.original, side)(rows), f"the result of {name}").astype(float)
        if bounds.size != len(rows):
            raise ValueError(f"{name} must return one bound for each of {len(rows)} rows, not shape {bounds.shape}")
        if np.isnan(bounds).any():
            raise ValueError(f"{name} returned NaN")
        return bounds.reshape(queries.shape[:-1])


def as_set(region: Any, dimension: int | None = None, name: str = "a set") -> ConfidenceSet:
    """Return anything with `ucb` as a `ConfidenceSet`. `dimension` is needed only if the object has none."""
    # A built-in set needs no wrapper, unless a subclass has replaced public members that its formulas would bypass.
    if isinstance(region, ConfidenceSet) and no_override_since(region, "_upper", "ucb", "lcb", "contains", "is_empty"):
        return region
    if isinstance(region, type) or not callable(getattr(region, "ucb", None)):
        raise TypeError(f"{name} must have ucb(queries), as mmviz.Ellipsoid has, but it is {region!r:.60}")
    own = OwnSet(region, inputs.whole(getattr(region, "dimension", dimension), f"the attribute `dimension` of {name}"))
    return own._named(region.columns) if isinstance(region, ConfidenceSet) else own
