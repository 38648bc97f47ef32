"""The settings of a user's own method or mixture, as plain values for the labels and the tables of results."""

import inspect
import numbers
from collections.abc import Collection
from typing import Any

import numpy as np

TABLE_COLUMNS = {
    *("method", "query", "lcb", "ucb", "rounds"),
    *("policy", "repeat", "round", "regret", "width", "reward", "first_miss"),
    *("rule", "d", "horizon", "noise", "noise_sigma", "experiment"),
}
"""The columns that `bounds_table` and `Results.to_frame` put beside the settings."""


def stored_arguments(thing: Any) -> dict[str, Any]:
    """Return the arguments of an object's class that it keeps under their own names, as dataclasses do."""
    try:
        names = inspect.signature(type(thing)).parameters
    except ValueError:  # a class that is written in C may have no signature
        return {}
    return {name: getattr(thing, name) for name in names if hasattr(thing, name)}


def own_settings(thing: Any, besides: Collection[str] = ()) -> dict[str, Any]:
    """Return the `stored_arguments` of `thing`, apart from those named in `besides`, as cells for a table.

    Its other attributes may hold what it has learnt, so they are left out. Numbers, text and None are given as they
    are, and anything else is `described`. A name among the `TABLE_COLUMNS` gets the prefix "own_".
    """
    settings = {}
    for name, value in stored_arguments(thing).items():
        if name not in besides:
            key = f"own_{name}" if name in TABLE_COLUMNS else name
            settings[key] = value if _is_plain(value) else described(value)
    return settings


def described(value: Any) -> str:
    """Return text that tells this value from its variants. Python's default `repr` would give only an address."""
    if inspect.isroutine(value):
        return value.__qualname__
    if isinstance(value, np.ndarray):
        return repr(value.tolist())
    if type(value).__repr__ is not object.__repr__:
        return repr(value)
    settings = ", ".join(f"{name}={setting}" for name, setting in own_settings(value).items())
    return f"{type(value).__name__}({settings})"


def _is_plain(value: Any) -> bool:
    """Return whether this value can stand in a table's cell as it is."""
    return value is None or isinstance(value, numbers.Real | np.bool_ | str)
