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
"""How many rows from the top of a file are tried as its header."""
MOST_QUOTED_LETTERS = 40
"""How much of a name or a cell a message quotes."""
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
    """One row of the file, split into cells that have no padding."""

    line: int
    """Where it starts, counting from 1 as an editor does."""
    cells: list[str]


def key(name: str) -> str:
    """Reduce a name or a cell to the form in which two are compared, which ignores case and extra spaces."""
    return " ".join(name.split()).casefold()


def is_number(cell: str) -> bool:
    """Say whether a cell looks like a number, even with commas or a typeset minus. This tells data from names."""
    return bool(NUMBER.fullmatch(cell.replace(",", "").replace("−", "-")))


def listed(names: list[str], most: int = 12) -> str:
    """Quote the first few names for an error message, with an ellipsis if there are more."""
    quoted = [repr(name[:MOST_QUOTED_LETTERS]) for name in names[:most]]
    if len(names) > most:
        quoted.append("…")
    return ", ".join(quoted)


def _rows(content: bytes, separator: str) -> Iterator[Row]:
    """Split a file into rows at this `separator`, and yield those that are not blank, with their line numbers."""
    reader = csv.reader(io.TextIOWrapper(io.BytesIO(content), "utf-8-sig"), delimiter=separator, skipinitialspace=True)
    line = 1
    for cells in reader:
        if "".join(cells).strip():
            yield Row(line, [cell.strip() for cell in cells])
        line = reader.line_num + 1


@dataclass(frozen=True)
class Layout:
    """One way to read a file as a table: a separator, and a row to take as the header.

    `naming`, `at_line` and `likeliest` each choose one, by looking for names that stand over numbers.
    """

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
        with_numbers = [each for each in found if each._numbers_under_names()]
        eligible = with_numbers or found  # if none has numbers, reading the cells will report what they hold
        first_line = min(each.header.line for each in eligible)
        on_first_line = [each for each in eligible if each.header.line == first_line]
        layout = max(on_first_line, key=cls._is_as_wide_as_data)  # these differ only in their separators
        # The lines above the header are skipped, so make sure that no round is lost among them.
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
        return max(found, key=cls._separator_score)

    @classmethod
    def choices(cls, content: bytes) -> list[Self]:
        """List a layout for each of the first lines that could be the header, as `at_line` would give it."""
        by_line: dict[int, list[Self]] = {}
        for each in cls._candidates(content):
            by_line.setdefault(each.header.line, []).append(each)
        return [max(by_line[line], key=cls._separator_score) for line in sorted(by_line)]

    @classmethod
    def likeliest(cls, content: bytes) -> Self:
        """Guess the header, for someone who has yet to name the reward. The guess is only a default for her to see.

        It is the row whose names stand over the most numbers. If that row looks like units or like a round, and the
        row above it could name the same columns, it is the row above.
        """
        choices = cls.choices(content)
        with_numbers = [each for each in choices if each._numbers_under_names()]
        if not with_numbers:
            raise ValueError(
                "found no header with rows of numbers under it; a log needs at least two named columns, separated by "
                "commas, tabs or semicolons"
            )
        with_only_names = [each for each in with_numbers if not each._looks_like_a_round()]
        best = max(with_only_names or with_numbers, key=cls._numbers_under_names)
        if best._looks_like_units() or best._looks_like_a_round():
            for above in choices:
                names_every_column = all(above.header.cells[1:])  # the first may be an index, which needs no name
                if above.first == best.header and above._is_as_wide_as_data() and names_every_column:
                    best = above
                    break
        # A header may be repeated further down the file. Its first appearance is the true one.
        return next(each for each in choices if each.header.cells == best.header.cells)

    @classmethod
    def _candidates(cls, content: bytes, start: int = 1, rows: int = ROWS_SEARCHED) -> Iterator[Self]:
        """Yield a layout for each separator and each possible header among so many `rows` from the line `start` on."""
        for separator in SEPARATORS:
            from_start = dropwhile(lambda row: row.line < start, _rows(content, separator))
            head: list[Row] = []
            # Under the wrong separator a wide row is one overlong cell; under the right one the full read reports it.
            with suppress(csv.Error):
                head.extend(islice(from_start, rows + ROWS_SAMPLED))
            for place, header in enumerate(head[:rows]):
                sample = head[place + 1 :][:ROWS_SAMPLED]
                names = [cell for cell in header.cells if cell]
                if sample and len(names) > 1:
                    yield cls(content, separator, header, sample)

    def _numbers_under(self, place: int) -> int:
        """Count the numbers in a column of the sample, down to the first text. Missing values are passed over."""
        cells = [row.cells[place] for row in self.sample if place < len(row.cells)]
        filled = [cell for cell in cells if key(cell) not in MISSING]
        return len(list(takewhile(_is_number_or_truth, filled)))

    def _numbers_under_names(self) -> int:
        """Count the numbers in the sample that stand under a name."""
        named = [place for place, cell in enumerate(self.header.cells) if cell and not _is_number_or_truth(cell)]
        return sum(map(self._numbers_under, named))

    def _is_as_wide_as_data(self) -> bool:
        """Say whether the header has as many cells as the first row of data."""
        return len(self.header.cells) == len(self.first.cells)

    def _separator_score(self) -> tuple[int, bool]:
        """Rank the separators for one header line: the higher, the likelier."""
        return self._numbers_under_names(), self._is_as_wide_as_data()

    def _looks_like_a_round(self) -> bool:
        """Say whether the header has a cell that is more usual in data: a number, a date or a missing value."""
        filled = [cell for cell in self.header.cells if cell]
        return any(_is_number_or_truth(cell) or DATE.fullmatch(cell) or key(cell) in MISSING for cell in filled)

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
        """The columns' names, one for each cell of a row of data. A column that the header does not name has ""."""
        width = len(self.first.cells)
        padded = self.header.cells + [""] * width
        return padded[:width]

    def body(self) -> io.TextIOWrapper:
        """Open the file's text at the first row of data, for pandas to read."""
        lines = io.TextIOWrapper(io.BytesIO(self.content), "utf-8-sig")
        for _ in range(self.first.line - 1):
            lines.readline()
        return lines

    def rows(self) -> Iterator[Row]:
        """Yield the rows of data as text. This is far slower than pandas, but it knows the line that each is on."""
        return (row for row in _rows(self.content, self.separator) if row.line >= self.first.line)

    def check_widths(self) -> None:
        """Refuse rows of uneven length, whose cells may lie under the wrong names."""
        named_width = max(place + 1 for place, name in enumerate(self.header.cells) if name)
        header_width = len(self.header.cells)
        for row in self.rows():
            if len(row.cells) != len(self.first.cells) or len(row.cells) < named_width:
                # Of two rows that disagree, blame the one that also disagrees with the header.
                first_is_wrong = len(row.cells) == header_width or any(self.first.cells[header_width:])
                raise ValueError(self.wrong_width(self.first if first_is_wrong else row))

    def wrong_width(self, row: Row) -> str:
        """Write the error message for a row that has more or fewer cells than the header."""
        return (
            f"line {row.line} has {len(row.cells)} cells, but the header on line {self.header.line} has "
            f"{len(self.header.cells)}; look for a missing cell, a {self.separator!r} inside one, "
            "or row names with no heading"
        )


def _is_number_or_truth(cell: str) -> bool:
    """Say whether a cell could be read as a value: a number, TRUE or FALSE."""
    return is_number(cell) or key(cell) in TRUTH
