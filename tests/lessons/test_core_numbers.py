"""The numbers that the captions and solutions of the core path quote, each against a fresh measurement."""

import numpy as np
import pytest
from scipy.stats import chi2, norm

import mmviz as mv
from mmviz.bandits import example
from mmviz.lessons import regret
from mmviz.lessons.geometry.solid import tilted_rounds
from mmviz.lessons.regret import coverage
from mmviz.lessons.versus_oful.widths import Setting, mean_widths
from tests.lessons.quoting import column, opened, shares, text_of
from tests.truth import squared_mixture_radius

METHOD = mv.CMM(example.SIGMA, example.B, example.DELTA, example.C)


def test_the_tour_names_the_rounds_that_its_presets_show():
    text = text_of("00_tour", "closer-look")
    loose, small = (mv.explorers.ThreeSets.presets[name] for name in ("Loose B", "B too small"))
    assert f"shows {loose['t']} rounds and raises $B$ to {loose['B']:.0f}" in text
    assert f"the {loose['t']} rewards have measured" in text
    assert f"After {small['t']} rounds, a ball with $B = {small['B']}$" in text


def test_lesson_1_the_duel():
    for preset in ("Never explore", "Only explore"):
        yours, rivals = column(opened("Duel", preset), "regret")
        assert round(yours / rivals) == 3
    assert "about three times the regret" in text_of("01_bandits", "cell-6")


def test_lesson_1_peeking():
    heading = "has missed at some look"
    assert f"reaches {column(opened('Peeking'), heading)[0]} by round 1,000" in text_of("01_bandits", "cell-23")
    assert f"misses in {column(opened('Peeking', first_look=100), heading)[0]} of" in text_of("01_bandits", "cell-21")


def test_lesson_1_the_cost_of_looking_in_every_round():
    half_width = METHOD.fit(np.ones((1000, 1)), 0.8 + example.noise(1000, seed=0)).width([1.0]) / 2
    equal_round = (norm.isf(example.DELTA / 2) * example.SIGMA / half_width) ** 2
    text = text_of("01_bandits", "cell-25")
    assert f"the fixed-time interval has in round {round(equal_round, -1):.0f}" in text
    assert round(np.sqrt(1000 / equal_round)) == 2 and "about twice as wide" in text


def test_lesson_1_the_textbook_ellipsoid():
    textbook, cmm = shares(opened("Textbook"), "runs that miss θ*")
    assert f"misses in over {10 * int(10 * textbook)}% of runs" in text_of("01_bandits", "textbook-caption")
    assert cmm < 0.005
    ten, twenty = chi2.isf(example.DELTA, [10, 20])
    assert f"{ten:.1f} for $d = 10$, and {twenty:.1f} for $d = 20$" in text_of("01_bandits", "hint-arms")


def test_lesson_2_the_shares_of_rejections():
    heading = "runs ever above 1/δ"
    assert f"the table counts {column(opened('Martingale'), heading)[0]}" in text_of("02_martingales", "cell-2")
    assert f"rejected in {column(opened('Martingale', 'Peek'), heading)[0]}" in text_of("02_martingales", "cell-34")
    assert shares(opened("Martingale", predictor="the reward itself"), heading)[0] == 1
    for preset in ("Poor predictor", "Small bets"):
        assert shares(opened("Martingale", preset), heading)[1] == 0


def test_lesson_2_the_bet_sizes():
    one, two, three = (
        column(opened("Martingale", predictor="true mean", bet=bet), "median ln M")[1] for bet in (1.0, 2.0, 3.0)
    )
    quoted = rf"is {one:.0f} at $\lambda\sigma^2 = 1$, about {two:.0f} at 2, and ${three:.0f}$ at 3"
    assert quoted in text_of("02_martingales", "cell-19")


def test_lesson_2_the_moment_of_rejection():
    _, features, rewards = example.rounds(30)
    ridge = mv.OFUL(example.SIGMA, example.B, example.DELTA, alpha=0.09)
    predictions = [features[t] @ ridge.fit(features[:t], rewards[:t]).centre for t in range(30)]

    def is_rejected(theta):
        ratios = norm.pdf(rewards, predictions, example.SIGMA) / norm.pdf(rewards, features @ theta, example.SIGMA)
        return ratios.cumprod() > 1 / example.DELTA

    assert f"in round {is_rejected([0.5, 0.3]).argmax() + 1}." in text_of("02_martingales", "cell-29")
    assert not is_rejected(example.THETA).any()


def test_lesson_3_maximising_against_mixing():
    maximum, mixture = shares(opened("Mixing", "True θ"), "runs that have rejected θ₁, of 1,000")
    caption = text_of("03_mixtures", "cell-4")
    assert f"rejects the truth in {maximum:.0%} of runs" in caption and f"does so in about {mixture:.0%}" in caption
    for preset, cell_id, phrase in [(None, "cell-6", "the two curves is"), ("Wide mixture", "cell-8", "the gap is")]:
        maximum, mixture = column(opened("Mixing", preset), "its logarithm in round 10")
        assert f"{phrase} {maximum - mixture:.1f}" in text_of("03_mixtures", cell_id)


def test_lesson_4_what_makes_the_set_shrink():
    text = text_of("04_geometry", "cell-8")
    beyond_rss = []
    for t in (10, 100, 1000, 10_000):
        _, features, rewards = example.rounds(t)
        region = METHOD.fit(features, rewards)
        (rss,) = np.linalg.lstsq(features, rewards)[1]
        assert f"stays about {region.terms['misfit'] - rss:.1f} above RSS" in text
        beyond_rss.append(region.squared_radius - rss)
    assert all(f"rises by only about {rise:.1f}" in text for rise in np.diff(beyond_rss))


def test_lesson_4_the_tube_and_the_overlap():
    solution = text_of("04_geometry", "cell-16")
    (width,) = column(opened("Solid", "Flat actions"), "CMM's width along θ₃")
    first, second, _ = np.linalg.lstsq(*tilted_rounds(60, 0))[0]
    assert f"only {width:.2f} wide" in solution and f"$({first:.2f}, {second:.2f})$" in solution
    cmm, single, overlap = column(opened("Ellipsoids", "Closing in"), "area")
    quoted = f"an area of {single:.2f}, the overlap of the fifteen has {overlap:.2f}, and CMM's set has {cmm:.2f}"
    assert quoted in text_of("04_geometry", "cell-29")


def test_lesson_5_the_exercise_and_the_table_use_the_explorers_alpha():
    best_alpha = column(opened("Duality"), "α")[1]
    for cell_id in ("duality-again", "loose-b-table"):
        assert f"alpha={best_alpha:.1f})" in text_of("05_bounds", cell_id)
    (_, tight), (amm_5, cmm_5), (amm_50, cmm_50) = (
        column(opened("Duality", alpha=round(best_alpha, 1), B=B), "UCB") for B in (1.2, 5.0, 50.0)
    )
    solution = text_of("05_bounds", "cell-18")
    assert f"from {tight:.2f} to {cmm_5:.2f} and then stays there" in solution and cmm_50 == pytest.approx(cmm_5)
    assert f"{amm_5:.2f} at $B = 5$, and {amm_50:.1f} at $B = 50$" in solution


def test_lesson_5_a_cautious_bound_with_many_features(capsys):
    for_the_cell = {"np": np, "mv": mv, "example": example, "sigma": example.SIGMA, "delta": example.DELTA}
    exec(text_of("05_bounds", "loose-b-many"), for_the_cell)
    (_, tight, loose), (_, later_tight, later_loose), _ = np.loadtxt(capsys.readouterr().out.splitlines()[1:])
    text = text_of("05_bounds", "loose-b-many-result")
    assert f"from {tight:.1f} to about {round(loose, -1):.0f}" in text
    assert 2 < later_loose / later_tight < 3 and "more than doubles" in text


def test_lesson_5_the_single_climb():
    (row,) = opened("Ascent", "One start").view.table
    quoted = f"a height of {row['its UCB']:.2f}, while the highest peak is at {row['highest UCB']:.2f}"
    assert quoted in text_of("05_bounds", "cell-34")
    assert column(opened("Ascent"), "climbs that reach it") == ["1 of 4"]


def test_lesson_6_amm_against_oful():
    _, ratio, _ = column(opened("Bands"), "÷ OFUL's")
    assert f"the ratio of {ratio:.2f}" in text_of("06_versus_oful", "cell-22")
    loses, on_the_line = (opened("Advantage", preset) for preset in ("AMM loses", "Same c, on the line"))
    cmm, amm, _ = column(loses, "÷ OFUL's")
    assert f"AMM's band is {amm:.1f} times as wide" in text_of("06_versus_oful", "cell-34") and cmm > 1
    assert np.all(np.greater(column(on_the_line, "mean width")[1:], column(loses, "mean width")[1:]))


def test_lesson_6_a_hundredfold_bound():
    def growth(t):
        tight, loose = (mean_widths(Setting(t, d=20, B=B, c=None), seed=0) for B in (5.0, 500.0))
        return loose / tight

    caption = text_of("06_versus_oful", "cell-30")
    assert growth(100).max() < 2 and "less than doubles each width" in caption
    assert f"CMM's band about {round(growth(5)[0], -1):.0f} times as wide" in caption


def test_lesson_7_the_race():
    tight, loose, default = (
        opened("Race", preset, t=100).view.table[0] for preset in (None, "Loose B", "Loose B, default c")
    )
    solution = text_of("07_regret", "cell-6")
    assert (
        f"from {tight['AMM']:.1f} to {loose['AMM']:.1f} and from {tight['OFUL']:.1f} to {loose['OFUL']:.1f}" in solution
    )
    assert f"CMM's regret stays near {loose['CMM']:.0f}" in solution
    assert f"{default['CMM']:.1f} for CMM, {default['AMM']:.1f} for AMM and {default['OFUL']:.1f} for OFUL" in solution

    regrets, misses = opened("Race", "σ far too small").view.table
    for name in ("CMM", "AMM", "OFUL"):
        assert f"by round {misses[name].removeprefix('t = ')}," in text_of("07_regret", "cell-32")
        assert regrets[name] < tight[name]


def test_lesson_7_the_potentials():
    potential = regret.check.exercises["potential"].right
    alternating = potential(np.tile(np.eye(2), (100, 1)), 0.09)
    repeating = potential(np.tile([1.0, 0.0], (200, 1)), 0.09)
    assert f"gives {alternating:.1f}, and repeating one action gives {repeating:.1f}" in text_of("07_regret", "cell-22")


def test_lesson_7_the_shares_of_misses():
    solution = text_of("07_regret", "cell-34")
    assert f"CMM misses in only {column(opened('Coverage', 'Large δ'), 'share')[0]:.0%}" in solution
    cmm, _, oful = column(opened("Coverage", "σ halved"), "share")
    assert f"CMM misses in {cmm:.0%} of the runs" in solution and f"OFUL misses in {oful:.0%}" in solution
    cmm, amm, _ = column(opened("Coverage"), "share")
    assert cmm < amm and "AMM misses more often here" in text_of("07_regret", "cell-32")
    assert min(column(opened("Coverage", "Cauchy noise"), "share")) >= 0.9


def test_lesson_7_how_far_the_winners_overshoot():
    sigma, delta = example.SIGMA, 0.5
    problem = mv.LinearBandit(coverage.ARMS, example.THETA, sigma)
    policies = {"CMM": mv.LinUCB(mv.CMM(sigma, example.B, delta, example.C))}
    result = mv.simulate(problem, policies, coverage.ROUNDS, repeats=coverage.RUNS, seed=0, progress=False)
    overshoots = []
    for run in np.flatnonzero(np.isfinite(result.first_miss["CMM"])):
        t = int(result.first_miss["CMM"][run])
        features, rewards = coverage.ARMS[result.actions["CMM"][run, :t]], result.rewards["CMM"][run, :t]
        squared_radius = squared_mixture_radius(rewards, 0, example.C * features @ features.T, sigma, delta)
        squared_error = np.sum((features @ example.THETA - rewards) ** 2)
        overshoots.append(np.exp((squared_error - squared_radius) / (2 * sigma**2)))  # the wealth over 1/δ
    solution = text_of("07_regret", "cell-34")
    assert len(overshoots) == column(opened("Coverage", "Large δ"), "misses")[0]
    assert 1 < np.median(overshoots) < 2 and "half the winners leave with less than twice" in solution
    assert f"leaves with {max(overshoots):.0f} times the threshold" in solution
