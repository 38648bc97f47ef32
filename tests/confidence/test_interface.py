"""The other layers reach confidence/ only through names without an underscore."""

import ast
import pickle
from pathlib import Path

import mmviz
from mmviz.confidence.plumbing.moved import NEW_NAMES

PACKAGE = Path(mmviz.__file__).parent
SHARED_NAMES = {"_labels"}  # policies and problems have an attribute of their own by this name


def private_members(source):
    names = set()
    for node in ast.walk(ast.parse(source)):
        if isinstance(node, ast.FunctionDef):
            names.add(node.name)
        elif isinstance(node, ast.Name) and isinstance(node.ctx, ast.Store):
            names.add(node.id)
        elif isinstance(node, ast.Attribute) and isinstance(node.ctx, ast.Store):
            names.add(node.attr)
    return {name for name in names if name.startswith("_") and not name.startswith("__")}


def members_of_other_objects(source):
    attributes = [node for node in ast.walk(ast.parse(source)) if isinstance(node, ast.Attribute)]
    return {node.attr for node in attributes if ast.unparse(node.value) not in ("self", "cls", "super()")}


def test_no_other_layer_uses_a_private_member():
    sources = {path: path.read_text(encoding="utf-8") for path in PACKAGE.rglob("*.py")}
    inside = {path for path in sources if path.is_relative_to(PACKAGE / "confidence")}
    private = set().union(*(private_members(sources[path]) for path in inside)) - SHARED_NAMES
    assert members_of_other_objects("region._empty") & private == {"_empty"}
    uses = {path: members_of_other_objects(sources[path]) & private for path in sources.keys() - inside}
    assert {path: names for path, names in uses.items() if names} == {}


def test_pickles_find_the_classes_of_moved_modules():
    classes = {
        "_damped": "DampedBets",
        "_dual": "Dual",
        "_short_cuts": "LiveSet",
        "_spectra": "Spectrum",
        "outline": "Outline",
    }
    assert classes.keys() == NEW_NAMES.keys()
    for module, name in classes.items():
        found = pickle.loads(f"cmmviz.confidence.{module}\n{name}\n.".encode())
        assert found.__module__ == f"mmviz.confidence.{NEW_NAMES[module]}"
