"""The explorers of lesson 3, against quadrature and the t×t formulas."""

import numpy as np
import pytest

import mmviz as mv
from mmviz.bandits import example
from mmviz.lessons.mixtures import check
from mmviz.lessons.mixtures.mixing import ConstantBets
from mmviz.lessons.mixtures.monte_carlo import Sampling
from tests.truth import draw, squared_mixture_radius

SIGMA = example.SIGMA


def trace(explorer, name):
    return next(found for found in explorer.figure().data if found.name == name)


def area(shape):
    x, y = np.array(shape.x), np.array(shape.y)
    return abs(x @ np.roll(y, 1) - y @ np.roll(x, 1)) / 2


@pytest.mark.parametrize(("t", "c"), [(1, 1.0), (12, 0.05), (40, 30.0)])
def test_constant_bets_match_a_grid_over_the_prediction(t, c):
    rewards, w = 0.8 + example.noise(t, 3), np.linspace(-4, 4, 40_001)
    bet = np.exp((np.sum((0.5 - rewards) ** 2) - np.sum((w[:, None] - rewards) ** 2, axis=1)) / (2 * SIGMA**2))
    density = np.exp(-(w**2) / (2 * c)) / np.sqrt(2 * np.pi * c)
    bets = ConstantBets(rewards, 0.5, c)
    assert bets.maximum[-1] == pytest.approx(np.log(bet.max()), abs=1e-5)
    assert bets.mixture[-1] == pytest.approx(np.log(np.trapezoid(bet * density, w)))
    assert bets.laplace[-1] == pytest.approx(np.log(density[bet.argmax()] * np.trapezoid(bet, w)), abs=2e-3)


def test_the_shaded_area_is_the_mixture_as_a_share_of_the_maximum():
    explorer = mv.explorers.Mixing(t=7, c=0.5)
    maximum, mixture = (row["its logarithm in round 7"] for row in explorer.view.table)
    assert area(trace(explorer, "mixture")) == pytest.approx(np.exp(mixture - maximum), rel=2e-3)


@pytest.mark.parametrize("name", ["wealth (right: its maximum)", "mixture"])
def test_one_legend_entry_hides_a_wealth_in_both_panels(name):
    group = [found for found in mv.explorers.Mixing().figure().data if found.legendgroup == name]
    assert {found.xaxis for found in group} == {"x", "x2"}
    assert sum(found.showlegend for found in group) == 1


@pytest.mark.parametrize("seed", range(3))
def test_maximising_breaks_the_promise_and_mixing_keeps_it(seed):
    table = mv.explorers.Mixing(**mv.explorers.Mixing.presets["True θ"], seed=seed).view.table
    maximum, mixture = (float(row["runs that have rejected θ₁, of 1,000"].rstrip("%")) for row in table)
    assert 0 < mixture < 100 * example.DELTA < maximum


@pytest.mark.parametrize("standard", [True, False])
def test_monte_carlo_meets_the_literal_integral(standard):
    _, features, rewards = example.rounds(3)
    root = 0.7 * (features if standard else np.eye(3))
    price = squared_mixture_radius(rewards, np.zeros(3), root @ root.T, SIGMA, delta=1)
    exact = (np.sum((features @ example.THETA - rewards) ** 2) - price) / (2 * SIGMA**2)
    sampling = Sampling(features, rewards, example.THETA, root, (2, 100_000), seed=0)
    assert sampling.exact == pytest.approx(exact)
    assert sampling.averages[:, -1] == pytest.approx(exact, abs=0.08)


def test_the_averages_are_of_the_draws_that_are_shown():
    _, features, rewards = example.rounds(3)
    sampling = Sampling(features, rewards, example.THETA, 0.7 * features, (2, 10), seed=0)
    errors = np.sum((sampling.predictions - rewards) ** 2, axis=1)
    wealth = np.exp((np.sum((features @ example.THETA - rewards) ** 2) - errors) / (2 * SIGMA**2))
    assert sampling.averages[0] == pytest.approx(np.log(wealth.cumsum() / np.arange(1, 11)))
    assert sampling.best == pytest.approx(sampling.predictions[errors.argmin()])


def test_monte_carlo_warns_only_when_it_has_failed():
    assert not mv.explorers.MonteCarlo().view.warnings
    view = mv.explorers.MonteCarlo(**mv.explorers.MonteCarlo.presets["Independent predictions"]).view
    assert view.warnings and view.table[0]["lowest run"] < view.table[0]["closed form"] - 3


@pytest.mark.parametrize("d", [1, 4])
def test_the_stack_of_terms_reaches_the_literal_radius(d):
    features, rewards, *_ = draw(0, 15, d)
    explorer = mv.explorers.RadiusTerms(features, rewards, sigma=0.1, B=2.0, c=0.3, delta=0.01)

    def literal(c):
        return squared_mixture_radius(rewards, np.zeros(15), c * features @ features.T, 0.1, 0.01)

    assert explorer.view.table[0]["squared radius"] == pytest.approx(literal(0.3))
    top = trace(explorer, "misfit")
    half = len(top.x) // 2
    assert top.y[:half] == pytest.approx([literal(c) for c in top.x[:half]], rel=1e-6)


def test_dragging_the_marker_moves_c():
    explorer = mv.explorers.RadiusTerms()
    explorer.point("c", 0.020004, 3.0)
    assert trace(explorer, "this c").x[0] == explorer.state.c == 0.02


def by_eigenvalues(V, b, rr, sigma, c):
    values, vectors = np.linalg.eigh(V)
    return rr - np.sum((b @ vectors) ** 2 / (values + sigma**2 / c)), sigma**2 * np.log1p(c * values / sigma**2).sum()


@pytest.mark.parametrize(
    ("name", "answer", "is_right"),
    [
        ("squared_radius", squared_mixture_radius, True),
        ("squared_radius", lambda *case: np.array([[squared_mixture_radius(*case)]]), True),
        ("squared_radius", mv.reference.mixture_radius, False),
        ("squared_radius", lambda r, mu, T, *rest: squared_mixture_radius(r, mu, T * np.eye(len(r)), *rest), False),
        ("cheap_terms", by_eigenvalues, True),
        ("cheap_terms", lambda *case: np.array(by_eigenvalues(*case)), True),
        ("cheap_terms", lambda *case: list(by_eigenvalues(*case)), True),
        ("cheap_terms", lambda *case: by_eigenvalues(*case)[::-1], False),
        ("cheap_terms", lambda *case: sum(by_eigenvalues(*case)), False),
    ],
)
def test_answers(judge, name, answer, is_right):
    assert judge(check, name, answer).passed == is_right
