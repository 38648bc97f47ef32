"""Real JupyterLab in a real browser, for the tests, the benchmarks and screenshots.

`python -m tools.browser NOTEBOOK FOLDER [--dark]` runs a lesson at a laptop's size and photographs each figure.
"""

import os
import re
import shutil
import socket
import subprocess
import sys
import tempfile
import time
from contextlib import contextmanager
from pathlib import Path

import nbformat

from mmviz.course.lessons import as_text, released

PROGRAMS = ["chromium-headless-shell", "chromium", "chromium-browser", "google-chrome"]  # the first is the lightest
CHROMIUM = next(filter(None, map(shutil.which, PROGRAMS)), None)
QUIET = [
    "--disable-quic",
    "--disable-background-networking",
    "--disable-component-update",
    "--enable-unsafe-swiftshader",
]
PATIENCE = 120_000  # milliseconds


@contextmanager
def chromium_page(width=1366, height=768, keeps_cache=False):
    """A page that is offline but for loopback. Unless it `keeps_cache`, it is private and has a small one."""
    from playwright.sync_api import sync_playwright

    with sync_playwright() as playwright, tempfile.TemporaryDirectory() as profile:
        offline = "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"
        options = {"executable_path": CHROMIUM, "args": [*QUIET, offline]}
        viewport = {"width": width, "height": height}
        if keeps_cache:
            browser = playwright.chromium.launch_persistent_context(profile, viewport=viewport, **options)
            page = browser.new_page()
        else:
            browser = playwright.chromium.launch(**options)
            page = browser.new_page(viewport=viewport)
        page.set_default_timeout(PATIENCE)
        yield page
        browser.close()


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as server:
        return server.getsockname()[1]


@contextmanager
def serving(*arguments, cwd, command=(sys.executable, "-m", "mmviz")):
    """Run the mmviz command with Jupyter settings of its own, and give the address that it prints."""
    with tempfile.TemporaryDirectory() as home:
        private = {f"JUPYTER_{kind}_DIR": f"{home}/{kind}" for kind in ("CONFIG", "DATA", "RUNTIME")}
        line = [*command, *arguments, "--no-browser", "--port", str(free_port())]
        log = Path(home, "log")
        with (
            log.open("w") as output,
            subprocess.Popen(line, cwd=cwd, env=os.environ | private, stdout=output, stderr=output) as server,
        ):
            try:
                deadline = time.monotonic() + PATIENCE / 1000
                while not (found := re.search(r"(http://\S+token=\w+)\s", log.read_text(encoding="utf-8"))):
                    assert server.poll() is None and time.monotonic() < deadline, log.read_text(encoding="utf-8")
                    time.sleep(0.05)
                yield found[1]
            finally:
                server.terminate()


def menu(page, *labels):
    page.locator(".lm-MenuBar-itemLabel", has_text=re.compile(f"^{labels[0]}$")).click()
    for label in labels[1:]:
        page.locator(".lm-Menu-itemLabel", has_text=re.compile(f"^{label}$")).click()


def run_all(page, figures=1):
    """Run the open notebook, and wait until that many figures are on the page and one is drawn."""
    page.get_by_text("| Idle").wait_for()  # the toolbar reads idle before there is a kernel
    menu(page, "Run", "Run All Cells")
    page.wait_for_function("n => document.querySelectorAll('.mmviz-canvas, .widget-interact').length >= n", arg=figures)
    page.locator(".jp-Cell .js-plotly-plot .annotation").first.wait_for(state="attached")


def write_notebook(path, sources):
    cells = [nbformat.v4.new_code_cell(source) for source in sources]
    kernel = {"kernelspec": {"name": "python3", "display_name": "Python 3"}}
    nbformat.write(nbformat.v4.new_notebook(cells=cells, metadata=kernel), path)


@contextmanager
def running(notebook, figures=1, folder=None, **window):
    """A page on which `notebook`, a path or a list of code cells, has been run as `folder`/00_tour.ipynb."""
    with tempfile.TemporaryDirectory() as scratch:
        folder = str(folder or scratch)
        target = Path(folder, "00_tour.ipynb")  # the command opens the tour, and leaves a changed one alone
        if isinstance(notebook, Path):
            target.write_text(as_text(released(notebook)), encoding="utf-8")  # an older stamp would not be opened
        else:
            write_notebook(target, notebook)
        with serving("--dir", folder, cwd=folder) as address, chromium_page(**window) as page:
            page.goto(address)
            run_all(page, figures)
            yield page


def slider(page, label):
    """The first slider with this label."""
    return page.get_by_role("slider", name=label, exact=True).first


def number(page, label):
    """The number beside it."""
    return page.get_by_role("textbox", name=label, exact=True).first


def button(page, label):
    return page.get_by_role("button", name=label, exact=True).first


def settle(page):
    """Wait until Python has answered every gesture, and the answer is drawn."""
    page = getattr(page, "page", page)  # a part of a page will do
    page.wait_for_function("() => !document.querySelector('.mmviz-canvas [aria-busy=true], .mmviz-busy')")


def drawn_paths(page):
    return page.locator(".js-plotly-plot").first.evaluate(_PATHS)


@contextmanager
def redrawing(page):
    """Wait, after the block, until the first figure's lines differ from what they were before it."""
    before = drawn_paths(page)
    yield
    page.wait_for_function(f"before => ({_PATHS})(document.querySelector('.js-plotly-plot')) !== before", arg=before)


_PATHS = "plot => [...plot.querySelectorAll('.scatterlayer path')].map(path => path.getAttribute('d')).join()"


def photograph(notebook, folder, dark):
    with running(notebook, notebook.read_text(encoding="utf-8").count('"alt":')) as page:
        if dark:
            menu(page, "Settings", "Theme", "JupyterLab Dark")
            page.wait_for_timeout(3000)
        for index, output in enumerate(page.locator(".mmviz-canvas").all()):
            output.evaluate("output => output.scrollIntoView()")
            output.locator(".annotation").first.wait_for()
            output.screenshot(path=folder / f"{notebook.stem}-{index}.png")
            print(folder / f"{notebook.stem}-{index}.png")


if __name__ == "__main__":
    photograph(Path(sys.argv[1]), Path(sys.argv[2]), "--dark" in sys.argv)
