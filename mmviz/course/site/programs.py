"""The outside programs that build the site."""

import shutil
import subprocess
import tarfile
import tempfile
from pathlib import Path

from mmviz.files import write_file

NPM = shutil.which("npm")
"""Without it, Pyodide and MathJax come from their CDNs."""


def run(*command: str | Path, cwd: str | Path | None = None) -> None:
    """Run a program quietly. If it fails, raise an OSError with the end of what it printed."""
    done = subprocess.run(command, cwd=cwd, capture_output=True, text=True, errors="replace")
    if done.returncode:
        raise OSError(f"`{' '.join(map(str, command[:4]))} …` failed:\n{(done.stdout + done.stderr)[-2000:]}")


def copy_from_npm(package: str, files: list[str], folder: Path) -> None:
    """Put these files of an npm package in `folder`."""
    with tempfile.TemporaryDirectory() as scratch:
        run(str(NPM), "pack", "--prefer-offline", package, cwd=scratch)
        with tarfile.open(next(Path(scratch).glob("*.tgz"))) as archive:
            for name in files:
                write_file(folder / Path(name).name, archive.extractfile(f"package/{name}").read())  # type: ignore[union-attr]
