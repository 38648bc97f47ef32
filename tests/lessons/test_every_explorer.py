"""What every explorer must do, whatever it shows."""

import inspect

import numpy as np
import pytest

import mmviz as mv
from mmviz.widgets.controls import Choice, Slider
from mmviz.widgets.data_explorer import DataExplorer
from tests.gestures import gesture

each_explorer = pytest.mark.parametrize("name", mv.explorers.__all__)
each_data_explorer = pytest.mark.parametrize(
    "name", [name for name in mv.explorers.__all__ if issubclass(getattr(mv.explorers, name), DataExplorer)]
)


def extremes(control):
    if isinstance(control, Slider):
        return [control.min, control.max]
    return control.options if isinstance(control, Choice) else [True, False] * (control.kind == "switch")


def dead_controls(explorer):
    """Move each control to each end and back; returns those that changed nothing that is shown."""
    dead, ties = set(), {control.tie for control in explorer.controls.values()}
    for key, control in explorer.controls.items():
        before, frames = vars(explorer.state), [explorer.feed.frame]
        for value in extremes(control):
            control.value = value
            assert explorer.error is None, (key, value)
            frames.append(explorer.feed.frame)
        explorer.set(**before)
        if len(frames) > 1 and all(frame == frames[0] for frame in frames):
            dead.add(key)
    return dead - ties


@each_explorer
def test_every_control_works_at_its_extremes(name):
    assert not dead_controls(getattr(mv.explorers, name)())


@each_explorer
@pytest.mark.parametrize("end", [0, -1])
def test_all_controls_at_an_extreme_together(name, end):
    explorer = getattr(mv.explorers, name)()
    explorer.set(**{key: extremes(control)[end] for key, control in explorer.controls.items() if extremes(control)})
    assert explorer.error is None


@each_explorer
def test_each_button_works_and_the_code_recreates_the_view(name):
    explorer = getattr(mv.explorers, name)()
    assert explorer.presets
    start = explorer.feed.frame
    for label in [button["label"] for button in explorer.feed.panel["buttons"] if button["kind"] != "upload"]:
        gesture(explorer, "press", label)
        assert explorer.error is None, label
        assert eval(explorer.code()).feed.frame == explorer.feed.frame, label
    assert explorer.feed.frame == start  # the last button is Reset


@each_explorer
def test_the_figure_is_valid_plotly_with_labelled_axes(name):
    figure = getattr(mv.explorers, name)().figure()
    assert figure.data and len(figure.layout.meta["alt"]) > 40
    assert all(axis.title.text is not None for axis in [*figure.select_xaxes(), *figure.select_yaxes()] if axis.domain)


@each_explorer
def test_its_help_lists_its_keywords_and_presets(name):
    make = getattr(mv.explorers, name)
    explorer, text = make(), inspect.getdoc(make)
    assert "Parameters\n---" in text and ">>>" in text
    assert all(f"{key}" in text for key in explorer.controls) and all(label in text for label in explorer.presets)


@each_data_explorer
def test_own_data_in_any_dimension(name):
    make, rng = getattr(mv.explorers, name), np.random.default_rng(0)
    actions = rng.uniform(-1, 1, 30)
    logs = [(features := rng.normal(size=(30, d)), features[:, 0] + 0.1 * rng.normal(size=30)) for d in (1, 2, 5)]
    for log in [*logs, (actions, actions**2 + 0.1 * rng.normal(size=30), mv.Polynomial(1, 3))]:
        explorer = make(*log, sigma=0.1, B=2.0)
        assert explorer.figure().data and not dead_controls(explorer)
        assert eval(explorer.code()).feed.frame == explorer.feed.frame


@each_data_explorer
def test_own_data_get_no_bounds_without_sigma_and_b_and_a_refutation_in_the_figure(name):
    rng = np.random.default_rng(0)
    x = rng.uniform(size=(60, 1))
    explorer = getattr(mv.explorers, name)(x, 2 * x[:, 0] + 0.1 * rng.normal(size=60))
    for given in [{}, {"B": 7.0}]:
        explorer.set(**given)
        assert [trace.name for trace in explorer.figure().data] == ["observations"] and not explorer.view.table
        assert explorer.state.sigma is None and "σ" in explorer.view.warnings[0]
    for sigma, is_refuted in [(0.1, False), (0.01, True)]:
        explorer.set(sigma=sigma)
        assert explorer.state.B == 7 and len(explorer.figure().data) > 1
        assert any("Do not trust" in note.text for note in explorer.figure().layout.annotations) == is_refuted


@each_explorer
def test_a_sweep_of_its_first_slider_is_saved(name, tmp_path):
    explorer = getattr(mv.explorers, name)()
    key = next(key for key, control in explorer.controls.items() if isinstance(control, Slider))
    before = explorer.code()
    explorer.save_sweep(key, tmp_path / "sweep.html", extremes(explorer.controls[key]))
    assert "const frames = [{" in (tmp_path / "sweep.html").read_text(encoding="utf-8") and explorer.code() == before
