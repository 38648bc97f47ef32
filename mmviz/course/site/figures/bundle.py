"""The files that bring a page's figures to life: Python's packages, the view and plotly.js.

A visitor waits for all of them, so they hold only what the explorers can use, and come ready compiled.
"""

import hashlib
import shutil
import tempfile
import zipfile
from fnmatch import fnmatch
from importlib.resources import files
from pathlib import Path
from typing import Any

from jupyterlite_pyodide_kernel.constants import PYODIDE_CDN_URL, PYODIDE_VERSION

import mmviz
from mmviz.course.site.programs import NPM, copy_from_npm, run
from mmviz.files import write_file
from mmviz.widgets import page

PACKAGE = Path(mmviz.__file__).parent
WHEELS = ["numpy", "traitlets", "lazy_loader"]
UNUSED = {
    "packages": "*/tests/* numpy/*.pyi numpy/*.[ah] numpy/f2py/* numpy/testing/* numpy/random/_examples/* */RECORD "
    "*/__pycache__/* *.ipynb *.js *.css mmviz/course/*.json",
    "stdlib": "_pyrepl/* email/* encodings/* html/parser.py http/* multiprocessing/* unittest/* wsgiref/* xml/* "
    "xmlrpc/* pdb.py doctest.py imaplib.py mailbox.py smtplib.py optparse.py pickletools.py _pydatetime.py _pyio.py",
}
"""For each archive, the files to leave out. A module that the explorers import is compiled, and so stays."""
SMALL_PLOTLY = "plotly.js-cartesian-dist-min@4.1.1"
"""A third of the size of the whole of plotly.js. It has every kind of plot but those in three dimensions."""
SMALL_PLOTLY_FILE = "plotly-cartesian.min.js"


def build(python: Path, folder: Path) -> None:
    """Write the files into `folder`. `python` holds Pyodide and the wheels, as `runtime.assemble` leaves them."""
    write_file(folder / "view.js", page.script(page.FOLDER))
    write_file(folder / "view.css", page.STYLE.read_bytes())
    write_file(folder / "plotly.min.js", files("plotly").joinpath("package_data/plotly.min.js").read_bytes())
    with tempfile.TemporaryDirectory() as scratch:
        packages, stdlib = Path(scratch, "packages"), Path(scratch, "stdlib")
        for name in WHEELS:
            shutil.unpack_archive(next(python.glob(f"{name}-*.whl")), packages, "zip")
        shutil.copytree(PACKAGE, packages / "mmviz", ignore=shutil.ignore_patterns("__pycache__", "notebooks"))
        if NPM:  # without it there is no Pyodide here, so the browser takes it from its CDN and compiles for itself
            copy_from_npm(SMALL_PLOTLY, [SMALL_PLOTLY_FILE], folder)
            shutil.unpack_archive(python / "python_stdlib.zip", stdlib)
            run("node", Path(__file__).with_name("compile.mjs"), python, scratch)
            _archive(stdlib, folder)
        _archive(packages, folder)


def addresses(root: str, edition: str) -> dict[str, Any]:
    """Where a page's scripts find the files, given the way from that page to the `root` of the site."""

    def own(name: str) -> str:
        return f"{root}figures/{name}?{edition}"

    python = {"indexURL": f"{PYODIDE_CDN_URL}/", "packagesURL": own("packages.zip")}
    if NPM:
        python |= {"indexURL": f"{root}live/pyodide/", "stdLibURL": own("stdlib.zip")}
    return {
        "script": own("figures.js"),
        "style": own("figures.css"),
        "view": own("view.js"),
        "viewStyle": own("view.css"),
        "worker": own("worker.js"),
        "python": python,
        "smallPlotly": own(SMALL_PLOTLY_FILE if NPM else "plotly.min.js"),
        "wholePlotly": own("plotly.min.js"),
    }


def edition() -> str:
    """A short digest of all that goes into the files. Pages put it in their addresses, so that no cache is stale."""
    digest = hashlib.sha256(PYODIDE_VERSION.encode())
    for path in sorted(PACKAGE.rglob("*")):
        if path.is_file() and path.suffix != ".pyc":
            digest.update(path.read_bytes())
    return digest.hexdigest()[:10]


def _archive(source: Path, folder: Path) -> None:
    """Zip `source` into `folder`, without dates, so that a rebuild with no change gives the same file."""
    patterns = UNUSED[source.name].split()
    with zipfile.ZipFile(folder / f"{source.name}.zip", "w") as archive:
        for path in sorted(source.rglob("*")):
            name = path.relative_to(source).as_posix()
            is_unused = path.suffix != ".pyc" and any(fnmatch(name, pattern) for pattern in patterns)
            if path.is_file() and not is_unused:
                archive.writestr(zipfile.ZipInfo(name), path.read_bytes(), zipfile.ZIP_DEFLATED)
