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

# A long log cannot be fitted after every round in good time. Costs are estimated from the padded size, d + OVERHEAD.
OVERHEAD = 10  # stands for the work of a fit that does not grow with d
MOST_AT_ONCE = 1e7  # rounds × size², up to which a method that takes many rounds at once is fitted after every round
FITTING_BUDGET = 5e10  # about a second's work, in the units of `_cost_of_one_fit`
# These rough weights turn the sizes of a fit into its cost. They only decide how many rounds are fitted.
KERNEL_WEIGHT = 2  # for each of rounds³
SET_WEIGHT = 1500  # for each of size³
REREADING_WEIGHT = 10  # for each of rounds × size²
METHODS_WITH_FULL_BUDGET = 2  # more methods than this share the same work
FEWEST_FITS, MOST_FITS = 20, 2000
NUMBERS_PER_BLOCK, MOST_ROUNDS_PER_BLOCK = 16_000, 64  # a block holds a d×d matrix for each of its rounds


class FixedDesign(Method):
    """The textbook's bound, which holds for one query at one time t if the actions were fixed in advance.

    For least squares it is xᵀθ̂ ± R‖x‖, with R² = 2σ² ln(1/δ). Here θ̂ is the ridge estimate at α = σ²/B² and the norm
    is that of (V+αI)⁻¹, so R² gains αB² = σ² to cover the estimate's bias. The order of the rows makes no difference.
    """

    vectorised = True

    def confidence_set(self, summary: Summary, state: None) -> ConfidenceSet:
        """Return the ellipsoid around the ridge estimate whose bounds are the textbook's."""
        alpha = (self.sigma / self.B) ** 2
        # `single_ellipsoid` adds αB² and subtracts the ridge loss. Giving that loss as the misfit cancels it.
        ridge_loss, _ = summary.ridge_terms(alpha)
        terms = {"misfit": ridge_loss, "confidence": confidence_term(self.sigma, self.delta)}
        return single_ellipsoid(summary, terms, self.B, alpha)


def running_intersection(bounds: Array, textbook: Any = (np.nan, np.nan)) -> Array:
    """Return the tightest LCB and UCB so far in each round, or NaN where they contradict each other.

    `bounds` holds each round's own LCB and UCB, and `textbook` those of `FixedDesign`, both as (2, rounds, ...).

    If a user has sorted her log, say by reward, its early rounds give bounds that are wrong. The textbook's bound does
    not depend on the order, so an earlier round may tighten the present bound only as far as the present textbook one.
    """
    lcb, ucb = bounds
    textbook_lcb, textbook_ucb = textbook
    # fmax and fmin pass over the NaN of an earlier empty set. maximum and minimum keep that of the present one.
    best_lcb_so_far = np.fmax.accumulate(lcb)
    best_ucb_so_far = np.fmin.accumulate(ucb)
    lower = np.maximum(lcb, np.fmin(best_lcb_so_far, textbook_lcb))
    upper = np.minimum(ucb, np.fmax(best_ucb_so_far, textbook_ucb))
    return np.where(lower <= upper, [lower, upper], np.nan)


def first_contradiction(rounds: Array, bounds: Array) -> int | None:
    """Return the first round after which, for some query, no one value lies within all the bounds so far; or None.

    `bounds` holds the LCB and UCB after each of the `rounds`, as (2, rounds, ...), with NaN for an empty set. We look
    at these, and not at their `running_intersection`, because the textbook's bound widens that until it may not cross.
    """
    lcb, ucb = bounds
    is_crossed = np.fmax.accumulate(lcb) > np.fmin.accumulate(ucb)
    contradicted = rounds[is_crossed.reshape(len(rounds), -1).any(axis=1)]
    return int(contradicted[0]) if len(contradicted) else None


def bounds_over_time(
    methods: Mapping[str, Any], features: Array, rewards: Array, query: Array
) -> dict[str, tuple[Array, Array, Array]]:
    """Replay a log, and follow each method's bounds for one query as the rounds come in.

    For each name, the result has the n rounds t that were fitted (not all, if the log is long), the LCB and UCB after
    each as (2, n), and their running intersection. The bounds are NaN where a set is empty.
    """
    budget_share = min(1, METHODS_WITH_FULL_BUDGET / len(methods))
    results = {}
    for name, method in methods.items():
        rounds = _affordable_rounds(method, len(rewards), len(query), budget_share)
        textbook_method = _fixed_design_for(method)
        if textbook_method is None:
            (bounds,) = _bounds_after([method], features, rewards, query, rounds)
            intersection = running_intersection(bounds)
        else:
            bounds, textbook = _bounds_after([method, textbook_method], features, rewards, query, rounds)
            intersection = running_intersection(bounds, textbook)
        results[name] = rounds.astype(float), bounds, intersection
    return results


def _fixed_design_for(method: Any) -> FixedDesign | None:
    """Return the textbook's bound with a method's σ, B, δ and kernel, or None if it does not state all of σ, B, δ."""
    settings = stated_settings(method)
    if settings.keys() != {"sigma", "B", "delta"}:
        return None
    return FixedDesign(**settings, kernel=method.kernel if has_kernel(method) else None)


def _affordable_rounds(method: Any, round_count: int, dimension: int, budget_share: float) -> Any:
    """Choose the rounds t after which to fit a method: all of them, or as many as its share of the budget allows."""
    every_round = np.arange(1, round_count + 1)
    size = dimension + OVERHEAD
    if takes_rounds_at_once(method) and round_count * size**2 <= budget_share * MOST_AT_ONCE:
        return every_round
    if has_kernel(method):
        check_rounds(round_count)
    affordable = budget_share * FITTING_BUDGET / _cost_of_one_fit(method, round_count, size)
    fits = int(np.clip(affordable, FEWEST_FITS, MOST_FITS))
    if fits >= round_count:
        return every_round
    spaced = np.linspace(1, round_count**0.5, fits) ** 2  # closer together at first, where the bounds change fast
    return np.unique(spaced.round().astype(int))


def _cost_of_one_fit(method: Any, round_count: int, size: int) -> int:
    """Estimate the work of finding one set and its bounds. Only its rough size matters."""
    if has_kernel(method):
        return KERNEL_WEIGHT * round_count**3  # it factorises a matrix with a row for each round
    cost = SET_WEIGHT * size**3
    if isinstance(incremental_version(method), Refitting):
        cost += REREADING_WEIGHT * round_count * size**2  # it also reads the whole log again
    return cost


def _bounds_after(methods: list[Any], features: Array, rewards: Array, query: Array, rounds: Any) -> Array:
    """Return each method's LCB and UCB for the query after each of the `rounds`, as (methods, 2, rounds).

    Only the first method learns from the log, so that it is read once. The others must be able to use its state.
    """
    learner = Learner(methods[0], len(query))
    incremental_methods = [incremental_version(method) for method in methods]
    # If every round is wanted and the method allows it, the sets of a whole block of rounds are made as one batch.
    in_batches = takes_rounds_at_once(methods[0]) and len(rounds) == len(rewards)
    if in_batches:
        block_size = int(np.clip(NUMBERS_PER_BLOCK // len(query) ** 2, 1, MOST_ROUNDS_PER_BLOCK))
        edges = [*range(0, len(rewards), block_size), len(rewards)]
    else:
        edges = [0, *rounds]

    bounds = []
    for start, end in pairwise(edges):
        block = features[start:end], rewards[start:end]
        summary_before = learner.summary
        learner.extend(*block)
        # A batch gets a summary for each round of the block. A single set gets a copy of the learner's summary, which
        # would otherwise go on updating every ridge regression that the set asks for.
        summary = after_each_round(summary_before, *block) if in_batches else without_cached_ridges(learner.summary)
        regions = [learner.checked(method.confidence_set(summary, learner.state)) for method in incremental_methods]
        bounds.append([_interval_or_nan(region, query) for region in regions])
    return np.concatenate(bounds, axis=-1)


def _interval_or_nan(region: ConfidenceSet, query: Array) -> Array:
    """Return the query's LCB and UCB in a set or a batch of sets, as (2, sets), with NaN where a set is empty."""
    is_empty = unchecked.is_empty(region)
    interval = np.reshape(unchecked.interval(region, query[None]), (2, -1))
    return np.where(is_empty, np.nan, interval)
