"""The one style table. Most hues are from Okabe and Ito's colour-blind-safe set, and dashes repeat what colour says."""

import html
from itertools import cycle
from typing import Any, NamedTuple

INK = "#1a1a1a"
GREY = "#707070"
GRID = "#e3e3e3"
PAPER = "#ffffff"
BLUE = "#0072b2"
ORANGE = "#d98c00"
PURPLE = "#b8508a"
GREEN = "#009e73"
RED = "#cc2f2a"
SKY = "#1fb2d1"
BROWN = "#7a4a12"
VIOLET = "#4b2991"
OLIVE = "#667a00"

OPACITY_STEPS = 20
STRONGEST_TINT = 15  # in those steps


def translucent(colour: str, opacity: float) -> str:
    """Make the colour "#rrggbb" see-through. The opacity is rounded to a step, so that `DARK` can list every tint."""
    red, green, blue = bytes.fromhex(colour[1:7])
    rounded = round(OPACITY_STEPS * opacity) / OPACITY_STEPS
    return f"rgba({red},{green},{blue},{rounded})"


DARK = {
    INK: "#f0f0f0",
    GREY: "#a8a8a8",
    GRID: "#383838",
    PAPER: "#111111",
    BLUE: "#3d9df5",
    ORANGE: "#f0a010",
    PURPLE: "#f078c0",
    GREEN: "#10bd80",
    RED: "#ff6259",
    SKY: "#8cf2f2",
    BROWN: "#e0c08c",
    VIOLET: "#c9b8ff",
    OLIVE: "#c0d820",
}
"""What a colour turns into under a dark theme."""
DARK |= {  # on black, a tint must be stronger to be seen as well
    translucent(light, step / OPACITY_STEPS): translucent(dark, (step + 1) / OPACITY_STEPS)
    for light, dark in DARK.items()
    for step in range(1, STRONGEST_TINT + 1)
}


class Style(NamedTuple):
    """How one thing looks, whether it is drawn as a line (`dash`, `width`), as markers (`symbol`, `size`) or as an
    area.
    """

    colour: str
    dash: str = "solid"
    width: float = 2.5
    symbol: str = "circle"
    size: float = 9
    fill: float = 0.15
    """The opacity of a band or a region."""


STYLES = {
    "CMM": Style(BLUE, width=3, fill=0.25),
    "AMM": Style(ORANGE, "dash", symbol="square", fill=0),
    "OFUL": Style(PURPLE, "dot", 3, symbol="diamond", fill=0),
    "Combined": Style(VIOLET, "14px,2px", 3, symbol="pentagon", fill=0.25),
    "Bernstein": Style(OLIVE, "9px,2px,2px,2px", 3, symbol="hexagram", fill=0.25),
    "IDS": Style(GREEN, "dashdot", symbol="triangle-up"),
    "Thompson": Style(SKY, "5px,3px", symbol="triangle-left"),
    "Freq-TS": Style(RED, "longdash", symbol="triangle-down"),
    "Greedy": Style(BROWN, "longdashdot", symbol="cross"),
    "Uniform": Style(GREY, "dot", 2, symbol="x"),
    "ball": Style(GREY, width=1.5, fill=0.1),
    "data": Style(GREEN, "dashdot", 2, fill=0),
    "truth": Style(INK, width=2, symbol="star", size=17),
    "estimate": Style(INK, "dash", 1.5, symbol="x-thin-open", size=10),
    "observation": Style(INK, symbol="circle-open", size=8),
    "choice": Style(RED, width=1.5, symbol="hexagon", size=13),
    "threshold": Style(RED, "dash", 2),
    "guide": Style(GREY, "dot", 1.5),
    "faint": Style(GREY, width=0.8, size=5),
}
SERIES = [
    STYLES[name]._replace(fill=0.15) for name in ("CMM", "AMM", "OFUL", "Greedy", "Combined", "Thompson", "Bernstein")
]
"""Styles for things with no style of their own, in order. None has the colour of the data ellipsoid, ball or choice."""
SPARE_DASHES = ("2px,5px", "12px,8px", "8px,2px,2px,2px,2px,2px")
"""The patterns in which the colours of `SERIES` are used again, once they have run out."""
MOST_TINTS = 3
"""More tints than this would run together into one grey."""
WIDER_GAPS = {
    "14px,2px": "12px,12px",
    "9px,2px,2px,2px": "9px,6px,2px,6px",
    "5px,3px": "4px,7px",
    "dashdot": "7px,5px,2px,5px",
    "longdash": "17px,17px",
    "longdashdot": "13px,9px,3px,9px",
}
"""The patterns that would hide a line under them, and a more open form of each."""

FONT = {"family": "Helvetica, Arial, sans-serif", "size": 15, "color": INK}
AXIS: dict[str, Any] = {
    "gridcolor": GRID,
    "linecolor": GREY,
    "showline": True,
    "zeroline": False,
    "ticks": "outside",
    "tickcolor": GREY,
    "tickfont": {"size": 14},
    "exponentformat": "power",
    "hoverformat": ".4~g",
}


def styles_for(names: list[str]) -> dict[str, Style]:
    """Choose a distinct style for each name, so that a method looks the same in every figure.

    A name in `STYLES` has its own style. So has "CMM-UCB", say, unless "CMM" is there too. Other names take the colours
    left over, and then those again in other dashes. Among many names, only the solid line keeps its tint.
    """
    own = {}
    for name in names:
        method = name.removesuffix("-UCB")
        is_method_shown_too = method in names  # then it keeps its style for itself
        key = name if is_method_shown_too else method
        if key in STYLES:
            own[name] = STYLES[key]
    taken_colours = {style.colour for style in own.values()}
    spare = [style for style in SERIES if style.colour not in taken_colours]
    spare += [style._replace(dash=dash) for dash in SPARE_DASHES for style in SERIES]
    others = [name for name in names if name not in own]
    styles = own | dict(zip(others, cycle(spare)))
    if len(names) > MOST_TINTS:
        styles |= {name: style._replace(fill=0) for name, style in styles.items() if style.dash != "solid"}
    return {name: styles[name] for name in names}


def set_styles(names: list[str]) -> dict[str, Style]:
    """Choose styles for sets whose outlines may run along one another, and list them in the order of drawing.

    Among many sets, the solid line and its tint are drawn first. Every other line gets gaps at least as long as its
    dashes, so that the lines under it show through.
    """
    styles = styles_for(names)
    if len(names) <= MOST_TINTS:
        return styles
    solid = {name: style for name, style in styles.items() if style.dash == "solid"}
    dashed = {name: style for name, style in styles.items() if name not in solid}
    return solid | {name: style._replace(dash=WIDER_GAPS.get(style.dash, style.dash)) for name, style in dashed.items()}


def plain(text: object) -> str:
    """Escape a user's text for a title or a legend, where plotly would otherwise read tags, TeX and templates."""
    return html.escape(str(text), quote=False).replace("$", "&#36;").replace("%{", "%&#123;")
