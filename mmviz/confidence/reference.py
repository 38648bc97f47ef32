"""The formulas as the lessons write them: short, slow, and the yardstick for the fast code.

They use dense matrices and take no care over rounding, so use them on small, well-scaled examples.

Examples
--------
>>> features, rewards = np.array([[1.0, 0.0], [0.0, 1.0]]), np.array([0.5, -0.2])
>>> radius = mv.reference.mixture_radius(rewards, np.zeros(2), 2 * features @ features.T, sigma=0.1, delta=0.01)
>>> round(mv.reference.exact_ucb(features, rewards, [1, 0], radius, B=2.0), 2)
0.95
"""

from __future__ import annotations

import contextlib

import numpy as np
from numpy.typing import ArrayLike

from mmviz.confidence.double_ellipsoid import DoubleEllipsoid
from mmviz.confidence.numerics.spectra import condense
from mmviz.confidence.plumbing import inputs
from mmviz.confidence.plumbing.inputs import Array
from mmviz.confidence.sets import EmptySetError
from mmviz.confidence.summary import Summary

__all__ = ["amm_radius", "cvxpy_ucb", "exact_ucb", "mixture_radius", "oful_radius"]


def mixture_radius(rewards: ArrayLike, mean: ArrayLike, covariance: ArrayLike, sigma: float, delta: float) -> float:
    """R_MM, where R_MM² = (μ−r)ᵀ(I + T/σ²)⁻¹(μ−r) + σ² ln det(I + T/σ²) + 2σ² ln(1/δ).

    Parameters
    ----------
    rewards : array_like, shape (t,)
    mean, covariance : array_like, shapes (t,) and (t, t)
        The mixture's μ and T. The standard mixture has μ = 0 and T = cΦΦᵀ.
    sigma, delta : float

    Returns
    -------
    float

    Examples
    --------
    >>> round(mv.reference.mixture_radius([1], [0], [[1]], sigma=1, delta=0.05), 3)
    2.68
    """
    r, mu, T = _checked_mixture(rewards, mean, covariance)
    sigma, delta = inputs.positive(sigma, "sigma"), inputs.probability(delta, "delta")

    inflated = np.eye(len(r)) + T / sigma**2
    misfit = (mu - r) @ np.linalg.solve(inflated, mu - r)
    complexity = sigma**2 * np.linalg.slogdet(inflated).logabsdet
    confidence = 2 * sigma**2 * np.log(1 / delta)
    return float(np.sqrt(misfit + complexity + confidence))


def amm_radius(features: ArrayLike, rewards: ArrayLike, radius: float, B: float, alpha: float) -> float:
    """R_AMM, where R_AMM² = R_MM² + αB² − min_θ(‖Φθ−r‖² + α‖θ‖²). A negative square raises `EmptySetError`.

    Parameters
    ----------
    features, rewards : array_like, shapes (t, d) and (t,)
    radius : float
        R_MM.
    B, alpha : float

    Returns
    -------
    float

    Examples
    --------
    >>> round(mv.reference.amm_radius([[1]], [1], radius=2.68, B=2, alpha=1), 3)
    3.268
    """
    Phi, r, radius, B = _checked_set(features, rewards, radius, B)
    alpha = inputs.variance(alpha, "alpha")

    centre = np.linalg.solve(Phi.T @ Phi + alpha * np.eye(Phi.shape[1]), Phi.T @ r)
    ridge_loss = np.sum((Phi @ centre - r) ** 2) + alpha * np.sum(centre**2)
    squared_radius = radius**2 + alpha * B**2 - ridge_loss
    if squared_radius < 0:
        raise EmptySetError
    return float(np.sqrt(squared_radius))


def oful_radius(features: ArrayLike, sigma: float, B: float, delta: float, alpha: float) -> float:
    """R_OFUL = σ√(ln det(I + V/α) + 2 ln(1/δ)) + √α·B.

    Parameters
    ----------
    features : array_like, shape (t, d)
    sigma, B, delta, alpha : float

    Returns
    -------
    float

    Examples
    --------
    >>> round(mv.reference.oful_radius([[1]], sigma=1, B=2, delta=0.05, alpha=1), 3)
    4.585
    """
    Phi, sigma, B = inputs.matrix(features, "features"), inputs.positive(sigma, "sigma"), inputs.positive(B, "B")
    delta, alpha = inputs.probability(delta, "delta"), inputs.variance(alpha, "alpha")

    log_det = np.linalg.slogdet(np.eye(Phi.shape[1]) + Phi.T @ Phi / alpha).logabsdet
    return float(sigma * np.sqrt(log_det + 2 * np.log(1 / delta)) + np.sqrt(alpha) * B)


def exact_ucb(features: ArrayLike, rewards: ArrayLike, query: ArrayLike, radius: float, B: float) -> float:
    """CMM's bound as the least of AMM's bounds, by bisection on α.

    The best α is the one at which the point of AMM's ellipsoid that attains its bound has norm B.

    Parameters
    ----------
    features, rewards : array_like, shapes (t, d) and (t,)
    query : array_like, shape (d,)
    radius : float
        R_MM.
    B : float

    Returns
    -------
    float
        max xᵀθ subject to ‖Φθ−r‖ ≤ R_MM and ‖θ‖ ≤ B, for the query x.

    Examples
    --------
    >>> round(mv.reference.exact_ucb([[1]], [1], [-1], radius=2.68, B=2), 3)
    1.68
    """
    Phi, r, radius, B = _checked_set(features, rewards, radius, B)
    x = inputs.vector(query, "query", Phi.shape[1], inputs.labels_of(features))

    even_alpha = (radius / B) ** 2  # gives the two constraints the same weight
    reach = 1e10  # the best α is sought up to this many times below and above it
    low, high = even_alpha / reach, even_alpha * reach
    for _ in range(50):  # each step halves the interval for ln α
        alpha = np.sqrt(low * high)
        inverse = np.linalg.inv(Phi.T @ Phi + alpha * np.eye(len(x)))
        centre = inverse @ Phi.T @ r
        spread = np.sqrt(x @ inverse @ x) or 1  # 0 only for the query 0
        theta = centre + amm_radius(Phi, r, radius, B, alpha) * inverse @ x / spread
        if np.linalg.norm(theta) > B:
            low = alpha  # θ is outside the ball, so the ball needs more weight
        else:
            high = alpha
    return float(x @ theta)


def cvxpy_ucb(features: ArrayLike, rewards: ArrayLike, queries: ArrayLike, radius: float, B: float) -> Array:
    """CMM's bound as the cone program that defines it, solved by cvxpy and Clarabel.

    Parameters
    ----------
    features, rewards : array_like, shapes (t, d) and (t,)
        The rounds, Φ and r.
    queries : array_like, shape (n, d)
        A row x for each bound.
    radius : float
        R_MM, as in the `radius` of CMM's set.
    B : float
        The bound on ‖θ‖.

    Returns
    -------
    ndarray, shape (n,)
        max xᵀθ subject to ‖Φθ−r‖ ≤ R_MM and ‖θ‖ ≤ B. An empty set raises `EmptySetError`.

    Examples
    --------
    >>> mv.cvxpy_ucb([[1]], [1], [[1], [-1]], radius=2.68, B=2).round(3)
    array([2.  , 1.68])
    """
    import cvxpy as cp

    Phi, r, radius, B = _checked_set(features, rewards, radius, B)
    inputs.check_labels(queries, inputs.labels_of(features), "queries")
    rows = inputs.matrix(queries, "queries", Phi.shape[1])
    # A cone solver cannot tell a barely empty set from a barely non-empty one.
    if DoubleEllipsoid(Summary.of(Phi, r), {"radius": radius**2}, B).is_empty:
        raise EmptySetError

    # The triangular factor of [Φ r] has the same residual norm for every θ, in at most d+1 rows.
    factor = condense(np.vstack([np.column_stack([Phi, r]), np.zeros(Phi.shape[1] + 1)]))
    # Solve for θ/B along unit queries, so that the solver's tolerances do not depend on the data's units.
    theta, query = cp.Variable(Phi.shape[1]), cp.Parameter(Phi.shape[1])
    fits_the_data = cp.norm(factor[:, :-1] * (B / radius) @ theta - factor[:, -1] / radius) <= 1
    program = cp.Problem(cp.Maximize(query @ theta), [fits_the_data, cp.norm(theta) <= 1])

    def bound(x: Array) -> float:
        length = float(np.linalg.norm(x))
        query.value = x / (length or 1)
        with contextlib.suppress(cp.SolverError):
            if np.isfinite(value := program.solve(solver=cp.CLARABEL)):
                return B * length * value
        raise ValueError("cvxpy failed, as it can when the set is nearly empty or badly scaled; use CMM's own ucb")

    return np.array([bound(x) for x in rows])


def _checked_set(features: ArrayLike, rewards: ArrayLike, radius: float, B: float) -> tuple[Array, Array, float, float]:
    """Check the arguments that define CMM's set, and return them as Φ, r, R_MM and B."""
    return *inputs.finite_rounds(features, rewards), inputs.positive(radius, "radius"), inputs.positive(B, "B")


def _checked_mixture(rewards: ArrayLike, mean: ArrayLike, covariance: ArrayLike) -> tuple[Array, Array, Array]:
    """Check that a mixture's mean and covariance have an entry for each reward, and return r, μ and T."""
    mu, T, labels = inputs.vector_and_square(mean, covariance, ("mean", "covariance"))
    inputs.check_labels(rewards, labels, "rewards")
    r = inputs.finite(rewards, "rewards")
    if r.shape != mu.shape:
        raise ValueError(f"rewards must have shape {mu.shape}, as mean has, not {r.shape}")
    return r, mu, T
