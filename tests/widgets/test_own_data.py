import csv
import io
import re

import numpy as np
import pandas as pd
import pytest

import mmviz as mv
from mmviz.widgets.explorer import FIGURE
from tests.gestures import gesture, shown
from tests.truth import draw

LOG = b"dose;note;Yield\n0.5;a;1.1\n1.5;b;2.9\n2.5;c;5.2\n"


def upload(explorer, content, name="it's.csv", **fields):
    gesture(explorer, "file", "Upload a log…", buffers=[content], file=name, size=len(content), start=0)
    for field, value in fields.items():
        explorer.form.fields[field].value = value


def complaint(explorer):
    error = explorer.feed.panel["error"]
    return error and (error["at"], error["text"])


def test_an_upload_waits_for_its_columns_and_its_code_recreates_it(tmp_path, monkeypatch):
    explorer = mv.explore()
    example = explorer.feed.frame
    upload(explorer, LOG)
    gesture(explorer, "press", "Show bounds")
    assert complaint(explorer) == (FIGURE, "it's.csv: choose the column that holds the reward.")
    gesture(explorer, "choose", "reward", [3])
    assert not complaint(explorer)
    gesture(explorer, "press", "Show bounds")
    assert "it's.csv: line 2, column 'note'" in complaint(explorer)[1] and explorer.feed.frame == example

    upload(explorer, LOG, reward="Yield", features=("dose",), intercept=True, sigma="0.2", B="3")
    gesture(explorer, "press", "Show bounds")
    assert explorer.log.features.tolist() == [[0.5, 1], [1.5, 1], [2.5, 1]] and explorer.state.sigma == 0.2
    assert "it's.csv from the notebook's folder" in explorer.feed.panel["needs"]
    monkeypatch.chdir(tmp_path)
    (tmp_path / "it's.csv").write_bytes(LOG)
    assert eval(explorer.code()).feed.frame == explorer.feed.frame

    upload(explorer, LOG, name="other.csv")
    assert [name for name, value in explorer.form.answers.items() if value] == ["header_line"]  # a fresh form
    gesture(explorer, "press", "Cancel")
    gesture(explorer, "press", "Back to the example")
    assert explorer.feed.frame == example


def test_the_form_can_be_changed_without_another_upload():
    explorer = mv.explore()
    upload(explorer, b"Site;North farm;\nYear;2024;\n" + LOG, reward="Yield", features=("dose",), sigma="0.2", B="3")
    assert explorer.form.fields["features"].options == ["dose", "note", "Yield"]
    gesture(explorer, "press", "Show bounds")
    explorer.set(sigma=0.3, delta=0.01)
    for button, dimension in [("Cancel", 1), ("Show bounds", 2)]:
        gesture(explorer, "press", "Columns and intercept…")
        assert not explorer.form.answers["intercept"]
        gesture(explorer, "choose", "intercept", True)
        gesture(explorer, "press", button)
        assert explorer.log.dimension == dimension
    assert (explorer.state.sigma, explorer.state.B, explorer.state.delta) == (0.3, 3, 0.01)


def test_she_chooses_the_header_s_line_and_the_code_follows_her(tmp_path, monkeypatch):
    content, explorer = b"dose,reward\n7,7\n8,8\n\ntemp,reward\n1,2\n", mv.explore()
    upload(explorer, content, features=("dose",), sigma="1", B="5")
    assert shown(explorer, "header_line")["options"][::3] == ["line 1: dose | reward", "line 5: temp | reward"]
    gesture(explorer, "choose", "header_line", [3])
    assert shown(explorer, "features")["options"] == ["temp", "reward"]
    gesture(explorer, "press", "Show bounds")
    assert explorer.log.features.tolist() == [[1]] and explorer.state.B == 5
    monkeypatch.chdir(tmp_path)
    (tmp_path / "it's.csv").write_bytes(content)
    assert eval(explorer.code()).log.features.tolist() == [[1]]


@pytest.mark.parametrize("given", [{}, {"sigma": "1", "B": "5"}])
def test_the_form_keeps_the_settings_that_she_typed(given):
    explorer = mv.explore(delta=0.01, t=2)
    upload(explorer, LOG, reward="Yield", features=("dose",), **given)
    gesture(explorer, "press", "Show bounds")
    assert (explorer.state.delta, explorer.state.c_tied, explorer.state.t) == (0.01, True, 3)
    for name, text in {"c": "0.7", "t": "2", "alpha": "4"}.items():
        gesture(explorer, "type", name, text)
    gesture(explorer, "press", "Columns and intercept…")
    gesture(explorer, "choose", "intercept", True)
    gesture(explorer, "press", "Show bounds")
    state = explorer.state
    assert (explorer.log.dimension, state.delta, state.c, state.t, state.alpha) == (2, 0.01, 0.7, 2, 4)


def test_her_true_parameter_and_curve_are_drawn():
    doses, theta = np.linspace(0, 2, 40), [0.5, -1.0, 2.0]
    rewards = np.polyval(theta, doses) + 0.01 * np.random.default_rng(0).normal(size=40)
    explorer = mv.explore(doses, rewards, lambda a: np.vander(a, 3), theta=theta, sigma=0.01, B=3, across=2, up=0)
    traces = {trace.name: trace for trace in explorer.figure().data}
    star, curve = traces["θ*"], traces["true mean reward"]
    assert (star.x[0], star.y[0]) == (2, 0.5) and not star.meta["handle"]
    assert curve.y == pytest.approx(np.polyval(theta, curve.x))
    assert [row["holds θ*"] for row in explorer.view.table] == [True] * 3 and not explorer.view.warnings
    assert "theta=theta" in explorer.code()
    explorer.set(B=2.28)
    assert "‖θ*‖ = 2.29 is above B" in " ".join(explorer.view.warnings)
    upload(explorer, LOG, reward="Yield", features=("dose",))
    gesture(explorer, "press", "Show bounds")
    assert explorer.log.theta is None and "theta" not in explorer.code()


def test_a_true_parameter_must_suit_the_rounds():
    features = pd.DataFrame(np.eye(2), columns=["a", "b"])
    for theta, cause in [([1, 2, 3], r"theta must have shape \(2,\)"), (pd.Series({"b": 1, "a": 2}), "theta")]:
        with pytest.raises(ValueError, match=cause):
            mv.explore(features, [1, 2], theta=theta)
    with pytest.raises(ValueError, match="theta1 and theta2"):
        mv.explore(theta=[1, 2])
    assert mv.explore([1.0, 2.0], [2, 4], theta=[2], sigma=1, B=3).view.table[0]["holds θ*"]


@pytest.mark.parametrize(("cell", "mark", "number"), [("1.200", ".", 1.2), ("1,5", ",", 1.5)])
def test_the_form_can_follow_the_advice_on_decimals(cell, mark, number):
    explorer = mv.explore()
    upload(explorer, f"dose;reward\n{cell};3\n950;4\n".encode())
    gesture(explorer, "press", "Show bounds")
    assert f"set decimal to '{mark}'" in complaint(explorer)[1]
    explorer.form.fields["decimal"].value = mark
    gesture(explorer, "press", "Show bounds")
    assert explorer.log.features.tolist() == [[number], [950]]


def test_a_failed_upload_keeps_the_earlier_data_and_controls():
    explorer = mv.explore(*draw(0, 20, 3)[:2], sigma=0.1, B=2.0)
    controls, code, frame = explorer.controls, explorer.code(), explorer.feed.frame
    upload(explorer, LOG.decode().encode("utf-16"), name="wide.csv")
    assert complaint(explorer)[0] == FIGURE and re.match("wide.csv: .*UTF-16", complaint(explorer)[1])
    upload(explorer, LOG, reward="Yield", features=("dose",), sigma="-1")
    gesture(explorer, "press", "Show bounds")
    assert "sigma must be positive" in complaint(explorer)[1]
    assert explorer.controls is controls and explorer.code() == code and explorer.feed.frame == frame


def test_there_are_no_bounds_until_sigma_and_b_are_given():
    rng = np.random.default_rng(0)
    features = np.column_stack([rng.normal(300, 1, 200), rng.uniform(size=200)])
    rewards = features @ [0.001, 2] + 0.1 * rng.normal(size=200)
    explorer = mv.explore(features, rewards)
    for name, text in [("sigma", "0.1"), ("B", "3")]:
        assert [trace.name for trace in explorer.figure().data] == ["observations"] and not explorer.view.table
        with pytest.raises(ValueError, match=f"until you give.*{name}"):
            explorer.bounds()
        gesture(explorer, "type", name, text)
    table = explorer.bounds().query("method == 'CMM' and c == 4.5")
    assert np.all((table["lcb"] <= features @ [0.001, 2]) & (features @ [0.001, 2] <= table["ucb"]))
    explorer.set(B=30.0)
    explorer.reset()
    assert explorer.code() == "mv.explore(features, rewards, sigma=0.1, B=3.0)"


def test_refuted_bounds_are_marked_in_the_figure_and_not_saved():
    rng = np.random.default_rng(0)
    x = rng.uniform(size=(200, 1))
    rewards = 1 + 2 * x[:, 0] + 0.1 * rng.normal(size=200)
    explorer = mv.explore(x, rewards, sigma=0.1, B=10.0)
    banner, warning = explorer.figure().layout.annotations[-2:]
    assert "Do not trust" in banner.text and "intercept" in warning.text and "intercept" in explorer.view.warnings[0]
    gesture(explorer, "press", "Save bounds (CSV)")
    assert (
        complaint(explorer)[0] == FIGURE
        and "check=" not in complaint(explorer)[1]
        and "intercept" in complaint(explorer)[1]
    )
    assert len(explorer.bounds(check=False)) == 600

    sound = mv.explore(np.column_stack([x, np.ones(200)]), rewards, sigma=0.1, B=10.0)
    assert not sound.view.scene.banner and not sound.view.warnings and "do not contradict" in sound.view.notes[0]


def test_the_saved_table_has_the_settings_on_show_and_no_formula():
    features, rewards, *_ = draw(0, 20, 2)
    explorer = mv.explore(pd.DataFrame(features, columns=["=1+1", "a;-2"]), rewards, sigma=0.1, B=2.0, t=12, c=3.0)
    sent = []
    explorer.feed.send = lambda message, buffers: sent.extend(buffers)
    gesture(explorer, "press", "Save bounds (CSV)")
    text = sent[0].decode("utf-8-sig")
    table = pd.read_csv(io.StringIO(text))
    expected = mv.CMM(0.1, 2.0, 0.05, c=3.0).fit(features[:12], rewards[:12]).ucb(features[:12])
    assert table.query("method == 'CMM' and c == 3 and rounds == 12")["ucb"].tolist() == pytest.approx(expected)
    assert next(csv.reader(io.StringIO(text)))[-2:] == ["x[=1+1]", "x[a;-2]"] and '"x[a;-2]"' in text


def test_bounds_keep_the_labels_that_the_rows_had_when_they_were_given():
    features = pd.DataFrame(np.eye(3), ["c", "a", "b"])
    explorer = mv.explore(features, [1, 2, 3], sigma=1, B=5, t=2)
    features.index = ["x", "y", "z"]
    assert explorer.bounds()["query"].tolist() == ["c", "a"] * 3
    explorer.set(t=3)
    upload(explorer, LOG, reward="Yield", features=("dose",), sigma="1", B="5")
    gesture(explorer, "press", "Show bounds")
    assert explorer.bounds()["query"].tolist() == [0, 1, 2] * 3


def test_the_page_never_asks_for_a_keyword_when_a_user_s_method_is_refuted():
    features, rewards, *_ = draw(0, 50, 2)
    explorer = mv.explore(features, rewards, sigma=0.1, B=2.0, methods={"m": lambda state: mv.OFUL(1e-3, 2, 0.05)})
    gesture(explorer, "press", "Save bounds (CSV)")
    assert "Nothing was saved: the data refute m's" in complaint(explorer)[1] and "check" not in complaint(explorer)[1]


def test_a_feature_map_gets_actions_of_the_shape_given():
    actions = pd.Series(np.linspace(0, 1, 9), name="dose")
    study = mv.explore(actions, actions**2, lambda a: np.vander(a, 3)).log
    assert study.action_name == "dose" and np.array_equal(study.queries, np.vander(study.positions, 3))


@pytest.mark.parametrize(
    "features",
    [[[1.0]], [[1.0, 2.0]], np.ones((5, 1)), np.zeros((5, 3)), [[1e-9], [3e-9]], [[1.7e9, 1], [1.7e9 + 5, 1]]],
)
def test_degenerate_logs_are_drawn(features):
    explorer = mv.explore(features, np.arange(len(features)), sigma=1.0, B=2.0)
    explorer.set(t=0)
    assert explorer.error is None and explorer.figure().data


def test_the_bounds_in_words_are_those_of_the_place_named():
    features, rewards, *_ = draw(0, 30, 2)
    lower, upper = mv.CMM(0.1, 2.0, 0.05).fit(features, rewards).interval(features)
    best = np.argmax(features @ np.linalg.lstsq(features, rewards)[0])
    words = f"round {best + 1}, CMM puts the mean reward between {lower[best]:.5g} and {upper[best]:.5g}"
    assert words in mv.explore(features, rewards, sigma=0.1, B=2.0).view.readout()
    line = np.column_stack([np.ones(30), features[:, 0]])
    _, upper = mv.CMM(2.0, 2.0, 0.05).fit(line, rewards).interval([1, 0.123])
    assert f"and {upper:.5g}" in mv.explore(line, rewards, sigma=2.0, B=2.0, action=0.123).view.readout()


def plane_log(rounds):
    features = np.random.default_rng(0).normal(size=(rounds, 2))
    return features, features @ [1.0, 1.0]


def test_a_double_click_on_a_button_that_goes_away_is_one_click():
    explorer = mv.explore()
    upload(explorer, LOG, reward="Yield", features=("dose",))
    for label, is_log in [("Show bounds", True), ("Back to the example", False)]:
        gesture(explorer, "press", label)
        gesture(explorer, "press", label)
        assert not complaint(explorer) and ("read_log" in explorer.code()) == is_log


@pytest.mark.parametrize("rounds", [30, 900])
def test_each_step_of_the_action_slider_reaches_another_row(rounds):
    explorer, notes = mv.explore(*plane_log(rounds), sigma=0.1, B=3), set()
    gesture(explorer, "move", "action", 0)
    for _ in range(10):
        gesture(explorer, "step", "action", 1)
        notes.add(explorer.view.notes[1])
    assert len(notes) == 10 and all("between −" in note for note in notes)


def test_the_name_of_a_small_ball_lies_clear_of_the_sets():
    features, rewards = plane_log(30)
    traces = mv.explore(features, rewards, sigma=0.1, B=3, c=100, t=1).figure().data
    (label,) = (trace for trace in traces if trace.text == ("ball ‖θ‖ ≤ B",))
    place = np.array([label.x[0], label.y[0]])
    assert np.hypot(*place) > 3 and abs(place @ features[0]) / np.hypot(*features[0]) > 3


def test_controls_untied_before_sigma_and_b_are_given_still_get_a_first_value():
    explorer = mv.explore(*plane_log(30))
    explorer.set(tied=False, c_tied=False)
    explorer.set(sigma=0.3, B=3)
    assert (explorer.state.c, explorer.state.alpha) == pytest.approx((4.5, 0.02)) and not explorer.view.warnings
    explorer.set(sigma=0.6)
    assert explorer.state.alpha == pytest.approx(0.02) and "α is not σ²/c" in explorer.view.warnings[0]


def test_a_file_that_the_browser_cannot_read_is_refused_with_the_reason():
    explorer = mv.explore()
    gesture(explorer, "file", "Upload a log…", file="gone.csv", size=9, start=9, failure="NotReadableError")
    assert complaint(explorer) == (FIGURE, "gone.csv: not all of it arrived (NotReadableError); upload it again.")
    assert explorer.form is None
