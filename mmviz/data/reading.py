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
from mmviz.data.layout import MISSING, MOST_QUOTED_LETTERS, NUMBER, TRUTH, Layout, Row, is_number, key, listed

if TYPE_CHECKING:
    import pandas as pd

MOST_BYTES = 250_000_000
INTERCEPT = "intercept"
UNNAMED = re.compile(r"|unnamed: ?0(\.\d+)?|\.\.\.1")
"""How pandas and R head a row index that had no name."""
GROUPED = re.compile(r"[+-]?([0-9]{1,3}|[1-9][0-9]{0,2}\.[0-9]{3})")
"""A whole number below a million, as it is written where a point separates thousands."""
ROWS_CHECKED_FOR_THOUSANDS = 200
"""To check all of a long file would take many times as long as to read it."""
INDEX_NAMES = ("index", "level_0", "id", "round")
"""A column of whole numbers under one of these names probably labels the rows."""
LONG_COUNT = 10
"""A column that counts this many rows may be an index, whatever its name."""
WHOLE_KINDS = "iub"
"""NumPy's letters for integers, unsigned integers and truth values."""
NUMERIC_KINDS = WHOLE_KINDS + "f"
"""The same with floats, which makes every kind of column that pandas has read as numbers."""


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
        # A pipe does not know its size, so read one byte past the limit, and let `parse_log` check again.
        content = file.read(MOST_BYTES + 1)
    return parse_log(content, reward, features, header_line=header_line, decimal=decimal, intercept=intercept)


def check_size(size: int) -> None:
    """Refuse a file of `size` bytes if it is too large to be read."""
    if size > MOST_BYTES:
        raise ValueError(
            f"the file has {size:,} bytes; the limit is {MOST_BYTES / 1e6:g} MB. Save a copy with fewer rows or columns"
        )


def header_choices(content: bytes) -> tuple[dict[int, list[str]], int]:
    """Return the cells of each line that could be the header, and the likeliest line, for the upload form to offer."""
    likeliest = Layout.likeliest(_checked_text(content))
    cells_by_line = {layout.header.line: layout.header.cells for layout in Layout.choices(content)}
    return cells_by_line, likeliest.header.line


def column_names(header: list[str]) -> list[str]:
    """List the names among a header's cells that can be chosen as the reward or a feature, each once."""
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
    """Do what `read_log` does, given the bytes of the file. An uploaded file has no path."""
    import pandas as pd

    if isinstance(features, str):
        features = [features]
    wanted = None if features is None else list(features)
    if not all(isinstance(name, str) for name in [reward, *(wanted or [])]):
        raise TypeError("reward must be the name of a column, and features a list of such names")
    if decimal not in (None, ".", ","):
        raise ValueError(f"decimal must be '.' or ',', not {decimal!r}")
    if header_line is None:
        layout = Layout.naming(_checked_text(content), reward)
    else:
        layout = Layout.at_line(_checked_text(content), inputs.whole(header_line, "header_line", least=1))
    try:
        table = _read_table(layout, decimal or ".")
        places = _chosen_places(layout, table, reward, wanted)
        columns = _columns_as_numbers(layout, table, places, decimal or ".")
        # Where points separate thousands, the comma is the decimal mark, and so it does not separate columns.
        if decimal is None and layout.separator != ",":
            # A column that pandas has read as integers or truth values has no points in it.
            may_have_points = {place: columns[place] for place in places if table[place].dtype.kind not in WHOLE_KINDS}
            _refuse_thousands(layout, may_have_points)
    except csv.Error as error:
        raise ValueError(f"the rows cannot be told apart ({error}); is a quotation mark left open?") from error
    reward_place, *feature_places = places
    rewards = pd.Series(columns[reward_place], name=layout.names[reward_place])
    named = {layout.names[place]: columns[place] for place in feature_places}
    if wanted is None:
        _refuse_row_numbers(named)
    if intercept:
        if INTERCEPT in map(key, named):
            raise ValueError(f"the features already have a column named {INTERCEPT!r}; do not add another")
        named[INTERCEPT] = np.ones(len(rewards))
    return pd.DataFrame(named), rewards


def _checked_text(content: bytes) -> bytes:
    """Return a file's bytes unchanged, after refusing a file that is too large, empty or not UTF-8 text."""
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


def _read_table(layout: Layout, decimal: str) -> pd.DataFrame:
    """Read the rows that are not empty with pandas, into columns numbered from 0. Only an empty cell becomes NaN."""
    import pandas as pd

    inputs.check_dimension(len(layout.names) - 1, "besides the reward, the file")
    # Before 3.1, pandas by default keeps 17 digits of a number, leading zeros among them. A tiny number would lose
    # its last digits, so we ask for exact reading.
    major, minor = map(int, pd.__version__.split(".")[:2])
    precision = {"float_precision": "round_trip"} if (major, minor) < (3, 1) else {}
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
            **precision,
        ).dropna(how="all")
    except pd.errors.ParserError as error:
        layout.check_widths()
        raise ValueError(f"the rows cannot be told apart; is a quotation mark left open? {error}") from error
    # pandas pads a short row with empty cells, so only a full last column proves that there was none.
    if len(layout.names) < len(layout.header.cells) or table.iloc[:, -1].isna().any():
        layout.check_widths()
    beyond_header = table.iloc[:, len(layout.header.cells) :]
    if beyond_header.notna().any(axis=None):
        raise ValueError(layout.wrong_width(layout.first))
    return table


def _chosen_places(layout: Layout, table: pd.DataFrame, reward: str, wanted: list[str] | None) -> list[int]:
    """Find the position of the reward's column, followed by those of the `wanted` features, or else of all others."""
    keys = [key(name) for name in layout.names]
    unnamed = [place for place, name in enumerate(keys) if UNNAMED.fullmatch(name)]
    _refuse_unnamed_values(layout, table, unnamed, uses_every_column=wanted is None)
    if wanted is None:
        wanted = [name for place, name in enumerate(layout.names) if place not in unnamed and key(name) != key(reward)]
    else:
        for name, times_chosen in Counter(map(key, [reward, *wanted])).items():
            if times_chosen > 1:
                raise ValueError(f"{name!r} is chosen twice; a column is either the reward or one feature")
    counts = Counter(keys)
    for name in [reward, *wanted]:
        if not counts[key(name)]:
            raise ValueError(f"no column is named {name!r}; line {layout.header.line} names {listed(layout.names)}")
        if counts[key(name)] > 1:
            raise ValueError(f"{counts[key(name)]} columns are named {name!r}, ignoring case; rename all but one")
    if not wanted:
        raise ValueError(f"there must be at least one feature besides the reward {reward!r}")
    return [keys.index(key(name)) for name in [reward, *wanted]]


def _refuse_unnamed_values(layout: Layout, table: pd.DataFrame, unnamed: list[int], uses_every_column: bool) -> None:
    """Refuse values in the `unnamed` columns, unless they are a row index or the user has chosen other columns."""
    for place in unnamed:
        column = table[place]
        # Values under no name at the end of a row may have been pushed there, which no choice of features mends.
        is_at_end = not any(key(name) for name in layout.names[place:])
        is_left_out_safely = not uses_every_column and not is_at_end
        if column.isna().all() or is_left_out_safely:
            continue
        is_at_start = all(before in unnamed for before in range(place))
        if not (is_at_start and _can_label_rows(column)):
            raise ValueError(
                f"column {place + 1} has values but no name on line {layout.header.line}; name it or delete it"
            )


def _can_label_rows(column: pd.Series) -> bool:
    """Say whether a column could be a saved row index, which has no repeats and no fractions."""
    has_fractions = column.dtype.kind == "f" and not (column % 1 == 0).all()
    return column.is_unique and not has_fractions


def _columns_as_numbers(layout: Layout, table: pd.DataFrame, places: list[int], decimal: str) -> dict[int, Array]:
    """Convert the columns at `places` to floats. Those that pandas could not read are read again, cell by cell."""
    numeric = {place: table[place].to_numpy(float) for place in places if table[place].dtype.kind in NUMERIC_KINDS}
    columns = {place: values for place, values in numeric.items() if np.all(abs(values) <= inputs.LARGEST)}
    unread = [place for place in places if place not in columns]
    if unread:
        # Going row by row, the first fault to be reported is the first in the file.
        cells = (_cell_as_number(layout, row, place, decimal) for row in layout.rows() for place in unread)
        reread = np.fromiter(cells, float).reshape(-1, len(unread))
        columns |= zip(unread, reread.T, strict=True)
    return columns


def _cell_as_number(layout: Layout, row: Row, place: int, decimal: str) -> float:
    """Read one cell as a number, or raise an error that gives its line and column and says how to mend it."""
    cell = row.cells[place]
    # TRUE and FALSE count only in a column that starts with one of them. Among numbers they are probably a slip.
    if key(cell) in TRUTH and key(layout.first.cells[place]) in TRUTH:
        return TRUTH[key(cell)]
    other_mark = "," if decimal == "." else "."
    with_point = cell.replace(",", ".")
    if other_mark not in cell and NUMBER.fullmatch(with_point) and abs(float(with_point)) <= inputs.LARGEST:
        return float(with_point)

    quoted = repr(cell[:MOST_QUOTED_LETTERS])
    if not cell:
        fault = "the cell is empty; fill it in or delete the row"
    elif key(cell) in MISSING:
        fault = f"{cell!r} is a missing value; fill it in or delete the row"
    elif other_mark in cell and is_number(cell.replace(".", "")):
        mark_name = "comma" if other_mark == "," else "point"
        fault = f"{cell!r} has a {mark_name}; set decimal to {other_mark!r}, or remove thousands separators"
    elif is_number(cell):
        fault = f"{quoted} is not a plain number of size at most {inputs.LARGEST:g}, with - for minus"
    else:
        fault = f"{quoted} is not a plain number; {_advice_on_text(layout, row, place)}"
    raise ValueError(f"line {row.line}, column {layout.names[place]!r}: {fault}")


def _advice_on_text(layout: Layout, row: Row, place: int) -> str:
    """Say what to do about text in a column of numbers: it may be a unit, the name of an arm, or a slip."""
    advice = "mend it, or choose the features and reward from other columns"
    below = [later.cells[place] for later in layout.sample[1:] if place < len(later.cells)]
    if row != layout.first:
        return advice
    if not any(map(is_number, below)):
        return f"{advice}. If it names the arm that was played, follow the recipe “An A/B/n test” in docs/recipes.md"
    if not any(map(is_number, row.cells)):
        return f"if line {row.line} gives the units, delete it, or choose it as the header line"
    return advice


def _refuse_thousands(layout: Layout, columns: dict[int, Array]) -> None:
    """Refuse a column in which a point might separate thousands, so that 1.200 would be twelve hundred.

    The point is accepted as a decimal mark if the column has a number that cannot be read in the other way. It is also
    accepted if all the column's cells have points, and another column has fractions beyond doubt.
    """
    head = list(islice(layout.rows(), ROWS_CHECKED_FOR_THOUSANDS))
    doubtful = [place for place in columns if all(GROUPED.fullmatch(row.cells[place]) for row in head)]
    others_have_fractions = any(np.any(values % 1) for place, values in columns.items() if place not in doubtful)
    for place in doubtful:
        if others_have_fractions and all("." in row.cells[place] for row in head):
            continue
        first_with_point = next((row for row in layout.rows() if "." in row.cells[place]), None)
        if first_with_point is None:
            continue
        cell = first_with_point.cells[place]
        if GROUPED.fullmatch(cell):
            raise ValueError(
                f"line {first_with_point.line}, column {layout.names[place]!r}: {cell!r} could be {float(cell):g} or "
                f"{cell.replace('.', '')}; set decimal to '.' for the first, or remove thousands separators"
            )


def _refuse_row_numbers(columns: dict[str, Array]) -> None:
    """Refuse a column that may only number the rows. A true feature can count up too, so the user must choose."""
    for name, values in columns.items():
        counts_up = len(values) >= LONG_COUNT and values[0] in (0, 1) and np.all(np.diff(values) == 1)
        is_named_as_index = key(name) in INDEX_NAMES and not np.any(values % 1)
        if (counts_up and len(columns) > 1) or is_named_as_index:
            raise ValueError(
                f"column {name!r} may only label the rows; to use it or to leave it out, choose the features from "
                f"{listed(list(columns))}"
            )
