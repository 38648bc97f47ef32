// Turning a frame, as `pack` in feed.py makes it, back into a plotly figure.

// The frame's arrays, cut from its one buffer of numbers.
function arraysOf(frame) {
  const { buffer, byteOffset, byteLength } = frame.numbers;
  const numbers = new Float64Array(buffer.slice(byteOffset, byteOffset + byteLength));
  let taken = 0;

  function take(count) {
    taken += count;
    return numbers.subarray(taken - count, taken);
  }
  return JSON.parse(frame.shapes).map(([rows, columns]) =>
    columns === undefined ? take(rows) : Array.from({ length: rows }, () => take(columns)),
  );
}

// Makes the figure, with `colours` swapped, type and strokes enlarged by `scale`, and the axes over `ranges`.
function unpack(frame, { colours = {}, scale = 1, ranges = frame.ranges } = {}) {
  const arrays = arraysOf(frame);
  const figure = JSON.parse(frame.skeleton, (key, value) => {
    if (typeof value === "string") return Object.hasOwn(colours, value) ? colours[value] : value;
    if (typeof value?.size === "number" && (key === "marker" || key.endsWith("font"))) value.size *= scale;
    if (value?.width && key === "line") value.width *= scale;
    if (key === "margin") for (const side in value) value[side] *= scale;
    return value?.$array === undefined ? value : arrays[value.$array];
  });
  for (const axis in frame.ranges) figure.layout[axis].range = [...ranges[axis]];
  return figure;
}

// Puts the panels one above the other, for a narrow page, by making the changes to the layout that Python lists.
function stack({ layout, stacked }) {
  for (const [path, value] of stacked.changes) {
    const parent = path.slice(0, -1).reduce((part, key) => part[key], layout);
    parent[path.at(-1)] = value;
  }
}

// The name by which the legend switches a trace on and off.
function nameOf(trace, index) {
  return trace.legendgroup || trace.name || index;
}
