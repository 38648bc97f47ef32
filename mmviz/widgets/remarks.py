"""What several explorers have to say of their sets. Each gives a list, which is empty when there is nothing to say."""

import math
from collections.abc import Mapping

import numpy as np

from mmviz.bandits import example
from mmviz.confidence.double_ellipsoid import DoubleEllipsoid
from mmviz.confidence.plumbing.inputs import Array
from mmviz.widgets.explorer import State

ROUNDING = 1e-12
"""A relative difference that is too small to count, so that a B or a σ that equals the truth draws no warning."""


def broken_assumptions(
    state: State, theta: Array | float | None = example.THETA, noise: float = example.SIGMA
) -> list[str]:
    """Warn of each of B and σ that is below the truth. `theta` is θ* or its norm; None means that no truth is known."""
    if theta is None:
        return []
    norm = np.linalg.norm(theta)
    sigma = getattr(state, "sigma", noise)  # an explorer with no slider for σ assumes the true level
    faults = []
    if norm > state.B * (1 + ROUNDING):
        faults.append(f"‖θ*‖ = {norm:.3g} is above B = {state.B:.3g}")
    if sigma < noise * (1 - ROUNDING):
        faults.append(f"σ = {sigma:.3g} is below the true noise level {noise:.3g}")
    return [f"{fault}: no method has a guarantee." for fault in faults]


def empty(is_empty: Mapping[str, bool], consequence: str = "There is no bound to give.") -> list[str]:
    """Warn of the sets that are empty, in one message that names them and gives the `consequence` and the causes."""
    names = " and ".join(name for name in is_empty if is_empty[name])
    causes = "B or σ is too small, the model is wrong, or we were unlucky."
    return [f"Empty: {names}. {consequence} {causes}"] if names else []


def untied(state: State) -> list[str]:
    """Warn if α is not σ²/c, the only value at which AMM's set is proved to lie inside OFUL's."""
    is_tied = math.isclose(state.alpha, state.sigma**2 / state.c)
    return [] if is_tied else ["α is not σ²/c, so AMM need not beat OFUL. CMM still lies inside AMM."]


def unbounded(cmm: DoubleEllipsoid) -> list[str]:
    """Explain why the data ellipsoid has no ends, if the data have left some direction of θ unmeasured."""
    measured = f"the data measure {cmm.summary.rank} of the {cmm.dimension} directions"
    return [] if cmm.is_data_bounded else [f"The data ellipsoid is unbounded: {measured}, and only B limits the rest."]
