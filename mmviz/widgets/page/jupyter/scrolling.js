// Bringing a new figure into view. After a cell has run, JupyterLab scrolls to the next one, and after Run All to the last.
const activeCell = (container) => container.closest(".jp-Notebook")?.querySelector(".jp-Cell.jp-mod-active");

// Whether the figure's cell was run by itself: then it is still the active one, or the cell after it is.
function wasRunAlone(container) {
  const cell = container.closest(".jp-Cell");
  return Boolean(cell) && [cell, cell.nextElementSibling].includes(activeCell(container));
}

// Does what the feed's `scroll` asks, once, and tells Python that it is done.
function scrollAsAsked(container, feed, signal) {
  const request = feed.get("scroll");
  if (!request) return;
  if (request === "always") container.scrollIntoView({ block: "nearest" }); // out of sight, it would not be drawn

  function onDrawn() {
    if (request === "always") holdInView(container, signal);
    else if (wasRunAlone(container)) container.scrollIntoView({ block: "nearest" });
    feed.set("scroll", "");
    feed.save_changes();
  }
  container.addEventListener("mmviz-drawn", onDrawn, { once: true });
}

// On a busy page, Run All scrolls to the last cell seconds late. Undo that, until the person takes over.
function holdInView(container, signal) {
  const scroll = () => container.scrollIntoView({ block: "nearest" });
  // That last cell is the active one. So when the active cell comes into sight, scroll back to the figure.
  const sight = new IntersectionObserver((entries) => {
    if (entries.at(-1).isIntersecting) scroll();
  });
  scroll();
  if (activeCell(container)) sight.observe(activeCell(container));
  for (const type of ["wheel", "keydown", "pointerdown"]) {
    addEventListener(type, () => sight.disconnect(), { signal, capture: true, once: true });
  }
}
