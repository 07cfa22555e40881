"use strict";
// Only one screenful of rows is ever in the document, so 100,000 pages stay quick.
const PAGE_SIZE = 25;
const [TITLE, URL_, SCORE, COLLECTED] = [0, 1, 2, 3];
const element = (id) => document.getElementById(id);
const rows = JSON.parse(element("rows").textContent);
const haystacks = new Map(rows.map((row) => [row, `${row[TITLE]} ${row[URL_]}`.toLowerCase()]));
let matches = [];
let first = 0;

function filter() {
  const words = element("query").value.toLowerCase().split(/\s+/);
  const verdict = element("verdict").value;
  matches = rows.filter(
    (row) => (!verdict || row[COLLECTED] === Number(verdict)) && words.every((word) => haystacks.get(row).includes(word)),
  );
  show(0);
}

function show(start) {
  first = start;
  const shown = matches.slice(first, first + PAGE_SIZE);
  element("pages").replaceChildren(...shown.map(tableRow));
  element("count").textContent = shown.length
    ? `${first + 1}–${first + shown.length} of ${matches.length.toLocaleString("en")}`
    : "No page matches";
  element("previous").disabled = first === 0;
  element("next").disabled = first + PAGE_SIZE >= matches.length;
}

function tableRow([title, url, score, collected, ...rest]) {
  const create = (tag, properties) => Object.assign(document.createElement(tag), properties);
  const row = create("tr", { className: collected ? "kept" : "" });
  row.insertCell().append(create("a", { href: url, textContent: title || url }), create("small", { textContent: url }));
  for (const value of [score.toFixed(2), ...rest]) row.insertCell().textContent = value;
  return row;
}

function sortBy(button) {
  const column = Number(button.dataset.column);
  const before = button.parentNode.getAttribute("aria-sort");
  const descending = before ? before === "ascending" : column === SCORE;
  for (const heading of document.querySelectorAll("th")) heading.removeAttribute("aria-sort");
  button.parentNode.setAttribute("aria-sort", descending ? "descending" : "ascending");
  const keyed = rows.map((row) => [column === TITLE ? haystacks.get(row) : row[column], row]);
  keyed.sort(([a], [b]) => (a < b ? -1 : a > b ? 1 : 0) * (descending ? -1 : 1));
  keyed.forEach(([, row], index) => (rows[index] = row));
  filter();
}

for (const button of document.querySelectorAll("th button")) button.addEventListener("click", () => sortBy(button));
for (const id of ["query", "verdict"]) element(id).addEventListener("input", filter);
element("previous").addEventListener("click", () => show(first - PAGE_SIZE));
element("next").addEventListener("click", () => show(first + PAGE_SIZE));
sortBy(document.querySelector(`th button[data-column="${SCORE}"]`));
