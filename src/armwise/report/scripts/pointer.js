// Hiding a line by its name, and the tip that follows the pointer.

const states = new Map(); // What is hidden and pointed at in each chart, which outlasts a refresh.
const tip = d3.select(document.body).append("div").attr("class", "armwise-tip").attr("hidden", "");

function makeSwitch(selection, chart, series) {
  const flip = () => {
    if (!chart.state.hidden.delete(series.name)) chart.state.hidden.add(series.name);
    drawChart(chart.box, chart.width);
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
    add(key, "i", { class: `key ${series.shape ?? (chart.plot.stacked ? "bar" : series.dash)}` }).style(
      "color",
      colour,
    );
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
