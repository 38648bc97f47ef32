"""The notebooks of this release, and the record by which a later release tells a student's work from ours."""

import hashlib
import json
import re
from functools import cache
from importlib.metadata import version
from pathlib import Path
from typing import Any, NamedTuple

# Plain JSON, because nbformat takes longer to import than `mmviz init` takes to run.
Notebook = dict[str, Any]
Cell = dict[str, Any]

TOUR = "00_tour.ipynb"
SOLUTION = re.compile(r"<details>\s*<summary>Solution")
BLANK = "return ..."
"""The body of an exercise that has not been answered."""
DIGEST_LENGTH = 10
"""The number of hexadecimal digits in a cell's digest. Notebooks that were handed out rely on it."""
PAST_RELEASES = Path(__file__).with_name("past_releases.json")
"""The cells of each earlier `Record`, by release and file name. `tools/record_release.py` adds a release."""


class Record(NamedTuple):
    """A record says what a notebook held when it was handed out: its release, and each cell's `digest` by id."""

    version: str
    cells: dict[str, str]


def notebook_paths() -> list[Path]:
    """List the course's notebooks: the lessons, then the glossary."""
    installed = Path(__file__).with_name("notebooks")
    in_checkout = Path(__file__).parents[2] / "notebooks"
    folder = installed if installed.is_dir() else in_checkout
    return sorted(folder.glob("*.ipynb"))


def lesson_paths() -> list[Path]:
    """List the numbered notebooks. Each has a folder in `mmviz.lessons`."""
    return [path for path in notebook_paths() if path.name[0].isdigit()]


@cache
def present_version() -> str:
    """Return the version of the installed mmviz."""
    return version("mmviz")


def version_key(release: str) -> list[int]:
    """Turn a version such as "0.10.0" into its three numbers, so that releases can be put in order."""
    return [int(part) for part in re.findall(r"\d+", release)[:3]]


def read(path: Path) -> Notebook | None:
    """Return the notebook in this file, or None if the file is missing or holds something else."""
    try:
        if not path.is_file():
            return None
        notebook = json.loads(path.read_bytes())
        _try_every_part(notebook)
    except (ValueError, LookupError, TypeError, AttributeError):
        return None
    return notebook


def _try_every_part(notebook: Notebook) -> None:
    """Use each part that an upgrade needs, so that a malformed notebook raises here and not halfway through."""
    for cell in notebook["cells"]:
        digest(cell)
        is_solution(cell)
    about = notebook["metadata"].get("mmviz", {})
    version_key(about.get("version", ""))
    dict(about.get("cells", {}))


def as_text(notebook: Notebook) -> str:
    """Return the text of the notebook's file, laid out as Jupyter does it."""
    return json.dumps(notebook, indent=1, ensure_ascii=False) + "\n"


def source(cell: Cell) -> str:
    """Return a cell's text, which a file may hold as one string or as a list of lines."""
    return "".join(cell["source"])


def digest(cell: Cell) -> str:
    """Hash a cell's type and text. Running the cell, or saving it in another editor, does not change the result."""
    lines = [cell["cell_type"], *(line.rstrip() for line in source(cell).strip().splitlines())]
    return hashlib.sha256("\n".join(lines).encode()).hexdigest()[:DIGEST_LENGTH]


def is_solution(cell: Cell) -> bool:
    """Say whether a cell is a solution, by its tag or by how its text opens."""
    return "solution" in cell["metadata"].get("tags", ()) or bool(SOLUTION.match(source(cell).lstrip()))


def definitions(cell: Cell) -> list[str]:
    """List the names of the functions and classes that running the cell defines."""
    if cell["cell_type"] != "code":
        return []
    return re.findall(r"^(?:def|class) (\w+)", source(cell), re.MULTILINE)


def checked(cell: Cell) -> list[str]:
    """List the names that the cell both defines and hands to a self-check, as an exercise does."""
    return [name for name in definitions(cell) if f"check({name})" in source(cell)]


def without_solutions(notebook: Notebook) -> Notebook:
    """Return a copy of the notebook that lacks its solution cells."""
    return notebook | {"cells": [cell for cell in notebook["cells"] if not is_solution(cell)]}


def add_record(notebook: Notebook) -> None:
    """Write the `Record` of the notebook's present cells into its metadata."""
    cells = {cell["id"]: digest(cell) for cell in notebook["cells"]}
    notebook["metadata"].setdefault("mmviz", {}).update(Record(present_version(), cells)._asdict())


def record_of(notebook: Notebook, path: Path) -> Record:
    """Return the `Record` with which `notebook`, a copy of the lesson at `path`, was handed out.

    Many tools drop a notebook's metadata. The record is then that of the release whose cells are most like the copy's.
    """
    about = notebook["metadata"].get("mmviz", {})
    if "cells" in about and "version" in about:
        return Record(about["version"], dict(about["cells"]))
    past = json.loads(PAST_RELEASES.read_bytes())
    records = [Record(release, names[path.name]) for release, names in past.items() if path.name in names]
    found = set(map(digest, notebook["cells"]))

    def share_in_common(record: Record) -> float:
        recorded = set(record.cells.values())
        return len(found & recorded) / len(found | recorded)

    present = record_of(released(path), path)
    return max([present, *records], key=share_in_common)


def released(path: Path, solutions: bool = True) -> Notebook:
    """Load one of `notebook_paths()` as it is handed out: with its record, and with or without its solutions."""
    notebook = json.loads(path.read_bytes())
    add_record(notebook)
    return notebook if solutions else without_solutions(notebook)
