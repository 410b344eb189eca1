// Draws the chart that an element describes, in the form that browser.py writes.

function drawChart(box, width) {
  const { name, height } = box.dataset;
  const plot = JSON.parse(box.dataset.plot);
  if (!states.has(name)) states.set(name, { hidden: new Set(), pointer: null });
  const state = states.get(name);
  plot.series?.forEach((series, index) => Object.assign(series, { index, hidden: state.hidden.has(series.name) }));
  const visible = plot.series?.filter((series) => !series.hidden);
  const svg = add(d3.select(box).text(""), "svg", { role: "group", "aria-label": box.dataset.title });
  ruler.font = `12px ${getComputedStyle(box).fontFamily}`;
  const draw = { lines: drawLines, rows: drawRows, route: drawRoute }[plot.kind];
  const end = draw({ box, plot, state, visible, svg, width, height: 78 * height });
  svg.attr("viewBox", `0 0 ${width} ${end}`);
}
