"""Pickled agents go on as they would have, whichever release saved them."""

import copy
import gzip
import io
import pickle
from pathlib import Path

import numpy as np
import pytest

import mmviz as mv
from tests.bandits.released.save_agents import agents, go_on, play

FILES = sorted(Path(__file__).with_name("released").glob("*.pickle.gz"))


@pytest.mark.parametrize("path", FILES, ids=lambda path: path.name)
def test_a_released_agent_goes_on_identically(path):
    for name, d, blob, expected in pickle.loads(gzip.decompress(path.read_bytes())):
        agent = pickle.loads(blob)
        saved_again = pickle.loads(pickle.dumps(agent))
        assert go_on(agent, d) == pytest.approx(expected, rel=1e-7), name
        assert go_on(saved_again, d) == pytest.approx(expected, rel=1e-7), name


def test_a_saved_agent_is_plain_and_goes_on_to_the_last_digit():
    class Watchful(pickle.Unpickler):
        def find_class(self, module, name):
            assert module.startswith("numpy") or name in mv.__all__, (module, name)
            return super().find_class(module, name)

    for agent, d in agents():
        play(agent, d, 0, 20)
        restored = Watchful(io.BytesIO(pickle.dumps(agent))).load()
        assert play(restored, d, 1, 15) == play(agent, d, 1, 15), agent


def test_a_later_format_is_refused():
    state = mv.Uniform().__getstate__()
    with pytest.raises(ValueError, match="later version"):
        mv.Uniform().__setstate__(state | {"_format": state["_format"] + 1})


def test_looking_at_the_set_changes_no_later_draw():
    watched, unwatched = (mv.Thompson(mv.OFUL(1, 3, 0.05)) for _ in range(2))
    for agent in watched, unwatched:
        agent.update(np.random.default_rng(0).normal(size=(9, 3)), np.ones(9))
    assert not watched.confidence_set.is_empty
    for agent in watched, unwatched:
        agent.update([1, 2, 3], 0)
    assert play(watched, 3, 0, 20) == play(unwatched, 3, 0, 20)


class RowsOnSelf(mv.Method):
    """It keeps its rounds on itself, and not in the state."""

    def __init__(self, *settings):
        super().__init__(*settings)
        self.rows = []

    def start(self, dimension, batch):
        self.rows.clear()

    def update(self, state, features, rewards):
        self.rows.extend(np.column_stack([features, rewards]))

    def confidence_set(self, summary, state):
        rows = np.reshape(self.rows, (-1, summary.dimension + 1))
        return mv.OFUL(self.sigma, self.B, self.delta).fit(rows[:, :-1], rows[:, -1])


class TotalOnSelf(mv.Mixture):
    def start(self, dimension, batch):
        self.total = 0.0

    def update(self, state, features, rewards, sigma):
        self.total += rewards @ rewards

    def terms(self, summary, state, sigma, c):
        return self.total, 0.0  # μ = 0 and T = 0


@pytest.mark.parametrize("duplicate", [lambda agent: pickle.loads(pickle.dumps(agent)), copy.deepcopy])
@pytest.mark.parametrize(
    "make", [lambda: RowsOnSelf(0.1, 3, 0.05), lambda: mv.CMM(0.1, 3, 0.05, mixture=TotalOnSelf())]
)
def test_saving_keeps_a_state_on_self_in_both_agents(make, duplicate):
    saved, unsaved = mv.LinUCB(make()), mv.LinUCB(make())
    for agent in saved, unsaved:
        play(agent, 3, 0, 20)
    restored = duplicate(saved)
    expected = play(unsaved, 3, 1, 15)
    assert play(saved, 3, 1, 15) == expected
    assert play(restored, 3, 1, 15) == expected
