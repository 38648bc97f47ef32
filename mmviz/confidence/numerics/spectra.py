"""Singular values and eigenvalues, with those at rounding level set to exactly 0."""

from typing import Any, NamedTuple

import numpy as np

from mmviz.confidence.numerics.arrays import matvec, vecmat
from mmviz.confidence.plumbing.inputs import Array

EPSILON = float(np.finfo(float).eps)
BADLY_SCALED = 1e8  # a ratio of the columns' lengths above which the usual SVD loses the short ones
WELL_CONDITIONED = 1e-5  # the least ratio of V's eigenvalues at which they are accurate enough
SMALLEST_EIGENVALUE = 1e-200  # nearer to underflow than this, V has lost digits
INPUT_ROUNDING = 1e-8  # how far a user's matrix may be from symmetric or semidefinite, as a share of its size
EIGENVALUE_MARGIN = 4  # a safety factor on the usual rounding error of an eigenvalue, ε√n times the largest
MAX_SWEEPS = 60
TOO_DIFFERENT = "features has columns too different in size to be factorised; rescale them"


class Spectrum(NamedTuple):
    """The factorisation of the rounds: s, Qᵀ, y and RSS, as `Summary` describes them."""

    singular: Array
    basis: Array
    projected: Array
    rss: Array


def spectrum_of(rows: Array, count: Any, negligible: float) -> Spectrum:
    """Factorise [Φ r] of `count` rounds, or any rows with the same inner products between columns."""
    spectrum = _by_eigenvalues(rows) or _by_singular_values(rows, count, negligible)
    for array in spectrum.singular, spectrum.basis, spectrum.projected:  # users can reach them, and sets share them
        array.flags.writeable = False
    return spectrum


def condense(rows: Array) -> Array:
    """Return at most d+1 rows that stand for all of [Φ r], namely the triangle of its QR factorisation."""
    return np.asarray(np.linalg.qr(rows, mode="r")) if rows.shape[-2] else rows


def _by_eigenvalues(rows: Array) -> Spectrum | None:
    """Factorise the rows through the eigenvalues of V; or return None, if that would be inaccurate.

    This costs a third as much as an SVD, but forming V squares the condition number.
    """
    features = rows[..., :-1]
    rewards = rows[..., -1]
    if features.shape[-2] < features.shape[-1]:
        return None
    values, vectors = _eigen(features.mT @ features)
    if not np.all(values[..., 0] > WELL_CONDITIONED * values[..., -1] + SMALLEST_EIGENVALUE):
        return None
    singular = np.sqrt(values[..., ::-1])
    basis = vectors.mT[..., ::-1, :].copy()
    projected = np.zeros_like(singular)
    residual = rewards
    for _ in range(2):  # the second pass wins back the digits that the first lost
        projected += matvec(basis, vecmat(residual, features)) / singular
        residual = rewards - matvec(features, vecmat(projected / singular, basis))
    return Spectrum(singular, basis, projected, np.vecdot(residual, residual))


def _eigen(gram: Array) -> tuple[Array, Array]:
    """Return rising eigenvalues, and eigenvectors in columns. A diagonal V, as of one-hot features, is only sorted."""
    diagonal = gram.diagonal(axis1=-2, axis2=-1)
    if np.count_nonzero(gram) > np.count_nonzero(diagonal):
        return np.linalg.eigh(gram)
    return np.sort(diagonal), np.eye(gram.shape[-1])[np.argsort(diagonal)].mT


def _by_singular_values(rows: Array, count: Any, negligible: float) -> Spectrum:
    """Factorise the rows by QR and then an SVD, which is accurate even if some directions are barely measured."""
    # Pad the QR triangle of [Φ r] to a square. Its first d rows hold a square that stands for Φ, beside the rewards
    # that go with it. Its last corner is the length of the rest of the rewards, which no θ can explain.
    factor = np.zeros((*rows.shape[:-2], rows.shape[-1], rows.shape[-1]))
    factor[..., : rows.shape[-2], :] = condense(rows)
    left, singular, basis = _svd(factor[..., :-1, :-1], np.max(count), negligible)
    projected = vecmat(factor[..., :-1, -1], left)
    # What the rewards have in a direction that was never measured belongs to the residual.
    is_measured = singular > 0
    unexplained = np.where(is_measured, 0.0, projected)
    rss = factor[..., -1, -1] ** 2 + np.vecdot(unexplained, unexplained)
    return Spectrum(singular, basis, np.where(is_measured, projected, 0.0), rss)


def _svd(triangle: Array, count: int, negligible: float) -> tuple[Array, Array, Array]:
    """Return U, s and Qᵀ of the square QR factor of `count` rows, with each s that may be only rounding set to 0.

    The usual SVD's errors are in proportion to the longest column. If they can exceed `negligible`, and some column is
    far shorter, we use Jacobi's method, whose error in each direction depends only on the columns that make it up.
    """
    left, singular, basis = np.linalg.svd(triangle)
    noise = EPSILON * (triangle.shape[-1] + count**0.5)
    rounding = noise * singular[..., :1]
    if np.any(rounding > negligible):
        sizes = np.linalg.norm(triangle, axis=-2)
        is_far_shorter = BADLY_SCALED * sizes < sizes.max(axis=-1, keepdims=True)
        if np.any((sizes > 0) & is_far_shorter):
            for run in np.ndindex(triangle.shape[:-2]):
                left[run], singular[run], basis[run] = _jacobi_svd(triangle[run])
            rounding = noise * np.linalg.norm(basis * sizes[..., None, :], axis=-1)
    return left, np.where(singular > rounding, singular, 0.0), basis


def _jacobi_svd(square: Array) -> tuple[Array, Array, Array]:
    """Return U, s and Qᵀ by a slower method, accurate however the columns are scaled (Drmač and Veselić, 2008)."""
    try:
        from scipy.linalg.lapack import dgejsv
    except ImportError:  # as in a browser
        return _plain_jacobi_svd(square)

    # LAPACK's options: be accurate for any scaling of the columns (joba), keep tiny columns (jobr), and neither
    # transpose (jobt) nor perturb (jobp) the matrix. It returns s with a separate scale, to avoid overflow.
    singular, left, right, scale, _, failure = dgejsv(square, joba=0, jobr=0, jobt=0, jobp=0)
    if failure:
        raise ValueError(TOO_DIFFERENT)
    return left, singular * (scale[0] / scale[1]), right.T


def _plain_jacobi_svd(square: Array) -> tuple[Array, Array, Array]:
    """Do `_jacobi_svd` without SciPy, at ten times the cost, by rotating pairs of columns until all are orthogonal."""
    size = len(square)
    sizes = np.linalg.norm(square, axis=0)
    columns = square.T.copy()
    basis = np.eye(size)
    places = np.arange(size)
    for _ in range(MAX_SWEEPS):
        before = basis.copy()
        for shift in range(size):
            # Pair the columns i < j with i + j = shift, modulo their number. These pairs share no column, so they can
            # turn at once, and each pair comes up once in a sweep.
            partners = (shift - places) % size
            i = places[places < partners]
            j = partners[places < partners]
            angle = _orthogonalising_angles(columns[i], columns[j])[:, None]
            for rows in columns, basis:
                first, second = rows[i], rows[j]
                rows[i] = np.cos(angle) * first + np.sin(angle) * second
                rows[j] = np.cos(angle) * second - np.sin(angle) * first
        # A column that has cancelled to rounding level would never come to rest.
        columns[np.linalg.norm(columns, axis=1) < EPSILON * np.linalg.norm(basis * sizes, axis=1)] = 0
        if np.array_equal(basis, before):
            # The columns are now those of U·diag(s). QR splits them, and completes U where a column is 0.
            order = np.argsort(-np.linalg.norm(columns, axis=1))
            left, triangle = np.linalg.qr(columns[order].T)
            signs = np.where(triangle.diagonal() < 0, -1, 1)
            return left * signs, abs(triangle.diagonal()), basis[order]
    raise ValueError(TOO_DIFFERENT)


def _orthogonalising_angles(first: Array, second: Array) -> Array:
    """Return the angle that turns each pair of rows orthogonal, which is 0 if they are so already, up to rounding."""
    first_square = np.vecdot(first, first)
    second_square = np.vecdot(second, second)
    product = np.vecdot(first, second)
    is_skew = abs(product) > first.shape[-1] ** 0.5 * EPSILON * np.sqrt(first_square * second_square)
    sign = np.where(first_square < second_square, -1, 1)
    angles = np.arctan2(2 * sign * product, abs(first_square - second_square)) / 2
    return np.where(is_skew, angles, 0.0)


def eigenvalue_rounding(values: Array) -> Array:
    """Return how far off any of these falling eigenvalues may be, from shape (..., n) to (..., 1)."""
    return EIGENVALUE_MARGIN * EPSILON * values.shape[-1] ** 0.5 * values[..., :1]


def semidefinite_spectrum(matrix: Array, name: str) -> tuple[Array, Array]:
    """Check that a user's matrix is semidefinite, and return its falling eigenvalues, and eigenvectors in columns."""
    if np.abs(matrix - matrix.mT).max(initial=0) > INPUT_ROUNDING * np.abs(matrix).max(initial=0):
        raise ValueError(f"{name} must be symmetric")
    values, vectors = np.linalg.eigh(matrix)
    values, vectors = values[..., ::-1], vectors[..., ::-1]
    if np.any(values < -INPUT_ROUNDING * values[..., :1]):
        raise ValueError(f"{name} must be positive semidefinite, but has a negative eigenvalue")
    return np.where(values > eigenvalue_rounding(values), values, 0), vectors


def semidefinite_root(matrix: Array, name: str) -> Array:
    """Return L with LLᵀ = `matrix`. It works on the correlations, lest an entry in small units pass for rounding."""
    units = np.sqrt(abs(np.diag(matrix)))
    units[units == 0] = 1
    values, vectors = semidefinite_spectrum(matrix / np.outer(units, units), name)
    return units[:, None] * vectors * np.sqrt(values)
