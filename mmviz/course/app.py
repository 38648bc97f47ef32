"""Serving the explorers through Voilà, with no code in sight."""

import mimetypes
import secrets
import tempfile
import threading
import webbrowser
from datetime import UTC, datetime, timedelta
from pathlib import Path
from typing import Any

import nbformat

from mmviz.course import EXTENSIONS, connection
from mmviz.files import write_file

PAGE_LOAD = timedelta(seconds=20)
"""How long a page may take to connect to its kernel."""


def serve_app(port: int, browser: bool, dark: bool) -> None:
    """Serve on loopback, behind a token, until interrupted. Address and token override any Jupyter configuration."""
    try:
        from voila.app import Voila
    except ImportError as error:
        raise ImportError('the lecture app needs the "app" extra: in the checkout, pip install ".[app]"') from error

    class App(Voila):
        @property
        def display_url(self) -> str:
            return f"{self.connection_url}?token={self.token}"

        def setup_template_dirs(self) -> None:
            super().setup_template_dirs()
            self.template_paths.insert(0, str(Path(__file__).with_name("app_template")))

        def launch_browser(self) -> None:
            # Voilà's own leaves out the token. A private file keeps it out of process listings.
            page = Path(folder, "open.html")
            write_file(page, f'<meta http-equiv="refresh" content="0;url={self.display_url}">')
            threading.Thread(target=webbrowser.open, args=[page.as_uri()], daemon=True).start()

    # Python's own table wins, because Windows' registry may call a script text/plain, which a browser refuses to run.
    for suffix, kind in mimetypes.MimeTypes().types_map[True].items():
        mimetypes.add_type(kind, suffix)
    cell = nbformat.v4.new_code_cell("from mmviz.course.gallery import Gallery\n\nGallery()")
    metadata = {"title": "mmviz", "kernelspec": {"name": "python3", "display_name": "Python 3", "language": "python"}}
    with tempfile.TemporaryDirectory() as folder:
        notebook = Path(folder, "mmviz.ipynb")
        write_file(notebook, nbformat.writes(nbformat.v4.new_notebook(cells=[cell], metadata=metadata)))
        app = App.instance()
        app.initialize(
            [
                str(notebook),
                "--Voila.ip=127.0.0.1",
                f"--port={port}",
                f"--Voila.port_retries={connection.spare_ports(port)}",
                f"--Voila.{connection.SETTING}",
                f"--Voila.open_browser={browser}",
                f"--theme={'dark' if dark else 'light'}",
            ]
        )
        app.token = secrets.token_hex(24)
        app.voila_configuration.prelaunch_hook = _stop_unused_kernels
        app.voila_configuration.extension_allowlist = [*EXTENSIONS, "@voila-dashboards/widgets-manager8"]
        app.start()


def _stop_unused_kernels(request: Any, **_: Any) -> None:
    """Stop the kernels that no page is using. Voilà calls this before it serves a page.

    A page stops its own kernel as it closes, but one that closed while it was loading cannot.
    """
    from tornado.ioloop import IOLoop

    request.xsrf_token  # noqa: B018 (reading it sets the cookie that a page needs to stop its kernel)
    kernels = request.kernel_manager
    for kernel in kernels.list_kernels():
        idle_for = datetime.now(UTC) - datetime.fromisoformat(kernel["last_activity"])
        if not kernel["connections"] and idle_for > PAGE_LOAD:
            IOLoop.current().add_callback(kernels.shutdown_kernel, kernel["id"])
