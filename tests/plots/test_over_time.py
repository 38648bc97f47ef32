import numpy as np
import pandas as pd
import pytest

import mmviz as mv
from mmviz.bandits import example
from mmviz.bandits.replay import bounds_over_time

_, FEATURES, REWARDS = example.rounds(70)
CMM = mv.CMM(0.3, 1.2, 0.05)
REGION = CMM.fit(FEATURES, REWARDS)
TABLE = pd.DataFrame(FEATURES, columns=["a", "b"])
NAMED = mv.CMM(0.3, 1.2, 0.05, mixture=mv.PriorMixture(pd.Series({"a": 1, "b": 0}), np.eye(2)))


class Refitted:
    def fit(self, features, rewards):
        return CMM.fit(features, rewards)


def title(figure):
    return figure.layout.annotations[0].text.replace("<br>", " ").removesuffix("</b>")


def trace(figure, name):
    """The one that has the legend entry."""
    (found,) = (trace for trace in figure.data if trace.name == name and trace.showlegend)
    return found


@pytest.mark.parametrize(
    "method",
    [
        CMM,
        mv.CMM(0.3, 0.6, 0.05),
        mv.AMM(0.3, 1.2, 0.05, mixture=mv.AdaptiveMixture(1, 0.1)),
        mv.CMM(0.3, 1.2, 0.05, mixture=mv.PriorMixture([1, 0], np.eye(2))),
        mv.OFUL(0.3, 1.2, 0.05),
        mv.Combined(0.3, 1.2, 0.05),
        mv.CMM(0.3, 3, 0.05, kernel=mv.RBF()),
        Refitted(),
    ],
)
def test_bounds_over_time_are_those_of_a_fit_after_each_round(method):
    regions = (method.fit(FEATURES[:t], REWARDS[:t]) for t in range(1, 71))
    lower, upper = np.transpose([(np.nan,) * 2 if own.is_empty else own.interval([0.8, 0.6]) for own in regions])
    figure = mv.plot_over_time({"m": method}, FEATURES, REWARDS, [0.8, 0.6])
    assert figure.data[0].y.reshape(2, -1)[:, :-1] == pytest.approx(np.array([lower, upper]), abs=1e-6, nan_ok=True)
    running = np.array([np.fmax.accumulate(lower), np.fmin.accumulate(upper)])
    if isinstance(method, mv.Method):
        textbook = np.transpose([literal_textbook(method, t, np.array([0.8, 0.6])) for t in range(1, 71)])
        running = np.array([running[0].clip(max=textbook[0]), running[1].clip(min=textbook[1])])
    running = np.array([np.maximum(running[0], lower), np.minimum(running[1], upper)])
    running[:, ~(running[0] <= running[1])] = np.nan
    assert trace(figure, "m").y.reshape(2, -1)[:, :-1] == pytest.approx(running, abs=1e-6, nan_ok=True)
    assert (f"m is empty at t = {np.isnan(lower).argmax() + 1}" in title(figure)) == np.isnan(lower).any()


def literal_textbook(method, t, query):
    """The posterior of a Gaussian process with covariance B²k, give or take √(1 + 2 ln(1/δ)) deviations."""
    kernel, points = method.kernel or (lambda a, b: a @ b.T), np.vstack([FEATURES[:t], query])
    gram = method.B**2 * kernel(points, points)
    weights = np.linalg.solve(gram[:t, :t] + method.sigma**2 * np.eye(t), gram[:t, t])
    reach = np.sqrt((1 + 2 * np.log(1 / method.delta)) * (gram[t, t] - weights @ gram[:t, t]))
    return weights @ REWARDS[:t] + np.array([-reach, reach])


def test_a_long_log_is_fitted_at_some_rounds():
    _, features, rewards = example.rounds(200_000)
    rounds, (lower, _), _ = bounds_over_time({"": CMM}, features, rewards, np.ones(2))[""]
    assert rounds[0] == 1 and rounds[-1] == 200_000 and len(rounds) <= 2000
    assert lower[5] == pytest.approx(CMM.fit(features[: int(rounds[5])], rewards[: int(rounds[5])]).lcb([1, 1]))


@pytest.mark.parametrize("step", [2, -2, 0])
@pytest.mark.parametrize("kind", [mv.CMM, mv.OFUL])
def test_the_title_says_when_the_bounds_contradict_each_other(kind, step):
    features = np.ones((300, 1))
    rewards = step * (np.arange(300) >= 150) + np.random.default_rng(0).normal(size=300)
    method = kind(1, 5, 0.05)
    lower, upper = np.transpose([method.fit(features[:t], rewards[:t]).interval([1]) for t in range(1, 301)])
    contradicted = [t for t in range(1, 301) if lower[:t].max() > upper[:t].min()]
    shown = title(mv.plot_over_time({"m": method}, features, rewards, [1]))
    if step:
        assert shown.endswith(f"contradict each other from t = {contradicted[0]}")
    else:
        assert "contradict" not in shown


def test_names_stay_text():
    figure = mv.plot_over_time({"<a href='x'>$b$": CMM}, FEATURES, REWARDS, [1, 0])
    assert "<a " not in str(figure.to_dict()) and "$b" not in str(figure.to_dict())


@pytest.mark.parametrize(
    ("draw", "message"),
    [
        (lambda: mv.plot_over_time({"a": REGION}, FEATURES, REWARDS, [1, 0]), "with fit"),
        (lambda: mv.plot_over_time({"a": CMM}, TABLE, REWARDS, pd.Series({"b": 1, "a": 0})), "order"),
        (lambda: mv.plot_over_time({"a": NAMED}, FEATURES, REWARDS, pd.Series({"b": 1, "a": 0})), "order"),
        (lambda: mv.plot_over_time({"a": NAMED}, TABLE[["b", "a"]], REWARDS, [1, 0]), "order"),
    ],
)
def test_bad_requests_are_refused(draw, message):
    with pytest.raises((TypeError, ValueError), match=message):
        draw()
