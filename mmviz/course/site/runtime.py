"""Python for the browser: Pyodide, with a lock file in which mmviz and all it draws with are already installed."""

import hashlib
import json
import sys
import urllib.request
import zipfile
from importlib.metadata import version
from pathlib import Path
from typing import Any

from jupyterlite_pyodide_kernel import constants
from packaging.utils import canonicalize_name, parse_wheel_filename

from mmviz.course.site.programs import NPM, copy_from_npm, run
from mmviz.files import write_file

PYODIDE_FILES = ["pyodide.mjs", "pyodide.asm.mjs", "pyodide.asm.wasm", "python_stdlib.zip", constants.PYODIDE_LOCK]
KERNEL_NEEDS = ["micropip", "ipython", "jedi"]
MMVIZ_NEEDS = ["numpy", "lazy-loader", "narwhals", "packaging", "tqdm", "typing-extensions"]
# Not in Pyodide's distribution. The installed versions match the JupyterLab extensions that go into the site.
ADDED = ["anywidget", "comm", "ipywidgets", "plotly", "psygnal"]
# The lock file's own NumPy is only on Pyodide's CDN. When either changes, run lessons 5, 8 and 10 with this one and the
# lock file's SciPy, pandas, scikit-learn and cvxpy, which were built against the other.
NUMPY = "2.6.0"

LOAD_OPTIONS = {
    "indexURL": "./pyodide/" if NPM else f"{constants.PYODIDE_CDN_URL}/",
    "lockFileURL": f"./pyodide/{constants.PYODIDE_LOCK}",
    "packages": [*KERNEL_NEEDS, "mmviz"],
}
"""How to start what `assemble` makes, with paths from the top of JupyterLite."""


def assemble(folder: Path) -> None:
    """Put Pyodide and the wheels that every lesson needs in `folder`. The rest, such as SciPy, stay on its CDN."""
    lock = _fetch_pyodide(folder)
    packages = lock["packages"]
    for entry in packages.values():
        entry["file_name"] = f"{constants.PYODIDE_CDN_URL}/{entry['file_name']}"
    _download_wheels(lock, folder)
    _pack_mmviz(folder)
    for wheel in folder.glob("*.whl"):
        _point_to(wheel, packages)
    packages["mmviz"]["depends"] = MMVIZ_NEEDS + ADDED
    write_file(folder / constants.PYODIDE_LOCK, json.dumps(lock))


def _fetch_pyodide(folder: Path) -> dict[str, Any]:
    """Copy Pyodide into `folder` if npm can fetch it, and return its lock file, which lists its packages."""
    if not NPM:
        with urllib.request.urlopen(constants.PYODIDE_LOCK_DEFAULT_URL, timeout=60) as response:
            return json.load(response)
    copy_from_npm(f"pyodide@{constants.PYODIDE_VERSION}", PYODIDE_FILES, folder)
    return json.loads((folder / constants.PYODIDE_LOCK).read_bytes())


def _download_wheels(lock: dict[str, Any], folder: Path) -> None:
    """Fetch the wheels that the kernel and mmviz need, built for the browser's Python."""
    packages = lock["packages"]
    versions = {name: packages[name]["version"] for name in _with_dependencies(KERNEL_NEEDS + MMVIZ_NEEDS, packages)}
    versions |= {"numpy": NUMPY} | {name: version(name) for name in ADDED}
    pins = [f"{name}=={number}" for name, number in versions.items()]
    target = (
        f"--platform=pyemscripten_{lock['info']['abi_version']}_wasm32",
        f"--python-version={lock['info']['python']}",
    )
    run(sys.executable, "-m", "pip", "download", "--no-deps", "--only-binary=:all:", *target, "--dest", folder, *pins)


def _point_to(wheel: Path, packages: dict[str, Any]) -> None:
    """Make the lock file's `packages` use this wheel, adding an entry if Pyodide has none of its name."""
    name, number, *_ = parse_wheel_filename(wheel.name)
    new = {"name": name, "imports": [name], "depends": [], "install_dir": "site", "package_type": "package"}
    digest = hashlib.sha256(wheel.read_bytes()).hexdigest()
    packages[name] = packages.get(name, new) | {"file_name": wheel.name, "version": str(number), "sha256": digest}


def _with_dependencies(names: list[str], packages: dict[str, Any]) -> set[str]:
    """These packages, and all that they depend on."""
    own = {str(canonicalize_name(name)) for name in names}
    return own.union(*(_with_dependencies(packages[name]["depends"], packages) for name in own))


def _pack_mmviz(folder: Path) -> None:
    """Make a wheel of the running copy of mmviz. It lists no requirements, because the lock file has them."""
    package = Path(__file__).parents[2]
    stem = f"mmviz-{version('mmviz')}"
    with zipfile.ZipFile(folder / f"{stem}-py3-none-any.whl", "w", zipfile.ZIP_DEFLATED) as wheel:
        for path in sorted(package.rglob("*")):
            if path.is_file() and path.suffix not in (".pyc", ".ipynb"):
                wheel.write(path, path.relative_to(package.parent))
        wheel.writestr(
            f"{stem}.dist-info/METADATA", f"Metadata-Version: 2.1\nName: mmviz\nVersion: {version('mmviz')}\n"
        )
