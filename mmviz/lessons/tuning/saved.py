"""The full experiment's saved results, and the talk's. docs/tuning.md has the commands that made ours."""

import csv
from collections.abc import Mapping
from functools import cache
from pathlib import Path

import numpy as np

from mmviz.lessons.tuning.scoreboard import METHODS, Estimate, Scoreboard

FOLDER = Path(__file__).with_name("results")
ROUNDS = 300
TITLES = {
    "raisin": "Raisin",
    "maternal": "Maternal",
    "banknotes": "Banknotes",
    "maternal-leaky": "Maternal, leaky split",
    "iris": "Iris",
}

# The talk's mean accuracies, in the order of METHODS.
_TALK = {
    "raisin": [0.818, 0.800, 0.764, 0.706, 0.527],
    "maternal": [0.744, 0.736, 0.722, 0.714, 0.616],
    "banknotes": [0.954, 0.948, 0.929, 0.926, 0.808],
}


def talk(name: str, method: str) -> str:
    """The talk's mean accuracy, or a dash if it did not run this method on this data set."""
    reported = dict(zip(METHODS, _TALK.get(name.removesuffix("-leaky"), []), strict=False))
    return f"{reported[method]:.3f}" if method in reported else "–"


@cache
def results(name: str) -> Scoreboard:
    """Our results on one of the data sets in `TITLES`, with every round's test accuracy."""
    if name not in TITLES:
        raise ValueError(f"name must be one of {', '.join(TITLES)}, not {name!r}")
    rows = list(csv.DictReader((FOLDER / f"{name}.csv").read_text(encoding="utf-8").splitlines()))
    with (FOLDER / f"{name}.curves.npz").open("rb") as file, np.load(file) as saved:
        repeats = len(rows) // len(METHODS)
        curves = np.stack([saved[str(repeat)] for repeat in range(repeats)], axis=1, dtype=float)
    curves.flags.writeable = False
    return Scoreboard.of(rows, dict(zip(METHODS, curves, strict=True)))


def print_table(boards: Mapping[str, Scoreboard]) -> None:
    """The mean accuracy of every method on every data set, with the talk's in brackets."""
    print("mean accuracy   " + "".join(f"{name + ': ours (talk)':>24}" for name in boards))
    for method in METHODS:
        cells = (
            f"{Estimate.of(board['mean_acc'][method])} ({talk(name, method):^5})" for name, board in boards.items()
        )
        print(f"{method:16}", *cells, sep="   ")
