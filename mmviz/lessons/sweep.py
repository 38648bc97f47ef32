"""AMM's ellipsoid at many values of α at once, which is far quicker than a fit for each."""

from collections.abc import Callable

import numpy as np

from mmviz.confidence import unchecked
from mmviz.confidence.double_ellipsoid import DoubleEllipsoid
from mmviz.confidence.plumbing.inputs import Array
from mmviz.confidence.sets import RidgeEllipsoid

NUMBERS_PER_BATCH = 2**22


class Sweep:
    """The weighted sums of the two constraints of `cmm`. Every array has a row for each of the `alphas`."""

    def __init__(self, cmm: DoubleEllipsoid, alphas: Array) -> None:
        self.alphas = alphas
        self._cmm = cmm
        self.centres = self._for_each_alpha(lambda ellipsoids: ellipsoids.centre)
        self.squared_radii = self._for_each_alpha(lambda ellipsoids: ellipsoids.squared_radius)

    def projected(self) -> tuple[Array, Array]:
        """Project each ellipsoid on the first two coordinates of θ, and give its directions, in rows, and semi-axes.

        An empty set's semi-axes are NaN.
        """
        roots = self._for_each_alpha(lambda ellipsoids: self._cmm.summary.ridge(ellipsoids.alpha).root[..., :2].mT)
        directions, unit_semi_axes, _ = np.linalg.svd(roots, full_matrices=False)
        radii = np.sqrt(np.where(self.squared_radii < 0, np.nan, self.squared_radii))
        return directions.mT, radii[:, None] * unit_semi_axes

    def maximisers(self, query: Array) -> Array:
        """Find θ(α), the point of each ellipsoid that attains its UCB for `query`. It is NaN for an empty one."""
        thetas = self._for_each_alpha(lambda ellipsoids: unchecked.maximiser(ellipsoids, query[None])[:, 0])
        is_empty = self.squared_radii < 0
        return np.where(is_empty[:, None], np.nan, thetas)

    def _for_each_alpha(self, read: Callable[[RidgeEllipsoid], Array]) -> Array:
        """Apply `read` to the ellipsoids. Each α takes a d×d matrix, so a wide log goes in several batches."""
        numbers = self.alphas.size * self._cmm.dimension**2
        batches = np.array_split(self.alphas, 1 + numbers // NUMBERS_PER_BATCH)
        return np.concatenate([read(self._cmm.enclosing(alphas)) for alphas in batches])
