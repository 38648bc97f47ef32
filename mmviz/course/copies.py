"""Laying out a copy of the course in a folder, and upgrading it. Both yield lines that say what they did."""

import os
import re
import shlex
import sys
from collections.abc import Iterator
from pathlib import Path

from mmviz.course import lessons
from mmviz.course.lessons import BLANK, Notebook, as_text, is_solution, read, record_of, released, source, version_key
from mmviz.course.merge import merge
from mmviz.files import write_file

NO_SOLUTIONS = ".mmviz-no-solutions"
"""A folder that holds this file was asked to have no solutions. Only its cells can say whether it has any."""
SOLUTION_IN_TEXT = re.compile(lessons.SOLUTION.pattern.encode() + rb'|tags=\[[^]]*"solution"|celltag_solution\b')
"""This matches a solution's opening, or its tag as jupytext or nbconvert's HTML writes it."""


def lay_out(folder: Path, remove_solutions: bool = False) -> Iterator[str]:
    """Add the notebooks that `folder` lacks. Those already there are left alone, unless solutions are removed."""
    if remove_solutions:
        _refuse_source(folder)
        write_file(
            folder / NO_SOLUTIONS, "mmviz puts no solutions here. `mmviz upgrade DIR --solutions` undoes that.\n"
        )
    clear_drafts(folder)
    present = _copies_in(folder)
    solutions = usually_has_solutions(folder)
    missing = [path for path in lessons.notebook_paths() if path not in present]
    for path in missing:
        write_file(folder / path.name, as_text(released(path, solutions)))
    if remove_solutions:
        yield from _remove_solutions(folder)
    counts = f"{len(missing)} notebooks written, {len(present)} already there"
    yield f"The course is in {folder.resolve()} ({counts}), {describe_solutions(folder)}."
    if damaged := [path.name for path, notebook in present.items() if notebook is None]:
        yield f"Not readable as a notebook: {', '.join(damaged)}. For a fresh one, run: {command_on(folder)}"
    if oldest := older_release(folder):
        yield (
            f"This copy is from an older release, {oldest}, and may not run with mmviz {lessons.present_version()}.\n"
            f"To get the new lessons and keep your work, close any that are open and run: {command_on(folder)}"
        )


def older_release(folder: Path) -> str | None:
    """Return the earliest release whose notebooks `upgrade` would replace in `folder`, or None if there is none."""
    releases = [lessons.present_version()]
    for path, notebook in _copies_in(folder).items():
        if notebook and not (folder / path.name).is_symlink():
            releases.append(record_of(notebook, path).version)
    oldest = min(releases, key=version_key)
    return None if oldest == lessons.present_version() else oldest


def upgrade(folder: Path, restore_solutions: bool = False) -> Iterator[str]:
    """Write this release's notebooks, with the student's work in them. Each old file is first put in a backup."""
    _refuse_source(folder)
    present = _copies_in(folder)
    if not present:
        raise FileNotFoundError(f"{folder} holds no copy of the course; `mmviz init` makes one")
    _refuse_newer(present)
    clear_drafts(folder)
    if restore_solutions:
        (folder / NO_SOLUTIONS).unlink(missing_ok=True)
    # Unless she has asked for solutions or for none, each notebook keeps to what it had.
    was_asked = restore_solutions or (folder / NO_SOLUTIONS).exists()
    folder_has_solutions = restore_solutions or usually_has_solutions(folder)
    backups = set()
    wrote_any = False

    for path in lessons.notebook_paths():
        target = folder / path.name
        old = present.get(path)
        solutions = bool(_solutions(old)) if old and not was_asked else folder_has_solutions
        new, remarks = _upgraded(path, old, solutions, restore_solutions)
        if old:
            is_this_release = record_of(old, path) == record_of(new, path)
            solutions_must_change = was_asked and _solutions(old) != _solutions(new)
            if is_this_release and not solutions_must_change:
                continue
        if target.is_symlink():
            yield f"{path.name}: left as it is, because it is a link to {target.resolve()}"
            continue
        if path in present:
            home = _private_folder(folder) if not solutions and _shows_solutions(target) else folder
            release = record_of(old, path).version if old else "unreadable"
            backups.add(_back_up(target, home / f"backup-{release}"))
            report = "\n    ".join([f"{path.name}: upgraded", *remarks])
        else:
            report = f"{path.name}: added"
        write_file(target, as_text(new))
        wrote_any = True
        yield report

    state = f"mmviz {lessons.present_version()}, {describe_solutions(folder)}"
    yield f"{folder.resolve()} is {'now' if wrote_any else 'already'} up to date with {state}."
    for backup in sorted(backups):
        yield f"The old files are kept whole in {backup.resolve()}."


def _upgraded(path: Path, old: Notebook | None, solutions: bool, restore_solutions: bool) -> tuple[Notebook, list[str]]:
    """Return the lesson at `path` with her work from `old` in it, and remarks on what became of that work."""
    if not old:
        return released(path, solutions), ["the old file could not be read, so nothing was carried over"]
    hers = old if solutions else lessons.without_solutions(old)
    new, remarks = merge(hers, record_of(old, path), released(path), restore_solutions)
    if solutions:
        return new, remarks
    if _solutions(old):
        remarks.append("left out its solutions, as this folder should have none")
    return lessons.without_solutions(new), remarks


def command_on(folder: Path, name: str = "upgrade") -> str:
    """Write the command `mmviz NAME FOLDER` so that it can be pasted into the shell that started this program."""
    if os.name == "nt":
        return f'mmviz {name} "{folder.resolve()}"'  # Windows knows no single quotes
    program = sys.argv[0] if Path(sys.argv[0]).name == "mmviz" else "mmviz"  # it may not be on the PATH
    return shlex.join([program, name, str(folder.resolve())])


def clear_drafts(folder: Path, inside: str = "*") -> None:
    """Remove what a killed `write_file` left in `folder`, or in its subfolders that match `inside`."""
    for draft in [*folder.glob(".mmviz-*.part"), *folder.glob(f"{inside}/.mmviz-*.part")]:
        draft.unlink(missing_ok=True)


def _refuse_source(folder: Path) -> None:
    """Raise if `folder` holds the notebooks from which every copy is made."""
    if folder.resolve() == lessons.notebook_paths()[0].parent.resolve():
        raise ValueError(f"{folder} holds the course's own source; choose another folder")


def _refuse_newer(present: dict[Path, Notebook | None]) -> None:
    """Raise if any of these notebooks is from a later release, which an upgrade would set back."""
    for path, notebook in present.items():
        if not notebook:
            continue
        release = record_of(notebook, path).version
        if version_key(release) > version_key(lessons.present_version()):
            raise ValueError(f"{path.name} is from mmviz {release}, which is newer than this one; install that release")


def _copies_in(folder: Path) -> dict[Path, Notebook | None]:
    """Map each of the course's notebooks that has a copy in `folder` to that copy, or to None if it is unreadable."""
    return {path: read(folder / path.name) for path in lessons.notebook_paths() if os.path.lexists(folder / path.name)}


def _solutions(notebook: Notebook | None) -> set[str]:
    """Return the digests of a notebook's solutions. A solution that was emptied does not count."""
    if not notebook:
        return set()
    return {lessons.digest(cell) for cell in notebook["cells"] if is_solution(cell) and source(cell).strip()}


def _shows_solutions(path: Path) -> bool:
    """Say whether a file has solutions in it, even if it is a damaged notebook or one that was exported as text."""
    return path.is_file() and bool(_solutions(read(path)) or SOLUTION_IN_TEXT.search(path.read_bytes()))


def usually_has_solutions(folder: Path) -> bool:
    """Say whether a notebook that is added to `folder` should have its solutions.

    Without the file `NO_SOLUTIONS`, most of the notebooks there decide, because that hidden file is easily lost and
    release 0.1.0 did not write it.
    """
    if (folder / NO_SOLUTIONS).exists():
        return False
    lessons_there = [copy for path, copy in _copies_in(folder).items() if copy and _shows_solutions(path)]
    with_solutions = [copy for copy in lessons_there if _solutions(copy)]
    return len(with_solutions) >= len(lessons_there) / 2


def describe_solutions(folder: Path) -> str:
    """Say where `folder` has solutions, in words that end a sentence, such as "without solutions"."""
    shown = [path.name for path in folder.glob("*.ipynb") if _shows_solutions(path)]
    if not shown:
        subfolders = {path.parent.name for path in folder.glob("*/*.ipynb") if _shows_solutions(path)}  # backups, say
        return f"with solutions only in {', '.join(sorted(subfolders))}" if subfolders else "without solutions"
    noun = "notebook" if len(shown) == 1 else "notebooks"
    description = f"with solutions in {len(shown)} {noun}"
    lacking = [path.name for path in lessons.lesson_paths() if path.name not in shown and _shows_solutions(path)]
    if lacking:
        description += f" and none in {', '.join(lacking)}"
    return description


def _remove_solutions(folder: Path) -> Iterator[str]:
    """Take the solutions out of the lessons and Jupyter's hidden checkpoints. Raise if another file still has some."""
    for path in lessons.notebook_paths():
        checkpoint = folder / ".ipynb_checkpoints" / f"{path.stem}-checkpoint.ipynb"
        for target in folder / path.name, checkpoint:
            old = None if target.is_symlink() else read(target)
            if not old or not _solutions(old):
                continue
            her_solutions = _solutions(old).difference(record_of(old, path).cells.values())
            if her_solutions:
                backup = _back_up(target, _private_folder(folder))
                yield f"{target.name} had solutions that you wrote. It is kept whole in {backup}."
            write_file(target, as_text(lessons.without_solutions(old)))
    files = sorted(folder.rglob("*"))
    for path in files:
        notebook = read(path)
        answers = _answered(notebook["cells"]) if notebook else []
        if answers:
            yield f"Exercises are filled in, and stay so, in {path}: {', '.join(answers)}."
    if left := [str(path) for path in files if _shows_solutions(path)]:
        raise ValueError(f"there are still solutions in {', '.join(left)}; move those away before handing {folder} out")


def _answered(cells: list[lessons.Cell]) -> list[str]:
    """List the exercises that some cell defines with a `return` other than the blank one."""
    filled = [cell for cell in cells if source(cell).count("return") > source(cell).count(BLANK)]
    all_text = "".join(map(source, cells))
    return [name for cell in filled for name in lessons.definitions(cell) if f"check({name})" in all_text]


def _private_folder(folder: Path) -> Path:
    """Name the place for backups that have solutions. It is beside `folder`, so it is not handed out with it."""
    return Path(f"{folder.resolve()}-solutions")


def _back_up(path: Path, home: Path) -> Path:
    """Copy the file into `home`, which is returned, under a name that replaces nothing else."""
    clear_drafts(home)
    content = path.read_bytes()
    backup = home / path.name
    number = 1
    while backup.exists() and backup.read_bytes() != content:
        number += 1
        backup = home / f"{path.stem}-{number}.ipynb"
    write_file(backup, content)
    return home
