import contextlib
import io

import cvxpy as cp
import numpy as np
import pandas as pd
import pytest
from scipy.stats import chi2

import mmviz as mv
from tests.truth import draw, squared_mixture_radius

METHOD = mv.CMM(0.1, 2.0, 0.05, c=1.0)


def statuses(*arguments):
    return {name: finding.status for name, finding in mv.diagnose(*arguments).findings.items()}


@pytest.mark.parametrize(("t", "d", "norm"), [(40, 3, 1), (3, 6, 1), (200, 2, 5), (5, 1, 1), (4, 2, 0.01)])
def test_the_least_norm_agrees_with_cvxpy(t, d, norm):
    features, rewards, *_ = draw(1, t, d, norm=norm)
    radius = squared_mixture_radius(rewards, np.zeros(t), features @ features.T, 0.1, 0.05) ** 0.5
    theta = cp.Variable(d)
    least = cp.Problem(cp.Minimize(cp.norm(theta)), [cp.norm(features @ theta - rewards) <= radius]).solve()
    assert mv.diagnose(METHOD, features, rewards).least_norm == pytest.approx(least, abs=1e-6)


@pytest.mark.parametrize("factor", [0.999, 1.001])
def test_B_is_refuted_exactly_when_the_set_is_empty(factor):
    features, rewards, *_ = draw(2, 50, 3)
    method = mv.CMM(0.1, factor * mv.diagnose(METHOD, features, rewards).least_norm, 0.05, c=1.0)
    is_refuted = statuses(method, features, rewards)["B"] == "refuted"
    assert is_refuted == method.fit(features, rewards).is_empty == (factor < 1)


@pytest.mark.parametrize(("factor", "status"), [(0.999, "caution"), (1.001, "passed")])
def test_a_best_fit_outside_the_ball_gets_a_caution(factor, status):
    features, rewards, *_ = draw(2, 50, 3)
    B = factor * np.linalg.norm(np.linalg.lstsq(features, rewards)[0])
    diagnosis = mv.diagnose(mv.CMM(0.1, B, 0.05), features, rewards)
    assert diagnosis.findings["B"].status == status and not diagnosis.refuted


def test_high_click_rates_do_not_pass_at_B_of_one():
    rng = np.random.default_rng(0)
    arms = rng.choice(3, 20_000, p=[0.8, 0.1, 0.1])
    features, clicks = np.eye(3)[arms], rng.random(20_000) < np.array([0.60, 0.63, 0.60])[arms]
    assert "B, and not the data" in repr(mv.diagnose(mv.Bernstein(0, 1, 1, 0.05), features, clicks))
    for sound in clicks, np.ones(20_000):
        assert statuses(mv.Bernstein(0, 1, 3**0.5, 0.05), features, sound)["B"] == "passed"


def test_no_B_would_do_for_an_empty_data_ellipsoid():
    rewards = np.array([5.0, -5.0, 5.0])
    method = mv.CMM(0.1, 2.0, 0.05, mixture=mv.DenseMixture(rewards, np.zeros((3, 3))))
    diagnosis = mv.diagnose(method, np.ones((3, 1)), rewards)
    assert diagnosis.least_norm == np.inf and "no B would do" in repr(diagnosis)


def test_a_small_sigma_is_caught_although_the_set_is_not_empty():
    features, rewards, *_ = draw(3, 100, 3, sigma=0.2)
    diagnosis = mv.diagnose(METHOD, features, rewards)
    assert diagnosis.rss == pytest.approx(np.linalg.lstsq(features, rewards)[1][0])
    assert diagnosis.rss_limit == pytest.approx(0.01 * (100 + 2 * (100 * np.log(20)) ** 0.5 + 2 * np.log(20)))
    assert chi2.sf(diagnosis.rss_limit / 0.01, 100) < 0.05
    assert diagnosis.refuted and "Do not trust" in repr(diagnosis) and not METHOD.fit(features, rewards).is_empty


@pytest.mark.parametrize("method", [METHOD, mv.AMM(0.1, 1.0, 0.05), mv.OFUL(0.1, 1.0, 0.05)])
def test_true_assumptions_are_seldom_refuted(method):
    assert np.mean([mv.diagnose(method, *draw(seed, 60, 2)[:2]).refuted for seed in range(100)]) <= 0.05


def test_the_residual_test_has_no_power_while_every_round_can_be_fitted():
    for t in (0, 2, 4):
        assert statuses(METHOD, *draw(0, t, 4, sigma=50)[:2])["sigma"] == "untested"
    assert statuses(METHOD, np.ones((2, 4)), [0.0, 9.0])["sigma"] == "refuted"


def test_scaling_and_collinearity_are_told_apart_and_name_their_columns():
    features, rewards, *_ = draw(4, 80, 3)
    assert set(statuses(METHOD, features, rewards).values()) == {"passed"}
    frame = pd.DataFrame(features, columns=["a", "b", "c"])
    scaled = mv.diagnose(METHOD, frame * [1, 1e6, 1], rewards)
    sizes = np.linalg.norm(frame * [1, 1e6, 1], axis=0)
    assert scaled.scale_ratio == pytest.approx(sizes.max() / sizes.min()) and not scaled.refuted
    assert scaled.condition == pytest.approx(np.linalg.cond(features / np.linalg.norm(features, axis=0)))
    assert "size of 'b'" in scaled.findings["scaling"].message and scaled.findings["collinearity"].status == "passed"
    assert "exactly collinear: 'a', 'c', 'sum'" in repr(mv.diagnose(METHOD, frame.eval("sum = a + c"), rewards))
    assert "nothing of 'zero'" in repr(mv.diagnose(METHOD, frame.assign(zero=0), rewards))
    assert mv.diagnose(METHOD, 0 * features, rewards).least_norm == 0


def test_the_report_prints_where_there_are_no_greek_letters():
    features, rewards, *_ = draw(4, 80, 2, sigma=1)
    with contextlib.redirect_stdout(io.TextIOWrapper(io.BytesIO(), "cp1252", write_through=True)) as output:
        print(mv.diagnose(METHOD, pd.DataFrame(features * [1, 1e6], columns=["Łąka", "é"]), rewards))
    report = output.buffer.getvalue().decode("cp1252")
    assert "sigma = 0.1" in report and "'é'" in report and r"\u0141" in report
