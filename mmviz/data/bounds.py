"""Bounds as a table that carries its own settings."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, Any

from numpy.typing import ArrayLike

from mmviz.bandits.results import cell_for_name, cells_for_settings
from mmviz.confidence.kernels import KernelSet
from mmviz.confidence.plumbing import inputs
from mmviz.confidence.plumbing.learner import fit_set, settings_of
from mmviz.confidence.sets import EMPTY_CAUSES, EmptySetError
from mmviz.confidence.summary import Summary
from mmviz.data.diagnosis import range_refutation, refutation, with_constant, without_constant

if TYPE_CHECKING:
    import pandas as pd


def bounds_table(
    methods: Any | Sequence[Any] | Mapping[str, Any],
    features: ArrayLike,
    rewards: ArrayLike,
    queries: ArrayLike | None = None,
    *,
    check: bool = True,
) -> pd.DataFrame:
    """Bounds on the mean reward, with a row for each method and each query.

    Parameters
    ----------
    methods : method, list of methods, or dict of names and methods
        Anything with `fit`, such as `CMM`. The column `method` has each one's name in the dict, or else its class's.
    features, rewards : array_like, shapes (t, d) and (t,)
        The logged rounds.
    queries : array_like, shape (n, d), optional
        Where to bound the mean reward. The default is the logged rows.
    check : bool, default True
        Raise `ValueError` if the rounds refute a method's σ or B, or show that an intercept is missing. Sound data
        are refused at most once in 10,000 (6,000 with `Bernstein`), whatever δ is. A method of your own is tested by
        any `sigma` and `B` attributes that it has.

    Returns
    -------
    DataFrame
        The columns are `query` (its row label, or else its position), `lcb`, `ucb`, every setting in force, `rounds`,
        and the query itself as `x[name]`. No name or label can start a spreadsheet formula.

    Examples
    --------
    >>> table = mv.bounds_table(mv.CMM(sigma=0.1, B=2.0, delta=0.01), [[1, 0], [0, 1]], [0.5, -0.2])
    >>> table[["method", "lcb", "ucb"]].round(2)
      method   lcb   ucb
    0    CMM  0.05  0.95
    1    CMM -0.65  0.25
    """
    import pandas as pd

    named_methods = _with_names(methods)
    if queries is None:
        queries = features
    # The test for a missing intercept needs a summary with a constant feature. One pass over the log gives both.
    wider = with_constant(features, rewards) if check else None
    data = Summary.of(features, rewards) if wider is None else without_constant(wider)
    bound_tables = []
    query_tables = []
    for name, method in named_methods:
        region = fit_set(method, features, rewards, summary=data)
        settings: dict[str, Any] = settings_of(method, region.dimension) | {"method": str(name)}
        if region.is_empty:
            raise EmptySetError(f"{name}'s set is empty, so it has no bounds: {EMPTY_CAUSES}")
        if check and "sigma" in settings:
            _raise_if_refuted(name, range_refutation(method, features, rewards))
            sigma, B = settings["sigma"], settings.get("B")
            if isinstance(region, KernelSet):  # it has features of its own, and no intercept to miss
                causes = refutation(region.summary, None, sigma, B, region.columns)
            else:
                causes = refutation(data, wider, sigma, B, region.columns)
            _raise_if_refuted(name, causes)
        lower, upper = region.interval(queries)
        rows = inputs.finite(queries, "queries").reshape(-1, region.dimension)
        bounds = {"query": _query_labels(queries, len(rows)), "lcb": lower, "ucb": upper}
        cells = cells_for_settings(settings) | {"rounds": data.count}
        headings = [_feature_heading(feature) for feature in region.columns or range(region.dimension)]
        bound_tables.append(pd.DataFrame(bounds | cells))
        query_tables.append(pd.DataFrame(rows, columns=headings))
    # The halves are stacked separately, so that the queries stand to the right of every method's settings.
    left_half = pd.concat(bound_tables, ignore_index=True)
    right_half = pd.concat(query_tables, ignore_index=True)
    return pd.concat([left_half, right_half], axis=1)


def _with_names(methods: Any) -> list[tuple[str, Any]]:
    """Turn one method, a list or a dict into pairs of a name and a method. The default name is that of the class."""
    if isinstance(methods, Mapping):
        pairs = list(methods.items())
    else:
        listed = methods if isinstance(methods, list | tuple) else [methods]
        pairs = [(type(method).__name__, method) for method in listed]
    inputs.named(dict(pairs), "methods")  # raises if there are none
    return pairs


def _raise_if_refuted(name: str, causes: Mapping[str, str]) -> None:
    """Refuse to give a method's bounds if a test of its assumptions has found any `causes`, and quote the first."""
    if causes:
        reason = next(iter(causes.values()))
        raise ValueError(
            f"the data refute {name}'s assumptions, so its bounds have no guarantee. {reason} "
            "To get them anyway, pass check=False."
        )


def _feature_heading(feature: object) -> str:
    """Make the heading x[name] for a feature's column, on one line even if the name has line breaks."""
    return f"x[{' '.join(str(feature).split())}]"


def _query_labels(queries: Any, count: int) -> Sequence[Any]:
    """Label the queries by a DataFrame's index, made safe for a spreadsheet, or else by their positions."""
    import pandas as pd

    if not isinstance(queries, pd.DataFrame):
        return range(count)
    return [cell_for_name(label) if isinstance(label, str) else label for label in queries.index]
