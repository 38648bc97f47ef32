"""What the sets need to know of the rounds, in O(d²) numbers however many there were.

Every array may have leading batch axes, written `...`, with one entry for each run of a simulation.
"""

from __future__ import annotations

import math
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any, NamedTuple, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray

from mmviz.confidence.numerics.arrays import matvec, vecmat
from mmviz.confidence.numerics.spectra import Spectrum, condense, spectrum_of
from mmviz.confidence.plumbing import inputs
from mmviz.confidence.plumbing.inputs import Array

ROWS_PER_BLOCK = 1024
ROWS_PER_FEATURE = 16  # a block has at least this many, so that condensing it is worth the cost
SPARE_ROWS = 64  # how many rows may pile up before they are condensed
# In ln det. A larger update loses over six digits, so that regression starts again from the rows.
LARGEST_SAFE_GAIN = 28


class Ridge(NamedTuple):
    """The ridge regression min_θ ‖Φθ−r‖² + α‖θ‖²."""

    centre: Array
    """θ̂_α, (..., d)."""
    root: Array
    """W with WᵀW = (V+αI)⁻¹, (..., d, d)."""
    log_det: Array
    """ln det(I + V/α)."""
    loss: Array
    """The minimum."""

    def predict(self, queries: Array) -> Array:
        """Return the estimate xᵀθ̂_α of each query's mean reward, from shape (..., n, d) to (..., n)."""
        return self.centre @ queries.T if queries.ndim == 2 else matvec(queries, self.centre)

    def spread(self, queries: Array) -> Array:
        """Return each query's uncertainty, ‖x‖ in the norm of (V+αI)⁻¹, from shape (..., n, d) to (..., n)."""
        whitened = self.root @ queries.mT
        return np.sqrt(np.einsum("...dn,...dn->...n", whitened, whitened))

    def solve(self, queries: Array) -> Array:
        """Return (V+αI)⁻¹x for each query x, in the shape (..., n, d) of the queries."""
        return queries @ self.root.mT @ self.root

    def after(self, feature: Array, reward: Array) -> Ridge:
        """Return the regression with one more round, at a cost of O(d²).

        This is Potter's update of the root W, which loses half as many digits as an update of the inverse itself.
        """
        whitened = matvec(self.root, feature)
        growth = 1 + np.vecdot(whitened, whitened)  # the factor by which det(V+αI) grows
        gain = vecmat(whitened, self.root)  # (V+αI)⁻¹φ
        error = reward - np.vecdot(feature, self.centre)
        step = error / growth
        # The new (V+αI)⁻¹ is the old one less gain·gainᵀ/growth, and W − shrink·gainᵀ is a root of that.
        shrink = whitened / (growth + growth**0.5)[..., None]
        return Ridge(
            self.centre + gain * step[..., None],
            self.root - shrink[..., :, None] * gain[..., None, :],
            self.log_det + np.log(growth),
            self.loss + error * step,
        )


@dataclass(eq=False, repr=False)
class Summary:
    """What least squares needs to know about a log, in O(d²) numbers however long the log is.

    Let Φ = U diag(s) Qᵀ be the singular value decomposition of the features, let y = Uᵀr, and let RSS be the least
    squared error of any θ. The squared error of every θ is then ‖Φθ−r‖² = ‖s·(Qᵀθ) − y‖² + RSS.

    Make one with `Summary.of`. It does not depend on the order of the rounds, and never changes. The factorisation
    costs O(d³) and is made on first use; after that, each value of α or c costs O(d).

    Attributes
    ----------
    count : int
        t, the number of rounds.

    Examples
    --------
    >>> summary = mv.Summary.of([[2, 0], [0, 1], [0, 0]], [1, 1, 3])
    >>> summary.singular, summary.least_squares, float(summary.rss)
    (array([2., 1.]), array([0.5, 1. ]), 9.0)
    """

    count: Any
    # ‖Φθ−r‖² depends only on the inner products between the columns of [Φ r], so fewer rows can stand for the log.
    _blocks: tuple[Array, ...]  # such rows, in blocks that are stacked only when they are needed
    _height: int = 0  # how many rows those are
    _negligible: float = 0.0  # an error in s of this size does not matter
    _spectrum: Spectrum | None = None
    # Ridge regressions by their α. Updating one costs O(d²), where making it afresh costs O(d³).
    _inherited_ridges: dict[float, Ridge] = field(default_factory=dict)  # updated from the summary before this one
    _requested_ridges: dict[float, Ridge] = field(default_factory=dict)  # used by callers, so `after` will update them

    @classmethod
    def of(cls, features: ArrayLike, rewards: ArrayLike, negligible: float = 0.0) -> Summary:
        """Summarise a log, in one pass and bounded memory.

        Parameters
        ----------
        features, rewards : array_like, shapes (t, d) and (t,)
        negligible : float
            An error in s that does not matter. It can spare badly scaled features a slower factorisation.

        Returns
        -------
        Summary

        Examples
        --------
        >>> mv.Summary.of(np.eye(3), [1, 2, 3]).rank
        3
        """
        table, column = inputs.rounds_of(features, rewards)
        summary = cls.empty(table.shape[1], (), negligible)
        for block in checked_blocks(table, column):
            summary = summary.after(*block)
        return summary

    @classmethod
    def empty(cls, dimension: int, batch: tuple[int, ...] = (), negligible: float = 0.0) -> Self:
        """The summary of no rounds.

        Parameters
        ----------
        dimension : int
        batch : tuple of int
            The shape of a batch of runs. Every array then has these axes first.
        negligible : float
            As for `of`.

        Returns
        -------
        Summary
        """
        no_rows = np.empty((*batch, 0, dimension + 1))
        return cls(count=0, _blocks=(no_rows,), _negligible=negligible)

    @classmethod
    def _from_spectrum(cls, singular: Array, basis: Array, projected: Array, rss: Array, count: int) -> Self:
        """Return a summary from its factorisation alone. It has no rows, so it can take no more rounds."""
        return cls(count, (), _spectrum=Spectrum(singular, basis, projected, rss))

    def after(self, features: Array, rewards: Array) -> Summary:
        """The summary with some more rounds, at a cost that does not grow with t.

        Parameters
        ----------
        features, rewards : ndarray, shapes (n, d) and (n,)
            Finite floats, such as a method's `update` is given. They are not checked again.

        Returns
        -------
        Summary

        Raises
        ------
        ValueError
            If this summary is of a kernel's set, or of a part of `Combined` or `Bernstein` that weights the rounds.

        Examples
        --------
        >>> mv.Summary.of([[1]], [1]).after(np.ones((1, 1)), np.array([2.0])).least_squares
        array([1.5])
        """
        if not self._blocks:
            raise ValueError(
                "this summary cannot take more rounds, because its set has weighted the earlier ones or put them in a "
                "kernel's space; start from Summary.of(features, rewards), or update an agent"
            )
        count, dimension = features.shape[-2:]
        # After more than d rounds, a new factorisation is cheaper than an update for each.
        ridges = self._updated_ridges(features, rewards) if count <= dimension else {}
        height = self._height
        blocks = self._blocks if height else ()  # an empty summary's block only records the shape
        # Condensing the rows costs O(d³), so we wait until many have piled up.
        if height > dimension + max(dimension, SPARE_ROWS):
            blocks = (condense(self._rows),)
            height = dimension + 1
        latest = np.concatenate([features, rewards[..., None]], axis=-1, dtype=float)
        return Summary(
            self.count + count, (*blocks, latest), height + count, self._negligible, _inherited_ridges=ridges
        )

    def _updated_ridges(self, features: Array, rewards: Array) -> dict[float, Ridge]:
        """Return the regressions that are in use after more rounds, less any whose update would lose many digits."""
        count = features.shape[-2]
        # If nobody asked this summary for any, as when two updates come in a row, those asked for earlier stay in use.
        in_use = self._requested_ridges or self._inherited_ridges
        updated = {}
        for alpha, ridge in in_use.items():
            newer = ridge
            for j in range(count):
                newer = newer.after(features[..., j, :], rewards[..., j])
            is_safe = newer.log_det - ridge.log_det <= LARGEST_SAFE_GAIN * count
            if is_safe.all() if is_safe.ndim else is_safe:  # `all` is slow for a single run
                updated[alpha] = newer
        return updated

    def __setstate__(self, state: dict[str, Any]) -> None:
        """Load a pickled summary, in which release 0.3.0 gave the two caches of regressions other names."""
        new_names = {"_carried": "_inherited_ridges", "_asked": "_requested_ridges"}
        for name, value in state.items():
            setattr(self, new_names.get(name, name), value)

    @property
    def _rows(self) -> Array:
        """One array of rows whose columns have the same inner products as those of [Φ r]."""
        if len(self._blocks) > 1:
            self._blocks = (np.concatenate(self._blocks, axis=-2),)
        return self._blocks[0]

    def _factorised(self) -> Spectrum:
        """Return s, Qᵀ, y and RSS, which are computed on the first call and then kept."""
        if self._spectrum is None:
            self._spectrum = spectrum_of(self._rows, self.count, self._negligible)
        return self._spectrum

    @property
    def singular(self) -> Array:
        """s, shape (d,), largest first; exactly 0 in directions that the rounds never measured."""
        return self._factorised().singular

    @property
    def basis(self) -> Array:
        """Qᵀ, shape (d, d), with a direction in each row."""
        return self._factorised().basis

    @property
    def projected(self) -> Array:
        """y = Uᵀr, shape (d,): the rewards' coordinate for each direction of `basis`, or 0 if that is not measured."""
        return self._factorised().projected

    @property
    def rss(self) -> Array:
        """The residual sum of squares of least squares."""
        return self._factorised().rss

    @property
    def dimension(self) -> int:
        """The number of features, d."""
        return self._blocks[0].shape[-1] - 1 if self._blocks else self.singular.shape[-1]

    @property
    def rank(self) -> int:
        """How many directions the rounds have measured."""
        return int(np.count_nonzero(self.singular))

    @property
    def least_squares(self) -> Array:
        """Φ†r, the shortest θ with the least squared error."""
        singular, basis, projected, _ = self._factorised()
        return vecmat(projected / np.where(singular > 0, singular, 1), basis)

    def excess_error(self, theta: Array) -> Array:
        """‖Φθ−r‖² − RSS.

        Parameters
        ----------
        theta : ndarray, shape (d,) or (n, d)

        Returns
        -------
        float, or ndarray of shape (n,)

        Examples
        --------
        >>> float(mv.Summary.of([[2]], [1]).excess_error(np.array([2.0])))
        9.0
        """
        singular, basis, projected, _ = self._factorised()
        residual = singular * matvec(basis, theta) - projected
        return np.vecdot(residual, residual)

    def ridge(self, alpha: Any) -> Ridge:
        """The ridge regression min_θ ‖Φθ−r‖² + α‖θ‖². In a live run, an α that stays the same costs O(d²) a round.

        Parameters
        ----------
        alpha : float or ndarray of shape (n,)
            α > 0. An array gives each part of the result a first axis of length n.

        Returns
        -------
        Ridge
            `centre`, θ̂_α; `root`, a matrix W with WᵀW = (V+αI)⁻¹; `log_det`, ln det(I + V/α); and `loss`, the minimum.

        Examples
        --------
        >>> mv.Summary.of([[1]], [1]).ridge(np.array([1, 3])).centre
        array([[0.5 ],
               [0.25]])
        """
        is_single_alpha = isinstance(alpha, float)
        ridge = self._inherited_ridges.get(alpha) if is_single_alpha else None
        if ridge is None:
            singular, basis, projected, _ = self._factorised()
            weight = 1 / (singular**2 + np.asarray(alpha)[..., None])
            loss, log_det = self.ridge_terms(alpha)
            centre = vecmat(weight * singular * projected, basis)
            root = weight[..., None] ** 0.5 * basis
            ridge = Ridge(centre, root, log_det, loss)
        if is_single_alpha:
            self._requested_ridges[alpha] = ridge
        return ridge

    def ridge_terms(self, alpha: Any) -> tuple[Array, Array]:
        """The `loss` and the `log_det` of `ridge`, without the cost of the rest.

        Parameters
        ----------
        alpha : float or array_like of shape (n,)

        Returns
        -------
        loss, log_det : float, or ndarray of shape (n,)

        Examples
        --------
        >>> mv.Summary.of([[1]], [1]).ridge_terms([1, 3])[0]
        array([0.5 , 0.75])
        """
        # In a live run, a regression that is kept up to date can answer without a factorisation.
        if self._spectrum is None and isinstance(alpha, float):
            ridge = self.ridge(alpha)
            return ridge.loss, ridge.log_det
        singular, _, projected, rss = self._factorised()
        gains = singular**2 / np.asarray(alpha)[..., None]
        loss = rss + np.vecdot(1 / (1 + gains), projected**2)
        log_det = np.log1p(gains).sum(axis=-1)
        return loss, log_det

    def mixture_terms(self, sigma: float, c: Any) -> tuple[Array, Array]:
        """The misfit and the complexity of the standard mixture. With 2σ² ln(1/δ), they sum to R_MM².

        Parameters
        ----------
        sigma : float
        c : float or ndarray of shape (n,)

        Returns
        -------
        misfit, complexity : float, or ndarray of shape (n,)

        Examples
        --------
        >>> np.round(mv.Summary.of([[1]], [1]).mixture_terms(sigma=1, c=1), 3)
        array([0.5  , 0.693])
        """
        misfit, log_det = self.ridge_terms(sigma**2 / c)
        return misfit, sigma**2 * log_det


def rows_of(summary: Summary) -> Array:
    """Return a few rows whose columns have the same inner products as those of [Φ r]. Copy them to change them."""
    return summary._rows


def summary_of_rows(rows: Array, count: Any, negligible: float = 0.0) -> Summary:
    """Return the summary of `count` rounds from rows such as `rows_of` gives, with no pass over the log."""
    return Summary(count, (rows,), rows.shape[-2], negligible)


def without_cached_ridges(summary: Summary) -> Summary:
    """Return a copy without the cached ridge regressions.

    Use it for a query that must not affect later rounds, because a summary keeps updating every regression that it has
    been asked for.
    """
    return Summary(summary.count, summary._blocks, summary._height, summary._negligible, summary._spectrum)


def after_each_round(summary: Summary, features: Array, rewards: Array) -> Summary:
    """Return a batch of n summaries, of which the j-th has also seen the first j of the rounds (n, d) and (n,)."""
    count = len(rewards)
    old_rows = condense(summary._rows)
    old_rows = np.broadcast_to(old_rows, (count, *old_rows.shape))
    is_seen = np.tri(count)[..., None]  # a round that is not yet seen becomes a row of zeros, which adds nothing
    new_rows = is_seen * np.column_stack([features, rewards])
    counts = summary.count + np.arange(1, count + 1)
    return summary_of_rows(np.concatenate([old_rows, new_rows], axis=1), counts, summary._negligible)


def confidence_term(sigma: float, delta: float) -> float:
    """Return 2σ² ln(1/δ), the last term of every squared radius."""
    return -2 * sigma**2 * math.log(delta)


def checked_blocks(features: NDArray[Any], rewards: NDArray[Any]) -> Iterator[tuple[Array, Array]]:
    """Yield the rounds (..., t, d) and (..., t) as finite floats, in blocks, so that a long log is never copied."""
    size = max(ROWS_PER_BLOCK, ROWS_PER_FEATURE * features.shape[-1])
    for start in range(0, rewards.shape[-1], size):
        yield (
            inputs.finite(features[..., start : start + size, :], "features", start),
            inputs.finite(rewards[..., start : start + size], "rewards", start),
        )
