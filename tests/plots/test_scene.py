import numpy as np
import plotly.express as px
import plotly.graph_objects as go
import pytest

import mmviz as mv
from mmviz.plots.panel import Panel
from mmviz.plots.scene import Scene
from mmviz.plots.style import BLUE, INK, Style
from mmviz.widgets.view import as_view

SETS = {"CMM": mv.Ellipsoid([0, 0], np.eye(2)), "mine": mv.Ellipsoid([0, 0], 4 * np.eye(2))}
ACTIONS = np.linspace(-3, 3, 9)


def test_a_legend_entry_hides_the_lines_of_its_style_in_every_panel():
    blue = Style(BLUE, width=3, fill=0.4)
    left = Panel("", "", "").band([0, 1], [0, 0], [1, 1], blue._replace(width=0), "mixture")
    left.line([0, 1], [0, 1], "truth", "truth")
    right = Panel("", "", "").line([0, 1], [0, 1], blue).line([0, 1], [0, 1], Style(INK)).upright(0, "guide")
    traces = Scene(left, right, alt="").figure().data
    assert [trace.legendgroup for trace in traces] == ["mixture", "truth", "mixture", "", ""]
    assert [trace.showlegend for trace in traces] == [True, True, False, False, False]


def test_a_banner_is_wrapped_whole_for_a_narrow_page():
    scene = Scene(Panel("", "", ""), alt="")
    scene.banner = "The data contradict σ, B or the model. Do not trust these bounds."
    changes = {tuple(path): value for path, value in scene.stacked()["changes"]}
    lines = changes["annotations", 1, "text"].removeprefix("<b>").removesuffix("</b>").split("<br>")
    assert " ".join(lines) == scene.banner and len(lines) == 3
    assert changes["margin", "t"] > scene.spec()["layout"]["margin"]["t"]


@pytest.mark.parametrize("wrapped", [tuple, list, mv.View])
def test_two_figures_keep_their_axes_under_one_legend(wrapped):
    bands, sets = mv.plot_bands(SETS, ACTIONS, mv.Circle()), mv.plot_sets(SETS, [0.1, 0.2])
    scene = as_view(wrapped((bands, sets))).scene
    figure = scene.figure()
    layout = figure.layout
    assert [trace.name for trace in figure.data if trace.showlegend] == ["CMM", "mine", "θ*"]
    assert [trace.xaxis for trace in figure.data] == ["x"] * len(bands.data) + ["x2"] * len(sets.data)
    assert (layout.xaxis.title.text, layout.xaxis2.title.text) == ("action a", "θ<sub>1</sub>")
    assert (layout.yaxis.scaleanchor, layout.yaxis2.scaleanchor) == (None, "x2")
    assert layout.xaxis.domain[1] < layout.xaxis2.domain[0] and layout.yaxis2.range == sets.layout.yaxis.range
    stacked = {tuple(path): value for path, value in scene.stacked()["changes"]}
    assert stacked["xaxis2", "domain"] == [0, 1] and stacked["yaxis2", "domain"][1] < stacked["yaxis", "domain"][0]


def test_a_plain_figure_takes_its_title_and_marks_to_its_own_panel():
    plain = px.scatter(x=[1, 2], y=[1, 9], color=[0.0, 1.0], title="Mine", log_y=True).add_hline(3)
    plain.add_annotation(x=1, y=1, text="point").add_annotation(x=0, y=1, xref="paper", yref="paper", text="corner")
    figure = as_view([px.imshow(np.eye(2)), plain]).scene.figure()
    notes = {note.text: (note.xref, note.yref) for note in figure.layout.annotations}
    assert notes["point"] == ("x2", "y2") and notes["corner"] == ("x2 domain", "y2 domain") and "<b>Mine</b>" in notes
    assert (figure.layout.shapes[0].xref, figure.layout.shapes[0].yref) == ("x2 domain", "y2")
    assert (figure.layout.yaxis.type, figure.layout.yaxis2.type) == (None, "log")
    assert (figure.data[0].coloraxis, figure.data[1].marker.coloraxis) == ("coloraxis", "coloraxis2")


def test_a_name_in_two_colours_is_listed_in_both():
    figure = as_view([mv.plot_sets(SETS), mv.plot_sets({"mine": SETS["mine"]})]).scene.figure()
    assert [trace.name for trace in figure.data if trace.showlegend] == ["CMM", "mine", "mine"]


def test_what_cannot_stand_side_by_side_is_refused():
    flat = mv.plot_sets(SETS)
    for other in [go.Figure(go.Surface(z=np.eye(2))), go.Figure(go.Scatter(y=[1], yaxis="y2"))]:
        with pytest.raises(ValueError, match="one x axis and one y axis"):
            as_view([flat, other])
    with pytest.raises(TypeError, match="must be a plotly figure"):
        as_view((flat, [{"area": 1}]))
    with pytest.raises(TypeError, match="two figures go in one list"):
        as_view(mv.View(flat, flat))
