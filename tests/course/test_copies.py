"""`mmviz init` and `mmviz upgrade`. The zip files hold the notebooks of earlier releases, without their outputs."""

import json
import re
import shutil
import subprocess
import sys
import zipfile
from pathlib import Path

import nbformat
import pytest
from nbclient import NotebookClient
from nbformat.v4 import new_code_cell, new_markdown_cell, new_notebook, new_output

from mmviz.cli import main
from mmviz.course import copies, lab, lessons
from mmviz.course.lessons import TOUR, notebook_paths
from mmviz.course.merge import NOTE, NOTES

LESSON = "02_martingales.ipynb"
RELEASES = ["0.1.0", "0.2.0", "0.3.0"]
each_release = pytest.mark.parametrize("release", RELEASES)


def edit(path, change):
    notebook = nbformat.read(path, 4)
    change(notebook.cells)
    nbformat.write(notebook, path)


def sources(path):
    notebook = json.loads(path.read_bytes())
    assert len({cell["id"] for cell in notebook["cells"]}) == len(notebook["cells"])
    nbformat.validate(notebook)
    return read_texts(path)


def read_texts(path):
    return ["".join(cell["source"]) for cell in json.loads(path.read_bytes())["cells"]]


def shipped(name):
    return sources(notebook_paths()[0].with_name(name))


def files(folder):
    return {path.relative_to(folder): path.read_bytes() for path in folder.rglob("*") if path.is_file()}


def shows_solutions(folder):
    return any(b"<summary>Solution" in content for content in files(folder).values())


def drop_solutions(cells):
    cells[:] = [cell for cell in cells if "solution" not in cell.metadata.get("tags", ())]


@pytest.fixture
def mmviz(capsys):
    def run(*arguments):
        main([str(argument) for argument in arguments])
        return capsys.readouterr().out

    return run


@pytest.fixture
def new(tmp_path, mmviz):
    mmviz("init", tmp_path / "course")
    return tmp_path / "course"


@pytest.fixture
def release():
    return RELEASES[-1]


@pytest.fixture
def old(tmp_path, release):
    with zipfile.ZipFile(Path(__file__).with_name(f"release_{release}.zip")) as archive:
        archive.extractall(tmp_path / "course")
    return tmp_path / "course"


def as_saved(notebook):
    pass


def nbconvert(notebook):
    notebook.metadata.pop("mmviz", None)


def nb_clean(notebook):
    for part in notebook, *notebook.cells:
        part.metadata.clear()


def new_ids(notebook):
    for index, cell in enumerate(notebook.cells):
        cell.id = f"other-{index}"


def jupytext(notebook):
    nbconvert(notebook)
    new_ids(notebook)


each_tool = pytest.mark.parametrize("tool", [as_saved, nbconvert, nb_clean, new_ids, jupytext])


def pass_through(tool, folder):
    """Lose what that program loses of each notebook."""
    for path in folder.glob("*.ipynb"):
        notebook = nbformat.from_dict(json.loads(path.read_bytes()))
        tool(notebook)
        path.write_text(json.dumps(notebook))


def code(path):
    return [cell.source for cell in nbformat.read(path, 4).cells if cell.cell_type == "code"]


def exercises(texts):
    return {re.findall(r"check\((\w+)\)", text)[-1] for text in texts if "    return ...\n" in text}


def answer_all(cells):
    for cell in cells:
        cell.source = cell.source.replace("    return ...\n", "    return 'hers'\n")


def test_init_writes_every_notebook_and_overwrites_none(new, mmviz):
    assert sorted(files(new)) == [Path(path.name) for path in notebook_paths()]
    assert sources(new / LESSON) == shipped(LESSON)
    (new / LESSON).write_text("my work")
    (new / TOUR).unlink()
    for options in ([], ["--no-solutions"]):
        assert LESSON in mmviz("init", new, *options)
        assert (new / LESSON).read_text() == "my work" and (new / TOUR).exists()


def test_no_solutions_strips_a_teachers_notebooks_and_is_remembered(new, mmviz):
    edit(new / LESSON, lambda cells: cells.append(new_markdown_cell("Due on Friday")))
    (new / ".ipynb_checkpoints").mkdir()
    (new / ".ipynb_checkpoints" / "02_martingales-checkpoint.ipynb").write_bytes((new / LESSON).read_bytes())
    mmviz("init", new, "--no-solutions")
    expected = [text for text in shipped(LESSON) if "<summary>Solution" not in text]
    assert sources(new / LESSON) == [*expected, "Due on Friday"] and not shows_solutions(new.parent)
    for path in new.glob("*.ipynb"):
        path.unlink()
    mmviz("init", new)
    assert "already" in mmviz("upgrade", new) and sources(new / LESSON) == expected and not shows_solutions(new)
    mmviz("upgrade", new, "--solutions")
    assert sources(new / LESSON) == shipped(LESSON) and "without" not in mmviz("init", new)


def test_a_teachers_own_solution_is_kept_outside_the_folder(new, mmviz):
    edit(new / LESSON, lambda cells: cells.append(new_markdown_cell("Mine", metadata={"tags": ["solution"]})))
    before = (new / LESSON).read_bytes()
    assert "course-solutions" in mmviz("init", new, "--no-solutions")
    assert "Mine" not in sources(new / LESSON) and (new.parent / "course-solutions" / LESSON).read_bytes() == before


def translate(cells):
    for cell in cells:
        cell.source = cell.source.replace("<summary>Solution", "<summary>Lösung")


@pytest.mark.parametrize("change", [translate, lambda cells: [cell.metadata.clear() for cell in cells]])
def test_solutions_that_cannot_be_removed_are_an_error(new, mmviz, change):
    edit((new / LESSON).rename(new / "week2.ipynb"), change)
    (new / "week3.md").write_text("\n".join(shipped(LESSON)), encoding="utf-8")
    with pytest.raises(SystemExit, match=r"still solutions in .*week2.*week3"):
        mmviz("init", new, "--no-solutions")
    assert "with solutions in 1 notebook " in mmviz("init", new)


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("week2.ipynb.txt", '"<details><summary>Solution</summary>\\n",'),  # as Safari saves it
        ("week2.py", '# %% [markdown] tags=["week2", "solution"]\n# <details><summary>Lösung</summary>'),  # jupytext
        ("week2.html", '<div class="jp-Cell celltag_solution"><details><summary>Lösung</summary>'),  # nbconvert
    ],
)
def test_an_exported_solution_is_found_under_any_name(new, mmviz, name, text):
    (new / "notes.md").write_text('tags=["hint"] The "solution" comes on Friday.')
    (new / "photo.jpg").write_bytes(bytes(range(256)))
    (new / name).write_text(text, encoding="utf-8")
    with pytest.raises(SystemExit, match=rf"still solutions in [^,]*{name};"):
        mmviz("init", new, "--no-solutions")


def test_a_folder_is_not_called_free_of_solutions_while_its_backup_has_them(old, mmviz, release):
    mmviz("upgrade", old)
    with pytest.raises(SystemExit, match="still solutions"):
        mmviz("init", old, "--no-solutions")
    assert f"with solutions only in backup-{release}." in mmviz("init", old)


def answer_above_the_blank(cells):
    for cell in cells:
        cell.source = cell.source.replace("    return ...\n", "    return 'hers'\n    # return ...\n")


def answer_in_new_cells(cells):
    cells += [new_code_cell(f"def {name}(*_):\n    return 'hers'") for name in exercises(c.source for c in cells)]


@pytest.mark.parametrize("answer", [answer_all, answer_above_the_blank, answer_in_new_cells])
def test_exercises_that_were_filled_in_are_named(new, mmviz, answer):
    edit(new / LESSON, lambda cells: cells.append(new_code_cell("def demo():\n    return 1")))
    assert "filled in" not in mmviz("init", new, "--no-solutions")
    edit(new / LESSON, answer)
    (line,) = [line for line in mmviz("init", new, "--no-solutions").splitlines() if "filled in" in line]
    assert set(line.removesuffix(".").split(f"{LESSON}: ")[1].split(", ")) == exercises(shipped(LESSON))


@each_release
def test_solutions_deleted_by_hand_stay_deleted_and_take_no_others_with_them(old, mmviz):
    def solutions(texts):
        return sum("<summary>Solution" in text for text in texts)

    edit(old / LESSON, drop_solutions)
    for command in "init", "upgrade", "init":
        assert re.search(rf"with solutions in \d\d notebooks and none in {LESSON}\.", mmviz(command, old))
    for path in notebook_paths():
        assert solutions(sources(old / path.name)) == (0 if path.name == LESSON else solutions(sources(path)))
    mmviz("upgrade", old, "--solutions")
    assert sources(old / LESSON) == shipped(LESSON) and "already" in mmviz("upgrade", old, "--solutions")


@each_release
def test_an_older_copy_is_not_opened_until_it_is_upgraded(old, mmviz, capsys, monkeypatch):
    opened, before = [], files(old)
    monkeypatch.setattr(lab, "open_course", lambda folder, *_: opened.append(folder))
    with pytest.raises(SystemExit, match="not started"):
        mmviz("--dir", old)
    assert re.search(r"older release, 0\.\d\.0.*mmviz upgrade .*course", capsys.readouterr().out, re.DOTALL)
    assert before.items() <= files(old).items() and not opened
    mmviz("upgrade", old)
    assert "upgrade " not in mmviz("--dir", old) and opened == [old]


@pytest.mark.parametrize("name", ["my course", "R&D(2)", "Ann's $HOME; x", "-old"])
def test_the_printed_command_survives_the_shell(old, mmviz, name, monkeypatch):
    monkeypatch.chdir(old.rename(old.with_name(name)).parent)
    argument = mmviz("init", "--", name).split("mmviz upgrade ")[1].strip()
    echo = f'"{sys.executable}" -c "import sys; print(sys.argv[1:])" {argument}'
    assert subprocess.check_output(echo, shell=True, text=True).strip() == str([str(Path(name).resolve())])


def test_every_earlier_release_is_on_record_and_tested():
    changelog = (Path(__file__).parents[2] / "CHANGELOG.md").read_text(encoding="utf-8")
    earlier = set(re.findall(r"^## (\d[\d.]*)", changelog, re.MULTILINE)) - {lessons.present_version()}
    assert earlier == set(RELEASES) == set(json.loads(lessons.PAST_RELEASES.read_bytes()))


def test_a_notebook_of_her_own_under_a_lessons_name_is_not_called_old(new):
    nbformat.write(new_notebook(cells=[new_code_cell("mine")]), new / TOUR)
    assert not copies.older_release(new)


@each_tool
def test_a_present_copy_is_known_without_its_metadata(new, mmviz, tool):
    edit(new / LESSON, answer_all)
    pass_through(tool, new)
    before = files(new)
    assert "older" not in mmviz("init", new) and "already" in mmviz("upgrade", new) and files(new) == before


@each_release
def test_lessons_that_were_only_run_are_replaced(old, mmviz, release):
    def run(cells):
        for cell in cells:
            if cell.cell_type == "code":
                cell.update(execution_count=3, outputs=[new_output("stream", text="ran")])
        cells.append(new_code_cell())

    for path in old.iterdir():
        edit(path, run)
    before = files(old)
    assert "your" not in mmviz("upgrade", old).replace("your_data", "")
    assert all(sources(old / path.name) == sources(path) for path in notebook_paths())
    assert files(old / f"backup-{release}") == before


@each_release
@each_tool
def test_every_answer_takes_the_place_of_its_exercise_and_no_cell_is_doubled(old, mmviz, release, tool):
    asked = {path: exercises(read_texts(old / path.name)) for path in notebook_paths() if (old / path.name).exists()}
    for path in old.iterdir():
        path.write_bytes(path.read_bytes().replace(b"    return ...\\n", b"    return 'hers'\\n"))
    pass_through(tool, old)
    assert sum(map(len, asked.values())) >= 19
    assert "backup-0.1.0" not in mmviz("upgrade", old).replace(release, "")
    for path, names in asked.items():
        ours, after = read_texts(path), read_texts(old / path.name)
        dropped = names - exercises(ours)  # her answer to each is kept as text, under a note
        assert sum("return 'hers'" in text for text in after) == len(names) and len(after) == len(ours) + 2 * len(
            dropped
        )
        assert exercises(after) == exercises(ours) - names


@each_release
@each_tool
def test_her_versions_of_rewritten_cells_are_kept_and_only_the_lessons_code_runs(old, mmviz, tool):
    def comment(cells):
        for cell in cells:
            if cell.cell_type == "code" and "return ..." not in cell.source:
                cell.source += "\n# Łucja's ``` remark"

    name = "05_bounds.ipynb"
    edit(old / name, comment)
    hers = [text for text in code(old / name) if "Łucja" in text]
    pass_through(tool, old)
    mmviz("upgrade", old)
    assert all(any(text in cell for cell in sources(old / name)) for text in hers) and len(hers) > 5
    running = [text.removesuffix("\n# Łucja's ``` remark") for text in code(old / name)]
    assert running == code(notebook_paths()[0].with_name(name))


@each_release
@each_tool
def test_her_own_code_still_runs_in_a_copy_without_solutions(old, mmviz, tool):
    edit(old / LESSON, drop_solutions)
    edit(old / LESSON, lambda cells: cells.append(new_code_cell("mine = 1")))
    pass_through(tool, old)
    mmviz("upgrade", old)
    assert "mine = 1" in code(old / LESSON) and "<summary>Solution" not in (old / LESSON).read_text(encoding="utf-8")


def test_a_cell_that_she_added_runs_and_its_error_stops_nothing(old, mmviz):
    def work(cells):
        cells[:0] = [new_markdown_cell("Łucja's notes"), new_code_cell("mine = 1"), new_code_cell("import mmviz.gone")]

    edit(old / TOUR, work)
    mmviz("upgrade", old)
    assert sources(old / TOUR) == ["Łucja's notes", "mine = 1", "import mmviz.gone", *shipped(TOUR)]
    notebook = nbformat.read(old / TOUR, 4)
    notebook.cells[3:] = [new_code_cell("assert mine == 1")]
    NotebookClient(notebook).execute()


@each_release
@pytest.mark.parametrize("marked", [True, False])
def test_an_old_folder_without_solutions_stays_so(old, mmviz, marked):
    for path in old.iterdir():
        edit(path, drop_solutions)
    (old / "01_bandits.ipynb").unlink()
    if marked:  # 0.1.0 left no mark, and copying a folder can lose it
        (old / copies.NO_SOLUTIONS).touch()
    assert "without solutions" in mmviz("init", old) and "without solutions" in mmviz("upgrade", old)
    assert not shows_solutions(old)


def test_a_marked_folder_keeps_no_solutions_even_in_its_backup(old, mmviz, release):
    before = (old / LESSON).read_bytes()
    (old / copies.NO_SOLUTIONS).touch()
    assert "left out its solutions" in mmviz("upgrade", old) and not shows_solutions(old)
    assert (old.parent / f"course-solutions/backup-{release}" / LESSON).read_bytes() == before


@pytest.mark.parametrize("command", ["init", "upgrade"])
def test_a_rerun_clears_the_drafts_of_a_run_that_was_killed(old, mmviz, command):
    killed = "import os, sys, mmviz.cli; os.fsync = lambda _: os._exit(9); mmviz.cli.main(sys.argv[1:])"
    (old / LESSON).unlink()
    (old / "download.part").touch()
    assert subprocess.run([sys.executable, "-c", killed, command, old]).returncode == 9
    assert len(list(old.rglob("*.part"))) == 2
    mmviz(command, old)
    assert list(old.rglob("*.part")) == [old / "download.part"]


def test_an_upgrade_can_be_interrupted_anywhere_and_run_twice(old, mmviz, monkeypatch):
    edit(old / LESSON, answer_all)
    steps = len(files(old)) + len(notebook_paths())  # each backup, and each notebook
    whole, write = shutil.copytree(old, old.with_name("whole")), copies.write_file
    mmviz("upgrade", whole)

    def write_then_stop(path, content):
        is_progress = not path.exists() or isinstance(content, str)
        write(path, content)
        if is_progress:
            raise KeyboardInterrupt

    monkeypatch.setattr(copies, "write_file", write_then_stop)
    for _ in range(steps):
        with pytest.raises(SystemExit):
            mmviz("upgrade", old)
    assert "already up to date" in mmviz("upgrade", old) and files(old) == files(whole)


def test_a_damaged_notebook_is_set_aside(old, mmviz):
    (old / LESSON).write_text('{"cells": [')
    assert "could not be read" in mmviz("upgrade", old)
    assert (old / "backup-unreadable" / LESSON).read_text() == '{"cells": [' and sources(old / LESSON) == shipped(
        LESSON
    )


def test_a_link_is_left_alone_and_does_not_keep_the_course_shut(old, mmviz, link):
    link(old / TOUR, (old / TOUR).rename(old.parent / TOUR))
    before = (old / TOUR).read_bytes()
    assert "is a link" in mmviz("upgrade", old)
    assert (old / TOUR).read_bytes() == before and not copies.older_release(old)


@pytest.fixture
def publish(tmp_path, monkeypatch):
    """Makes the course one lesson, of these code cells or ready-made cells by their ids."""

    def publish(number, **cells):
        cells = [{**(new_code_cell(c) if isinstance(c, str) else c), "id": key} for key, c in cells.items()]
        nbformat.write(new_notebook(cells=nbformat.from_dict(cells)), tmp_path / LESSON)
        monkeypatch.setattr(lessons, "notebook_paths", lambda: [tmp_path / LESSON])
        monkeypatch.setattr(lessons, "present_version", lambda: number)

    return publish


def test_a_later_release_upgrades_this_one(tmp_path, mmviz, publish):
    def work(cells):
        for cell in cells[1:]:
            cell.source += " # hers"
        cells.insert(2, new_code_cell("a", id="copy"))

    folder = tmp_path / "course"
    publish("0.9.0", a="a", b="b", c="c", d="d")
    mmviz("init", folder)
    edit(folder / LESSON, work)
    publish("0.10.0", a="A", e="e", c="C", b="b")
    report = mmviz("upgrade", folder)
    expected = ["A", "e", "C", NOTE, "```python\nc # hers\n```", NOTE, "```python\nd # hers\n```", "b # hers", "a"]
    assert sources(folder / LESSON) == expected and 'could not merge your version of "d # hers"' in report
    publish("0.11.0", a="AA", e="e", c="C", b="b")
    mmviz("upgrade", folder)
    assert sources(folder / LESSON) == ["AA", *expected[1:]]
    publish("0.9.0", a="a")
    with pytest.raises(SystemExit, match="newer"):
        mmviz("upgrade", folder)


def test_a_copied_definition_and_code_under_an_older_note_stop_running(tmp_path, mmviz, publish):
    (older_note,) = NOTES - {NOTE}
    added = ["def f(): return 2", "def mine(): pass"]
    hers = [new_markdown_cell(older_note), *map(new_code_cell, ["x = 0", *added])]
    publish("0.9.0", f="def f(): return 1", x="x = 1")
    mmviz("init", tmp_path / "course")
    edit(tmp_path / "course" / LESSON, lambda cells: cells.extend(hers))
    publish("0.10.0", f="def f(y): return y", x="x = f(1)")
    mmviz("upgrade", tmp_path / "course")
    assert code(tmp_path / "course" / LESSON) == ["def f(y): return y", "x = f(1)", "def mine(): pass"]
    assert sources(tmp_path / "course" / LESSON).count(NOTE) == 2


@pytest.mark.parametrize("lost_its_id", ["both", "the second"])
def test_a_second_answer_to_an_exercise_does_not_push_out_the_first(tmp_path, mmviz, publish, lost_its_id):
    def exercise(body):
        return f"def f():\n    return {body}\ncheck(f)"

    def answer_twice(cells):
        cells[0].source = exercise("'first'")
        cells.append(new_code_cell(exercise("'second'")))
        if lost_its_id == "both":  # as cut and paste does
            cells[0].id = "pasted"

    publish("0.9.0", f=exercise("..."), x="x = 1")
    mmviz("init", tmp_path / "course")
    edit(tmp_path / "course" / LESSON, answer_twice)
    publish("0.10.0", f=exercise("..."), x="x = 2")
    mmviz("upgrade", tmp_path / "course")
    assert code(tmp_path / "course" / LESSON) == [exercise("'first'"), "x = 2", exercise("'second'")]


def test_one_solution_that_was_set_as_homework_stays_out(tmp_path, mmviz, publish):
    a, b, c = (new_markdown_cell(text, metadata={"tags": ["solution"]}) for text in "abc")
    publish("0.9.0", a=a, b=b)
    mmviz("init", tmp_path / "course")
    edit(tmp_path / "course" / LESSON, lambda cells: cells.pop())
    for number in "0.10.0", "0.11.0":
        publish(number, a=a, b=b, c=c)
        mmviz("upgrade", tmp_path / "course")
        assert sources(tmp_path / "course" / LESSON) == ["a", "c"]


@pytest.mark.parametrize("tags", [["solution"], []])
@pytest.mark.parametrize("text", ["", "On Friday."])
def test_a_solution_that_was_emptied_or_written_over_stays_out(tmp_path, mmviz, publish, text, tags):
    a, b, rewritten = (new_markdown_cell(text, metadata={"tags": ["solution"]}) for text in "abB")
    publish("0.9.0", a=a, b=b)
    mmviz("init", tmp_path / "course")
    edit(tmp_path / "course" / LESSON, lambda cells: cells[1].update(source=text, metadata={"tags": tags}))
    publish("0.10.0", a=a, b=rewritten)
    mmviz("upgrade", tmp_path / "course")
    assert sources(tmp_path / "course" / LESSON) == (["a", text] if text else ["a"])


def test_solutions_come_back_to_a_lesson_that_has_as_many_of_the_teachers(new, mmviz):
    mine = [new_markdown_cell(f"Mine {n}", metadata={"tags": ["solution"]}) for n in range(9)]
    edit(new / LESSON, drop_solutions)
    edit(new / LESSON, lambda cells: cells.extend(mine))
    mmviz("upgrade", new, "--solutions")
    assert sources(new / LESSON) == [*shipped(LESSON), *(cell.source for cell in mine)]
    assert "already" in mmviz("upgrade", new, "--solutions")


def test_there_must_be_a_copy_to_upgrade(tmp_path, mmviz):
    with pytest.raises(SystemExit, match="holds no copy"):
        mmviz("upgrade", tmp_path / "typo")
    assert not list(tmp_path.iterdir())
