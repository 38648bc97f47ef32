"""One pair of axes, and the marks drawn on it."""

import math
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike

from mmviz.confidence.plumbing.inputs import Array
from mmviz.plots.style import AXIS, PAPER, STYLES, Style, translucent

Trace = dict[str, Any]
Range = tuple[float, float]


class Panel:
    """Axes labelled `x` and `y`. Text may use Unicode and <sub>, but not TeX; pass users' text through `plain`.

    A range left out is fitted to the marks and rounded outwards, so that it seldom moves. Each mark takes a `style`
    (a name in `STYLES`, or a `Style`) and a legend `name`, and returns the panel. Marks of one name share one legend
    entry, and a line with no name belongs to the entry that has its style. `fit=False` keeps a mark from widening the
    axes, and other keywords go to the plotly trace. To redraw fast, keep the same marks in every frame and give the
    absent ones no points.
    """

    def __init__(
        self,
        title: str,
        x: str,
        y: str,
        *,
        x_range: Range | None = None,
        y_range: Range | None = None,
        x_log: bool = False,
        y_log: bool = False,
        equal: bool = False,
        clickable: bool = False,
    ) -> None:
        self.title, self.equal, self.clickable = title, equal, clickable
        self.axes: dict[str, dict[str, Any]] = {
            name: {
                **AXIS,
                "title": {"text": label, "standoff": 6, "font": {"size": 16}},
                "type": "log" if is_log else "linear",
                "range": None if ends is None else (np.log10(ends) if is_log else np.array(ends, float)).tolist(),
            }
            for name, label, is_log, ends in [("x", x, x_log, x_range), ("y", y, y_log, y_range)]
        }
        """The plotly axes, for ticks and other details."""
        self.traces: list[Trace] = []
        self._extent: dict[str, list[Array]] = {"x": [], "y": []}
        self._rules: dict[str, list[Trace]] = {"x": [], "y": []}

    def line(self, x: ArrayLike, y: ArrayLike, style: str | Style, name: str = "", **extra: Any) -> Self:
        """A curve, broken at NaN. A 2-D `y` is a curve in each row."""
        if np.ndim(y) == 2:
            x, y = (np.column_stack([rows, np.full(len(rows), np.nan)]) for rows in np.broadcast_arrays(x, y))
        look = _look(style)
        stroke = {"color": look.colour, "dash": look.dash, "width": look.width}
        family = look._replace(width=0, fill=0)  # shared by a style's thick, thin and tinted forms
        return self.add({"mode": "lines", "line": stroke, "family": family, **extra}, x, y, name)

    def region(self, points: Array, style: str | Style, name: str = "", **extra: Any) -> Self:
        """A closed outline, (n, 2)."""
        look = _look(style)
        filling = {"fill": "toself", "fillcolor": translucent(look.colour, look.fill)} if look.fill else {}
        return self.line(points[:, 0], points[:, 1], look, name, **{**filling, "hoverinfo": "skip", **extra})

    def band(
        self, x: ArrayLike, lower: ArrayLike, upper: ArrayLike, style: str | Style, name: str = "", **extra: Any
    ) -> Self:
        """Two curves, and the space between them if the style has a fill."""
        look, across = _look(style), np.ravel(x)
        if look.fill:
            loop = np.column_stack([np.r_[across, across[::-1]], np.r_[upper, np.flip(lower)]])
            self.region(loop, look._replace(width=0), name, **{"showlegend": not look.width, **extra})
        return self.line(across, np.array([lower, upper]), look, name, **extra) if look.width else self

    def points(
        self, x: ArrayLike, y: ArrayLike, style: str | Style, name: str = "", handle: str = "", **extra: Any
    ) -> Self:
        """Markers. One with a `handle` can be dragged, and reports under that name."""
        look = _look(style)
        edge = {"width": 1.5, "color": look.colour if look.symbol.endswith("open") else PAPER}
        marker = {"color": look.colour, "symbol": look.symbol, "size": look.size, "line": edge}
        return self.add({"mode": "markers", "marker": marker, "meta": {"handle": handle}, **extra}, x, y, name)

    def text(self, x: ArrayLike, y: ArrayLike, labels: list[str], style: str | Style = "truth", **extra: Any) -> Self:
        return self.add({"mode": "text", "text": labels, "textfont": {"color": _look(style).colour}, **extra}, x, y)

    def level(self, y: float, style: str | Style, name: str = "", **extra: Any) -> Self:
        """A horizontal line."""
        return self.line([np.nan] * 2, [y, y], style, name, spans="x", hoverinfo="skip", **extra)

    def upright(self, x: float, style: str | Style, name: str = "", **extra: Any) -> Self:
        """A vertical line."""
        return self.line([x, x], [np.nan] * 2, style, name, spans="y", hoverinfo="skip", **extra)

    def ticks(self, axis: str, labels: dict[float, str]) -> Self:
        self.axes[axis] |= {"tickvals": list(labels), "ticktext": list(labels.values())}
        return self

    def add(self, trace: Trace, x: ArrayLike, y: ArrayLike, name: str = "") -> Self:
        """Any plotly trace that has an x and a y. One that `spans` an axis gets its ends on that axis later."""
        trace = {
            "type": "scatter",
            "name": name,
            "x": np.array(x, float).ravel(),
            "y": np.array(y, float).ravel(),
        } | trace
        self.traces.append(trace)
        if "spans" in trace:
            self._rules[trace.pop("spans")].append(trace)
        return self.include(trace["x"], trace["y"]) if trace.pop("fit", True) else self

    def include(self, x: ArrayLike = (), y: ArrayLike = ()) -> Self:
        """Make the fitted axes reach these values too."""
        self._extent["x"].append(np.ravel(x))
        self._extent["y"].append(np.ravel(y))
        return self

    def finished_axes(self) -> dict[str, dict[str, Any]]:
        """The axes with their ranges, in plotly's units: powers of ten on a log axis."""
        axes = {axis: look | {"range": list(look["range"] or self._fitted(axis))} for axis, look in self.axes.items()}
        for axis, look in axes.items():
            is_log, span = look["type"] == "log", np.ptp(look["range"])
            # Overlong, so that a rule still spans axes that are held still during a drag.
            ends = look["range"] + span * np.array([-3, 3])
            for trace in self._rules[axis]:
                trace[axis] = 10**ends if is_log else ends
            if is_log and "tickvals" not in look and span > 1.5:
                look.setdefault("dtick", math.ceil(span / 7))
        return axes

    def _fitted(self, axis: str) -> list[float]:
        values = np.concatenate([[], *self._extent[axis]])
        values = np.log10(values[values > 0]) if self.axes[axis]["type"] == "log" else values
        values = values[np.isfinite(values)]
        low, high = (values.min(), values.max()) if values.size else (0, 1)
        step = 2.0 ** math.floor(math.log2((high - low or abs(high) or 1) / 10))
        return [step * (math.floor(low / step) - 0.25), step * (math.ceil(high / step) + 0.25)]


def _look(style: str | Style) -> Style:
    return STYLES[style] if isinstance(style, str) else style
