"""Policies. Each is one rule for choosing, which serves a live agent and a batch of simulated runs alike."""

from __future__ import annotations

import copy
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike

from mmviz.bandits.actions import ActionSet, Arms, Box
from mmviz.bandits.scores import Information, MeanReward, Score
from mmviz.confidence import unchecked
from mmviz.confidence.methods import OFUL, Method, never_empty_method
from mmviz.confidence.numerics.arrays import vecmat
from mmviz.confidence.plumbing import inputs, saved
from mmviz.confidence.plumbing.inputs import Array
from mmviz.confidence.plumbing.learner import Learner, check_method, incremental_version, labels_for
from mmviz.confidence.sets import ConfidenceSet, EmptySetError, OwnSet, RidgeEllipsoid


class Run:
    """A policy's state over one run, or over a `batch` of runs in lock step. It checks no input."""

    def __init__(self, policy: Policy, dimension: int, rng: np.random.Generator, batch: tuple[int, ...] = ()) -> None:
        self.policy, self.dimension, self.rng, self.batch = policy, dimension, rng, batch
        self.learner = None if policy.method is None else Learner(policy.method, dimension, batch)
        self.rounds = 0
        self.empty_rounds = np.zeros(batch, dtype=int)

    def choose(self, actions: ActionSet, strict: bool = False) -> Any:
        """The next action. An empty set raises if `strict`; else it is counted, and the fallback set is used."""
        belief: Any = self.learner and self.learner.current()
        if not self.learner:
            return self._best(belief, actions)
        is_empty = unchecked.is_empty(belief)
        if not (is_empty.any() if self.batch else is_empty):
            return self._best(belief, actions)
        if strict:
            raise EmptySetError
        self.empty_rounds += is_empty
        instead = self._best(fallback_set(self.learner), actions)
        if is_empty.all():
            return instead
        return np.where(is_empty, instead.T, self._best(belief, actions).T).T

    def _best(self, belief: Any, actions: ActionSet) -> Any:
        return actions._best(self.policy._score(belief, actions, self), self.rng, self.batch)

    def observe(self, feature: Array, reward: Array) -> None:
        if self.learner:
            self.learner.observe(feature[..., None, :], reward[..., None])
        self.rounds += 1

    def extend(self, features: Array, rewards: Array) -> None:
        if self.learner:
            learner = copy.copy(self.learner)  # a late block of rounds may yet be refused
            learner.extend(features, rewards)
            self.learner = learner
        self.rounds += len(rewards)


def fallback_set(learner: Learner) -> ConfidenceSet:
    """The set to play by while a `Method`'s own is empty."""
    return learner.set_of(incremental_version(never_empty_method(learner.method, learner.summary.dimension)))


class Policy:
    """The base of the built-in agents: `select` an action, then `update` with its reward.

    An agent learns d from its first call. A policy of your own need not inherit from this class: `simulate` takes
    anything with `select` and `update`, and honours a subclass that overrides either.

    Parameters
    ----------
    method : Method
        The settings of the agent's confidence sets.
    seed : int
        Drives every random choice. Arms whose scores agree to 12 digits tie, and are equally likely.

    Examples
    --------
    >>> isinstance(mv.LinUCB(mv.CMM(sigma=0.1, B=2.0, delta=0.01)), mv.Policy)
    True
    """

    # Set on the class, for subclasses that do not call __init__.
    seed = 0
    _method: Any = None
    _labels: inputs.Labels = None
    _run: Run | None = None

    def __init__(self, method: Method, seed: int = 0) -> None:
        check_method(method)
        self._method, self.seed = method, inputs.whole(seed, "seed", least=0)

    def select(self, arms: ArrayLike | Box) -> Any:
        """Choose the next action.

        Parameters
        ----------
        arms : array (K, d) or Box
            A row of features for each arm, or a box of continuous actions. They may change in every round.

        Returns
        -------
        int or array (k,)
            The index of the arm, or the action in the box.

        Raises
        ------
        EmptySetError
            If the confidence set is empty.
        """
        actions = arms if isinstance(arms, Box) else Arms(inputs.matrix(arms, "arms", allow_empty=False))
        run, labels = self._run_for(actions.dimension, "arms"), self._labels_with(arms, "arms")
        choice = run.choose(actions, strict=True)
        self._run, self._labels = run, labels
        return choice if actions is arms else int(choice)

    def update(self, features: ArrayLike, reward: ArrayLike) -> None:
        """Learn from one round, or from a batch of rounds in order. A refused update changes nothing.

        Parameters
        ----------
        features : array (d,) or (n, d)
            The features of the action played, or a row for each of n rounds.
        reward : float or array (n,)
            The reward of each.
        """
        values = inputs.numeric(features, "features")
        if values.ndim == 2:
            rewards = inputs.finite(inputs.rounds_of(features, reward)[1], "reward")
            values = inputs.finite(values, "features")
            labels_for(self._method, features, reward)
        else:
            values, rewards = inputs.vector(values, "features"), inputs.scalar(reward, "reward")
        run, labels = self._run_for(values.shape[-1], "features"), self._labels_with(features, "features")
        (run.extend if values.ndim == 2 else run.observe)(values, rewards)
        self._run, self._labels = run, labels

    @property
    def method(self) -> Method | None:
        """The method that the agent was given."""
        return self._method

    @property
    def confidence_set(self) -> ConfidenceSet:
        """The set after the updates so far, as `method.fit` would give it. Later updates leave it unchanged."""
        if self._run is None or self._run.learner is None:
            raise ValueError("there is no confidence set before the first select or update, or without a method")
        region = unchecked.with_columns(self._run.learner.confidence_set(), self._labels)
        return copy.deepcopy(region) if isinstance(region, OwnSet) else region  # a fit may return the method itself

    @property
    def rounds(self) -> int:
        """How many rounds the agent has learnt from."""
        return self._run.rounds if self._run else 0

    def _score(self, belief: Any, actions: ActionSet, run: Run) -> Score:
        """What a built-in policy maximises in this round."""
        raise NotImplementedError(f"{type(self).__name__} must define select")

    def __getstate__(self) -> dict[str, Any]:
        run, plain = self._run, None
        if run:
            learnt = run.learner and saved.pack(run.learner)
            plain = {"d": run.dimension, "rounds": run.rounds, "rng": run.rng.bit_generator.state, "learnt": learnt}
        return vars(self) | {"_format": saved.FORMAT, "_run": plain}

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(state)
        if vars(self).pop("_format", 1) > saved.FORMAT:
            raise ValueError("this agent was saved by a later version of mmviz; upgrade mmviz to load it")
        run: Any = self._run
        if isinstance(run, Run) and isinstance(run.learner, saved.Outdated):
            run = {"d": run.dimension, "rounds": run.rounds, "rng": run.rng.bit_generator.state, "learnt": run.learner}
        if isinstance(run, dict):
            self._run = Run(self, run["d"], np.random.default_rng(0))
            self._run.rounds, self._run.rng.bit_generator.state = run["rounds"], run["rng"]
            if self._run.learner:
                saved.unpack(self._run.learner, run["learnt"])

    def __copy__(self) -> Self:
        return copy.deepcopy(self)  # two agents must never learn into one state

    def __repr__(self) -> str:
        return f"{type(self).__name__}({self.method or ''})"

    def _labels_with(self, value: Any, name: str) -> inputs.Labels:
        if type(value) is np.ndarray and self._run:  # the usual round
            return self._labels
        return inputs.check_labels(value, self._labels or labels_for(self._method), name)

    def _run_for(self, dimension: int, name: str) -> Run:
        if self._run is None:
            inputs.check_dimension(dimension, name)
            return Run(self, dimension, np.random.default_rng(self.seed))
        if dimension != self._run.dimension:
            raise ValueError(f"{name} must have d = {self._run.dimension} features, as before, not {dimension}")
        return self._run


class LinUCB(Policy):
    """Play the action with the largest upper confidence bound.

    Parameters
    ----------
    method : Method
        A method such as `CMM` with its settings, or anything whose `fit` returns a set with `ucb`.
    seed : int
        Breaks ties.

    Examples
    --------
    >>> agent = mv.LinUCB(mv.CMM(sigma=0.1, B=2.0, delta=0.01))
    >>> agent.update([1, 0], reward=0.1)
    >>> agent.select(np.eye(2))  # the arm that it has not tried
    1
    """

    def _score(self, belief: Any, actions: ActionSet, run: Run) -> Score:
        return belief


class _RidgePolicy(Policy):
    def __init__(self, method: Method, seed: int = 0) -> None:
        if not isinstance(method, OFUL) or method.kernel is not None:
            raise TypeError(
                f"{type(self).__name__} takes its settings from an OFUL method with no kernel, not {method}"
            )
        super().__init__(method, seed)


class Greedy(_RidgePolicy):
    """Play the best action for the ridge estimate θ̂_α. A baseline: it never explores on purpose.

    Parameters
    ----------
    method : OFUL
        Gives α, and the agent's `confidence_set`. It can have no kernel.
    seed : int
        Drives the breaking of ties.

    Examples
    --------
    >>> agent = mv.Greedy(mv.OFUL(sigma=0.1, B=2.0, delta=0.01))
    >>> agent.update([[1, 0], [0, 1]] * 200, [0.0, 1.0] * 200)
    >>> agent.select(np.eye(2))
    1
    """

    def _score(self, belief: Any, actions: ActionSet, run: Run) -> Score:
        return MeanReward(_with_ridge(belief).centre)


class Thompson(_RidgePolicy):
    """Play the best action for a draw from the posterior N(θ̂_α, σ²(V+αI)⁻¹).

    This is Thompson sampling as it is used in practice, where it often beats LinUCB. But no regret bound is known to
    hold for it at every θ*: the proof for `FreqTS` needs a much larger variance.

    Parameters
    ----------
    method : OFUL
        Gives σ and α, and the agent's `confidence_set`. It can have no kernel.
    seed : int
        Drives the draws.

    Examples
    --------
    >>> agent = mv.Thompson(mv.OFUL(sigma=0.1, B=2.0, delta=0.01))
    >>> agent.update([[1, 0], [0, 1]] * 200, [0.0, 1.0] * 200)
    >>> agent.select(np.eye(2))
    1
    """

    def _score(self, belief: Any, actions: ActionSet, run: Run) -> Score:
        return _posterior_draw(belief, self._method.sigma, run)


class FreqTS(_RidgePolicy):
    """Play the best action for a draw from N(θ̂_α, 9σ²d ln(t/δ)·(V+αI)⁻¹) (Agrawal and Goyal, 2013).

    The inflated variance gives it a worst-case regret bound, and makes it explore far more than `Thompson`.

    Parameters
    ----------
    method : OFUL
        Gives σ, δ and α, and the agent's `confidence_set`. It can have no kernel.
    seed : int
        Drives the draws.

    Examples
    --------
    >>> agent = mv.FreqTS(mv.OFUL(sigma=0.1, B=2.0, delta=0.01))
    >>> agent.update([[1, 0], [0, 1]] * 200, [0.0, 1.0] * 200)
    >>> agent.select(np.eye(2))
    1
    """

    def _score(self, belief: Any, actions: ActionSet, run: Run) -> Score:
        inflation = 3 * np.sqrt(run.dimension * np.log((run.rounds + 1) / self._method.delta))
        return _posterior_draw(belief, inflation * self._method.sigma, run)


def _posterior_draw(region: Any, scale: float, run: Run) -> MeanReward:
    """The mean reward under θ ~ N(θ̂_α, scale²·(V+αI)⁻¹)."""
    ridge = unchecked.ridge(_with_ridge(region))
    return MeanReward(ridge.centre + scale * vecmat(run.rng.normal(size=ridge.centre.shape), ridge.root))


def _with_ridge(region: Any) -> RidgeEllipsoid:
    if not isinstance(region, RidgeEllipsoid):
        raise TypeError("this policy needs a ridge regression, so fit must return a set from OFUL's or AMM's fit")
    return region


class IDS(_RidgePolicy):
    """Deterministic information-directed sampling (Kirschner and Krause, 2018), on OFUL's bounds.

    It minimises (max UCB − LCB(a))² / ln(1 + ‖φ(a)‖²), with the norm of (V+αI)⁻¹.

    Parameters
    ----------
    method : OFUL
        Gives the bounds and α, and the agent's `confidence_set`. It can have no kernel.
    seed : int
        Drives the breaking of ties.

    Examples
    --------
    >>> agent = mv.IDS(mv.OFUL(sigma=0.1, B=2.0, delta=0.01))
    >>> agent.update([[1, 0], [0, 1]] * 200, [0.0, 1.0] * 200)
    >>> agent.select(np.eye(2))
    1
    """

    def _score(self, belief: Any, actions: ActionSet, run: Run) -> Score:
        most_optimistic = actions.features_of(actions._best(belief, run.rng, run.batch))
        return Information(_with_ridge(belief), unchecked.ucb(belief, most_optimistic[..., None, :])[..., 0])


class Uniform(Policy):
    """Play at random. A baseline.

    Parameters
    ----------
    method : Method, optional
        Follow this method's sets under random play.
    seed : int
        Drives the choices.

    Examples
    --------
    >>> mv.Uniform().select(np.eye(3)) in (0, 1, 2)
    True
    """

    def __init__(self, method: Method | None = None, seed: int = 0) -> None:
        self.seed = inputs.whole(seed, "seed", least=0)
        if method is not None:
            super().__init__(method, seed)

    def _score(self, belief: Any, actions: ActionSet, run: Run) -> Score:
        return MeanReward(np.zeros((*run.batch, run.dimension)))  # every action ties
