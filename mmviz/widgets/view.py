"""What an explorer shows: a scene, and a readout under it."""

import html
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np

from mmviz.plots.scene import Finished, Scene
from mmviz.plots.side_by_side import SideBySide

# A number whose size lies between these is shown to the unit. Any other is shown to three digits.
LEAST_WHOLE = 100
MOST_WHOLE = 1e6


class View(NamedTuple):
    """A picture with a readout under it, for an explorer's `draw` to return. The readout is text, never markup.

    Parameters
    ----------
    scene : plotly.graph_objects.Figure, or a list of them
        The picture. Several figures stand side by side under one legend. The course's own explorers give a `Scene`.
    table : list of dict, optional
        Rows, each from column heading to value.
    notes, warnings : list of str, optional
        Sentences to show beside the table. Saved pictures carry the warnings too.

    Examples
    --------
    >>> region = mv.Ellipsoid([0, 0], np.eye(2))
    >>> view = mv.View(mv.plot_sets({"disc": region}), [{"area": region.area()}], notes=["The unit disc."])
    """

    scene: Scene
    table: Sequence[Mapping[str, object]] = ()
    notes: Sequence[str] = ()
    warnings: Sequence[str] = ()

    def cells(self) -> list[list[str]]:
        """Write each cell of the table as HTML, row by row, starting with the headings.

        Returns
        -------
        list of list of str
        """
        heading = list(dict.fromkeys(key for row in self.table for key in row))  # every key once, in order
        if not heading:
            return []
        body = [[row.get(key, np.nan) for key in heading] for row in self.table]  # a missing cell shows as a dash
        rows: list[list[Any]] = [heading, *body]
        return [[cell(value) for value in row] for row in rows]

    def readout(self) -> str:
        """Write the table, the warnings and the notes as HTML, to stand under the picture.

        Returns
        -------
        str
        """
        if not all(isinstance(part, list | tuple) for part in (self.table, self.notes, self.warnings)):
            raise TypeError('table, notes and warnings must each be a list; for a DataFrame, use .to_dict("records")')
        rows = ("<tr>" + "".join(f"<td>{text}</td>" for text in row) + "</tr>" for row in self.cells())
        table = f"<table>{''.join(rows)}</table>" if self.table else ""
        return f"{table}<div>{paragraphs(self.warnings, 'warning')}{paragraphs(self.notes, 'note')}</div>"


def as_view(drawn: Any) -> View:
    """Turn whatever an explorer's `draw` may return into a view that holds a `Scene`."""
    view = drawn if isinstance(drawn, View) else View(drawn)
    picture: Any = view.scene
    if hasattr(view.table, "update_layout"):
        raise TypeError("two figures go in one list, as in View([left, right], table)")
    if isinstance(picture, Scene):
        return view
    if isinstance(picture, list | tuple):
        return view._replace(scene=SideBySide(*picture))
    return view._replace(scene=Finished(picture))


def paragraphs(texts: Sequence[str], kind: str) -> str:
    """Write each text as an HTML paragraph, escaped, and styled as its `kind`: "note" or "warning"."""
    return "".join(f'<p class="mmviz-{kind}">{html.escape(text)}</p>' for text in texts)


def cell(value: object) -> str:
    """Write one value of the table as HTML: a truth value as yes or no, a number rounded, and NaN as a dash."""
    if isinstance(value, bool | np.bool_):
        return "yes" if value else "<b>no</b>"
    if isinstance(value, float | np.floating):
        if np.isnan(value):
            return "–"
        digits = f"{value:,.0f}" if LEAST_WHOLE <= abs(float(value)) < MOST_WHOLE else f"{value:#.3g}"
        return digits.replace("inf", "∞").replace("-", "−")
    return html.escape(str(value))
