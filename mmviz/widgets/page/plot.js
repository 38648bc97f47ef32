// Draws the frames that Python sends, at the size and in the theme that the page has.
const PAUSE_MILLISECONDS = 400; // after which axes that were kept still are fitted again
const SMALL_SHIFT = 0.2; // of an axis's length
const NARROW_PIXELS = 560; // style.css has the same number
const PLAIN_FONT_PIXELS = 14;
const CONFIG = { displayModeBar: false, doubleClick: false, scrollZoom: false, showAxisDragHandles: false, showTips: false };

// Whether no end of any axis differs by more than a small shift.
function areClose(ranges, others) {
  return Object.entries(ranges).every(([axis, ends]) => {
    const tolerance = SMALL_SHIFT * Math.abs(ends[1] - ends[0]);
    return ends.every((end, i) => Math.abs(end - others[axis][i]) < tolerance);
  });
}

// Hides the traces whose names were `toggled` in the legend, or shows them if they began hidden. It goes by name, where
// plotly would go by position. A name with no legend entry is left alone, as it could not be switched back.
function applyLegend(data, toggled) {
  const names = data.map(nameOf);
  const flipped = names.filter((name, i) => toggled.has(name) && data[i].showlegend !== false);
  data.forEach((trace, i) => {
    if (flipped.includes(names[i])) trace.visible = trace.visible === "legendonly" ? true : "legendonly";
  });
}

// Calls `measure` whenever the size of `room` or the page's theme may have changed. A figure in a hidden tab has no
// size, and JupyterLab also hides the page for a moment while it changes theme.
function watchRoom(room, measure, signal) {
  const theme = new MutationObserver(() => requestAnimationFrame(measure));
  for (const root of [document.documentElement, document.body]) {
    theme.observe(root, { attributeFilter: ["data-jp-theme-light", "class", "theme"] });
  }
  const size = new ResizeObserver(measure);
  const sight = new IntersectionObserver(measure);
  size.observe(room);
  sight.observe(room);
  signal.addEventListener("abort", () => [theme, size, sight].forEach((watcher) => watcher.disconnect()));
}

// Returns three functions: `update` brings the plot up to date, `reset` shows hidden lines, and `save` makes a file.
function mountPlot(plot, { Plotly, carrier, send, signal, onError }) {
  const room = plot.parentNode;
  const toggled = new Set(); // the names that were clicked in the legend
  let drawn = {}; // what is on the page
  let size = {};
  let isDrawing = false;
  let isOutOfDate = false;
  let needsFullRedraw = false;
  let revision = 0;
  let refitTimer;

  // The axes keep still while a slider or a handle is held, and through small changes until there is a pause.
  function rangesFor(frame) {
    const hasSameAxes = drawn.ranges && same(Object.keys(frame.ranges), Object.keys(drawn.ranges));
    const isStill = hasSameAxes && (pointer.isHeld() || (!needsFullRedraw && areClose(frame.ranges, drawn.ranges)));
    return isStill ? drawn.ranges : frame.ranges;
  }

  async function draw() {
    const frame = carrier.get("frame");
    const ranges = rangesFor(frame);
    const isUnfitted = !same(ranges, frame.ranges);
    plot.classList.toggle("mmviz-unfitted", isUnfitted);
    clearTimeout(refitTimer);
    if (isUnfitted) refitTimer = setTimeout(fitAxes, PAUSE_MILLISECONDS);

    // The look is everything but the points. While it stays the same, moving the marks is enough.
    const look = JSON.stringify([size, ranges, [...toggled], carrier.get("resets")]) + frame.skeleton;
    const hasSameLook = !needsFullRedraw && look === drawn.look;
    if (hasSameLook && frame === drawn.frame) return;
    needsFullRedraw = false;
    const options = { colours: size.scheme === "dark" ? carrier.darkColours : {}, scale: size.scale, ranges };
    const figure = unpack(frame, options);
    const wereMarksMoved = hasSameLook && moveMarks(plot, figure.data, drawn.data);
    if (!wereMarksMoved) await redraw(frame, figure, options);
    drawn = { look, frame, ranges, data: figure.data, wereMarksMoved };
    plot.dispatchEvent(new CustomEvent("mmviz-drawn", { bubbles: true }));
  }

  async function redraw(frame, { layout, stacked }, options) {
    room.style.setProperty("--height", `${size.width < NARROW_PIXELS ? stacked.height : frame.height}px`);
    plot.querySelectorAll(".mmviz-extra").forEach((marker) => marker.remove());
    plot.setAttribute("aria-label", layout.meta.alt);
    const margins = () => JSON.stringify(plot._fullLayout?._size);
    const marginsBefore = margins();
    await handToPlotly(unpack(frame, options)); // a copy, as plotly writes into what it is given
    // While it settles its margins, plotly widens equal axes more than it must. They would jump back later.
    if (frame.skeleton.includes("scaleanchor") && margins() !== marginsBefore) await handToPlotly(unpack(frame, options));
  }

  async function handToPlotly(figure) {
    const { data, layout } = figure;
    const isFirstTime = !plot.on;
    if (size.width < NARROW_PIXELS) stack(figure);
    applyLegend(data, toggled);
    for (const { type, scene = "scene" } of data) {
      if (/3d|surface/.test(type)) layout[scene] = { ...layout[scene], dragmode: "turntable" };
    }
    Object.assign(layout, { width: size.width, height: room.clientHeight, dragmode: false });
    // A new datarevision makes plotly read the points again. It keeps a 3-D panel turned until uirevision changes, which
    // happens on Reset. The 1 is added because plotly takes 0 for no uirevision at all.
    Object.assign(layout, { datarevision: revision++, uirevision: carrier.get("resets") + 1 });
    await Plotly.react(plot, data, layout, CONFIG);
    if (isFirstTime) plot.on("plotly_legendclick", toggle);
  }

  function toggle({ data, curveNumber }) {
    const name = nameOf(data[curveNumber], curveNumber);
    if (toggled.has(name)) toggled.delete(name);
    else toggled.add(name);
    update();
    return false; // which tells plotly to do nothing itself
  }

  // Frames that arrive during a drawing collapse into the newest.
  async function update() {
    isOutOfDate = true;
    if (isDrawing) return;
    isDrawing = true;
    plot.ariaBusy = "true";
    try {
      while (isOutOfDate && size.width && !signal.aborted) {
        isOutOfDate = false;
        await draw();
      }
    } catch (error) {
      onError(error);
    }
    isDrawing = false;
    plot.ariaBusy = "false";
  }

  // Hover labels, the legend and saved images use plotly's own copy of the points, which moveMarks leaves behind.
  async function catchUp() {
    needsFullRedraw ||= drawn.wereMarksMoved;
    if (needsFullRedraw) await update();
  }

  function fitAxes() {
    if (pointer.isHeld() || !drawn.ranges || same(drawn.ranges, carrier.get("frame").ranges)) return;
    needsFullRedraw = true;
    update();
  }

  function measure() {
    const { fontSize, colorScheme } = getComputedStyle(room);
    const scale = parseFloat(fontSize) / PLAIN_FONT_PIXELS;
    size = { width: room.clientWidth, height: room.clientHeight, scale, scheme: colorScheme };
    update();
  }

  function reset() {
    toggled.clear();
    update();
  }

  async function save(format, warnings) {
    await catchUp();
    await savePlot(Plotly, plot, format, warnings);
  }

  const handles = () => (drawn.data ?? []).filter((trace, i) => trace.meta?.handle && !toggled.has(nameOf(trace, i)));
  const pointer = watchPointer(plot, { handles, send, signal, onHover: catchUp, onRelease: fitAxes });
  watchRoom(room, measure, signal);
  signal.addEventListener("abort", () => {
    clearTimeout(refitTimer);
    Plotly.purge(plot);
  });
  return { update, reset, save };
}
