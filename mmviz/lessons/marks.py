"""What several lessons show of their results, and the library does not."""

from collections.abc import Mapping
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from mmviz.confidence.double_ellipsoid import DoubleEllipsoid
from mmviz.confidence.numerics.outline import circle
from mmviz.plots.panel import Panel
from mmviz.plots.scene import Finished, Scene
from mmviz.plots.sets import DATA_REACH
from mmviz.plots.style import Style
from mmviz.widgets import remarks
from mmviz.widgets.backend import Canvas
from mmviz.widgets.view import View


def show(picture: Any) -> Canvas:
    """Wrap a scene or a plotly figure as a cell's output, in such a way that a saved notebook keeps its picture."""
    return Canvas(View(picture if isinstance(picture, Scene) else Finished(picture)))


def empty_bands(bands: Mapping[str, ArrayLike]) -> list[str]:
    """Return a warning that names the empty sets, if there are any. An empty set is known by its band of NaN."""
    return remarks.empty({name: bool(np.isnan(band).any()) for name, band in bands.items()})


def draw_constraints(panel: Panel, region: DoubleEllipsoid, axes: tuple[int, int] = (0, 1), fit: bool = True) -> Panel:
    """Draw CMM's ball and data ellipsoid. Only the ball may widen the axes, as the ellipsoid can be unbounded."""
    panel.region(region.B * circle(), "ball", "ball ‖θ‖ ≤ B", fit=fit)
    ellipsoid = region.data_outline(axes, DATA_REACH * region.B)
    return panel.region(ellipsoid.points, "data", "data ellipsoid", fit=False)


def draw_bars(panel: Panel, x: ArrayLike, heights: ArrayLike, colour: str, name: str, width: float = 0.8) -> Panel:
    """Draw upright bars centred on the numbers `x`, as one outline with a NaN between each bar and the next."""
    across = np.add.outer(np.ravel(x), width * np.array([-0.5, -0.5, 0.5, 0.5, -0.5, np.nan]))
    up = np.multiply.outer(np.ravel(heights), [0, 1, 1, 0, 0, np.nan])
    return panel.region(np.column_stack([across.ravel(), up.ravel()]), Style(colour, width=1, fill=0.55), name)


def draw_map(panel: Panel, x: ArrayLike, y: ArrayLike, z: ArrayLike, **extra: Any) -> Panel:
    """Draw the values z[row of y, column of x] as a heat map. The panel needs fixed ranges, and a scene of `Maps`."""
    return panel.add({"type": "heatmap", "z": np.asarray(z, float), "coloraxis": "coloraxis", **extra}, x, y)


class Maps(Scene):
    """A scene of heat maps that share one colour bar, on which plotly's `colours` run from `low` to `high`."""

    gap = 1.45 * Scene.gap  # the colour bar narrows the panels and their gap, which must still hold an axis's labels

    def __init__(self, *panels: Panel, alt: str, label: str, low: float, high: float, colours: Any) -> None:
        super().__init__(*panels, alt=alt)
        bar = {"title": {"text": label, "side": "right"}, "thickness": 14, "outlinewidth": 0}
        self._scale = {"colorscale": colours, "cmin": low, "cmax": high, "colorbar": bar}

    def spec(self) -> dict[str, Any]:
        """Add the shared colour bar to the scene's layout."""
        spec = super().spec()
        return spec | {"layout": spec["layout"] | {"coloraxis": self._scale}}
