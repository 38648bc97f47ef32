"""The manual's method with a state of its own, on data unlike the manual's."""

import re
from pathlib import Path

import numpy as np
import pytest

import mmviz as mv
from mmviz.confidence.plumbing.learner import Learner

PAGE = Path(__file__).parents[2] / "docs" / "your-method.md"


@pytest.fixture(scope="module")
def capped():
    (source,) = re.findall(r"^@dataclass.*?(?=\n\n\n)", PAGE.read_text(encoding="utf-8"), re.DOTALL | re.MULTILINE)
    names = {"__name__": __name__, "mv": mv, "np": np}
    exec(f"from dataclasses import dataclass\n{source}", names)
    return names["Capped"](sigma=0.5, B=3.0, delta=0.2, cap=2.0)


def rounds_with_growing_noise(shape, theta):
    rng = np.random.default_rng(0)
    features = rng.normal(size=(*shape, len(theta))) * rng.lognormal(size=(*shape, 1))
    features[..., 0, :] = 0
    growth = np.maximum(np.linalg.norm(features, axis=-1) / 2.0, 1)
    return features, features @ theta + 0.5 * growth * rng.normal(size=shape), growth


def test_it_is_cmm_on_the_scaled_rounds(capped):
    features, rewards, growth = rounds_with_growing_noise((3000,), np.ones(5))
    expected = mv.CMM(0.5, 3.0, 0.2).fit(features / growth[:, None], rewards / growth)
    agent = mv.LinUCB(capped)
    agent.update(features, rewards)
    for region in capped.fit(features, rewards), agent.confidence_set:
        assert region.ucb(np.eye(5)) == pytest.approx(expected.ucb(np.eye(5)))


def test_it_keeps_its_guarantee_where_cmm_loses_it(capped):
    theta, runs = np.array([1.0, -2.0, 0.5]), 100
    features, rewards, _ = rounds_with_growing_noise((runs, 60), theta)

    def miss_rate(method):
        learner, missed = Learner(method, 3, (runs,)), np.zeros(runs, dtype=bool)
        for t in range(60):
            learner.observe(features[:, t : t + 1], rewards[:, t : t + 1])
            missed |= ~learner.confidence_set()._contains(theta)
        return missed.mean()

    assert miss_rate(capped) <= 0.2 < miss_rate(mv.CMM(0.5, 3.0, 0.2))
