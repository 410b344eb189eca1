// Draws the charts that report/browser.py describes, with D3. Users' names only ever become text nodes.
window.armwise ??= {};
(() => {
  "use strict";
  const LINE = 16; // The height of a line of text.
  const DAY = 86400;
  const MOST_IN_TIP = 12;
  const GREYS = { "#1e293b": "var(--ink)", "#64748b": "var(--muted)", "#cbd5e1": "var(--rest)" };
  const DASHES = { solid: null, dashed: "6 4", dotted: "1.5 3.5" };
  const ruler = document.createElement("canvas").getContext("2d");
  const states = new Map(); // What is hidden and pointed at in each chart, which outlasts a refresh.
  const tip = d3.select(document.body).append("div").attr("class", "armwise-tip").attr("hidden", "");

  const paint = (colour) => GREYS[colour] ?? colour;
  const number = (value) => Number(value ?? NaN);
  const measure = (text) => ruler.measureText(text).width;
  const widest = (texts) => d3.max(texts, measure) ?? 0;
  const clamp = (value, low, high) => Math.max(low, Math.min(high, value));
  const least = (items, cost) => items[d3.scan(items, (one, other) => cost(one) - cost(other))];

  function add(parent, tag, attributes = {}) {
    const made = parent.append(tag);
    for (const [name, value] of Object.entries(attributes)) made.attr(name, value);
    return made;
  }

  function write(parent, text, x, y, anchor = "start", look = null) {
    return add(parent, "text", { x, y, dy: "0.35em", "text-anchor": anchor, class: look }).text(text);
  }

  function cut(text, room) {
    const letters = [...text];
    while (letters.length > 2 && measure(letters.join("")) > room) letters.splice((letters.length >> 1) - 1, 2, "…");
    return letters.join("");
  }

  // Scales and axes

  function shown(axis, value) {
    if (Number.isNaN(value)) return "–";
    if (!Number.isFinite(value)) return value > 0 ? "∞" : "-∞";
    if (axis.names.length) return axis.names[Math.round(value)] ?? "";
    if (axis.kind === "date") return d3.utcFormat(value % DAY ? "%-d %b %Y, %H:%M:%S" : "%-d %b %Y")(value * 1000);
    if (axis.kind === "percent") return d3.format(value > 0.9995 && value < 1 ? ".6~p" : ",.3~p")(value);
    if (value && (Math.abs(value) < 1e-6 || Math.abs(value) >= 1e15)) return d3.format(".3~e")(value);
    return d3.format(Math.abs(value) >= 1000 ? ",.0f" : ",.4~r")(value);
  }

  function withInterval(axis, value, low, high) {
    const known = !Number.isNaN(number(low)) && low !== high;
    return shown(axis, value) + (known ? ` (${shown(axis, number(low))} to ${shown(axis, number(high))})` : "");
  }

  function scaleOf(axis, values, padding) {
    const scale = axis.log ? d3.scaleLog() : d3.scaleLinear();
    let [low = 1, high = 1] = d3.extent(values.filter((value) => Number.isFinite(value) && (!axis.log || value > 0)));
    [low, high] = [axis.low ?? low, axis.high ?? high];
    if (high <= low) [low, high] = axis.log ? [low / 2, low * 2] : [axis.low ?? low - 1, low + 1];
    scale.domain([low, high]);
    return scale.domain([axis.low ?? scale.invert(-padding), axis.high ?? scale.invert(1 + padding)]);
  }

  function dateTicks(scale, count, daily) {
    const [first, last] = scale.domain();
    const dates = d3.scaleUtc().domain([first * 1000, last * 1000]).ticks(count);
    const values = dates.map((date) => date / 1000).filter((value) => !daily || value % DAY === 0);
    const day = last - first > 300 * DAY && dates.every((date) => date.getUTCDate() === 1) ? "%b %Y" : "%-d %b";
    const time = values.some((value) => value % 60) ? "%H:%M:%S" : "%H:%M";
    return values.map((value) => ({ value, text: d3.utcFormat(value % DAY ? time : day)(value * 1000) }));
  }

  function ticksOf(axis, scale, count, daily) {
    if (axis.kind === "hidden") return [];
    if (axis.kind === "date") return dateTicks(scale, count, daily);
    let values = scale.ticks(count);
    for (const round of axis.log ? [/^[125]/, /^1/] : []) {
      if (values.length > count + 1) values = values.filter((value) => round.test(value.toExponential(0)));
    }
    if (axis.log && values.length < 2) values = d3.ticks(...scale.domain(), count);
    if (axis.kind === "count") values = values.filter(Number.isInteger);
    const text = (value) => {
      if (axis.names.length) return shown(axis, value);
      if (axis.kind === "percent") return d3.format(",.8~p")(value);
      if (value && (Math.abs(value) < 1e-6 || Math.abs(value) >= 1e15)) return d3.format(".6~e")(value);
      return d3.format(Math.abs(value) >= 1e6 ? ".9~s" : ",.9~r")(value).replace("G", "B");
    };
    return values.map((value) => ({ value, text: text(value) }));
  }

  // Draws the ticks that have room, and returns the height at which the chart ends.
  function drawBottomAxis(svg, axis, x, top, bottom, width, { daily, grid }) {
    const [left, right] = x.range();
    add(svg, "line", { class: "axis", x1: left, x2: right, y1: bottom, y2: bottom });
    let free = -Infinity;
    for (const { value, text } of ticksOf(axis, x, Math.max(3, (right - left) / 95), daily)) {
      const half = measure(text) / 2;
      const middle = clamp(x(value), half, width - half);
      if (middle - half < free) continue;
      free = middle + half + 10;
      add(svg, "line", { class: grid ? "grid" : "axis", x1: x(value), x2: x(value), y1: grid ? top : bottom, y2: bottom + 4 });
      write(svg, text, middle, bottom + 14, "middle", "quiet");
    }
    if (!axis.label) return bottom + 24;
    const label = cut(axis.label, width);
    const half = measure(label) / 2;
    write(svg, label, clamp((left + right) / 2, half, width - half), bottom + 32, "middle", "quiet");
    return bottom + 42;
  }

  function drawUprightRule(svg, rule, x, top, bottom, width) {
    const [at, [left, right]] = [x(rule.at), x.range()];
    if (at < left || at > right) return;
    add(svg, "line", { class: "rule", x1: at, x2: at, y1: top, y2: bottom, stroke: paint(rule.colour) });
    const label = cut(rule.label, width);
    const half = measure(label) / 2;
    write(svg, label, clamp(at, half, width - half), top - 8, "middle", "quiet");
  }

  // Gives each labelled rule a line of text of its own above the chart, and returns the height that they take.
  function stackRules(rules) {
    const labelled = rules.filter((rule) => rule.label);
    for (const rule of rules) rule.raised = Math.max(0, labelled.indexOf(rule)) * LINE;
    return labelled.length * LINE;
  }

  // Hiding and pointing

  function makeSwitch(selection, chart, series) {
    const flip = () => {
      if (!chart.state.hidden.delete(series.name)) chart.state.hidden.add(series.name);
      armwise.drawChart(chart.box, chart.width);
      chart.box.querySelector(`[data-series="${series.index}"]`).focus({ preventScroll: true });
    };
    const node = selection.node();
    selection.attr("role", "button").attr("tabindex", 0).attr("data-series", series.index);
    selection.attr("aria-pressed", !series.hidden).attr("aria-label", series.name);
    node.addEventListener("click", flip);
    node.addEventListener("keydown", (event) => {
      if (event.key !== "Enter" && event.key !== " ") return;
      event.preventDefault();
      flip();
    });
  }

  function drawLegend(chart, named) {
    const legend = d3.select(chart.box).insert("div", "svg").attr("class", "legend");
    for (const series of named) {
      const key = add(legend, "span", { title: series.name }).call(makeSwitch, chart, series);
      const colour = typeof series.colour === "string" ? paint(series.colour) : "var(--muted)";
      add(key, "i", { class: `key ${series.shape ?? (chart.plot.stacked ? "bar" : series.dash)}` }).style("color", colour);
      key.append("span").text(series.label);
    }
  }

  function showTip(event, { heading, entries, hint }) {
    tip.attr("hidden", null).text("").append("b").text(heading);
    for (const { colour, name, text } of entries) {
      const row = tip.append("div");
      row.append("i").style("background", paint(colour));
      row.append("span").text(name);
      row.append("b").text(text);
    }
    if (hint) tip.append("small").text(hint);
    const { offsetWidth: width, offsetHeight: height } = tip.node();
    const room = document.documentElement.clientWidth;
    const left = event.clientX + 16 + width < room ? event.clientX + 16 : event.clientX - 16 - width;
    const top = event.clientY - height - 14 > 0 ? event.clientY - height - 14 : event.clientY + 20;
    tip.style("left", `${clamp(left, 4, room - width - 4)}px`).style("top", `${top}px`);
  }

  function hideTip() {
    tip.attr("hidden", "");
    d3.selectAll(".chart .pointer *").remove();
    for (const state of states.values()) state.pointer = null;
  }

  // `explain` marks the place that is pointed at, and returns what the tip says of it.
  function followPointer({ svg, state }, area, explain) {
    const marks = add(svg, "g", { class: "pointer" });
    const pad = add(svg, "rect", { ...area, class: "pad" }).node();
    const point = (event) => {
      state.pointer = event;
      const told = explain(marks.text(""), ...d3.clientPoint(pad, event));
      if (told) showTip(event, told);
    };
    for (const name of ["pointermove", "pointerdown"]) pad.addEventListener(name, point);
    pad.addEventListener("pointerleave", (event) => event.pointerType === "touch" || hideTip());
    if (state.pointer) point(state.pointer);
  }
  for (const name of ["pointerdown", "scroll"]) addEventListener(name, hideTip, true);

  // Lines

  function pointsOf(plot, visible) {
    let floor = [];
    for (const line of plot.series) {
      line.points = line.x.map((x, at) => {
        const [y, low, high] = [line.y[at], line.low?.[at], line.high?.[at]].map(number);
        const base = floor[at] ?? 0;
        return plot.stacked ? { x, y, base, top: base + (y || 0), middle: base + (y || 0) / 2 } : { x, y, low, high, middle: y };
      });
      if (plot.stacked && visible.includes(line)) floor = line.points.map((point) => point.top);
      line.drawn = (point) => Number.isFinite(point.middle) && (!plot.y.log || point.y > 0) && (!plot.x.log || point.x > 0);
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
    const band = d3.area().curve(curve).defined(banded).x(across).y0((point) => up(point.low)).y1((point) => up(point.high));
    if (line.low) add(canvas, "path", { d: band(line.points), fill: colour, opacity: faint });
    const path = d3.line().curve(curve).defined(line.drawn).x(across).y((point) => up(point.y));
    add(canvas, "path", { class: "curve", d: path(line.points), stroke: colour, "stroke-dasharray": DASHES[line.dash] });
    const points = line.points.filter(line.drawn);
    if (!line.dots && points.length > 1) return;
    for (const point of points) add(canvas, "circle", { cx: across(point), cy: up(point.y), r: 3, fill: colour });
  }

  function drawLayer(canvas, line, x, y) {
    const area = d3.area().curve(d3.curveStepAfter).x((_, at) => x(line.edges[at]));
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
      const found = visible.map((line) => ({ line, point: pointAt(line, at) })).filter(({ line, point }) => point && line.drawn(point));
      found.sort((one, other) => Math.abs(y(one.point.middle) - up) - Math.abs(y(other.point.middle) - up));
      const listed = found.slice(0, MOST_IN_TIP).sort((one, other) => other.point.middle - one.point.middle);
      const entries = listed.map(({ line, point }) => {
        const height = y(point.y);
        if (!plot.stacked && height >= top && height <= bottom) add(marks, "circle", { cx: x(at), cy: height, r: 4, fill: paint(line.colour) });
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

    const labels = plot.series.filter((line) => line.name).map((line) => {
      const above = !line.hidden && line.last?.middle > y.domain()[1] && !line.set_scale;
      return { line, text: above ? `${line.label} ↑ ${shown(plot.y, line.last.y)}` : line.label };
    });
    const labelRoom = widest(labels.map((label) => label.text)) + 26;
    const atEnds = labels.length && labelRoom < 0.36 * width && labels.length <= 30 && plot.y.kind !== "hidden";
    if (!atEnds) drawLegend(chart, labels.map(({ line, text }) => ({ ...line, label: text })));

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
    for (const line of visible) (plot.stacked ? drawLayer : drawCurve)(canvas, line, x, y, Math.min(0.16, 0.8 / visible.length));
    for (const rule of upright) drawUprightRule(svg, rule, x, top - rule.raised, bottom, width);
    for (const rule of level) {
      add(canvas, "line", { class: "rule", x1: left, x2: right, y1: y(rule.at), y2: y(rule.at), stroke: paint(rule.colour) });
      write(canvas, cut(rule.label, right - left), left + 4, y(rule.at) + (y(rule.at) < top + LINE ? 9 : -9), "start", "quiet halo");
    }
    followPointer(chart, frame, explainLines(chart, x, y));
    if (atEnds) drawEndLabels(chart, labels, x, y);
    return end;
  }

  // Rows

  function drawMark(svg, mark, x, y, thickness) {
    const [left, right] = x.range();
    const [colour, inside] = [paint(mark.colour), (value) => x(clamp(value, ...x.domain()))];
    if (mark.shape === "bar" && Number.isFinite(mark.value)) {
      const [start, end] = d3.extent([inside(mark.base), inside(mark.base + mark.value)]);
      add(svg, "rect", { x: start, y: y - thickness / 2, width: end - start, height: thickness, fill: colour });
    }
    if (!Number.isNaN(mark.low + mark.high)) {
      const ink = mark.shape === "bar" ? "var(--ink)" : colour;
      add(svg, "line", { class: `interval ${mark.shape}`, x1: inside(mark.low), x2: inside(mark.high), y1: y, y2: y, stroke: ink });
      if (mark.low < x.domain()[0]) add(svg, "path", { d: `M${left - 5},${y}l8,-5v10z`, fill: ink });
      if (mark.high > x.domain()[1]) add(svg, "path", { d: `M${right + 5},${y}l-8,-5v10z`, fill: ink });
    }
    const at = x(mark.value);
    if (!(at >= left - 1 && at <= right + 1)) return;
    if (mark.shape === "dot") add(svg, "circle", { class: "dot", cx: at, cy: y, r: 5.5, fill: colour });
    if (mark.shape === "tick") add(svg, "line", { class: "tick", x1: at, x2: at, y1: y - thickness / 2, y2: y + thickness / 2, stroke: colour });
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
      const entries = rows[at].marks.filter((mark) => !Number.isNaN(mark.value)).map((mark) => {
        const text = mark.text && Number.isNaN(mark.low) ? mark.text : withInterval(plot.x, mark.value, mark.low, mark.high);
        return { colour: mark.colour, name: mark.label, text };
      });
      return { heading: rows[at].name, entries };
    });
    return end;
  }

  // Routes

  function drawRoute(chart) {
    const { plot, svg, width } = chart;
    const size = plot.sizes.findLast((each) => each.width <= width) ?? plot.sizes[0];
    const scale = size.scale * Math.min(width / size.width, 1.15);
    const height = plot.extent[1] * scale + 5 * LINE;
    const x = (value) => width / 2 + (value - plot.extent[0] / 2) * scale;
    const y = (value) => height - 2.5 * LINE - value * scale;
    const [across, up] = plot.line;
    const weight = clamp(scale / 16 / Math.sqrt(plot.count), 0.4, 1.8);
    const path = d3.line().defined((value) => value !== null).x(x).y((_, at) => y(up[at]));
    add(svg, "path", { class: "curve", d: path(across), stroke: "var(--accent)" }).style("stroke-width", weight);
    const stops = plot.places.map(([east, north], at) => ({ x: x(east), y: y(north), at }));
    for (const stop of stops) add(svg, "circle", { cx: stop.x, cy: stop.y, r: 1.5 * weight, fill: "var(--ink)" });
    const legend = d3.select(chart.box).insert("div", "svg").attr("class", "legend");
    for (const [name, stop, colour] of [["Start", stops[0], "var(--good)"], ["End", stops.at(-1), "var(--bad)"]].slice(0, plot.closed ? 1 : 2)) {
      add(svg, "circle", { class: "dot", cx: stop.x, cy: stop.y, r: 6, fill: colour });
      const key = legend.append("span");
      add(key, "i", { class: "key dot" }).style("color", colour);
      key.append("span").text(name);
    }
    for (const label of size.labels) {
      const [stop, x2, y2] = [stops[label.stop], x(label.x), y(label.y)];
      if (Math.hypot(stop.x - x2, stop.y - y2) > LINE) add(svg, "line", { class: "axis", x1: stop.x, y1: stop.y, x2, y2 });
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

  armwise.drawChart = (box, width) => {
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
  };
})();
