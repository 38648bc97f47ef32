"""Telling what a user's subclass has changed, so that no faster route ever skips her code."""

from types import MethodType
from typing import Any


def no_override_since(thing: Any, member: str, *others: str) -> bool:
    """Return whether `thing` has `member`, and no subclass of the class that set it overrides the `others`.

    A member such as `vectorised = True` is a promise about the code of the class that sets it. A subclass that
    replaces that code inherits the member, but has not made the promise.
    """
    namespaces = [getattr(thing, "__dict__", {}), *map(vars, type(thing).__mro__)]  # in the order of look-up
    for namespace in namespaces:
        if member in namespace:
            return True
        if not namespace.keys().isdisjoint(others):
            return False
    return False


def inherits(thing: Any, base: type, *members: str) -> bool:
    """Return whether these methods of `thing` are still those of `base`, and not borrowed from another object."""
    return all(getattr(thing, name, None) == MethodType(getattr(base, name), thing) for name in members)


def has_own_fit(method: Any) -> bool:
    """Return whether the method has a `fit` other than `Method.fit`, which alone is known to use its steps."""
    # Only `Method` sets `_is_a_method`, so this looks for a `fit` that comes before `Method`'s in the order of look-up.
    return hasattr(method, "fit") and not no_override_since(method, "_is_a_method", "fit")


def is_vectorised(thing: Any) -> bool:
    """Return whether a method, and its mixture if it has one, say that their code takes a batch of runs."""
    is_promised = no_override_since(thing, "vectorised", "start", "update", "confidence_set", "terms")
    if not (is_promised and thing.vectorised) or has_own_fit(thing):
        return False
    mixture = getattr(thing, "mixture", None)
    return mixture is None or is_vectorised(mixture)
