"""The numbers of the Martingale explorer."""

import numpy as np
import pytest
from scipy.stats import norm

import mmviz as mv
from mmviz.bandits import example
from mmviz.lessons.martingales import check, plot_sets
from mmviz.lessons.martingales.wealth import PREDICTORS, UNPREDICTABLE, log_wealth, ridge_predictions

_, FEATURES, REWARDS = example.rounds(12)


def rejected(**state):
    """The percentages of runs that reject θ* and θ."""
    return [float(row["runs ever above 1/δ"].rstrip("%")) for row in mv.explorers.Martingale(**state).view.table]


@pytest.mark.parametrize("peek", [False, True])
def test_ridge_predictions_match_a_fit_in_each_round(peek):
    fits = [mv.OFUL(1, 1, 0.1, alpha=0.5).fit(FEATURES[: t + peek], REWARDS[: t + peek]).centre for t in range(12)]
    assert np.allclose(ridge_predictions(FEATURES, REWARDS, 0.5, peek), np.vecdot(FEATURES, fits))


@pytest.mark.parametrize("name", PREDICTORS)
def test_exactly_the_flagged_predictors_peek(name):
    altered = REWARDS + (np.arange(12) >= 5)
    before, after = (PREDICTORS[name](FEATURES, rewards)[:6] for rewards in (REWARDS, altered))
    assert np.allclose(before, after) == (name not in UNPREDICTABLE)
    assert bool(mv.explorers.Martingale(predictor=name).view.warnings) == (name in UNPREDICTABLE)


@pytest.mark.parametrize("scaled_bet", [0.3, 1, 2.5])
def test_wealth_is_a_gaussian_likelihood_ratio(scaled_bet):
    means, predictions = FEATURES @ [0.1, -0.4], ridge_predictions(FEATURES, REWARDS)
    backed = means + scaled_bet * (predictions - means)
    ratio = np.cumsum(norm.logpdf(REWARDS, backed, 0.3) - norm.logpdf(REWARDS, means, 0.3))
    assert np.allclose(log_wealth(means, predictions, REWARDS, 0.3, scaled_bet / 0.09), ratio)


@pytest.mark.parametrize("predictor", ["online ridge", "zero"])
@pytest.mark.parametrize("bet", [0.1, 1.0, 3.0])
def test_villes_inequality_protects_the_truth(predictor, bet):
    assert rejected(predictor=predictor, bet=bet, delta=0.2, t=200)[0] <= 20


@pytest.mark.parametrize("bet", [0.5, 1.0, 2.0, 3.0])
def test_perfect_predictions_grow_at_the_derived_rate(bet):
    row = mv.explorers.Martingale(predictor="true mean", bet=bet).view.table[1]
    signal = np.sum((example.rounds(100).features @ [0.3, 0.3]) ** 2) / 0.09
    assert row["median ln M"] == pytest.approx((bet - bet**2 / 2) * signal, abs=1.2 * bet)  # three standard errors


def test_a_candidate_escapes_only_on_the_blind_line():
    explorer = mv.explorers.Martingale(repeated=True)
    explorer.point("theta", 0.801, -1.2)
    truth, candidate = explorer.view.table
    assert candidate | {"against": "θ*"} == truth
    assert rejected(repeated=True, theta1=0.4, theta2=0.6)[1] > 95


def test_the_drawn_set_has_the_given_residual(monkeypatch):
    monkeypatch.setattr("mmviz.lessons.martingales.figures.show", lambda figure: figure)
    figure = plot_sets(FEATURES, REWARDS, {"wide": 3.0, "tight": 0.0})
    edge, empty, _ = figure.data
    residuals = np.column_stack([edge.x, edge.y]) @ FEATURES.T - REWARDS
    assert np.allclose(np.sum(residuals**2, axis=1), 3.0)
    assert not len(empty.x) and "tight is empty" in figure.to_json()


def by_likelihood_ratio(means, predictions, rewards, sigma, delta):
    ratio = np.cumprod(norm.pdf(rewards, predictions, sigma) / norm.pdf(rewards, means, sigma))
    return next((t for t, wealth in enumerate(ratio, 1) if wealth > 1 / delta), 0)


@pytest.mark.parametrize(
    ("name", "answer", "is_right"),
    [
        ("past_average", lambda r: [0] + [np.mean(r[:t]) for t in range(1, len(r))], True),
        ("past_average", lambda r: (r.cumsum() - r) / np.maximum(np.arange(len(r)), 1), True),
        ("past_average", lambda r: np.r_[0, r[:-1]], False),
        ("past_average", lambda r: [np.mean(r[:t]) for t in range(1, len(r))], False),
        ("first_rejection", by_likelihood_ratio, True),
        ("first_rejection", lambda *case: np.array([by_likelihood_ratio(*case)]), True),
        ("first_rejection", lambda *case: by_likelihood_ratio(*case) or None, False),
        ("first_rejection", lambda *case: by_likelihood_ratio(*case[:4], 1 / case[4]), False),
        ("first_rejection", lambda *case: by_likelihood_ratio(*case[:3], case[3] ** 0.5, case[4]), False),
    ],
)
def test_answers(judge, name, answer, is_right):
    assert judge(check, name, answer).passed == is_right
