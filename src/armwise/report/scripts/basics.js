// What every chart is drawn with. Users' names only ever become text nodes.

const LINE = 16; // The height of a line of text.
const GREYS = { "#1e293b": "var(--ink)", "#64748b": "var(--muted)", "#cbd5e1": "var(--rest)" };
const ruler = document.createElement("canvas").getContext("2d");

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
