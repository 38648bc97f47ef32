"""Means over repeats, with their errors."""

import numpy as np

from mmviz.confidence.plumbing.inputs import Array


def standard_error(samples: Array) -> Array:
    """Of the mean over the first axis; NaN for a single sample. Pass differences to get a paired error."""
    if len(samples) < 2:
        return np.full(np.shape(samples)[1:], np.nan)[()]
    return np.std(samples, axis=0, ddof=1) / len(samples) ** 0.5


def wilson_interval(rate: float, count: int) -> tuple[float, float]:
    """A 95% interval for a probability that was seen at this `rate` in `count` trials (Wilson, 1927)."""
    prior = 1.959964**2 / count
    middle, reach = rate + prior / 2, (prior * (rate * (1 - rate) + prior / 4)) ** 0.5
    return np.maximum(middle - reach, 0) / (1 + prior), np.minimum((middle + reach) / (1 + prior), 1)
