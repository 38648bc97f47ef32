"""What Python tells the page about one figure. The view, in `page/`, draws this and computes nothing."""

import json
from typing import Any

import numpy as np
import traitlets

from mmviz.widgets.view import View


class Feed(traitlets.HasTraits):
    """The values that the view shows. Each canvas has a subclass, which carries their changes to its page."""

    frame = traitlets.Dict().tag(sync=True)
    """The figure and the readout under it, as `pack` makes them."""
    panel = traitlets.Dict().tag(sync=True)
    """The buttons and controls, and any error."""
    progress = traitlets.Float(1).tag(sync=True)
    """The share of a long computation that is done."""
    answered = traitlets.Unicode().tag(sync=True)
    """The serial number of the last gesture that was dealt with. The page sends the next one only then."""
    resets = traitlets.Int().tag(sync=True)
    """When this changes, the page shows the lines that were hidden and turns a 3-D panel back."""


def pack(view: View) -> dict[str, Any]:
    """Split a view into a skeleton of JSON and one buffer of numbers, to be sent to the page.

    While the skeleton stays the same from one frame to the next, the page only has to move points, which is fast.
    """
    spec = view.scene.spec()
    arrays = []

    def set_aside(value: Any) -> Any:
        """Stand in for a NumPy value in the JSON. An array of floats goes to the buffer, and leaves its index here."""
        if value.ndim == 0 or value.dtype.kind != "f":
            return value.tolist()
        arrays.append(value)
        return {"$array": len(arrays) - 1}

    # The ranges travel apart, so that an axis can move while the skeleton stays the same.
    axes = {name: axis for name, axis in spec["layout"].items() if name.startswith(("xaxis", "yaxis"))}
    ranges = {name: axis.pop("range") for name, axis in axes.items() if "range" in axis}
    skeleton = json.dumps(spec | {"stacked": view.scene.stacked()}, default=set_aside, allow_nan=False)
    return {
        "skeleton": skeleton,
        "ranges": ranges,
        "height": view.scene.height,
        "shapes": json.dumps([array.shape for array in arrays]),
        "numbers": np.concatenate([[], *(array.ravel() for array in arrays)]).tobytes(),
        "readout": view.readout(),
    }
