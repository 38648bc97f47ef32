"""Regret experiments: every policy plays the same problems, with the repeats in lock step."""

import sys
from collections.abc import Callable, Iterable, Mapping, Sequence
from functools import partial
from typing import Any

import numpy as np

from mmviz.bandits.actions import Box
from mmviz.bandits.policies import Policy
from mmviz.bandits.problems import THOROUGHNESS, LinearBandit, World
from mmviz.bandits.progress import Steps, finish, part_of
from mmviz.bandits.results import Results
from mmviz.bandits.runs import AgentRun, is_policy, plays_in_lock_step, seeded_run, unplayed
from mmviz.bandits.seeding import seeded_global_generators
from mmviz.bandits.set_records import SetRecords
from mmviz.confidence.kernels import check_rounds
from mmviz.confidence.plumbing import inputs
from mmviz.confidence.plumbing.inputs import Array
from mmviz.confidence.plumbing.learner import has_kernel, labels_for

MAX_BYTES = 4e9
MAX_BATCH = 128
NUMBERS_PER_BATCH = 2**19  # keeps a round's temporaries near the cache
REPLAYED_SHARE = 0.05  # of all the rounds that a policy played
FEWEST_REPLAYED_ROUNDS = 50  # of each repeat that is replayed
REPLAYED_REPEATS = 2
"""One could agree by luck. And after a race in other processes, only the first replay leaves a trace in this one."""

Record = dict[str, Any]


def simulate(
    problem: LinearBandit,
    policies: Mapping[str, Any],
    rounds: int = 1000,
    repeats: int = 100,
    seed: int = 0,
    n_jobs: int | None = None,
    progress: bool = True,
    *,
    check: bool = True,
) -> Results:
    """Race policies on a problem. All of them meet the same θ*, arms and noise.

    A round whose set is empty is counted, and played by the AMM bound of the standard mixture at α = σ²/c; or at
    random, with a method of your own.

    Parameters
    ----------
    problem : LinearBandit
        The actions, the truth and the noise.
    policies : dict
        Names and agents: anything with `select(arms)` and `update(features, reward)`, or a function of no arguments
        that makes one for each repeat. Built-in agents start afresh, with all repeats in lock step. Any other plays
        each repeat on a deep copy, and is refused if that copy still depends on the original. For each repeat, the
        random generators that are the policy's own are seeded anew. So are NumPy's and Python's global generators,
        which are put back afterwards.
    rounds, repeats : int
        The horizon T, and the number of independent runs.
    seed : int
        Fixes the result, whatever `n_jobs` is.
    n_jobs : int, optional
        As in joblib: −1 uses every core, and the default is one, unless `joblib.parallel_config` says otherwise.
    progress : bool
        Show a bar if the work lasts over a second.
    check : bool
        After the last repeat of a policy of your own, play the start of its first two again, and raise `ValueError` if
        the actions differ. Its repeats then learn from each other, or it has randomness that `seed` does not fix.

    Returns
    -------
    Results

    Examples
    --------
    >>> problem = mv.LinearBandit(mv.Sphere(3, count=10), mv.Sphere(3), sigma=0.1)
    >>> policies = {"CMM": mv.LinUCB(mv.CMM(0.1, 1.5, 0.01)), "random": mv.Uniform()}
    >>> mv.simulate(problem, policies, rounds=50, repeats=4).regret["CMM"].shape
    (4, 50)
    """
    steps = simulation(problem, policies, rounds, repeats, seed, n_jobs, check)
    return finish(steps, "simulate" if progress else None)


def simulation(
    problem: LinearBandit,
    policies: Mapping[str, Any],
    rounds: int,
    repeats: int,
    seed: int = 0,
    n_jobs: int | None = 1,
    check: bool = True,
) -> Steps[Results]:
    """`simulate`, a round at a time."""
    samples = _samples(problem, policies)
    _check_size(problem, samples, inputs.whole(rounds, "rounds"), inputs.whole(repeats, "repeats"))
    inputs.whole(seed, "seed", least=0)
    if n_jobs is not None and inputs.whole(n_jobs, "n_jobs", least=-sys.maxsize) == 0:
        raise ValueError("n_jobs must be positive, or -1 for every core")

    # Batches depend on the problem alone, never on n_jobs.
    tasks = [(name, batch) for name, policy in policies.items() for batch in _batches(problem, policy, rounds, repeats)]
    records = []
    if _is_serial(n_jobs):
        for index, (name, batch) in enumerate(tasks):
            steps = _play(problem, policies[name], samples[name], rounds, batch, seed)
            records.append((yield from part_of(steps, index, len(tasks))))
    else:
        # A worker makes a sample of its own, because pickling would hide what two policies have in common.
        sent = {name: samples[name] if is_policy(policy) else policy for name, policy in policies.items()}
        jobs = [partial(_play, problem, sent[name], None, rounds, batch, seed) for name, batch in tasks]
        for record in _in_parallel(jobs, n_jobs):
            records.append(record)
            yield len(records) / len(jobs)

    def joined(key: str, name: str) -> Array:
        return np.concatenate([record.pop(key) for record, task in zip(records, tasks, strict=True) if task[0] == name])

    by_key = {key: {name: joined(key, name) for name in policies} for key in list(records[0])}
    for name, policy in policies.items():
        if check and not plays_in_lock_step(policy):
            _check_replay(problem, name, policy, samples[name], by_key["actions"][name], seed)

    # On a box, play may beat the search for the best action. Regret is then measured from the best that was played.
    beaten = np.min([gaps.min(axis=1, keepdims=True, initial=0) for gaps in by_key["regret"].values()], axis=0)
    by_key["regret"] = {name: np.cumsum(gaps - beaten, axis=1, out=gaps) for name, gaps in by_key["regret"].items()}
    return Results(problem, samples, rounds, repeats, seed, _sample=problem._sample(), **by_key)


def _is_serial(n_jobs: int | None) -> bool:
    if n_jobs is None and "joblib" in sys.modules:  # else nothing can have configured it, and it may not be installed
        from joblib import Parallel

        n_jobs = Parallel().n_jobs
    return n_jobs in (None, 1)


def _in_parallel(jobs: Sequence[Callable[[], Steps[Record]]], n_jobs: int | None) -> Iterable[Record]:
    """The jobs' records in order, from joblib's workers."""
    import joblib

    # The multiprocessing backend pickles no lambda by itself, and gives its results only at the end.
    calls = (joblib.delayed(joblib.wrap_non_picklable_objects(lambda j=j: finish(j()), False))() for j in jobs)
    streams = joblib.parallel.get_active_backend()[0].supports_return_generator
    return joblib.Parallel(n_jobs, return_as="generator" if streams else "list")(calls)


def _check_replay(problem: LinearBandit, name: str, policy: Any, sample: Any, actions: Array, seed: int) -> None:
    """The same seed must give the same play. So start the first repeats again, and compare with their `actions`."""
    repeats, rounds = actions.shape[:2]
    affordable = int(REPLAYED_SHARE * repeats * rounds / REPLAYED_REPEATS)
    replayed_rounds = min(rounds, max(FEWEST_REPLAYED_ROUNDS, affordable))
    for repeat in range(min(repeats, REPLAYED_REPEATS)):
        again = finish(_play(problem, policy, sample, replayed_rounds, range(repeat, repeat + 1), seed))
        differences = np.argwhere(again["actions"][0] != actions[repeat, :replayed_rounds])
        if differences.size:
            raise ValueError(
                f"policies[{name!r}] chose another action in round {differences[0, 0] + 1} when a repeat was played "
                "again with the same seed. Either it has state that outlives a repeat, so that the repeats learn from "
                "each other, or it has randomness that simulate cannot seed. Give a function that makes the policy "
                "afresh, with arrays, agents and random generators of its own, and keep what it learns out of its "
                "class and out of outer variables. If you are sure that the repeats are independent, pass check=False."
            )


def _play(problem: LinearBandit, policy: Any, sample: Any, rounds: int, repeats: range, seed: int) -> Steps[Record]:
    """Play one policy in some of the repeats, and return what `Results` keeps of them."""
    world = World(problem, seed, repeats, rounds)
    rng = np.random.default_rng([seed, 4, repeats.start])
    regret = np.empty((rounds, len(repeats)))
    rewards = np.empty((rounds, len(repeats)))
    played = []
    with seeded_run(policy, sample, world.theta.shape[1], rng, (len(repeats),)) as run:
        sets = SetRecords(run, world.theta, rounds)
        for t in range(rounds):
            actions, best_mean = world.offer()
            played.append(run.choose(actions))
            feature = actions.features_of(played[-1])
            mean, rewards[t] = world.pay(t, played[-1], feature)
            regret[t] = best_mean - mean
            sets.add_round(t, feature, rewards[t], mean)
            run.observe(feature, rewards[t])
            yield t / rounds
        set_records = sets.finish()
    if isinstance(run, AgentRun):
        run.check_original()
    return set_records | {
        "regret": regret.T,
        "actions": np.stack(played, axis=1),
        "rewards": rewards.T,
        "theta": world.theta,
        "_extremes": np.array([[world.largest_norm, world.largest_mean]]),
    }


def _numbers_per_repeat(problem: LinearBandit, policy: Any, rounds: int) -> int:
    """About how large one repeat's largest temporary is."""
    arm_count, dimension = problem.shape
    if isinstance(policy, Policy) and has_kernel(policy.method):
        check_rounds(rounds)
        dimension = max(dimension, rounds)
    jacobians = problem.arms.starts * problem.arms.low.size if isinstance(problem.arms, Box) else 0
    return (arm_count + jacobians + dimension) * dimension


def _batches(problem: LinearBandit, policy: Any, rounds: int, repeats: int) -> list[range]:
    size = min(MAX_BATCH, max(1, NUMBERS_PER_BATCH // _numbers_per_repeat(problem, policy, rounds)))
    count = -(-repeats // size) if plays_in_lock_step(policy) else repeats
    return [range(repeats * i // count, repeats * (i + 1) // count) for i in range(count)]


def _samples(problem: LinearBandit, policies: Mapping[str, Any]) -> dict[str, Any]:
    """An unplayed policy for each name, checked against the problem."""
    if not isinstance(problem, LinearBandit):
        raise TypeError(f"problem must be a LinearBandit, not {type(problem).__name__}")
    if not all(isinstance(name, str) for name in inputs.named(policies, "policies")):
        raise TypeError("policies must be named by strings")
    with seeded_global_generators(np.random.default_rng(0)):  # making a policy may draw from them, or seed them
        samples = {name: unplayed(policy, f"policies[{name!r}]") for name, policy in policies.items()}
    for name, policy in samples.items():
        if isinstance(policy, Policy):
            inputs.agreed_labels(problem._labels, labels_for(policy.method), f"the problem of policies[{name!r}]")
    return samples


def _check_size(problem: LinearBandit, policies: Mapping[str, Any], rounds: int, repeats: int) -> None:
    per_round = 4 + (problem.arms.low.size if isinstance(problem.arms, Box) else 1)
    stored = len(policies) * repeats * (rounds * per_round + problem.shape[1])
    searched = THOROUGHNESS if isinstance(problem.arms, Box) else 1
    largest = searched * max(_numbers_per_repeat(problem, policy, rounds) for policy in policies.values())
    working = (2 * per_round + 8) * rounds * min(repeats, MAX_BATCH) + 8 * largest + repeats * rounds
    if 8 * (stored + working) > MAX_BYTES:
        raise ValueError(
            f"{len(policies)} policies × {repeats:,} repeats × {rounds:,} rounds on this problem would take "
            f"{8 * (stored + working) / 1e9:,.1f} GB; the limit is {MAX_BYTES / 1e9:g} GB. Split it over several seeds"
        )
