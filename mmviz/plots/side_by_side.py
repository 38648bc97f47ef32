"""Finished plotly figures as the panels of one scene."""

from typing import Any

from mmviz.plots.panel import Panel, Trace
from mmviz.plots.scene import Finished, Scene

ON_AXES = {"xref": "x", "yref": "y"}
ON_PAPER = {"xref": "paper", "yref": "paper"}
# For each kind of mark in plotly's layout, what its coordinates refer to unless it says otherwise.
DEFAULT_REFERENCES = {"annotations": ON_AXES, "shapes": ON_AXES, "images": ON_PAPER}
# The keys whose values name an axis.
REFERENCES = {"xaxis", "yaxis", "xref", "yref", "axref", "ayref", "scaleanchor", "matches", "coloraxis"}
# What the scene settles for all of its panels.
SHARED = {"title", "width", "showlegend", "xaxis", "yaxis", "coloraxis", *DEFAULT_REFERENCES}


class SideBySide(Scene):
    """Plotly `figures` in a row under one legend. Each keeps its title, its axes with their aspect, and its marks."""

    gap = 0.11  # wider than a scene's, as we do not know how long the user's tick labels are
    holds_axes = False

    def __init__(self, *figures: Any) -> None:
        if not figures:
            raise ValueError("the picture is an empty list; it needs at least one figure")
        self._parts = [Finished(figure) for figure in figures]
        for figure in figures:
            _check_one_pair_of_axes(figure)
        empty_panels = [Panel(figure.layout.title.text or "", "", "") for figure in figures]
        alt = " ".join(part.alt for part in self._parts)
        super().__init__(*empty_panels, alt=alt, height=max(part.height for part in self._parts))

    def spec(self) -> dict[str, Any]:
        """Lay out a scene of empty panels, and move each figure's traces, axes and marks into its own panel."""
        layout = super().spec()["layout"]
        data: list[Trace] = []
        for part, (suffix, across) in zip(self._parts, self._places(self.gap), strict=True):
            own = part.spec()
            _add_layout(layout, own["layout"], suffix, across)
            for trace in own["data"]:
                if own["layout"].get("showlegend") is False:
                    trace["showlegend"] = False
                data.append(_moved(trace | {"xaxis": "x", "yaxis": "y"}, suffix))
        _merge_legends(data)
        return {"data": data, "layout": layout}


def _check_one_pair_of_axes(figure: Any) -> None:
    """Refuse a figure that could not become one panel, because it has subplots or is not drawn on x and y axes."""
    for trace in figure.data:
        is_flat = "xaxis" in trace and "yaxis" in trace
        if not is_flat or trace.xaxis not in (None, "x") or trace.yaxis not in (None, "y"):
            raise ValueError(
                "figures that stand side by side must each have one x axis and one y axis; return a figure with "
                "subplots, or of another kind such as 3-D, on its own"
            )


def _add_layout(layout: dict[str, Any], own: dict[str, Any], suffix: str, across: list[float]) -> None:
    """Copy one figure's `own` layout into one panel of the scene's `layout`.

    The names of that panel's axes end in `suffix`, and `across` has its left and right edges as shares of the width.
    """
    for name in ("xaxis", "yaxis"):
        empty_axis = layout[name + suffix]
        place = {key: empty_axis[key] for key in ("domain", "anchor", "automargin") if key in empty_axis}
        layout[name + suffix] = _moved(own.get(name, {}), suffix) | place
    for kind, references in DEFAULT_REFERENCES.items():
        for mark in own.get(kind, []):
            layout.setdefault(kind, []).append(_moved(references | mark, suffix))
    if "coloraxis" in own:  # colour bars share the right edge, with the first panel's on top
        left, right = across
        bar = own["coloraxis"].get("colorbar", {}) | {"y": 1 - left, "yanchor": "top", "len": right - left}
        layout[f"coloraxis{suffix}"] = own["coloraxis"] | {"colorbar": bar}
    layout["margin"]["t"] = max(layout["margin"]["t"], own["margin"]["t"])
    for key in own.keys() - SHARED:
        layout.setdefault(key, own[key])
    layout["template"] |= own["template"]


def _moved(part: dict[str, Any], suffix: str) -> dict[str, Any]:
    """Copy a trace, an axis or a mark, so that it refers to the axes of the panel with this `suffix`.

    What was placed relative to the whole figure, which plotly calls the "paper", is now placed relative to that panel.
    """
    moved = dict(part)
    for key, value in part.items():
        if key == "marker":  # which may name a colour axis
            moved[key] = _moved(value, suffix)
        elif key in REFERENCES and value == "paper":
            letter = key.removesuffix("ref")[-1]  # the x of "xref" or "axref"
            moved[key] = f"{letter}{suffix} domain"
        elif key in REFERENCES and value not in ("pixel", False):
            axis, space, rest = value.partition(" ")  # as in "x" or "x domain"
            moved[key] = axis + suffix + space + rest
    return moved


def _merge_legends(traces: list[Trace]) -> None:
    """Group the traces by name, and drop each legend entry that repeats the name and the colour of an earlier one."""
    listed = []
    for trace in traces:
        name = trace.get("name", "")
        colour = trace.get("line", {}).get("color") or trace.get("marker", {}).get("color")
        trace.setdefault("legendgroup", name)
        is_repeat = colour is not None and (name, colour) in listed
        if is_repeat or not name:
            trace["showlegend"] = False
        elif trace.get("showlegend", True):
            listed.append((name, colour))
