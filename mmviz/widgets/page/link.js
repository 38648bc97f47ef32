// The queue of gestures for Python. They go one at a time, and each waits for the answer to the one before, so that a
// fast drag never builds up a backlog.
const PATIENCE_MILLISECONDS = 3000;
const LATE = "Python has not answered yet. It may be busy with other work, or it may have stopped.";

// Folds `gesture` into the `waiting` one if Python need not see both, and says whether it did.
function mergeGestures(waiting, gesture) {
  if (waiting?.kind !== gesture.kind || waiting.name !== gesture.name) return false;
  if (gesture.kind === "step" && waiting.value * gesture.value > 0) {
    waiting.value += gesture.value;
    return true;
  }
  if (gesture.kind === "move" || gesture.kind === "drag") {
    Object.assign(waiting, gesture);
    return true;
  }
  return false;
}

// Opens a queue to Python through `carrier`. Returns `send`, which adds a gesture, and four questions about the queue:
//   trouble()        a sentence if Python is late or cannot be reached, or ""
//   isBroken()       whether there is no Python to send to
//   isIdle()         whether the last gesture has been answered
//   isPending(name)  whether a new value for that control is still on its way
// `onChange` is called when a gesture goes, when its answer arrives, and when `trouble()` changes.
function connect(carrier, signal, onChange) {
  const viewId = Math.random().toString(36).slice(2); // one explorer can have several views
  const queue = [];
  let sentCount = 0;
  let lastSerial;
  let awaited = null;
  let isLate = false;
  let timer;

  function sendNext() {
    if (awaited || !queue.length) return;
    lastSerial = `${viewId}-${sentCount++}`;
    awaited = queue.shift();
    const { buffers, ...gesture } = awaited;
    carrier.send({ ...gesture, serial: lastSerial }, buffers);
    timer = setTimeout(() => stopWaiting({ late: true }), PATIENCE_MILLISECONDS);
    onChange();
  }

  function stopWaiting({ late }) {
    clearTimeout(timer);
    awaited = null;
    isLate = late;
    sendNext();
    onChange();
  }

  function send(gesture) {
    if (!mergeGestures(queue.at(-1), gesture)) queue.push(gesture);
    sendNext();
  }

  function onAnswer() {
    if (carrier.get("answered") === lastSerial) stopWaiting({ late: false });
  }

  function onFile({ detail: { file, serial, buffers } }) {
    if (serial.startsWith(viewId)) download(file, new Blob(buffers, { type: "text/csv" }));
  }

  carrier.addEventListener("answered", onAnswer, { signal });
  carrier.addEventListener("file", onFile, { signal });
  carrier.addEventListener("fault", onChange, { signal });
  signal.addEventListener("abort", () => clearTimeout(timer));
  return {
    send,
    trouble: () => carrier.fault() || (isLate ? LATE : ""),
    isBroken: () => carrier.isExported || Boolean(carrier.fault()),
    isIdle: () => !awaited && !isLate,
    // While a control's own gesture is on its way, what Python last said of it is out of date. A step moves nothing.
    isPending: (name) => [awaited, ...queue].some((gesture) => gesture?.name === name && gesture.kind !== "step"),
  };
}
