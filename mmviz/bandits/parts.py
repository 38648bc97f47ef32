"""The objects that a user's policy holds. A run needs them to tell what is its own from what is the user's."""

import gc
from collections.abc import Callable, Container
from types import FunctionType, ModuleType
from typing import Any

import numpy as np


def held_as_data(thing: Any) -> list[Any]:
    """List the objects that `thing` holds directly. Functions, classes and modules hold none, as in a deep copy."""
    if isinstance(thing, FunctionType | type | ModuleType):
        return []
    if isinstance(thing, np.ndarray) and thing.dtype == object:
        return list(thing.flat)
    return gc.get_referents(thing)


def held_or_used(thing: Any) -> list[Any]:
    """List what `held_as_data` does, and for a function its defaults and the outer and global variables it names."""
    if not isinstance(thing, FunctionType):
        return held_as_data(thing)
    named_globals = [thing.__globals__.get(name) for name in thing.__code__.co_names]
    # Going on into global functions would lead through every library that this one calls.
    variables = [value for value in named_globals if not isinstance(value, FunctionType)]
    return [thing.__closure__, thing.__defaults__, thing.__kwdefaults__, *variables]


def parts_of(
    whole: Any, held_by: Callable[[Any], list[Any]] = held_or_used, leave_out: Container[int] = ()
) -> dict[int, Any]:
    """Find `whole` and every object that it holds at any depth, and return them by id.

    `held_by` lists what one object holds directly. The ids in `leave_out` are not listed or looked into.
    """
    parts: dict[int, Any] = {}
    waiting = [whole]
    while waiting:
        part = waiting.pop()
        if id(part) not in parts and id(part) not in leave_out:
            parts[id(part)] = part
            waiting.extend(held_by(part))
    return parts


class Snapshot:
    """A record of what some objects hold now, to tell later whether any of it has changed.

    A run uses it to catch a copy of a policy that still shares what it learns with the original. Parts whose ids are
    in `leave_out` are not watched.
    """

    def __init__(self, things: list[Any], leave_out: Container[int]) -> None:
        """Find all the parts of `things`, and note their contents."""
        self._parts = list(parts_of(things, held_as_data, leave_out).values())  # kept, so that no id is used again
        self._contents = self._present_contents()

    def has_changed(self) -> bool:
        """Return whether any part holds something else than it did when the snapshot was made."""
        return self._present_contents() != self._contents

    def _present_contents(self) -> list[Any]:
        """Describe each part as it is now: an array by its bytes, anything else by the ids of what it holds."""
        return [
            part.tobytes() if isinstance(part, np.ndarray) else [id(held) for held in held_as_data(part)]
            for part in self._parts
        ]
