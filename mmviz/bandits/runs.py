"""A policy at play, behind one interface for the simulator and the tuner: `choose`, `observe`, `empty_rounds`."""

import copy
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import numpy as np

from mmviz.bandits.actions import ActionSet, Arms, Box
from mmviz.bandits.parts import Snapshot, held_as_data, parts_of
from mmviz.bandits.policies import Policy, Run, fallback_set
from mmviz.bandits.scores import MeanReward, Score
from mmviz.bandits.seeding import SEED_LIMIT, reseed, seeded_global_generators, stand_ins_for_global_generators
from mmviz.confidence.methods import Method
from mmviz.confidence.plumbing import inputs
from mmviz.confidence.plumbing.inputs import Array
from mmviz.confidence.plumbing.overrides import inherits, is_vectorised
from mmviz.confidence.sets import EmptySetError

AFRESH = "Give a function that makes the policy afresh, such as lambda: MyPolicy(...)"


def plays_in_lock_step(policy: Any) -> bool:
    """Return whether many repeats of this policy can be played together, as one batch of arrays.

    That needs a built-in policy whose `select` and `update` are not overridden, on a method that takes a batch.
    """
    return inherits(policy, Policy, "select", "update") and (policy.method is None or is_vectorised(policy.method))


def is_policy(thing: Any) -> bool:
    """Return whether `thing` is an agent with `select` and `update`, and not a class or function that makes one."""
    return not isinstance(thing, type) and all(callable(getattr(thing, verb, None)) for verb in ("select", "update"))


def unplayed(given: Any, name: str = "policy") -> Any:
    """Return a new policy: a copy of the one given, or one that the given function makes. `name` is for errors."""
    if is_policy(given):
        policy, _ = _fresh_copy(given)
        return policy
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
    """Deep-copy a policy, and make the copy forget its rounds if it is a `Policy`.

    The second result maps the id of each part of the original to the copy of that part.
    """
    # deepcopy's memo maps ids to copies. It uses the entries that it is given, and adds one for each part it copies.
    memo = stand_ins_for_global_generators()
    stand_in_ids = set(memo)
    try:
        fresh = copy.deepcopy(policy, memo)
    except TypeError as error:
        raise TypeError(f"each run plays a deep copy, but {policy!r:.60} has none: {error}. {AFRESH}") from error
    if isinstance(fresh, Policy):
        fresh._run = None
        fresh._labels = None
    return fresh, {key: part for key, part in memo.items() if key not in stand_in_ids}


def start_run(
    given: Any, dimension: int, rng: "np.random.Generator", batch: tuple[int, ...] = (), specimen: Any = None
) -> "Run | AgentRun":
    """Start a run of a policy, or of one that a function makes.

    `batch` may stand for several runs only if `plays_in_lock_step(given)`. Otherwise it must be () or (1,).
    `specimen` is a policy that `unplayed` has made from `given`, if the caller has one already.
    """
    if not plays_in_lock_step(given):
        return AgentRun(given, unplayed(given) if specimen is None else specimen, dimension, rng, batch)
    # Any seed but the default of 0 is mixed into the run's stream. Mixing in 0 too would change the lessons' printed
    # results, and those of `mmviz tune`, whose saved files can be resumed.
    if given.seed:
        rng = np.random.default_rng([given.seed, rng.integers(SEED_LIMIT)])
    return Run(given, dimension, rng, batch)


@contextmanager
def seeded_run(
    given: Any, specimen: Any, dimension: int, rng: "np.random.Generator", batch: tuple[int, ...]
) -> Iterator["Run | AgentRun"]:
    """Start a run as `start_run` does. While a user's policy plays, `rng` also seeds the global generators.

    `specimen` is a policy that `unplayed` made from `given` in this process, or None to have one made. `AgentRun`
    compares its agent with it, to tell which parts all runs share.
    """
    if plays_in_lock_step(given):
        yield start_run(given, dimension, rng, batch)
        return
    for_specimen, for_making, for_playing = rng.spawn(3)
    if specimen is None:
        with seeded_global_generators(for_specimen):
            specimen = unplayed(given)
    with seeded_global_generators(for_making):
        run = AgentRun(given, specimen, dimension, rng, batch)
    with seeded_global_generators(for_playing):  # again, because the policy's __init__ may have set a seed of its own
        yield run


class AgentRun:
    """One run of a user's policy, through `select` and `update` on an agent of its own.

    `given` is the policy to copy, or the function that makes it.

    The run must seed the agent's own random generators, but leave alone any that the user shares among her policies.
    To tell them apart it has `specimen`, a second policy from the same source, which never plays. An object that both
    of them hold is shared, and every other part of the agent is its own.
    """

    def __init__(
        self, given: Any, specimen: Any, dimension: int, rng: "np.random.Generator", batch: tuple[int, ...]
    ) -> None:
        """Make the agent, seed its own generators, and start to watch what it might share with the original."""
        self.dimension = dimension
        self.rng = rng
        self.batch = batch
        self.rounds = 0
        self.empty_rounds = np.zeros(batch, dtype=int)

        specimen_parts = parts_of(specimen)
        if is_policy(given):
            self.agent, copies = _fresh_copy(given)
        else:
            self.agent = unplayed(given)
            copies = {}
        if self.agent is specimen:
            raise ValueError(
                "the function must make a new policy each time that it is called, but it gave the same one"
            )
        own_parts = parts_of(self.agent, leave_out=specimen_parts)
        reseed(list(own_parts.values()), list(specimen_parts.values()), rng)

        # Functions are not copied. So after `self.score = lambda x: x @ self.weights`, the copy's `score` still reads
        # the original's weights, while its `update` changes its own. Pair each such part of the original with its
        # copy, and watch them: the fault is harmless only as long as neither changes.
        held_twice = [(specimen_parts[key], copies[key]) for key in copies if key in specimen_parts]
        not_copied = parts_of(self.agent, held_as_data).keys() & specimen_parts.keys()  # such as a logger
        self._held_twice = Snapshot(held_twice, leave_out=not_copied)

    def choose(self, actions: ActionSet) -> Any:
        """Return the agent's choice. A round with an empty set is counted, and played by `_fallback`."""
        # The agent gets a copy of the actions, which it may keep or change.
        offered: Box | Array
        if isinstance(actions, Box):
            offered = copy.copy(actions)
        else:
            actions = Arms(actions.rows.reshape(-1, self.dimension))  # (K, d), without the axis of a batch of one
            offered = np.array(actions.rows)
        try:
            choice = _checked_choice(self.agent.select(offered), actions)
        except EmptySetError:
            self.empty_rounds += 1
            choice = actions._best(self._fallback(), self.rng)
        return np.reshape(choice, self.batch + np.shape(choice))  # the simulator expects the batch's axis in front

    def observe(self, feature: Array, reward: Array) -> None:
        """Tell the agent the features that it played and their reward, as a flat array and a plain number."""
        self.agent.update(feature.flatten(), np.asarray(reward).item())
        self.rounds += 1
        # A copy that depends on its original mostly shows it at once. The caller checks again after the last round.
        if self.rounds == 1:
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
        """The learner that holds the agent's confidence sets, or None if the simulator cannot use them.

        It can only if the agent is a `Policy` that has learnt from every round so far, with the problem's d features.
        A subclass's `update` may skip rounds or add features, and its sets then say nothing about this run.
        """
        if not isinstance(self.agent, Policy):
            return None
        # An agent has no run before its first call, so an empty one stands in.
        agents_run = self.agent._run or Run(self.agent, self.dimension, self.rng)
        is_up_to_date = agents_run.dimension == self.dimension and agents_run.rounds == self.rounds
        return agents_run.learner if is_up_to_date else None

    def _fallback(self) -> Score:
        """Return the score to play by while the agent's set is empty: `fallback_set` if there is one, else chance."""
        if self.learner and isinstance(self.agent.method, Method):
            return fallback_set(self.learner)
        return MeanReward(np.zeros(self.dimension))  # every action ties


def _checked_choice(choice: Any, actions: ActionSet) -> Any:
    """Return what a user's `select` chose, after checking that it is a point of the box or the index of an arm."""
    if isinstance(actions, Box):
        action = inputs.vector(np.atleast_1d(choice), "the action from select", actions.low.size)
        if np.any((action < actions.low) | (action > actions.high)):
            raise ValueError(f"the action from select must lie in {actions}, but is {action}")
        return action.copy()
    index = np.asarray(choice)[()]  # an array with no axes becomes a number
    return inputs.whole(index, "the index from select", least=0, most=len(actions.rows) - 1)
