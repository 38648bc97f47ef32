"""The pages to read: the front page, the lessons by nbconvert, a page for each explorer, and the API reference."""

import re
from pathlib import Path
from typing import Any

import nbformat
from jinja2 import Environment, PackageLoader
from nbconvert import HTMLExporter
from pygments.formatters import HtmlFormatter

from mmviz.course.gallery import menu
from mmviz.course.lessons import Cell, Notebook, as_text, source
from mmviz.course.site import reference
from mmviz.course.site.figures import bundle
from mmviz.course.site.figures.markup import Figure, figure_in
from mmviz.course.site.programs import NPM, copy_from_npm
from mmviz.files import write_file

MATHJAX = "mathjax@3.2.2"
MATHJAX_FILE = "es5/tex-svg-full.js"
TEMPLATES = Environment(loader=PackageLoader("mmviz.course.site"), autoescape=True)


def build(lessons: dict[str, Notebook], folder: Path) -> None:
    """Write every page into `folder`. The `lessons` are listed by their names, without the ending."""
    if NPM:
        copy_from_npm(MATHJAX, [MATHJAX_FILE], folder)
    exporter = HTMLExporter(
        template_name="basic",
        exclude_input_prompt=True,
        exclude_output_prompt=True,
        exclude_anchor_links=True,
        optimistic_validation=True,
    )
    pages = [_page(stem, notebook, exporter) for stem, notebook in lessons.items()]
    shared = {
        "pages": pages,
        "mathjax": Path(MATHJAX_FILE).name if NPM else f"https://cdn.jsdelivr.net/npm/{MATHJAX}/{MATHJAX_FILE}",
        "code_style": HtmlFormatter().get_style_defs(".highlight"),
    }
    edition = bundle.edition()

    def render(name: str, template: str, **values: Any) -> None:
        root = "../" * name.count("/")
        values |= {"root": root, "figure_settings": bundle.addresses(root, edition)}
        write_file(folder / name, TEMPLATES.get_template(template).render(shared | values))

    for page in pages:
        render(f"{page['stem']}.html", "lesson.html", this=page)
    own_pages = _own_pages(pages)
    titles = {figure.page: title for title, figure in own_pages.items()}
    for figure in own_pages.values():
        render(f"explorers/{figure.page}.html", "explorer.html", figure=figure, titles=titles)
    render("index.html", "index.html")
    render("api/mmviz.html", "reference.html", topics=reference.topics())


def _page(stem: str, notebook: Notebook, exporter: HTMLExporter) -> dict[str, Any]:
    """What the templates know of a notebook. Its first cell says whether it is on the core path, or optional."""
    cells = [cell for cell in notebook["cells"] if "live-only" not in cell["metadata"].get("tags", ())]
    figures = [figure_in(cell, stem) for cell in cells]
    cells = [_made_live(cell, figure) if figure else cell for cell, figure in zip(cells, figures, strict=True)]
    body, _ = exporter.from_notebook_node(nbformat.reads(as_text(notebook | {"cells": cells}), 4))
    body = re.sub(r'href="(\w+)\.ipynb', r'href="\1.html', body)
    body = re.sub(r"<(pre|table)\b", r'<\1 tabindex="0"', body)  # so that a keyboard can scroll a wide one
    opening = source(cells[0])
    minutes = re.search(r"\*\*Core path:\*\* (\d+)", opening) or re.search(r"(\d+)\s+minutes", opening)
    return {
        "stem": stem,
        "title": opening.splitlines()[0].lstrip("# "),
        "core": "**Core path:**" in opening,
        "optional": "**Optional lesson.**" in opening,
        "minutes": minutes and int(minutes[1]),
        "has_code": any(cell["cell_type"] == "code" for cell in cells),
        "figures": [figure for figure in figures if figure],
        "body": body,
    }


def _made_live(cell: Cell, figure: Figure) -> Cell:
    """The cell with the elements of a live figure in place of its last output, which is the picture."""
    html = TEMPLATES.get_template("figure.html").module.live_figure(figure)  # type: ignore[attr-defined]
    output = {"output_type": "display_data", "data": {"text/html": str(html)}, "metadata": {}}
    return cell | {"outputs": [*cell["outputs"][:-1], output]}


def _own_pages(pages: list[dict[str, Any]]) -> dict[str, Figure]:
    """The figure on each explorer's own page, by the page's title, in the course's order.

    It opens with the explorer's defaults, and until then shows its first picture in the course.
    """
    titles = {explorer.__name__: title for title, explorer in menu().items()}
    found: dict[str, Figure] = {}
    for page in pages:
        for figure in page["figures"]:
            if figure.page == figure.explorer:
                with_defaults = figure._replace(code=f"import mmviz as mv\nmv.explorers.{figure.explorer}()")
                found.setdefault(titles[figure.explorer], with_defaults)
            else:
                found.setdefault(page["title"].replace(". ", " · ", 1), figure)
    return found
