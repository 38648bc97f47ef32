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
from mmviz.confidence.plumbing.inputs import LARGEST, Array, Mask
from mmviz.confidence.plumbing.learner import Learner
from mmviz.confidence.sets import BOUNDARY, NEAR_TIE, ConfidenceSet, single_ellipsoid
from mmviz.confidence.summary import summary_of_rows

LARGE_DIMENSION = 40  # below this, factorising in every round is as quick as `LiveSet`
MAX_STEPS = 12
MAX_CANCELLATION = 1e7  # the most that ‖U‖²/α may be: Woodbury's identity multiplies rounding by that
MARGIN = 1e-7  # of the bound's width, to cover that loss
LEAST_GAIN = 1e-8


def live_set(learner: Learner) -> ConfidenceSet:
    method, summary, earlier = learner.method, learner.summary, learner.checkpoint
    if earlier and earlier.is_inside_ball:
        alpha = max(NEARLY_ZERO * (method.sigma / method.B) ** 2, LARGEST**-2)
        region = single_ellipsoid(summary, method._terms(summary, learner.state), method.B, alpha)
        # V only grows, so its least singular value from an earlier round still limits the longest axis.
        centre = region._ridge.centre
        if (np.vecdot(centre, centre) ** 0.5 + region._radius[..., 0] / earlier.singular[..., -1] <= method.B).all():
            return region
    elif earlier and np.min((live := LiveSet(learner))._room) > 0:
        return live
    exact = method.confidence_set(summary, learner.state)
    is_inside, rounds = exact._dual.is_inside_ball, summary._rows[..., :0, :]
    alpha = np.full(rounds.shape[:-2], method.regulariser(summary.dimension))
    is_useful = is_inside or summary.dimension >= LARGE_DIMENSION
    learner.checkpoint = Checkpoint(*summary._factorised(), is_inside, alpha, rounds) if is_useful else None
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
    """[U r]."""

    def after(self, features: Array, rewards: Array) -> Self | None:
        """With more rounds; or None, once factorising is the cheaper."""
        if self.is_inside_ball:
            return self
        if (self.rounds.shape[-2] + rewards.shape[-1]) ** 2 > 5 * features.shape[-1]:
            return None
        latest = np.concatenate([features @ self.basis.mT, rewards[..., None]], axis=-1)
        return self._replace(rounds=np.concatenate([self.rounds, latest], axis=-2))


class LiveSet(DoubleEllipsoid):
    """CMM's set in one round of a live run. It factorises only for what the earlier factorisation cannot settle."""

    def __init__(self, learner: Learner) -> None:
        method, summary = learner.method, learner.summary
        super().__init__(summary, method._terms(summary, learner.state), method.B)
        self._checkpoint, self._allowed = learner.checkpoint, sum(self._terms.values(), -learner.checkpoint.rss)
        centre = summary.ridge(method.regulariser(summary.dimension)).centre
        self._centre = matvec(self._checkpoint.basis, centre)
        self._residual = self._residuals(self._centre)
        self._room = self.B**2 - np.vecdot(centre, centre), self._allowed - np.vecdot(self._residual, self._residual)

    @property
    def _empty(self) -> Mask:
        """It is used only while it holds the ridge estimate, with `_room` to spare."""
        return np.zeros(np.shape(self._allowed), dtype=bool)

    def _admits(self, squared_error: Array, squared_norm: Array) -> Mask:
        return (squared_error - self._checkpoint.rss <= BOUNDARY * self._allowed) & (
            squared_norm <= BOUNDARY * self.B**2
        )

    def _upper_for_argmax(self, queries: Array) -> Array:
        bounds, is_settled, alpha = self._search(queries @ self._checkpoint.basis.mT, self._checkpoint.alpha)
        np.copyto(self._checkpoint.alpha, alpha, where=is_settled)
        if not is_settled.all():
            runs = ~is_settled
            bounds[runs] = self._exact_in(runs)._upper_for_argmax(queries if queries.ndim == 2 else queries[runs])
        return bounds

    def _width(self, queries: Array) -> Array:
        """Of one query in each run, which is all that the simulator asks for."""
        z = queries @ self._checkpoint.basis.mT
        bounds, is_settled, _ = self._search(
            np.array([z, -z]), np.array(2 * [self._checkpoint.alpha]), needs_value=True
        )
        widths, runs = bounds.sum(axis=0), ~is_settled.all(axis=0)
        if runs.any():
            widths[runs] = self._exact_in(runs)._width(queries if queries.ndim == 2 else queries[runs])
        return widths

    def _exact_in(self, runs: Any) -> DoubleEllipsoid:
        """The exact set of some of the runs."""
        summary = summary_of_rows(self.summary._rows[runs], self.summary.count, self.summary._negligible)
        return DoubleEllipsoid(summary, {"all": np.asarray(self.squared_radius)[runs]}, self.B)

    def _residuals(self, theta: Array) -> Array:
        """A vector whose squared length is ‖Φθ−r‖² less the earlier RSS."""
        s, _, y, *_, rounds = self._checkpoint
        return np.concatenate([theta * s - y, matvec(rounds[..., :-1], theta) - rounds[..., -1]], axis=-1)

    def _search(self, z: Array, alpha: Array, needs_value: bool = False) -> tuple[Array, Mask, Array]:
        """Upper bounds (..., n); the runs in which the largest is the best arm's, or is exact too; and the last α.

        α chases the root of ‖θ(α)‖ = B for whichever arm leads, by the secant method on logarithms.
        """
        B, squares, (s, _, y, *_, rounds) = self.B, z * z, self._checkpoint
        U, lengths = rounds[..., :-1], np.sqrt(squares.sum(axis=-1))
        upper, scale = B * lengths, B / (lengths + 1e-100)
        # The error at the ball's own maximiser, multiplied out to spare large temporaries, and rounded up.
        since = scale[..., None] * (z @ U.mT) - rounds[..., None, :, -1]
        squared = scale**2 * matvec(squares, s * s) + np.vecdot(y, y)[..., None] + np.vecdot(since, since)
        data_bind = ((1 + 1e-13) * squared - 2 * scale * matvec(z, s * y) > self._allowed[..., None]) & (lengths > 0)
        least_alpha = (U * U).sum(axis=(-2, -1)) / MAX_CANCELLATION + 1e-100
        runs, alpha = np.indices(alpha.shape, sparse=True), np.maximum(alpha, least_alpha)
        last: Any = -1, 0.0, 0.0
        is_settled = np.zeros(alpha.shape, dtype=bool)
        for _ in range(MAX_STEPS):
            # (V+αI)⁻¹ = diag(w) − GᵀG
            w = 1 / (s * s + alpha[..., None])
            Uw, centre = U * w[..., None, :], w * s * y
            whiten = np.linalg.inv(np.linalg.cholesky(np.eye(U.shape[-2]) + Uw @ U.mT))
            G, errors = whiten @ Uw, matvec(whiten, rounds[..., -1] - matvec(U, centre))
            centre, Gz = centre + vecmat(errors, G), z @ G.mT
            radius = np.sqrt(self._allowed + alpha * (B**2 - np.vecdot(w, y * y)) - np.vecdot(errors, errors))
            spread = np.sqrt(matvec(squares, w) - np.vecdot(Gz, Gz))
            upper = np.minimum(upper, matvec(z, centre) + radius[..., None] * spread)

            best = (*runs, upper.argmax(axis=-1))
            step = radius / (spread[best] + 1e-200)
            theta = centre + step[..., None] * (w * z[best] - vecmat(Gz[best], G))
            squared_norm, log_alpha = np.vecdot(theta, theta), np.log(alpha)
            overshoot = np.log(squared_norm / B**2 + 1e-200)
            slope = (overshoot - last[2]) / (log_alpha - last[1] + 1e-200)
            slope = np.where(last[0] == best[-1], np.minimum(slope, -1e-3), -0.4)
            target = alpha * np.exp(np.minimum(np.maximum(-overshoot / slope, -4), 4))
            if needs_value:  # what the next step would gain, as a share of the width
                is_settled |= ~data_bind[best] | (
                    abs((squared_norm - B**2) * (target - alpha)) < LEAST_GAIN * radius**2
                )
            else:
                lower = np.where(data_bind[best], np.vecdot(z[best], self._towards(theta)), upper[best])
                margin = MARGIN * radius * spread[best] * data_bind[best] + NEAR_TIE * abs(lower)
                rivals = upper >= (lower - margin)[..., None]
                is_settled |= (rivals.sum(axis=-1) == 1) | ~(rivals & data_bind).any(axis=-1)
            if is_settled.all():
                break
            last, alpha = (best[-1], log_alpha, overshoot), np.where(is_settled, alpha, np.maximum(target, least_alpha))
        return upper, is_settled, alpha

    def _towards(self, theta: Array) -> Array:
        """The last point of the set on the line from the centre through θ."""
        change = self._residuals(theta) - self._residual
        share = np.minimum(
            _crossing(self._centre, theta - self._centre, self._room[0]),
            _crossing(self._residual, change, self._room[1]),
        )
        return self._centre + share[..., None] * (theta - self._centre)


def _crossing(start: Array, step: Array, room: Array) -> Array:
    """How many steps from `start` it takes for the squared length to grow by `room`."""
    a, b = np.vecdot(step, step), np.vecdot(start, step)
    return (np.sqrt(b * b + a * room) - b) / (a + 1e-200)
