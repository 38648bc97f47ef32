"""Play against LinUCB on a hidden θ*."""

from functools import lru_cache
from typing import Any, ClassVar, NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from mmviz.bandits import example
from mmviz.bandits.policies import LinUCB
from mmviz.bandits.problems import LinearBandit, Sphere
from mmviz.bandits.simulator import simulate
from mmviz.confidence.methods import CMM
from mmviz.confidence.plumbing import inputs
from mmviz.confidence.plumbing.inputs import Array
from mmviz.plots import sets
from mmviz.plots.panel import Panel
from mmviz.plots.scene import Scene
from mmviz.plots.style import GREY, RED, STYLES, Style
from mmviz.widgets import controls
from mmviz.widgets.controls import Control, Stored
from mmviz.widgets.explorer import Action, Explorer, State
from mmviz.widgets.view import View

HORIZON = 25
METHOD = CMM(example.SIGMA, example.B, example.DELTA, example.C)
# The presets replay a game of their own, so that they do not give away the first ones.
REPLAY: dict[str, Any] = {"seed": 100, "reveal": True}
TRIALS = 4
YOU = Style(RED, width=3, size=12)
RIVAL = STYLES["CMM"]._replace(dash="dash", symbol="square-open")
PLAUSIBLE = Style(GREY, width=0, fill=0.2)
REWARD_RANGE = (-2.0, 2.0)
ALT = (
    "A game against LinUCB. Left: the rewards of the actions played so far, against the action. Right: each "
    "player's total reward against the round or, once the truth is revealed, each player's regret."
)


class Score(NamedTuple):
    """One player's rounds so far."""

    actions: Array
    rewards: Array
    regret: Array
    """Cumulative, against the best action on the whole circle."""


class Game(NamedTuple):
    """One deal of the duel: the hidden θ*, the noise that both players get, and what LinUCB plays."""

    theta: Array
    noise: Array
    rival_actions: Array
    """LinUCB's, for the whole game. It never sees the other player's rounds."""

    def score(self, actions: ArrayLike) -> Score:
        """Give the rewards and the regret of a player who opens with these `actions`."""
        played = np.asarray(actions, float)
        means = example.phi(played) @ self.theta
        best_mean = np.hypot(*self.theta)
        return Score(played, rewards=means + self.noise[: len(played)], regret=np.cumsum(best_mean - means))

    def explore_then_commit(self, trials: int) -> Array:
        """Evenly spaced trials, and then the best action for their least-squares fit in every other round."""
        tried = self.score(np.linspace(-np.pi, np.pi, trials, endpoint=False))
        first, second = np.linalg.lstsq(example.phi(tried.actions), tried.rewards)[0]
        return np.r_[tried.actions, np.full(HORIZON - trials, np.arctan2(second, first))]


@lru_cache(maxsize=8)
def deal(seed: int) -> Game:
    """The game of this `seed`: θ* has length 1 and a random direction."""
    problem = LinearBandit(example.ARMS, Sphere(2), example.SIGMA)
    result = simulate(problem, {"rival": LinUCB(METHOD)}, HORIZON, repeats=1, seed=seed, progress=False)
    theta = result.theta["rival"][0]
    arms = result.actions["rival"][0]
    noise = result.rewards["rival"][0] - example.ARMS[arms] @ theta
    return Game(*map(inputs.read_only, (theta, noise, example.ACTIONS[arms])))


def duel_scene(yours: Score, rivals: Score, action: float, band: sets.Band | None, theta: Array | None) -> Scene:
    """Draw the board on which actions are played, beside the two players' running totals.

    `theta` is None while it is hidden. Regret is then hidden too, as it would give the mean rewards away.
    """
    grid = example.ACTIONS
    blank = np.full(len(grid), np.nan)
    board = Panel("Click to play an action", "action a", "reward", y_range=REWARD_RANGE, clickable=True)
    board.ticks("x", sets.ANGLE_TICKS).include(x=grid)
    lower, upper = band or (blank, blank)
    board.band(grid, lower, upper, PLAUSIBLE, "plausible mean rewards", showlegend=band is not None)
    board.upright(action, "guide", "slider's action")
    if theta is None and not len(yours.actions):
        board.text(-1.6, 1.25, ["Where is the peak?"])
    if theta is not None:
        board.line(grid, example.phi(grid) @ theta, "truth", "true mean reward")
        board.points(rivals.actions, rivals.rewards, RIVAL, "LinUCB", showlegend=False)
    board.points(yours.actions, yours.rewards, YOU, "you", showlegend=False)
    board.points(yours.actions[-1:], yours.rewards[-1:], YOU._replace(symbol="circle-open", size=22))

    if theta is None:
        race = Panel("Higher is better", "round t", "total reward", x_range=(0, HORIZON)).include(y=[0, 20])
    else:
        race = Panel("Lower is better", "round t", "regret", x_range=(0, HORIZON)).include(y=[0, 5])
    for name, score, style in [("you", yours, YOU), ("LinUCB", rivals, RIVAL)]:
        totals = np.r_[0, score.rewards.cumsum() if theta is None else score.regret]
        race.line(np.arange(len(totals)), totals, style, name)
    return Scene(board, race, alt=ALT)


def _checked_plays(value: ArrayLike, name: str) -> tuple[float, ...]:
    plays = inputs.finite(value, name)
    if plays.ndim != 1 or len(plays) > HORIZON or (abs(plays) > np.pi).any():
        raise ValueError(f"{name} must list at most {HORIZON} actions, each between −π and π")
    return tuple(plays.tolist())


class Duel(Explorer):
    """You and LinUCB each play 25 rounds on the circle, with the same hidden θ* and the same noise.

    Parameters
    ----------
    action : float
        The action that the button "Play a" plays.
    band : bool
        Show the mean rewards that your own rounds leave plausible.
    reveal : bool
        Show the truth, LinUCB's actions and the regret.
    plays : sequence of float
        Your actions so far, each between −π and π.
    seed : int
        Draws θ* and the noise.

    Notes
    -----
    The presets are "Never explore", "Only explore" and "Explore, then commit".

    Examples
    --------
    >>> explorer = mv.explorers.Duel(plays=[0.0, 1.5], band=True)
    """

    presets: ClassVar = {
        "Never explore": REPLAY | {"plays": (0.0,) * HORIZON},
        "Only explore": REPLAY | {"plays": np.linspace(-3, 3, HORIZON)},
        "Explore, then commit": REPLAY | {"plays": deal(REPLAY["seed"]).explore_then_commit(TRIALS).round(2)},
    }

    def make_controls(self) -> dict[str, Control]:
        return {
            "action": controls.slider("action a", 0.0, -3.14, 3.14, "The action that “Play a” plays", valid=None),
            "band": controls.switch("show my band", False, "The mean rewards that your own rounds leave plausible"),
            "reveal": controls.switch("reveal", False, "Show the truth, LinUCB's actions and the regret"),
            "plays": Stored((), _checked_plays),
            "seed": Stored(0),
        }

    def buttons(self) -> dict[str, Action]:
        return {
            "Play a": lambda: self.play(self.state.action),
            "New game": lambda: self.set(seed=self.state.seed + 1, plays=(), reveal=False),
        }

    def play(self, action: float) -> None:
        """Play `action` as your next round. The last round reveals the truth, and later ones are ignored."""
        plays = (*self.state.plays, action)
        if len(plays) <= HORIZON:
            self.set(plays=plays, action=action, reveal=self.state.reveal or len(plays) == HORIZON)

    def point(self, target: int | str, x: float, y: float) -> None:
        self.play(self.controls["action"].nearest(x))

    def draw(self, state: State) -> View:
        game = deal(state.seed)
        t = len(state.plays)
        yours = game.score(state.plays)
        rivals = game.score(game.rival_actions[:t])
        band = None
        warnings = []
        if state.band:
            region = METHOD.fit(example.phi(yours.actions), yours.rewards)
            band = sets.bands_of({"yours": region}, example.phi(example.ACTIONS))["yours"]
            if region.is_empty:
                warnings.append(f"No band: the noise was unusually large, as it may be in {METHOD.delta:.0%} of games.")
        table = []
        for name, score in [("you", yours), ("LinUCB", rivals)]:
            regret = score.regret[-1] if t else 0.0
            shown_regret = regret if state.reveal else "hidden"
            table.append({"player": name, "total reward": score.rewards.sum(), "regret": shown_regret})
        if t < HORIZON:
            notes = [f"Round {t + 1} of {HORIZON}. Click the left panel, or set the slider and press “Play a”."]
        else:
            notes = ["Game over. Press “New game” for a new θ*."]
        if t:
            notes.append(f"You played a = {yours.actions[-1]:.2f} and got {yours.rewards[-1]:.2f}.")
        if state.reveal:
            notes.append(f"The best action is a = {np.arctan2(game.theta[1], game.theta[0]):.2f}.")
        scene = duel_scene(yours, rivals, state.action, band, game.theta if state.reveal else None)
        return View(scene, table, notes, warnings)
