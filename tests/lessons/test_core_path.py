"""The core path: its minutes follow the tour's rule, its edges are plain to see, and it needs nothing optional."""

import ast
import re
from itertools import pairwise
from pathlib import Path

import nbformat
import pytest

WORDS_A_MINUTE = 80
MINUTES_FOR_A_RESULT = 10
MINUTES_FOR_AN_EXERCISE = 10
HEADING = re.compile(r"^(##+) (.*)", flags=re.MULTILINE)
RESULT = re.compile(r"^> \*\*(Theorem|Lemma|Corollary) ", flags=re.MULTILINE)
EXERCISE = re.compile(r"^#+ Exercise \d", flags=re.MULTILINE)
QUOTED_MINUTES = re.compile(r"\*\*Core path:\*\* (\d+) minutes, or (\d+) with the optional parts")
NOTEBOOKS = {
    path.stem: nbformat.read(path, as_version=4).cells
    for path in sorted((Path(__file__).parents[2] / "notebooks").glob("[0-9]*.ipynb"))
}
CORE_LESSONS = [name for name, cells in NOTEBOOKS.items() if "**Core path:**" in cells[0].source]
each_core_lesson = pytest.mark.parametrize("name", CORE_LESSONS)


def tags(cell):
    return cell.metadata.get("tags", ())


def headings(cell):
    """The level and the title of each heading below the lesson's own."""
    found = HEADING.findall(cell.source) if cell.cell_type == "markdown" else []
    return [(len(hashes), title) for hashes, title in found]


def core_flags(cells):
    """Whether each cell is in the core.

    An optional section runs to the next heading of its level or above, and an optional exercise to its solution.
    """
    flags = []
    optional_level = None
    in_optional_exercise = False
    for cell in cells:
        for level, title in headings(cell):
            is_optional = title.endswith("(optional)")
            if title.startswith("Exercise"):
                in_optional_exercise = is_optional
            elif optional_level is None or level <= optional_level:
                optional_level = level if is_optional else None
        flags.append(optional_level is None and not in_optional_exercise)
        if "solution" in tags(cell):
            in_optional_exercise = False
    return flags


def flagged_cells(name):
    return list(zip(NOTEBOOKS[name], core_flags(NOTEBOOKS[name]), strict=True))


def core_cells(name):
    return [cell for cell, is_core in flagged_cells(name) if is_core]


def minutes(cells):
    """The time that these cells take, by the rule that the tour states."""
    text = "\n".join(cell.source for cell in cells if cell.cell_type == "markdown" and "live-only" not in tags(cell))
    reading = len(text.split()) / WORDS_A_MINUTE
    results = MINUTES_FOR_A_RESULT * len(RESULT.findall(text))
    exercises = MINUTES_FOR_AN_EXERCISE * len(EXERCISE.findall(text))
    return 5 * round((reading + results + exercises) / 5)


def core_hours():
    """The whole core path, to the nearest hour."""
    return round(sum(minutes(core_cells(name)) for name in CORE_LESSONS) / 60)


@each_core_lesson
def test_the_minutes_follow_the_rule(name):
    core, whole = map(int, QUOTED_MINUTES.search(NOTEBOOKS[name][0].source).groups())
    assert (core, whole) == (minutes(core_cells(name)), minutes(NOTEBOOKS[name]))


@pytest.mark.parametrize("name", [name for name in NOTEBOOKS if name not in CORE_LESSONS])
def test_an_optional_lessons_minutes_follow_the_same_rule(name):
    quoted = re.search(r"(\d+) minutes", NOTEBOOKS[name][0].source)
    assert int(quoted[1]) == minutes(NOTEBOOKS[name])


def test_the_tour_states_the_rule_each_lessons_minutes_and_the_total():
    tour = "\n".join(cell.source for cell in core_cells("00_tour"))
    assert f"a minute for every {WORDS_A_MINUTE} words" in tour
    assert f"{MINUTES_FOR_A_RESULT} minutes for each theorem, lemma or corollary" in tour
    assert f"{MINUTES_FOR_AN_EXERCISE} for each exercise" in tour
    quoted = {name: int(number) for name, number in re.findall(r"\((\w+)\.ipynb\), (\d+) minutes", tour)}
    assert quoted == {name: minutes(core_cells(name)) for name in CORE_LESSONS if name != "00_tour"}
    assert f"about {core_hours()} hours" in tour


@each_core_lesson
def test_an_optional_part_starts_and_ends_at_a_heading_on_a_cells_edge(name):
    for (_, was_core), (cell, is_core) in pairwise(flagged_cells(name)):
        if is_core != was_core:
            assert HEADING.match(cell.source), f"{cell.id} changes between core and optional without a heading on top"
            assert headings(cell)[0][1].endswith("(optional)") != is_core, cell.id


@each_core_lesson
def test_an_exercise_is_marked_optional_exactly_when_it_is_outside_the_core(name):
    for cell, is_core in flagged_cells(name):
        for _, title in headings(cell):
            if title.startswith("Exercise"):
                assert title.endswith("(optional)") != is_core, title


@each_core_lesson
def test_the_core_cites_no_result_that_only_an_optional_part_states(name):
    statement = re.compile(r"^> \*\*\w+ (\d+\.\d+)", flags=re.MULTILINE)
    in_core = {number for one in CORE_LESSONS for cell in core_cells(one) for number in statement.findall(cell.source)}
    for cell in core_cells(name):
        assert set(re.findall(r"(?:Theorem|Lemma|Corollary)s? (\d+\.\d+)", cell.source)) <= in_core, cell.id


@pytest.mark.parametrize("name", [name for name in CORE_LESSONS if name != "00_tour"])
def test_an_explorers_cell_is_one_call_that_needs_only_the_imports(name):
    sources = [cell.source for cell in NOTEBOOKS[name] if cell.cell_type == "code" and "mv.explorers." in cell.source]
    assert sources
    for source in sources:
        call = ast.parse(source, mode="eval")
        assert {node.id for node in ast.walk(call) if isinstance(node, ast.Name)} <= {"mv", "np", "example", "lesson"}


@each_core_lesson
def test_no_core_cell_uses_a_name_that_only_an_optional_cell_has_set(name):
    in_core, in_optional = set(), set()
    for cell, is_core in flagged_cells(name):
        if cell.cell_type != "code":
            continue
        used = set()
        bound = in_core if is_core else in_optional
        for node in ast.walk(ast.parse(cell.source)):
            match node:
                case ast.Name(id=word, ctx=ast.Load()):
                    used.add(word)
                case ast.Name(id=word) | ast.FunctionDef(name=word) | ast.arg(arg=word):
                    bound.add(word)
                case ast.alias():
                    bound.add(node.asname or node.name)
        if is_core:
            assert not used & (in_optional - in_core), cell.source
