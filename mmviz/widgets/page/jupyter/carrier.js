// The view's way to Python in Jupyter: the widget `feed`, and the kernel behind it. canvas.js says what a carrier is.
const GONE =
  "Python has stopped, so this figure no longer follows its controls. " +
  "In a notebook, choose Run ▸ Run All Cells; anywhere else, reload the page.";
const OFFLINE =
  "The connection to Python is lost, so this figure no longer follows its controls. Check that the server is running.";
const FEED_VALUES = ["frame", "panel", "progress", "answered", "resets"];
const PLOTLY_TRIES = 3;

// A page that was exported from a notebook has no Python to lose.
const isExported = (feed) => feed.comm_live === false && !("kernel" in feed.widget_manager);

// When a notebook's tab is closed, its widgets lose their kernel for good. If it is opened again, it makes new ones.
const isAbandoned = (feed) => feed.widget_manager.kernel === null;

function jupyterCarrier(model, feed, signal) {
  const carrier = new EventTarget();
  const kernel = feed.widget_manager.kernel;
  const tell = (type, detail) => carrier.dispatchEvent(new CustomEvent(type, { detail }));
  let hasKernelEnded = false;
  let toldFault = "";

  // Says why Python cannot be reached: GONE if the kernel has ended, OFFLINE if it may only be the connection, or else "".
  function fault() {
    if (isExported(feed)) return "";
    if (hasKernelEnded || isAbandoned(feed)) return GONE;
    if (feed.comm_live === false) return kernel?.connectionStatus === "connecting" ? OFFLINE : GONE;
    return kernel && kernel.connectionStatus !== "connected" ? OFFLINE : "";
  }

  function onKernelChange() {
    hasKernelEnded ||= kernel.isDisposed || /restarting|dead|terminating/.test(kernel.status);
    if (fault() !== toldFault) tell("fault");
    toldFault = fault();
  }

  for (const name of FEED_VALUES) feed.on(`change:${name}`, () => tell(name), carrier);
  feed.on("comm_live_update", () => tell("fault"), carrier);
  feed.on("msg:custom", (message, buffers) => tell("file", { ...message, buffers }), carrier);
  const kernelSignals = kernel ? [kernel.statusChanged, kernel.connectionStatusChanged, kernel.disposed].filter(Boolean) : [];
  for (const kernelSignal of kernelSignals) kernelSignal.connect(onKernelChange);
  signal.addEventListener("abort", () => {
    feed.off(null, null, carrier);
    for (const kernelSignal of kernelSignals) kernelSignal.disconnect(onKernelChange);
  });
  return Object.assign(carrier, {
    get: (name) => feed.get(name),
    send: (gesture, buffers) => feed.send(gesture, undefined, buffers),
    fault,
    loadPlotly: () => loadPlotly(feed),
    darkColours: model.get("_dark"),
    isExported: isExported(feed),
  });
}

// Runs a script that is written as a CommonJS module, and returns what it exports.
function runModule(source) {
  const module = { exports: {} };
  new Function("module", "exports", "define", source)(module, module.exports);
  return module.exports;
}

// plotly.js is one widget shared by all canvases, so a page receives and parses it once. A page that lost it asks again.
async function loadPlotly(feed, tries = PLOTLY_TRIES) {
  if (globalThis.mmvizPlotly) return globalThis.mmvizPlotly;
  const id = feed.get("library");
  const library = await Promise.resolve(feed.widget_manager.get_model(id)).catch(() => null);
  if (library) {
    globalThis.mmvizPlotly ??= runModule(new TextDecoder().decode(library.get("value")));
    return globalThis.mmvizPlotly;
  }
  if (!tries) throw new Error("plotly.js did not reach this page");
  if (feed.get("library") === id) {
    const sentAgain = new Promise((resolve) => feed.once("change:library", resolve));
    feed.send({ kind: "lost", value: id });
    await sentAgain;
  }
  return loadPlotly(feed, tries - 1);
}
