"""Any named sets side by side: in parameter space, and over the actions."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import ArrayLike

from mmviz.bandits.features import mapped_by
from mmviz.confidence.plumbing import inputs
from mmviz.confidence.plumbing.inputs import Array
from mmviz.confidence.sets import as_set
from mmviz.plots.panel import Panel
from mmviz.plots.paper import Size, figure_of
from mmviz.plots.sets import bands_of, draw_bands, draw_outlines, over_actions, suits_equal_axes, theta_labels
from mmviz.plots.style import plain

if TYPE_CHECKING:
    from plotly.graph_objects import Figure


def plot_sets(
    sets: Mapping[str, Any], theta: ArrayLike | None = None, axes: tuple[int, int] = (0, 1), *, size: Size = None
) -> Figure:
    """Draw confidence sets in the plane of two coordinates of θ. When d > 2, these are their projections.

    Parameters
    ----------
    sets : dict
        Names and sets: what a method's `fit` returned, or anything with `ucb`. If none of them tells d by a
        `dimension` attribute, it is the length of `theta`, or else 2.
    theta : array (d,), optional
        θ*, drawn as a star.
    axes : pair of int
        The two coordinates, counted from 0.
    size : "column", "page" or (width, height), optional
        Lay the figure out for print, 324 × 240 pixels or 648 × 280; or as given, with larger type for a slide.

    Returns
    -------
    plotly.graph_objects.Figure
        With a trace named after each set.

    Examples
    --------
    >>> region = mv.CMM(0.1, 1.0, 0.01).fit(np.eye(2), [0.6, 0.3])
    >>> figure = mv.plot_sets({"CMM": region, "mine": mv.Ellipsoid([0.6, 0.3], 9 * np.eye(2))})
    >>> [trace.name for trace in figure.data]
    ['CMM', 'mine']
    """
    dimension = _dimension_of(sets, theta)
    regions, labels, notes = _checked_sets(sets, dimension)
    outlines = {name: region.outline(axes) for name, region in regions.items()}
    # pandas numbers unnamed columns from 0, which would clash with θ₁, θ₂, …
    feature_names = labels if labels and not "".join(labels).isdigit() else ()
    x, y = theta_labels(feature_names, axes)
    if dimension > 2:
        notes.insert(0, f"Projection from d = {dimension}")
    title = "; ".join(notes)
    corners = np.vstack([outline.points for outline in outlines.values()])
    panel = draw_outlines(Panel(title, x, y, equal=suits_equal_axes(corners)), outlines)
    if theta is not None:
        across, up = inputs.vector(theta, "theta", dimension, labels)[list(axes)]
        panel.points(across, up, "truth", "θ*")
    return figure_of(panel, size, alt=f"The outlines of the confidence sets {', '.join(regions)} in parameter space.")


def plot_bands(
    sets: Mapping[str, Any],
    actions: ArrayLike,
    phi: Callable[[Array], ArrayLike] | None = None,
    theta: ArrayLike | None = None,
    *,
    observed: tuple[ArrayLike, ArrayLike] | None = None,
    size: Size = None,
) -> Figure:
    """Draw each set's lower and upper bounds on the mean reward, over an axis of actions.

    Parameters
    ----------
    sets : dict
        Names and sets: what a method's `fit` returned, or anything with `ucb`.
    actions : array (n,)
        The points of the axis.
    phi : function, optional
        The feature map, from actions (n,) to features (n, d). Without it, as for a kernel, the action is the query.
    theta : array (d,), optional
        θ*, to draw the true mean reward.
    observed : (actions, rewards), optional
        Rounds to draw as points.
    size : "column", "page" or (width, height), optional
        Lay the figure out for print, 324 × 240 pixels or 648 × 280; or as given, with larger type for a slide.

    Returns
    -------
    plotly.graph_objects.Figure

    Examples
    --------
    >>> phi, played, rewards = mv.Circle(), [0.0, 1.5], [0.8, 0.6]
    >>> region = mv.CMM(0.1, 1.2, 0.01).fit(phi(played), rewards)
    >>> figure = mv.plot_bands({"CMM": region}, np.linspace(-3, 3, 100), phi, observed=(played, rewards))
    """
    given = inputs.finite(actions, "actions")
    is_one_column = given.shape[1:] == (1,)
    positions = inputs.vector(given[:, 0] if is_one_column else given, "actions")
    mapped = positions[:, None] if phi is None else mapped_by(phi, given, "phi")
    queries = inputs.matrix(mapped, "the result of phi")
    if len(queries) != len(positions):
        raise ValueError(f"phi must return a row for each of {len(positions)} actions, not {len(queries)} rows")
    regions, labels, notes = _checked_sets(sets, queries.shape[1])
    labels = inputs.check_labels(mapped, labels, "the result of phi")
    order = np.argsort(positions)
    positions = positions[order]
    queries = queries[order]
    panel = over_actions(Panel("; ".join(notes), "action a", "mean reward"), positions)
    draw_bands(panel, positions, bands_of(regions, queries))
    if theta is not None:
        true_means = queries @ inputs.vector(theta, "theta", queries.shape[1], labels)
        panel.line(positions, true_means, "truth", "truth")
    if observed is not None:
        played, rewards = observed
        inputs.check_alignment(played, rewards, ("the observed actions", "rewards"))
        played, rewards = inputs.finite_rounds(np.reshape(played, (-1, 1)), rewards)
        panel.points(played, rewards, "observation", "observations")
    return figure_of(panel, size, alt=f"The bands of {', '.join(regions)} for the mean reward, over the actions.")


def by_name(things: Mapping[str, Any], argument: str) -> dict[str, Any]:
    """Check that an argument maps names to things, and return it with names that are safe to draw."""
    return {plain(name): thing for name, thing in inputs.named(things, argument).items()}


def _dimension_of(sets: Mapping[str, Any], theta: ArrayLike | None) -> int:
    """Find d from the first set that has a `dimension`, or else from the length of `theta`. Failing both, it is 2."""
    for region in by_name(sets, "sets").values():
        if hasattr(region, "dimension"):
            return region.dimension
    return 2 if theta is None else inputs.vector(theta, "theta").size


def _checked_sets(sets: Mapping[str, Any], dimension: int) -> tuple[dict[str, Any], inputs.Labels, list[str]]:
    """Check that the sets can share a plot: they must agree on the `dimension` and on the features' names.

    Return the sets under names that are safe to draw, the features' names, and a note for each set that is empty.
    """
    regions = {name: as_set(own, dimension, f"sets[{name!r}]") for name, own in by_name(sets, "sets").items()}
    labels = None
    for name, region in regions.items():
        labels = inputs.agreed_labels(region.columns, labels, f"sets[{name!r}]")
        if region.dimension != dimension:
            raise ValueError(f"sets[{name!r}] has d = {region.dimension}, but the rest of the plot has d = {dimension}")
    return regions, labels, [f"{name} is empty" for name, region in regions.items() if region.is_empty]
