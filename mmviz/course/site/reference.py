"""The entries of the API reference, from the signatures and docstrings of the public names."""

import inspect
from typing import Any

from pdoc.docstrings import convert
from pdoc.render_helpers import to_html

import mmviz

TOPICS = {
    "confidence": "Confidence sets",
    "bandits": "Bandits",
    "data": "Your data",
    "plots": "Plots",
    "tuning": "Tuning",
    "widgets": "Explorers",
}
MODULES = {
    "controls": "Controls for your own explorer",
    "explorers": "The lessons' explorers",
    "reference": "The formulas as written",
}


def topics() -> dict[str, list[dict[str, Any]]]:
    """The entries under each heading of the reference: first by the library's layers, and then its public modules."""
    entries: dict[str, list[dict[str, Any]]] = {title: [] for title in TOPICS.values()}
    for name in dir(mmviz):
        thing = getattr(mmviz, name)
        if not inspect.ismodule(thing):
            layer = thing.__module__.split(".")[1]
            entries[TOPICS[layer]].append(_entry(name, thing, _members(thing)))
    for module_name, title in MODULES.items():
        module = getattr(mmviz, module_name)
        entries[f"{title}, in mv.{module_name}"] = [
            _entry(f"{module_name}.{name}", getattr(module, name), {}) for name in module.__all__
        ]
    return entries


def _members(thing: Any) -> dict[str, Any]:
    """A class's public names, with those that it inherits from within mmviz."""
    bases = [base for base in getattr(thing, "__mro__", ()) if base.__module__.startswith("mmviz.")]
    return {key: getattr(thing, key) for base in bases for key in vars(base) if not key.startswith("_")}


def _entry(name: str, thing: Any, members: dict[str, Any]) -> dict[str, Any]:
    """What the template shows of one name, with an entry for each of its methods and properties."""
    text = (inspect.getdoc(thing) or "").replace("θ*", "θ∗")  # Markdown would set what lies between two in italics
    return {
        "name": name,
        "signature": _signature(thing),
        "text": to_html(convert(text, "numpy", None)),
        "members": [
            _entry(f"{name}.{key}", member, {})
            for key, member in sorted(members.items())
            if inspect.isroutine(member) or isinstance(member, property)
        ],
    }


def _signature(thing: Any) -> str:
    """The brackets after a name. They have no annotations, since the docstring says the same in fewer words."""
    if not callable(thing) or (inspect.isclass(thing) and issubclass(thing, Exception)):
        return ""
    function = thing.__init__ if inspect.isfunction(thing.__init__) else thing
    parameters = inspect.signature(function).parameters.values()
    return str(inspect.Signature([each.replace(annotation=each.empty) for each in parameters if each.name != "self"]))
