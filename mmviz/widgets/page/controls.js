// The row of buttons and the grid of controls, kept in line with the `panel` that Python describes.
const PIECE_BYTES = 2 ** 21; // Jupyter closes the connection on a message of over 10 MB

// Returns the elements for one of the panel's buttons. The `kind` "link" opens `href`, and "upload" sends a file of up
// to `most` bytes. Any other kind reports a press.
function makeButton({ label, kind, most, href }, { send, stopPlaying }) {
  if (kind === "link") return [element("a", { className: "mmviz-link", textContent: label, href, target: "_blank" })];
  const button = element("button", { className: kind ? `mmviz-${kind}` : "", textContent: label });
  if (kind !== "upload") {
    button.onclick = () => {
      stopPlaying();
      send({ kind: "press", name: label });
    };
    return [button];
  }
  const chooser = element("input", { type: "file", accept: ".csv,.tsv,.tab,.txt", hidden: true });
  button.onclick = () => {
    stopPlaying();
    chooser.click();
  };
  chooser.onchange = async () => {
    const [file] = chooser.files;
    if (file) await sendFile(file, most, (piece) => send({ kind: "file", name: label, ...piece }));
    chooser.value = ""; // so that the same file, once mended, can be chosen again
  };
  return [button, chooser];
}

// Sends a file in pieces. Of one that has more than `mostBytes`, only the size goes, so that Python can refuse it.
async function sendFile(file, mostBytes, sendPiece) {
  const about = { file: file.name, size: file.size };
  try {
    const bytes = file.size > mostBytes ? new ArrayBuffer(0) : await file.arrayBuffer();
    let start = 0;
    do {
      sendPiece({ ...about, start, buffers: [bytes.slice(start, start + PIECE_BYTES)] });
      start += PIECE_BYTES;
    } while (start < bytes.byteLength);
  } catch (error) {
    // An empty piece at the file's end makes Python stop waiting for more, and report the failure.
    sendPiece({ ...about, start: file.size, failure: `${error}` });
  }
}

// Makes one control in its `box`, with the function that updates it. The `context` is the members of link.js's queue,
// with `signal`, `refresh` to show the panel again, and `stopPlaying` and `onStop` for the Play button.
function makeControl(description, context) {
  const { parts, show } = MAKERS[description.kind](description, context);
  const box = element("div", { className: `mmviz-control mmviz-${description.kind}`, title: description.tip }, ...parts);
  box.classList.toggle("mmviz-playable", Boolean(description.playable));
  return { box, show };
}

// Fills `buttonRow` and `grid`. Returns a function that shows a panel, and says whether its error found a control.
function mountControls(buttonRow, grid, link, signal, refresh) {
  const bubble = element("p", { className: "mmviz-error mmviz-bubble", role: "alert", title: "Click to close" });
  let controls = new Map();
  let builtButtons;
  let builtControls;
  // Many things stop the Play button, but it is made later, if at all. It then hands `onStop` the function that stops it.
  let stopPlayButton = () => {};
  const stopPlaying = () => stopPlayButton();
  const onStop = (action) => {
    stopPlayButton = action;
  };
  const context = { ...link, signal, refresh, stopPlaying, onStop };

  bubble.onclick = () => {
    bubble.hidden = true;
  };
  const sight = new IntersectionObserver((entries) => {
    if (!entries.at(-1).isIntersecting) stopPlaying();
  });
  sight.observe(grid.parentNode);
  signal.addEventListener("abort", () => {
    stopPlaying();
    sight.disconnect();
  });

  // Elements are made afresh only when their kinds or labels change, since a new one would lose the focus or a drag.
  function buildButtons({ buttons }) {
    if (same(buttons, builtButtons)) return;
    builtButtons = buttons;
    buttonRow.replaceChildren(...buttons.flatMap((description) => makeButton(description, context)));
  }

  function buildControls(panel) {
    const wanted = [panel.heading, panel.controls.map(({ name, kind, label, options }) => [name, kind, label, options])];
    if (same(wanted, builtControls)) return;
    builtControls = wanted;
    stopPlaying();
    const focusedName = [...controls.keys()].find((name) => controls.get(name).box.matches(":focus-within"));
    controls = new Map(panel.controls.map((description) => [description.name, makeControl(description, context)]));
    const heading = panel.heading ? [element("p", { className: "mmviz-heading" }, panel.heading)] : [];
    grid.replaceChildren(...heading, ...[...controls.values()].map(({ box }) => box));
    controls.get(focusedName)?.box.querySelector("input, select").focus();
  }

  // Shows an error in a bubble under the control that caused it, and returns whether there is such a control.
  function showError(error) {
    const box = error && controls.get(error.at)?.box;
    if (!box) {
      bubble.hidden = false; // so that the next error shows, even if this one was closed
      bubble.remove();
      return false;
    }
    put(bubble, "textContent", error.text);
    if (!link.isIdle()) bubble.hidden = false; // one that was closed comes back if the next gesture fails too
    if (bubble.parentNode !== box) box.append(bubble);
    const overhang = box.getBoundingClientRect().left + bubble.offsetWidth - grid.getBoundingClientRect().right;
    bubble.style.left = `${-Math.max(0, overhang)}px`;
    return true;
  }

  return (panel) => {
    buildButtons(panel);
    buildControls(panel);
    if (link.isBroken() || panel.stale) stopPlaying();
    for (const description of panel.controls) {
      if (!link.isPending(description.name)) controls.get(description.name).show(description);
    }
    return showError(panel.error);
  };
}
