"""A policy at play, behind one interface for the simulator and the tuner: `choose`, `observe`, `empty_rounds`."""

import copy
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import numpy as np

from mmviz.bandits.actions import ActionSet, Box
from mmviz.bandits.parts import Snapshot, held_as_data, parts_of
from mmviz.bandits.policies import Policy, Run, fallback_set
from mmviz.bandits.scores import MeanReward, Score
from mmviz.bandits.seeding import reseed, seeded_global_generators, stand_ins_for_global_generators
from mmviz.confidence.methods import Method
from mmviz.confidence.plumbing import inputs
from mmviz.confidence.plumbing.inputs import Array
from mmviz.confidence.plumbing.overrides import inherits, is_vectorised
from mmviz.confidence.sets import EmptySetError

AFRESH = "Give a function that makes the policy afresh, such as lambda: MyPolicy(...)"


def plays_in_lock_step(policy: Any) -> bool:
    """Whether it is a built-in rule, with `select` and `update` as they were, on a method that takes a batch."""
    return inherits(policy, Policy, "select", "update") and (policy.method is None or is_vectorised(policy.method))


def is_policy(thing: Any) -> bool:
    return not isinstance(thing, type) and all(callable(getattr(thing, verb, None)) for verb in ("select", "update"))


def unplayed(given: Any, name: str = "policy") -> Any:
    """A new policy: a copy of the one given, or one that the given function made."""
    if is_policy(given):
        return _fresh_copy(given)[0]
    if callable(given):
        try:
            given = given()
        except TypeError as error:
            raise TypeError(f"{name} must make a policy from no arguments, but failed: {error}. {AFRESH}") from error
    if not is_policy(given):
        raise TypeError(
            f"{name} must be an object with select and update, such as LinUCB(CMM(...)), or a function that makes one; "
            f"not {given!r:.60}"
        )
    return given


def _fresh_copy(policy: Any) -> tuple[Any, dict[int, Any]]:
    """A deep copy without the rounds that a `Policy` has learnt, and the copy of each part, by the original's id."""
    copies = stand_ins_for_global_generators()
    stand_ins = set(copies)
    try:
        fresh = copy.deepcopy(policy, copies)
    except TypeError as error:
        raise TypeError(f"each run plays a deep copy, but {policy!r:.60} has none: {error}. {AFRESH}") from error
    if isinstance(fresh, Policy):
        fresh._run = fresh._labels = None
    return fresh, {key: part for key, part in copies.items() if key not in stand_ins}


def start_run(given: Any, dimension: int, rng: "np.random.Generator", batch: tuple[int, ...] = ()) -> "Run | AgentRun":
    """Start a policy, or one that a function makes. Only lock step takes a `batch` of more than one run."""
    if not plays_in_lock_step(given):
        return AgentRun(given, unplayed(given), dimension, rng, batch)
    # With the default seed, a policy draws from the run's own stream. The talk's experiment, whose results files can
    # be resumed, and the lessons' printed results all depend on that.
    if given.seed:
        rng = np.random.default_rng([given.seed, rng.integers(2**32)])
    return Run(given, dimension, rng, batch)


@contextmanager
def seeded_run(
    given: Any, sample: Any, dimension: int, rng: "np.random.Generator", batch: tuple[int, ...]
) -> Iterator["Run | AgentRun"]:
    """Like `start_run`, but while a user's policy plays, `rng` also fixes what it draws from the global generators.

    `sample` is a policy that `unplayed` made from `given` in this process, or None to have one made.
    """
    if plays_in_lock_step(given):
        yield start_run(given, dimension, rng, batch)
        return
    for_sample, for_making, for_playing = rng.spawn(3)
    if sample is None:
        with seeded_global_generators(for_sample):
            sample = unplayed(given)
    with seeded_global_generators(for_making):
        run = AgentRun(given, sample, dimension, rng, batch)
    with seeded_global_generators(for_playing):  # again, because the policy's __init__ may have set a seed of its own
        yield run


class AgentRun:
    """One run of a user's policy, through `select` and `update` on an agent of its own.

    `given` is the policy to copy, or the function that makes it. `sample` is an earlier policy from the same source.
    Whatever the two have in common is the user's, so only the rest is seeded for this run.
    """

    def __init__(
        self, given: Any, sample: Any, dimension: int, rng: "np.random.Generator", batch: tuple[int, ...]
    ) -> None:
        self.dimension = dimension
        self.rng = rng
        self.batch = batch
        self.rounds = 0
        self.empty_rounds = np.zeros(batch, dtype=int)

        sample_parts = parts_of(sample)
        self.agent, copies = _fresh_copy(given) if is_policy(given) else (unplayed(given), {})
        if self.agent is sample:
            raise ValueError(
                "the function must make a new policy each time that it is called, but it gave the same one"
            )
        own_parts = parts_of(self.agent, leave_out=sample_parts)
        reseed(list(own_parts.values()), list(sample_parts.values()), rng)

        # Functions are not copied, so one that the policy holds may still use a part of the original, while the agent
        # uses its copy of that part. That is harmless only as long as neither of the two changes.
        held_twice = [(sample_parts[key], copies[key]) for key in copies if key in sample_parts]
        not_copied = parts_of(self.agent, held_as_data).keys() & sample_parts.keys()  # such as a logger
        self._held_twice = Snapshot(held_twice, leave_out=not_copied)

    def choose(self, actions: ActionSet) -> Any:
        """The agent's choice. A round with an empty set is counted, and played by the fallback set, or at random."""
        if not isinstance(actions, Box):
            actions = actions._replace(rows=np.array(actions.rows.reshape(-1, self.dimension)))  # the agent's to keep
        try:
            choice = _checked(
                self.agent.select(copy.copy(actions) if isinstance(actions, Box) else actions.rows), actions
            )
        except EmptySetError:
            self.empty_rounds += 1
            choice = actions._best(self._fallback(), self.rng)
        return np.reshape(choice, self.batch + np.shape(choice))

    def observe(self, feature: Array, reward: Array) -> None:
        self.agent.update(feature.flatten(), np.asarray(reward).item())
        self.rounds += 1
        if self.rounds == 1:  # most such faults show at once, and the caller checks again after the last round
            self.check_original()

    def check_original(self) -> None:
        """Refuse a copy whose play depends on the policy that it was copied from."""
        if self._held_twice.has_changed():
            raise ValueError(
                f"each run plays a copy of {type(self.agent).__name__}, but a function that it holds still uses the "
                f"original, so the copy cannot learn on its own. {AFRESH}"
            )

    @property
    def learner(self) -> Any:
        """That of a `Policy` which has learnt from every round so far; else None."""
        if not isinstance(self.agent, Policy):
            return None
        own = self.agent._run or Run(self.agent, self.dimension, self.rng)
        return own.learner if (own.dimension, own.rounds) == (self.dimension, self.rounds) else None

    def _fallback(self) -> Score:
        if self.learner and isinstance(self.agent.method, Method):
            return fallback_set(self.learner)
        return MeanReward(np.zeros(self.dimension))  # every action ties


def _checked(choice: Any, actions: ActionSet) -> Any:
    if isinstance(actions, Box):
        action = inputs.vector(np.atleast_1d(choice), "the action from select", actions.low.size)
        if np.any((action < actions.low) | (action > actions.high)):
            raise ValueError(f"the action from select must lie in {actions}, but is {action}")
        return action.copy()
    return inputs.whole(np.asarray(choice)[()], "the index from select", least=0, most=len(actions.rows) - 1)
