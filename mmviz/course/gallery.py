"""Every explorer behind one menu, for the lecture app."""

import importlib
from functools import cache

import ipywidgets as widgets

from mmviz.course.lessons import lesson_paths


def menu() -> dict[str, type]:
    """Map each entry of the menu, a lesson's number and a title, to its explorer, in the course's order."""
    entries = {}
    for path in lesson_paths():
        number, name = path.stem.split("_", 1)
        label = name.title() if number.startswith("00") else int(number)
        for explorer, title in importlib.import_module(f"mmviz.lessons.{name}").EXPLORERS.items():
            entries[f"{label} · {title}"] = explorer
    return entries


class Gallery(widgets.VBox):
    """The gallery shows the explorer chosen in its menu. Each is made when first chosen, and then keeps its state."""

    def __init__(self) -> None:
        super().__init__()
        self.menu = widgets.Dropdown(options=list(menu().items()), description="Explorer").add_class("mmviz-menu")
        make = cache(lambda explorer: explorer())
        widgets.dlink((self.menu, "value"), (self, "children"), lambda explorer: [self.menu, make(explorer)])
        self.add_class("mmviz-gallery")
