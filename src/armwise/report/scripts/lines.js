// Curves and stacked layers, labelled at their ends.

const MOST_IN_TIP = 12;
const DASHES = { solid: null, dashed: "6 4", dotted: "1.5 3.5" };

function pointsOf(plot, visible) {
  let floor = [];
  for (const line of plot.series) {
    line.points = line.x.map((x, at) => {
      const [y, low, high] = [line.y[at], line.low?.[at], line.high?.[at]].map(number);
      const base = floor[at] ?? 0;
      return plot.stacked
        ? { x, y, base, top: base + (y || 0), middle: base + (y || 0) / 2 }
        : { x, y, low, high, middle: y };
    });
    if (plot.stacked && visible.includes(line)) floor = line.points.map((point) => point.top);
    line.drawn = (point) =>
      Number.isFinite(point.middle) && (!plot.y.log || point.y > 0) && (!plot.x.log || point.x > 0);
    line.last = line.points.findLast(line.drawn);
  }
}

// Moves labels apart, keeping their order, so that they lie between `top` and `bottom`.
function spread(labels, top, bottom) {
  labels.sort((one, other) => one.y - other.y);
  let free = top;
  for (const label of labels) free = (label.at = Math.max(label.y, free)) + LINE;
  free = bottom;
  for (const label of labels.toReversed()) free = (label.at = Math.min(label.at, free)) - LINE;
}

function drawEndLabels(chart, labels, x, y) {
  const [right, [bottom, top]] = [x.range()[1], y.range()];
  for (const label of labels) label.y = label.line.last ? y(label.line.last.middle) : bottom;
  spread(labels, top, bottom - 4);
  for (const { line, text, at, y: end } of labels) {
    const key = add(chart.svg, "g").call(makeSwitch, chart, line);
    key.append("title").text(line.name);
    add(key, "rect", { class: "pad", x: right, y: at - LINE / 2, width: chart.width - right, height: LINE });
    if (!line.hidden && end >= top - 1 && end <= bottom + 1 && line.last && x(line.last.x) > right - 30)
      add(key, "line", { class: "leader", x1: right + 1, y1: end, x2: right + 11, y2: at, stroke: paint(line.colour) });
    add(key, "circle", { cx: right + 14, cy: at, r: 3.5, fill: paint(line.colour) });
    write(key, text, right + 22, at);
  }
}

function drawCurve(canvas, line, x, y, faint) {
  const colour = paint(line.colour);
  const [curve, across] = [line.steps ? d3.curveStepAfter : d3.curveLinear, (point) => x(point.x)];
  const up = (value) => clamp(y(clamp(value, -1e300, 1e300)), -1e5, 1e5);
  const banded = (point) => !Number.isNaN(up(point.low) + up(point.high));
  const band = d3
    .area()
    .curve(curve)
    .defined(banded)
    .x(across)
    .y0((point) => up(point.low))
    .y1((point) => up(point.high));
  if (line.low) add(canvas, "path", { d: band(line.points), fill: colour, opacity: faint });
  const path = d3
    .line()
    .curve(curve)
    .defined(line.drawn)
    .x(across)
    .y((point) => up(point.y));
  add(canvas, "path", { class: "curve", d: path(line.points), stroke: colour, "stroke-dasharray": DASHES[line.dash] });
  const points = line.points.filter(line.drawn);
  if (!line.dots && points.length > 1) return;
  for (const point of points) add(canvas, "circle", { cx: across(point), cy: up(point.y), r: 3, fill: colour });
}

function drawLayer(canvas, line, x, y) {
  const area = d3
    .area()
    .curve(d3.curveStepAfter)
    .x((_, at) => x(line.edges[at]));
  area.y0((point) => y(point.base)).y1((point) => y(point.top));
  add(canvas, "path", { d: area([...line.points, line.points.at(-1)]), fill: paint(line.colour), opacity: 0.88 });
}

// The line's point at this x. Between two of its points, it is read from the line as it is drawn.
function pointAt(line, x) {
  const after = d3.bisectLeft(line.x, x);
  const [one, other] = [line.points[after - 1], line.points[after]];
  if (other?.x === x) return other;
  if (!one || !other) return null;
  return line.steps ? one : d3.interpolateObject(one, other)((x - one.x) / (other.x - one.x));
}

function explainLines({ plot, visible }, x, y) {
  const [bottom, top] = y.range();
  const points = visible.flatMap((line) => line.points.filter(line.drawn));
  return (marks, across, up) => {
    const at = least(points, (point) => Math.abs(x(point.x) - across))?.x;
    if (at === undefined) return null;
    add(marks, "line", { class: "axis", x1: x(at), x2: x(at), y1: top, y2: bottom });
    const found = visible
      .map((line) => ({ line, point: pointAt(line, at) }))
      .filter(({ line, point }) => point && line.drawn(point));
    found.sort((one, other) => Math.abs(y(one.point.middle) - up) - Math.abs(y(other.point.middle) - up));
    const listed = found.slice(0, MOST_IN_TIP).sort((one, other) => other.point.middle - one.point.middle);
    const entries = listed.map(({ line, point }) => {
      const height = y(point.y);
      if (!plot.stacked && height >= top && height <= bottom)
        add(marks, "circle", { cx: x(at), cy: height, r: 4, fill: paint(line.colour) });
      const text = plot.y.kind === "hidden" ? "" : withInterval(plot.y, point.y, point.low, point.high);
      return { colour: line.colour, name: line.label, text };
    });
    const hint = plot.series.length > 1 && "Click a name on the chart to hide it.";
    return { heading: [plot.x.label, shown(plot.x, at)].filter(Boolean).join(": "), entries, hint };
  };
}

function drawLines(chart) {
  const { plot, svg, width, visible } = chart;
  const [upright, level] = [plot.rules.filter((rule) => rule.on_x), plot.rules.filter((rule) => !rule.on_x)];
  pointsOf(plot, visible);
  const leading = visible.filter((line) => line.set_scale);
  const fitted = (leading.length ? leading : visible).flatMap((line) => line.points);
  const heights = fitted.flatMap((point) => (plot.stacked ? [0, point.top] : [point.y, point.low, point.high]));
  const yAxis = visible.length < plot.series.length ? { ...plot.y, high: null } : plot.y;
  const y = scaleOf(yAxis, [...heights, ...level.map((rule) => rule.at)], plot.stacked ? 0 : 0.04);
  const places = (visible.length ? visible : plot.series).flatMap((line) => line.edges ?? line.x);
  const x = scaleOf(plot.x, [...places, ...upright.map((rule) => rule.at)], 0);

  const labels = plot.series
    .filter((line) => line.name)
    .map((line) => {
      const above = !line.hidden && line.last?.middle > y.domain()[1] && !line.set_scale;
      return { line, text: above ? `${line.label} ↑ ${shown(plot.y, line.last.y)}` : line.label };
    });
  const labelRoom = widest(labels.map((label) => label.text)) + 26;
  const atEnds =
    labels.length && labelRoom < Math.max(0.36 * width, width - 280) && labels.length <= 30 && plot.y.kind !== "hidden";
  if (!atEnds)
    drawLegend(
      chart,
      labels.map(({ line, text }) => ({ ...line, label: text })),
    );

  const top = 8 + (plot.y.label ? LINE + 4 : 0) + stackRules(upright);
  const bottom = top + Math.max(clamp(0.5 * width, 190, chart.height), atEnds ? labels.length * LINE : 0);
  const ticks = ticksOf(plot.y, y.range([bottom, top]), (bottom - top) / 50);
  const [left, right] = [widest(ticks.map((tick) => tick.text)) + 8, width - (atEnds ? labelRoom : 6)];
  x.range([left, right]);
  write(svg, cut(plot.y.label, width), 0, 8, "start", "quiet");
  for (const { value, text } of ticks) {
    add(svg, "line", { class: "grid", x1: left, x2: right, y1: y(value), y2: y(value) });
    write(svg, text, left - 7, y(value), "end", "quiet");
  }
  const daily = plot.series.every((line) => line.x.every((value) => value % DAY === 0));
  const end = drawBottomAxis(svg, plot.x, x, top, bottom, width, { daily });

  // An inner svg clips whatever runs off the scales.
  const frame = { x: left - 3, y: top - 3, width: right - left + 6, height: bottom - top + 6 };
  const canvas = add(svg, "svg", { ...frame, viewBox: Object.values(frame).join(" ") });
  for (const line of visible)
    (plot.stacked ? drawLayer : drawCurve)(canvas, line, x, y, Math.min(0.16, 0.8 / visible.length));
  for (const rule of upright) drawUprightRule(svg, rule, x, top - rule.raised, bottom, width);
  for (const rule of level) {
    add(canvas, "line", {
      class: "rule",
      x1: left,
      x2: right,
      y1: y(rule.at),
      y2: y(rule.at),
      stroke: paint(rule.colour),
    });
    write(
      canvas,
      cut(rule.label, right - left),
      left + 4,
      y(rule.at) + (y(rule.at) < top + LINE ? 9 : -9),
      "start",
      "quiet halo",
    );
  }
  followPointer(chart, frame, explainLines(chart, x, y));
  if (atEnds) drawEndLabels(chart, labels, x, y);
  return end;
}
