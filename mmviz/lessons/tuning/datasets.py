"""The experiment's data: three sets from the UCI Machine Learning Repository, and three that scikit-learn bundles."""

import hashlib
import os
import socket
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from mmviz.confidence.plumbing.inputs import Array, Indices
from mmviz.files import write_file

TIMEOUT = 30  # seconds of silence from UCI
FINGERPRINT_LENGTH = 12


class Source(NamedTuple):
    """Where a UCI data set is found, and the size that it must have, by which a wrong or partial file is known."""

    number: int
    """Its number in the UCI Machine Learning Repository."""
    file: str
    rows: int
    inputs: int
    classes: int


UCI = {
    "raisin": Source(number=850, file="Raisin_Dataset.csv", rows=900, inputs=7, classes=2),
    "maternal": Source(number=863, file="Maternal Health Risk Data Set.csv", rows=1014, inputs=6, classes=3),
    "banknotes": Source(number=267, file="data_banknote_authentication.txt", rows=1372, inputs=4, classes=2),
}
BUNDLED = ("iris", "wine", "breast_cancer")


class Dataset(NamedTuple):
    """Inputs `X` (n, k) and class numbers `y` (n,), sorted so that the order of a file's rows changes no result."""

    name: str
    X: Array
    y: Indices

    @property
    def fingerprint(self) -> str:
        """A hash of the values, by which a results file tells whether it was made from the same data.

        It starts with a word, so that a spreadsheet leaves it as text.
        """
        text = " ".join(f"{value:.12g}" for value in np.column_stack([self.X, self.y]).flat)
        return "sha256-" + hashlib.sha256(text.encode()).hexdigest()[:FINGERPRINT_LENGTH]


def load(name: str, folder: str | Path | None = None) -> Dataset:
    """Load a bundled set or a UCI set. The latter comes from `folder` if given, else from the cache or by download."""
    if name in BUNDLED:
        from sklearn import datasets

        load_bundled = getattr(datasets, f"load_{name}")
        X, y = load_bundled(return_X_y=True)
        return _sorted(name, X, y)
    if name not in UCI:
        raise ValueError(f"there is no data set {name!r}; choose from {', '.join([*UCI, *BUNDLED])}")
    source = UCI[name]
    path = (cache_folder() if folder is None else Path(folder).expanduser()) / source.file
    if path.exists():
        return _from_cells(name, read_cells(path), str(path))
    if folder is not None:
        raise FileNotFoundError(f"there is no {path}. {_how_to_get(source)}")
    return _download(name, path)


def cache_folder() -> Path:
    """Return the folder in which downloaded data sets are kept."""
    return Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "mmviz"


def read_cells(path: Path) -> Any:
    """Read a CSV file as a DataFrame of stripped text, header included, with no blank row or column.

    Its rows are numbered from 1, for use in error messages.
    """
    import pandas as pd

    try:
        cells = pd.read_csv(path, header=None, dtype=str, keep_default_na=False)
    except ValueError as error:
        raise ValueError(f"{path} cannot be read as comma-separated UTF-8 text: {str(error).strip()}") from error
    cells = cells.fillna("").map(str.strip).set_axis(cells.index + 1)
    filled = cells != ""
    return cells.loc[filled.any(axis=1), filled.any(axis=0)]


def _download(name: str, path: Path) -> Dataset:
    """Fetch a UCI set, check it, and only then save it at `path` for next time."""
    source = UCI[name]
    usual_timeout = socket.getdefaulttimeout()
    socket.setdefaulttimeout(TIMEOUT)  # ucimlrepo takes none of its own
    try:
        from ucimlrepo import fetch_ucirepo

        data = fetch_ucirepo(id=source.number).data
    except Exception as error:  # ucimlrepo passes on whatever its network, JSON and CSV layers raise
        raise OSError(f"could not download {name} ({error}). {_how_to_get(source)}") from error
    finally:
        socket.setdefaulttimeout(usual_timeout)
    table = data.features.join(data.targets)
    dataset = _from_cells(name, table.map(str), "the download")
    write_file(path, table.to_csv(index=False))
    return dataset


def _how_to_get(source: Source) -> str:
    """Return the advice that ends an error about a missing data set."""
    return (
        f'Download it from https://archive.ics.uci.edu/dataset/{source.number}, save it as "{source.file}" and name'
        ' its folder with --data; or, on a network, pip install "mmviz[uci]" and leave out --data.'
        f" Always available: {', '.join(BUNDLED)}."
    )


def _from_cells(name: str, cells: Any, origin: str) -> Dataset:
    """Turn a table of text into the UCI set `name`, and refuse anything but the whole set.

    The inputs come first and the class last, and a header is optional. `origin` names the table in errors.
    """
    import pandas as pd

    source = UCI[name]
    advice = f"It should be UCI's table, comma-separated: {source.inputs} numbers and then the class in each row."
    if cells.shape[1] != source.inputs + 1:
        raise ValueError(f"{origin} has {cells.shape[1]} columns. {advice}")
    numbers = cells.iloc[:, :-1].apply(pd.to_numeric, errors="coerce").astype(float)
    has_header = numbers.iloc[0].isna().all()
    if has_header:
        cells = cells.iloc[1:]
        numbers = numbers.iloc[1:]
    not_numbers = np.argwhere(~np.isfinite(numbers.to_numpy()))
    if not_numbers.size:
        row, column = not_numbers[0]
        raise ValueError(f"{origin}, row {cells.index[row]}: {cells.iat[row, column]!r} is not a number. {advice}")
    labels = cells.iloc[:, -1].str.strip().str.lower()
    if (len(labels), labels.nunique()) != (source.rows, source.classes):
        raise ValueError(
            f"{origin} has {len(labels)} rows in {labels.nunique()} classes,"
            f" but {name} has {source.rows} in {source.classes}. {advice}"
        )
    _, class_numbers = np.unique(labels.to_numpy(str), return_inverse=True)
    return _sorted(name, numbers.to_numpy(), class_numbers)


def _sorted(name: str, X: Array, y: Indices) -> Dataset:
    """Make a `Dataset` whose rows are sorted by their inputs, and then by class."""
    order = np.lexsort([y, *X.T[::-1]])  # lexsort's last key counts most
    return Dataset(name, X[order] + 0.0, y[order])  # adding zero turns −0 into 0
