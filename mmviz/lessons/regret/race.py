"""Eight policies play the running example, round by round."""

import math
from typing import ClassVar, cast

import numpy as np

from mmviz.bandits import example
from mmviz.bandits.problems import LinearBandit
from mmviz.bandits.results import Results
from mmviz.bandits.simulator import simulation
from mmviz.confidence.methods import Method
from mmviz.confidence.sets import ConfidenceSet
from mmviz.lessons.lineup import UCB_NAMES, lineup
from mmviz.lessons.pacing import Paced
from mmviz.lessons.versus_oful.bands import draw_small_data
from mmviz.plots import sets
from mmviz.plots.panel import Panel
from mmviz.plots.scene import Scene
from mmviz.plots.study import Study
from mmviz.plots.style import INK, STYLES, Style
from mmviz.widgets import controls, remarks
from mmviz.widgets.assumptions import assumption_controls
from mmviz.widgets.controls import Control, Stored
from mmviz.widgets.explorer import State
from mmviz.widgets.view import View

ROUNDS = 100
PROBLEM = LinearBandit(example.ARMS, example.THETA, example.SIGMA)
RIGHT_PANELS = {
    "band": "the band of the policy being followed, with the rewards that it has seen and its next action",
    "losses": "the loss of the policy being followed in each round, and the width of its band at the action played",
    "sets": "the policies' confidence sets about the true parameter, each from its own rounds",
}
OWN_ROUNDS = "Each policy has played its own rounds, so no set need lie inside another."
UNTIED = "α is not σ²/c, so AMM's set need not be smaller than OFUL's, even on the same rounds."


class Race(Paced):
    """One run of eight policies, all with the same noise. The sliders change what they assume, not the problem.

    The presets are "From the start", "Loss and width", "No exploration", "Loose B" (which holds c and α fixed),
    "Loose B, default c" and "σ far too small".

    Parameters
    ----------
    sigma, B, delta, c, alpha : float
        What the policies assume.
    tied : bool
        Whether α follows σ²/c.
    t : int
        How many rounds have been played.
    follow : str
        The policy in the right panel, by its name in the legend.
    show : {"band", "losses", "sets"}
        What the right panel shows.
    seed : int
        Draws the noise.

    Examples
    --------
    >>> explorer = mv.explorers.Race(follow="OFUL", show="sets")
    >>> explorer.view.table[1]["OFUL"]
    'no'
    """

    presets: ClassVar = {
        "From the start": {"t": 0},
        "Loss and width": {"t": ROUNDS, "show": "losses"},
        "No exploration": {"t": ROUNDS, "follow": "Greedy", "show": "losses"},
        "Loose B": {"B": 10.0, "t": ROUNDS, "follow": "OFUL"},
        "Loose B, default c": {"B": 10.0, "c": 10.0**2 / 2, "t": ROUNDS, "follow": "OFUL"},
        "σ far too small": {"sigma": 0.03, "t": ROUNDS},
    }

    def make_controls(self) -> dict[str, Control]:
        names = list(lineup(example.SIGMA, example.B, example.DELTA, example.C))
        return assumption_controls() | {
            "t": controls.counter("round t", 60, 0, ROUNDS, "How many rounds have been played"),
            "follow": controls.choice("follow", names, "The policy in the right panel"),
            "show": controls.choice("show", list(RIGHT_PANELS), "What the right panel shows"),
            "seed": Stored(0),
        }

    def draw(self, state: State) -> View:
        settings = (state.sigma, state.B, state.delta, state.c, state.alpha)
        t = state.t
        followed = state.follow
        # One round more than the slider reaches, so that there is always a next action.
        result = self.recall(
            (settings, state.seed), lambda: simulation(PROBLEM, lineup(*settings), ROUNDS + 1, 1, state.seed)
        )
        studies = {name: _rounds_of(result, name).first(t) for name in (*UCB_NAMES, followed)}
        regions = {name: study.fit(cast(Method, result.policies[name].method)) for name, study in studies.items()}
        if state.show == "band":
            right = _band(studies[followed], regions[followed], followed, int(result.actions[followed][0, t]))
        elif state.show == "losses":
            right = _losses(result, followed, t)
        else:
            right = _sets(regions, followed)
        alt = f"Left: every policy's regret against the round, in one run. Right: {RIGHT_PANELS[state.show]}."

        regrets = {name: regret[0, t - 1] if t else 0.0 for name, regret in result.regret.items()}
        misses = {name: f"t = {miss[0]:.0f}" if miss[0] <= t else "no" for name, miss in result.first_miss.items()}
        table: list[dict[str, object]] = [{"": "regret", **regrets}, {"": "missed θ*", **misses}]
        notes = []
        if followed not in UCB_NAMES:
            notes.append(f"{followed}'s set and band are OFUL's, on its own rounds.")
        if state.show == "sets":
            notes.append(OWN_ROUNDS)
        warnings = remarks.broken_assumptions(state)
        if not math.isclose(state.alpha, state.sigma**2 / state.c):
            warnings.append(UNTIED)
        is_empty = {name: region.is_empty for name, region in regions.items()}
        warnings += remarks.empty(is_empty, "Meanwhile it plays by AMM at α = σ²/c.")
        return View(Scene(_regrets(result, followed, t), right, alt=alt), table, notes, warnings)


def _rounds_of(result: Results, name: str) -> Study:
    arms = result.actions[name][0]
    return Study.of_example(example.Rounds(example.ACTIONS[arms], example.ARMS[arms], result.rewards[name][0]))


def _look(name: str, followed: str) -> Style:
    return STYLES[name]._replace(width=4, fill=0.2) if name == followed else STYLES[name]._replace(width=2, fill=0)


def _regrets(result: Results, followed: str, t: int) -> Panel:
    # Scaled to the leaders, whose gaps are small, so the worst policies leave through the top.
    finals = {name: regret[0, -1] for name, regret in result.regret.items()}
    ceiling = max(2 * np.median(list(finals.values())), *(finals[name] for name in (*UCB_NAMES, followed)))
    panel = Panel("The race", "round t", "regret").include([0, ROUNDS], [0, ceiling])
    for name, regret in result.regret.items():
        panel.line(np.arange(t + 1), np.r_[0, regret[0, :t]], _look(name, followed), name, fit=False)
    return panel


def _band(study: Study, region: ConfidenceSet, followed: str, next_arm: int) -> Panel:
    lower, upper = sets.bands_of({followed: region}, study.queries)[followed]
    panel = sets.action_panel(study, f"{followed}'s band").include(y=[-2, 2])
    panel.band(study.positions, lower, upper, STYLES[followed]._replace(fill=0.2), followed, showlegend=False)
    draw_small_data(panel, study)
    panel.upright(study.positions[next_arm], "choice", "next action", showlegend=False)
    return panel.points(study.positions[next_arm], upper[next_arm], "choice", "next action")


def _losses(result: Results, followed: str, t: int) -> Panel:
    losses = np.diff(result.regret[followed][0], prepend=0)
    widths = result.width[followed][0]
    rounds = np.arange(1, t + 1)
    panel = Panel(f"{followed}'s losses and widths", "round t", "loss (dots), width (line)")
    # The first widths are enormous, and must not set the scale.
    panel.include([0, ROUNDS], np.r_[0, losses, 1.5 * widths[ROUNDS // 10 :]])
    panel.add({"mode": "markers", "marker": {"color": INK, "size": 5}}, rounds, losses[:t])
    return panel.line(rounds, widths[:t], Style(INK, width=1.5), fit=False)


def _sets(regions: dict[str, ConfidenceSet], followed: str) -> Panel:
    panel = sets.parameter_panel(title="Each policy's own set").include([0, 1.25], [0, 1.25])
    for name, region in regions.items():
        panel.region(region.outline().points, _look(name, followed), name, showlegend=False)
    return panel.points(example.THETA[0], example.THETA[1], "truth", "θ*")
