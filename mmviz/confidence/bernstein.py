"""Rewards in a known range: `Combined`, and empirical-Bernstein bets that pay for the variance that they see.

Against a candidate θ whose mean is m = φᵀθ, a round stakes λ(f − m) on the forecast f. With e = r − f, it adds

    h(m − f)² − λe(m − f),   where h = λ − κλ²e²,

to the logarithm of the wealth. That is a fair bet if the stake times e cannot fall below −k, with k < 1 and
κ = (−ln(1−k) − k)/k² (Fan, Grama and Liu, 2015). The bets' own earlier set bounds m, and so gives k.
"""

import math
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import numpy as np

from mmviz.confidence.combined import Combined, Intersection, with_floor
from mmviz.confidence.methods import AMM, Method
from mmviz.confidence.numerics.arrays import matvec, vecmat
from mmviz.confidence.plumbing import inputs
from mmviz.confidence.plumbing.inputs import Array
from mmviz.confidence.summary import Summary

CAUTION, LARGEST_LOSS = 1.5, 0.8  # λ = min(1/(1.5v + w), 0.8/w)
WAIT, FEWEST_ROUNDS, GROWTH = 16, 32, 1.25  # the rounds before the first bet, and between renewals


class _Bets(NamedTuple):
    """The logarithm of the wealth, as ΔᵀHΔ − 2gᵀΔ + c with Δ = θ − centre. Counting from there spares its digits."""

    rounds: int
    matrix: Array
    slope: Array
    constant: Array
    squared_errors: Array
    moments: Array
    """Φᵀ[Φ r], for the forecasts."""
    # The rest stays as it is until the next renewal.
    renewal: int
    centre: Array
    axes: Array
    """Of the bets' set at the last renewal, in rows."""
    forecaster: Array
    """Ridge regression's estimate."""
    variance: Array
    """v, the mean of e² over the bets so far. It is infinite while there is no forecast to bet on."""


class _State(NamedTuple):
    combined: Any
    bets: _Bets


@dataclass(frozen=True, init=False, repr=False)
class Bernstein(Method):
    """A confidence set for rewards in a known range, such as clicks. It has no σ to give, and nothing to tune.

    Half of δ goes to `Combined` at σ = (high − low)/2, and half to bets that pay for the rewards' actual variance. So
    it is much narrower where that is small, as for rare clicks. Give the rounds in the order in which they were played.
    Against a sorted log, the bets' part is enlarged to hold an ellipsoid of its own shape around least squares. That
    floor is in the bets' own metric, so it is not the textbook's bound; it is tested, but not proved.

    Parameters
    ----------
    low, high : float
        The least and the greatest reward that can occur. One outside them is refused. Unless they have opposite signs,
        so is any reward but 0 in a row whose features are all 0, because the model gives that row the mean 0.
    B : float
        A bound on ‖θ*‖, the length of the true parameter.
    delta : float
        The probability δ that the set misses θ* in any round, between 0 and 1.

    Examples
    --------
    >>> visitors, clicks = np.ones((5000, 1)), np.arange(5000) % 50 == 25
    >>> np.round(mv.Bernstein(low=0, high=1, B=1.0, delta=0.01).fit(visitors, clicks).interval([1]), 3)
    array([0.012, 0.028])
    >>> np.round(mv.Combined(sigma=0.5, B=1.0, delta=0.01).fit(visitors, clicks).interval([1]), 3)
    array([-0.004,  0.044])
    """

    low: float
    high: float
    sigma: float = field(init=False, repr=False)
    kernel: None = field(default=None, init=False, repr=False, kw_only=True)
    vectorised = True

    def __init__(self, low: float, high: float, B: float, delta: float) -> None:
        low, high = inputs.real(low, "low"), inputs.real(high, "high")
        inputs.set_fields(self, low=low, high=high)
        super().__init__(inputs.positive(high - low, "high - low") / 2, B, delta)

    def settings(self, dimension: int) -> dict[str, Any]:
        return super().settings(dimension) | {"low": self.low, "high": self.high}

    def enclosing(self, alpha: float | None = None) -> AMM:
        """AMM at δ/4 and σ = (high − low)/2, whose set holds this one's, and whose regret bounds are this method's too.

        Parameters
        ----------
        alpha : float, optional
            AMM's regulariser α. The default is σ²d/B².

        Returns
        -------
        AMM
        """
        return self._combined.enclosing(alpha)

    @property
    def _combined(self) -> Combined:
        return Combined(self.sigma, self.B, self.delta / 2)

    def start(self, dimension: int, batch: tuple[int, ...]) -> _State:
        zero, vector, matrix = np.zeros(batch), np.zeros((*batch, dimension)), np.zeros((*batch, dimension, dimension))
        bets = _Bets(
            0,
            matrix,
            vector,
            zero,
            zero,
            np.zeros((*batch, dimension, dimension + 1)),
            WAIT,
            vector,
            matrix,
            vector,
            zero + np.inf,
        )
        return _State(self._combined.start(dimension, batch), bets)

    def update(self, state: _State, features: Array, rewards: Array) -> _State:
        (combined, bets), first = state, state.bets.rounds
        self._refuse_impossible_rounds(features, rewards, first)
        while bets.rounds < first + rewards.shape[-1]:
            rows = slice(bets.rounds - first, bets.renewal - first)
            bets = self._bet(bets, features[..., rows, :], rewards[..., rows])
            bets = self._renewed(bets) if bets.rounds == bets.renewal else bets
        return _State(self._combined.update(combined, features, rewards), bets)

    def confidence_set(self, summary: Summary, state: _State) -> Intersection:
        s, basis, shift, squared_radius = self._ellipsoid(state.bets)
        y = s * matvec(basis, state.bets.centre + shift)
        weighted = Summary._from_spectrum(s, basis, y, 0 * squared_radius, summary.count)
        part = with_floor(weighted, {"bets": squared_radius}, self.B, summary, -math.log(self.delta))
        return Intersection({**self._combined.confidence_set(summary, state.combined).parts, "Bernstein": part})

    def _refuse_impossible_rounds(self, features: Array, rewards: Array, first_row: int) -> None:
        """Raise `ValueError` for a round that no θ could have given. `first_row` is the place of these in the log."""
        outside = np.argwhere((rewards < self.low) | (rewards > self.high))
        if outside.size:
            place = outside[0]
            raise ValueError(
                f"rewards must lie between low = {self.low} and high = {self.high}, but row {first_row + place[-1]} "
                f"(counted from 0) has {rewards[*place]}"
            )
        if self.low < 0 < self.high:
            return
        # A row of zeros has mean 0. With no rewards of the other sign to balance it, its reward must be 0 too.
        unexplained = np.argwhere(~features.any(axis=-1) & (rewards != 0))
        if unexplained.size:
            place = unexplained[0]
            raise ValueError(
                f"row {first_row + place[-1]} (counted from 0) disproves the model: its features are all 0, so its "
                f"mean reward is 0, and with rewards between {self.low} and {self.high} it cannot then have "
                f"{rewards[*place]}. Add an intercept (a column of ones), or give every arm a column of its own"
            )

    def _bet(self, bets: _Bets, features: Array, rewards: Array) -> _Bets:
        """Rounds that all come before the next renewal."""
        mean, reach = matvec(features, bets.centre), np.linalg.norm(features @ bets.axes.mT, axis=-1)
        lo, hi = np.clip([mean - reach, mean + reach], self.low, self.high)
        f = np.clip(matvec(features, bets.forecaster), lo, hi)
        w = np.maximum((hi - f) * (self.high - f), (f - lo) * (f - self.low))
        size = 1 / np.maximum(CAUTION * bets.variance[..., None] + w, w / LARGEST_LOSS)
        k, e, offset = np.maximum(size * w, 1e-4), rewards - f, f - mean  # a larger k is safe, and spares κ its digits
        h = size - (-np.log1p(-k) - k) * (size * e / k) ** 2
        return bets._replace(
            rounds=bets.rounds + rewards.shape[-1],
            matrix=bets.matrix + features.mT @ (h[..., None] * features),
            slope=bets.slope + vecmat(h * offset + size * e / 2, features),
            constant=bets.constant + np.vecdot(h * offset + size * e, offset),
            squared_errors=bets.squared_errors + np.vecdot(e, e) * (bets.rounds >= WAIT),
            moments=bets.moments + features.mT @ np.concatenate([features, rewards[..., None]], axis=-1),
        )

    def _renewed(self, bets: _Bets) -> _Bets:
        s, basis, shift, squared_radius = self._ellipsoid(bets)
        slope = bets.slope - matvec(bets.matrix, shift)
        # Any forecast keeps the guarantee, so V may be nudged to stay invertible whatever the features' scales.
        gram = bets.moments[..., :-1]
        penalised = gram + np.eye(s.shape[-1]) * (self.regulariser(s.shape[-1]) + 1e-13 * gram)
        return bets._replace(
            slope=slope,
            constant=bets.constant - np.vecdot(bets.slope + slope, shift),
            renewal=max(int(GROWTH * bets.rounds), bets.rounds + FEWEST_ROUNDS),
            centre=bets.centre + shift,
            axes=(np.maximum(squared_radius, 0)[..., None] ** 0.5 / s)[..., None] * basis,
            forecaster=np.asarray(np.linalg.solve(penalised, bets.moments[..., -1:]))[..., 0],
            variance=(self.sigma**2 + bets.squared_errors) / (1 + bets.rounds - WAIT),
        )

    def _ellipsoid(self, bets: _Bets) -> tuple[Array, Array, Array, Array]:
        """s, Qᵀ, a shift and R², such that every θ of the set has ‖s·Qᵀ(Δ − shift)‖ ≤ R.

        A click has h < 0, so H need not be positive definite. Adding α(‖θ‖² − B²), which is at most 0, makes it so.
        That term is always added, with a small α even when H is positive definite already.
        """
        values, vectors = np.linalg.eigh(bets.matrix)
        alpha = 1.1 * np.maximum(-values[..., 0], 0) + 1e-13 * abs(values[..., -1]) + 0.01 / self.B**2
        s, basis = np.sqrt(values[..., ::-1] + alpha[..., None]), vectors.mT[..., ::-1, :]
        y = matvec(basis, bets.slope - alpha[..., None] * bets.centre) / s
        room = math.log(2 / self.delta) + alpha * (self.B**2 - np.vecdot(bets.centre, bets.centre))
        return s, basis, vecmat(y / s, basis), room - bets.constant + np.vecdot(y, y)
