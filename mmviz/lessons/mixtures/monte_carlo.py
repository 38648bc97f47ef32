"""A Monte Carlo average of the bet, meeting the closed-form Gaussian integral."""

from functools import lru_cache
from typing import ClassVar

import numpy as np

from mmviz.bandits import example
from mmviz.confidence import reference
from mmviz.confidence.plumbing.inputs import Array
from mmviz.plots import sets
from mmviz.plots.panel import Panel
from mmviz.plots.scene import Scene
from mmviz.plots.style import BLUE, GREEN, INK, STYLES, Style
from mmviz.widgets import controls
from mmviz.widgets.controls import Control, Stored
from mmviz.widgets.explorer import Action, Explorer, State
from mmviz.widgets.view import View

RUNS = 5
DRAWS = 20_000
SHOWN_DRAWS = 10
TOO_FEW = 10
"""An average that rests on fewer draws than this gets a warning."""
UNTRUSTED = "Almost no draw comes near the rewards, so these averages cannot be trusted. The formula still holds."
LEAST_EXPONENT = -300
"""Smaller shares add nothing that can be seen, and their underflow is slow."""


@lru_cache(maxsize=20)
def _standard_normals(coordinate: int, shape: tuple[int, int], seed: int) -> Array:
    return np.random.default_rng([3, seed, coordinate]).normal(size=shape)


class Sampling:
    """Estimates of ln M̄(θ) for the mixture N(0, root·rootᵀ), from `shape` = (runs, draws), beside its `exact` value.

    `averages` has each run's estimate after each of the `counts` of draws, and `effective_draws` is about how many
    draws carry one. `predictions` are the first run's first few draws, and `best` is its draw with the largest M.
    """

    def __init__(
        self, features: Array, rewards: Array, theta: Array, root: Array, shape: tuple[int, int], seed: int
    ) -> None:
        error = np.sum((features @ theta - rewards) ** 2)
        radius = reference.mixture_radius(rewards, np.zeros(len(rewards)), root @ root.T, example.SIGMA, example.DELTA)
        self.exact = (error - radius**2) / (2 * example.SIGMA**2) - np.log(example.DELTA)

        # In the mixture's own axes ‖f − r‖² is a sum over its few coordinates, so no f need be formed.
        axes, spreads, _ = np.linalg.svd(root, full_matrices=False)
        along = rewards @ axes
        normals = [_standard_normals(i, shape, seed) for i in range(len(spreads))]
        bets = np.full(shape, error - rewards @ rewards + along @ along)
        for normal, spread, target in zip(normals, spreads, along, strict=True):
            bets -= (spread * normal - target) ** 2
        bets /= 2 * example.SIGMA**2

        top = bets.max(axis=1, keepdims=True)
        shares = np.exp(np.maximum(bets - top, LEAST_EXPONENT))
        _, draws = shape
        self.counts = np.unique(np.geomspace(1, draws, 100).round().astype(int))
        sums = np.add.reduceat(shares, np.r_[0, self.counts[:-1]], axis=1).cumsum(axis=1)
        self.averages = top + np.log(sums / self.counts)
        self.effective_draws = float(np.mean(sums[:, -1] ** 2 / np.vecdot(shares, shares)))  # (Σ M)² / Σ M²

        chosen = np.r_[:SHOWN_DRAWS, bets[0].argmax()]
        drawn = np.column_stack([normal[0, chosen] for normal in normals]) * spreads @ axes.T
        self.predictions = drawn[:-1]
        self.best = drawn[-1]


def monte_carlo_scene(rounds: example.Rounds, sampling: Sampling) -> Scene:
    """Draw a few of the drawn predictions over the rewards, beside each run's average and the exact value."""
    order = np.argsort(rounds.actions)
    actions = rounds.actions[order]
    if len(order) == 1:  # a line through one point would not show
        order = order.repeat(2)
        actions = actions + np.array([-0.2, 0.2])
    drawn = sampling.predictions[:, order]
    left = Panel("Predictions from the mixture", "action a", "reward", x_range=(-np.pi, np.pi))
    left.ticks("x", sets.ANGLE_TICKS).include(y=[-2.5, 2.5])
    left.line(actions, drawn, "faint", f"first {len(drawn)} draws", opacity=0.6, fit=False)
    left.line(actions, sampling.best[order], Style(GREEN, width=3), "best draw")
    left.points(rounds.actions, rounds.rewards, STYLES["observation"]._replace(size=11), "rewards")

    right = Panel("Monte Carlo and the formula", "number of draws", "ln average wealth at θ*", x_log=True)
    name = f"{len(sampling.averages)} Monte Carlo runs"
    right.line(sampling.counts, sampling.averages, Style(BLUE, width=1.5), name, fit=False)
    right.level(sampling.exact, Style(INK, "dash", 2), "closed form")
    right.include(sampling.counts, [sampling.exact - 4, sampling.exact + 3, *sampling.averages[:, -1]])
    alt = (
        "Left: random predictions drawn from the mixture, of which few pass near the rewards. Right: running averages "
        "of the wealth against the number of draws, beside the level that the Gaussian integral gives."
    )
    return Scene(left, right, alt=alt)


class MonteCarlo(Explorer):
    """The mixed wealth against θ* on the running example, by drawing predictions from N(0, T) and by the formula.

    Parameters
    ----------
    t : int
        How many rewards there are to predict.
    c : float
        The variance of each prediction.
    mixture : {"standard", "independent"}
        T = cΦΦᵀ, or T = cI.
    seed : int
        Draws the predictions.

    Notes
    -----
    The presets are One round, Wide mixture and Independent predictions.

    Examples
    --------
    >>> explorer = mv.explorers.MonteCarlo(t=4, mixture="independent")
    """

    presets: ClassVar = {
        "One round": {"t": 1},
        "Wide mixture": {"c": 100.0},
        "Independent predictions": {"mixture": "independent", "t": 16},
    }

    def make_controls(self) -> dict[str, Control]:
        mixtures = [("T = cΦΦᵀ", "standard"), ("T = cI", "independent")]
        return {
            "t": controls.counter("round t", 8, 1, 20, "How many rewards there are to predict"),
            "c": controls.log_slider("c", example.C, 0.01, 100, "The variance of each prediction"),
            "mixture": controls.choice("mixture", mixtures, "The covariance of the predictions"),
            "seed": Stored(0),
        }

    def buttons(self) -> dict[str, Action]:
        return {"New draws": self.reseed}

    def draw(self, state: State) -> View:
        rounds = example.rounds(state.t)
        root = state.c**0.5 * (rounds.features if state.mixture == "standard" else np.eye(state.t))
        sampling = Sampling(rounds.features, rounds.rewards, example.THETA, root, (RUNS, DRAWS), state.seed)
        row = {
            "closed form": sampling.exact,
            "lowest run": sampling.averages[:, -1].min(),
            "highest run": sampling.averages[:, -1].max(),
            f"draws that matter, of {DRAWS:,}": f"{sampling.effective_draws:,.0f}",
        }
        warnings = [UNTRUSTED] if sampling.effective_draws < TOO_FEW else []
        return View(monte_carlo_scene(rounds, sampling), [row], warnings=warnings)
