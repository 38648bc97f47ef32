"""Small array operations over leading batch axes, which are written `...`."""

from collections.abc import Callable

import numpy as np

from mmviz.confidence.plumbing.inputs import Array


def matvec(matrix: Array, vector: Array) -> Array:
    """Return matrix times vector, from shapes (..., n, d) and (..., d) to (..., n).

    NumPy has its own only from 2.2, which is newer than Colab's.
    """
    return matrix @ vector if vector.ndim == 1 else (matrix @ vector[..., None])[..., 0]


def vecmat(vector: Array, matrix: Array) -> Array:
    """Return vector times matrix, from shapes (..., n) and (..., n, d) to (..., d)."""
    return vector @ matrix if vector.ndim == 1 else (vector[..., None, :] @ matrix)[..., 0, :]


def central_differences(function: Callable[[Array], Array], points: Array, step: float | Array) -> Array:
    """Return the numerical derivatives of `function` at `points` (..., k), on a new last axis of length k."""
    shifts = np.eye(points.shape[-1]) * step
    derivatives = []
    for axis, shift in enumerate(shifts):
        rise = function(points + shift) - function(points - shift)
        derivatives.append(rise / (2 * shift[axis]))
    return np.stack(derivatives, axis=-1)
