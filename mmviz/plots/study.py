"""Rounds to look at, and the actions to look at them over: the running example, or a user's own log."""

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

MOST_QUERIES, MOST_POINTS = 150, 400


@dataclass(frozen=True, eq=False)
class Study:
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
    features_at: Callable[[float], Array] | None = None
    """The features anywhere along the action axis; None where only the `positions` have them."""
    labelled: tuple[Any, Any] = None, None
    """The features and rewards as they were given, for their labels alone."""
    is_log: bool = False
    """Whether these are a user's own rounds, which may have any scale and any length."""

    @classmethod
    def of_example(cls, rounds: example.Rounds, theta: ArrayLike = example.THETA) -> Self:
        grid = example.ACTIONS
        return cls(
            rounds.features,
            rounds.rewards,
            rounds.actions,
            grid,
            example.phi(grid),
            np.asarray(theta, float),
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
        """From features (t, d), or from actions (t,) or (t, k) and the `feature_map` that takes them to features.

        A plain function is called on arrays with as many axes as `logged`. If one input varies, it is the action
        axis. If more do, the axis is the rows, in order of their least-squares fit. Give `theta` if θ* is known.
        """
        headings = list(getattr(logged, "columns", [getattr(logged, "name", None)]))
        # pandas numbers the columns that nobody named.
        columns = tuple(map(str, headings)) if any(isinstance(name, str) for name in headings) else ()
        given = inputs.finite(logged, "features")
        raw = inputs.matrix(given[:, None] if given.ndim == 1 else given, "features", allow_empty=False)

        def mapped(rows: Array) -> ArrayLike:
            actions = rows[:, 0] if given.ndim == 1 else rows
            return rows if feature_map is None else mapped_by(feature_map, actions, "feature_map")

        inputs.check_alignment(logged, rewards)
        table = logged if feature_map is None and given.ndim == 2 else mapped(raw)
        features, values = map(inputs.read_only, inputs.finite_rounds(table, rewards))
        lowest, highest = raw.min(axis=0), raw.max(axis=0)
        varies = lowest < highest

        def features_at(position: float) -> Array:
            # Two rows, as a map that squeezes would lose the axis of one.
            return inputs.finite(mapped(np.where([varies, varies], position, lowest)), "feature_map's result")[0]

        if is_line := np.count_nonzero(varies) == 1:
            axis = int(varies.argmax())
            played, axis_name = raw[:, axis].copy(), columns[axis] if columns else "action a"
            grid = np.linspace(lowest, highest, MOST_QUERIES)
            positions, queries = grid[:, axis], inputs.matrix(mapped(grid), "feature_map's result", features.shape[1])
        else:
            order = np.argsort(features @ Summary.of(features, values).least_squares, kind="stable")
            ranks = np.unique(np.linspace(0, len(order) - 1, MOST_QUERIES).round().astype(int))
            played, positions, queries = np.argsort(order).astype(float) + 1, ranks + 1.0, features[order[ranks]]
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
            features_at=features_at if is_line else None,
            labelled=(table, rewards),
            is_log=True,
        )

    @property
    def dimension(self) -> int:
        return self.features.shape[1]

    def __len__(self) -> int:
        return len(self.rewards)

    def first(self, t: int) -> Self:
        return replace(self, features=self.features[:t], rewards=self.rewards[:t], played=self.played[:t])

    def at(self, action: float) -> tuple[float, Array]:
        """The nearest place on the action axis that has features, and those features."""
        if self.features_at:
            return action, self.features_at(action)
        nearest = abs(self.positions - action).argmin()
        return float(self.positions[nearest]), self.queries[nearest]

    def fit(self, method: Any) -> ConfidenceSet:
        """`method.fit`, with the pass over the rows shared between methods and their settings."""
        labels_for(method, *self.labelled)
        return fit_set(method, self.features, self.rewards, summary=self.summary)

    @cached_property
    def summary(self) -> Summary:
        is_well_scaled = self.theta is not None and not self.is_log
        return Summary.of(self.features, self.rewards, negligible=np.inf if is_well_scaled else 0)

    @cached_property
    def with_constant(self) -> Summary:
        return with_constant(self.features, self.rewards)

    def shown_observations(self) -> tuple[Array, Array]:
        """Positions and rewards, thinned evenly where there are too many to draw."""
        stride = max(1, -(-len(self) // MOST_POINTS))
        return self.played[::stride], self.rewards[::stride]
