"""What only the simulator can see of a run: how wide its sets are, and whether they hold θ*."""

import contextlib
from typing import Any

import numpy as np

from mmviz.bandits.policies import Run
from mmviz.bandits.regret_bounds import has_proof
from mmviz.bandits.runs import AgentRun
from mmviz.confidence import unchecked
from mmviz.confidence.plumbing.inputs import Array
from mmviz.confidence.plumbing.learner import has_kernel, incremental_version
from mmviz.confidence.sets import NoSupportError


class SetRecords:
    """For a batch of runs with the parameters `theta`, (runs, d), which are NaN where the truth is not linear."""

    def __init__(self, run: Run | AgentRun, theta: Array, rounds: int) -> None:
        self._run, self._theta, self._squared_norm = run, theta, np.vecdot(theta, theta)
        method: Any = run.policy.method if isinstance(run, Run) else None
        self._has_theta = not np.isnan(theta).any() and not has_kernel(method)
        self._is_proved = has_proof(method)
        self._enclosing = (
            incremental_version(method.enclosing()) if self._is_proved and hasattr(method, "enclosing") else None
        )
        self._squared_noise = np.zeros(run.batch)  # ‖Φθ*−r‖² so far
        self._widths = np.full((2, rounds, *run.batch), np.nan)  # of the set, and of the single ellipsoid around it
        self._held = np.full((rounds + 1, *run.batch), np.nan)  # whether each set held θ*, where that can be told

    def add_round(self, t: int, feature: Array, reward: Array, mean: Array) -> None:
        """After the run has chosen, and before it learns."""
        if not (learner := self._run.learner):
            return
        region, query = learner.current(), feature[:, None] if isinstance(self._run, Run) else feature
        self._test_membership(t, learner)
        with contextlib.suppress(NoSupportError):  # a set with no LCB has no width
            self._widths[:, t] = unchecked.width(region, query)[..., 0]
        if self._enclosing:
            self._widths[1, t] = unchecked.width(learner.set_of(self._enclosing), query)[:, 0]
        np.copyto(self._widths[:, t], np.nan, where=unchecked.is_empty(region))
        self._squared_noise += (reward - mean) ** 2

    def finish(self) -> dict[str, Array]:
        """The records under their names in `Results`, with a row for each run."""
        self._test_membership(-1, self._run.learner)
        first_miss = np.where(self._held.all(axis=0), np.inf, self._held.argmin(axis=0))
        return {
            "width": self._widths[0].T,
            "_width_sum": np.where(self._is_proved, self._widths[1].cumsum(axis=0).T, np.nan),
            "first_miss": np.where(np.isnan(self._held).any(axis=0), np.nan, first_miss),
            "empty_rounds": self._run.empty_rounds,
        }

    def _test_membership(self, t: int, learner: Any) -> None:
        if not (learner and self._has_theta):
            return
        region = learner.current()
        if isinstance(self._run, Run) and hasattr(region, "_admits") and region.summary is learner.summary:
            # This test needs no factorisation.
            self._held[t] = unchecked.contains_given_error(region, self._squared_noise, self._squared_norm)
        else:
            with contextlib.suppress(TypeError):  # a user's set need not have `contains`
                self._held[t] = unchecked.contains(region, self._theta) & ~unchecked.is_empty(region)
