"""Rounds to look at, and the actions to look at them over: the running example, or a user's own log."""

import math
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike

from mmviz.bandits import example
from mmviz.bandits.features import mapped_by
from mmviz.confidence.plumbing import inputs
from mmviz.confidence.plumbing.inputs import Array
from mmviz.confidence.plumbing.learner import fit_set, labels_for
from mmviz.confidence.sets import ConfidenceSet
from mmviz.confidence.summary import Summary
from mmviz.data.diagnosis import with_constant

MOST_QUERIES = 150  # at which the bands are computed
MOST_POINTS = 400  # of the observations that are drawn


@dataclass(frozen=True, eq=False)
class Study:
    """All that a figure needs to know of some rounds: the data, an axis of actions to draw bands over, and labels.

    With it, the same drawing code serves the running example (`of_example`) and a user's own log (`of_log`).
    """

    features: Array
    rewards: Array
    played: Array
    """Where each round lies along the action axis."""
    positions: Array
    """A rising grid along the action axis."""
    queries: Array
    """The features at each of the `positions`."""
    theta: Array | None = None
    action_name: str = "action a"
    reward_name: str = "reward"
    names: tuple[str, ...] = ()
    """The features' names, if they have any."""
    features_at: Callable[[float], Array] | None = None
    """The features anywhere along the action axis; None where only the `positions` have them."""
    labelled: tuple[Any, Any] = None, None
    """The features and rewards as they were given, for their labels alone."""
    is_log: bool = False
    """Whether these are a user's own rounds, which may have any scale and any length."""

    @classmethod
    def of_example(cls, rounds: example.Rounds, theta: ArrayLike = example.THETA) -> Self:
        """Make a study of rounds of the running example, whose actions are angles and whose θ* is known."""
        return cls(
            features=rounds.features,
            rewards=rounds.rewards,
            played=rounds.actions,
            positions=example.ACTIONS,
            queries=example.phi(example.ACTIONS),
            theta=np.asarray(theta, float),
            features_at=example.phi,
        )

    @classmethod
    def of_log(
        cls,
        logged: ArrayLike,
        rewards: ArrayLike,
        feature_map: Callable[[Array], ArrayLike] | None = None,
        theta: ArrayLike | None = None,
    ) -> Self:
        """Make a study of a user's rounds, from features (t, d), or from actions (t,) or (t, k) and a `feature_map`.

        If one column of `logged` varies, it is the action axis. If more do, the axis is the rows, in order of their
        least-squares fit. Give `theta` if θ* is known.

        A `feature_map` that is a plain function, and not a `FeatureMap`, gets flat actions if `logged` is flat.
        """
        columns = _column_names(logged)
        given = inputs.finite(logged, "features")
        # `given` keeps the user's shape, and `raw` is the same with a row for each round, before any feature map.
        raw = inputs.matrix(given[:, None] if given.ndim == 1 else given, "features", allow_empty=False)

        def mapped(rows: Array) -> ArrayLike:
            """Turn rows of inputs into features, handing them to the `feature_map` in the shape that the log had."""
            actions = rows[:, 0] if given.ndim == 1 else rows
            return rows if feature_map is None else mapped_by(feature_map, actions, "feature_map")

        inputs.check_alignment(logged, rewards)
        # The user's own table is passed on where possible, since it may have labels to check.
        table = logged if feature_map is None and given.ndim == 2 else mapped(raw)
        features, values = map(inputs.read_only, inputs.finite_rounds(table, rewards))
        lowest, highest = raw.min(axis=0), raw.max(axis=0)
        varies = lowest < highest

        def features_at(position: float) -> Array:
            """Compute the features where the one input that varies is at `position`."""
            row = np.where(varies, position, lowest)
            # The row is given twice, because a user's map may return a flat array for a single row.
            return inputs.finite(mapped(np.array([row, row])), "feature_map's result")[0]

        has_one_input = np.count_nonzero(varies) == 1
        if has_one_input:
            axis = int(varies.argmax())
            played = raw[:, axis].copy()
            axis_name = columns[axis] if columns else "action a"
            grid = np.linspace(lowest, highest, MOST_QUERIES)
            positions = grid[:, axis]
            queries = inputs.matrix(mapped(grid), "feature_map's result", features.shape[1])
        else:
            played, positions, queries = _axis_of_ranked_rows(features, values)
            axis_name = "logged rows, in order of fitted reward"
        reward_name = str(getattr(rewards, "name", None) or "reward")
        if theta is not None:
            theta = inputs.read_only(inputs.vector(theta, "theta", features.shape[1], inputs.labels_of(table)))
        return cls(
            features=features,
            rewards=values,
            played=played,
            positions=positions,
            queries=queries,
            theta=theta,
            action_name=axis_name,
            reward_name=reward_name,
            names=() if feature_map else columns,
            features_at=features_at if has_one_input else None,
            labelled=(table, rewards),
            is_log=True,
        )

    @property
    def dimension(self) -> int:
        """The number of features, d."""
        return self.features.shape[1]

    def __len__(self) -> int:
        """Count the rounds."""
        return len(self.rewards)

    def first(self, t: int) -> Self:
        """Return the same study with only its first `t` rounds. The axis of actions stays as it is."""
        return replace(self, features=self.features[:t], rewards=self.rewards[:t], played=self.played[:t])

    def at(self, action: float) -> tuple[float, Array]:
        """Return the place on the action axis that is nearest to `action` and has features, and those features."""
        if self.features_at:
            return action, self.features_at(action)
        nearest = abs(self.positions - action).argmin()
        return float(self.positions[nearest]), self.queries[nearest]

    def fit(self, method: Any) -> ConfidenceSet:
        """Fit a method to the rounds. The built-in methods share one `summary`, so the rows are read only once."""
        labels_for(method, *self.labelled)  # raises if the method's labels disagree with the log's
        return fit_set(method, self.features, self.rewards, summary=self.summary)

    @cached_property
    def summary(self) -> Summary:
        """The rounds' summary, which is made once and shared by all the methods."""
        # The course's linear examples, known by their θ*, are well scaled and so are spared the slower factorisation.
        is_well_scaled = self.theta is not None and not self.is_log
        return Summary.of(self.features, self.rewards, negligible=np.inf if is_well_scaled else 0)

    @cached_property
    def with_constant(self) -> Summary:
        """The rounds' summary with a constant feature added, which the test for a missing intercept needs."""
        return with_constant(self.features, self.rewards)

    def shown_observations(self) -> tuple[Array, Array]:
        """Return the positions and the rewards to draw as points, thinned evenly where there are too many."""
        stride = max(1, math.ceil(len(self) / MOST_POINTS))
        return self.played[::stride], self.rewards[::stride]


def _column_names(logged: ArrayLike) -> tuple[str, ...]:
    """Return the names of a DataFrame's columns or of a Series, or () if the user gave none."""
    headings = list(getattr(logged, "columns", [getattr(logged, "name", None)]))
    is_named = any(isinstance(name, str) for name in headings)  # pandas numbers the columns that nobody named
    return tuple(map(str, headings)) if is_named else ()


def _axis_of_ranked_rows(features: Array, rewards: Array) -> tuple[Array, Array, Array]:
    """Make an action axis for a log with several inputs, by ranking its rows from 1 by their least-squares fit.

    Return a study's `played`, `positions` and `queries`: each round's rank, evenly spaced ranks, and their features.
    """
    fitted = features @ Summary.of(features, rewards).least_squares
    order = np.argsort(fitted, kind="stable")
    rank_of_round = np.argsort(order)
    shown_ranks = np.unique(np.linspace(0, len(order) - 1, MOST_QUERIES).round().astype(int))
    return rank_of_round.astype(float) + 1, shown_ranks + 1.0, features[order[shown_ranks]]
