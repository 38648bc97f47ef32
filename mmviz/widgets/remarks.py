"""What several explorers have to say of their sets. Each gives a list, which is empty when there is nothing to say."""

import math
from collections.abc import Mapping

import numpy as np

from mmviz.bandits import example
from mmviz.confidence.double_ellipsoid import DoubleEllipsoid
from mmviz.confidence.plumbing.inputs import Array
from mmviz.widgets.explorer import State


def broken_assumptions(
    state: State, theta: Array | float | None = example.THETA, noise: float = example.SIGMA
) -> list[str]:
    """A warning for each of B and σ that is below the truth, given θ* or its norm. None means that neither is known."""
    if theta is None:
        return []
    norm, sigma, faults = np.linalg.norm(theta), getattr(state, "sigma", noise), []
    if norm > state.B * (1 + 1e-12):
        faults.append(f"‖θ*‖ = {norm:.3g} is above B = {state.B:.3g}")
    if sigma < noise * (1 - 1e-12):
        faults.append(f"σ = {sigma:.3g} is below the true noise level {noise:.3g}")
    return [f"{fault}: no method has a guarantee." for fault in faults]


def empty(is_empty: Mapping[str, bool], consequence: str = "There is no bound to give.") -> list[str]:
    names = " and ".join(name for name in is_empty if is_empty[name])
    causes = "B or σ is too small, the model is wrong, or we were unlucky."
    return [f"Empty: {names}. {consequence} {causes}"] if names else []


def untied(state: State) -> list[str]:
    is_tied = math.isclose(state.alpha, state.sigma**2 / state.c)
    return [] if is_tied else ["α is not σ²/c, so AMM need not beat OFUL. CMM still lies inside AMM."]


def unbounded(cmm: DoubleEllipsoid) -> list[str]:
    measured = f"the data measure {cmm.summary.rank} of the {cmm.dimension} directions"
    return [] if cmm.is_data_bounded else [f"The data ellipsoid is unbounded: {measured}, and only B limits the rest."]
