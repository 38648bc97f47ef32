"""The `mmviz` command. Each subcommand imports what it needs, so that none waits for another's libraries."""

import argparse
import io
import sys
from collections.abc import Callable, Sequence
from pathlib import Path

from mmviz.cli import tune
from mmviz.course import copies

JUPYTER_PORT = 8888
PREVIEW_PORT = 8000
LAST_PORT = 65535
INTERRUPTED = 130
"""Shells expect this exit status of a program that Ctrl+C stopped."""


def _init(options: argparse.Namespace) -> None:
    """Run `mmviz init`."""
    for line in copies.lay_out(options.dir, remove_solutions=not options.solutions):
        print(line, flush=True)


def _upgrade(options: argparse.Namespace) -> None:
    """Run `mmviz upgrade`."""
    for line in copies.upgrade(options.dir, options.restore_solutions):
        print(line, flush=True)


def _open(options: argparse.Namespace) -> None:
    """Run the bare `mmviz`, which lays out the course and opens it in JupyterLab."""
    from mmviz.course.lab import open_course

    _init(options)
    if copies.older_release(options.dir):
        sys.exit("JupyterLab was not started, because a lesson left open there could be saved over its upgrade.")
    open_course(options.dir, options.port, options.browser)


def _app(options: argparse.Namespace) -> None:
    """Run `mmviz app`."""
    from mmviz.course.app import serve_app

    serve_app(options.port, options.browser, options.dark)


def _site(options: argparse.Namespace) -> None:
    """Run `mmviz site`, which either builds a site or serves one that is built."""
    from mmviz.course.site import preview, publish

    if options.serve:
        preview.serve(options.dir, options.serve)
        return
    print("Building the site…", flush=True)
    publish.build_site(options.dir, options.solutions)
    state = copies.describe_solutions(options.dir / publish.LESSONS)
    print(f"The site is built, {state}. To look at it: {copies.command_on(options.dir, 'site')} --serve")


def _folder(text: str) -> Path:
    """Read a folder's name from the command line."""
    return Path(text).expanduser()  # Windows' shells, and `--dir=~/course` in any shell, leave the ~ to us


def _port(text: str) -> int:
    """Read a port's number from the command line."""
    if not (text.isdecimal() and 1 <= int(text) <= LAST_PORT):
        raise argparse.ArgumentTypeError(f"a port is a whole number from 1 to {LAST_PORT}, not {text}")
    return int(text)


def _add_server_options(parser: argparse.ArgumentParser) -> None:
    """Add the options that JupyterLab and the app share."""
    # No defaults here: a subcommand's would replace what was given before its name.
    parser.add_argument(
        "--port", type=_port, default=argparse.SUPPRESS, help=f"the first port to try (default: {JUPYTER_PORT})"
    )
    parser.add_argument(
        "--no-browser", dest="browser", action="store_false", default=argparse.SUPPRESS, help="only print the address"
    )


def _parser() -> argparse.ArgumentParser:
    """Describe every command and option."""
    parser = argparse.ArgumentParser("mmviz", description="With no command, open the course in JupyterLab.")
    parser.add_argument("--dir", type=_folder, default=Path("mmviz-course"), help="your copy (default: %(default)s)")
    _add_server_options(parser)
    parser.set_defaults(run=_open, solutions=True, port=JUPYTER_PORT, browser=True)
    commands = parser.add_subparsers(title="commands")

    def command(name: str, run: Callable[[argparse.Namespace], None], summary: str) -> argparse.ArgumentParser:
        added = commands.add_parser(name, help=summary)
        added.set_defaults(run=run)
        return added

    init = command("init", _init, "lay out the course in a folder, keeping the notebooks that are there")
    init.add_argument("--no-solutions", dest="solutions", action="store_false", help="leave out the solutions")
    upgrade = command("upgrade", _upgrade, "bring a copy up to this release, keeping your answers and cells")
    upgrade.add_argument("--solutions", dest="restore_solutions", action="store_true", help="put the solutions back")
    app = command("app", _app, "serve the explorers without code, for a lecture")
    _add_server_options(app)
    app.add_argument("--dark", action="store_true", help="use the dark theme")
    tune.add_arguments(command("tune", tune.run, "run the hyperparameter-tuning experiment"))
    site = command("site", _site, "build a static site of the course, with the lessons live in JupyterLite")
    site.add_argument(
        "--solutions",
        action=argparse.BooleanOptionalAction,
        help="a new site has the solutions unless you leave them out, and a rebuild keeps the last choice",
    )
    site.add_argument(
        "--serve",
        metavar="PORT",
        type=_port,
        nargs="?",
        const=PREVIEW_PORT,
        help=f"build nothing, but serve DIR on this computer (default port: {PREVIEW_PORT})",
    )
    for each in init, upgrade, site:
        each.add_argument("dir", metavar="DIR", type=_folder)
    return parser


def main(arguments: Sequence[str] | None = None) -> None:
    """Run the command that `arguments` name, by default the program's own. A user's mistake ends in one line."""
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")  # Windows redirects output as cp1252, which lacks Ł and σ
    options = _parser().parse_args(arguments)
    try:
        options.run(options)
    except (ValueError, OSError, ImportError) as error:
        sys.exit(f"mmviz: {error}")
    except KeyboardInterrupt:
        sys.exit(INTERRUPTED)
