"""No order of the rows makes a bound tighter than the textbook's, and no honest log is refused."""

import numpy as np
import pytest

import mmviz as mv
from mmviz.bandits.replay import bounds_over_time
from mmviz.confidence.plumbing.learner import Learner
from tests.truth import draw

METHODS = {
    "Combined": mv.Combined(0.5, 5, 0.01),
    "CMM, adaptive": mv.CMM(0.5, 5, 0.01, mixture=mv.AdaptiveMixture(1, 0.1)),
    "AMM, adaptive": mv.AMM(0.5, 5, 0.01, mixture=mv.AdaptiveMixture(1, 0.1)),
}
ORDERS = {
    "by arm and click": lambda arms, clicks: np.lexsort([clicks, arms]),
    "by click": lambda arms, clicks: np.argsort(-clicks, kind="stable"),
    "but for the last row": lambda arms, clicks: np.r_[np.argsort(clicks[:-1]), len(clicks) - 1],
    "within each hundred": lambda arms, clicks: np.lexsort([clicks, np.arange(len(clicks)) // 100]),
}
RATES = np.array([0.3, 0.5])


def sorted_logs(order, count):
    rng = np.random.default_rng(0)
    for _ in range(count):
        arms = rng.integers(2, size=300)
        clicks = 1.0 * (rng.random(300) < RATES[arms])
        rows = ORDERS[order](arms, clicks)
        features, clicks = np.eye(2)[arms[rows]], clicks[rows]
        plays = features.sum(axis=0)
        yield features, clicks, clicks @ features / plays, 0.5 * np.sqrt(2 * np.log(100) / plays)


@pytest.mark.parametrize("name", METHODS)
@pytest.mark.parametrize("order", ORDERS)
def test_a_sorted_log_keeps_the_textbook_interval(order, name):
    for features, clicks, means, reach in sorted_logs(order, 10):
        lower, upper = METHODS[name].fit(features, clicks).interval(np.eye(2))
        assert np.all((lower <= means - reach + 1e-6) & (means + reach - 1e-6 <= upper))


@pytest.mark.parametrize("order", ORDERS)
def test_so_does_the_running_intersection(order):
    for features, clicks, means, reach in sorted_logs(order, 3):
        lower, upper = bounds_over_time({"": mv.CMM(0.5, 5, 0.01)}, features, clicks, np.eye(2)[0])[""][2][:, -1]
        assert lower <= means[0] - reach[0] and means[0] + reach[0] <= upper


@pytest.mark.parametrize("order", ORDERS)
@pytest.mark.parametrize("rates", [[0.3, 0.5], [0.02, 0.05]])
def test_bernstein_keeps_the_true_rates_in_a_sorted_log(order, rates):
    rng = np.random.default_rng(0)
    for count in 5 * [300, 3000]:
        arms = rng.integers(2, size=count)
        clicks = 1.0 * (rng.random(count) < np.take(rates, arms))
        rows = ORDERS[order](arms, clicks)
        assert mv.Bernstein(0, 1, 1, 0.01).fit(np.eye(2)[arms[rows]], clicks[rows]).contains(rates)


def test_bernstein_s_floor_is_an_ellipsoid_of_its_own_shape_around_least_squares():
    floored = 0
    for features, clicks, means, _ in sorted_logs("by arm and click", 10):
        part = mv.Bernstein(0, 1, 1, 0.05).fit(features, clicks).parts["Bernstein"]
        shape = part.summary.singular[:, None] * part.summary.basis
        floor = np.linalg.norm(shape @ means - part.summary.projected) + np.sqrt(np.log(1 / 0.05))
        assert part.squared_radius == pytest.approx(max(part.terms["bets"], floor**2))
        floored += part.terms["floor"] > 0
    assert floored


def test_the_floor_leaves_an_honest_log_alone():
    features, rewards, *_ = draw(0, 400, 3, sigma=0.5)
    assert METHODS["Combined"].fit(features, rewards).parts["damped"].terms["floor"] == 0


@pytest.mark.parametrize("name", METHODS)
def test_rewards_that_only_rise_give_a_set(name):
    doses = np.linspace(0, 1, 300)
    features = mv.RandomFourier(1, 20)(doses)
    for rewards in doses, 1.0 * (doses == 1):
        assert not METHODS[name].fit(features, rewards).is_empty


ADAPTIVE = mv.CMM(0.5, 2, 0.05, mixture=mv.AdaptiveMixture(1, 0.25))


def sorted_by_reward(seed, t, d):
    rng = np.random.default_rng(seed)
    features, theta = rng.normal(size=(t, d)) / d**0.5, mv.Sphere(d)(rng)
    rewards = features @ theta + 0.5 * rng.normal(size=t)
    rows = np.argsort(rewards)
    return features[rows], rewards[rows], theta


def test_the_adaptive_floor_covers_all_queries_at_once():
    logs = [sorted_by_reward(seed, 1000, 6) for seed in range(60)]
    misses = sum(not ADAPTIVE.fit(features, rewards).contains(theta) for features, rewards, theta in logs)
    assert misses <= 0.05 * len(logs)


@pytest.mark.parametrize("copies", [1, 2])
def test_the_adaptive_floor_counts_the_rank_and_not_the_columns(copies):
    features, rewards, _ = sorted_by_reward(0, 1000, 3)
    x, rss = np.log(1 / 0.05), np.linalg.lstsq(features, rewards)[1][0]
    region = ADAPTIVE.fit(np.tile(features, copies), rewards)
    assert region.squared_radius - rss == pytest.approx(0.25 * (3 + 2 * np.sqrt(3 * x) + 2 * x))


def test_each_run_of_a_batch_has_its_own_adaptive_floor():
    features, rewards, _ = sorted_by_reward(0, 1000, 3)
    orders = np.array([np.arange(1000), np.random.default_rng(0).permutation(1000)])
    learner = Learner(ADAPTIVE, 3, (2,))
    learner.extend(features[orders], rewards[orders])
    floored, honest = (ADAPTIVE.fit(features[rows], rewards[rows]).squared_radius for rows in orders)
    assert floored < honest
    assert learner.confidence_set().squared_radius == pytest.approx([floored, honest])
