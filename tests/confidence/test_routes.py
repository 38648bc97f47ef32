"""One suite for every method and mixture, ours and a user's: all routes give the same set and the same refusals."""

import itertools
import math
import pickle
from dataclasses import dataclass

import numpy as np
import pandas as pd
import pytest

import mmviz as mv
from mmviz.bandits.replay import bounds_over_time
from mmviz.plots.regret import regret_panel
from mmviz.plots.study import Study
from tests.truth import squared_mixture_radius

NAMES, T = ["dose", "age"], 70
RNG = np.random.default_rng(0)
FEATURES, QUERIES = RNG.random((T, 2)), RNG.normal(size=(9, 2))
REWARDS = FEATURES @ [0.5, 0.2] + RNG.uniform(0, 0.1, T)
SETTINGS = 0.3, 1.0, 0.05
PRIOR = mv.PriorMixture(pd.Series([0.5, -0.4], NAMES), pd.DataFrame(0.1 * np.eye(2), NAMES, NAMES))


class Jitter(mv.Mixture):
    """T = c(ΦΦᵀ + I), whose radius grows with t even in a round of zeros."""

    def terms(self, summary, state, sigma, c):
        misfit, log_det = summary.ridge_terms((sigma**2 + c) / c)
        inflation = 1 + c / sigma**2
        return misfit / inflation, sigma**2 * (log_det + int(summary.count) * np.log(inflation))


class JitterInBatches(Jitter):
    vectorised = True


class LastReward(mv.Mixture):
    """μ is the reward before, and T = cI."""

    def start(self, dimension, batch):
        return 0.0, 0.0

    def update(self, state, features, rewards, sigma):
        return rewards[-1], state[1] + np.sum(np.diff(rewards, prepend=state[0]) ** 2)

    def terms(self, summary, state, sigma, c):
        return state[1] / (1 + c / sigma**2), sigma**2 * summary.count * np.log1p(c / sigma**2)


class UnionBound(mv.Method):
    def confidence_set(self, summary, state):
        terms = {"rss": summary.rss, "slack": 8 * self.sigma**2 * math.log((2 + summary.count) / self.delta)}
        return mv.DoubleEllipsoid(summary, terms, self.B)


class UnionBoundInBatches(UnionBound):
    vectorised = True


class Sums(mv.Method):
    """An incremental form that changes its state and its arguments in place."""

    def start(self, dimension, batch):
        return [np.eye(dimension), np.zeros(dimension)]

    def update(self, state, features, rewards):
        state[0] += features.T @ features
        state[1] += rewards @ features
        features[:] = rewards[:] = 0
        return state

    def confidence_set(self, summary, state):
        return mv.Ellipsoid(np.linalg.solve(*state), state[0])


class OnlyFit:
    def fit(self, features, rewards):
        return mv.OFUL(*SETTINGS).fit(features, rewards)


@dataclass(frozen=True)
class Halved(mv.CMM):
    def fit(self, features, rewards):
        return super().fit(features, np.asarray(rewards) / 2)


class HalvedThenStarted(Halved):
    """Its own form is newer than the `fit` that it inherits, and does not halve the rewards."""

    vectorised = True

    def start(self, dimension, batch):
        return super().start(dimension, batch)


class HalvedAndStarted(mv.CMM):
    def fit(self, features, rewards):
        return super().fit(features, np.asarray(rewards) / 2)

    def start(self, dimension, batch):
        return super().start(dimension, batch)


class Widened(mv.CMM):
    def confidence_set(self, summary, state):
        return mv.DoubleEllipsoid(summary, {"": super().confidence_set(summary, state).radius ** 2 + 1}, self.B)


MIXTURES = [None, mv.ScaleMixture(), PRIOR, mv.AdaptiveMixture(0.1, 0.01), Jitter(), JitterInBatches(), LastReward()]
METHODS = {
    f"{kind.__name__} {type(m).__name__}": kind(*SETTINGS, mixture=m) for kind in (mv.CMM, mv.AMM) for m in MIXTURES
}
METHODS |= {
    kind.__name__: kind(*SETTINGS) for kind in (mv.OFUL, mv.Combined, UnionBound, UnionBoundInBatches, Halved, Widened)
}
METHODS |= {kind.__name__: kind(*SETTINGS) for kind in (Sums, HalvedThenStarted, HalvedAndStarted)}
METHODS |= {"Bernstein": mv.Bernstein(0, 1, 1.0, 0.05), "OnlyFit": OnlyFit()}
METHODS |= {
    "kernel": mv.CMM(*SETTINGS, kernel=mv.RBF(pd.Series([2.0, 3.0], NAMES))),
    "kernel Jitter": mv.AMM(*SETTINGS, mixture=Jitter(), kernel=mv.Matern(2.0)),
    "kernel adaptive": mv.CMM(*SETTINGS, mixture=mv.AdaptiveMixture(1, 0.1), kernel=mv.Matern(2.0)),
    "kernel own": UnionBound(*SETTINGS, kernel=mv.Matern(2.0)),
}
each_method = pytest.mark.parametrize("method", METHODS.values(), ids=METHODS)


def in_batches(method, features, rewards):
    agent = mv.LinUCB(method)
    for start, stop in itertools.pairwise([0, 0, 2, 3, 40, 41, T]):
        agent.update(features[start:stop], rewards[start:stop])
        agent = pickle.loads(pickle.dumps(agent))
    return agent.confidence_set.interval(QUERIES)


def over_time(method, features, rewards):
    lines = mv.plot_over_time({"": method}, features, rewards, QUERIES[0]).data[0].y
    return lines.reshape(2, -1)[:, -2:-1]


def in_a_table(method, features, rewards):
    return mv.bounds_table(method, features, rewards, QUERIES, check=False)[["lcb", "ucb"]].to_numpy().T


def in_the_explorer(method, features, rewards):
    return Study.of_log(features, rewards).fit(method).interval(QUERIES)


ROUTES = [in_batches, over_time, in_a_table, in_the_explorer]


@each_method
def test_every_route_gives_the_set_of_fit(method):
    expected = np.array(method.fit(FEATURES, REWARDS).interval(QUERIES))
    for route in ROUTES:
        bounds = np.array(route(method, pd.DataFrame(FEATURES, columns=NAMES), pd.Series(REWARDS)))
        assert bounds == pytest.approx(expected[:, : bounds.shape[1]], abs=1e-6), route.__name__


@each_method
def test_every_round_of_a_replay_and_of_a_simulation_is_a_fit(method):
    arms = FEATURES[:9]
    result = mv.simulate(mv.LinearBandit(arms, [0.5, 0.3], 0.01, "bounded"), {"": mv.LinUCB(method)}, 12, 2)
    features, rewards = arms[result.actions[""][1]], result.rewards[""][1]
    replayed = bounds_over_time({"": method}, features, rewards, arms[0])[""][1]
    for t in range(1, 12):
        region = method.fit(features[:t], rewards[:t])
        assert region.ucb(features[t]) == pytest.approx(region.ucb(arms).max(), abs=1e-6)
        assert result.width[""][1, t] == pytest.approx(region.width(features[t]), abs=1e-6)
        assert replayed[:, t - 1] == pytest.approx(region.interval(arms[0]), abs=1e-6)


@each_method
def test_every_route_refuses_bad_rounds(method):
    spoilt, table = np.where(np.arange(T) == 50, np.nan, REWARDS), pd.DataFrame(FEATURES, columns=NAMES)
    for route in ROUTES:
        with pytest.raises(ValueError, match="must be finite"):
            route(method, FEATURES, spoilt)
        with pytest.raises(ValueError, match="same row labels"):
            route(method, table, pd.Series(REWARDS, range(T, 0, -1)))


@pytest.mark.parametrize("name", ["CMM PriorMixture", "AMM PriorMixture", "kernel"])
@pytest.mark.parametrize("route", [mv.Method.fit, *ROUTES])
def test_every_route_refuses_swapped_columns(name, route):
    with pytest.raises(ValueError, match="must have the labels"):
        route(METHODS[name], pd.DataFrame(FEATURES, columns=NAMES[::-1]), REWARDS)


def test_the_users_mixtures_here_are_their_dense_formulas():
    sigma, _, delta = SETTINGS
    moments = {
        "CMM Jitter": (np.zeros(T), 0.5 * (FEATURES @ FEATURES.T + np.eye(T))),
        "CMM LastReward": (np.r_[0, REWARDS[:-1]], 0.5 * np.eye(T)),
    }
    for name, (mean, covariance) in moments.items():
        expected = squared_mixture_radius(REWARDS, mean, covariance, sigma, delta)
        assert METHODS[name].fit(FEATURES, REWARDS).squared_radius == pytest.approx(expected)


@pytest.mark.parametrize("name", METHODS)
def test_only_what_is_ours_throughout_has_regret_bounds(name):
    result = mv.simulate(
        mv.LinearBandit(FEATURES[:3], [0.5, 0.3], 0.01, "bounded"), {"": mv.LinUCB(METHODS[name])}, 2, 1
    )
    parts = METHODS[name], getattr(METHODS[name], "mixture", None)
    assert bool(result.bounds("")) == all(type(part).__module__ != __name__ for part in parts)


@pytest.mark.parametrize("kind", [mv.CMM, mv.AMM])
def test_a_radius_that_is_not_a_number_is_refused_on_every_route(kind):
    class Broken(mv.Mixture):
        vectorised = True

        def terms(self, summary, state, sigma, c):
            return np.nan * summary.rss, 0.0

    method = kind(*SETTINGS, mixture=Broken())
    for route in mv.Method.fit, over_time, lambda method, arms, _: mv.LinUCB(method).select(arms):
        with pytest.raises(ValueError, match=r"Broken\.terms must be finite"):
            route(method, FEATURES, REWARDS)


@pytest.mark.parametrize("bad", [np.nan, np.inf])
def test_a_double_ellipsoid_needs_finite_numbers(bad):
    with pytest.raises(ValueError, match="terms must be finite"):
        mv.DoubleEllipsoid(mv.Summary.of(FEATURES, REWARDS), {"slack": bad}, 1)
    for alpha in bad, 0, [1, -1]:
        with pytest.raises(ValueError, match="alpha must be positive"):
            mv.CMM(*SETTINGS).fit(FEATURES, REWARDS).enclosing(alpha)


def test_a_method_s_own_set_keeps_its_members_but_holds_no_batch():
    class Ball:
        def __init__(self, centre):
            self.centre = centre

        def ucb(self, queries):
            return queries @ self.centre + np.linalg.norm(queries, axis=1)

    class Plain(mv.Method):
        def confidence_set(self, summary, state):
            return Ball(summary.least_squares)

    class InBatches(Plain):
        vectorised = True

    assert Plain(*SETTINGS).fit(FEATURES, REWARDS).centre == pytest.approx(np.linalg.lstsq(FEATURES, REWARDS)[0])
    assert "Ball" in repr(Plain(*SETTINGS, kernel=mv.Matern()).fit(FEATURES, REWARDS))
    with pytest.raises(TypeError, match="cannot hold a batch"):
        mv.LinUCB(InBatches(*SETTINGS)).select(FEATURES)


def test_a_feature_map_of_one_s_own_is_given_rows():
    class Powers(mv.FeatureMap):
        action_size, dimension = 1, 2

        def __call__(self, actions):
            return np.column_stack([actions[:, 0], actions[:, 0] ** 2])

    actions = np.sort(FEATURES[:, 0])
    study = Study.of_log(actions, REWARDS, Powers())
    assert study.features == pytest.approx(actions[:, None] ** [1, 2])
    assert mv.plot_bands({"": study.fit(mv.OFUL(*SETTINGS))}, actions, Powers()).data


def test_runs_of_one_s_own_mixture_pool_across_seeds():
    problem = mv.LinearBandit(FEATURES[:3], [0.5, 0.3], 0.01)
    results = [
        mv.simulate(problem, {"": mv.LinUCB(mv.CMM(*SETTINGS, mixture=Jitter()))}, 2, 2, seed) for seed in (0, 1)
    ]
    assert "4 repeats" in regret_panel(pd.concat([result.to_frame() for result in results])).title


def test_the_summary_is_its_formulas_for_many_alphas_at_once():
    summary, alphas = mv.Summary.of(FEATURES, REWARDS), np.geomspace(1e-3, 1e3, 7)
    ridge, (misfit, complexity) = summary.ridge(alphas), summary.mixture_terms(0.3, 0.09 / alphas)
    sums = mv.CMM(*SETTINGS).fit(FEATURES, REWARDS).enclosing(alphas)
    for i, alpha in enumerate(alphas):
        inverse = np.linalg.inv(FEATURES.T @ FEATURES + alpha * np.eye(2))
        assert ridge.centre[i] == pytest.approx(inverse @ FEATURES.T @ REWARDS)
        assert ridge.root[i].T @ ridge.root[i] == pytest.approx(inverse)
        dense = squared_mixture_radius(REWARDS, np.zeros(T), 0.09 / alpha * FEATURES @ FEATURES.T, 0.3, 1)
        assert misfit[i] + complexity[i] == pytest.approx(dense)
        amm = mv.AMM(*SETTINGS, alpha=alpha).fit(FEATURES, REWARDS)
        assert sums.squared_radius[i] == pytest.approx(amm.squared_radius)


def test_a_form_needs_no_base_class():
    class Bare:
        start, update, confidence_set = Sums.start, Sums.update, Sums.confidence_set

    expected = np.array(METHODS["Sums"].fit(FEATURES, REWARDS).interval(QUERIES))
    assert in_a_table(Bare(), FEATURES, REWARDS) == pytest.approx(expected)


def test_a_summary_takes_more_rounds_only_if_it_is_of_the_rounds_themselves():
    earlier, later = (FEATURES[:50], REWARDS[:50]), (FEATURES[50:], REWARDS[50:])
    parts = dict(METHODS["Bernstein"].fit(*earlier).parts)
    whole = parts.pop("CMM").summary.after(*later)
    assert whole.count == T
    assert whole.least_squares == pytest.approx(np.linalg.lstsq(FEATURES, REWARDS)[0])
    for region in *parts.values(), METHODS["kernel"].fit(*earlier):
        with pytest.raises(ValueError, match="cannot take more rounds"):
            region.summary.after(*later)
