"""The explorers in the site's pages, against the same explorers in its live notebook, JupyterLite.

`python benchmarks/live_figures.py [start] [redraw [EXPLORER ...]]` (default: both). A start is timed from a cold cache
until a key press has redrawn the tour's figure. The server compresses and allows caching, as GitHub Pages does.
"""

import gzip
import mimetypes
import statistics
import sys
import tempfile
import threading
import time
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from urllib.parse import unquote, urlsplit

from redraw import key_to_time, latency
from timing import report

import mmviz as mv
from mmviz.course.site.publish import build_site

sys.path.insert(0, str(Path(__file__).parents[1]))
from tools.browser import chromium_page, redrawing, slider

STARTS = 3
CHUNK_BYTES = 2**15
LINES = {"loopback": float("inf"), "20 Mbit/s": 20e6}
PAGE, NOTEBOOK = "00_tour.html", "live/lab/index.html?path=00_tour.ipynb"
RUN_IN_FIRST_CELL = """async (code) => {
  const notebook = jupyterapp.shell.currentWidget.content;
  notebook.activeCellIndex = notebook.widgets.findIndex((cell) => cell.model.type === "code");
  notebook.activeCell.model.sharedModel.setSource(code);
  await jupyterapp.commands.execute("notebook:run-cell");
}"""


class Server(ThreadingHTTPServer):
    """Serves compressed `files` over one line of limited speed, which all its connections share."""

    def __init__(self, files, bits_a_second):
        super().__init__(("127.0.0.1", 0), Handler)
        self.files, self.bits_a_second = files, bits_a_second
        self.address = f"http://127.0.0.1:{self.server_port}/"
        self.sent_bytes, self._free_at, self._line = 0, 0.0, threading.Lock()

    def wait_for_line(self, size):
        with self._line:
            self.sent_bytes += size
            self._free_at = arrival = max(self._free_at, time.monotonic()) + 8 * size / self.bits_a_second
        time.sleep(max(0, arrival - time.monotonic() - 0.02))  # a little ahead, so that the line is never idle

    def handle_error(self, request, address):
        """A closed page drops its connections."""


class Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def do_GET(self):
        name = unquote(urlsplit(self.path).path)[1:]
        if name not in self.server.files:
            return self.send_error(404)
        body = self.server.files[name]
        self.send_response(200)
        self.send_header("Content-Type", mimetypes.guess_type(name)[0] or "application/octet-stream")
        self.send_header("Content-Encoding", "gzip")
        self.send_header("Content-Length", str(len(body)))
        self.send_header("Cache-Control", "max-age=600")
        self.end_headers()
        for start in range(0, len(body), CHUNK_BYTES):
            chunk = body[start : start + CHUNK_BYTES]
            self.server.wait_for_line(len(chunk))
            self.wfile.write(chunk)

    def log_message(self, *arguments):
        pass


@contextmanager
def hosting(files, bits_a_second):
    with Server(files, bits_a_second) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        yield server
        server.shutdown()


def until_redrawn(page, server, path):
    """The seconds and the bytes from opening an address until a key press has redrawn its first explorer."""
    start, sent_before = time.perf_counter(), server.sent_bytes
    page.goto(server.address + path, wait_until="commit")
    if "live/" not in path:
        page.locator(".live-figure").first.evaluate("figure => figure.scrollIntoView()")
    page.locator(".mmviz-explorer .annotation").first.wait_for(state="attached" if "live/" in path else "visible")
    with redrawing(page):
        page.get_by_role("slider").first.press("ArrowRight")
    return time.perf_counter() - start, server.sent_bytes - sent_before


def starts(files):
    for line, speed in LINES.items():
        visits = {PAGE: [], NOTEBOOK: []}
        for _ in range(STARTS):
            for path, results in visits.items():
                with hosting(files, speed) as server, chromium_page(1280, 720, keeps_cache=True) as page:
                    first = until_redrawn(page, server, path)
                    second = until_redrawn(page, server, path.replace("00_tour", "03_mixtures"))
                    results.append([*first, *second])
        ours, peer = ([*map(statistics.median, zip(*results, strict=True))] for results in visits.values())
        for title, (seconds, size) in {"first page": (0, 1), "second page": (2, 3)}.items():
            report(
                f"{title}, {line}: {ours[size] / 1e6:.1f} MB against {peer[size] / 1e6:.1f}",
                ours[seconds],
                peer[seconds],
            )


def redraws(files, names):
    with hosting(files, LINES["loopback"]) as server, chromium_page(1280, 900) as notebook:
        page = notebook.context.browser.new_page(viewport=notebook.viewport_size)
        until_redrawn(notebook, server, NOTEBOOK)
        notebook.locator(".mmviz-still").nth(1).wait_for(state="attached")  # the tour has run to its end
        for name in names:
            control, _, keys = key_to_time(getattr(mv.explorers, name)())
            if control is None:
                continue
            page.goto(f"{server.address}explorers/{name}.html")
            page.locator("[data-state=live]").wait_for()
            ours = latency(page, slider(page, control.description), ".mmviz-explorer", keys)
            page.goto("about:blank")
            notebook.evaluate(RUN_IN_FIRST_CELL, f"import mmviz as mv\nmv.explorers.{name}().scroll_into_view()")
            notebook.locator(".mmviz-explorer .annotation").first.wait_for()
            peer = latency(notebook, slider(notebook, control.description), ".mmviz-explorer", keys)
            report(f"{name}: {control.description}", ours, peer)


if __name__ == "__main__":
    wanted = sys.argv[1:] or ["start", "redraw"]
    with tempfile.TemporaryDirectory() as scratch:
        build_site(Path(scratch))
        paths = [path for path in Path(scratch).rglob("*") if path.is_file()]
        site = {path.relative_to(scratch).as_posix(): gzip.compress(path.read_bytes(), 6) for path in paths}
    if "start" in wanted:
        starts(site)
    if "redraw" in wanted:
        redraws(site, [name for name in wanted if name in mv.explorers.__all__] or mv.explorers.__all__)
