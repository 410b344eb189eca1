// Scales, ticks, reference rules, and figures as people read them.

const DAY = 86400;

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
  const dates = d3
    .scaleUtc()
    .domain([first * 1000, last * 1000])
    .ticks(count);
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
    return d3
      .format(Math.abs(value) >= 1e6 ? ".9~s" : ",.9~r")(value)
      .replace("G", "B");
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
    add(svg, "line", {
      class: grid ? "grid" : "axis",
      x1: x(value),
      x2: x(value),
      y1: grid ? top : bottom,
      y2: bottom + 4,
    });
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
