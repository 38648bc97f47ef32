"""Users' values in, checked float64 out. Every error names the argument.

Rows and columns are paired by position, so there is one rule for labels: where two inputs both have them, they must be
the same, in the same order. The exception is a table whose columns have pandas' default labels 0, 1, 2, …, which may be
paired with named columns.
"""

import numbers
from collections.abc import Mapping
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

Array = NDArray[np.float64]
Mask = NDArray[np.bool_]
Indices = NDArray[np.intp]
Labels = tuple[str, ...] | None

# Products of up to ten such numbers stay inside double precision.
LARGEST = 1e30
LEAST_VARIANCE = LARGEST**-2  # the lower limit of anything in squared units, such as c or α
MAX_FEATURES = 5_000


def numeric(value: ArrayLike, name: str) -> NDArray[Any]:
    """Return `value` as an array of real numbers, in its own dtype so that a large input is not copied."""
    if type(value) is not np.ndarray:
        if _has_masked_entries(value):
            raise ValueError(f"{name} has masked entries; drop or fill them")
        if hasattr(type(value), "toarray"):
            raise TypeError(f"{name} is a sparse matrix; pass {name}.toarray()")
    try:
        array = np.asarray(value)
    except ValueError as error:
        raise ValueError(f"{name} must be rectangular, but its rows differ in length") from error
    kind = array.dtype.kind
    if kind in "fiub":  # floats, signed and unsigned integers, and bools
        return array
    if kind == "c":
        raise ValueError(f"{name} must be real, but has complex values")
    if kind != "O":
        is_text = kind in "UST"
        raise TypeError(f"{name} must hold numbers, not {'text' if is_text else array.dtype}")
    # What is left is an array of Python objects, as from a table with columns of mixed types.
    for entry in array.flat:
        if not isinstance(entry, numbers.Real | np.bool_):
            # A missing or complex entry is a bad value in an array of numbers. Anything else is of the wrong type.
            is_bad_value = array.ndim and (entry is None or isinstance(entry, complex) or str(entry) == "<NA>")
            error_type = ValueError if is_bad_value else TypeError
            raise error_type(f"{name} must hold real numbers, but has {entry!r:.60}")
    return array.astype(float)


def _has_masked_entries(value: Any) -> bool:
    """Return whether any entry is masked. Lists are searched, as NumPy drops the masks of arrays inside them."""
    if isinstance(value, list | tuple):
        if set(map(type, value)) <= {float, int}:  # a long list of plain numbers needs no call for each
            return False
        return any(map(_has_masked_entries, value))
    return hasattr(value, "filled") and np.ma.is_masked(value)


def finite(value: ArrayLike, name: str, first_row: int = 0) -> Array:
    """Return `value` as float64, and refuse NaN and anything above `LARGEST`. Errors count rows from `first_row`."""
    array = numeric(value, name).astype(float, copy=False)
    # One dot product clears the usual input; only a failure pays for the search.
    if not np.vdot(array, array) <= LARGEST**2:
        entries = np.atleast_1d(array)
        bad_places = np.argwhere(~(np.abs(entries) <= LARGEST))  # written so that NaN is bad too
        if len(bad_places):
            row, *rest = bad_places[0].tolist()
            entry = entries[row, *rest]
            place = f" at index {[row + first_row, *rest]}" if array.ndim else ""
            raise ValueError(f"{name} must be finite and at most {LARGEST:g} in size, but has {entry}{place}")
    return array


def matrix(value: ArrayLike, name: str, columns: int | None = None, allow_empty: bool = True) -> Array:
    """Return `value` as a finite array of shape (n, d), where d must equal `columns` if that is given."""
    array = finite(value, name)
    if array.ndim != 2 or not array.shape[1] or columns not in (None, array.shape[1]):
        raise ValueError(f"{name} must have shape (n, {columns or 'd'}), not {array.shape}")
    if not (len(array) or allow_empty):
        raise ValueError(f"{name} must have at least one row")
    return array


def vector(value: ArrayLike, name: str, length: int | None = None, labels: Labels = None) -> Array:
    """Return `value` as a finite array of shape (d,), which must agree with any `length` and `labels`."""
    check_labels(value, labels, name)
    array = finite(value, name)
    if array.ndim != 1 or not array.size or length not in (None, array.size):
        raise ValueError(f"{name} must have shape ({length or 'd'},), not {array.shape}")
    return array


def named(things: Any, name: str, example: str = "CMM") -> Mapping[Any, Any]:
    """Return `things`, which must be a dict with at least one entry."""
    if not isinstance(things, Mapping):
        raise TypeError(f'{name} must be a dict with a name for each, such as {{"{example}": ...}}, not {things!r:.60}')
    if not things:
        raise ValueError(f"{name} must have at least one entry")
    return things


def scalar(value: Any, name: str) -> Any:
    """Return `value` as one finite number. An array with a single entry will do."""
    if isinstance(value, float) and abs(value) <= LARGEST:
        return np.float64(value)
    array = finite(value, name)
    if array.size != 1:
        raise ValueError(f"{name} must be one number, not an array of shape {array.shape}")
    return array.flat[0]


def rounds_of(features: Any, rewards: Any) -> tuple[NDArray[Any], NDArray[Any]]:
    """Return features (t, d) and rewards (t,) whose shapes match. Their values are left for `finite` to check."""
    table = numeric(features, "features")
    column = numeric(rewards, "rewards")
    if table.ndim != 2 or not table.shape[1]:
        raise ValueError(
            f"features must have shape (t, d), not {table.shape}: (t, 1) for one feature, (0, d) for no data"
        )
    check_dimension(table.shape[1], "features")
    if column.shape not in ((len(table),), (len(table), 1)):
        raise ValueError(f"rewards must have shape ({len(table)},), one per row of features, not {column.shape}")
    check_alignment(features, rewards)
    return table, column.reshape(-1)


def finite_rounds(features: Any, rewards: Any) -> tuple[Array, Array]:
    """Return `rounds_of` as checked float64, for a caller that needs all the rounds at once."""
    table, column = rounds_of(features, rewards)
    return finite(table, "features"), finite(column, "rewards")


def check_alignment(first: Any, second: Any, names: tuple[str, str] = ("features", "rewards")) -> None:
    """Raise `ValueError` if both inputs are pandas objects, and their row labels differ."""
    if not (hasattr(first, "iloc") and hasattr(second, "iloc")) or first.index.equals(second.index):
        return
    for position, (one, other) in enumerate(zip(first.index, second.index, strict=False)):
        if str(one) != str(other):
            raise ValueError(
                f"{names[0]} and {names[1]} must have the same row labels in the same order, but row {position} is "
                f"{one!r:.40} in one and {other!r:.40} in the other. Align them, or, to pair the rows by position, "
                "pass .to_numpy()"
            )


def labels_of(value: Any) -> Labels:
    """Return the feature names of a table, of a pandas Series that is one of its rows, or of a list of such rows."""
    if type(value) is np.ndarray:
        return None
    if isinstance(value, list | tuple):
        labels = None
        if value and hasattr(value[0], "iloc"):
            for row in value:
                labels = check_labels(row, labels, "every row")
        return labels
    if hasattr(value, "iloc") and value.ndim == 1:
        names = value.index
    elif hasattr(type(value), "column_names"):  # pyarrow, whose `columns` are the data
        names = value.column_names
    else:
        names = getattr(value, "columns", ())
    return tuple(map(str, names)) or None


def check_labels(value: Any, expected: Labels, name: str) -> Labels:
    """Refuse a `value` whose feature names differ from the `expected` ones, and return whichever there are."""
    return agreed_labels(labels_of(value), expected, name)


def agreed_labels(given: Labels, expected: Labels, name: str) -> Labels:
    """Refuse `given` feature names that differ from the `expected` ones, and return whichever there are."""
    if not given or not expected or given == expected:
        return expected or given
    if _are_default_labels_for(given, expected):
        return expected
    if _are_default_labels_for(expected, given):
        return given
    raise ValueError(f"{name} must have the labels {list(expected)!s:.300}, in that order, not {list(given)!s:.300}")


def _are_default_labels_for(labels: tuple[str, ...], names: tuple[str, ...]) -> bool:
    """Return whether `labels` only count the columns from 0, while `names` gives those columns real names."""
    positions = tuple(map(str, range(len(names))))
    return labels == positions and not any(map(str.isdigit, names))


def vector_and_square(first: Any, second: Any, names: tuple[str, str]) -> tuple[Array, Array, Labels]:
    """Return read-only copies of a vector (n,) and a matrix (n, n), and the labels that they share."""
    vector_name, square_name = names
    column = numeric(first, vector_name)
    square = numeric(second, square_name)
    if column.ndim != 1 or square.shape != (column.size, column.size):
        raise ValueError(
            f"{vector_name} and {square_name} must have shapes (n,) and (n, n), not {column.shape} and {square.shape}"
        )
    whole(column.size, f"the length of {vector_name}", least=0, most=MAX_FEATURES)
    labels = check_labels(second, labels_of(first), square_name)
    if hasattr(second, "iloc"):
        check_labels(second.T, labels, f"the rows of {square_name}")
    return read_only(finite(column, vector_name)), read_only(finite(square, square_name)), labels


def check_dimension(dimension: int, name: str) -> None:
    """Raise `ValueError` if there are more features than mmviz takes."""
    if dimension > MAX_FEATURES:
        raise ValueError(f"{name} has {dimension:,} columns; the limit is {MAX_FEATURES:,}. Is it transposed?")


def real(value: Any, name: str) -> float:
    """Return `value` as a float. It must be a real number, and not a bool."""
    if isinstance(value, bool) or not isinstance(value, numbers.Real):
        raise TypeError(f"{name} must be a real number, not {type(value).__name__}")
    return float(value)


def positive(value: Any, name: str, largest: float = LARGEST) -> float:
    """Return `value` as a float between 1/`largest` and `largest`."""
    number = real(value, name)
    if not 1 / largest <= number <= largest:
        raise ValueError(f"{name} must be positive, between {1 / largest:g} and {largest:g}, not {number}")
    return number


def variance(value: Any, name: str) -> float:
    """Return a positive setting in squared units, such as c or α, whose range is therefore wider."""
    return positive(value, name, LARGEST**2)


def probability(value: Any, name: str) -> float:
    """Return `value` as a float strictly between 0 and 1."""
    number = real(value, name)
    if not 0 < number < 1:
        raise ValueError(f"{name} must lie strictly between 0 and 1, not {number}")
    return number


def whole(value: Any, name: str, least: int = 1, most: float = np.inf) -> int:
    """Return `value` as an int from `least` to `most`. A float or a bool is refused."""
    if type(value) is int and least <= value <= most:  # as in a live round, at a tenth of the cost
        return value
    if isinstance(value, bool) or not isinstance(value, numbers.Integral):
        raise TypeError(f"{name} must be a whole number, not {type(value).__name__}")
    if int(value) < least:
        raise ValueError(f"{name} must be at least {least}, not {value}")
    if int(value) > most:
        raise ValueError(f"{name} must be at most {most:,}, not {value:,}")
    return int(value)


def read_only(array: Array) -> Array:
    """Return a copy that neither its giver nor its reader can change."""
    copy = np.array(array)
    copy.flags.writeable = False
    return copy


def set_fields(frozen: object, **checked: Any) -> None:
    """Store checked values on a frozen dataclass, from its `__post_init__`."""
    vars(frozen).update(checked)
