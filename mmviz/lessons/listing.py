"""The code of `mv.reference`, for lessons to show beside the formulas."""

import inspect
from collections.abc import Callable
from typing import Any


def print_code(function: Callable[..., Any]) -> None:
    """Print a function of `mv.reference` without the docstring and the checks of its inputs, which end at a blank line.

    Parameters
    ----------
    function : function

    Examples
    --------
    >>> print_code(mv.reference.oful_radius)  # doctest: +ELLIPSIS
    def oful_radius(features, sigma, B, delta, alpha):
    ...
    """
    print(f"def {function.__name__}({', '.join(inspect.signature(function).parameters)}):")
    print("    ...  # check the inputs, and name them as the formulas do")
    last_paragraph = inspect.getsource(function).split("\n\n")[-1]
    print(last_paragraph)
