// Each kind of control, on the browser's own inputs. It reports what a person does, and shows what Python says.
//
// A maker takes Python's description of a control. It returns the control's elements as `parts`, and a function `show`
// that brings them into line with a later description.
const PLAY_MILLISECONDS = 150;
const MOST_PLAY_STEPS = 500;
const TO_THE_END = 1e12; // more steps than any track has
const KEY_STEPS = {
  ArrowRight: 1,
  ArrowUp: 1,
  ArrowLeft: -1,
  ArrowDown: -1,
  PageUp: 10,
  PageDown: -10,
  End: TO_THE_END,
  Home: -TO_THE_END,
};
const MAKERS = { slider: makeSlider, text: makeText, switch: makeSwitch, choice: makeChoice, choices: makeChoice };

function makeSlider({ name, label, playable }, context) {
  const { send, stopPlaying, refresh, signal } = context;
  const range = element("input", { type: "range", step: "any", ariaLabel: label });
  const track = element("span", { className: "mmviz-track" }, range);
  const field = textField(label, (text) => report("type", text), refresh);
  let described;
  let isHeld = false;
  let touch = null; // a finger that lands on the track may be about to scroll, so it counts once it moves sideways or lifts

  function report(kind, value) {
    if (playable) stopPlaying();
    send({ kind, name, value });
  }

  function reportPosition() {
    touch = null;
    report("move", range.valueAsNumber);
  }

  function letGo() {
    if (!isHeld) return;
    isHeld = false;
    touch = null;
    refresh();
  }

  range.oninput = () => {
    if (!touch) reportPosition();
  };
  range.onpointerdown = (event) => {
    isHeld = true;
    touch = event.pointerType === "touch" ? event : null;
  };
  range.onpointermove = ({ clientX }) => {
    if (touch && Math.abs(clientX - touch.clientX) > CLICK_PIXELS) reportPosition();
  };
  range.onpointerup = () => {
    // The browser rounds a slider's position, so compare to six decimals, as POSITION_DECIMALS in controls.py does.
    const hasMoved = range.valueAsNumber.toFixed(6) !== described.value?.toFixed(6);
    if (touch && hasMoved) reportPosition();
  };
  range.onkeydown = (event) => {
    if (!KEY_STEPS[event.key] || event.altKey || event.metaKey) return;
    event.preventDefault();
    report("step", KEY_STEPS[event.key]);
  };
  for (const type of ["pointerup", "pointercancel", "blur"]) addEventListener(type, letGo, { signal });
  if (playable) track.prepend(playButton(() => described, context));

  function show(description) {
    described = description;
    put(range, "disabled", described.value === null);
    put(range, "ariaValueText", described.text);
    put(field.input, "placeholder", described.asks ? "?" : "");
    field.show(described.text);
    if (isHeld || described.value === null) return;
    for (const key of ["min", "max", "value"]) put(range, key, `${described[key]}`);
  }
  return { parts: [element("span", {}, label), track, field.input], show };
}

// Steps a slider to its end. `describe()` gives Python's latest description of that slider.
function playButton(describe, { send, isIdle, onStop, stopPlaying }) {
  const button = element("button", { className: "mmviz-play", textContent: "Play" });
  let timer = null;

  // Stops if out of sight or at the end. Otherwise it takes a step, but only once Python has answered the last one.
  function tick() {
    const { name, value, min, max } = describe();
    const isHidden = document.hidden || getComputedStyle(button).visibility === "hidden";
    if (isHidden || (isIdle() && value >= max)) stopPlaying();
    else if (isIdle()) send({ kind: "step", name, value: Math.ceil((max - min) / MOST_PLAY_STEPS) });
  }

  function start() {
    const { name, value, min, max } = describe();
    if (value >= max) send({ kind: "move", name, value: min });
    button.textContent = "Pause";
    timer = setInterval(tick, PLAY_MILLISECONDS);
  }

  onStop(() => {
    clearInterval(timer);
    timer = null;
    put(button, "textContent", "Play");
  });
  button.onclick = () => (timer ? stopPlaying() : start());
  return button;
}

function makeText({ name, label, tip }, { send, refresh }) {
  const field = textField(label, (value) => send({ kind: "type", name, value }), refresh);
  field.input.placeholder = tip;
  return { parts: [element("span", {}, label), field.input], show: ({ value }) => field.show(value) };
}

function makeSwitch({ name, label }, { send }) {
  const box = element("input", { type: "checkbox" });
  box.onchange = () => send({ kind: "choose", name, value: box.checked });
  return { parts: [element("label", {}, box, label)], show: ({ value }) => put(box, "checked", value) };
}

function makeChoice({ name, label, kind, options }, { send }) {
  const entries = options.map((text) => new Option(text));
  const list = element("select", { ariaLabel: label, multiple: kind === "choices" }, ...entries);
  list.onchange = () => send({ kind: "choose", name, value: [...list.selectedOptions].map((entry) => entry.index) });

  function show({ value }) {
    for (const entry of entries) put(entry, "selected", value.includes(entry.index));
  }
  return { parts: [element("span", {}, label), list], show };
}

// What is being typed is the person's until Enter or a click elsewhere hands it over, or Escape drops it.
function textField(label, onCommit, refresh) {
  const input = element("input", { type: "text", ariaLabel: label, spellcheck: false, autocomplete: "off" });
  let isEdited = false;

  function commit() {
    if (!isEdited) return;
    isEdited = false;
    onCommit(input.value);
  }

  input.oninput = () => {
    isEdited = true;
  };
  input.onchange = commit;
  input.onblur = commit;
  input.onfocus = () => input.select();
  // In Safari the rest of the click would put a caret in place of that selection.
  input.onmousedown = (event) => {
    if (input.matches(":focus")) return;
    event.preventDefault();
    input.focus();
  };
  input.onkeydown = ({ key }) => {
    if (key === "Enter") commit();
    if (key === "Escape") {
      isEdited = false;
      refresh();
    }
  };

  function show(text) {
    if (isEdited || input.value === text) return;
    input.value = text;
    if (input.matches(":focus")) input.select(); // so that typing still replaces it
  }
  return { input, show };
}
