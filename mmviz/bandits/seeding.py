"""Giving a user's policy random numbers that depend on the run, so that repeats differ and a seed fixes them all."""

# ruff: noqa: NPY002
# NumPy's legacy functions are the only way to reach its global generator.

from __future__ import annotations

import copy
import random
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import numpy as np

from mmviz.bandits.policies import Policy

SEED_LIMIT = 2**32

_ONE_THREAD_AT_A_TIME = threading.RLock()  # a process has only one of each global generator


@contextmanager
def seeded_global_generators(rng: np.random.Generator) -> Iterator[None]:
    """Seed NumPy's and Python's global generators from `rng`, and put both back as they were at the end."""
    with _ONE_THREAD_AT_A_TIME:
        numpy_state = np.random.get_state(legacy=False)
        python_state = random.getstate()
        try:
            np.random.seed(_new_seed(rng))
            random.seed(_new_seed(rng))
            yield
        finally:
            np.random.set_state(numpy_state)
            random.setstate(python_state)


def stand_ins_for_global_generators() -> dict[int, Any]:
    """Return a memo that makes `copy.deepcopy` put fixed generators in place of NumPy's and Python's global ones.

    A policy can hold a global generator without knowing it, as it does in a distribution from `scipy.stats`. Without
    the memo, its copy would depend on whatever was drawn before.
    """
    # Each module's functions are methods of its hidden global generator, so their `__self__` is that generator.
    numpy_generator = np.random.random_sample.__self__  # type: ignore[attr-defined]
    python_generator = random.random.__self__  # type: ignore[attr-defined]
    return {id(numpy_generator): np.random.RandomState(0), id(python_generator): random.Random(0)}


def reseed(own_parts: list[Any], specimen_parts: list[Any], rng: np.random.Generator) -> None:
    """Seed every generator and built-in agent among `own_parts` anew, from `rng` and from the seed that it had.

    The old seed is mixed in so that policies with different seeds play differently. But it may have come from the
    system's entropy or from a counter, and then no run could be reproduced. So it is used only if it also occurs in
    `specimen_parts`, the parts of a second policy that was made in the same way.
    """
    fixed_seeds = {_present_seed(part) for part in specimen_parts if _is_random(part)}
    for part in filter(_is_random, own_parts):
        old_seed = _present_seed(part)
        users_seed = old_seed if old_seed in fixed_seeds else 0
        run_seed = _new_seed(rng)
        if isinstance(part, np.random.Generator):
            kind = type(part.bit_generator)
            part.bit_generator.state = kind([users_seed, run_seed]).state
        elif isinstance(part, Policy):
            part.seed = _new_seed(np.random.default_rng([users_seed, run_seed]))
        else:  # NumPy's legacy generator or Python's, which take one number
            part.seed(users_seed ^ run_seed)


def _is_random(part: Any) -> bool:
    """Return whether an object is a source of randomness that can be seeded: a generator or a built-in agent."""
    if isinstance(part, random.SystemRandom):  # it has no state to seed
        return False
    return isinstance(part, Policy | np.random.Generator | np.random.RandomState | random.Random)


def _present_seed(part: Any) -> int:
    """Return a number that stands for a generator's state or an agent's seed, without changing either."""
    if isinstance(part, Policy):
        return part.seed or 0
    if isinstance(part, np.random.Generator):
        return _new_seed(copy.deepcopy(part))
    return int(SEED_LIMIT * copy.deepcopy(part).random())


def _new_seed(rng: np.random.Generator) -> int:
    """Draw a whole number that every kind of generator accepts as a seed."""
    return int(rng.integers(SEED_LIMIT))
