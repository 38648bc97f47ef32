// Running a lesson when it opens, and getting out of a cell that never ends.
import { authorship, textOf } from "./lessons.js";
import { button, tell, withdraw } from "./notices.js";

const BLANK = "return ..."; // the body of an exercise, as in course/lessons.py
const LONG_RUN_MS = 15_000;

/**
 * Run the lesson's own cells in the notebook `panel`. Her cells run only when she asks, since one may never end.
 *
 * No later cell depends on an answer, so the run goes on past her answers and the cells that she added. It stops at any
 * other cell that she changed, because the results below would not be those of the code on the page.
 */
export async function runLesson(panel, lesson) {
  const isHers = await authorship(panel.model.toJSON(), lesson);
  const neededLater = lesson.cells.filter((cell) => cell.cell_type === "code" && !textOf(cell).includes(BLANK));
  const isNeededLater = (cell) => neededLater.some(({ id }) => id === cell.id);

  const herCells = codeCells(panel).filter((cell) => isHers(cell.model.sharedModel));
  for (const cell of herCells) cell.model.executionCount = null; // the stored number would say that it has run
  if (herCells.length) offerToRunHers(panel, isHers, `Your cells in ${panel.context.path} run only when you ask.`);

  panel.node.classList.add("mmviz-starting");
  await pythonAnswers(panel); // until then, the saved pictures stay
  panel.node.classList.remove("mmviz-starting");
  await runCells(panel, isHers, (cell) => {
    if (!isHers(cell)) return "run";
    if (!isNeededLater(cell)) return "skip";
    const text = `${panel.context.path} has run as far as a cell that you changed. Your cells run only when you ask.`;
    offerToRunHers(panel, isHers, text);
    return "stop";
  });
}

function offerToRunHers(panel, isHers, text) {
  const topic = `not run ${panel.id}`;
  const runAll = async () => {
    withdraw(topic);
    await pythonAnswers(panel);
    await runCells(panel, isHers, () => "run");
  };
  tell(topic, text, button("Run my cells too", runAll));
  panel.disposed.connect(() => withdraw(topic));
}

const latestRun = new WeakMap(); // for each notebook; an earlier run gives way to it

/**
 * Go through the code cells, for each of which `choose` says "run", "skip" or "stop".
 *
 * Unlike Run All, this leaves the page where it is, and goes on past an error in one of her cells.
 */
async function runCells(panel, isHers, choose) {
  const thisRun = Symbol();
  latestRun.set(panel, thisRun);
  for (const cell of codeCells(panel)) {
    if (panel.isDisposed || latestRun.get(panel) !== thisRun) return;
    if (cell.isDisposed) continue;
    const choice = choose(cell.model.sharedModel); // at the last moment, since she may be typing in it
    if (choice === "stop") return;
    if (choice === "skip") continue;
    const mayFail = isHers(cell.model.sharedModel);
    const reply = await cell.constructor.execute(cell, panel.sessionContext).catch(() => null);
    if (reply === null) return; // Python was restarted, or she ran the cell herself
    if (reply?.content.status === "error" && !mayFail) return;
  }
}

/** Say how to stop a cell when she presses Interrupt, which does nothing in a browser, or when one has run for long. */
export function watchForLoops(panel, afterRestart) {
  const { sessionContext } = panel;
  const { commands, shell } = jupyterapp;
  const topic = `loop ${panel.id}`;
  const restart = async () => {
    withdraw(topic);
    await sessionContext.restartKernel();
    await afterRestart();
  };
  const explain = () =>
    tell(
      topic,
      `A cell in ${panel.context.path} is still running. In a browser, only a restart of Python can stop it, so restart ` +
        "if it is in an endless loop. What you wrote is kept.",
      button("Restart Python", restart),
    );
  const explainInterrupt = (_, { id }) => {
    const isBusy = sessionContext.session?.kernel?.status === "busy";
    if (id.includes("interrupt") && shell.currentWidget === panel && isBusy) explain();
  };
  commands.commandExecuted.connect(explainInterrupt);

  let timer;
  const forget = () => {
    clearTimeout(timer);
    withdraw(topic);
  };
  panel.disposed.connect(() => {
    forget();
    commands.commandExecuted.disconnect(explainInterrupt);
  });
  sessionContext.iopubMessage.connect((_, { header }) => {
    if (header.msg_type !== "execute_input") return;
    forget();
    timer = setTimeout(explain, LONG_RUN_MS);
  });
  sessionContext.statusChanged.connect((_, status) => {
    if (status !== "busy") forget();
  });
}

async function pythonAnswers({ sessionContext }) {
  await sessionContext.ready;
  await sessionContext.session?.kernel?.info;
}

function codeCells(panel) {
  return panel.isDisposed ? [] : panel.content.widgets.filter((cell) => cell.model.type === "code");
}
