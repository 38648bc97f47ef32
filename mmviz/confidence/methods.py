"""The three methods: frozen settings whose `fit` turns rounds into a confidence set."""

from __future__ import annotations

import copy
import inspect
from dataclasses import dataclass, field, fields
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from mmviz.confidence.double_ellipsoid import DoubleEllipsoid
from mmviz.confidence.kernels import Kernel, Stationary
from mmviz.confidence.mixtures import AdaptiveMixture, Mixture, PriorMixture, StandardMixture
from mmviz.confidence.numerics.short_cuts import live_set
from mmviz.confidence.plumbing import inputs
from mmviz.confidence.plumbing.inputs import Array, Labels
from mmviz.confidence.plumbing.learner import InKernelSpace, fit_set
from mmviz.confidence.plumbing.overrides import inherits
from mmviz.confidence.plumbing.own_settings import described, own_settings
from mmviz.confidence.sets import ConfidenceSet, RidgeEllipsoid, single_ellipsoid
from mmviz.confidence.summary import Summary, confidence_term

STANDARD = StandardMixture()
NEGLIGIBLE_SHARE = 1e-5  # of σ


@dataclass(frozen=True, repr=False)
class Method:
    """The base of the methods. A subclass writes `confidence_set`, and also `start` and `update` if it needs a state.

    `fit`, agents, plots and explorers all go through those three. A class that says `vectorised = True` promises that
    its own versions of them take a batch of runs along a first axis, and `simulate` then plays its repeats in lock
    step. A method with its own `fit` works too, and need not inherit from this; it is fitted afresh in every round.
    One method may serve several agents, so keep what it learns in the state, and not on `self`.

    A method's sets hold θ* in every round at once, with probability at least 1 − δ. That needs rewards r = φᵀθ* + ε,
    and settings that are true and were chosen before seeing the data; only AMM's α may be chosen after.

    Parameters
    ----------
    sigma : float
        The noise level σ: given the past, each reward's noise is σ-sub-Gaussian. For Gaussian noise it is the standard
        deviation, and for rewards in a known range, half of that range will do.
    B : float
        A bound on ‖θ*‖, the length of the true parameter. With a `kernel`, a bound on the reward function's norm.
    delta : float
        The probability δ that the set misses θ* in any round, between 0 and 1.
    kernel : callable, optional
        A kernel such as `RBF`. Features and queries are then points, and the defaults take d as 1.

    Examples
    --------
    >>> isinstance(mv.CMM(sigma=0.1, B=2.0, delta=0.01), mv.Method)
    True
    """

    sigma: float
    B: float
    delta: float
    kernel: Kernel | None = field(default=None, kw_only=True)
    _is_a_method = True  # learner.py tests for this, since it cannot import a module that imports it

    def __post_init__(self) -> None:
        if self.kernel is not None and (not callable(self.kernel) or isinstance(self.kernel, type)):
            raise TypeError(f"kernel must be a function such as mmviz.RBF(0.5), not {self.kernel!r:.60}")
        inputs.set_fields(
            self,
            sigma=inputs.positive(self.sigma, "sigma"),
            B=inputs.positive(self.B, "B"),
            delta=inputs.probability(self.delta, "delta"),
            kernel=copy.deepcopy(self.kernel),  # scikit-learn's can be changed afterwards
        )

    def __repr__(self) -> str:
        # As a dataclass would write it, and with the settings of a subclass that has an __init__ instead.
        shown = {one.name: getattr(self, one.name) for one in fields(self) if one.repr}
        shown |= own_settings(self, besides=shown)
        return f"{type(self).__qualname__}({', '.join(f'{name}={value!r}' for name, value in shown.items())})"

    def fit(self, features: ArrayLike, rewards: ArrayLike) -> ConfidenceSet:
        """The confidence set after these rounds.

        Parameters
        ----------
        features : array_like, shape (t, d)
            The features of the action played in each round, in order. With no data, pass shape (0, d).
        rewards : array_like, shape (t,)
            The reward of each round. If both are pandas objects, their row labels must agree.

        Returns
        -------
        ConfidenceSet
            The θ that are still plausible. Ask it for `ucb`, `lcb` or `interval`.

        Examples
        --------
        >>> region = mv.CMM(sigma=0.1, B=2.0, delta=0.01).fit([[1, 0], [0, 1]], [0.5, -0.2])
        >>> region.contains([0.5, -0.2])
        True
        """
        # Name the object whose `start`, `update` and `confidence_set` are to be run. Left to choose, `fit_set` would
        # call a subclass's own `fit`, which may be what has just called this one.
        incremental = self if self.kernel is None else InKernelSpace(self)
        return fit_set(self, features, rewards, incremental)

    def start(self, dimension: int, batch: tuple[int, ...]) -> Any:
        """The state before any round: whatever `confidence_set` needs beyond the `Summary`.

        Parameters
        ----------
        dimension : int
            d.
        batch : tuple of int
            The shape of the batch of runs. It is () unless the class is `vectorised`.

        Returns
        -------
        object
            By default, None.

        Examples
        --------
        >>> mv.CMM(sigma=0.1, B=2.0, delta=0.01).start(3, ()) is None
        True
        """
        return None

    def update(self, state: Any, features: Array, rewards: Array) -> Any:
        """The state after some more rounds. It must not depend on how the rounds are split between calls.

        Parameters
        ----------
        state : object
            From `start`, or from the last `update`. Leave it as it is, so that a refused update changes nothing.
        features, rewards : ndarray, shapes (n, d) and (n,)
            The next rounds in order, as finite floats.

        Returns
        -------
        object

        Examples
        --------
        >>> method = mv.Combined(sigma=0.1, B=2.0, delta=0.01)
        >>> state = method.update(method.start(2, ()), np.eye(2), np.array([0.5, -0.2]))
        """
        return state

    def confidence_set(self, summary: Summary, state: Any) -> ConfidenceSet:
        """The set after the rounds so far.

        Parameters
        ----------
        summary : Summary
            Of all those rounds. With a `kernel`, it is in the kernel's feature space.
        state : object
            From the last `update`.

        Returns
        -------
        ConfidenceSet
            Such as an `Ellipsoid`, or anything with `ucb`; or a `DoubleEllipsoid`, which can also hold a batch.

        Examples
        --------
        >>> summary = mv.Summary.of([[1, 0], [0, 1]], [0.5, -0.2])
        >>> mv.CMM(sigma=0.1, B=2.0, delta=0.01).confidence_set(summary, None).ucb([1, 0]).round(2)
        np.float64(0.95)
        """
        raise NotImplementedError(f"{type(self).__name__} must define confidence_set, or else fit")

    def settings(self, dimension: int) -> dict[str, Any]:
        """Every setting in force, defaults included, for labelling results.

        Parameters
        ----------
        dimension : int
            d, on which the defaults depend.

        Returns
        -------
        dict
            The method's name under "method", and each setting under its own name. A subclass's settings are its
            dataclass fields, or the arguments of its `__init__` that it keeps under the same names.

        Examples
        --------
        >>> mv.CMM(sigma=0.1, B=2.0, delta=0.01).settings(2)
        {'method': 'CMM', 'sigma': 0.1, 'B': 2.0, 'delta': 0.01, 'c': 2.0}
        """
        inputs.whole(dimension, "dimension")
        shared = {"method": type(self).__name__, "sigma": self.sigma, "B": self.B, "delta": self.delta}
        if self.kernel:
            shared["kernel"] = repr(self.kernel)
        # A class that defines `settings` reports its own fields, with their defaults worked out. Add only the others.
        reporting_classes = [kind for kind in type(self).__mro__ if "settings" in vars(kind)]
        reported_fields = [name for kind in reporting_classes for name in inspect.get_annotations(kind)]
        return shared | own_settings(self, besides=reported_fields)

    def default_c(self, dimension: int) -> float:
        """The default c = B²/d, which makes results independent of the reward's unit.

        Parameters
        ----------
        dimension : int
            d. With a kernel it is taken as 1, because c must not depend on t.

        Returns
        -------
        float

        Examples
        --------
        >>> mv.CMM(sigma=0.1, B=2.0, delta=0.01).default_c(8)
        0.5
        """
        return self.B**2 / (inputs.whole(dimension, "dimension") if self.kernel is None else 1)

    def regulariser(self, dimension: int) -> float:
        """The α in force: the one given, or else σ²/c.

        Parameters
        ----------
        dimension : int
            d, on which the default c depends.

        Returns
        -------
        float

        Examples
        --------
        >>> mv.AMM(sigma=0.5, B=2.0, delta=0.01).regulariser(8)
        0.5
        """
        return self.sigma**2 / self._scale(dimension)

    def _scale(self, dimension: int) -> float:
        """Return the scale c that α = σ²/c refers to."""
        return self.default_c(dimension)

    @property
    def _negligible(self) -> float:
        """The size of an error in Φ that moves no prediction by a noticeable share of σ.

        The summary uses its slower and more accurate factorisation only where rounding could exceed this.
        """
        return NEGLIGIBLE_SHARE * self.sigma / self.B

    @property
    def _is_stateless(self) -> bool:
        """Whether the method keeps no state, because nothing has overridden `start` or `update`."""
        return inherits(self, Method, "start", "update")

    def _labels(self, features: Any, rewards: Any) -> Labels:
        """Return the names that the features must have, if a setting such as a length scale came with names."""
        return self.kernel._columns if isinstance(self.kernel, Stationary) else None


@dataclass(frozen=True, repr=False)
class _Regularised(Method):
    """The base of AMM and OFUL, which both have a regulariser α that the user may give."""

    alpha: float | None = None

    def __post_init__(self) -> None:
        super().__post_init__()
        inputs.set_fields(self, alpha=None if self.alpha is None else inputs.variance(self.alpha, "alpha"))

    def regulariser(self, dimension: int) -> float:
        return self.alpha or super().regulariser(dimension)

    def settings(self, dimension: int) -> dict[str, Any]:
        return super().settings(dimension) | {"alpha": self.regulariser(dimension)}


@dataclass(frozen=True, repr=False)
class _MixtureMethod(Method):
    """The base of CMM and AMM, which both get their radius R_MM from a mixture."""

    c: float | None = None
    mixture: Mixture | None = field(default=None, kw_only=True)

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.c is not None:
            inputs.set_fields(self, c=inputs.variance(self.c, "c"))
        if self.mixture is not None and not isinstance(self.mixture, Mixture):
            raise TypeError(f"mixture must be a mixture such as mmviz.ScaleMixture(), not {self.mixture!r:.60}")
        if self.mixture is not None and self.c is not None:
            raise ValueError("give c or mixture, not both: c is short for mixture=StandardMixture(c)")
        if self.kernel is not None and isinstance(self.mixture, PriorMixture):
            raise ValueError("mixture cannot be a PriorMixture with a kernel, which has no finite θ")

    @property
    def _mixing(self) -> Mixture:
        """The mixture in force. The standard one is given `c` along with the rounds."""
        return STANDARD if self.mixture is None else self.mixture

    def settings(self, dimension: int) -> dict[str, Any]:
        is_standard = type(self._mixing) is StandardMixture
        own = {"c": self._scale(dimension)} if is_standard else {"mixture": described(self.mixture)}
        return super().settings(dimension) | own

    def start(self, dimension: int, batch: tuple[int, ...]) -> Any:
        return self._mixing.start(dimension, batch)

    def update(self, state: Any, features: Array, rewards: Array) -> Any:
        return self._mixing.update(state, features, rewards, self.sigma)

    def _terms(self, summary: Summary, state: Any) -> dict[str, Any]:
        """Return the three terms of R_MM² by name: the misfit, the complexity and the confidence."""
        c = self.c or self.default_c(summary.dimension)
        misfit, complexity = self._mixing._floored_terms(summary, state, self.sigma, c, self.delta)
        if self.mixture and not np.isfinite(misfit + complexity).all():
            raise ValueError(f"{type(self.mixture).__name__}.terms must be finite, but gave {misfit} and {complexity}")
        return {"misfit": misfit, "complexity": complexity, "confidence": confidence_term(self.sigma, self.delta)}

    @property
    def _is_stateless(self) -> bool:
        """Whether neither the method nor its mixture keeps a state."""
        return inherits(self, _MixtureMethod, "start", "update") and inherits(self._mixing, Mixture, "start", "update")

    def _labels(self, features: Any, rewards: Any) -> Labels:
        """Return the names that the features must have, from the mixture or else from the kernel."""
        return self._mixing._expected_labels(features, rewards) or super()._labels(features, rewards)

    def _scale(self, dimension: int) -> float:
        """Return the c that the method or its mixture was given, or else the default."""
        c = self.mixture.c if isinstance(self.mixture, (StandardMixture, AdaptiveMixture)) else self.c
        return c or self.default_c(dimension)


@dataclass(frozen=True, repr=False)
class CMM(_MixtureMethod):
    """The double ellipsoid ‖Φθ−r‖ ≤ R_MM and ‖θ‖ ≤ B, with exact bounds. It lies inside AMM's set for every α.

    Choose every setting before seeing the data.

    Parameters
    ----------
    sigma : float
        The noise level σ: given the past, each reward's noise is σ-sub-Gaussian. For Gaussian noise it is the standard
        deviation, and for rewards in a known range, half of that range will do.
    B : float
        A bound on ‖θ*‖, the length of the true parameter. With a `kernel`, a bound on the reward function's norm.
    delta : float
        The probability δ that the set misses θ* in any round, between 0 and 1.
    c : float, optional
        The scale of the standard mixture, which predicts with θ ~ N(0, cI). The default is B²/d.
    mixture : optional
        Another mixture in place of `c`, such as `ScaleMixture` or `PriorMixture`.
    kernel : callable, optional
        A kernel such as `RBF`. Features and queries are then points, and the defaults take d as 1.

    Examples
    --------
    >>> region = mv.CMM(sigma=0.1, B=2.0, delta=0.01).fit([[1, 0], [0, 1]], [0.5, -0.2])
    >>> np.round(region.interval([1, 0]), 2)
    array([0.05, 0.95])
    """

    vectorised = True
    # These two only save time, and are read in `plumbing/learner.py`.
    _ignores_count = True  # the set does not read `summary.count`, so the sets of many rounds can form one batch
    _short_cut = staticmethod(live_set)  # an agent calls this in each round, in place of `confidence_set`

    def enclosing(self, alpha: float | None = None) -> AMM:
        """AMM with the same settings, whose set holds this one's.

        Parameters
        ----------
        alpha : float, optional
            AMM's regulariser α. The default is σ²/c.

        Returns
        -------
        AMM

        Examples
        --------
        >>> mv.CMM(sigma=0.1, B=2.0, delta=0.01).enclosing(0.5).alpha
        0.5
        """
        return AMM(self.sigma, self.B, self.delta, self.c, alpha, mixture=self.mixture, kernel=self.kernel)

    def confidence_set(self, summary: Summary, state: Any) -> DoubleEllipsoid:
        summary._factorised()  # the set needs it anyway, and the terms are then taken from it too
        return DoubleEllipsoid(summary, self._terms(summary, state), self.B)


@dataclass(frozen=True, repr=False)
class AMM(_Regularised, _MixtureMethod):
    """The single ellipsoid ‖θ − θ̂_α‖ ≤ R_AMM in the norm of V + αI, whose bounds have a closed form.

    R_AMM² = R_MM² + αB² − min_θ(‖Φθ−r‖² + α‖θ‖²). Choose every setting but `alpha` before seeing the data.

    Parameters
    ----------
    sigma : float
        The noise level σ: given the past, each reward's noise is σ-sub-Gaussian. For Gaussian noise it is the standard
        deviation, and for rewards in a known range, half of that range will do.
    B : float
        A bound on ‖θ*‖, the length of the true parameter. With a `kernel`, a bound on the reward function's norm.
    delta : float
        The probability δ that the set misses θ* in any round, between 0 and 1.
    c : float, optional
        The scale of the standard mixture, which predicts with θ ~ N(0, cI). The default is B²/d.
    alpha : float, optional
        The regulariser α. The default is σ²/c, where the standard mixture's set is never empty and lies inside OFUL's.
    mixture : optional
        Another mixture in place of `c`, such as `ScaleMixture` or `PriorMixture`.
    kernel : callable, optional
        A kernel such as `RBF`. Features and queries are then points, and the defaults take d as 1.

    Examples
    --------
    >>> region = mv.AMM(sigma=0.1, B=2.0, delta=0.01).fit([[1, 0], [0, 1]], [0.5, -0.2])
    >>> np.round(region.interval([1, 0]), 2)
    array([0.03, 0.96])
    """

    vectorised = True
    _ignores_count = True

    def confidence_set(self, summary: Summary, state: Any) -> RidgeEllipsoid:
        return single_ellipsoid(summary, self._terms(summary, state), self.B, self.regulariser(summary.dimension))


@dataclass(frozen=True, repr=False)
class OFUL(_Regularised):
    """The ellipsoid of Abbasi-Yadkori, Pál and Szepesvári (2011): R = σ√(ln det(I+V/α) + 2 ln(1/δ)) + √α·B.

    Of the `terms` of R², "cross" is the one that AMM does without. Choose every setting before seeing the data.

    Parameters
    ----------
    sigma : float
        The noise level σ: given the past, each reward's noise is σ-sub-Gaussian. For Gaussian noise it is the standard
        deviation, and for rewards in a known range, half of that range will do.
    B : float
        A bound on ‖θ*‖, the length of the true parameter. With a `kernel`, a bound on the reward function's norm.
    delta : float
        The probability δ that the set misses θ* in any round, between 0 and 1.
    alpha : float, optional
        The regulariser α. The default is σ²d/B².
    kernel : callable, optional
        A kernel such as `RBF`. Features and queries are then points, and the defaults take d as 1.

    Examples
    --------
    >>> region = mv.OFUL(sigma=0.1, B=2.0, delta=0.01).fit([[1, 0], [0, 1]], [0.5, -0.2])
    >>> np.round(region.interval([1, 0]), 2)
    array([-0.09,  1.08])
    """

    vectorised = True
    _ignores_count = True

    def confidence_set(self, summary: Summary, state: Any) -> RidgeEllipsoid:
        alpha = self.regulariser(summary.dimension)
        ridge = summary.ridge(alpha)
        complexity = self.sigma**2 * ridge.log_det
        confidence = confidence_term(self.sigma, self.delta)
        norm = alpha * self.B**2
        noise = complexity + confidence
        cross = 2 * (noise * norm) ** 0.5
        terms = {"complexity": complexity, "confidence": confidence, "norm": norm, "cross": cross}
        return RidgeEllipsoid(summary, noise + norm + cross, terms, alpha, ridge)


def scale_of(method: Method, dimension: int) -> float:
    """Return the scale c that the method's default α = σ²/c refers to."""
    return method._scale(dimension)


def mixture_of(method: CMM | AMM) -> Mixture:
    """Return the mixture that the method bets with, which is the standard one if it was given none."""
    return method._mixing


def never_empty_method(method: Method, dimension: int) -> AMM:
    """Return AMM with the standard mixture at α = σ²/c, which a policy can play by while this method's set is empty."""
    return AMM(method.sigma, method.B, method.delta, c=scale_of(method, dimension), kernel=method.kernel)


def ucb_methods(sigma: float, B: float, delta: float, c: float, alpha: float | None = None) -> dict[str, Method]:
    """Return CMM, AMM and OFUL by name, for comparing them. The last two share one α, by default σ²/c."""
    cmm = CMM(sigma, B, delta, c)
    alpha = sigma**2 / c if alpha is None else alpha
    return {"CMM": cmm, "AMM": cmm.enclosing(alpha), "OFUL": OFUL(sigma, B, delta, alpha)}
