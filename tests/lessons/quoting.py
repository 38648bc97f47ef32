"""Helpers for holding a number in a notebook's prose against the explorer that shows it."""

from pathlib import Path

import nbformat

import mmviz as mv

FOLDER = Path(__file__).parents[2] / "notebooks"


def text_of(notebook, cell_id):
    cells = nbformat.read(FOLDER / f"{notebook}.ipynb", as_version=4).cells
    return next(cell.source for cell in cells if cell.id == cell_id)


def opened(kind, preset=None, **settings):
    """An explorer as the reader has it after pressing the button `preset` and then moving some controls."""
    explorer = getattr(mv.explorers, kind)()
    if preset:
        explorer.show_preset(preset)
    explorer.set(**settings)
    return explorer


def column(explorer, heading):
    return [row[heading] for row in explorer.view.table]


def shares(explorer, heading):
    """A column of percentages such as "5.1%", as fractions."""
    return [float(text.rstrip("%")) / 100 for text in column(explorer, heading)]
