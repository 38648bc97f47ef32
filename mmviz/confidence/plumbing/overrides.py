"""Telling what a user's subclass has changed, so that no faster route ever skips her code."""

from types import MethodType
from typing import Any


def no_override_since(thing: Any, member: str, *others: str) -> bool:
    """Whether `thing` has this member, and none of the `others` was overridden after the member was written."""
    for namespace in [getattr(thing, "__dict__", {}), *map(vars, type(thing).__mro__)]:
        if member in namespace:
            return True
        if not namespace.keys().isdisjoint(others):
            return False
    return False


def inherits(thing: Any, base: type, *members: str) -> bool:
    """Whether these methods of `thing` are still those of `base`, and not borrowed from another object."""
    return all(getattr(thing, name, None) == MethodType(getattr(base, name), thing) for name in members)


def has_own_fit(method: Any) -> bool:
    """Whether the method has a `fit` other than `Method.fit`, the only one known to follow the incremental form."""
    return hasattr(method, "fit") and not no_override_since(method, "_is_a_method", "fit")


def is_vectorised(thing: Any) -> bool:
    """Whether a method, and its mixture if it has one, say that their code takes a batch of runs."""
    mixture = getattr(thing, "mixture", None)
    says_so = no_override_since(thing, "vectorised", "start", "update", "confidence_set", "terms") and thing.vectorised
    return bool(says_so) and not has_own_fit(thing) and (mixture is None or is_vectorised(mixture))
