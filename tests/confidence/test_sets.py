import dataclasses
import pickle
import tracemalloc

import numpy as np
import pandas as pd
import pytest

import mmviz as mv
from mmviz.confidence.numerics.dual import Dual
from mmviz.confidence.reference import exact_ucb
from tests.truth import draw

METHODS = [mv.CMM(0.1, 1.2, 0.01), mv.AMM(0.1, 1.2, 0.01), mv.OFUL(0.1, 1.2, 0.01)]
each_method = pytest.mark.parametrize("method", METHODS, ids=lambda method: type(method).__name__)


def test_one_round_by_hand():
    # Φ = [1], r = [1], σ = c = 1, δ = 1/e: R_MM² = 1/2 + ln 2 + 2.
    region = mv.CMM(sigma=1, B=2, delta=np.exp(-1), c=1).fit([[1]], [1])
    assert region.terms == pytest.approx({"misfit": 0.5, "complexity": np.log(2), "confidence": 2})
    assert region.ucb([[1]]) == pytest.approx([2])
    assert region.lcb([[1]]) == pytest.approx([1 - np.sqrt(2.5 + np.log(2))])


@pytest.mark.parametrize("seed", range(25))
def test_cmm_equals_the_cone_program(seed):
    rng = np.random.default_rng(seed)
    features, rewards, _, queries = draw(seed, t=rng.integers(0, 25), d=rng.integers(1, 9))
    B = rng.choice([0.8, 1.0, 1.1, 3.0])
    region = mv.CMM(0.1, B, 0.05).fit(features, rewards)
    if region.is_empty:
        with pytest.raises(mv.EmptySetError):
            exact_ucb(features, rewards, queries[0], region.radius, B)
    else:
        assert region.ucb(queries) == pytest.approx(
            mv.cvxpy_ucb(features, rewards, queries, region.radius, B), abs=1e-6
        )


@pytest.mark.parametrize("seed", range(200))
def test_cmm_is_squeezed_between_a_feasible_point_and_every_single_ellipsoid(seed):
    rng = np.random.default_rng(seed)
    d, t, sigma = rng.integers(1, 12), rng.integers(0, 40), 10 ** rng.uniform(-5, 1)
    _, _, theta, _ = draw(seed, t, d)
    features = rng.normal(size=(t, d)) * 10 ** rng.uniform(-3, 1, size=d)
    rewards = features @ theta + sigma * rng.normal(size=t)
    near_span = features[:20] + 10 ** rng.uniform(-9, 0) * rng.normal(size=features[:20].shape)
    queries = np.vstack([rng.normal(size=(40, d)), near_span, theta, -theta])
    B = 1 + 10 ** rng.uniform(-6, 2)
    region = mv.CMM(sigma, B, 0.001).fit(features, rewards)
    upper, maximisers = region.ucb(queries), region.maximiser(queries)
    slack = 1e-7 * region.width(queries) + 1e-11 * B * np.linalg.norm(queries, axis=1)
    assert np.all(np.linalg.norm(maximisers, axis=1) <= B * (1 + 1e-8))
    assert np.all(np.linalg.norm(maximisers @ features.T - rewards, axis=1) <= region.radius * (1 + 1e-7))
    assert np.all(abs(np.vecdot(maximisers, queries) - upper) <= slack)
    for alpha in sigma**2 / B**2 * 10.0 ** np.arange(-4, 9, 2):
        assert np.all(upper <= mv.AMM(sigma, B, 0.001, alpha=alpha).fit(features, rewards).ucb(queries) + slack)
    screened = region._upper_for_argmax(queries)
    assert abs(screened.max() - upper.max()) <= slack.max()
    assert np.all(screened >= upper - slack)


@pytest.mark.parametrize("seed", range(10))
def test_tied_amm_lies_inside_oful(seed):
    features, rewards, _, queries = draw(seed, 3 * seed, 4)
    amm, oful = (method.fit(features, rewards) for method in METHODS[1:])
    assert np.all(amm.width(queries) < oful.width(queries))


def test_cmm_is_empty_exactly_when_some_single_ellipsoid_is():
    features, rewards, _, _ = draw(0, 30, 3)
    verdicts = []
    for B in np.linspace(0.7, 1.0, 13):
        singles = [mv.AMM(0.1, B, 0.01, c=1, alpha=a).fit(features, rewards) for a in np.geomspace(1e-3, 1e3, 120)]
        verdicts.append(mv.CMM(0.1, B, 0.01, c=1).fit(features, rewards).is_empty)
        assert verdicts[-1] == any(single.squared_radius < 0 for single in singles)
    assert set(verdicts) == {True, False}


def test_an_empty_set_holds_nothing():
    features, rewards, theta, _ = draw(0, 30, 2)
    region = mv.CMM(0.1, 0.1, 0.01, c=1).fit(features, rewards)
    assert not region.contains(theta) and not region.contains([0, 0])
    assert region.area() == 0 and region.outline().points.shape == (0, 2)


@each_method
def test_terms_sum_to_the_squared_radius(method):
    region = method.fit(*draw(1, 20, 3)[:2])
    assert sum(region.terms.values()) == pytest.approx(region.radius**2)


@each_method
def test_the_unit_of_reward_does_not_matter(method):
    features, rewards, _, queries = draw(2, 15, 3)
    scaled = dataclasses.replace(method, sigma=1e9 * method.sigma, B=1e9 * method.B).fit(features, 1e9 * rewards)
    assert scaled.ucb(queries) == pytest.approx(1e9 * method.fit(features, rewards).ucb(queries))


@each_method
@pytest.mark.parametrize("t", [0, 1, 3, 30])
def test_area_agrees_with_counting_members(method, t):
    region = method.fit(*draw(3, t, 2)[:2])
    outline = region.outline()
    low, high = -region.ucb(-np.eye(2)), region.ucb(np.eye(2))
    grid = np.stack(np.meshgrid(*2 * [(np.arange(500) + 0.5) / 500]), axis=-1).reshape(-1, 2)
    assert outline.area == pytest.approx(
        region.contains(low + grid * (high - low)).mean() * np.prod(high - low), rel=2e-3
    )
    assert region.contains(outline.points).all()


@each_method
def test_a_projection_is_labelled_and_reaches_the_bounds(method):
    region = method.fit(*draw(4, 6, 5)[:2])
    outline = region.outline((3, 1))
    assert outline.label == "projection on θ4 and θ2"
    assert outline.points.max(axis=0) == pytest.approx(region.ucb(np.eye(5)[[3, 1]]), abs=2e-3)


def test_one_repeated_action_leaves_the_data_ellipsoid_unbounded():
    region = METHODS[0].fit([[0.6, 0.8]] * 50, [0.5] * 50)
    assert not region.is_data_bounded and region.data_outline().area == np.inf
    assert 0 < region.area() < np.pi * 1.2**2


@each_method
def test_lists_frames_and_columns_give_the_same_set(method):
    features, rewards, queries = np.array([[1, 2], [3, -1], [0, 2]]), np.array([1, 0, 1]), [[1, 0], [0, 1]]
    expected = method.fit(features.astype(float), rewards.astype(float)).ucb(queries)
    frame = pd.DataFrame(features, columns=["a", "b"])
    for given in [
        (features.tolist(), rewards.tolist()),
        (frame, pd.DataFrame(rewards)),
        (frame.astype("Int64"), rewards),
    ]:
        assert method.fit(*given).ucb(queries) == pytest.approx(expected)
    with pytest.raises(ValueError, match="order"):
        method.fit(frame, rewards).ucb(frame[["b", "a"]])


@each_method
def test_a_set_is_immutable_and_pickles(method):
    features, rewards, _, queries = draw(5, 10, 3)
    region = method.fit(features, rewards)
    before = region.ucb(queries)
    features[:], rewards[:] = 0, 0
    with pytest.raises(dataclasses.FrozenInstanceError):
        region.squared_radius = 1
    assert np.array_equal(pickle.loads(pickle.dumps(region)).ucb(queries), before)
    assert region.ucb(np.empty((0, 3))).shape == (0,)
    assert region.ucb(queries[0]) == pytest.approx(before[0])


@pytest.mark.parametrize(
    ("features", "rewards", "error", "message"),
    [
        ([[1, np.nan]], [1], ValueError, r"features.*nan at index \[0, 1\]"),
        ([[1, 2]], [np.inf], ValueError, "rewards.*inf"),
        ([[1e200, 2]], [1], ValueError, "features.*at most"),
        ([[1j, 2]], [1], ValueError, "features.*complex"),
        ([[1, None]], [1], ValueError, "features.*None"),
        (np.ma.masked_equal([[1, 2]], 2), [1], ValueError, "features.*masked"),
        ([["1", "2"]], [1], TypeError, "features.*text"),
        (None, [1], TypeError, "features"),
        ([[1, 2], [3]], [1, 2], ValueError, "features.*rectangular"),
        ([1, 2], [1, 2], ValueError, r"features.*\(t, d\)"),
        ([[1, 2]], [1, 2], ValueError, r"rewards.*\(1,\)"),
        (np.zeros((1, 6000)), [1], ValueError, "features.*limit"),
    ],
)
def test_bad_data_names_the_argument(features, rewards, error, message):
    with pytest.raises(error, match=message):
        METHODS[0].fit(features, rewards)


@pytest.mark.parametrize("name", ["sigma", "B", "delta", "c", "alpha"])
@pytest.mark.parametrize("value", [0, -1, np.nan, np.inf, "1", True, 1j])
def test_bad_settings_name_the_argument(name, value):
    with pytest.raises(TypeError if type(value) in (str, bool, complex) else ValueError, match=f"^{name} "):
        mv.AMM(**{"sigma": 0.1, "B": 1, "delta": 0.1, name: value})


@each_method
@pytest.mark.parametrize("queries", [[[1, 2, 3]], [[np.nan, 1]], np.ones((2, 2, 2))])
def test_bad_queries_name_the_argument(method, queries):
    with pytest.raises(ValueError, match=r"^queries "):
        method.fit([[1, 0]], [0]).ucb(queries)


def test_a_million_rounds_need_almost_no_memory():
    features, rewards, theta, _ = draw(6, 1_000_000, 20)
    tracemalloc.start()
    region = METHODS[0].fit(features, rewards)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < features.nbytes / 10
    assert region.contains(theta) and not region.contains(theta + 0.001)


def test_a_zero_query_has_the_bound_zero_even_where_the_ball_binds():
    region = mv.CMM(0.1, 0.95, 0.01).fit(*draw(0, 10, 3)[:2])
    assert region.ucb(np.zeros(3)) == 0 and region.contains(region.maximiser(np.zeros(3)))


@pytest.mark.parametrize("B", [1.05, 10])
@pytest.mark.parametrize(
    "phi", [mv.RandomFourier(1, 40, 0.2), mv.Polynomial(2, 5), mv.RandomNeural(2, 30, 0.5)], ids=repr
)
def test_bounds_on_nearly_singular_features_are_attained_inside_the_set(phi, B):
    rng = np.random.default_rng(0)
    features, queries = (phi(rng.random((n, phi.action_size))) for n in (100, 300))
    rewards = features @ mv.Sphere(phi.dimension)(rng) + 0.1 * rng.normal(size=100)
    region = mv.CMM(0.1, B, 0.01).fit(features, rewards)
    upper, maximisers = region.ucb(queries), region.maximiser(queries)
    assert region.contains(maximisers).all()
    assert np.all(abs(np.vecdot(maximisers, queries) - upper) <= 1e-8 * region.width(queries))
    assert upper[:3] == pytest.approx([exact_ucb(features, rewards, x, region.radius, B) for x in queries[:3]])


def test_a_query_whose_slack_is_lost_in_rounding_keeps_its_bound():
    """The set is a speck on the sphere, and the query points at it. The expected value is from long doubles."""
    s, y = np.array([[338915.83387692587, 330817.06648670376], [-322585.1993205149, 101454.53940254192]])
    query = np.array([-0.9518120414352705, 0.306681979399773])
    assert Dual(s[None], y[None]).bounds(query[None, :, None]).item() == pytest.approx(0.9999999993533077, abs=1e-11)


def test_one_hot_features_by_hand():
    # V = diag(1, 4, 2), and the ball is far away.
    region = mv.CMM(0.1, 50, 0.01).fit(np.eye(3)[[0, 1, 1, 1, 1, 2, 2]], [3, 1, 1, 1, 1, 2, 2])
    assert region.ucb(np.eye(3)) == pytest.approx([3, 1, 2] + region.radius / np.sqrt([1, 4, 2]))
