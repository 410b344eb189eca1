// A route through places.

function drawRoute(chart) {
  const { plot, svg, width } = chart;
  const size = plot.sizes.findLast((each) => each.width <= width) ?? plot.sizes[0];
  const scale = size.scale * Math.min(width / size.width, 1.15);
  const height = plot.extent[1] * scale + 5 * LINE;
  const x = (value) => width / 2 + (value - plot.extent[0] / 2) * scale;
  const y = (value) => height - 2.5 * LINE - value * scale;
  const [across, up] = plot.line;
  const weight = clamp(scale / 16 / Math.sqrt(plot.count), 0.4, 1.8);
  const path = d3
    .line()
    .defined((value) => value !== null)
    .x(x)
    .y((_, at) => y(up[at]));
  add(svg, "path", { class: "curve", d: path(across), stroke: "var(--accent)" }).style("stroke-width", weight);
  const stops = plot.places.map(([east, north], at) => ({ x: x(east), y: y(north), at }));
  for (const stop of stops) add(svg, "circle", { cx: stop.x, cy: stop.y, r: 1.5 * weight, fill: "var(--ink)" });
  const legend = d3.select(chart.box).insert("div", "svg").attr("class", "legend");
  for (const [name, stop, colour] of [
    ["Start", stops[0], "var(--good)"],
    ["End", stops.at(-1), "var(--bad)"],
  ].slice(0, plot.closed ? 1 : 2)) {
    add(svg, "circle", { class: "dot", cx: stop.x, cy: stop.y, r: 6, fill: colour });
    const key = legend.append("span");
    add(key, "i", { class: "key dot" }).style("color", colour);
    key.append("span").text(name);
  }
  for (const label of size.labels) {
    const [stop, x2, y2] = [stops[label.stop], x(label.x), y(label.y)];
    if (Math.hypot(stop.x - x2, stop.y - y2) > LINE)
      add(svg, "line", { class: "axis", x1: stop.x, y1: stop.y, x2, y2 });
    write(svg, label.text, x2, y2, label.side > 0 ? "start" : "end", "halo");
  }
  if (stops.length < plot.count) return height;
  followPointer(chart, { x: 0, y: 0, width, height }, (marks, east, south) => {
    const stop = least(stops, (each) => Math.hypot(each.x - east, each.y - south));
    add(marks, "circle", { cx: stop.x, cy: stop.y, r: 5, fill: "var(--accent)" });
    return { heading: [`Stop ${stop.at + 1}`, plot.names[stop.at]].filter(Boolean).join(": "), entries: [] };
  });
  return height;
}
