"""Combined, held to its formulas written out round by round, and to cvxpy."""

import copy
import json
import pickle
from pathlib import Path

import cvxpy as cp
import numpy as np
import pandas as pd
import pytest
from scipy.spatial import ConvexHull

import mmviz as mv
from mmviz.confidence.combined import Intersection
from mmviz.confidence.plumbing.learner import Learner
from tests.truth import draw, literal_floor, squared_mixture_radius

CASES = json.loads(Path(__file__).with_name("bounds_cases.json").read_text())["cases"]


def literal_bets(features, rewards, sigma, B):
    """Each round's forecast f and damping u, from the earlier rounds alone."""
    d = features.shape[1]
    alpha, forecasts, dampings = sigma**2 * d / B**2, [], []
    for t, x in enumerate(features):
        inverse = np.linalg.inv(features[:t].T @ features[:t] + alpha * np.eye(d))
        estimate = inverse @ features[:t].T @ rewards[:t]
        loss = np.sum((features[:t] @ estimate - rewards[:t]) ** 2) + alpha * estimate @ estimate
        forecasts.append(x @ estimate)
        dampings.append(sigma / (sigma + max(sigma, 3 * np.sqrt(loss / max(t, 1))) * np.sqrt(x @ inverse @ x)))
    return np.array(forecasts), np.array(dampings)


def literal_parts(features, rewards, sigma, B, delta):
    """Each part as (A, b, R²), for ‖Aθ − b‖² ≤ R²."""
    t, d = features.shape
    covariance = B**2 / d * features @ features.T
    parts = {"CMM": (features, rewards, squared_mixture_radius(rewards, np.zeros(t), covariance, sigma, delta / 2))}
    for multiple in (1, 30, 900):
        alpha = multiple * features[0] @ features[0]
        regularised = features.T @ features + alpha * np.eye(d)
        whitened = np.linalg.solve(np.linalg.cholesky(regularised), features.T)
        squared = sigma**2 * (np.linalg.slogdet(regularised / alpha)[1] + 2 * np.log(24 / delta))
        parts[f"centred {multiple}"] = whitened @ features, whitened @ rewards, squared
    f, u = literal_bets(features, rewards, sigma, B)
    v, z = u * (2 - u), f + (rewards - f) / (2 - u)
    squared = v @ (f - z) ** 2 + 2 * sigma**2 * np.log(8 / (3 * delta))
    A, b = np.sqrt(v)[:, None] * features, np.sqrt(v) * z
    return parts | {"damped": (A, b, max(squared, literal_floor(A, b, features, rewards, sigma, delta)))}


def cone_bounds(parts, B, queries):
    theta, query = cp.Variable(queries.shape[1]), cp.Parameter(queries.shape[1])
    constraints = [cp.norm(A @ theta - b) <= squared**0.5 for A, b, squared in parts]
    program, bounds = cp.Problem(cp.Maximize(query @ theta), [*constraints, cp.norm(theta) <= B]), []
    for query.value in queries:
        bounds.append(program.solve(solver=cp.CLARABEL))
    return np.array(bounds)


@pytest.mark.parametrize(
    ("t", "d", "sigma", "B"), [(150, 3, 0.1, 1.02), (3, 5, 0.1, 1.1), (90, 8, 0.3, 3), (70, 4, 0.1, 300), (9, 1, 1, 2)]
)
def test_each_part_is_its_formula_and_the_bound_is_their_least(t, d, sigma, B):
    features, rewards, _, queries = draw(t, t, d)
    region, parts = mv.Combined(sigma, B, 0.05).fit(features, rewards), literal_parts(features, rewards, sigma, B, 0.05)
    assert list(region.parts) == list(parts)
    bounds = [cone_bounds([part], B, queries) for part in parts.values()]
    for (name, part), expected in zip(region.parts.items(), bounds, strict=True):
        assert part.squared_radius == pytest.approx(parts[name][2]) == sum(part.terms.values())
        assert part.ucb(queries) == pytest.approx(expected, abs=1e-5)
    assert region.ucb(queries) == pytest.approx(np.min(bounds, axis=0), abs=1e-5)
    assert np.vecdot(region.maximiser(queries), queries) == pytest.approx(region.ucb(queries))


def test_membership_is_every_bettors_wealth_below_its_threshold():
    sigma, B, delta = 0.1, 1.05, 0.2
    features, rewards, truth, _ = draw(1, 40, 2)
    region, thetas = mv.Combined(sigma, B, delta).fit(features, rewards), truth + 0.06 * draw(2, 400, 2)[0]
    means, in_ball = thetas @ features.T, np.linalg.norm(thetas, axis=1) <= B
    f, u = literal_bets(features, rewards, sigma, B)
    stakes = u * (f - means) / sigma**2
    log_wealth = (stakes * (rewards - means) - sigma**2 * stakes**2 / 2).sum(axis=1)
    inside = {"damped": log_wealth <= np.log(8 / (3 * delta))}
    for multiple in (1, 30, 900):
        covariance = sigma**2 / (multiple * features[0] @ features[0]) * features @ features.T
        squared = [squared_mixture_radius(rewards, mean, covariance, sigma, delta / 24) for mean in means]
        inside[f"centred {multiple}"] = ((means - rewards) ** 2).sum(axis=1) <= squared
    inside["CMM"] = mv.CMM(sigma, B, delta / 2).fit(features, rewards).contains(thetas)
    for name, expected in inside.items():
        assert np.array_equal(region.parts[name].contains(thetas), expected & in_ball)
    everywhere = np.all(list(inside.values()), axis=0)
    assert np.array_equal(region.contains(thetas), everywhere) and 20 < everywhere.sum() < 380


@pytest.mark.parametrize(
    ("t", "d", "B"), [(8, 2, 1.02), (2, 2, 1.01), (20, 2, 1.0), (1, 2, 1.5), (60, 2, 30), (30, 4, 1.05), (3, 4, 2)]
)
def test_the_outline_is_that_of_the_intersection(t, d, B):
    features, rewards, _, directions = draw(3, t, d)
    region, parts = mv.Combined(0.1, B, 0.05).fit(features, rewards), literal_parts(features, rewards, 0.1, B, 0.05)
    directions[:, 2:] = 0
    reach = (region.outline().points @ directions[:, :2].T).max(axis=0)
    shortfall = (cone_bounds(parts.values(), B, directions) - reach) / region.width(directions)
    assert np.all((shortfall > -1e-5) & (shortfall < 1e-3))
    outline = region.outline()
    hull = ConvexHull(outline.points)
    assert outline.area == pytest.approx(hull.volume, rel=1e-4)
    assert np.hypot(*np.diff(outline.points, axis=0).T).sum() == pytest.approx(hull.area, rel=1e-3)  # no chords


def test_the_set_is_empty_when_the_cone_program_is():
    (features, rewards, _, queries), found = draw(29, 12, 2, sigma=0.3), set()
    for B in np.linspace(0.3, 1.1, 11):
        region, parts = mv.Combined(0.2, B, 0.1).fit(features, rewards), literal_parts(features, rewards, 0.2, B, 0.1)
        assert region.is_empty == np.isinf(cone_bounds(parts.values(), B, queries[:1])[0])
        found.add(region.is_empty)
    assert found == {False, True}


def test_a_set_that_is_almost_empty_has_an_outline():
    (features, rewards, _, _), low, high = draw(29, 12, 2, sigma=0.3), 0.3, 1.1
    for _ in range(25):
        region = mv.Combined(0.2, B := (low + high) / 2, 0.1).fit(features, rewards)
        low, high = (B, high) if region.is_empty else (low, B)
        assert np.all(np.linalg.norm(region.outline().points, axis=1) < 1.001 * B)
    assert mv.Combined(0.2, high, 0.1).fit(features, rewards).area() < 1e-4


def three_discs(radius):
    """Their centres are 1 from the origin. From a radius of 0.87 each pair overlaps, but all three only from 1."""
    angles = np.array([0, 2, 4]) * np.pi / 3
    centres = np.column_stack([np.cos(angles), np.sin(angles)])
    discs = [mv.DoubleEllipsoid(mv.Summary.of(np.eye(2), centre), {"": radius**2}, 3) for centre in centres]
    return Intersection(dict(zip(["CMM", "second", "third"], discs, strict=True)))


@pytest.mark.parametrize("radius", [0.1, 0.8, 0.95, 0.99999])
def test_parts_that_miss_each_other_make_an_empty_set(radius):
    region = three_discs(radius)
    assert region.is_empty and region.area() == 0
    for ask in region.ucb, region.lcb, region.interval, region.width, region.maximiser:
        with pytest.raises(mv.EmptySetError):
            ask([1, 0])


def test_a_real_log_s_set_is_empty_below_the_least_norm_that_all_parts_allow():
    rng = np.random.default_rng(7)
    features = rng.normal(size=(40, 3)) * rng.lognormal(size=(40, 1)) * [1, 0.3, 0.1]
    rewards = features @ (3 * rng.normal(size=3)) + 0.2 * rng.normal(size=40)
    B = 3.888  # in the narrow range where each part reaches the ball, but not at a shared point
    theta, parts = cp.Variable(3), literal_parts(features, rewards, 0.2, B, 0.1).values()
    limits = [cp.norm(A @ theta - b) <= squared**0.5 for A, b, squared in parts]
    assert cp.Problem(cp.Minimize(cp.norm(theta)), limits).solve() > B

    method = mv.Combined(0.2, B, 0.1)
    region = method.fit(features, rewards)
    assert region.is_empty and not any(part.is_empty for part in region.parts.values())
    agent = mv.LinUCB(method)
    agent.update(features, rewards)
    with pytest.raises(mv.EmptySetError):
        agent.select(features)
    batch = Learner(method, 3, (2,))
    batch.extend(np.array([features, features]), np.array([rewards / 2, rewards]))
    assert list(batch.current()._empty) == [False, True]


def test_parts_that_barely_meet_are_not_empty():
    region = three_discs(1.00001)
    assert not region.is_empty and region.contains([0, 0])


@pytest.mark.parametrize("size", [0, 1e-20, 1e-155, 1e-170])
def test_a_tiny_first_row_costs_width_only(size):
    features, _, theta, _ = draw(0, 100, 3)
    features[0] *= size
    method, rewards = mv.Combined(0.1, 2, 0.01), features @ theta
    region, agent = method.fit(features, rewards), mv.LinUCB(method)
    for feature, reward in zip(features, rewards, strict=True):
        agent.update(feature, reward)
    for name, part in region.parts.items():
        assert part.contains(theta) and part.radius == pytest.approx(agent.confidence_set.parts[name].radius)


NOISES = {
    "gaussian": lambda rng, means: 0.5 * rng.normal(size=means.shape),
    "coin": lambda rng, means: rng.choice([-0.5, 0.5], means.shape),
    "bernoulli": lambda rng, means: (rng.random(means.shape) < means) - means,
    "far below sigma": lambda rng, means: 0.01 * rng.normal(size=means.shape),
}


@pytest.mark.parametrize("noise", NOISES)
def test_each_part_keeps_to_its_share_of_delta_at_all_times_under_bandit_play(noise):
    runs, delta, rng = 300, 0.8, np.random.default_rng(0)
    arms, theta = np.array([[1, 0], [0, 1], [0.6, 0.6]]), np.array([0.5, 0.45])
    learner, missed = Learner(mv.Combined(0.5, 1.0, delta), 2, (runs,)), np.zeros((5, runs), dtype=bool)
    for _ in range(100):
        played = arms[learner.current()._upper_for_argmax(arms).argmax(axis=-1)]
        learner.observe(played[:, None], (played @ theta + NOISES[noise](rng, played @ theta))[:, None])
        missed |= ~np.array([part._contains(theta) for part in learner.current().parts.values()])
    assert np.all(missed.mean(axis=1) <= delta * np.array([1 / 2, 1 / 24, 1 / 24, 1 / 24, 3 / 8]))
    assert missed.any() == (noise != "far below sigma")  # at this δ, a set that never misses is too large


@pytest.mark.parametrize("case", CASES, ids=lambda case: case["name"])
def test_hard_cases(case):
    features, queries = (
        np.array(case["features"], dtype=case["dtype"]).reshape(-1, case["d"]),
        np.array(case["queries"]),
    )
    method, rewards = mv.Combined(case["sigma"], case["B"], case["delta"]), np.array(case["rewards"])
    region, agent = method.fit(features, rewards), mv.LinUCB(method)
    assert region.is_empty == (case["expected"]["CMM"] is None)
    if region.is_empty:
        with pytest.raises(mv.EmptySetError):
            region.ucb(queries)
        return
    lower, upper = region.interval(queries)
    tolerance = 1e-5 * (upper - lower) + 1e-11 * case["B"] * np.linalg.norm(queries, axis=1)
    assert np.all(
        upper <= mv.CMM(case["sigma"], case["B"], case["delta"] / 2).fit(features, rewards).ucb(queries) + tolerance
    )
    agent.select(queries)
    for feature, reward in zip(features, rewards, strict=True):
        agent.update(feature, reward)
    assert np.all(abs(agent.confidence_set.ucb(queries) - upper) <= tolerance) and np.all(lower <= upper)
    assert case["d"] == 1 or 0 < region.area() <= 1.001 * min(part.area() for part in region.parts.values())


@pytest.mark.parametrize("scales", [[1e14, 1, 1], [1, 1e18, 1e-3], [1e9, 1, 1e25]])
def test_columns_of_very_different_sizes(scales):
    plain, _, theta, _ = draw(0, 200, 3)
    features, theta = plain * scales, theta / np.maximum(scales, 1)
    rewards = features @ theta + 0.1 * np.random.default_rng(1).normal(size=200)
    region, cmm = (method(0.1, 1.5, 0.01).fit(features, rewards) for method in (mv.Combined, mv.CMM))
    lower, upper = region.interval(features)
    assert region.contains(theta) and np.all((lower < features @ theta) & (features @ theta < upper))
    assert np.mean(upper - lower) < cmm.width(features).mean() and region.area() > 0


def test_a_timestamp_does_not_hide_the_other_features():
    rng = np.random.default_rng(0)
    dose = 0.1 * rng.normal(size=20_000)
    features, rewards = np.c_[dose, 1e3 * (1.7e9 + np.arange(20_000))], 5 * dose + 0.1 * rng.normal(size=20_000)
    lower, upper = mv.Combined(0.1, 10, 0.01).fit(features, rewards).interval([1, 0])
    assert 4.9 < lower < 5 < upper < 5.1


def test_a_long_log_with_almost_no_noise_keeps_its_radius():
    loud, quiet = (
        mv.Combined(sigma, 1.5, 0.01).fit(*draw(0, 20_000, 20, sigma)[:2]).parts["damped"].squared_data_radius
        / sigma**2
        for sigma in (1e-6, 1e-12)
    )
    assert quiet == pytest.approx(loud, rel=0.02)


def test_units_and_rounds_with_no_features_change_nothing():
    features, rewards, _, queries = draw(0, 100, 3)
    expected = mv.Combined(0.1, 30, 0.01).fit(features, rewards).parts
    padded = np.insert(features, [0, 0, 50], 0, axis=0), np.insert(rewards, [0, 0, 50], [0, 0.1, -0.1])
    for name, part in mv.Combined(1e5, 3e12, 0.01).fit(1e-5 * padded[0], 1e6 * padded[1]).parts.items():
        assert part.ucb(1e-11 * queries) == pytest.approx(expected[name].ucb(queries))


def test_an_agent_plays_the_largest_bound_of_fit_and_keeps_a_bounded_state():
    arms, _, theta, _ = draw(4, 30, 3)
    method, rng, features, rewards, sizes = mv.Combined(0.2, 3, 0.05), np.random.default_rng(0), [], [], []
    agent = mv.LinUCB(method)
    for t in range(400):
        features.append(arms[agent.select(arms)])
        if t % 20 == 1:
            bounds = method.fit(features[:-1], rewards).ucb(arms)
            assert method.fit(features[:-1], rewards).ucb(features[-1]) == pytest.approx(bounds.max())
            assert copy.deepcopy(agent).confidence_set.ucb(arms) == pytest.approx(bounds)
            sizes.append(len(pickle.dumps(agent)))
        rewards.append(features[-1] @ theta + 0.1 * rng.normal())
        agent.update(features[-1], rewards[-1])
    assert max(sizes[10:]) < 1.1 * max(sizes[:10])


@pytest.mark.parametrize("arms", [mv.Sphere(3, 12), draw(0, 12, 3)[0], mv.Box([-3], [3], mv.RandomFourier(1, 3))])
def test_simulated_runs_have_the_sets_of_fit_and_the_regret_bounds_of_cmm(arms):
    method, problem = mv.Combined(0.2, 2, 0.05), mv.LinearBandit(arms, mv.Sphere(3), 0.1)
    result = mv.simulate(problem, {"Combined": mv.LinUCB(method)}, rounds=15, repeats=3, progress=False)
    assert np.isinf(result.first_miss["Combined"]).all()
    bounds = result.bounds("Combined")
    assert len(bounds) == (0 if isinstance(arms, mv.Box) else 2)
    assert all(np.all(result.regret["Combined"] <= bound) for bound in bounds.values())
    if not callable(arms):
        played = result.actions["Combined"][2]
        features = arms.features(played) if isinstance(arms, mv.Box) else arms[played]
        region = method.fit(features[:-1], result.rewards["Combined"][2, :-1])
        assert result.width["Combined"][2, -1] == pytest.approx(region.width(features[-1]))
    assert mv.worst_case_regret(method, 100, 3, 1, 1) == mv.worst_case_regret(mv.CMM(0.2, 2, 0.025), 100, 3, 1, 1)


def test_tables_plots_and_labels():
    features, rewards, _, _ = draw(0, 30, 2)
    frame, method = pd.DataFrame(features, columns=["dose", "age"]), mv.Combined(0.1, 2, 0.01)
    region = method.fit(frame, rewards)
    assert mv.bounds_table(method, frame, rewards, frame)["ucb"].to_numpy() == pytest.approx(region.ucb(frame))
    assert not mv.diagnose(method, frame, rewards).refuted
    assert {"damped", "all"} <= {trace.name for trace in mv.plot_sets({**region.parts, "all": region}).data}
    with pytest.raises(ValueError, match="order"):
        region.parts["damped"].ucb(frame[["age", "dose"]])
    with pytest.raises(ValueError, match="no kernel"):
        mv.Combined(0.1, 2, 0.01, kernel=mv.RBF(1))


def test_a_thin_overlap_is_not_widened():
    discs = [mv.DoubleEllipsoid(mv.Summary.of(np.eye(2), [x, 0]), {"": 1}, 9) for x in (-0.9999, 0.9999)]
    angle = 2 * np.arccos(0.9999)
    assert Intersection({"CMM": discs[0], "other": discs[1]}).area() == pytest.approx(angle - np.sin(angle), rel=1e-2)
