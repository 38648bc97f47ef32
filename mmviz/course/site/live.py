"""The lessons in JupyterLite."""

import json
import sys
import zlib
from pathlib import Path

from jupyter_core.paths import jupyter_path
from jupyterlite_pyodide_kernel.constants import PYODIDE_KERNEL_NPM_NAME, PYODIDE_KERNEL_PLUGIN_ID
from nbformat.v4 import new_code_cell

from mmviz.course import EXTENSIONS
from mmviz.course.lessons import Notebook, as_text, digest
from mmviz.course.site.programs import run
from mmviz.course.site.runtime import LOAD_OPTIONS
from mmviz.files import write_file

SETTINGS = {
    "exposeAppInBrowser": True,
    "litePluginSettings": {
        PYODIDE_KERNEL_PLUGIN_ID: {"pyodideUrl": "./live_kernel.js", "loadPyodideOptions": LOAD_OPTIONS}
    },
    # A stored layout is shared by all tabs, so each would reopen the others' lessons. Notebooks are stored as usual.
    "enableMemoryStorage": True,
    "workspacesStorageDrivers": ["memoryStorageDriver"],
    "settingsOverrides": {
        # There is one kernel, so a notebook that names another, or none, need not ask.
        "@jupyterlab/notebook-extension:tracker": {"autoStartDefaultKernel": True},
        "@jupyterlab/notebook-extension:panel": {
            "toolbar": [
                {"name": "download", "command": "docmanager:download", "rank": 0},
                {"name": "original", "command": "mmviz:original", "rank": 1},  # from originals.js
            ]
        },
    },
}
ADDITIONS = Path(__file__).with_name("static") / "live"
"""The scripts and the style that we add to JupyterLite's page."""


def build(lessons: dict[str, Notebook], folder: Path, scratch: Path) -> None:
    """Build JupyterLite with these lessons into `folder`, using `scratch` for its inputs.

    Python itself is not included: `runtime.assemble` makes that, for the subfolder "pyodide".
    """
    choices = {
        "apps": ["lab"],
        "no_sourcemaps": True,
        "no_unused_shared_packages": True,
        "federated_extensions": list(map(_extension, [*EXTENSIONS, "jupyterlab-plotly", PYODIDE_KERNEL_NPM_NAME])),
        "ignore_sys_prefix": ["federated_extensions"],
    }
    for stem, notebook in lessons.items():
        write_file(scratch / "files" / f"{stem}.ipynb", as_text(_for_pyodide(notebook)))
    write_file(scratch / "jupyter_lite_config.json", json.dumps({"LiteBuildConfig": choices}))
    write_file(scratch / "jupyter-lite.json", json.dumps({"jupyter-config-data": SETTINGS}))
    run(sys.executable, "-m", "jupyterlite_core", "build", "--output-dir", folder, cwd=scratch)
    page = folder / "lab" / "index.html"
    write_file(page, _with_additions(page.read_text(encoding="utf-8")))


def _with_additions(page: str) -> str:
    """Add our files to JupyterLite's page, at addresses that change with them, so that no cached older one is used."""
    addresses = {}
    for path in sorted(ADDITIONS.glob("*.*")):
        addresses[f"../{path.name}"] = f"../{path.name}?{zlib.crc32(path.read_bytes()):x}"
    import_map = f'<script type="importmap">{json.dumps({"imports": addresses})}</script>'
    style = f'<link rel="stylesheet" href="{addresses["../live.css"]}">'
    script = f'<script type="module" src="{addresses["../live_page.js"]}"></script>'
    page = page.replace("<script", f"{import_map}<script", 1)  # a map counts only before the first import
    return page.replace("</body>", f"{style}{script}</body>")


def _extension(name: str) -> str:
    """Find the folder of an installed JupyterLab extension."""
    for folder in jupyter_path("labextensions", name):
        if Path(folder).is_dir():
            return folder
    raise ImportError(f"the JupyterLab extension {name} is not installed")


def _for_pyodide(notebook: Notebook) -> Notebook:
    """Adapt a lesson to the browser's kernel, and list its cells' digests in its metadata as `published`.

    By that list, the page's scripts recognise a stored copy of an earlier version, and the student's own cells in it.
    """
    cells = list(notebook["cells"])
    about = notebook["metadata"]["mmviz"]
    needs = about.get("needs")
    # Pyodide fetches what a cell imports, but cannot see what mmviz imports later; a first cell names those. The cell
    # that uses cvxpy imports it, and the cells before it can run offline.
    if needs and "cvxpy" not in needs:
        source = f"import {', '.join(needs)}  # fetched from Pyodide's servers, which takes a while the first time"
        cells.insert(1, new_code_cell(source, id="needs"))
    metadata = {
        "kernelspec": {"name": "python", "display_name": "Python (Pyodide)", "language": "python"},
        "mmviz": about | {"published": list(map(digest, cells))},
    }
    return notebook | {"cells": cells, "metadata": notebook["metadata"] | metadata}
