// Getting the site's version of a lesson back. A copy in the browser's storage hides that version.
import { closeViews, restoreOriginal } from "./files.js";
import { authorship } from "./lessons.js";
import { button, tell } from "./notices.js";

const COMMAND = "mmviz:original"; // live.py puts it in the toolbar
const YOURS_IS_KEPT = 'what you wrote is kept in a tab beside it, with "(copy)" in its name.';

/** Add the toolbar's Original button, for those notebooks whose path is in `lessonPaths`. */
export function addOriginalButton(lessonPaths) {
  const { commands, shell } = jupyterapp;
  const currentPath = () => shell.currentWidget?.context?.path;
  commands.addCommand(COMMAND, {
    label: "Original",
    caption: "Get the original lesson back, and keep your copy",
    isEnabled: () => lessonPaths.has(currentPath()),
    execute: () => {
      const path = currentPath();
      offer(path, `If you open the original of ${path}, ${YOURS_IS_KEPT}`, "Open the original");
    },
  });
}

export const refreshOriginalButton = () => jupyterapp.commands.notifyCommandChanged(COMMAND);

/** If the open notebook is a copy of an earlier `lesson`, replace it, or offer to if it holds something of hers. */
export async function updateOldCopy(context, lesson) {
  const notebook = context.model.toJSON();
  const isCurrent = String(notebook.metadata.mmviz?.published) === String(lesson.metadata.mmviz.published);
  if (isCurrent) return;
  if (notebook.cells.some(await authorship(notebook, lesson))) {
    const text =
      `The site has a newer version of ${context.path}. This is your own copy, and some of its cells may no longer ` +
      `run. If you open the new lesson, ${YOURS_IS_KEPT}`;
    offer(context.path, text, "Open the new lesson");
    return;
  }
  await restoreOriginal(context.path);
  await context.revert();
  context.model.dirty = false;
}

function offer(path, text, label) {
  const topic = `original ${path}`;
  const reportFailure = (error) => tell(topic, `Your copy could not be kept (${error.name}), so ${path} is unchanged.`);
  tell(topic, text, button(label, () => openOriginal(path).catch(reportFailure)));
}

/** Load the page anew, so that the original gets a kernel in which none of her code has run. */
async function openOriginal(path) {
  const copy = await restoreOriginal(path);
  closeViews(path);
  const paths = copy ? [copy, path] : [path];
  location.search = paths.map((each) => `path=${encodeURIComponent(each)}`).join("&");
}
