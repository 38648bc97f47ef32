"""Raising a dose no further than the confidence set shows to be safe. The drug and its numbers are made up."""

from functools import partial
from typing import ClassVar

import numpy as np

from mmviz.bandits.progress import Steps
from mmviz.confidence.methods import CMM
from mmviz.confidence.plumbing.inputs import Array, Indices
from mmviz.lessons.pacing import Paced
from mmviz.plots.panel import Panel
from mmviz.plots.scene import Scene
from mmviz.plots.style import STYLES
from mmviz.widgets import controls, remarks
from mmviz.widgets.assumptions import assumption_controls
from mmviz.widgets.controls import Control, Stored
from mmviz.widgets.explorer import State
from mmviz.widgets.view import View

DOSES = np.linspace(0, 1, 101)
FEATURES = np.column_stack([DOSES, DOSES**2])
THETA = np.array([0.4, 0.8])
SIGMA = 0.1
B = 2.0
LIMIT = 0.6
EFFECTS = FEATURES @ THETA
LARGEST_SAFE_DOSE = DOSES[EFFECTS <= LIMIT][-1]
ROUNDS = 100
RULES = {"by the UCB": STYLES["CMM"], "by the estimate": STYLES["AMM"]._replace(dash="solid")}


def run_trial(method: CMM, rule: str, seed: int) -> Steps[tuple[Indices, Array]]:
    """Each patient's dose, as an index, and side effect. Both rules start at the dose that B alone shows to be safe."""
    given = np.zeros(ROUNDS, dtype=np.intp)
    effects = np.empty(ROUNDS)
    noise = SIGMA * np.random.default_rng(seed).normal(size=ROUNDS)
    for t in range(ROUNDS):
        features = FEATURES[given[:t]]
        seen = effects[:t]
        if t > 0 and rule == "by the estimate":
            estimate = np.linalg.solve(features.T @ features + method.regulariser(2) * np.eye(2), features.T @ seen)
            given[t] = np.flatnonzero(FEATURES @ estimate <= LIMIT)[-1]
        else:
            region = method.fit(features, seen)
            if not region.is_empty:  # with an empty set, the dose stays 0
                given[t] = np.flatnonzero(region.ucb(FEATURES) <= LIMIT)[-1]
        effects[t] = EFFECTS[given[t]] + noise[t]
        yield t / ROUNDS
    return given, effects


ALT = (
    "Left: the side effect against the dose, in CMM's band, with the limit. Right: each patient's dose under two "
    "rules. Going by the UCB approaches the largest safe dose from below; going by the estimate often passes it."
)


class SafeDose(Paced):
    """A trial that gives each patient the largest dose whose mean side effect is certainly within a limit.

    Parameters
    ----------
    sigma, B, delta : float
        What CMM assumes. The true noise level is 0.1, and ‖θ*‖ is 0.89.
    t, seed : int
        The number of patients so far, and the seed of the noise.

    Notes
    -----
    The presets are "Before any data", "A generous B" and "B too small".

    Examples
    --------
    >>> explorer = mv.explorers.SafeDose(B=5.0, t=20)
    """

    presets: ClassVar = {"Before any data": {"t": 0}, "A generous B": {"B": 10.0}, "B too small": {"B": 0.5, "t": 5}}

    def make_controls(self) -> dict[str, Control]:
        return assumption_controls("sigma", "B", "delta", sigma=SIGMA, B=B) | {
            "t": controls.counter("patients t", ROUNDS, 0, ROUNDS),
            "seed": Stored(0),
        }

    def draw(self, state: State) -> View:
        method = CMM(state.sigma, state.B, state.delta)
        t = state.t
        doses = Panel("The doses given", "patient", "dose", x_range=(0, ROUNDS + 1), y_range=(0, 1.03))
        trials = {}
        table = []
        for rule, style in RULES.items():
            key = state.sigma, state.B, state.delta, state.seed, rule
            chosen, effects = self.recall(key, partial(run_trial, method, rule, state.seed))
            trials[rule] = chosen[:t], effects[:t]
            given = DOSES[chosen[:t]]
            doses.line(np.arange(1, t + 1), given, style, rule)
            last = f"{given[-1]:.2f}" if t else "–"
            unsafe = np.sum(given > LARGEST_SAFE_DOSE)
            table.append({"rule": rule, "last dose": last, "unsafe doses": f"{unsafe} of {t}"})
        doses.level(LARGEST_SAFE_DOSE, "threshold")

        chosen, effects = trials["by the UCB"]
        region = method.fit(FEATURES[chosen], effects)
        lower, upper = np.full((2, len(DOSES)), np.nan) if region.is_empty else region.interval(FEATURES)
        band = Panel("What the UCB rule knows", "dose", "side effect", x_range=(0, 1), y_range=(-0.3, 1.5))
        band.band(DOSES, lower, upper, "CMM", "by the UCB")
        band.points(DOSES[chosen], effects, STYLES["observation"]._replace(size=5), "a patient")
        band.line(DOSES, EFFECTS, "truth", "true mean")
        band.level(LIMIT, "threshold", "limit")

        notes = [f"The largest safe dose is {LARGEST_SAFE_DOSE:.2f}."]
        warnings = remarks.broken_assumptions(state, THETA, SIGMA)
        if region.is_empty:
            warnings.append("The set is empty, so the UCB rule stops dosing.")
        return View(Scene(band, doses, alt=ALT), table, notes, warnings)
