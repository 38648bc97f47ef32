"""A box of hyperparameters, and the map to it from the cube [−1, 1]ᵏ in which a policy acts."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import KW_ONLY, dataclass
from typing import Any

import numpy as np

from mmviz.confidence.plumbing import inputs
from mmviz.confidence.plumbing.inputs import Array

MAX_COORDINATES = 1_000
MAX_INTEGER = 2**50  # beyond this, double precision cannot tell a whole number's share of a range from the next one's


@dataclass(frozen=True)
class Range:
    """One hyperparameter's values, from `low` to `high` inclusive.

    Parameters
    ----------
    low, high : float
        The least and the greatest value.
    log : bool
        Space the values by ratio, so that 0.1 to 1 gets as much of the search as 1 to 10.
    integer : bool
        Take whole numbers only. The search runs from `low` − ½ to `high` + ½ and rounds to the nearest, so that `low`
        and `high` get a full share of it too.
    size : int, optional
        Make the hyperparameter an array of this many values, each chosen separately.

    Examples
    --------
    >>> import mmviz as mv
    >>> box = {"C": mv.Range(0.01, 100, log=True), "degree": mv.Range(2, 5, integer=True)}
    >>> box["C"].at(0.0), box["degree"].at(1.0)
    (1.0, 5)
    """

    low: float
    high: float
    _: KW_ONLY
    log: bool = False
    integer: bool = False
    size: int | None = None

    def __post_init__(self) -> None:
        """Refuse ends that are out of order, or that do not suit a log scale or whole numbers."""
        low = inputs.real(self.low, "low")
        high = inputs.real(self.high, "high")
        if not -inputs.LARGEST <= low < high <= inputs.LARGEST:
            raise ValueError(f"low must be below high, and both finite, but they are {low} and {high}")
        if self.log and low <= 0:
            raise ValueError(f"low must be positive on a log scale, not {low}")
        if self.integer and not (low.is_integer() and high.is_integer() and max(-low, high) <= MAX_INTEGER):
            raise ValueError(f"an integer range needs whole ends of size at most 2**50, not {low} and {high}")
        if self.size is not None:
            inputs.whole(self.size, "size")

    def at(self, coordinates: Array | float) -> Any:
        """The value at a point of [−1, 1], where −1 is `low` and 1 is `high`.

        Parameters
        ----------
        coordinates : float, or array of shape (size,)

        Returns
        -------
        float or int, or an array of them if the range has a `size`
        """
        values = self._values(np.asarray(coordinates))
        return values if self.size else values.item()

    def _values(self, coordinates: Array) -> Any:
        """Map an array of coordinates in [−1, 1] to the hyperparameter's values."""
        low, high = self._ends
        share = (coordinates + 1) / 2  # of the way from low to high
        values = low * (high / low) ** share if self.log else low + (high - low) * share
        values = values.clip(self.low, self.high)  # rounding must not step past a limit that the estimator enforces
        return values.round().astype(int) if self.integer else values

    def _rounded(self, coordinates: Array) -> Array:
        """Move an integer range's coordinates to those of their whole numbers, so that equal settings look equal."""
        if not self.integer:
            return coordinates
        low, high = self._ends
        values = self._values(coordinates)
        share = np.log(values / low) / np.log(high / low) if self.log else (values - low) / (high - low)
        return 2 * share - 1

    @property
    def _ends(self) -> tuple[float, float]:
        """The values that −1 and 1 map to. Whole numbers get half a unit more, so that the ends have a full share."""
        return (self.low - 0.5, self.high + 0.5) if self.integer else (self.low, self.high)


class Space:
    """All the hyperparameters' ranges side by side, as one cube [−1, 1]ᵏ of actions. `size` is k."""

    def __init__(self, box: Mapping[str, Range | tuple[float, float]]) -> None:
        """Check the named ranges. A pair (low, high) is short for a plain `Range`, of real numbers."""
        named_ranges = inputs.named(box, "box", "C")  # "C" is the example in its error message
        self.ranges = {name: _as_range(name, given) for name, given in named_ranges.items()}
        sizes = [each.size or 1 for each in self.ranges.values()]
        self.size = inputs.whole(sum(sizes), "the number of hyperparameters", most=MAX_COORDINATES)
        self._cuts = np.cumsum(sizes[:-1], dtype=int)  # where one range's coordinates end and the next's begin

    def parameters(self, action: Array) -> dict[str, Any]:
        """Return what to pass to the estimator's `set_params` for this action, (k,)."""
        pieces = zip(self.ranges.items(), np.split(action, self._cuts), strict=True)
        return {name: each.at(piece) for (name, each), piece in pieces}

    def draw(self, count: int, rng: np.random.Generator) -> Array:
        """Draw random actions, (count, k), with each integer coordinate moved to where its whole number lies."""
        pieces = np.split(rng.uniform(-1, 1, (count, self.size)), self._cuts, axis=1)
        return np.hstack([each._rounded(piece) for each, piece in zip(self.ranges.values(), pieces, strict=True)])


def _as_range(name: str, given: Range | tuple[float, float]) -> Range:
    """Return the entry `name` of a user's box as a `Range`, or raise an error that names the entry."""
    if isinstance(given, Range):
        return given
    if not isinstance(given, tuple) or len(given) != 2:
        raise TypeError(f"box[{name!r}] must be a Range or a tuple (low, high), not {given!r:.60}")
    try:
        return Range(*given)
    except (TypeError, ValueError) as error:
        raise type(error)(f"box[{name!r}]: {error}") from None
