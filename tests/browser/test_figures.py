"""The explorers in the site's reading pages and on their own pages. All the tests share one browser."""

import ast

import pytest
from bs4 import BeautifulSoup

import mmviz as mv
from mmviz.course.lessons import lesson_paths
from mmviz.course.site.programs import copy_from_npm
from tests.browser.hands import PLOT, assert_page_shows, code, drag, pixel, press, recreated, rest, type_in, until
from tools.browser import PATIENCE, button, chromium_page, redrawing, slider

LAPTOP, PHONE = {"width": 1280, "height": 720}, {"width": 390, "height": 664}
LIVE = ".live-figure[data-state=live]"


@pytest.fixture(scope="module")
def browser():
    with chromium_page() as page:
        yield page.context.browser


@pytest.fixture
def visit(browser):
    """`visit(**options)` gives a page as a new visitor has it. No script of hers may raise."""
    contexts, errors = [], []

    def new_page(**options):
        contexts.append(browser.new_context(**{"viewport": LAPTOP} | options))
        contexts[-1].set_default_timeout(PATIENCE)
        page = contexts[-1].new_page()
        page.on("pageerror", lambda error: errors.append(error))
        return page

    yield new_page
    for context in contexts:
        context.close()
    assert not errors


@pytest.fixture(scope="module")
def violations(tmp_path_factory):
    """`violations(page)` lists the failures of axe-core's checks for WCAG AA."""
    folder = tmp_path_factory.mktemp("axe")
    copy_from_npm("axe-core@4.14.1", ["axe.min.js"], folder)

    def check(page):
        page.add_script_tag(path=folder / "axe.min.js")
        tags = ["wcag2a", "wcag2aa", "wcag21a", "wcag21aa", "wcag22aa"]
        found = page.evaluate("tags => axe.run({ runOnly: tags, resultTypes: ['violations'] })", tags)
        return [(rule["id"], node["html"][:120]) for rule in found["violations"] for node in rule["nodes"]]

    return check


def library_s(source):
    """The explorer that a cell's code makes here."""
    *statements, last = map(ast.unparse, ast.parse(source).body)
    names = {}
    exec("\n".join(statements), names)
    return eval(last, names)


def arrive(figure):
    """Scroll to a figure, and give the state that it ends in."""
    figure.scroll_into_view_if_needed()
    until(figure.page, lambda: figure.get_attribute("data-state") in ("live", "still"))
    return figure.get_attribute("data-state")


@pytest.mark.parametrize("lesson", [path.stem for path in lesson_paths() if "mv.explore" in path.read_text("utf-8")])
def test_every_explorer_comes_to_life_and_agrees_with_the_library(visit, site, lesson):
    page = visit()
    page.goto(f"{site}{lesson}.html")
    for figure in page.locator(".live-figure").all():
        assert arrive(figure) == "live", figure.inner_text()
        explorer = library_s(figure.get_attribute("data-code"))
        if explorer.presets:
            label = list(explorer.presets)[-1]
            button(figure, label).click()
            explorer.show_preset(label)
        assert code(figure) == explorer.code() or explorer.log
        assert_page_shows(figure, explorer)
    assert len(page.workers) == 1


def test_every_explorer_is_in_a_lesson_and_has_its_own_page(folder):
    def figures(path):
        return BeautifulSoup(path.read_bytes(), "html.parser").select(".live-figure")

    in_lessons = {figure["data-page"] for path in lesson_paths() for figure in figures(folder / f"{path.stem}.html")}
    assert in_lessons == {f"explorers/{name}.html" for name in [*mv.explorers.__all__, "ThreeSets-your_data"]}
    for name in mv.explorers.__all__:
        [figure] = figures(folder / "explorers" / f"{name}.html")
        assert figure["data-code"].endswith(f"mv.explorers.{name}()")


def test_the_picture_gives_way_without_moving_the_text_and_each_gesture_works(visit, site, violations):
    page, held = visit(), []
    page.add_init_script("for (const name of ['localStorage', 'indexedDB']) delete window[name]")
    page.context.route("**/packages.zip*", lambda route: held.append(route))
    page.goto(site)
    page.get_by_text("Loading the live figure").wait_for()
    below = page.get_by_role("heading", name="The core path")
    before = below.bounding_box()
    assert page.locator(".live-figure > img").is_visible() and not violations(page)
    until(page, lambda: held)
    held[0].continue_()
    page.locator(LIVE).wait_for()
    assert below.bounding_box() == before and not page.locator(".live-figure > img").is_visible()

    page.locator(LIVE).evaluate("figure => figure.scrollIntoView()")
    drag(page, "B", 30)
    press(page, "σ", "ArrowRight", 1)
    type_in(page, "δ", "0.02")
    rest(page)
    page.mouse.click(*pixel(page, "2", -2, 0.5))
    rest(page)
    page.mouse.move(*pixel(page, "", 0.8, 0.6))
    page.mouse.down()
    page.mouse.move(*pixel(page, "", 0.3, 0.6), steps=4)
    page.mouse.up()
    button(page, "Play").click()
    until(page, lambda: recreated(page).state.t > 10)
    button(page, "Pause").click()
    state = recreated(page).state
    assert (state.sigma, state.delta, len(state.added)) == (0.32, 0.02, 1) and state.B > 1.2 and state.theta1 < 0.4
    assert_page_shows(page, recreated(page))
    assert page.get_by_role("link", name="Upload").get_attribute("href").endswith("index.html?path=00_tour.ipynb")

    page.get_by_text("Save or share this view").click()
    with page.expect_download() as download:
        button(page, "Save SVG").click()
    assert "Parameter space" in download.value.path().read_text(encoding="utf-8") and not violations(page)
    shared, call = page.get_by_label("Link to this view").input_value(), code(page)
    page.context.unroute("**/packages.zip*")
    page.goto(shared)
    page.locator(LIVE).wait_for()
    assert code(page) == call


def test_an_own_page_fills_the_window_shows_a_bad_link_as_text_and_has_a_menu(visit, site, violations):
    page = visit()
    page.goto(f"{site}explorers/ThreeSets.html#B=3&<img src=x onerror=alert(1)>=1")
    page.locator(LIVE).wait_for()
    notice = page.locator(".link-notice")
    assert "no control “<img src" in notice.inner_text() and not notice.locator("*").count()
    assert code(page) == "mv.explore()"

    with redrawing(page):
        page.evaluate("location.hash = 'B=3&t=20'")
    assert code(page) == "mv.explore(B=3.0, t=20)" and not notice.inner_text()
    assert page.evaluate("document.documentElement.scrollHeight") <= LAPTOP["height"]
    assert page.locator(LIVE).bounding_box()["height"] > 0.9 * LAPTOP["height"]

    assert not violations(page)

    page.get_by_role("heading").click()
    page.get_by_role("link", name="10 · Your own data").click()
    page.wait_for_url("**/ThreeSets-your_data.html")
    page.locator(LIVE).wait_for()
    assert code(page).startswith("mv.explore(lesson.BMI, lesson.SCORES, lesson.phi, sigma=75.0")
    button(page, "Save bounds (CSV)").click()
    page.get_by_text("That needs pandas").wait_for()


def test_on_a_phone_the_figure_stays_in_sight_of_every_slider(visit, site, violations):
    page = visit(viewport=PHONE, has_touch=True, is_mobile=True)
    page.add_init_script("Object.defineProperty(navigator, 'connection', { value: { saveData: true } })")
    page.goto(f"{site}00_tour.html")
    figure = page.locator(".live-figure")
    figure.scroll_into_view_if_needed()
    start = page.get_by_role("button", name="Bring the figures to life")
    start.wait_for()
    assert not page.workers
    start.tap()
    page.locator(LIVE).wait_for()
    figure.evaluate("figure => figure.scrollIntoView()")
    for label in ["σ", "θ*₂"]:
        with redrawing(page):
            box = slider(page, label).bounding_box()
            slider(page, label).tap(position={"x": 0.9 * box["width"], "y": box["height"] / 2})
        plot, track = page.locator(PLOT).bounding_box(), slider(page, label).bounding_box()
        assert plot["y"] >= 44 and plot["y"] + plot["height"] <= track["y"] <= PHONE["height"] - track["height"]
    assert page.evaluate("document.documentElement.scrollWidth") <= PHONE["width"] and not violations(page)


@pytest.mark.parametrize("file", ["figures.js", "worker.js", "pyodide.asm.wasm", "packages.zip", "plotly-*"])
def test_after_a_failed_download_the_picture_stays_and_says_why(visit, site, file):
    page = visit()
    page.context.route(f"**/{file}*", lambda route: route.abort())
    page.goto(site)
    figure = page.locator(".live-figure")
    assert arrive(figure) == "still" and figure.locator("> img").is_visible()
    assert any(cause in figure.inner_text() for cause in ["a download failed", "could not be loaded"])


def test_without_scripts_the_picture_says_why_it_is_still(visit, site):
    page = visit(java_script_enabled=False)
    page.goto(f"{site}00_tour.html")
    figure = page.locator(".live-figure")
    assert "scripts are turned off" in figure.inner_text()
    assert figure.bounding_box()["height"] < figure.locator("img").bounding_box()["height"] + 50


def test_python_waits_until_a_figure_is_near(visit, site):
    page = visit()
    page.goto(f"{site}13_stopping.html")
    page.wait_for_function("() => window.MathJax?.startup?.promise.then(() => true)")
    assert not page.workers and page.locator(".live-figure").first.bounding_box()["y"] > 2 * LAPTOP["height"]
