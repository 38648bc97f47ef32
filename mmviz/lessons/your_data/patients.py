"""The patients that lesson 10 fits, loaded with NumPy alone, so that their explorer also runs in a web page."""

from pathlib import Path

import numpy as np
from numpy.typing import ArrayLike

from mmviz.confidence.plumbing.inputs import Array

DIABETES = Path(__file__).with_name("diabetes.csv")
"""Two columns of the diabetes data that scikit-learn ships. The credit and the terms are in diabetes.LICENSE.txt."""
PILOT_SIZE = 80


class Column(np.ndarray):
    """An array with a name, which an explorer puts on its axis as it does for a column of a table."""

    name: str


def _after_the_pilot(name: str) -> Column:
    table = np.genfromtxt(DIABETES, delimiter=",", names=True, dtype=float)
    column = table[name][PILOT_SIZE:].copy().view(Column)
    column.name = name
    column.flags.writeable = False
    return column


BMI = _after_the_pilot("bmi")
SCORES = _after_the_pilot("score")


def phi(bmi: ArrayLike) -> Array:
    """Give each BMI the lesson's two features: 1, and the BMI's distance from 25 in steps of 5."""
    values = np.asarray(bmi)
    return np.column_stack([np.ones(len(values)), (values - 25) / 5])
