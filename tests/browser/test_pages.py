"""The site's pages to read, with no Python server and no network beyond loopback."""

import inspect
import io
from urllib.parse import parse_qs, unquote, urljoin, urlsplit

import pytest
from bs4 import BeautifulSoup
from PIL import Image

import mmviz as mv
from mmviz.course.lessons import lesson_paths, notebook_paths
from tools.browser import chromium_page

PHONE = {"width": 390, "height": 844}


@pytest.fixture(scope="module")
def pages(folder):
    paths = [*folder.glob("*.html"), *folder.glob("api/*.html"), *folder.glob("explorers/*.html")]
    return {
        f"/{path.relative_to(folder).as_posix()}": BeautifulSoup(path.read_bytes(), "html.parser") for path in paths
    }


def test_every_link_leads_somewhere(folder, pages):
    assert len(pages) == len(notebook_paths()) + len(mv.explorers.__all__) + 3
    for name, page in pages.items():
        for link in [tag.get("href") or tag["src"] for tag in page.select("[href], [src]")]:
            address = urlsplit(urljoin(name, link))
            if not address.scheme:
                assert not link.startswith("/") and (folder / address.path[1:]).is_file(), (name, link)
                assert not address.fragment or pages[address.path].find(id=unquote(address.fragment)), (name, link)
                for notebook in parse_qs(address.query).get("path", []):
                    assert (folder / "live" / "files" / notebook).is_file(), (name, link)


def test_the_reference_has_arguments_and_inherited_methods(pages):
    page = pages["/api/mmviz.html"]
    for name in mv.__all__:
        thing = getattr(mv, name)
        if callable(thing) and thing is not mv.EmptySetError:
            assert all(key in page.find(id=name).h3.text for key in inspect.signature(thing).parameters), name
    assert "fit(features, rewards)" in page.find(id="CMM.fit").text and page.find(id="LinUCB.select")
    assert all(page.find(id=name) for name in ["controls.slider", "explorers.Race"]) and page.select("[id^=reference]")


def test_every_page_is_readable_on_a_phone(site):
    with chromium_page(**PHONE) as page:
        page.goto(site)
        assert "Run All" not in page.inner_text("main")
        page.get_by_role("link", name="Start with the tour").click()
        page.wait_for_url("**/00_tour.html")
        for path in notebook_paths():
            page.goto(f"{site}{path.stem}.html")
            page.wait_for_function("() => window.MathJax?.startup?.promise.then(() => true)")
            assert page.locator("mjx-container").count() > 5 and not page.locator("[data-mjx-error]").count(), path.name
            assert page.evaluate("document.documentElement.scrollWidth") <= PHONE["width"], path.name
            pictures = page.evaluate("[...document.images].filter((i) => i.naturalWidth && i.alt.length > 40).length")
            assert pictures >= 2 or path not in lesson_paths(), path.name
        page.mouse.wheel(0, 2000)
        assert page.locator("nav summary").bounding_box()["y"] < 20
        page.locator("nav summary").click()
        page.get_by_role("link", name="API reference").click()
        page.locator("#CMM").wait_for()
        assert page.evaluate("document.documentElement.scrollWidth") <= PHONE["width"]


def test_only_a_formula_that_scrolls_has_a_shadow_at_its_edge(site):
    def edge_is_white(formula):
        picture = Image.open(io.BytesIO(formula.screenshot())).convert("L")
        return picture.getpixel((picture.width - 3, 3)) > 240

    with chromium_page(**PHONE) as page:
        page.goto(f"{site}03_mixtures.html")
        page.wait_for_function("() => window.MathJax?.startup?.promise.then(() => true)")
        formulas = page.locator("mjx-container[display]:visible").all()
        formulas.sort(key=lambda formula: formula.evaluate("node => node.scrollWidth - node.clientWidth"))
        assert edge_is_white(formulas[0]) and not edge_is_white(formulas[-1])
        formulas[-1].evaluate("node => node.scrollLeft = node.scrollWidth")
        assert edge_is_white(formulas[-1])
