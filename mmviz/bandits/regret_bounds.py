"""Which methods have regret bounds, and the worst-case bound of CMM-UCB and AMM-UCB."""

from __future__ import annotations

import math
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from mmviz.confidence.bernstein import Bernstein
from mmviz.confidence.combined import Combined
from mmviz.confidence.methods import AMM, CMM, OFUL, Method, mixture_of, scale_of
from mmviz.confidence.mixtures import AdaptiveMixture, PriorMixture, ScaleMixture, StandardMixture
from mmviz.confidence.plumbing import inputs
from mmviz.confidence.plumbing.inputs import Array
from mmviz.confidence.plumbing.overrides import is_vectorised

PROVED = {CMM, AMM, OFUL, Combined, Bernstein, StandardMixture, ScaleMixture, PriorMixture, AdaptiveMixture, type(None)}
"""The methods and mixtures that the theorems are about, with the type of None for a method that has no mixture.

Only these exact classes count, because a subclass may have changed anything.
"""


def has_proof(method: Any) -> bool:
    """Return whether the method and its mixture are built in and unchanged, so that the regret theorems apply."""
    mixture = getattr(method, "mixture", None)
    is_built_in = type(method) in PROVED and type(mixture) in PROVED
    # Every built-in is vectorised, so this test fails only if a user has replaced a step on the instance itself.
    return is_built_in and is_vectorised(method)


def covering_ellipsoid(method: Any, dimension: int) -> AMM | None:
    """Return the AMM method whose sets contain this method's and to which `worst_case_regret` applies, or None.

    The worst-case proof is for AMM with the standard mixture at α = σ²/c, and carries over to any smaller set.
    """
    if not has_proof(method) or method.kernel is not None:
        return None
    amm = method.enclosing() if hasattr(method, "enclosing") else method
    if not isinstance(amm, AMM) or type(mixture_of(amm)) is not StandardMixture:
        return None
    standard_alpha = amm.sigma**2 / scale_of(amm, dimension)
    return amm if math.isclose(amm.regulariser(dimension), standard_alpha) else None


def worst_case_regret(method: Method, rounds: ArrayLike, dimension: int, L: float, C: float) -> Array:
    """The bound 2·max{C, σ√(G + B²/c + 2 ln(1/δ))}·√(TG/ln 2) on LinUCB's regret, with G = d ln(1 + cL²T/σ²d).

    It holds while θ* is in every set and the largest UCB is found exactly.

    Parameters
    ----------
    method : CMM, AMM, Combined or Bernstein
        With the standard mixture, and for AMM at α = σ²/c. For the last two, δ is the share of their CMM part.
    rounds : int or array
        The horizon T.
    dimension : int
        d.
    L, C : float
        Bounds on ‖φ(a)‖ and on |φ(a)ᵀθ*|, over all actions.

    Returns
    -------
    float or array
        The bound for each T.

    Examples
    --------
    >>> round(mv.worst_case_regret(mv.CMM(0.1, 1.0, 0.01), rounds=10_000, dimension=2, L=1, C=1))
    1198
    """
    d = inputs.whole(dimension, "dimension")
    T = inputs.finite(rounds, "rounds")
    amm = covering_ellipsoid(method, d)
    if amm is None:
        raise ValueError(
            f"method must be Combined, Bernstein, or CMM or AMM with the standard mixture at alpha = sigma²/c, "
            f"not {method}"
        )
    for name, value in [("rounds", T), ("L", inputs.scalar(L, "L")), ("C", inputs.scalar(C, "C"))]:
        if np.any(value < 0):
            raise ValueError(f"{name} must not be negative")
    sigma = amm.sigma
    c = scale_of(amm, d)
    gain = d * np.log1p(c * L**2 * T / (sigma**2 * d))  # G, which bounds the information gain
    radius = sigma * np.sqrt(gain + amm.B**2 / c - 2 * math.log(amm.delta))
    return 2 * np.maximum(C, radius) * np.sqrt(T * gain / math.log(2))
