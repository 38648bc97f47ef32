"""Python owns each value: what a gesture does to it, and what the page is told."""

import numpy as np
import pytest

import mmviz as mv
from mmviz.widgets import controls
from tests.gestures import gesture, shown


@pytest.mark.parametrize(
    ("name", "text", "value"),
    [
        ("B", "1", 1),
        ("sigma", " 0.305", 0.305),
        ("delta", "1e-2", 0.01),
        ("B", "123456.789", 123456.789),
        ("theta1", "−7.125", -7.125),
        ("action", "0.123456789", 0.123456789),
        ("t", "12.0", 12),
    ],
)
def test_a_typed_value_is_kept_exactly_and_lies_on_the_track(name, text, value):
    explorer = mv.explore()
    gesture(explorer, "type", name, text)
    control = shown(explorer, name)
    assert getattr(explorer.state, name) == float(control["text"]) == value
    assert control["min"] <= control["value"] <= control["max"] and explorer.error is None


@pytest.mark.parametrize(
    ("name", "text", "advice"),
    [
        ("sigma", "0,4", "as in 0.4"),
        ("B", "", "not a number"),
        ("B", "nan", "positive"),
        ("delta", "1", "between 0"),
        ("t", "2.5", "whole"),
        ("t", "inf", "whole"),
        ("t", "101", "between 0 and 100"),
        ("theta1", "inf", "finite"),
    ],
)
def test_a_bad_entry_changes_nothing_and_gets_a_message_beside_it(name, text, advice):
    explorer = mv.explore()
    gesture(explorer, "type", name, text)
    error = explorer.feed.panel["error"]
    assert error["at"] == name and advice in error["text"] and "Error" not in error["text"]
    assert explorer.code() == "mv.explore()"


@pytest.mark.parametrize(
    ("value", "text"), [(1e12, "1e+12"), (2500.0, "2500"), (0.1 + 0.2, "0.3"), (1.25e-7, "1.25e-07")]
)
def test_a_value_is_written_briefly(value, text):
    assert shown(mv.explore(B=value), "B")["text"] == text


def test_a_tied_alpha_goes_past_its_track():
    explorer = mv.explore()
    gesture(explorer, "type", "sigma", "3")
    gesture(explorer, "type", "c", "0.001")
    assert explorer.state.tied and explorer.state.alpha == 9000 and shown(explorer, "alpha")["text"] == "9000"


def test_an_untied_alpha_is_in_the_code_even_at_its_default():
    explorer = mv.explore(sigma=0.5, alpha=0.09)
    assert eval(explorer.code()).state == explorer.state


def test_a_track_keeps_its_length_under_the_hand_and_its_ends_after_a_preset():
    explorer = mv.explore()
    start = shown(explorer, "B")
    explorer.set(B=1000.0)
    stretched = shown(explorer, "B")["max"]
    gesture(explorer, "move", "B", start["value"])
    assert explorer.state.B == 1.2 and shown(explorer, "B")["max"] == stretched > start["max"]
    gesture(explorer, "press", "Loose B")
    gesture(explorer, "move", "B", shown(explorer, "B")["min"])
    assert explorer.state.B == 0.1 and shown(explorer, "B")["max"] == start["max"]


@pytest.mark.parametrize("seed", range(20))
def test_steps_rise_from_end_to_end_and_can_be_taken_back(seed):
    rng = np.random.default_rng(seed)
    low = 10 ** rng.uniform(-9, 9)
    high = low * rng.uniform(2, 100)
    control = (controls.log_slider if seed % 2 else controls.slider)("x", low, low, high)
    control.value, values = control.min, [control.min]
    while values[-1] < control.max:
        control.value = control.read({"kind": "step", "value": 1})
        assert control.value > values[-1]
        values.append(control.value)
    for value in values[-2::-1]:
        control.value = control.read({"kind": "step", "value": -1})
        assert control.value == value


def test_a_refused_assignment_raises_and_moves_nothing():
    explorer = mv.explore(sigma=1e20)
    with pytest.raises(ValueError, match="alpha"):
        explorer.controls["c"].value = 1e-50  # σ²/c would be past its limit
    assert explorer.code() == "mv.explore(sigma=1e+20)"


def test_an_own_slider_takes_a_value_past_its_end_unless_told_not_to():
    class Own(mv.Explorer):
        def make_controls(self):
            return {"B": mv.controls.slider("B", 1.2, 1, 5), "share": mv.controls.slider("p", 0.5, 0, 1, valid=None)}

        def draw(self, state):
            return mv.plot_sets({"ball": mv.Ellipsoid([0, 0], np.eye(2) / state.B**2)})

    explorer = Own()
    for text in ["7.5", "0.25"]:
        gesture(explorer, "type", "B", text)
        track = shown(explorer, "B")
        assert float(text) == explorer.state.B and track["min"] <= track["value"] <= track["max"]
    for name, text in [("B", "inf"), ("share", "1.5")]:
        gesture(explorer, "type", name, text)
        assert explorer.feed.panel["error"]["at"] == name
    assert (explorer.state.B, explorer.state.share) == (0.25, 0.5)
