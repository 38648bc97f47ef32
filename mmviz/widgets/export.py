"""Views as figures and files for slides."""

import html
import textwrap
import warnings
from collections.abc import Sequence
from pathlib import Path
from string import Template
from typing import Any

from mmviz.files import write_file
from mmviz.plots.scene import ABOVE, WIDTH
from mmviz.plots.style import RED, plain
from mmviz.widgets.view import View

MOST_FRAMES = 500
MOST_WIDENING = 2.5
"""An animation's axis is widened to span all its frames, but not if that makes it more than this many times as long."""
PNG_SCALE = 2  # pixels in the file for each on the screen, so that it stays sharp on a slide
PICTURE_FORMATS = ("svg", "png", "pdf", "jpg", "jpeg", "webp")
LINE_LETTERS = 95  # a line of warnings must fit plotly's default 700 pixels
LINE_HEIGHT = 19
WARNING_DROP = 2  # pixels by which the warnings reach down into the figure's own top margin
WARNING = ABOVE | {"x": 0, "y": 1, "xanchor": "left", "align": "left", "font": {"size": 14, "color": RED}}

# plotly's own player merges each frame into the one before. This one draws each frame whole, so nothing lingers.
PLAYER = Template("""<!doctype html>
<html lang="en"><meta charset="utf-8"><meta name="viewport" content="width=device-width"><title>$title</title>
<body style="font: 16px Helvetica, Arial, sans-serif">
<p style="display: flex; gap: 1em; align-items: center">
  <button id="play" style="font: inherit; width: 5em">Play</button>
  <input id="track" type="range" max="$last" value="0" aria-label="$label" style="flex: 1">
  <span style="min-width: 10em">$label = <output id="shown"></output></span>
</p>
<div id="plot"></div>
<script>$plotly</script>
<script>
const frames = $frames;
const FRAME_MILLISECONDS = 200;
const [play, track, shown] = ["play", "track", "shown"].map((id) => document.getElementById(id));
let timer = null;

function show(index) {
  const { data, layout, value } = frames[index];
  track.value = index;
  track.ariaValueText = value;
  shown.value = value;
  // One uirevision for all frames keeps hidden lines hidden, and a 3-D panel turned.
  Plotly.react("plot", data, { ...layout, uirevision: 1 }, { displayModeBar: false, responsive: true });
}

function pause() {
  clearInterval(timer);
  timer = null;
  play.textContent = "Play";
}

const isAtEnd = () => track.value === track.max;
play.onclick = () => {
  if (timer) return pause();
  if (isAtEnd()) show(0);
  play.textContent = "Pause";
  timer = setInterval(() => (isAtEnd() ? pause() : show(track.valueAsNumber + 1)), FRAME_MILLISECONDS);
};
track.oninput = () => {
  pause();
  show(track.valueAsNumber);
};
show(0);
</script></body></html>
""")


def with_warnings(views: Sequence[View]) -> list[Any]:
    """Make a plotly figure of each view, with its warnings written on top, so that a saved picture carries them.

    All get the top margin that the longest warning needs, so that the axes stay put from frame to frame.
    """
    figures = [view.scene.figure() for view in views]
    wrapped = [_warning_lines(view) for view in views]
    top = max(figure.layout.margin.t for figure in figures)
    warnings_height = LINE_HEIGHT * max(map(len, wrapped))
    for figure, lines in zip(figures, wrapped, strict=True):
        figure.layout.margin.t = top + warnings_height
        figure.layout.height += warnings_height
        if lines:
            figure.layout.annotations += (WARNING | {"text": "<br>".join(lines), "yshift": top - WARNING_DROP},)
    return figures


def _warning_lines(view: View) -> list[str]:
    """Break a view's warnings into lines that fit the figure, and escape them for plotly."""
    return [plain(line) for text in view.warnings for line in textwrap.wrap(text, LINE_LETTERS)]


def save_picture(figure: Any, path: str | Path) -> None:
    """Write a plotly figure in the format that the file's name ends in."""
    kind = Path(path).suffix.lower()[1:]
    if kind not in PICTURE_FORMATS:
        raise ValueError(f"a picture needs a path that ends in .svg, .png or .pdf, not {str(path)!r}")
    try:
        # plotly before 6.1 cannot call today's kaleido, as kaleido warns. Calling it directly works with any plotly.
        with warnings.catch_warnings(action="ignore", category=UserWarning):
            from kaleido import calc_fig_sync
    except ImportError as error:
        raise RuntimeError(
            'saving a picture from Python needs kaleido 1.1 or later: pip install "kaleido>=1.1". The buttons under '
            "“Save or share this view” need nothing"
        ) from error
    scale = PNG_SCALE if kind == "png" else 1
    options = {"format": kind, "width": WIDTH, "height": figure.layout.height, "scale": scale}
    write_file(path, calc_fig_sync(figure.to_dict(), opts=options))


def check_sweep(path: str | Path, values: Sequence[float]) -> None:
    """Refuse a sweep that could not be saved, before any frame is drawn."""
    if Path(path).suffix.lower() not in (".html", ".htm"):
        raise ValueError(f"a sweep needs a path that ends in .html, not {str(path)!r}")
    if not 1 <= len(values) <= MOST_FRAMES:
        raise ValueError(f"a sweep needs at least one value and at most {MOST_FRAMES}, not {len(values):,}")


def animation(views: Sequence[View], model: View, label: str, values: Sequence[float]) -> str:
    """Make a page, plotly.js included, that plays the `views`: one for each of the `values` of the slider `label`.

    The course's own scenes play on fixed axes, taken from the view `model`, which is not itself played. A user's
    figures keep the axes that she gave each.
    """
    from plotly.io.json import to_json_plotly
    from plotly.offline import get_plotlyjs

    *frames, model_frame = (figure.to_dict() for figure in with_warnings([*views, model]))
    if model.scene.holds_axes:
        for name, axis in model_frame["layout"].items():
            if name.startswith(("xaxis", "yaxis")):
                _hold_axis(name, axis, [frame["layout"] for frame in frames])
    for frame, value in zip(frames, values, strict=True):
        frame["value"] = f"{value:g}".replace("-", "−")
    return PLAYER.substitute(
        title=html.escape(model.scene.alt),
        label=html.escape(label),
        last=len(frames) - 1,
        plotly=get_plotlyjs(),
        frames=to_json_plotly(frames),  # which escapes "<", so that no text can end the script
    )


def _hold_axis(name: str, model_axis: dict[str, Any], layouts: list[dict[str, Any]]) -> None:
    """Give the `model_axis` to each layout whose axis of this `name` shows the same quantity.

    It is widened to span them all, unless that would dwarf the model's own range.
    """
    alike = [layout for layout in layouts if layout.get(name, {}).get("title") == model_axis["title"]]
    start, end = model_axis["range"]
    ends = [start, end, *(one for layout in alike for one in layout[name]["range"])]
    lowest, highest = min(ends), max(ends)
    if highest - lowest <= MOST_WIDENING * abs(end - start):
        is_reversed = end < start
        model_axis = model_axis | {"range": [highest, lowest] if is_reversed else [lowest, highest]}
    for layout in alike:
        layout[name] = model_axis | {"domain": layout[name]["domain"]}
