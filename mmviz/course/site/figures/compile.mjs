// `node compile.mjs PYODIDE FOLDER` replaces each module in FOLDER that the explorers import by its bytecode.
// Bytecode suits only one version of Python, so the browser's own Python has to make it.
import { join } from "node:path";
import { pathToFileURL } from "node:url";

const [indexURL, folder] = process.argv.slice(2);
const { loadPyodide } = await import(pathToFileURL(join(indexURL, "pyodide.mjs")));
const pyodide = await loadPyodide({ indexURL, env: { MMVIZ_CANVAS: "mmviz.course.site.figures.canvas:PageCanvas" } });
pyodide.mountNodeFS("/build", folder);
pyodide.runPython(`
import py_compile, sys
from pathlib import Path

sys.dont_write_bytecode = True
sys.path.append("/build/packages")
import encodings.cp437  # for the names in a zip file
import numpy.random
import mmviz.course.site.figures.host, mmviz.explorers

for name in list(sys.modules):
    path = name.replace(".", "/")
    for source in [*Path("/build").glob(f"*/{path}.py"), *Path("/build").glob(f"*/{path}/__init__.py")]:
        timeless = py_compile.PycInvalidationMode.UNCHECKED_HASH
        py_compile.compile(source, source.with_suffix(".pyc"), doraise=True, optimize=2, invalidation_mode=timeless)
        source.unlink()
`);
