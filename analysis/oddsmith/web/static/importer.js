// Asking about someone's own table: which column means what, and which rows are wanted.
// The server reads it as the command would, and again after each choice.

import { button, el, failure, fill, labelled, select, textBox } from "./dom.js";
import { keepingPlace } from "./place.js";
import { isBlank, TICKED } from "./rows.js";
import { t } from "./words.js";

const FEW_ROWS = 12;
const MOST_SHOWN = 150;

const isFighter = (row) => row.kind === "fighter";

// A table that leaves nothing to ask.
export const isPlain = (table) =>
  table.sheets.length < 2 &&
  table.rows.length > 0 &&
  table.rows.length <= FEW_ROWS &&
  table.rows.every(isFighter) &&
  [table.problems, table.missing, table.passed_over].every((found) => found.length === 0);

// Whoever takes a doubtful row has said that it is a fighter.
export const rowsOf = (rows) =>
  rows.map((row) => ({ ...row.cells, ...(!isFighter(row) && { [TICKED]: "yes" }) }));

// What the fight would go without, or take from a default.
function remarksOn(table, columns) {
  const labels = (names) =>
    names.map((name) => columns.find((column) => column.name === name).label).join(", ");
  const doubtful = table.rows.filter((row) => !isFighter(row)).length;
  const remarks = [
    !table.has_headings && t("The table has no headings. Check what each column is taken for."),
    ...table.problems,
    table.missing.length > 0 &&
      t("Still needed: {columns}. Pick them above their columns, or fill them in later.", {
        columns: labels(table.missing),
      }),
    table.default_lp !== null &&
      t("No column gives the LP, so each fighter gets {lp}.", { lp: table.default_lp }),
    table.passed_over.length > 0 && t("Not used: {columns}.", { columns: table.passed_over.join(", ") }),
    ...table.elsewhere.map(({ system, headings }) =>
      t("{columns} is kept, and counts under the combat system “{system}”.", {
        system,
        columns: headings.join(", "),
      }),
    ),
    doubtful > 0 && t("Rows that may be no fighters: {count}. Tick those that are.", { count: doubtful }),
  ].filter(Boolean);
  if (!remarks.length)
    return el("p.help", {}, t("Every column is used, and all that a fighter needs is there."));
  return el(
    "ul.notice",
    {},
    remarks.map((remark) => el("li", {}, remark)),
  );
}

// Gives {rows, replaces, choices}, or null if the user thinks better of it. `read(choices)` gives the table anew.
export function askAbout(first, { name, roster, signal, read }) {
  const [head, body, remarks, rest] = [el("thead"), el("tbody"), el("div", { role: "status" }), el("p.help")];
  const search = textBox({ oninput: drawRows });
  const wanted = new Set(); // by their lines in the file
  let [table, reading, taken] = [first, null, null];

  const found = () =>
    table.rows.filter(({ texts }) =>
      texts.join(" ").toLowerCase().includes(search.value.trim().toLowerCase()),
    );

  function tick(rows, on) {
    for (const { line } of rows) wanted[on ? "add" : "delete"](line);
    const count = table.rows.filter(({ line }) => wanted.has(line)).length;
    adding.textContent = isEmpty
      ? t("Take these fighters ({count})", { count })
      : t("Add these fighters ({count})", { count });
    adding.disabled = replacing.disabled = count === 0 || reading !== null;
  }

  function tickAtFirst() {
    wanted.clear();
    tick(table.rows.length > FEW_ROWS ? [] : table.rows.filter(isFighter), true);
  }

  async function readAgain(choices) {
    const own = (reading = read(choices));
    tick([], true);
    const answer = await own;
    if (reading !== own) return;
    reading = null;
    if (!answer.rows) return fill(remarks, failure(answer.error));
    const wasFighter = new Set(table.rows.filter(isFighter).map(({ line }) => line));
    table = answer;
    if (!choices.columns) tickAtFirst();
    else
      tick(
        table.rows.filter((row) => !isFighter(row) && wasFighter.has(row.line)),
        false,
      );
    draw();
  }

  function drawRows() {
    const line = (row) => {
      const onchange = (event) => tick([row], event.target.checked);
      const label = row.cells.name || row.texts[0];
      const box = el("input", {
        type: "checkbox",
        checked: wanted.has(row.line),
        onchange,
        "aria-label": label,
      });
      const onclick = (event) => event.target === box || box.click();
      const cell = (text, at) => {
        const fault = row.faults[table.columns[at]];
        return el("td", { title: fault ?? text, className: fault ? "wrong" : "" }, text);
      };
      return [
        el("tr", { onclick }, el("td", {}, box), row.texts.map(cell)),
        row.reason &&
          el(
            "tr.doubt",
            { onclick },
            el("td"),
            el("td", { colSpan: row.texts.length }, el("p", {}, row.reason)),
          ),
      ];
    };
    const rows = found();
    fill(body, rows.slice(0, MOST_SHOWN).map(line));
    fill(
      rest,
      rows.length > MOST_SHOWN &&
        t("Search to see the other {count} rows.", { count: rows.length - MOST_SHOWN }),
    );
  }

  function draw() {
    const meanings = [
      { value: "", label: t("not used") },
      ...roster.columns.map(({ name, label }) => ({ value: name, label })),
    ];
    const columnHead = (heading, at) => {
      const chosen = (meant) => {
        table.columns = table.columns.map((column, place) =>
          place === at ? meant || null : column === meant ? null : column,
        );
        readAgain({ sheet: table.sheet, columns: table.columns });
      };
      const title = heading || t("Column {number}", { number: at + 1 });
      const list = select(meanings, table.columns[at] ?? "", chosen, {
        "aria-label": t("Use “{heading}” as", { heading: title }),
        className: table.columns[at] ? "used" : "",
      });
      return el("th", { scope: "col" }, el("div", {}, title), list);
    };
    keepingPlace(head, () => fill(head, el("tr", {}, el("td"), table.header.map(columnHead))));
    fill(remarks, remarksOn(table, roster.columns));
    drawRows();
  }

  const take = (replaces) => () => {
    const rows = rowsOf(table.rows.filter(({ line }) => wanted.has(line)));
    taken = { rows, replaces, choices: { sheet: table.sheet, columns: table.columns } };
    dialog.close();
  };
  // A doubtful row is ticked only by hand.
  const all = (on) => () => {
    tick(on ? found().filter(isFighter) : found(), on);
    drawRows();
  };
  const isEmpty = roster.rows.every(isBlank);
  const adding = button("", take(false));
  const replacing = button(
    roster.isExample() ? t("Replace the example") : t("Replace the roster"),
    take(true),
    { hidden: isEmpty },
  );
  (roster.isExample() ? replacing : adding).className = "primary";
  const sheets = first.sheets.map((label, value) => ({ label, value }));
  const dialog = el(
    "dialog.card.importer",
    { "aria-label": name },
    el("h2", {}, `${roster.title}: ${name}`),
    el("p.lead", {}, t("Say what each column means, and tick who takes part.")),
    el(
      "div.row",
      {},
      sheets.length > 1 &&
        labelled(
          t("Sheet"),
          select(sheets, first.sheet, (sheet) => readAgain({ sheet: Number(sheet) })),
        ),
      labelled(t("Search"), search),
      button(t("Tick all"), all(true)),
      button(t("Tick none"), all(false)),
    ),
    el("div.scroller", {}, el("table", {}, head, body)),
    rest,
    remarks,
    el(
      "div.row",
      {},
      adding,
      replacing,
      button(t("Cancel"), () => dialog.close()),
    ),
  );
  tickAtFirst();
  draw();
  signal.addEventListener("abort", () => dialog.close());
  document.body.append(dialog);
  dialog.showModal();
  return new Promise((resolve) =>
    dialog.addEventListener("close", () => {
      dialog.remove();
      resolve(taken);
    }),
  );
}
