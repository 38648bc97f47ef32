"""The choice of canvas: the class that carries an explorer's messages to its view, and back.

An explorer's state and drawing do not depend on it. In a notebook the canvas is an ipywidget. The site's pages have no
Jupyter, so they name their own in MMVIZ_CANVAS, as one names a backend for matplotlib.
"""

import os
import pkgutil
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from mmviz.widgets.canvas import Canvas as Canvas
else:
    Canvas = pkgutil.resolve_name(os.environ.get("MMVIZ_CANVAS", "mmviz.widgets.canvas:Canvas"))
