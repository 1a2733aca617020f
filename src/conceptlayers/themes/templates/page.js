"use strict";

const TITLES = { "no theme": "Texts with no theme", unreadable: "Texts that could not be read" };
const quotes = JSON.parse(document.getElementById("quotes").textContent).map(
  ([concept, kind, group, row, before, passage, after, note]) =>
    ({ concept, kind, group, row, before, passage, after, note }));
const sampled = JSON.parse(document.getElementById("sampled").textContent);
const dialog = document.querySelector("dialog");
let shown = [];

// Users' words only ever become text nodes.
function element(tag, ...children) {
  const made = document.createElement(tag);
  made.append(...children);
  return made;
}

function listed(quote) {
  const passage = element("mark", quote.passage);
  if (quote.kind === "praise" || quote.kind === "complaint") passage.className = quote.kind;
  const text = element("div", quote.before, passage, quote.after);
  text.dir = "auto";
  const facts = [`Text ${(quote.row + 1).toLocaleString("en")}`, quote.group, passage.className, quote.note];
  return element("li", text, element("small", facts.filter(Boolean).join(" · ")));
}

function showPassages(figure) {
  const [concept, kinds, groups] = JSON.parse(figure.dataset.passages);
  shown = quotes.filter((quote) =>
    quote.concept === concept && kinds.includes(quote.kind) && (!groups || groups.includes(quote.group)));
  dialog.querySelector("h2").textContent = concept ?? TITLES[kinds[0]];
  dialog.querySelector("p").textContent = figure.title;
  dialog.querySelector("ol").replaceChildren(...shown.map(listed));
  const count = `${shown.length.toLocaleString("en")} listed${concept === null ? "" : ", the surest first"}.`;
  const sample = sampled.includes(concept) ? " They are from a random sample of the texts." : "";
  dialog.querySelector(".count").textContent = (shown.length ? count : "None is listed.") + sample;
  dialog.showModal();
  dialog.scrollTop = 0;
}

// An apostrophe keeps a spreadsheet from running a cell as a formula.
function csvCell(value) {
  const text = String(value ?? "");
  return `"${(/^\s*[=+@-]/.test(text) ? `'${text}` : text).replaceAll('"', '""')}"`;
}

function savePassages() {
  const header = ["text_number", "concept", "kind", "group", "passage", "context"];
  const rows = shown.map(({ row, concept, kind, group, before, passage, after }) =>
    [row + 1, concept, kind, group, passage, before + passage + after]);
  const lines = [header, ...rows].map((row) => `${row.map(csvCell).join(",")}\r\n`);
  const link = element("a");
  link.href = URL.createObjectURL(new Blob(["\ufeff", ...lines], { type: "text/csv" }));
  link.download = "passages.csv";
  link.click();
}

function sortBy(heading) {
  const table = heading.closest("table");
  const order = heading.getAttribute("aria-sort");
  const rising = order ? order === "descending" : "rising" in heading.dataset;
  for (const other of heading.parentElement.cells) other.removeAttribute("aria-sort");
  heading.setAttribute("aria-sort", rising ? "ascending" : "descending");
  const sign = rising ? 1 : -1;
  const compare = (first, second) => {
    const name = (cell) => cell.dataset.name ?? cell.textContent;
    if (!("value" in first.dataset)) return sign * name(first).localeCompare(name(second));
    const [a, b] = [Number(first.dataset.value), Number(second.dataset.value)];
    return isNaN(a) - isNaN(b) || sign * (a - b) || 0; // An unknown figure comes last either way.
  };
  const column = heading.cellIndex;
  const body = table.tBodies[0];
  body.append(...[...body.rows].sort((a, b) => compare(a.cells[column], b.cells[column])));
}

document.addEventListener("click", (event) => {
  const figure = event.target.closest("[data-passages]");
  const heading = event.target.closest("thead th");
  if (figure) showPassages(figure);
  else if (heading) sortBy(heading);
  else if (event.target.id === "save") savePassages();
  else if (event.target.id === "close" || event.target === dialog) dialog.close(); // or its backdrop
});
