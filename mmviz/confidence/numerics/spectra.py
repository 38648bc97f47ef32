"""Singular values and eigenvalues, with those at rounding level set to exactly 0."""

from typing import Any, NamedTuple

import numpy as np

from mmviz.confidence.numerics.arrays import matvec, vecmat
from mmviz.confidence.plumbing.inputs import Array

EPSILON = float(np.finfo(float).eps)
BADLY_SCALED, WELL_CONDITIONED = 1e8, 1e-5
MAX_SWEEPS = 60
TOO_DIFFERENT = "features has columns too different in size to be factorised; rescale them"


class Spectrum(NamedTuple):
    """s, Qᵀ, y and RSS, as `Summary` describes them."""

    singular: Array
    basis: Array
    projected: Array
    rss: Array


def spectrum_of(rows: Array, count: Any, negligible: float) -> Spectrum:
    """From [Φ r] of `count` rounds, or any rows with the same inner products between columns."""
    spectrum = _by_eigenvalues(rows) or _by_singular_values(rows, count, negligible)
    for array in spectrum[:3]:  # users can reach them, and sets share them
        array.flags.writeable = False
    return spectrum


def condense(rows: Array) -> Array:
    """At most d+1 rows that stand for all of [Φ r]: the triangle of its QR factorisation."""
    return np.asarray(np.linalg.qr(rows, mode="r")) if rows.shape[-2] else rows


def _by_eigenvalues(rows: Array) -> Spectrum | None:
    """This costs a third as much, but V squares the condition number, so it gives None unless that is small."""
    features, rewards = rows[..., :-1], rows[..., -1]
    if features.shape[-2] < features.shape[-1]:
        return None
    values, vectors = _eigen(features.mT @ features)
    if not np.all(values[..., 0] > WELL_CONDITIONED * values[..., -1] + 1e-200):
        return None
    singular, basis = np.sqrt(values[..., ::-1]), vectors.mT[..., ::-1, :].copy()
    projected, residual = np.zeros_like(singular), rewards
    for _ in range(2):  # the second pass wins back the digits that the first lost
        projected += matvec(basis, vecmat(residual, features)) / singular
        residual = rewards - matvec(features, vecmat(projected / singular, basis))
    return Spectrum(singular, basis, projected, np.vecdot(residual, residual))


def _eigen(gram: Array) -> tuple[Array, Array]:
    """Rising eigenvalues, and eigenvectors in columns. One-hot features make V diagonal, which leaves only a sort."""
    diagonal = gram.diagonal(axis1=-2, axis2=-1)
    if np.count_nonzero(gram) > np.count_nonzero(diagonal):
        return np.linalg.eigh(gram)
    return np.sort(diagonal), np.eye(gram.shape[-1])[np.argsort(diagonal)].mT


def _by_singular_values(rows: Array, count: Any, negligible: float) -> Spectrum:
    factor = np.zeros((*rows.shape[:-2], rows.shape[-1], rows.shape[-1]))
    factor[..., : rows.shape[-2], :] = condense(rows)
    left, singular, basis = _svd(factor[..., :-1, :-1], np.max(count), negligible)
    projected, measured = vecmat(factor[..., :-1, -1], left), singular > 0
    unexplained = projected * ~measured
    return Spectrum(
        singular, basis, projected * measured, factor[..., -1, -1] ** 2 + np.vecdot(unexplained, unexplained)
    )


def _svd(triangle: Array, count: int, negligible: float) -> tuple[Array, Array, Array]:
    """U, s and Qᵀ of the square QR factor of `count` rows. An error in s below `negligible` does not matter."""
    left, singular, basis = np.linalg.svd(triangle)
    noise = EPSILON * (triangle.shape[-1] + count**0.5)
    rounding = noise * singular[..., :1]
    if np.any(rounding > negligible):
        sizes = np.linalg.norm(triangle, axis=-2)
        if np.any((sizes > 0) & (BADLY_SCALED * sizes < sizes.max(axis=-1, keepdims=True))):
            for run in np.ndindex(triangle.shape[:-2]):
                left[run], singular[run], basis[run] = _jacobi_svd(triangle[run])
            rounding = noise * np.linalg.norm(basis * sizes[..., None, :], axis=-1)
    return left, singular * (singular > rounding), basis


def _jacobi_svd(square: Array) -> tuple[Array, Array, Array]:
    """Slower, but each singular value is accurate however the columns are scaled (Drmač and Veselić, 2008)."""
    try:
        from scipy.linalg.lapack import dgejsv
    except ImportError:  # as in a browser
        return _plain_jacobi_svd(square)

    singular, left, right, scale, _, failure = dgejsv(square, joba=0, jobr=0, jobt=0, jobp=0)
    if failure:
        raise ValueError(TOO_DIFFERENT)
    return left, singular * (scale[0] / scale[1]), right.T


def _plain_jacobi_svd(square: Array) -> tuple[Array, Array, Array]:
    """The same in NumPy, at ten times the cost: rotate pairs of columns until all are orthogonal."""
    size, sizes = len(square), np.linalg.norm(square, axis=0)
    columns, basis, places = square.T.copy(), np.eye(size), np.arange(size)
    for _ in range(MAX_SWEEPS):
        before = basis.copy()
        for shift in range(size):
            partners = (shift - places) % size
            i, j = places[places < partners], partners[places < partners]
            ii, jj, ij = (np.vecdot(columns[a], columns[b]) for a, b in [(i, i), (j, j), (i, j)])
            is_skew = abs(ij) > size**0.5 * EPSILON * np.sqrt(ii * jj)
            angle = np.arctan2(np.where(ii < jj, -2, 2) * ij, abs(ii - jj))[:, None] / 2 * is_skew[:, None]
            for rows in columns, basis:
                first, second = rows[i], rows[j]
                rows[i] = np.cos(angle) * first + np.sin(angle) * second
                rows[j] = np.cos(angle) * second - np.sin(angle) * first
        # A column that has cancelled to rounding level would never come to rest.
        columns[np.linalg.norm(columns, axis=1) < EPSILON * np.linalg.norm(basis * sizes, axis=1)] = 0
        if np.array_equal(basis, before):
            order = np.argsort(-np.linalg.norm(columns, axis=1))
            left, triangle = np.linalg.qr(columns[order].T)
            return left * np.where(triangle.diagonal() < 0, -1, 1), abs(triangle.diagonal()), basis[order]
    raise ValueError(TOO_DIFFERENT)


def eigenvalue_rounding(values: Array) -> Array:
    """How far off each of these falling eigenvalues may be, (..., n) -> (..., 1)."""
    return 4 * EPSILON * values.shape[-1] ** 0.5 * values[..., :1]


def semidefinite_spectrum(matrix: Array, name: str) -> tuple[Array, Array]:
    """Falling eigenvalues, and eigenvectors in columns."""
    if np.abs(matrix - matrix.mT).max(initial=0) > 1e-8 * np.abs(matrix).max(initial=0):
        raise ValueError(f"{name} must be symmetric")
    values, vectors = np.linalg.eigh(matrix)
    values, vectors = values[..., ::-1], vectors[..., ::-1]
    if np.any(values < -1e-8 * values[..., :1]):
        raise ValueError(f"{name} must be positive semidefinite, but has a negative eigenvalue")
    return np.where(values > eigenvalue_rounding(values), values, 0), vectors


def semidefinite_root(matrix: Array, name: str) -> Array:
    """L with LLᵀ = `matrix`, by way of the correlations, so that an entry in small units is not taken for rounding."""
    units = np.sqrt(abs(np.diag(matrix)))
    units[units == 0] = 1
    values, vectors = semidefinite_spectrum(matrix / np.outer(units, units), name)
    return units[:, None] * vectors * np.sqrt(values)
