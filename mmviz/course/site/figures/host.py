"""One explorer in a page's worker: made from its cell's code, and driven by the page's messages."""

import ast
import json
import linecache
from collections.abc import Callable
from typing import Any

from mmviz.course.site.figures import links

Post = Callable[[str, bytes | None], None]
"""Sends the page a message in JSON, and a new frame's numbers if there are any."""
NEEDS_NOTEBOOK = (
    "That needs {}, which this page does not load. Open the lesson, choose “Run this lesson live”, and do it there."
)


class Host:
    """Runs `code`, whose last line makes an explorer, and shows the view in `link` if that is not empty.

    The code is the site's own. Nothing that a visitor supplies is ever run.
    """

    def __init__(self, code: str, link: str, post: Post) -> None:
        self._post = post
        self.explorer = _last_value(code)
        if link:
            self._show_link(link)
        self.explorer.feed.post = self._post_changes
        self.explorer.feed.flush()

    def receive(self, text: str) -> None:
        """Deal with a message from the page, in JSON: a `gesture`, or a `link` that was put in the address bar."""
        message = json.loads(text)
        with self.explorer.feed.hold_sync():
            if "link" in message:
                self._show_link(message["link"])
            else:
                self.explorer.receive(message["gesture"])

    def _show_link(self, link: str) -> None:
        try:
            links.show_link(self.explorer, link)
        except ValueError as error:
            notice = f"This is the opening view, because the link could not be used: {str(error).rstrip('.'):.200}."
            self._post(json.dumps({"notice": notice}), None)

    def _post_changes(self, changes: dict[str, Any]) -> None:
        numbers = None
        if "frame" in changes:
            changes["frame"] = dict(changes["frame"])
            numbers = changes["frame"].pop("numbers")
        if "panel" in changes:
            changes["panel"] = self._for_page(changes["panel"])
        self._post(json.dumps({"changes": changes}), numbers)

    def _for_page(self, panel: dict[str, Any]) -> dict[str, Any]:
        """The panel with a link to its view, and with advice in place of Python's complaint about a missing package."""
        link = links.link_to(self.explorer)
        panel = panel | {"link": link if len(link) <= links.MOST_CHARACTERS else None}
        if isinstance(error := self.explorer.error, ModuleNotFoundError):
            panel["error"] = panel["error"] | {"text": NEEDS_NOTEBOOK.format(error.name)}
        return panel


def _last_value(code: str) -> Any:
    """Run `code` as a notebook runs a cell, and return the value of its last line."""
    module = ast.parse(code)
    last_line = ast.unparse(module.body.pop())
    names: dict[str, Any] = {}
    exec(compile(module, "cell", "exec"), names)
    # An explorer reads the line that made it, to offer it under "Save or share".
    linecache.cache["cell"] = (len(last_line), None, [last_line], "cell")
    return eval(compile(last_line, "cell", "eval"), names)
