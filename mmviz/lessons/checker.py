"""Self-checks for code exercises. A check never raises, so an unfinished exercise never stops the cells after it."""

import contextlib
import copy
import inspect
import io
import linecache
import traceback
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from mmviz.confidence.plumbing.inputs import Array

Answer = Callable[..., Any]
Case = tuple[Any, ...]

DIMENSIONS = (2, 3, 4)
EXTRA_ROUNDS = (1, 2, 4, 9, 25)
"""A random case has this many more rounds than features."""
CASES_OF_EACH_SIZE = 4
RELATIVE_TOLERANCE = 1e-6
ABSOLUTE_TOLERANCE = 1e-8
FEWEST_DIGITS = 4
MOST_DIGITS = 17
"""Enough to tell any two floats apart."""


class Dice(NamedTuple):
    """Random arguments for a case of `t` rounds and `d` features, with few digits so that a student can type them."""

    rng: np.random.Generator
    t: int
    d: int

    def normal(self, *shape: int) -> Array:
        return self.rng.normal(size=shape).round(2)

    def positive(self) -> float:
        return round(10 ** self.rng.uniform(-1, 0.7), 2)

    def delta(self) -> float:
        return round(10 ** self.rng.uniform(-3, -0.4), 3)

    def rounds(self) -> tuple[Array, Array]:
        return self.normal(self.t, self.d), self.normal(self.t)

    def positive_definite(self, size: int) -> Array:
        root = self.normal(size, size).round(1)
        return root @ root.T + 0.5 * np.eye(size)


class Judgement(NamedTuple):
    """Whether an answer is right, what to tell the student, and what it printed in the one case worth showing."""

    passed: bool
    message: str
    printed: str


@dataclass(frozen=True)
class Exercise:
    """An answer is right if it agrees with `right` on the `examples` and on 60 seeded cases from `draw`.

    Only the numbers count: any container and any type of number will do, and axes of length one are ignored.
    """

    right: Answer
    draw: Callable[[Dice], Case]
    mistakes: Mapping[str, Answer]
    """The usual wrong answers, each under what to tell a student who agrees with it on every case."""
    examples: Sequence[Case] = ()
    """Cases to work by hand, and edges that `draw` does not reach."""

    @cached_property
    def cases(self) -> list[Case]:
        """The small cases come first, because a student is shown the first that fails."""
        rng = np.random.default_rng(0)
        sizes = [(d + extra, d) for d in DIMENSIONS for extra in EXTRA_ROUNDS]
        drawn = [self.draw(Dice(rng, t, d)) for t, d in sorted(CASES_OF_EACH_SIZE * sizes)]
        return [*self.examples, *drawn]

    def judge(self, name: str, answer: Answer) -> Judgement:
        """Run the student's function `answer`, which is called `name`, on every case, and compare its results."""
        results = []
        printed = []
        for case in self.cases:
            try:
                with contextlib.redirect_stdout(io.StringIO()) as output:
                    results.append(_run(answer, case))
            except Exception as error:
                message = f"✗ {_call(name, case)} raised {type(error).__name__}: {error}{_line(error, answer)}"
                return Judgement(False, message, output.getvalue())
            printed.append(output.getvalue())

        if all(result is None or result is ... for result in results):
            if printed[0] or results[0] is None:
                fault = "prints, but returns nothing" if printed[0] else "returns nothing"
                return Judgement(False, f"✗ {name} {fault}. Hand the answer back with `return`.", printed[0])
            return Judgement(False, f"… Not attempted yet: fill in {name} and run this cell again.", "")

        wrong = self._first_difference(results, self.right)
        if wrong is None:
            return Judgement(True, f"✓ Right: {name} passes all {len(self.cases)} test cases.", printed[0])
        index, difference = wrong
        for advice, mistake in self.mistakes.items():
            if self._first_difference(results, mistake) is None:
                return Judgement(False, f"✗ Not yet. {advice}", printed[index])
        return Judgement(False, f"✗ Not yet. {_call(name, self.cases[index])} {difference}.", printed[index])

    def _first_difference(self, results: list[Any], answer: Answer) -> tuple[int, str] | None:
        """Find the first case in which `results` are not those of `answer`. Returns its index, and how they differ."""
        for index, (result, case) in enumerate(zip(results, self.cases, strict=True)):
            if difference := _difference(result, _run(answer, case)):
                return index, difference
        return None


def _difference(given: Any, expected: Any) -> str:
    """Say how a student's result differs from the expected one. The text is empty if they agree."""
    if not isinstance(expected, tuple):
        return _difference_of_numbers(given, expected)
    parts = list(given) if np.iterable(given) else None
    if parts is None or len(parts) != len(expected):
        return f"gave {_text(given)}, but should give {len(expected)} results"
    for place, (part, expected_part) in enumerate(zip(parts, expected, strict=True), start=1):
        if difference := _difference(part, expected_part):
            return f"{difference}, in result {place} of {len(parts)}"
    return ""


def _difference_of_numbers(given: Any, expected: Any) -> str:
    """Do the work of `_difference` where one number or one array is expected."""
    wanted = np.squeeze(expected)
    try:
        # Adding 0 refuses text and None, which NumPy would otherwise turn into numbers.
        numbers = np.asarray(np.asarray(given) + 0, complex).squeeze()
    except (TypeError, ValueError, OverflowError):
        return f"gave {_text(given)}, but should give {_shape(expected)}"
    if numbers.shape != wanted.shape:
        return f"gave {_shape(given)}, but should give {_shape(expected)}"
    is_close = np.isclose(numbers, wanted, rtol=RELATIVE_TOLERANCE, atol=ABSOLUTE_TOLERANCE, equal_nan=True)
    if is_close.all():
        return ""

    index = tuple(np.argwhere(~is_close)[0].tolist())
    value = numbers[index] if numbers[index].imag else numbers[index].real
    # Both sides get as many digits as it takes to tell them apart.
    for digits in range(FEWEST_DIGITS, MOST_DIGITS + 1):
        theirs = f"{value:.{digits}g}"
        ours = f"{wanted[index]:.{digits}g}"
        if theirs != ours:
            break
    place = f", at index {list(index)}" if index else ""
    return f"gave {theirs}, not {ours}{place}"


class Verdict(NamedTuple):
    """The result of a check, which a notebook shows as its message alone."""

    passed: bool
    message: str

    def __repr__(self) -> str:
        return self.message


class Checker:
    """`check(answer)` judges a student's function by the exercise of the same name.

    A lambda goes by the name of the variable that holds it. A function with neither name is tried on every exercise.
    """

    def __init__(self, **exercises: Exercise) -> None:
        self.exercises = exercises

    def __call__(self, answer: Answer) -> Verdict:
        frame = inspect.currentframe()
        callers_variables = frame.f_back.f_locals if frame and frame.f_back else {}
        own_name = getattr(answer, "__name__", None)
        holders = [name for name, value in callers_variables.items() if value is answer]
        names = [name for name in self.exercises if name == own_name or name in holders]

        judgements = [self.exercises[name].judge(name, answer) for name in names or self.exercises]
        best = max(judgements, key=lambda judgement: judgement.passed)
        if not callable(answer) or (len(judgements) > 1 and not best.passed):
            return Verdict(False, f"✗ Pass the function itself, under its given name: {', '.join(self.exercises)}.")
        print(best.printed, end="")
        return Verdict(best.passed, best.message)


def _run(answer: Answer, case: Case) -> Any:
    with np.errstate(all="ignore"):
        return answer(*copy.deepcopy(case))


def _call(name: str, case: Case) -> str:
    return f"{name}({', '.join(map(_text, case))})"


def _text(value: Any) -> str:
    with np.printoptions(precision=4, threshold=25, edgeitems=2, legacy="1.25"):
        return " ".join(repr(value).split())


def _shape(value: Any) -> str:
    return f"an array of shape {np.shape(value)}" if np.ndim(value) else "one number"


def _line(error: Exception, answer: Answer) -> str:
    """The last line of the student's own code that ran, which may be in a helper of hers but not inside NumPy."""
    namespace = getattr(answer, "__globals__", None)
    own = [(frame, number) for frame, number in traceback.walk_tb(error.__traceback__) if frame.f_globals is namespace]
    if not own:
        return ""
    frame, number = own[-1]
    code = linecache.getline(frame.f_code.co_filename, number).strip()
    return f"\n  Line {number}, in {frame.f_code.co_name}: {code}"
