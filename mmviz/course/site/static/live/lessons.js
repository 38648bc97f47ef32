// The lessons as the site publishes them, and how to tell their cells from those that a student wrote.
const DIGEST_BYTES = 5; // as in `digest` of course/lessons.py

/** Fetch the notebook that the site publishes at this path. The result is null for a file of the student's own. */
export async function publishedLesson(path) {
  if (!path?.endsWith(".ipynb")) return null;
  const response = await fetch(`../files/${encodeURIComponent(path)}`, { cache: "no-cache" });
  if (!response.ok) return null;
  return response.json().catch(() => null); // some hosts answer an unknown address with their front page
}

/** Give a cell's type and text, without the white space that editors change. `digest` hashes the same string. */
export function textOf({ cell_type, source }) {
  const lines = [source].flat().join("").trim().split("\n");
  return [cell_type, ...lines.map((line) => line.trimEnd())].join("\n");
}

/**
 * Make a function that says whether a cell of `notebook`, her copy of `lesson`, holds something that she wrote.
 *
 * A cell is ours if the lesson has its text. A copy of an earlier lesson also lists the digests of the cells that it
 * came with. Browsers hash only on https and localhost, so elsewhere the cells that we have since changed count as hers.
 */
export async function authorship(notebook, lesson) {
  const ourTexts = new Set(lesson.cells.map(textOf));
  const record = notebook.metadata?.mmviz ?? {};
  const ourDigests = record.published ?? Object.values(record.cells ?? {}); // release 0.2.0 wrote only `cells`
  if (crypto.subtle) {
    for (const text of notebook.cells.map(textOf)) {
      if (!ourTexts.has(text) && ourDigests.includes(await digest(text))) ourTexts.add(text);
    }
  }
  const isBlank = (cell) => textOf(cell).trim() === cell.cell_type;
  return (cell) => !isBlank(cell) && !ourTexts.has(textOf(cell));
}

async function digest(text) {
  const hash = await crypto.subtle.digest("SHA-256", new TextEncoder().encode(text));
  const bytes = [...new Uint8Array(hash, 0, DIGEST_BYTES)];
  return bytes.map((byte) => byte.toString(16).padStart(2, "0")).join("");
}
