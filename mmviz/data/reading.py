"""A CSV or TSV file to features and rewards. Where a file could mean two things, it is refused by line and column."""

from __future__ import annotations

import csv
import os
import re
from collections import Counter
from collections.abc import Iterable
from itertools import islice
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from mmviz.confidence.plumbing import inputs
from mmviz.confidence.plumbing.inputs import Array
from mmviz.data.layout import MISSING, NUMBER, TRUTH, Layout, Row, is_number, key, listed

if TYPE_CHECKING:
    import pandas as pd

MOST_BYTES = 250_000_000
INTERCEPT = "intercept"
UNNAMED = re.compile(r"|unnamed: ?0(\.\d+)?|\.\.\.1")
"""How pandas and R head a row index that had no name."""
GROUPED = re.compile(r"[+-]?([0-9]{1,3}|[1-9][0-9]{0,2}\.[0-9]{3})")
"""A whole number below a million, as it is written where a point separates thousands."""
RESERVED = ("index", "level_0", "id", "round")
LONG_COUNT = 10
"""A column that counts this many rows may be an index, whatever its name."""


def read_log(
    path: str | os.PathLike[str],
    reward: str = "reward",
    features: Iterable[str] | None = None,
    *,
    header_line: int | None = None,
    decimal: str | None = None,
    intercept: bool = False,
) -> tuple[pd.DataFrame, pd.Series]:
    r"""Features and rewards from a CSV or TSV file, with a row for each round.

    TRUE and FALSE are 1 and 0. Any other cell that is not a number raises `ValueError`, naming its line and column.
    No row is dropped or filled in.

    Parameters
    ----------
    path : str or path-like
        A UTF-8 file of up to 250 MB, separated by commas, tabs or semicolons.
    reward : str, default "reward"
        The name of the reward's column, whatever its case or padding.
    features : list of str, optional
        The names of the features' columns. The default is all the others, but for an unnamed row index.
    header_line : int, optional
        The line that names the columns, counted from 1 as an editor does. The lines above it are ignored. By default
        it is the first line that names the `reward` and has numbers under it.
    decimal : {".", ","}, optional
        The decimal mark; "," reads 1,5 as 1.5. By default it is the point, and a file is refused if its points might
        separate thousands, as in 1.200 beside 950.
    intercept : bool, default False
        Append a feature of ones, which is needed unless the mean reward is 0 where all features are.

    Returns
    -------
    features : DataFrame, shape (t, d)
    rewards : Series, shape (t,)

    Examples
    --------
    >>> from pathlib import Path
    >>> _ = Path("log.csv").write_text("dose,yield\n0.1,1.3\n0.4,1.7\n")
    >>> features, rewards = mv.read_log("log.csv", reward="yield", intercept=True)
    >>> features
       dose  intercept
    0   0.1        1.0
    1   0.4        1.0
    """
    with Path(path).expanduser().open("rb") as file:
        check_size(os.fstat(file.fileno()).st_size)
        content = file.read(MOST_BYTES + 1)
    return parse_log(content, reward, features, header_line=header_line, decimal=decimal, intercept=intercept)


def check_size(size: int) -> None:
    if size > MOST_BYTES:
        raise ValueError(
            f"the file has {size:,} bytes; the limit is {MOST_BYTES / 1e6:g} MB. Save a copy with fewer rows or columns"
        )


def header_choices(content: bytes) -> tuple[dict[int, list[str]], int]:
    """For a form to offer: the cells of each line that could be the header, and the likeliest of those lines."""
    likeliest = Layout.likeliest(_checked(content))
    return {layout.header.line: layout.header.cells for layout in Layout.choices(content)}, likeliest.header.line


def column_names(header: list[str]) -> list[str]:
    """The names among a header's cells that can be chosen as the reward or a feature."""
    return list(dict.fromkeys(name for name in header if not UNNAMED.fullmatch(key(name))))


def parse_log(
    content: bytes,
    reward: str,
    features: Iterable[str] | None = None,
    *,
    header_line: int | None = None,
    decimal: str | None = None,
    intercept: bool = False,
) -> tuple[pd.DataFrame, pd.Series]:
    """`read_log`, from the bytes of the file."""
    import pandas as pd

    wanted = None if features is None else [features] if isinstance(features, str) else list(features)
    if not all(isinstance(name, str) for name in [reward, *(wanted or [])]):
        raise TypeError("reward must be the name of a column, and features a list of such names")
    if decimal not in (None, ".", ","):
        raise ValueError(f"decimal must be '.' or ',', not {decimal!r}")
    if header_line is None:
        layout = Layout.naming(_checked(content), reward)
    else:
        layout = Layout.at_line(_checked(content), inputs.whole(header_line, "header_line", least=1))
    try:
        table = _table(layout, decimal or ".")
        places = _choose(layout, table, reward, wanted)
        columns = _numbers(layout, table, places, decimal or ".")
        if decimal is None and layout.separator != ",":
            _refuse_thousands(
                layout, {place: columns[place] for place in places if table[place].dtype.kind not in "iub"}
            )
    except csv.Error as error:
        raise ValueError(f"the rows cannot be told apart ({error}); is a quotation mark left open?") from error
    rewards = pd.Series(columns[places[0]], name=layout.names[places[0]])
    named = {layout.names[place]: columns[place] for place in places[1:]}
    if wanted is None:
        _refuse_row_numbers(named)
    if intercept:
        if INTERCEPT in map(key, named):
            raise ValueError(f"the features already have a column named {INTERCEPT!r}; do not add another")
        named[INTERCEPT] = np.ones(len(rewards))
    return pd.DataFrame(named), rewards


def _checked(content: bytes) -> bytes:
    check_size(len(content))
    if not content.lstrip():
        raise ValueError("the file is empty")
    advice = "save it as 'CSV UTF-8' (a workbook, an archive or UTF-16 text cannot be read)"
    try:
        content.decode()
    except UnicodeDecodeError as error:
        line = content.count(b"\n", 0, error.start) + 1
        raise ValueError(f"line {line} is not UTF-8 text; {advice}") from error
    if b"\0" in content:  # pandas would end a cell there
        raise ValueError(f"the file has zero bytes in it, so it is not UTF-8 text; {advice}")
    return content


def _table(layout: Layout, decimal: str) -> pd.DataFrame:
    """The rows that are not empty, with columns by position. Only an empty cell is NaN."""
    import pandas as pd

    inputs.check_dimension(len(layout.names) - 1, "besides the reward, the file")
    # Before 3.1, pandas by default keeps 17 digits of a number, leading zeros among them.
    drops_digits = tuple(map(int, pd.__version__.split(".")[:2])) < (3, 1)
    try:
        table = pd.read_csv(
            layout.body(),
            sep=layout.separator,
            header=None,
            decimal=decimal,
            skipinitialspace=True,
            keep_default_na=False,
            na_values=[""],
            low_memory=False,
            **({"float_precision": "round_trip"} if drops_digits else {}),
        ).dropna(how="all")
    except pd.errors.ParserError as error:
        layout.check_widths()
        raise ValueError(f"the rows cannot be told apart; is a quotation mark left open? {error}") from error
    # pandas pads a short row with empty cells, so only a full last column proves that there was none.
    if len(layout.names) < len(layout.header.cells) or table.iloc[:, -1].isna().any():
        layout.check_widths()
    if table.iloc[:, len(layout.header.cells) :].notna().any(axis=None):
        raise ValueError(layout.wrong_width(layout.first))
    return table


def _choose(layout: Layout, table: pd.DataFrame, reward: str, wanted: list[str] | None) -> list[int]:
    """The positions of the reward, and then of the features."""
    keys = [key(name) for name in layout.names]
    unnamed = [place for place, name in enumerate(keys) if UNNAMED.fullmatch(name)]
    for place in unnamed:
        column = table[place]
        leads = all(before in unnamed for before in range(place))
        # Values under no name at the end of a row may have been pushed there, which no choice of features mends.
        matters = wanted is None or not any(keys[place:])
        if matters and column.notna().any() and not (leads and _can_label_rows(column)):
            raise ValueError(
                f"column {place + 1} has values but no name on line {layout.header.line}; name it or delete it"
            )
    if wanted is None:
        wanted = [name for place, name in enumerate(layout.names) if place not in unnamed and key(name) != key(reward)]
    elif repeated := [name for name, count in Counter(map(key, [reward, *wanted])).items() if count > 1]:
        raise ValueError(f"{repeated[0]!r} is chosen twice; a column is either the reward or one feature")
    counts = Counter(keys)
    for name in [reward, *wanted]:
        if not counts[key(name)]:
            raise ValueError(f"no column is named {name!r}; line {layout.header.line} names {listed(layout.names)}")
        if counts[key(name)] > 1:
            raise ValueError(f"{counts[key(name)]} columns are named {name!r}, ignoring case; rename all but one")
    if not wanted:
        raise ValueError(f"there must be at least one feature besides the reward {reward!r}")
    return [keys.index(key(name)) for name in [reward, *wanted]]


def _can_label_rows(column: pd.Series) -> bool:
    return column.is_unique and (column.dtype.kind != "f" or bool((column % 1 == 0).all()))


def _numbers(layout: Layout, table: pd.DataFrame, places: list[int], decimal: str) -> dict[int, Array]:
    """The columns at `places`. Those that pandas has not read as plain numbers are read again, cell by cell."""
    numeric = {place: table[place].to_numpy(float) for place in places if table[place].dtype.kind in "fiub"}
    columns = {place: values for place, values in numeric.items() if np.all(abs(values) <= inputs.LARGEST)}
    if odd := [place for place in places if place not in columns]:
        cells = (_number(layout, row, place, decimal) for row in layout.rows() for place in odd)
        columns |= zip(odd, np.fromiter(cells, float).reshape(-1, len(odd)).T, strict=True)
    return columns


def _number(layout: Layout, row: Row, place: int, decimal: str) -> float:
    cell, other = row.cells[place], "," if decimal == "." else "."
    if key(cell) in TRUTH and key(layout.first.cells[place]) in TRUTH:
        return TRUTH[key(cell)]
    if other not in cell and NUMBER.fullmatch(text := cell.replace(",", ".")) and abs(float(text)) <= inputs.LARGEST:
        return float(text)
    if key(cell) in MISSING:
        fault = f"{f'{cell!r} is a missing value' if cell else 'the cell is empty'}; fill it in or delete the row"
    elif other in cell and is_number(cell.replace(".", "")):
        mark = "comma" if other == "," else "point"
        fault = f"{cell!r} has a {mark}; set decimal to {other!r}, or remove thousands separators"
    elif is_number(cell):
        fault = f"{cell[:40]!r} is not a plain number of size at most {inputs.LARGEST:g}, with - for minus"
    else:
        fault = f"{cell[:40]!r} is not a plain number; {_advice_on_text(layout, row, place)}"
    raise ValueError(f"line {row.line}, column {layout.names[place]!r}: {fault}")


def _advice_on_text(layout: Layout, row: Row, place: int) -> str:
    """Say what to do about text in a column of numbers: it may be a unit, the name of an arm, or a slip."""
    advice = "mend it, or choose the features and reward from other columns"
    below = [cell for later in layout.sample[1:] for cell in later.cells[place : place + 1]]
    if row != layout.first:
        return advice
    if not any(map(is_number, below)):
        return f"{advice}. If it names the arm that was played, follow the recipe “An A/B/n test” in docs/recipes.md"
    if not any(map(is_number, row.cells)):
        return f"if line {row.line} gives the units, delete it, or choose it as the header line"
    return advice


def _refuse_thousands(layout: Layout, columns: dict[int, Array]) -> None:
    """Where commas do not separate the cells, 1.200 may be twelve hundred.

    It is a decimal if its column has a number that cannot be read so, or has points throughout and another column does.
    """
    head = list(islice(layout.rows(), 200))  # all of a long file would take many times as long as reading it
    doubtful = [place for place in columns if all(GROUPED.fullmatch(row.cells[place]) for row in head)]
    is_proved = any(np.any(values % 1) for place, values in columns.items() if place not in doubtful)
    for place in doubtful:
        row = next((row for row in layout.rows() if "." in row.cells[place]), None)
        is_decimal = is_proved and all("." in each.cells[place] for each in head)
        if row and GROUPED.fullmatch(cell := row.cells[place]) and not is_decimal:
            raise ValueError(
                f"line {row.line}, column {layout.names[place]!r}: {cell!r} could be {float(cell):g} or "
                f"{cell.replace('.', '')}; set decimal to '.' for the first, or remove thousands separators"
            )


def _refuse_row_numbers(columns: dict[str, Array]) -> None:
    """A saved index would pass for a feature, and a feature can count up like an index, so the user must say."""
    for name, values in columns.items():
        counts = len(values) >= LONG_COUNT and values[0] in (0, 1) and np.all(np.diff(values) == 1)
        if (counts and len(columns) > 1) or (key(name) in RESERVED and not np.any(values % 1)):
            raise ValueError(
                f"column {name!r} may only label the rows; to use it or to leave it out, choose the features from "
                f"{listed(list(columns))}"
            )
