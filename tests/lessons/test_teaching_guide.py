"""The guide names explorers and presets as the app does, and gives the lessons' own minutes."""

import re
from pathlib import Path

from mmviz.course.gallery import menu
from tests.lessons.test_core_path import CORE_LESSONS, NOTEBOOKS, core_cells, core_hours, minutes

GUIDE = (Path(__file__).parents[2] / "docs" / "teaching.md").read_text(encoding="utf-8")


def test_every_title_is_in_the_menu_and_every_preset_on_its_explorer():
    explorers = {label.split(" · ")[1]: explorer for label, explorer in menu().items()}
    assert dict(re.findall(r"\*\*([^*]+)\*\* \(`(\w+)`", GUIDE)) == {
        title: explorer.__name__ for title, explorer in explorers.items()
    }
    explorer = None
    for title, preset in re.findall(r"\*\*([^*]+)\*\*|\*([^*]+)\*", GUIDE):
        explorer = explorers[title] if title else explorer
        assert title or preset in explorer.presets, (explorer, preset)


def test_the_minutes_are_the_lessons():
    quoted = dict(re.findall(r"notebooks/(\w+)\.ipynb\) \| ([^|]+) \|", GUIDE))
    whole = {name: f"{minutes(cells)}" for name, cells in NOTEBOOKS.items()}
    core = {name: f"{minutes(core_cells(name))} ({whole[name]})" for name in CORE_LESSONS}
    assert quoted == whole | core
    assert f"takes about {core_hours()} hours" in GUIDE
