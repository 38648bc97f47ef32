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

    listed = methods if isinstance(methods, list | tuple) else [methods]
    chosen = list(methods.items()) if isinstance(methods, Mapping) else [(type(one).__name__, one) for one in listed]
    inputs.named(dict(chosen), "methods")
    asked = features if queries is None else queries
    wider = with_constant(features, rewards) if check else None
    data = Summary.of(features, rewards) if wider is None else without_constant(wider)
    tables = []
    for name, method in chosen:
        region = fit_set(method, features, rewards, summary=data)
        settings: dict[str, Any] = settings_of(method, region.dimension) | {"method": str(name)}
        if region.is_empty:
            raise EmptySetError(f"{name}'s set is empty, so it has no bounds: {EMPTY_CAUSES}")
        if check and "sigma" in settings:
            rounds = (region.summary, None) if isinstance(region, KernelSet) else (data, wider)
            causes = range_refutation(method, features, rewards)
            causes = causes or refutation(*rounds, settings["sigma"], settings.get("B"), region.columns)
            if causes:
                reason = next(iter(causes.values()))
                raise ValueError(
                    f"the data refute {name}'s assumptions, so its bounds have no guarantee. {reason} "
                    "To get them anyway, pass check=False."
                )
        lower, upper = region.interval(asked)
        rows = inputs.finite(asked, "queries").reshape(-1, region.dimension)
        bounds = {"query": _query_labels(asked, len(rows)), "lcb": lower, "ucb": upper}
        cells = cells_for_settings(settings) | {"rounds": data.count}
        names = [f"x[{' '.join(str(name).split())}]" for name in region.columns or range(region.dimension)]
        tables.append((pd.DataFrame(bounds | cells), pd.DataFrame(rows, columns=names)))
    return pd.concat([pd.concat(part, ignore_index=True) for part in zip(*tables, strict=True)], axis=1)


def _query_labels(queries: Any, count: int) -> Sequence[Any]:
    """A DataFrame's row labels, made safe for a spreadsheet; for any other queries, their positions."""
    import pandas as pd

    if not isinstance(queries, pd.DataFrame):
        return range(count)
    return [cell_for_name(label) if isinstance(label, str) else label for label in queries.index]
