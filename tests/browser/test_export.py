"""Files for slides."""

import shutil
import subprocess
import sys
from importlib.resources import files

import pytest

import mmviz as mv
from mmviz.course.site.programs import copy_from_npm
from tools.browser import chromium_page, redrawing, write_notebook


@pytest.mark.parametrize(("suffix", "magic"), [("svg", b"<svg"), ("png", b"\x89PNG")])
def test_a_view_is_saved_as_a_picture(tmp_path, suffix, magic):
    mv.explore().save(tmp_path / f"view.{suffix}")
    assert (tmp_path / f"view.{suffix}").read_bytes().startswith(magic)


@pytest.mark.parametrize("name", ["t", "alpha"])
def test_a_sweep_plays_offline_and_leaves_the_explorer_as_it_was(tmp_path, name):
    explorer = mv.explore(B=1.1)
    explorer.save_sweep(name, tmp_path / "sweep.html")
    assert explorer.code() == "mv.explore(B=1.1)"
    with chromium_page() as page:
        page.goto((tmp_path / "sweep.html").as_uri())
        page.locator(".js-plotly-plot .annotation").first.wait_for()
        assert int(page.get_by_role("slider").get_attribute("max")) > 50
        with redrawing(page):
            page.get_by_role("button", name="Play").click()


@pytest.mark.skipif(not shutil.which("npm"), reason="no npm on the PATH")
def test_an_executed_notebook_exported_to_html_shows_its_figure_unfaded(tmp_path):
    # The page would fetch these three from a CDN.
    copy_from_npm("@jupyter-widgets/html-manager@1.0.14", ["dist/embed-amd.js"], tmp_path)
    copy_from_npm("requirejs@2.3.7", ["require.js"], tmp_path)
    scripts = {
        "**/embed-amd.js": tmp_path / "embed-amd.js",
        "**/require.min.js": tmp_path / "require.js",
        "**/anywidget@*/**": files("anywidget") / "nbextension/index.js",
    }
    write_notebook(tmp_path / "lesson.ipynb", ["import mmviz as mv\nmv.explore()"])
    line = [sys.executable, "-m", "nbconvert", "--execute", "--to", "html", "lesson.ipynb"]
    subprocess.run(line, cwd=tmp_path, check=True)
    with chromium_page() as page:
        for pattern, path in scripts.items():
            page.route(pattern, lambda route, _, path=path: route.fulfill(path=path))
        page.goto((tmp_path / "lesson.html").as_uri())
        page.locator(".mmviz-plot .annotation").first.wait_for()
        assert page.locator(".mmviz-plot").evaluate("plot => getComputedStyle(plot).opacity") == "1"
        assert not page.locator(".mmviz-trouble").is_visible() and page.locator(".mmviz-controls[inert]").count()
