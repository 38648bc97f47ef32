"""Long work is a generator that yields its share done, so that a bar or a live explorer can keep up with it."""

from collections.abc import Generator
from typing import TypeVar

T = TypeVar("T")
Steps = Generator[float, None, T]
"""Work that yields its share done, from 0 to 1, and at the end returns a T."""


def finish(steps: Steps[T], bar: str | None = None) -> T:
    """Run `steps` to its result. With a `bar` title, work that lasts over a second shows a progress bar."""
    # A `for` loop would discard the generator's result. So we call `next` until StopIteration, which carries it.
    try:
        if bar is None:
            while True:
                next(steps)

        from tqdm import tqdm

        class Bar(tqdm):
            """A progress bar that starts no thread."""

            monitor_interval = 0  # the monitor is a thread, and a browser has none

        layout = "{desc}: {percentage:3.0f}%|{bar}| {elapsed}<{remaining}"
        # With miniters=0, even the smallest advance may redraw the bar. The delay is in seconds.
        with Bar(total=1.0, miniters=0, desc=bar, bar_format=layout, delay=1, leave=False) as shown:
            while True:
                share_done = next(steps)
                shown.update(share_done - shown.n)
    except StopIteration as end:
        return end.value
    finally:
        steps.close()  # after an interruption, the work can then tidy up at once


def part_of(steps: Steps[T], index: int, count: int) -> Steps[T]:
    """Run `steps` as part `index` of `count` equal parts of a larger job, and yield the share of that job done."""
    try:
        while True:
            yield (index + next(steps)) / count
    except StopIteration as end:
        return end.value
    finally:
        steps.close()
