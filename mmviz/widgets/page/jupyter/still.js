// The picture that a saved notebook keeps of a figure. Python puts it in a second output, under the live one.
const SAVED_WIDTH_PIXELS = 960;
const FIRST_PICTURE_MILLISECONDS = 200;
const NEXT_PICTURE_MILLISECONDS = 1000;
const LOOK_MILLISECONDS = 300;

// Only JupyterLab's page can hide the picture while the figure is live.
const needsPicture = (feed) =>
  feed.get("displays") && !isExported(feed) && document.querySelector(".jp-Notebook .jp-InputArea-editor");

async function imageAt(src) {
  const image = element("img", { src });
  await image.decode();
  return image;
}

// The images in `layers`, one over the other, as a data URL.
function flatten(layers, type) {
  const sheet = element("canvas", { width: layers[0].width, height: layers[0].height });
  for (const layer of layers) sheet.getContext("2d", { alpha: false }).drawImage(layer, 0, 0);
  return sheet.toDataURL(type);
}

// An image of a frame's readout, with blank room above it for the figure.
function drawReadout(frame, css) {
  const width = SAVED_WIDTH_PIXELS;
  const readout = element("div", { className: "mmviz-readout mmviz-print", innerHTML: frame.readout });
  readout.style.width = `${width}px`;
  document.body.append(readout); // only to learn its height
  const height = frame.height + readout.offsetHeight;
  readout.remove();
  readout.append(element("style", {}, css));
  const svg = `<svg xmlns="http://www.w3.org/2000/svg" width="${width}" height="${height}">
    <rect width="100%" height="100%" fill="#fff"/>
    <foreignObject y="${frame.height}" width="100%" height="100%">${new XMLSerializer().serializeToString(readout)}</foreignObject>
  </svg>`;
  return imageAt(`data:image/svg+xml,${encodeURIComponent(svg)}`);
}

// Draws off the page, as the figure itself may be out of sight. Pages show `figure`; a PDF takes `png`, with the readout.
async function drawPicture(Plotly, frame, css) {
  const options = { format: "png", width: SAVED_WIDTH_PIXELS, height: frame.height };
  const figure = await imageAt(await Plotly.toImage(unpack(frame), options));
  const readout = await drawReadout(frame, css);
  const [, base64] = flatten([readout, figure], "image/png").split(",");
  return { figure: flatten([figure], "image/webp"), png: base64 };
}

// Runs `work` when all the page's earlier pictures are done, so that they do not freeze it together.
function inTurn(work) {
  globalThis.mmvizPictures = Promise.resolve(globalThis.mmvizPictures).then(work, work);
  return globalThis.mmvizPictures;
}

// Sends Python a new picture whenever the figure has been left alone for a moment.
function keepPicture(feed, css, signal) {
  let timer;
  let isHeld = false;

  function notePointer(event) {
    isHeld = event.type === "pointerdown" && isGrip(event);
  }

  async function send() {
    if (isHeld) return sendAfter(NEXT_PICTURE_MILLISECONDS);
    const frame = feed.get("frame");
    const Plotly = await loadPlotly(feed);
    const picture = await inTurn(() => drawPicture(Plotly, frame, css));
    if (frame === feed.get("frame")) feed.send({ kind: "picture", ...picture });
  }

  function sendAfter(milliseconds) {
    clearTimeout(timer);
    if (needsPicture(feed)) timer = setTimeout(send, milliseconds);
  }

  for (const type of ["pointerdown", "pointerup", "pointercancel"]) {
    addEventListener(type, notePointer, { signal, capture: true });
  }
  feed.on("change:frame", () => sendAfter(NEXT_PICTURE_MILLISECONDS));
  feed.on("change:displays", () => sendAfter(FIRST_PICTURE_MILLISECONDS));
  sendAfter(FIRST_PICTURE_MILLISECONDS);
  signal.addEventListener("abort", () => clearTimeout(timer));
}

// Brings a figure back to life in a notebook that was opened again while its kernel still runs.
//
// Unless all its cells were run, JupyterLab does not trust such a notebook, and shows plain text in place of each widget.
// This looks for that text, just above the figure's saved picture, and draws the live figure there. What it draws comes
// from the kernel, so nothing in the file has to be trusted.
function replacePicture(feed, render, signal) {
  if (!feed.comm_live || !feed.get("displays")) return;

  async function takeOver(picture) {
    const widgetOutput = picture.closest(".jp-OutputArea-child")?.previousElementSibling;
    const text = widgetOutput?.querySelector("[data-mime-type='text/plain']");
    if (!text || text.querySelector(".mmviz-canvas")) return;
    text.replaceChildren(element("div"));
    signal.addEventListener("abort", await render(text.firstChild));
  }

  const timer = setInterval(() => {
    if (isAbandoned(feed)) clearInterval(timer);
    else for (const picture of document.getElementsByClassName(`mmviz-of-${feed.model_id}`)) takeOver(picture);
  }, LOOK_MILLISECONDS);
  signal.addEventListener("abort", () => clearInterval(timer));
}
