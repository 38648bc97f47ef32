"""Asking a set questions without the checks of its public methods, for policies, the simulator and the lessons.

These functions also take a set that holds a batch of runs, whose axes are written `...`. Queries must be finite floats
of shape (n, d) or (..., n, d). An empty run raises no error, and its answers mean nothing, so ask `is_empty` too.
"""

from typing import Any

from mmviz.confidence.plumbing.inputs import Array, Labels, Mask
from mmviz.confidence.sets import ConfidenceSet, RidgeEllipsoid
from mmviz.confidence.summary import Ridge


def is_empty(region: ConfidenceSet) -> Mask:
    """Return whether each run's set is empty, with shape (...)."""
    return region._empty


def ucb(region: ConfidenceSet, queries: Array) -> Array:
    """Return the upper confidence bounds, with shape (..., n)."""
    return region._upper(queries)


def lcb(region: ConfidenceSet, queries: Array) -> Array:
    """Return the lower confidence bounds, with shape (..., n)."""
    return region._lower(queries)


def interval(region: ConfidenceSet, queries: Array) -> tuple[Array, Array]:
    """Return the lower and the upper bounds, each with shape (..., n)."""
    return region._interval(queries)


def width(region: ConfidenceSet, queries: Array) -> Array:
    """Return UCB − LCB, with shape (..., n)."""
    return region._width(queries)


def maximiser(region: ConfidenceSet, queries: Array) -> Array:
    """Return the θ that attains each upper bound, with shape (..., n, d)."""
    return region._maximisers(queries)


def ucb_for_argmax(region: Any, queries: Array) -> Array:
    """Return scores (..., n) that are largest where the UCB is, ties included. They can cost less than `ucb`."""
    return region._upper_for_argmax(queries)


def ucb_and_gradient(region: Any, queries: Array) -> tuple[Array, Array]:
    """Return the upper bounds (..., n) of a set or a policy's score, and their gradients in the queries (..., n, d)."""
    return region._upper_and_gradient(queries)


def contains(region: ConfidenceSet, thetas: Array) -> Mask:
    """Return whether each run's set holds that run's θ, from shape (..., d) to (...)."""
    return region._contains(thetas)


def can_test_by_error(region: ConfidenceSet) -> bool:
    """Return whether `contains_given_error` works for this set."""
    return hasattr(region, "_admits")


def contains_given_error(region: Any, squared_error: Array, squared_norm: Array) -> Mask:
    """Return whether AMM's or live CMM's set holds a θ whose ‖Φθ−r‖² and ‖θ‖² are known, with no factorisation."""
    return region._admits(squared_error, squared_norm)


def ridge(region: RidgeEllipsoid) -> Ridge:
    """Return the ridge regression that gives AMM's or OFUL's ellipsoid its centre and its shape."""
    return region._ridge


def with_columns(region: ConfidenceSet, columns: Labels) -> ConfidenceSet:
    """Return the same set with names for its features, so that it refuses queries that are labelled otherwise."""
    return region._named(columns)
