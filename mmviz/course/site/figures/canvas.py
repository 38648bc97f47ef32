"""Explorers in a web page. This runs in the page's worker, in place of Jupyter, and needs only traitlets.

A `PageCanvas` stands where a notebook has a widget, and sends the same values to the same view.
"""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any, Self

from mmviz.widgets.feed import Feed, pack
from mmviz.widgets.view import View

Post = Callable[[dict[str, Any]], None]


class PageFeed(Feed):
    """A feed that hands its changes to the function `post`, once there is one."""

    def __init__(self, **values: Any) -> None:
        super().__init__(**values)
        self.post: Post | None = None
        self._unsent = set(self.trait_names())
        self._is_held = False
        self.observe(self._note_change)

    @contextmanager
    def hold_sync(self) -> Iterator[None]:
        """Send all the changes that are made inside as one message, as a widget's method of this name does."""
        was_held, self._is_held = self._is_held, True
        try:
            yield
        finally:
            self._is_held = was_held
            self.flush()

    def flush(self) -> None:
        """Send the values that have changed, unless they are being held."""
        if self.post and self._unsent and not self._is_held:
            names, self._unsent = self._unsent, set()
            self.post({name: getattr(self, name) for name in names})

    def _note_change(self, change: Any) -> None:
        self._unsent.add(change.name)
        self.flush()


class PageCanvas:
    """The base of the explorers in a page. The worker names it in MMVIZ_CANVAS."""

    def __init__(self, view: View) -> None:
        self.view = view
        self.feed = PageFeed(frame=pack(view))

    def scroll_into_view(self) -> Self:
        """Do nothing, because on a page the reader does the scrolling."""
        return self

    def receive(self, gesture: dict[str, Any]) -> None:
        """Hand the explorer what a person did on the page."""
        self._receive(gesture, [])

    def _receive(self, gesture: dict[str, Any], buffers: list[memoryview]) -> None:
        raise NotImplementedError("only an explorer takes gestures")
