"""Two-dimensional outlines of convex sets."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from mmviz.confidence.plumbing.inputs import Array

ELLIPSE_POINTS = 128
TURN = 1e-4  # the angle over which a support function is differenced
FIRST_POINTS = 48  # of a convex outline; each refinement doubles them
REFINEMENTS = 2
ROUGH_POINTS = 16  # enough to see which way a set is long
SHORTEST_EDGE = 1e-7  # as a share of the longest; the ends of a shorter one are the same corner
THINNEST = 1e-9  # a set's width, as a share of its length


class Outline(NamedTuple):
    """A set seen in the plane of two coordinates of θ."""

    points: Array
    """A closed polygon, (n, 2), with its corners on the boundary. An empty set has none."""
    area: float
    label: str
    """"set" when d = 2, else which projection this is."""


def circle(count: int = ELLIPSE_POINTS) -> Array:
    """Return the unit circle as a closed polygon that runs anticlockwise, with shape (count + 1, 2)."""
    angles = 2 * np.pi * (np.arange(count + 1) % count) / count
    return np.column_stack([np.cos(angles), np.sin(angles)])


def ellipse(centre: Array, shape: Array) -> tuple[Array, float]:
    """Return the outline and the area of {centre + shape·u : ‖u‖ ≤ 1}, for a `shape` of size (2, d)."""
    directions, semi_axes, _ = np.linalg.svd(shape, full_matrices=False)
    return centre + (circle() * semi_axes) @ directions.T, float(np.pi * semi_axes.prod())


def convex(farthest: Callable[[Array], Array], rough_shape: Array) -> tuple[Array, float]:
    """Return the outline and the area of a convex set, given its `farthest` point in each direction (n, 2).

    `rough_shape` is an ellipse, as for `ellipse`, that is stretched about as the set is. It spreads the first points.

    Each pass pushes every edge outwards along its own normal, so thin sets and corners get their share of points.
    """
    directions, semi_axes, _ = np.linalg.svd(rough_shape, full_matrices=False)
    directions[:, 1] *= np.linalg.det(directions)  # a rotation, so that the outline runs anticlockwise
    # An ellipse with the semi-axes a and b has the normal (b cos φ, a sin φ) at its point (a cos φ, b sin φ).
    rough_normals = circle(FIRST_POINTS)[:-1] * semi_axes[::-1] / semi_axes[0]
    points = farthest(rough_normals @ directions.T)
    for _ in range(REFINEMENTS):
        edges = np.roll(points, -1, axis=0) - points
        lengths = np.hypot(*edges.T)
        apart = lengths > SHORTEST_EDGE * lengths.max()
        if not apart.any():
            return points[:2], 0.0
        coarse = points[apart]
        normals = edges[apart, ::-1] * [1, -1] / lengths[apart, None]  # a quarter turn clockwise points outwards
        points = np.stack([coarse, farthest(normals)], axis=1).reshape(-1, 2)  # old and new points take turns
    # The last pass put a triangle on each edge. A parabolic arc holds 4/3 of its triangle's area (Archimedes), so the
    # set's area is about coarse + 4/3·(fine − coarse).
    return np.vstack([points, points[:1]]), (4 * polygon_area(points) - polygon_area(coarse)) / 3


def from_support(support: Callable[[Array], Array]) -> tuple[Array, float]:
    """Return the outline and the area of a convex set, given how far it reaches in each direction (n, 2).

    That reach is called the set's support function, and its gradient is the set's farthest point in the direction.
    """

    def farthest(directions: Array, frame: Array) -> Array:
        """Return the set's farthest point in each direction, in the coordinates `frame`·θ.

        Its distance along the direction is the reach itself, so a flat side stays flat. Its distance across is how
        fast the reach changes as the direction turns.
        """
        along = directions / np.hypot(*directions.T)[:, None]
        across = along[:, ::-1] * [-1, 1]
        reach = support(np.vstack([along, along + TURN * across, along - TURN * across]) @ frame).reshape(3, -1, 1)
        if not np.isfinite(reach).all():
            raise ValueError("the set is unbounded in this plane, so it has no outline")
        ahead, turned_left, turned_right = reach
        return ahead * along + (turned_left - turned_right) / (2 * TURN) * across

    # A thin set is hard to trace. So find its axes roughly, trace it in units of its width along each, and scale back.
    rough = farthest(circle(ROUGH_POINTS), np.eye(2))
    axes = np.linalg.svd(rough - rough.mean(axis=0), full_matrices=False).Vh
    axes[1] *= np.linalg.det(axes)
    widths = support(axes) + support(-axes)
    if widths.max() <= 0:
        return rough[:2], 0.0
    widths = np.maximum(widths, THINNEST * widths.max())[:, None]
    points, area = convex(lambda directions: farthest(directions, axes / widths), np.eye(2))
    return points @ (axes * widths), area * float(widths.prod())


def polygon_area(points: Array) -> float:
    """Return the area inside the corners (n, 2), by the shoelace formula."""
    x, y = (points - points[0]).T
    return float(abs(x[:-1] @ y[1:] - y[:-1] @ x[1:]) / 2)
