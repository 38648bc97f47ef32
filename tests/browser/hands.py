"""What a person does to an explorer, and what she then sees."""

import re
import time

import numpy as np
import pytest

import mmviz as mv
from tools.browser import PATIENCE, menu, number, settle, slider

PLOT = ".mmviz-explorer .js-plotly-plot"


def until(page, condition):
    """Wait for a function of no arguments to come true."""
    deadline = time.monotonic() + PATIENCE / 1000
    while not condition():
        assert time.monotonic() < deadline
        page.wait_for_timeout(50)


def rest(page):
    """`settle`, and wait out the pause after which the axes are fitted. Then nothing moves by itself."""
    settle(page)
    page.locator(f"{PLOT}:not(.mmviz-unfitted, [aria-busy=true])").first.wait_for()


def said(page, text):
    """Part of the live readout. The hidden picture for the saved notebook has the same words, but a second later."""
    return page.locator(".mmviz-explorer .mmviz-readout").get_by_text(text)


def save(page, path, showing):
    """Save the notebook once its picture is `showing` that text. A later picture would leave it unsaved."""
    page.locator(".mmviz-still", has_text=showing).wait_for(state="attached")
    with page.expect_response(lambda answer: answer.request.method == "PUT" and f"contents/{path.name}" in answer.url):
        menu(page, "File", "Save Notebook")
    until(page, lambda: showing.encode() in path.read_bytes())


def drag(page, label, pixels, steps=25):
    """From the slider's thumb."""
    track = slider(page, label)
    box, share = track.bounding_box(), track.evaluate("range => (range.value - range.min) / (range.max - range.min)")
    x, y = box["x"] + 8 + share * (box["width"] - 16), box["y"] + box["height"] / 2
    page.mouse.move(x, y)
    page.mouse.down()
    page.mouse.move(max(1, min(x + pixels, page.viewport_size["width"] - 2)), y, steps=steps)
    page.mouse.up()


def press(page, label, key, times):
    slider(page, label).focus()
    for _ in range(times):
        page.keyboard.down(key)  # held down, so each one after the first is a repeat
    page.keyboard.up(key)


def type_in(page, label, text, then="Enter"):
    number(page, label).click()
    page.keyboard.press("Control+a")
    page.keyboard.type(text)
    page.keyboard.press(then)


def click_legend(page, name):
    entry = page.locator(f"{PLOT} .legend .traces").filter(has_text=re.compile(f"^{re.escape(name)}$"))
    entry.locator(".legendtoggle").click()


def hidden_lines(page):
    """The names of the traces that are switched off, and those that are on."""
    settle(page)
    traces = page.locator(PLOT).first.evaluate("plot => plot._fullData.map((t) => [t.legendgroup, t.visible])")
    return tuple({name for name, visible in traces if visible == state} for state in ("legendonly", True))


def swipe(page, start, across, down):
    """One finger, by way of Chromium's own handling of touch."""
    session = page.context.new_cdp_session(page)
    for step in range(11):
        point = {"x": start[0] + across * step / 10, "y": start[1] + down * step / 10}
        session.send(
            "Input.dispatchTouchEvent", {"type": "touchMove" if step else "touchStart", "touchPoints": [point]}
        )
    page.wait_for_timeout(150)  # or the page would glide on
    session.send("Input.dispatchTouchEvent", {"type": "touchEnd", "touchPoints": []})


def tap(page, place):
    """Without waiting on the page in between, which on a slow machine would make it a long press."""
    gesture = {"x": place[0], "y": place[1], "duration": 0, "gestureSourceType": "touch"}
    page.context.new_cdp_session(page).send("Input.synthesizeTapGesture", gesture)


def scrolled(page):
    return page.locator(".jp-WindowedPanel-outer").evaluate("window => window.scrollTop")


def bring_back(page):
    page.locator(".mmviz-explorer").evaluate("screen => screen.scrollIntoView({ block: 'nearest' })")


def pixel(page, axes, x, y):
    return page.locator(PLOT).first.evaluate(
        """(plot, [n, x, y]) => {
            const box = plot.getBoundingClientRect(), {["xaxis" + n]: xa, ["yaxis" + n]: ya} = plot._fullLayout;
            return [box.left + xa._offset + xa.d2p(x), box.top + ya._offset + ya.d2p(y)];
        }""",
        [axes, x, y],
    )


def code(page):
    """The line of Python for the view, once every gesture has been answered."""
    settle(page)
    return page.locator(".mmviz-explorer .mmviz-share code").first.text_content()


def assert_page_shows(page, explorer):
    """Every control, the readout and every point of the figure are those of `explorer`."""
    for control in [control for control in explorer.controls.values() if control.kind]:
        if control.kind == "slider":
            tolerance = 1e-3 if control.formula else 1e-14
            assert float(number(page, control.description).input_value()) == pytest.approx(control.value, rel=tolerance)
            thumb = float(slider(page, control.description).input_value())
            assert thumb == pytest.approx(control.position(control.value), abs=1e-6)
        elif control.kind == "switch":
            assert page.get_by_role("checkbox", name=control.description).is_checked() == control.value
        else:
            index = page.get_by_label(control.description, exact=True).evaluate("list => list.selectedIndex")
            assert control.options[index] == control.value
    same_readout = "(shown, html) => shown.innerHTML === Object.assign(shown.cloneNode(), {innerHTML: html}).innerHTML"
    assert page.locator(".mmviz-readout").first.evaluate(same_readout, explorer.view.readout())

    page.locator(PLOT).first.hover()  # which brings plotly's own copy of the points up to date
    settle(page)
    drawn = page.locator(PLOT).first.evaluate("plot => plot.data.map(({ x, y }) => [[...x], [...y]])")
    for points, trace in zip(drawn, explorer.view.scene.spec()["data"], strict=True):
        if "z" in trace:  # the order of a solid's points depends on the signs of eigenvectors, which are arbitrary
            extents = np.nanmax(points, axis=1), np.nanmax([trace["x"], trace["y"]], axis=1)
            assert extents[0] == pytest.approx(extents[1], abs=1e-3)
            continue
        assert points[0] + points[1] == pytest.approx([*trace["x"], *trace["y"]], rel=1e-6, abs=1e-6, nan_ok=True)


def recreated(page):
    return eval(code(page), {"mv": mv})
