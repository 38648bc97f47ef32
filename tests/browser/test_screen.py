"""Controls, figure, table and warnings are in view together, for every explorer and preset."""

import pytest

import mmviz as mv
from tests.browser.hands import code
from tools.browser import button, chromium_page, number, serving
from tools.screen import faults, in_a_notebook, views


def test_in_a_notebook_on_a_laptop():
    with in_a_notebook() as page:
        found = {view: faults(page) for view in views(page)}
    assert found.keys() > set(mv.explorers.__all__)
    assert not {view: faults for view, faults in found.items() if faults}


@pytest.mark.slow
def test_in_the_lecture_app_as_its_window_changes(tmp_path):
    with serving("app", cwd=tmp_path) as address, chromium_page(1280, 720) as page:
        page.goto(address)
        button(page, "Play").click()
        page.wait_for_function("field => field.value > 9", arg=number(page, "round t").element_handle())
        for index in (1, 0):
            page.locator(".mmviz-menu select").select_option(index=index)
            page.locator(".mmviz-share code", has_text="explorers." if index else "explore(").wait_for(state="attached")
        stopped = code(page)
        page.wait_for_timeout(600)
        assert code(page) == stopped

        found = {}
        for view in views(page):
            for width, height in [(1280, 720), (1920, 1080)]:
                page.set_viewport_size({"width": width, "height": height})
                found[view, height] = faults(page)
                plot = page.locator(".mmviz-plot .main-svg").first.bounding_box()
                assert plot["width"] > 0.95 * width and plot["height"] > 0.45 * height, view
    assert not {view: faults for view, faults in found.items() if faults}
