"""Long computations in short slices, so that the kernel hears the controls in between. No threads: Pyodide has none."""

import asyncio
import math
import time
from collections.abc import Callable, Generator, Hashable
from functools import cached_property
from typing import Any, TypeVar

from mmviz.bandits.progress import Steps
from mmviz.widgets.explorer import Explorer

T = TypeVar("T")
SLICE_SECONDS = 0.08
PAUSE_SECONDS = 0.005  # between two slices, in which the kernel can read its messages
MOST_RESULTS = 4
NEARLY_DONE = 0.99  # the most that unfinished work reports, since a progress of 1 means that it is done


class Unfinished(BaseException):
    """Ends a `draw` whose slice of time is up. It is no `Exception`, which the page would show as an error."""

    def __init__(self, share_done: float) -> None:
        super().__init__(share_done)
        self.share_done = share_done


class Paced(Explorer):
    """An explorer whose `draw` has long work. It is called again and again, until `recall` has the results."""

    _deadline = math.inf
    _next_slice: asyncio.Handle | None = None

    @cached_property
    def _results(self) -> dict[Hashable, Any]:
        """The latest results by their keys, oldest first. Work that is unfinished is kept as its generator."""
        return {}

    def recall(self, key: Hashable, work: Callable[[], Steps[T]], part: int = 0, parts: int = 1) -> T:
        """Do long work once, with a progress bar. The last four results are kept, so one `draw` must not need more.

        Parameters
        ----------
        key : hashable
            The settings that the work depends on.
        work : generator function
            It yields the share that is done, from 0 to 1, and returns the result.
        part, parts : int
            Which of the bar's equal parts this work fills, counted from 0.

        Returns
        -------
        object
            The work's result.
        """
        # It is taken out while it runs, so that work that fails is not kept.
        result: Any = self._results.pop(key) if key in self._results else work()
        try:
            while isinstance(result, Generator):
                share = next(result)
                if time.perf_counter() > self._deadline:
                    break
        except StopIteration as end:
            result = end.value
        oldest_first = [*self._results.items(), (key, result)]
        self._results = dict(oldest_first[-MOST_RESULTS:])
        if isinstance(result, Generator):
            raise Unfinished((part + share) / parts)
        return result

    def _repaint(self) -> None:
        """Draw for one slice of time. If the work is unfinished, show its progress and schedule the next slice."""
        if self._next_slice:
            self._next_slice.cancel()
        try:
            loop = asyncio.get_running_loop()
        except RuntimeError:  # as in a script, where the work runs at once
            loop = None
        self._deadline = time.perf_counter() + (SLICE_SECONDS if loop else math.inf)
        try:
            super()._repaint()
            self.feed.progress = 1
        except Unfinished as pause:
            self.feed.progress = min(pause.share_done, NEARLY_DONE)
            self._next_slice = asyncio.get_running_loop().call_later(PAUSE_SECONDS, self._repaint)
        finally:
            self._deadline = math.inf
