// Renaming, uploading, deleting and making files. JupyterLite lets each of these write over a student's work.
import { authorship, publishedLesson } from "./lessons.js";
import { tell } from "./notices.js";
import { copyBeside, saveEdits } from "./saving.js";

const FIRST_CHUNK = 1; // a large upload is saved in numbered chunks
const LAST_CHUNK = -1;

/** Make each operation that would replace her work keep a copy of it first. */
export function protectFiles(contents) {
  protectFromRenaming(contents);
  protectLessons(contents);
  protectFromNewFiles(contents.defaultDrive);
}

/** Put the site's version of a lesson back. The result is the path of the copy that keeps her work, if she had any. */
export async function restoreOriginal(path) {
  const copy = await keepHerWork(path);
  await jupyterapp.serviceManager.contents.defaultDrive.delete(path); // the stored file was hiding the site's
  return copy;
}

/** Close this tab's views of a file, so that none shows or saves a version that has been replaced. */
export function closeViews(path) {
  for (const view of viewsOf(path)) view.dispose();
}

function protectFromRenaming(contents) {
  const plainRename = contents.rename.bind(contents);
  contents.rename = async (path, newPath) => {
    const target = await find(newPath);
    if (target && newPath !== path) {
      const types = [target.type, (await find(path))?.type];
      if (types.includes("directory")) throw new Error(`The name ${newPath} is taken.`);
      await keepHerWork(newPath);
      closeViews(newPath);
    }
    return plainRename(path, newPath);
  };
}

// JupyterLab asks before each of these, but a lesson is always there, so its question does not say that work is at stake.
function protectLessons(contents) {
  const plainSave = contents.save.bind(contents);
  contents.save = async (path, options) => {
    const isUpload = options?.format === "base64";
    if (!isUpload || !(await publishedLesson(path))) return plainSave(path, options);
    if ((options.chunk ?? FIRST_CHUNK) === FIRST_CHUNK) {
      await keepHerWork(path);
      closeViews(path);
    }
    const saved = await plainSave(path, options);
    if ((options.chunk ?? LAST_CHUNK) === LAST_CHUNK) jupyterapp.commands.execute("docmanager:open", { path });
    return saved;
  };

  const plainDelete = contents.delete.bind(contents); // "Save As" also deletes the file that is in its way
  contents.delete = async (path) => {
    if (await publishedLesson(path)) {
      await keepHerWork(path);
      closeViews(path);
    }
    return plainDelete(path);
  };

  const plainRestore = contents.restoreCheckpoint.bind(contents);
  contents.restoreCheckpoint = async (path, checkpoint) => {
    if (await publishedLesson(path)) await keepHerWork(path);
    return plainRestore(path, checkpoint);
  };
}

// JupyterLite numbers "Untitled" files by a counter, without looking whether she has uploaded one of that name.
function protectFromNewFiles(drive) {
  const plainNextNumber = drive._incrementCounter.bind(drive);
  drive._incrementCounter = async (type) => {
    const paths = await (await drive.storage).keys();
    const prefix = { notebook: "Untitled", file: "untitled", directory: "Untitled Folder" }[type];
    while (true) {
      const number = await plainNextNumber(type);
      const name = new RegExp(`(^|/)${prefix}${number || ""}(\\.|$)`); // the first has no number
      if (!paths.some((path) => name.test(path))) return number;
    }
  };
}

/** Copy the file at this path, unless it is a lesson with nothing of hers. The result is the copy's path, or null. */
async function keepHerWork(path) {
  for (const { context } of viewsOf(path)) await saveEdits(context);
  const lesson = await publishedLesson(path);
  if (lesson) {
    const stored = await find(path, { content: true, format: "json" });
    const notebook = stored?.content;
    if (notebook?.cells && !notebook.cells.some(await authorship(notebook, lesson))) return null;
  }
  const copy = await copyBeside(path);
  tell(`copied ${path}`, `Your earlier version of ${path} is kept as ${copy.path}.`);
  return copy.path;
}

/** Get what JupyterLab knows of a file, or null if there is none that it can read. */
function find(path, options = { content: false }) {
  return jupyterapp.serviceManager.contents.get(path, options).catch(() => null);
}

function viewsOf(path) {
  return [...jupyterapp.shell.widgets("main")].filter((view) => view.context?.path === path);
}
