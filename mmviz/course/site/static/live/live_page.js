// Added to JupyterLite's page. It waits for the application, and hands each document that opens to the files beside it.
import { protectFiles } from "./files.js";
import { publishedLesson } from "./lessons.js";
import { readingLink, tell } from "./notices.js";
import { addOriginalButton, refreshOriginalButton, updateOldCopy } from "./originals.js";
import { fitPhone, letMenusBeTapped } from "./phone.js";
import { runLesson, watchForLoops } from "./running.js";
import { ignoreOutputs, saveSafely } from "./saving.js";

const POLL_MS = 50;
const lessonPaths = new Set(); // of the documents opened so far, those that the site publishes

/** Look after a document that has just been opened. If it is a lesson, bring it up to date and run it. */
async function adopt(panel) {
  const { context } = panel;
  await context.ready;
  saveSafely(context);
  if (!panel.content.model?.cells) return; // it is not shown as a notebook
  if (context.model.getMetadata("mmviz")) ignoreOutputs(context.model);

  let lesson = null;
  const run = () => lesson && runLesson(panel, lesson);
  watchForLoops(panel, run);
  lesson = await publishedLesson(context.path);
  if (!lesson) return;
  lessonPaths.add(context.path);
  refreshOriginalButton();
  await updateOldCopy(context, lesson);
  await run();
}

/** Adopt every document, now and later, and keep the current one's path in the address, for a reload to open. */
function followDocuments(shell) {
  const adopted = new WeakSet();
  const follow = () => {
    const path = shell.currentWidget?.context?.path;
    if (path) history.replaceState(null, "", `?path=${encodeURIComponent(path)}`);
    refreshOriginalButton();
    for (const panel of shell.widgets("main")) {
      if (!panel.context || adopted.has(panel.context)) continue;
      adopted.add(panel.context);
      // A tab that opens in the background may never get the focus, and its menus would then act on no notebook.
      if (!shell.currentWidget) panel.node.dispatchEvent(new FocusEvent("focus"));
      panel.context.pathChanged.connect(follow);
      adopt(panel);
    }
  };
  shell.currentChanged.connect(follow);
  shell.layoutModified.connect(follow);
  follow();
}

/** Report a download that failed in live_kernel.js. Other tabs hear of it too, but they share the connection. */
function reportFailedDownload({ data: address }) {
  const path = jupyterapp.shell.currentWidget?.context?.path;
  tell(
    "download",
    `Some cells cannot run, because a part of Python could not be downloaded from ${new URL(address, location).host}. ` +
      "Check your connection, or try another network, then reload this page.",
    readingLink(lessonPaths.has(path) ? path : null),
  );
}

/** Say whether the browser denies this site its storage. JupyterLite cannot start then, and does not say so. */
function isStorageBlocked() {
  try {
    localStorage.getItem("mmviz");
    return false;
  } catch {
    return true;
  }
}

async function reportBlockedStorage() {
  document.body.classList.add("mmviz-blocked");
  const path = new URLSearchParams(location.search).get("path");
  const lesson = await publishedLesson(path).catch(() => null);
  tell(
    "storage",
    "The live lesson cannot start, because this browser does not let the site store your work. " +
      `In the browser's settings, allow cookies and site data for ${location.host}, then reload this page.`,
    readingLink(lesson ? path : null),
  );
}

async function start() {
  history.pushState = () => {}; // JupyterLite would take the path out of the address
  letMenusBeTapped();
  new BroadcastChannel("mmviz-downloads").onmessage = reportFailedDownload;
  while (!window.jupyterapp) await new Promise((resolve) => setTimeout(resolve, POLL_MS));
  protectFiles(jupyterapp.serviceManager.contents);
  addOriginalButton(lessonPaths);
  await jupyterapp.restored;
  fitPhone(jupyterapp.shell);
  followDocuments(jupyterapp.shell);
}

if (isStorageBlocked()) reportBlockedStorage();
else start();
