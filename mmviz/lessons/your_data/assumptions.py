"""Break each assumption in turn, and watch the coverage."""

from typing import Any, ClassVar, NamedTuple

import numpy as np

from mmviz.bandits import example, problems
from mmviz.bandits.progress import Steps
from mmviz.confidence import unchecked
from mmviz.confidence.methods import CMM
from mmviz.confidence.plumbing import inputs
from mmviz.confidence.plumbing.inputs import Array, Mask
from mmviz.confidence.summary import Summary
from mmviz.data.diagnosis import rss_limit
from mmviz.lessons.pacing import Paced
from mmviz.plots.panel import Panel
from mmviz.plots.scene import Scene
from mmviz.plots.sets import ANGLE_TICKS, Band, bands_of
from mmviz.plots.style import GREEN, GREY, RED, STYLES, Style
from mmviz.widgets import controls
from mmviz.widgets.controls import Control, Stored
from mmviz.widgets.explorer import State
from mmviz.widgets.view import View

RUNS = 500
ROUNDS = 100
REACH = 2.4
"""The reward axis runs this far to each side of zero."""
EDGE = 0.96 * REACH
"""A reward beyond this is drawn here, as a cross."""
SLIDER_ROUNDING = 1e-9
ALT = (
    "Left: one run's observations, CMM's band and the true mean reward. Right: by round, the share of runs whose band "
    "has missed the truth, and the shares in which the residual test fails or the set is empty."
)
NOISES = {
    "Gaussian": problems.NOISES["gaussian"],
    "Student-t": problems.NOISES["student"],
    "Cauchy": problems.NOISES["cauchy"],
}
"""Of unit variance, but for Cauchy noise, which has no variance and gets unit scale."""
CHECKED_ACTIONS = np.linspace(0, np.pi, 8, endpoint=False)
"""The band at a + π mirrors the band at a, so these stand for 16 actions."""


class Runs(NamedTuple):
    """Each part but the last is (runs, rounds)."""

    actions: Array
    rewards: Array
    missed: Mask
    """The band has failed to hold the true mean reward, in this round or an earlier one. An empty set fails."""
    empty: Mask
    alarmed: Mask
    """The residual test of `diagnose` fails, if it is made in this round."""
    thetas: Array
    """θ* in each round, (rounds, 2)."""


def true_mean(actions: Array, theta: Array, bend: float) -> Array:
    """The linear mean reward, plus a term that no θ can express."""
    return np.vecdot(example.phi(actions[..., None]), theta) + bend * np.cos(2 * actions)


def broken_runs(method: CMM, noise: str, bend: float, drift: float, runs: int, rounds: int, seed: int) -> Steps[Runs]:
    """Runs at uniformly random actions, with `noise` at the example's true level whatever the `method` assumes.

    θ* starts as the example's, and turns steadily through the angle `drift`.
    """
    first_angle = np.arctan2(example.THETA[1], example.THETA[0])
    thetas = example.phi(first_angle + np.linspace(0, drift, rounds))
    rng = np.random.default_rng(seed)
    actions = rng.uniform(-np.pi, np.pi, (runs, rounds))
    rewards = true_mean(actions, thetas, bend) + example.SIGMA * NOISES[noise](rng, (runs, rounds))
    features = example.phi(actions[..., None])
    queries = example.phi(CHECKED_ACTIONS)
    linear = thetas @ queries.T
    # The bend has one sign at a and at a + π, so it must fit both above and below the linear part.
    bend_sizes = abs(bend * np.cos(2 * CHECKED_ACTIONS))
    missed, empty, alarmed = np.zeros((3, runs, rounds), bool)
    failed = np.zeros(runs, bool)
    data = Summary.empty(2, batch=(runs,), negligible=np.inf)
    for t in range(rounds):
        data = data.after(features[:, t : t + 1], rewards[:, t : t + 1])
        region = method.confidence_set(data, None)
        # The features point every way, so the band holds the linear part everywhere exactly when the set holds θ*.
        failed |= unchecked.is_empty(region) | ~unchecked.contains(region, thetas[t])
        if bend and not failed.all():
            lower, upper = unchecked.interval(region, queries)
            is_outside = (lower > linear[t] - bend_sizes) | (upper < linear[t] + bend_sizes)
            failed |= is_outside.any(axis=1)
        missed[:, t] = failed
        empty[:, t] = unchecked.is_empty(region)
        alarmed[:, t] = data.rss > rss_limit(t + 1, method.sigma, method.delta)
        yield (t + 1) / rounds
    return Runs(actions, rewards, missed, empty, alarmed, thetas)


def assumptions_scene(runs: Runs, band: Band, bend: float, t: int) -> Scene:
    """Draw the first run and its `band` after round t, beside the shares of all runs that miss or are warned."""
    one = Panel("The first run", "action a", "reward", x_range=(-3.3, 3.3), y_range=(-REACH, REACH))
    one.ticks("x", ANGLE_TICKS)
    actions = runs.actions[0, :t]
    rewards = runs.rewards[0, :t]
    is_off = abs(rewards) > EDGE
    one.points(actions[~is_off], rewards[~is_off], STYLES["observation"]._replace(colour=GREY, size=6))
    cross = Style(GREY, symbol="x", size=10)
    one.points(actions[is_off], EDGE * np.sign(rewards[is_off]), cross, "off the scale")
    one.band(example.ACTIONS, *band, "CMM", "CMM")
    one.line(example.ACTIONS, true_mean(example.ACTIONS, runs.thetas[t - 1], bend), "truth", "true mean reward")

    count, horizon = runs.missed.shape
    tally = Panel(f"All {count} runs", "round t", "share of runs (%)", x_range=(0, horizon + 1), y_range=(-4, 104))
    rounds = np.arange(1, horizon + 1)
    tally.level(100 * example.DELTA, "guide", "δ")
    tally.line(rounds, 100 * runs.missed.mean(axis=0), Style(RED, width=4), "has missed")
    tally.line(rounds, 100 * runs.alarmed.mean(axis=0), Style(GREEN, "dash"), "residual test fails")
    tally.line(rounds, 100 * runs.empty.mean(axis=0), Style(GREY, "dashdot"), "set is empty")
    return Scene(one, tally.upright(t, "faint"), alt=ALT)


class Assumptions(Paced):
    """How often CMM's band misses the truth when σ, B, the noise or the model is wrong, and whether `diagnose` warns.

    The presets are "All is well", "Small σ", "Small B", "Heavy tails", "Cauchy noise", "Not linear" and "Drift".

    Parameters
    ----------
    sigma, B : float
        What CMM assumes. In truth the noise has size 0.3, and ‖θ*‖ = 1.
    noise : {"Gaussian", "Student-t", "Cauchy"}
        The noise's distribution.
    bend : float
        Adds this much of cos 2a to the true mean reward, which no θ can express.
    drift : float
        The angle through which θ* turns during the 100 rounds, in radians.
    t : int
        The round that the left panel and the table show.
    seed : int
        Draws the actions and the noise of the 500 runs.

    Examples
    --------
    >>> mv.explorers.Assumptions(B=0.9).view.table[0]
    {'at round 100': 'has missed the truth', 'runs': '100.0%'}
    """

    presets: ClassVar[dict[str, dict[str, Any]]] = {
        "All is well": {},
        "Small σ": {"sigma": 0.15},
        "Small B": {"B": 0.9},
        "Heavy tails": {"noise": "Student-t"},
        "Cauchy noise": {"noise": "Cauchy"},
        "Not linear": {"bend": 0.2},
        "Drift": {"drift": 0.5},
    }

    def make_controls(self) -> dict[str, Control]:
        return {
            "sigma": controls.slider(
                "σ", example.SIGMA, 0.05, 0.6, "The assumed noise level; the true one is 0.3", 0.01, inputs.positive
            ),
            "B": controls.slider(
                "B", example.B, 0.3, 2, "The assumed bound on ‖θ*‖, which is 1", valid=inputs.positive
            ),
            "noise": controls.choice("noise", list(NOISES), "Student-t has 3 degrees of freedom and the same variance"),
            "bend": controls.slider(
                "bend", 0, 0, 0.8, "Adds this much of cos 2a to the true mean reward", 0.01, valid=None
            ),
            "drift": controls.slider(
                "drift", 0, 0, 1.5, "The angle through which θ* turns in the 100 rounds", 0.05, valid=None
            ),
            "t": controls.counter("round t", ROUNDS, 1, ROUNDS, "The round that the left panel and the table show"),
            "seed": Stored(0),
        }

    def draw(self, state: State) -> View:
        method = CMM(state.sigma, state.B, example.DELTA, example.C)
        t = state.t
        runs = self.recall(
            (method, state.noise, state.bend, state.drift, state.seed),
            lambda: broken_runs(method, state.noise, state.bend, state.drift, RUNS, ROUNDS, state.seed),
        )
        region = method.fit(example.phi(runs.actions[0, :t]), runs.rewards[0, :t])
        band = bands_of({"CMM": region}, example.phi(example.ACTIONS))["CMM"]
        missed, empty, alarmed = (part[:, t - 1] for part in (runs.missed, runs.empty, runs.alarmed))
        events = {
            "has missed the truth": missed,
            "residual test fails": alarmed,
            "set is empty": empty,
            "has missed, with neither warning": missed & ~alarmed & ~empty,
        }
        table = [{f"at round {t}": name, "runs": f"{np.mean(event):.1%}"} for name, event in events.items()]
        faults = {
            f"σ is below the true noise level {example.SIGMA}": state.sigma < example.SIGMA - SLIDER_ROUNDING,
            "B is below ‖θ*‖ = 1": state.B < 1 - SLIDER_ROUNDING,
            f"{state.noise} noise is not sub-Gaussian": state.noise != "Gaussian",
            "the mean reward is not linear in the features": state.bend != 0,
            "θ* drifts": state.drift != 0,
        }
        broken = [fault for fault, is_broken in faults.items() if is_broken]
        notes = []
        warnings = []
        if broken:
            warnings.append(f"No guarantee: {'; '.join(broken)}.")
        else:
            notes.append(f"Every assumption holds, so at most {example.DELTA:.0%} of runs should miss.")
        if region.is_empty:
            notes.append("The first run's set is empty, so it has no band.")
        return View(assumptions_scene(runs, band, state.bend, t), table, notes, warnings)
