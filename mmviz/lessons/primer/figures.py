"""The primer's pictures. Their numbers come from the notebook's cells."""

from collections.abc import Mapping

import numpy as np

from mmviz.confidence.numerics.outline import circle
from mmviz.confidence.plumbing.inputs import Array
from mmviz.lessons.marks import Canvas, show
from mmviz.plots.panel import Panel
from mmviz.plots.scene import Scene
from mmviz.plots.sets import parameter_panel
from mmviz.plots.style import BLUE, GREEN, RED, Style

MAIN = Style(BLUE, width=3, size=13)
SECOND = Style(RED, dash="dash", width=3, symbol="diamond", size=13)
PATHS_SHOWN = 20


def plot_dice(totals: Array) -> Canvas:
    """Draw the `totals` of two dice, with a row for each face of the first, and their averages."""
    faces = np.arange(1, len(totals) + 1)
    panel = Panel("The total of two dice", "the first die, X", "the total, Z")
    panel.points(np.repeat(faces, totals.shape[1]), totals, "observation", "the 36 outcomes")
    panel.points(faces, totals.mean(axis=1), MAIN, "E[Z | X]").level(totals.mean(), SECOND, "E[Z]")
    alt = "Six columns of possible totals. Their averages rise with the first die, and the average of those is 7."
    return show(Scene(panel, alt=alt, height=400))


def plot_coin_games(wealths: Mapping[str, Array]) -> Canvas:
    """Draw, for each game, the first few paths of the wealth (players, rounds + 1), and the mean and median of all."""
    panels = []
    for title, paths in wealths.items():
        rounds = np.arange(paths.shape[1])
        panel = Panel(title, "toss t", "wealth", y_range=(0, 4))
        panel.line(rounds, paths[:PATHS_SHOWN], "faint", f"{PATHS_SHOWN} players")
        panel.line(rounds, paths.mean(axis=0), MAIN, "mean of all players")
        panels.append(panel.line(rounds, np.median(paths, axis=0), SECOND, "median"))
    alt = "Paths of wealth in two coin games. The mean stays at 1 in the fair game, and falls in the game with a fee."
    return show(Scene(*panels, alt=alt, height=400))


def plot_ellipsoid(root: Array) -> Canvas:
    """Draw the unit ellipsoid of the matrix whose square root is `root`, and the ball that `root` turns it into."""
    inverse = np.linalg.inv(root)
    axes = np.linalg.eigh(root).eigenvectors.T
    axes = axes * np.sign(axes[:, :1])  # so that each points to the right
    ends = (-1.2, 1.2)
    panels = []
    for title, letter, matrix in [("‖θ‖<sub>A</sub> ≤ 1", "θ", inverse), ("‖u‖ ≤ 1", "u", np.eye(2))]:
        labels = f"{letter}<sub>1</sub>", f"{letter}<sub>2</sub>"
        panel = Panel(title, *labels, x_range=ends, y_range=ends, equal=True).region(circle() @ matrix, MAIN)
        for axis, style in zip(axes, [Style(GREEN, width=4), SECOND], strict=True):
            name = f"eigenvalue {np.sum((root @ axis) ** 2):.3g}"
            x, y = matrix @ axis
            panel.line([0, x], [0, y], style, name)
        panels.append(panel)
    alt = "A tilted ellipse, shortest along the eigenvector with the larger eigenvalue, beside the unit circle."
    return show(Scene(*panels, alt=alt, height=420))


def plot_ridge(estimates: Mapping[str, Array], theta: Array) -> Canvas:
    """Draw each cloud of `estimates` (runs, 2) around the true `theta`, all on the same scale."""
    panels = []
    for name, cloud in estimates.items():
        panel = parameter_panel(title=name).include(*np.vstack(list(estimates.values())).T)
        panel.points(cloud[:, 0], cloud[:, 1], MAIN._replace(size=5, symbol="circle-open"), "estimates")
        panels.append(panel.points(theta[0], theta[1], "truth", "θ*"))
    alt = "Least-squares estimates scatter far in one direction. Ridge estimates scatter less, but lie nearer to zero."
    return show(Scene(*panels, alt=alt, height=450))
