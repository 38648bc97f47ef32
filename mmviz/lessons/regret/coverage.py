"""How often the sets miss θ*, counted over repeated runs of LinUCB."""

from collections.abc import Mapping
from typing import ClassVar

import numpy as np

from mmviz.bandits import example
from mmviz.bandits.problems import NOISES, LinearBandit
from mmviz.bandits.progress import Steps
from mmviz.bandits.results import Results
from mmviz.bandits.simulator import simulation
from mmviz.bandits.statistics import wilson_interval
from mmviz.confidence.plumbing.inputs import Array
from mmviz.lessons.lineup import UCB_NAMES, lineup
from mmviz.lessons.pacing import Paced
from mmviz.plots.panel import Panel
from mmviz.plots.scene import Scene
from mmviz.plots.style import STYLES
from mmviz.widgets import controls, remarks
from mmviz.widgets.assumptions import assumption_controls
from mmviz.widgets.controls import Control, Stored
from mmviz.widgets.explorer import State
from mmviz.widgets.view import View

ALT = (
    "Left: a mark for each run in which a method's set missed the true parameter, at the round when it first did. "
    "Right: the share of such runs among those tallied so far, against the allowed share delta."
)
# Open marks of different sizes, because the methods often miss in the same run and round.
MARKS = {"CMM": ("circle", 8), "AMM": ("square-open", 9), "OFUL": ("diamond-open", 11)}
RUNS, ROUNDS = 500, 40
ARMS = example.ARMS[::4]
HEAVY_TAILS = ("student", "cauchy")


class Coverage(Paced):
    """Runs of the running example, on 30 arms. A run counts as a miss if any one of its sets fails to hold θ*.

    The presets are "One run at a time", "Large δ", "σ halved" and "Cauchy noise".

    Parameters
    ----------
    sigma, B, delta : float
        What the policies assume.
    noise : str
        The true noise, as for `mv.LinearBandit`, at the scale 0.3.
    runs : int
        How many runs have been tallied.
    seed : int
        Draws the runs.

    Examples
    --------
    >>> explorer = mv.explorers.Coverage(runs=100)
    >>> explorer.view.table[0]["runs"]
    100
    """

    playable = "runs"
    presets: ClassVar = {
        "One run at a time": {"runs": 1, "delta": 0.5},
        "Large δ": {"delta": 0.5},
        "σ halved": {"sigma": 0.15},
        "Cauchy noise": {"noise": "cauchy"},
    }

    def make_controls(self) -> dict[str, Control]:
        return assumption_controls("sigma", "B", "delta") | {
            "noise": controls.choice("noise", list(NOISES), "The true noise, at the scale 0.3"),
            "runs": controls.counter("runs", RUNS, 1, RUNS, "How many runs have been tallied"),
            "seed": Stored(0),
        }

    def draw(self, state: State) -> View:
        key = state.sigma, state.B, state.delta, state.noise, state.seed
        result = self.recall(key, lambda: _play(state))
        table = []
        for name, when in result.first_miss.items():
            misses = int(np.isfinite(when[: state.runs]).sum())
            low, high = wilson_interval(misses / state.runs, state.runs)
            counts = {"misses": misses, "runs": state.runs, "share": misses / state.runs}
            table.append({"set": name, **counts, "95% interval": f"{low:.3f} to {high:.3f}"})
        warnings = remarks.broken_assumptions(state)
        if state.noise in HEAVY_TAILS:
            warnings.append(f"{state.noise.title()} noise is not sub-Gaussian: no method has a guarantee.")
        notes = [f"Each run has {ROUNDS} rounds. One miss in any round counts against the whole run."]
        return View(_scene(result.first_miss, state.runs, state.delta), table, notes, warnings)


def _scene(first_miss: Mapping[str, Array], tallied: int, delta: float) -> Scene:
    """Draw the first `tallied` runs of `first_miss`, which is infinite for a run that never missed."""
    misses = Panel("Runs that missed θ*", "run", "round of the first miss").include([0, RUNS], [0, ROUNDS])
    tally = Panel("The tally", "runs so far", "share that missed θ*").include(y=[0, min(1, 2 * delta)])
    for name, when in first_miss.items():
        runs = np.arange(1, len(when) + 1)
        missed = np.isfinite(when)
        shares = missed.cumsum() / runs
        shown = missed & (runs <= tallied)
        symbol, size = MARKS[name]
        mark = STYLES[name]._replace(symbol=symbol, size=size)
        misses.points(runs[shown], when[shown], mark, name, showlegend=False)
        # The first few shares swing widely, and must not set the scale.
        tally.include([0, len(when)], shares[len(when) // 10 :])
        tally.line(runs[:tallied], shares[:tallied], name, name, fit=False)
    tally.level(delta, "truth", "allowed share δ")
    misses.upright(tallied, "guide")
    return Scene(misses, tally, alt=ALT)


def _play(state: State) -> Steps[Results]:
    policies = lineup(state.sigma, state.B, state.delta, example.C)
    problem = LinearBandit(ARMS, example.THETA, example.SIGMA, state.noise)
    return simulation(problem, {name: policies[name] for name in UCB_NAMES}, ROUNDS, RUNS, state.seed)
