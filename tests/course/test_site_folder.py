"""What `mmviz site` does to its folder. The slow builders are stood in for; tests/browser runs the real ones."""

from pathlib import Path

import pytest
from bs4 import BeautifulSoup
from nbformat.v4 import new_markdown_cell, new_notebook

from mmviz.cli import main
from mmviz.course.lessons import as_text, notebook_paths, released
from mmviz.course.site import live, pages, publish, reference, runtime
from mmviz.course.site.figures import bundle
from mmviz.files import write_file


@pytest.fixture
def built(monkeypatch):
    """The names that the next build writes under live/."""
    names = ["first.js"]

    def build(lessons, folder, scratch):
        folder.mkdir(parents=True, exist_ok=True)
        for name in names:
            (folder / name).write_text("built", encoding="utf-8")
        for stem, notebook in lessons.items():
            write_file(folder / "files" / f"{stem}.ipynb", as_text(notebook))

    monkeypatch.setattr(live, "build", build)
    monkeypatch.setattr(runtime, "assemble", Path.mkdir)
    monkeypatch.setattr(bundle, "build", lambda python, folder: None)
    monkeypatch.setattr(reference, "topics", dict)
    monkeypatch.setattr(pages, "NPM", None)
    monkeypatch.setattr(publish, "notebook_paths", lambda every=publish.notebook_paths: every()[:3])
    return names


def test_a_folder_that_it_did_not_make_is_refused(tmp_path):
    (tmp_path / "thesis.tex").write_text("mine", encoding="utf-8")
    with pytest.raises(FileExistsError, match="not made by"):
        publish.build_site(tmp_path)
    assert [path.name for path in tmp_path.iterdir()] == ["thesis.tex"]


def test_a_rebuild_replaces_its_own_files_only(tmp_path, built):
    publish.build_site(tmp_path)
    assert "<summary>Solution" in (tmp_path / "01_bandits.html").read_text(encoding="utf-8")
    (tmp_path / "CNAME").write_text("mine", encoding="utf-8")
    built[:] = ["second.js"]
    publish.build_site(tmp_path, solutions=False)
    assert (tmp_path / "CNAME").read_text(encoding="utf-8") == "mine"
    assert (tmp_path / "live" / "second.js").exists() and not (tmp_path / "live" / "first.js").exists()
    assert "<summary>Solution" not in (tmp_path / "01_bandits.html").read_text(encoding="utf-8")

    (tmp_path / "live" / "first.js").write_text("mine", encoding="utf-8")
    built[:] = ["first.js"]
    with pytest.raises(FileExistsError, match=r"first\.js"):
        publish.build_site(tmp_path)
    assert (tmp_path / "live" / "first.js").read_text(encoding="utf-8") == "mine" and (
        tmp_path / "live" / "second.js"
    ).exists()


def test_a_rebuild_publishes_solutions_that_were_left_out_only_if_asked(tmp_path, built, capsys):
    for options, shown in (["--no-solutions"], False), ([], False), (["--solutions"], True), ([], True):
        main(["site", str(tmp_path), *options])
        assert any(b"<summary>Solution" in path.read_bytes() for path in tmp_path.rglob("*.*")) == shown
        assert ("without solutions" in capsys.readouterr().out) != shown


def test_a_rebuild_clears_the_drafts_of_one_that_was_killed(tmp_path, built):
    publish.build_site(tmp_path)
    for name in ".mmviz-0.part", "live/files/.mmviz-1.part", "mine.part":
        (tmp_path / name).touch()
    publish.build_site(tmp_path)
    assert list(tmp_path.rglob("*.part")) == [tmp_path / "mine.part"]


@pytest.mark.parametrize("name", ["index.html", "live", ".mmviz-site"])
def test_a_rebuild_never_writes_through_a_link(tmp_path, built, link, name):
    site, outside = tmp_path / "site", tmp_path / "outside"
    publish.build_site(site)
    (site / name).rename(outside)
    link(site / name, outside)
    mine = outside / "first.js" if outside.is_dir() else outside
    mine.write_text(content := f"{mine.read_text(encoding='utf-8')}\nmine", encoding="utf-8")
    with pytest.raises(FileExistsError, match="symbolic link"):
        publish.build_site(site)
    assert mine.read_text(encoding="utf-8") == content


def test_a_site_of_the_first_release_rebuilds_and_only_its_own_files_go(tmp_path, built):
    site, listed = tmp_path / "site", ["index.html", "api/mmviz.html", "api/search.js", "../mine", tmp_path / "mine"]
    for name in listed:
        write_file(site / name, "old")
    write_file(site / ".mmviz-site", "\r\n".join(map(str, listed)))
    publish.build_site(site)
    assert [path.name for path in (site / "api").iterdir()] == ["mmviz.html"] and (tmp_path / "mine").exists()
    assert "Start with the tour" in (site / "index.html").read_text(encoding="utf-8")


def test_the_first_cells_say_what_is_on_the_core_path(tmp_path, built):
    openings = {
        "00_a": "**Core path:** 30 minutes.",
        "00a_b": "**Optional lesson.** About 75 minutes.",
        "01_c": "All of it takes 90 minutes. **Core path:** 60 minutes.",
        "14_d": "**Optional lesson.** About 40\nminutes.",
        "words": "",
    }
    lessons = {stem: new_notebook(cells=[new_markdown_cell(f"# {stem}\n{text}")]) for stem, text in openings.items()}
    tour = released(notebook_paths()[0])
    lessons["00_a"]["cells"] += [cell for cell in tour["cells"] if cell.get("outputs")]  # for the front page's figure
    pages.build(lessons, tmp_path)
    index, first, last = (
        BeautifulSoup((tmp_path / f"{s}.html").read_bytes(), "html.parser") for s in ("index", "00_a", "01_c")
    )
    assert {title.text: [row.text for row in title.find_next("ul")("li")] for title in index("h2")} == {
        "The core path": ["00_a 30 min", "01_c 60 min"],
        "Optional lessons": ["00a_b 75 min", "14_d 40 min"],
        "To look up": ["words", "The explorers, in a full window", "API reference"],
    }
    assert "1.5 hours" in index.text
    assert [each.text for each in first.footer("a")] == ["01_c →"]
    assert [each.text for each in last.footer("a")] == ["← 00_a", "14_d (optional) →"]
