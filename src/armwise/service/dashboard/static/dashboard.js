// Keeps the parts marked data-live fresh, and asks before a drastic step. Every page also works without this.
"use strict";

const PAUSE_MS = 2000;
const parts = [...document.querySelectorAll("[data-live]")];
const shown = new Map(parts.map((part) => [part, part.innerHTML]));
let pressed = false;

document.addEventListener("submit", (event) => {
  const question = event.target.dataset.confirm;
  if (question && !confirm(question)) event.preventDefault();
});
document.addEventListener("pointerdown", () => (pressed = true));
for (const name of ["pointerup", "pointercancel"]) document.addEventListener(name, () => (pressed = false));

function report(text, state) {
  Object.assign(document.getElementById("connection"), { textContent: text, className: state });
}

// A part that is being clicked or copied from is left alone.
function inUse(part) {
  const selection = getSelection();
  return pressed || (!selection.isCollapsed && selection.containsNode(part, true));
}

function replace(part, fresh) {
  const controls = () => [...part.querySelectorAll("a, button")];
  const focused = controls().indexOf(document.activeElement);
  const scrolled = [...part.querySelectorAll(".table, figure")].map((each) => each.scrollLeft);
  shown.set(part, fresh.innerHTML);
  part.replaceChildren(...fresh.childNodes);
  part.querySelectorAll(".table, figure").forEach((each, position) => (each.scrollLeft = scrolled[position] ?? 0));
  controls()[focused]?.focus({ preventScroll: true });
}

async function refresh() {
  const reply = await fetch(parts[0].dataset.live, { signal: AbortSignal.timeout(60000) });
  if (reply.redirected) return location.assign(reply.url); // The session has ended.
  if (!reply.ok) throw new Error(reply.statusText);
  const page = new DOMParser().parseFromString(await reply.text(), "text/html");
  for (const part of parts) {
    const fresh = page.getElementById(part.id);
    if (fresh.innerHTML !== shown.get(part) && !inUse(part)) replace(part, fresh);
  }
}

async function follow() {
  report("Live", "live");
  for (;;) {
    await new Promise((resolve) => setTimeout(resolve, PAUSE_MS));
    if (document.hidden) continue;
    try {
      await refresh();
      report("Live", "live");
    } catch {
      report("Out of date. Retrying…", "stale");
    }
  }
}

if (parts.length) follow();
