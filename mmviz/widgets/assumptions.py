"""The sliders for σ, B, δ, c and α."""

from mmviz.bandits import example
from mmviz.confidence.plumbing import inputs
from mmviz.widgets.controls import Check, Control, log_slider, switch
from mmviz.widgets.explorer import State

SLIDERS: dict[str, tuple[str, float, float, str, Check]] = {
    # The label, the ends as multiples of the first value, the tip, and what may be typed.
    "sigma": ("σ", 1 / 30, 10, "The noise level that the learner assumes", inputs.positive),
    "B": ("B", 1 / 12, 25, "The learner's bound on the length of θ*", inputs.positive),
    "delta": ("δ", 2e-5, 18, "The chance that some set misses θ*", inputs.probability),
    "c": ("c", 1e-3, 1e3, "The variance of the mixture", inputs.variance),
    "alpha": ("α", 1e-4, 1e4, "The weight of the norm constraint", inputs.variance),
}


def assumption_controls(
    *names: str, sigma: float | None = example.SIGMA, B: float | None = example.B, c: float | None = example.C
) -> dict[str, Control]:
    """Sliders for some of sigma, B, delta, c and alpha (default: all). One whose value is None waits for a number.

    With all of σ, c and α, α follows σ²/c until it is moved.
    """
    values = {"sigma": sigma, "B": B, "delta": example.DELTA, "c": c, "alpha": _tied_alpha(State(sigma=sigma, c=c))}
    made: dict[str, Control] = {}
    for name in names or SLIDERS:
        label, low, high, tip, valid = SLIDERS[name]
        made[name] = log_slider(label, values[name], low * (values[name] or 1), high * (values[name] or 1), tip, valid)
    if {"sigma", "c", "alpha"} <= made.keys():
        made["tied"] = switch("tie α to σ²/c", True, "AMM is proved to beat OFUL only at α = σ²/c")
        made["alpha"].follow(_tied_alpha, "tied")
    return made


def _tied_alpha(state: State) -> float | None:
    return state.sigma and state.c and state.sigma**2 / state.c
