"""13. Knowing when to stop."""

from mmviz.lessons.stopping.best_arm import Stopping, plot_intervals, plot_wedges
from mmviz.lessons.stopping.checks import check
from mmviz.lessons.stopping.dose import SafeDose
from mmviz.lessons.stopping.planning import plot_designs

__all__ = ["check", "plot_designs", "plot_intervals", "plot_wedges"]

EXPLORERS = {Stopping: "When to stop an A/B/n test", SafeDose: "A safe dose"}
