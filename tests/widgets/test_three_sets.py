from types import SimpleNamespace

import numpy as np
import pandas as pd
import pytest

import mmviz as mv
from mmviz.bandits import example
from tests.gestures import gesture


def trace(explorer, name):
    return [trace for trace in explorer.figure().data if trace.name == name][-1]


def test_the_picture_and_the_readout_are_the_library_s_numbers():
    explorer = mv.explore(B=1.1, t=12)
    region = mv.CMM(0.3, 1.1, 0.05, c=1).fit(*example.rounds(12)[1:])
    queries = example.phi(example.ACTIONS)
    band = next(t for t in explorer.figure().data if t.name == "CMM" and t.xaxis == "x2")
    assert band.y[: len(queries)] == pytest.approx(region.ucb(queries))
    expected = {"area": region.area(), "mean width": region.width(queries).mean()}
    assert {key: explorer.view.table[0][key] for key in expected} == pytest.approx(expected)


def test_assumptions_do_not_redraw_the_data_and_new_noise_does():
    explorer = mv.explore()
    before = trace(explorer, "observations").y
    explorer.set(sigma=1.0, B=3.0, delta=0.2, c=5.0, alpha=2.0)
    assert np.array_equal(trace(explorer, "observations").y, before)
    explorer.reseed()
    assert not np.any(trace(explorer, "observations").y == before)


def test_alpha_follows_until_it_is_moved_and_can_be_tied_again():
    explorer = mv.explore()
    controls = explorer.controls
    controls["sigma"].value, controls["c"].value = 3.0, 0.001
    assert controls["alpha"].value == pytest.approx(9000) and not explorer.view.warnings
    controls["alpha"].value, controls["c"].value = 0.5, 2.0
    assert controls["alpha"].value == 0.5 and "AMM need not beat OFUL" in explorer.view.readout()
    controls["tied"].value = True
    assert controls["alpha"].value == 4.5


def test_a_click_adds_one_observation_and_keeps_the_rest():
    explorer = mv.explore()
    before = trace(explorer, "observations")
    gesture(explorer, "click", target=1, x=-0.503, y=0)
    after = trace(explorer, "observations")
    assert np.array_equal(after.y[:-1], before.y) and after.x[-1] == -0.5


def test_dragging_theta_moves_the_rewards_with_it():
    explorer = mv.explore()
    before = trace(explorer, "observations")
    gesture(explorer, "drag", target="theta", x=0.8, y=99)
    assert trace(explorer, "observations").y - before.y == pytest.approx((3 - 0.6) * np.sin(before.x))


@pytest.mark.parametrize(("preset", "remark"), [("B too small", "Empty: CMM"), ("One repeated action", "unbounded")])
def test_empty_and_unbounded_sets_are_explained(preset, remark):
    explorer = mv.explore(**mv.explorers.ThreeSets.presets[preset])
    assert remark in explorer.view.readout()


def test_a_failure_to_draw_shows_beside_its_cause_until_it_is_gone(monkeypatch):
    explorer = mv.explore()
    with monkeypatch.context() as patch:
        patch.setattr(explorer, "draw", lambda state: float("x"))
        gesture(explorer, "type", "B", "2")
    assert explorer.feed.panel["error"]["at"] == "B" and "could not convert" in explorer.feed.panel["error"]["text"]
    assert explorer.feed.panel["stale"] and isinstance(explorer.error, ValueError)
    explorer.controls["B"].value = 3
    assert explorer.error is None and not explorer.feed.panel["error"] and not explorer.feed.panel["stale"]


@pytest.mark.parametrize("bad", [{"delta": 2}, {"t": 1000}, {"sigma": -1}, {"zoom": "yes"}, {"colour": 1}, {"t": 1.5}])
def test_a_refused_value_moves_nothing(bad):
    explorer = mv.explore()
    before = explorer.state
    with pytest.raises((ValueError, TypeError), match=next(iter(bad))):
        explorer.set(B=5.0, **bad)
    assert explorer.state == before


def test_a_set_has_one_style_in_both_panels_when_another_has_no_outline():
    class Bare:
        def fit(self, features, rewards):
            return SimpleNamespace(ucb=lambda rows: 2 + rows[:, 0] ** 2, lcb=lambda rows: -2 - rows[:, 0] ** 2)

    methods = {"bare": lambda state: Bare(), "mine": lambda state: mv.OFUL(1, 2, 0.05)}
    traces = mv.explore(methods=methods).figure().data
    assert {trace.xaxis for trace in traces if trace.name == "bare"} == {"x2"}
    left, right = (trace.line for trace in traces if trace.name == "mine")
    assert left == right


def test_column_names_stay_text():
    rng = np.random.default_rng(0)
    features = pd.DataFrame(rng.normal(size=(9, 2)), columns=["<b>x</b>", "$y$"])
    layout = mv.explore(features, pd.Series(rng.normal(size=9), name="<i>"), sigma=1, B=1).figure().layout
    assert layout.xaxis.title.text == "θ<sub>&lt;b&gt;x&lt;/b&gt;</sub>"
    assert "$" not in layout.yaxis.title.text and layout.yaxis2.title.text == "&lt;i&gt;"


def test_on_a_log_c_follows_b_until_it_is_moved():
    explorer = mv.explore(*example.rounds(20)[1:])
    explorer.set(sigma=0.3, B=2.0)
    assert explorer.state.c == 2 and explorer.state.alpha == pytest.approx(0.045)
    explorer.set(c=5.0)
    explorer.set(B=4.0)
    assert explorer.state.c == 5


def test_reset_gives_the_opening_view_and_a_preset_starts_from_the_defaults():
    explorer = mv.explore(B=2.0, alpha=1.0)
    gesture(explorer, "press", "Few data")
    assert explorer.code() == "mv.explore(t=2)"
    gesture(explorer, "press", "Reset")
    assert explorer.code() == "mv.explore(B=2.0, alpha=1.0)" and not explorer.state.tied


def test_reset_undoes_clicks_past_the_last_planned_round():
    explorer = mv.explore(t=100)
    explorer.observe_at(1.0)
    explorer.reset()
    assert explorer.code() == "mv.explore(t=100)" and explorer.controls["t"].max == 100


class Disc:
    """A set with nothing but `ucb`."""

    def __init__(self, radius):
        self.radius = radius

    def fit(self, features, rewards):
        return self

    def ucb(self, queries):
        return self.radius * np.linalg.norm(queries, axis=1)


def test_a_method_of_one_s_own_follows_the_sliders_and_gets_a_style_and_a_row():
    methods = {"<i>mine": lambda state: Disc(state.B)}
    explorer = mv.explore(methods=methods)
    explorer.set(B=2.0)
    row, figure = explorer.view.table[-1], explorer.figure()
    assert row["set"] == "<i>mine" and (row["area"], row["mean width"]) == pytest.approx((4 * np.pi, 4), rel=1e-3)
    colours = {trace.name: trace.line.color for trace in figure.data if trace.showlegend}
    assert len({colours[name] for name in ["CMM", "AMM", "OFUL", "&lt;i&gt;mine"]}) == 4
    assert eval(explorer.code()).feed.frame == explorer.feed.frame


@pytest.mark.parametrize("methods", [{"CMM": lambda state: Disc(1)}, {"mine": Disc(1)}, {"mine": lambda state: 1}, [1]])
def test_bad_methods_are_refused_by_name(methods):
    with pytest.raises((TypeError, ValueError), match="methods"):
        mv.explore(methods=methods)


def test_the_output_keeps_the_metadata_that_anywidget_adds_for_colab(monkeypatch):
    metadata, shown = {"a widget": {"colab": {}}}, []
    monkeypatch.setattr("anywidget._util.get_repr_metadata", lambda: metadata)
    monkeypatch.setattr("IPython.display.display", lambda *data, **options: shown.append(options.get("metadata")))
    mv.explore()._ipython_display_()
    assert shown[0] == metadata
