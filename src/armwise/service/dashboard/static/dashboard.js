// Keeps the parts marked data-live fresh, and sends each form once. Every page also works without this.
"use strict";

const PAUSE_MS = 2000;
const ROOT = new URL("..", document.currentScript.src).href;
dropNoscript(document);
const parts = [...document.querySelectorAll("[data-live]")];
const shown = new Map(parts.map((part) => [part, contentOf(part)]));
const edited = new Set();
let pressed = false;

// A page that answered a form becomes a plain address, so that a reload sends nothing and repeats no notice.
const address = new URL(location);
address.searchParams.delete("done");
history.replaceState(null, "", address);

// The second click of a double click may land on the next page, where another button has taken this one's place.
document.addEventListener("click", (event) => {
  const button = event.target.closest("form[method=post] button:not([formnovalidate])");
  if (button && event.detail > 1) event.preventDefault();
});
document.addEventListener("submit", (event) => {
  const { confirm: question, working } = event.target.dataset;
  if (question && !confirm(question)) event.preventDefault();
  if (working && !event.defaultPrevented && !event.target.querySelector(".working")) {
    event.target.append(Object.assign(document.createElement("p"), { className: "working", role: "status", textContent: working }));
  }
});
// On a page that Back has restored, a form that is sent again is meant again.
addEventListener("pageshow", (event) => {
  if (!event.persisted) return;
  document.querySelectorAll("[name=once]").forEach((field) => (field.value += "0"));
  document.querySelectorAll(".working").forEach((sign) => sign.remove());
});
document.addEventListener("input", ({ target }) => edited.add(target));
document.addEventListener("pointerdown", () => (pressed = true));
for (const name of ["pointerup", "pointercancel"]) document.addEventListener(name, () => (pressed = false));

// Only the browser knows the whole address, if a proxy strips a path from it.
for (const part of document.querySelectorAll("[data-address]")) {
  for (const code of part.querySelectorAll("pre")) code.textContent = code.textContent.replaceAll(part.dataset.address, ROOT);
}

// A page that is parsed by a script gets these as real fields, which would block their forms unseen.
function dropNoscript(page) {
  page.querySelectorAll("noscript").forEach((element) => element.remove());
}

function contentOf(part) {
  return part.innerHTML.replaceAll(/name="once" value="\w+"/g, "");
}

// A part that is being clicked, copied from or typed into is left alone.
function inUse(part) {
  const selection = getSelection();
  return pressed || [...edited].some((field) => part.contains(field)) || (!selection.isCollapsed && selection.containsNode(part, true));
}

// Elements by what they are for, so that one is found again when others have come or gone around it.
function byPurpose(part, selector) {
  const found = new Map();
  for (const element of part.querySelectorAll(selector)) {
    const title = element.closest("figure, details")?.querySelector("h3, summary")?.textContent.replace(/[\d,.]+/g, "");
    const label = element.matches("button") ? element.textContent : element.getAttribute("name");
    let purpose = [element.tagName, title, element.getAttribute("aria-label") ?? element.getAttribute("href") ?? label].join();
    while (found.has(purpose)) purpose += "+";
    found.set(purpose, element);
  }
  return found;
}

function replace(part, fresh) {
  const all = () => [...byPurpose(part, "a, button, input, select, summary, .table, [tabindex]")];
  const folds = byPurpose(part, "details");
  const scrolled = new Map(all().map(([purpose, element]) => [purpose, element.scrollLeft]));
  const [focused] = all().find(([, element]) => element === document.activeElement) ?? [];
  shown.set(part, contentOf(fresh));
  part.replaceChildren(...fresh.childNodes);
  for (const [purpose, fold] of byPurpose(part, "details")) fold.open = folds.get(purpose)?.open ?? fold.open;
  armwise.draw(part); // It keeps hidden lines hidden.
  for (const [purpose, element] of all()) {
    element.scrollLeft = scrolled.get(purpose) ?? 0;
    if (purpose === focused) element.focus({ preventScroll: true });
  }
}

// Returns whether the user is still signed in. If not, the page stays, with whatever was typed into it.
async function refresh() {
  const reply = await fetch(parts[0].dataset.live, { redirect: "manual", signal: AbortSignal.timeout(60000) });
  if (reply.type === "opaqueredirect") return false;
  if (!reply.ok) throw new Error(reply.statusText);
  const page = new DOMParser().parseFromString(await reply.text(), "text/html");
  dropNoscript(page);
  for (const part of parts) {
    const fresh = page.getElementById(part.id);
    if (fresh && contentOf(fresh) !== shown.get(part) && !inUse(part)) replace(part, fresh);
  }
  return true;
}

function report(text, state) {
  const connection = document.getElementById("connection");
  // A screen reader would say it again at each change.
  if (connection.textContent !== text) Object.assign(connection, { textContent: text, className: state });
}

async function follow() {
  report("Live", "live");
  for (;;) {
    const pause = document.querySelector(".unfinished") ? PAUSE_MS / 10 : PAUSE_MS; // Each request takes a search further.
    await new Promise((resolve) => setTimeout(resolve, pause));
    if (document.hidden) continue;
    try {
      if (await refresh()) report("Live", "live");
      else report("Signed out. Reload to sign in.", "stale");
    } catch {
      report("Out of date. Retrying…", "stale");
    }
  }
}

if (parts.length) follow();
