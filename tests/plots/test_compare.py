import numpy as np
import pandas as pd
import pytest

import mmviz as mv
from mmviz.bandits import example
from mmviz.lessons.lineup import lineup

ACTIONS, FEATURES, REWARDS = example.rounds(70)
CMM = mv.CMM(0.3, 1.2, 0.05)
REGION = CMM.fit(FEATURES, REWARDS)


class Diamond:
    """The unit ball of the 1-norm, with nothing but `ucb`."""

    def ucb(self, queries):
        return abs(queries).max(axis=1)


def trace(figure, name):
    """The one that has the legend entry."""
    (found,) = (trace for trace in figure.data if trace.name == name and trace.showlegend)
    return found


def test_sets_are_drawn_on_their_boundaries():
    figure = mv.plot_sets(
        {"ellipse": mv.Ellipsoid([1, 2, 3], np.diag([1, 4, 9])), "mine": Diamond()}, [7, 8, 9], (2, 0)
    )
    ellipse, diamond, star = (trace(figure, name) for name in ("ellipse", "mine", "θ*"))
    assert 9 * (ellipse.x - 3) ** 2 + (ellipse.y - 1) ** 2 == pytest.approx(1)
    assert abs(diamond.x) + abs(diamond.y) == pytest.approx(1, abs=0.02)
    assert (star.x[0], star.y[0]) == (9, 7)
    assert "Projection from d = 3" in figure.to_json()


def test_bands_are_the_bounds_in_order_of_the_actions():
    figure = mv.plot_bands({"CMM": REGION, "mine": Diamond()}, ACTIONS, example.phi, example.THETA)
    queries = example.phi(np.sort(ACTIONS))
    assert trace(figure, "CMM").y.reshape(2, -1)[:, :-1] == pytest.approx(np.array(REGION.interval(queries)))
    assert trace(figure, "mine").y[:70] == pytest.approx(-abs(queries).max(axis=1))
    assert trace(figure, "truth").y == pytest.approx(queries @ example.THETA)


def test_a_kernel_s_band_needs_no_feature_map():
    region = mv.CMM(0.3, 3, 0.05, kernel=mv.RBF()).fit(ACTIONS[:, None], REWARDS)
    figure = mv.plot_bands({"k": region}, [0, 1], observed=(ACTIONS, REWARDS))
    assert trace(figure, "k").y[:2] == pytest.approx(region.lcb([[0], [1]]))
    assert np.array_equal(trace(figure, "observations").y, REWARDS)


def test_an_empty_set_is_named_in_the_figure():
    sets = {"small B": mv.CMM(0.3, 0.1, 0.05).fit(FEATURES, REWARDS)}
    for size in (None, "column"):
        for figure in (mv.plot_sets(sets, size=size), mv.plot_bands(sets, ACTIONS, example.phi, size=size)):
            assert "small B is empty" in figure.to_json()


def test_names_stay_text():
    name = "<a href='x'>$b$"
    named = CMM.fit(pd.DataFrame(FEATURES, columns=[name, "y"]), REWARDS)
    for figure in (
        mv.plot_sets({name: named}),
        mv.plot_bands({name: REGION}, ACTIONS, example.phi),
    ):
        assert "<a " not in str(figure.to_dict()) and "$b" not in str(figure.to_dict())


def test_no_two_names_look_alike():
    names = [*lineup(0.3, 1.2, 0.05, 1), "CMM-UCB", *(f"mine {i}" for i in range(12))]
    figure = mv.plot_sets(dict.fromkeys(names, REGION))
    assert len({(trace.line.color, trace.line.dash) for trace in figure.data}) == len(names)


def test_a_long_title_is_wrapped_on_screen():
    empty = mv.CMM(0.3, 0.1, 0.05).fit(FEATURES, REWARDS)
    layout = mv.plot_sets({f"the method with a long name, number {i}": empty for i in range(4)}).layout
    lines = layout.annotations[0].text.split("<br>")
    assert len(lines) == 3 and layout.margin.t > 3 * 20


TABLE = pd.DataFrame(FEATURES, columns=["a", "b"])


@pytest.mark.parametrize(
    ("draw", "message"),
    [
        (lambda: mv.plot_sets(REGION), "must be a dict"),
        (lambda: mv.plot_sets({}), "at least one"),
        (lambda: mv.plot_sets({"CMM": CMM}), "must have ucb"),
        (lambda: mv.plot_sets({"a": REGION}, [1, 2, 3]), "theta"),
        (lambda: mv.plot_sets({"a": REGION}, axes=(0, 2)), "axes"),
        (lambda: mv.plot_sets({"a": REGION}, size="A4"), "size"),
        (lambda: mv.plot_sets({"a": REGION, "b": mv.Ellipsoid([0, 0, 0], np.eye(3))}), "has d = 3"),
        (lambda: mv.plot_sets({"a": CMM.fit(TABLE, REWARDS), "b": CMM.fit(TABLE[["b", "a"]], REWARDS)}), "order"),
        (lambda: mv.plot_bands({"a": REGION}, ACTIONS), "has d = 2"),
    ],
)
def test_bad_requests_are_refused(draw, message):
    with pytest.raises((TypeError, ValueError), match=message):
        draw()


def test_default_column_labels_stand_beside_names():
    sets = {"a": CMM.fit(pd.DataFrame(FEATURES), REWARDS), "b": CMM.fit(TABLE, REWARDS)}
    assert mv.plot_sets(sets).layout.yaxis.title.text == "θ<sub>b</sub>"


def test_a_column_grows_rather_than_cut_off_its_legend():
    few, many = ({f"method number {i}": REGION for i in range(count)} for count in (3, 20))
    assert [mv.plot_sets(few, size="column").layout[side] for side in ("width", "height")] == [324, 240]
    assert mv.plot_sets(many, size="column").layout.height >= 2 * 10 * 19  # twice ten lines of legend
    with pytest.raises(ValueError, match="taller"):
        mv.plot_sets(many, size=(324, 240))


@pytest.mark.parametrize("count", [6, 12])
def test_a_column_keeps_its_room_for_the_plot(count):
    figure = mv.plot_sets({f"a policy's name, no. {i}": REGION for i in range(count)}, size="column")
    assert figure.layout.height - 19 * count >= 240 - 2 * 19  # each name takes a line of the legend


def test_a_slide_is_a_page_enlarged():
    page, slide = (mv.plot_sets({"OFUL": REGION}, [1, 1], size=size) for size in ("page", (1296, 720)))
    for part in (lambda f: f.layout.legend.font.size, lambda f: f.data[0].line.width, lambda f: f.data[1].marker.size):
        assert part(slide) == pytest.approx(2 * part(page))
    assert (slide.layout.yaxis.title.font.size, slide.data[0].line.dash) == (24, "3px,4px")
    assert mv.plot_sets({"OFUL": REGION}, size=(400, 600)).layout.yaxis.title.font.size == 12
