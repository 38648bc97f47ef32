"""Where the table is in a text file: its separator, its header, and the line that each row is on."""

import csv
import io
import re
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from itertools import dropwhile, islice, takewhile
from typing import NamedTuple, Self

SEPARATORS = "\t;,"
"""A tie goes to the earlier, as a comma is the likeliest to be part of a name or a number."""
ROWS_SEARCHED = 50
ROWS_SAMPLED = 10
"""How many rows under a possible header are looked at, to judge whether it is one."""
NUMBER = re.compile(r"[+-]?([0-9]+(\.[0-9]*)?|\.[0-9]+)([eE][+-]?[0-9]+)?")
TRUTH = {"true": 1.0, "false": 0.0}
MISSING = ("", "na", "n/a", "#n/a", "nan", "null", "none", "<na>")
DATE = re.compile(r"[0-9]+[-/.][0-9]+[-/.][0-9]+.*")
UNIT = re.compile(
    r"|-|[(\[].*[)\]]|[^ (]*[/%°$€£][^ ]*|[kcmμun]?(m|g|s|l|mol|v|w|pa|hz)|h|min|days?|years?|ppm|eur|usd"
)
"""The `key` of a cell in a row of units: blank, in brackets, with a sign such as / or %, or a common unit."""


class Row(NamedTuple):
    line: int
    """Where it starts, counting from 1 as an editor does."""
    cells: list[str]


def key(name: str) -> str:
    """What is left of a column name without its case and padding."""
    return " ".join(name.split()).casefold()


def is_number(cell: str) -> bool:
    """In any of the usual spellings. Only for telling data from names."""
    return bool(NUMBER.fullmatch(cell.replace(",", "").replace("−", "-")))


def listed(names: list[str], most: int = 12) -> str:
    return ", ".join(f"{name[:40]!r}" for name in names[:most]) + ", …" * (len(names) > most)


def _rows(content: bytes, separator: str) -> Iterator[Row]:
    """The rows that are not blank."""
    reader = csv.reader(io.TextIOWrapper(io.BytesIO(content), "utf-8-sig"), delimiter=separator, skipinitialspace=True)
    line = 1
    for cells in reader:
        if "".join(cells).strip():
            yield Row(line, [cell.strip() for cell in cells])
        line = reader.line_num + 1


@dataclass(frozen=True)
class Layout:
    content: bytes
    separator: str
    header: Row
    sample: list[Row]
    """The first few rows of data."""

    @classmethod
    def naming(cls, content: bytes, reward: str) -> Self:
        """Take as the header the first row that names `reward` and has numbers under it."""
        found = [each for each in cls._candidates(content) if key(reward) in map(key, each.header.cells)]
        if not found:
            header = cls.likeliest(content).header
            raise ValueError(f"no column is named {reward!r}; line {header.line} names {listed(header.cells)}")
        layout = min(found, key=lambda each: (not each._numbers_headed(), each.header.line, not each._is_even()))
        for row in takewhile(lambda row: row.line < layout.header.line, _rows(content, layout.separator)):
            if len(row.cells) > 1 and all(map(is_number, row.cells)):
                raise ValueError(f"line {row.line} holds data, but no header above it names the columns; add one")
        return layout

    @classmethod
    def at_line(cls, content: bytes, line: int) -> Self:
        """Take as the header the row on this `line`, which the user chose. Only the separator is left to find."""
        found = [each for each in cls._candidates(content, line, rows=1) if each.header.line == line]
        if not found:
            raise ValueError(
                f"line {line} cannot be the header, which needs at least two names and a row under them; lines count "
                "from 1"
            )
        return max(found, key=cls._fit)

    @classmethod
    def choices(cls, content: bytes) -> list[Self]:
        """List a layout for each of the first lines that could be the header, as `at_line` would give it."""
        by_line: dict[int, list[Self]] = {}
        for each in cls._candidates(content):
            by_line.setdefault(each.header.line, []).append(each)
        return [max(by_line[line], key=cls._fit) for line in sorted(by_line)]

    @classmethod
    def likeliest(cls, content: bytes) -> Self:
        """Guess the header, for someone who has yet to name the reward. The guess is only a default for her to see.

        It is the row whose names stand over the most numbers. If that row looks like units or like a round, and the
        row above it could name the same columns, it is the row above.
        """
        choices = cls.choices(content)
        headed = [each for each in choices if each._numbers_headed()]
        if not headed:
            raise ValueError(
                "found no header with rows of numbers under it; a log needs at least two named columns, separated by "
                "commas, tabs or semicolons"
            )
        wordy = [each for each in headed if not each._looks_like_a_round()]
        best = max(wordy or headed, key=cls._numbers_headed)
        if best._looks_like_units() or best._looks_like_a_round():
            above = (each for each in choices if each.first == best.header and each._is_even())
            best = next((each for each in above if all(each.header.cells[1:])), best)  # an index needs no name
        return next(each for each in choices if each.header.cells == best.header.cells)  # it may be a repeat

    @classmethod
    def _candidates(cls, content: bytes, start: int = 1, rows: int = ROWS_SEARCHED) -> Iterator[Self]:
        """Try each separator, with each of so many `rows` from the line `start` on as the header."""
        for separator in SEPARATORS:
            from_start = dropwhile(lambda row: row.line < start, _rows(content, separator))
            head: list[Row] = []
            # Under the wrong separator a wide row is one overlong cell; under the right one the full read reports it.
            with suppress(csv.Error):
                head.extend(islice(from_start, rows + ROWS_SAMPLED))
            for place, header in enumerate(head[:rows]):
                sample = head[place + 1 :][:ROWS_SAMPLED]
                if sample and sum(map(bool, header.cells)) > 1:
                    yield cls(content, separator, header, sample)

    def _numbers_under(self, place: int) -> int:
        """Count the numbers in a column of the sample, down to the first text. Missing values are passed over."""
        cells = [row.cells[place] for row in self.sample if place < len(row.cells)]
        filled = [cell for cell in cells if key(cell) not in MISSING]
        return len(list(takewhile(_is_value, filled)))

    def _numbers_headed(self) -> int:
        """Count the numbers in the sample that stand under a name."""
        named = [place for place, cell in enumerate(self.header.cells) if cell and not _is_value(cell)]
        return sum(map(self._numbers_under, named))

    def _is_even(self) -> bool:
        return len(self.header.cells) == len(self.first.cells)

    def _fit(self) -> tuple[int, bool]:
        """Rank the separators for one header line: the higher, the likelier."""
        return self._numbers_headed(), self._is_even()

    def _looks_like_a_round(self) -> bool:
        """Say whether the header has a cell that is more usual in data: a number, a date or a missing value."""
        filled = [cell for cell in self.header.cells if cell]
        return any(_is_value(cell) or DATE.fullmatch(cell) or key(cell) in MISSING for cell in filled)

    def _looks_like_units(self) -> bool:
        """Say whether at least half of the header's cells that stand over numbers could be units."""
        over_numbers = [cell for place, cell in enumerate(self.header.cells) if self._numbers_under(place)]
        units = [cell for cell in over_numbers if UNIT.fullmatch(key(cell))]
        return 2 * len(units) >= len(over_numbers)

    @property
    def first(self) -> Row:
        """The first row of data."""
        return self.sample[0]

    @property
    def names(self) -> list[str]:
        """One for each cell of a row; empty where the header gives none."""
        return (self.header.cells + [""] * len(self.first.cells))[: len(self.first.cells)]

    def body(self) -> io.TextIOWrapper:
        """The text from the first row of data on."""
        lines = io.TextIOWrapper(io.BytesIO(self.content), "utf-8-sig")
        for _ in range(self.first.line - 1):
            lines.readline()
        return lines

    def rows(self) -> Iterator[Row]:
        """The rows of data, slowly: for finding the line of a fault."""
        return (row for row in _rows(self.content, self.separator) if row.line >= self.first.line)

    def check_widths(self) -> None:
        """Refuse rows of uneven length, whose cells may lie under the wrong names."""
        named = max(place + 1 for place, name in enumerate(self.header.cells) if name)
        for row in self.rows():
            if len(row.cells) != len(self.first.cells) or len(row.cells) < named:
                is_first = len(row.cells) == len(self.header.cells) or any(self.first.cells[len(self.header.cells) :])
                raise ValueError(self.wrong_width(self.first if is_first else row))

    def wrong_width(self, row: Row) -> str:
        return (
            f"line {row.line} has {len(row.cells)} cells, but the header on line {self.header.line} has "
            f"{len(self.header.cells)}; look for a missing cell, a {self.separator!r} inside one, "
            "or row names with no heading"
        )


def _is_value(cell: str) -> bool:
    return is_number(cell) or key(cell) in TRUTH
