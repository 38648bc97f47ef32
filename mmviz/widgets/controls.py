"""The controls. Python owns every value: the page reports only what a person did, and shows what it is told."""

import math
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
import traitlets

from mmviz.confidence.plumbing import inputs

__all__ = ["choice", "counter", "log_slider", "slider", "switch"]

Gesture = dict[str, Any]
"""What a person did, as the page reports it: its `kind`, the `name` of the control, and the details."""
Check = Callable[[Any, str], Any]
"""From a value and its name to the value to keep, or an error that gives the name."""

# A decade in even steps of about 6%, rounded so that dragging reaches the numbers that people mean.
DECADE = np.r_[100:130:5, 130:220:10, 220:420:20, 420, 450, 480, 500, 530, 560, 600, 630, 670, 700:1001:50] / 100


class Control(traitlets.HasTraits):
    """A `value`, which the page shows as its `kind` says, if at all. A bad one is refused, never rounded or clamped."""

    value = traitlets.Any()
    name = "value"
    """Its keyword, which the explorer fills in."""
    formula: Callable[[Any], float | None] | None = None
    tie = ""

    def __init__(self, kind: str, description: str, value: Any, tip: str = "", valid: Check | None = None) -> None:
        self.kind, self.description, self.tip, self._valid = kind, description, tip, valid
        super().__init__(value=value)

    def follow(self, formula: Callable[[Any], float | None], tie: str) -> None:
        """Take the value `formula(state)` while the switch named `tie` is on. Setting this control turns that off."""
        self.formula, self.tie = formula, tie

    def check(self, value: Any) -> Any:
        return self._valid(value, self.name) if self._valid else value

    def read(self, gesture: Gesture) -> Any:
        """The value that a person asked for."""
        return gesture["value"]

    def describe(self) -> dict[str, Any]:
        """What the page needs to show it."""
        return {"name": self.name, "kind": self.kind, "label": self.description, "tip": self.tip, "value": self.value}

    def literal(self) -> Any:
        """The value in a form that can be written down, in a line of Python or in a link."""
        return self.value

    @traitlets.validate("value")
    def _validated(self, proposal: dict[str, Any]) -> Any:
        return self.check(proposal["value"])


class Stored(Control):
    """State that the page has no control for, such as a seed. Keep the value an immutable Python literal.

    A link can set it, so it needs a `check`, unless it is a truth value, a seed or a real number.
    """

    def __init__(self, value: Any, check: Check | None = None) -> None:
        check_for_type = {bool: _boolean, int: _seed, float: any_number}
        super().__init__("", "", value, valid=check or check_for_type[type(value)])


class Choice(Control):
    """One of the `options`, at first the first; or a tuple of `several`. Each is a value, or a label and a value."""

    def __init__(self, description: str, options: Sequence[Any], tip: str = "", several: bool = False) -> None:
        pairs = [option if isinstance(option, tuple) else (str(option), option) for option in options]
        self.labels, self.options, self.several = [label for label, _ in pairs], [value for _, value in pairs], several
        super().__init__("choices" if several else "choice", description, () if several else self.options[0], tip)

    def check(self, value: Any) -> Any:
        return self.read({"value": self._places(value)})

    def read(self, gesture: Gesture) -> Any:
        chosen = tuple(self.options[place] for place in gesture["value"])
        return chosen if self.several else chosen[0]

    def describe(self) -> dict[str, Any]:
        return super().describe() | {"options": self.labels, "value": self._places(self.value)}

    def literal(self) -> Any:
        """A value such as a function cannot be written down, so its label stands for it."""
        is_literal = type(self.value) in (str, int, float, bool, type(None))
        return self.value if is_literal else self.labels[self.options.index(self.value)]

    def _places(self, value: Any) -> list[int]:
        try:
            return [
                (self.options + self.labels).index(one) % len(self.labels)
                for one in (value if self.several else [value])
            ]
        except ValueError:
            raise ValueError(f"{self.name} must be one of {self.options}, not {value!r}") from None


class Slider(Control):
    """A number on a track from `min` to `max`, whose stops limit dragging only.

    With `valid`, any value that passes that check may be typed or assigned, and the track stretches to reach it.
    """

    def __init__(
        self, description: str, value: Any, low: float, high: float, tip: str, step: float, valid: Check | None
    ) -> None:
        self.min, self.max, self.step = low, high, step
        self._reach, self._dragged = low, None
        super().__init__("slider", description, value, tip, valid or self._on_track)

    def position(self, value: float) -> float:
        """Where `value` lies on the track, counted in stops."""
        return value / self.step

    def stop(self, index: int) -> float:
        return round(index * self.step, 3 - math.floor(math.log10(self.step)))

    @property
    def ends(self) -> tuple[float, float]:
        return min(self.min, self._reach), max(self.max, self._reach)

    def nearest(self, value: float) -> float:
        """The stop that is nearest to `value`, for turning a click on the figure into a setting."""
        return self._at(self.position(min(max(value, self.ends[0]), self.ends[1])))

    def spread(self, count: int) -> list[float]:
        """Up to `count` stops, evenly over the track."""
        low, high = map(self.position, self.ends)
        return sorted({self._at(position) for position in np.linspace(low, high, count)})

    def read(self, gesture: Gesture) -> Any:
        if gesture["kind"] == "type":
            return number(gesture["value"])
        position = gesture["value"]
        if gesture["kind"] == "step":  # from between two stops, one step goes to the next of them
            position += (math.floor if position > 0 else math.ceil)(round(self.position(self.value), 6))
        self._dragged = self._at(position)
        return self._dragged

    def describe(self) -> dict[str, Any]:
        if self.value is None:
            return super().describe() | {"text": "", "value": None, "asks": not self.formula}
        low, high = map(self.position, self.ends)
        shown = {"text": _written(self.value), "value": self.position(self.value), "min": low, "max": high}
        return super().describe() | shown

    def _on_track(self, value: Any, name: str) -> float:
        if not self.min <= inputs.real(value, name) <= self.max:
            raise ValueError(f"{name} must be between {self.min:g} and {self.max:g}, not {value}")
        return float(value)

    def _at(self, position: float) -> Any:
        low, high = self.ends
        if self.position(low) + 1e-6 < position < self.position(high) - 1e-6:
            return min(max(self.stop(round(position)), low), high)
        return low if position < self.position(high) - 1e-6 else high

    @traitlets.observe("value")
    def _stretch(self, change: dict[str, Any]) -> None:
        if change["new"] != self._dragged:  # a track must not shrink under the hand
            self._reach, self._dragged = change["new"], None


class Counter(Slider):
    def check(self, value: Any) -> int:
        if not inputs.real(value, self.name).is_integer():
            raise ValueError(f"{self.name} must be a whole number, not {value}")
        return int(super().check(value))


class LogSlider(Slider):
    """Moves by ratios. One that starts with the value None waits for a number, and its ends are multiples of that."""

    def __init__(self, description: str, value: Any, low: float, high: float, tip: str, valid: Check) -> None:
        self._ratios = (low, high) if value is None else None
        super().__init__(description, value, low, high, tip, 1, valid)

    def position(self, value: float) -> float:
        power, stops = math.floor(math.log10(value)), len(DECADE) - 1
        return power * stops + float(np.interp(value / 10.0**power, DECADE, range(stops + 1)))

    def stop(self, index: int) -> float:
        power, place = divmod(index, len(DECADE) - 1)
        return float(f"{DECADE[place]}e{power}")

    def check(self, value: Any) -> Any:
        if value is None and self._ratios:
            return None
        value = super().check(value)
        if self._ratios and self.value is None:
            self.min, self.max = (self.stop(round(self.position(value * ratio))) for ratio in self._ratios)
        return value


def any_number(value: Any, name: str) -> float:
    """The check that allows every finite number."""
    return float(inputs.scalar(inputs.real(value, name), name))


def slider(
    label: str, value: float, low: float, high: float, tip: str = "", step: float = 0, valid: Check | None = any_number
) -> Slider:
    """A slider for a real number. Values past the ends can be typed.

    Parameters
    ----------
    label : str
    value, low, high : float
        The first value, and the ends of the track.
    tip : str, optional
        What the page says when the pointer rests on it.
    step : float, optional
        The distance between stops. By default, the power of ten that gives 100 to 1,000 of them.
    valid : function or None, optional
        A check, from a value and its keyword to the value to keep, or a `ValueError`. By default any finite number is
        allowed. With None, only those between the ends are.

    Returns
    -------
    Control

    Examples
    --------
    >>> mv.controls.slider("B", 1.2, 0, 3).value
    1.2
    """
    step = step or 10 ** math.floor(math.log10(inputs.variance(high - low, "high − low") / 100))
    return Slider(label, value, float(low), float(high), tip, step, valid)


def log_slider(
    label: str, value: float | None, low: float, high: float, tip: str = "", valid: Check = inputs.variance
) -> LogSlider:
    """A slider for a positive number, which moves by ratios. Values past the ends can be typed.

    Parameters
    ----------
    label, value, low, high, tip, valid
        As for `slider`.

    Returns
    -------
    Control

    Examples
    --------
    >>> mv.controls.log_slider("δ", 0.05, 1e-6, 0.5).value
    0.05
    """
    return LogSlider(label, value, inputs.variance(float(f"{low:.2g}"), "low"), float(f"{high:.2g}"), tip, valid)


def counter(label: str, value: int, low: int, high: int, tip: str = "") -> Counter:
    """A slider for a whole number. Under the keyword "t" it gets a Play button.

    Parameters
    ----------
    label, value, low, high, tip
        As for `slider`.

    Returns
    -------
    Control

    Examples
    --------
    >>> mv.controls.counter("round t", 8, 0, 100).value
    8
    """
    return Counter(label, value, low, high, tip, 1, None)


def choice(label: str, options: Sequence[Any], tip: str = "") -> Choice:
    """A list to choose one entry from.

    Parameters
    ----------
    label, tip
        As for `slider`.
    options : list
        Values, or pairs of a label and a value. The first is the default.

    Returns
    -------
    Control

    Examples
    --------
    >>> mv.controls.choice("method", ["CMM", "OFUL"]).value
    'CMM'
    """
    return Choice(label, options, tip)


def switch(label: str, value: bool = False, tip: str = "") -> Control:
    """A tick box.

    Parameters
    ----------
    label, value, tip
        As for `slider`.

    Returns
    -------
    Control

    Examples
    --------
    >>> mv.controls.switch("show θ*", True).value
    True
    """
    return Control("switch", label, value, tip, _boolean)


def number(text: str) -> float:
    """What a person typed."""
    try:
        return float(text.replace("−", "-"))
    except ValueError:
        raise ValueError(f"“{text:.40}” is not a number. Write it with a point and no commas, as in 0.4") from None


def _written(value: float) -> str:
    """Every digit, with an exponent where a row of zeros would not fit its box."""
    plain = f"{value:.15g}"
    return plain if len(plain) <= 8 else min(plain, np.format_float_scientific(float(plain), trim="-"), key=len)


def _boolean(value: Any, name: str) -> bool:
    if not isinstance(value, bool | np.bool_):
        raise ValueError(f"{name} must be True or False, not {value!r}")
    return bool(value)


def _seed(value: Any, name: str) -> int:
    return inputs.whole(value, name, least=0)
