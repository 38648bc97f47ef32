// What anywidget calls: `initialize` once for each canvas, and `render` for each place that shows it.
const feedOf = (model) => model.widget_manager.get_model(model.get("_feed"));

function initialize({ model }) {
  const stop = new AbortController();
  feedOf(model).then((feed) => {
    keepPicture(feed, model.get("_css"), stop.signal);
    replacePicture(feed, (el) => render({ model, el }), stop.signal);
  });
  return () => stop.abort();
}

async function render({ model, el }) {
  el.classList.add("mmviz-canvas"); // at once, as it hides the saved picture
  const feed = await feedOf(model);
  const stop = new AbortController();
  mountCanvas(el, jupyterCarrier(model, feed, stop.signal), stop.signal);
  if (!isExported(feed)) scrollAsAsked(el, feed, stop.signal);
  return () => stop.abort();
}

export default { initialize, render };
