// The page's one Python. It makes explorers and passes messages to and from them; host.py does the rest.
const PACKAGES = "/packages";
const hosts = new Map();
let python;

// Left alone, Pyodide only logs a failed download, and the page would say "Loading" for ever.
const plainFetch = self.fetch;
self.fetch = (...request) =>
  new Promise((resolve) => {
    const report = () => postMessage({ failure: "download" });
    plainFetch(...request).then((response) => {
      if (!response.ok) return report();
      response.clone().arrayBuffer().catch(report); // the connection may also drop halfway
      resolve(response);
    }, report);
  });

// Returns the class `Host`. The packages download while Python starts.
async function start({ indexURL, stdLibURL, packagesURL }) {
  const packages = fetch(packagesURL).then((response) => response.arrayBuffer());
  const { loadPyodide } = await import(`${indexURL}pyodide.mjs`);
  const env = { MMVIZ_CANVAS: "mmviz.course.site.figures.canvas:PageCanvas", PYTHONPATH: PACKAGES, PYTHONOPTIMIZE: "2" };
  const fsInit = (files) => files.mkdir(PACKAGES); // Python drops a path that is not there when it starts
  const pyodide = await loadPyodide({ indexURL, stdLibURL, env, fsInit });
  pyodide.unpackArchive(await packages, "zip", { extractDir: PACKAGES });
  return pyodide.pyimport("mmviz.course.site.figures.host").Host;
}

function open(Host, { id, code, link }) {
  const post = (text, numbers) => postMessage({ id, text, numbers: numbers?.toJs() });
  hosts.set(id, Host(code, link, post));
}

self.onmessage = async ({ data }) => {
  if (data.addresses) {
    python = start(data.addresses);
    python.catch((error) => {
      console.error(error);
      postMessage({ failure: error instanceof TypeError ? "download" : "python" }); // as a failed import raises
    });
    return;
  }
  const Host = await python;
  try {
    if (data.code) open(Host, data);
    else hosts.get(data.id).receive(data.text);
  } catch (error) {
    console.error(error);
    postMessage({ id: data.id, failure: "python" });
  }
};
