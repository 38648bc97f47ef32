"""The site's lessons in JupyterLite, with no Python server and no network beyond loopback."""

import json
import zipfile
from contextlib import contextmanager

import nbformat
import pytest
from nbformat.v4 import new_code_cell, new_markdown_cell, new_notebook

from mmviz.course.lessons import add_record, lesson_paths
from mmviz.course.site import live
from tools.browser import PATIENCE, chromium_page, redrawing, slider

PHONE = {"width": 390, "height": 844}
NEED_PANDAS = ["08_tuning", "10_your_data"]
# Starting Python takes longer than most lessons do, so they take turns in the kernel of the notebook that is open.
OPEN = """async (path) => {
  window.kernel ??= jupyterapp.shell.currentWidget.sessionContext.session.kernel;
  await kernel.requestExecute({ code: "%reset -f" }).done;
  const panel = await jupyterapp.commands.execute("docmanager:open", { path, kernel: { id: kernel.id } });
  await panel.revealed;
}"""
# A cell is trusted once it has been run here.
FINISHED = """() => {
  const cells = [...(window.jupyterapp?.shell.currentWidget?.model?.cells ?? [])].filter(({ type }) => type == "code");
  const failed = cells.some((cell) => cell.outputs.toJSON().some((output) => output.output_type === "error"));
  return (failed || (cells.at(-1)?.trusted && cells.at(-1).executionCount)) && cells.map((cell) => cell.toJSON());
}"""
SESSION = "jupyterapp.shell.currentWidget?.sessionContext.session?.id"
STORED = "async (path) => JSON.stringify(await jupyterapp.serviceManager.contents.get(path, { content: true }))"
SHORT = "00_tour.ipynb"


@pytest.fixture
def publish(folder):
    """Puts a short lesson in the tour's place."""
    path = folder / "live" / "files" / SHORT
    tour = path.read_bytes()
    yield lambda title: path.write_text(json.dumps(live._for_pyodide(short_lesson(title))), encoding="utf-8")
    path.write_bytes(tour)


def short_lesson(title):
    cells = [new_markdown_cell(f"# {title}  \n\nσ ≤ 1\n"), new_code_cell("answer = ..."), new_code_cell("6 * 7")]
    lesson = new_notebook(cells=cells, metadata={"kernelspec": {"name": "python3", "display_name": "Python 3"}})
    add_record(lesson)
    return lesson


@contextmanager
def tab(**options):
    """A page that can have others beside it, which share its storage."""
    with chromium_page() as first:
        context = first.context.browser.new_context(**options)
        context.set_default_timeout(PATIENCE)
        yield context.new_page()


def open_live(page, site, name):
    page.goto(f"{site}live/lab/index.html?path={name}")
    page.locator(".jp-Notebook h1").wait_for()


def finished(page):
    return page.wait_for_function(FINISHED).json_value()


def answer(page, text):
    page.locator(".cm-line", has_text="answer =").click()
    page.keyboard.press("End")
    page.keyboard.type(text)


def open_names(page):
    return page.locator("#jp-main-dock-panel .lm-TabBar-tabLabel").all_inner_texts()


def test_the_browser_gets_only_what_the_course_needs(folder):
    names = zipfile.ZipFile(next(folder.glob("live/pyodide/mmviz-*.whl"))).namelist()
    assert "mmviz/files.py" in names and not [name for name in names if name.endswith(".ipynb")]
    assert not [path for path in folder.rglob("*") if "nbgrader" in path.name or "problem_set" in path.name]


def test_on_a_phone_the_tour_runs_itself_and_obeys_taps(site):
    with tab(viewport=PHONE, has_touch=True, is_mobile=True) as page:
        page.goto(f"{site}00_tour.html")
        page.get_by_role("link", name="Run this lesson live").tap()
        count = finished(page)[0]["execution_count"]
        assert page.locator(".jp-NotebookPanel").bounding_box()["width"] > 300
        assert page.evaluate("jupyterapp.shell.currentWidget.content.activeCellIndex") == 0
        page.locator(".jp-Cell .js-plotly-plot .annotation").first.wait_for(state="attached")
        with redrawing(page):
            slider(page, "σ").press("ArrowRight")
        assert not page.locator(".mmviz-notice, .mmviz-starting").count()

        page.locator(".lm-MenuBar-itemLabel", has_text="Run").tap()
        page.get_by_text("Run All Cells", exact=True).tap()
        page.wait_for_function(f"count => ({FINISHED})()?.[0]?.execution_count > count", arg=count)
        with page.expect_download() as download:
            page.get_by_role("button", name="Download").tap()
        assert download.value.suggested_filename == "00_tour.ipynb"
        nbformat.validate(nbformat.read(download.value.path(), 4))


def test_an_answer_outlives_a_reload_and_other_tabs(site, publish):
    publish("First")
    with tab() as page:
        open_live(page, site, SHORT)
        same, other = page.context.new_page(), page.context.new_page()
        same.add_init_script("HTMLElement.prototype.focus = () => {}")  # as in the background, where none arrives
        open_live(same, site, SHORT)
        answer(page, " + (half written")
        while "half written" not in page.evaluate(STORED, SHORT):  # JupyterLab's own timer would take two minutes
            assert page.evaluate("performance.now()") < 100_000
        assert finished(same)[-1]["outputs"] and not same.evaluate("jupyterapp.shell.currentWidget.model.dirty")
        same.close()
        open_live(other, site, "glossary.ipynb")
        assert open_names(other) == ["glossary.ipynb"]
        other.close()

        page.evaluate("window.setTimeout = () => {}")  # as in a tab that a phone has put to sleep
        answer(page, " and hidden")
        page.evaluate("document.dispatchEvent(new Event('visibilitychange'))")
        page.wait_for_function("!jupyterapp.shell.currentWidget.model.dirty")
        page.reload()
        page.get_by_text("half written and hidden").first.wait_for()
        page.locator(".jp-OutputArea-output").get_by_text("42", exact=True).wait_for()
        assert open_names(page) == [SHORT] and not page.locator(".mmviz-notice, .jp-Dialog").count()


class TestInOneKernel:
    @pytest.fixture(scope="class")
    @classmethod
    def page(cls, site):
        with chromium_page() as page:
            open_live(page, site, "00_tour.ipynb")
            finished(page)
            yield page

    @pytest.mark.parametrize(
        "path", [path for path in lesson_paths() if path.stem not in NEED_PANDAS], ids=lambda path: path.stem
    )
    def test_a_lesson_runs_offline_on_numpy_alone(self, page, path):
        page.evaluate(OPEN, path.name)
        cells = finished(page)
        assert len(cells) == sum(cell["cell_type"] == "code" for cell in json.loads(path.read_bytes())["cells"])
        for cell in cells:
            faults = [
                each for each in cell["outputs"] if each["output_type"] == "error" or each.get("name") == "stderr"
            ]
            assert cell["execution_count"] and (not faults or "import cvxpy" in cell["source"]), (
                faults or cell["source"]
            )

    def test_a_failed_download_is_told_in_view(self, page, site):
        page.evaluate("document.querySelector('.mmviz-notice')?.remove()")
        page.evaluate(OPEN, f"{NEED_PANDAS[0]}.ipynb")
        notice = page.get_by_role("alert").filter(has_text="could not be downloaded from cdn.jsdelivr.net")
        assert 0 < notice.bounding_box()["y"] < page.viewport_size["height"] - notice.bounding_box()["height"]
        assert notice.get_by_role("link").evaluate("link => link.href") == f"{site}{NEED_PANDAS[0]}.html"


def test_a_kernel_that_cannot_start_says_why(site, folder):
    numpy = next(folder.glob("live/pyodide/numpy-*"))
    hidden = numpy.rename(folder / "hidden")
    try:
        with chromium_page() as page:
            page.goto(f"{site}live/lab/index.html?path=00_tour.ipynb")
            page.get_by_text("could not be downloaded from 127.0.0.1").wait_for()
    finally:
        hidden.rename(numpy)


def test_a_stored_copy_gives_way_to_a_new_lesson_unless_it_holds_her_work(site, publish):
    """Release 0.2.0 stored a lesson as `short_lesson` makes it, and 0.1.0 without the record."""
    only_run, answered, unrecorded = (short_lesson("Old") for _ in range(3))
    only_run.cells[2].execution_count = 2
    answered.cells[1].source = "answer = 'of 0.2.0'"
    unrecorded.cells[1].source, unrecorded.metadata = "answer = 'of 0.1.0'", {}
    save = "([path, content]) => jupyterapp.serviceManager.contents.save(path, {format: 'json', content})"
    with tab() as page:
        page.context.route("**/pyodide.mjs", lambda route: None)  # nothing here needs Python
        publish("First")
        open_live(page, site, SHORT)
        page.evaluate(save, [SHORT, only_run])
        page.reload()
        page.get_by_role("heading", name="First").wait_for()

        page.evaluate("jupyterapp.shell.currentWidget.context.save()")
        publish("Second")
        page.reload()
        page.get_by_role("heading", name="Second").wait_for()

        for old in answered, unrecorded:
            page.evaluate(save, [SHORT, old])
            open_live(page, site, SHORT)
            page.get_by_text(old.cells[1].source).wait_for()
            # Neither names the site's kernel. Asking her for one would cover the button.
            page.wait_for_function(f"document.querySelector('.jp-Dialog') || {SESSION}")
            assert not page.locator(".jp-Dialog").count()
            page.get_by_role("button", name="Open the new lesson").click()
            page.get_by_role("heading", name="Second").wait_for()
        assert open_names(page) == ["00_tour (copy) (copy).ipynb", SHORT]
        assert "of 0.2.0" in page.evaluate(STORED, "00_tour (copy).ipynb")
        assert "of 0.1.0" in page.evaluate(STORED, "00_tour (copy) (copy).ipynb")
