"""A fixed-time interval fails when it is looked at in every round."""

from functools import lru_cache
from statistics import NormalDist
from typing import ClassVar, NamedTuple

import numpy as np

from mmviz.confidence.plumbing.inputs import Array, Mask
from mmviz.plots.panel import Panel
from mmviz.plots.scene import Scene
from mmviz.plots.style import GREEN, INK, RED, STYLES, Style
from mmviz.widgets import controls
from mmviz.widgets.assumptions import assumption_controls
from mmviz.widgets.controls import Control, Stored
from mmviz.widgets.explorer import Explorer, State
from mmviz.widgets.view import View

RUNS, HORIZON = 1000, 1000
ROUNDS = np.arange(1.0, HORIZON + 1)
SHOWN = 10
"""How many runs have their paths drawn."""
DRAWN = np.unique(np.geomspace(1, HORIZON, 200).round().astype(int))
"""The rounds that curves pass through: on a log axis, the rest could not be told apart."""
LOOKS = {"fixed-time": Style(RED, width=3, symbol="x", size=13), "time-uniform": Style(GREEN, "dash", 3, "diamond", 13)}
ALT = (
    "Left: the errors of ten running means wander, and some cross the flat limits of a fixed-time interval. Right: "
    "the share of runs in which it has ever missed, against the round, beside that of a wider time-uniform interval."
)


@lru_cache(maxsize=1)
def standardised_errors(seed: int) -> Array:
    """The running mean's error in units of σ/√t, (RUNS, HORIZON). Each entry is standard normal."""
    noise = np.random.default_rng(seed).normal(size=(RUNS, HORIZON))
    return noise.cumsum(axis=1) / np.sqrt(ROUNDS)


def fixed_time_limit(delta: float) -> float:
    """z_δ: a standard normal exceeds it in size with probability δ."""
    return -NormalDist().inv_cdf(delta / 2)


def time_uniform_limits(delta: float) -> Array:
    """z_δ for each round, with shares δ_t = δ/(t(t+1)) that sum to δ over all time."""
    return np.array([fixed_time_limit(share) for share in (delta / (ROUNDS * (ROUNDS + 1))).tolist()])


def first_crossings(is_over: Mask) -> Array:
    """The first round, counted from 1, at which each row is true; infinite if there is none."""
    return np.where(is_over.any(axis=-1), is_over.argmax(axis=-1) + 1, np.inf)


class Record(NamedTuple):
    """How one kind of interval fared."""

    limits: Array
    """Its half-width in each round, in units of σ/√t."""
    first_misses: Array
    """For each run; infinite if no look has missed."""


@lru_cache(maxsize=1)
def records_of(seed: int, first_look: int, delta: float) -> dict[str, Record]:
    """Find when each kind of interval first misses in each run, if we look in every round from `first_look` on."""
    sizes = abs(standardised_errors(seed)[:, first_look - 1 :])
    intervals = {"fixed-time": np.full(HORIZON, fixed_time_limit(delta)), "time-uniform": time_uniform_limits(delta)}
    return {
        name: Record(limits, first_look - 1 + first_crossings(sizes > limits[first_look - 1 :]))
        for name, limits in intervals.items()
    }


def _panel_over_rounds(title: str, label: str) -> Panel:
    return Panel(title, "round t (log scale)", label, x_range=(0.9, 1.15 * HORIZON), x_log=True)


def peeking_scene(errors: Array, records: dict[str, Record], first_look: int, delta: float) -> Scene:
    """Draw a few paths of the standardised `errors` (runs, t), beside the share of all runs that have had a miss."""
    t = errors.shape[1]
    # A path must pass through the round of its first miss, or its cross would lie off the line.
    marked_rounds = [miss for record in records.values() for miss in record.first_misses[:SHOWN]]
    rounds = np.union1d(DRAWN, [t, *marked_rounds])
    rounds = rounds[rounds <= t].astype(int)
    paths = _panel_over_rounds(f"The first {SHOWN} runs", "error of the mean ÷ (σ/√t)")
    tally = _panel_over_rounds(f"Tally of {len(errors):,} runs", "runs with a miss so far (%)")
    paths.line(rounds, errors[:SHOWN, rounds - 1], "faint", hoverinfo="skip")
    for name, (limits, first_misses) in records.items():
        paths.line(DRAWN, np.outer([-1, 1], limits[DRAWN - 1]), LOOKS[name], name)
        missed = np.flatnonzero(first_misses[:SHOWN] <= t)
        when = first_misses[missed].astype(int)
        paths.points(when, errors[missed, when - 1], LOOKS[name], name)
        share = np.searchsorted(np.sort(first_misses), rounds, side="right") / len(errors)
        tally.line(rounds, 100 * share, LOOKS[name], name)
    paths.upright(first_look, STYLES["guide"], "first look")
    tally.level(100 * delta, Style(INK, "dot", 2), "δ").include(y=[0, 60])
    return Scene(paths, tally, alt=ALT)


class Peeking(Explorer):
    """Many runs of one action, with a fixed-time and a time-uniform interval for its mean checked in every round.

    Parameters
    ----------
    t : int
        How many rewards each run has seen.
    first_look : int
        Misses before this round do not count.
    delta : float
        The allowed chance of a miss.
    seed : int
        Draws the noise.

    Notes
    -----
    The presets are Look once, Ten looks and Stricter δ.

    Examples
    --------
    >>> explorer = mv.explorers.Peeking(first_look=100)
    """

    presets: ClassVar = {
        "Look once": {"first_look": HORIZON},
        "Ten looks": {"t": 10},
        "Stricter δ": {"delta": 0.01},
    }

    def make_controls(self) -> dict[str, Control]:
        return {
            "t": controls.counter("round t", HORIZON, 1, HORIZON, "How many rewards each run has seen"),
            "first_look": controls.counter("first look", 1, 1, HORIZON, "Misses before this round do not count"),
            **assumption_controls("delta"),
            "seed": Stored(0),
        }

    def draw(self, state: State) -> View:
        t = state.t
        errors = standardised_errors(state.seed)[:, :t]
        records = records_of(state.seed, state.first_look, state.delta)
        table = [
            {
                "interval": name,
                "half-width ÷ (σ/√t)": limits[t - 1],
                "misses in round t": f"{np.mean(abs(errors[:, -1]) > limits[t - 1]):.1%}",
                "has missed at some look": f"{np.mean(first_misses <= t):.1%}",
            }
            for name, (limits, first_misses) in records.items()
        ]
        looks = max(0, t - state.first_look + 1)
        note = f"Looks so far: {looks:,}. The shares are of {RUNS:,} runs, so they carry sampling error."
        return View(peeking_scene(errors, records, state.first_look, state.delta), table, [note])
