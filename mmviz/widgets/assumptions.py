"""The sliders for σ, B, δ, c and α."""

from typing import NamedTuple

from mmviz.bandits import example
from mmviz.confidence.plumbing import inputs
from mmviz.widgets.controls import Check, Control, log_slider, switch
from mmviz.widgets.explorer import State


class SliderDesign(NamedTuple):
    """How the slider for one assumption looks. The ends `low` and `high` are multiples of its first value."""

    label: str
    low: float
    high: float
    tip: str
    valid: Check


SLIDERS = {
    "sigma": SliderDesign("σ", 1 / 30, 10, "The noise level that the learner assumes", inputs.positive),
    "B": SliderDesign("B", 1 / 12, 25, "The learner's bound on the length of θ*", inputs.positive),
    "delta": SliderDesign("δ", 2e-5, 18, "The chance that some set misses θ*", inputs.probability),
    "c": SliderDesign("c", 1e-3, 1e3, "The variance of the mixture", inputs.variance),
    "alpha": SliderDesign("α", 1e-4, 1e4, "The weight of the norm constraint", inputs.variance),
}


def assumption_controls(
    *names: str, sigma: float | None = example.SIGMA, B: float | None = example.B, c: float | None = example.C
) -> dict[str, Control]:
    """Make sliders for some of sigma, B, delta, c and alpha (default: all). A value of None waits for a number.

    With all of σ, c and α, α follows σ²/c until it is moved.
    """
    values = {"sigma": sigma, "B": B, "delta": example.DELTA, "c": c, "alpha": _tied_alpha(State(sigma=sigma, c=c))}
    made: dict[str, Control] = {}
    for name in names or SLIDERS:
        design = SLIDERS[name]
        value = values[name]
        # With no value yet, the ends are passed on as ratios, and the slider applies them to the first value it gets.
        scale = value or 1
        made[name] = log_slider(design.label, value, design.low * scale, design.high * scale, design.tip, design.valid)
    if {"sigma", "c", "alpha"} <= made.keys():
        made["tied"] = switch("tie α to σ²/c", True, "AMM is proved to beat OFUL only at α = σ²/c")
        made["alpha"].follow(_tied_alpha, "tied")
    return made


def _tied_alpha(state: State) -> float | None:
    """Return σ²/c, the α at which AMM is proved to beat OFUL, or None while σ or c has no value."""
    if state.sigma is None or state.c is None:
        return None
    return state.sigma**2 / state.c
