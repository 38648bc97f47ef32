"""The figure of lesson 2 that has no controls."""

from collections.abc import Mapping

from mmviz.bandits import example
from mmviz.confidence.double_ellipsoid import DoubleEllipsoid
from mmviz.confidence.plumbing.inputs import Array
from mmviz.confidence.summary import Summary
from mmviz.lessons.marks import Canvas, show
from mmviz.plots import compare


def plot_sets(features: Array, rewards: Array, squared_radii: Mapping[str, float]) -> Canvas:
    """Draw the set ‖Φθ−r‖² ≤ R² for each named radius. Lesson 2 has no ball yet, so B is too large to cut them."""
    summary = Summary.of(features, rewards)
    regions = {name: DoubleEllipsoid(summary, {"radius": square}, B=100) for name, square in squared_radii.items()}
    return show(compare.plot_sets(regions, example.THETA))
