"""Kernel bands beside a Gaussian-process posterior, and their running intersection over the rounds."""

from collections.abc import Sequence
from functools import lru_cache
from statistics import NormalDist
from typing import NamedTuple

import numpy as np

from mmviz.bandits.progress import Steps
from mmviz.bandits.replay import FixedDesign, first_contradiction, running_intersection
from mmviz.confidence.kernels import Embedding, Kernel
from mmviz.confidence.methods import CMM, OFUL, Method
from mmviz.confidence.plumbing.inputs import Array
from mmviz.confidence.summary import Summary
from mmviz.plots.sets import bands_of
from mmviz.plots.study import Study

GP = "GP posterior"
RUNNING = "running intersection"
ALWAYS_RESOLVED = 1e-3
"""Double precision resolves any σ/B above this, with the explorer's kernels and up to its most rounds."""


class Embedded(NamedTuple):
    """A study in the kernel's feature space, where the linear sets give the kernel's bounds."""

    summary: Summary
    queries: Array

    def band(self, method: Method) -> Array:
        """LCBs and UCBs at the queries, (2, n); NaN for an empty set."""
        region = method.confidence_set(self.summary, None)
        return np.array(bands_of({"only": region}, self.queries)["only"])


def embed(study: Study, kernel: Kernel, method: CMM) -> Embedded:
    """Put a study into the kernel's feature space, finely enough for the method's σ and B."""
    return _embed(study, kernel, min(method.sigma / method.B, ALWAYS_RESOLVED))


@lru_cache(maxsize=1)  # the O(t³) step, which σ, B and δ leave alone
def _embed(study: Study, kernel: Kernel, sigma_over_B: float) -> Embedded:
    embedding = Embedding(kernel, study.features, sigma_over_B)
    return Embedded(embedding.summary(study.rewards), embedding(study.queries))


def three_bands(embedded: Embedded, method: CMM) -> dict[str, Array]:
    """CMM's band, OFUL's at α = σ²/c, and the pointwise 1 − δ band of the Gaussian process with covariance c·k."""
    oful = OFUL(method.sigma, method.B, method.delta, method.regulariser(1)).confidence_set(embedded.summary, None)
    lower, upper = oful.interval(embedded.queries)
    # OFUL's band is the posterior mean, give or take R/σ posterior standard deviations.
    mean = (lower + upper) / 2
    deviation = (upper - lower) / 2 * method.sigma / oful.radius
    reach = -NormalDist().inv_cdf(method.delta / 2) * deviation
    return {"CMM": embedded.band(method), "OFUL": np.array([lower, upper]), GP: np.array([mean - reach, mean + reach])}


class History(NamedTuple):
    """CMM's band after each of several rounds, from which to take the running intersection."""

    rounds: Array
    """Rising, (m,)."""
    bands: Array
    """The band after each of those rounds, (m, 2, n)."""
    textbook: Array
    """Likewise, the band that is the floor of the running intersection."""

    def ending(self, last: "History") -> "History":
        """These rounds up to that of `last`, which takes the place of the rest."""
        earlier = self.rounds < last.rounds[0]
        return History(*(np.concatenate([own[earlier], end]) for own, end in zip(self, last, strict=True)))

    def intersections(self) -> Array:
        """The best LCBs and UCBs so far, (m, 2, n); NaN in a round in which no function fits them."""
        return running_intersection(self.bands.swapaxes(0, 1), self.textbook.swapaxes(0, 1)).swapaxes(0, 1)

    def warnings(self) -> list[str]:
        """Say from which round no one curve lies within all the bands so far, if there is such a round."""
        first = first_contradiction(self.rounds, self.bands.swapaxes(0, 1))
        if first is None:
            return []
        return [f"CMM's bands contradict each other from t = {first:,}. An assumption fails, or we were unlucky."]


def history(study: Study, kernel: Kernel, method: CMM, rounds: Sequence[int]) -> Steps[History]:
    """Fit the study's first t rounds, for each t in `rounds`."""
    fixed_design = FixedDesign(method.sigma, method.B, method.delta)
    bands = []
    textbook = []
    for t in rounds:
        embedded = embed(study if t == len(study) else study.first(t), kernel, method)
        bands.append(embedded.band(method))
        textbook.append(embedded.band(fixed_design))
        yield len(bands) / len(rounds)
    return History(np.array(rounds), np.array(bands), np.array(textbook))
