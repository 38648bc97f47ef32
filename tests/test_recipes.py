"""Each recipe of the manual runs alone, and is right on data unlike its example."""

import re
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import mmviz as mv

PAGE = (Path(__file__).parents[1] / "docs" / "recipes.md").read_text(encoding="utf-8")
SECTIONS = dict(section.split("\n", 1) for section in re.split(r"^##+ ", PAGE, flags=re.MULTILINE)[1:])
BLOCKS = {
    heading: re.findall(r"```python\n(.*?)```", text, flags=re.DOTALL)
    for heading, text in SECTIONS.items()
    if "```" in text
}


@pytest.fixture(autouse=True)
def in_an_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def run(heading, **hers):
    """The variables that a recipe leaves, when it is pasted after a user's own."""
    exec(BLOCKS[heading][1], hers)
    return hers


@pytest.mark.parametrize("heading", BLOCKS)
def test_a_recipe_needs_only_its_made_up_data_and_overwrites_nothing(heading, tmp_path):
    made_up, _ = BLOCKS[heading]
    assert made_up.startswith("# Made-up data")
    names = {}
    exec(made_up, names)
    assert not list(tmp_path.iterdir())
    data = {name: value for name, value in names.items() if name not in ("np", "pd", "mv", "rng")}
    run(heading, **data)
    hers = [*tmp_path.iterdir(), tmp_path / "visits.csv", tmp_path / "agent.pickle"]
    for path in hers:
        path.write_text("hers")
    run(heading, **data)
    assert {path.read_text() for path in hers} == {"hers"}


def test_a_saved_agent_goes_on_with_the_same_random_choices():
    agent, arms = mv.Thompson(mv.OFUL(1, 5, 0.1), seed=3), np.eye(6)
    agent.update(arms, np.zeros(6))
    restored = run("Save an agent", agent=agent)["restored"]
    assert [restored.select(arms) for _ in range(20)] == [agent.select(arms) for _ in range(20)]


def visits_at(rates, shares=None, count=6000, seed=0):
    rng = np.random.default_rng(seed)
    arms = rng.choice(len(rates), count, p=shares)
    return pd.DataFrame({"arm": arms, "click": 1 * (rng.random(count) < np.array(rates)[arms])})


@pytest.mark.parametrize(
    ("rates", "shares", "winner"),
    [
        ([0.95, 0.85], None, 0),
        ([0.6, 0.6, 0.85, 0.6], [0.7, 0.1, 0.1, 0.1], 2),
        ([0.7] * 7 + [0.95], None, 7),
        ([0.9] * 8, None, None),
        ([0.1, 0.5, 0.5, 0.1], None, None),
        ([1, 1], [0.9, 0.1], None),
        ([0, 0], None, None),
    ],
)
def test_the_ab_test_names_the_best_arm_or_says_that_it_cannot(rates, shares, winner, capsys):
    result = run("An A/B/n test", visits=visits_at(rates, shares))
    assert result["winner"] == winner
    assert capsys.readouterr().out.startswith("No arm is surely" if winner is None else f"{winner} is the best")
    assert np.all(result["lowest"] - 1e-9 <= rates) and np.all(rates <= result["highest"] + 1e-9)


@pytest.mark.parametrize("seed", range(4))
def test_high_rates_and_uneven_traffic_give_no_wrong_winner(seed):
    visits = visits_at([0.60, 0.63, 0.60], [0.8, 0.1, 0.1], 20_000, seed)
    assert run("An A/B/n test", visits=visits)["winner"] in (None, 1)


def test_the_ab_test_takes_any_names_and_row_labels_and_a_short_log():
    visits = visits_at([0.1, 0.9], count=300).replace({"arm": {0: "old", 1: "new"}}).set_axis(np.arange(300)[::-1] / 2)
    assert run("An A/B/n test", visits=visits)["winner"] == "new"


@pytest.mark.parametrize("arms", [["A", "A", "A"], ["A", None, "B"]])
def test_the_ab_test_refuses_a_single_arm_and_a_missing_one(arms):
    with pytest.raises(ValueError, match="every visitor needs an arm"):
        run("An A/B/n test", visits=pd.DataFrame({"arm": arms, "click": 0}))


def test_daily_counts_are_expanded_exactly_and_in_the_order_of_the_days():
    rows = [(10, "x", 300, 300), (9, "y", 500, 100), (9, "x", 500, 0), (10, "z", 0, 0), (10, "y", 200, 7)]
    counts = pd.DataFrame(rows, columns=["day", "arm", "visitors", "clicks"])
    visits = run("From daily counts", counts=counts)["visits"]
    for day, expected in (visits[:1000], [[500, 0], [500, 100]]), (visits[1000:], [[300, 300], [200, 7]]):
        assert day.groupby("arm")["click"].agg(["size", "sum"]).to_numpy().tolist() == expected
    assert 30 < visits["click"][:500].sum() < 70 and 200 < (visits["arm"][:500] == "x").sum() < 300
    with pytest.raises(ValueError, match="negative"):
        run("From daily counts", counts=counts.assign(clicks=400))


@pytest.mark.parametrize(("rates", "winner"), [([0.7, 0.7, 0.7, 0.7], None), ([0.7, 0.7, 0.9, 0.7], 2)])
def test_daily_counts_lead_to_the_right_answer(rates, winner):
    for seed in range(3):
        visits = visits_at(rates, [0.4, 0.2, 0.2, 0.2], seed=seed).assign(day=np.arange(6000) // 2500)
        counts = visits.groupby(["day", "arm"], as_index=False)["click"].agg(visitors="size", clicks="sum")
        assert run("An A/B/n test", visits=run("From daily counts", counts=counts)["visits"])["winner"] == winner


@pytest.mark.parametrize(("K", "d"), [(2, 1), (7, 5)])
def test_each_arm_s_agent_learns_that_arm_s_parameters(K, d):
    rng = np.random.default_rng(0)
    thetas, contexts = mv.Sphere(d, K, radius=40)(rng), pd.DataFrame(rng.normal(size=(80, d)))

    def pull(arm, context):
        return context @ thetas[arm] + 3 * rng.normal()

    result = run("One agent for each arm", K=K, contexts=contexts, pull=pull, sigma=3, B=41)
    assert all(region.contains(theta) for region, theta in zip(result["sets"], thetas, strict=True))
    assert sum(agent.rounds for agent in result["agents"]) == 80 and result["method"].delta == 0.05 / K


@pytest.mark.parametrize("d", [1, 6])
def test_shifted_bounds_hold_the_truth_at_the_edge_of_what_was_known(d):
    rng = np.random.default_rng(0)
    features, queries = pd.DataFrame(rng.normal(size=(400, d))), rng.normal(size=(9, d))
    rewards = -1e6 + 50 + 20 * features.sum(axis=1) + 4 * rng.normal(size=400)
    known = {"sigma": 4, "level": -1e6, "level_error": 50, "largest_slope": 20}
    result = run("Rewards far from zero", features=features, rewards=rewards, queries=queries, **known)
    truth = -1e6 + 50 + 20 * queries.sum(axis=1)
    assert np.all((result["lower"] < truth) & (truth < result["upper"]) & (result["upper"] < result["lower"] + 15))
