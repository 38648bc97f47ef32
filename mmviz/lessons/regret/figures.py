"""The figure of lesson 7 that has no controls."""

from collections.abc import Mapping

import numpy as np

from mmviz.confidence.plumbing.inputs import Array
from mmviz.lessons.marks import Canvas, show
from mmviz.plots.panel import Panel
from mmviz.plots.scene import Scene
from mmviz.plots.style import GREEN, GREY, INK, RED, SKY, STYLES, Style


def plot_proof(chain: Mapping[str, Array], potential: Array, first_limit: Array, second_limit: Array) -> Canvas:
    """Draw what each step of the regret proof gives away on one run.

    `chain` holds the regret, and its bound after each of the three steps. The elliptical `potential` is drawn under the
    limits that Lemmas 7.2 and 7.3 set.
    """
    rounds = np.arange(1, len(potential) + 1)
    steps = Panel("What each step gives away", "horizon T", "regret and its bounds")
    looks = STYLES["CMM"], Style(SKY), Style(GREEN, "dashdot"), Style(RED, "dash")
    for (name, totals), style in zip(chain.items(), looks, strict=True):
        steps.line(rounds, totals, style, name)
    budget = Panel("The two lemmas", "horizon T", "potential (solid) and its bounds").include(y=[0])
    budget.line(rounds, potential, Style(INK))
    budget.line(rounds, first_limit, Style(INK, "dash", 2), "Lemma 7.2")
    budget.line(rounds, second_limit, Style(GREY, "dot"), "Lemma 7.3")
    alt = (
        "Left: one run's regret lies far below the sum of its widths, which lies below the two regret bounds. "
        "Right: the elliptical potential grows like a logarithm, under the limits set by the two lemmas."
    )
    return show(Scene(steps, budget, alt=alt))
