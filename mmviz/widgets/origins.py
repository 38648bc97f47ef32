"""Where in a user's own code an explorer was made, and where an error was raised."""

import ast
import dis
import inspect
import linecache
import sys
import traceback
from collections.abc import Collection
from typing import Any

NOT_THE_USERS = {"mmviz", "numpy", "traitlets", *sys.stdlib_module_names}
BYTES_PER_INSTRUCTION = 2  # of Python's bytecode


def written_call(explorer: object, controls: Collection[str]) -> tuple[str, dict[str, str]]:
    """Find the call in the user's code that is making `explorer`, so that `Explorer.code` can repeat it.

    Return the class's name and the arguments as she wrote them, leaving out the `controls`, whose values will change.
    Each argument is under its keyword, and those with none are together under "". Where the source cannot be read, as
    under `exec`, the arguments are named after the parameters.
    """
    entry = _outermost_call(explorer)
    parameters = inspect.getargvalues(entry)
    # The named parameters that got a value, each written as "features=features", for when there is no source.
    given = {
        name: f"{name}={name}" for name in parameters.args if name != "self" and parameters.locals[name] is not None
    }
    try:
        call = _call_under_way(entry.f_back)
        written = {"": ", ".join(map(ast.unparse, call.args))}
    except (AttributeError, IndexError, SyntaxError):
        return type(explorer).__name__, given
    for index, keyword in enumerate(call.keywords):
        if keyword.arg:
            written[keyword.arg] = "" if keyword.arg in controls else ast.unparse(keyword)
        elif given:
            # This is a **dict, which may hold the rounds or the methods. It is repeated in the code, but with a filter
            # that drops the controls, since `code` gives their present values.
            pairs = f"({ast.unparse(keyword.value)}).items() if k not in {list(controls)}"
            written[f"**{index}"] = f"**{{k: v for k, v in {pairs}}}"
    return ast.unparse(call.func), written


def _outermost_call(explorer: object) -> Any:
    """Climb the stack to the frame that the user's code called, past the explorer's `__init__`s and this package."""
    frame: Any = inspect.currentframe()
    while frame.f_back.f_locals.get("self") is explorer or _module(frame.f_back).startswith("mmviz.widgets."):
        frame = frame.f_back
    return frame


def _call_under_way(frame: Any) -> Any:
    """Parse the source of the call that a stack `frame` is in the middle of. It raises if there is no such source."""
    instruction = frame.f_lasti // BYTES_PER_INSTRUCTION
    place: Any = dis.Positions(*list(frame.f_code.co_positions())[instruction])
    whole_source = "".join(linecache.getlines(frame.f_code.co_filename))
    call_source = ast.get_source_segment(whole_source, place)
    return ast.parse(call_source or "", mode="eval").body


def explained(error: Exception) -> str:
    """Put an error into a sentence for the page. One from a user's own code says where it was raised."""
    text = str(error).rstrip(".")
    place = _place_in_users_code(error)
    if place:
        return f"{place}: {text}." if text else f"{place}."
    # The library's refusals are written to be read, and need no name of a type before them.
    if text and isinstance(error, ValueError | TypeError | RuntimeError):
        return text if text.endswith("?") else f"{text}."
    return f"{error!r}."


def _place_in_users_code(error: Exception) -> str:
    """Name the first function and line of the user's own in an error's traceback, or return "" if it has none."""
    for frame, number in traceback.walk_tb(error.__traceback__):
        package, _, _ = _module(frame).partition(".")
        if package not in NOT_THE_USERS:
            place = f"{frame.f_code.co_qualname} raised {type(error).__name__} in line {number}"
            line = linecache.getline(frame.f_code.co_filename, number).strip()
            return f"{place}, “{line}”" if line else place
    return ""


def _module(frame: Any) -> str:
    """Return the name of the module whose code a stack `frame` is running."""
    return frame.f_globals.get("__name__", "")
