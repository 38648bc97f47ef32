// Reports clicks on a plot's panels and drags of its handles, in the units of the axes.
const GRAB_PIXELS = 18;

const clamp = (value, low, high) => Math.min(Math.max(value, low), high);

// Where an event lies in the panel with these axes. Outside the panel, `point` is the nearest place on its edge.
// On plotly's axes, d2p turns data into pixels and p2d turns them back; _offset and _length give the panel's place.
function locate(plot, event, xName, yName) {
  const box = plot.getBoundingClientRect();
  const x = axisOf(plot, xName);
  const y = axisOf(plot, yName);
  const left = event.clientX - box.left - x._offset;
  const top = event.clientY - box.top - y._offset;
  return {
    isInside: left >= 0 && left <= x._length && top >= 0 && top <= y._length,
    pixelsTo: (trace) => Math.hypot(x.d2p(trace.x[0]) - left, y.d2p(trace.y[0]) - top),
    point: { x: x.p2d(clamp(left, 0, x._length)), y: y.p2d(clamp(top, 0, y._length)) },
  };
}

// `handles()` gives the traces that can be dragged. Returns `isHeld`, which says whether a slider or a plot is held.
function watchPointer(plot, { handles, send, signal, onHover, onRelease }) {
  let isHeld = false;
  let dragged = null; // a handle
  let press = null; // the event that may begin a click

  function listen(target, types, handler) {
    for (const type of types) target.addEventListener(type, handler, { signal, capture: true, passive: type === "wheel" });
  }

  function handleAt(event) {
    return handles().find((trace) => locate(plot, event, trace.xaxis, trace.yaxis).pixelsTo(trace) < GRAB_PIXELS);
  }

  listen(window, ["pointerdown"], (event) => {
    isHeld = isGrip(event);
  });
  listen(plot, ["pointerdown"], (event) => {
    if (event.button !== 0 || !plot.data) return;
    dragged = handleAt(event);
    if (dragged) event.preventDefault();
    else press = event;
  });
  listen(window, ["pointermove"], (event) => {
    if (dragged) {
      const { point } = locate(plot, event, dragged.xaxis, dragged.yaxis);
      send({ kind: "drag", name: "", target: dragged.meta.handle, ...point });
    } else if (!isHeld && plot.contains(event.target)) {
      plot.classList.toggle("mmviz-grab", Boolean(handleAt(event)));
      onHover();
    }
  });
  // A click ends where it began. A swipe does not, or the browser cancels it in order to scroll.
  listen(window, ["pointerup"], ({ clientX, clientY }) => {
    if (!press || Math.hypot(clientX - press.clientX, clientY - press.clientY) > CLICK_PIXELS) return;
    for (const panel of plot.layout.meta.clickable ?? []) {
      const suffix = panel ? panel + 1 : ""; // plotly names the axes x, x2, x3, …
      const { isInside, point } = locate(plot, press, `x${suffix}`, `y${suffix}`);
      if (isInside) send({ kind: "click", name: "", target: panel, ...point });
    }
  });
  listen(window, ["pointerup", "pointercancel"], () => {
    isHeld = false;
    dragged = null;
    press = null;
    onRelease();
  });

  // The wheel and a finger scroll the page, which plotly would prevent, unless the finger holds a handle.
  listen(plot, ["wheel"], (event) => event.stopPropagation());
  listen(plot, ["touchstart", "touchmove"], (event) => {
    if (dragged) event.preventDefault();
    if (event.target.matches("canvas")) event.preventDefault = () => {}; // a 3-D panel still turns sideways
    else event.stopPropagation();
  });
  // plotly remembers how far a 3-D panel was turned only when a mouse lets go.
  listen(plot, ["touchend"], ({ target }) => {
    if (target.matches("canvas")) target.dispatchEvent(new MouseEvent("mouseup"));
  });
  return { isHeld: () => isHeld };
}
