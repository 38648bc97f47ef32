"""The saved results of the tuning experiment."""

from collections.abc import Mapping
from typing import ClassVar

import numpy as np

from mmviz.confidence.plumbing.inputs import Array
from mmviz.lessons.tuning import saved
from mmviz.lessons.tuning.scoreboard import METHODS, Estimate, lead_error
from mmviz.plots.panel import Panel
from mmviz.plots.scene import Scene
from mmviz.plots.style import STYLES, styles_for
from mmviz.widgets import controls
from mmviz.widgets.controls import Control
from mmviz.widgets.explorer import Explorer, State
from mmviz.widgets.view import View

WINDOW = 25
RANDOM = {"Random search": STYLES["Uniform"]}


def trailing_mean(curves: Array, window: int) -> Array:
    """At each round, the mean of the last `window` rounds, or of all so far if there are fewer."""
    totals = np.cumsum(curves, axis=-1)
    rounds = np.arange(1, curves.shape[-1] + 1)
    earlier = np.where(rounds > window, np.roll(totals, window, axis=-1), 0)
    return (totals - earlier) / np.minimum(rounds, window)


def learning_panel(curves: Mapping[str, Array]) -> Panel:
    """From each method's test accuracies, (repeats, rounds)."""
    panel = Panel(f"Accuracy in the last {WINDOW} rounds", "round t", "test accuracy")
    styles = styles_for(list(curves)) | RANDOM
    for name in curves:
        mean = trailing_mean(curves[name], WINDOW).mean(axis=0)
        panel.line(np.arange(1, len(mean) + 1), mean, styles[name], name)
    return panel


def lead_panel(curves: Mapping[str, Array], method: str, rival: str, paired: bool) -> Panel:
    """`method`'s mean accuracy so far, less `rival`'s, in a band of two standard errors."""
    rounds = np.arange(1, curves[method].shape[1] + 1)
    first, second = (trailing_mean(curves[name], len(rounds)) for name in (method, rival))
    mean = (first - second).mean(axis=0)
    styles = styles_for(list(curves)) | RANDOM
    style = styles[method]
    panel = Panel(f"{method} − {rival}", "round t", "lead so far ± 2 standard errors").level(0, "guide")
    error = 2 * lead_error(first, second, paired)
    panel.band(rounds, mean - error, mean + error, style._replace(width=0, fill=0.22), fit=False)
    # The axes fit the unpaired band either way, so that the two can be compared. The first rounds would swamp them.
    reach = 2 * lead_error(first, second, paired=False)
    panel.include(rounds, np.r_[(mean - reach)[WINDOW:], (mean + reach)[WINDOW:]])
    return panel.line(rounds, mean, style, fit=False)


ALT = "Left: test accuracy against the round for six methods. Right: one method's lead over a rival, with its error."


class Tuning(Explorer):
    """Six methods tuning a support vector machine: learning curves, and any one's lead over any other.

    Parameters
    ----------
    dataset : {"raisin", "maternal", "banknotes", "maternal-leaky", "iris"}
    method, rival : {"CMM-UCB", "AMM-UCB", "OFUL", "IDS", "Freq-TS", "Random search"}
        The right panel has the method's lead over the rival.
    paired : bool
        Subtract within each repeat before taking the standard error.
    t : int
        The table covers rounds 1 to t.

    Notes
    -----
    The presets are "Ignore the pairing", "IDS against OFUL", "Against random search" and "Freq-TS's slow start".

    Examples
    --------
    >>> explorer = mv.explorers.Tuning(dataset="maternal", rival="Random search")
    """

    presets: ClassVar = {
        "Ignore the pairing": {"method": "AMM-UCB", "paired": False},
        "IDS against OFUL": {"method": "IDS"},
        "Against random search": {"rival": "Random search"},
        "Freq-TS's slow start": {"dataset": "banknotes", "method": "Freq-TS", "rival": "Random search"},
    }

    def make_controls(self) -> dict[str, Control]:
        rival = controls.choice("rival", METHODS, "The method that leads are measured from")
        rival.value = "OFUL"
        return {
            "dataset": controls.choice("data set", [(title, name) for name, title in saved.TITLES.items()]),
            "method": controls.choice("method", METHODS, "The method whose lead is drawn on the right"),
            "rival": rival,
            "paired": controls.switch("paired errors", True, "Subtract within each repeat before taking the error"),
            "t": controls.counter("round t", saved.ROUNDS, 1, saved.ROUNDS, "The table covers rounds 1 to t"),
        }

    def draw(self, state: State) -> View:
        curves = saved.results(state.dataset).curves
        panels = learning_panel(curves), lead_panel(curves, state.method, state.rival, state.paired)
        scene = Scene(*(panel.upright(state.t, "guide") for panel in panels), alt=ALT)

        means = {name: each[:, : state.t].mean(axis=1) for name, each in curves.items()}
        rival = means[state.rival]
        table = []
        for name, own in means.items():
            lead = Estimate(float(np.mean(own - rival)), float(lead_error(own, rival, state.paired)))
            table.append(
                {
                    "method": name,
                    "mean accuracy": f"{Estimate.of(own)}",
                    f"lead over {state.rival}": "–" if name == state.rival else f"{lead:+.3f}".replace("-", "−"),
                    "the talk": saved.talk(state.dataset, name),
                }
            )
        if state.method == state.rival:
            contest = "Choose a rival other than the method."
        else:
            wins = np.sum(means[state.method] > rival)
            contest = (
                f"Over rounds 1 to {state.t}, {state.method} beats {state.rival} in {wins} of {len(rival)} repeats."
            )
        notes = [
            contest,
            "The table's ± is one standard error. The talk's figures are for a whole run, with unknown settings.",
        ]
        return View(scene, table, notes)
