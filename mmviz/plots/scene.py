"""Panels side by side, with one legend and a description for readers who cannot see them."""

import json
import textwrap
from typing import Any

from mmviz.plots.panel import Panel, Trace
from mmviz.plots.style import AXIS, FONT, INK, PAPER, RED

WIDTH = 960
"""Of a saved picture, in pixels. On a page a scene takes the width it is given."""
ROW, MARGINS, NARROW_LEGEND = 290, 110, 180  # pixels
STACKED_GAP = 0.19
"""Between stacked panels, as a share of the height. It must hold an axis and a title on a phone's screen."""
ABOVE = {"xref": "paper", "yref": "paper", "xanchor": "center", "yanchor": "bottom", "showarrow": False}
LEFT, RIGHT, TOP, BOTTOM = 62, 12, 26, 8  # the margins, in pixels
BANNER_LINE, BANNER_PADDING = 20, 10  # pixels
NARROW_BANNER_LETTERS = 26  # in a line that fits a notebook on a phone


class Scene:
    """`panels` in a row. `alt` says in a sentence what the picture shows.

    An explorer on a page gives it the height that is free; `height` is for any other use.
    """

    banner = ""
    """A warning across the top."""
    gap = 0.085
    """Between two panels, as a share of the width."""
    holds_axes = True
    """Whether an animation may hold the axes still. It must not override those of a user's own figure."""

    def __init__(self, *panels: Panel, alt: str, height: int | None = None) -> None:
        self.panels, self.alt, self.height = panels, alt, height or MARGINS + ROW

    def figure(self) -> Any:
        """A plain plotly figure."""
        from plotly.graph_objects import Figure

        return Figure(self.spec())

    def spec(self) -> dict[str, Any]:
        """plotly's data and layout."""
        layout: dict[str, Any] = {
            "template": {"layout": {}},
            "height": self.height,
            "font": FONT,
            "paper_bgcolor": PAPER,
            "plot_bgcolor": PAPER,
            "margin": {"l": LEFT, "r": RIGHT, "t": _top_margin([self.banner] if self.banner else []), "b": BOTTOM},
            "legend": {
                "orientation": "h",
                "x": 0,
                "yref": "container",
                "y": 0,
                "yanchor": "bottom",
                "tracegroupgap": 0,
            },
            "hovermode": "closest",
            "annotations": [],
            "meta": {"alt": self.alt, "clickable": [i for i, panel in enumerate(self.panels) if panel.clickable]},
        }
        data: list[Trace] = []
        for panel, (suffix, across) in zip(self.panels, self._places(self.gap), strict=True):
            title = {"text": f"<b>{panel.title}</b>", "x": sum(across) / 2, "y": 1, "font": {"size": 16, "color": INK}}
            layout["annotations"].append(title | ABOVE)
            axes, place = panel.finished_axes(), {"xaxis": f"x{suffix}", "yaxis": f"y{suffix}"}
            layout[f"xaxis{suffix}"] = axes["x"] | {"automargin": "bottom", "domain": across, "anchor": f"y{suffix}"}
            layout[f"yaxis{suffix}"] = axes["y"] | {"domain": [0, 1], "anchor": f"x{suffix}"}
            if panel.equal:
                layout[f"yaxis{suffix}"]["scaleanchor"] = f"x{suffix}"
            data += [trace | place for trace in panel.traces]
        if self.banner:
            look = {"text": f"<b>{self.banner}</b>", "font": {"size": 15, "color": RED}, "bordercolor": RED}
            middle = {"x": 0.5, "xshift": (RIGHT - LEFT) / 2, "y": 1, "yshift": TOP}  # of the whole picture
            layout["annotations"].append(look | ABOVE | middle)
        return {"data": _under_one_legend(data), "layout": layout}

    def stacked(self) -> dict[str, Any]:
        """For a narrow page, the `changes` to the layout that put the panels in one column, each a path and a value."""
        height, changes = ROW * len(self.panels), list[tuple[list[Any], Any]]()
        for index, (suffix, (top, bottom)) in enumerate(self._places(STACKED_GAP)):
            changes += [
                (["annotations", index, "x"], 0.5),
                (["annotations", index, "y"], 1 - top),
                ([f"xaxis{suffix}", "domain"], [0, 1]),
                ([f"yaxis{suffix}", "domain"], [1 - bottom, 1 - top]),
            ]
        banner_lines = textwrap.wrap(self.banner, NARROW_BANNER_LETTERS)
        if banner_lines:  # plotly does not wrap text by itself
            changes += [
                (["annotations", len(self.panels), "text"], f"<b>{'<br>'.join(banner_lines)}</b>"),
                (["margin", "t"], _top_margin(banner_lines)),
            ]
        return {"height": MARGINS + height + NARROW_LEGEND, "changes": changes}

    def _places(self, gap: float) -> list[tuple[str, list[float]]]:
        """For each panel, the suffix of its axes' names, and its stretch of [0, 1]."""
        size = (1 + gap) / len(self.panels)
        return [(str(i + 1) if i else "", [i * size, min(1, (i + 1) * size - gap)]) for i in range(len(self.panels))]


def _top_margin(banner_lines: list[str]) -> int:
    """The pixels above the panels, which hold their titles and any banner."""
    return TOP + BANNER_PADDING + BANNER_LINE * len(banner_lines) if banner_lines else TOP


def _under_one_legend(traces: list[Trace]) -> list[Trace]:
    """List each name once, and group the traces that a click on that entry hides, in whichever panel they are.

    A reader matches a line to the legend by its look, so a line with no name joins the entry of its style.
    """
    entries: dict[str, Trace] = {}
    for trace in traces:
        if trace.get("name") and trace.get("showlegend", True):
            entries.setdefault(trace["name"], trace)
    name_of_family = {trace["family"]: name for name, trace in entries.items() if "family" in trace}
    for trace in traces:
        family = trace.pop("family", None)  # our own key, which plotly would refuse
        trace["legendgroup"] = trace.get("name") or name_of_family.get(family, "")
        trace["showlegend"] = entries.get(trace["legendgroup"]) is trace
    return traces


class Finished(Scene):
    """Any plotly figure as a scene. What it leaves to plotly's template, it takes from the course's look."""

    holds_axes = False

    def __init__(self, figure: Any) -> None:
        if not hasattr(figure, "update_layout"):
            raise TypeError(f"the picture must be a plotly figure, as plot_sets returns, not {type(figure).__name__}")
        spec = json.loads(figure.to_json())
        layout, meta = spec["layout"], figure.layout.meta
        alt = meta["alt"] if isinstance(meta, dict) and "alt" in meta else figure.layout.title.text or "A figure."
        super().__init__(alt=alt, height=figure.layout.height)
        look = {"font": FONT, "paper_bgcolor": PAPER, "plot_bgcolor": PAPER, "xaxis": AXIS, "yaxis": AXIS}
        layout.setdefault("template", {}).setdefault("layout", {}).update(look)
        layout["margin"] = {"l": LEFT, "r": RIGHT, "t": 40, "b": 56} | layout.get("margin", {})
        self._json = json.dumps(
            spec | {"layout": layout | {"height": self.height, "meta": {"alt": alt, "clickable": []}}}
        )

    def spec(self) -> dict[str, Any]:
        return json.loads(self._json)

    def stacked(self) -> dict[str, Any]:
        return {"height": self.height, "changes": []}
