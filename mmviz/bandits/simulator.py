"""Regret experiments, in which every policy plays the same problems.

A built-in policy plays a batch of repeats "in lock step": each round is one array operation over the whole batch. A
user's own policy plays one repeat at a time.
"""

import math
import sys
from collections.abc import Callable, Iterable, Mapping, Sequence
from functools import partial
from typing import Any

import numpy as np

from mmviz.bandits.actions import Box
from mmviz.bandits.policies import Policy
from mmviz.bandits.problems import CANDIDATES_FACTOR, POLICY_STREAM, LinearBandit, World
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
BYTES_PER_NUMBER = 8
RECORDS_PER_ROUND = 4  # beside the action: regret, reward, width and the sum of widths
TEMPORARIES = 8  # roughly how many working arrays of one size are alive at once
MAX_BATCH = 128  # repeats that are played in lock step
NUMBERS_PER_BATCH = 2**19  # keeps a round's temporaries near the cache
REPLAYED_SHARE = 0.05  # of all the rounds that a policy played
FEWEST_REPLAYED_ROUNDS = 50  # of each repeat that is replayed
REPLAYED_REPEATS = 2
"""How many repeats `_check_replay` plays again.

One is too few, because it could agree by luck. Also, a race in other processes leaves any shared state in this process
untouched. The first replay then changes that state, and only the second can show it.
"""

Record = dict[str, Any]
"""What one policy did in one batch of repeats: arrays with a row for each repeat, under their names in `Results`."""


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

    A round whose set is empty is counted, and played by the AMM bound of the standard mixture at α = σ²/c. It is
    played at random if the policy has no method, or one that is not a subclass of `Method`.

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
    """Do the work of `simulate` as a generator that yields its share done, so that an explorer can draw meanwhile."""
    specimens = _unplayed_policies(problem, policies)
    round_count = inputs.whole(rounds, "rounds")
    repeat_count = inputs.whole(repeats, "repeats")
    _check_memory(problem, specimens, round_count, repeat_count)
    inputs.whole(seed, "seed", least=0)
    # joblib accepts any negative number: −1 is every core, −2 is all but one, and so on.
    if n_jobs is not None and inputs.whole(n_jobs, "n_jobs", least=-sys.maxsize) == 0:
        raise ValueError("n_jobs must be positive, or -1 for every core")

    # Batches depend on the problem alone, never on n_jobs.
    tasks = [(name, batch) for name, policy in policies.items() for batch in _batches(problem, policy, rounds, repeats)]
    records_of: dict[str, list[Record]] = {name: [] for name in policies}
    if _is_serial(n_jobs):
        for index, (name, batch) in enumerate(tasks):
            steps = _play(problem, policies[name], specimens[name], rounds, batch, seed)
            record = yield from part_of(steps, index, len(tasks))
            records_of[name].append(record)
    else:
        # A worker is sent an unplayed copy of the policy, or the function that makes it. It is sent None for the
        # specimen and makes its own, because pickling would hide what two policies have in common.
        sent = {name: specimens[name] if is_policy(policy) else policy for name, policy in policies.items()}
        jobs = [partial(_play, problem, sent[name], None, rounds, batch, seed) for name, batch in tasks]
        for index, record in enumerate(_in_parallel(jobs, n_jobs)):
            name, _ = tasks[index]
            records_of[name].append(record)
            yield (index + 1) / len(tasks)

    fields = _join_batches(records_of)
    for name, policy in policies.items():
        if check and not plays_in_lock_step(policy):
            _check_replay(problem, name, policy, specimens[name], fields["actions"][name], seed)
    fields["regret"] = _cumulative_regret(fields["regret"])
    return Results(problem, specimens, rounds=rounds, repeats=repeats, seed=seed, _sample=problem._sample(), **fields)


def _join_batches(records_of: dict[str, list[Record]]) -> dict[str, dict[str, Array]]:
    """Stack each policy's batches into one array for each field of `Results`, as `fields[field][policy's name]`.

    The records are emptied on the way, so that memory never holds everything twice.
    """
    fields: dict[str, dict[str, Array]] = {}
    for name, records in records_of.items():
        for field in list(records[0]):
            fields.setdefault(field, {})[name] = np.concatenate([record.pop(field) for record in records])
    return fields


def _cumulative_regret(gaps_of: dict[str, Array]) -> dict[str, Array]:
    """Sum each policy's gaps (best mean reward − mean reward played) over the rounds, overwriting the arrays.

    On a box, play may beat the search for the best action, which makes a gap negative. Regret is then measured from
    the best action that any policy played in that repeat.
    """
    least_of_each_policy = [gaps.min(axis=1, keepdims=True, initial=0) for gaps in gaps_of.values()]
    least_gap = np.min(least_of_each_policy, axis=0)  # (repeats, 1), and 0 where no gap is negative
    return {name: np.cumsum(gaps - least_gap, axis=1, out=gaps) for name, gaps in gaps_of.items()}


def _is_serial(n_jobs: int | None) -> bool:
    """Return whether the work stays in this process. With `n_jobs=None`, joblib's configuration decides."""
    if n_jobs is None and "joblib" in sys.modules:  # else nothing can have configured it, and it may not be installed
        from joblib import Parallel

        n_jobs = Parallel().n_jobs
    return n_jobs in (None, 1)


def _in_parallel(jobs: Sequence[Callable[[], Steps[Record]]], n_jobs: int | None) -> Iterable[Record]:
    """Run the jobs on joblib's workers, and give their records in the jobs' order."""
    import joblib

    def call_for(job: Callable[[], Steps[Record]]) -> Any:
        """Wrap a job so that any backend can send it. The multiprocessing one pickles no lambda by itself."""
        picklable = joblib.wrap_non_picklable_objects(lambda: finish(job()), keep_wrapper=False)
        return joblib.delayed(picklable)()

    backend, _ = joblib.parallel.get_active_backend()
    return_as = "generator" if backend.supports_return_generator else "list"  # a list comes only at the end
    return joblib.Parallel(n_jobs, return_as=return_as)(call_for(job) for job in jobs)


def _check_replay(problem: LinearBandit, name: str, policy: Any, specimen: Any, actions: Array, seed: int) -> None:
    """Refuse a user's policy whose repeats are not independent, or whose randomness the seed does not fix.

    The same seed must give the same play. So the first repeats are started again, and compared with the `actions` that
    were recorded for them.
    """
    repeats, rounds = actions.shape[:2]
    affordable = int(REPLAYED_SHARE * repeats * rounds / REPLAYED_REPEATS)
    replayed_rounds = min(rounds, max(FEWEST_REPLAYED_ROUNDS, affordable))
    for repeat in range(min(repeats, REPLAYED_REPEATS)):
        again = finish(_play(problem, policy, specimen, replayed_rounds, range(repeat, repeat + 1), seed))
        differences = np.argwhere(again["actions"][0] != actions[repeat, :replayed_rounds])
        if differences.size:
            first_round = differences[0, 0] + 1
            raise ValueError(
                f"policies[{name!r}] chose another action in round {first_round} when a repeat was played "
                "again with the same seed. Either it has state that outlives a repeat, so that the repeats learn from "
                "each other, or it has randomness that simulate cannot seed. Give a function that makes the policy "
                "afresh, with arrays, agents and random generators of its own, and keep what it learns out of its "
                "class and out of outer variables. If you are sure that the repeats are independent, pass check=False."
            )


def _play(problem: LinearBandit, policy: Any, specimen: Any, rounds: int, repeats: range, seed: int) -> Steps[Record]:
    """Play one policy in some of the repeats, and return what `Results` keeps of them.

    `specimen` is an unplayed policy from the same source, or None; `seeded_run` says what it is for.
    """
    world = World(problem, seed, repeats, rounds)
    rng = np.random.default_rng([seed, POLICY_STREAM, repeats.start])
    gaps = np.empty((rounds, len(repeats)))
    rewards = np.empty((rounds, len(repeats)))
    played = []
    dimension = world.theta.shape[1]
    with seeded_run(policy, specimen, dimension, rng, batch=(len(repeats),)) as run:
        sets = SetRecords(run, world.theta, rounds)
        for t in range(rounds):
            actions, best_mean = world.offer()
            choice = run.choose(actions)
            played.append(choice)
            feature = actions.features_of(choice)
            mean, rewards[t] = world.pay(t, choice, feature)
            gaps[t] = best_mean - mean
            sets.add_round(t, feature, rewards[t], mean)
            run.observe(feature, rewards[t])
            yield t / rounds
        set_records = sets.finish()
    if isinstance(run, AgentRun):
        run.check_original()
    return set_records | {
        "regret": gaps.T,  # round by round, until `_cumulative_regret` sums it
        "actions": np.stack(played, axis=1),
        "rewards": rewards.T,
        "theta": world.theta,
        "_extremes": np.array([[world.largest_norm, world.largest_mean]]),
    }


def _numbers_per_repeat(problem: LinearBandit, policy: Any, rounds: int) -> int:
    """Estimate how many numbers one repeat's largest working array holds, to size batches and to check memory."""
    arm_count, dimension = problem.shape
    if isinstance(policy, Policy) and has_kernel(policy.method):
        check_rounds(rounds)
        dimension = max(dimension, rounds)  # a kernel method works as if it had a feature for each round
    jacobian_rows = problem.arms.starts * problem.arms.low.size if isinstance(problem.arms, Box) else 0
    return (arm_count + jacobian_rows + dimension) * dimension


def _batches(problem: LinearBandit, policy: Any, rounds: int, repeats: int) -> list[range]:
    """Divide the repeats into even batches to play in lock step. A user's own policy gets one repeat in each."""
    fitting_in_cache = NUMBERS_PER_BATCH // _numbers_per_repeat(problem, policy, rounds)
    batch_size = min(MAX_BATCH, max(1, fitting_in_cache))
    count = math.ceil(repeats / batch_size) if plays_in_lock_step(policy) else repeats
    return [range(repeats * i // count, repeats * (i + 1) // count) for i in range(count)]


def _unplayed_policies(problem: LinearBandit, policies: Mapping[str, Any]) -> dict[str, Any]:
    """Check the problem and the policies against each other, and return an unplayed policy for each name.

    These specimens never play. They describe the policies in `Results`, and show `seeded_run` what all repeats share.
    """
    if not isinstance(problem, LinearBandit):
        raise TypeError(f"problem must be a LinearBandit, not {type(problem).__name__}")
    if not all(isinstance(name, str) for name in inputs.named(policies, "policies")):
        raise TypeError("policies must be named by strings")
    with seeded_global_generators(np.random.default_rng(0)):  # making a policy may draw from them, or seed them
        specimens = {name: unplayed(policy, f"policies[{name!r}]") for name, policy in policies.items()}
    for name, policy in specimens.items():
        if isinstance(policy, Policy):
            inputs.agreed_labels(problem._labels, labels_for(policy.method), f"the problem of policies[{name!r}]")
    return specimens


def _check_memory(problem: LinearBandit, policies: Mapping[str, Any], rounds: int, repeats: int) -> None:
    """Refuse, before any play, an experiment that by a rough count would need more than `MAX_BYTES` of memory."""
    _, dimension = problem.shape
    action_size = problem.arms.low.size if isinstance(problem.arms, Box) else 1
    per_round = RECORDS_PER_ROUND + action_size
    in_results = len(policies) * repeats * (rounds * per_round + dimension)

    in_one_batch = (2 * per_round + TEMPORARIES) * rounds * min(repeats, MAX_BATCH)  # its records, and their copies
    search_factor = CANDIDATES_FACTOR if isinstance(problem.arms, Box) else 1
    largest_array = search_factor * max(_numbers_per_repeat(problem, policy, rounds) for policy in policies.values())
    for_joining = repeats * rounds
    needed_bytes = BYTES_PER_NUMBER * (in_results + in_one_batch + TEMPORARIES * largest_array + for_joining)
    if needed_bytes > MAX_BYTES:
        raise ValueError(
            f"{len(policies)} policies × {repeats:,} repeats × {rounds:,} rounds on this problem would take "
            f"{needed_bytes / 1e9:,.1f} GB; the limit is {MAX_BYTES / 1e9:g} GB. Split it over several seeds"
        )
