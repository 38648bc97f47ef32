// The view of a figure: buttons and controls above a plot and its readout. Start reading here.
//
// It draws what Python sends and reports what a person does, through a `carrier`. Jupyter has one in jupyter/, and the
// site's pages have another. A carrier is an EventTarget with these members:
//   get(name)               the latest of the values in feed.py; an event of that name tells of each change
//   send(gesture, buffers)  hands a gesture to Python
//   fault()                 a sentence if Python cannot be reached, or ""; the event "fault" tells of a change
//   loadPlotly()            a promise of plotly.js
//   darkColours             for each colour that changes in a dark theme, its replacement
//   isExported              whether the page is a copy that never had a Python
const SKELETON = `<div class="mmviz-screen">
  <div class="mmviz-top">
    <div class="mmviz-buttons"></div>
    <details class="mmviz-share">
      <summary>Save or share this view</summary>
      <div>
        <button value="svg">Save SVG</button> <button value="png">Save PNG</button>
        <p class="mmviz-address" hidden></p>
        <code></code><p></p>
      </div>
    </details>
  </div>
  <div class="mmviz-controls"></div>
  <div class="mmviz-room">
    <div class="mmviz-plot" role="img"></div>
    <progress max="1" aria-label="Computing"></progress>
    <p class="mmviz-trouble" role="alert"></p>
  </div>
  <div class="mmviz-readout"></div>
</div>`;

// JupyterLab would take an x for "cut the cell", so keys stay in a control. Saving and running still get through.
function keepKeyInside(event) {
  const isSave = event.key === "s" && (event.ctrlKey || event.metaKey);
  const isRun = event.key === "Enter" && (event.shiftKey || event.ctrlKey);
  if (!isSave && !isRun) event.stopPropagation();
}

// Shows the link that reopens the view. It is undefined in a notebook, and null if the view is too large for one.
function showAddress(paragraph, href) {
  paragraph.hidden = href === undefined;
  if (!href) return paragraph.replaceChildren("This view holds too much for a link.");
  if (paragraph.querySelector("a")?.href === href) return;
  const field = element("input", { type: "text", value: href, readOnly: true, ariaLabel: "Link to this view" });
  field.onfocus = () => field.select();
  const copy = element("button", { textContent: "Copy link" });
  copy.onclick = () => {
    field.select();
    // The newer clipboard API is not allowed on plain http, or in another site's frame.
    copy.textContent = document.execCommand("copy") ? "Copied" : "Press Ctrl+C";
  };
  paragraph.replaceChildren(field, copy, element("a", { textContent: "Open", href, target: "_blank" }));
}

// Fills `container` with the view, until `signal` is aborted. It fires "mmviz-drawn" after each drawing.
export function mountCanvas(container, carrier, signal) {
  container.classList.add("mmviz-canvas", "tex2jax_ignore", "mathjax_ignore");
  container.innerHTML = SKELETON;
  const find = (name) => container.querySelector(`.mmviz-${name}`);
  const screen = find("screen");
  const buttonRow = find("buttons");
  const controlGrid = find("controls");
  const readout = find("readout");
  const trouble = find("trouble");
  const share = find("share");
  const saveButtons = share.querySelectorAll("button");
  // `link` is the queue of gestures for Python, from link.js. It is unrelated to `panel.link`, the view's web address.
  const link = connect(carrier, signal, showPanel);
  const showControls = mountControls(buttonRow, controlGrid, link, signal, showPanel);
  let plot;
  let shownReadout;

  function showPanel() {
    const panel = carrier.get("panel");
    if (!panel.controls) return; // a figure that is not an explorer
    const isErrorPlaced = showControls(panel);
    const error = panel.error && !isErrorPlaced ? panel.error.text : "";
    screen.classList.add("mmviz-explorer");
    screen.classList.toggle("mmviz-stale", panel.stale || Boolean(link.trouble()));
    put(trouble, "textContent", link.trouble() || error);
    put(controlGrid, "ariaBusy", `${!link.isIdle()}`);
    for (const part of [buttonRow, controlGrid]) put(part, "inert", link.isBroken());
    for (const button of saveButtons) put(button, "disabled", panel.stale || carrier.get("progress") < 1);
    put(share.querySelector("code"), "textContent", panel.code);
    put(share.querySelector("code + p"), "textContent", panel.needs);
    if (share.open) showAddress(find("address"), panel.link);
  }

  function showFrame() {
    const html = carrier.get("frame").readout;
    if (html !== shownReadout) readout.innerHTML = html; // Python has escaped all the text in it
    shownReadout = html;
    plot?.update();
  }

  function showProgress() {
    container.querySelector("progress").value = carrier.get("progress");
    screen.classList.toggle("mmviz-busy", carrier.get("progress") < 1);
    showPanel();
  }

  function savePicture(format) {
    const warnings = [...readout.querySelectorAll(".mmviz-warning")].map((warning) => warning.innerHTML);
    plot.save(format, warnings);
  }

  function closeShareBox({ target }) {
    if (!share.contains(target)) put(share, "open", false);
  }

  function onError(error) {
    trouble.textContent = `The figure could not be drawn: ${error}`;
  }

  function startPlot(Plotly) {
    if (!signal.aborted) plot = mountPlot(find("plot"), { Plotly, carrier, send: link.send, signal, onError });
  }

  share.ontoggle = showPanel;
  screen.addEventListener("keydown", keepKeyInside);
  addEventListener("pointerdown", closeShareBox, { signal });
  for (const button of saveButtons) button.onclick = () => savePicture(button.value);
  find("room").style.setProperty("--height", `${carrier.get("frame").height}px`);
  for (const [name, show] of Object.entries({ frame: showFrame, panel: showPanel, progress: showProgress })) {
    carrier.addEventListener(name, show, { signal });
    show();
  }
  carrier.addEventListener("resets", () => plot?.reset(), { signal });
  carrier.loadPlotly().then(startPlot, onError);
}
