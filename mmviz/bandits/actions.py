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

TIE = 1e-12
FIRST_STRIDE, LAST_STRIDE = 0.1, 1e-6  # as shares of the box


class Arms(NamedTuple):
    """A finite action set: a row of features for each arm, (K, d) for all runs or (..., K, d) for each."""

    rows: Array

    @property
    def dimension(self) -> int:
        return self.rows.shape[-1]

    def _best(self, score: Score, rng: np.random.Generator, batch: tuple[int, ...] = ()) -> Any:
        """The index of the best arm. Arms within a share `TIE` of the best score tie, and `rng` picks one evenly."""
        scores = unchecked.ucb_for_argmax(score, self.rows)
        index = scores.argmax(axis=-1)
        top = scores[np.arange(len(scores)), index, None] if batch else scores[index]
        tied = scores >= top * (1 - TIE * np.sign(top))  # a product, so that infinite scores tie too
        if np.count_nonzero(tied) > index.size:
            pick = rng.integers(tied.sum(axis=-1, keepdims=True))
            return (tied.cumsum(axis=-1) > pick).argmax(axis=-1)
        return index

    def features_of(self, index: Any) -> Array:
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
        inputs.check_labels(high, inputs.labels_of(low), "high")
        self.low = inputs.read_only(inputs.vector(np.atleast_1d(low), "low"))
        self.high = inputs.read_only(inputs.vector(np.atleast_1d(high), "high", self.low.size))
        if np.any(self.low >= self.high):
            raise ValueError(f"low must be below high in every coordinate, but they are {self.low} and {self.high}")
        self._extent = self.high - self.low
        features = Identity(self.low.size) if features is None else features
        if isinstance(features, FeatureMap) and features.action_size != self.low.size:
            raise ValueError(f"features takes {features.action_size} inputs, but the box has {self.low.size}")
        if not (isinstance(features, FeatureMap) and no_override_since(features, "_features", "__call__", "jacobian")):
            features = OwnFeatures(features, self.low, self.high)
        self.features, self.dimension = features, features.dimension
        self.columns = features.columns if isinstance(features, OwnFeatures) else ()
        """The features' names, if their function returns a DataFrame."""
        self.starts, self.steps = inputs.whole(starts, "starts"), inputs.whole(steps, "steps", least=0)
        self.candidates = inputs.whole(candidates, "candidates", least=starts)

    def __repr__(self) -> str:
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
        return self.features(np.atleast_1d(action)[..., None, :])[..., 0, :]

    def _best(self, score: Score, rng: np.random.Generator, batch: tuple[int, ...] = ()) -> Array:
        """The best action found, (..., k)."""
        candidates = self.low + self._extent * rng.random((*batch, self.candidates, self.low.size))
        rows = self.features(candidates)
        # Several starts are wanted, so every score must be exact. A set can give them without the gradients.
        values = (
            unchecked.ucb(score, rows)
            if isinstance(score, ConfidenceSet)
            else unchecked.ucb_and_gradient(score, rows)[0]
        )
        order = np.argsort(-values, axis=-1, kind="stable")
        paths, scores = self.ascend(score, np.take_along_axis(candidates, order[..., : self.starts, None], axis=-2))
        return np.take_along_axis(paths[-1], scores[-1].argmax(axis=-1)[..., None, None], axis=-2)[..., 0, :]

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
        action, (value, slope) = starts, self._probe(score, starts)
        stride = np.full((*value.shape, 1), FIRST_STRIDE)
        path, values = [action], [value]
        for _ in range(self.steps):
            steepness = np.linalg.norm(slope, axis=-1, keepdims=True)
            if np.all((stride < LAST_STRIDE) | (steepness == 0)):
                break
            direction = slope / (steepness + 1e-300)
            trial = np.clip(action + stride * direction * self._extent, self.low, self.high)
            trial_value, trial_slope = self._probe(score, trial)
            better = (trial_value > value)[..., None]
            # Barzilai and Borwein: the slope's drop along the last step tells how far off the top is.
            drop = steepness - np.vecdot(trial_slope, direction)[..., None]
            ahead = np.linalg.norm(trial_slope, axis=-1, keepdims=True)
            stride = np.minimum(1, stride * np.where(better, ahead / np.maximum(drop, ahead / 4 + 1e-300), 0.25))
            action, slope = np.where(better, trial, action), np.where(better, trial_slope, slope)
            value = np.maximum(trial_value, value)
            path.append(action)
            values.append(value)
        return np.array(path), np.array(values)

    def _probe(self, score: Score, actions: Array) -> tuple[Array, Array]:
        """The score, and its slope in units of the box, less any part that points through a wall."""
        value, gradient = unchecked.ucb_and_gradient(score, self.features(actions))
        slope = vecmat(gradient, self.features.jacobian(actions)) * self._extent
        return value, slope * np.where(slope > 0, actions < self.high, actions > self.low)


ActionSet = Arms | Box
