"""The one style table. Most hues are from Okabe and Ito's colour-blind-safe set, and dashes repeat what colour says."""

import html
from itertools import cycle
from typing import Any, NamedTuple

INK, GREY, GRID, PAPER = "#1a1a1a", "#707070", "#e3e3e3", "#ffffff"
BLUE, ORANGE, PURPLE, GREEN, RED, SKY = "#0072b2", "#d98c00", "#b8508a", "#009e73", "#cc2f2a", "#1fb2d1"
BROWN, VIOLET, OLIVE = "#7a4a12", "#4b2991", "#667a00"


def translucent(colour: str, opacity: float) -> str:
    """The opacity goes in steps of 0.05, so that `DARK` can list every tint."""
    return f"rgba({int(colour[1:3], 16)},{int(colour[3:5], 16)},{int(colour[5:7], 16)},{round(20 * opacity) / 20})"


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
    translucent(light, step / 20): translucent(dark, (step + 1) / 20)
    for light, dark in DARK.items()
    for step in range(1, 16)
}


class Style(NamedTuple):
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
    """A method keeps its own style, and in its absence "name-UCB" has it.

    Other names take the colours left over, and then those again in other dashes. Among many names, only the solid
    line keeps its tint.
    """
    keys = {name: name if name.removesuffix("-UCB") in names else name.removesuffix("-UCB") for name in names}
    own = {name: STYLES[key] for name, key in keys.items() if key in STYLES}
    others = [name for name in names if name not in own]
    spare = [style for style in SERIES if style.colour not in {taken.colour for taken in own.values()}]
    spare += [
        style._replace(dash=dash) for dash in ("2px,5px", "12px,8px", "8px,2px,2px,2px,2px,2px") for style in SERIES
    ]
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
    """Users' text for a title or legend, where plotly would otherwise read tags, TeX and templates."""
    return html.escape(str(text), quote=False).replace("$", "&#36;").replace("%{", "%&#123;")
