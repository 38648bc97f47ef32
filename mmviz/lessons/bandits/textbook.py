"""The textbook χ² ellipsoid fails on adaptive data, even when it is looked at only once."""

from functools import lru_cache
from typing import ClassVar

import numpy as np
from numpy.typing import NDArray

from mmviz.bandits import example
from mmviz.confidence.plumbing.inputs import Array, Mask
from mmviz.lessons.marks import draw_bars
from mmviz.plots.panel import Panel
from mmviz.plots.scene import Scene
from mmviz.plots.style import BLUE, INK, RED, Style
from mmviz.widgets import controls
from mmviz.widgets.controls import Control, Stored
from mmviz.widgets.explorer import Explorer, State
from mmviz.widgets.view import View

RUNS = 2000
MOST_ARMS = 20
MOST_PLAYS = 100
PLAYS = np.arange(1, MOST_PLAYS + 1)
PLAYS_RANGE = (0.85, 120)
CLAIMED = Style(INK, width=2.5)
ALT = (
    "Left: each arm is played until its average is far from zero. Middle: an arm's final error has two peaks, where "
    "the textbook expects a bell. Right: the sum of the squared errors, against the textbook's χ² curve and limit."
)


@lru_cache(maxsize=1)
def _paths(seed: int) -> Array:
    """Each arm's average after each play, in standard errors, (RUNS, MOST_ARMS, MOST_PLAYS). The truth is 0."""
    rng = np.random.default_rng([2, seed])
    return rng.normal(size=(RUNS, MOST_ARMS, MOST_PLAYS)).cumsum(axis=-1) / np.sqrt(PLAYS)


@lru_cache(maxsize=1)
def _stops(seed: int, cutoff: float) -> NDArray[np.intp]:
    """Count each arm's plays until its average first reaches the `cutoff`, or until it has had `MOST_PLAYS`."""
    is_over = (_paths(seed) >= cutoff) | (_paths(seed) <= -cutoff)
    is_over[..., -1] = True
    return is_over.argmax(axis=-1) + 1


def experiments(d: int, cutoff: float, seed: int) -> tuple[Array, Array]:
    """Each arm's number of plays, and its final error in standard errors, both (RUNS, d)."""
    counts = _stops(seed, cutoff)[:, : d - 1]
    errors = np.take_along_axis(_paths(seed)[:, : d - 1], counts[..., None] - 1, axis=-1)[..., 0]
    # The last arm's count does not depend on its own rewards, so its error is standard normal whatever the count.
    rest = (d - 1) * MOST_PLAYS + 1 - counts.sum(axis=1)
    return np.column_stack([counts, rest]), np.column_stack([errors, _paths(seed)[:, -1, 0]])


def cmm_misses(counts: Array, errors: Array, delta: float) -> Mask:
    """Whether ‖Φθ* − r‖ > R_MM, for θ* = 0 and the standard mixture. V is diagonal, so each arm adds one term."""
    alpha = example.SIGMA**2 / example.C
    terms = errors**2 * counts / (counts + alpha) - np.log1p(counts / alpha)
    return terms.sum(axis=-1) > 2 * np.log(1 / delta)


def chi_squared(d: int, delta: float) -> tuple[Array, Array, float]:
    """Points, the χ²_d density there, and the value that is exceeded with probability `delta`."""
    # Integrating over the square root avoids the density's pole, and needs no SciPy.
    edges = np.linspace(0, 15, 3001)
    roots = (edges[1:] + edges[:-1]) / 2
    mass = roots ** (d - 1) * np.exp(-(roots**2) / 2)
    mass /= mass.sum()
    tail_masses = mass[::-1].cumsum()
    tail_starts = edges[-2::-1]
    limit = np.interp(np.log(delta), np.log(tail_masses), tail_starts) ** 2
    density = mass / np.diff(edges**2)
    drawn = slice(None, None, 20)  # a curve needs far fewer points than the integral does
    return roots[drawn] ** 2, density[drawn], float(limit)


def _histogram(panel: Panel, values: Array, edges: Array) -> Panel:
    counts, _ = np.histogram(values, edges)
    heights = counts / (values.size * np.diff(edges))
    middles = (edges[1:] + edges[:-1]) / 2
    return draw_bars(panel, middles, heights, BLUE, f"{RUNS:,} runs", width=edges[1] - edges[0])


class Textbook(Explorer):
    """The textbook's 95% χ² ellipsoid and CMM's set, at one fixed round, when arms of mean 0 are stopped adaptively.

    Parameters
    ----------
    d : int
        The number of arms. Each but the last gets at most 100 plays, and the last gets the remaining rounds.
    cutoff : float
        An arm is stopped when its average is this many standard errors from 0.
    adaptive : bool
        If False, no arm is stopped early, so the plan is fixed in advance.
    seed : int
        Draws the noise.

    Notes
    -----
    The presets are Fixed plan, Two arms and Twenty arms.

    Examples
    --------
    >>> explorer = mv.explorers.Textbook(d=5, cutoff=2.0)
    """

    presets: ClassVar = {
        "Fixed plan": {"adaptive": False},
        "Two arms": {"d": 2, "cutoff": 2.5},
        "Twenty arms": {"d": MOST_ARMS},
    }

    def make_controls(self) -> dict[str, Control]:
        return {
            "d": controls.counter("arms d", 10, 2, MOST_ARMS, "The number of arms, and of features"),
            "cutoff": controls.slider(
                "cut-off", 1.5, 0, 4, "In standard errors: where an arm is stopped", step=0.1, valid=None
            ),
            "adaptive": controls.switch("stop at the cut-off", True, "Otherwise the plan is fixed in advance"),
            "seed": Stored(0),
        }

    def draw(self, state: State) -> View:
        d = state.d
        cutoff = state.cutoff if state.adaptive else np.inf
        counts, errors = experiments(d, cutoff, state.seed)
        points, density, limit = chi_squared(d, example.DELTA)
        sums = np.sum(errors**2, axis=1)

        run = Panel("One run", "plays (log scale)", "error z", x_range=PLAYS_RANGE, y_range=(-4, 4), x_log=True)
        is_played = counts[0, :-1, None] >= PLAYS
        run.line(PLAYS, np.where(is_played, _paths(state.seed)[0, : d - 1], np.nan), "faint")
        level = cutoff if state.adaptive else np.nan
        run.line(PLAYS_RANGE, np.outer([-1, 1], [level, level]), "guide", "cut-off")
        run.points(counts[0, :-1], errors[0, :-1], Style(BLUE), "final error")

        z = np.linspace(-4, 4, 81)
        arm = _histogram(Panel("The first arm", "final error z", "density", x_range=(-4, 4)), errors[:, 0], z[::2])
        arm.line(z, np.exp(-(z**2) / 2) / np.sqrt(2 * np.pi), CLAIMED, "textbook").include(y=1)

        reach = 2.2 * limit
        total = Panel("All the arms", "sum of z²", "density", x_range=(0, reach))
        _histogram(total, sums, np.linspace(0, reach, 45)).line(points, density, CLAIMED, "textbook")
        total.upright(limit, Style(RED, "dash"), "textbook's limit")

        misses = {"textbook": sums > limit, "CMM": cmm_misses(counts, errors, example.DELTA)}
        table = [
            {"set": name, "promised misses": f"{example.DELTA:.0%}", "runs that miss θ*": f"{missed.mean():.1%}"}
            for name, missed in misses.items()
        ]
        return View(Scene(run, arm, total, alt=ALT), table, [f"One look, after t = {counts[0].sum():,} rounds."])
