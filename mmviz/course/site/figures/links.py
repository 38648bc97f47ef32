"""The part of a link that holds a view, as in `sigma=0.5&t=20&zoom=true`. docs/live-figures.md defines the format.

It holds only values. Each goes through its control's own check, and none is ever run.
"""

import json
from typing import Any
from urllib.parse import parse_qsl, urlencode

from mmviz.widgets.controls import Choice, Control
from mmviz.widgets.explorer import Explorer

MOST_CHARACTERS = 8000
"""Room for some 500 clicks in the main explorer."""


def link_to(explorer: Explorer) -> str:
    """Write down the present view. It names every value, so that it outlives a change of the defaults."""
    texts = {}
    for name, control in explorer.controls.items():
        follows_others = control.tie and explorer.controls[control.tie].value
        if not follows_others:
            value = control.literal()
            texts[name] = value if isinstance(value, str) else json.dumps(value, separators=(",", ":"))
    return urlencode(texts, safe=",")


def show_link(explorer: Explorer, link: str) -> None:
    """Show the view in `link`. If it is not a view of this explorer, show the opening one and raise a ValueError."""
    try:
        explorer.reset(**_values(explorer, link))
        if explorer.error:  # each value was allowed, but together they could not be drawn
            raise explorer.error
    except Exception as error:
        explorer.reset()
        raise ValueError(str(error)) from error


def _values(explorer: Explorer, link: str) -> dict[str, Any]:
    if len(link) > MOST_CHARACTERS:
        raise ValueError(f"it is longer than {MOST_CHARACTERS:,} characters")
    values = {}
    for name, text in parse_qsl(link, keep_blank_values=True):
        if name not in explorer.controls:
            raise ValueError(f"this explorer has no control “{name:.40}”")
        if name in values:
            raise ValueError(f"it gives {name} twice")
        values[name] = _value(explorer.controls[name], text)
    return values


def _value(control: Control, text: str) -> Any:
    if isinstance(control, Choice) and text in control.options + control.labels:
        return text
    try:
        return json.loads(text)
    except (ValueError, RecursionError):
        raise ValueError(f"“{text:.40}” is not a value for {control.name}") from None
