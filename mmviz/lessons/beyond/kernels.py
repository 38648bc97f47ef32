"""Kernel CMM and OFUL beside a Gaussian-process posterior, and the running intersection of CMM's bands."""

import math
from collections.abc import Callable
from functools import partial
from typing import ClassVar

import numpy as np

from mmviz.bandits.progress import finish
from mmviz.confidence.kernels import RBF, Matern
from mmviz.confidence.methods import CMM
from mmviz.confidence.plumbing.inputs import Array
from mmviz.data.diagnosis import refutation
from mmviz.lessons.beyond import bumps
from mmviz.lessons.beyond.kernel_bands import GP, RUNNING, embed, history, three_bands
from mmviz.lessons.marks import empty_bands
from mmviz.lessons.pacing import Paced
from mmviz.plots import sets
from mmviz.plots.panel import Panel
from mmviz.plots.scene import Scene
from mmviz.plots.study import Study
from mmviz.plots.style import GREEN, RED, STYLES, Style, plain
from mmviz.widgets import controls, remarks
from mmviz.widgets.controls import Control, Stored
from mmviz.widgets.data_explorer import DataExplorer
from mmviz.widgets.explorer import State
from mmviz.widgets.view import View

KERNELS: dict[str, Callable[[float], RBF | Matern]] = {
    "RBF": RBF,
    "Matérn 5/2": partial(Matern, nu=2.5),
    "Matérn 3/2": partial(Matern, nu=1.5),
    "Matérn 1/2": partial(Matern, nu=0.5),
}
MOST_ROUNDS = 1_000
MOST_FITS = 100
ROOM_FOR_OFUL = 0.4  # the axis reaches this share of CMM's width beyond each side of its band
LOOKS = {
    "OFUL": STYLES["OFUL"],
    "CMM": STYLES["CMM"]._replace(fill=0.15),
    GP: Style(GREEN, width=1, fill=0.3),
    RUNNING: Style(RED, width=2, fill=0),
}
TRUTH = "true mean reward"
BANDS_ALT = "The kernel bands of CMM and OFUL and the band of a Gaussian-process posterior, with the observations."
HISTORY_ALT = (
    "Left: kernel CMM's band and its running intersection, with the observations. Right: at one action, CMM's bounds "
    "move both ways from round to round, while the running intersection keeps the best of them."
)


class Kernels(DataExplorer, Paced):
    """Bands from a kernel, with c = B²: CMM's and OFUL's beside a Gaussian process's, or CMM's over the rounds.

    The presets are "Few data", "Rougher kernel", "Too smooth", "Over time" and "Left, then right".

    Parameters
    ----------
    features, rewards, feature_map : optional
        Your own rounds, of which the first 1,000 are used. The features are the kernel's points. The default is an
        example whose mean reward is a sum of four bumps.
    sigma, B, delta : float
        The methods' settings. B bounds the norm of the mean reward in the kernel's space.
    action : float
        The action in the table, and in the view over the rounds.
    kernel : {"RBF", "Matérn 5/2", "Matérn 3/2", "Matérn 1/2"}
        From the smoothest to the roughest.
    length_scale : float
        The kernel's ℓ.
    running : bool
        Show the running intersection of CMM's bands. Your rounds must then be in the order they arrived.
    t : int
        The number of rounds seen.
    moving_on : bool
        In the example, play negative actions for 40 rounds and positive ones after that.
    seed : int
        Draws the example's noise.

    Examples
    --------
    >>> [row["band"] for row in mv.explorers.Kernels(kernel="Matérn 3/2", B=3.0).view.table]
    ['CMM', 'OFUL', 'GP posterior']
    """

    presets: ClassVar = {
        "Few data": {"t": 6},
        "Rougher kernel": {"kernel": "Matérn 3/2", "length_scale": 0.8, "B": 2.5},
        "Too smooth": {"length_scale": 2.0},
        "Over time": {"running": True, "t": 100},
        "Left, then right": {"running": True, "t": 100, "moving_on": True},
    }

    how_to_choose: ClassVar = DataExplorer.how_to_choose | {
        "B": "B bounds the reward curve's norm. That is at least its greatest height, and more if it turns sharply."
    }

    def make_controls(self) -> dict[str, Control]:
        t = self.round_control(60)
        t.value = min(t.value, MOST_ROUNDS)
        t.max = min(t.max, MOST_ROUNDS)
        length = _spread(self.log) if self.log else bumps.WIDTH
        return {
            **self.assumptions("sigma", "B", "delta", B=bumps.B),
            "action": self.action_control(-2.6, "The action in the table, and in the view over time"),
            "kernel": controls.choice("kernel", list(KERNELS), "From the smoothest to the roughest"),
            "length_scale": controls.log_slider("length ℓ", length, length / 10, length * 10, "The length scale"),
            "t": t,
            "running": controls.switch(RUNNING, False, "Keep the best of CMM's bounds from all the rounds so far"),
            **self.example_only({"moving_on": Stored(False), "seed": Stored(0)}),
        }

    def point(self, target: int | str, x: float, y: float) -> None:
        self.set(action=self.controls["action"].nearest(x))

    def refutation(self, state: State, study: Study) -> dict[str, str]:
        return refutation(embed(study, *_settings(state)).summary, None, state.sigma, state.B)

    def example(self, state: State) -> Study:
        return bumps.study(state.t, state.seed, state.moving_on)

    def draw(self, state: State) -> View:
        study = self.study(state)
        kernel, method = _settings(state)
        truth = None if self.log else bumps.mean_reward(study.positions)
        chosen = int(abs(study.positions - state.action).argmin())
        notes, warnings = _log_remarks(self.log) if self.log else _example_remarks(state, kernel)
        if state.running:
            # All the rounds are fitted once, so that moving t or the action costs only one more fit.
            end = State(**vars(state) | {"t": self.controls["t"].max, "action": None})
            rounds = range(0, end.t + 1, math.ceil(end.t / MOST_FITS))
            past = self.recall(tuple(vars(end).values()), lambda: history(self.study(end), kernel, method, rounds))
            past = past.ending(finish(history(study, kernel, method, [state.t])))
            by_round = {"CMM": past.bands, RUNNING: past.intersections()}
            bands = {name: each_round[-1] for name, each_round in by_round.items()}
            left = _bands_panel(study, bands, truth, clickable=True)
            left.upright(study.positions[chosen], "guide", "chosen action")
            scene = Scene(left, _history_panel(study, past.rounds, by_round, truth, chosen), alt=HISTORY_ALT)
            warnings += past.warnings()
            note = "Click the left panel to choose the action."
            if rounds.step > 1:
                note += f" The intersection uses one round in {rounds.step}, and the present one."
        else:
            bands = three_bands(embed(study, kernel, method), method)
            scene = Scene(_bands_panel(study, bands, truth), alt=BANDS_ALT)
            note = "The GP's band is for one action and one round at a time."
        table = [_row(name, band, truth, chosen) for name, band in bands.items()]
        return View(scene, table, [*notes, note], warnings + empty_bands(bands))


def _settings(state: State) -> tuple[RBF | Matern, CMM]:
    """The kernel, and the method to use in its feature space."""
    return KERNELS[state.kernel](state.length_scale), CMM(state.sigma, state.B, state.delta, c=state.B**2)


def _spread(log: Study) -> float:
    """A first length scale, which the rewards play no part in."""
    spread = log.features.var(axis=0).sum() ** 0.5
    to_one_digit = float(f"{spread:.1g}")
    return to_one_digit or 1.0


def _example_remarks(state: State, kernel: RBF | Matern) -> tuple[list[str], list[str]]:
    """Write the example's notes and warnings, which say whether B covers the truth's norm for this kernel."""
    norm = bumps.norm(kernel)
    warnings = remarks.broken_assumptions(state, theta=0)
    size = f"For this kernel the truth has norm {norm:.3g}".replace("inf", "∞")
    if norm > state.B:
        return [], [f"{size}, above B = {state.B:.3g}: no band has a guarantee.", *warnings]
    return [f"{size}, within B = {state.B:.3g}."], warnings


def _log_remarks(log: Study) -> tuple[list[str], list[str]]:
    """Write the notes and warnings for a user's own rounds."""
    notes = ["Choose the kernel and its length scale, like σ and B, without these rewards."]
    warnings = []
    if len(log) > MOST_ROUNDS:
        warnings.append(f"A kernel costs O(t³), so only the first {MOST_ROUNDS:,} rounds are used.")
    return notes, warnings


def _row(name: str, band: Array, truth: Array | None, chosen: int) -> dict[str, object]:
    lower, upper = band
    row = {"band": name, "mean width": np.mean(upper - lower), "at the action": upper[chosen] - lower[chosen]}
    return row if truth is None else row | {"holds the whole curve": np.all((lower <= truth) & (truth <= upper))}


def _bands_panel(study: Study, bands: dict[str, Array], truth: Array | None, clickable: bool = False) -> Panel:
    panel = sets.action_panel(study, "Kernel bands", clickable)
    for name, look in LOOKS.items():
        if name in bands:
            # OFUL's band can be ten times as wide as the rest, so it may leave the frame.
            lower, upper = bands[name]
            panel.band(study.positions, lower, upper, look, name, fit=name != "OFUL")
    if "OFUL" in bands:
        lower, upper = bands["CMM"]
        margin = ROOM_FOR_OFUL * (upper - lower)
        panel.include(y=[lower - margin, upper + margin])
    if truth is not None:
        panel.line(study.positions, truth, "truth", TRUTH).include(y=np.array([-2.0, 2.0]))
    return sets.draw_data(panel, study)


def _history_panel(study: Study, rounds: Array, by_round: dict[str, Array], truth: Array | None, chosen: int) -> Panel:
    """Draw the bounds at the chosen action against the round. Each entry of `by_round` is (rounds, 2, actions)."""
    panel = Panel("At the chosen action", "round t", plain(study.reward_name))
    for name, each_round in by_round.items():
        lower, upper = each_round[:, :, chosen].T
        panel.band(rounds, lower, upper, LOOKS[name]._replace(fill=0), name)
    if truth is not None:
        panel.level(truth[chosen], "truth", TRUTH)
    return panel.include(x=[0, 1])
