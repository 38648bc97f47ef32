// Moving the marks that plotly drew takes a tenth of the time of asking it to draw again.
//
// Each function here returns whether it succeeded. If one does not, plotly draws the whole figure.
const LONGEST_DASHED_PIXELS = 30000; // plotly must clip a longer line, or the browser chokes on its dashes
const OUT_OF_SIGHT = [-999, -999];

// plotly's own record of the axis named "x", "y2" and so on.
function axisOf(plot, name) {
  return plot._fullLayout[`${name[0]}axis${name.slice(1)}`];
}

// Moves the marks from the traces that are `shown` to those in `data`, if they differ only in their positions.
function moveMarks(plot, data, shown) {
  try {
    const elements = [...plot.querySelectorAll(".scatterlayer > .trace")];
    const groups = new Map(elements.map((group) => [group.__data__[0].trace.index, group]));
    return data.every((trace, i) => moveTrace(plot, groups.get(i), trace, shown[i], plot.data[i].visible));
  } catch {
    return false; // this version of plotly has other private fields
  }
}

function moveTrace(plot, group, { x, y, ...style }, { x: oldX, y: oldY, ...oldStyle }, visible) {
  if (!same(style, oldStyle)) return false;
  if ((same(x, oldX) && same(y, oldY)) || visible === "legendonly") return true;
  if (!group || style.line?.shape) return false;
  const across = axisOf(plot, style.xaxis);
  const up = axisOf(plot, style.yaxis);
  // plotly's c2p turns a coordinate into pixels. If it cannot place the number 1, these axes are left to plotly.
  if (!Number.isFinite(across.c2p(1) + up.c2p(1))) return false;
  const pixels = Array.from(x, (value, i) => {
    const pixel = [across.c2p(value), up.c2p(y[i])];
    return pixel.every(Number.isFinite) ? pixel : null; // null is a gap
  });
  if (style.mode === "markers") return moveMarkers(group, pixels.filter(Boolean));
  if (style.mode === "text") return moveLabels(group, pixels);
  return style.mode === "lines" && moveLine(group, pixels, style);
}

function moveLine(group, pixels, { line, fill }) {
  const isFarOut = (pixel) => pixel && Math.hypot(...pixel) > LONGEST_DASHED_PIXELS;
  if (line.dash !== "solid" && pixels.some(isFarOut)) return false;
  const steps = pixels.map((pixel, i) => {
    if (!pixel) return "";
    return pixels[i - 1] ? `L${pixel}` : `M${pixel}`; // after a gap, move without drawing
  });
  const outline = steps.join("");
  return (fill ? [".js-line", ".js-fill"] : [".js-line"]).every((selector) => {
    const paths = group.querySelectorAll(selector); // plotly has one for each piece; the first now takes them all
    paths.forEach((path, i) => path.setAttribute("d", i === 0 ? outline : ""));
    return paths.length > 0 || !outline;
  });
}

function moveMarkers(group, pixels) {
  const markers = [...group.querySelectorAll(".point")];
  while (markers.length && markers.length < pixels.length) {
    const copy = markers[0].cloneNode();
    copy.classList.add("mmviz-extra"); // plotly does not know of it, so it is removed before plotly draws
    markers[0].parentNode.append(copy);
    markers.push(copy);
  }
  markers.forEach((marker, i) => marker.setAttribute("transform", `translate(${pixels[i] ?? OUT_OF_SIGHT})`));
  return markers.length >= pixels.length;
}

function moveLabels(group, pixels) {
  const labels = group.querySelectorAll(".textpoint text");
  const hasSeveralLines = group.querySelector("tspan.line");
  if (labels.length !== pixels.length || hasSeveralLines) return false;
  labels.forEach((label, i) => {
    const [x, y] = pixels[i] ?? OUT_OF_SIGHT;
    label.setAttribute("x", x);
    label.setAttribute("y", y);
  });
  return true;
}
