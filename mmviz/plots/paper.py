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
LEAST_WIDTH = 160
LEAST_HEIGHT = 120

SCREEN_LETTERS = 72  # in a line of the title, which must fit plotly's default 700 pixels
SCREEN_ROW_HEIGHT = 21

# The layout for print, in pixels unless it says otherwise.
LABEL_TYPE = 12  # 9 points
SMALL_TYPE = 10.67  # 8 points
MARGINS = {"l": 45, "r": 14, "t": 4, "b": 49}  # the bottom is deep, as kaleido's PDF loses the lowest pixels
LETTER_WIDTH = 5.5
ROW_HEIGHT = 19
SAMPLE_WIDTH = 30  # of the piece of line that stands before a name in the legend
SAMPLE_LETTERS = 8  # the same with its padding, counted in letters
LEGEND_OUTDENT = 24  # how far to the left of the axes the legend starts
LEGEND_SIDE_MARGINS = 44  # the part of the figure's width that the legend's text cannot use
LEGEND_PADDING = 10
USUAL_LEGEND_ROWS = 2  # what the named sizes allow for, the title included
STROKE_SCALE = 0.55  # lines and markers are this much finer than on a screen
MARKER_SCALE = 0.65
DASHES = {  # plotly's named dashes do not shrink with the line
    "dot": "1.5px,2px",
    "dash": "5px,3px",
    "longdash": "9px,4px",
    "dashdot": "5px,2px,1.5px,2px",
    "longdashdot": "9px,3px,1.5px,3px",
}


def figure_of(panel: Panel, size: Size, alt: str) -> Any:
    """Turn a panel into the plotly figure that a `plot_*` function returns, at the `size` that the user asked for.

    With no size it is for the screen. A named size grows taller to hold its legend, but (width, height) is kept
    exactly.
    """
    if size is None:
        return _for_screen(panel, alt)
    width, height = _pixels_of(size)
    # A figure that is larger than the size "page" is for a slide, so its type and lines are enlarged in proportion.
    page_width, page_height = SIZES["page"]
    zoom = max(1, min(width / page_width, height / page_height))
    figure = Scene(_restyled(panel, zoom), alt=alt).figure()

    letters_per_row = int((width / zoom - LEGEND_SIDE_MARGINS) / LETTER_WIDTH)
    title_rows = textwrap.wrap(panel.title, letters_per_row)
    rows = len(title_rows) + _legend_rows(figure, letters_per_row)
    legend_height = zoom * (ROW_HEIGHT * rows + LEGEND_PADDING)
    least_height = round(2 * legend_height)  # because plotly cuts off a legend at half the figure's height
    if isinstance(size, str):
        height = max(least_height, height + ROW_HEIGHT * max(0, rows - USUAL_LEGEND_ROWS))
    elif least_height > height:
        raise ValueError(f"this legend needs a taller figure: give size=({width}, {least_height})")
    return _lay_out_for_print(figure, "<br>".join(title_rows), width, height, zoom)


def _for_screen(panel: Panel, alt: str) -> Any:
    """Make a figure for the screen, with its title wrapped and its top margin deep enough for the extra lines."""
    panel.title = "<br>".join(textwrap.wrap(panel.title, SCREEN_LETTERS))
    figure = Scene(panel, alt=alt).figure()
    extra = SCREEN_ROW_HEIGHT * panel.title.count("<br>")
    return figure.update_layout(margin_t=figure.layout.margin.t + extra, height=figure.layout.height + extra)


def _pixels_of(size: str | tuple[int, int]) -> tuple[int, int]:
    """Check the user's `size`, and return it as a width and a height in pixels."""
    pixels = SIZES.get(size) if isinstance(size, str) else size
    if not isinstance(pixels, tuple | list) or len(pixels) != 2:
        raise ValueError(f'size must be "column", "page" or (width, height) in pixels, not {size!r}')
    width, height = pixels
    return inputs.whole(width, "the width", least=LEAST_WIDTH), inputs.whole(height, "the height", least=LEAST_HEIGHT)


def _legend_rows(figure: Any, letters_per_row: int) -> int:
    """Estimate how many rows the legend will fill, by wrapping a text that has a word as long as each entry."""
    words = ["x" * (SAMPLE_LETTERS + len(trace.name)) for trace in figure.data if trace.showlegend]
    return len(textwrap.wrap(" ".join(words), letters_per_row, break_long_words=False))


def _lay_out_for_print(figure: Any, title: str, width: int, height: int, zoom: float) -> Any:
    """Give a figure its final size, small type, narrow margins and a legend on top, all enlarged by `zoom`."""
    small = {"size": SMALL_TYPE * zoom}
    legend = {
        # The title heads the legend, because plotly makes space for a legend by itself.
        "title": {"text": title, "side": "top", "font": small},
        "font": small,
        "orientation": "h",
        "x": -LEGEND_OUTDENT * zoom / width,
        "y": 1,
        "yanchor": "bottom",
        "traceorder": "grouped",  # grouped entries are packed closely
        "tracegroupgap": 0,
        "itemwidth": SAMPLE_WIDTH * zoom,
        "bgcolor": "rgba(0,0,0,0)",  # or it would hide half of the top tick's label
    }
    margin = {side: pixels * zoom for side, pixels in MARGINS.items()}
    layout = {"width": width, "height": height, "font": FONT | small, "margin": margin, "legend": legend}
    axis = {
        "title_standoff": 3 * zoom,
        "title_font_size": LABEL_TYPE * zoom,
        "tickfont": small,
        "ticklen": 3 * zoom,
        "linewidth": zoom,
        "automargin": True,
        "domain": [0, 1],
    }
    figure.update_layout(layout, annotations=[], showlegend=True, overwrite=True)
    return figure.update_xaxes(**axis).update_yaxes(**axis)


def _restyled(panel: Panel, zoom: float) -> Panel:
    """Make the panel's lines, dashes and markers fine enough for print, and then enlarge them by `zoom`, in place."""
    for trace in panel.traces:
        line = trace.get("line")
        if line:
            pattern = DASHES.get(line["dash"], line["dash"])
            # A pattern is a list of lengths, such as "5px,3px". Each number in it is multiplied by the zoom.
            line["dash"] = re.sub(r"[\d.]+", lambda length: f"{zoom * float(length.group()):.3g}", pattern)
            line["width"] *= zoom * STROKE_SCALE
        marker = trace.get("marker")
        if marker:
            marker["size"] *= zoom * MARKER_SCALE
            marker["line"]["width"] *= zoom * STROKE_SCALE
    return panel
