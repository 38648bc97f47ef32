"""Looking at a built site before it is published."""

import mimetypes
import os
import socket
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

from mmviz.course.copies import command_on


class _Server(ThreadingHTTPServer):
    # On Windows, this option would let a second server take a busy port, and the browser might then reach either.
    allow_reuse_address = os.name != "nt"


def serve(folder: Path, port: int) -> None:
    """Serve `folder` to this computer alone, until interrupted."""
    # Python's own table. The system's, which on Windows is the registry, may call a script text/plain, and a browser
    # then refuses to run it.
    SimpleHTTPRequestHandler.extensions_map.update(mimetypes.MimeTypes().types_map[True])
    handler = partial(SimpleHTTPRequestHandler, directory=folder.resolve(strict=True))
    try:
        server = _Server(("127.0.0.1", port), handler)
    except OSError as error:
        raise OSError(
            f"port {port} cannot be used ({error.strerror}). If an earlier preview is running there, stop it with "
            f"Ctrl+C. Or choose another port: {command_on(folder, 'site')} --serve {_free_port()}"
        ) from error
    with server:
        print(f"Open http://127.0.0.1:{port}/ in a browser. Ctrl+C stops the server.", flush=True)
        server.serve_forever()


def _free_port() -> int:
    """Ask the system for a port that nothing is using."""
    with socket.create_server(("127.0.0.1", 0)) as probe:
        return probe.getsockname()[1]
