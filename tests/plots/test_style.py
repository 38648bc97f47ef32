import itertools

import numpy as np
import pytest

import mmviz as mv
from mmviz.plots.panel import Panel
from mmviz.plots.style import DARK, STYLES, styles_for

METHODS = ["CMM", "AMM", "OFUL", "Combined", "Bernstein", "IDS", "Thompson", "Freq-TS", "Greedy", "Uniform"]


def lab(colour):
    """CIELAB, in which a distance of 2 can just be seen."""
    rgb = np.array(list(bytes.fromhex(colour[1:]))) / 255
    linear = np.where(rgb > 0.04045, ((rgb + 0.055) / 1.055) ** 2.4, rgb / 12.92)
    to_xyz = np.array([[0.4124, 0.3576, 0.1805], [0.2126, 0.7152, 0.0722], [0.0193, 0.1192, 0.9505]])
    x, y, z = np.cbrt(to_xyz @ linear / to_xyz.sum(axis=1))
    return np.array([116 * y - 16, 500 * (x - y), 200 * (y - z)])


@pytest.mark.parametrize("theme", [{}, DARK], ids=["light", "dark"])
def test_no_two_methods_have_like_colours(theme):
    colours = {name: lab(theme.get(STYLES[name].colour, STYLES[name].colour)) for name in METHODS}
    for one, other in itertools.combinations(METHODS, 2):
        assert np.linalg.norm(colours[one] - colours[other]) > 30, (one, other)


def test_every_tint_has_a_dark_form():
    panel = Panel("", "", "")
    for style in STYLES.values():
        panel.region(np.eye(2), style._replace(fill=0.18))
    assert {trace["fillcolor"] for trace in panel.traces} <= DARK.keys()


def test_a_user_s_sets_never_take_the_colour_of_the_explorer_s_other_marks():
    styles = styles_for(["CMM", "AMM", "OFUL", *"abcdefghijklm"])
    assert not {style.colour for style in styles.values()} & {STYLES[key].colour for key in ("data", "ball", "choice")}


def test_a_policy_named_after_a_method_has_its_colour():
    (line,) = mv.plot_sets({"Bernstein-UCB": mv.Ellipsoid([0, 0], np.eye(2))}).data
    assert line.line.color == STYLES["Bernstein"].colour


@pytest.mark.parametrize("names", [["mine", "AMM", "Combined", "Bernstein", "OFUL", "CMM"], [*"abcde"], [*"abcdef"]])
def test_many_sets_that_coincide_all_stay_in_sight(names):
    discs = dict.fromkeys(names, mv.Ellipsoid([0, 0], np.eye(2)))
    for figure in [mv.plot_sets(discs), mv.plot_bands(discs, np.linspace(-3, 3, 9), mv.Circle())]:
        assert [index for index, trace in enumerate(figure.data) if trace.fill] == [0]
        lines = [trace.line for trace in figure.data if trace.showlegend]
        assert len({line.color for line in lines}) == len({line.dash for line in lines}) == len(names)
        for line in lines[1:]:
            if line.dash not in ("dash", "dot"):  # plotly makes these two half gaps
                lengths = [int(length) for length in line.dash.replace("px", "").split(",")]
                assert sum(lengths[::2]) <= sum(lengths[1::2])
