"""Carrying a student's work from her copy of a notebook into the present release of it."""

import re
from collections import defaultdict

from mmviz.course.lessons import BLANK, Cell, Notebook, Record, checked, definitions, digest, is_solution, source

NOTE = "*Below is your version of a cell that the lesson has since rewritten or removed. It does not run.*"
NOTES = {
    NOTE,
    # Release 0.2.0 wrote this one, and left the code under it to run.
    "*Below is your version of a cell that the lesson has since rewritten or removed. If it is code, it may fail, or "
    "change variables that later cells rely on; in that case take what you need from it and delete it.*",
}
TITLE_LENGTH = 50
"""How many characters of a cell's first line are used to name it in a remark."""


def merge(old: Notebook, record: Record, new: Notebook, restore_solutions: bool) -> tuple[Notebook, list[str]]:
    """Return the lesson `new` with the student's work from `old` in it, and a remark on each cell that was hers.

    `record` says what `old` held when it was handed out, so a cell that differs from it is hers. An answer takes the
    place of its exercise, and a changed cell that of the original if we did not change it too. Any other cell follows
    the nearest one before it that the lesson still has. A solution that was deleted, emptied or written over does not
    come back, unless `restore_solutions` is set.
    """
    written = [cell for cell in old["cells"] if source(cell).strip()]
    origins = _origins(written, record)
    deleted = record.cells.keys() - origins
    ours = {
        cell["id"]: cell
        for cell in new["cells"]
        if restore_solutions or not (is_solution(cell) and cell["id"] in deleted)
    }
    exercise_ids = {name: key for key, cell in ours.items() for name in checked(cell) if BLANK in source(cell)}
    our_functions = {name for cell in ours.values() for name in definitions(cell)} - exercise_ids.keys()
    # Once the ids are lost, any code of hers may be her version of a code cell that seems to have been deleted.
    ids_are_lost = not any(cell.get("id") in record.cells for cell in old["cells"])
    prose_ids = {cell["id"] for cell in new["cells"] if cell["cell_type"] == "markdown"}
    code_may_be_rewritten = ids_are_lost and bool(deleted - prose_ids - set(exercise_ids.values()))

    replaced: dict[str, Cell] = {}  # her cells that take the place of ours, by our cell's id
    following: dict[str | None, list[Cell]] = defaultdict(list)  # her other cells, by the id of ours before them
    remarks = []
    previous_id = None
    texts_above = ["", *map(source, written)]

    for cell, origin, text_above in zip(written, origins, texts_above, strict=False):
        if origin in ours:
            previous_id = origin
        handed_out = record.cells.get(origin)
        present = digest(ours[origin]) if origin in ours else None
        if digest(cell) in (handed_out, present) or source(cell) in NOTES:
            continue

        answered = next((name for name in checked(cell) + definitions(cell) if name in exercise_ids), "")
        exercise = exercise_ids.get(answered)
        is_code = cell["cell_type"] == "code"
        can_replace_ours = origin in ours and (handed_out == present or is_solution(ours[origin]))
        redefines_ours = bool(our_functions & set(definitions(cell)))
        may_be_outdated = origin or text_above in NOTES or redefines_ours or (code_may_be_rewritten and is_code)

        # A second definition, in a cell that she added, is not moved over the first.
        if exercise and exercise not in replaced and (origin == exercise or exercise not in origins):
            replaced[exercise] = cell
            previous_id = exercise
            remarks.append(f"kept your answer {answered}")
        elif can_replace_ours:
            replaced[origin] = cell
            remarks.append(f"kept your change to {_title(cell)}")
        elif may_be_outdated:
            following[previous_id] += [_markdown(NOTE), _not_running(cell) if is_code else cell]
            remarks.append(f"could not merge your version of {_title(cell)}; it is kept as text, under a note")
        else:
            following[previous_id].append(_never_stopping(cell) if is_code else cell)
            remarks.append(f"kept your cell {_title(cell)}")

    her_metadata = {key: value for key, value in old["metadata"].items() if key not in ("mmviz", "widgets")}
    merged = new | {"cells": _in_order(ours, replaced, following), "metadata": new["metadata"] | her_metadata}
    return merged, remarks


def _origins(cells: list[Cell], record: Record) -> list[str]:
    """Return the id with which each cell was handed out, or "" for a cell that she added.

    Cut and paste gives a cell a new id, as do some editors, so a cell whose id is unknown is looked up by its text.
    """
    unclaimed = dict(record.cells)
    origins = [""] * len(cells)
    for index, cell in enumerate(cells):
        if cell.get("id") in unclaimed:
            origins[index] = cell["id"]
            del unclaimed[cell["id"]]
    for index, cell in enumerate(cells):
        if origins[index]:
            continue
        same_text = [key for key, value in unclaimed.items() if value == digest(cell)]
        if same_text:
            origins[index] = same_text[0]
            del unclaimed[same_text[0]]
    return origins


def _in_order(ours: dict[str, Cell], replaced: dict[str, Cell], following: dict[str | None, list[Cell]]) -> list[Cell]:
    """Lay out our cells and hers in the lesson's order. Those that follow None come first, and each gets its own id."""
    cells = [hers | {"id": f"yours-{index}"} for index, hers in enumerate(following[None])]
    for key, cell in ours.items():
        cells.append(replaced.get(key, cell) | {"id": key})
        for hers in following[key]:
            cells.append(hers | {"id": f"yours-{len(cells)}"})
    return cells


def _title(cell: Cell) -> str:
    """Name a cell by the start of its first line, in quotation marks."""
    first_line = source(cell).strip().splitlines()[0]
    return f'"{first_line[:TITLE_LENGTH]}"'


def _markdown(text: str) -> Cell:
    """Make a Markdown cell of this text."""
    return {"cell_type": "markdown", "metadata": {}, "source": text.splitlines(keepends=True)}


def _not_running(cell: Cell) -> Cell:
    """Turn a code cell into text, because old code could redefine what the rest of the lesson relies on."""
    longest_backticks = max(re.findall("`+", source(cell)), key=len, default="")
    fence = "```" + longest_backticks  # longer than any inside, which would otherwise end the block
    return _markdown(f"{fence}python\n{source(cell)}\n{fence}") | {"metadata": cell["metadata"]}


def _never_stopping(cell: Cell) -> Cell:
    """Tag a code cell so that Run All goes on past its error, because it may use names that are gone."""
    tags = sorted({*cell["metadata"].get("tags", ()), "raises-exception"})
    return cell | {"metadata": cell["metadata"] | {"tags": tags}}
