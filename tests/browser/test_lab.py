"""Figures in real JupyterLab: how they are drawn, and what is there on coming back."""

import io
import json

import nbformat
import numpy as np
import psutil
import pytest
from nbconvert import LatexExporter
from PIL import Image

from mmviz.course.lessons import lesson_paths
from mmviz.plots.style import DARK, PAPER
from tests.browser.hands import PLOT, assert_page_shows, code, press, recreated, rest, save, type_in, until
from tools.browser import (
    button,
    chromium_page,
    drawn_paths,
    menu,
    redrawing,
    run_all,
    running,
    serving,
    settle,
    slider,
    write_notebook,
)

EXPLORE = ["import mmviz as mv\nmv.explore(action=0.0)"]
# The page drops the widget that holds plotly.js, and Python does not know.
FORGET = "mv.widgets.canvas.plotly_library().comm.close(); mv.explore()"
PLACES = """plot => [...plot.querySelectorAll(".scatterlayer > .trace")].flatMap((trace) => {
    const boxes = [...trace.querySelectorAll("path, text")].map((p) => p.getBoundingClientRect())
        .filter((b) => b.width + b.height);
    return boxes.length ? [Math.min(...boxes.map((b) => b.left)), Math.max(...boxes.map((b) => b.bottom))] : [];
})"""


def is_in_full_view(page):
    explorer, window = (page.locator(part).bounding_box() for part in (".mmviz-explorer", ".jp-WindowedPanel-outer"))
    return window["y"] <= explorer["y"] + 1 and explorer["y"] + explorer["height"] <= window["y"] + window["height"] + 1


def child(process, argument):
    """Not simply the first, as a server starts other programs too."""
    return next(child for child in process.children() if argument in (child.as_dict(["cmdline"])["cmdline"] or []))


def assert_latex_has_the_pictures(notebook):
    notebook.cells = [cell for cell in notebook.cells if cell.cell_type == "code"]  # Markdown would need pandoc
    source, resources = LatexExporter().from_notebook_node(notebook)
    assert len(resources["outputs"]) == source.count(".png}") > 1
    for name, data in resources["outputs"].items():
        shades = np.asarray(Image.open(io.BytesIO(data)).convert("L"))
        assert name in source and shades.shape[1] == 960 and 0.005 < np.mean(shades < 128) < 0.3


def test_the_tour_from_its_first_instruction_to_coming_back_without_a_kernel(tmp_path):
    with running(lesson_paths()[0], figures=2, folder=tmp_path) as page:
        page.locator(".mmviz-still").nth(1).wait_for(state="attached")
        page.locator(".jp-Cell").last.evaluate("cell => cell.scrollIntoView()")  # as Run All does, if late
        until(page, lambda: is_in_full_view(page))
        assert not page.locator(".mmviz-still").first.is_visible() and not page.get_by_text("Jupyter news").count()

        still = page.locator(".mmviz-screen:not(.mmviz-explorer)").first
        assert still.bounding_box()["height"] < still.locator(".mmviz-room").bounding_box()["height"] + 40

        button(page, "B too small").click()
        save(page, tmp_path / "00_tour.ipynb", "Empty: CMM")
        page.reload()
        page.locator(".mmviz-explorer .annotation").first.wait_for(state="attached")
        slider(page, "σ").scroll_into_view_if_needed()
        press(page, "σ", "ArrowRight", 1)
        assert code(page) == "mv.explore(sigma=0.32, B=0.5, t=40)"

        menu(page, "Kernel", "Shut Down Kernel")
        page.get_by_text("no longer follows its controls").wait_for()
        page.get_by_text("No Kernel").first.wait_for()
        page.reload()
        for still in (page.locator(".mmviz-still").nth(index) for index in range(2)):
            still.scroll_into_view_if_needed()
            still.get_by_text("Run All Cells").wait_for()
            assert still.locator("img").evaluate("image => image.decode().then(() => image.naturalWidth)") > 900
        page.get_by_text("Error displaying widget").nth(1).wait_for(state="attached")
        assert not any(error.is_visible() for error in page.get_by_text("widget").all())
        saved = (tmp_path / "00_tour.ipynb").read_text(encoding="utf-8")
        assert len(saved) < 500_000 and "widgets" not in json.loads(saved)["metadata"]
        assert_latex_has_the_pictures(nbformat.reads(saved, 4))

        run_all(page, figures=2)
        page.locator(".mmviz-explorer .annotation").first.wait_for()


def test_an_untrusted_notebook_keeps_its_live_explorer_and_a_page_that_lost_plotly_gets_it_again(tmp_path):
    path = tmp_path / "00_tour.ipynb"
    write_notebook(path, [*EXPLORE, "1"])
    notebook = nbformat.read(path, 4)
    notebook.cells.insert(1, nbformat.v4.new_markdown_cell("A long caption.\n\n" * 30))
    notebook.cells[2].outputs = [nbformat.v4.new_output("display_data", {"text/html": "<b>never run here</b>"})]
    nbformat.write(notebook, path)
    with serving("--dir", tmp_path, cwd=tmp_path) as address, chromium_page() as page:
        page.goto(address)
        page.get_by_text("| Idle").wait_for()
        menu(page, "Run", "Run Selected Cell")  # which is Shift+Enter, and scrolls to the caption
        page.locator(".mmviz-explorer .annotation").first.wait_for(state="attached")
        until(page, lambda: is_in_full_view(page))
        type_in(page, "σ", "0.5")
        assert code(page) == "mv.explore(sigma=0.5, action=0.0)"
        save(page, path, "This is a saved picture")
        menu(page, "File", "Close Tab")
        page.locator(".jp-DirListing-item", has_text=path.name).dblclick()
        page.locator(".mmviz-explorer .annotation").first.wait_for()
        with redrawing(page):
            type_in(page, "B", "2")
        assert_page_shows(page, recreated(page))

        page.reload()
        page.locator("[data-mime-type='text/plain'] .mmviz-explorer .annotation").first.wait_for()
        with redrawing(page):
            type_in(page, "B", "3")
        assert code(page) == "mv.explore(sigma=0.5, B=3.0, action=0.0)"
        assert not page.locator(".mmviz-still").is_visible()

        page.evaluate("() => delete globalThis.mmvizPlotly")
        page.locator(".mmviz-plot").evaluate("plot => plot.classList.add('old')")
        page.locator(".jp-Cell .cm-content").last.fill(FORGET)
        page.keyboard.press("Shift+Enter")
        page.locator(".mmviz-plot:not(.old) .annotation").first.wait_for()


OWN = """import mmviz as mv, plotly.graph_objects as go
class Mine(mv.Explorer):
    def make_controls(self):
        return {"kind": mv.controls.choice("kind", ["plain", "risky"])}
    def draw(self, state):
        figure = go.Figure(go.Scatter(y=[1, 2], meta="a"), {"title": "My title", "annotations": [{"text": "a note"}]})
        return mv.View(figure, warnings=["Careful."] * (state.kind == "risky"))
explorer = Mine()
explorer"""


def test_a_user_s_figure_is_saved_with_its_title_and_each_output_keeps_a_picture():
    with running([OWN, "1"]) as page:
        errors, kind = [], page.get_by_label("kind", exact=True)
        page.on("pageerror", lambda error: errors.append(error))
        page.locator(PLOT).hover()
        page.get_by_text("Save or share this view").press("Enter")
        for index in range(2):
            kind.select_option(index=index)
            settle(page)
            with page.expect_download() as download:
                button(page, "Save SVG").press("Enter")
            saved = download.value.path().read_text(encoding="utf-8")
            assert "My title" in saved and ("Careful." in saved) == index
        assert not errors

        page.locator(".mmviz-still", has_text="Careful.").wait_for(state="attached")
        kind.dispatch_event("pointerdown", {"button": 0})  # an open list keeps the release to itself
        kind.select_option(index=0)
        page.locator(".mmviz-still", has_not_text="Careful.").wait_for(state="attached")
        page.locator(".jp-Cell .cm-content").last.fill("explorer")
        page.keyboard.press("Control+Enter")
        page.locator(".mmviz-still").nth(1).wait_for(state="attached")


def test_the_page_says_so_when_the_kernel_restarts_or_the_server_goes():
    with running(EXPLORE) as page:
        server = child(psutil.Process(), "mmviz")
        child(server, "ipykernel_launcher").kill()
        assert "choose Run ▸ Run All Cells" in page.get_by_text("Python has stopped").inner_text()
        button(page, "Ok").click()
        run_all(page)
        page.locator(".mmviz-explorer:not(.mmviz-stale) .annotation").first.wait_for()
        server.terminate()
        page.get_by_text("no longer follows its controls").wait_for()


def test_marks_that_were_moved_lie_where_plotly_would_draw_them_and_plotly_can_take_over():
    with running(["import mmviz as mv\nmv.explore(action=0.0, t=20)"]) as page:
        plot = page.locator(".mmviz-plot")
        slider(page, "round t").hover()
        page.mouse.down()  # which holds the axes still
        held = code(page)
        with redrawing(page):
            page.keyboard.press("ArrowRight")
        assert code(page) != held and plot.locator(".mmviz-extra").count() > 0
        moved = plot.evaluate(PLACES)
        page.get_by_text("Save or share this view").evaluate(
            "summary => summary.nextElementSibling.children[0].click()"
        )
        plot.locator(".mmviz-extra").first.wait_for(state="detached")
        assert plot.evaluate(PLACES) == pytest.approx(moved, abs=1.5)
        page.mouse.up()

        rest(page)
        plot.evaluate("plot => delete plot._fullLayout.xaxis.c2p")
        before = drawn_paths(page)
        type_in(page, "σ", "0.31")
        settle(page)
        assert drawn_paths(page) != before and not page.locator(".mmviz-trouble").is_visible()
        assert_page_shows(page, recreated(page))


@pytest.mark.slow
def test_figures_follow_the_theme_in_a_background_tab_too(tmp_path):
    write_notebook(tmp_path / "other.ipynb", ["1"])
    with running(EXPLORE, folder=tmp_path) as page:
        for theme, paper, tab in [("Dark", DARK[PAPER], None), ("Light", PAPER, "other.ipynb")]:
            if tab:
                page.locator(".jp-DirListing-item", has_text=tab).dblclick()
                page.locator(".lm-TabBar-tab.lm-mod-current", has_text=tab).wait_for()
            menu(page, "Settings", "Theme", f"JupyterLab {theme}")
            page.locator(f"body[data-jp-theme-name='JupyterLab {theme}']").wait_for(state="attached")
            page.locator("#jupyterlab-splash").wait_for(state="detached")
            page.locator(".lm-DockPanel-tabBar .lm-TabBar-tab", has_text="00_tour").click()
            page.wait_for_function(
                "c => document.querySelector('.js-plotly-plot').layout.paper_bgcolor === c", arg=paper
            )
