"""The figures of lesson 6 that have no controls."""

import numpy as np

from mmviz.lessons.marks import Canvas, show
from mmviz.plots.panel import Panel
from mmviz.plots.scene import Scene
from mmviz.plots.style import ORANGE, PURPLE, STYLES, Style


def plot_cross_term(p: float, q: float) -> Canvas:
    """Draw √(p+q) against √p + √q: as the sides of a right triangle, and squared, as areas."""
    wide, tall = p**0.5, q**0.5
    side = wide + tall
    reach = 0.55 * max(wide, tall)
    across = (wide / 2 - reach, wide / 2 + reach + 0.2 * reach)  # with space for the label on the right
    up = (tall / 2 - reach, tall / 2 + reach)
    lengths = Panel("The radii", "", "", x_range=across, y_range=up, equal=True)
    ends = (-0.03 * side, 1.03 * side)
    areas = Panel("Their squares", "", "", x_range=ends, y_range=ends, equal=True)
    for axis in [*lengths.axes.values(), *areas.axes.values()]:
        axis["visible"] = False
    lengths.line([0, wide, wide], [0, 0, tall], STYLES["OFUL"]._replace(width=4), f"OFUL: √p + √q = {side:.2f}")
    lengths.line([0, wide], [0, tall], STYLES["AMM"]._replace(width=4), f"AMM: √(p + q) = {(p + q) ** 0.5:.2f}")
    labels_across = [wide / 2, wide + 0.06 * side, wide / 2 - 0.05 * side]
    labels_up = [-0.05 * side, tall / 2, tall / 2 + 0.05 * side]
    lengths.text(labels_across, labels_up, ["√p", "√q", "√(p + q)"])

    both = Style(ORANGE, width=1.5, fill=0.3)
    cross = Style(PURPLE, width=1.5, fill=0.3)
    first, second = (0, wide), (wide, side)
    for (left, right), (bottom, top), style, name, label in [
        (first, first, both, "in both", "p"),
        (second, second, both, "in both", "q"),
        (first, second, cross, "in OFUL's alone", "√(pq)"),
        (second, first, cross, "in OFUL's alone", "√(pq)"),
    ]:
        areas.region(np.array([[left, right, right, left, left], [bottom, bottom, top, top, bottom]]).T, style, name)
        areas.text([(left + right) / 2], [(bottom + top) / 2], [label])
    alt = (
        "Left: AMM's radius is the hypotenuse of a right triangle, and OFUL's is the sum of the other two sides. "
        "Right: OFUL's squared radius is the squares p and q, which AMM has too, and two rectangles that AMM has not."
    )
    return show(Scene(lengths, areas, alt=alt, height=380))
