"""CMM in a live run, without a factorisation at O(d³) in most rounds. Both short cuts choose as the exact set does.

While the data ellipsoid lies inside the ball, it is the whole set. Otherwise, for large d, an earlier factorisation is
corrected by Woodbury's identity. Every α then gives an upper bound on each arm's UCB, and every point of the set a
lower bound. Once one arm's lower bound is above all the other upper bounds, that arm is the best.
"""

from typing import Any, NamedTuple, Self

import numpy as np

from mmviz.confidence.double_ellipsoid import DoubleEllipsoid
from mmviz.confidence.numerics.arrays import matvec, vecmat
from mmviz.confidence.numerics.dual import NEARLY_ZERO
from mmviz.confidence.plumbing.inputs import LEAST_VARIANCE, Array, Mask
from mmviz.confidence.plumbing.learner import Learner
from mmviz.confidence.sets import BOUNDARY, NEAR_TIE, ConfidenceSet, single_ellipsoid
from mmviz.confidence.summary import summary_of_rows

LARGE_DIMENSION = 40  # below this, factorising in every round is as quick as `LiveSet`
WOODBURY_BUDGET = 5  # a checkpoint serves for n more rounds while n² is at most this times d
MAX_STEPS = 12
MAX_CANCELLATION = 1e7  # the most that ‖U‖²/α may be: Woodbury's identity multiplies rounding by that
MARGIN = 1e-7  # of the bound's width, to cover that loss
LEAST_GAIN = 1e-8  # a bound counts as exact once a step would gain less than this share of its width
ROUND_UP = 1 + 1e-13
TINY = 1e-100  # keeps a length or an α above 0
TINY_SQUARED = 1e-200
# The secant method on ln α: the slope that it first assumes, the flattest that it believes, and its longest step.
FIRST_SLOPE = -0.4
FLATTEST_SLOPE = -1e-3
LONGEST_STEP = 4


def live_set(learner: Learner) -> ConfidenceSet:
    """Return CMM's set for this round, by a short cut if one applies. If not, factorise and keep a new checkpoint."""
    method = learner.method
    summary = learner.summary
    checkpoint = learner.checkpoint
    if checkpoint and checkpoint.is_inside_ball:
        # At an α of nearly 0, AMM's ellipsoid is the data ellipsoid, and costs only O(d²) a round to keep up to date.
        alpha = max(NEARLY_ZERO * (method.sigma / method.B) ** 2, LEAST_VARIANCE)
        data_ellipsoid = single_ellipsoid(summary, method._terms(summary, learner.state), method.B, alpha)
        # V only grows, so its least singular value at the checkpoint still limits the longest axis.
        longest_axis = data_ellipsoid._radius[..., 0] / checkpoint.singular[..., -1]
        centre = data_ellipsoid._ridge.centre
        if (np.vecdot(centre, centre) ** 0.5 + longest_axis <= method.B).all():
            return data_ellipsoid
    elif checkpoint:
        live = LiveSet(learner)
        if live.holds_its_centre:
            return live

    exact = method.confidence_set(summary, learner.state)
    is_inside_ball = exact._dual.is_inside_ball
    if is_inside_ball or summary.dimension >= LARGE_DIMENSION:
        no_rounds = summary._rows[..., :0, :]
        alpha = np.full(no_rounds.shape[:-2], method.regulariser(summary.dimension))
        learner.checkpoint = Checkpoint(
            *summary._factorised(), is_inside_ball=is_inside_ball, alpha=alpha, rounds=no_rounds
        )
    else:
        learner.checkpoint = None
    return exact


class Checkpoint(NamedTuple):
    """An earlier round's factorisation. In its basis, V = diag(s²) + UᵀU, where U holds the features since."""

    singular: Array
    basis: Array
    projected: Array
    rss: Array
    is_inside_ball: bool
    alpha: Array
    """Where the last search over α ended, and the next will start."""
    rounds: Array
    """[U r], the rounds since the checkpoint, with their features in its basis."""

    def after(self, features: Array, rewards: Array) -> Self | None:
        """Return the checkpoint with more rounds; or None, once it is cheaper to factorise again."""
        if self.is_inside_ball:
            return self
        count = self.rounds.shape[-2] + rewards.shape[-1]
        if count**2 > WOODBURY_BUDGET * features.shape[-1]:
            return None
        latest = np.concatenate([features @ self.basis.mT, rewards[..., None]], axis=-1)
        return self._replace(rounds=np.concatenate([self.rounds, latest], axis=-2))


class _Enclosing(NamedTuple):
    """AMM's ellipsoid at one α, in the checkpoint's basis, where (V+αI)⁻¹ = diag(w) − GᵀG."""

    centre: Array
    radius: Array
    w: Array
    G: Array


class _Trial(NamedTuple):
    """One point of the secant method, in each run."""

    leader: Any
    """The index of the query with the largest upper bound."""
    log_alpha: Any
    overshoot: Any
    """ln(‖θ(α)‖²/B²) for the leader, which is 0 at its best α."""


NO_TRIAL = _Trial(leader=-1, log_alpha=0.0, overshoot=0.0)


class LiveSet(DoubleEllipsoid):
    """CMM's set in one round of a live run. It factorises only for what the checkpoint cannot settle.

    Its private methods work in the checkpoint's basis, in which a query is called z.
    """

    def __init__(self, learner: Learner) -> None:
        method = learner.method
        summary = learner.summary
        super().__init__(summary, method._terms(summary, learner.state), method.B)
        self._checkpoint = learner.checkpoint
        self._allowed_error = sum(self._terms.values(), -self._checkpoint.rss)  # R_MM² less the checkpoint's RSS

        # The ridge estimate serves as a known point of the set. Each slack is how far it is inside one constraint.
        centre = summary.ridge(method.regulariser(summary.dimension)).centre
        self._centre = matvec(self._checkpoint.basis, centre)
        self._centre_residuals = self._residuals(self._centre)
        self._ball_slack = self.B**2 - np.vecdot(centre, centre)
        self._data_slack = self._allowed_error - np.vecdot(self._centre_residuals, self._centre_residuals)

    @property
    def holds_its_centre(self) -> bool:
        """Whether the ridge estimate is strictly inside the set in every run, as the short cut needs."""
        return bool(np.minimum(self._ball_slack, self._data_slack).min() > 0)

    @property
    def _empty(self) -> Mask:
        """No run is empty, because this class is used only while it `holds_its_centre`."""
        return np.zeros(np.shape(self._allowed_error), dtype=bool)

    def _admits(self, squared_error: Array, squared_norm: Array) -> Mask:
        """Return whether the set holds a θ whose ‖Φθ−r‖² and ‖θ‖² are known, which needs no factorisation."""
        fits = squared_error - self._checkpoint.rss <= BOUNDARY * self._allowed_error
        return fits & (squared_norm <= BOUNDARY * self.B**2)

    def _upper_for_argmax(self, queries: Array) -> Array:
        """Return bounds that single out the best query. Runs that the search leaves open are solved exactly."""
        checkpoint = self._checkpoint
        bounds, is_settled, alpha = self._search(queries @ checkpoint.basis.mT, checkpoint.alpha)
        np.copyto(checkpoint.alpha, alpha, where=is_settled)  # in place, so that the next round's search starts here
        if not is_settled.all():
            runs = ~is_settled
            bounds[runs] = self._exact_in(runs)._upper_for_argmax(queries if queries.ndim == 2 else queries[runs])
        return bounds

    def _width(self, queries: Array) -> Array:
        """Return UCB(z) + UCB(−z) for one query in each run, which is all that the simulator asks for.

        Given several queries, the search would make only its leader's bound exact, and leave the others too wide.
        """
        z = queries @ self._checkpoint.basis.mT
        alpha = self._checkpoint.alpha
        bounds, is_settled, _ = self._search(np.array([z, -z]), np.array([alpha, alpha]), needs_value=True)
        widths = bounds.sum(axis=0)
        runs = ~is_settled.all(axis=0)
        if runs.any():
            widths[runs] = self._exact_in(runs)._width(queries if queries.ndim == 2 else queries[runs])
        return widths

    def _exact_in(self, runs: Any) -> DoubleEllipsoid:
        """Return the exact set of the runs that this mask picks, at the cost of factorising them."""
        summary = summary_of_rows(self.summary._rows[runs], self.summary.count, self.summary._negligible)
        return DoubleEllipsoid(summary, {"all": np.asarray(self.squared_radius)[runs]}, self.B)

    def _residuals(self, theta: Array) -> Array:
        """Return a vector whose squared length is ‖Φθ−r‖² less the checkpoint's RSS."""
        checkpoint = self._checkpoint
        before = theta * checkpoint.singular - checkpoint.projected
        since = matvec(checkpoint.rounds[..., :-1], theta) - checkpoint.rounds[..., -1]
        return np.concatenate([before, since], axis=-1)

    def _search(self, z: Array, alpha: Array, needs_value: bool = False) -> tuple[Array, Mask, Array]:
        """Lower the upper bounds of the queries z by trying values of α, until the best query is known.

        CMM's UCB is the least of AMM's over α, and is reached where AMM's maximiser θ(α) has length B. Each step moves
        α towards that root for the query that leads. With `needs_value`, it goes on until the leader's bound is exact.

        Return the bounds (..., n), the runs that were settled within `MAX_STEPS`, and the last α.
        """
        squares = z * z
        lengths = np.sqrt(squares.sum(axis=-1))
        upper = self.B * lengths  # the ball's own bound, which is exact unless the data bind
        data_bind = self._data_bind(z, squares, lengths)

        U = self._checkpoint.rounds[..., :-1]
        least_alpha = (U * U).sum(axis=(-2, -1)) / MAX_CANCELLATION + TINY
        runs = np.indices(alpha.shape, sparse=True)
        alpha = np.maximum(alpha, least_alpha)
        is_settled = np.zeros(alpha.shape, dtype=bool)
        last_trial = NO_TRIAL
        for _ in range(MAX_STEPS):
            # 1. AMM's bound at this α is zᵀθ̂_α + R_AMM·‖z‖, in the norm of (V+αI)⁻¹.
            centre, radius, w, G = self._enclosing_at(alpha)
            Gz = z @ G.mT
            spread = np.sqrt(matvec(squares, w) - np.vecdot(Gz, Gz))
            upper = np.minimum(upper, matvec(z, centre) + radius[..., None] * spread)

            # 2. The leader's maximiser is θ(α) = θ̂_α + R_AMM·(V+αI)⁻¹z/‖z‖.
            leader = upper.argmax(axis=-1)
            best = (*runs, leader)
            step = radius / (spread[best] + TINY_SQUARED)
            theta = centre + step[..., None] * (w * z[best] - vecmat(Gz[best], G))

            # 3. Aim the next α at ‖θ(α)‖ = B.
            squared_norm = np.vecdot(theta, theta)
            trial = _Trial(leader, np.log(alpha), np.log(squared_norm / self.B**2 + TINY_SQUARED))
            next_alpha = alpha * np.exp(_secant_step(trial, last_trial))

            # 4. Stop in the runs where the answer is known.
            if needs_value:
                # Over R², this is about the share of the width that the next step would take off the bound.
                gain = abs((squared_norm - self.B**2) * (next_alpha - alpha))
                is_settled |= ~data_bind[best] | (gain < LEAST_GAIN * radius**2)
            else:
                # A point of the set bounds the leader's UCB from below. Where the data do not bind, `upper` is exact.
                lower = np.where(data_bind[best], np.vecdot(z[best], self._towards(theta)), upper[best])
                rounding = np.where(data_bind[best], MARGIN * radius * spread[best], 0)
                safe_lower = lower - (rounding + NEAR_TIE * abs(lower))
                is_settled |= _is_winner_known(upper, safe_lower, data_bind)
            if is_settled.all():
                break
            last_trial = trial
            alpha = np.where(is_settled, alpha, np.maximum(next_alpha, least_alpha))
        return upper, is_settled, alpha

    def _data_bind(self, z: Array, squares: Array, lengths: Array) -> Mask:
        """Return, for each query, whether the ball's own maximiser Bz/‖z‖ may lie outside the data ellipsoid."""
        s = self._checkpoint.singular
        y = self._checkpoint.projected
        rounds = self._checkpoint.rounds
        scale = self.B / (lengths + TINY)
        # This is the squared length of `_residuals` there, multiplied out to spare large temporaries.
        since = scale[..., None] * (z @ rounds[..., :-1].mT) - rounds[..., None, :, -1]
        square_terms = scale**2 * matvec(squares, s * s) + np.vecdot(y, y)[..., None] + np.vecdot(since, since)
        cross_term = 2 * scale * matvec(z, s * y)
        return (ROUND_UP * square_terms - cross_term > self._allowed_error[..., None]) & (lengths > 0)

    def _enclosing_at(self, alpha: Array) -> _Enclosing:
        """Return AMM's ellipsoid at α: the checkpoint's ridge regression, corrected for the rounds since."""
        s = self._checkpoint.singular
        y = self._checkpoint.projected
        U = self._checkpoint.rounds[..., :-1]
        rewards = self._checkpoint.rounds[..., -1]
        w = 1 / (s * s + alpha[..., None])
        old_centre = w * s * y

        # Woodbury's identity, with LLᵀ = I + U diag(w) Uᵀ and G = L⁻¹U diag(w).
        Uw = U * w[..., None, :]
        whiten = np.linalg.inv(np.linalg.cholesky(np.eye(U.shape[-2]) + Uw @ U.mT))
        G = whiten @ Uw
        errors = matvec(whiten, rewards - matvec(U, old_centre))

        # R_AMM² = R_MM² + αB² − the ridge loss, which is RSS + αΣwy² at the checkpoint and has grown by ‖errors‖².
        squared_radius = self._allowed_error + alpha * (self.B**2 - np.vecdot(w, y * y)) - np.vecdot(errors, errors)
        return _Enclosing(old_centre + vecmat(errors, G), np.sqrt(squared_radius), w, G)

    def _towards(self, theta: Array) -> Array:
        """Return the last point of the set on the line from the centre through θ. It bounds each UCB from below."""
        direction = theta - self._centre
        residual_change = self._residuals(theta) - self._centre_residuals
        to_ball = _crossing(self._centre, direction, self._ball_slack)
        to_data_ellipsoid = _crossing(self._centre_residuals, residual_change, self._data_slack)
        return self._centre + np.minimum(to_ball, to_data_ellipsoid)[..., None] * direction


def _secant_step(trial: _Trial, last: _Trial) -> Array:
    """Return the change in ln α that should bring the overshoot to 0. A new leader has no last trial to go by."""
    slope = (trial.overshoot - last.overshoot) / (trial.log_alpha - last.log_alpha + TINY_SQUARED)
    slope = np.where(last.leader == trial.leader, np.minimum(slope, FLATTEST_SLOPE), FIRST_SLOPE)
    return np.minimum(np.maximum(-trial.overshoot / slope, -LONGEST_STEP), LONGEST_STEP)


def _is_winner_known(upper: Array, leaders_lower: Array, data_bind: Mask) -> Mask:
    """Return whether the bounds so far show which query has the largest UCB, in each run.

    A query contends if its upper bound reaches the leader's lower bound. The winner is known if the leader is the only
    contender, or if every contender's bound is exact already because the data do not bind for it.
    """
    contenders = upper >= leaders_lower[..., None]
    return (contenders.sum(axis=-1) == 1) | ~(contenders & data_bind).any(axis=-1)


def _crossing(start: Array, step: Array, slack: Array) -> Array:
    """Return the k > 0 at which ‖start + k·step‖² has grown by `slack`, which is the root of ak² + 2bk = slack."""
    a = np.vecdot(step, step)
    b = np.vecdot(start, step)
    return (np.sqrt(b * b + a * slack) - b) / (a + TINY_SQUARED)
