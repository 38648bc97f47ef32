"""The one way from rounds to a set. `fit`, agents, the simulator, the plots and the explorers all come this way.

A method is incremental if it takes rounds as they come, by the steps `start`, `update` and `confidence_set` that
`Method` describes. A method that has its own `fit`, or a kernel, is wrapped here in an incremental version, whose state
is the rounds themselves.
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

INCREMENTAL_STEPS = ("start", "update", "confidence_set")


class Learner:
    """A method's set, kept up to date as rounds arrive, for one run or, if the method is vectorised, a `batch`.

    `incremental` is the object whose three steps are run. By default it is the method's `incremental_version`.
    """

    def __init__(self, method: Any, dimension: int, batch: tuple[int, ...] = (), incremental: Any = None) -> None:
        self.method = method
        self.incremental = incremental_version(method) if incremental is None else incremental
        self.summary = Summary.empty(dimension, batch, getattr(method, "_negligible", 0.0))
        self.batch = batch
        self.checkpoint: Any = None
        """The factorisation of an earlier round, which CMM's short cut keeps here."""
        has_short_cut = no_override_since(self.incremental, "_short_cut", "confidence_set")
        self._short_cut = self.incremental._short_cut if has_short_cut else None
        self._has_state = not getattr(self.incremental, "_is_stateless", False)
        self._current: ConfidenceSet | None = None

    @cached_property
    def state(self) -> Any:
        """The method's state. It is started on first use, so that loading a saved agent does not restart its method."""
        return self.incremental.start(self.summary.dimension, self.batch)

    def observe(self, features: Array, rewards: Array) -> None:
        """Take in the checked rounds (..., n, d) and (..., n). If the method refuses them, nothing changes."""
        if self._has_state:  # the method gets copies, which are its own to keep or change
            self.state = self.incremental.update(self.state, features.copy(), rewards.copy())
        self.summary = self.summary.after(features, rewards)
        self._current = None
        if self.checkpoint:
            self.checkpoint = self.checkpoint.after(features, rewards)

    def extend(self, features: NDArray[Any], rewards: NDArray[Any]) -> None:
        """Take in any number of rounds whose values are still unchecked, a block at a time."""
        if isinstance(self.incremental, Refitting):  # it keeps them all anyway
            return self.observe(inputs.finite(features, "features"), inputs.finite(rewards, "rewards"))
        for block in checked_blocks(features, rewards):
            self.observe(*block)

    def confidence_set(self) -> ConfidenceSet:
        """Return the set after the rounds so far. Asking for it changes nothing about later rounds."""
        return self.checked(self.incremental.confidence_set(without_cached_ridges(self.summary), self.state))

    def current(self) -> ConfidenceSet:
        """Return the set to play by in this round. Unlike `confidence_set`, it caches work for later rounds."""
        if self._current is None:
            self._current = self._short_cut(self) if self._short_cut else self.set_of(self.incremental)
        return self._current

    def set_of(self, incremental: Any) -> ConfidenceSet:
        """Return the set that another incremental method gives on these rounds. It must share this one's state."""
        region = incremental.confidence_set(self.summary, self.state)
        if type(region) is RidgeEllipsoid:  # it is built in, and the checks would slow AMM's round
            return region
        return self.checked(region)

    def checked(self, region: Any) -> ConfidenceSet:
        """Return what a method gave, which may be any object of a user's, as a checked `ConfidenceSet`."""
        name = f"the set that {type(self.method).__name__} gave"
        region = as_set(region, self.summary.dimension, name)
        if region.dimension != self.summary.dimension:
            raise ValueError(f"{name} has dimension {region.dimension}, but features has {self.summary.dimension}")
        if isinstance(region, OwnSet) and is_vectorised(self.method):
            raise TypeError(f"{name} cannot hold a batch of runs; return a DoubleEllipsoid, or drop vectorised = True")
        return region


@dataclass(frozen=True)
class Refitting:
    """The incremental version of a method that has its own `fit`: it keeps every round, and fits afresh."""

    method: Any

    def start(self, dimension: int, batch: tuple[int, ...]) -> tuple[Array, Array]:
        """Return the features and the rewards of no rounds."""
        return np.empty((*batch, 0, dimension)), np.empty((*batch, 0))

    def update(self, state: tuple[Array, Array], features: Array, rewards: Array) -> tuple[Array, Array]:
        """Return the state with these rounds added to those that it keeps."""
        kept_features, kept_rewards = state
        if has_kernel(self.method):
            check_rounds(kept_rewards.shape[-1] + rewards.shape[-1])
        return np.concatenate([kept_features, features], axis=-2), np.concatenate([kept_rewards, rewards], axis=-1)

    def confidence_set(self, summary: Summary, state: tuple[Array, Array]) -> Any:
        """Return what the method's `fit` makes of a copy of all the rounds."""
        features, rewards = state
        return self.method.fit(features.copy(), rewards.copy())


class InKernelSpace(Refitting):
    """The incremental version of a method with a kernel. It starts afresh, as each round changes all features."""

    def confidence_set(self, summary: Summary, state: tuple[Array, Array]) -> KernelSet:
        """Turn the points into features in the kernel's space, and run the linear method on those."""
        method = self.method
        points, rewards = state
        embedding = Embedding(method.kernel, points, method.sigma / method.B)
        data = embedding.summary(rewards)
        linear_state = method.start(data.dimension, rewards.shape[:-1])
        linear_state = method.update(linear_state, embedding.features, rewards.copy())
        linear_set = as_set(method.confidence_set(data, linear_state), data.dimension)
        return KernelSet(data, linear_set, embedding)


def check_method(method: object, name: str = "method") -> None:
    """Raise `TypeError` unless this object can serve as a method."""
    if isinstance(method, type) or not (callable(getattr(method, "fit", None)) or _is_incremental(method)):
        raise TypeError(
            f"{name} must be an object with fit(features, rewards), such as mmviz.CMM(sigma, B, delta), "
            f"not {method!r:.60}"
        )


def has_kernel(method: Any) -> bool:
    """Return whether this is a `Method` with a kernel. Any other class may mean anything by its `kernel`."""
    return hasattr(method, "_is_a_method") and method.kernel is not None


def needs_only_summary(method: Any) -> bool:
    """Return whether the method's set follows from the `Summary` alone, with no state of its own."""
    return incremental_version(method) is method and getattr(method, "_is_stateless", False)


def takes_rounds_at_once(method: Any) -> bool:
    """Return whether the method's sets after many different rounds can be computed as one batch.

    That needs a vectorised method with no state. Its set must also ignore `summary.count`, because in such a batch that
    is an array, with a different t for each set. Only built-in classes say that they do, by `_ignores_count`.
    """
    if not (needs_only_summary(method) and is_vectorised(method)):
        return False
    if not no_override_since(method, "_ignores_count", "confidence_set"):
        return False
    mixture = getattr(method, "mixture", None)
    return mixture is None or no_override_since(mixture, "_ignores_count", "terms")


def has_incremental_steps(method: Any) -> bool:
    """Return whether the method has all of `start`, `update` and `confidence_set`."""
    return all(callable(getattr(method, name, None)) for name in INCREMENTAL_STEPS)


def _is_incremental(method: Any) -> bool:
    """Return whether the method is to be run by its incremental steps, which a `fit` of its own overrules."""
    return has_incremental_steps(method) and not has_own_fit(method)


def incremental_version(method: Any) -> Any:
    """Return an object with the three incremental steps that gives this method's sets.

    That is the method itself where possible. A user's own `fit` is always honoured, so that agents, plots and the
    simulator all give its answer.
    """
    if not _is_incremental(method):
        return Refitting(method)
    return InKernelSpace(method) if has_kernel(method) else method


def stated_settings(method: Any) -> dict[str, Any]:
    """Return whichever of σ, B and δ the method has as attributes with valid values."""
    limits = {"sigma": inputs.LARGEST, "B": inputs.LARGEST, "delta": 1}
    stated = {}
    for name, limit in limits.items():
        value = getattr(method, name, None)
        if isinstance(value, numbers.Real) and 0 < float(value) < limit:
            stated[name] = value
    return stated


def settings_of(method: Any, dimension: int) -> dict[str, Any]:
    """Return `Method.settings`; or, for an object that is no `Method`, the settings that can be read from it."""
    if hasattr(method, "_is_a_method"):
        return method.settings(dimension)
    return (
        {"method": type(method).__name__}
        | stated_settings(method)
        | own_settings(method, besides=("sigma", "B", "delta"))
    )


def labels_for(method: Any, features: Any = None, rewards: Any = None, name: str = "features") -> Labels:
    """Return the features' names, which must agree with any in the method's prior or length scale."""
    expected = method._labels(features, rewards) if hasattr(method, "_is_a_method") else None
    return inputs.check_labels(features, expected, name)


def fit_set(
    method: Any, features: ArrayLike, rewards: ArrayLike, incremental: Any = None, summary: Summary | None = None
) -> ConfidenceSet:
    """Return any method's set after a log. The log's `summary`, if it is at hand, can spare the pass over the rows."""
    check_method(method)
    table, column = inputs.rounds_of(features, rewards)
    labels = labels_for(method, features, rewards)
    learner = Learner(method, table.shape[1], incremental=incremental)
    if summary is not None and needs_only_summary(method):
        learner.summary = summary
        summary._factorised()  # once, for all who share it
    else:
        learner.extend(table, column)
    return learner.confidence_set()._named(labels)
