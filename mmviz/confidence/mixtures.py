"""Distributions N(μ, T) over predictions, and the two terms that each adds to the radius:

R_MM² = misfit + complexity + 2σ² ln(1/δ)
misfit = (μ−r)ᵀ(I + T/σ²)⁻¹(μ−r)        complexity = σ² ln det(I + T/σ²)
"""

from __future__ import annotations

import math
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import numpy as np

from mmviz.confidence.numerics.arrays import matvec, vecmat
from mmviz.confidence.numerics.forecasts import forecasts
from mmviz.confidence.numerics.spectra import semidefinite_root
from mmviz.confidence.plumbing import inputs
from mmviz.confidence.plumbing.inputs import Array, Labels
from mmviz.confidence.summary import Ridge, Summary

SCALE_GRID = 10.0 ** np.arange(-4, 2)  # `ScaleMixture`'s default scales, in units of B²/d


class Mixture:
    """The base of the mixtures. A subclass writes `terms`, and also `start` and `update` if it needs a state.

    The guarantee needs each round's prediction to be chosen before that round's reward is seen, which cannot be checked
    here. As for a `Method`, `vectorised = True` promises that the class's own code takes a batch of runs.

    Examples
    --------
    >>> class Doubled(mv.Mixture):
    ...     def terms(self, summary, state, sigma, c):
    ...         return summary.mixture_terms(sigma, 2 * c)
    >>> round(mv.CMM(sigma=1, B=2, delta=0.05, mixture=Doubled()).fit([[1]], [1]).radius, 2)
    2.88
    """

    def start(self, dimension: int, batch: tuple[int, ...]) -> Any:
        """The state before any round, as for `Method.start`.

        Parameters
        ----------
        dimension : int
        batch : tuple of int

        Returns
        -------
        object
            By default, None.
        """
        return None

    def update(self, state: Any, features: Array, rewards: Array, sigma: float) -> Any:
        """The state after some more rounds, as for `Method.update`.

        Parameters
        ----------
        state : object
        features, rewards : ndarray, shapes (n, d) and (n,)
        sigma : float
            The method's σ.

        Returns
        -------
        object
        """
        return state

    def terms(self, summary: Summary, state: Any, sigma: float, c: float) -> tuple[Array, Array]:
        """The misfit and the complexity. With 2σ² ln(1/δ), they sum to R_MM².

        Parameters
        ----------
        summary : Summary
            Of the rounds so far.
        state : object
            From the last `update`.
        sigma, c : float
            The method's σ, and its default c = B²/d.

        Returns
        -------
        misfit, complexity : float
        """
        raise NotImplementedError(f"{type(self).__name__} must define terms")

    def _floored_terms(self, summary: Summary, state: Any, sigma: float, c: float, delta: float) -> tuple[Array, Array]:
        """Return the misfit and the complexity that go into the radius, which by default are just the `terms`.

        `AdaptiveMixture` overrides this to increase them, because a sorted log can make its `terms` too small.
        """
        return self.terms(summary, state, sigma, c)

    def _expected_labels(self, features: Any, rewards: Any) -> Labels:
        """Return the names that the features must have, if any. A subclass may also check the rows' labels here."""
        return None


@dataclass(frozen=True)
class StandardMixture(Mixture):
    """The default mixture: predictions Φθ with θ ~ N(0, cI), so that μ = 0 and T = cΦΦᵀ.

    Parameters
    ----------
    c : float, optional
        The variance of each coordinate of θ. The default is B²/d. Choose it before seeing the data.

    Examples
    --------
    >>> method = mv.CMM(sigma=1, B=2, delta=0.05, mixture=mv.StandardMixture(c=1))  # the same as c=1
    >>> round(method.fit([[1]], [1]).radius, 2)
    2.68
    """

    c: float | None = None
    vectorised = True
    _ignores_count = True

    def __post_init__(self) -> None:
        if self.c is not None:
            inputs.set_fields(self, c=inputs.variance(self.c, "c"))

    def terms(self, summary: Summary, state: None, sigma: float, c: float) -> tuple[Array, Array]:
        return summary.mixture_terms(sigma, self.c or c)


@dataclass(frozen=True)
class ScaleMixture(Mixture):
    """Standard mixtures averaged over a grid of c, so that the set adapts to the size of θ* and keeps its guarantee.

    R² = −2σ² ln mean_j exp(−R_j²/2σ²), where R_j is the radius for the j-th scale.

    Parameters
    ----------
    scales : sequence of float, optional
        The values of c, chosen before seeing the data. The default is 10ᵏ·B²/d for k = −4, …, 1.

    Examples
    --------
    >>> for mixture in mv.StandardMixture(), mv.ScaleMixture():  # with a B far too large
    ...     print(round(mv.CMM(0.1, 100, 0.01, mixture=mixture).fit(np.eye(5), np.full(5, 0.4)).radius, 2))
    0.84
    0.56
    """

    scales: tuple[float, ...] | None = None
    vectorised = True
    _ignores_count = True

    def __post_init__(self) -> None:
        if self.scales is not None:
            scales = inputs.vector(self.scales, "scales")
            inputs.set_fields(self, scales=tuple(inputs.variance(c, "scales") for c in scales))

    def terms(self, summary: Summary, state: None, sigma: float, c: float) -> tuple[Array, Array]:
        scales = self.scales or SCALE_GRID * c
        terms = np.array([summary.mixture_terms(sigma, scale) for scale in scales])
        misfits = terms[:, 0]
        totals = terms.sum(axis=1)
        # Take −2σ² ln of the mean of exp(−total/2σ²). Subtracting the least total keeps the exponentials in range.
        least = totals.min(axis=0)
        shares = np.exp((least - totals) / (2 * sigma**2))
        total = least - 2 * sigma**2 * np.log(shares.mean(axis=0))
        # Report the misfit that the grid has on average, given the data; the price of averaging is complexity.
        misfit = (shares * misfits).sum(axis=0) / shares.sum(axis=0)
        return misfit, total - misfit


@dataclass(frozen=True, eq=False)
class _Gaussian(Mixture):
    """The base of the mixtures that are given a mean and a covariance. It checks them, and keeps a square root."""

    mean: Any
    covariance: Any
    _root: Array = field(init=False, repr=False)
    _labels: Labels = field(init=False, repr=False)

    def __post_init__(self) -> None:
        mean, covariance, labels = inputs.vector_and_square(self.mean, self.covariance, ("mean", "covariance"))
        root = semidefinite_root(covariance, "covariance")
        inputs.set_fields(self, mean=mean, covariance=covariance, _root=root, _labels=labels)


class PriorMixture(_Gaussian):
    """Predictions Φθ with θ ~ N(θ₀, Σ₀), so that μ = Φθ₀ and T = ΦΣ₀Φᵀ. A poor prior costs width only.

    Parameters
    ----------
    mean : array_like, shape (d,)
        θ₀, a guess at θ* that was made before seeing the data. If it has labels, the features must have the same.
    covariance : array_like, shape (d, d)
        Σ₀, how far off that guess may be. It must be symmetric and positive semidefinite.

    Examples
    --------
    >>> prior = mv.PriorMixture(mean=[0.5, -0.2], covariance=0.01 * np.eye(2))
    >>> round(mv.CMM(0.1, 2.0, 0.01, mixture=prior).fit(np.eye(2), [0.5, -0.2]).radius, 2)
    0.33
    """

    vectorised = True

    def start(self, dimension: int, batch: tuple[int, ...]) -> Summary:
        if dimension != self.mean.size:
            raise ValueError(f"the mixture's mean has {self.mean.size} entries, but features has {dimension}")
        # The state is a summary of the rounds, shifted by θ₀ and whitened by Σ₀.
        return Summary.empty(dimension, batch)

    def update(self, state: Summary, features: Array, rewards: Array, sigma: float) -> Summary:
        # With θ = θ₀ + Lξ and LLᵀ = Σ₀, this is the standard mixture over ξ at c = 1.
        return state.after(features @ self._root, rewards - features @ self.mean)

    def terms(self, summary: Summary, state: Summary, sigma: float, c: float) -> tuple[Array, Array]:
        return state.mixture_terms(sigma, 1.0)

    def _expected_labels(self, features: Any, rewards: Any) -> Labels:
        """Return the labels that the prior came with, which the features must share."""
        return self._labels


class DenseMixture(_Gaussian):
    """Any N(μ, T) over the t predictions, for teaching: it costs O(t³) and serves one `fit`.

    The guarantee needs entry j of `mean`, and row and column j of `covariance` up to the diagonal, to be chosen
    before reward j is seen. That cannot be checked here.

    Parameters
    ----------
    mean : array_like, shape (t,)
        μ, a prediction of each reward.
    covariance : array_like, shape (t, t)
        T, which must be symmetric and positive semidefinite.

    Examples
    --------
    >>> mixture = mv.DenseMixture(mean=[0], covariance=[[1]])
    >>> round(mv.CMM(sigma=1, B=2, delta=0.05, mixture=mixture).fit([[1]], [1]).radius, 2)
    2.68
    """

    def start(self, dimension: int, batch: tuple[int, ...]) -> Array:
        # The state is the rewards so far.
        return np.empty(0)

    def update(self, state: Array, features: Array, rewards: Array, sigma: float) -> Array:
        return np.append(state, rewards)

    def terms(self, summary: Summary, state: Array, sigma: float, c: float) -> tuple[Array, Array]:
        if state.size != self.mean.size:
            raise ValueError(
                f"the DenseMixture's mean covers {self.mean.size} rounds, but rewards has {state.size}; "
                "it serves one fit, not an agent"
            )
        inflated = np.eye(state.size) + self._root @ self._root.T / sigma**2  # I + T/σ²
        errors = state - self.mean
        misfit = errors @ np.linalg.solve(inflated, errors)
        return misfit, sigma**2 * np.linalg.slogdet(inflated).logabsdet

    def _expected_labels(self, features: Any, rewards: Any) -> None:
        """Check the rows' labels against the mixture's, since its entries stand for rounds and not for features."""
        for name, table in ("features", features), ("rewards", rewards):
            if hasattr(table, "iloc"):
                inputs.check_labels(table.index.to_series(), self._labels, f"the rows of {name}")


class _Recursion(NamedTuple):
    """What `AdaptiveMixture` keeps of the rounds, so that it can extend its two terms without forming T."""

    posterior: Ridge
    """The Gaussian process after the rounds so far, as a ridge regression at α = β/c."""
    explained: Array
    """S = Φᵀ(I + T/σ²)⁻¹Φ, with shape (..., d, d)."""
    weighted_errors: Array
    """g = Φᵀ(I + T/σ²)⁻¹(r − μ), with shape (..., d)."""
    misfit: Array
    log_det: Array


@dataclass(frozen=True)
class AdaptiveMixture(Mixture):
    """Predictions that learn: μ_j = m_{j−1}(a_j) and T_ij = k_{j−1}(a_i, a_j) for i ≤ j.

    Here a_j is the action of round j. m_j and k_j are the posterior mean and covariance after j rounds, of a Gaussian
    process with the kernel cφᵀφ′ and the noise variance `beta`. T is never formed, so a round costs O(d²).

    Give the rounds in the order played. In a sorted log the predictions can beat every fixed θ, so the method raises
    the misfit until R_MM² − RSS ≥ σ²(k + 2√(kx) + 2x), where k is the rank of Φ and x = ln(1/δ). For actions that were
    fixed in advance, that radius covers all queries at once, at one t and in any order of the rows (Hsu, Kakade and
    Zhang, 2012).

    Parameters
    ----------
    c : float
        The prior variance of each coordinate of θ.
    beta : float
        The noise variance β that the Gaussian process assumes. A smaller one makes it learn faster.

    Examples
    --------
    >>> for mixture in mv.StandardMixture(c=0.001), mv.AdaptiveMixture(c=0.001, beta=0.001):  # c is far too small
    ...     print(round(mv.CMM(0.1, 2, 0.01, mixture=mixture).fit(np.ones((50, 1)), np.ones(50)).radius, 1))
    2.9
    1.2
    """

    c: float
    beta: float
    vectorised = True

    def __post_init__(self) -> None:
        inputs.set_fields(self, c=inputs.variance(self.c, "c"), beta=inputs.variance(self.beta, "beta"))

    def start(self, dimension: int, batch: tuple[int, ...]) -> _Recursion:
        prior = Summary.empty(dimension, batch).ridge(self.beta / self.c)
        return _Recursion(
            posterior=prior,
            explained=np.zeros((*batch, dimension, dimension)),
            weighted_errors=np.zeros((*batch, dimension)),
            misfit=np.zeros(batch),
            log_det=np.zeros(batch),
        )

    def update(self, state: _Recursion, features: Array, rewards: Array, sigma: float) -> _Recursion:
        # Let L be the Cholesky factor of I + T/σ². The misfit is ‖L⁻¹(r − μ)‖², and ln det comes from L's diagonal.
        # New rounds only add rows to L, so we add a block of them at a time, and keep just the sums S and g.
        for block in forecasts(state.posterior, features, rewards, with_gains=True):
            x = block.features
            # For i ≤ j, T_ij/σ² = x_iᵀu_j, where u_j = (β/σ²)(V + (β/c)I)⁻¹x_j and V is taken before round j.
            u = self.beta / sigma**2 * block.gains
            # Take out of the features and the errors what the earlier rounds already explain.
            fresh = x - u @ state.explained
            surprise = block.errors - matvec(u, state.weighted_errors)
            # Only the lower triangle is read, where the entry for rounds i ≤ j is u_jᵀ(x_i − Su_i).
            factor = np.linalg.cholesky(np.eye(x.shape[-2]) + u @ fresh.mT)
            solved = np.linalg.solve(factor, np.concatenate([fresh, surprise[..., None]], axis=-1))
            whitened_features = solved[..., :-1]
            whitened_errors = solved[..., -1]
            state = _Recursion(
                posterior=block.ridge,
                explained=state.explained + whitened_features.mT @ whitened_features,
                weighted_errors=state.weighted_errors + vecmat(whitened_errors, whitened_features),
                misfit=state.misfit + np.vecdot(whitened_errors, whitened_errors),
                log_det=state.log_det + 2 * np.log(np.linalg.diagonal(factor)).sum(axis=-1),
            )
        return state

    def terms(self, summary: Summary, state: _Recursion, sigma: float, c: float) -> tuple[Array, Array]:
        return state.misfit, sigma**2 * state.log_det

    def _floored_terms(
        self, summary: Summary, state: _Recursion, sigma: float, c: float, delta: float
    ) -> tuple[Array, Array]:
        """Return `terms`, with the misfit raised where need be to the floor that guards against a sorted log."""
        misfit, complexity = self.terms(summary, state, sigma, c)
        # RSS and the rank need a factorisation. The ridge loss and d are no smaller, and are at hand.
        rough_floor = state.posterior.loss + floor_margin(summary.dimension, sigma, delta)
        if np.all(misfit + complexity >= rough_floor):
            return misfit, complexity
        rank = np.count_nonzero(summary.singular, axis=-1)
        floor = summary.rss + floor_margin(rank, sigma, delta)
        return np.maximum(misfit, floor - complexity), complexity


def floor_margin(rank: Any, sigma: float, delta: float) -> Array:
    """Return how far `AdaptiveMixture` keeps its misfit + complexity above RSS: σ²(k + 2√(k ln(1/δ))), for the rank k.

    The rest of its floor, 2σ² ln(1/δ), is the radius's own confidence term.
    """
    return sigma**2 * (rank + 2 * (rank * -math.log(delta)) ** 0.5)
