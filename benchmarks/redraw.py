"""Key press to painted frame in JupyterLab, against `ipywidgets.interact` showing the same figure afresh.

`python benchmarks/redraw.py [EXPLORER ...]` (default: all). Both sides compute the same scene, and the peer draws no
readout. The slider moved is the explorer's first that starts no simulation; an explorer with none is left out. Each
takes about half a minute, and `Solid` two.
"""

import statistics
import sys
from pathlib import Path

from timing import report

import mmviz as mv

sys.path.insert(0, str(Path(__file__).parents[1]))
from tools.browser import running, slider

MOVES = 30
PEER = """
import ipywidgets

@ipywidgets.interact(peer=ipywidgets.IntSlider(0, 0, 1))
def redraw(peer):
    state = explorer.state
    state.{key} = {values}[peer]
    explorer.draw(state).scene.figure().show()
"""
# Resolves at the end of the first frame in which the new figure is in the page.
WATCH = """selector => {
    const output = document.querySelector(selector), old = output.querySelector(".js-plotly-plot");
    window.timed = new Promise((resolve, reject) => addEventListener("keydown", (event) => {
        setTimeout(() => reject(new Error("the key press drew nothing in a minute")), 60000);
        const done = () => requestAnimationFrame(() => setTimeout(() => resolve(performance.now() - event.timeStamp)));
        output.addEventListener("mmviz-drawn", done, { once: true });
        new MutationObserver((_, observer) => {
            const plot = output.querySelector(".js-plotly-plot");
            if (plot && plot !== old && plot.querySelector(".annotation")) done(observer.disconnect());
        }).observe(output, { subtree: true, childList: true });
    }, { once: true, capture: true }));
}"""


def latency(page, handle, selector, keys):
    handle.focus()
    page.wait_for_timeout(2000)
    times = []
    for move in range(MOVES + 2):
        page.evaluate(WATCH, selector)
        page.keyboard.press(keys[move % 2])
        times.append(page.evaluate("() => window.timed") / 1000)
        page.wait_for_timeout(150)
    return statistics.median(times[2:])


def key_to_time(explorer):
    """The slider to move, its two values, and the keys that go to the second and back. Without one, it is None."""
    sliders = [control for control in explorer.controls.values() if control.kind == "slider"]
    control = next((control for control in sliders if not starts_simulation(explorer, control.name)), None)
    if control is None:
        return None, [], []
    values = [control.value, neighbour(control)]
    return control, values, ["ArrowRight", "ArrowLeft"] if values[1] > values[0] else ["ArrowLeft", "ArrowRight"]


def compare(name):
    control, values, keys = key_to_time(getattr(mv.explorers, name)())
    if control is None:
        return
    peer_cell = PEER.format(key=control.name, values=values)
    cells = [f"import mmviz as mv\nexplorer = mv.explorers.{name}()\nexplorer", peer_cell]
    with running(cells, figures=2, width=1280, height=1600) as page:
        page.locator(".widget-interact .annotation").first.wait_for()
        ours = latency(page, slider(page, control.description), ".mmviz-explorer", keys)
        peer = latency(page, page.locator(".noUi-handle"), ".widget-interact", ["ArrowRight", "ArrowLeft"])
    report(f"{name}: {control.description}", ours, peer)


def neighbour(control):
    return control.read({"kind": "step", "value": 1 if control.value < control.max else -1})


def starts_simulation(explorer, key):
    before = set(getattr(explorer, "_results", ()))
    explorer.set(**{key: neighbour(explorer.controls[key])})
    started = set(getattr(explorer, "_results", ())) - before
    explorer.reset()
    return bool(started)


if __name__ == "__main__":
    for explorer_name in sys.argv[1:] or mv.explorers.__all__:
        compare(explorer_name)
