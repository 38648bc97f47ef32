import csv
import io
import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import mmviz as mv

PROBLEM = mv.LinearBandit(mv.Sphere(3, 10), mv.Sphere(3), 0.1)
POLICIES = {"CMM": mv.LinUCB(mv.CMM(0.1, 1.2, 0.1)), "=1+1": mv.LinUCB(mv.OFUL(0.1, 1.2, 0.1)), "'@a": mv.Uniform()}
RESULT = mv.simulate(PROBLEM, POLICIES, 12, 3)


def through_csv(table):
    return pd.read_csv(io.StringIO(table.to_csv(index=False)))


@pytest.mark.parametrize("bounds", [False, True])
def test_a_table_read_back_from_csv_gives_the_same_figure(bounds):
    direct, read = (mv.plot_regret(source, bounds) for source in (RESULT, through_csv(RESULT.to_frame())))
    assert [trace.name for trace in read.data] == [trace.name for trace in direct.data]
    for one, other in zip(read.data, direct.data, strict=True):
        assert np.array([one.x, one.y]) == pytest.approx(np.array([other.x, other.y]), nan_ok=True)
    assert read.data[1].y == pytest.approx(RESULT.regret["CMM"].mean(axis=0))


def test_tables_from_two_seeds_are_pooled():
    other = mv.simulate(PROBLEM, POLICIES, 12, 2, seed=1)
    figure = mv.plot_regret(pd.concat([RESULT.to_frame(), through_csv(other.to_frame())]))
    assert figure.data[1].y == pytest.approx(np.vstack([RESULT.regret["CMM"], other.regret["CMM"]]).mean(axis=0))


def test_no_name_starts_a_formula():
    for table in (RESULT.to_frame().set_index("policy"), RESULT.summary()):
        assert {row[0] for row in csv.reader(io.StringIO(table.to_csv()))} == {"policy", "CMM", "'=1+1", "''@a"}


@pytest.mark.parametrize(
    ("spoil", "message"),
    [
        (lambda table: table[:-2], "cut short"),
        (lambda table: pd.concat([table, table]), "same seed"),
        (lambda table: pd.concat([table, table.assign(seed=1, sigma=5)]), "'CMM' with sigma = 0.1 and 5"),
        (lambda table: table.drop(columns="regret"), "no regret"),
        (lambda table: through_csv(table.assign(policy="None")), "converters"),
    ],
)
def test_a_spoilt_table_is_refused(spoil, message):
    with pytest.raises(ValueError, match=message):
        mv.plot_regret(spoil(RESULT.to_frame()))


def test_the_band_is_two_standard_errors():
    table = pd.DataFrame({"policy": "a", "repeat": [0, 1, 2, 3], "round": 1, "regret": [4.0, 4.0, 4.0, 8.0]})
    band = mv.plot_regret(table).data[0].y  # the mean is 5, and the standard deviation 2
    assert (np.nanmin(band), np.nanmax(band)) == pytest.approx((3, 7))


class Own:
    def __init__(self, spread):
        self.spread = spread

    def fit(self, features, rewards):
        return mv.OFUL(self.spread, 1.2, 0.1).fit(features, rewards)


def joined(first, second):
    tables = [
        mv.simulate(problem, {"a": policy}, 3, 2, seed).to_frame()
        for seed, (problem, policy) in enumerate([first, second])
    ]
    return mv.plot_regret(through_csv(pd.concat(tables)))


def ucb(**settings):
    return mv.LinUCB(mv.CMM(0.1, 1.2, 0.1, **settings))


def made(spread):
    return lambda: mv.LinUCB(Own(spread))


def on(arms, **settings):
    return mv.LinearBandit(arms, sigma=0.1, **settings or {"theta": [1, 0, 0]}), ucb()


@pytest.mark.parametrize(
    ("first", "second"),
    [
        ((PROBLEM, ucb(kernel=mv.RBF(1))), (PROBLEM, ucb(kernel=mv.RBF(2)))),
        ((PROBLEM, ucb(mixture=mv.ScaleMixture())), (PROBLEM, ucb(mixture=mv.ScaleMixture([1, 2])))),
        ((PROBLEM, mv.LinUCB(Own(0.1))), (PROBLEM, mv.LinUCB(Own(0.2)))),
        ((PROBLEM, made(0.1)), (PROBLEM, made(0.2))),
        (on(np.eye(3)), on(2 * np.eye(3))),
        (on(mv.Sphere(3, 10)), on(mv.Sphere(3, 11))),
        (on(mv.Sphere(3, 10)), on(mv.Sphere(3, 10), theta=[1, 0, 0], changing=True)),
        (on(np.eye(3), mean=lambda a: a[:, 0]), on(np.eye(3), mean=lambda a: a[:, 1])),
        (on(mv.Box(0, 1, mv.RandomFourier(1, 3))), on(mv.Box(0, 1, mv.RandomFourier(1, 3, seed=1)))),
    ],
)
def test_other_experiments_under_one_name_are_not_pooled(first, second):
    with pytest.raises(ValueError, match="the table has 'a'"):
        joined(first, second)
    assert "Mean of 4 repeats" in joined(first, first).to_json()


def test_a_policy_s_seed_is_no_part_of_the_experiment():
    first, second = ((PROBLEM, mv.Thompson(mv.OFUL(0.1, 1.2, 0.1), seed)) for seed in (1, 2))
    assert "Mean of 4 repeats" in joined(first, second).to_json()


class Tossing:
    def __init__(self, epsilon=0.1, seed=0):
        self.epsilon, self.seed, self.rng = epsilon, seed, np.random.default_rng(seed)
        self.first_toss = self.rng.random()

    def select(self, arms):
        return int(self.rng.random() < self.epsilon)

    def update(self, x, reward):
        pass


def test_a_policy_of_one_s_own_is_known_by_its_settings_and_not_by_its_seed_or_its_code():
    edited = type("Tossing", (Tossing,), {"__module__": "elsewhere", "update": lambda self, x, reward: 0})
    assert "Mean of 4 repeats" in joined((PROBLEM, Tossing(seed=1)), (PROBLEM, edited(seed=2))).to_json()
    with pytest.raises(ValueError, match="differ in more than their seeds"):
        joined((PROBLEM, Tossing(0.1)), (PROBLEM, Tossing(0.2)))


def test_a_last_digit_of_the_problem_does_not_matter():
    arms = np.random.default_rng(0).normal(size=(5, 3))
    assert "Mean of 4 repeats" in joined(on(arms), on(np.nextafter(arms, 9))).to_json()


def test_an_experiment_is_known_again_in_an_installed_copy(tmp_path):
    installed = tmp_path / "site-packages"
    shutil.copytree(Path(mv.__file__).parent, installed / "mmviz")
    code = """import mmviz as mv
problem = mv.LinearBandit(mv.Sphere(3, 10), mv.Sphere(3), 0.1)
print(mv.simulate(problem, {"": mv.LinUCB(mv.CMM(0.1, 1.2, 0.1))}, 1, 1, seed=5).to_frame().experiment[0])"""
    printed = subprocess.run(
        [sys.executable, "-c", code], capture_output=True, text=True, check=True, cwd=installed
    ).stdout
    assert printed.strip() == RESULT.to_frame().experiment[0]


@pytest.mark.parametrize("release", ["0.2.0", "0.3.0"])
def test_a_table_of_an_earlier_release_is_drawn_and_pooled(release):
    old = pd.read_csv(Path(__file__).with_name(f"table_{release}.csv"))
    assert mv.plot_regret(old, bounds=True).data[1].y[-1] == pytest.approx(old[old["round"] == 12].regret.mean())
    assert "3 to 5 repeats" in mv.plot_regret(pd.concat([old, RESULT.to_frame()])).to_json()
    with pytest.raises(ValueError, match="with B = "):
        mv.plot_regret(pd.concat([old, RESULT.to_frame().assign(B=9)]))


def test_two_experiments_of_release_0_3_0_are_still_told_apart():
    old = pd.read_csv(Path(__file__).with_name("table_0.3.0.csv"))
    with pytest.raises(ValueError, match="differ in more than their seeds"):
        mv.plot_regret(pd.concat([old, old.assign(seed=8, experiment="x0123456789abcdef")]))


def test_a_single_repeat_is_titled_as_one_run():
    problem = mv.LinearBandit(arms=np.eye(2), theta=[1, 0], sigma=0.1)
    figure = mv.plot_regret(mv.simulate(problem, {"uniform": mv.Uniform()}, rounds=5, repeats=1, progress=False))
    assert figure.layout.annotations[0].text == "<b>One run</b>"
