"""A user's own classes, as the saved agents refer to them. Their names and attributes must stay as they are."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

import mmviz as mv


@dataclass(frozen=True)
class Clipped(mv.Method):
    """It has a setting of its own, and its state is a `Summary`."""

    limit: float = 0.5

    def start(self, dimension, batch):
        return mv.Summary.empty(dimension, batch)

    def update(self, state, features, rewards):
        return state.after(features, rewards.clip(-self.limit, self.limit))

    def confidence_set(self, summary, state):
        return mv.OFUL(self.sigma, self.B, self.delta).confidence_set(state, None)


class Tally(NamedTuple):
    halved: mv.Summary
    total: float


class Nested(mv.Method):
    """Its state is a class of its own around a `Summary`, which is therefore pickled with all its attributes."""

    def start(self, dimension, batch):
        return Tally(mv.Summary.empty(dimension, batch), 0.0)

    def update(self, state, features, rewards):
        return Tally(state.halved.after(features / 2, rewards / 2), state.total + abs(rewards).sum())

    def confidence_set(self, summary, state):
        loss = state.halved.ridge(0.01).loss
        return mv.DoubleEllipsoid(state.halved, {"loss": loss, "slack": 0.1 + state.total / 100}, self.B)


class Stateless(mv.Method):
    vectorised = True

    def confidence_set(self, summary, state):
        return mv.DoubleEllipsoid(summary, {"rss": summary.rss, "slack": 20 * self.sigma**2}, self.B)


class OnlyFit:
    def fit(self, features, rewards):
        gram = np.eye(features.shape[1]) + features.T @ features
        return mv.Ellipsoid(np.linalg.solve(gram, rewards @ features), gram)


class FitAndForm(OnlyFit):
    """The same set in the incremental form, which release 0.3.0 preferred to the `fit`."""

    def start(self, dimension, batch):
        return np.eye(dimension), np.zeros(dimension)

    def update(self, state, features, rewards):
        gram, moment = state
        return gram + features.T @ features, moment + rewards @ features

    def confidence_set(self, summary, state):
        gram, moment = state
        return mv.Ellipsoid(np.linalg.solve(gram, moment), gram)


class ZeroForecast(mv.Mixture):
    """μ = 0 and T = cI. Its state is the sum of the squared rewards."""

    def start(self, dimension, batch):
        return 0.0

    def update(self, state, features, rewards, sigma):
        return state + rewards @ rewards

    def terms(self, summary, state, sigma, c):
        inflation = 1 + c / sigma**2
        return state / inflation, sigma**2 * summary.count * np.log(inflation)


class Counting(mv.LinUCB):
    selections = 0

    def select(self, arms):
        self.selections += 1
        return 0 if self.selections % 7 == 0 else super().select(arms)
