import contextlib
import itertools

import numpy as np
import pandas as pd
import pytest

import mmviz as mv
from mmviz.confidence.own import Ellipsoid
from mmviz.data.diagnosis import refutation, with_constant
from tests.truth import draw


def test_each_row_can_be_recomputed_from_its_own_settings():
    features, rewards, _, queries = draw(0, 30, 3)
    methods = [make(0.1, 2.0, 0.05) for make in (mv.CMM, mv.AMM, mv.OFUL)]
    table = mv.bounds_table(methods, features, rewards, queries)
    assert len(table) == 18 and set(table["rounds"]) == {30} and table["c"][0] == 4 / 3
    for _, row in table.iterrows():
        method = getattr(mv, row["method"])(**row[["sigma", "B", "delta", "c", "alpha"]].dropna())
        query = row.filter(like="x[").to_numpy(float)
        assert np.array_equal(query, queries[row["query"]])
        assert method.fit(features, rewards).interval(query) == pytest.approx((row["lcb"], row["ucb"]))


def test_names_neither_clash_with_settings_nor_start_a_formula():
    features, rewards, *_ = draw(0, 9, 3)
    table = mv.bounds_table(mv.CMM(0.1, 2.0, 0.05), pd.DataFrame(features, columns=["B", "=1+1", "a\n@b"]), rewards)
    assert list(table)[-3:] == ["x[B]", "x[=1+1]", "x[a @b]"] and set(table["B"]) == {2} and len(table) == 9


def test_an_empty_set_gives_no_table():
    features, rewards, *_ = draw(0, 200, 2)
    with pytest.raises(mv.EmptySetError, match="CMM's set is empty"):
        mv.bounds_table([mv.OFUL(0.1, 0.1, 0.05), mv.CMM(0.1, 0.1, 0.05, c=1)], features, rewards, check=False)


class Stated:
    sigma, B = 0.1, 5.0

    def fit(self, features, rewards):
        return mv.OFUL(0.1, 5.0, 0.05).fit(features, rewards)


class Unstated:
    def fit(self, features, rewards):
        return Ellipsoid(np.ones(features.shape[1]), np.eye(features.shape[1]))


def line(t=200):
    rng = np.random.default_rng(0)
    x = rng.random((t, 1))
    return x, 1 + 2 * x[:, 0] + 0.1 * rng.normal(size=t)


@pytest.mark.parametrize("method", [mv.CMM(0.1, 5, 0.05), mv.AMM(0.1, 5, 1e-99), mv.OFUL(0.1, 5, 0.9), Stated()])
def test_a_missing_intercept_is_refused(method):
    x, rewards = line()
    with pytest.raises(ValueError, match=r"σ is too small.*intercept.*check=False"):
        mv.bounds_table(method, x, rewards)
    assert len(mv.bounds_table(method, x, rewards, check=False)) == 200
    assert len(mv.bounds_table(method, np.c_[x, np.ones(200)], rewards)) == 200


def test_a_B_far_too_small_is_refused_although_the_set_is_not_empty():
    rng = np.random.default_rng(0)
    features = pd.DataFrame({"temperature": 300 + rng.normal(size=200), "dose": rng.random(200)})
    rewards, method = features @ [0.001, 2] + 0.1 * rng.normal(size=200), mv.AMM(0.1, 0.02, 0.05)
    assert not method.fit(features, rewards).is_empty
    with pytest.raises(ValueError, match=r"B = 0.02.*'dose'"):
        mv.bounds_table(method, features, rewards)
    assert mv.diagnose(method, features, rewards).findings["B"].status == "refuted"


def test_a_kernel_is_checked_in_its_own_space():
    x, rewards = line(60)
    assert len(mv.bounds_table(mv.AMM(0.1, 5, 0.05, kernel=mv.RBF(0.5)), x, rewards)) == 60
    for method in mv.AMM(0.1, 0.5, 0.05, kernel=mv.RBF(0.5)), mv.AMM(0.01, 5, 0.05, kernel=mv.Matern(0.5)):
        with pytest.raises(ValueError, match="kernel is too smooth"):
            mv.bounds_table(method, x, rewards)


def test_sound_data_are_not_refused_at_the_very_edge_of_the_assumptions():
    for seed in range(600):
        features, rewards, *_ = draw(seed, t=(1, 5, 30, 300)[seed % 4], d=1 + seed % 5)
        assert refutation(mv.Summary.of(features, rewards), with_constant(features, rewards), sigma=0.1, B=1.0) == {}


def test_a_method_that_states_no_assumptions_has_none_to_refute():
    table = mv.bounds_table(Unstated(), *line(), queries=[[2.0]])
    assert table.to_dict("records") == [
        {"query": 0, "lcb": 0.0, "ucb": 4.0, "method": "Unstated", "rounds": 200, "x[0]": 2.0}
    ]


@pytest.mark.parametrize("unit", [1, 1e6, 1e-6])
@pytest.mark.parametrize("kind", [mv.CMM, mv.OFUL, mv.Combined])
def test_a_missing_intercept_is_refused_under_a_generous_sigma(kind, unit):
    rng = np.random.default_rng(0)
    x = rng.random((200, 1))
    rewards, method = 0.8 + 0.5 * x[:, 0] + 0.1 * rng.normal(size=200), kind(0.5, 5 / unit, 0.05)
    with pytest.raises(ValueError, match="excludes a zero intercept"):
        mv.bounds_table(method, unit * x, rewards)
    assert mv.diagnose(method, unit * x, rewards).findings["intercept"].status == "refuted"
    # A column of ones, columns that sum to one, and a line through the origin are all sound.
    for features, sound in (np.c_[x, x**0], rewards), (np.c_[x, 1 - x], rewards), (x, rewards - 0.8):
        assert len(mv.bounds_table(method, unit * features, sound)) == 200
        assert not mv.diagnose(method, unit * features, sound).refuted


@pytest.mark.parametrize("unit", [1, 1e6, 1e-6])
@pytest.mark.parametrize("side", [1, -1])
def test_a_missing_intercept_is_refused_for_rare_clicks(unit, side):
    rng = np.random.default_rng(0)
    x, coins = rng.random((30_000, 1)), rng.random(30_000)
    method = mv.Bernstein(*sorted([0, side * unit]), B=unit, delta=0.01)
    clicks, through_zero = (side * unit * (coins < base + 0.02 * x[:, 0]) for base in (0.03, 0))
    assert not mv.diagnose(mv.CMM(unit / 2, unit, 0.01), x, clicks).refuted  # σ alone cannot show it
    with pytest.raises(ValueError, match="excludes a zero intercept"):
        mv.bounds_table(method, x, clicks, [[0.1]])
    assert mv.diagnose(method, x, clicks).findings["intercept"].status == "refuted"
    for features, sound in (np.c_[x, x**0], clicks), (np.c_[x, 1 - x], clicks), (x, through_zero):
        assert len(mv.bounds_table(method, features, sound, features[:1])) == 1
        assert not mv.diagnose(method, features, sound).refuted


@pytest.mark.parametrize("order", ["played", "rising", "falling"])
def test_sound_clicks_are_not_refused_in_any_order(order):
    rng = np.random.default_rng(1)
    for t, rate in itertools.product([0, 1, 60, 3000], [0, 0.02, 0.45]):
        log = pd.DataFrame(rng.random((t, 2)), columns=["a", "b"])
        log["click"] = rng.random(t) < rate * (log.a + log.b)
        log = log if order == "played" else log.sort_values("click", ascending=order == "rising")
        assert len(mv.bounds_table(mv.Bernstein(0, 1, 1, 0.01), log[["a", "b"]], log.click, [[1, 1]])) == 1


@pytest.mark.parametrize(("factor", "is_refused"), [(0.999, False), (1.001, True)])
def test_the_refusal_is_at_one_in_ten_thousand(factor, is_refused):
    t, x = 100, np.log(2e4)  # half of that level goes to the residuals
    rewards = np.resize([1, -1], t) * np.sqrt(factor * (t + 2 * np.sqrt(t * x) + 2 * x) / t)
    with pytest.raises(ValueError, match="σ is too small") if is_refused else contextlib.nullcontext():
        assert len(mv.bounds_table(mv.OFUL(1, 1, 0.05), np.ones((t, 1)), rewards)) == t


def test_a_click_in_a_row_of_zeros_is_reported_as_a_missing_intercept():
    rng = np.random.default_rng(0)
    arms, clicks = pd.Series(rng.choice(list("ABC"), 5000)), rng.random(5000) < 0.02
    method, features = mv.Bernstein(0, 1, 2, 0.05), pd.get_dummies(arms, drop_first=True)
    for rewards in clicks, np.arange(5000) == (arms == "A").argmax():
        with pytest.raises(ValueError, match="intercept"):
            mv.bounds_table(method, features, rewards)
        assert "features are all 0" in mv.diagnose(method, features, rewards).findings["intercept"].message
    assert not mv.diagnose(method, features.assign(one=True), clicks).refuted
    assert not mv.diagnose(method, features, clicks & (arms != "A")).refuted
    gains_and_losses = rng.choice([-1, 1], 5000)
    assert not mv.diagnose(mv.Bernstein(-1, 1, 2, 0.05), features, gains_and_losses).refuted
    with pytest.raises(ValueError, match="must lie between"):
        mv.diagnose(method, features, gains_and_losses)


@pytest.mark.parametrize("sizes", [[1, 1, 1], [1e-6, 1, 1e6], [1, 0, 1]])
def test_the_check_does_not_change_the_bounds_of_a_long_log(sizes):
    rng = np.random.default_rng(0)
    features = np.column_stack([rng.normal(size=(5000, 3)) * sizes, np.ones(5000)])
    rewards, method = 0.5 + 0.1 * rng.normal(size=5000), mv.CMM(0.1, 2, 0.05)
    table = mv.bounds_table(method, features, rewards, features[:5])
    assert (
        pytest.approx(np.array(method.fit(features, rewards).interval(features[:5])), rel=1e-8)
        == table[["lcb", "ucb"]].to_numpy().T
    )


def test_a_setting_of_one_s_own_replaces_no_column_and_starts_no_formula():
    class Named(Stated):
        def __init__(self, rounds=3, width="=1"):
            self.rounds, self.width = rounds, width

    row = mv.bounds_table(Named(), [[1.0]], [0.5]).iloc[0]
    assert (row["rounds"], row["own_rounds"], row["own_width"]) == (1, 3, "'=1")
    frame = mv.simulate(mv.LinearBandit(np.eye(2), [1, 0], 0.1), {"": mv.LinUCB(Named())}, 2, 1).to_frame()
    assert frame["width"].dtype == float and set(frame["own_width"]) == {"'=1"}


def test_methods_keep_their_names_and_queries_their_labels():
    features, rewards, *_ = draw(0, 30, 2)
    methods = {"tight": mv.CMM(0.1, 1.1, 0.05), "=loose": mv.CMM(0.1, 9, 0.05)}
    table = mv.bounds_table(methods, features, rewards, pd.DataFrame(np.eye(2), index=["north", "@south"]))
    assert list(table.method) == ["tight", "tight", "'=loose", "'=loose"] and list(table.B) == [1.1, 1.1, 9, 9]
    assert list(table["query"]) == ["north", "'@south"] * 2
