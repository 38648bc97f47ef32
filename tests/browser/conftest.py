import shutil
import subprocess
import sys

import pytest

from mmviz.cli import main
from tools.browser import CHROMIUM, free_port

# The system's table of types, as some Windows registries have it.
SERVE = """
import mimetypes, sys
for suffix in ".js", ".mjs", ".css", ".wasm":
    mimetypes.add_type("text/plain", suffix)
from mmviz.cli import main
main(sys.argv[1:])
"""


@pytest.fixture(autouse=True, scope="session")
def needs_chromium():
    if CHROMIUM is None:
        pytest.skip("no chromium or google-chrome on the PATH")


@pytest.fixture(scope="session")
def folder(tmp_path_factory):
    """The site, built once for all the tests, under a sub-path of its host."""
    if shutil.which("npm") is None:
        pytest.skip("without npm the site loads Pyodide from a CDN, which this test keeps away from")
    folder = tmp_path_factory.mktemp("host") / "some" / "course"
    main(["site", str(folder)])
    return folder


@pytest.fixture(scope="session")
def site(folder):
    """The address at which `mmviz site --serve` serves it."""
    port = free_port()
    command = [sys.executable, "-c", SERVE, "site", folder.parents[1], "--serve", str(port)]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL, text=True) as server:
        try:
            assert f"http://127.0.0.1:{port}/" in server.stdout.readline()
            yield f"http://127.0.0.1:{port}/some/course/"
        finally:
            server.terminate()
