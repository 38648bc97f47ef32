"""The one way from rounds to a set. `fit`, agents, the simulator, the plots and the explorers all come this way.

A method's incremental form is `start`, `update` and `confidence_set`, as `Method` describes them. A method that has
its own `fit`, or a kernel, is given such a form here, whose state is the rounds themselves.
"""

import numbers
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from mmviz.confidence.kernels import Embedding, KernelSet, check_rounds
from mmviz.confidence.plumbing import inputs
from mmviz.confidence.plumbing.inputs import Array, Labels
from mmviz.confidence.plumbing.overrides import has_own_fit, is_vectorised, no_override_since
from mmviz.confidence.plumbing.own_settings import own_settings
from mmviz.confidence.sets import ConfidenceSet, OwnSet, RidgeEllipsoid, as_set
from mmviz.confidence.summary import Summary, checked_blocks, without_cached_ridges

FORM = ("start", "update", "confidence_set")


class Learner:
    """A method's set, kept up to date as rounds arrive, for one run or, if the method is vectorised, a `batch`."""

    def __init__(self, method: Any, dimension: int, batch: tuple[int, ...] = (), form: Any = None) -> None:
        self.method, self.incremental = method, incremental_version(method) if form is None else form
        self.summary = Summary.empty(dimension, batch, getattr(method, "_negligible", 0.0))
        self.batch = batch
        self.checkpoint: Any = None
        """What the method's short cut keeps of an earlier round."""
        self._short_cut = (
            self.incremental._short_cut if no_override_since(self.incremental, "_short_cut", "confidence_set") else None
        )
        self._current: ConfidenceSet | None = None

    @cached_property
    def state(self) -> Any:
        """The form's state. It is started on first use, so that loading a saved agent does not restart its method."""
        return self.incremental.start(self.summary.dimension, self.batch)

    def observe(self, features: Array, rewards: Array) -> None:
        """Take in the checked rounds (..., n, d) and (..., n). If the method refuses them, nothing changes."""
        self.state = self.incremental.update(
            self.state, features.copy(), rewards.copy()
        )  # the method's own to keep or change
        self.summary, self._current = self.summary.after(features, rewards), None
        self.checkpoint = self.checkpoint and self.checkpoint.after(features, rewards)

    def extend(self, features: NDArray[Any], rewards: NDArray[Any]) -> None:
        """`observe`, for any number of rounds whose values are still unchecked."""
        if isinstance(self.incremental, Refitting):  # it keeps them all anyway
            return self.observe(inputs.finite(features, "features"), inputs.finite(rewards, "rewards"))
        for block in checked_blocks(features, rewards):
            self.observe(*block)

    def confidence_set(self) -> ConfidenceSet:
        """The set after the rounds so far. Asking for it changes nothing about later rounds."""
        return self.checked(self.incremental.confidence_set(without_cached_ridges(self.summary), self.state))

    def current(self) -> ConfidenceSet:
        """The same set, to play by in this round, at O(d²) wherever the method allows."""
        if self._current is None:
            self._current = self._short_cut(self) if self._short_cut else self.set_of(self.incremental)
        return self._current

    def set_of(self, form: Any) -> ConfidenceSet:
        """Like `current`, for any form that can read this one's state."""
        region = form.confidence_set(self.summary, self.state)
        return region if type(region) is RidgeEllipsoid else self.checked(region)  # checks would show in AMM's round

    def checked(self, region: Any) -> ConfidenceSet:
        """What a form returned, which may be any object of a user's."""
        name = f"the set that {type(self.method).__name__} gave"
        region = as_set(region, self.summary.dimension, name)
        if region.dimension != self.summary.dimension:
            raise ValueError(f"{name} has dimension {region.dimension}, but features has {self.summary.dimension}")
        if isinstance(region, OwnSet) and is_vectorised(self.method):
            raise TypeError(f"{name} cannot hold a batch of runs; return a DoubleEllipsoid, or drop vectorised = True")
        return region


@dataclass(frozen=True)
class Refitting:
    """The form of a method that has its own `fit`: keep every round, and fit afresh."""

    method: Any

    def start(self, dimension: int, batch: tuple[int, ...]) -> tuple[Array, Array]:
        return np.empty((*batch, 0, dimension)), np.empty((*batch, 0))

    def update(self, state: tuple[Array, Array], features: Array, rewards: Array) -> tuple[Array, Array]:
        if has_kernel(self.method):
            check_rounds(state[1].shape[-1] + rewards.shape[-1])
        return np.concatenate([state[0], features], axis=-2), np.concatenate([state[1], rewards], axis=-1)

    def confidence_set(self, summary: Summary, state: tuple[Array, Array]) -> Any:
        return self.method.fit(state[0].copy(), state[1].copy())


class InKernelSpace(Refitting):
    """The form of a method with a kernel, whose features change with every round."""

    def confidence_set(self, summary: Summary, state: tuple[Array, Array]) -> KernelSet:
        method, (points, rewards) = self.method, state
        embedding = Embedding(method.kernel, points, method.sigma / method.B)
        data = embedding.summary(rewards)
        own = method.update(method.start(data.dimension, rewards.shape[:-1]), embedding.features, rewards.copy())
        return KernelSet(data, as_set(method.confidence_set(data, own), data.dimension), embedding)


def check_method(method: object, name: str = "method") -> None:
    if isinstance(method, type) or not (callable(getattr(method, "fit", None)) or _is_incremental(method)):
        raise TypeError(
            f"{name} must be an object with fit(features, rewards), such as mmviz.CMM(sigma, B, delta), "
            f"not {method!r:.60}"
        )


def has_kernel(method: Any) -> bool:
    """A user's class that is no `Method` may mean anything by a `kernel` of its own."""
    return hasattr(method, "_is_a_method") and method.kernel is not None


def needs_only_summary(method: Any) -> bool:
    """Whether the method's set follows from the `Summary` alone."""
    return incremental_version(method) is method and getattr(method, "_is_stateless", False)


def takes_rounds_at_once(method: Any) -> bool:
    """Whether the set depends neither on a state nor on t, so that one batch can hold its sets after many rounds.

    The `count` of such a batch is an array. A user's code is promised a whole number, so it never qualifies.
    """
    if not (needs_only_summary(method) and is_vectorised(method)):
        return False
    if not no_override_since(method, "_ignores_count", "confidence_set"):
        return False
    mixture = getattr(method, "mixture", None)
    return mixture is None or no_override_since(mixture, "_ignores_count", "terms")


def has_incremental_steps(method: Any) -> bool:
    """Whether the method has all three members of the incremental form."""
    return all(callable(getattr(method, name, None)) for name in FORM)


def _is_incremental(method: Any) -> bool:
    return has_incremental_steps(method) and not has_own_fit(method)


def incremental_version(method: Any) -> Any:
    """The method's incremental form. A user's own `fit` is honoured instead, so that every route gives its answer."""
    if not _is_incremental(method):
        return Refitting(method)
    return InKernelSpace(method) if has_kernel(method) else method


def stated_settings(method: Any) -> dict[str, Any]:
    """Whichever of σ, B and δ the method has as attributes."""
    limits = {"sigma": inputs.LARGEST, "B": inputs.LARGEST, "delta": 1}
    stated = {name: getattr(method, name, None) for name in limits}
    return {k: v for k, v in stated.items() if isinstance(v, numbers.Real) and 0 < float(v) < limits[k]}


def settings_of(method: Any, dimension: int) -> dict[str, Any]:
    """`Method.settings`, or what can be seen of them in any other method."""
    if hasattr(method, "_is_a_method"):
        return method.settings(dimension)
    return (
        {"method": type(method).__name__}
        | stated_settings(method)
        | own_settings(method, besides=("sigma", "B", "delta"))
    )


def labels_for(method: Any, features: Any = None, rewards: Any = None, name: str = "features") -> Labels:
    """The features' names, which must agree with any that the method was given in a prior or a length scale."""
    expected = method._labels(features, rewards) if hasattr(method, "_is_a_method") else None
    return inputs.check_labels(features, expected, name)


def fit_set(
    method: Any, features: ArrayLike, rewards: ArrayLike, form: Any = None, summary: Summary | None = None
) -> ConfidenceSet:
    """Any method's set after a log. The log's `summary`, if it is at hand, can spare the pass over the rows."""
    check_method(method)
    table, column = inputs.rounds_of(features, rewards)
    labels, learner = labels_for(method, features, rewards), Learner(method, table.shape[1], form=form)
    if summary is not None and needs_only_summary(method):
        learner.summary = summary
        summary._factorised()  # once, for all who share it
    else:
        learner.extend(table, column)
    return learner.confidence_set()._named(labels)
