"""The bounds on one query as a log grows."""

from __future__ import annotations

from collections.abc import Mapping
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import ArrayLike

from mmviz.bandits.replay import bounds_over_time, first_contradiction
from mmviz.confidence.plumbing import inputs
from mmviz.confidence.plumbing.inputs import Array
from mmviz.confidence.plumbing.learner import check_method, labels_for
from mmviz.plots.compare import by_name
from mmviz.plots.panel import Panel
from mmviz.plots.paper import Size, figure_of
from mmviz.plots.style import set_styles

if TYPE_CHECKING:
    from plotly.graph_objects import Figure

SETTLING_DIVISOR = 20
"""The bounds in the first twentieth of the rounds are enormous, and do not set the scale of the axis."""


def plot_over_time(
    methods: Mapping[str, Any],
    features: ArrayLike,
    rewards: ArrayLike,
    query: ArrayLike,
    theta: ArrayLike | None = None,
    *,
    size: Size = None,
) -> Figure:
    """Draw each method's bounds on one query after each round of a log, and their running intersection.

    The intersection is a valid interval only for sets that hold θ* in all rounds at once, as the built-in ones do.
    For a method with `sigma`, `B` and `delta`, it has a safeguard against a sorted log: earlier rounds never cut into
    the textbook's least-squares interval for the present round, which holds in any order of the rows.

    Where a fit for every round would be slow, only some rounds are fitted, and the title says so. The title also names
    the first round in which a set is empty, or in which a method's bounds contradict its earlier ones. Then an
    assumption has probably failed, or the rows are not in the order played.

    Parameters
    ----------
    methods : dict
        Names and methods: anything with `fit`.
    features, rewards : arrays (t, d) and (t,)
        The log, in the order of its rounds.
    query : array (d,)
        The features x whose mean reward xᵀθ* is bounded.
    theta : array (d,), optional
        θ*, to draw the true mean reward.
    size : "column", "page" or (width, height), optional
        Lay the figure out for print, 324 × 240 pixels or 648 × 280; or as given, with larger type for a slide.

    Returns
    -------
    plotly.graph_objects.Figure

    Examples
    --------
    >>> features = np.random.default_rng(0).normal(size=(200, 2))
    >>> figure = mv.plot_over_time({"CMM": mv.CMM(0.1, 1.0, 0.01)}, features, features @ [0.6, 0.3], query=[1, 0])
    """
    methods = by_name(methods, "methods")
    table, column = inputs.finite_rounds(features, rewards)
    inputs.matrix(table, "features", allow_empty=False)
    labels = inputs.labels_of(features)
    for name, method in methods.items():
        check_method(method, f"methods[{name!r}]")
        labels = inputs.agreed_labels(labels_for(method, features, rewards), labels, f"methods[{name!r}]")
    labels = inputs.check_labels(query, labels, "query")
    row = _one_query(query, dimension=table.shape[1])

    notes = []
    panel = Panel("", "round t", "mean reward").include(x=[0, len(table)])
    panel.axes["x"]["tickformat"] = ",~f"  # 10,000 in place of plotly's 10k
    bounds = bounds_over_time(methods, table, column, row)
    for name, style in set_styles(list(methods)).items():
        rounds, (lower, upper), (running_lower, running_upper) = bounds[name]
        thin = style._replace(width=0.8, dash="solid", fill=0)
        panel.band(rounds, lower, upper, thin, name, showlegend=False, fit=False, opacity=0.6)
        panel.band(rounds, running_lower, running_upper, style, name, fit=False)
        last_bounded_round = rounds[np.isfinite(upper)].max(initial=0)
        late = rounds >= last_bounded_round / SETTLING_DIVISOR
        panel.include(y=[lower[late], upper[late]])
        if len(rounds) < len(table):
            notes.append(f"{name} at {len(rounds):,} of the rounds")
        notes += _warnings(name, rounds, lower, upper)
    if theta is not None:
        true_mean = float(row @ inputs.vector(theta, "theta", row.size, labels))
        panel.level(true_mean, "truth", "truth")
    panel.title = "; ".join(["Thin: each round", "thick: running intersection", *notes])
    return figure_of(panel, size, alt=f"The bounds of {', '.join(methods)} on one query, against the round.")


def _one_query(query: ArrayLike, dimension: int) -> Array:
    """Check a query and return it as a vector. It may also be a table of one row or, where d = 1, a number."""
    given = inputs.finite(query, "query")
    is_one_row = given.ndim == 2 and len(given) == 1
    return inputs.vector(given[0] if is_one_row else np.atleast_1d(given), "query", dimension)


def _warnings(name: str, rounds: Array, lower: Array, upper: Array) -> list[str]:
    """Say when no one value lies within all of a method's bounds so far. They are NaN where its set is empty."""
    warnings = []
    first = first_contradiction(rounds, np.array([lower, upper]))
    if first is not None:
        warnings.append(f"{name}'s bounds contradict each other from t = {first:,}")
    is_empty = np.isnan(lower)
    if is_empty.any():
        warnings.append(f"{name} is empty at t = {rounds[is_empty][0]:,.0f}")
    return warnings
