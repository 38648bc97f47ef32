"""The empirical-Bernstein part against its literal formula, and its coverage at all times."""

from dataclasses import replace

import cvxpy as cp
import numpy as np
import pytest

import mmviz as mv
from mmviz.confidence.plumbing.learner import Learner
from tests.truth import literal_floor


def clicks(seed, t, rate, d=3):
    rng = np.random.default_rng(seed)
    features, theta = np.c_[np.ones(t), rng.uniform(-1, 1, (t, d - 1))], np.r_[rate, np.full(d - 1, rate / d / 2)]
    return features, 1.0 * (rng.random(t) < features @ theta), theta


def kappa(k):
    return (-np.log(1 - k) - k) / k**2


def literal_bets(features, rewards, B, delta):
    """For rewards in [0, 1], a round at a time: each (f, λ, k), and the set as (θ − centre)ᵀA(θ − centre) ≤ R²."""
    d, bets, renewal = features.shape[1], [], 16
    H, g, c = np.zeros((d, d)), np.zeros(d), 0.0  # ln(wealth) = θᵀHθ − 2gᵀθ + c

    def ellipsoid():
        alpha = 1.1 * max(-np.linalg.eigvalsh(H)[0], 0) + 0.01 / B**2
        A = H + alpha * np.eye(d)
        return np.linalg.solve(A, g), A, np.log(2 / delta) - c + alpha * B**2 + g @ np.linalg.solve(A, g)

    for t, (x, r) in list(enumerate(zip(features, rewards, strict=True)))[16:]:
        if t == renewal:
            (centre, A, squared), renewal = ellipsoid(), max(int(1.25 * t), t + 32)
            v = (0.25 + np.sum((rewards[16:t] - [bet[0] for bet in bets]) ** 2)) / (t - 15)
            ridge = np.linalg.solve(
                features[:t].T @ features[:t] + d / (2 * B) ** 2 * np.eye(d), rewards[:t] @ features[:t]
            )
        reach = np.sqrt(squared * x @ np.linalg.solve(A, x))
        lo, hi = np.clip(x @ centre + np.array([-reach, reach]), 0, 1)
        f = np.clip(x @ ridge, lo, hi)
        w = max((hi - f) * (1 - f), (f - lo) * f)
        size = min(1 / (1.5 * v + w), 0.8 / w)
        h = size - kappa(size * w) * size**2 * (r - f) ** 2
        H, g, c = H + h * np.outer(x, x), g + (h * f + size * (r - f) / 2) * x, c + h * f**2 + size * (r - f) * f
        bets.append((f, size, size * w))
    return np.transpose(bets), ellipsoid()


def test_a_round_s_bet_is_fair_for_every_mean_in_its_interval():
    """exp(x − κx²) ≤ 1 + x is all that the proof needs, and on {0, 1} the expectation is a sum of two terms."""
    rng = np.random.default_rng(0)
    lo, f, hi = np.sort(rng.random((3, 2000)) ** rng.uniform(0.2, 5, 2000), axis=0)
    m, w = rng.uniform(lo, hi), np.maximum((hi - f) * (1 - f), (f - lo) * f)
    k = rng.uniform(0.01, 0.99, 2000)
    stake = k / w * (f - m)
    gains = [np.exp(stake * (r - m) - kappa(k) * stake**2 * (r - f) ** 2) for r in (0, 1)]
    assert 0.999 < np.max((1 - m) * gains[0] + m * gains[1]) <= 1 + 1e-12


@pytest.mark.parametrize(("t", "rate", "B"), [(20, 0.4, 1), (60, 0.1, 0.5), (700, 0.05, 1), (1500, 0.5, 0.52)])
def test_the_part_is_its_formula_and_its_cone_program(t, rate, B):
    features, rewards, _ = clicks(t, t, rate)
    region, (_, (centre, A, squared)) = (
        mv.Bernstein(0, 1, B, 0.05).fit(features, rewards),
        literal_bets(features, rewards, B, 0.05),
    )
    root, theta = np.linalg.cholesky(A).T, cp.Variable(3)
    squared = max(squared, literal_floor(root, root @ centre, features, rewards, 0.5**0.5, 0.05))
    limits = [cp.norm(root @ (theta - centre)) <= squared**0.5, cp.norm(theta) <= B]
    expected = [cp.Problem(cp.Maximize(x @ theta), limits).solve() for x in features[:4]]
    assert region.parts["Bernstein"].ucb(features[:4]) == pytest.approx(expected, abs=1e-6)
    rest = mv.Combined(0.5, B, 0.025).fit(features, rewards).ucb(features[:4])
    assert region.ucb(features[:4]) == pytest.approx(np.minimum(expected, rest), abs=1e-6)


@pytest.mark.parametrize("t", [40, 2000])
def test_the_part_holds_every_theta_whose_wealth_is_below_its_threshold(t):
    features, rewards, truth = clicks(1, t, 0.1)
    (f, size, k), _ = literal_bets(features, rewards, 1, 0.05)
    thetas = truth + np.random.default_rng(0).normal(size=(2000, 3)) * 1.2 / t**0.5
    means = thetas @ features[16:].T
    stakes = size * (f - means)
    wealth = (stakes * (rewards[16:] - means) - kappa(k) * stakes**2 * (rewards[16:] - f) ** 2).sum(axis=1)
    survives = (wealth <= np.log(2 / 0.05)) & (np.linalg.norm(thetas, axis=1) <= 1)
    inside = mv.Bernstein(0, 1, 1, 0.05).fit(features, rewards).parts["Bernstein"].contains(thetas)
    assert survives.sum() > 100 and inside[survives].all()
    assert t < 100 or np.mean(inside != survives) < 0.01  # once H is positive definite, nothing is added


def coins(rng, means):
    return 1.0 * (rng.random(means.shape) < means)


def rare_large_values(rng, means):
    return np.where(rng.random(means.shape) < 0.005, 1.0, (means - 0.005) / 0.995)


@pytest.mark.parametrize(
    ("theta", "draw"),
    [
        ([0.01, 0.02], coins),
        ([0.5, 0.45], coins),
        ([0.99, 0.97], coins),
        ([0.02, 0.01], rare_large_values),
        ([0, 0], coins),
    ],
)
def test_it_keeps_to_its_share_of_a_large_delta_at_all_times_under_bandit_play(theta, draw):
    runs, delta, rng, theta = 120, 0.8, np.random.default_rng(0), np.array(theta, float)
    arms, learner = np.array([[1, 0], [0, 1], [0.5, 0.5]]), Learner(mv.Bernstein(0, 1, 1.5, delta), 2, (runs,))
    missed, missed_part = np.zeros((2, runs), dtype=bool)
    for t in range(250):  # one round at a time at first, and then in batches, up to 3,100 rounds
        played = np.repeat(arms[learner.current()._upper(arms).argmax(axis=-1), None], 1 if t < 100 else 20, axis=1)
        learner.observe(played, draw(rng, played @ theta))
        missed |= ~learner.current()._contains(theta)
        missed_part |= ~learner.current().parts["Bernstein"]._contains(theta)
    assert missed.mean() <= delta and missed_part.mean() <= delta / 2
    assert missed_part.any() == theta.any()  # at this δ, a set that never misses is too large


def test_a_log_with_no_click_shrinks_like_one_over_t_but_not_below_the_exact_limit():
    for t in 1000, 100_000:
        upper = mv.Bernstein(0, 1, 1, 0.01).fit(np.ones((t, 1)), np.zeros(t)).ucb([1])
        assert 1 - 0.01 ** (1 / t) < upper < 30 / t


@pytest.mark.parametrize("unit", [1e-9, 37.0, 1e12])
def test_the_reward_s_unit_does_not_matter(unit):
    features, rewards, _ = clicks(2, 3000, 0.05)
    expected = np.array(mv.Bernstein(-1, 2, 3, 0.01).fit(features, rewards).interval(features[:5]))
    scaled = mv.Bernstein(-unit, 2 * unit, 3 * unit, 0.01).fit(features, unit * rewards).interval(features[:5])
    assert np.array(scaled) / unit == pytest.approx(expected, rel=1e-6)


def test_a_range_far_from_zero_and_uneven_features_keep_the_truth():
    features, rewards, theta = clicks(3, 20_000, 0.05)
    assert mv.Bernstein(1e6, 1e6 + 1, 2e6, 0.01).fit(features, rewards + 1e6).contains(theta + np.array([1e6, 0, 0]))
    for scales in np.array([[1, 1e4, 1e-1], [1e9, 1, 1]]):
        assert mv.Bernstein(0, 1, 1, 0.01).fit(features * scales, rewards).contains(theta / scales)


def test_live_is_batch_and_the_state_does_not_grow():
    (features, rewards, _), method = clicks(4, 400, 0.1), mv.Bernstein(0, 1, 1, 0.05)
    agent = mv.LinUCB(method)
    for x, r in zip(features, rewards, strict=True):
        agent.update(x, r)
    assert agent.confidence_set.ucb(features[:9]) == pytest.approx(method.fit(features, rewards).ucb(features[:9]))
    assert list(map(np.size, agent._run.learner.state.bets)) == list(map(np.size, method.start(3, ()).bets))


def test_a_reward_outside_the_range_is_refused_by_its_row_and_changes_nothing():
    (features, rewards, _), method = clicks(5, 3000, 0.1), mv.Bernstein(0, 1, 1, 0.05)
    rewards[2500], agent = 1.5, mv.LinUCB(method)
    agent.update(features[:10], rewards[:10])
    before = agent.confidence_set.ucb(features[0])
    for use in lambda: method.fit(features, rewards), lambda: agent.update(features[10:], rewards[10:]):
        with pytest.raises(ValueError, match=r"between low = 0.0 and high = 1.0, but row 2500 .* has 1.5"):
            use()
    with pytest.raises(ValueError, match="row 10 "):
        agent.update(features[0], -0.1)
    assert agent.rounds == 10 and agent.confidence_set.ucb(features[0]) == before


@pytest.mark.parametrize(("low", "high"), [(1, 1), (1, 0), (0, np.inf), (np.nan, 1)])
def test_a_bad_range_is_refused(low, high):
    with pytest.raises(ValueError, match="high - low"):
        mv.Bernstein(low, high, 1, 0.05)


def test_it_keeps_the_regret_bounds_of_its_cmm_part():
    problem, method = mv.LinearBandit(np.eye(3), [0.1, 0.3, 0.2], noise="bernoulli"), mv.Bernstein(0, 1, 1, 0.04)
    result = mv.simulate(problem, {"": mv.LinUCB(method)}, 60, 4)
    bounds = result.bounds("")
    assert np.all(result.regret[""] <= bounds["data-dependent"])
    assert bounds["worst-case"][-1] == pytest.approx(mv.worst_case_regret(mv.CMM(0.5, 1, 0.01), 60, 3, 1, 0.3))


def test_a_setting_can_be_replaced_as_in_any_method():
    assert replace(mv.Bernstein(0, 1, 1, 0.01), high=4) == mv.Bernstein(0, 4, 1, 0.01)


def visitors_without_a_baseline_column():
    """As from `get_dummies(drop_first=True)`, which makes the first of three arms a row of zeros."""
    rng = np.random.default_rng(0)
    return np.eye(3)[rng.integers(3, size=5000), 1:], 1.0 * (rng.random(5000) < 0.02)


@pytest.mark.parametrize(("low", "high", "sign"), [(0, 1, 1), (-1, 0, -1)])
def test_a_click_on_a_row_of_zeros_is_refused_on_every_route(low, high, sign):
    features, rewards = visitors_without_a_baseline_column()
    row = np.flatnonzero(rewards * ~features.any(axis=1))[0]
    method, rewards = mv.Bernstein(low, high, 1, 0.05), sign * rewards
    agent = mv.LinUCB(method)
    agent.update(features[:row], rewards[:row])
    for use in (
        lambda: method.fit(features, rewards),
        lambda: agent.update(features[row], rewards[row]),
        lambda: agent.update(features[row:], rewards[row:]),
        lambda: mv.bounds_table(method, features, rewards),
        lambda: mv.bounds_table(method, features, rewards, check=False),
        lambda: mv.plot_over_time({"": method}, features, rewards, [0, 0]),
    ):
        with pytest.raises(ValueError, match=f"row {row} .* disproves the model.*Add an intercept"):
            use()
    assert agent.rounds == row


def test_a_row_of_zeros_is_refused_if_no_reward_can_be_zero():
    with pytest.raises(ValueError, match=r"row 1 .* disproves the model"):
        mv.Bernstein(1, 5, 9, 0.05).fit([[1], [0]], [3, 1])


def test_a_row_of_zeros_whose_mean_can_be_zero_is_accepted():
    features, rewards = visitors_without_a_baseline_column()
    is_shown = features.any(axis=1)
    assert mv.Bernstein(0, 1, 1, 0.05).fit(features, rewards * is_shown).contains([0.02, 0.02])
    votes = np.random.default_rng(1).choice([-1.0, 1.0], 5000)
    assert mv.Bernstein(-1, 1, 1, 0.05).fit(features, votes).contains([0, 0])


@pytest.mark.parametrize("rate", [0.05, 0.5])
def test_negating_the_rewards_and_their_range_mirrors_the_set(rate):
    """The stakes must guard against the lowest reward just as they do against the highest."""
    features, rewards, _ = clicks(6, 1500, rate)
    part = mv.Bernstein(0, 1, 1, 0.05).fit(features, rewards).parts["Bernstein"]
    mirrored = mv.Bernstein(-1, 0, 1, 0.05).fit(features, -rewards).parts["Bernstein"]
    assert mirrored.lcb(features[:5]) == pytest.approx(-part.ucb(features[:5]))
