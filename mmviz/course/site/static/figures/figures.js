// Brings each explorer on a page to life, in place of its picture. templates/figure.html makes the elements.
const NEAR = "600px 0px"; // how far from the screen a figure starts to load
const REASONS = {
  download: "a download failed. Check the connection, and reload the page.",
  python: "Python could not run it in this browser.",
};
const STOPPED = "Python has stopped, so this figure no longer follows its controls. Reload the page.";
const settings = JSON.parse(document.querySelector("#figure-settings").textContent);
const addressOf = (path) => new URL(path, location.href).href;

const figures = [];
let worker;
let mayDownload = !navigator.connection?.saveData;

// The one worker, which starts when the first figure needs it.
function python() {
  if (worker) return worker;
  worker = new Worker(settings.worker, { type: "module" });
  worker.onerror = () => failAll("download");
  worker.onmessage = ({ data }) => {
    if (data.id === undefined) failAll(data.failure);
    else if (data.failure) figures[data.id].fail(data.failure);
    else figures[data.id].receive(JSON.parse(data.text), data.numbers);
  };
  const addresses = Object.entries(settings.python).map(([name, path]) => [name, addressOf(path)]);
  worker.postMessage({ addresses: Object.fromEntries(addresses) });
  return worker;
}

function failAll(reason) {
  for (const figure of figures) figure.fail(reason);
}

const plotlyByAddress = new Map();
function loadPlotly(src) {
  const load = (resolve, reject) => {
    const script = Object.assign(document.createElement("script"), { src, onerror: reject });
    script.onload = () => resolve(window.Plotly);
    document.head.append(script);
  };
  if (!plotlyByAddress.has(src)) plotlyByAddress.set(src, new Promise(load));
  return plotlyByAddress.get(src);
}

// One figure, and the carrier of its view: canvas.js, in the view, says what a carrier is.
class LiveFigure extends EventTarget {
  darkColours = {};
  isExported = false;
  #hasStopped = false;
  #values = {};

  constructor(box, id) {
    super();
    this.box = box;
    this.id = id;
    this.status = box.querySelector(".figure-status");
    this.isLinked = "linked" in box.dataset; // on its own page, the address holds the view
  }

  get state() {
    return this.box.dataset.state;
  }

  #enter(state, ...message) {
    this.box.dataset.state = state;
    this.status.replaceChildren(...message);
  }

  // Called when the figure nears the screen.
  approach() {
    if (this.state && this.state !== "waiting") return;
    if (mayDownload) return this.#load();
    const button = Object.assign(document.createElement("button"), { textContent: "Bring the figures to life (11 MB)" });
    button.onclick = () => {
      mayDownload = true;
      for (const figure of figures) if (figure.state === "waiting") figure.approach();
    };
    this.#enter("waiting", "This picture is still, because your browser asks to save data. ", button);
  }

  async #load() {
    this.#enter("loading", "Loading the live figure…");
    const firstFrame = new Promise((resolve) => this.addEventListener("frame", resolve, { once: true }));
    try {
      python().postMessage({ id: this.id, code: this.box.dataset.code, link: this.isLinked ? location.hash.slice(1) : "" });
    } catch {
      return failAll("python"); // workers are forbidden here
    }
    if (this.isLinked) addEventListener("hashchange", () => this.#showLink());
    try {
      const [view] = await Promise.all([import(addressOf(settings.view)), loadPlotly(settings.smallPlotly), firstFrame]);
      await this.loadPlotly();
      this.#mount(view);
    } catch {
      this.fail("download");
    }
  }

  // The view is drawn out of sight, and takes the picture's place once it is complete.
  #mount({ mountCanvas }) {
    const container = document.createElement("div");
    container.addEventListener("mmviz-drawn", () => this.#enter("live"), { once: true });
    this.box.append(container);
    mountCanvas(container, this, new AbortController().signal);
  }

  #showLink() {
    this.#notify("");
    this.#tellPython({ link: location.hash.slice(1) });
  }

  #notify(text) {
    document.querySelector(".link-notice").textContent = text;
  }

  #tellPython(message) {
    python().postMessage({ id: this.id, text: JSON.stringify(message) });
  }

  fail(reason) {
    if (this.state === "still") return; // the first reason is the true one
    if (this.state !== "live") return this.#enter("still", `This picture is still, because ${REASONS[reason]}`);
    this.#hasStopped = true;
    this.dispatchEvent(new Event("fault"));
  }

  receive({ changes = {}, notice }, numbers) {
    if (notice) this.#notify(notice);
    if (changes.frame) changes.frame.numbers = numbers;
    if (changes.panel) changes.panel = this.#withAddresses(changes.panel);
    Object.assign(this.#values, changes);
    for (const name of Object.keys(changes)) this.dispatchEvent(new Event(name));
  }

  // A link leads to the explorer's own page. The upload needs pandas, so its button leads to the notebook.
  #withAddresses(panel) {
    const toNotebook = { kind: "link", label: "Upload in the notebook…", href: addressOf(this.box.dataset.notebook) };
    return {
      ...panel,
      link: panel.link && `${addressOf(this.box.dataset.page)}#${panel.link}`,
      buttons: panel.buttons.map((button) => (button.kind === "upload" ? toNotebook : button)),
    };
  }

  get(name) {
    return this.#values[name];
  }

  send(gesture) {
    this.#tellPython({ gesture });
  }

  fault() {
    return this.#hasStopped ? STOPPED : "";
  }

  loadPlotly() {
    const { data } = JSON.parse(this.get("frame").skeleton);
    const isSolid = data.some(({ type }) => /3d|surface/.test(type));
    return loadPlotly(isSolid ? settings.wholePlotly : settings.smallPlotly);
  }
}

for (const box of document.querySelectorAll(".live-figure")) {
  const figure = new LiveFigure(box, figures.length);
  figures.push(figure);
  const onSight = (entries) => {
    if (entries.at(-1).isIntersecting) figure.approach();
  };
  new IntersectionObserver(onSight, { rootMargin: NEAR }).observe(box);
}
