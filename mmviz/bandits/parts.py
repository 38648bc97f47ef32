"""The objects that a user's policy holds. A run needs them to tell what is its own from what is the user's."""

import gc
from collections.abc import Callable, Container
from types import FunctionType, ModuleType
from typing import Any

import numpy as np


def held_as_data(thing: Any) -> list[Any]:
    """The objects that `thing` holds directly. Functions, classes and modules count as empty, as in a deep copy."""
    if isinstance(thing, FunctionType | type | ModuleType):
        return []
    if isinstance(thing, np.ndarray) and thing.dtype == object:
        return list(thing.flat)
    return gc.get_referents(thing)


def held_or_used(thing: Any) -> list[Any]:
    """Like `held_as_data`, but a function holds its defaults and the outer and global variables that it names."""
    if not isinstance(thing, FunctionType):
        return held_as_data(thing)
    named_globals = [thing.__globals__.get(name) for name in thing.__code__.co_names]
    # Going on into global functions would lead through every library that this one calls.
    variables = [value for value in named_globals if not isinstance(value, FunctionType)]
    return [thing.__closure__, thing.__defaults__, thing.__kwdefaults__, *variables]


def parts_of(
    whole: Any, held_by: Callable[[Any], list[Any]] = held_or_used, leave_out: Container[int] = ()
) -> dict[int, Any]:
    """`whole` and all that it holds at any depth, by id. The ids in `leave_out` are not listed or looked into."""
    parts: dict[int, Any] = {}
    waiting = [whole]
    while waiting:
        part = waiting.pop()
        if id(part) not in parts and id(part) not in leave_out:
            parts[id(part)] = part
            waiting.extend(held_by(part))
    return parts


class Snapshot:
    """What some objects hold now, apart from the ids in `leave_out`, so as to tell later whether it has changed."""

    def __init__(self, things: list[Any], leave_out: Container[int]) -> None:
        self._parts = list(parts_of(things, held_as_data, leave_out).values())  # kept, so that no id is used again
        self._contents = self._present_contents()

    def has_changed(self) -> bool:
        return self._present_contents() != self._contents

    def _present_contents(self) -> list[Any]:
        return [
            part.tobytes() if isinstance(part, np.ndarray) else [id(held) for held in held_as_data(part)]
            for part in self._parts
        ]
