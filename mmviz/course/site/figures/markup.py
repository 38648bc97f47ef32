"""Finding the explorers in the lessons, and describing each for the template that makes it live."""

import re
from typing import NamedTuple

from mmviz.course.lessons import Cell, source

EXPLORER_CALL = re.compile(r"^mv\.(?:explore|explorers\.(?P<name>\w+))\(\s*(?P<rounds>lesson\.)?", re.MULTILINE)
IMPORTS = """import numpy as np
import mmviz as mv
from mmviz.bandits import example
from mmviz.lessons import {} as lesson
"""
"""All that an explorer's cell may take from the cells before it."""


class Figure(NamedTuple):
    """An explorer in a lesson."""

    explorer: str
    """The name of its class."""
    page: str
    """The name of the page that its links open. It is the class's, unless the cell gives it the lesson's own rounds."""
    lesson: str
    """The name of the notebook, without its ending."""
    code: str
    """Python whose last line makes the explorer."""
    picture: str
    """The still picture, as a PNG in base 64."""
    alt: str


def figure_in(cell: Cell, lesson: str) -> Figure | None:
    """The explorer that this cell of a lesson shows, if it shows one."""
    call = EXPLORER_CALL.search(source(cell))
    if not call or not cell.get("outputs"):
        return None
    output = cell["outputs"][-1]
    folder = lesson.split("_", 1)[1]
    explorer = call["name"] or "ThreeSets"
    return Figure(
        explorer=explorer,
        page=f"{explorer}-{folder}" if call["rounds"] else explorer,
        lesson=lesson,
        code=IMPORTS.format(folder) + source(cell),
        picture="".join(output["data"]["image/png"]),
        alt=output["metadata"]["image/png"]["alt"],
    )
