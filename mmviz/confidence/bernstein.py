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

# The bet is λ = min(1/(CAUTION·v + w), LARGEST_LOSS/w), for the variance v and the exposure w.
CAUTION = 1.5
LARGEST_LOSS = 0.8
SMALLEST_LOSS = 1e-4  # below this k, κ(k) would lose its digits; a larger k is always safe

# A renewal works out the bets' set, the forecaster and the variance afresh. They stay fixed until the next one.
ROUNDS_BEFORE_BETTING = 16
FEWEST_ROUNDS = 32  # between two renewals
GROWTH = 1.25  # of the number of rounds, from one renewal to the next

# The multiple α of the ball that makes H positive definite.
NEGATIVE_MARGIN = 1.1  # times the size of H's most negative eigenvalue
LEAST_BALL_WEIGHT = 0.01  # of αB²
ROUNDING = 1e-13  # as a share of a matrix's entries


class _Bets(NamedTuple):
    """All that the bets keep of the rounds. The logarithm of their wealth is ΔᵀHΔ − 2gᵀΔ + c, with Δ = θ − centre.

    We measure θ from the set's centre, because measured from 0 the three terms would be large and nearly cancel.
    """

    rounds: int
    """The number of rounds so far."""
    matrix: Array
    """H."""
    slope: Array
    """g."""
    constant: Array
    """c."""
    squared_errors: Array
    """Σe² over the rounds that were bet on."""
    moments: Array
    """Φᵀ[Φ r], for the forecasts."""
    # The rest stays as it is until the next renewal.
    renewal: int
    """The number of rounds at which the next renewal comes."""
    centre: Array
    """The centre of the bets' set at the last renewal."""
    axes: Array
    """The semi-axes of the bets' set at the last renewal, in rows."""
    forecaster: Array
    """Ridge regression's estimate."""
    variance: Array
    """v, the mean of σ² and each e² of the bets so far. It is infinite while there is no forecast to bet on."""


class _State(NamedTuple):
    """What `Bernstein` keeps of the rounds: the state of its `Combined` half, and its own bets."""

    combined: Any
    bets: _Bets


@dataclass(frozen=True, init=False, repr=False)
class Bernstein(Method):
    """A confidence set for rewards in a known range, such as clicks. It has no σ to give, and nothing to tune.

    Half of δ goes to `Combined` at σ = (high − low)/2, and half to bets that pay for the rewards' actual variance. So
    it is much narrower where that is small, as for rare clicks. Give the rounds in the order in which they were played.

    A log that was sorted by reward would make the bets' part too small. So that part has a floor: it always holds an
    ellipsoid of its own shape around the least-squares estimate. That shape depends on the order of the rows, so the
    floor is tested, but not proved.

    Parameters
    ----------
    low, high : float
        The least and the greatest reward that can occur. A reward outside them is refused. A row whose features are
        all 0 has the mean reward 0, so unless low < 0 < high, any reward but 0 in such a row is refused too.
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
        low = inputs.real(low, "low")
        high = inputs.real(high, "high")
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
        """The `Combined` method that gets the other half of δ."""
        return Combined(self.sigma, self.B, self.delta / 2)

    def start(self, dimension: int, batch: tuple[int, ...]) -> _State:
        zero = np.zeros(batch)
        zero_vector = np.zeros((*batch, dimension))
        zero_matrix = np.zeros((*batch, dimension, dimension))
        bets = _Bets(
            rounds=0,
            matrix=zero_matrix,
            slope=zero_vector,
            constant=zero,
            squared_errors=zero,
            moments=np.zeros((*batch, dimension, dimension + 1)),
            renewal=ROUNDS_BEFORE_BETTING,
            centre=zero_vector,
            axes=zero_matrix,
            forecaster=zero_vector,
            variance=zero + np.inf,  # this makes λ = 0, so nothing is staked before the first renewal
        )
        return _State(self._combined.start(dimension, batch), bets)

    def update(self, state: _State, features: Array, rewards: Array) -> _State:
        combined, bets = state
        first = bets.rounds
        self._refuse_impossible_rounds(features, rewards, first)
        # Bet on the rounds up to the next renewal, renew, and go on.
        while bets.rounds < first + rewards.shape[-1]:
            rows = slice(bets.rounds - first, bets.renewal - first)
            bets = self._bet(bets, features[..., rows, :], rewards[..., rows])
            if bets.rounds == bets.renewal:
                bets = self._renewed(bets)
        return _State(self._combined.update(combined, features, rewards), bets)

    def confidence_set(self, summary: Summary, state: _State) -> Intersection:
        # A `DoubleEllipsoid` takes its shape from a summary. So we write the bets' ellipsoid as ‖s·Qᵀθ − y‖ ≤ R, which
        # is the data ellipsoid of a summary with this s, Q and y, and no RSS.
        s, basis, shift, squared_radius = self._ellipsoid(state.bets)
        y = s * matvec(basis, state.bets.centre + shift)
        weighted = Summary._from_spectrum(s, basis, y, np.zeros_like(squared_radius), summary.count)
        confidence = -math.log(self.delta)  # with no factor 2σ², because this R² is a logarithm of wealth
        part = with_floor(weighted, {"bets": squared_radius}, self.B, summary, confidence)
        other_parts = self._combined.confidence_set(summary, state.combined).parts
        return Intersection({**other_parts, "Bernstein": part})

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
        """Return the bets after some rounds, which must all come before the next renewal."""
        centre_mean = matvec(features, bets.centre)
        least_mean, greatest_mean = self._plausible_means(bets, features, centre_mean)
        forecast = np.clip(matvec(features, bets.forecaster), least_mean, greatest_mean)  # f
        error = rewards - forecast  # e

        exposure = self._exposure(forecast, least_mean, greatest_mean)  # w
        bet = 1 / np.maximum(CAUTION * bets.variance[..., None] + exposure, exposure / LARGEST_LOSS)  # λ
        worst_loss = np.maximum(bet * exposure, SMALLEST_LOSS)  # k
        weight = bet - _kappa(worst_loss) * (bet * error) ** 2  # h = λ − κλ²e²

        # With m − f = φᵀΔ − offset, multiply out h(m − f)² − λe(m − f) into its shares of H, g and c.
        offset = forecast - centre_mean
        matrix = features.mT @ (weight[..., None] * features)
        slope = vecmat(weight * offset + bet * error / 2, features)
        constant = np.vecdot(weight * offset + bet * error, offset)

        is_betting = bets.rounds >= ROUNDS_BEFORE_BETTING
        squared_errors = np.vecdot(error, error) if is_betting else 0.0
        moments = features.mT @ np.concatenate([features, rewards[..., None]], axis=-1)
        return bets._replace(
            rounds=bets.rounds + rewards.shape[-1],
            matrix=bets.matrix + matrix,
            slope=bets.slope + slope,
            constant=bets.constant + constant,
            squared_errors=bets.squared_errors + squared_errors,
            moments=bets.moments + moments,
        )

    def _plausible_means(self, bets: _Bets, features: Array, centre_mean: Array) -> Array:
        """Return the least and the greatest mean m that each round can have, by the bets' set at the last renewal."""
        half_width = np.linalg.norm(features @ bets.axes.mT, axis=-1)
        return np.clip([centre_mean - half_width, centre_mean + half_width], self.low, self.high)

    def _exposure(self, forecast: Array, least_mean: Array, greatest_mean: Array) -> Array:
        """Return w, the largest (m − f)(r − f) of any plausible mean and possible reward. A bet loses at most λw."""
        if_too_low = (greatest_mean - forecast) * (self.high - forecast)
        if_too_high = (forecast - least_mean) * (forecast - self.low)
        return np.maximum(if_too_low, if_too_high)

    def _renewed(self, bets: _Bets) -> _Bets:
        """Return the same wealth, counted from its set's present centre, with new axes, forecaster and variance."""
        s, basis, shift, squared_radius = self._ellipsoid(bets)
        slope = bets.slope - matvec(bets.matrix, shift)
        semi_axes = np.maximum(squared_radius, 0)[..., None] ** 0.5 / s

        # The forecaster is ridge regression. Any forecast keeps the guarantee, so we may also raise V's diagonal by a
        # tiny share, which keeps it invertible when the features are so large that α is lost in rounding.
        dimension = s.shape[-1]
        gram = bets.moments[..., :-1]
        penalised = gram + np.eye(dimension) * (self.regulariser(dimension) + ROUNDING * gram)
        forecaster = np.asarray(np.linalg.solve(penalised, bets.moments[..., -1:]))[..., 0]

        # One imagined round with the largest possible variance, σ², keeps v above 0.
        rounds_bet_on = bets.rounds - ROUNDS_BEFORE_BETTING
        variance = (self.sigma**2 + bets.squared_errors) / (1 + rounds_bet_on)
        return bets._replace(
            slope=slope,
            constant=bets.constant - np.vecdot(bets.slope + slope, shift),
            renewal=max(int(GROWTH * bets.rounds), bets.rounds + FEWEST_ROUNDS),
            centre=bets.centre + shift,
            axes=semi_axes[..., None] * basis,
            forecaster=forecaster,
            variance=variance,
        )

    def _ellipsoid(self, bets: _Bets) -> tuple[Array, Array, Array, Array]:
        """Return an ellipsoid that holds every θ of the ball against which the wealth is below 2/δ.

        A click can have h < 0, so H need not be positive definite. So we always add α(‖θ‖² − B²) to the logarithm of
        the wealth. That is at most 0 in the ball, and turns H into H + αI = Q diag(s²) Qᵀ.

        The ellipsoid is ‖s·Qᵀ(Δ − shift)‖ ≤ R, and is returned as s, Qᵀ, the shift and R².
        """
        values, vectors = np.linalg.eigh(bets.matrix)
        most_negative = np.maximum(-values[..., 0], 0)
        eigenvalue_error = ROUNDING * abs(values[..., -1])
        least_alpha = LEAST_BALL_WEIGHT / self.B**2  # it bounds the directions that no bet has measured
        alpha = NEGATIVE_MARGIN * most_negative + eigenvalue_error + least_alpha
        s = np.sqrt(values[..., ::-1] + alpha[..., None])
        basis = vectors.mT[..., ::-1, :]

        # Complete the square in Δ.
        y = matvec(basis, bets.slope - alpha[..., None] * bets.centre) / s
        shift = vecmat(y / s, basis)
        threshold = math.log(2 / self.delta) + alpha * (self.B**2 - np.vecdot(bets.centre, bets.centre))
        return s, basis, shift, threshold - bets.constant + np.vecdot(y, y)


def _kappa(worst_loss: Array) -> Array:
    """Return κ(k) = (−ln(1−k) − k)/k², the price of a bet's square when it can lose the share k of the wealth."""
    return (-np.log1p(-worst_loss) - worst_loss) / worst_loss**2
