"""The Python side of the site's live figures: links to a view, and explorers with no Jupyter around them."""

import json
import os
import subprocess
import sys

import pytest

import mmviz as mv
from mmviz.course.site.figures.links import MOST_CHARACTERS, link_to, show_link
from tests.gestures import gesture

# Links that release 0.4.0 made, and the views that they must open for ever. Add to these, and never edit them.
STORED = {
    "ThreeSets#sigma=0.5&B=2.0&delta=0.01&c=1.0&alpha=0.3&tied=false&added=%5B%5B8,-1.5%5D%5D&t=9&action=-1.5"
    "&theta1=0.8&theta2=0.6&zoom=true&repeated=false&seed=3": "mv.explore(sigma=0.5, B=2.0, delta=0.01, alpha=0.3, "
    "added=((8, -1.5),), t=9, action=-1.5, zoom=True, seed=3)",
    "Tuning#dataset=maternal&method=IDS&rival=Random+search&paired=false&t=50": "mv.explorers.Tuning("
    "dataset='maternal', method='IDS', rival='Random search', paired=False, t=50)",
}
PAGES_OF_0_4_0 = """Adaptive Advantage Ascent Assumptions Bands Clicks Coverage Duality Duel Ellipsoids Kernels
Martingale Mixing MonteCarlo Parts Peeking Race RadiusTerms SafeDose Scales Solid Stopping Textbook ThreeSets Tuning
Widths"""  # tests/browser/test_figures.py checks the one page that is not named after a class


@pytest.mark.parametrize(("address", "call"), STORED.items())
def test_a_stored_link_opens_its_view(address, call):
    name, link = address.split("#")
    explorer = getattr(mv.explorers, name)()
    show_link(explorer, link)
    assert explorer.state == eval(call).state


def test_no_explorer_loses_its_page():
    assert set(PAGES_OF_0_4_0.split()) <= set(mv.explorers.__all__)


@pytest.mark.parametrize("name", mv.explorers.__all__)
def test_a_link_reopens_the_view_after_a_preset_and_a_click(name):
    explorer, other = getattr(mv.explorers, name)(), getattr(mv.explorers, name)()
    gesture(explorer, "press", list(explorer.presets)[-1])
    for panel in explorer.view.scene.spec()["layout"]["meta"]["clickable"]:
        gesture(explorer, "click", target=panel, x=0.5, y=0.5)
    show_link(other, link_to(explorer))
    assert other.state == explorer.state and other.feed.frame == explorer.feed.frame


@pytest.mark.parametrize(
    ("link", "cause"),
    [
        ("B=3&sigma=-1", "sigma"),
        ("sigma=NaN", "sigma"),
        ("sigma=", "not a value"),
        ("sigma=__import__('os')", "not a value"),
        ("sigma=%22big%22", "sigma"),
        ("t=101", "between 0 and 100"),
        ("t=2&t=3", "twice"),
        ("zoom=1", "True or False"),
        ("seed=-1", "seed"),
        ("added=3", "pairs"),
        ("added=[[1,2,3]]", "pairs"),
        ("added=[[0.5,1]]", "round"),
        ("added=" + "[" * 3000, "not a value"),
        ("features=[[1]]", "no control"),
        ("<b>bold</b>", "no control"),
        ("B=2&" + "x" * MOST_CHARACTERS, "longer than 8,000"),
    ],
    ids=lambda text: text[:24],
)
def test_a_bad_link_gives_its_cause_and_the_opening_view(link, cause):
    explorer = mv.explore()
    opening = explorer.feed.frame
    explorer.set(B=5.0)
    with pytest.raises(ValueError, match=cause):
        show_link(explorer, link)
    assert explorer.code() == "mv.explore()" and explorer.feed.frame == opening and explorer.error is None


def test_values_that_are_allowed_but_cannot_be_drawn_give_the_opening_view():
    class Inverse(mv.Explorer):
        def make_controls(self):
            return {"x": mv.controls.slider("x", 1, 0, 2)}

        def draw(self, state):
            return mv.plot_sets({"disc": mv.Ellipsoid([0, 0], [[1 / state.x, 0], [0, 1]])})

    explorer = Inverse()
    with pytest.raises(ValueError, match="division"):
        show_link(explorer, "x=0")
    assert explorer.state.x == 1 and explorer.error is None


WITHOUT_JUPYTER = """
import json, sys
sys.modules.update(dict.fromkeys(["IPython", "anywidget", "ipywidgets", "pandas", "plotly", "scipy", "tqdm"]))
from mmviz.course.site.figures.host import Host

host = Host("import mmviz as mv\\nmv.explore(t=5).scroll_into_view()", "B=0", lambda text, numbers: print(text))
host.receive(json.dumps({"gesture": {"kind": "type", "name": "B", "value": "2", "serial": "first"}}))
"""


def test_with_no_jupyter_a_gesture_gets_one_answer_that_is_the_notebook_s():
    environment = os.environ | {"MMVIZ_CANVAS": "mmviz.course.site.figures.canvas:PageCanvas"}
    printed = subprocess.check_output([sys.executable, "-c", WITHOUT_JUPYTER], env=environment)
    notice, opening, answer = map(json.loads, printed.splitlines())
    assert "link could not be used: B must be" in notice["notice"]
    assert opening["changes"]["panel"]["code"] == "mv.explore(t=5)"
    assert answer["changes"]["answered"] == "first" and "B=2.0&" in answer["changes"]["panel"]["link"]
    assert answer["changes"]["frame"]["readout"] == mv.explore(t=5, B=2).view.readout()
