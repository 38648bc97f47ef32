import numpy as np
import pytest
from scipy.special import logsumexp

import mmviz as mv
from tests.truth import adaptive_moments, draw, squared_mixture_radius

SIGMA, B, DELTA = 0.1, 2.0, 0.05


def fitted(mixture, features, rewards):
    return mv.CMM(SIGMA, B, DELTA, mixture=mixture).fit(features, rewards)


@pytest.mark.parametrize("t", [0, 2, 40])
def test_each_gaussian_mixture_equals_its_dense_definition(t):
    features, rewards, theta, queries = draw(t, t, 4)
    covariance = queries[:3].T @ queries[:3]  # singular on purpose
    for mixture, moments in [
        (mv.StandardMixture(0.7), (np.zeros(t), 0.7 * features @ features.T)),
        (mv.PriorMixture(theta, covariance), (features @ theta, features @ covariance @ features.T)),
        (mv.AdaptiveMixture(0.7, 0.04), adaptive_moments(features, rewards, 0.7, 0.04)),
    ]:
        expected = squared_mixture_radius(rewards, *moments, SIGMA, DELTA)
        for form in (mixture, mv.DenseMixture(*moments)):
            region = fitted(form, features, rewards)
            assert region.squared_radius == pytest.approx(expected, rel=1e-9)
        assert region.ucb(queries) == pytest.approx(
            mv.cvxpy_ucb(features, rewards, queries, expected**0.5, B), abs=1e-6
        )


def test_the_scale_mixture_averages_the_supermartingales():
    features, rewards, _, _ = draw(0, 30, 4)
    squares = [
        squared_mixture_radius(rewards, 0, 10.0**k * B**2 / 4 * features @ features.T, SIGMA, DELTA)
        for k in range(-4, 2)
    ]
    expected = -2 * SIGMA**2 * logsumexp(-np.array(squares) / (2 * SIGMA**2), b=1 / 6)
    assert fitted(mv.ScaleMixture(), features, rewards).squared_radius == pytest.approx(expected)


def test_predictions_that_peek_can_empty_the_data_ellipsoid():
    features, rewards, _, _ = draw(0, 60, 2)
    region = fitted(mv.DenseMixture(rewards, np.zeros((60, 60))), features, rewards)
    assert region.is_empty and region.squared_data_radius < 0 and region.data_outline().area == 0


@pytest.mark.parametrize(
    ("make", "message"),
    [
        (lambda: mv.PriorMixture([0, 0], [[1, 2], [2, 1]]), "covariance must be positive semidefinite"),
        (lambda: mv.PriorMixture([0, 0], [[1, 0.5], [0, 1]]), "covariance must be symmetric"),
        (lambda: mv.PriorMixture([0, 0], np.eye(3)), "shapes"),
        (lambda: fitted(mv.PriorMixture([0], [[1]]), [[1, 2]], [1]), "mean has 1"),
        (lambda: fitted(mv.DenseMixture([0, 0], np.eye(2)), [[1, 2]], [1]), "covers 2 rounds"),
        (lambda: mv.AdaptiveMixture(1, 0), "beta"),
        (lambda: mv.ScaleMixture((1, -1)), "scales"),
        (lambda: mv.CMM(1, 1, 0.1, c=1, mixture=mv.ScaleMixture()), "not both"),
    ],
)
def test_bad_mixtures_are_refused(make, message):
    with pytest.raises(ValueError, match=message):
        make()


@pytest.mark.parametrize("scale", [1, 1e8, 1e16])
def test_a_standard_prior_is_the_standard_mixture_however_the_columns_are_scaled(scale):
    rng = np.random.default_rng(0)
    features = rng.normal(size=(200, 3)) * [1, scale, 1]
    rewards = features @ [0.5, 0, -0.5] + 0.1 * rng.normal(size=200)
    prior = mv.CMM(0.1, 2, 0.05, mixture=mv.PriorMixture(np.zeros(3), np.eye(3))).fit(features, rewards)
    assert prior.radius == pytest.approx(mv.CMM(0.1, 2, 0.05, c=1).fit(features, rewards).radius)
