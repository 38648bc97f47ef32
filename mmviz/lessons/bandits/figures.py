"""The figure of lesson 1 that has no controls."""

from collections.abc import Sequence

from mmviz.bandits import example
from mmviz.confidence.methods import Method
from mmviz.lessons.marks import Canvas, show
from mmviz.plots import sets
from mmviz.plots.scene import Scene
from mmviz.plots.study import Study


def plot_optimism(method: Method, rounds: example.Rounds, times: Sequence[int]) -> Canvas:
    """Draw the band after each of these `times` in a run of the running example, and the action played next."""
    panels = []
    for t in times:
        study = Study.of_example(rounds).first(t)
        region = study.fit(method)
        panel = sets.action_panel(study, f"t = {t}").include(y=[-1.5, 1.5])
        panel.band(study.positions, *region.interval(study.queries), "CMM", "LCB to UCB")
        sets.draw_data(panel, study)
        panels.append(panel.points(rounds.actions[t], region.ucb(rounds.features[t]), "choice", "plays next"))
    alt = "LinUCB's band for the mean reward at several rounds. It plays at the top, and the band narrows there."
    return show(Scene(*panels, alt=alt, height=400))
