"""A short run of gestures in stock Firefox and in WebKitGTK, which has Safari's engine. Playwright drives neither."""

import os
import shutil
import subprocess
import time
from pathlib import Path

import numpy as np
import pytest

import mmviz as mv
from tools.browser import PATIENCE, free_port, serving, write_notebook

FIREFOX = shutil.which("firefox-esr") or shutil.which("firefox")
WEBKIT_DRIVER, XVFB = shutil.which("WebKitWebDriver"), shutil.which("Xvfb")
ENTER, LEFT = "\ue007", "\ue012"  # WebDriver's codes for these keys


@pytest.fixture
def firefox(tmp_path):
    """The browser, how to open an address in it, and how to perform WebDriver's actions."""
    if FIREFOX is None:
        pytest.skip("no Firefox on the PATH")
    from marionette_driver.marionette import Marionette

    offline = {"network.dns.disabled": True}
    browser = Marionette(bin=FIREFOX, port=free_port(), headless=True, prefs=offline, gecko_log=str(tmp_path / "log"))
    browser.start_session()
    browser.timeout.implicit = PATIENCE / 1000
    yield browser, browser.navigate, lambda source: browser.actions.perform([source])
    browser.cleanup()


@pytest.fixture
def webkit():
    if WEBKIT_DRIVER is None or XVFB is None:
        pytest.skip("no WebKitWebDriver or Xvfb on the PATH")
    from selenium import webdriver

    with subprocess.Popen([XVFB, "-displayfd", "1", "-screen", "0", "1400x900x24"], stdout=subprocess.PIPE) as display:
        try:
            options = webdriver.WebKitGTKOptions()
            options.binary_location = str(next(Path("/usr/lib").glob("*/webkit2gtk-*/MiniBrowser")))
            options.add_argument("--automation")
            screen = os.environ | {"DISPLAY": f":{int(display.stdout.readline())}"}
            with webdriver.WebKitGTK(options, webdriver.WebKitGTKService(WEBKIT_DRIVER, env=screen)) as browser:
                browser.implicitly_wait(PATIENCE / 1000)
                yield browser, browser.get, lambda source: browser.execute("actions", {"actions": [source]})
        finally:
            display.terminate()


@pytest.mark.parametrize("engine", ["firefox", "webkit"])
def test_drags_keys_and_typed_values(engine, request, tmp_path, site):
    browser, go_to, perform = request.getfixturevalue(engine)
    browser.set_window_rect(width=1366, height=860)

    def find(selector):
        return browser.find_element("xpath" if selector.startswith("//") else "css selector", selector)

    def wait_for(script):
        deadline = time.monotonic() + PATIENCE / 1000
        while not (result := browser.execute_script(f"return {script}")):
            assert time.monotonic() < deadline, script
            time.sleep(0.05)
        return result

    def click(selector, drag=0):
        box = find(selector).rect
        place = {"type": "pointerMove", "x": int(box["x"] + box["width"] / 2), "y": int(box["y"] + box["height"] / 2)}
        moves = [place | {"x": place["x"] + drag, "duration": 300}] if drag else []
        steps = [place, {"type": "pointerDown", "button": 0}, *moves, {"type": "pointerUp", "button": 0}]
        perform({"type": "pointer", "id": "mouse", "parameters": {"pointerType": "mouse"}, "actions": steps})

    def press(keys):
        steps = [{"type": kind, "value": key} for key in keys for kind in ("keyDown", "keyUp")]
        perform({"type": "key", "id": "keys", "actions": steps})

    def state():
        wait_for("!document.querySelector('[aria-busy=true]')")
        return eval(find(".mmviz-share code").get_property("textContent"), {"mv": mv}).state

    write_notebook(tmp_path / "00_tour.ipynb", ["import mmviz as mv\nmv.explore().scroll_into_view()"])
    with serving("--dir", tmp_path, cwd=tmp_path) as address:
        go_to(address)
        find("//*[contains(text(), '| Idle')]")
        wait_for("!document.querySelector('#jupyterlab-splash')")
        for label in ("Run", "Run All Cells"):
            click(f"//div[contains(@class, '-itemLabel')][.='{label}']")
        find(".js-plotly-plot .annotation")
        find(".mmviz-still img")

        click("[type=text][aria-label='round t']")  # which selects the 8
        press("2" + ENTER)
        assert state().t == 2

        rng = np.random.default_rng(0)
        for label, name in [("σ", "sigma"), ("c", "c"), ("B", "B")]:
            before, typed = state(), round(rng.uniform(1, 3), 4)
            click(f"[type=range][aria-label={label}]", drag=30)
            dragged = state()
            press(LEFT * 8)
            stepped = state()
            click(f"[type=text][aria-label={label}]")
            press(str(typed) + ENTER)
            after = state()
            assert vars(before)[name] < vars(dragged)[name] > vars(stepped)[name] and vars(after)[name] == typed
            assert dragged.tied and stepped.tied and after.tied
            alpha = float(find("[type=text][aria-label=α]").get_property("value"))
            assert alpha == pytest.approx(after.sigma**2 / after.c, rel=1e-3)

        for label in ("Play", "Few data"):
            click(f"//button[.='{label}']")
        assert state().t == 2 and find(".mmviz-play").text == "Play"
        assert f"{mv.explore(t=2).view.table[0]['area']:.3g}" in find(".mmviz-readout table").text
        assert find(".mmviz-explorer").rect["height"] <= max(520, wait_for("innerHeight") - 176)

        click(".legendtoggle")
        wait_for("document.querySelector('.legend .traces').style.opacity < 1")
        click(".x2y2 > .nsewdrag")
        assert len(state().added) == 1

    go_to(f"{site}explorers/ThreeSets.html#B=2&t=20")
    find(".live-figure[data-state=live]")
    click("[type=range][aria-label=σ]", drag=30)
    click("[type=text][aria-label=c]")
    press("2" + ENTER)
    on_site = state()
    assert (on_site.B, on_site.t, on_site.c) == (2, 20, 2) and on_site.sigma > 0.3
    assert f"{mv.explore(**vars(on_site)).view.table[0]['area']:.3g}" in find(".mmviz-readout table").text
