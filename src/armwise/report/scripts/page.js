// Fits a page's charts and tables to the screen or to paper. After replacing part of a page, call armwise.draw(part).

const PAPER_WIDTH = 680;
const FITTED = ".chart, [data-fit]";
const ABREAST = ".half + .half, .half:has(+ .half)";
const widths = new WeakMap();
const watched = new Set();
let folded = null; // While the page is printed, this holds the parts to fold again.

// A table that is too wide becomes a card for each row, so that no column is out of sight.
function fitTable(box, width) {
  const headings = [...box.querySelectorAll("thead th")].map((cell) => cell.textContent);
  box.classList.remove("cards");
  box.style.width = `${width}px`;
  const tooWide = box.scrollWidth > box.clientWidth + 1;
  box.style.width = "";
  if (!tooWide) return;
  box.classList.add("cards");
  const cells = [...box.querySelectorAll("tbody td")];
  const long = new Set(cells.filter((cell) => cell.textContent.trim().length > 10).map((cell) => cell.cellIndex));
  for (const cell of cells) {
    cell.dataset.heading = headings[cell.cellIndex];
    cell.classList.toggle("double", long.has(cell.cellIndex));
  }
}

function fit(box, width = box.clientWidth) {
  if (!width || widths.get(box) === width) return;
  widths.set(box, width);
  if (box.matches(".chart")) drawChart(box, width);
  else fitTable(box, width);
}

const resizing = new ResizeObserver((changes) =>
  requestAnimationFrame(() => changes.forEach(({ target }) => folded || fit(target))),
);

function draw(part) {
  for (const box of watched) {
    if (box.isConnected) continue;
    resizing.unobserve(box);
    watched.delete(box);
  }
  for (const box of part.querySelectorAll(FITTED)) {
    if (!box.closest("details:not([open])")) fit(box);
    resizing.observe(box);
    watched.add(box);
  }
}

addEventListener("toggle", ({ target }) => folded || draw(target), true);
addEventListener("beforeprint", () => {
  folded ??= [...document.querySelectorAll(".blocks details:not([open])")];
  for (const part of folded) part.open = true;
  document.documentElement.classList.add("printing");
  for (const box of watched) fit(box, box.closest(ABREAST) ? PAPER_WIDTH / 2 - 10 : PAPER_WIDTH);
});
addEventListener("afterprint", () => {
  for (const part of folded ?? []) part.open = false;
  folded = null;
  document.documentElement.classList.remove("printing");
  draw(document);
});
draw(document);
window.armwise = { draw };
