// Saving an open document: within a second of each edit, never over another tab's version, and with no dialog.
// A "context" is JupyterLab's link between an open document and its file. It has no public way to change that file or
// to report an error otherwise, so three of its private methods are used here.
import { button, tell, withdraw } from "./notices.js";

const SAVE_DELAY_MS = 700;
const LONGEST_WAIT_MS = 2000;

/** Take over the saving of a document that has just been opened. */
export function saveSafely(context) {
  const plainSave = context.save.bind(context);
  context.save = () =>
    oneAtATime(async () => {
      if (await wasChangedElsewhere(context)) await continueInCopy(context);
      await plainSave();
      withdraw(`unsaved ${context.path}`);
    });
  context._handleError = (error) => reportFailure(context, error);
  if (context.model.cells) context.download = () => downloadAsShown(context);

  // JupyterLab's own timer cannot promise a second: it waits ten times as long as the last save took.
  let timer = null;
  const saveNow = () => {
    timer = null;
    saveEdits(context).catch((error) => reportFailure(context, error));
  };
  context.model.contentChanged.connect(() => (timer ??= setTimeout(saveNow, SAVE_DELAY_MS)));
  document.addEventListener("visibilitychange", saveNow);
}

/** Save the document if it has edits that are not stored yet. */
export async function saveEdits(context) {
  if (!context.isDisposed && context.model.dirty) await context.save();
}

/** Let only a change of text count as an edit, so that a tab which merely runs a lesson stores nothing. */
export function ignoreOutputs(model) {
  const text = () => JSON.stringify(model.sharedModel.cells.map((cell) => [cell.cell_type, cell.source]));
  let savedText = text();
  model.dirty = false;
  model.stateChanged.connect((_, { name }) => {
    if (name !== "dirty") return;
    if (!model.dirty) savedText = text();
    else if (text() === savedText) model.dirty = false;
  });
}

let lastSave = Promise.resolve();

/** Start `save` when this tab's earlier saves have ended. */
function oneAtATime(save) {
  const next = () => apartFromOtherTabs(save);
  lastSave = lastSave.then(next, next);
  return lastSave;
}

/** Wait for a save in another tab, but not for a tab that is frozen. On plain http, browsers have no locks to wait on. */
async function apartFromOtherTabs(save) {
  if (!navigator.locks) return save();
  const signal = AbortSignal.timeout(LONGEST_WAIT_MS);
  try {
    return await navigator.locks.request("mmviz-saving", { signal }, save);
  } catch (error) {
    if (error === signal.reason) return save();
    throw error;
  }
}

/** Say whether the stored file is another than the one that this document last read or wrote. */
async function wasChangedElsewhere(context) {
  const stored = await jupyterapp.serviceManager.contents.get(context.path, { content: false }).catch(() => null);
  return stored !== null && stored.last_modified !== context.contentsModel.last_modified;
}

/** Leave the stored file as it is, and give the open document a new one. Her cursor and her kernel stay as they are. */
async function continueInCopy(context) {
  const { path } = context;
  const copy = await copyBeside(path);
  context._updateContentsModel(copy);
  context._updatePath(copy.path);
  tell(
    `copied ${path}`,
    `${path} was changed in another tab, so both versions are kept. What you see here is now saved as ${copy.path}.`,
  );
}

/** Copy a stored file within its folder. JupyterLite adds "(copy)" to the name until it is free. */
export function copyBeside(path) {
  const folder = path.split("/").slice(0, -1).join("/");
  return jupyterapp.serviceManager.contents.copy(path, folder);
}

function reportFailure(context, error) {
  if (context.isDisposed) return;
  tell(
    `unsaved ${context.path}`,
    `The browser could not store or read ${context.path} (${error.name}). Its storage may be full. ` +
      "Download your work before you leave this page.",
    button("Download", () => downloadAsShown(context)),
  );
}

/** Download what this tab shows. JupyterLab would download the stored file, which can be older, or another tab's. */
function downloadAsShown(context) {
  const link = document.createElement("a");
  link.href = URL.createObjectURL(new Blob([context.model.toString()], { type: "application/octet-stream" }));
  link.download = context.contentsModel.name;
  link.click();
}
