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

NEARLY_ZERO = 1e-13
USUAL_ROOT, LARGE_ROOT = 0.15, 100
MAX_STEPS = 100
TINY = 1e-150
CUBIC_THROUGH_FOUR = np.linalg.inv(np.vander(np.arange(4.0), increasing=True))


class Grid:
    """Values of α from nearly 0 upwards, with ln(α + knee) = ln USUAL_ROOT + 2 sinh(position) at even positions.

    So they are close together where the roots usually are, and few lie far below the knee.
    """

    def __init__(self, size: int, knee: float) -> None:
        self.size, self._knee = size, knee
        self._first, last = (math.asinh(math.log(alpha / USUAL_ROOT) / 2) for alpha in (knee, LARGE_ROOT))
        self._spacing = (last - self._first) / (size - 1)
        self.alphas = self.at(np.arange(size, dtype=float))
        self.alphas[0] = NEARLY_ZERO

    def at(self, index: Array) -> Array:
        return USUAL_ROOT * np.exp(2 * np.sinh(self._first + self._spacing * index)) - (self._knee - NEARLY_ZERO)


# The long one is for sets with a direction that the data hardly measure, which makes even a tiny α matter.
LONG_GRID, SHORT_GRID = Grid(26, knee=NEARLY_ZERO), Grid(16, knee=1)


class Tolerance(NamedTuple):
    """When Newton's method may stop."""

    step: float
    """Its last step, as a share of α."""
    error: float
    """What that step leaves of the bound's error, as a share of the ellipsoid's width."""


# The bound is flat at its minimum, so it needs a less exact α than θ does.
FOR_BOUNDS, FOR_POINTS = Tolerance(0.05, 3e-9), Tolerance(3e-7, 1e-19)


def best_fit_in_ball(s: Array, y: Array) -> tuple[Array, Array]:
    """Return the θ with the least ‖s·θ − y‖² over ‖θ‖ ≤ 1, and that least error, for `s` and `y` of shape (..., d).

    Newton's method on 1/‖θ̂_α‖ = 1 rises to the root from below.
    """
    sy, eigenvalues = s * y, np.where(s > 0, s**2, 1)
    alpha = np.maximum(np.abs(sy) - eigenvalues, 0).max(axis=-1)
    for _ in range(MAX_STEPS):
        weight = 1 / (eigenvalues + alpha[..., None])
        theta = weight * sy
        squared_norm = np.vecdot(theta, theta)
        if squared_norm.max() <= 1 + 1e-14:
            break
        overshoot = np.maximum(squared_norm**0.5 - 1, 0)
        alpha = alpha + overshoot * squared_norm / (np.vecdot(theta * weight, theta) + 1e-300)
    residual = alpha[..., None] * weight * y
    return theta, np.vecdot(residual, residual)


@dataclass(frozen=True, eq=False)
class Dual:
    """m non-empty sets, with `s` and `y` of shape (m, d). Queries are columns, (m, d, n), for NumPy's sake."""

    s: Array
    y: Array

    def screen(self, z: Array) -> Array:
        """Cheap upper bounds, (m, n): the best of the ball and a few ellipsoids of the grid."""
        weight, squared_radius, centre = (part[:, :: round(self._grid.size / 6)] for part in self._ellipsoids)
        squares = z * z
        bounds = np.sqrt((weight * squared_radius) @ squares)
        bounds += centre @ z
        return np.minimum(bounds.min(axis=1), np.sqrt(squares.sum(axis=1)))

    def bounds(self, z: Array) -> Array:
        """max zᵀθ, (m, n)."""
        if self.is_inside_ball:
            return vecmat(self.y / self.s, z) + np.sqrt(vecmat(self.s**-2, z * z))
        rank = np.flatnonzero(self.s.any(axis=0)).max(initial=-1) + 1
        if rank + 9 < self.s.shape[1]:  # only the ball limits the unmeasured directions, so one axis serves for all
            rest = np.sqrt(np.einsum("mdn,mdn->mn", z[:, rank:], z[:, rank:]))[:, None]
            return Dual(self.s[:, : rank + 1], self.y[:, : rank + 1]).bounds(np.hstack([z[:, :rank], rest]))
        return self._solve(z, FOR_BOUNDS)[0]

    def maximisers(self, z: Array) -> Array:
        """argmax zᵀθ, (m, d, n)."""
        length = np.sqrt(np.einsum("mdn,mdn->mn", z, z))[:, None]
        z = z / np.maximum(length, TINY)
        z[:, :1][length < TINY] = 1  # any point of the set maximises a zero query
        alpha = self._solve(z, FOR_POINTS)[1][:, None]
        on_ball = np.isinf(alpha)
        alpha[on_ball] = 1
        weight = 1 / (self.s[..., None] ** 2 + alpha)
        tau = np.sqrt(_squared_radius(alpha, self.y[:, None] ** 2 @ weight) / (weight * z * z).sum(1, keepdims=True))
        return np.where(on_ball, z, weight * ((self.s * self.y)[..., None] + tau * z))

    @cached_property
    def _size(self) -> Array:
        """The scale of α past which the ellipsoid is nearly the ball, (m,)."""
        return 1 + self.s.max(axis=1) + np.sqrt(np.vecdot(self.y, self.y))

    @cached_property
    def is_inside_ball(self) -> bool:
        """Whether the ball binds for no query, in any of the sets."""
        shortest = self.s.min(axis=1)
        return shortest.min() > 1 and bool(np.all(np.linalg.norm(self.y / self.s, axis=1) + 1 / shortest <= 1))

    @cached_property
    def _grid(self) -> Grid:
        return SHORT_GRID if self.s.min() > 0.5 else LONG_GRID

    @cached_property
    def _ellipsoids(self) -> tuple[Array, Array, Array]:
        """w, R² and the centre at each of the grid's g points, (m, g, 1 or d)."""
        alphas = self._grid.alphas[:, None]
        weight = 1 / (self.s[:, None] ** 2 + alphas)
        squared_radius = _squared_radius(alphas, weight @ self.y[..., None] ** 2)
        return weight, squared_radius, weight * (self.s * self.y)[:, None]

    def _solve(self, z: Array, tolerance: Tolerance) -> tuple[Array, Array]:
        """The bounds and the α that gives each, (m, n)."""
        (sets, dimension, count), points = z.shape, self._grid.size
        # One allocation for all large temporaries: fresh pages for each would cost more than the arithmetic.
        scratch = np.empty((4, max(dimension, points) * sets * count))
        tables = scratch[:3, : points * sets * count].reshape(3, sets, points, count)
        bounds, slack, above = self._scan_grid(z, tables, np.multiply(z, z, out=scratch[0, : z.size].reshape(z.shape)))
        bounds, above, alphas = bounds.ravel(), above.ravel(), np.full(sets * count, NEARLY_ZERO)
        columns = z.swapaxes(0, 1).reshape(dimension, -1)

        beyond = np.flatnonzero(above == points)
        if beyond.size:
            owner, queries = beyond // count, columns.T[beyond]
            length = np.sqrt(np.vecdot(queries, queries))
            residual = self.s[owner] * queries / length[:, None] - self.y[owner]
            fits = np.vecdot(residual, residual) <= 1
            bounds[beyond[fits]], alphas[beyond[fits]], above[beyond[fits]] = length[fits], np.inf, 0

        todo = np.flatnonzero(above)
        if todo.size:
            owner = todo // count
            bracket = self._bracket(slack, above[todo].astype(np.intp), owner, todo % count)
            own = owner if sets > 1 else owner[:1]
            chosen = columns.take(todo, 1, scratch[3, : dimension * todo.size].reshape(dimension, -1), "clip")
            problem = self.s.T[:, own], self.y.T[:, own], self._size[owner], chosen
            bounds[todo], alphas[todo] = _newton(*problem, bracket, tolerance, scratch)
        return bounds.reshape(sets, count), alphas.reshape(sets, count)

    def _scan_grid(self, z: Array, tables: Array, squares: Array) -> tuple[Array, Array, Indices]:
        """The bounds at α = 0, the slack over the grid (m, g, n), and the first grid point above its root."""
        weight, squared_radius, centre = self._ellipsoids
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
        return bounds, slack, (slack < 0).sum(axis=1, dtype=np.int8) * is_nonzero

    def _bracket(self, slack: Array, above: Indices, owner: Indices, query: Indices) -> tuple[Array, Array, Array]:
        """A guess at the root, and the values of α on either side.

        The guess is where a cubic through four grid points crosses 0. It follows 1/‖θ‖ − 1, which is nearly straight.
        """
        grid = self._grid
        first = np.minimum(np.maximum(above - 2, 0), grid.size - 4)
        nearby = slack.take(((owner * grid.size + first) + np.arange(4)[:, None]) * slack.shape[2] + query)
        a, b, c, d = CUBIC_THROUGH_FOUR @ (1 / np.sqrt(np.maximum(1 - nearby, 1e-12)) - 1)
        end = (above - first).astype(float)
        x = end - 0.5
        for _ in range(2):
            x -= (a + x * (b + x * (c + x * d))) / np.maximum(b + x * (2 * c + 3 * x * d), 1e-30)
            x = np.minimum(np.maximum(x, end - 1), end)
        low, high, beyond = grid.alphas[above - 1], grid.alphas.take(above, mode="clip"), above == grid.size
        return np.where(beyond, low, grid.at(first + x)), low, np.where(beyond, 1e12 * self._size[owner] ** 2, high)


def _newton(
    s: Array, y: Array, size: Array, z: Array, bracket: tuple[Array, ...], tolerance: Tolerance, scratch: Array
) -> tuple[Array, Array]:
    """The bound and its α for each column of `z`. Where Newton's step leaves the bracket or stalls, bisect."""
    alpha, low, high = bracket
    eigenvalues, sy, y_squared = s * s, s * y, y * y
    bounds, alphas, columns = np.empty_like(alpha), np.empty_like(alpha), np.arange(alpha.size)
    last_move: Any = np.inf
    for _ in range(MAX_STEPS):
        weight, weighted, theta = scratch[:3, : z.size].reshape(3, *z.shape)
        np.reciprocal(np.add(eigenvalues, alpha, out=weight), out=weight)
        np.multiply(weight, z, out=weighted)
        squared_radius = _squared_radius(alpha, _dot(weight, y_squared))
        spread = np.sqrt(_dot(weighted, z) / squared_radius) + TINY  # 1/τ
        np.multiply(z, 1 / spread, out=theta)
        theta += sy
        theta *= weight
        slack, cross = 1 - _dot(theta, theta), _dot(theta, weighted) / spread
        weight *= theta
        # The slope of (α+size)²·slack, over (α+size)²: unlike the slack itself, that stays straight as α → ∞.
        slope = 2 * _dot(weight, theta) - cross * (slack + 2 * cross) / squared_radius + 2 * slack / (alpha + size)
        step = -slack / np.maximum(slope, 1e-30 / (alpha + size) ** 2)

        low, high = np.where(slack > 0, low, alpha), np.where(slack > 0, alpha, high)
        target = np.minimum(np.maximum(alpha + step, low), high)
        share = abs(step) / alpha
        is_near = share <= tolerance.step  # only then can the step's effect on the bound be foreseen
        decrease = slack * (alpha - target) * is_near
        bounds[columns] = _dot(weighted, sy) + spread * (squared_radius - decrease / 4)
        alphas[columns] = np.where(is_near, target, alpha)
        converged = is_near & (decrease * share <= tolerance.error * squared_radius)
        rest = np.flatnonzero(~converged & (high > low * (1 + 1e-12)) & (abs(slack) > 1e-15))
        if not rest.size:
            break

        trusted = (low < target) & (target < high) & (abs(np.log(target / alpha)) <= 0.6 * last_move)
        target = np.where(trusted, target, np.sqrt(low) * np.sqrt(high))
        state: Any = columns, size, target, low, high, abs(np.log(target / alpha))
        columns, size, alpha, low, high, last_move = (part[rest] for part in state)
        eigenvalues, sy, y_squared, z = (_columns(part, rest) for part in (eigenvalues, sy, y_squared, z))
    return bounds, alphas


def _squared_radius(alpha: Array, weighted_rewards: Array) -> Array:
    # The set is not empty, so this is negative only by rounding, when the set is a single point.
    return np.maximum(1 + alpha * (1 - weighted_rewards), 1e-30)


def _dot(first: Array, second: Array) -> Array:
    """Column by column."""
    return second[:, 0] @ first if second.shape[1] == 1 else np.einsum("dn,dn->n", first, second)


def _columns(array: Array, chosen: Indices) -> Array:
    """The chosen columns, or the single column that all queries share."""
    return array if array.shape[1] == 1 else array.take(chosen, axis=1)
