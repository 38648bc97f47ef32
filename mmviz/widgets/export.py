"""Views as figures and files for slides."""

import html
import textwrap
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from mmviz.files import write_file
from mmviz.plots.scene import ABOVE, WIDTH
from mmviz.plots.style import RED, plain
from mmviz.widgets.view import View, cell

MOST_WIDENING = 2.5
LETTERS, LINE_HEIGHT, PLAYER_HEIGHT = 95, 19, 110  # a line of warnings must fit plotly's default 700 pixels
WARNING = ABOVE | {"x": 0, "y": 1, "xanchor": "left", "align": "left", "font": {"size": 14, "color": RED}}


def with_warnings(views: Sequence[View]) -> list[Any]:
    """Each view as a plotly figure, under its warnings. All leave the room on top that the longest of these needs."""
    figures = [view.scene.figure() for view in views]
    warnings = [[plain(line) for text in view.warnings for line in textwrap.wrap(text, LETTERS)] for view in views]
    top, room = max(figure.layout.margin.t for figure in figures), LINE_HEIGHT * max(map(len, warnings))
    for figure, lines in zip(figures, warnings, strict=True):
        figure.layout.margin.t, figure.layout.height = top + room, figure.layout.height + room
        figure.layout.annotations += (WARNING | {"text": "<br>".join(lines), "yshift": top - 2},) * bool(lines)
    return figures


def save_picture(figure: Any, path: str | Path) -> None:
    """Write a plotly figure in the format that the file's name ends in."""
    kind = Path(path).suffix.lower()[1:]
    write_file(path, figure.to_image(kind, WIDTH, figure.layout.height, scale=2 if kind == "png" else 1))


def check_sweep(path: str | Path, values: Sequence[float]) -> None:
    """Refuse a sweep that could not be saved, before any frame is drawn."""
    if Path(path).suffix.lower() not in (".html", ".htm") or not len(values):
        raise ValueError(f"a sweep needs at least one value, and a path that ends in .html, not {str(path)!r}")


def animation(views: Sequence[View], model: View, label: str, values: Sequence[float]) -> str:
    """A page, plotly.js included, that plays the `views` on the axes of the `model`.

    Each axis is widened to span every view, unless that would dwarf the model's.
    """
    import plotly.io

    *specs, model_spec = (figure.to_plotly_json() for figure in with_warnings([*views, model]))
    layout = model_spec["layout"]
    for name, axis in layout.items():
        if name[1:5] == "axis" and all(isinstance(end, int | float) for end in axis.get("range", [None])):
            ends = [end for spec in specs for end in spec["layout"].get(name, {}).get("range", axis["range"])]
            if max(ends) - min(ends) <= MOST_WIDENING * abs(span := axis["range"][1] - axis["range"][0]):
                axis["range"] = sorted([min(ends), max(ends)], reverse=bool(span < 0))
    traces = _padded([spec["data"] for spec in specs])
    notes = _padded([spec["layout"].get("annotations", []) for spec in specs])
    frames = [{"name": str(i), "data": traces[i], "layout": {"annotations": notes[i]}} for i in range(len(specs))]

    def go_to(names: list[Any] | None, milliseconds: int = 0) -> dict[str, Any]:
        timing = {"frame": {"duration": milliseconds}, "transition": {"duration": 0}}
        return {"method": "animate", "args": [names, {"mode": "immediate", "fromcurrent": True, **timing}]}

    above = {"y": 1, "yanchor": "bottom", "xanchor": "left", "pad": {"b": layout["margin"]["t"] + 20}}
    buttons = [{"label": "Play", **go_to(None, 200)}, {"label": "Pause", **go_to([None])}]
    steps = [{"label": cell(value), **go_to([str(index)])} for index, value in enumerate(values)]
    layout["updatemenus"] = [{"type": "buttons", "direction": "right", "buttons": buttons, "x": 0, **above}]
    layout["sliders"] = [{"steps": steps, "currentvalue": {"prefix": f"{label} = "}, "x": 0.18, "len": 0.82, **above}]
    layout |= {"annotations": notes[0], "height": layout["height"] + PLAYER_HEIGHT}
    figure = {"data": traces[0], "layout": layout, "frames": frames}
    body = plotly.io.to_html(figure, full_html=False, auto_play=False, validate=False, config={"displayModeBar": False})
    title = html.escape(model.scene.alt)
    return f'<!doctype html><html lang="en"><meta charset="utf-8"><title>{title}</title><body>{body}</body></html>'


def _padded(lists: list[list[dict[str, Any]]]) -> list[list[dict[str, Any]]]:
    """Lists of one length. plotly merges each frame into the last, so what a frame lacks must be hidden by name."""
    most = max(map(len, lists))
    return [[{"visible": True, **one} for one in some] + (most - len(some)) * [{"visible": False}] for some in lists]
