import json
import sys

import numpy as np
import pandas as pd
import plotly.graph_objects as go
import pytest

import mmviz as mv
from mmviz.widgets import export


def sweep(explorer, name, folder, values=None):
    """The first frame's layout, and the frames, of a saved sweep."""
    explorer.save_sweep(name, folder / "sweep.html", values)
    page = (folder / "sweep.html").read_text(encoding="utf-8")
    frames, _ = json.JSONDecoder().raw_decode(page.rpartition("const frames = ")[2])
    return frames[0]["layout"], frames


def words(frame):
    return " ".join(note["text"].replace("<br>", " ") for note in frame["layout"]["annotations"])


def flats(**settings):
    rng = np.random.default_rng(0)
    features = pd.DataFrame({"area": rng.uniform(500, 3000, 200), "intercept": 1.0})
    return mv.explore(features, features @ [0.1, 50] + 20 * rng.normal(size=200), sigma=20, B=100, **settings)


@pytest.mark.parametrize("t", [0, 1, 200])
def test_a_sweep_of_time_has_the_axes_of_the_last_round(tmp_path, t):
    layout, _ = sweep(flats(t=t), "t", tmp_path, [0, 50, 200])
    assert "scaleanchor" not in layout["yaxis"] and layout["xaxis"]["title"]["text"] == "θ<sub>area</sub>"
    outline = next(trace for trace in flats().figure().data if trace.name == "CMM")
    assert np.ptp(outline.x) > 0.2 * np.ptp(layout["xaxis"]["range"])


def test_the_axes_keep_their_names_before_the_first_round():
    assert flats(t=0).figure().layout.yaxis.title.text == "θ<sub>intercept</sub>"
    assert "projection from d = 3" in mv.explore(np.eye(3), np.ones(3), sigma=1, B=2, t=0).figure().to_json()


def test_each_frame_carries_its_own_warnings(tmp_path):
    explorer = mv.explore(t=40)
    _, (broken, sound) = sweep(explorer, "B", tmp_path, [0.5, 1.2])
    explorer.set(B=0.5)
    assert len(explorer.view.warnings) == 2 and all(text in words(broken) for text in explorer.view.warnings)
    assert "no method has a guarantee" in explorer.figure().layout.annotations[-1].text
    assert "guarantee" not in words(sound)


def test_a_sweep_takes_the_refutation_down_again(tmp_path):
    _, (refuted, sound) = sweep(flats(), "sigma", tmp_path, [1, 20])
    assert "Do not trust" in words(refuted) and "Do not trust" not in words(sound)


class Plain(mv.Explorer):
    def make_controls(self):
        return {"k": mv.controls.counter("<k>", 1, 1, 1000)}

    def draw(self, state):
        figure = go.Figure(go.Scatter(y=[0, state.k]), {"title": f"</script> {state.k}", "yaxis_range": [0, state.k]})
        return figure.add_hline(state.k / 2).update_xaxes(type="log") if state.k == 2 else figure


def test_each_frame_of_her_own_figure_is_what_the_explorer_shows(tmp_path):
    _, frames = sweep(Plain(), "k", tmp_path, [1, 2, 1000])
    for frame, k in zip(frames, [1, 2, 1000], strict=True):
        assert frame == json.loads(Plain(k=k).figure().to_json()) | {"value": str(k)}
    page = (tmp_path / "sweep.html").read_text(encoding="utf-8")
    assert "</script> 1000" not in page and 'aria-label="&lt;k&gt;"' in page


def test_a_sweep_has_at_most_500_frames(tmp_path):
    with pytest.raises(ValueError, match="at most 500, not 501"):
        Plain().save_sweep("k", tmp_path / "sweep.html", range(1, 502))
    export.check_sweep("sweep.html", range(500))


def test_saving_a_picture_without_kaleido_says_what_to_install(tmp_path, monkeypatch):
    monkeypatch.setitem(sys.modules, "kaleido", None)
    with pytest.raises(RuntimeError, match=r'pip install "kaleido>=1\.1"'):
        Plain().save(tmp_path / "view.svg")


def test_a_column_s_name_in_a_warning_stays_text():
    features = pd.DataFrame({"<b>$x$": np.linspace(1, 2, 50)})
    warning = mv.explore(features, 9 * features["<b>$x$"], sigma=0.1, B=1).figure().layout.annotations[-1].text
    assert "&lt;b&gt;&#36;x" in warning


def test_the_default_sweep_of_b_keeps_axes_on_which_the_sets_can_be_read(tmp_path):
    layout, _ = sweep(mv.explore(), "B", tmp_path)
    assert np.abs([layout[name]["range"] for name in ("xaxis", "yaxis", "xaxis2", "yaxis2")]).max() < 4


def test_nothing_is_written_over_another_kind_of_file(tmp_path):
    with pytest.raises(ValueError, match=r"\.html"):
        mv.explore().save_sweep("t", tmp_path / "mine.ipynb")
    with pytest.raises(ValueError, match="ipynb"):
        mv.explore().save(tmp_path / "mine.ipynb")
    assert not list(tmp_path.iterdir())
