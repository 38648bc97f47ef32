// Loads Pyodide in the kernel's worker, and reports each failed download to live_page.js. Left alone, Pyodide only
// logs the failure, and the student sees a kernel that never starts or a module that seems not to exist.
const report = (address) => new BroadcastChannel("mmviz-downloads").postMessage(address);
const plainFetch = self.fetch;

const PART_OF_PYTHON = /\.(whl|wasm|zip)$|pyodide-lock/;
const CHANGES_WITH_THE_SITE = /\/mmviz-[^/]*$|pyodide-lock/;

self.fetch = async (resource, options) => {
  const address = String(resource.url ?? resource);
  if (!PART_OF_PYTHON.test(address)) return plainFetch(resource, options);
  // A republished lesson needs the mmviz that came with it, whatever the browser has cached.
  if (CHANGES_WITH_THE_SITE.test(address)) options = { ...options, cache: "no-cache" };
  try {
    const response = await plainFetch(resource, options);
    if (!response.ok) report(address);
    response.clone().arrayBuffer().catch(() => report(address)); // the connection may also drop halfway
    return response;
  } catch (error) {
    report(address);
    throw error;
  }
};

/** Load Pyodide as its own `loadPyodide` does. The kernel imports this file in place of Pyodide's. */
export async function loadPyodide(options) {
  const address = `${options.indexURL}pyodide.mjs`;
  try {
    const pyodide = await import(address);
    return await pyodide.loadPyodide(options);
  } catch (error) {
    report(address);
    throw error;
  }
}
