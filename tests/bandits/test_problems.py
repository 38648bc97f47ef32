import numpy as np
import pandas as pd
import pytest

import mmviz as mv

CLICKS = np.array([0.1, 0.5, 0.8])


def branin(actions):
    x, y = 15 * actions[:, 0] - 5, 15 * actions[:, 1]
    return -((y - 5.1 * x**2 / (4 * np.pi**2) + 5 * x / np.pi - 6) ** 2 + 10 * (1 - 1 / (8 * np.pi)) * np.cos(x) + 10)


def test_bernoulli_rewards_are_coins_with_the_arm_s_mean():
    problem = mv.LinearBandit(np.eye(3), CLICKS, noise="bernoulli")
    result = mv.simulate(problem, {"": mv.Uniform()}, 300, 30)
    rewards, played = result.rewards[""], result.actions[""]
    assert set(np.unique(rewards)) == {0, 1}
    assert [rewards[played == arm].mean() for arm in range(3)] == pytest.approx(CLICKS, abs=0.03)
    assert result.regret[""] == pytest.approx(np.cumsum(0.8 - CLICKS[played], axis=1))


def test_misses_under_bernoulli_rewards_agree_with_a_replay():
    method = mv.CMM(0.3, 1, 0.3)
    result = mv.simulate(mv.LinearBandit(np.eye(3), CLICKS, noise="bernoulli"), {"": mv.LinUCB(method)}, 30, 8)
    for played, rewards, miss in zip(result.actions[""], result.rewards[""], result.first_miss[""], strict=True):
        lost = (t for t in range(31) if not method.fit(np.eye(3)[played[:t]], rewards[:t]).contains(CLICKS))
        assert miss == next(lost, np.inf)
    assert np.isfinite(result.first_miss[""]).any()


@pytest.mark.parametrize("changing", [False, True])
def test_a_linear_mean_function_plays_like_theta(changing):
    policies = {"": mv.LinUCB(mv.CMM(0.1, 1.5, 0.1))}
    by_theta, by_mean = (
        mv.simulate(mv.LinearBandit(mv.Sphere(3, 9), sigma=0.1, changing=changing, **truth), policies, 20, 3)
        for truth in ({"theta": CLICKS}, {"mean": lambda arms: arms @ CLICKS})
    )
    assert by_mean.regret[""] == pytest.approx(by_theta.regret[""])
    assert np.isnan(by_mean.first_miss[""]).all() and not by_mean.bounds("")


@pytest.mark.parametrize("features", [None, mv.RandomFourier(2, 10)])
def test_regret_on_branin_is_measured_from_its_known_optimum(features):
    method = mv.AMM(1, 500, 0.1, kernel=None if features else mv.RBF(0.3))
    problem = mv.LinearBandit(mv.Box([0, 0], [1, 1], features, steps=5), mean=branin, best=-0.397887, sigma=1)
    result = mv.simulate(problem, {"": mv.LinUCB(method)}, 6, 2)
    for actions, regret in zip(result.actions[""], result.regret[""], strict=True):
        assert regret == pytest.approx(np.cumsum(-0.397887 - branin(actions)), abs=1e-4)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"theta": [0.5, 1.2], "noise": "bernoulli"}, r"in \[0, 1\]"),
        ({"theta": [0.5, 0.2], "noise": "bernoulli", "sigma": 0.1}, "leave sigma out"),
        ({"sigma": 0.1}, "give theta"),
        ({"theta": [1, 0], "mean": np.sum, "sigma": 0.1}, "not both"),
        ({"mean": np.sum, "sigma": 0.1}, "mean must map"),
        ({"theta": branin, "sigma": 0.1}, "mean="),
        ({"theta": [1, 0]}, "sigma"),
        ({"theta": pd.Series({"b": 1, "a": 0}), "sigma": 0.1}, "order"),
        ({"theta": lambda rng: pd.Series({"b": 1, "a": 0}), "sigma": 0.1}, "order"),
    ],
)
def test_bad_problems_are_refused(arguments, message):
    with pytest.raises((ValueError, TypeError), match=message):
        mv.LinearBandit(pd.DataFrame(np.eye(2), columns=["a", "b"]), **arguments)


@pytest.mark.parametrize(("mean", "message"), [([1, 0], "mean must be a function"), (np.sum, "mean must map")])
def test_a_bad_mean_on_a_box_is_refused_before_any_race(mean, message):
    with pytest.raises((ValueError, TypeError), match=message):
        mv.LinearBandit(mv.Box(0, 1), mean=mean, best=1, sigma=0.1)


@pytest.mark.parametrize("best", ["", [], np.nan])
def test_a_best_that_is_no_number_is_refused(best):
    with pytest.raises((ValueError, TypeError), match="best"):
        mv.LinearBandit(mv.Box(0, 1), mean=lambda actions: actions[:, 0], best=best, sigma=0.1)


def test_nothing_to_choose_from_is_refused_by_name():
    problem = mv.LinearBandit(np.eye(2), [1, 0], 0.1)
    for call, message in [
        (lambda: mv.LinearBandit(np.empty((0, 2)), [1, 0], 0.1), "arms must have at least one row"),
        (lambda: mv.Uniform().select(np.empty((0, 2))), "arms must have at least one row"),
        (lambda: mv.simulate(problem, {}), "policies must have at least one entry"),
        (lambda: mv.simulate(problem, [mv.Uniform()]), "policies must be a dict"),
    ]:
        with pytest.raises((ValueError, TypeError), match=message):
            call()


def test_a_prior_must_name_the_features_as_the_problem_does():
    problem = mv.LinearBandit(pd.DataFrame(np.eye(2), columns=["a", "b"]), [1, 0], 0.1)
    method = mv.CMM(0.1, 2, 0.1, mixture=mv.PriorMixture(pd.Series({"b": 0, "a": 1}), np.eye(2)))
    with pytest.raises(ValueError, match="order"):
        mv.simulate(problem, {"": mv.LinUCB(method)}, 2, 1)
