"""The adaptive explorer, against the t×t definitions."""

import numpy as np
import pytest

import mmviz as mv
from mmviz.bandits import example
from mmviz.lessons import adaptive_mixtures as lesson
from mmviz.lessons.adaptive_mixtures import figures
from mmviz.lessons.adaptive_mixtures.adaptive import MOST_CHECKPOINTS
from tests.truth import adaptive_moments, draw, squared_mixture_radius

SETTINGS = {"sigma": 0.2, "B": 2.0, "delta": 0.1, "c": 0.05, "beta": 0.01}


def dense_mixtures(features, rewards):
    return {
        "standard": (np.zeros(len(rewards)), SETTINGS["c"] * features @ features.T),
        "adaptive": adaptive_moments(features, rewards, SETTINGS["c"], SETTINGS["beta"]),
    }


@pytest.mark.parametrize("d", [1, 2, 5])
def test_radii_and_widths_match_the_dense_definition(d):
    features, rewards, *_ = draw(d, 14, d)
    explorer = mv.explorers.Adaptive(features, rewards, **SETTINGS)
    _, growth = explorer.view.scene.panels
    for index, (mean, covariance) in enumerate(dense_mixtures(features, rewards).values()):
        for t in (0, 3, 14):
            residual = rewards[:t] - features[:t] @ np.linalg.pinv(features[:t]) @ rewards[:t]
            squared = squared_mixture_radius(rewards[:t], mean[:t], covariance[:t, :t], 0.2, 0.1)
            assert growth.traces[index]["y"][t] == pytest.approx(squared - residual @ residual)
        region = mv.CMM(0.2, 2.0, 0.1, mixture=mv.DenseMixture(mean, covariance)).fit(features, rewards)
        assert explorer.view.table[index]["mean width"] == pytest.approx(region.width(explorer.log.queries).mean())
    assert "holds θ*" not in explorer.view.table[0]


def test_a_long_log_is_used_whole_but_drawn_thinned():
    features, rewards, *_ = draw(0, 3000, 3)
    explorer = mv.explorers.Adaptive(features, rewards, **SETTINGS)
    _, growth = explorer.view.scene.panels
    assert len(growth.traces[1]["x"]) <= MOST_CHECKPOINTS + 1 and growth.traces[1]["x"][-1] == 3000
    whole = mv.CMM(0.2, 2.0, 0.1, mixture=mv.AdaptiveMixture(0.05, 0.01)).fit(features, rewards)
    assert explorer.view.table[1]["misfit"] == pytest.approx(whole.terms["misfit"])


@pytest.mark.parametrize(
    ("preset", "low", "high"),
    [("Prior too narrow", 0.45, 0.6), ("Prior too wide", 1, 1.05), ("Large β", 1.2, 1.3), ("Huge β", 0.99, 1.01)],
)
def test_the_presets_show_what_the_lesson_says(preset, low, high):
    standard, adaptive = mv.explorers.Adaptive(**mv.explorers.Adaptive.presets[preset]).view.table
    assert low < adaptive["mean width"] / standard["mean width"] < high


def test_a_sorted_log_is_drawn_with_the_floor():
    features = np.ones((200, 1))
    rewards = np.sort(0.5 + example.noise(200, seed=0))
    view = mv.explorers.Adaptive(features, rewards, sigma=0.3, B=1.2, t=200).view
    floor = 0.3**2 * (1 + 2 * np.sqrt(np.log(20)) + 2 * np.log(20))
    row = view.table[1]
    confidence = 2 * 0.3**2 * np.log(20)
    rss = mv.Summary.of(features, rewards).rss
    assert row["misfit"] + row["complexity"] + confidence - rss == pytest.approx(floor)
    _, growth = view.scene.panels
    assert growth.traces[1]["y"][-1] == pytest.approx(floor)


def test_the_floor_lifts_the_opening_curve_only_in_the_first_three_rounds():
    _, features, rewards = example.rounds(20)
    mean, covariance = adaptive_moments(features, rewards, 1.0, 0.09)
    _, growth = mv.explorers.Adaptive().view.scene.panels
    lifted = []
    for t in range(1, 21):
        squared = squared_mixture_radius(rewards[:t], mean[:t], covariance[:t, :t], 0.3, 0.05)
        if growth.traces[1]["y"][t] > squared - mv.Summary.of(features[:t], rewards[:t]).rss + 1e-9:
            lifted.append(t)
    assert lifted == [1, 2, 3]


def test_an_empty_set_gets_a_warning_and_no_ratio():
    view = mv.explorers.Adaptive(B=0.2, t=30).view
    assert "Empty: standard and adaptive" in view.warnings[-1] and not view.notes


def test_the_map_labels_each_cell_with_its_mean_change_in_per_cent(monkeypatch):
    monkeypatch.setattr(figures, "show", lambda scene: scene)
    means = np.array([[1.25, 1, 0.5], [2, 1.004, 0.9]])
    (panel,) = lesson.plot_width_changes(means[..., None, None] + [[-0.1, 0.1]], [0.1, 1, 10], [1, 100], [20]).panels
    assert panel.traces[0]["text"] == [["+25", "0", "−50"], ["+100", "0", "−10"]]
    assert panel.axes["y"]["ticktext"] == ["1", "100"]


def ridge(features, rewards, alpha):
    return np.linalg.solve(features.T @ features + alpha * np.eye(features.shape[1]), features.T @ rewards)


@pytest.mark.parametrize(
    ("answer", "says"),
    [
        (lambda X, r, c, beta: adaptive_moments(X, r, c, beta)[0], "✓"),
        (lambda X, r, c, beta: [x @ ridge(X[:j], r[:j], beta / c) for j, x in enumerate(X)], "✓"),
        (lambda X, r, c, beta: tuple(x @ ridge(X[:j], r[:j], beta / c) for j, x in enumerate(X)), "✓"),
        (lambda X, r, c, beta: [x @ ridge(X[: j + 1], r[: j + 1], beta / c) for j, x in enumerate(X)], "own reward"),
        (lambda X, r, c, beta: X @ ridge(X, r, beta / c), "see the future"),
        (lambda X, r, c, beta: [x @ ridge(X[:j], r[:j], c / beta) for j, x in enumerate(X)], "not c/β"),
        (lambda X, r, c, beta: [x @ ridge(X[:j], r[:j], beta / c) for j, x in enumerate(X)][1:], "shape"),
        (lambda X, r, c, beta: 0 * r, "✗"),
    ],
)
def test_the_check_of_adaptive_mean(judge, answer, says):
    assert says in judge(lesson.check, "adaptive_mean", answer).message
