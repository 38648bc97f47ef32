"""An experiment's results as arrays, and the comparisons between its methods."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from typing import NamedTuple, Self

import numpy as np

from mmviz.bandits.statistics import standard_error
from mmviz.confidence.plumbing.inputs import Array

METHODS = ("CMM-UCB", "AMM-UCB", "OFUL", "IDS", "Freq-TS", "Random search")
MEASURES = ("mean_acc", "max_acc", "chosen_acc", "misfit", "empty_rounds")


class Estimate(NamedTuple):
    """A mean over repeats, and its standard error."""

    mean: float
    error: float

    @classmethod
    def of(cls, samples: Array) -> Self:
        return cls(float(samples.mean()), float(standard_error(samples)))

    def __format__(self, spec: str) -> str:
        """`spec` formats the mean; the error gets the same digits and no sign."""
        spec = spec or ".3f"
        if np.isnan(self.error):
            return f"{self.mean:{spec}}"
        return f"{self.mean:{spec}} ± {self.error:{spec.lstrip('+')}}"


def lead_error(first: Array, second: Array, paired: bool) -> Array:
    """The standard error of the difference of two means over repeats. Unpaired, it treats them as independent."""
    return standard_error(first - second) if paired else np.hypot(standard_error(first), standard_error(second))


@dataclass(frozen=True, eq=False, repr=False)
class Scoreboard:
    """`board["mean_acc"]["OFUL"]` has an entry for each repeat, in the same order for every method."""

    measures: dict[str, dict[str, Array]]
    curves: dict[str, Array] = field(default_factory=dict)
    """Each method's test accuracy, (repeats, rounds), where it was kept."""

    @classmethod
    def of(cls, rows: Iterable[Mapping[str, str]], curves: dict[str, Array] | None = None) -> Self:
        """From the rows of a results file, with every method in every repeat."""
        ordered = sorted(rows, key=lambda row: int(row["repeat"]))
        own = {method: [row for row in ordered if row["method"] == method] for method in METHODS}
        measures = {
            name: {method: np.array([float(row[name]) for row in own[method]]) for method in METHODS}
            for name in MEASURES
        }
        return cls(measures, curves or {})

    def __getitem__(self, measure: str) -> dict[str, Array]:
        return self.measures[measure]

    def lead(self, method: str, over: str, measure: str = "mean_acc") -> Estimate:
        """The mean difference, with its paired standard error."""
        return Estimate.of(self[measure][method] - self[measure][over])

    def __repr__(self) -> str:
        shown = ("mean_acc", "max_acc", "chosen_acc")
        table = [["method", *shown, "mean_acc less OFUL's"]]
        for method in METHODS:
            lead = "" if method == "OFUL" else f"{self.lead(method, 'OFUL'):+.3f}"
            table.append([method, *(f"{Estimate.of(self[name][method])}" for name in shown), lead])
        lines = ["".join(cell.ljust(16) for cell in row).rstrip() for row in table]
        repeats = len(self["mean_acc"]["OFUL"])
        note = f"Means of {repeats} repeats ± one standard error; the last column's is paired."
        return "\n".join([*lines, note if repeats > 1 else "One repeat, so no standard errors."])
