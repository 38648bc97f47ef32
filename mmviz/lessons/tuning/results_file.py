"""An experiment's results file: a row for each method and repeat, which only ever gains rows."""

import csv
import io
import math
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np

from mmviz.confidence.summary import Summary
from mmviz.files import write_file
from mmviz.lessons.tuning.datasets import read_cells
from mmviz.lessons.tuning.scoreboard import MEASURES, METHODS
from mmviz.tuning.tuner import Trials

Rows = dict[tuple[int, str], dict[str, str]]

COUNTS = ("repeat", "empty_rounds")
"""These columns hold whole numbers. The other measures lie between 0 and 1."""
EXACT_INTEGERS = 2**53
"""From here on, two different whole numbers can be the same float."""


def misfit(run: Trials) -> float:
    """The root-mean-square distance of the validation scores from their best linear fit in the features."""
    return float(np.sqrt(Summary.of(run.features, run.validation_scores).rss / len(run.features)))


class ResultsFile:
    """The CSV file at `path`. With `curves`, every round's test accuracy also goes to a .curves.npz file beside it."""

    def __init__(self, path: Path, settings: Mapping[str, Any], curves: bool = False) -> None:
        self.path = path
        self.curves_path = path.with_suffix(".curves.npz") if curves else None
        self.settings = {name: _text(value) for name, value in settings.items()}
        self.columns = ["method", "repeat", *MEASURES, *settings]

    def finished(self) -> set[int]:
        """The repeats that need no more work. Raises `ValueError` if the files hold anything but this experiment."""
        rows = self.rows()
        curves = self._curves()
        whole = {repeat for repeat, _ in rows if all((repeat, method) in rows for method in METHODS)}
        return {repeat for repeat in whole if self.curves_path is None or str(repeat) in curves}

    def add(self, repeat: int, trials: Mapping[str, Trials]) -> None:
        """Save a repeat. The files are read afresh, in case they were changed while it ran."""
        rows = self.rows()
        curves = self._curves()
        for method, run in trials.items():
            scores = run.test_scores
            measured = scores.mean(), scores.max(), scores[run.best_round], misfit(run), run.empty_rounds
            cells = [method, str(repeat), *(_text(round(value, 6)) for value in measured), *self.settings.values()]
            rows.setdefault((repeat, method), dict(zip(self.columns, cells, strict=True)))
        if self.curves_path:
            curves.setdefault(str(repeat), np.array([trials[method].test_scores for method in METHODS], np.float32))
            packed = io.BytesIO()
            np.savez_compressed(packed, **{**curves, "settings": np.array(list(self.settings.items()))})
            write_file(self.curves_path, packed.getvalue())
        text = io.StringIO()
        # Columns that the user added stay.
        columns = dict.fromkeys([*self.columns, *(name for row in rows.values() for name in row)])
        writer = csv.DictWriter(text, list(columns), lineterminator="\n")
        writer.writeheader()
        writer.writerows(sorted(rows.values(), key=lambda row: (int(row["repeat"]), METHODS.index(row["method"]))))
        write_file(self.path, text.getvalue())

    def rows(self) -> Rows:
        """The saved rows, by repeat and method."""
        if not self.path.exists() or (self.path.is_file() and not self.path.stat().st_size):
            return {}
        cells = read_cells(self.path)
        header = cells.iloc[0].tolist() if len(cells) else []
        if missing := [name for name in self.columns if name not in header]:
            raise _refusal(self.path, f"is not a comma-separated file of tuning results: it has no column {missing[0]}")
        if len(set(header)) < len(header):
            raise _refusal(self.path, "has two columns of the same name")
        rows: Rows = {}
        for line, *values in cells.iloc[1:].itertuples():
            row = dict(zip(header, values, strict=True))
            if row["method"] not in METHODS:
                raise _refusal(self.path, f"has an unknown method, {row['method']!r}, in row {line}")
            self._check_settings(self.path, row, f" in row {line}")
            for name in ("repeat", *MEASURES):
                if not _is_possible(name, _number(row[name])):
                    raise _refusal(self.path, f"has an impossible {name}, {row[name]!r}, in row {line}")
            repeat = int(float(row["repeat"]))
            method = row["method"]
            if (repeat, method) in rows:
                raise _refusal(self.path, f"has a second row for {method} in repeat {repeat}, in row {line}")
            rows[repeat, method] = row | self.settings | {"repeat": str(repeat)}
        return rows

    def _curves(self) -> dict[str, Any]:
        if self.curves_path is None or not self.curves_path.exists():
            return {}
        try:
            with self.curves_path.open("rb") as file:
                curves = dict(np.load(file))
            saved = dict(curves.pop("settings").tolist())
        except Exception as error:  # a damaged archive fails in zipfile, zlib or NumPy, each with its own errors
            raise _refusal(self.curves_path, "is not a file of tuning curves") from error
        self._check_settings(self.curves_path, saved)
        return curves

    def _check_settings(self, path: Path, saved: Mapping[str, str], place: str = "") -> None:
        for name, wanted in self.settings.items():
            found = saved.get(name, "")
            # A spreadsheet may respell a number, as 2.50E-03 for 0.0025.
            is_same_number = _number(found) == _number(wanted) and _number(wanted) < EXACT_INTEGERS
            if found != wanted and not is_same_number:
                raise _refusal(path, f"holds a run with other settings: {name} is {found!r}{place}, not {wanted!r}")


def _is_possible(column: str, number: float) -> bool:
    if column in COUNTS:
        return number >= 0 and number.is_integer()
    return 0 <= number <= 1


def _refusal(path: Path, reason: str) -> ValueError:
    return ValueError(f"{path} {reason}. It was left as it is; choose another --out, or move it away.")


def _text(value: Any) -> str:
    return f"{value:.12g}" if isinstance(value, float) else str(value)


def _number(text: str) -> float:
    try:
        return float(text)
    except ValueError:
        return math.nan
