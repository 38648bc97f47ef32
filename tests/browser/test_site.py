"""The site's lessons in JupyterLite, with no Python server and no network beyond loopback."""

import json
import time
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
SIMULATE_LONGEST = ["07_regret", "12_combined", "13_stopping", "14_clicks"]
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
STORED_NAMES = "async () => (await (await jupyterapp.serviceManager.contents.defaultDrive.storage).keys()).sort()"
SAVE = "([path, content]) => jupyterapp.serviceManager.contents.save(path, { format: 'json', content })"
IS_DIRTY = "jupyterapp.shell.currentWidget.model.dirty"
START_AFRESH = """async (path) => {
  for (const view of [...jupyterapp.shell.widgets("main")]) view.dispose();
  for (const close of document.querySelectorAll(".mmviz-notice button:last-child")) close.click();
  await jupyterapp.serviceManager.contents.defaultDrive.clearStorage();
  await (await jupyterapp.commands.execute("docmanager:open", { path })).revealed;
}"""
FILL_STORAGE = """() => {
  const { put } = IDBObjectStore.prototype;
  IDBObjectStore.prototype.put = () => { throw new DOMException("", "QuotaExceededError") };
  window.emptyStorage = () => { IDBObjectStore.prototype.put = put };
}"""
# As Chromium does when sites may not save data.
BLOCK_STORAGE = (
    "Object.defineProperty(window, 'localStorage', { get() { throw new DOMException('', 'SecurityError') } })"
)
SHORT = "00_tour.ipynb"
COPY = "00_tour (copy).ipynb"


@pytest.fixture
def publish(folder):
    """Puts a short lesson in the tour's place."""
    path = folder / "live" / "files" / SHORT
    tour = path.read_bytes()
    yield lambda title: path.write_text(json.dumps(live._for_pyodide(short_lesson(title))), encoding="utf-8")
    path.write_bytes(tour)


def short_lesson(title):
    exercise = new_code_cell("def answer(): return ...", id="exercise")
    cells = [new_markdown_cell(f"# {title}  \n\nσ ≤ 1\n"), exercise, new_code_cell("6 * 7")]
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
    page.locator(".cm-line", has_text="def answer").click()
    page.keyboard.press("End")
    page.keyboard.type(text)


def output(page, text):
    return page.locator(".jp-OutputArea-output").get_by_text(text, exact=True)


def listed(page, name):
    """A file's row in the file browser."""
    return page.locator(".jp-DirListing-item").filter(has=page.get_by_text(name, exact=True))


def upload(page, name, notebook):
    with page.expect_file_chooser() as chooser:
        page.get_by_role("button", name="Upload Files").click()
    chooser.value.set_files({"name": name, "mimeType": "application/json", "buffer": json.dumps(notebook).encode()})


def wait_until(page, condition):
    """For less than the two minutes after which JupyterLab's own timer would save."""
    deadline = time.monotonic() + 60
    while not condition():
        assert time.monotonic() < deadline
        page.wait_for_timeout(50)


def wait_until_stored(page, path, text):
    wait_until(page, lambda: path in page.evaluate(STORED_NAMES) and text in page.evaluate(STORED, path))


def open_names(page):
    return page.locator("#jp-main-dock-panel .lm-TabBar-tabLabel").all_inner_texts()


def test_the_browser_gets_only_what_the_course_needs(folder):
    names = zipfile.ZipFile(next(folder.glob("live/pyodide/mmviz-*.whl"))).namelist()
    assert "mmviz/files.py" in names and not [name for name in names if name.endswith(".ipynb")]
    assert not [path for path in folder.rglob("*") if "nbgrader" in path.name or "problem_set" in path.name]


@pytest.mark.slow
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


def test_her_cells_run_only_when_she_asks_and_a_loop_can_be_left(site, publish):
    publish("First")
    with tab() as page:
        page.add_init_script("HTMLElement.prototype.focus = () => {}")  # as in the background, where none arrives
        open_live(page, site, SHORT)
        assert finished(page)[-1]["outputs"] and not page.evaluate(IS_DIRTY)

        answer(page, "\nwhile True: pass")
        page.keyboard.press("Control+Enter")
        page.get_by_text("| Busy").wait_for()
        page.get_by_role("button", name="Interrupt the kernel").click()
        page.evaluate("jupyterapp.shell.currentWidget.model.cells.get(2).clearExecution()")
        page.get_by_role("button", name="Restart Python").click()
        output(page, "42").wait_for()  # from the cell below the loop
        assert "while True" in page.evaluate(STORED, SHORT)

        page.locator(".cm-line", has_text="while True").click(click_count=3)
        page.keyboard.type("print('her answer ran'); half_written")
        page.evaluate("() => { navigator.locks.request('mmviz-saving', () => new Promise(() => {})) }")  # a frozen tab
        page.evaluate("window.setTimeout = () => {}")  # as in a tab that a phone has put to sleep
        page.keyboard.type("_and_hidden")
        page.evaluate("jupyterapp.shell.currentWidget.model.cells.get(2).clearExecution()")
        page.evaluate("document.dispatchEvent(new Event('visibilitychange'))")
        page.wait_for_function(f"!{IS_DIRTY}")
        page.reload()
        page.get_by_text("half_written_and_hidden").wait_for()
        output(page, "42").wait_for()
        assert not output(page, "her answer ran").count()

        page.get_by_role("button", name="Run my cells too").click()
        output(page, "her answer ran").wait_for()
        page.wait_for_function("jupyterapp.shell.currentWidget.model.cells.get(2).executionCount > 2")
        assert open_names(page) == [SHORT] and not page.locator(".mmviz-notice, .jp-Dialog").count()


class TestHerWorkIsKept:
    """With no Python, and without the locks and hashes that a browser withholds from a site on plain http."""

    @pytest.fixture(scope="class")
    @classmethod
    def shared_page(cls, site):
        with tab() as page:
            page.context.route("**/pyodide.mjs", lambda route: None)
            page.context.add_init_script("delete Navigator.prototype.locks; delete Crypto.prototype.subtle")
            open_live(page, site, "glossary.ipynb")
            yield page

    @pytest.fixture
    def page(self, shared_page, publish):
        """The short lesson with her answer in it, and nothing else in the browser's storage."""
        publish("First")
        shared_page.evaluate(START_AFRESH, SHORT)
        answer(shared_page, " # hers")
        wait_until_stored(shared_page, SHORT, "# hers")
        yield shared_page
        assert not shared_page.locator(".jp-Dialog").count()

    def test_two_tabs_keep_both_versions_and_ask_nothing(self, page, site):
        second = page.context.new_page()
        open_live(second, site, SHORT)
        assert open_names(second) == [SHORT]  # not the first tab's other notebooks
        answer(second, " in the second tab")
        wait_until_stored(second, SHORT, "in the second tab")
        second.close()

        answer(page, " in the first")
        page.get_by_text("both versions are kept").wait_for()
        page.keyboard.type(" tab, typing on")
        wait_until_stored(page, COPY, "# hers in the first tab, typing on")
        assert "# hers in the second tab" in page.evaluate(STORED, SHORT)
        assert page.evaluate(STORED_NAMES) == [COPY, SHORT] and "(copy)" in page.url

    def test_renaming_a_file_onto_a_lesson(self, page):
        page.evaluate(SAVE, ["mine.ipynb", short_lesson("Renamed")])
        listed(page, "mine.ipynb").click()
        page.keyboard.press("F2")
        page.keyboard.type("00_tour\n")
        wait_until_stored(page, SHORT, "Renamed")
        assert "# hers" in page.evaluate(STORED, COPY)

    def test_uploading_over_a_lesson(self, page):
        upload(page, SHORT, short_lesson("Uploaded"))
        page.get_by_role("button", name="Overwrite").click()
        page.get_by_role("heading", name="Uploaded").wait_for()
        assert "# hers" in page.evaluate(STORED, COPY)

    def test_saving_another_notebook_under_a_lessons_name(self, page):
        page.evaluate(SAVE, ["mine.ipynb", short_lesson("Mine")])
        listed(page, "mine.ipynb").dblclick()
        page.get_by_role("heading", name="Mine").click()
        page.keyboard.press("Control+Shift+S")
        page.locator(".jp-Dialog input").first.fill(SHORT)
        page.keyboard.press("Enter")
        page.get_by_role("button", name="Overwrite").click()
        wait_until_stored(page, SHORT, "Mine")
        assert "# hers" in page.evaluate(STORED, COPY)

    def test_deleting_a_lesson_keeps_her_work_and_deleting_that_copy_does_not(self, page):
        for name, left in (SHORT, [COPY]), (COPY, []):
            listed(page, name).click()
            page.keyboard.press("Delete")
            page.locator(".jp-Dialog .jp-mod-warn").click()
            wait_until(page, lambda left=left: page.evaluate(STORED_NAMES) == left)

    def test_a_new_notebook_takes_no_name_that_she_has_used(self, page):
        page.evaluate(SAVE, ["Untitled.ipynb", short_lesson("Uploaded")])
        page.evaluate("jupyterapp.serviceManager.contents.newUntitled({ type: 'notebook' })")
        assert "Uploaded" in page.evaluate(STORED, "Untitled.ipynb")

    def test_with_storage_full_she_types_on_and_can_download_it_all(self, page):
        page.evaluate(FILL_STORAGE)
        answer(page, " and more")
        notice = page.get_by_role("alert").filter(has_text="could not store")
        notice.wait_for()
        page.keyboard.type(" and more again")
        with page.expect_download() as download:
            notice.get_by_role("button", name="Download").click()
        assert nbformat.read(download.value.path(), 4).cells[1].source.endswith("# hers and more and more again")
        page.evaluate("emptyStorage()")
        answer(page, ", now stored")
        notice.wait_for(state="detached")
        wait_until_stored(page, SHORT, "and more again, now stored")

    def test_after_a_cut_she_gets_the_original_and_keeps_her_copy(self, page):
        page.locator(".cm-line", has_text="6 * 7").click()
        page.keyboard.press("Escape")
        page.keyboard.press("x")
        page.get_by_role("button", name="Original").click()
        with page.expect_navigation(url=lambda url: "&path=" in url):
            page.get_by_role("button", name="Open the original").click()
        page.locator(".cm-line", has_text="6 * 7").wait_for()
        assert open_names(page) == [COPY, SHORT] and page.evaluate(STORED_NAMES) == [COPY]
        assert "# hers" in page.evaluate(STORED, COPY) and "6 * 7" not in page.evaluate(STORED, COPY)


def test_with_storage_blocked_the_page_says_so(site):
    with tab() as page:
        page.add_init_script(BLOCK_STORAGE)
        page.goto(f"{site}live/lab/index.html?path={SHORT}")
        notice = page.get_by_role("alert").filter(has_text="allow cookies and site data")
        assert notice.get_by_role("link").evaluate("link => link.href") == f"{site}00_tour.html"
        assert not page.get_by_text("Loading").is_visible()


class TestInOneKernel:
    @pytest.fixture(scope="class")
    @classmethod
    def page(cls, site):
        with chromium_page() as page:
            open_live(page, site, "00_tour.ipynb")
            finished(page)
            yield page

    @pytest.mark.parametrize(
        "path",
        [
            pytest.param(path, id=path.stem, marks=[pytest.mark.slow] if path.stem in SIMULATE_LONGEST else [])
            for path in lesson_paths()
            if path.stem not in NEED_PANDAS
        ],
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
        page.evaluate("document.querySelector('.mmviz-notice button')?.click()")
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
    with tab() as page:
        page.context.route("**/pyodide.mjs", lambda route: None)  # nothing here needs Python
        publish("First")
        open_live(page, site, SHORT)
        page.evaluate(SAVE, [SHORT, only_run])
        page.reload()
        page.get_by_role("heading", name="First").wait_for()

        page.evaluate("jupyterapp.shell.currentWidget.context.save()")
        publish("Second")
        page.reload()
        page.get_by_role("heading", name="Second").wait_for()

        for old in answered, unrecorded:
            page.evaluate(SAVE, [SHORT, old])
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
