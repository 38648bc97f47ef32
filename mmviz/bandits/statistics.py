"""Means over repeats, with their errors."""

import numpy as np

from mmviz.confidence.plumbing.inputs import Array

Z_95 = 1.959964  # a standard normal variable lies within ± this with probability 0.95


def standard_error(samples: Array) -> Array:
    """Return the standard error of the mean over the first axis, which is NaN for a single sample.

    Pass the differences between two policies to get the error of a paired comparison.
    """
    if len(samples) < 2:
        unknown = np.full(np.shape(samples)[1:], np.nan)
        return unknown[()]  # this turns an array with no axes into a number, and leaves any other as it is
    return np.std(samples, axis=0, ddof=1) / len(samples) ** 0.5


def wilson_interval(rate: float, count: int) -> tuple[float, float]:
    """Return a 95% interval for a probability that was seen at this `rate` in `count` trials (Wilson, 1927)."""
    pull = Z_95**2 / count  # how strongly the centre is drawn from the rate towards ½
    centre = rate + pull / 2
    half_width = (pull * (rate * (1 - rate) + pull / 4)) ** 0.5
    low = (centre - half_width) / (1 + pull)
    high = (centre + half_width) / (1 + pull)
    return np.maximum(low, 0), np.minimum(high, 1)
