"""The numbers of the explorers of lesson 1, and its self-checks."""

import numpy as np
import pytest
from scipy.stats import chi2, norm

import mmviz as mv
from mmviz.bandits import example
from mmviz.lessons.bandits import check, peeking, textbook
from mmviz.lessons.bandits.duel import HORIZON, METHOD, deal


def shown(explorer):
    return {trace.name for trace in explorer.figure().data}


def percent(row, column):
    return float(row[column].rstrip("%"))


def test_regret_is_the_drop_of_the_cosine():
    theta = deal(3).theta
    best = np.arctan2(theta[1], theta[0])
    plays = np.angle(np.exp(1j * (best + np.array([0, np.pi / 2, np.pi]))))
    yours, _ = mv.explorers.Duel(seed=3, plays=plays, reveal=True).view.table
    assert yours["regret"] == pytest.approx(0 + 1 + 2)


def test_the_rival_always_plays_a_largest_ucb():
    game = deal(0)
    score = game.score(game.rival_actions)
    features = example.phi(score.actions)
    for t in range(HORIZON):
        region = METHOD.fit(features[:t], score.rewards[:t])
        assert region.ucb(features[t]) == pytest.approx(region.ucb(example.ARMS).max())


def test_copying_the_rival_is_a_draw():
    yours, rivals = mv.explorers.Duel(plays=deal(0).rival_actions).view.table
    assert yours["total reward"] == rivals["total reward"] != 0


def test_the_truth_is_hidden_until_the_last_round_which_ends_the_game():
    duel = mv.explorers.Duel(plays=[1.0] * (HORIZON - 2))
    duel.point(0, 2.004, 0.0)
    assert duel.state.plays[-1] == 2.0
    assert "true mean reward" not in shown(duel) and duel.view.table[0]["regret"] == "hidden"
    for _ in range(2):
        duel.buttons()["Play a"]()
    assert len(duel.state.plays) == HORIZON and "true mean reward" in shown(duel)
    duel.buttons()["New game"]()
    assert duel.state.plays == () and "true mean reward" not in shown(duel)
    assert not np.allclose(deal(duel.state.seed).theta, deal(0).theta)


@pytest.mark.parametrize("plays", [[0.0] * (HORIZON + 1), [4.0], [np.nan], [[0.0]]])
def test_impossible_plays_are_refused(plays):
    duel = mv.explorers.Duel(plays=[1.0])
    with pytest.raises(ValueError, match="plays"):
        duel.set(plays=plays)
    assert duel.state.plays == (1.0,)


def test_committing_without_noise_finds_the_best_action():
    game = deal(1)._replace(noise=np.zeros(HORIZON))
    assert np.diff(game.score(game.explore_then_commit(4)).regret)[3:] == pytest.approx(0, abs=1e-12)


def test_the_time_uniform_limits_spend_delta():
    spent = 2 * norm.sf(peeking.time_uniform_limits(0.05)).sum()
    assert spent == pytest.approx(0.05 * (1 - 1 / (peeking.HORIZON + 1)))


def test_the_tally_matches_a_literal_count():
    noise = np.random.default_rng(0).normal(size=(peeking.RUNS, peeking.HORIZON))
    limit = norm.isf(0.05)
    missed = [any(abs(run[:t].mean()) > limit / t**0.5 for t in (4, 5, 6)) for run in noise]
    fixed, _ = mv.explorers.Peeking(t=6, first_look=4, delta=0.1).view.table
    assert percent(fixed, "has missed at some look") == pytest.approx(100 * np.mean(missed))


def test_only_the_time_uniform_interval_survives_peeking():
    fixed, uniform = mv.explorers.Peeking().view.table
    assert percent(fixed, "misses in round t") == pytest.approx(5, abs=2)
    assert percent(uniform, "has missed at some look") <= 5


@pytest.mark.parametrize("d", [2, 3, 10, 20])
def test_the_chi_squared_curve_and_limit_are_scipys(d):
    points, density, limit = textbook.chi_squared(d, 0.05)
    assert limit == pytest.approx(chi2.isf(0.05, d), rel=1e-5)
    assert density == pytest.approx(chi2.pdf(points, d), abs=1e-5)


def test_each_arm_stops_at_its_first_crossing_and_the_total_is_fixed():
    counts, errors = textbook.experiments(4, 1.2, seed=0)
    assert (counts.sum(axis=1) == 301).all() and counts.min() == 1
    for run, arm in np.ndindex(30, 3):
        path = textbook._paths(0)[run, arm]
        stop = next((n for n, z in enumerate(path, 1) if abs(z) >= 1.2), 100)
        assert (counts[run, arm], errors[run, arm]) == (stop, path[stop - 1])


def test_cmms_verdict_on_separate_arms_is_the_librarys():
    rng, verdicts = np.random.default_rng(0), []
    for _ in range(40):
        counts = rng.integers(1, 9, size=3)
        features, rewards = np.eye(3).repeat(counts, axis=0), rng.normal(0, 0.7, counts.sum())
        errors = features.T @ rewards / (example.SIGMA * np.sqrt(counts))
        verdicts.append(textbook.cmm_misses(counts, errors, example.DELTA))
        assert verdicts[-1] != METHOD.fit(features, rewards).contains(np.zeros(3))
    assert 5 < sum(verdicts) < 35


@pytest.mark.parametrize(
    ("state", "low", "high"), [({"adaptive": False}, 3.5, 6.5), ({}, 70, 78), ({"d": 20}, 95, 100)]
)
def test_the_textbook_ellipsoid_fails_only_on_adaptive_data(state, low, high):
    ellipsoid, cmm = (percent(row, "runs that miss θ*") for row in mv.explorers.Textbook(**state).view.table)
    assert low < ellipsoid < high and cmm < 5


@pytest.mark.parametrize(
    ("name", "answer", "is_right"),
    [
        (
            "cumulative_regret",
            lambda m, c: [sum(max(m[i]) - m[i, c[i]] for i in range(t + 1)) for t in range(len(c))],
            True,
        ),
        ("cumulative_regret", lambda m, c: tuple(m.max(1).cumsum() - m[:, c].diagonal().cumsum()), True),
        ("cumulative_regret", lambda m, c: m.cumsum(0).max(1) - m[:, c].diagonal().cumsum(), False),
        ("cumulative_regret", lambda m, c: (m.max(1) - m[0, c]).cumsum(), False),
        ("share_ever_missed", lambda e, h: 1 - np.mean([all(abs(run) <= h) for run in e]), True),
        ("share_ever_missed", lambda e, h: np.mean((abs(e) / h).max(1) > 1, keepdims=True), True),
        ("share_ever_missed", lambda e, h: (abs(e) > h).any(1).sum(), False),
        ("share_ever_missed", lambda e, h: (abs(e) > h).all(1).mean(), False),
        ("share_ever_missed", lambda e, h: (abs(e) > h / 2).any(1).mean(), False),
    ],
)
def test_answers(judge, name, answer, is_right):
    assert judge(check, name, answer).passed == is_right
