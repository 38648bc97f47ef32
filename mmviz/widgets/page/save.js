// Saving a plot as a file, with the page's warnings written above it.
const WARNING_COLOUR = "#d55e00";
const WARNING_PIXELS = { letter: 7.5, line: 19, gap: 12, top: 20 };
const PNG_SCALE = 2;

// Breaks `text` at spaces into lines of about so many `letters`. A word that is longer gets a line to itself.
function wrap(text, letters) {
  const longestLine = new RegExp(`\\S.{0,${letters}}(?=\\s|$)|\\S+`, "g");
  return text.match(longestLine);
}

// A copy of `layout` that has the `warnings`, which are escaped text, above the figure and any title that it has.
function withWarnings(layout, warnings) {
  if (!warnings.length) return { ...layout };
  const letters = Math.floor(layout.width / WARNING_PIXELS.letter);
  const lines = warnings.flatMap((text) => wrap(text.replaceAll("$", "&#36;"), letters)); // plotly takes $ for TeX
  const extra = WARNING_PIXELS.line * lines.length + WARNING_PIXELS.gap;
  const title = {
    text: [...lines, layout.title?.text].filter(Boolean).join("<br>"),
    font: { size: PLAIN_FONT_PIXELS, color: WARNING_COLOUR },
    x: 0.01,
    y: 1,
    yanchor: "top",
    pad: { t: WARNING_PIXELS.top },
  };
  return { ...layout, title, height: layout.height + extra, margin: { ...layout.margin, t: layout.margin.t + extra } };
}

async function savePlot(Plotly, plot, format, warnings) {
  const layout = withWarnings(plot.layout, warnings);
  const scale = format === "png" ? PNG_SCALE : 1;
  const options = { format, width: layout.width, height: layout.height, filename: "mmviz", scale };
  await Plotly.downloadImage({ data: plot.data, layout }, options);
}
