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

OF_SET, OF_ELLIPSOID = range(2)
"""The two rows of widths: those of the policy's own set, and those of the ellipsoid that the regret bound uses."""
AFTER_LAST_ROUND = -1  # the index of the set that has learnt from every round


class SetRecords:
    """A round-by-round record of the widths of a batch of runs' sets, and of whether those sets held θ*."""

    def __init__(self, run: Run | AgentRun, theta: Array, rounds: int) -> None:
        """Start empty records. `theta` is each run's θ*, (runs, d), and is NaN where the truth is not linear."""
        self._run = run
        self._theta = theta
        self._squared_norm = np.vecdot(theta, theta)
        self._squared_noise = np.zeros(run.batch)  # ‖Φθ*−r‖² so far

        method: Any = run.policy.method if isinstance(run, Run) else None
        self._can_test_theta = not np.isnan(theta).any() and not has_kernel(method)
        self._is_proved = has_proof(method)
        # The regret bound sums the widths of a single ellipsoid: the set itself, or else one that encloses it.
        self._enclosing_method = None
        if self._is_proved and hasattr(method, "enclosing"):
            self._enclosing_method = incremental_version(method.enclosing())

        self._widths = np.full((2, rounds, *run.batch), np.nan)  # in the rows OF_SET and OF_ELLIPSOID
        # There is a set before each round, and one after the last. Each gets 1 if it held θ*, 0 if not, or stays NaN.
        self._held = np.full((rounds + 1, *run.batch), np.nan)

    def add_round(self, t: int, feature: Array, reward: Array, mean: Array) -> None:
        """Record the set by which round t was played. Call this after the run has chosen, and before it learns."""
        learner = self._run.learner
        if not learner:
            return
        region = learner.current()
        # A batch of sets takes queries as (runs, 1, d). A user's agent has one set, and `feature` is already (1, d).
        query = feature[:, None] if isinstance(self._run, Run) else feature
        self._record_whether_held(t, learner)
        # Both rows get the set's width, which is right if the set is itself the regret bound's ellipsoid.
        with contextlib.suppress(NoSupportError):  # a set with no LCB has no width
            self._widths[:, t] = unchecked.width(region, query)[..., 0]
        if self._enclosing_method:
            ellipsoid = learner.set_of(self._enclosing_method)
            self._widths[OF_ELLIPSOID, t] = unchecked.width(ellipsoid, query)[:, 0]
        np.copyto(self._widths[:, t], np.nan, where=unchecked.is_empty(region))
        self._squared_noise += (reward - mean) ** 2

    def finish(self) -> dict[str, Array]:
        """Test the set after the last round too, and return the records under their names in `Results`."""
        self._record_whether_held(AFTER_LAST_ROUND, self._run.learner)
        always_held = self._held.all(axis=0)
        first_zero = self._held.argmin(axis=0)
        first_miss = np.where(always_held, np.inf, first_zero)
        is_untested = np.isnan(self._held).any(axis=0)
        width_sum = self._widths[OF_ELLIPSOID].cumsum(axis=0)
        return {
            "width": self._widths[OF_SET].T,
            "_width_sum": np.where(self._is_proved, width_sum.T, np.nan),
            "first_miss": np.where(is_untested, np.nan, first_miss),
            "empty_rounds": self._run.empty_rounds,
        }

    def _record_whether_held(self, t: int, learner: Any) -> None:
        """Note whether the learner's present set holds θ*, as entry t. The entry stays NaN if that cannot be told."""
        if not (learner and self._can_test_theta):
            return
        region = learner.current()
        if isinstance(self._run, Run) and unchecked.can_test_by_error(region) and region.summary is learner.summary:
            # The set is built from the very rounds whose noise was summed here, so the test needs no factorisation.
            self._held[t] = unchecked.contains_given_error(region, self._squared_noise, self._squared_norm)
        else:
            with contextlib.suppress(TypeError):  # a user's set need not have `contains`
                self._held[t] = unchecked.contains(region, self._theta) & ~unchecked.is_empty(region)
