"""Users' own methods and sets."""

import pickle
from types import SimpleNamespace

import cvxpy as cp
import numpy as np
import pytest

import mmviz as mv
from mmviz.confidence.own import Ellipsoid
from mmviz.confidence.plumbing.learner import Learner, fit_set
from mmviz.confidence.sets import as_set
from tests.truth import draw


class OnlyUCB:
    def __init__(self, ucb):
        self.ucb = ucb


@pytest.mark.parametrize("seed", range(12))
def test_an_ellipsoid_equals_its_cone_program(seed):
    rng = np.random.default_rng(seed)
    B, rank = [(None, 4), (1.0, 4), (1.0, 2), (3.0, 0)][seed % 4]
    root, centre, queries = 2 * rng.normal(size=(4, 4)), 0.4 * rng.normal(size=4), rng.normal(size=(3, 4))
    root[rank:] = 0
    region, theta = pickle.loads(pickle.dumps(Ellipsoid(centre, root.T @ root, B))), cp.Variable(4)
    constraints = [cp.norm(root @ (theta - centre)) <= 1] + ([cp.norm(theta) <= B] if B else [])
    expected = [cp.Problem(cp.Maximize(x @ theta), constraints).solve() for x in queries]
    assert region.ucb(queries) == pytest.approx(expected, abs=1e-5)
    assert np.vecdot(region.maximiser(queries), queries) == pytest.approx(expected, abs=1e-5)
    assert region.contains(region.maximiser(queries)).all()
    assert not region.contains(region.maximiser(queries) + 1e-3 * queries).any()


@pytest.mark.parametrize("seed", range(10))
def test_an_ellipsoid_without_b_is_never_cut(seed):
    rng = np.random.default_rng(seed)
    axes, units = 10 ** rng.uniform(-3, 3, 3), 10 ** rng.uniform(-6, 6)
    centre, queries = units * rng.normal(size=3) * 10 ** rng.uniform(-4, 4), rng.normal(size=(20, 3))
    region = Ellipsoid(centre, np.diag((units * axes) ** -2))
    assert region.ucb(queries) - queries @ centre == pytest.approx(units * np.linalg.norm(queries * axes, axis=1))
    assert region.area() == pytest.approx(np.pi * units**2 * axes[0] * axes[1], rel=1e-5, abs=0)


def test_ellipsoids_by_hand():
    assert Ellipsoid([5, 5], np.diag([1 / 4, 1 / 9])).area() == pytest.approx(6 * np.pi)
    assert Ellipsoid([1, 0], np.eye(2), B=1).area() == pytest.approx(2 * np.pi / 3 - 3**0.5 / 2, rel=1e-4)
    assert Ellipsoid([0, 0], np.diag([1e24, 1e-6])).ucb(np.eye(2)) == pytest.approx([1e-12, 1e3], rel=1e-9, abs=0)
    assert Ellipsoid([2.001, 0], np.eye(2), B=1).is_empty and not Ellipsoid([1.999, 0], np.eye(2), B=1).is_empty


@pytest.mark.parametrize(
    ("matrix", "message"),
    [
        ([[1, 1], [1, 1]], "give B"),
        ([[1, 2], [2, 1]], "semidefinite"),
        ([[1, 1], [0, 1]], "symmetric"),
        ([1], "shapes"),
    ],
)
def test_a_bad_matrix_is_refused(matrix, message):
    with pytest.raises(ValueError, match=message):
        Ellipsoid([0, 0], matrix)


@pytest.mark.parametrize("thin", [1, 1e-4])
def test_an_outline_follows_from_ucb_alone(thin):
    turn = np.array([[0.6, 0.8], [-0.8, 0.6]])
    exact = Ellipsoid([3, -1], turn.T @ np.diag([1, thin**-2]) @ turn)
    outline = as_set(OnlyUCB(exact.ucb), 2).outline()
    assert outline.area == pytest.approx(np.pi * thin, rel=1e-4)
    assert np.hypot(*((outline.points - [3, -1]) @ turn.T / [1, thin]).T) == pytest.approx(1, abs=1e-5)


def test_a_box_keeps_its_corners_and_a_point_has_no_area():
    box = as_set(OnlyUCB(lambda x: x @ [1, 0, 2] + abs(x) @ [1, 5, 3]), 3)
    assert box.area((0, 2)) == pytest.approx(12, rel=1e-3)
    assert abs(box.outline((0, 2)).points - [1, 2]).max(axis=0) == pytest.approx([1, 3], abs=1e-6)
    assert box.interval([1, 0, 1]) == (-1, 7) and box.maximiser([1, -1, 1]) == pytest.approx([2, -5, 5])
    assert as_set(OnlyUCB(lambda x: x @ [1, 2]), 2).area() == pytest.approx(0, abs=1e-9)


@pytest.mark.parametrize(
    ("ucb", "message"), [(lambda x: 1.0, "one bound for each"), (lambda x: x[:, 0] * np.nan, "NaN")]
)
def test_bad_bounds_name_their_source(ucb, message):
    with pytest.raises(ValueError, match=f"OnlyUCB.ucb.*{message}"):
        as_set(OnlyUCB(ucb), 2).ucb(np.eye(2))


def test_an_overridden_ucb_is_the_one_used():
    class Doubled(Ellipsoid):
        def ucb(self, queries):
            return 2 * super().ucb(queries)

    assert as_set(Doubled([0, 0], np.eye(2))).interval([1, 0]) == (-2, 2)


def test_an_overridden_fit_is_the_one_used():
    class Shifted(mv.CMM):
        def fit(self, features, rewards):
            rewards += features[:, 0]
            return super().fit(features, rewards)

    method, (features, rewards, _, queries) = Shifted(0.1, 3, 0.01), draw(0, 9, 2)
    learner = Learner(method, 2)
    for feature, reward in zip(features, rewards, strict=True):
        learner.current()
        learner.observe(feature[..., None, :], np.asarray(reward)[..., None])
    expected = mv.CMM(0.1, 3, 0.01).fit(features, rewards + features[:, 0]).ucb(queries)
    assert learner.current().ucb(queries) == pytest.approx(expected)
    assert fit_set(method, features, rewards).ucb(queries) == pytest.approx(expected)


def test_a_kept_set_does_not_change_when_fit_returns_the_method_itself():
    class Total:
        def fit(self, features, rewards):
            self.total = rewards.sum()
            return self

        def ucb(self, queries):
            return self.total * queries[:, 0]

    agent = mv.LinUCB(Total())
    agent.update(np.ones((2, 1)), np.ones(2))
    kept = agent.confidence_set
    agent.update(np.ones((3, 1)), np.ones(3))
    assert (agent.confidence_set.ucb([1]), kept.ucb([1])) == (5, 2)


def gaussian_process(x):
    return np.sin(x[:, 0]) + 2 * np.sqrt(1 - 0.6 * np.exp(-np.vecdot(x, x)))


@pytest.mark.parametrize(
    "ucb",
    [
        gaussian_process,
        lambda x: x @ [1, 2] + 0.1,  # a bonus that does not grow with x
        lambda x: np.minimum(abs(x).sum(axis=1), 1),  # clipped to the rewards' range
        lambda x: x @ [1, 2] - np.hypot(*x.T),  # a lower bound
        lambda x: (abs(x) ** 0.5).sum(axis=1) ** 2,  # it doubles with x, but no convex set has it
    ],
)
def test_only_a_true_support_function_is_mirrored_or_outlined(ucb):
    region, queries = as_set(OnlyUCB(ucb), 2), np.array([[1.0, 0.0], [0.0, 0.7]])
    assert region.ucb(queries) == pytest.approx(ucb(queries))
    for ask in region.lcb, region.interval, region.width:
        with pytest.raises(TypeError, match="give it an lcb"):
            ask(queries)
    with pytest.raises(TypeError, match="no outline"):
        region.outline()
    with pytest.raises(TypeError, match="no maximiser"):
        region.maximiser(queries)


def test_a_bound_of_another_kind_still_plays_and_with_an_lcb_is_drawn():
    own = OnlyUCB(gaussian_process)
    policies = {"": mv.LinUCB(SimpleNamespace(fit=lambda features, rewards: OnlyUCB(gaussian_process)))}
    result = mv.simulate(mv.LinearBandit(np.eye(2), [1, 0], 0.1), policies, 3, 1)
    assert not result.regret[""].any() and np.isnan(result.width[""]).all()
    own.lcb = lambda x: gaussian_process(x) - 1
    assert as_set(own, 2).width(np.eye(2)) == pytest.approx(1)
    assert mv.plot_bands({"GP": own}, [0.0, 1.0]).data


def test_a_solver_s_rounding_does_not_spoil_a_support_function():
    noise = np.random.default_rng(0).normal
    region = as_set(OnlyUCB(lambda x: np.hypot(*x.T) * (1 + 1e-7 * noise(size=len(x)))), 2)
    assert region.lcb([[3, 4], [0, 0]]) == pytest.approx([-5, 0], abs=1e-4)


def test_a_set_is_subclassed_through_public_members_alone():
    class Cube(mv.ConfidenceSet):
        def __init__(self):
            self.dimension = 2

        def ucb(self, queries):
            return abs(np.asarray(queries)).sum(axis=-1)

    cube = Cube()
    assert cube.lcb([1, 2]) == -3 and cube.interval([1, 2]) == (-3, 3) and cube.width([1, 0]) == 2
    assert cube.area() == pytest.approx(4, rel=1e-3) and cube.maximiser([1, -2]) == pytest.approx([1, -1])
    assert not cube.is_empty and mv.plot_sets({"cube": cube}).data

    class Shaded(Ellipsoid):
        def lcb(self, queries):
            return super().lcb(queries) - 1

    assert Shaded([0, 0], np.eye(2)).interval([1, 0]) == (-2, 1)
