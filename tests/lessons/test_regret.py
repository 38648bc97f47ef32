"""The race and the tally, against policies and membership tests written out literally."""

import numpy as np
import pytest
from scipy.stats import binomtest

import mmviz as mv
from mmviz.bandits import example
from mmviz.lessons.lineup import lineup
from mmviz.lessons.regret import check, coverage, race
from tests.truth import squared_mixture_radius

MEANS = example.ARMS @ example.THETA


def traces(explorer, panel, name):
    return [trace for trace in explorer.view.scene.panels[panel].traces if trace["name"] == name]


def spy_on_simulation(monkeypatch, module):
    results, simulation = [], module.simulation

    def recorded(*arguments):
        results.append((yield from simulation(*arguments)))
        return results[-1]

    monkeypatch.setattr(module, "simulation", recorded)
    return results


@pytest.mark.parametrize(("alpha", "expected"), [(None, 0.5), (3.0, 3.0)])
def test_the_rivals_get_the_same_alpha_as_amm(alpha, expected):
    policies = lineup(0.5, 2.0, 0.1, 0.5, alpha)
    assert {policy.method.regulariser(7) for name, policy in policies.items() if name != "CMM"} == {expected}


def test_the_race_shows_ofuls_literal_band_choice_and_regret(monkeypatch):
    results = spy_on_simulation(monkeypatch, race)
    t, sigma, B, delta, alpha = 12, 0.4, 2.0, 0.1, 0.7
    explorer = mv.explorers.Race(t=t, sigma=sigma, B=B, delta=delta, alpha=alpha, follow="OFUL")
    arms, rewards = results[0].actions["OFUL"][0, :t], results[0].rewards["OFUL"][0, :t]
    features, queries = example.ARMS[arms], example.phi(example.ACTIONS)
    matrix = features.T @ features + alpha * np.eye(2)
    radius = sigma * np.sqrt(np.log(np.linalg.det(matrix / alpha) / delta**2)) + alpha**0.5 * B
    spread = np.sqrt(np.diag(queries @ np.linalg.inv(matrix) @ queries.T))
    upper = queries @ np.linalg.solve(matrix, features.T @ rewards) + radius * spread

    assert np.allclose(traces(explorer, 1, "OFUL")[0]["y"][: len(upper)], upper)
    marker = traces(explorer, 1, "next action")[-1]
    assert np.allclose([marker["x"][0], marker["y"][0]], [example.ACTIONS[upper.argmax()], upper.max()])
    regret = np.cumsum(MEANS.max() - MEANS[arms])
    assert np.allclose(traces(explorer, 0, "OFUL")[0]["y"], np.r_[0, regret])
    assert explorer.view.table[0]["OFUL"] == pytest.approx(regret[-1])


def test_the_race_draws_each_policys_own_set(monkeypatch):
    results = spy_on_simulation(monkeypatch, race)
    (outline,) = traces(mv.explorers.Race(t=12, show="sets"), 1, "OFUL")
    features, rewards = example.ARMS[results[0].actions["OFUL"][0, :12]], results[0].rewards["OFUL"][0, :12]
    A = features.T @ features + 0.09 * np.eye(2)
    steps = np.column_stack([outline["x"], outline["y"]]) - np.linalg.solve(A, rewards @ features)
    assert np.vecdot(steps @ A, steps) == pytest.approx(mv.reference.oful_radius(features, 0.3, 1.2, 0.05, 0.09) ** 2)


def test_the_race_does_not_claim_that_sets_from_different_rounds_are_nested():
    explorer = mv.explorers.Race(t=5, alpha=1.0, show="sets")
    cmm, amm = (traces(explorer, 1, name)[0] for name in ("CMM", "AMM"))
    reaches_past_amm = [np.max(sign * cmm[axis]) > np.max(sign * amm[axis]) for axis in "xy" for sign in (1, -1)]
    assert any(reaches_past_amm)
    assert explorer.view.notes == [race.OWN_ROUNDS] and explorer.view.warnings == [race.UNTIED]


def test_losses_stay_under_the_widths_for_the_optimists_but_not_for_greedy():
    explorer = mv.explorers.Race(t=race.ROUNDS, show="losses")
    for name in ("CMM", "AMM", "OFUL", "Greedy"):
        explorer.set(follow=name)
        losses, widths = (trace["y"] for trace in explorer.view.scene.panels[1].traces)
        assert len(losses) == race.ROUNDS and np.all(losses <= widths) == (name != "Greedy")


def test_only_a_new_setting_simulates_again(monkeypatch):
    results = spy_on_simulation(monkeypatch, race)
    explorer = mv.explorers.Race()
    explorer.set(t=5, follow="IDS")
    assert len(results) == 1
    explorer.set(delta=0.2)
    assert len(results) == 2


def test_the_race_goes_on_and_warns_when_a_set_is_empty():
    explorer = mv.explorers.Race(B=0.3, t=80)
    assert "is above B" in explorer.view.warnings[0] and "Empty: CMM" in explorer.view.warnings[1]
    assert explorer.view.table[1]["CMM"] == "t = 0" and np.isfinite(explorer.view.table[0]["CMM"])


def test_the_tally_counts_runs_whose_noise_ever_passes_the_dense_radius(monkeypatch):
    results = spy_on_simulation(monkeypatch, coverage)
    runs, sigma, delta = 40, 0.18, 0.2
    explorer = mv.explorers.Coverage(runs=runs, sigma=sigma, delta=delta)
    missed = []
    for arms, rewards in zip(results[0].actions["CMM"][:runs], results[0].rewards["CMM"], strict=False):
        features = coverage.ARMS[arms]
        errors, gram = np.cumsum((features @ example.THETA - rewards) ** 2), example.C * features @ features.T
        radii = [squared_mixture_radius(rewards[:t], 0, gram[:t, :t], sigma, delta) for t in range(1, len(arms) + 1)]
        missed.append(np.any(errors > radii))

    assert 0 < sum(missed) < runs and explorer.view.table[0]["misses"] == sum(missed)
    assert np.allclose(traces(explorer, 1, "CMM")[0]["y"], np.cumsum(missed) / np.arange(1, runs + 1))
    assert np.array_equal(traces(explorer, 0, "CMM")[0]["x"], np.flatnonzero(missed) + 1)
    explorer.set(runs=7)
    assert len(results) == 1


def test_the_promise_holds_until_an_assumption_is_broken():
    explorer = mv.explorers.Coverage()
    assert all(row["share"] <= example.DELTA for row in explorer.view.table) and not explorer.view.warnings
    explorer.set(noise="cauchy")
    assert all(row["share"] > 0.5 for row in explorer.view.table) and "not sub-Gaussian" in explorer.view.warnings[0]


@pytest.mark.parametrize("runs", [1, 20, 500])
def test_the_tallys_interval_is_wilsons(runs):
    for row in mv.explorers.Coverage(runs=runs).view.table:
        low, high = binomtest(row["misses"], runs).proportion_ci(method="wilson")
        assert row["95% interval"] == f"{low:.3f} to {high:.3f}"


@pytest.mark.parametrize(("preset", "amm_suffers"), [("Loose B", True), ("Loose B, default c", False)])
@pytest.mark.parametrize("kind", ["Race", "Bands"])
def test_a_loose_b_hurts_amm_only_while_c_is_held_fixed(kind, preset, amm_suffers):
    explorer = getattr(mv.explorers, kind)()
    explorer.show_preset(preset)
    state, table = explorer.state, explorer.view.table
    cmm, amm = (table[0]["CMM"], table[0]["AMM"]) if kind == "Race" else (row["mean width"] for row in table[:2])
    assert state.c == (1 if amm_suffers else state.B**2 / getattr(state, "d", 2))
    assert amm > 2 * cmm if amm_suffers else amm < 1.1 * cmm


def by_determinants(features, alpha):
    """Each round's ρ², from the factor by which it multiplies det A."""
    steps = [alpha * np.eye(features.shape[1]), *(np.outer(x, x) for x in features)]
    return np.expm1(np.diff(np.linalg.slogdet(np.cumsum(steps, axis=0)).logabsdet))


@pytest.mark.parametrize(
    ("answer", "passes"),
    [
        (lambda *case: by_determinants(*case).clip(max=1).sum(), True),
        (lambda *case: sum(min(1, square) for square in by_determinants(*case).tolist()), True),
        (lambda *case: by_determinants(*case).clip(max=1).sum(keepdims=True), True),
        (lambda *case: by_determinants(*case).clip(max=1), False),
        (lambda *case: min(1, by_determinants(*case).sum()), False),
        (lambda *case: np.log1p(by_determinants(*case)).sum(), False),
        (lambda features, alpha: by_determinants(features, 1).clip(max=1).sum(), False),
    ],
)
def test_the_check_passes_right_forms_only(judge, answer, passes):
    assert judge(check, "potential", answer).passed == passes
