"""Methods' bounds for one query after each round of a log, and their running intersection."""

from collections.abc import Mapping
from itertools import pairwise
from typing import Any

import numpy as np

from mmviz.confidence import unchecked
from mmviz.confidence.kernels import check_rounds
from mmviz.confidence.methods import Method
from mmviz.confidence.plumbing.inputs import Array
from mmviz.confidence.plumbing.learner import (
    Learner,
    Refitting,
    has_kernel,
    incremental_version,
    stated_settings,
    takes_rounds_at_once,
)
from mmviz.confidence.sets import ConfidenceSet, single_ellipsoid
from mmviz.confidence.summary import Summary, after_each_round, confidence_term, without_cached_ridges

# Past this many rounds × (d + 10)², or where the set needs more than the summary, only some rounds are fitted.
MOST_AT_ONCE = 1e7
FITTING_BUDGET = 5e10  # about a second's work, in the units of `cost` below
FEWEST_FITS, MOST_FITS = 20, 2000


class FixedDesign(Method):
    """The textbook's bound: one query, one t, actions fixed in advance. It holds in any order of the rows.

    It is xᵀθ̂ ± σ√(2 ln(1/δ))·‖x‖, for the ridge estimate at α = σ²/B², whose bias adds σ² to the squared radius.
    """

    vectorised = True

    def confidence_set(self, summary: Summary, state: None) -> ConfidenceSet:
        alpha = (self.sigma / self.B) ** 2
        terms = {"misfit": summary.ridge_terms(alpha)[0], "confidence": confidence_term(self.sigma, self.delta)}
        return single_ellipsoid(summary, terms, self.B, alpha)


def running_intersection(bounds: Array, textbook: Any = (np.nan, np.nan)) -> Array:
    """The best LCBs and UCBs so far, from each round's own and its `FixedDesign` bounds, all (2, rounds, ...).

    Early rounds of a sorted log are no fair sample, so they may not cut into the present round's textbook bound.
    """
    lower = np.maximum(bounds[0], np.fmin(np.fmax.accumulate(bounds[0]), textbook[0]))
    upper = np.minimum(bounds[1], np.fmax(np.fmin.accumulate(bounds[1]), textbook[1]))
    return np.where(lower <= upper, [lower, upper], np.nan)


def bounds_over_time(
    methods: Mapping[str, Any], features: Array, rewards: Array, query: Array
) -> dict[str, tuple[Array, Array, Array]]:
    """Some rounds t, the bounds after each (2, n), and their running intersection; NaN where a set is empty."""
    results, share = {}, min(1, 2 / len(methods))  # all share the work that two may have
    for name, method in methods.items():
        rounds, stated = _affordable_rounds(method, len(rewards), len(query), share), stated_settings(method)
        floors = (
            [FixedDesign(**stated, kernel=method.kernel if has_kernel(method) else None)] if len(stated) == 3 else []
        )
        bounds, *textbook = _bounds([method, *floors], features, rewards, query, rounds)
        results[name] = rounds.astype(float), bounds, running_intersection(bounds, *textbook)
    return results


def _affordable_rounds(method: Any, count: int, dimension: int, share: float) -> Any:
    size, form = dimension + 10, incremental_version(method)
    if takes_rounds_at_once(method) and count * size**2 <= share * MOST_AT_ONCE:
        return np.arange(1, count + 1)
    if has_kernel(method):
        check_rounds(count)
    cost = 2 * count**3 if has_kernel(method) else 1500 * size**3 + 10 * count * size**2 * isinstance(form, Refitting)
    fits = int(np.clip(share * FITTING_BUDGET / cost, FEWEST_FITS, MOST_FITS))
    # Closer together at first, where the bounds change fast.
    spread = np.linspace(1, count**0.5, fits) ** 2 if fits < count else np.arange(1, count + 1)
    return np.unique(spread.round().astype(int))


def _bounds(methods: list[Any], features: Array, rewards: Array, query: Array, rounds: Any) -> Array:
    """(methods, 2, rounds), from one pass of the first method, whose state the others must be able to read."""
    learner, forms, bounds = Learner(methods[0], len(query)), [incremental_version(method) for method in methods], []
    is_batch = takes_rounds_at_once(methods[0]) and len(rounds) == len(rewards)
    size = int(np.clip(16_000 // len(query) ** 2, 1, 64))
    for start, end in pairwise([*range(0, len(rewards), size), len(rewards)] if is_batch else [0, *rounds]):
        before, more = learner.summary, (features[start:end], rewards[start:end])
        learner.extend(*more)
        summary = after_each_round(before, *more) if is_batch else without_cached_ridges(learner.summary)
        regions = [learner.checked(form.confidence_set(summary, learner.state)) for form in forms]
        bounds.append(
            [
                np.where(unchecked.is_empty(one), np.nan, np.reshape(unchecked.interval(one, query[None]), (2, -1)))
                for one in regions
            ]
        )
    return np.concatenate(bounds, axis=-1)
