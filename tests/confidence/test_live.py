"""A live CMM learner takes short cuts. Each round, it must still pick what a fresh fit would."""

import itertools

import numpy as np
import pytest

import mmviz as mv
from mmviz.confidence import summary
from mmviz.confidence.plumbing.learner import Learner
from tests.truth import draw

ARMS = {
    "Gaussian": lambda rng, d: rng.normal(size=(15, d)) / d**0.5,
    "sphere": lambda rng, d: mv.Sphere(d, 15)(rng),
    "one-hot": lambda rng, d: np.eye(d),
    "Fourier": lambda rng, d: mv.RandomFourier(1, d, 0.2)(rng.random(15)),
    "repeats and zero": lambda rng, d: np.vstack([*2 * [rng.normal(size=(5, d))], np.zeros(d)]),
    "badly scaled": lambda rng, d: rng.normal(size=(15, d)) * np.geomspace(1e-3, 1e5, d),
}
METHODS = {
    "tight": mv.CMM(0.1, 1.05, 0.01),
    "loose": mv.CMM(0.1, 10, 0.01, mixture=mv.ScaleMixture()),
    "too small": mv.CMM(0.1, 0.6, 0.01, c=1),
}


def best(scores):
    return np.flatnonzero(scores >= scores.max() - 1e-12 * abs(scores.max()))


@pytest.mark.parametrize("d", [3, 40])
@pytest.mark.parametrize("method", METHODS)
@pytest.mark.parametrize("kind", ARMS)
def test_the_best_arms_and_emptiness_are_those_of_a_fit(kind, method, d):
    rng = np.random.default_rng(0)
    theta, learner = mv.Sphere(d)(rng), Learner(METHODS[method], d)
    features, rewards = np.empty((0, d)), np.empty(0)
    for _ in range(90):
        arms, live, fitted = ARMS[kind](rng, d), learner.current(), METHODS[method].fit(features, rewards)
        assert live.is_empty == fitted.is_empty
        chosen = [0] if live.is_empty else best(live._upper_for_argmax(arms))
        if not live.is_empty:
            exact = fitted.ucb(arms)
            assert exact[chosen] == pytest.approx(exact.max(), rel=1e-8)
            assert set(chosen) >= set(best(exact))
        feature = arms[rng.choice(chosen)]
        features, rewards = np.vstack([features, feature]), np.append(rewards, feature @ theta + 0.1 * rng.normal())
        learner.observe(feature[..., None, :], np.asarray(rewards[-1])[..., None])


@pytest.mark.parametrize("d", [5, 60])
def test_most_rounds_need_no_factorisation(d, monkeypatch):
    rng, calls, factorise = np.random.default_rng(0), [], summary.spectrum_of
    monkeypatch.setattr(summary, "spectrum_of", lambda *arguments: calls.append(1) or factorise(*arguments))
    arms, theta, agent = mv.Sphere(d, 50)(rng), mv.Sphere(d)(rng), mv.LinUCB(mv.CMM(0.1, 2, 0.01))
    for _ in range(200):
        arm = arms[agent.select(arms)]
        agent.update(arm, arm @ theta + 0.1 * rng.normal())
    assert 0 < len(calls) < 40


@pytest.mark.parametrize("d", [3, 40])
@pytest.mark.parametrize(
    "settings",
    [{}, {"mixture": mv.AdaptiveMixture(1, 0.1)}, {"kernel": mv.RBF(9.0)}],
    ids=["plain", "adaptive", "kernel"],
)
def test_rounds_may_come_in_batches(settings, d):
    features, rewards, _, queries = draw(0, 150, d)
    method = mv.CMM(0.1, 30, 0.01, **settings)
    learner = Learner(method, d)
    for start, stop in itertools.pairwise([0, 2, 2, 60, 61, 65, 150]):
        learner.extend(features[start:stop], rewards[start:stop])
        expected = method.fit(features[:stop], rewards[:stop]).ucb(queries)
        assert learner.current()._upper_for_argmax(queries).argmax() == expected.argmax()
        assert learner.confidence_set().ucb(queries) == pytest.approx(expected)


def test_a_subclass_is_followed_live():
    class Timid(mv.CMM):
        def default_c(self, dimension):
            return 1e-3

    (features, rewards, _, queries), learner = draw(0, 30, 2), Learner(Timid(0.1, 9, 0.01), 2)
    for feature, reward in zip(features, rewards, strict=True):
        learner.current()
        learner.observe(feature[..., None, :], np.asarray(reward)[..., None])
    expected = mv.CMM(0.1, 9, 0.01, c=1e-3).fit(features, rewards).width(queries)
    assert learner.current().width(queries) == pytest.approx(expected)


@pytest.mark.parametrize("d", [2, 40])
def test_no_short_cut_skips_an_overridden_confidence_set(d):
    class Widened(mv.CMM):
        def confidence_set(self, summary, state):
            return mv.DoubleEllipsoid(summary, super().confidence_set(summary, state).terms | {"extra": 0.5}, self.B)

    features, rewards, _, queries = draw(0, 30, d)
    method = Widened(0.1, 9, 0.01)
    learner = Learner(method, d)
    for t in range(30):
        assert learner.current().ucb(queries) == pytest.approx(method.fit(features[:t], rewards[:t]).ucb(queries))
        learner.observe(features[t : t + 1], rewards[t : t + 1])
