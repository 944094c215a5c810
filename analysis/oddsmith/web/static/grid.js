// A roster to edit like a small spreadsheet. A row maps the names of columns to text.

import { button, checkbox, el, failure, fill, iconButton, select, textBox } from "./dom.js";
import { openRoster } from "./importer.js";
import { ask, fileButton, limits, saveFile, upload } from "./server.js";
import { t } from "./words.js";

const MOST_MISTAKES_TOLD = 6;
const [FITS_ANY_CELL, WIDEST_CELL] = [4, 16]; // characters

// Spreadsheets copy cells with tabs between them, and quote those that hold a tab or a line end.
function copiedCells(text) {
  const rows = [[]];
  for (const [, quoted, plain, end] of `${text.replace(/\r/g, "").replace(/\n$/, "")}\n`.matchAll(
    /(?:"((?:[^"]|"")*)"|([^\t\n]*))([\t\n])/g,
  )) {
    rows.at(-1).push((quoted?.replaceAll('""', '"') ?? plain).replace(/\s+/g, " ").trim());
    if (end === "\n") rows.push([]);
  }
  return rows.slice(0, -1);
}

// Headings are words, and the fighters under them have numbers.
function hasHeadings(text) {
  const [first, ...rest] = text
    .trim()
    .split("\n")
    .map((line) => line.split(/[\t;,]/));
  const hasNumber = (cells) => cells.some((cell) => /^\s*[-+]?\d/.test(cell));
  return (
    rest.some((cells) => cells.length > 1 && hasNumber(cells)) &&
    !hasNumber(first) &&
    rest.length > 0 &&
    (first.length > 1 || rest.length > 1)
  );
}

export function grid({ side, title, rows, columns, system, signal, changed }) {
  const [table, mistakes, fault] = [el("table"), el("div"), el("div")];
  let [showsAll, shown, cells] = [false, [], []];

  function draw() {
    const isFilled = (name) => rows.some((row) => row[name]);
    const matters = ({ name, required, instead }) =>
      ["name", "lp", side === "foes" && "count"].includes(name) ||
      isFilled(name) ||
      (required && !instead.some(isFilled));
    shown = columns.filter((each) => showsAll || matters(each));
    cells = rows.map((row, place) => shown.map((column, across) => cell(row, column, place, across)));
    const line = (controls, place) => {
      const remove = () => {
        rows.splice(place, 1);
        edited(Math.min(place, rows.length - 1), 0);
      };
      const label = t("Remove row {number}", { number: place + 1 });
      return el(
        "tr",
        {},
        controls.map((each) => el("td", {}, each)),
        el("td", {}, iconButton("×", label, remove)),
      );
    };
    const heads = shown.map((each) =>
      el("th", { scope: "col", className: each.is_number ? "" : "left" }, each.label),
    );
    fill(table, el("thead", {}, el("tr", {}, heads, el("td"))), el("tbody", {}, cells.map(line)));
  }

  function edited(place, across) {
    draw();
    (cells[place]?.[across] ?? more).focus();
    changed();
  }

  function cell(row, column, place, across) {
    const value = row[column.name] ?? "";
    const set = (text) => {
      if (text) row[column.name] = text;
      else delete row[column.name];
      changed();
    };
    const named = {
      "aria-label": t("{side}, row {number}: {column}", {
        side: title,
        number: place + 1,
        column: column.label,
      }),
    };
    if (column.options.length) {
      const others = ["", ...column.options.map((each) => each.value)].includes(value)
        ? []
        : [{ value, label: value }];
      return select(
        [{ value: "", label: column.default ? `(${column.default})` : "" }, ...column.options, ...others],
        value,
        set,
        named,
      );
    }
    const box = textBox({
      ...named,
      value,
      placeholder: column.default,
      className: column.is_number ? "figure-cell" : column.name === "name" ? "name-cell" : "",
      oninput: (event) => set(event.target.value),
      onkeydown: (event) => move(event, place, across),
      onpaste: (event) => paste(event, place, across),
    });
    if (value.length > FITS_ANY_CELL) box.style.minWidth = `${Math.min(value.length, WIDEST_CELL) + 1}ch`;
    return box;
  }

  function move(event, place, across) {
    const step = { ArrowDown: 1, Enter: 1, ArrowUp: -1 }[event.key];
    if (!step) return;
    event.preventDefault();
    if (event.key === "Enter" && place === rows.length - 1 && Object.keys(rows[place]).length)
      return addRow();
    cells[place + step]?.[across].focus();
    cells[place + step]?.[across].select();
  }

  function addRow() {
    if (rows.length < limits.rows) edited(rows.push({}) - 1, 0);
  }

  async function paste(event, place, across) {
    const text = event.clipboardData.getData("text/plain");
    if (!/[\t\n]/.test(text)) return;
    event.preventDefault();
    if (hasHeadings(text)) return open(await upload(new Blob([text]), t("Pasted table")));
    const block = copiedCells(text);
    const isTooWide = block.some((each) => each.slice(shown.length - across).some(Boolean));
    if (isTooWide || place + block.length > limits.rows) {
      return fill(
        fault,
        failure(
          t("These cells do not fit in here. Copy them with their headings, and each finds its column."),
        ),
      );
    }
    fill(fault);
    block.forEach((copied, down) => {
      const row = (rows[place + down] ??= {});
      shown.slice(across, across + copied.length).forEach(({ name }, at) => (row[name] = copied[at]));
    });
    edited(place, across);
  }

  async function open(file) {
    const found = await openRoster(file, system, columns, signal);
    fill(fault, found.error && failure(found.error));
    if (!found.rows) return;
    rows.splice(0, rows.length, ...found.rows);
    edited(0, 0);
  }

  async function saveIt() {
    const answer = await ask({ ask: "save_roster", system, side, rows }, { signal });
    fill(fault, answer.error && failure(answer.error));
    if (answer.file) saveFile(answer.file);
  }

  function mark(marks) {
    const own = marks.filter((each) => each.side === side);
    cells.forEach((controls, place) =>
      controls.forEach((control, across) => {
        const isWrong = own.some(({ row, column }) => row === place && column === shown[across].name);
        control.setAttribute("aria-invalid", isWrong);
      }),
    );
    const told = ({ row, column, reason }) => {
      const who = rows[row]?.name || t("Row {number}", { number: row + 1 });
      return el("p.mistake", {}, `${who}, ${columns.find((each) => each.name === column).label}: ${reason}`);
    };
    const untold = own.length - MOST_MISTAKES_TOLD;
    fill(
      mistakes,
      own.slice(0, MOST_MISTAKES_TOLD).map(told),
      untold > 0 && el("p.mistake", {}, t("… and {count} more", { count: untold })),
    );
  }

  const more = button(t("Add a row"), addRow);
  const allColumns = checkbox(t("All columns"), false, (on) => {
    showsAll = on;
    draw();
    changed();
  });
  draw();
  const element = el(
    "div.grid",
    { role: "group", "aria-label": title },
    el("div.row.spread", {}, el("h3", {}, title), allColumns),
    el("div.scroller", {}, table),
    mistakes,
    fault,
    el(
      "div.row",
      {},
      more,
      fileButton(t("Open …"), ".csv,.tsv,.txt,.xlsx,.xlsm", open),
      button(t("Save"), saveIt),
    ),
  );
  return { element, mark, draw };
}
