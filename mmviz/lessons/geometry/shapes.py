"""Ellipsoids as bare shapes, and the boundary of their overlap."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from mmviz.confidence.plumbing.inputs import Array


class Shape(NamedTuple):
    """The points centre + Σ u_i·semi_axes_i·directions_i with ‖u‖ ≤ 1."""

    centre: Array
    directions: Array
    """Orthonormal, one in each row."""
    semi_axes: Array

    def exit(self, origin: Array, rays: Array) -> Array:
        """The s > 0 at which origin + s·ray leaves, for an `origin` inside and `rays` (..., d)."""
        # In coordinates where the shape is the unit ball, s is the positive root of ‖start + s·step‖² = 1.
        start = (origin - self.centre) @ self.directions.T / self.semi_axes
        step = rays @ self.directions.T / self.semi_axes
        linear = step @ start
        quadratic = np.vecdot(step, step)
        return (np.sqrt(linear**2 + quadratic * max(1 - start @ start, 0)) - linear) / quadratic


def overlap(shapes: Sequence[Shape], origin: Array, rays: Array) -> Array:
    """Where `rays` (..., d) from an `origin` inside every shape meet the boundary of their overlap."""
    first_exits = np.min([shape.exit(origin, rays) for shape in shapes], axis=0)
    return origin + first_exits[..., None] * rays
