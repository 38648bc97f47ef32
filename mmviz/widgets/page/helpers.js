// Small tools that the other files share. All the files in this folder are joined into one module.
const CLICK_PIXELS = 10; // a press that moves further is a drag or a swipe
const DOWNLOAD_MILLISECONDS = 60_000; // time for the browser to fetch a file that we hand it

function element(tag, properties = {}, ...children) {
  const made = Object.assign(document.createElement(tag), properties);
  made.append(...children);
  return made;
}

// Sets a property only if it has changed, because writing the same value would still cost a layout.
function put(target, property, value) {
  if (target[property] !== value) target[property] = value;
}

// Whether two values are equal all the way down. NaN equals NaN.
function same(a, b) {
  if (a === null || b === null || typeof a !== "object" || typeof b !== "object") return Object.is(a, b);
  if (ArrayBuffer.isView(a)) return a.length === b.length && a.every((value, i) => Object.is(value, b[i]));
  return Object.keys(a).length === Object.keys(b).length && Object.keys(a).every((key) => same(a[key], b[key]));
}

// Whether a press may begin a drag. Other presses, as on a list or a file chooser, may never report their release.
function isGrip({ button, target }) {
  return button === 0 && Boolean(target.closest?.("[type=range], .mmviz-plot"));
}

function download(name, blob) {
  const href = URL.createObjectURL(blob);
  element("a", { href, download: name }).click();
  setTimeout(() => URL.revokeObjectURL(href), DOWNLOAD_MILLISECONDS);
}
