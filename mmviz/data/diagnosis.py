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
WORST_SCALE_RATIO = 100
WORST_CONDITION = 30

ROUNDING = 1e-13
"""A relative difference below this is put down to rounding."""
REFUSAL_LEVEL = 1e-4
"""The greatest chance that `refutation` rejects sound data. Half goes to `rss_limit`, and half to `_least_radius`."""
MIXTURE_SCALES = 10.0 ** np.arange(-3, 7)
"""The values of c/B² that `refutation` tries, since one mixture would not notice a θ* far outside the ball."""
CONSTANT_SIZE = 10
"""The size of the column that stands for a missing intercept, in units of σ/B."""
CONSTANT_COLUMN = -2
"""Where that column lies in the rows of a summary, which end with the rewards."""
SPELLED_OUT = str.maketrans({"σ": "sigma", "θ": "theta", "‖": "|", "≤": "<=", "…": "..."})
"""Replacements that let a report be printed where there are no Greek letters."""
WEAK_PRIOR = 0.01
"""To name the feature with the largest weight, a ridge regression takes √α = this × σ/B, which barely shrinks θ."""
COLLINEAR_WEIGHT = 0.2
"""A feature is named as collinear if its weight in the weakest direction exceeds this share of the largest weight."""
MOST_NAMED_FEATURES = 6
MOST_NAME_LETTERS = 40

REFUTED = "refuted"
UNTESTED = "untested"
CAUTION = "caution"
PASSED = "passed"


class Finding(NamedTuple):
    """The outcome of one check in a `Diagnosis`, with a sentence that explains it to the user."""

    status: str
    """"refuted" voids the guarantee, "caution" deserves a look, "untested" could not have failed, or "passed"."""
    message: str


@dataclass(frozen=True, repr=False)
class Diagnosis:
    """What `diagnose` found. It prints as a report."""

    rss: float
    """The residual sum of squares of the least-squares fit."""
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
        """Whether any check failed, so that the bounds have no guarantee."""
        return any(finding.status == REFUTED for finding in self.findings.values())

    @property
    def verdict(self) -> str:
        """The sentence that sums up the findings and heads the report."""
        if self.refuted:
            return "The data contradict the assumptions. Do not trust these bounds."
        return "The data do not contradict the assumptions, which does not prove them."

    def __repr__(self) -> str:
        """Write the report: the verdict, and then a line for each finding."""
        lines = [f"  {name}, {status}: {message}" for name, (status, message) in self.findings.items()]
        report = "\n".join([self.verdict, *lines])
        # Output that is redirected on Windows has no Greek letters, and may lack those of a column's name.
        encoding = getattr(sys.stdout, "encoding", None) or "utf-8"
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
    # Whatever the method, the report is read from a CMM set, because that can tell the least ‖θ‖ that the data allow.
    mixture_settings: Any = {"c": method.c, "mixture": method.mixture} if isinstance(method, CMM | AMM) else {}
    region: Any = CMM(method.sigma, method.B, method.delta, **mixture_settings).fit(features, rewards)
    causes = refutation(region.summary, with_constant(features, rewards), method.sigma, method.B, region.columns)
    causes |= range_refutation(method, features, rewards)
    return examine(region, causes, method.sigma, method.delta, region.columns)


def with_constant(features: ArrayLike, rewards: ArrayLike) -> Summary:
    """Summarise the rounds with one more feature, which is always 1, so that a missing intercept can be detected."""
    table, column = inputs.rounds_of(features, rewards)
    summary = Summary.empty(table.shape[1] + 1)
    for x, r in checked_blocks(table, column):
        summary = summary.after(np.column_stack([x, np.ones(len(x))]), r)
    return summary


def without_constant(wider: Summary) -> Summary:
    """Drop the feature that `with_constant` added. This gives the plain summary with no second pass over the rounds."""
    return summary_of_rows(np.delete(rows_of(wider), CONSTANT_COLUMN, axis=1), wider.count)


def examine(
    region: DoubleEllipsoid,
    causes: Mapping[str, str],
    sigma: float,
    delta: float,
    names: Sequence[object] | None = None,
) -> Diagnosis:
    """Make the report of `diagnose` from a CMM set that is already fitted, as an explorer has one at hand.

    `causes` holds what `refutation` has found. Each is reported as refuted, even if the check of its name passed here.
    `names` are the features' names, for the messages.
    """
    data = region.summary
    labels = _labels(names, data.dimension)
    limit = rss_limit(data.count, sigma, delta)
    least_norm = float(region.least_norm)
    fit_norm = float(np.linalg.norm(data.least_squares))
    scale_ratio, scaling = _check_scaling(data, labels)
    condition, collinearity = _check_collinearity(data, labels)
    findings = {
        "sigma": _check_residuals(data, sigma, limit),
        "B": _check_norm(least_norm, fit_norm, region.B),
        "scaling": scaling,
        "collinearity": collinearity,
    }
    for name, message in causes.items():
        if name not in findings or findings[name].status != REFUTED:
            findings[name] = Finding(REFUTED, message)
    return Diagnosis(
        rss=float(data.rss),
        rss_limit=limit,
        least_norm=least_norm,
        scale_ratio=scale_ratio,
        condition=condition,
        findings=findings,
    )


def refutation(
    data: Summary, wider: Summary | None, sigma: float, B: float | None, names: Sequence[object] | None = None
) -> dict[str, str]:
    """Look for an assumption that the rounds rule out so firmly that no bounds should be given.

    The result maps the first of "sigma", "intercept" and "B" that fails to a message, and is empty if none does. `data`
    summarises the rounds. `wider` is their summary from `with_constant`, or None for a method with a kernel.
    """
    has_kernel = wider is None
    if has_kernel:
        model_fault = "the kernel is too smooth"
    else:
        model_fault = "the reward is not linear in the features (is an intercept missing?)"

    limit = rss_limit(data.count, sigma, REFUSAL_LEVEL / 2)
    if data.rss > limit:
        size = math.sqrt(data.rss / data.count)
        return {
            "sigma": (
                f"The best fit misses the rewards by {size:.3g} (root mean square), too much for σ = {sigma:.3g}. "
                f"Either σ is too small, or {model_fault}."
            )
        }

    # A user's own method may state no B. Here B only sets the scale of the mixtures, so 1 will do in its place.
    if wider is not None and _needs_intercept(data, wider, sigma, B or 1):
        return {
            "intercept": (
                f"With a constant column added, the set excludes a zero intercept (the best fit has "
                f"{wider.least_squares[-1]:.3g}). Add an intercept (a column of ones), or raise σ if it is too small."
            )
        }

    if B is None:
        return {}
    # For sound data, ‖Φθ* − r‖² is below both of these limits. So B is refuted if no θ in the ball fits as well.
    squared_radius = min(limit, _least_radius(data, sigma, B))
    if not DoubleEllipsoid(data, {"limit": squared_radius}, B).is_empty:
        return {}
    if has_kernel:
        finding = f"No function of norm at most B = {B:.3g} fits the rewards"
    else:
        weights = data.ridge((WEAK_PRIOR * sigma / B) ** 2).centre
        largest = _labels(names, data.dimension)[abs(weights).argmax()]
        finding = f"No θ with ‖θ‖ ≤ B = {B:.3g} fits the rewards (the largest weight falls on {largest})"
    return {"B": f"{finding}. Either B or σ is too small, or {model_fault}."}


def _needs_intercept(data: Summary, wider: Summary, sigma: float, B: float) -> bool:
    """Say whether even the best fit with no intercept lies outside the data ellipsoid of the model that has one."""
    rescaled = _with_constant_of_size(wider, CONSTANT_SIZE * sigma / B)
    return bool(data.rss > _least_radius(rescaled, sigma, B))


def range_refutation(method: Any, features: ArrayLike, rewards: ArrayLike) -> dict[str, str]:
    """Test a `Bernstein` method for a missing intercept, with a result like `refutation`'s. Other methods pass.

    It refits Bernstein's own set with a constant feature, and asks whether that feature's weight can be 0. Where
    rewards are rare clicks, σ = (high − low)/2 is so far above the noise that `refutation` would notice nothing.
    """
    if not isinstance(method, Bernstein):
        return {}
    constant = np.full(np.size(rewards), CONSTANT_SIZE * method.sigma / method.B)
    wider = np.column_stack([features, constant])
    # This fit comes first because it refuses a reward outside the range, which the next test would misread.
    region = Bernstein(method.low, method.high, method.B, REFUSAL_LEVEL / 2).fit(wider, rewards)
    if _refuses_rows_of_zeros(method, features, rewards):
        return {
            "intercept": (
                "A row whose features are all 0 has mean reward 0, but one such row has a reward that rules this out. "
                "Add a column of ones, or give every arm a column of its own."
            )
        }
    if not region.is_empty:
        constant_alone = np.eye(region.dimension)[-1]
        lowest, highest = region.interval(constant_alone)
        if lowest <= 0 <= highest:
            return {}
    return {"intercept": "The set excludes a zero intercept. Add a column of ones, or raise B."}


def _refuses_rows_of_zeros(method: Bernstein, features: ArrayLike, rewards: ArrayLike) -> bool:
    """Say whether the rounds whose features are all 0 have rewards that a mean of 0 rules out.

    `Bernstein.fit` raises for such rounds. It also raises for a reward outside the range, so the caller must have
    ruled that out already.
    """
    table, column = inputs.rounds_of(features, rewards)
    is_zero = ~table.any(axis=1)
    try:
        method.fit(table[is_zero], column[is_zero])
    except ValueError:
        return True
    return False


def _least_radius(data: Summary, sigma: float, B: float) -> float:
    """Return the smallest squared radius R_MM² over the `MIXTURE_SCALES`, which bounds ‖Φθ* − r‖² for sound data."""
    misfit, complexity = data.mixture_terms(sigma, MIXTURE_SCALES * B**2)
    # A union bound: half of the level is shared among the scales, each tried with a constant feature and without.
    mixture_count = 2 * MIXTURE_SCALES.size
    level = REFUSAL_LEVEL / 2 / mixture_count
    return float(np.min(misfit + complexity)) + confidence_term(sigma, level)


def _with_constant_of_size(wider: Summary, size: float) -> Summary:
    """Scale the constant feature of `wider` from 1 to `size`, so that a test does not depend on the rewards' unit."""
    rows = rows_of(wider).copy()
    rows[:, CONSTANT_COLUMN] *= size
    # The test is coarse, so no rounding error matters to it, and the faster factorisation will do.
    return summary_of_rows(rows, wider.count, negligible=np.inf)


def _labels(names: Sequence[object] | None, dimension: int) -> list[str]:
    """Name each feature for a message: by its own name in quotes if there are `names`, and else by its number."""
    if names:
        return [repr(str(name)[:MOST_NAME_LETTERS]) for name in names]
    return [f"feature {i + 1}" for i in range(dimension)]


def rss_limit(t: int, sigma: float, delta: float) -> float:
    """Return the value that the sum of t squared σ-sub-Gaussian noises exceeds with probability at most δ."""
    x = -math.log(delta)
    return sigma**2 * (t + 2 * math.sqrt(t * x) + 2 * x)


def _check_residuals(data: Summary, sigma: float, limit: float) -> Finding:
    """Test σ, by holding the residual sum of squares against the `limit` that σ allows."""
    if data.count <= data.rank:
        return Finding(UNTESTED, f"{data.dimension} features fit {data.count} rounds exactly, whatever the noise.")
    size = math.sqrt(data.rss / data.count)
    allowed = math.sqrt(limit / data.count)
    numbers = f"The residuals' root mean square is {size:.3g}, and σ = {sigma:.3g} allows up to {allowed:.3g}."
    if data.rss <= limit:
        return Finding(PASSED, numbers)
    causes = "Either σ is too small, or the reward is not linear in these features (as when an intercept is missing)."
    return Finding(REFUTED, f"{numbers} {causes}")


def _check_norm(least_norm: float, fit_norm: float, B: float) -> Finding:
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


def _columns_and_lengths(data: Summary) -> tuple[np.ndarray, np.ndarray]:
    """Return a square stand-in for Φ, whose columns have the same inner products, and the columns' lengths.

    A length that is lost in rounding beside the largest is given as 0.
    """
    columns = data.singular[:, None] * data.basis
    lengths = np.linalg.norm(columns, axis=0)
    return columns, np.where(lengths > ROUNDING * lengths.max(), lengths, 0.0)


def _check_scaling(data: Summary, labels: list[str]) -> tuple[float, Finding]:
    """Return the ratio of the largest feature's size to the smallest's, and a finding that cautions if it is large."""
    if not data.count:
        return math.nan, Finding(UNTESTED, "There are no rounds.")
    _, lengths = _columns_and_lengths(data)
    largest = labels[lengths.argmax()]
    smallest = labels[lengths.argmin()]
    if not lengths.min():
        return math.inf, Finding(CAUTION, f"The data say nothing of {smallest}: it is zero, or lost in rounding.")
    ratio = float(lengths.max() / lengths.min())
    if ratio <= WORST_SCALE_RATIO:
        return ratio, Finding(PASSED, f"The features' sizes are within a factor of {ratio:.3g}.")
    return ratio, Finding(
        CAUTION, f"The size of {largest} is {ratio:,.0f} times that of {smallest}, but one B and one c must serve both."
    )


def _check_collinearity(data: Summary, labels: list[str]) -> tuple[float, Finding]:
    """Return the condition number of Φ with unit columns, and a finding that names any collinear features."""
    if data.count < data.dimension:
        return math.inf, Finding(CAUTION, "With fewer rounds than features, only B limits θ in some directions.")
    columns, lengths = _columns_and_lengths(data)
    nonzero = np.flatnonzero(lengths)
    if not nonzero.size:
        return math.inf, Finding(UNTESTED, "Every feature is zero.")
    _, singular, directions = np.linalg.svd(columns[:, nonzero] / lengths[nonzero])
    condition = float(singular[0] / singular[-1]) if singular[-1] > ROUNDING * singular[0] else math.inf
    if condition <= WORST_CONDITION:
        return condition, Finding(PASSED, f"The condition number is {condition:.3g}.")
    weights = abs(directions[-1])  # of the combination of features that comes nearest to zero
    involved = [labels[i] for i in nonzero[weights > COLLINEAR_WEIGHT * weights.max()]]
    if len(involved) > MOST_NAMED_FEATURES:
        involved = [*involved[:MOST_NAMED_FEATURES], "…"]
    how = "exactly collinear" if math.isinf(condition) else f"nearly collinear (condition number {condition:,.0f})"
    return condition, Finding(
        CAUTION,
        f"These are {how}: {', '.join(involved)}. Bounds will be wide for queries that break their pattern.",
    )
