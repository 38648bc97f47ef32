"""The numbers in the prose of lessons 8 to 14 are those that the explorers and the cells give."""

import re
from functools import cache
from pathlib import Path

import nbformat
import numpy as np
import pytest

import mmviz as mv
from mmviz.bandits import example
from mmviz.lessons import your_data
from mmviz.lessons.beyond import bumps
from mmviz.lessons.tuning import saved

FOLDER = Path(__file__).parents[2] / "notebooks"


@cache
def cells(lesson):
    (path,) = FOLDER.glob(f"{lesson:02}_*.ipynb")
    return {cell.id: cell for cell in nbformat.read(path, as_version=4).cells}


def prose(lesson, cell_id):
    return " ".join(cells(lesson)[cell_id].source.split())


def run(lesson, *cell_ids):
    """The names that these cells define."""
    names = {}
    for cell_id in cell_ids:
        exec(cells(lesson)[cell_id].source, names)
    return names


def column(explorer, heading):
    return [row[heading] for row in explorer.view.table]


def preset(explorer, label):
    return explorer(**explorer.presets[label])


@pytest.mark.parametrize("lesson", range(8, 15))
def test_each_explorer_is_one_call_that_needs_no_earlier_cell(lesson):
    sources = [cell.source for cell in cells(lesson).values() if cell.cell_type == "code"]
    calls = [source for source in sources if "mv.explore" in source]
    assert calls
    for call in calls:
        names = set(re.findall(r"(?<![\w.\"])([a-z]\w*)\b(?!=)", call))
        assert names <= {"mv", "np", "example", "lesson"}, call


def test_lesson_8_s_leads():
    explorer = preset(mv.explorers.Tuning, "Against random search")
    mean_line = explorer.view.scene.panels[1].traces[-2]
    last_round_behind = mean_line["x"][mean_line["y"] < 0].max()
    assert f"some {round(last_round_behind, -1):.0f} rounds to catch up" in prose(8, "explorer-caption")

    raisin = saved.results("raisin")
    assert f"lead over OFUL is only {raisin.lead('AMM-UCB', 'OFUL').mean:.3f}" in prose(8, "cell-12")
    assert f"leads OFUL by {raisin.lead('CMM-UCB', 'OFUL').mean:.3f}" in prose(8, "cell-22")
    leads = [saved.results(name).lead("CMM-UCB", "Random search").mean for name in ("raisin", "maternal", "banknotes")]
    assert f"{min(leads):.2f} to {max(leads):.2f} behind" in prose(8, "cell-22")


def test_lesson_8_s_misses(capsys):
    names = run(8, "cell-1", "cell-3", "cell-29", "cell-33")
    printed = capsys.readouterr().out
    bandit, random = (each.test_scores.mean() for each in names["runs"].values())
    assert bandit > random + 0.05
    assert f"wrong by {names['largest']:.2f}" in prose(8, "cell-30")
    missed = dict(re.findall(r"t = +(\d+) +CMM +(\S+)", printed))
    assert f"than the {missed['300']} above" in prose(8, "cell-34")
    assert f"already misses {missed['1000']}" in prose(8, "missed-table")
    assert missed["3000"] == "empty"

    (solution,) = re.findall(r"```python\n(.*?)```", cells(8)["cell-32"].source, flags=re.DOTALL)
    exec(solution, names)
    assert f"misses {names['share_missed'](names['region'])} of the grid" in prose(8, "cell-32")


def test_lesson_8_s_random_search_does_as_well_in_a_box_of_good_settings():
    source = cells(8)["cell-1"].source
    names = {}
    exec(source.replace("Range(0.01, 100,", "Range(1, 100,").replace("Range(0.001, 1000,", "Range(0.001, 10,"), names)
    bandit, random = (each.test_scores.mean() for each in names["runs"].values())
    assert f"gives {bandit:.2f} for CMM-UCB and {random:.2f} for random search" in prose(8, "cell-2")


def test_lesson_9_s_widths():
    standard, adaptive = column(mv.explorers.Adaptive(), "mean width")
    assert f"is even {adaptive / standard - 1:.0%} wider" in prose(9, "cell-4")
    halved, _ = column(mv.explorers.Adaptive(delta=0.025), "mean width")
    assert f"from {standard:.3f} to {halved:.3f}" in prose(9, "cell-34")


def test_lesson_10_s_explorer_shows_the_patients_that_its_cells_fit():
    names = run(10, "cell-1", "pilot")
    assert np.array_equal(your_data.BMI, names["bmi"])
    assert np.array_equal(your_data.SCORES, names["rewards"])
    assert np.array_equal(your_data.phi(your_data.BMI), names["phi"](names["bmi"]))

    explorer = eval(cells(10)["explore"].source, names)
    assert (explorer.log.action_name, explorer.log.reward_name) == ("bmi", "score")
    assert not explorer.view.scene.banner
    explorer.set(sigma=40.0)
    assert "contradict" in explorer.view.scene.banner


def test_lesson_10_s_cost_of_a_generous_b(capsys):
    run(10, "cell-1", "loose-b-trial")
    few_tight, few_loose, many_tight, many_loose = map(float, re.findall(r"is +([\d.]+)", capsys.readouterr().out))
    assert f"over {few_loose / few_tight // 10 * 10:.0f} times as wide" in prose(10, "loose-b-reading")
    assert 2 < many_loose / many_tight < 3


def test_lesson_10_s_batches_open_on_a_random_arm():
    play_in_batches = run(10, "cell-1", "batch-trial")["play_in_batches"]
    # One batch of 200 rounds is one blind guess, whose mean reward averages 0, where the best is 1.
    regrets = [play_in_batches(200, seed)[0] for seed in range(200)]
    assert np.mean(regrets) == pytest.approx(200, abs=30)


def test_lesson_11_s_scales():
    fixed, mixed = column(preset(mv.explorers.Scales, "Tight B"), "mean width")
    assert f"the scale mixture is {mixed / fixed - 1:.0%} wider" in prose(11, "cell-4")
    assert "largest share is at c = 0.5" in mv.explorers.Scales(B=100.0).view.notes[0]
    assert re.search("largest share is at c = 5,?000", preset(mv.explorers.Scales, "Past the grid").view.notes[0])


def test_lesson_11_s_norms():
    assert f"It is {bumps.norm(mv.RBF(0.5)):.2f} at" in prose(11, "cell-30")
    assert bumps.norm(mv.RBF(0.6)) < 2 < bumps.norm(mv.RBF(0.65))
    assert bumps.norm(mv.RBF(0.7)) < bumps.norm(mv.RBF(0.71)) == np.inf


def test_lesson_12_s_price_of_few_rounds():
    ratio = preset(mv.explorers.Parts, "Few rounds").view.table[1]["Combined"]
    assert f"we pay {ratio - 1:.0%} for" in prose(12, "explorer-caption")


def test_lesson_12_s_combined_set_is_no_help_in_unmeasured_directions():
    features = np.eye(3)[[0, 1] * 50]
    widths = [method(0.3, 100, 0.05).fit(features, np.zeros(100)).width([0, 0, 1]) for method in (mv.CMM, mv.Combined)]
    assert widths == pytest.approx([200, 200])


def test_lesson_13_s_explorers():
    direct, separate = column(mv.explorers.Stopping(), "ends in round")
    assert f"wedge 1 in round {direct}," in prose(13, "stopping-caption")
    assert f"need {separate} rounds" in prose(13, "stopping-caption")
    strict, _ = column(mv.explorers.Stopping(delta=0.0001), "ends in round")
    assert f"grows only to {strict} rounds" in prose(13, "stopping-caption")
    assert "by 0.003" in preset(mv.explorers.Stopping, "A near tie").view.notes[0]

    generous = preset(mv.explorers.SafeDose, "A generous B")
    assert f"caught up, at {column(generous, 'last dose')[0]}" in prose(13, "dose-caption")
    generous.set(t=1)
    assert f"first dose only {column(generous, 'last dose')[0]}" in prose(13, "dose-caption")


@pytest.fixture(scope="module")
def planning():
    return run(13, "setup", "designs", "planned-rounds")


def test_the_shop_s_plan_is_as_lesson_13_says(planning):
    shop, designs = planning["shop"], planning["designs"]

    def width(name, t):
        return planning["greatest_width"](shop, designs[name][:t], example.ARMS, example.THETA)

    assert width("widest first", 7900) > 0.05 > width("widest first", 8200)
    assert width("mostly the best hue", 8000) / 0.05 == pytest.approx(3, abs=0.2)
    planned = planning["planned_rounds"](shop, example.ARMS, 0.05)
    assert f"and then {round(planned, -2):,}, where it settles" in prose(13, "how-many")
    assert 4 < planning["planned_rounds"](shop, example.ARMS, 0.025) / planned < 4.5


@pytest.mark.parametrize(
    ("choices", "method", "target", "least_share"),
    [
        (np.ones((1, 1)), mv.CMM(5, 100, 0.2), 1.0, 0.9),
        (np.eye(12), mv.CMM(0.5, 4, 0.05), 0.6, 0.9),
        (np.vander(np.linspace(-1, 1, 21), 3), mv.CMM(0.01, 1000, 1e-6), 0.01, 0.9),
        (np.random.default_rng(0).normal(size=(200, 6)), mv.CMM(1, 3, 0.01), 1.0, 0.85),
        (example.phi(np.linspace(0, 0.3, 10)), mv.CMM(0.3, 2, 0.05), 0.1, 0.85),
        (np.diag([1, 0.01, 10]), mv.CMM(0.3, 2, 0.05), 0.2, 0.6),  # the rule asks for too much here
    ],
)
def test_the_rule_reaches_its_target_on_experiments_unlike_the_lesson_s(planning, choices, method, target, least_share):
    rounds = planning["planned_rounds"](method, choices, target)
    design = planning["widest_first"](choices, rounds, method)
    by_amm = mv.AMM(method.sigma, method.B, method.delta).fit(design, np.zeros(rounds)).width(choices).max()
    for share_of_b in (0, 0.5, 0.9):
        theta = mv.Sphere(choices.shape[1])(np.random.default_rng(1)) * share_of_b * method.B
        width = planning["greatest_width"](method, design, choices, theta)
        assert width <= min(target, by_amm)
        assert share_of_b > 0.5 or width > least_share * target  # near its edge, the ball narrows the band further


def test_the_rounds_in_lesson_13_s_last_solution(planning):
    arms = np.eye(2)
    planned = planning["planned_rounds"](planning["shop"], arms, 0.1)
    assert planned == pytest.approx(1870, abs=15)

    played = np.repeat([0, 1], [103, 930])
    levels = np.array([0.1, 0.3])[played]
    rewards = arms[played] @ example.THETA + levels * np.random.default_rng(0).normal(size=len(played))
    region = mv.CMM(1, 1.2, 0.05).fit(arms[played] / levels[:, None], rewards / levels)
    assert region.width(arms) == pytest.approx([0.1, 0.1], rel=0.03)


@pytest.mark.parametrize(("visitor", "reward"), [("does not click", 0), ("clicks", 1)])
@pytest.mark.parametrize("m", [0.01, 0.03])
def test_lesson_14_s_table_of_one_visitor(visitor, reward, m):
    bet = 1 / (1.5 * 0.0196 + 0.0098)
    k = bet * 0.0098
    stake = bet * (0.02 - m)
    winnings = stake * (reward - m)
    fee = (-np.log(1 - k) - k) / k**2 * (stake * (reward - 0.02)) ** 2
    row = f"| {visitor} | {m} | {winnings:+.4f} | {fee:.5f} | {winnings - fee:+.4f} |"
    assert row.replace("-", "−") in prose(14, "rule")


def test_lesson_14_s_scores_in_place_of_clicks():
    explorer = preset(mv.explorers.Clicks, "Coin tosses")
    with_clicks = column(explorer, "mean width")
    explorer.set(rewards="scores")
    for before, after in zip(with_clicks, column(explorer, "mean width"), strict=True):
        assert f"from {before:.3f} to {after:.3f}" in prose(14, "scores-solution")
