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
"""How a spreadsheet's formula starts, after any apostrophes.

The name '=1 is harmless, but gets a second apostrophe all the same. Otherwise it would be read back as the name =1.
"""


def cell_for_name(name: str) -> str:
    """Make a name safe for a table: if a spreadsheet would run it as a formula, put an apostrophe before it."""
    return "'" + name if re.match(FORMULA, name) else name


def name_in_cell(cell: str) -> str:
    """Recover the name that `cell_for_name` made safe, when a table is read back."""
    return re.sub(f"^'(?={FORMULA})", "", cell)


def cells_for_settings(settings: dict[str, Any]) -> dict[str, Any]:
    """Return a method's settings, with any text made safe for a spreadsheet."""
    return {name: cell_for_name(value) if isinstance(value, str) else value for name, value in settings.items()}


def _aligned(lines: list[list[str]]) -> list[str]:
    """Lay out rows of cells in columns, with the first column flush left and the others flush right."""
    name_width, *widths = (max(map(len, column)) for column in zip(*lines, strict=True))
    table = []
    for name, *cells in lines:
        padded = [cell.rjust(width) for cell, width in zip(cells, widths, strict=True)]
        table.append("   ".join([name.ljust(name_width), *padded]))
    return table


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
    _width_sum: dict[str, Array] = field(repr=False)  # the data-dependent regret bound; NaN without a proof
    _extremes: dict[str, Array] = field(repr=False)  # the largest ‖φ‖ and |φᵀθ*| offered, a row for each batch
    _sample: Any = field(repr=False)  # some values of the problem's functions, for the digest in `to_frame`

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
        policy = self.policies[self._known(name, "name")]
        dimension = self.theta[name].shape[1]
        is_linear_on_arms = self.problem.mean is None and not isinstance(self.problem.arms, Box)
        has_proved_method = not np.isnan(self._width_sum[name]).all()
        if not (is_linear_on_arms and type(policy) is LinUCB and has_proved_method):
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
            """Write one mean of a row, followed by its standard error if there are repeats to give one."""
            text = f"{row[key]:{sign}.{decimals}f}"
            if self.repeats > 1:
                text += f" ± {row[key + '_se']:.{decimals}f}"
            return text

        lines = [["policy", "final regret", f"minus {baseline}", "runs with a miss", "95% interval", "empty rounds"]]
        for name, row in self._summary_rows(baseline).items():
            difference = "" if name == baseline else with_error(row, "difference", sign="+")
            misses = interval = ""
            if not np.isnan(row["miss_rate"]):
                misses = f"{row['miss_rate'] * self.repeats:.0f} of {self.repeats}"
                interval = f"{row['miss_low']:.1%} to {row['miss_high']:.1%}"
            lines.append([name, with_error(row, "regret"), difference, misses, interval, str(row["empty_rounds"])])
        runs = f"Means of {self.repeats:,} runs ± one standard error" if self.repeats > 1 else "One run"
        return "\n".join([f"{runs}, after {self.rounds:,} rounds", *_aligned(lines)])

    def __str__(self) -> str:
        """Show the table of `summary_text`."""
        return self.summary_text()

    def _summary_rows(self, baseline: str | None) -> dict[str, dict[str, Any]]:
        """Compute the figures that `summary` and `summary_text` show, as a dictionary for each policy."""
        baseline = next(iter(self.policies)) if baseline is None else self._known(baseline, "baseline")
        rows = {}
        for name, regret in self.regret.items():
            final_regret = regret[:, -1]
            difference = final_regret - self.regret[baseline][:, -1]
            first_miss = self.first_miss[name]
            is_untested = np.isnan(first_miss).any()
            has_miss = np.isfinite(first_miss)  # it is infinite in a repeat with no miss
            rate = np.nan if is_untested else has_miss.mean()
            low, high = wilson_interval(rate, self.repeats)
            rows[name] = {
                "regret": final_regret.mean(),
                "regret_se": standard_error(final_regret),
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

        rounds = pd.concat([self._rounds_table(name) for name in self.policies], ignore_index=True)
        settings = pd.DataFrame([self._settings(name) for name in self.policies])
        text_columns = settings.select_dtypes(exclude="number")
        settings = settings.astype(dict.fromkeys(text_columns, "category"))  # which saves memory once rows repeat
        rows_per_policy = self.repeats * self.rounds
        settings = settings.loc[settings.index.repeat(rows_per_policy)].reset_index(drop=True)
        return pd.concat([settings[["policy"]], rounds, settings.drop(columns="policy")], axis=1)

    def _rounds_table(self, name: str) -> pd.DataFrame:
        """Return one policy's records and regret bounds, with a row for each repeat and round."""
        import pandas as pd

        records = {
            "regret": self.regret[name],
            "width": self.width[name],
            "reward": self.rewards[name],
            "first_miss": self.first_miss[name][:, None],
        }
        records |= {BOUND_COLUMNS[kind]: bound for kind, bound in self.bounds(name).items()}
        shape = (self.repeats, self.rounds)
        columns = {key: np.broadcast_to(record, shape).ravel() for key, record in records.items()}
        repeat, t = np.indices(shape, dtype=np.int32).reshape(2, -1)
        return pd.DataFrame({"repeat": repeat, "round": t + 1, **columns})

    def _known(self, name: str, argument: str) -> str:
        """Return `name` if it is a policy's name, and otherwise raise an error that blames `argument`."""
        if name not in self.policies:
            raise ValueError(f"{argument} must be one of {list(self.policies)}, not {name!r}")
        return name

    def _settings(self, name: str) -> dict[str, Any]:
        """Return the columns of `to_frame` that say how a policy's results were made, and so what may be pooled."""
        policy = self.policies[name]
        problem = self.problem
        dimension = self.theta[name].shape[1]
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
