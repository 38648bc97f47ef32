"""Exact bounds over the double ellipsoid, by its one-dimensional dual.

In the data's singular basis, with θ in units of B and residuals in units of the data ellipsoid's radius, the set is

    ‖s·θ − y‖ ≤ 1  and  ‖θ‖ ≤ 1.

Adding α times the second constraint to the first gives an ellipsoid around the set. With w = 1/(s²+α), its squared
radius and its maximiser of zᵀθ are

    R²(α) = 1 + α − α Σ w·y²        θ(α) = w·(s·y + τz),  τ = R / √(Σ w·z²).

Every α bounds zᵀθ from above, and the least of these bounds is exact. Its slope in α is slack/2τ, where
slack = 1 − ‖θ(α)‖². So the best α is 0 (the ball does not bind), ∞ (the data do not bind) or the slack's root.
A grid of α shared by all queries locates the root with matrix products; one Newton step usually finishes the job.
`reference.exact_ucb` finds the same root by plain bisection, and is the one to read first.
"""

import math
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from mmviz.confidence.numerics.arrays import vecmat
from mmviz.confidence.plumbing.inputs import Array, Indices

NEARLY_ZERO = 1e-13  # stands for α = 0, at which an unmeasured direction would divide by 0
NEARLY_INFINITE = 1e12  # times the square of `Dual._size`, it stands for α = ∞
USUAL_ROOT = 0.15  # the grid of α is densest here,
LARGE_ROOT = 100  # and ends here
WELL_MEASURED = 0.5  # if every s is above this, the short grid will do
SCREENING_POINTS = 6  # about how many of the grid's ellipsoids the cheap bounds use
WORTH_MERGING = 9  # more unmeasured directions than this are merged into one

MAX_STEPS = 100
CUBIC_STEPS = 2
LEAST_PROGRESS = 0.6  # Newton's method has stalled if a move is longer than this share of the last
NORM_TOLERANCE = 1e-14
BRACKET_TOLERANCE = 1e-12
SLACK_TOLERANCE = 1e-15

# These keep a divisor, or the argument of a root, above 0.
TINY = 1e-150
TINY_SQUARED = 1e-300
LEAST_SLOPE = 1e-30
LEAST_SQUARED_RADIUS = 1e-30
LEAST_SQUARED_NORM = 1e-12

CUBIC_POINTS = 4  # so many values fix a cubic
# It turns a cubic's values at 0, 1, 2 and 3 into its coefficients.
CUBIC_THROUGH_FOUR = np.linalg.inv(np.vander(np.arange(CUBIC_POINTS, dtype=float), increasing=True))


class Grid:
    """The values of α that are tried for every query, to find roughly where its best α lies.

    They run from nearly 0 upwards, with ln(α + knee) = ln USUAL_ROOT + 2 sinh(position) at evenly spaced positions. So
    they are close together where the roots usually are. The `knee` is the size below which the exact α hardly matters,
    and few of them lie far below it.
    """

    def __init__(self, size: int, knee: float) -> None:
        self.size = size
        self._knee = knee
        self._first, last = (math.asinh(math.log(alpha / USUAL_ROOT) / 2) for alpha in (knee, LARGE_ROOT))
        self._spacing = (last - self._first) / (size - 1)
        self.alphas = self.at(np.arange(size, dtype=float))
        self.alphas[0] = NEARLY_ZERO

    def at(self, index: Array) -> Array:
        """Return the α at each index of the grid. An index may lie between two points."""
        return USUAL_ROOT * np.exp(2 * np.sinh(self._first + self._spacing * index)) - (self._knee - NEARLY_ZERO)


# The long one is for sets with a direction that the data hardly measure, which makes even a tiny α matter.
LONG_GRID = Grid(26, knee=NEARLY_ZERO)
SHORT_GRID = Grid(16, knee=1)


class Tolerance(NamedTuple):
    """When Newton's method may stop."""

    step: float
    """Its last step, as a share of α."""
    error: float
    """What that step leaves of the bound's error, as a share of the ellipsoid's width."""


# The bound is flat at its minimum, so it needs a less exact α than θ does.
FOR_BOUNDS = Tolerance(step=0.05, error=3e-9)
FOR_POINTS = Tolerance(step=3e-7, error=1e-19)


def best_fit_in_ball(s: Array, y: Array) -> tuple[Array, Array]:
    """Return the θ with the least ‖s·θ − y‖² over ‖θ‖ ≤ 1, and that least error, for `s` and `y` of shape (..., d).

    The answer is the ridge estimate θ̂_α = s·y/(s²+α), at the least α ≥ 0 that brings it into the ball. Newton's method
    on 1/‖θ̂_α‖ = 1 rises to that α from below. `y` must be 0 wherever `s` is.
    """
    sy = s * y
    eigenvalues = np.where(s > 0, s**2, 1)
    # Start at the least α at which no single coordinate is above 1 in size, which cannot be past the root.
    alpha = np.maximum(np.abs(sy) - eigenvalues, 0).max(axis=-1)
    for _ in range(MAX_STEPS):
        weight = 1 / (eigenvalues + alpha[..., None])
        theta = weight * sy
        squared_norm = np.vecdot(theta, theta)
        if squared_norm.max() <= 1 + NORM_TOLERANCE:
            break
        overshoot = np.maximum(squared_norm**0.5 - 1, 0)
        fall = np.vecdot(theta * weight, theta) + TINY_SQUARED  # how fast ‖θ‖²/2 falls as α grows
        alpha = alpha + overshoot * squared_norm / fall
    residual = alpha[..., None] * weight * y
    return theta, np.vecdot(residual, residual)


@dataclass(frozen=True, eq=False)
class Dual:
    """The solver for m non-empty sets, with `s` and `y` of shape (m, d). Queries are columns (m, d, n), for speed."""

    s: Array
    y: Array

    def screen(self, z: Array) -> Array:
        """Return cheap upper bounds (m, n), each the best of the ball's and those of a few ellipsoids of the grid."""
        stride = round(self._grid.size / SCREENING_POINTS)
        weight, squared_radius, centre = (part[:, ::stride] for part in self._ellipsoids)
        squares = z * z
        bounds = np.sqrt((weight * squared_radius) @ squares)
        bounds += centre @ z
        return np.minimum(bounds.min(axis=1), np.sqrt(squares.sum(axis=1)))

    def bounds(self, z: Array) -> Array:
        """Return the largest zᵀθ over the set for each query z, with shape (m, n)."""
        if self.is_inside_ball:
            return vecmat(self.y / self.s, z) + np.sqrt(vecmat(self.s**-2, z * z))
        measured = np.flatnonzero(self.s.any(axis=0))  # the directions that any of the sets has measured
        rank = measured.max(initial=-1) + 1
        if rank + WORTH_MERGING < self.s.shape[1]:
            # Only the ball limits the unmeasured directions, so one axis serves for all.
            rest = np.sqrt(np.einsum("mdn,mdn->mn", z[:, rank:], z[:, rank:]))[:, None]
            return Dual(self.s[:, : rank + 1], self.y[:, : rank + 1]).bounds(np.hstack([z[:, :rank], rest]))
        bounds, _ = self._solve(z, FOR_BOUNDS)
        return bounds

    def maximisers(self, z: Array) -> Array:
        """Return the θ that attains the bound of each query z, with shape (m, d, n)."""
        length = np.sqrt(np.einsum("mdn,mdn->mn", z, z))[:, None]
        z = z / np.maximum(length, TINY)
        z[:, :1][length < TINY] = 1  # any point of the set maximises a zero query
        _, alpha = self._solve(z, FOR_POINTS)
        alpha = alpha[:, None]
        on_ball = np.isinf(alpha)
        alpha[on_ball] = 1  # any finite value will do, as these queries get the ball's own maximiser, z
        # Work out θ(α) by the formula at the top of this file.
        weight = 1 / (self.s[..., None] ** 2 + alpha)
        squared_radius = _squared_radius(alpha, self.y[:, None] ** 2 @ weight)
        tau = np.sqrt(squared_radius / (weight * z * z).sum(axis=1, keepdims=True))
        return np.where(on_ball, z, weight * ((self.s * self.y)[..., None] + tau * z))

    @cached_property
    def _size(self) -> Array:
        """The scale of α past which the ellipsoid is nearly the ball, (m,)."""
        return 1 + self.s.max(axis=1) + np.sqrt(np.vecdot(self.y, self.y))

    @cached_property
    def is_inside_ball(self) -> bool:
        """Whether a quick test shows that every set's data ellipsoid lies inside the ball, which then never binds.

        The test adds the longest semi-axis to the centre's length, so it can fail for an ellipsoid that is inside.
        """
        least_s = self.s.min(axis=1)
        if not least_s.min() > 1:  # some semi-axis, 1/s, is at least as long as the ball's radius
            return False
        centre_length = np.linalg.norm(self.y / self.s, axis=1)
        return bool(np.all(centre_length + 1 / least_s <= 1))

    @cached_property
    def _grid(self) -> Grid:
        """The grid of α that suits these sets."""
        return SHORT_GRID if self.s.min() > WELL_MEASURED else LONG_GRID

    @cached_property
    def _ellipsoids(self) -> tuple[Array, Array, Array]:
        """The weights w, the squared radius and the centre at each of the grid's g points, (m, g, 1 or d)."""
        alphas = self._grid.alphas[:, None]
        weight = 1 / (self.s[:, None] ** 2 + alphas)
        squared_radius = _squared_radius(alphas, weight @ self.y[..., None] ** 2)
        return weight, squared_radius, weight * (self.s * self.y)[:, None]

    def _solve(self, z: Array, tolerance: Tolerance) -> tuple[Array, Array]:
        """Return the exact bounds, and the α that gives each, both with shape (m, n)."""
        sets, dimension, count = z.shape
        points = self._grid.size
        # One allocation for all large temporaries: fresh pages for each would cost more than the arithmetic.
        scratch = np.empty((4, max(dimension, points) * sets * count))
        tables = scratch[:3, : points * sets * count].reshape(3, sets, points, count)
        squares = np.multiply(z, z, out=scratch[0, : z.size].reshape(z.shape))

        # 1. Locate each root: `above` is the index of the first grid point past it. Where that is 0, the ball does not
        # bind and the bound is final. From here on, the queries of all the sets are numbered along one axis.
        bounds, slack, above = self._scan_grid(z, tables, squares)
        bounds = bounds.ravel()
        above = above.ravel()
        alphas = np.full(sets * count, NEARLY_ZERO)
        columns = z.swapaxes(0, 1).reshape(dimension, -1)

        # 2. Past the grid's end, the data may not bind at all. The ball's own maximiser then fits them, and α = ∞.
        beyond = np.flatnonzero(above == points)
        if beyond.size:
            owner = beyond // count  # the set that each query belongs to
            queries = columns.T[beyond]
            length = np.sqrt(np.vecdot(queries, queries))
            residual = self.s[owner] * queries / length[:, None] - self.y[owner]
            fits = np.vecdot(residual, residual) <= 1
            on_ball = beyond[fits]
            bounds[on_ball] = length[fits]
            alphas[on_ball] = np.inf
            above[on_ball] = 0

        # 3. Both constraints bind for the other queries, so find their roots.
        todo = np.flatnonzero(above)
        if todo.size:
            owner = todo // count
            bracket = self._bracket(slack, above[todo].astype(np.intp), owner, todo % count)
            set_indices = owner if sets > 1 else owner[:1]  # a single set is shared, and not copied for each query
            space = scratch[3, : dimension * todo.size].reshape(dimension, -1)
            chosen = columns.take(todo, axis=1, out=space, mode="clip")
            s = self.s.T[:, set_indices]
            y = self.y.T[:, set_indices]
            bounds[todo], alphas[todo] = _newton(s, y, self._size[owner], chosen, bracket, tolerance, scratch)
        return bounds.reshape(sets, count), alphas.reshape(sets, count)

    def _scan_grid(self, z: Array, tables: Array, squares: Array) -> tuple[Array, Array, Indices]:
        """Return the bounds at α = 0, the slack over the grid (m, g, n), and the first grid point above its root.

        `squares` is z², and `tables` is room for three arrays (m, g, n). The first of those overwrites `squares`, so
        it is filled last.
        """
        weight, squared_radius, centre = self._ellipsoids
        # With spread = √(Σ w·z²), the slack 1 − ‖θ(α)‖² is 1 − ‖centre‖² − cross/spread − R²·Σ w²z²/spread². It is
        # built up in place from its last term, because new arrays would cost more than the arithmetic.
        spread = np.matmul(weight, squares, out=tables[1])
        slack = np.matmul(-squared_radius * weight**2, squares, out=tables[2])
        cross = np.matmul(2 * np.sqrt(squared_radius) * weight * centre, z, out=tables[0])
        np.sqrt(spread, out=spread)
        bounds = (centre[:, :1] @ z)[:, 0] + np.sqrt(squared_radius[:, 0]) * spread[:, 0]
        is_nonzero = spread[:, 0] > 0
        spread += TINY
        np.reciprocal(spread, out=spread)
        slack *= spread
        slack -= cross
        slack *= spread
        slack += 1 - np.vecdot(centre, centre)[..., None]
        points_below_root = (slack < 0).sum(axis=1, dtype=np.int8)
        return bounds, slack, np.where(is_nonzero, points_below_root, 0)

    def _bracket(self, slack: Array, above: Indices, owner: Indices, query: Indices) -> tuple[Array, Array, Array]:
        """Return a guess at each root, and the values of α on either side of it.

        The guess is where a cubic through four grid points crosses 0. It follows 1/‖θ‖ − 1, which is nearly straight.
        """
        grid = self._grid
        # Take two grid points on each side of the root, or else the four at the grid's end.
        first = np.minimum(np.maximum(above - CUBIC_POINTS // 2, 0), grid.size - CUBIC_POINTS)
        rows = (owner * grid.size + first) + np.arange(CUBIC_POINTS)[:, None]
        nearby = slack.take(rows * slack.shape[2] + query)  # slack[owner, first + k, query], by a quicker flat index
        a, b, c, d = CUBIC_THROUGH_FOUR @ (1 / np.sqrt(np.maximum(1 - nearby, LEAST_SQUARED_NORM)) - 1)
        # Run Newton's method on the cubic, from the middle of the grid's interval that holds the root.
        end = (above - first).astype(float)
        x = end - 0.5
        for _ in range(CUBIC_STEPS):
            x -= (a + x * (b + x * (c + x * d))) / np.maximum(b + x * (2 * c + 3 * x * d), LEAST_SLOPE)
            x = np.minimum(np.maximum(x, end - 1), end)
        is_beyond = above == grid.size
        low = grid.alphas[above - 1]
        high = np.where(is_beyond, NEARLY_INFINITE * self._size[owner] ** 2, grid.alphas.take(above, mode="clip"))
        guess = np.where(is_beyond, low, grid.at(first + x))
        return guess, low, high


def _newton(
    s: Array, y: Array, size: Array, z: Array, bracket: tuple[Array, ...], tolerance: Tolerance, scratch: Array
) -> tuple[Array, Array]:
    """Return the bound and its α for each column of `z`, by Newton's method on the slack.

    `s`, `y` and `size` describe each query's set, as in `Dual`. `bracket` is a first guess at α, with values below and
    above the root. Where a step would leave those or stalls, we bisect. `scratch` is room for three arrays like `z`.
    """
    alpha, low, high = bracket
    eigenvalues = s * s
    sy = s * y
    y_squared = y * y
    bounds = np.empty_like(alpha)
    alphas = np.empty_like(alpha)
    columns: Indices = np.arange(alpha.size)  # the queries that are still unsolved
    last_move: Any = np.inf
    for _ in range(MAX_STEPS):
        # Work out θ(α) in place, by the formula at the top of this file.
        weight, weighted, theta = scratch[:3, : z.size].reshape(3, *z.shape)
        np.reciprocal(np.add(eigenvalues, alpha, out=weight), out=weight)
        np.multiply(weight, z, out=weighted)
        squared_radius = _squared_radius(alpha, _dot(weight, y_squared))
        spread = np.sqrt(_dot(weighted, z) / squared_radius) + TINY  # 1/τ
        np.multiply(z, 1 / spread, out=theta)
        theta += sy
        theta *= weight
        slack = 1 - _dot(theta, theta)
        cross = _dot(theta, weighted) / spread
        weight *= theta
        # The slope of (α+size)²·slack, over (α+size)²: unlike the slack itself, that stays straight as α → ∞.
        slope = 2 * _dot(weight, theta) - cross * (slack + 2 * cross) / squared_radius + 2 * slack / (alpha + size)
        step = -slack / np.maximum(slope, LEAST_SLOPE / (alpha + size) ** 2)

        low = np.where(slack > 0, low, alpha)
        high = np.where(slack > 0, alpha, high)
        target = np.minimum(np.maximum(alpha + step, low), high)
        share = abs(step) / alpha
        is_near = share <= tolerance.step  # only then can the step's effect on the bound be foreseen
        # The bound's slope falls from spread·slack/2 to 0 over the step, so the step gains spread·decrease/4.
        decrease = slack * (alpha - target) * is_near
        bounds[columns] = _dot(weighted, sy) + spread * (squared_radius - decrease / 4)
        alphas[columns] = np.where(is_near, target, alpha)
        converged = is_near & (decrease * share <= tolerance.error * squared_radius)
        can_improve = (high > low * (1 + BRACKET_TOLERANCE)) & (abs(slack) > SLACK_TOLERANCE)
        rest = np.flatnonzero(~converged & can_improve)
        if not rest.size:
            break

        trusted = (low < target) & (target < high) & (abs(np.log(target / alpha)) <= LEAST_PROGRESS * last_move)
        target = np.where(trusted, target, np.sqrt(low) * np.sqrt(high))
        last_move = abs(np.log(target / alpha))[rest]
        alpha = target[rest]
        columns = columns[rest]
        size = size[rest]
        low = low[rest]
        high = high[rest]
        eigenvalues, sy, y_squared, z = (_columns(part, rest) for part in (eigenvalues, sy, y_squared, z))
    return bounds, alphas


def _squared_radius(alpha: Array, weighted_rewards: Array) -> Array:
    """Return R²(α) = 1 + α − α Σ w·y², given that sum."""
    # The set is not empty, so this is negative only by rounding, when the set is a single point.
    return np.maximum(1 + alpha * (1 - weighted_rewards), LEAST_SQUARED_RADIUS)


def _dot(first: Array, second: Array) -> Array:
    """Return the inner product of each pair of columns. `second` may have a single column, which all share."""
    return second[:, 0] @ first if second.shape[1] == 1 else np.einsum("dn,dn->n", first, second)


def _columns(array: Array, chosen: Indices) -> Array:
    """Return the chosen columns, or the single column that all queries share."""
    return array if array.shape[1] == 1 else array.take(chosen, axis=1)
