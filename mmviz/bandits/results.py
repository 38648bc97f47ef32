"""What a simulation recorded, as arrays and as tables."""

from __future__ import annotations

import re
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any

import numpy as np

from mmviz.bandits.actions import Box
from mmviz.bandits.declarations import digest
from mmviz.bandits.policies import LinUCB, Policy
from mmviz.bandits.problems import LinearBandit
from mmviz.bandits.regret_bounds import covering_ellipsoid, worst_case_regret
from mmviz.bandits.statistics import standard_error, wilson_interval
from mmviz.confidence.plumbing.inputs import Array
from mmviz.confidence.plumbing.learner import settings_of

if TYPE_CHECKING:
    import pandas as pd

BOUND_COLUMNS = {"data-dependent": "data_dependent_bound", "worst-case": "worst_case_bound"}
FORMULA = r"'*\s*[=+\-@]"


def cell_for_name(name: str) -> str:
    """A name that a spreadsheet would run as a formula gets a leading apostrophe."""
    return "'" + name if re.match(FORMULA, name) else name


def name_in_cell(cell: str) -> str:
    return re.sub(f"^'(?={FORMULA})", "", cell)


def cells_for_settings(settings: dict[str, Any]) -> dict[str, Any]:
    """A method's settings, with any text made safe for a spreadsheet."""
    return {name: cell_for_name(value) if isinstance(value, str) else value for name, value in settings.items()}


@dataclass(frozen=True, eq=False)
class Results:
    """What `simulate` recorded. Each record maps a policy's name to an array with a row for each repeat.

    Attributes
    ----------
    regret : (repeats, rounds)
        Cumulative regret, in mean rewards.
    actions, rewards : (repeats, rounds)
        The index of each arm played, and its reward. For a box, `actions` is (repeats, rounds, k).
    width : (repeats, rounds)
        UCB − LCB of each action when it was played; NaN where the set was empty, or the policy has none.
    first_miss : (repeats,)
        The least t whose set did not hold θ*: infinite if all did, and NaN if that cannot be tested.
    empty_rounds : (repeats,)
        How many rounds had an empty set.
    theta : (repeats, d)
        θ*, the same for every policy; NaN for a problem with a `mean` function.

    Examples
    --------
    >>> problem = mv.LinearBandit(mv.Sphere(3, count=10), mv.Sphere(3), sigma=0.1)
    >>> result = mv.simulate(problem, {"CMM": mv.LinUCB(mv.CMM(0.1, 1.5, 0.01))}, rounds=20, repeats=4)
    >>> list(result.bounds("CMM"))
    ['data-dependent', 'worst-case']
    >>> len(result.to_frame())
    80
    """

    problem: LinearBandit = field(repr=False)
    policies: dict[str, Any]
    rounds: int
    repeats: int
    seed: int
    regret: dict[str, Array] = field(repr=False)
    width: dict[str, Array] = field(repr=False)
    actions: dict[str, Array] = field(repr=False)
    rewards: dict[str, Array] = field(repr=False)
    first_miss: dict[str, Array] = field(repr=False)
    empty_rounds: dict[str, Array] = field(repr=False)
    theta: dict[str, Array] = field(repr=False)
    _width_sum: dict[str, Array] = field(repr=False)  # of the single ellipsoid around each set
    _extremes: dict[str, Array] = field(repr=False)  # the largest ‖φ‖ and |φᵀθ*| offered, a row for each batch
    _sample: Any = field(repr=False)  # of what the problem's functions gave

    def bounds(self, name: str) -> dict[str, Array]:
        """The regret bounds that are proved for a policy. They hold in the repeats whose sets all held θ*.

        The proofs need `LinUCB` on a built-in method, both unchanged, a linear mean reward and an exact argmax. So a
        policy of your own has no bounds, and nor has any policy on a box.

        Parameters
        ----------
        name : str
            The policy's name.

        Returns
        -------
        dict
            "data-dependent" is Σ 2R‖φ‖ in the norm of (V+αI)⁻¹, (repeats, rounds). "worst-case" is
            `worst_case_regret`, (rounds,), for the methods that it covers.
        """
        policy, dimension = self.policies[self._known(name, "name")], self.theta[name].shape[1]
        is_exact = not isinstance(self.problem.arms, Box) and self.problem.mean is None
        if not (is_exact and type(policy) is LinUCB) or np.isnan(self._width_sum[name]).all():
            return {}
        bounds = {"data-dependent": self._width_sum[name]}
        if policy.method and covering_ellipsoid(policy.method, dimension):
            L, C = self._extremes[name].max(axis=0)
            bounds["worst-case"] = worst_case_regret(policy.method, np.arange(1, self.rounds + 1), dimension, L, C)
        return bounds

    def summary(self, baseline: str | None = None) -> pd.DataFrame:
        """Each policy's final regret, its paired difference from a baseline, and how often its sets lost θ*.

        Parameters
        ----------
        baseline : str, optional
            The policy that the others are compared with; by default the first.

        Returns
        -------
        DataFrame
            A row for each policy. The columns that end in `_se` are standard errors. `miss_low` and `miss_high` are
            a 95% interval for `miss_rate`, by Wilson's method; a rate of δ or less is what the guarantee promises.
        """
        import pandas as pd

        table = pd.DataFrame.from_dict(self._summary_rows(baseline), orient="index")
        return table.rename(index=cell_for_name).rename_axis("policy")

    def summary_text(self, baseline: str | None = None, decimals: int = 1) -> str:
        """`summary` as a table of text, which needs no pandas. `print(result)` shows it too.

        Parameters
        ----------
        baseline : str, optional
            The policy that the others are compared with; by default the first.
        decimals : int
            How many to print.

        Returns
        -------
        str
        """
        baseline = next(iter(self.policies)) if baseline is None else baseline

        def with_error(row: dict[str, float], key: str, sign: str = "") -> str:
            return f"{row[key]:{sign}.{decimals}f}" + (
                f" ± {row[key + '_se']:.{decimals}f}" if self.repeats > 1 else ""
            )

        lines = [["policy", "final regret", f"minus {baseline}", "runs with a miss", "95% interval", "empty rounds"]]
        for name, row in self._summary_rows(baseline).items():
            difference = "" if name == baseline else with_error(row, "difference", "+")
            count, interval = row["miss_rate"] * self.repeats, f"{row['miss_low']:.1%} to {row['miss_high']:.1%}"
            missed = ["", ""] if np.isnan(count) else [f"{count:.0f} of {self.repeats}", interval]
            lines.append([name, with_error(row, "regret"), difference, *missed, str(row["empty_rounds"])])
        first, *widths = (max(map(len, column)) for column in zip(*lines, strict=True))
        table = ["   ".join([name.ljust(first), *map(str.rjust, cells, widths)]) for name, *cells in lines]
        runs = f"Means of {self.repeats:,} runs ± one standard error" if self.repeats > 1 else "One run"
        return "\n".join([f"{runs}, after {self.rounds:,} rounds", *table])

    def __str__(self) -> str:
        return self.summary_text()

    def _summary_rows(self, baseline: str | None) -> dict[str, dict[str, Any]]:
        baseline = next(iter(self.policies)) if baseline is None else self._known(baseline, "baseline")
        rows = {}
        for name, regret in self.regret.items():
            difference, miss = regret[:, -1] - self.regret[baseline][:, -1], self.first_miss[name]
            rate = np.nan if np.isnan(miss).any() else np.isfinite(miss).mean()
            low, high = wilson_interval(rate, self.repeats)
            rows[name] = {
                "regret": regret[:, -1].mean(),
                "regret_se": standard_error(regret[:, -1]),
                "difference": difference.mean(),
                "difference_se": standard_error(difference),
                "miss_rate": rate,
                "miss_low": low,
                "miss_high": high,
                "empty_rounds": int(self.empty_rounds[name].sum()),
            }
        return rows

    def to_frame(self) -> pd.DataFrame:
        """Every round as a tidy table, which `plot_regret` can draw, also after a trip through CSV.

        Returns
        -------
        DataFrame
            A row for each policy, repeat and round, with its records, its `bounds`, and the settings that made it.
            `experiment` is a digest of what the problem, the method and the policy declare, apart from seeds.
        """
        import pandas as pd

        repeat, t = np.indices((self.repeats, self.rounds), dtype=np.int32).reshape(2, -1)

        def rounds_of(name: str) -> pd.DataFrame:
            records = {"regret": self.regret[name], "width": self.width[name], "reward": self.rewards[name]}
            records["first_miss"] = self.first_miss[name][:, None]
            records |= {BOUND_COLUMNS[kind]: bound for kind, bound in self.bounds(name).items()}
            columns = {
                key: np.broadcast_to(record, (self.repeats, self.rounds)).ravel() for key, record in records.items()
            }
            return pd.DataFrame({"repeat": repeat, "round": t + 1, **columns})

        rounds = pd.concat(map(rounds_of, self.policies), ignore_index=True)
        settings = pd.DataFrame([self._settings(name) for name in self.policies])
        settings = settings.astype(dict.fromkeys(settings.select_dtypes(exclude="number"), "category"))
        settings = settings.loc[settings.index.repeat(len(t))].reset_index(drop=True)
        return pd.concat([settings[["policy"]], rounds, settings.drop(columns="policy")], axis=1)

    def _known(self, name: str, argument: str) -> str:
        if name not in self.policies:
            raise ValueError(f"{argument} must be one of {list(self.policies)}, not {name!r}")
        return name

    def _settings(self, name: str) -> dict[str, Any]:
        policy, problem, dimension = self.policies[name], self.problem, self.theta[name].shape[1]
        method = policy.method if isinstance(policy, Policy) else None
        settings = {} if method is None else settings_of(method, dimension)
        return {
            "policy": cell_for_name(name),
            "rule": type(policy).__name__,
            **cells_for_settings(settings),
            "d": dimension,
            "horizon": self.rounds,
            "noise": problem.noise,
            "noise_sigma": problem.sigma,
            "seed": self.seed,
            "experiment": digest([problem, self._sample, policy, method, settings]),
        }
