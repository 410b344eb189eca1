// Named rows of intervals, bars and ticks.

function drawMark(svg, mark, x, y, thickness) {
  const [left, right] = x.range();
  const [colour, inside] = [paint(mark.colour), (value) => x(clamp(value, ...x.domain()))];
  if (mark.shape === "bar" && Number.isFinite(mark.value)) {
    const [start, end] = d3.extent([inside(mark.base), inside(mark.base + mark.value)]);
    add(svg, "rect", { x: start, y: y - thickness / 2, width: end - start, height: thickness, fill: colour });
  }
  if (!Number.isNaN(mark.low + mark.high)) {
    const ink = mark.shape === "bar" ? "var(--ink)" : colour;
    add(svg, "line", {
      class: `interval ${mark.shape}`,
      x1: inside(mark.low),
      x2: inside(mark.high),
      y1: y,
      y2: y,
      stroke: ink,
    });
    if (mark.low < x.domain()[0]) add(svg, "path", { d: `M${left - 5},${y}l8,-5v10z`, fill: ink });
    if (mark.high > x.domain()[1]) add(svg, "path", { d: `M${right + 5},${y}l-8,-5v10z`, fill: ink });
  }
  const at = x(mark.value);
  if (!(at >= left - 1 && at <= right + 1)) return;
  if (mark.shape === "dot") add(svg, "circle", { class: "dot", cx: at, cy: y, r: 5.5, fill: colour });
  if (mark.shape === "tick")
    add(svg, "line", { class: "tick", x1: at, x2: at, y1: y - thickness / 2, y2: y + thickness / 2, stroke: colour });
}

function marksOf({ plot, visible }, row) {
  let base = 0;
  return visible.map((series) => {
    const [value, low, high] = [series.values[row], series.low?.[row], series.high?.[row]].map(number);
    const colour = typeof series.colour === "string" ? series.colour : series.colour[row];
    const mark = { ...series, value, low, high, colour, base, text: series.texts[row] ?? "" };
    if (plot.stacked && series.shape === "bar") base += value || 0;
    return mark;
  });
}

function drawRows(chart) {
  const { plot, svg, width } = chart;
  const rows = plot.rows.map((row, at) => ({ ...row, marks: marksOf(chart, at) }));
  const all = rows.flatMap((row) => row.marks);
  const reach = all.flatMap((mark) => [mark.base + mark.value, mark.low, mark.high]);
  const bars = all.some((mark) => mark.shape === "bar");
  const axis = bars && !plot.x.log && !(d3.min(reach) < 0) ? { ...plot.x, low: plot.x.low ?? 0 } : plot.x;
  const x = scaleOf(axis, [...reach, ...plot.rules.map((rule) => rule.at), ...(bars ? [0] : [])], 0.04);
  const named = plot.series.filter((series) => series.name);
  if (named.length && plot.series.length > 1) drawLegend(chart, named);

  // Where names would squeeze the marks, each stands above its row.
  const [nameRoom, textRoom] = [widest(rows.map((row) => row.label)) + 14, widest(all.map((mark) => mark.text)) + 12];
  const above = nameRoom + textRoom > 0.52 * width ? LINE : 0;
  const lane = plot.lanes > 1 ? plot.lanes * 18 + 4 : 30 - above / 2;
  const [top, step] = [4 + stackRules(plot.rules), lane + above];
  const bottom = top + rows.length * step + 4;
  x.range([above ? 8 : nameRoom, width - textRoom]);
  const end = drawBottomAxis(svg, plot.x, x, top, bottom, width, { grid: true });
  for (const rule of plot.rules) drawUprightRule(svg, rule, x, top - rule.raised, bottom, width);
  rows.forEach((row, at) => {
    const start = top + at * step;
    const middle = start + above + lane / 2;
    if (at && plot.lanes > 1) add(svg, "line", { class: "grid", x1: 0, x2: width, y1: start, y2: start });
    write(svg, cut(row.label, width), 0, above ? start + LINE / 2 + 2 : middle, "start", "halo");
    for (const mark of row.marks) {
      drawMark(svg, mark, x, middle + mark.lane * lane, mark.shape === "bar" ? (0.66 * lane) / plot.lanes : 0.7 * lane);
      if (mark.text) write(svg, mark.text, width, middle + mark.lane * lane, "end");
    }
  });
  followPointer(chart, { x: 0, y: top, width, height: rows.length * step }, (marks, _, up) => {
    const at = clamp(Math.floor((up - top) / step), 0, rows.length - 1);
    add(marks, "rect", { class: "band", x: 0, y: top + at * step, width, height: step });
    const entries = rows[at].marks
      .filter((mark) => !Number.isNaN(mark.value))
      .map((mark) => {
        const text =
          mark.text && Number.isNaN(mark.low) ? mark.text : withInterval(plot.x, mark.value, mark.low, mark.high);
        return { colour: mark.colour, name: mark.label, text };
      });
    return { heading: rows[at].name, entries };
  });
  return end;
}
