"""The lesson standard. nbval compares each lesson's saved outputs; this file checks the rest."""

import ast
import importlib
import json
import re
from pathlib import Path

import nbformat
import pytest

FOLDER = Path(__file__).parents[2] / "notebooks"
TOUR, NOTEBOOKS = "00_tour.ipynb", sorted(FOLDER.glob("[0-9]*.ipynb"))
each_notebook = pytest.mark.parametrize("path", NOTEBOOKS, ids=lambda path: path.stem)
each_lesson = pytest.mark.parametrize("path", [p for p in NOTEBOOKS if p.name != TOUR], ids=lambda path: path.stem)


def cells(path, tag=None, kind=None):
    found = nbformat.read(path, as_version=4).cells
    return [c for c in found if tag in (None, *c.metadata.get("tags", ())) and kind in (None, c.cell_type)]


def prose(path):
    return "\n".join(cell.source for cell in cells(path, kind="markdown"))


def folder_name(path):
    return path.stem.split("_", 1)[1]


@each_notebook
def test_it_reads_without_a_kernel(path):
    outputs = [output for cell in cells(path, kind="code") for output in cell.outputs]
    pictures = [output for output in outputs if "image/png" in output.get("data", {})]
    assert len(pictures) >= 2 and all(len(picture.metadata["image/png"]["alt"]) > 40 for picture in pictures)
    assert not any(output.output_type == "error" or output.get("name") == "stderr" for output in outputs)
    assert path.stat().st_size < 600_000
    assert "jupyter.widget" not in path.read_text(encoding="utf-8")
    assert not any("nbval" in f"{cell.source} {cell.metadata}".lower() for cell in cells(path))
    # JupyterLab knows no \bm, and shows the > signs of a quoted formula that runs over several lines.
    assert not re.search(r"\\bm\b|^> *\$\$ *$", prose(path), flags=re.MULTILINE)


@each_lesson
def test_it_has_the_standard_parts(path):
    opening, closing = cells(path)[0].source, cells(path)[-1].source
    assert all(part in opening for part in ["Objectives", "Prerequisites", "minutes"])
    assert ".ipynb)" in closing
    assert re.search(r"^#+ Recap", prose(path), flags=re.MULTILINE)
    assert re.search(r"^#+ Further reading.*Lattimore", prose(path), flags=re.MULTILINE | re.DOTALL)
    exercises = len(re.findall(r"^#+ Exercise \d", prose(path), flags=re.MULTILINE))
    for tag in ("hint", "solution"):
        assert len(cells(path, tag)) == exercises >= 3
        assert all(cell.source.startswith("<details>") for cell in cells(path, tag))
    assert prose(path).count("<summary>Solution") == exercises


@each_notebook
def test_it_says_at_its_top_to_run_it_first_but_not_on_the_reading_page(path):
    notice = cells(path)[1]
    assert notice.source.startswith("**Run this notebook first:**")
    assert "live-only" in notice.metadata.tags
    for cell in cells(path, kind="markdown"):
        if "live-only" not in cell.metadata.get("tags", ()):
            assert not re.search(r"Run All|Shift\+Enter|pictures? (is|are) still", cell.source), cell.id


@each_lesson
def test_no_hint_refers_to_a_solution_which_may_be_withheld(path):
    assert [cell.id for cell in cells(path, "hint") if re.search(r"\bsolutions?\b", cell.source)] == []


@each_lesson
def test_hints_and_solutions_sit_right_under_their_exercises(path):
    def letter(cell):
        if tags := {"hint", "solution"} & set(cell.metadata.get("tags", ())):
            return tags.pop()[0]
        if cell.cell_type == "code":
            return "c" if "return ..." in cell.source else "."
        return "E" if re.search(r"^#+ Exercise \d", cell.source, flags=re.MULTILINE) else "."

    order = "".join(map(letter, cells(path)))
    assert re.fullmatch(r"(\.|Ec?hs)*", order), "each (E)xercise is followed by its (c)ode stub, (h)int, (s)olution"


@pytest.mark.parametrize("path", sorted(FOLDER.glob("*.ipynb")), ids=lambda path: path.stem)
def test_its_cell_ids_are_unique_and_its_links_stay_in_the_students_folder(path):
    # nbformat would quietly repair a repeated id.
    ids = [cell["id"] for cell in json.loads(path.read_bytes())["cells"]]
    assert len(set(ids)) == len(ids)
    targets = re.findall(r"\]\((?!https://|#)([\w./-]+\.(?:ipynb|md))", prose(path))
    assert [target for target in targets if "/" in target or not (FOLDER / target).exists()] == []


@each_notebook
def test_it_imports_only_its_own_things_and_no_private_name(path):
    allowed = {
        "import mmviz as mv",
        "from mmviz.bandits import example",
        f"from mmviz.lessons import {folder_name(path)} as lesson",
    }
    nodes = [node for cell in cells(path, kind="code") for node in ast.walk(ast.parse(cell.source))]
    imports = {ast.unparse(node) for node in nodes if isinstance(node, ast.Import | ast.ImportFrom)}
    assert {line for line in imports if "mmviz" in line} <= allowed
    assert [node.attr for node in nodes if isinstance(node, ast.Attribute) and re.match(r"_[^_]", node.attr)] == []


@each_notebook
def test_its_printed_checks_have_labels(path):
    for cell in cells(path, kind="code"):
        for output in cell.outputs:
            text = output.get("text") or output.get("data", {}).get("text/plain", "")
            assert not re.search(r"^( *(np\.)?(True|False)_?)+$", text, flags=re.MULTILINE), cell.id


@each_notebook
def test_any_cell_reruns_after_run_all_and_each_solution_passes(path, capsys, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)

    def printed(cell, namespace):
        exec(cell.source, namespace)
        return capsys.readouterr().out

    code, namespace = cells(path, kind="code"), {}
    first = [printed(cell, namespace) for cell in code]
    for cell, output in zip(code, first, strict=True):
        assert printed(cell, dict(namespace)) == output, cell.id
    if path.name == TOUR:
        return

    check = namespace["check"]
    assert all("Not attempted" in check(namespace[name]).message for name in check.exercises)
    for cell in cells(path, "solution"):
        for source in re.findall(r"```python\n(.*?)```", cell.source, flags=re.DOTALL):
            exec(source, namespace)
    assert check.exercises
    for name in check.exercises:
        assert check(namespace[name]).passed, check(namespace[name])


@each_lesson
def test_its_checks_name_each_usual_mistake(path, judge):
    check = importlib.import_module(f"mmviz.lessons.{folder_name(path)}").check
    for name, exercise in check.exercises.items():
        assert exercise.mistakes
        for advice, wrong in exercise.mistakes.items():
            assert judge(check, name, wrong) == (False, f"✗ Not yet. {advice}")
