"""Two-dimensional outlines of convex sets."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from mmviz.confidence.plumbing.inputs import Array

ELLIPSE_POINTS = 128
TURN = 1e-4  # the angle over which a support function is differenced


class Outline(NamedTuple):
    """A set seen in the plane of two coordinates of θ."""

    points: Array
    """A closed polygon, (n, 2), with its corners on the boundary. An empty set has none."""
    area: float
    label: str
    """"set" when d = 2, else which projection this is."""


def circle(count: int = ELLIPSE_POINTS) -> Array:
    """The closed unit circle, anticlockwise, (count + 1, 2)."""
    angles = 2 * np.pi * (np.arange(count + 1) % count) / count
    return np.column_stack([np.cos(angles), np.sin(angles)])


def ellipse(centre: Array, shape: Array) -> tuple[Array, float]:
    """The outline and area of {centre + shape·u : ‖u‖ ≤ 1}, for `shape` (2, d)."""
    directions, semi_axes, _ = np.linalg.svd(shape, full_matrices=False)
    return centre + (circle() * semi_axes) @ directions.T, float(np.pi * semi_axes.prod())


def convex(farthest: Callable[[Array], Array], rough_shape: Array) -> tuple[Array, float]:
    """The outline and area of a convex set, from its farthest point in each direction, (n, 2) -> (n, 2).

    Each pass pushes every edge outwards along its own normal, so thin sets and corners get their share of points.
    """
    directions, semi_axes, _ = np.linalg.svd(rough_shape, full_matrices=False)
    directions[:, 1] *= np.linalg.det(directions)
    points = farthest((circle(48)[:-1] * semi_axes[::-1] / semi_axes[0]) @ directions.T)
    for _ in range(2):
        edges = np.roll(points, -1, axis=0) - points
        lengths = np.hypot(*edges.T)
        apart = lengths > 1e-7 * lengths.max()
        if not apart.any():
            return points[:2], 0.0
        coarse = points[apart]
        normals = edges[apart, ::-1] * [1, -1] / lengths[apart, None]
        points = np.stack([coarse, farthest(normals)], axis=1).reshape(-1, 2)
    # Archimedes: an arc bulges a third more than the triangle inscribed in it.
    return np.vstack([points, points[:1]]), (4 * polygon_area(points) - polygon_area(coarse)) / 3


def from_support(support: Callable[[Array], Array]) -> tuple[Array, float]:
    """The outline and area of a convex set, from how far it reaches in each direction, (n, 2) -> (n,)."""

    def farthest(directions: Array, frame: Array) -> Array:
        # The support function's gradient, split along and across the direction so that a flat side stays flat.
        along = directions / np.hypot(*directions.T)[:, None]
        across = along[:, ::-1] * [-1, 1]
        reach = support(np.vstack([along, along + TURN * across, along - TURN * across]) @ frame).reshape(3, -1, 1)
        if not np.isfinite(reach).all():
            raise ValueError("the set is unbounded in this plane, so it has no outline")
        return reach[0] * along + (reach[1] - reach[2]) / (2 * TURN) * across

    # Trace it in a frame in which it is about as wide as it is long.
    rough = farthest(circle(16), np.eye(2))
    axes = np.linalg.svd(rough - rough.mean(axis=0), full_matrices=False).Vh
    axes[1] *= np.linalg.det(axes)
    widths = support(axes) + support(-axes)
    if widths.max() <= 0:
        return rough[:2], 0.0
    widths = np.maximum(widths, 1e-9 * widths.max())[:, None]
    points, area = convex(lambda directions: farthest(directions, axes / widths), np.eye(2))
    return points @ (axes * widths), area * float(widths.prod())


def polygon_area(points: Array) -> float:
    x, y = (points - points[0]).T
    return float(abs(x[:-1] @ y[1:] - y[:-1] @ x[1:]) / 2)
