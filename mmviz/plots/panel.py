"""One pair of axes, and the marks drawn on it. A rule is a mark that runs right across: a `level` or an `upright`."""

import math
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike

from mmviz.confidence.plumbing.inputs import Array
from mmviz.plots.style import AXIS, PAPER, STYLES, Style, translucent

Trace = dict[str, Any]
Range = tuple[float, float]

RULE_OVERHANG = 3
"""How many times an axis's length a rule runs past each end, so that it spans axes held still during a drag."""
FEW_DECADES = 1.5  # a log axis that is longer than this has ticks at powers of ten only
MOST_LOG_TICKS = 7
LEAST_STEPS = 10  # a fitted range is rounded outwards to a grid that has at least so many steps across the marks
PADDING_STEPS = 0.25  # of that grid, added at each end so that no mark touches the edge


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
        self.title = title
        self.equal = equal
        """Whether a unit is as long on one axis as on the other."""
        self.clickable = clickable
        """Whether a click on the panel is reported to the explorer's `point`."""
        self.axes = {"x": _axis(x, x_log, x_range), "y": _axis(y, y_log, y_range)}
        """The plotly axes, for ticks and other details."""
        self.traces: list[Trace] = []
        self._values_to_fit: dict[str, list[Array]] = {"x": [], "y": []}
        self._rules: dict[str, list[Trace]] = {"x": [], "y": []}  # under the axis that each spans

    def line(self, x: ArrayLike, y: ArrayLike, style: str | Style, name: str = "", **extra: Any) -> Self:
        """Draw a curve, which is broken wherever it has a NaN. A 2-D `y` has one curve in each row."""
        if np.ndim(y) == 2:
            x_rows, y_rows = np.broadcast_arrays(x, y)
            breaks = np.full(len(y_rows), np.nan)
            x = np.column_stack([x_rows, breaks])
            y = np.column_stack([y_rows, breaks])
        look = _as_style(style)
        stroke = {"color": look.colour, "dash": look.dash, "width": look.width}
        # A style's thick, thin and tinted forms are one family. By it, the scene finds an unnamed line's legend entry.
        family = look._replace(width=0, fill=0)
        return self.add({"mode": "lines", "line": stroke, "family": family, **extra}, x, y, name)

    def region(self, points: Array, style: str | Style, name: str = "", **extra: Any) -> Self:
        """Draw a closed outline through the `points` (n, 2), and tint its inside if the style has a fill."""
        look = _as_style(style)
        filling = {"fill": "toself", "fillcolor": translucent(look.colour, look.fill)} if look.fill else {}
        return self.line(points[:, 0], points[:, 1], look, name, **{**filling, "hoverinfo": "skip", **extra})

    def band(
        self, x: ArrayLike, lower: ArrayLike, upper: ArrayLike, style: str | Style, name: str = "", **extra: Any
    ) -> Self:
        """Draw the space between two curves if the style has a fill, and the curves themselves if it has a width."""
        look = _as_style(style)
        across = np.ravel(x)
        if look.fill:
            # The outline runs out along the upper curve, and back along the lower.
            loop = np.column_stack([np.r_[across, across[::-1]], np.r_[upper, np.flip(lower)]])
            self.region(loop, look._replace(width=0), name, **{"showlegend": not look.width, **extra})
        if look.width:
            self.line(across, np.array([lower, upper]), look, name, **extra)
        return self

    def points(
        self, x: ArrayLike, y: ArrayLike, style: str | Style, name: str = "", handle: str = "", **extra: Any
    ) -> Self:
        """Draw markers. One with a `handle` can be dragged, and the explorer's `point` is then told that name."""
        look = _as_style(style)
        edge = {"width": 1.5, "color": look.colour if look.symbol.endswith("open") else PAPER}
        marker = {"color": look.colour, "symbol": look.symbol, "size": look.size, "line": edge}
        return self.add({"mode": "markers", "marker": marker, "meta": {"handle": handle}, **extra}, x, y, name)

    def text(self, x: ArrayLike, y: ArrayLike, labels: list[str], style: str | Style = "truth", **extra: Any) -> Self:
        """Write each of the `labels` at its point, in the style's colour."""
        return self.add({"mode": "text", "text": labels, "textfont": {"color": _as_style(style).colour}, **extra}, x, y)

    def level(self, y: float, style: str | Style, name: str = "", **extra: Any) -> Self:
        """Draw a horizontal line right across the panel, at the height `y`."""
        return self.line([np.nan] * 2, [y, y], style, name, spans="x", hoverinfo="skip", **extra)

    def upright(self, x: float, style: str | Style, name: str = "", **extra: Any) -> Self:
        """Draw a vertical line right across the panel, at `x`."""
        return self.line([x, x], [np.nan] * 2, style, name, spans="y", hoverinfo="skip", **extra)

    def ticks(self, axis: str, labels: dict[float, str]) -> Self:
        """Put the ticks of the `axis` "x" or "y" at the keys of `labels`, and write its values beside them."""
        self.axes[axis] |= {"tickvals": list(labels), "ticktext": list(labels.values())}
        return self

    def add(self, trace: Trace, x: ArrayLike, y: ArrayLike, name: str = "") -> Self:
        """Add any plotly trace that has an x and a y. Every other way of drawing ends here.

        Two of its keys are ours. `fit=False` keeps it from widening the axes. `spans="x"` or `"y"` makes it a rule,
        whose ends on that axis are left for `finished_axes` to fill in.
        """
        trace = {
            "type": "scatter",
            "name": name,
            "x": np.array(x, float).ravel(),
            "y": np.array(y, float).ravel(),
        } | trace
        self.traces.append(trace)
        if "spans" in trace:
            self._rules[trace.pop("spans")].append(trace)
        if trace.pop("fit", True):
            self.include(trace["x"], trace["y"])
        return self

    def include(self, x: ArrayLike = (), y: ArrayLike = ()) -> Self:
        """Make the fitted axes reach these values too."""
        self._values_to_fit["x"].append(np.ravel(x))
        self._values_to_fit["y"].append(np.ravel(y))
        return self

    def finished_axes(self) -> dict[str, dict[str, Any]]:
        """Return the plotly axes with their ranges settled, and stretch each rule across them. Call it after drawing.

        The ranges are in plotly's units, which on a log axis are powers of ten.
        """
        axes = {}
        for name, settings in self.axes.items():
            axis = settings | {"range": list(settings["range"] or self._fitted_range(name))}
            is_log = axis["type"] == "log"
            span = np.ptp(axis["range"])
            rule_ends = axis["range"] + span * np.array([-RULE_OVERHANG, RULE_OVERHANG])
            for trace in self._rules[name]:
                trace[name] = 10**rule_ends if is_log else rule_ends
            if is_log and "tickvals" not in axis and span > FEW_DECADES:
                axis.setdefault("dtick", math.ceil(span / MOST_LOG_TICKS))
            axes[name] = axis
        return axes

    def _fitted_range(self, axis: str) -> list[float]:
        """Find a range that holds the marks, rounded outwards so that a small change to them seldom moves the axis."""
        values = np.concatenate([[], *self._values_to_fit[axis]])
        if self.axes[axis]["type"] == "log":
            values = np.log10(values[values > 0])
        values = values[np.isfinite(values)]
        low, high = (values.min(), values.max()) if values.size else (0, 1)
        span = high - low
        if not span:  # a single value needs some space around it too
            span = abs(high) or 1
        step = 2.0 ** math.floor(math.log2(span / LEAST_STEPS))
        return [step * (math.floor(low / step) - PADDING_STEPS), step * (math.ceil(high / step) + PADDING_STEPS)]


def _axis(label: str, is_log: bool, ends: Range | None) -> dict[str, Any]:
    """Make plotly's settings for one axis. Without `ends` its range is None, and is later fitted to the marks."""
    fixed_range = None
    if ends is not None:
        fixed_range = (np.log10(ends) if is_log else np.array(ends, float)).tolist()
    return {
        **AXIS,
        "title": {"text": label, "standoff": 6, "font": {"size": 16}},
        "type": "log" if is_log else "linear",
        "range": fixed_range,
    }


def _as_style(style: str | Style) -> Style:
    """Look a style up in `STYLES` if it is given by its name."""
    return STYLES[style] if isinstance(style, str) else style
