"""Save agents of every kind in mid-run, each with what it went on to play.

To make a release's file, which `test_saved_agents.py` loads, copy this folder into a checkout of that release, and run
`python -m tests.bandits.released.save_agents FILE` there.
"""

import gzip
import pickle
import sys
from pathlib import Path

import numpy as np

import mmviz as mv
from tests.bandits.released import own_code

SETTINGS = 0.1, 3.0, 0.05


def play(agent, d, seed, rounds):
    """The choices, and then the final bounds."""
    rng, choices = np.random.default_rng(seed), []
    for _ in range(rounds):
        arms = rng.normal(size=(6, d)) / d**0.5
        choices.append(agent.select(arms))
        agent.update(arms[choices[-1]], arms[choices[-1], 0] + 0.1 * rng.normal())
    return [*choices, *(agent.confidence_set.ucb(arms) if agent.method else ())]


def go_on(agent, d):
    """What a loaded agent does next. A `DenseMixture` covers a fixed number of rounds, so it can only give bounds."""
    if isinstance(getattr(agent.method, "mixture", None), mv.DenseMixture):
        return list(agent.confidence_set.ucb(np.eye(d)))
    return play(agent, d, 1, 15)


def agents():
    """Agents that are built in throughout, each with its d."""
    prior = mv.PriorMixture([1, 0, 0], np.eye(3))
    mixtures = None, mv.StandardMixture(2), mv.ScaleMixture(), prior, mv.AdaptiveMixture(1, 0.01)
    methods = [kind(*SETTINGS, mixture=mixture) for kind in (mv.CMM, mv.AMM) for mixture in mixtures]
    methods += [mv.OFUL(*SETTINGS), mv.Combined(*SETTINGS), mv.Bernstein(-4, 4, 3.0, 0.05)]
    methods += [mv.CMM(0.1, 9, 0.05, kernel=mv.RBF(3.0)), mv.OFUL(0.1, 9, 0.05, kernel=mv.Matern([2, 3, 4], 1.5))]
    yield from ((mv.LinUCB(method, seed=1), 3) for method in methods)
    yield from ((rule(mv.OFUL(*SETTINGS), seed=2), 3) for rule in (mv.Thompson, mv.FreqTS, mv.IDS, mv.Greedy))
    yield mv.Uniform(seed=3), 3
    yield mv.Uniform(mv.CMM(*SETTINGS), seed=3), 3
    yield mv.LinUCB(mv.CMM(0.1, 1.1, 0.05)), 40


def agents_with_own_code():
    methods = [kind(*SETTINGS) for kind in (own_code.Clipped, own_code.Nested, own_code.Stateless)]
    methods += [own_code.OnlyFit(), own_code.FitAndForm(), mv.CMM(*SETTINGS, mixture=own_code.ZeroForecast())]
    yield from ((mv.LinUCB(method, seed=4), 3) for method in methods)
    yield own_code.Counting(mv.AMM(*SETTINGS)), 3


def record(name, agent, d):
    blob = pickle.dumps(agent)
    return name, d, blob, np.array(go_on(pickle.loads(blob), d)).tolist()


def saved():
    for agent, d in [*agents(), *agents_with_own_code()]:
        yield record(f"{agent!r}, new", agent, d)
        play(agent, d, 0, 20)
        yield record(f"{agent!r}, updated", agent, d)
        agent.select(np.eye(d))
        yield record(f"{agent!r}, waiting for a reward", agent, d)

    bettor = mv.LinUCB(mv.Bernstein(-4, 4, 3.0, 0.05))
    play(bettor, 3, 0, 300)
    yield record("Bernstein, once its bets matter", bettor, 3)

    dense = mv.LinUCB(mv.CMM(*SETTINGS, mixture=mv.DenseMixture(np.zeros(3), np.eye(3))))
    dense.update(np.eye(3), [0.5, 0.2, -0.1])
    yield record("DenseMixture", dense, 3)


if __name__ == "__main__":
    Path(sys.argv[1]).write_bytes(gzip.compress(pickle.dumps(list(saved())), mtime=0))
