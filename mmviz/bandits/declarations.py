"""A fingerprint of an experiment's settings, by which tables from separate runs are known to be safe to pool.

An object "declares" its class's name, and the arguments that it keeps under their own names. Its code is not compared.
"""

import hashlib
import inspect
import numbers
import re
from collections.abc import Mapping
from typing import Any

import numpy as np

from mmviz.confidence.plumbing.own_settings import stored_arguments

SEED_NAMES = ("seed", "random_state", "rng")
SIGNIFICANT_BITS = 32  # another machine may compute the last digits of a number differently
NUMERIC_KINDS = "biuf"  # NumPy's codes for booleans, signed and unsigned integers, and floats
DIGEST_LENGTH = 16
DIGEST_KIND = "d"
"""The first letter of a digest, which also keeps it text in a CSV file. Those of release 0.3.0 start with "x"."""


def digest(things: list[Any]) -> str:
    """Return a short text that is equal for two lists if their items declare the same, apart from their seeds."""
    text = repr(_declaration(things, ()))
    return DIGEST_KIND + hashlib.sha256(text.encode()).hexdigest()[:DIGEST_LENGTH]


def _declaration(thing: Any, holders: tuple[int, ...]) -> Any:
    """Reduce `thing` to plain values that are the same in every process and on every machine.

    `holders` are the ids of the objects that hold it. They end the recursion if it holds one of them in turn.
    """
    if thing is None or id(thing) in holders:
        return None
    if isinstance(thing, str):
        return re.sub(r" at 0x\w+", "", thing)  # a setting may be a repr, with an address in it
    if inspect.isroutine(thing) or inspect.isclass(thing):
        return getattr(thing, "__name__", None)
    if isinstance(thing, numbers.Real) or hasattr(thing, "__array__"):
        array = np.asarray(thing)
        return _rounded(array) if array.dtype.kind in NUMERIC_KINDS else str(array.tolist())

    holders = (*holders, id(thing))
    if isinstance(thing, list | tuple):
        return [_declaration(item, holders) for item in thing]
    settings = thing if isinstance(thing, Mapping) else stored_arguments(thing)
    declared = {str(name): _declaration(value, holders) for name, value in settings.items() if name not in SEED_NAMES}
    return type(thing).__name__, sorted(declared.items())


def _rounded(array: np.ndarray) -> tuple[tuple[int, ...], str]:
    """Return an array's shape and a hash of its numbers' leading bits, so that rounding errors seldom matter."""
    mantissa, exponent = np.frexp(array.astype(float))
    leading_bits = np.round(np.ldexp(mantissa, SIGNIFICANT_BITS))
    rounded = np.ldexp(leading_bits, exponent - SIGNIFICANT_BITS)
    return array.shape, hashlib.sha256(rounded.tobytes()).hexdigest()
