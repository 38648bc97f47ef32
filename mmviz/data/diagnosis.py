"""The assumptions, held against the data. The data can refute them, but never confirm them."""

from __future__ import annotations

import math
import sys
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from mmviz.confidence.bernstein import Bernstein
from mmviz.confidence.double_ellipsoid import DoubleEllipsoid
from mmviz.confidence.methods import AMM, CMM, Method
from mmviz.confidence.plumbing import inputs
from mmviz.confidence.summary import Summary, checked_blocks, confidence_term, rows_of, summary_of_rows

# Rules of thumb. Neither bears on the guarantee, only on how useful the bounds are.
WORST_SCALE_RATIO, WORST_CONDITION = 100, 30
ROUNDING = 1e-13
REFUSAL_LEVEL = 1e-4
"""The most that `refutation` can fire on sound data. Its bounds on ‖Φθ*−r‖², by t and by mixtures, have half each."""
SCALES = 10.0 ** np.arange(-3, 7)
"""The values of c/B² at which it tests B: a mixture at the usual scale is blind to a θ* far outside the ball."""
CONSTANT = 10
"""The size of the column that stands for a missing intercept, in units of σ/B."""
CONSTANT_COLUMN = -2
"""Where that column lies in the rows of a summary, which end with the rewards."""
SPELLED_OUT = str.maketrans({"σ": "sigma", "θ": "theta", "‖": "|", "≤": "<=", "…": "..."})
REFUTED, UNTESTED, CAUTION, PASSED = "refuted", "untested", "caution", "passed"


class Finding(NamedTuple):
    status: str
    """"refuted" voids the guarantee, "caution" deserves a look, "untested" could not have failed, or "passed"."""
    message: str


@dataclass(frozen=True, repr=False)
class Diagnosis:
    """What `diagnose` found. It prints as a report."""

    rss: float
    rss_limit: float
    """σ²(t + 2√(tx) + 2x) with x = ln(1/δ): at a fixed t, σ-sub-Gaussian noise stays below it with probability 1−δ."""
    least_norm: float
    """A lower confidence bound on ‖θ*‖, given σ; infinite if no θ fits. Never a value to use as B."""
    scale_ratio: float
    """The largest feature's root mean square over the smallest's."""
    condition: float
    """The condition number of Φ with its columns scaled to one length."""
    findings: dict[str, Finding]
    """Under "sigma", "B", "scaling" and "collinearity"; and under "intercept", if one is missing."""

    @property
    def refuted(self) -> bool:
        return any(finding.status == REFUTED for finding in self.findings.values())

    @property
    def verdict(self) -> str:
        if self.refuted:
            return "The data contradict the assumptions. Do not trust these bounds."
        return "The data do not contradict the assumptions, which does not prove them."

    def __repr__(self) -> str:
        lines = [f"  {name}, {status}: {message}" for name, (status, message) in self.findings.items()]
        # Output that is redirected on Windows has no Greek letters, and may lack those of a column's name.
        report, encoding = "\n".join([self.verdict, *lines]), getattr(sys.stdout, "encoding", None) or "utf-8"
        return report.translate(SPELLED_OUT).encode(encoding, "backslashreplace").decode(encoding)


def diagnose(method: Method, features: ArrayLike, rewards: ArrayLike) -> Diagnosis:
    """Check a method's σ and B against the rounds, and look for badly scaled or collinear features.

    The data can refute the assumptions, but never confirm them. If they hold and t was fixed beforehand, each of σ
    and B is refuted with probability at most δ + 0.0001. If the best fit is longer than B, but B is not refuted,
    the report cautions that B is setting the bounds.

    Parameters
    ----------
    method : Method
        A built-in method with no kernel, such as `CMM`, whose `sigma`, `B` and `delta` are used.
    features, rewards : array_like, shapes (t, d) and (t,)
        The logged rounds.

    Returns
    -------
    Diagnosis
        It prints as a report. `refuted` says whether σ, B or the model failed, and `findings` has a status and a
        message under each of "sigma", "B", "scaling" and "collinearity", and under "intercept" if one is missing.

    Examples
    --------
    >>> x = np.linspace(0, 1, 50)[:, None]
    >>> mv.diagnose(mv.CMM(sigma=0.1, B=5.0, delta=0.05), x, 1 + 2 * x).refuted  # no feature for the intercept
    True
    """
    if not isinstance(method, Method):
        raise TypeError(f"method must be a method such as mmviz.CMM(sigma, B, delta), not {type(method).__name__}")
    if method.kernel is not None:
        raise ValueError("method must have no kernel: a kernel can fit any rewards, which leaves no residuals to test")
    mixing: Any = {"c": method.c, "mixture": method.mixture} if isinstance(method, CMM | AMM) else {}
    region: Any = CMM(method.sigma, method.B, method.delta, **mixing).fit(features, rewards)
    causes = refutation(region.summary, with_constant(features, rewards), method.sigma, method.B, region.columns)
    return examine(
        region, causes | range_refutation(method, features, rewards), method.sigma, method.delta, region.columns
    )


def with_constant(features: ArrayLike, rewards: ArrayLike) -> Summary:
    """The summary of the rounds with a last column of ones."""
    table, column = inputs.rounds_of(features, rewards)
    summary = Summary.empty(table.shape[1] + 1)
    for x, r in checked_blocks(table, column):
        summary = summary.after(np.column_stack([x, np.ones(len(x))]), r)
    return summary


def without_constant(wider: Summary) -> Summary:
    """The summary of the rounds as they were before `with_constant`, without another pass over them."""
    return summary_of_rows(np.delete(rows_of(wider), CONSTANT_COLUMN, axis=1), wider.count)


def examine(
    region: DoubleEllipsoid,
    causes: Mapping[str, str],
    sigma: float,
    delta: float,
    names: Sequence[object] | None = None,
) -> Diagnosis:
    """`diagnose`, for a set that is already fitted, and the `causes` that `refutation` has found."""
    data = region.summary
    labels = _labels(names, data.dimension)
    limit, norm = rss_limit(data.count, sigma, delta), float(region.least_norm)
    (ratio, scaling), (condition, collinearity) = _scaling(data, labels), _collinearity(data, labels)
    findings = {
        "sigma": _residuals(data, sigma, limit),
        "B": _length(norm, float(np.linalg.norm(data.least_squares)), region.B),
        "scaling": scaling,
        "collinearity": collinearity,
    }
    for name, message in causes.items():
        if name not in findings or findings[name].status != REFUTED:
            findings[name] = Finding(REFUTED, message)
    return Diagnosis(float(data.rss), limit, norm, ratio, condition, findings)


def refutation(
    data: Summary, wider: Summary | None, sigma: float, B: float | None, names: Sequence[object] | None = None
) -> dict[str, str]:
    """The assumption that the rounds rule out, if any, and why. `wider` is `with_constant`, or None for a kernel."""
    limit, kernel = rss_limit(data.count, sigma, REFUSAL_LEVEL / 2), wider is None
    model = (
        "the kernel is too smooth" if kernel else "the reward is not linear in the features (is an intercept missing?)"
    )
    if data.rss > limit:
        size = math.sqrt(data.rss / data.count)
        return {
            "sigma": (
                f"The best fit misses the rewards by {size:.3g} (root mean square), too much for σ = {sigma:.3g}. "
                f"Either σ is too small, or {model}."
            )
        }
    if wider is not None and data.rss > _least_radius(_rescaled(wider, CONSTANT * sigma / (B or 1)), sigma, B or 1):
        return {
            "intercept": (
                f"With a constant column added, the set excludes a zero intercept (the best fit has "
                f"{wider.least_squares[-1]:.3g}). Add an intercept (a column of ones), or raise σ if it is too small."
            )
        }
    if B is None or not DoubleEllipsoid(data, {"limit": min(limit, _least_radius(data, sigma, B))}, B).is_empty:
        return {}
    if kernel:
        finding = f"No function of norm at most B = {B:.3g} fits the rewards"
    else:
        largest = _labels(names, data.dimension)[abs(data.ridge((0.01 * sigma / B) ** 2).centre).argmax()]
        finding = f"No θ with ‖θ‖ ≤ B = {B:.3g} fits the rewards (the largest weight falls on {largest})"
    return {"B": f"{finding}. Either B or σ is too small, or {model}."}


def range_refutation(method: Any, features: ArrayLike, rewards: ArrayLike) -> dict[str, str]:
    """A missing intercept, by Bernstein's own set. Rare clicks would hide one from any test at σ = (high − low)/2."""
    if not isinstance(method, Bernstein):
        return {}
    wider = np.column_stack([features, np.full(np.size(rewards), CONSTANT * method.sigma / method.B)])
    region = Bernstein(method.low, method.high, method.B, REFUSAL_LEVEL / 2).fit(wider, rewards)
    if _refuses_rows_of_zeros(method, features, rewards):
        return {
            "intercept": (
                "A row whose features are all 0 has mean reward 0, but one such row has a reward that rules this out. "
                "Add a column of ones, or give every arm a column of its own."
            )
        }
    holds_zero = not region.is_empty and np.prod(region.interval(np.eye(region.dimension)[-1])) <= 0
    return {} if holds_zero else {"intercept": "The set excludes a zero intercept. Add a column of ones, or raise B."}


def _refuses_rows_of_zeros(method: Bernstein, features: ArrayLike, rewards: ArrayLike) -> bool:
    """Whether the rounds that have no features disprove the model. The rewards must be known to lie in the range."""
    table, column = inputs.rounds_of(features, rewards)
    is_zero = ~table.any(axis=1)
    try:
        method.fit(table[is_zero], column[is_zero])
    except ValueError:
        return True
    return False


def _least_radius(data: Summary, sigma: float, B: float) -> float:
    """The least R_MM² over the `SCALES`. Those with a constant column and those without share half of the level."""
    misfit, complexity = data.mixture_terms(sigma, SCALES * B**2)
    return float(np.min(misfit + complexity)) + confidence_term(sigma, REFUSAL_LEVEL / (4 * SCALES.size))


def _rescaled(wider: Summary, size: float) -> Summary:
    """With its column of ones at this size, so that the test does not depend on the units."""
    rows = rows_of(wider).copy()
    rows[:, CONSTANT_COLUMN] *= size
    return summary_of_rows(rows, wider.count, negligible=np.inf)


def _labels(names: Sequence[object] | None, dimension: int) -> list[str]:
    return [repr(str(name)[:40]) for name in names or ()] or [f"feature {i + 1}" for i in range(dimension)]


def rss_limit(t: int, sigma: float, delta: float) -> float:
    x = -math.log(delta)
    return sigma**2 * (t + 2 * math.sqrt(t * x) + 2 * x)


def _residuals(data: Summary, sigma: float, limit: float) -> Finding:
    if data.count <= data.rank:
        return Finding(UNTESTED, f"{data.dimension} features fit {data.count} rounds exactly, whatever the noise.")
    size, allowed = (math.sqrt(total / data.count) for total in (data.rss, limit))
    numbers = f"The residuals' root mean square is {size:.3g}, and σ = {sigma:.3g} allows up to {allowed:.3g}."
    if data.rss <= limit:
        return Finding(PASSED, numbers)
    causes = "Either σ is too small, or the reward is not linear in these features (as when an intercept is missing)."
    return Finding(REFUTED, f"{numbers} {causes}")


def _length(least_norm: float, fit_norm: float, B: float) -> Finding:
    """Hold B against the least ‖θ‖ that the data allow, and against the length of the least-squares fit."""
    if math.isinf(least_norm):
        return Finding(REFUTED, "No θ of any length fits the data, so no B would do. Suspect σ or the model.")
    if least_norm <= B and fit_norm > B * (1 + ROUNDING):
        return Finding(
            CAUTION,
            f"The best fit has ‖θ‖ = {fit_norm:.3g}, which is above B = {B:.3g}. So B, and not the data, is setting "
            "the bounds, and they may be wrong unless you know that ‖θ*‖ ≤ B.",
        )
    side = "above" if least_norm > B else "within"
    return Finding(
        REFUTED if least_norm > B else PASSED,
        f"Given σ, ‖θ*‖ is at least {least_norm:.3g}, which is {side} B = {B:.3g}. "
        "That is a floor, never a value for B.",
    )


def _columns(data: Summary) -> tuple[np.ndarray, np.ndarray]:
    """A square matrix with the inner products of Φ's columns, and their lengths; 0 for one lost in rounding."""
    columns = data.singular[:, None] * data.basis
    lengths = np.linalg.norm(columns, axis=0)
    return columns, lengths * (lengths > ROUNDING * lengths.max())


def _scaling(data: Summary, labels: list[str]) -> tuple[float, Finding]:
    if not data.count:
        return math.nan, Finding(UNTESTED, "There are no rounds.")
    lengths = _columns(data)[1]
    largest, smallest = labels[lengths.argmax()], labels[lengths.argmin()]
    if not lengths.min():
        return math.inf, Finding(CAUTION, f"The data say nothing of {smallest}: it is zero, or lost in rounding.")
    ratio = float(lengths.max() / lengths.min())
    if ratio <= WORST_SCALE_RATIO:
        return ratio, Finding(PASSED, f"The features' sizes are within a factor of {ratio:.3g}.")
    return ratio, Finding(
        CAUTION, f"The size of {largest} is {ratio:,.0f} times that of {smallest}, but one B and one c must serve both."
    )


def _collinearity(data: Summary, labels: list[str]) -> tuple[float, Finding]:
    if data.count < data.dimension:
        return math.inf, Finding(CAUTION, "With fewer rounds than features, only B limits θ in some directions.")
    columns, lengths = _columns(data)
    nonzero = np.flatnonzero(lengths)
    if not nonzero.size:
        return math.inf, Finding(UNTESTED, "Every feature is zero.")
    _, spread, directions = np.linalg.svd(columns[:, nonzero] / lengths[nonzero])
    condition = float(spread[0] / spread[-1]) if spread[-1] > ROUNDING * spread[0] else math.inf
    if condition <= WORST_CONDITION:
        return condition, Finding(PASSED, f"The condition number is {condition:.3g}.")
    weights = abs(directions[-1])
    involved = [labels[i] for i in nonzero[weights > 0.2 * weights.max()]]
    how = "exactly collinear" if math.isinf(condition) else f"nearly collinear (condition number {condition:,.0f})"
    return condition, Finding(
        CAUTION,
        f"These are {how}: {', '.join(involved[:6])}{', …' * (len(involved) > 6)}. "
        "Bounds will be wide for queries that break their pattern.",
    )
