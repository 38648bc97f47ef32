"""Old names of modules. A pickle names each class by its module, so the files of earlier releases still use them."""

import importlib
import sys
from types import ModuleType
from typing import Any

NEW_NAMES = {
    "_damped": "damped",
    "_dual": "numerics.dual",
    "_short_cuts": "numerics.short_cuts",
    "_spectra": "numerics.spectra",
    "outline": "numerics.outline",
}


class _MovedModule(ModuleType):
    """Stands under a module's old name, and imports the new module only when a pickle asks it for a class."""

    def __getattr__(self, name: str) -> Any:
        if name.startswith("__"):  # tools that scan `sys.modules` ask for `__file__` and the like
            raise AttributeError(name)
        old_name = self.__name__.removeprefix("mmviz.confidence.")
        return getattr(importlib.import_module(f"mmviz.confidence.{NEW_NAMES[old_name]}"), name)


def register_old_names() -> None:
    """Make each of the old names importable."""
    for old_name in NEW_NAMES:
        full_name = f"mmviz.confidence.{old_name}"
        sys.modules[full_name] = _MovedModule(full_name)
