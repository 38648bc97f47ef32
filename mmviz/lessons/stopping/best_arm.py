"""An A/B/n test on the running example, which ends when one arm is certainly the best."""

from collections.abc import Mapping, Sequence
from typing import ClassVar, NamedTuple

import numpy as np

from mmviz.bandits import example
from mmviz.bandits.progress import Steps
from mmviz.confidence.methods import Method, ucb_methods
from mmviz.confidence.plumbing.inputs import Array, Indices
from mmviz.confidence.sets import ConfidenceSet
from mmviz.lessons.lineup import UCB_NAMES
from mmviz.lessons.marks import Canvas, show
from mmviz.lessons.pacing import Paced
from mmviz.plots.panel import Panel
from mmviz.plots.scene import Scene
from mmviz.plots.style import GREEN, INK, STYLES, Style
from mmviz.widgets import controls
from mmviz.widgets.assumptions import assumption_controls
from mmviz.widgets.controls import Control, Stored
from mmviz.widgets.explorer import State
from mmviz.widgets.view import View

HUES = np.array([0.0, 0.6, 1.4, 2.4])
ROUNDS = 600
RULES = {"differences": Style(GREEN), "separate intervals": Style(INK, "dot", 2)}
VIEW = (-0.6, 1.55)  # of both axes in the plane of θ
BORDER_LENGTH = 5  # long enough to leave the view
LABEL_RADIUS = 1.42
LABEL_PULL = 3.5  # pulls a wedge's label towards the origin on the negative sides, where the view is short
TIE_DIGITS = 9  # bounds are rounded, so that rounding error does not decide between those that the ball alone sets


class Record(NamedTuple):
    """Each round of a test. A rule's margin is its lower bound on the leader's lead; it is NaN for an empty set."""

    played: Indices
    rewards: Array
    margins: dict[str, Array]
    leaders: dict[str, Indices]

    def end(self, rule: str, tolerance: float = 0.0) -> int | None:
        """The first round after which the rule names a winner."""
        ended = np.flatnonzero(self.margins[rule] > -tolerance)
        return int(ended[0]) + 1 if len(ended) else None


def run_test(method: Method, arms: Array, sampling: str, seed: int, rounds: int = ROUNDS) -> Steps[Record]:
    """Play on past the end, so that both rules can be read from one run."""
    noise = example.noise(rounds, seed)
    played = np.arange(rounds) % len(arms)  # in turn, unless the sampling overwrites it
    rewards = np.empty(rounds)
    margins = {rule: np.full(rounds, np.nan) for rule in RULES}
    leaders = {rule: np.zeros(rounds, dtype=np.intp) for rule in RULES}
    for t in range(1, rounds + 1):
        rewards[t - 1] = arms[played[t - 1]] @ example.THETA + noise[t - 1]
        features = arms[played[:t]]
        region = method.fit(features, rewards[:t])
        yield t / rounds
        if region.is_empty:
            continue

        leads, upper = _lead_bounds(region, arms)
        for rule in RULES:
            arms_margins = leads[rule].min(axis=1)
            margins[rule][t - 1] = arms_margins.max()
            leaders[rule][t - 1] = arms_margins.argmax()

        may_choose = len(arms) <= t < rounds  # each arm is played once first
        if may_choose and sampling == "largest UCB":
            played[t] = upper.argmax()
        elif may_choose and sampling == "most informative":
            leader = leaders["differences"][t - 1]
            rival = leads["differences"][leader].argmin()
            A = features.T @ features + method.regulariser(2) * np.eye(2)
            played[t] = _most_informative(arms, A, arms[leader] - arms[rival])
    return Record(played, rewards, margins, leaders)


def _lead_bounds(region: ConfidenceSet, arms: Array) -> tuple[dict[str, Array], Array]:
    """Tabulate each rule's lower bound on the lead of arm i over arm j. Also returns each arm's UCB."""
    count = len(arms)
    differences = (arms[:, None] - arms).reshape(count * count, -1)
    bounds = region.lcb(np.vstack([arms, -arms, differences])).round(TIE_DIGITS)  # one call is quicker than three
    lower, negated_upper, direct = np.split(bounds, [count, 2 * count])
    upper = -negated_upper
    leads = {"differences": direct.reshape(count, count), "separate intervals": lower[:, None] - upper}
    for table in leads.values():
        np.fill_diagonal(table, np.inf)  # an arm is not its own rival
    return leads, upper


def _most_informative(arms: Array, A: Array, x: Array) -> np.intp:
    """The arm that lowers xᵀA⁻¹x the most, by the Sherman–Morrison formula."""
    solved = arms @ np.linalg.inv(A)
    drops = (solved @ x) ** 2 / (1 + np.vecdot(solved, arms))
    return np.argmax(drops)


def wedge_panel(title: str, hues: Array, region: ConfidenceSet, name: str) -> Panel:
    """The plane of θ, cut into the wedges in which each arm is the best. `hues` rise, and span less than a turn."""
    panel = Panel(title, "θ<sub>1</sub>", "θ<sub>2</sub>", x_range=VIEW, y_range=VIEW, equal=True)
    next_hues = np.append(hues[1:], hues[0] + 2 * np.pi)
    borders = (hues + next_hues) / 2
    across, up = (np.outer(part, [0, BORDER_LENGTH]) for part in example.phi(borders).T)
    panel.line(across, up, STYLES["guide"]._replace(dash="solid"))

    previous_borders = np.append(borders[-1] - 2 * np.pi, borders[:-1])
    middles = example.phi((borders + previous_borders) / 2)
    pull = np.maximum(1, -LABEL_PULL * middles.min(axis=1, keepdims=True))
    places = middles * LABEL_RADIUS / pull
    panel.text(places[:, 0], places[:, 1], [f"<b>arm {arm}</b>" for arm in range(len(hues))])
    panel.region(region.outline().points, STYLES[name]._replace(fill=0.25), "confidence set")
    return panel.points(example.THETA[0], example.THETA[1], "truth", "θ*")


def plot_wedges(hues: Array, regions: Mapping[int, ConfidenceSet]) -> Canvas:
    """CMM's set after each number of rounds, among the wedges."""
    panels = [wedge_panel(f"After {t} rounds", hues, region, "CMM") for t, region in regions.items()]
    return show(
        Scene(*panels, alt="Four wedges, one for each arm. The set first overlaps several, and later lies in one.")
    )


def plot_intervals(intervals: Mapping[str, tuple[Sequence[str], Array, Array, Array]]) -> Canvas:
    """The arms' panel and then the leads', each from its intervals' labels, their two ends, and the true values."""
    axes = [("arm", "mean reward"), ("arms compared", "difference in mean reward")]
    panels = []
    for (title, (labels, lower, upper, truth)), (across, up) in zip(intervals.items(), axes, strict=True):
        places = np.arange(len(labels))
        panel = Panel(title, across, up, x_range=(-0.5, len(labels) - 0.5), y_range=(-0.7, 1.7))
        ends = np.column_stack([lower, upper])
        panel.level(0, "guide").line(places[:, None], ends, STYLES["CMM"]._replace(width=9), "CMM's interval")
        panel.points(places, truth, STYLES["truth"]._replace(size=14), "true value")
        panels.append(panel.ticks("x", dict(enumerate(labels))))
    alt = "Left: the arms' intervals overlap. Right: the intervals for arm 1's lead over each rival are all above zero."
    return show(Scene(*panels, alt=alt))


ALT = (
    "Left: the confidence set among the wedges in which each arm is best. "
    "Right: two stopping rules' margins against the round; a rule ends the test when its margin passes the line."
)
SAMPLING = ("in turn", "largest UCB", "most informative")


class Stopping(Paced):
    """An A/B/n test of four arms: when is the best one certain?

    Parameters
    ----------
    method : {"CMM", "AMM", "OFUL"}
    sampling : {"in turn", "largest UCB", "most informative"}
        How each round's arm is chosen.
    hue : float
        Arm 0's action. At 0.6 it is the same as arm 1, the best.
    tolerance : float
        Stop once the leader is certainly within this much of the best.
    delta : float
    t, seed : int
        The round that is shown, and the seed of the noise.

    Notes
    -----
    The presets are "Play the largest UCB", "Play to learn", "A near tie" and "Good enough".

    Examples
    --------
    >>> explorer = mv.explorers.Stopping(sampling="most informative")
    """

    presets: ClassVar = {
        "Play the largest UCB": {"sampling": "largest UCB", "t": ROUNDS},
        "Play to learn": {"sampling": "most informative", "t": 22},
        "A near tie": {"hue": 0.55, "t": ROUNDS},
        "Good enough": {"hue": 0.55, "tolerance": 0.05, "t": 20},
    }

    def make_controls(self) -> dict[str, Control]:
        return {
            "method": controls.choice("method", UCB_NAMES, "The confidence set"),
            "sampling": controls.choice("sampling", SAMPLING, "How each round's arm is chosen"),
            "hue": controls.slider("hue of arm 0", 0.0, -0.6, 0.6, "At 0.6 it is the same as arm 1", valid=None),
            "tolerance": controls.slider(
                "tolerance ξ", 0.0, 0.0, 0.2, "A winner this close to the best will do", 0.005, valid=None
            ),
            **assumption_controls("delta"),
            "t": controls.counter("round t", 60, 1, ROUNDS),
            "seed": Stored(0),
        }

    def draw(self, state: State) -> View:
        hues = np.append(state.hue, HUES[1:])
        arms = example.phi(hues)
        method = ucb_methods(example.SIGMA, example.B, state.delta, example.C)[state.method]
        key = state.method, state.sampling, state.hue, state.delta, state.seed
        record = self.recall(key, lambda: run_test(method, arms, state.sampling, state.seed))
        region = method.fit(arms[record.played[: state.t]], record.rewards[: state.t])

        margins = Panel(
            "The leader's margin", "round t", "margin", x_range=(1, ROUNDS), y_range=(-0.8, 0.4), x_log=True
        )
        means = arms @ example.THETA
        gaps = means.max() - means
        table = []
        for rule, style in RULES.items():
            margins.line(np.arange(1, ROUNDS + 1), record.margins[rule], style, rule)
            end = record.end(rule, state.tolerance)
            table.append(
                {
                    "rule": rule,
                    "ends in round": end or f"not by {ROUNDS}",
                    "winner": f"arm {record.leaders[rule][end - 1]}" if end else "–",
                    "regret by then": float(gaps[record.played[:end]].sum()),
                }
            )
        margins.level(-state.tolerance, "threshold", "stop above").upright(state.t, "faint")
        margins.ticks("x", {rounds: str(rounds) for rounds in (1, 3, 10, 30, 100, 300)})
        plays = ", ".join(map(str, np.bincount(record.played[: state.t], minlength=len(arms))))
        notes = [f"Plays of arms 0 to 3 so far: {plays}. Arm 1 leads arm 0 by {gaps[0] - gaps[1]:.3f}."]
        warnings = ["The set is empty: this run is one of the share δ that may miss θ*."] if region.is_empty else []
        scene = Scene(wedge_panel("Which arm is best?", hues, region, state.method), margins, alt=ALT)
        return View(scene, table, notes, warnings)
