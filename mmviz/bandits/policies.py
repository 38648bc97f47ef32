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
    """A built-in policy's state over one run, or over a batch of runs that play each round together.

    Live agents and the simulator both play through this class. Its callers check the inputs, so it checks none.
    """

    def __init__(self, policy: Policy, dimension: int, rng: np.random.Generator, batch: tuple[int, ...] = ()) -> None:
        """Start with nothing learnt. `batch` is () for one run, and (n,) for n runs."""
        self.policy = policy
        self.dimension = dimension
        self.rng = rng
        self.batch = batch
        self.learner = None if policy.method is None else Learner(policy.method, dimension, batch)
        self.rounds = 0
        self.empty_rounds = np.zeros(batch, dtype=int)

    def choose(self, actions: ActionSet, strict: bool = False) -> Any:
        """Return the next action of each run.

        An empty confidence set raises `EmptySetError` if `strict`. Otherwise the round is counted in `empty_rounds`,
        and played by `fallback_set`.
        """
        if not self.learner:
            return self._best(None, actions)
        region = self.learner.current()
        is_empty = unchecked.is_empty(region)
        any_is_empty = is_empty.any() if self.batch else is_empty
        if not any_is_empty:
            return self._best(region, actions)
        if strict:
            raise EmptySetError
        self.empty_rounds += is_empty
        fallback_choice = self._best(fallback_set(self.learner), actions)
        if is_empty.all():
            return fallback_choice
        usual_choice = self._best(region, actions)
        # Transposed, the runs are on the last axis, whether a choice is an index or a point of a box.
        return np.where(is_empty, fallback_choice.T, usual_choice.T).T

    def _best(self, region: Any, actions: ActionSet) -> Any:
        """Return the action that the policy scores highest, given this confidence set."""
        score = self.policy._score(region, actions, self)
        return actions._best(score, self.rng, self.batch)

    def observe(self, feature: Array, reward: Array) -> None:
        """Learn from one round: the features of the action that each run played, and its reward."""
        if self.learner:
            self.learner.observe(feature[..., None, :], reward[..., None])
        self.rounds += 1

    def extend(self, features: Array, rewards: Array) -> None:
        """Learn from many rounds in order, or from none of them if any is refused."""
        if self.learner:
            learner = copy.copy(self.learner)  # so that an error halfway leaves the old one as it was
            learner.extend(features, rewards)
            self.learner = learner
        self.rounds += len(rewards)


def fallback_set(learner: Learner) -> ConfidenceSet:
    """Return a set from the same rounds that is never empty, to play by while the learner's own set is."""
    method = never_empty_method(learner.method, learner.summary.dimension)
    return learner.set_of(incremental_version(method))


def _run_as_dict(run: Run, learnt: Any) -> dict[str, Any]:
    """Return what a pickle keeps of a run. `learnt` is the saved state of its learner."""
    return {"d": run.dimension, "rounds": run.rounds, "rng": run.rng.bit_generator.state, "learnt": learnt}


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
        """Check the method and the seed. Learning starts at the first `select` or `update`, which tells d."""
        check_method(method)
        self._method = method
        self.seed = inputs.whole(seed, "seed", least=0)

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
        run = self._run_for(actions.dimension, "arms")
        labels = self._labels_with(arms, "arms")
        choice = run.choose(actions, strict=True)
        self._run = run  # only now, so that a refused call changes nothing
        self._labels = labels
        return int(choice) if isinstance(actions, Arms) else choice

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
        has_many_rounds = values.ndim == 2
        if has_many_rounds:
            _, rewards = inputs.rounds_of(features, reward)
            rewards = inputs.finite(rewards, "reward")
            values = inputs.finite(values, "features")
            labels_for(self._method, features, reward)  # raises if pandas' labels contradict the method's
        else:
            values = inputs.vector(values, "features")
            rewards = inputs.scalar(reward, "reward")
        run = self._run_for(values.shape[-1], "features")
        labels = self._labels_with(features, "features")
        if has_many_rounds:
            run.extend(values, rewards)
        else:
            run.observe(values, rewards)
        self._run = run
        self._labels = labels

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
        # A user's `fit` may end in `return self`, as scikit-learn's do, and the next fit would then change this set.
        return copy.deepcopy(region) if isinstance(region, OwnSet) else region

    @property
    def rounds(self) -> int:
        """How many rounds the agent has learnt from."""
        return self._run.rounds if self._run else 0

    def _score(self, region: Any, actions: ActionSet, run: Run) -> Score:
        """Return the function of the actions that this policy maximises, given its present confidence set.

        This is the one thing in which the built-in policies differ.
        """
        raise NotImplementedError(f"{type(self).__name__} must define select")

    def __getstate__(self) -> dict[str, Any]:
        """Return what a pickle stores. The run becomes plain data, so that later releases can load it."""
        saved_run = None
        if self._run:
            learnt = saved.pack(self._run.learner) if self._run.learner else None
            saved_run = _run_as_dict(self._run, learnt)
        return vars(self) | {"_format": saved.FORMAT, "_run": saved_run}

    def __setstate__(self, state: dict[str, Any]) -> None:
        """Restore an agent that this release or any earlier one pickled, so that it goes on as it would have."""
        vars(self).update(state)
        saved_format = vars(self).pop("_format", 1)  # the first releases stored no number
        if saved_format > saved.FORMAT:
            raise ValueError("this agent was saved by a later version of mmviz; upgrade mmviz to load it")
        saved_run: Any = self._run
        # The first releases pickled a whole `Run`, so turn that into the plain data that is stored today.
        if isinstance(saved_run, Run) and isinstance(saved_run.learner, saved.Outdated):
            saved_run = _run_as_dict(saved_run, learnt=saved_run.learner)
        if isinstance(saved_run, dict):
            rng = np.random.default_rng(0)  # any seed will do, because the saved state replaces it
            rng.bit_generator.state = saved_run["rng"]
            self._run = Run(self, saved_run["d"], rng)
            self._run.rounds = saved_run["rounds"]
            if self._run.learner:
                saved.unpack(self._run.learner, saved_run["learnt"])

    def __copy__(self) -> Self:
        """Make even a shallow copy a deep one."""
        return copy.deepcopy(self)  # two agents must never learn into one state

    def __repr__(self) -> str:
        """Show the policy's class and its method."""
        return f"{type(self).__name__}({self.method or ''})"

    def _labels_with(self, value: Any, name: str) -> inputs.Labels:
        """Return the features' names, after checking any pandas labels of `value` against those known so far.

        `name` is the argument to blame in an error.
        """
        if type(value) is np.ndarray and self._run:  # the usual round, with no labels to check
            return self._labels
        return inputs.check_labels(value, self._labels or labels_for(self._method), name)

    def _run_for(self, dimension: int, name: str) -> Run:
        """Return the agent's run, or a new one at its first call. Refuse the argument `name` if d has changed."""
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

    def _score(self, region: Any, actions: ActionSet, run: Run) -> Score:
        """Score each action by its UCB, which the confidence set itself gives."""
        return region


class _RidgePolicy(Policy):
    """The base of the policies that play by a ridge regression, and take its settings from an `OFUL` method."""

    def __init__(self, method: Method, seed: int = 0) -> None:
        """Refuse any other method, and one with a kernel, which has no θ̂ to play by."""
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

    def _score(self, region: Any, actions: ActionSet, run: Run) -> Score:
        """Score each action by its mean reward under the ridge estimate."""
        return MeanReward(_with_ridge(region).centre)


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

    def _score(self, region: Any, actions: ActionSet, run: Run) -> Score:
        """Score each action by its mean reward under one draw from the posterior."""
        return _posterior_draw(region, self._method.sigma, run)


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

    def _score(self, region: Any, actions: ActionSet, run: Run) -> Score:
        """Score each action by its mean reward under one draw from the inflated posterior."""
        t = run.rounds + 1
        # This multiplies the standard deviation, so it is the square root of the variance's factor 9d ln(t/δ).
        inflation = 3 * np.sqrt(run.dimension * np.log(t / self._method.delta))
        return _posterior_draw(region, inflation * self._method.sigma, run)


def _posterior_draw(region: Any, scale: float, run: Run) -> MeanReward:
    """Draw θ from N(θ̂_α, scale²·(V+αI)⁻¹) for each run, and return the score xᵀθ."""
    ridge = unchecked.ridge(_with_ridge(region))
    standard_normal = run.rng.normal(size=ridge.centre.shape)
    deviation = vecmat(standard_normal, ridge.root)  # its covariance is rootᵀ·root = (V+αI)⁻¹
    theta = ridge.centre + scale * deviation
    return MeanReward(theta)


def _with_ridge(region: Any) -> RidgeEllipsoid:
    """Return the set unchanged if it has a ridge regression. One from a user's subclass of `OFUL` may not."""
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

    def _score(self, region: Any, actions: ActionSet, run: Run) -> Score:
        """Find the largest UCB on offer, and score each action by its negated information ratio against that."""
        most_optimistic = actions.features_of(actions._best(region, run.rng, run.batch))
        ellipsoid = _with_ridge(region)
        best_ucb = unchecked.ucb(ellipsoid, most_optimistic[..., None, :])[..., 0]
        return Information(ellipsoid, best_ucb)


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
        """Check the seed, and the method if there is one."""
        self.seed = inputs.whole(seed, "seed", least=0)
        if method is not None:
            super().__init__(method, seed)

    def _score(self, region: Any, actions: ActionSet, run: Run) -> Score:
        """Give every action the score 0, so that the choice among them is random."""
        return MeanReward(np.zeros((*run.batch, run.dimension)))  # every action ties
