"""Panels side by side, with one legend and a description for readers who cannot see them."""

import json
import textwrap
from typing import Any

from mmviz.plots.panel import Panel, Trace
from mmviz.plots.style import AXIS, FONT, INK, PAPER, RED

WIDTH = 960
"""Of a saved picture, in pixels. On a page a scene takes the width it is given."""
PANEL_HEIGHT = 290
SURROUND_HEIGHT = 110  # of the titles, the x axis and the legend together
NARROW_LEGEND_HEIGHT = 180  # what the legend needs besides on a narrow page, where it has many rows
STACKED_GAP = 0.19
"""Between stacked panels, as a share of the height. It must hold an axis and a title on a phone's screen."""
ABOVE = {"xref": "paper", "yref": "paper", "xanchor": "center", "yanchor": "bottom", "showarrow": False}
"""Settings for an annotation that stands centred above a place in the figure, such as a panel's title."""
LEFT_MARGIN = 62
RIGHT_MARGIN = 12
TOP_MARGIN = 26
BOTTOM_MARGIN = 8
FINISHED_MARGINS = {"l": LEFT_MARGIN, "r": RIGHT_MARGIN, "t": 40, "b": 56}  # for a user's figure that sets none
BANNER_LINE_HEIGHT = 20
BANNER_PADDING = 10
NARROW_BANNER_LETTERS = 26  # in a line that fits a notebook on a phone


class Scene:
    """A picture made of `panels` in a row. `alt` says in a sentence what it shows, for a screen reader.

    An explorer on a page gives it the height that is free; `height` is for any other use.
    """

    banner = ""
    """A warning across the top."""
    gap = 0.085
    """Between two panels, as a share of the width."""
    holds_axes = True
    """Whether an animation may hold the axes still. It must not override those of a user's own figure."""

    def __init__(self, *panels: Panel, alt: str, height: int | None = None) -> None:
        self.panels = panels
        self.alt = alt
        self.height = height or SURROUND_HEIGHT + PANEL_HEIGHT

    def figure(self) -> Any:
        """Make a plotly figure of the scene, for a user to show or change. Only this step needs plotly."""
        from plotly.graph_objects import Figure

        return Figure(self.spec())

    def spec(self) -> dict[str, Any]:
        """Return the scene as the plain "data" and "layout" that plotly.js draws."""
        layout: dict[str, Any] = {
            "template": {"layout": {}},
            "height": self.height,
            "font": FONT,
            "paper_bgcolor": PAPER,
            "plot_bgcolor": PAPER,
            "margin": {
                "l": LEFT_MARGIN,
                "r": RIGHT_MARGIN,
                "t": _top_margin([self.banner] if self.banner else []),
                "b": BOTTOM_MARGIN,
            },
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
            axes = panel.finished_axes()
            layout[f"xaxis{suffix}"] = axes["x"] | {"automargin": "bottom", "domain": across, "anchor": f"y{suffix}"}
            layout[f"yaxis{suffix}"] = axes["y"] | {"domain": [0, 1], "anchor": f"x{suffix}"}
            if panel.equal:
                layout[f"yaxis{suffix}"]["scaleanchor"] = f"x{suffix}"
            data += [trace | {"xaxis": f"x{suffix}", "yaxis": f"y{suffix}"} for trace in panel.traces]
        if self.banner:
            look = {"text": f"<b>{self.banner}</b>", "font": {"size": 15, "color": RED}, "bordercolor": RED}
            # The margins are unequal, so the banner is shifted to the middle of the whole picture.
            middle = {"x": 0.5, "xshift": (RIGHT_MARGIN - LEFT_MARGIN) / 2, "y": 1, "yshift": TOP_MARGIN}
            layout["annotations"].append(look | ABOVE | middle)
        return {"data": _under_one_legend(data), "layout": layout}

    def stacked(self) -> dict[str, Any]:
        """Tell the page how to put the panels in one column when it is narrow, so that it need not ask Python.

        The result has the new "height", and the "changes" to the layout, each as a path of keys and a value.
        """
        height = PANEL_HEIGHT * len(self.panels)
        changes: list[tuple[list[Any], Any]] = []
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
        return {"height": SURROUND_HEIGHT + height + NARROW_LEGEND_HEIGHT, "changes": changes}

    def _places(self, gap: float) -> list[tuple[str, list[float]]]:
        """Share the interval [0, 1] among the panels, `gap` apart.

        For each panel, return the suffix of its axes' names in plotly, and where it starts and ends.
        """
        pitch = (1 + gap) / len(self.panels)  # from the start of one panel to the start of the next
        places = []
        for index in range(len(self.panels)):
            suffix = str(index + 1) if index else ""  # plotly's axes are x, x2, x3, …
            places.append((suffix, [index * pitch, min(1, (index + 1) * pitch - gap)]))
        return places


def _top_margin(banner_lines: list[str]) -> int:
    """Count the pixels that are needed above the panels, for their titles and any banner."""
    return TOP_MARGIN + BANNER_PADDING + BANNER_LINE_HEIGHT * len(banner_lines) if banner_lines else TOP_MARGIN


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
    """A scene made from a finished plotly figure, such as a user's `draw` returns.

    The figure keeps its own settings. What it leaves to plotly's template, it takes from the course's look.
    """

    holds_axes = False

    def __init__(self, figure: Any) -> None:
        if not hasattr(figure, "update_layout"):
            raise TypeError(f"the picture must be a plotly figure, as plot_sets returns, not {type(figure).__name__}")
        spec = json.loads(figure.to_json())
        layout = spec["layout"]
        meta = figure.layout.meta
        title = figure.layout.title.text or "A figure."
        has_description = isinstance(meta, dict) and "alt" in meta  # as the figures of `plot_sets` and its kin have
        alt = meta["alt"] if has_description else title
        super().__init__(alt=alt, height=figure.layout.height)
        look = {"font": FONT, "paper_bgcolor": PAPER, "plot_bgcolor": PAPER, "xaxis": AXIS, "yaxis": AXIS}
        layout.setdefault("template", {}).setdefault("layout", {}).update(look)
        layout["margin"] = FINISHED_MARGINS | layout.get("margin", {})
        layout["height"] = self.height
        layout["meta"] = {"alt": alt, "clickable": []}
        self._json = json.dumps(spec)  # kept as text, so that each call of `spec` gets a copy of its own

    def spec(self) -> dict[str, Any]:
        """Return a fresh copy of the figure's data and layout, which the caller may change."""
        return json.loads(self._json)

    def stacked(self) -> dict[str, Any]:
        """Ask for no changes on a narrow page, since a finished figure has no panels of ours to stack."""
        return {"height": self.height, "changes": []}
