"""A panel as a plain figure: for the screen, or at the size of a journal's column or a slide, with type to match."""

import re
import textwrap
from typing import Any

from mmviz.confidence.plumbing import inputs
from mmviz.plots.panel import Panel
from mmviz.plots.scene import Scene
from mmviz.plots.style import FONT

Size = str | tuple[int, int] | None

SIZES = {"column": (324, 240), "page": (648, 280)}  # pixels, at 96 to the inch
LABEL_TYPE, SMALL_TYPE = 12, 10.67  # 9 and 8 points
LETTER_WIDTH, SAMPLE_LETTERS, ROW_HEIGHT = 5.5, 8, 19  # of the title and the legend, in pixels and in letters
SCREEN_LETTERS, SCREEN_ROW_HEIGHT = 72, 21  # of a title, which must fit plotly's default 700 pixels
STROKE_SCALE, MARKER_SCALE = 0.55, 0.65
DASHES = {  # plotly's named dashes do not shrink with the line
    "dot": "1.5px,2px",
    "dash": "5px,3px",
    "longdash": "9px,4px",
    "dashdot": "5px,2px,1.5px,2px",
    "longdashdot": "9px,3px,1.5px,3px",
}


def figure_of(panel: Panel, size: Size, alt: str) -> Any:
    """A plotly figure for the screen, or at a named `size` or (width, height). A named size grows with its legend."""
    if size is None:
        panel.title = "<br>".join(textwrap.wrap(panel.title, SCREEN_LETTERS))
        figure, extra = Scene(panel, alt=alt).figure(), SCREEN_ROW_HEIGHT * panel.title.count("<br>")
        return figure.update_layout(margin_t=figure.layout.margin.t + extra, height=figure.layout.height + extra)
    pixels = SIZES.get(size) if isinstance(size, str) else size
    if not isinstance(pixels, tuple | list) or len(pixels) != 2:
        raise ValueError(f'size must be "column", "page" or (width, height) in pixels, not {size!r}')
    width, height = inputs.whole(pixels[0], "the width", least=160), inputs.whole(pixels[1], "the height", least=120)
    # What is larger than a page's width is for a slide, and is that page enlarged.
    zoom = max(1, min(width / SIZES["page"][0], height / SIZES["page"][1]))
    figure, letters = Scene(_restyled(panel, zoom), alt=alt).figure(), int((width / zoom - 44) / LETTER_WIDTH)
    title = textwrap.wrap(panel.title, letters)
    entries = " ".join("x" * (SAMPLE_LETTERS + len(trace.name)) for trace in figure.data if trace.showlegend)
    lines = len(title) + len(textwrap.wrap(entries, letters, break_long_words=False))
    needed = round(2 * zoom * (ROW_HEIGHT * lines + 10))  # plotly cuts off a legend at half the figure's height
    if isinstance(size, str):
        height = max(needed, height + ROW_HEIGHT * max(0, lines - 2))
    elif needed > height:
        raise ValueError(f"this legend needs a taller figure: give size=({width}, {needed})")

    # The title heads the legend, for which plotly makes room. Grouped entries are packed closely.
    small = {"size": SMALL_TYPE * zoom}
    legend = {"title": {"text": "<br>".join(title), "side": "top", "font": small}, "font": small, "orientation": "h"}
    legend |= {"x": -24 * zoom / width, "y": 1, "yanchor": "bottom", "traceorder": "grouped", "tracegroupgap": 0}
    legend |= {"itemwidth": 30 * zoom, "bgcolor": "rgba(0,0,0,0)"}  # or it would hide half of the top tick's label
    margin = {"l": 45 * zoom, "r": 14 * zoom, "t": 4 * zoom, "b": 49 * zoom}  # kaleido's PDF loses the lowest pixels
    layout = {"width": width, "height": height, "font": FONT | small, "margin": margin, "legend": legend}
    axis = {"title_standoff": 3 * zoom, "title_font_size": LABEL_TYPE * zoom, "tickfont": small, "ticklen": 3 * zoom}
    axis |= {"linewidth": zoom, "automargin": True, "domain": [0, 1]}
    figure.update_layout(layout, annotations=[], showlegend=True, overwrite=True)
    return figure.update_xaxes(**axis).update_yaxes(**axis)


def _restyled(panel: Panel, zoom: float) -> Panel:
    for trace in panel.traces:
        if line := trace.get("line"):
            dash = re.sub(r"[\d.]+", lambda n: f"{zoom * float(n[0]):.3g}", DASHES.get(line["dash"], line["dash"]))
            line |= {"width": zoom * STROKE_SCALE * line["width"], "dash": dash}
        if marker := trace.get("marker"):
            marker["size"] *= zoom * MARKER_SCALE
            marker["line"]["width"] *= zoom * STROKE_SCALE
    return panel
