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
# They run 1, 1.05, 1.1, …, 9.5, 10, and are written in hundredths, with start:stop:step for each even run.
DECADE = np.r_[100:130:5, 130:220:10, 220:420:20, 420, 450, 480, 500, 530, 560, 600, 630, 670, 700:1001:50] / 100
STOPS_PER_DECADE = len(DECADE) - 1
LEAST_STOPS = 100  # on a linear track whose step is not given
POSITION_DECIMALS = 6  # positions that agree to so many decimals are the same place on a track
SAME_POSITION = 10.0**-POSITION_DECIMALS
SPARE_DECIMALS = 3  # that a stop keeps beyond its step's first digit, so that 3 × 0.1 is 0.3
BOX_LETTERS = 8  # that fit the box beside a slider


class Control(traitlets.HasTraits):
    """One setting of an explorer, held in `value`. A bad value is refused, never rounded or clamped.

    `kind` tells the page what to show for it, such as "slider" or "switch". With the kind "", the page shows nothing.
    """

    value = traitlets.Any()
    name = "value"
    """Its keyword, which the explorer fills in."""
    formula: Callable[[Any], float | None] | None = None
    tie = ""
    """The keyword of the switch that makes this control follow its `formula`, if it has one. See `follow`."""

    def __init__(self, kind: str, description: str, value: Any, tip: str = "", valid: Check | None = None) -> None:
        self.kind = kind
        self.description = description
        self.tip = tip
        self._value_check = valid
        super().__init__(value=value)

    def follow(self, formula: Callable[[Any], float | None], tie: str) -> None:
        """Take the value `formula(state)` while the switch named `tie` is on. Setting this control turns that off."""
        self.formula = formula
        self.tie = tie

    def check(self, value: Any) -> Any:
        """Return the value to keep when `value` is assigned, or raise an error that names this control."""
        return self._value_check(value, self.name) if self._value_check else value

    def read(self, gesture: Gesture) -> Any:
        """Work out, from what a person did on the page, the value that she asked for."""
        return gesture["value"]

    def describe(self) -> dict[str, Any]:
        """Return what the page needs in order to show this control, as plain data."""
        return {"name": self.name, "kind": self.kind, "label": self.description, "tip": self.tip, "value": self.value}

    def literal(self) -> Any:
        """Return the value in a form that can be written down, in a line of Python or in a link."""
        return self.value

    @traitlets.validate("value")
    def _validated(self, proposal: dict[str, Any]) -> Any:
        """Pass every assignment to `value` through `check`. traitlets calls this."""
        return self.check(proposal["value"])


class Stored(Control):
    """State that the page has no control for, such as a seed. Keep the value an immutable Python literal.

    A link can set it, so it needs a `check`, unless it is a truth value, a seed or a real number.
    """

    def __init__(self, value: Any, check: Check | None = None) -> None:
        check_for_type = {bool: _check_boolean, int: _check_seed, float: any_number}
        super().__init__(kind="", description="", value=value, valid=check or check_for_type[type(value)])


class Choice(Control):
    """A list to choose from. Each of the `options` is a value, or a pair of a label and a value.

    Its value starts as the first option. With `several`, it is a tuple of options, and starts empty.
    """

    def __init__(self, description: str, options: Sequence[Any], tip: str = "", several: bool = False) -> None:
        pairs = [option if isinstance(option, tuple) else (str(option), option) for option in options]
        self.labels = [label for label, _ in pairs]
        self.options = [value for _, value in pairs]
        self.several = several
        if several:
            super().__init__("choices", description, (), tip)
        else:
            super().__init__("choice", description, self.options[0], tip)

    def check(self, value: Any) -> Any:
        """Accept an option or its label, and return the option."""
        return self.read({"value": self._indices_of(value)})

    def read(self, gesture: Gesture) -> Any:
        """Turn the indices that the page reports into the chosen option, or a tuple of them."""
        chosen = tuple(self.options[place] for place in gesture["value"])
        return chosen if self.several else chosen[0]

    def describe(self) -> dict[str, Any]:
        """Add the labels to what the page is told, and give it the value as indices into them."""
        return super().describe() | {"options": self.labels, "value": self._indices_of(self.value)}

    def literal(self) -> Any:
        """Return the value, or its label if the value is something that cannot be written down, such as a function."""
        is_literal = type(self.value) in (str, int, float, bool, type(None))
        return self.value if is_literal else self.labels[self.options.index(self.value)]

    def _indices_of(self, value: Any) -> list[int]:
        """Find where in the list the chosen options are. Each may be given as itself or by its label."""
        chosen = value if self.several else [value]
        # A label stands len(options) places after its option, so the remainder gives the same index for both.
        options_then_labels = self.options + self.labels
        try:
            return [options_then_labels.index(one) % len(self.options) for one in chosen]
        except ValueError:
            raise ValueError(f"{self.name} must be one of {self.options}, not {value!r}") from None


class Slider(Control):
    """A number on a track from `min` to `max`. Dragging moves it between stops, which are round values `step` apart.

    A value that is typed or assigned need not be at a stop. With `valid`, it may be any that passes that check, and the
    track stretches to reach it. The page knows only positions, which are counted in stops.
    """

    def __init__(
        self, description: str, value: Any, low: float, high: float, tip: str, step: float, valid: Check | None
    ) -> None:
        self.min = low
        self.max = high
        self.step = step
        self._stretched_to = low  # the last value that was not reached by dragging, which the track must include
        self._dragged_value = None
        super().__init__("slider", description, value, tip, valid or self._check_on_track)

    def position(self, value: float) -> float:
        """Say where `value` lies on the track, counted in stops. Between two stops, that is a fraction."""
        return value / self.step

    def stop(self, index: int) -> float:
        """Return the value at the stop with this `index`. It is the inverse of `position`."""
        decimals = SPARE_DECIMALS - math.floor(math.log10(self.step))
        return round(index * self.step, decimals)

    @property
    def ends(self) -> tuple[float, float]:
        """The values at the ends of the track as shown: `min` and `max`, stretched to reach a value beyond them."""
        return min(self.min, self._stretched_to), max(self.max, self._stretched_to)

    def nearest(self, value: float) -> float:
        """Return the value of the stop that is nearest to `value`, to turn a click on the figure into a setting."""
        low, high = self.ends
        on_track = min(max(value, low), high)
        return self._value_at(self.position(on_track))

    def spread(self, count: int) -> list[float]:
        """List the values of up to `count` stops, evenly spaced over the track, for the frames of an animation."""
        low, high = map(self.position, self.ends)
        return sorted({self._value_at(position) for position in np.linspace(low, high, count)})

    def read(self, gesture: Gesture) -> Any:
        """Work out the value from text that was typed, a step by an arrow key, or a position that was dragged to."""
        if gesture["kind"] == "type":
            return number(gesture["value"])
        if gesture["kind"] == "step":
            steps = gesture["value"]
            present = round(self.position(self.value), POSITION_DECIMALS)
            # From between two stops, one step goes to the next of them.
            start = math.floor(present) if steps > 0 else math.ceil(present)
            position = start + steps
        else:
            position = gesture["value"]
        self._dragged_value = self._value_at(position)
        return self._dragged_value

    def describe(self) -> dict[str, Any]:
        """Tell the page the value as text for its box, and the value and the ends as positions on the track."""
        if self.value is None:  # the page asks her to type one, unless a formula will supply it
            return super().describe() | {"text": "", "value": None, "asks": not self.formula}
        low, high = map(self.position, self.ends)
        shown = {"text": _text_for_box(self.value), "value": self.position(self.value), "min": low, "max": high}
        return super().describe() | shown

    def _check_on_track(self, value: Any, name: str) -> float:
        """Refuse a value beyond `min` or `max`. This is the check of a slider that was given no other."""
        if not self.min <= inputs.real(value, name) <= self.max:
            raise ValueError(f"{name} must be between {self.min:g} and {self.max:g}, not {value}")
        return float(value)

    def _value_at(self, position: float) -> Any:
        """Return the value of the stop that is nearest to a `position`. At or past an end, it is that end exactly."""
        low, high = self.ends
        if position >= self.position(high) - SAME_POSITION:
            return high
        if position <= self.position(low) + SAME_POSITION:
            return low
        return min(max(self.stop(round(position)), low), high)

    @traitlets.observe("value")
    def _stretch(self, change: dict[str, Any]) -> None:
        """Fit the track to a new value, unless it was dragged to: a track must not shrink under the hand."""
        if change["new"] != self._dragged_value:
            self._stretched_to = change["new"]
            self._dragged_value = None


class Counter(Slider):
    """A slider whose value must be a whole number, such as the round."""

    def check(self, value: Any) -> int:
        """Refuse a fraction, and return any other valid value as an int."""
        if not inputs.real(value, self.name).is_integer():
            raise ValueError(f"{self.name} must be a whole number, not {value}")
        return int(super().check(value))


class LogSlider(Slider):
    """A slider for a positive number, whose stops are those of `DECADE` in each power of ten.

    One that starts with the value None waits for a number. Its `low` and `high` are then multiples of that number.
    """

    def __init__(self, description: str, value: Any, low: float, high: float, tip: str, valid: Check) -> None:
        self._end_ratios = (low, high) if value is None else None
        super().__init__(description, value, low, high, tip, step=1, valid=valid)

    def position(self, value: float) -> float:
        power = math.floor(math.log10(value))
        within_decade = float(np.interp(value / 10.0**power, DECADE, range(len(DECADE))))
        return power * STOPS_PER_DECADE + within_decade

    def stop(self, index: int) -> float:
        power, place = divmod(index, STOPS_PER_DECADE)
        return float(f"{DECADE[place]}e{power}")  # a product would leave stray digits

    def check(self, value: Any) -> Any:
        """Check a value. In a slider that is waiting for a number, allow None, and place the track around the first."""
        if value is None and self._end_ratios:
            return None
        value = super().check(value)
        if self._end_ratios and self.value is None:
            low_ratio, high_ratio = self._end_ratios
            self.min = self.stop(round(self.position(value * low_ratio)))
            self.max = self.stop(round(self.position(value * high_ratio)))
        return value


def any_number(value: Any, name: str) -> float:
    """Accept any finite number, and return it as a float. This is the default check of a `slider`."""
    return float(inputs.scalar(inputs.real(value, name), name))


def slider(
    label: str, value: float, low: float, high: float, tip: str = "", step: float = 0, valid: Check | None = any_number
) -> Slider:
    """Make a slider for a real number. Values past the ends can be typed.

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
    if not step:
        length = inputs.variance(high - low, "high − low")  # which must be positive, as a variance must
        step = 10 ** math.floor(math.log10(length / LEAST_STOPS))
    return Slider(label, value, float(low), float(high), tip, step, valid)


def log_slider(
    label: str, value: float | None, low: float, high: float, tip: str = "", valid: Check = inputs.variance
) -> LogSlider:
    """Make a slider for a positive number, which moves by ratios. Values past the ends can be typed.

    Parameters
    ----------
    label, value, low, high, tip, valid
        As for `slider`, except that by default `valid` refuses a number that is not positive.

    Returns
    -------
    Control

    Examples
    --------
    >>> mv.controls.log_slider("δ", 0.05, 1e-6, 0.5).value
    0.05
    """
    # The ends are rounded to two digits, so that dragging to one gives a round number.
    low = inputs.variance(float(f"{low:.2g}"), "low")
    high = float(f"{high:.2g}")
    return LogSlider(label, value, low, high, tip, valid)


def counter(label: str, value: int, low: int, high: int, tip: str = "") -> Counter:
    """Make a slider for a whole number. Under the keyword "t" it gets a Play button.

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
    return Counter(label, value, low, high, tip, step=1, valid=None)


def choice(label: str, options: Sequence[Any], tip: str = "") -> Choice:
    """Make a list to choose one entry from.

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
    """Make a tick box, whose value is True or False.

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
    return Control("switch", label, value, tip, _check_boolean)


def number(text: str) -> float:
    """Read the text that a person typed as a number, or tell her how to write one."""
    try:
        return float(text.replace("−", "-"))
    except ValueError:
        raise ValueError(f"“{text:.40}” is not a number. Write it with a point and no commas, as in 0.4") from None


def _text_for_box(value: float) -> str:
    """Write a value with all its digits, using an exponent where a row of zeros would not fit the slider's box."""
    plain = f"{value:.15g}"
    if len(plain) <= BOX_LETTERS:
        return plain
    with_exponent = np.format_float_scientific(float(plain), trim="-")
    return min(plain, with_exponent, key=len)


def _check_boolean(value: Any, name: str) -> bool:
    """Accept only True or False, so that text such as "no" is never taken for True."""
    if not isinstance(value, bool | np.bool_):
        raise ValueError(f"{name} must be True or False, not {value!r}")
    return bool(value)


def _check_seed(value: Any, name: str) -> int:
    """Accept a whole number that is at least 0, as NumPy requires of a seed."""
    return inputs.whole(value, name, least=0)
