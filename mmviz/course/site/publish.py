"""Building the whole site into a folder, without touching anything that an earlier build did not put there."""

import importlib.util
import tempfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from mmviz.course.copies import clear_drafts, usually_has_solutions
from mmviz.course.lessons import Notebook, notebook_paths, released
from mmviz.files import write_file

STATIC = Path(__file__).with_name("static")
LESSONS = "live/files"
MANIFEST = ".mmviz-site"
"""The files that the last build wrote, a relative path on each line."""


def build_site(folder: Path, solutions: bool | None = None) -> None:
    """Write the site to a new or empty `folder`, or one that this made. A failed build leaves it as it was.

    Unless told, it has solutions if the last build had, so that a forgotten option does not publish them.
    """
    if folder.exists() and not (folder / MANIFEST).is_file() and (folder.is_file() or any(folder.iterdir())):
        raise FileExistsError(f"{folder} exists and was not made by `mmviz site`; choose a new or empty folder")
    if not all(map(importlib.util.find_spec, ["jupyterlite_pyodide_kernel", "pdoc", "pip"])):
        raise ImportError('building the site needs the "site" extra: in the checkout, pip install ".[site]"')

    if solutions is None:
        solutions = usually_has_solutions(folder / LESSONS)
    lessons = {path.stem: released(path, solutions) for path in notebook_paths()}
    with tempfile.TemporaryDirectory() as scratch:
        built = Path(scratch, "site")
        _build(lessons, built, Path(scratch))
        _replace(built, folder)


def _build(lessons: dict[str, Notebook], built: Path, scratch: Path) -> None:
    """Make the whole site in the new folder `built`. The outside programs run while the pages are written."""
    from mmviz.course.site import live, runtime
    from mmviz.course.site.figures import bundle

    python = scratch / "python"

    def build_python() -> None:
        runtime.assemble(python)
        bundle.build(python, built / "figures")

    with ThreadPoolExecutor() as pool:
        jobs = [pool.submit(build_python), pool.submit(live.build, lessons, built / "live", scratch / "lite")]
        from mmviz.course.site import pages  # slow to import, so the other programs are started first

        pages.build(lessons, built)
        for job in jobs:
            job.result()
    python.rename(built / "live" / "pyodide")
    for path in STATIC.rglob("*.*"):
        write_file(built / path.relative_to(STATIC), path.read_bytes())
    (built / ".nojekyll").touch()  # or GitHub Pages drops files whose names start with an underscore


def _replace(built: Path, folder: Path) -> None:
    manifest = folder / MANIFEST
    old = set(manifest.read_text(encoding="utf-8-sig").splitlines()) if manifest.exists() else set()
    new = {path.relative_to(built).as_posix() for path in built.rglob("*") if path.is_file()}
    for name in sorted({MANIFEST, *new}):
        if not _is_inside(folder, name):
            raise FileExistsError(f"{folder / name} is behind a symbolic link; remove the link and run this again")
        if name not in old and name != MANIFEST and (folder / name).exists():
            raise FileExistsError(f"{folder / name} was not made by `mmviz site`; move it away and run this again")
    clear_drafts(folder, "**")
    # Listed before they are copied, so that an interrupted build can be run again.
    write_file(manifest, "\n".join(sorted(old | new)))
    for name in new:
        content = (built / name).read_bytes()
        if not (folder / name).exists() or (folder / name).read_bytes() != content:
            write_file(folder / name, content)
    for name in old - new:
        if _is_inside(folder, name) and (folder / name).is_file():
            (folder / name).unlink()
    write_file(manifest, "\n".join(sorted(new)))


def _is_inside(folder: Path, name: str) -> bool:
    """Whether the way from `folder` to `name` has no link and no step back."""
    return not Path(name).anchor and (folder / name).resolve() == folder.resolve() / name
