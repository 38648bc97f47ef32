"""Feature maps φ from actions (..., k) to features (..., d), with their Jacobians (..., d, k)."""

from __future__ import annotations

import itertools
import math
from collections.abc import Callable

import numpy as np
from numpy.typing import ArrayLike

from mmviz.confidence.numerics.arrays import central_differences
from mmviz.confidence.plumbing import inputs
from mmviz.confidence.plumbing.inputs import Array, Indices
from mmviz.confidence.plumbing.overrides import no_override_since


class FeatureMap:
    """A map from `action_size` numbers to `dimension` features. With one input, a flat (n,) array means n actions.

    A subclass sets those two numbers, and writes `__call__` from (n, k) to (n, d). It may write `jacobian` too, which
    is otherwise found numerically.

    Examples
    --------
    >>> phi = mv.Polynomial(1, degree=2)
    >>> phi([0.0, 0.5]).shape, phi.jacobian([0.0, 0.5]).shape
    ((2, 3), (2, 3, 1))
    """

    action_size: int
    dimension: int

    def __call__(self, actions: ArrayLike) -> Array:
        """φ(a), from actions (..., k) to features (..., d)."""
        return self._features(self._checked(actions))

    def jacobian(self, actions: ArrayLike) -> Array:
        """The derivative of the features in the action.

        Parameters
        ----------
        actions : array (..., k)

        Returns
        -------
        array (..., d, k)
            ∂φ/∂a at each action.
        """
        if no_override_since(self, "_jacobian", "__call__"):
            return self._jacobian(self._checked(actions))
        return central_differences(self, self._checked(actions), 1e-6)

    def _checked(self, actions: ArrayLike) -> Array:
        array = inputs.finite(actions, "actions")
        if self.action_size == 1 and array.ndim <= 1:
            array = array[..., None]
        if array.shape[-1:] != (self.action_size,):
            raise ValueError(f"actions must have shape (n, {self.action_size}), not {array.shape}")
        return array

    def _set_sizes(self, action_size: int, dimension: int) -> None:
        self.action_size, self.dimension = (
            inputs.whole(action_size, "action_size"),
            inputs.whole(dimension, "dimension"),
        )
        inputs.check_dimension(dimension, "the feature map")

    def __repr__(self) -> str:
        return f"<{type(self).__name__}: {self.action_size} -> {self.dimension}>"

    def _features(self, actions: Array) -> Array:
        raise NotImplementedError(f"{type(self).__name__} must define __call__")

    _jacobian = _features


def mapped_by(phi: Callable[[Array], ArrayLike] | None, actions: Array, name: str) -> ArrayLike:
    """φ of a copy of the actions. A plain function gets them flat if they are, and a `FeatureMap` always as rows."""
    if not callable(phi):
        raise TypeError(f"{name} must be a function of the actions, not {type(phi).__name__}")
    return phi(np.array(actions[:, None] if isinstance(phi, FeatureMap) and actions.ndim == 1 else actions))


class Identity(FeatureMap):
    """φ(a) = a.

    Parameters
    ----------
    action_size : int
        k, the number of coordinates of an action.

    Examples
    --------
    >>> mv.Identity(2)([[1, 2]])
    array([[1., 2.]])
    """

    def __init__(self, action_size: int) -> None:
        self._set_sizes(action_size, action_size)

    def _features(self, actions: Array) -> Array:
        return actions

    def _jacobian(self, actions: Array) -> Array:
        return np.broadcast_to(np.eye(self.dimension), (*actions.shape, self.dimension))


class Circle(FeatureMap):
    """φ(a) = (cos a, sin a), the course's running example.

    Examples
    --------
    >>> mv.Circle()([0.0])
    array([[1., 0.]])
    """

    action_size, dimension = 1, 2

    def _features(self, actions: Array) -> Array:
        return np.concatenate([np.cos(actions), np.sin(actions)], axis=-1)

    def _jacobian(self, actions: Array) -> Array:
        return np.stack([-np.sin(actions), np.cos(actions)], axis=-2)


class Polynomial(FeatureMap):
    """Every monomial up to `degree`, starting with the constant.

    Parameters
    ----------
    action_size : int
        k, the number of coordinates of an action.
    degree : int
        The largest total degree.

    Examples
    --------
    >>> mv.Polynomial(2, degree=2)([[2, 3]])
    array([[1., 2., 3., 4., 6., 9.]])
    """

    def __init__(self, action_size: int, degree: int) -> None:
        size, degree = inputs.whole(action_size, "action_size"), inputs.whole(degree, "degree", least=0)
        self._set_sizes(size, math.comb(size + degree, degree))
        monomials = (m for n in range(degree + 1) for m in itertools.combinations_with_replacement(range(size), n))
        # Each monomial's factors, padded with the index of a constant 1.
        self._factors = np.array([[*monomial, *[size] * (degree - len(monomial))] for monomial in monomials], dtype=int)

    def _features(self, actions: Array) -> Array:
        return self._product(actions, self._factors)

    def _jacobian(self, actions: Array) -> Array:
        jacobian = np.zeros((*actions.shape[:-1], self.dimension, self.action_size + 1))
        for place, factor in enumerate(self._factors.T):  # the product rule
            jacobian[..., np.arange(self.dimension), factor] += self._product(
                actions, np.delete(self._factors, place, 1)
            )
        return jacobian[..., :-1]

    def _product(self, actions: Array, factors: Indices) -> Array:
        ones = np.ones((*actions.shape[:-1], self.dimension))
        padded = np.concatenate([actions, ones[..., :1]], axis=-1)
        return math.prod((padded[..., factor] for factor in factors.T), start=ones)


class _RandomLayer(FeatureMap):
    _draw_offsets: Callable[[], Array]

    def __init__(self, action_size: int, dimension: int, length_scale: float = 1.0, seed: int = 0) -> None:
        self._set_sizes(action_size, dimension)
        self._rng = np.random.default_rng(inputs.whole(seed, "seed", least=0))
        self.weights = self._rng.normal(size=(dimension, action_size)) / inputs.positive(length_scale, "length_scale")
        self.offsets = self._draw_offsets()


class RandomFourier(_RandomLayer):
    """φ(a) = √(2/d)·cos(Wa + b), whose inner products approximate the RBF kernel of that `length_scale`.

    Parameters
    ----------
    action_size : int
        k, the number of coordinates of an action.
    dimension : int
        d, the number of features.
    length_scale : float
        The distance over which the features change: W ~ N(0, 1/`length_scale`²).
    seed : int
        Draws W and b.

    Examples
    --------
    >>> mv.RandomFourier(1, dimension=20, length_scale=0.2)([0.1, 0.5]).shape
    (2, 20)
    """

    def _draw_offsets(self) -> Array:
        return self._rng.uniform(0, 2 * np.pi, self.dimension)

    def _features(self, actions: Array) -> Array:
        return (2 / self.dimension) ** 0.5 * np.cos(actions @ self.weights.T + self.offsets)

    def _jacobian(self, actions: Array) -> Array:
        return (
            -((2 / self.dimension) ** 0.5) * np.sin(actions @ self.weights.T + self.offsets)[..., None] * self.weights
        )


class RandomNeural(_RandomLayer):
    """φ(a) = tanh(Wa + b)/√d, with W ~ N(0, 1/`length_scale`²) and b ~ N(0, 1), so that ‖φ‖ < 1.

    Parameters
    ----------
    action_size : int
        k, the number of coordinates of an action.
    dimension : int
        d, the number of features.
    length_scale : float
        The distance over which the features change.
    seed : int
        Draws W and b.

    Examples
    --------
    >>> mv.RandomNeural(3, dimension=20)(np.zeros((5, 3))).shape
    (5, 20)
    """

    def _draw_offsets(self) -> Array:
        return self._rng.normal(size=self.dimension)

    def _features(self, actions: Array) -> Array:
        return np.tanh(actions @ self.weights.T + self.offsets) / self.dimension**0.5

    def _jacobian(self, actions: Array) -> Array:
        slopes = 1 - np.tanh(actions @ self.weights.T + self.offsets) ** 2
        return slopes[..., None] * self.weights / self.dimension**0.5


class OwnFeatures(FeatureMap):
    """A user's function from (n, k) to (n, d), with its results checked. It sees only actions from `low` to `high`."""

    def __init__(self, function: Callable[[Array], ArrayLike], low: Array, high: Array) -> None:
        self._function, self._low, self._high = function, low, high
        # More rows than inputs, to tell a function of one action from a function of a batch.
        probe = np.tile(low, (low.size + 6, 1))
        self._set_sizes(low.size, self._features(probe).shape[-1])
        self.columns = inputs.labels_of(function(probe)) or ()

    def _features(self, actions: Array) -> Array:
        rows = actions.reshape(-1, actions.shape[-1]).clip(self._low, self._high)
        features = inputs.finite(mapped_by(self._function, rows, "features"), "the feature function's result")
        if features.ndim != 2 or len(features) != len(rows):
            raise ValueError(f"the feature function must map (n, k) to (n, d), but {rows.shape} gave {features.shape}")
        return features.reshape(*actions.shape[:-1], features.shape[1])

    def _jacobian(self, actions: Array) -> Array:
        own = self._function
        if not (isinstance(own, FeatureMap) and no_override_since(own, "jacobian", "__call__")):
            return central_differences(self._features, actions, 1e-6 * (self._high - self._low))
        jacobian = inputs.finite(own.jacobian(actions.reshape(-1, self.action_size).copy()), "the result of jacobian")
        if jacobian.shape[1:] != (self.dimension, self.action_size):
            raise ValueError(
                f"jacobian must return shape (n, {self.dimension}, {self.action_size}), not {jacobian.shape}"
            )
        return jacobian.reshape(*actions.shape[:-1], *jacobian.shape[1:])
