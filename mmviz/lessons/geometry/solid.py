"""The double ellipsoid with three features."""

from typing import Any, ClassVar, cast

import numpy as np

from mmviz.bandits import example
from mmviz.confidence.double_ellipsoid import DoubleEllipsoid
from mmviz.confidence.methods import CMM
from mmviz.confidence.numerics.outline import circle
from mmviz.confidence.plumbing import inputs
from mmviz.confidence.plumbing.inputs import Array
from mmviz.lessons.geometry.shapes import Shape, overlap
from mmviz.lessons.marks import draw_constraints
from mmviz.plots import sets
from mmviz.plots.panel import Panel, Trace
from mmviz.plots.scene import Scene
from mmviz.plots.style import BLUE, GREY, GRID, STYLES
from mmviz.widgets import controls, remarks
from mmviz.widgets.controls import Control
from mmviz.widgets.explorer import Explorer, State
from mmviz.widgets.view import View

REACH = 1.8
PLANE = (0, 2)
SLICES = 7
ENDLESS = 100.0  # an endless semi-axis is drawn this many times as long as B
# x across and z up, from far enough that a short, half-width panel does not cut off the labels.
CAMERA = {"eye": {"x": 0.45, "y": -2.1, "z": 0.5}, "center": {"x": -0.08, "y": 0, "z": -0.2}}
ALT = (
    "Left: in three dimensions, CMM's set is the solid where a wire ball and the wire data ellipsoid overlap. "
    "Right: the shadows of these sets on the plane of the first and third coordinates."
)
THETA = np.r_[example.THETA, 0.3]
DATA_SHAPES = ["all of space", "a slab", "a tube", "bounded"]


class Solid(Explorer):
    """The ball, the data ellipsoid and their overlap for d = 3, with θ* = (0.8, 0.6, 0.3).

    The presets are "Slab", "Tube", "Flat actions" and "With AMM".

    Parameters
    ----------
    t : int
        How many rounds have been seen.
    tilt : float
        How many degrees the features may leave their plane.
    B : float
        The bound on ‖θ*‖.
    amm : bool
        Whether to draw AMM's ellipsoid at α = 1.

    Examples
    --------
    >>> explorer = mv.explorers.Solid(t=2)
    >>> explorer.view.table[0]["data ellipsoid"]
    'a tube'
    """

    presets: ClassVar = {
        "Slab": {"t": 1},
        "Tube": {"t": 2},
        "Flat actions": {"t": 60, "tilt": 0.0},
        "With AMM": {"amm": True},
    }

    def make_controls(self) -> dict[str, Control]:
        return {
            "t": controls.counter("round t", 8, 0, 60, "How many rounds the learner has seen"),
            "tilt": controls.slider(
                "tilt", 60, 0, 90, "How many degrees the features may leave their plane", step=1, valid=None
            ),
            "B": controls.slider("B", example.B, 0.2, 1.8, "The learner's bound on ‖θ*‖", valid=inputs.positive),
            "amm": controls.switch("show AMM at α = 1", False, "One single ellipsoid around the solid"),
        }

    def draw(self, state: State) -> View:
        method = CMM(example.SIGMA, state.B, example.DELTA, example.C)
        cmm = cast(DoubleEllipsoid, method.fit(*tilted_rounds(state.t, state.tilt)))
        widths = np.full(3, np.nan) if cmm.is_empty else cmm.width(np.eye(3))
        row: dict[str, object] = {"rank of V": cmm.summary.rank, "data ellipsoid": DATA_SHAPES[cmm.summary.rank]}
        for subscript, width in zip("₁₂₃", widths, strict=True):
            row[f"CMM's width along θ{subscript}"] = width
        warnings = remarks.empty({"CMM": cmm.is_empty}) + remarks.broken_assumptions(state, THETA)
        return View(_scene(cmm, state.amm), [row], warnings=warnings)


class _SpaceFirst(Scene):
    """A scene whose first panel has three axes in place of two. It uses a WebGL context."""

    def spec(self) -> dict[str, Any]:
        spec = super().spec()
        axis = {"range": [-REACH, REACH], "gridcolor": GRID, "color": GREY, "showbackground": False, "nticks": 5}
        axis |= {"tickfont": {"size": 12}, "tickangle": 0, "showspikes": False}
        axes = {f"{name}axis": axis | {"title": {"text": f"θ{i}"}} for name, i in zip("xyz", "₁₂₃", strict=True)}
        domain = {name: spec["layout"].pop(f"{name}axis")["domain"] for name in "xy"}
        spec["layout"]["scene"] = axes | {"camera": CAMERA, "domain": domain, "aspectmode": "cube"}
        for trace in spec["data"][: len(self.panels[0].traces)]:
            del trace["xaxis"], trace["yaxis"]
        return spec

    def stacked(self) -> dict[str, Any]:
        stacked = super().stacked()
        for path, _ in stacked["changes"]:
            if path[0] in ("xaxis", "yaxis"):
                path[:] = "scene", "domain", path[0][0]
        return stacked


def _data_shape(cmm: DoubleEllipsoid) -> Shape:
    """Give the data ellipsoid as a shape that can be drawn, with its endless axes made very long."""
    summary = cmm.summary
    is_measured = summary.singular > 0
    semi_axes = np.full(cmm.dimension, ENDLESS * cmm.B)
    semi_axes[is_measured] = np.sqrt(cmm.squared_data_radius) / summary.singular[is_measured]
    return Shape(summary.least_squares, summary.basis, semi_axes)


def _scene(cmm: DoubleEllipsoid, show_amm: bool) -> Scene:
    """Draw the sets in space, beside their shadows on one plane."""
    summary = cmm.summary
    amm = cmm.enclosing(1.0)
    ball = Shape(np.zeros(3), np.eye(3), np.full(3, cmm.B))
    data = _data_shape(cmm)
    single = Shape(amm.centre, summary.basis, amm.radius / np.sqrt(summary.singular**2 + amm.alpha))
    space = Panel("Three features (drag to turn)", "", "")
    space.traces = [_wires(ball, "ball", "ball ‖θ‖ ≤ B"), _wires(data, "data", "data ellipsoid")]
    if show_amm and not amm.is_empty:
        space.traces.append(_wires(single, "AMM", "AMM"))
    if not cmm.is_empty:
        space.traces.append(_surface(_boundary(cmm, data, ball)))

    shadow = draw_constraints(sets.parameter_panel(axes=PLANE, title="Projection"), cmm, PLANE, fit=False)
    regions = {"CMM": cmm, "AMM": amm} if show_amm else {"CMM": cmm}
    sets.draw_outlines(shadow, {name: region.outline(PLANE) for name, region in regions.items()}, fit=False)
    shadow.points(THETA[PLANE[0]], THETA[PLANE[1]], "truth", "θ*").include([-REACH, REACH], [-REACH, REACH])
    return _SpaceFirst(space, shadow, alt=ALT)


def _boundary(cmm: DoubleEllipsoid, data: Shape, ball: Shape) -> Array:
    """A grid of points on the surface of a non-empty set, (latitudes, longitudes, 3)."""
    polar = np.linspace(0, np.pi, 61)[:, None, None]
    around = circle(96)
    sphere = np.cos(polar) * [1, 0, 0] + np.sin(polar) * np.column_stack([0 * around[:, 0], around])
    rays = sphere * np.minimum(data.semi_axes, cmm.B) @ data.directions
    inside = cmm.maximiser(np.vstack([data.directions, -data.directions])).mean(axis=0)
    return overlap([data, ball], inside, rays)


def _surface(grid: Array) -> Trace:
    """A mesh of triangles, because plotly's "surface" lights a closed shape wrongly."""
    rows, columns, _ = grid.shape
    corner = np.arange(rows * columns, dtype=float).reshape(rows, columns)[:-1, :-1].ravel()
    triangles = np.vstack([corner[:, None] + steps for steps in ([0, columns, 1], [1, columns, columns + 1])])
    light = {"ambient": 0.75, "diffuse": 0.7, "specular": 0.2, "facenormalsepsilon": 0, "vertexnormalsepsilon": 0}
    look = {"color": BLUE, "lighting": light, "lightposition": {"x": 0, "y": 0, "z": 1e5}}
    return _in_space("mesh3d", grid.reshape(-1, 3), "CMM") | dict(zip("ijk", triangles.T, strict=True)) | look


def _wires(shape: Shape, style: str, name: str) -> Trace:
    """Slices across the two longest axes, spaced over the part that is in view."""
    loops = []
    for axis in np.argsort(shape.semi_axes, kind="stable")[1:]:
        others = np.arange(3) != axis
        ring = circle(64) * shape.semi_axes[others] @ shape.directions[others]
        for offset in min(shape.semi_axes[axis], 1.25 * REACH) * np.linspace(-1, 1, SLICES + 2)[1:-1]:
            shrink = np.sqrt(1 - (offset / shape.semi_axes[axis]) ** 2)
            loops += [shape.centre + offset * shape.directions[axis] + shrink * ring, np.full((1, 3), np.nan)]
    line = {"color": STYLES[style].colour, "width": STYLES[style].width}
    return _in_space("scatter3d", np.vstack(loops), name) | {"mode": "lines", "line": line}


def _in_space(kind: str, points: Array, name: str) -> Trace:
    # The projection's marks stand for these in the legend.
    coordinates = dict(zip("xyz", np.moveaxis(points, -1, 0), strict=True))
    return {"type": kind, **coordinates, "name": name, "showlegend": False, "hoverinfo": "skip"}


def tilted_rounds(t: int, tilt: float) -> tuple[Array, Array]:
    """The running example's features, each turned out of their plane by a random angle of up to `tilt` degrees."""
    lift = np.radians(tilt) * np.random.default_rng(2).uniform(-1, 1, (t, 1))
    features = np.hstack([np.cos(lift) * example.rounds(t).features, np.sin(lift)])
    return features, features @ THETA + example.noise(t, 0)
