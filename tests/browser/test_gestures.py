"""Explorers under a real mouse and keyboard, in JupyterLab on a laptop's screen."""

from contextlib import contextmanager

import numpy as np
import pytest

from tests.browser.hands import (
    PLOT,
    assert_page_shows,
    bring_back,
    click_legend,
    code,
    drag,
    hidden_lines,
    pixel,
    press,
    recreated,
    rest,
    said,
    scrolled,
    swipe,
    tap,
    type_in,
    until,
)
from tools.browser import button, menu, number, redrawing, running, settle, slider

# The second cell writes down what Python holds, by a way that does not pass through the page's view.
CELLS = [
    "import mmviz as mv\nexplorer = {}\nexplorer",
    "from mmviz.files import write_file\nexplorer.feed.observe(lambda _: write_file('held', repr(explorer.state)))",
    "print('room to scroll\\n' * 50)",
]


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    return tmp_path_factory.mktemp("gestures")


@contextmanager
def opened(call, folder=None):
    with running([CELLS[0].format(f"{call}.scroll_into_view()"), *CELLS[1:]], folder=folder) as page:
        page.locator(".jp-OutputArea-output", has_text="room to scroll").wait_for(state="attached")
        rest(page)
        yield page


def legend(page):
    page.locator(PLOT).hover()
    settle(page)
    return page.locator(f"{PLOT} .legendtext").all_text_contents()


def wheel_scrolls(page, x, y):
    top = scrolled(page)
    page.mouse.move(x, y)
    page.mouse.wheel(0, 100)
    page.wait_for_function("top => document.querySelector('.jp-WindowedPanel-outer').scrollTop > top + 98", arg=top)
    bring_back(page)


def wander(page, folder, seed, moves):
    """Random gestures, several at a time with no wait between them."""
    rng = np.random.default_rng(seed)
    sliders = [part.get_attribute("aria-label") for part in page.get_by_role("slider").all()]
    buttons = [label for label in page.locator(".mmviz-buttons button").all_text_contents() if "Upload" not in label]
    hidden = set()
    # Whether a refusal has come yet to cover the control below it is a matter of luck.
    style = page.add_style_tag(content=".mmviz-bubble { pointer-events: none }")
    for move in range(1, moves + 1):
        label, kind = str(rng.choice(sliders)), rng.choice(8, p=[0.2, 0.1, 0.15, 0.15, 0.07, 0.08, 0.17, 0.08])
        box = page.locator(PLOT).bounding_box()
        if kind == 0:
            drag(page, label, int(rng.integers(-60, 60)), steps=12)
        elif kind == 1:
            press(page, label, str(rng.choice(["ArrowLeft", "ArrowRight", "PageUp"])), int(rng.integers(1, 9)))
        elif kind == 2:
            type_in(page, label, str(rng.choice(["0.305", "1", "7", "0,4", "250", "-1"])), rng.choice(["Enter", "Tab"]))
        elif kind == 3:
            button(page, pressed := str(rng.choice(buttons))).click()
            hidden = set() if pressed == "Reset" else hidden
        elif kind == 4:
            rng.choice(page.locator(".mmviz-controls [type=checkbox]").all()).click()
        elif kind == 5:
            page.mouse.click(box["x"] + box["width"] * rng.uniform(0.6, 0.9), box["y"] + box["height"] / 3)
        elif kind == 6:
            click_legend(page, name := str(rng.choice(legend(page))))
            hidden ^= {name}
        else:
            wheel_scrolls(page, box["x"] + box["width"] * rng.random(), box["y"] + box["height"] * rng.random())
        if move % 6 == 0:
            fresh = recreated(page)
            assert (folder / "held").read_text(encoding="utf-8") == repr(fresh.state)
            assert_page_shows(page, fresh)
            off, on = hidden_lines(page)
            assert hidden & set(legend(page)) <= off <= hidden and not off & on
    style.evaluate("style => style.remove()")


class TestTheMainExplorer:
    @pytest.fixture(scope="class")
    @classmethod
    def lab(cls, folder):
        with opened("mv.explore()", folder) as page:
            yield page

    @pytest.fixture
    def page(self, lab):
        lab.set_default_timeout(30_000)
        bring_back(lab)
        button(lab, "Reset").click()
        assert code(lab) == "mv.explore()"
        rest(lab)
        return lab

    @pytest.mark.parametrize("label", ["σ", "c"])
    def test_alpha_stays_tied_under_drags_and_repeated_keys(self, page, label):
        seen = {code(page)}
        for move in [lambda: drag(page, label, 35), lambda: press(page, label, "ArrowLeft", 8)]:
            move()
            state = recreated(page).state
            assert state.tied and page.get_by_label("tie α").is_checked() and code(page) not in seen
            assert float(number(page, "α").input_value()) == pytest.approx(state.sigma**2 / state.c, rel=1e-3)
            seen.add(code(page))

    def test_every_key_press_counts(self, page):
        press(page, "round t", "ArrowRight", 30)
        press(page, "σ", "ArrowRight", 8)
        press(page, "σ", "ArrowLeft", 8)
        assert code(page) == "mv.explore(t=38)"

    def test_typed_values_are_used_exactly(self, page):
        for label, text in [("B", "1"), ("σ", "0.305"), ("δ", "0.01")]:
            type_in(page, label, text)
        assert code(page) == "mv.explore(sigma=0.305, B=1.0, delta=0.01)"
        assert not page.locator(".mmviz-explorer .mmviz-warning").count()
        type_in(page, "σ", "3")
        type_in(page, "c", "0.001", then="Tab")
        settle(page)
        assert number(page, "α").input_value() == "9000" and page.get_by_label("tie α").is_checked()
        type_in(page, "B", "5000")
        assert_page_shows(page, recreated(page))

    def test_a_bad_entry_gets_a_message_beside_it_until_the_next_success(self, page):
        type_in(page, "c", "0,4")
        message = page.get_by_role("alert").filter(has_text="is not a number")
        box, field, screen = (part.bounding_box() for part in (message, number(page, "c"), page.locator(PLOT)))
        assert 0 <= box["y"] - field["y"] < 40 and box["x"] + box["width"] <= screen["x"] + screen["width"] + 1
        assert code(page) == "mv.explore()" and number(page, "c").input_value() == "1"
        type_in(page, "c", "0.4")
        assert code(page) == "mv.explore(c=0.4)" and not message.count()

    @pytest.mark.parametrize(("label", "end"), [("Few data", "mv.explore(t=2)"), ("Reset", "mv.explore()")])
    def test_a_preset_or_reset_stops_play(self, page, label, end):
        button(page, "Play").click()
        page.wait_for_function("field => field.value > 10", arg=number(page, "round t").element_handle())
        button(page, label).click()
        page.wait_for_timeout(600)
        assert code(page) == end and button(page, "Play").is_visible()

    def test_play_stops_at_the_end_and_starts_again_from_the_beginning(self, page):
        type_in(page, "round t", "98")
        button(page, "Play").click()
        page.wait_for_function("field => field.value == 100", arg=number(page, "round t").element_handle())
        button(page, "Play").click()
        page.wait_for_function("field => field.value < 50", arg=number(page, "round t").element_handle())

    def test_play_stops_when_scrolled_out_of_sight(self, page):
        button(page, "Play").click()
        page.mouse.wheel(0, 2000)
        button(page, "Play").wait_for(state="attached")
        assert recreated(page).state.t < 100

    def test_a_finger_scrolls_taps_and_drags_a_marker_downwards(self, page):
        for part in (page.locator(".nsewdrag").last, page.locator(".legendtoggle").first, slider(page, "σ")):
            top, box = scrolled(page), part.bounding_box()
            swipe(page, (box["x"] + 0.8 * box["width"], box["y"] + box["height"] / 2), 0, -90)
            until(page, lambda top=top: scrolled(page) > top + 40)
            assert code(page) == "mv.explore()" and not hidden_lines(page)[0]
            bring_back(page)
        swipe(page, pixel(page, "2", -1.0, 0.5), 90, 0)
        assert code(page) == "mv.explore()"

        top = scrolled(page)
        star = pixel(page, "", 0.8, 0.6)
        swipe(page, star, 0, pixel(page, "", 0.8, -0.4)[1] - star[1])
        state = recreated(page).state
        assert (state.theta1, state.theta2) == pytest.approx((0.8, -0.4), abs=0.05) and scrolled(page) == top
        rest(page)
        tap(page, pixel(page, "2", -1.0, 0.5))
        until(page, lambda: "added" in code(page))
        assert len(recreated(page).state.added) == 1

    def test_ink_and_paper_turn_dark_together_as_colab_marks_its_theme(self, page):
        looks = "screen => [getComputedStyle(screen).color, getComputedStyle(screen).backgroundColor]"
        page.locator("html").evaluate("page => page.setAttribute('theme', 'dark')")
        page.wait_for_function("() => document.querySelector('.js-plotly-plot').layout.paper_bgcolor === '#111111'")
        assert page.locator(".mmviz-explorer").evaluate(looks) == ["rgb(240, 240, 240)", "rgb(17, 17, 17)"]
        page.locator("html").evaluate("page => page.removeAttribute('theme')")

    def test_the_axes_hold_still_while_the_star_is_dragged(self, page):
        page.mouse.click(*pixel(page, "2", -1.0, 1.5))
        assert recreated(page).state.added[0] == pytest.approx((8, -1.0), abs=0.03)
        rest(page)
        left_end = lambda: page.locator(PLOT).evaluate("plot => plot._fullLayout.xaxis.range[0]")  # noqa: E731
        still = left_end()
        page.mouse.move(*pixel(page, "", 0.8, 0.6))
        page.mouse.down()
        page.mouse.move(*pixel(page, "", -1.5, 1.3), steps=8)
        said(page, "is above B").wait_for()
        assert left_end() == pytest.approx(still, abs=0.15)
        page.mouse.up()
        rest(page)
        assert left_end() < still - 0.3

    def test_a_hidden_marker_cannot_be_dragged(self, page):
        click_legend(page, "θ*")
        rest(page)
        page.mouse.move(*pixel(page, "", 0.8, 0.6))
        page.mouse.down()
        page.mouse.move(*pixel(page, "", 0.2, 0.2), steps=4)
        page.mouse.up()
        assert code(page) == "mv.explore()"

    def test_the_view_is_saved_from_the_keyboard_with_its_warnings(self, page):
        button(page, "B too small").click()
        warning = recreated(page).view.warnings[0]
        page.get_by_text("Save or share this view").press("Enter")
        for label, magic in [("Save SVG", b"<svg"), ("Save PNG", b"\x89PNG")]:
            with page.expect_download() as download:
                button(page, label).press("Enter")
            saved = download.value.path().read_bytes()
            assert saved.startswith(magic) and (warning[:20].encode() in saved or "PNG" in label)

    @pytest.mark.parametrize("seed", range(2))
    def test_after_random_gestures_the_page_shows_what_python_holds(self, page, folder, seed):
        wander(page, folder, seed, 30)

    def test_a_narrow_window_has_usable_sliders_and_panels(self, page):
        page.set_viewport_size({"width": 820, "height": 768})
        page.wait_for_function("() => document.querySelector('.js-plotly-plot').layout.xaxis2.domain[0] === 0")
        assert min(track.bounding_box()["width"] for track in page.get_by_role("slider").all()) > 100
        slider(page, "σ").scroll_into_view_if_needed()
        with redrawing(page):
            drag(page, "σ", 30)


def test_keys_stay_in_a_list_and_a_track_keeps_its_ends():
    with opened("mv.explorers.Scales(t=30)") as page:
        cells = page.locator(".jp-Cell").count()
        page.get_by_label("problem", exact=True).focus()
        for key in ["x", "d", "d", "ArrowDown"]:
            page.keyboard.press(key)
        assert "Fourier" in code(page) and page.locator(".jp-Cell").count() == cells

        ends = set()
        for preset in page.locator(".mmviz-preset").all():
            preset.click()
            settle(page)
            drag(page, "B", -400)
            ends.add(recreated(page).state.B)
        assert ends == {1.0}
        button(page, "Reset").click()
        assert code(page) == "mv.explorers.Scales(t=30)"


@pytest.mark.slow
def test_random_gestures_on_an_explorer_that_simulates(tmp_path):
    with opened("mv.explorers.Race()", tmp_path) as page:
        click_legend(page, "CMM")
        for preset in page.locator(".mmviz-preset").all():  # they change which lines there are, and their order
            preset.click()
            off, on = hidden_lines(page)
            assert off <= {"CMM"} and "CMM" not in on
        button(page, "Reset").click()
        assert not hidden_lines(page)[0]
        wander(page, tmp_path, 0, 12)


@pytest.mark.slow
def test_a_solid_turns_but_lets_the_page_scroll_and_reset_turns_it_back():
    with opened("mv.explorers.Solid()") as page:
        plot = page.locator(PLOT)
        settle(page)

        def eye():
            return plot.evaluate("plot => Object.values(plot._fullLayout.scene._scene.getCamera().eye)")

        def middle():
            box = plot.bounding_box()
            return box["x"] + box["width"] / 4, box["y"] + box["height"] / 2

        first = pytest.approx(eye(), abs=1e-3)
        wheel_scrolls(page, *middle())
        assert eye() == first
        swipe(page, middle(), 60, 0)
        until(page, lambda: eye() != first)
        press(page, "round t", "ArrowRight", 1)
        assert recreated(page).state.t == 9 and eye() != first
        top = scrolled(page)
        swipe(page, middle(), 0, -90)
        until(page, lambda: scrolled(page) > top + 40)
        button(page, "Reset").click()
        until(page, lambda: eye() == first)


@pytest.mark.slow
def test_sliders_work_on_a_page_too_busy_for_anywidget_s_deadline():
    with running(["import mmviz as mv\nmv.explore()"]) as page:
        page.evaluate("""() => {
            document.querySelector(".mmviz-plot").classList.add("old");
            AbortSignal.timeout = () => ({ addEventListener: (_, expire) => expire() });
        }""")
        menu(page, "Run", "Run All Cells")
        page.locator(".mmviz-plot:not(.old) .annotation").first.wait_for()
        press(page, "σ", "ArrowRight", 1)
        assert code(page) == "mv.explore(sigma=0.32)"


@pytest.mark.slow
def test_one_run_at_a_time_plays_one_at_a_time():
    with opened("mv.explorers.Coverage(runs=1)") as page:
        button(page, "Play").click()
        watch = "field => (window.seen ??= new Set()).add(+field.value).size > 4 && [...window.seen]"
        seen = page.wait_for_function(watch, arg=number(page, "runs").element_handle()).json_value()
        assert min(np.diff(seen)) == 1
