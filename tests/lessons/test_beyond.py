"""The numbers behind Scales and Kernels, against the dense formulas, scikit-learn and hand-worked cases."""

import numpy as np
import pytest
from scipy.special import logsumexp
from scipy.stats import multivariate_normal, norm
from sklearn.gaussian_process import GaussianProcessRegressor, kernels

import mmviz as mv
from mmviz.bandits.progress import finish
from mmviz.bandits.replay import FixedDesign
from mmviz.lessons.beyond import bumps, check, kernel_bands, scales
from mmviz.plots.study import Study
from tests.truth import draw, squared_mixture_radius


def column(explorer, heading):
    return [row[heading] for row in explorer.view.table]


def test_the_shares_are_the_posterior_over_c():
    features, rewards, _, _ = draw(0, 12, 3)
    grid = 12 * 10.0 ** np.arange(-4, 2)
    covariances = [c * features @ features.T + 0.01 * np.eye(12) for c in grid]
    evidence = np.array([multivariate_normal(cov=covariance).pdf(rewards) for covariance in covariances])
    bars = mv.explorers.Scales(features, rewards, sigma=0.1, B=6.0).view.scene.panels[2].traces[0]
    assert bars["y"][1::6] == pytest.approx(evidence / evidence.sum())


def test_widths_in_one_dimension_are_those_of_an_interval():
    features, rewards, _, _ = draw(1, 25, 1)
    squares = np.array(
        [squared_mixture_radius(rewards, 0, 2500 * 10.0**k * features @ features.T, 0.1, 0.05) for k in range(-4, 2)]
    )
    radii = np.array([squares[4], -0.02 * np.log(np.mean(np.exp(-squares / 0.02)))])
    rss, study = np.linalg.lstsq(features, rewards)[1], Study.of_log(features, rewards)
    expected = 2 * np.sqrt((radii - rss) / np.sum(features**2)) * abs(study.queries).mean()
    assert column(mv.explorers.Scales(features, rewards, sigma=0.1, B=50.0), "mean width") == pytest.approx(expected)
    swept = np.array(list(finish(scales.width_sweep(study, 0.1, np.array([0.01, 50.0]), 0.05)).values()))
    assert swept[:, 1] == pytest.approx(expected) and np.isnan(swept[:, 0]).any()


def test_the_scale_mixture_is_flat_in_B_until_its_grid_runs_out():
    fixed, mixed = np.array([column(mv.explorers.Scales(B=B), "mean width") for B in (10.0, 100.0, 1e4)]).T
    assert mixed[1] == pytest.approx(mixed[0], rel=0.01) and fixed[1] > 1.1 * fixed[0]
    assert 1.2 * mixed[1] < mixed[2] < fixed[2]


@pytest.mark.parametrize(
    "kernel", [mv.RBF(0.3), mv.RBF(0.5), mv.RBF(0.6), *(mv.Matern(0.8, n) for n in (0.5, 1.5, 2.5))]
)
def test_the_norm_of_the_truth_is_that_of_its_interpolant_on_a_fine_grid(kernel):
    points = np.linspace(-6, 6, 500)[:, None]
    values = bumps.mean_reward(points)
    squared = values @ np.linalg.solve(kernel(points, points) + 1e-10 * np.eye(500), values)
    assert bumps.norm(kernel) == pytest.approx(squared**0.5, rel=1e-3)


def test_the_gp_band_is_scikit_learns():
    study = bumps.study(25)
    method = mv.CMM(0.3, 3.0, 0.1, c=9.0)
    band = kernel_bands.three_bands(kernel_bands.embed(study, mv.Matern(0.7, 1.5), method), method)[kernel_bands.GP]
    process = GaussianProcessRegressor(9 * kernels.Matern(0.7, nu=1.5), alpha=0.09, optimizer=None)
    mean, deviation = process.fit(study.features, study.rewards).predict(study.queries, return_std=True)
    assert band == pytest.approx(np.array(norm.interval(0.9, mean, deviation)), abs=1e-6)


def test_the_intersection_keeps_the_best_bounds_but_for_the_floor():
    bands = np.array([[[0, 0], [4, 4]], [[1, -1], [5, 3]], [[0, 3.5], [2, 6]]])
    textbook = np.array([[[1, 1], [2, 2]], [[2, 1], [3, 2]], [[0.5, 4], [1, 5]]])
    running = kernel_bands.History(np.arange(3), bands, textbook).intersections()
    assert running.tolist() == [[[0, 0], [4, 4]], [[1, 0], [4, 3]], [[0.5, 3.5], [2, 5]]]


def test_the_running_intersection_uses_every_round_so_far_and_none_later():
    study, method = bumps.study(50, 1, moving_on=True), mv.CMM(0.3, 2.0, 0.05, kernel=mv.RBF(0.5))
    ends = np.array([method.fit(study.features[:t], study.rewards[:t]).interval(study.queries) for t in range(51)])
    explorer = mv.explorers.Kernels(running=True)
    explorer.set(t=50, seed=1, moving_on=True)
    floor = FixedDesign(0.3, 2.0, 0.05, kernel=mv.RBF(0.5)).fit(study.features, study.rewards).interval(study.queries)
    lower, upper = np.minimum(ends[:, 0].max(axis=0), floor[0]), np.maximum(ends[:, 1].min(axis=0), floor[1])
    expected = [np.mean(ends[-1, 1] - ends[-1, 0]), np.mean(upper.clip(*ends[-1]) - lower.clip(*ends[-1]))]
    assert column(explorer, "mean width") == pytest.approx(expected)


def test_bands_contradict_each_other_once_they_cross_at_any_one_action():
    bands = np.array([[[0, 0], [4, 2]], [[1, 2], [5, 6]], [[np.nan] * 2] * 2, [[1, 3], [5, 6]]])
    rounds = np.array([0, 10, 20, 30])
    assert not kernel_bands.History(rounds[:3], bands[:3], bands[:3]).warnings()  # touching is no contradiction
    assert "from t = 30" in kernel_bands.History(rounds, bands, bands).warnings()[0]


@pytest.mark.parametrize("step", [0, 2])
def test_the_floor_does_not_hide_a_mean_that_steps(step):
    rng = np.random.default_rng(0)
    points = rng.uniform(-1, 1, (600, 1))
    rewards = np.repeat([0, step], 300) + 0.1 * rng.normal(size=600)
    explorer = mv.explorers.Kernels(points, rewards, sigma=1.0, B=3.0, length_scale=3.0, running=True, t=600)
    assert np.isfinite(column(explorer, "mean width")).all()
    assert any("contradict each other" in warning for warning in explorer.view.warnings) == bool(step)
    explorer.set(t=300)
    assert not explorer.view.warnings


def test_too_smooth_a_kernel_is_flagged_then_empties_the_set():
    assert not mv.explorers.Kernels().view.warnings
    explorer = mv.explorers.Kernels(length_scale=2.0)
    assert "norm ∞" in explorer.view.warnings[0] and not any(column(explorer, "holds the whole curve"))
    explorer.set(t=100, running=True)
    assert explorer.error is None and "Empty: CMM and running intersection" in explorer.view.warnings[-1]


def test_a_users_features_are_the_points_and_a_long_log_is_cut_openly():
    features, rewards, _, _ = draw(0, 1200, 2)
    explorer = mv.explorers.Kernels(features, rewards, sigma=0.1, B=9.0, length_scale=2.0, t=30)
    region = mv.CMM(0.1, 9.0, 0.05, kernel=kernels.RBF(2.0)).fit(features[:30], rewards[:30])
    assert column(explorer, "mean width")[0] == pytest.approx(region.width(explorer.log.queries).mean())
    assert explorer.controls["t"].max == 1000 and "first 1,000 rounds" in explorer.view.warnings[0]


@pytest.mark.parametrize("length", [0.05, 1.0, 1000.0])
def test_the_kept_embedding_refuses_only_what_the_library_refuses(length):
    features, rewards, _, _ = draw(0, 1000, 1)
    explorer = mv.explorers.Kernels(features, rewards, sigma=0.1, B=100.0, length_scale=length)
    with pytest.raises(ValueError, match="too large to resolve"):
        mv.CMM(0.1, 1e9, 0.05, kernel=mv.RBF(length)).fit(features, rewards)
    explorer.set(B=1e9)
    assert "too large to resolve" in str(explorer.error)


def shifted(squares, weights, sigma, by):
    return by - 2 * sigma**2 * np.log(np.sum(weights * np.exp(-(squares - by) / (2 * sigma**2))))


@pytest.mark.parametrize(
    ("answer", "says"),
    [
        (lambda R2, w, sigma: shifted(R2, w, sigma, min(R2)), "✓"),
        (lambda R2, w, sigma: -2 * sigma**2 * logsumexp(-R2 / (2 * sigma**2), b=w), "✓"),
        (lambda R2, w, sigma: np.array([shifted(R2, w, sigma, R2.min())]), "✓"),
        (lambda R2, w, sigma: shifted(R2, w, sigma, R2.max()), "greatest"),
        (lambda R2, w, sigma: shifted(R2, w, sigma, 0), "underflows"),
        (lambda R2, w, sigma: shifted(R2, w, sigma, R2.min()) - R2.min(), "add it back"),
        (lambda R2, w, sigma: shifted(R2, 1 / len(w), sigma, R2.min()), "given weights"),
        (lambda R2, w, sigma: shifted(R2, w, sigma, -R2.min()), "gave"),
        (lambda R2, w, sigma: shifted(R2, w, sigma, R2.mean()), "gave"),
        (lambda R2, w, sigma: shifted(R2, w, sigma, R2.sum()), "gave"),
        (lambda R2, w, sigma: shifted(R2, w, sigma, np.median(R2)), "gave"),
        (lambda R2, w, sigma: shifted(R2, w, sigma, np.sort(R2)[1]), "gave"),
        (lambda R2, w, sigma: shifted(R2, w, sigma, R2[0]), "gave"),
        (lambda R2, w, sigma: shifted(R2, w, sigma, R2[1]), "gave"),
        (lambda R2, w, sigma: shifted(R2, w, sigma, R2[-1]), "gave"),
    ],
)
def test_the_check_of_mixed_squared_radius(judge, answer, says):
    assert says in judge(check, "mixed_squared_radius", answer).message


def so_far(best, rows):
    return [best(rows[: t + 1], axis=0).tolist() for t in range(len(rows))]


@pytest.mark.parametrize(
    ("answer", "says"),
    [
        (lambda lower, upper: [so_far(np.max, lower), so_far(np.min, upper)], "✓"),
        (lambda lower, upper: np.array([np.maximum.accumulate(lower), -np.maximum.accumulate(-upper)]), "✓"),
        (lambda lower, upper: (so_far(np.min, lower), so_far(np.max, upper)), "union"),
        (lambda lower, upper: (lower.max(0), upper.min(0)), "last round"),
        (lambda lower, upper: (so_far(np.min, upper), so_far(np.max, lower)), "✗"),
        (lambda lower, upper: (lower, upper), "✗"),
    ],
)
def test_the_check_of_running_intersection(judge, answer, says):
    assert says in judge(check, "running_intersection", answer).message
