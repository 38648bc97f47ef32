"""Action sets, and how the best action in each is found: a finite list of arms, or a continuous box."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from mmviz.bandits.features import FeatureMap, Identity, OwnFeatures
from mmviz.bandits.scores import Score
from mmviz.confidence import unchecked
from mmviz.confidence.numerics.arrays import vecmat
from mmviz.confidence.plumbing import inputs
from mmviz.confidence.plumbing.inputs import Array
from mmviz.confidence.plumbing.overrides import no_override_since
from mmviz.confidence.sets import ConfidenceSet

TIE = 1e-12  # scores that differ by less than this share count as equal
# A stride is the length of one step of an ascent, as a share of the box.
FIRST_STRIDE = 0.1
LAST_STRIDE = 1e-6  # a climb ends when its stride is shorter than this
LONGEST_STRIDE = 1
STRIDE_FACTOR = 4  # a stride grows by at most this after a step up, and shrinks by this after a failed step
TINY = 1e-300  # added to a divisor that may be zero


class Arms(NamedTuple):
    """A finite action set: a row of features for each arm, (K, d) for all runs or (..., K, d) for each."""

    rows: Array

    @property
    def dimension(self) -> int:
        """The number d of features that each arm has."""
        return self.rows.shape[-1]

    def _best(self, score: Score, rng: np.random.Generator, batch: tuple[int, ...] = ()) -> Any:
        """Return the index of the arm with the highest score, in one run or in each of a `batch` of runs.

        Arms within a share `TIE` of the best score tie, and `rng` picks one of them evenly.
        """
        scores = unchecked.ucb_for_argmax(score, self.rows)  # to save work, only the highest need be exact
        index = scores.argmax(axis=-1)
        if batch:
            runs = np.arange(len(scores))
            top = scores[runs, index, None]  # a column, to compare with each run's row of scores
        else:
            top = scores[index]
        tied = scores >= top * (1 - TIE * np.sign(top))  # a product, so that infinite scores tie too
        if np.count_nonzero(tied) > index.size:  # some run has several best arms
            ties_to_skip = rng.integers(tied.sum(axis=-1, keepdims=True))
            ties_so_far = tied.cumsum(axis=-1)
            return (ties_so_far > ties_to_skip).argmax(axis=-1)  # argmax finds the first True
        return index

    def features_of(self, index: Any) -> Array:
        """Return the features of the chosen arm, or of each run's chosen arm."""
        return self.rows[index] if self.rows.ndim == 2 else self.rows[np.arange(len(self.rows)), index]


class Box:
    """Continuous actions, for an agent's `select` or as the `arms` of a `LinearBandit`.

    The best action is sought by projected gradient ascent. That finds a local maximum, not always the global one.

    Parameters
    ----------
    low, high : float or array (k,)
        The ends of each coordinate of the action.
    features : FeatureMap or function, optional
        φ, from actions (n, k) to features (n, d); by default the action itself. A plain function is differentiated
        numerically.
    candidates, starts, steps : int
        The ascent takes at most `steps` steps, from the best `starts` of `candidates` random actions.

    Examples
    --------
    >>> box = mv.Box([-1, -1], [1, 1], mv.RandomFourier(2, dimension=20))
    >>> action = mv.LinUCB(mv.AMM(sigma=0.1, B=5.0, delta=0.01)).select(box)
    >>> action.shape, box.features_of(action).shape
    ((2,), (20,))
    """

    def __init__(
        self,
        low: ArrayLike,
        high: ArrayLike,
        features: FeatureMap | Callable[[Array], ArrayLike] | None = None,
        *,
        candidates: int = 256,
        starts: int = 8,
        steps: int = 40,
    ) -> None:
        """Check the ends, the feature map and the settings of the search, and keep them."""
        inputs.check_labels(high, inputs.labels_of(low), "high")
        self.low = inputs.read_only(inputs.vector(np.atleast_1d(low), "low"))
        self.high = inputs.read_only(inputs.vector(np.atleast_1d(high), "high", self.low.size))
        if np.any(self.low >= self.high):
            raise ValueError(f"low must be below high in every coordinate, but they are {self.low} and {self.high}")
        self._extent = self.high - self.low
        features = Identity(self.low.size) if features is None else features
        if isinstance(features, FeatureMap) and features.action_size != self.low.size:
            raise ValueError(f"features takes {features.action_size} inputs, but the box has {self.low.size}")
        # Only a built-in map, unchanged, is trusted. Anything else is wrapped, so that its results are checked.
        # The built-in maps are those that define `_features`, and a user's subclass overrides one of the other two.
        if not (isinstance(features, FeatureMap) and no_override_since(features, "_features", "__call__", "jacobian")):
            features = OwnFeatures(features, self.low, self.high)
        self.features = features
        self.dimension = features.dimension
        self.columns = features.columns if isinstance(features, OwnFeatures) else ()
        """The features' names, if their function returns a DataFrame."""
        self.starts = inputs.whole(starts, "starts")
        self.steps = inputs.whole(steps, "steps", least=0)
        self.candidates = inputs.whole(candidates, "candidates", least=starts)

    def __repr__(self) -> str:
        """Show the ends and the feature map."""
        return f"Box({self.low.tolist()}, {self.high.tolist()}, {self.features})"

    def features_of(self, action: ArrayLike) -> Array:
        """The features of an action, to give to an agent's `update`.

        Parameters
        ----------
        action : array (k,) or (n, k)

        Returns
        -------
        array (d,) or (n, d)
        """
        # Each action goes in as a batch of one row, because with k = 1 the map would read a flat array as n actions.
        one_row_each = np.atleast_1d(action)[..., None, :]
        return self.features(one_row_each)[..., 0, :]

    def _best(self, score: Score, rng: np.random.Generator, batch: tuple[int, ...] = ()) -> Array:
        """Search for the action with the highest score, (..., k): score random candidates, and climb from the best."""
        candidates = self.low + self._extent * rng.random((*batch, self.candidates, self.low.size))
        rows = self.features(candidates)
        # Several starts are wanted, so every score must be exact. A set can give them without the gradients.
        if isinstance(score, ConfidenceSet):
            values = unchecked.ucb(score, rows)
        else:
            values, _ = unchecked.ucb_and_gradient(score, rows)
        best_first = np.argsort(-values, axis=-1, kind="stable")
        starts = np.take_along_axis(candidates, best_first[..., : self.starts, None], axis=-2)
        paths, scores = self.ascend(score, starts)
        ends = paths[-1]
        highest = scores[-1].argmax(axis=-1)
        return np.take_along_axis(ends, highest[..., None, None], axis=-2)[..., 0, :]

    def ascend(self, score: Score, starts: Array) -> tuple[Array, Array]:
        """Climb a UCB by projected gradient ascent, as `select` does.

        Parameters
        ----------
        score : ConfidenceSet
            The set whose UCB is climbed.
        starts : array (n, k)
            The actions to start from.

        Returns
        -------
        paths : array (steps + 1, n, k)
            The actions visited. There are fewer steps if every climb has ended.
        scores : array (steps + 1, n)
            Their UCBs, which never fall.
        """
        action = starts
        value, slope = self._score_and_slope(score, action)
        stride = np.full((*value.shape, 1), FIRST_STRIDE)
        path = [action]
        values = [value]
        for _ in range(self.steps):
            steepness = np.linalg.norm(slope, axis=-1, keepdims=True)
            has_ended = (stride < LAST_STRIDE) | (steepness == 0)
            if np.all(has_ended):
                break
            direction = slope / (steepness + TINY)
            trial = np.clip(action + stride * direction * self._extent, self.low, self.high)
            trial_value, trial_slope = self._score_and_slope(score, trial)
            better = (trial_value > value)[..., None]

            # Barzilai and Borwein's rule: the slope fell by `drop` over this stride. If it goes on falling at that
            # rate, it reaches zero, at the top, after another trial_steepness / drop strides.
            drop = steepness - np.vecdot(trial_slope, direction)[..., None]
            trial_steepness = np.linalg.norm(trial_slope, axis=-1, keepdims=True)
            least_drop = trial_steepness / STRIDE_FACTOR + TINY  # caps the growth where the slope hardly falls
            growth = trial_steepness / np.maximum(drop, least_drop)
            factor = np.where(better, growth, 1 / STRIDE_FACTOR)
            stride = np.minimum(LONGEST_STRIDE, stride * factor)

            action = np.where(better, trial, action)
            slope = np.where(better, trial_slope, slope)
            value = np.maximum(trial_value, value)
            path.append(action)
            values.append(value)
        return np.array(path), np.array(values)

    def _score_and_slope(self, score: Score, actions: Array) -> tuple[Array, Array]:
        """Return the score of each action, and its slope in units of the box, less any part that leads out of it."""
        value, gradient = unchecked.ucb_and_gradient(score, self.features(actions))
        slope = vecmat(gradient, self.features.jacobian(actions)) * self._extent
        can_move = np.where(slope > 0, actions < self.high, actions > self.low)
        return value, slope * can_move


ActionSet = Arms | Box
