"""Regret curves, with their errors and their bounds."""

from __future__ import annotations

from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from mmviz.bandits.results import BOUND_COLUMNS, Results, name_in_cell
from mmviz.bandits.statistics import standard_error
from mmviz.confidence.plumbing import inputs
from mmviz.confidence.plumbing.inputs import Array
from mmviz.plots.panel import Panel
from mmviz.plots.paper import Size, figure_of
from mmviz.plots.style import GREY, Style, plain, styles_for

if TYPE_CHECKING:
    from pandas import DataFrame
    from plotly.graph_objects import Figure

MOST_POINTS = 300
SETTINGS = ("rule", "method", "sigma", "B", "delta", "c", "alpha", "mixture", "kernel", "d", "noise", "noise_sigma")
"""The columns in which experiments most often differ. A table from release 0.2.0 has no digest, but only these."""
BOUND_DASHES = {"data-dependent": "dashdot", "worst-case": "longdash"}
BOUND_WIDTH = 1.5
ERROR_OPACITY = 0.18
DEEPEST_LOG_BAND = 10
"""On a log axis, a band of errors reaches down no further than the mean divided by this."""


class Curves(NamedTuple):
    """One policy's regret (repeats, n) and its bounds, at n rounds."""

    rounds: Array
    regret: Array
    bounds: dict[str, Array]


def plot_regret(result: Results | DataFrame, bounds: bool = False, *, size: Size = None) -> Figure:
    """Draw each policy's mean regret, in a band of two standard errors.

    Parameters
    ----------
    result : Results or DataFrame
        What `simulate` returned, or the table from its `to_frame`, which may have been saved as CSV and read back.
        Tables from several seeds of one experiment may be concatenated.
    bounds : bool
        Add the regret bounds of the policies that have them, on a log axis.
    size : "column", "page" or (width, height), optional
        Lay the figure out for print: 324 × 240 pixels, 648 × 280, or as given.

    Returns
    -------
    plotly.graph_objects.Figure

    Examples
    --------
    >>> problem = mv.LinearBandit(mv.Sphere(3, count=10), mv.Sphere(3), sigma=0.1)
    >>> result = mv.simulate(problem, {"CMM": mv.LinUCB(mv.CMM(0.1, 1.5, 0.01))}, rounds=20, repeats=4)
    >>> mv.plot_regret(result, size="column").layout.width
    324
    """
    return figure_of(regret_panel(result, bounds), size, alt="Cumulative regret against the round, for each policy.")


def regret_panel(result: Results | DataFrame, bounds: bool = False) -> Panel:
    """Draw what `plot_regret` shows as a panel, which an explorer can put beside others."""
    curves = _from_results(result, bounds) if isinstance(result, Results) else _from_table(result, bounds)
    counts = sorted({len(own.regret) for own in curves.values()})
    fewest, most = counts[0], counts[-1]
    repeats = f"{fewest} to {most}" if fewest < most else most
    title = f"Mean of {repeats} repeats ± 2 standard errors" if most > 1 else "One run"
    panel = Panel(title, "round t", "cumulative regret", y_log=bounds)
    panel.axes["x"]["tickformat"] = ",~f"  # 10,000 in place of plotly's 10k
    for name, style in styles_for(list(curves)).items():
        rounds, regret, own_bounds = curves[name]
        shown = np.unique(np.linspace(0, len(rounds) - 1, MOST_POINTS).round().astype(int))
        draw_mean(panel, rounds[shown], regret[:, shown], style, plain(name))
        for kind, bound in own_bounds.items():
            mean = np.atleast_2d(bound)[:, shown].mean(axis=0)
            look = Style(style.colour, BOUND_DASHES[kind], BOUND_WIDTH)
            panel.line(rounds[shown], mean, look, f"{plain(name)}: {kind} bound", showlegend=False)
    # One legend entry for each kind of bound; the colour says whose it is.
    for kind, dash in BOUND_DASHES.items():
        if any(kind in own.bounds for own in curves.values()):
            panel.line([np.nan], [np.nan], Style(GREY, dash, BOUND_WIDTH), f"{kind} bound")
    return panel


def draw_mean(panel: Panel, x: Array, samples: Array, style: Style, name: str) -> Panel:
    """Draw the mean of `samples` (repeats, n) in a band of two standard errors. The panel's title should say so."""
    mean = samples.mean(axis=0)
    error = 2 * standard_error(samples)
    lower = mean - error
    if panel.axes["y"]["type"] == "log":  # a band that reaches zero would stretch the axis, or break
        lower = np.maximum(lower, mean / DEEPEST_LOG_BAND)
    panel.band(x, lower, mean + error, style._replace(width=0, fill=ERROR_OPACITY), name, showlegend=False)
    return panel.line(x, mean, style, name)


def _from_results(result: Results, bounds: bool) -> dict[str, Curves]:
    """Collect each policy's curves from what `simulate` returned, with its regret bounds if `bounds` is true."""
    rounds = np.arange(1.0, result.rounds + 1)
    return {name: Curves(rounds, own, result.bounds(name) if bounds else {}) for name, own in result.regret.items()}


def _from_table(table: DataFrame, bounds: bool) -> dict[str, Curves]:
    """Rebuild each policy's curves from a `to_frame` table, refusing one that is cut short or mixes experiments."""
    if not hasattr(table, "pivot"):
        raise TypeError(f"result must come from simulate, or be a DataFrame from to_frame, not {type(table).__name__}")
    missing = [column for column in ("policy", "repeat", "round", "regret") if column not in table]
    if missing or table.empty:
        raise ValueError(f"the table must come from to_frame, but it has no {', '.join(missing) or 'rows'}")
    if table["policy"].isna().any():
        raise ValueError('a policy has no name; to keep one such as "None", use read_csv(converters={"policy": str})')
    run_columns = ["seed", "repeat"] if "seed" in table else ["repeat"]
    curves = {}
    for cell, rows in table.groupby("policy", sort=False, observed=True):
        name = name_in_cell(str(cell))
        if rows.duplicated([*run_columns, "round"]).any():
            raise ValueError(f"the table has two experiments with the same seed for {name!r}; rename or drop one")
        _check_one_experiment(name, rows)
        bound_columns = {
            kind: key for kind, key in BOUND_COLUMNS.items() if bounds and key in rows and rows[key].notna().any()
        }
        wide = rows.pivot(index=run_columns, columns="round", values=["regret", *bound_columns.values()])
        regret = wide["regret"]
        if regret.isna().any(axis=None):
            raise ValueError(f"the repeats of {name!r} do not all have the same rounds; is the file cut short?")
        own_bounds = {kind: wide[key].to_numpy(float) for kind, key in bound_columns.items()}
        curves[name] = Curves(inputs.vector(regret.columns, "round"), inputs.matrix(regret, "regret"), own_bounds)
    return curves


def _check_one_experiment(name: str, rows: DataFrame) -> None:
    """Refuse to average the rows of one policy if they come from experiments that differ in more than the seed.

    The columns of settings are compared, and so is the column "experiment", which holds a digest of the whole set-up.
    """
    digests = rows.get("experiment")
    has_one_digest = digests is not None and digests.notna().all() and digests.nunique() == 1
    for setting in rows.columns.intersection(SETTINGS):
        if has_one_digest and setting in ("mixture", "kernel"):  # their reprs may differ by an address alone
            continue
        # A trip through CSV can change a last digit.
        values = {value if isinstance(value, str) else f"{value:.10g}" for value in rows[setting].unique()}
        if len(values) > 1:
            raise ValueError(f"the table has {name!r} with {setting} = {' and '.join(sorted(values))}; rename one")
    if digests is None:
        return
    # A digest's first letter says how it was made, and only those that were made alike can be compared.
    # So two different digests with the same first letter mean two different experiments.
    first_letters = [str(digest)[0] for digest in digests.dropna().unique()]
    if len(set(first_letters)) < len(first_letters):
        raise ValueError(
            f"the table has {name!r} from experiments that differ in more than their seeds: in the problem, or in the "
            "settings of the policy. Rename one; or, to pool them regardless, drop the column 'experiment'"
        )
