"""The widget that shows a figure in a notebook, and that leaves a picture of it in the saved file."""

import html
from functools import cache
from importlib.resources import files
from typing import Self

import anywidget
import IPython.display
import ipywidgets
import traitlets

from mmviz.plots.style import DARK
from mmviz.widgets import page
from mmviz.widgets.controls import Gesture
from mmviz.widgets.feed import Feed, pack
from mmviz.widgets.view import View

HINT = "This is a saved picture. To bring it to life, choose Run ▸ Run All Cells."
# With no kernel, the widget above the picture is only an error message. With one, style.css hides the picture.
HIDE_DEAD_WIDGET = (
    ".jp-OutputArea-child:not(:has(.mmviz-canvas)):has(+ .jp-OutputArea-child .mmviz-still) { display: none }"
)


class WidgetFeed(Feed, ipywidgets.Widget):
    """A feed as a widget with no view of its own, through which a canvas and its notebook's page talk.

    anywidget drops every message to a widget that took over two seconds to start, as one can on a busy page. A plain
    widget has no such deadline.
    """

    library = traitlets.Unicode().tag(sync=True)
    """The id of the widget that holds plotly.js."""
    displays = traitlets.Int().tag(sync=True)
    """How often the canvas has been a cell's output. Each time, the saved notebook needs a picture."""
    scroll = traitlets.Unicode().tag(sync=True)
    """When the page is to bring the figure into view: "always", or "if run alone". The page then clears this."""


@cache
def plotly_library() -> ipywidgets.Widget:
    """Make the widget that sends plotly.js to the page. All canvases share it, as it takes 5 MB.

    It is an `Image` only because that is the stock widget that carries bytes. It is never shown.
    """
    return ipywidgets.Image(value=files("plotly").joinpath("package_data/plotly.min.js").read_bytes())


def library_id(lost: str = "") -> str:
    """Return the id of the widget that holds plotly.js, by which a canvas's page finds it.

    A new widget is sent if the present one is closed, or if a page has `lost` it, as VS Code does when it reloads.
    """
    if plotly_library().comm is None or plotly_library().model_id == lost:
        plotly_library().close()
        plotly_library.cache_clear()
    return plotly_library().model_id


class Canvas(anywidget.AnyWidget):
    """A figure in a notebook. With controls added, it is an `Explorer`."""

    # Text rather than paths: anywidget would watch the files of an editable install from a thread.
    _esm = page.script(page.FOLDER, page.FOLDER / "jupyter")
    _css = page.STYLE.read_text(encoding="utf-8")

    _feed = traitlets.Unicode().tag(sync=True)
    _dark = traitlets.Dict(DARK).tag(sync=True)

    def __init__(self, view: View) -> None:
        self.view = view
        self.feed = WidgetFeed(frame=pack(view), library=library_id())
        super().__init__(_feed=self.feed.model_id)
        self.feed.on_msg(lambda _, message, buffers: self._receive(message, buffers))

    def scroll_into_view(self) -> Self:
        """Have the page scroll to this figure once it is drawn, as "Run All" leaves it at the notebook's end.

        Returns
        -------
        Explorer
            This one, so that the call can be a cell's last line.
        """
        self.feed.scroll = "always"
        return self

    def _receive(self, message: Gesture, buffers: list[memoryview]) -> None:
        """Handle a message from the page, which has lost plotly.js or sends a picture for the saved notebook."""
        if message["kind"] == "lost":
            self.feed.library = library_id(lost=message["value"])
        elif message["kind"] == "picture":
            self._keep_picture(message["figure"], message["png"])

    def _keep_picture(self, figure: str, png: str) -> None:
        """Put the page's drawing in the output under the widget, where a saved notebook keeps it.

        Saving the widget's state instead would cost 5 MB. Pages show the `figure`, a data URL. An export to LaTeX or
        PDF cannot, and takes the `png`, readout and all.
        """
        tag = f'<img src="{html.escape(figure)}" alt="{html.escape(self.view.scene.alt)}">'
        parts = f"<style>{HIDE_DEAD_WIDGET}</style><p><i>{HINT}</i></p>{tag}{self.view.readout()}"
        # style.css and still.js find the picture by the first two classes. The others keep MathJax off its text.
        classes = f"mmviz-still mmviz-of-{self.feed.model_id} tex2jax_ignore mathjax_ignore"
        output = {"text/html": f'<div class="{classes}">{parts}</div>', "image/png": png}
        IPython.display.update_display(output, display_id=self.feed.model_id, raw=True)

    def _ipython_display_(self) -> None:
        """Display the live widget, and under it a second output that shows a picture of it when there is no kernel."""
        data, metadata = self._repr_mimebundle_() or ({}, {})
        self.feed.displays += 1
        self.feed.scroll = self.feed.scroll or "if run alone"
        IPython.display.display(data | {"text/plain": self.view.scene.alt}, metadata=metadata, raw=True)
        IPython.display.display(display_id=self.feed.model_id)  # empty, until the page sends a picture
