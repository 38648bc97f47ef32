"""Bets against the truth and against a wrong candidate."""

from collections.abc import Callable
from functools import lru_cache
from typing import ClassVar, NamedTuple

import numpy as np

from mmviz.bandits import example
from mmviz.confidence.plumbing.inputs import Array
from mmviz.plots.panel import Panel
from mmviz.plots.scene import Scene
from mmviz.plots.style import GREEN, GREY, INK, SKY, Style
from mmviz.widgets import controls
from mmviz.widgets.assumptions import assumption_controls
from mmviz.widgets.controls import Control, Stored
from mmviz.widgets.explorer import Explorer, State
from mmviz.widgets.view import View

RUNS, HORIZON = 1000, 200
ALPHA = example.SIGMA**2 / example.C
PEEKS = "This predictor uses the reward that it is predicting. It is not predictable, so θ* has no protection."
PATHS_SHOWN = 20
FEATURES_SHOWN = 30
REACH = 1.5
"""How far from 0 each coordinate of the candidate can be dragged."""
DECADES = 10
"""How many powers of ten the wealth's axis shows on either side of 1."""
WEALTH_TICKS = {
    -8.0: "10<sup>−8</sup>",
    -4.0: "10<sup>−4</sup>",
    0.0: "1",
    4.0: "10<sup>4</sup>",
    8.0: "10<sup>8</sup>",
}
CANDIDATE = Style(GREEN, width=3.5, size=17)
ALT = (
    "Left: the true parameter and a candidate that can be dragged. Middle and right: paths of the wealth of a bet "
    "against each, on a log scale, with the threshold 1/δ above which the candidate is rejected."
)


def ridge_predictions(features: Array, rewards: Array, alpha: float = ALPHA, peek: bool = False) -> Array:
    """f_t = φ(a_t)ᵀθ̂_α, fitted to the rounds before t; with `peek`, to round t as well, which is not predictable.

    Here and below, `rewards` may have a row for each run.
    """
    outer = features[:, :, None] * features[:, None, :]
    weighted = rewards[..., None] * features
    gram = outer.cumsum(axis=0)  # V after each round
    moment = weighted.cumsum(axis=-2)  # Φᵀr after each round
    if not peek:
        gram = gram - outer
        moment = moment - weighted
    gains = np.linalg.solve(gram + alpha * np.eye(features.shape[1]), features[..., None])[..., 0]
    return np.einsum("...td,td->...t", moment, gains)


def log_wealth(means: Array, predictions: Array, rewards: Array, sigma: float, bet: float) -> Array:
    """ln M_1, …, ln M_t against a candidate whose mean rewards are `means`, for the bet size λ = `bet`."""
    stakes = bet * (predictions - means)
    return np.cumsum(stakes * (rewards - means) - (sigma * stakes) ** 2 / 2, axis=-1)


PREDICTORS: dict[str, Callable[[Array, Array], Array]] = {
    "online ridge": ridge_predictions,
    "zero": lambda features, rewards: np.zeros_like(rewards),
    "true mean": lambda features, rewards: np.broadcast_to(features @ example.THETA, rewards.shape),
    "ridge that peeks": lambda features, rewards: ridge_predictions(features, rewards, peek=True),
    "the reward itself": lambda features, rewards: rewards,
}
"""For the running example, from features and rewards to predictions."""
UNPREDICTABLE = ("ridge that peeks", "the reward itself")


class Wealth(NamedTuple):
    """ln M of one bet, with a column for each round from 0 to the horizon."""

    paths: Array
    medians: Array
    highest: Array
    """Each run's highest value so far."""


def martingale_scene(theta: Array, features: Array, at_truth: Wealth, at_theta: Wealth, delta: float) -> Scene:
    """Draw the plane in which `theta` is dragged, and the paths of the wealth against the truth and against it."""
    ends = (-1.1 * REACH, 1.1 * REACH)
    plane = Panel("Drag θ", "θ<sub>1</sub>", "θ<sub>2</sub>", x_range=ends, y_range=ends, equal=True, clickable=True)
    first = features[:FEATURES_SHOWN]
    plane.points(first[:, 0], first[:, 1], Style(SKY, symbol="circle-open", size=6), "first features played")
    blind = np.empty((0, 2))
    if np.linalg.matrix_rank(features) == 1:
        unmeasured = features[0, ::-1] * [-1, 1]  # at right angles to the one action played
        blind = example.THETA + 4 * REACH * np.outer([-1, 1], unmeasured)
    plane.line(blind[:, 0], blind[:, 1], Style(GREY, "dot"), "Φθ = Φθ*", showlegend=bool(len(blind)))
    plane.points(example.THETA[0], example.THETA[1], "truth", "θ*")
    plane.points(theta[0], theta[1], CANDIDATE, "θ", handle="theta")
    truth = _wealth_panel("Against θ*", at_truth, len(features), delta, Style(INK, width=3.5))
    return Scene(plane, truth, _wealth_panel("Against θ", at_theta, len(features), delta, CANDIDATE), alt=ALT)


def _wealth_panel(title: str, wealth: Wealth, t: int, delta: float, style: Style) -> Panel:
    # M itself overflows, so the axis is its exponent.
    rounds = np.arange(t + 1)
    panel = Panel(title, "round t", "wealth M<sub>t</sub>", x_range=(0, t), y_range=(-DECADES, DECADES))
    panel.ticks("y", WEALTH_TICKS)
    panel.line(rounds, wealth.paths[:PATHS_SHOWN, rounds] / np.log(10), "faint", hoverinfo="skip")
    panel.line(rounds, wealth.medians[rounds] / np.log(10), style, hoverinfo="skip")
    return panel.level(-np.log10(delta), "threshold", "1/δ")


@lru_cache(maxsize=2)
def _runs(predictor: str, repeated: bool, seed: int) -> tuple[Array, Array, Array]:
    """The features that all runs share, and each run's rewards and predictions."""
    features = example.phi(np.zeros(HORIZON) if repeated else example.random_actions(HORIZON))
    rewards = features @ example.THETA + example.noise(RUNS * HORIZON, seed).reshape(RUNS, HORIZON)
    return features, rewards, PREDICTORS[predictor](features, rewards)


@lru_cache(maxsize=2)
def _wealth(predictor: str, repeated: bool, seed: int, bet: float, candidate: tuple[float, ...]) -> Wealth:
    features, rewards, predictions = _runs(predictor, repeated, seed)
    paths = log_wealth(features @ candidate, predictions, rewards, example.SIGMA, bet / example.SIGMA**2)
    paths = np.pad(paths, [(0, 0), (1, 0)])
    return Wealth(paths, np.median(paths, axis=0), np.maximum.accumulate(paths, axis=1))


class Martingale(Explorer):
    """The wealth of a bet against θ* and against a candidate, over many runs of the running example.

    Parameters
    ----------
    t : int
        How many bets have been settled.
    predictor : str
        "online ridge", "zero", "true mean", "ridge that peeks" or "the reward itself".
    bet : float
        The bet size λ, in units of 1/σ².
    delta : float
        A candidate is rejected when the wealth passes 1/δ.
    theta1, theta2 : float
        The candidate.
    repeated : bool
        Play a = 0 in every round, in place of random actions.
    seed : int
        Draws the noise.

    Notes
    -----
    The presets are Poor predictor, Small bets, Blind spot and Peek.

    Examples
    --------
    >>> explorer = mv.explorers.Martingale(predictor="true mean", bet=2.0)
    """

    presets: ClassVar = {
        "Poor predictor": {"predictor": "zero"},
        "Small bets": {"predictor": "zero", "bet": 0.1},
        "Blind spot": {"repeated": True, "theta1": 0.8, "theta2": -1.0},
        "Peek": {"predictor": "ridge that peeks"},
    }

    def make_controls(self) -> dict[str, Control]:
        return {
            "t": controls.counter("round t", 100, 1, HORIZON, "How many bets have been settled"),
            "predictor": controls.choice("predictor", list(PREDICTORS), "Where the predictions come from"),
            "bet": controls.slider(
                "bet λσ²", 1.0, 0, 3, "The size λ of the bet, in units of 1/σ²", step=0.05, valid=None
            ),
            **assumption_controls("delta"),
            "theta1": controls.slider("θ₁", 0.5, -REACH, REACH, "The candidate", step=0.02),
            "theta2": controls.slider("θ₂", 0.3, -REACH, REACH, "The candidate", step=0.02),
            "repeated": controls.switch("always play a = 0", False, "One action, in place of random ones"),
            "seed": Stored(0),
        }

    def point(self, target: int | str, x: float, y: float) -> None:
        self.set(theta1=self.controls["theta1"].nearest(x), theta2=self.controls["theta2"].nearest(y))

    def draw(self, state: State) -> View:
        runs = state.predictor, state.repeated, state.seed
        all_features, _, _ = _runs(*runs)
        features = all_features[: state.t]
        theta = np.array([state.theta1, state.theta2])
        candidates = {"θ*": example.THETA, "θ": theta}
        wealths = {name: _wealth(*runs, state.bet, tuple(candidate)) for name, candidate in candidates.items()}
        table = [
            {
                "against": name,
                "‖Φ(θ−θ*)‖": np.linalg.norm(features @ (candidates[name] - example.THETA)),
                "median ln M": wealth.medians[state.t],
                "runs ever above 1/δ": f"{np.mean(wealth.highest[:, state.t] > -np.log(state.delta)):.1%}",
            }
            for name, wealth in wealths.items()
        ]
        note = f"Thick lines are medians of {RUNS:,} runs, which share their actions and differ in their noise."
        scene = martingale_scene(theta, features, wealths["θ*"], wealths["θ"], state.delta)
        warnings = [PEEKS] if state.predictor in UNPREDICTABLE else []
        return View(scene, table, [note], warnings)
