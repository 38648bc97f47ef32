"""CMM, centred mixtures and damped bets at once, each with a share of δ."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from mmviz.confidence.damped import DampedBets
from mmviz.confidence.double_ellipsoid import DoubleEllipsoid
from mmviz.confidence.methods import AMM, CMM, Method
from mmviz.confidence.numerics.arrays import vecmat
from mmviz.confidence.numerics.intersect import are_disjoint, farthest
from mmviz.confidence.numerics.outline import convex, polygon_area
from mmviz.confidence.numerics.spectra import spectrum_of
from mmviz.confidence.plumbing.inputs import LEAST_VARIANCE, Array, Mask
from mmviz.confidence.sets import ConfidenceSet
from mmviz.confidence.summary import Summary, confidence_term

PENALTIES = {"centred 1": 1.0, "centred 30": 30.0, "centred 900": 900.0}
"""Each centred mixture's α, in units of the first round's ‖φ‖²."""
SHARES = {"CMM": 1 / 2, **dict.fromkeys(PENALTIES, 1 / 24), "damped": 3 / 8}
"""Each part's share of δ."""
CMM_PART = 0  # its place among the parts


class _State(NamedTuple):
    """What `Combined` keeps of the rounds, beyond their summary."""

    unit: Array
    """The unit of the `PENALTIES`: ‖φ‖² of the first round in which that is not 0, and 0 until then.

    It suits α to the features' scale, and keeps the guarantee because it is known before any reward is bet on.
    """
    bets: DampedBets


@dataclass(frozen=True, repr=False)
class Combined(Method):
    """Five confidence sets that hold together, and the least of their bounds. It has nothing to tune.

    It needs only what CMM needs, and loses much less when `sigma` and `B` are larger than they need be. The parts are
    CMM at δ/2; three centred mixtures at δ/24 each, which need no guess at the size of θ*; and damped bets at 3δ/8,
    which pay for the noise that there is. Give the rounds in the order in which they were played. Whatever their
    order, only the ball ‖θ‖ ≤ B can make a bound tighter than the textbook's least-squares bound for one query.

    The damped part is a weighted loss against an online forecaster, the form of Emmenegger, Mutný and Krause,
    "Likelihood Ratio Confidence Sets for Sequential Decision Making" (NeurIPS 2023).

    Parameters
    ----------
    sigma : float
        The noise level σ: given the past, each reward's noise is σ-sub-Gaussian. For Gaussian noise it is the standard
        deviation, and for rewards in a known range, half of that range will do.
    B : float
        A bound on ‖θ*‖, the length of the true parameter.
    delta : float
        The probability δ that the set misses θ* in any round, between 0 and 1.
    kernel : None
        A kernel is refused, because the damped bets need a finite list of features.

    Examples
    --------
    >>> features, rewards = np.tile(np.eye(2), (50, 1)), np.tile([0.5, -0.2], 50)
    >>> region = mv.Combined(sigma=0.5, B=10.0, delta=0.01).fit(features, rewards)
    >>> np.round(region.interval([1, 0]), 2)
    array([0.26, 0.74])
    >>> np.round(region.parts["CMM"].interval([1, 0]), 2)
    array([0.12, 0.88])
    """

    vectorised = True

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.kernel is not None:
            raise ValueError("Combined takes no kernel; use CMM, or features such as RandomFourier")

    def enclosing(self, alpha: float | None = None) -> AMM:
        """AMM at δ/2, whose set holds this one's, and whose regret bounds are therefore this method's too.

        Parameters
        ----------
        alpha : float, optional
            AMM's regulariser α. The default is σ²d/B².

        Returns
        -------
        AMM

        Examples
        --------
        >>> mv.Combined(sigma=0.1, B=2.0, delta=0.01).enclosing().delta
        0.005
        """
        return self._cmm.enclosing(alpha)

    @property
    def _cmm(self) -> CMM:
        """The method that gives the part "CMM", with its share of δ."""
        return CMM(self.sigma, self.B, SHARES["CMM"] * self.delta)

    def start(self, dimension: int, batch: tuple[int, ...]) -> _State:
        return _State(np.zeros(batch), DampedBets.start(self.sigma, self.regulariser(dimension), dimension, batch))

    def update(self, state: _State, features: Array, rewards: Array) -> _State:
        unit = state.unit
        has_rounds = rewards.shape[-1] > 0
        if has_rounds and not unit.all():  # some run still waits for its first features that are not all 0
            unit = np.where(unit > 0, unit, _first_squared_length(features))
        return _State(unit, state.bets.after(features, rewards))

    def confidence_set(self, summary: Summary, state: _State) -> Intersection:
        parts = {"CMM": self._cmm.confidence_set(summary, None)}
        unit = np.where(state.unit > 0, state.unit, 1)
        for name, penalty in PENALTIES.items():
            parts[name] = self._centred_part(name, summary, alpha=penalty * unit)
        parts["damped"] = self._damped_part(summary, state.bets)
        return Intersection(parts)

    def _centred_part(self, name: str, summary: Summary, alpha: Array) -> DoubleEllipsoid:
        """Return a centred part, whose radius does not depend on B.

        It holds the θ whose ‖Φᵀ(r − Φθ)‖², in the norm of (V+αI)⁻¹, is at most σ² ln det(I + V/α) + 2σ² ln(1/δ′). Here
        δ′ is the share of δ that goes with this `name`.
        """
        s, basis, y, rss = summary._factorised()
        gains = s**2 / alpha[..., None]
        complexity = self.sigma**2 * np.log1p(gains).sum(axis=-1)
        # With s, Q and y as in `Summary`, that norm is ‖shrinkage·(s·Qᵀθ − y)‖, where shrinkage = s/√(s²+α). So the
        # part is the data ellipsoid of a summary whose s and y are shrunk.
        shrinkage = np.sqrt(gains / (1 + gains))
        shrunk = Summary._from_spectrum(shrinkage * s, basis, shrinkage * y, np.zeros_like(rss), summary.count)
        return DoubleEllipsoid(shrunk, {"complexity": complexity, **self._share(name)}, self.B)

    def _damped_part(self, summary: Summary, bets: DampedBets) -> DoubleEllipsoid:
        """Return the θ with Σ h(φᵀθ − z)² ≤ Σ h(f − z)² + 2σ² ln(1/δ′), enlarged to its floor.

        Each round has a weight h, a target z and a forecast f, which `damped.py` defines.
        """
        spectrum = spectrum_of(bets.rows, summary.count, self._negligible)
        weighted = Summary._from_spectrum(*spectrum, summary.count)
        terms = {"forecast_loss": bets.forecast_loss, **self._share("damped")}
        return with_floor(weighted, terms, self.B, summary, confidence_term(self.sigma, self.delta))

    def _share(self, part: str) -> dict[str, float]:
        """Return the term 2σ² ln(1/δ′) of a part's squared radius, where δ′ is that part's share of δ."""
        return {"confidence": confidence_term(self.sigma, SHARES[part] * self.delta)}


def _first_squared_length(features: Array) -> Array:
    """Return ‖φ‖² of each run's first round whose features are not all 0; or 0, if there is no such round."""
    first_index = features.any(axis=-1).argmax(axis=-1)
    first = np.take_along_axis(features, first_index[..., None, None], axis=-2)
    # The square of tiny features can underflow to 0, which would read as "no such round".
    squared_length = np.maximum((first**2).sum(axis=(-2, -1)), LEAST_VARIANCE)
    return np.where(first.any(axis=(-2, -1)), squared_length, 0.0)


def with_floor(
    weighted: Summary, terms: dict[str, Any], B: float, plain: Summary, confidence: float
) -> DoubleEllipsoid:
    """Return the set of the `weighted` rounds, enlarged where need be to hold an ellipsoid around least squares.

    In a sorted log the forecasts beat every fixed θ, and the part comes out too small or in the wrong place. Least
    squares ignores the order. The ellipsoid around it has the part's own shape, and the squared radius `confidence`,
    which is ln(1/δ) of log-wealth in the units of the `terms`. The damped part's weights are at most 1, so that part
    then holds the textbook's bound xᵀθ̂ ± σ√(2 ln(1/δ))·‖x‖. Bernstein's weights can be larger, so its part need not.
    """
    # By the triangle inequality in the part's own norm, this radius is enough to hold that ellipsoid.
    distance_to_least_squares = weighted.excess_error(plain.least_squares) ** 0.5
    radius_needed = distance_to_least_squares + confidence**0.5
    squared_radius = sum(terms.values(), start=-weighted.rss)
    floor = np.maximum(radius_needed**2 - squared_radius, 0)
    return DoubleEllipsoid(weighted, terms | {"floor": floor}, B)


@dataclass(frozen=True, eq=False, repr=False)
class Intersection(ConfidenceSet):
    """The θ that lie in every one of the `parts`: what `contains`, `outline` and `area` describe.

    A bound is the best of the parts' bounds, which may reach a little past the intersection. `maximiser` is that part's
    own, so it is the bound's gradient but need not lie in the other parts.
    """

    _parts: dict[str, DoubleEllipsoid]

    def __repr__(self) -> str:
        return f"<Intersection of {', '.join(self._parts)}>"

    @property
    def parts(self) -> Mapping[str, DoubleEllipsoid]:
        """Each part by name: an ellipsoid cut by the ball, with its own bounds, outline, radius and terms."""
        return {name: part._named(self.columns) for name, part in self._parts.items()}

    @property
    def dimension(self) -> int:
        """The number of features, d."""
        return self.summary.dimension

    @property
    def summary(self) -> Summary:
        """The summary of the rounds as they were given, with no weights."""
        return self._parts["CMM"].summary

    @cached_property
    def _stack(self) -> DoubleEllipsoid:
        """The parts as one batch, (parts, ...), so that one call of the solver serves them all."""
        parts = self._parts.values()
        singular = np.array([part.summary.singular for part in parts])
        basis = np.array([part.summary.basis for part in parts])
        projected = np.array([part.summary.projected for part in parts])
        squared = np.array([part.squared_data_radius for part in parts])
        data = Summary._from_spectrum(singular, basis, projected, np.zeros_like(squared), self.summary.count)
        return DoubleEllipsoid(data, {"radius": squared}, self._parts["CMM"].B)

    def _upper(self, queries: Array) -> Array:
        """Return the least of the parts' upper bounds."""
        return self._stack._upper(queries).min(axis=0)

    def _interval(self, queries: Array) -> tuple[Array, Array]:
        """Return the best of the parts' lower and upper bounds."""
        # Bounds that truly cross make the set empty. Where parts only touch, rounding can still cross them.
        lower, upper = super()._interval(queries)
        return np.minimum(lower, upper), upper

    def _upper_and_gradient(self, queries: Array) -> tuple[Array, Array]:
        """Return the least upper bound, and the maximiser in the part that gives it."""
        bounds, thetas = self._stack._upper_and_gradient(queries)
        tightest = bounds.argmin(axis=0)[None, ..., None]
        return bounds.min(axis=0), np.take_along_axis(thetas, tightest, axis=0)[0]

    def _screen(self, queries: Array) -> Array | None:
        """Return the least of the parts' cheap upper bounds, if they have any."""
        cheap = self._stack._screen(queries)
        return None if cheap is None else cheap.min(axis=0)

    def _contains(self, thetas: Array) -> Mask:
        """Return whether every part holds θ."""
        return np.all([part._contains(thetas) for part in self._parts.values()], axis=0)

    @cached_property
    def _empty(self) -> Mask:
        """Whether the parts have no point in common, for each run."""
        stack = self._stack
        is_empty = np.array(stack._empty.any(axis=0))
        # Parts can also miss each other with none of them empty. One point that they all hold rules that out, and
        # the point of the ball that fits the rounds best is nearly always such a point.
        best_fits, _ = stack._best_fit
        best_fit = stack.B * vecmat(best_fits[CMM_PART], stack.summary.basis[CMM_PART])
        is_in_doubt = ~is_empty & ~stack._contains(best_fit).all(axis=0)
        for run in np.argwhere(is_in_doubt):
            *_, constraints = self._constraints(tuple(run))
            is_empty[*run] = are_disjoint(*constraints)
        return is_empty

    def _constraints(self, run: tuple[Any, ...] = ()) -> tuple[Array, Array, tuple[Array, Array]]:
        """Return a centre, axes, and each part's ellipsoid and the ball as (A, b), which stands for ‖Aξ − b‖ ≤ 1.

        In the coordinates ξ, with θ = centre + ξᵀ·axes, CMM's part is about a unit ball whatever the features' scales.
        `run` is the index of one run of a batch.
        """
        stack = self._stack
        s, y = (array[:, *run] for array in stack._scaled)
        basis = stack.summary.basis[:, *run]

        # The sum of CMM's two constraints is an ellipsoid of about its set's shape. Take its axes and its centre.
        stretch = np.hypot(1, s[CMM_PART])
        axes = basis[CMM_PART] * (stack.B / stretch)[:, None]
        centre = (s[CMM_PART] / stretch * y[CMM_PART]) @ axes

        # Write each constraint as ‖rows·θ − target‖ ≤ 1, with the ball last, and then put in θ = centre + ξᵀ·axes.
        parts_rows = s[..., None] * basis
        rows = np.array([*parts_rows, np.eye(self.dimension)]) / stack.B
        targets = np.vstack([y, np.zeros(self.dimension)])
        return centre, axes, (rows @ axes.T, targets - rows @ centre)

    def _trace(self, plane: list[int]) -> tuple[Array, float]:
        """Return the outline and the area of the true intersection, projected on two coordinates."""
        centre, axes, constraints = self._constraints()
        shape = axes.T[plane]

        def farthest_in_plane(directions: Array) -> Array:
            """Return the projection's farthest point in each direction of the plane, measured from the centre."""
            return farthest(*constraints, directions @ shape) @ shape.T

        points, _ = convex(farthest_in_plane, shape)
        # The solver finds a corner many times, with slightly different errors. `convex` takes those for edges and
        # puts points out of order, so we sort the points by their angle.
        x, y = (points - points.mean(axis=0)).T
        points = points[np.argsort(np.arctan2(y, x))]
        return centre[plane] + np.vstack([points, points[:1]]), polygon_area(points)
