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

DIFFERENCE_STEP = 1e-6  # of a numerical derivative; in a box, as a share of its extent
EXTRA_TRIAL_ROWS = 6  # any number will do that makes a batch of actions unlike a single action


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
        # A subclass with its own `__call__` computes other features, which the inherited formula does not fit.
        if no_override_since(self, "_jacobian", "__call__"):
            return self._jacobian(self._checked(actions))
        return central_differences(self, self._checked(actions), DIFFERENCE_STEP)

    def _checked(self, actions: ArrayLike) -> Array:
        """Return the actions as a finite array (..., k), or raise an error that says what is wrong with them."""
        array = inputs.finite(actions, "actions")
        if self.action_size == 1 and array.ndim <= 1:
            array = array[..., None]
        if array.shape[-1:] != (self.action_size,):
            raise ValueError(f"actions must have shape (n, {self.action_size}), not {array.shape}")
        return array

    def _set_sizes(self, action_size: int, dimension: int) -> None:
        """Check and keep k and d."""
        self.action_size = inputs.whole(action_size, "action_size")
        self.dimension = inputs.whole(dimension, "dimension")
        inputs.check_dimension(dimension, "the feature map")

    def __repr__(self) -> str:
        """Show the kind of map, and its k and d."""
        return f"<{type(self).__name__}: {self.action_size} -> {self.dimension}>"

    def _features(self, actions: Array) -> Array:
        """Compute φ(a) for actions that are already checked. Each built-in map defines this."""
        raise NotImplementedError(f"{type(self).__name__} must define __call__")

    def _jacobian(self, actions: Array) -> Array:
        """Compute ∂φ/∂a by a formula, for actions that are already checked. Each built-in map defines this."""
        raise NotImplementedError(f"{type(self).__name__} must define __call__")


def mapped_by(phi: Callable[[Array], ArrayLike] | None, actions: Array, name: str) -> ArrayLike:
    """Call a user's function φ on a copy of the actions, so that it cannot change them. `name` is for errors.

    A plain function gets flat actions as they are, and a `FeatureMap` always gets rows.
    """
    if not callable(phi):
        raise TypeError(f"{name} must be a function of the actions, not {type(phi).__name__}")
    if isinstance(phi, FeatureMap) and actions.ndim == 1:
        actions = actions[:, None]
    return phi(np.array(actions))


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
        """Give the map as many features as an action has coordinates."""
        self._set_sizes(action_size, action_size)

    def _features(self, actions: Array) -> Array:
        """Return the actions themselves."""
        return actions

    def _jacobian(self, actions: Array) -> Array:
        """Return the identity matrix for each action."""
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
        """Return (cos a, sin a) for each action."""
        return np.concatenate([np.cos(actions), np.sin(actions)], axis=-1)

    def _jacobian(self, actions: Array) -> Array:
        """Return the column (−sin a, cos a) for each action."""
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
        """List the monomials, in order of their total degree."""
        size = inputs.whole(action_size, "action_size")
        degree = inputs.whole(degree, "degree", least=0)
        self._set_sizes(size, math.comb(size + degree, degree))
        # A monomial is a row of `degree` coordinates to multiply. The index `size` stands for a constant 1.
        factors = []
        for power in range(degree + 1):
            padding = [size] * (degree - power)
            for coordinates in itertools.combinations_with_replacement(range(size), power):
                factors.append([*coordinates, *padding])
        self._factors = np.array(factors, dtype=int)

    def _features(self, actions: Array) -> Array:
        """Return the value of every monomial at each action."""
        return self._product(actions, self._factors)

    def _jacobian(self, actions: Array) -> Array:
        """Differentiate every monomial by the product rule: each factor adds the product of the others."""
        jacobian = np.zeros((*actions.shape[:-1], self.dimension, self.action_size + 1))
        monomials = np.arange(self.dimension)
        for place, coordinates in enumerate(self._factors.T):
            other_factors = np.delete(self._factors, place, axis=1)
            jacobian[..., monomials, coordinates] += self._product(actions, other_factors)
        return jacobian[..., :-1]  # the last column belongs to the constant 1

    def _product(self, actions: Array, factors: Indices) -> Array:
        """Multiply together the coordinates that each row of `factors` names, where the index k means 1."""
        ones = np.ones((*actions.shape[:-1], self.dimension))
        padded = np.concatenate([actions, ones[..., :1]], axis=-1)
        return math.prod((padded[..., factor] for factor in factors.T), start=ones)


class _RandomLayer(FeatureMap):
    """The base of the maps that apply a fixed function to Wa + b, with random `weights` W and `offsets` b."""

    _draw_offsets: Callable[[], Array]

    def __init__(self, action_size: int, dimension: int, length_scale: float = 1.0, seed: int = 0) -> None:
        """Draw W from N(0, 1/`length_scale`²), and b as the subclass says."""
        self._set_sizes(action_size, dimension)
        self._rng = np.random.default_rng(inputs.whole(seed, "seed", least=0))
        length_scale = inputs.positive(length_scale, "length_scale")
        self.weights = self._rng.normal(size=(dimension, action_size)) / length_scale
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
        """Draw the phases b evenly from a whole turn."""
        return self._rng.uniform(0, 2 * np.pi, self.dimension)

    def _features(self, actions: Array) -> Array:
        """Return √(2/d)·cos(Wa + b) for each action."""
        return (2 / self.dimension) ** 0.5 * np.cos(actions @ self.weights.T + self.offsets)

    def _jacobian(self, actions: Array) -> Array:
        """Return −√(2/d)·sin(Wa + b) times the rows of W, by the chain rule."""
        amplitude = (2 / self.dimension) ** 0.5
        slopes = -amplitude * np.sin(actions @ self.weights.T + self.offsets)
        return slopes[..., None] * self.weights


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
        """Draw the biases b from N(0, 1)."""
        return self._rng.normal(size=self.dimension)

    def _features(self, actions: Array) -> Array:
        """Return tanh(Wa + b)/√d for each action."""
        return np.tanh(actions @ self.weights.T + self.offsets) / self.dimension**0.5

    def _jacobian(self, actions: Array) -> Array:
        """Return (1 − tanh²(Wa + b))/√d times the rows of W, by the chain rule."""
        slopes = 1 - np.tanh(actions @ self.weights.T + self.offsets) ** 2
        return slopes[..., None] * self.weights / self.dimension**0.5


class OwnFeatures(FeatureMap):
    """A wrapper that lets a `Box` use a user's function from (n, k) to (n, d) as a `FeatureMap`.

    It checks the function's results, and never calls it outside the box from `low` to `high`.
    """

    def __init__(self, function: Callable[[Array], ArrayLike], low: Array, high: Array) -> None:
        """Try the function at the box's lowest corner, to learn d and any names of the features."""
        self._function = function
        self._low = low
        self._high = high
        # More rows than inputs, to tell a function of one action from a function of a batch.
        probe = np.tile(low, (low.size + EXTRA_TRIAL_ROWS, 1))
        self._set_sizes(low.size, self._features(probe).shape[-1])
        self.columns = inputs.labels_of(function(probe)) or ()

    def _features(self, actions: Array) -> Array:
        """Call the function on the actions as rows, clipped to the box, and check what it returns."""
        rows = actions.reshape(-1, actions.shape[-1]).clip(self._low, self._high)
        features = inputs.finite(mapped_by(self._function, rows, "features"), "the feature function's result")
        if features.ndim != 2 or len(features) != len(rows):
            raise ValueError(f"the feature function must map (n, k) to (n, d), but {rows.shape} gave {features.shape}")
        return features.reshape(*actions.shape[:-1], features.shape[1])

    def _jacobian(self, actions: Array) -> Array:
        """Return the checked result of the user's own `jacobian`, or differentiate numerically if there is none.

        An inherited `jacobian` does not count if `__call__` was overridden after it, as it is for other features.
        """
        own = self._function
        if not (isinstance(own, FeatureMap) and no_override_since(own, "jacobian", "__call__")):
            return central_differences(self._features, actions, DIFFERENCE_STEP * (self._high - self._low))
        rows = actions.reshape(-1, self.action_size).copy()
        jacobian = inputs.finite(own.jacobian(rows), "the result of jacobian")
        if jacobian.shape[1:] != (self.dimension, self.action_size):
            raise ValueError(
                f"jacobian must return shape (n, {self.dimension}, {self.action_size}), not {jacobian.shape}"
            )
        return jacobian.reshape(*actions.shape[:-1], *jacobian.shape[1:])
