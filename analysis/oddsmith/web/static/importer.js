// Taking a roster from someone's own table: which column means what, and which rows are wanted.

import { button, el, failure, fill, labelled, select, textBox } from "./dom.js";
import { ask, limits } from "./server.js";
import { t } from "./words.js";

const FEW_ROWS = 12;
const MOST_SHOWN = 150;

const missing = (columns, used) =>
  columns.filter(
    (each) => each.required && ![each.name, ...each.instead].some((name) => used.includes(name)),
  );

const rostered = (table, rows) =>
  rows.map((row) =>
    Object.fromEntries(table.columns.flatMap((name, at) => (name && row[at] ? [[name, row[at]]] : []))),
  );

function chooser(table, columns, finish) {
  const wanted = new Set(table.rows.length > FEW_ROWS ? [] : table.rows);
  const [body, note, rest] = [el("tbody"), el("p.help", { role: "status" }), el("p.help")];
  const use = button(
    "",
    () =>
      finish(
        rostered(
          table,
          table.rows.filter((row) => wanted.has(row)),
        ),
      ),
    { className: "primary" },
  );
  const search = textBox({ oninput: drawRows });
  const found = () =>
    table.rows.filter((row) => row.join(" ").toLowerCase().includes(search.value.trim().toLowerCase()));
  const meanings = [
    { value: "", label: t("not used") },
    ...columns.map(({ name, label }) => ({ value: name, label })),
  ];

  const lists = table.header.map((heading, at) => {
    const chosen = (name) => {
      table.columns = table.columns.map((each, place) => (place === at ? name : each === name ? "" : each));
      update();
    };
    return select(meanings, "", chosen, { "aria-label": t("Use “{heading}” as", { heading }) });
  });

  function update() {
    lists.forEach((list, at) => {
      list.value = table.columns[at] ?? "";
      list.classList.toggle("used", list.value !== "");
    });
    const lacking = missing(columns, table.columns)
      .map((each) => each.label)
      .join(", ");
    note.className = lacking ? "notice" : "help";
    fill(
      note,
      lacking
        ? t("Still needed: {columns}. Pick them above their columns, or fill them in later.", {
            columns: lacking,
          })
        : t("All that a fighter needs is there."),
    );
    use.textContent = t("Take these fighters ({count})", { count: wanted.size });
    use.disabled = wanted.size === 0 || wanted.size > limits.rows;
  }

  function tick(rows, on) {
    for (const row of rows) wanted[on ? "add" : "delete"](row);
    update();
  }

  function drawRows() {
    const line = (row) => {
      const onchange = (event) => tick([row], event.target.checked);
      const label = row[table.columns.indexOf("name")] || row[0];
      const box = el("input", { type: "checkbox", checked: wanted.has(row), onchange, "aria-label": label });
      const onclick = (event) => event.target === box || box.click();
      return el(
        "tr",
        { onclick },
        el("td", {}, box),
        row.map((cell) => el("td", { title: cell }, cell)),
      );
    };
    const rows = found();
    fill(body, rows.slice(0, MOST_SHOWN).map(line));
    fill(
      rest,
      rows.length > MOST_SHOWN &&
        t("Search to see the other {count} rows.", { count: rows.length - MOST_SHOWN }),
    );
  }

  const all = (on) => () => {
    tick(found(), on);
    drawRows();
  };
  const heads = table.header.map((heading, at) =>
    el("th", { scope: "col" }, el("div", {}, heading || "–"), lists[at]),
  );
  drawRows();
  update();
  return [
    el(
      "div.row",
      {},
      labelled(t("Search"), search),
      button(t("Tick all"), all(true)),
      button(t("Tick none"), all(false)),
    ),
    el("div.scroller", {}, el("table", {}, el("thead", {}, el("tr", {}, el("td"), heads)), body)),
    rest,
    note,
    el(
      "div.row",
      {},
      use,
      button(t("Cancel"), () => finish(null)),
    ),
  ];
}

// Gives {rows}, {error}, or {} if the user thinks better of it. A plain roster is taken without a question.
export async function openRoster(file, system, columns, signal) {
  const read = (sheet) => ask({ ask: "open_roster", system, ...file, sheet }, { signal });
  const first = file.error ? file : await read(null);
  if (!first.rows) return first;
  const isPlain = first.all_known && !missing(columns, first.columns).length && first.sheets.length < 2;
  if (isPlain && first.rows.length <= FEW_ROWS) return { rows: rostered(first, first.rows) };
  return new Promise((resolve) => {
    const body = el("div.stack");
    const finish = (rows) => {
      resolve({ rows });
      dialog.close();
    };
    const show = (table) => fill(body, table.error ? failure(table.error) : chooser(table, columns, finish));
    const sheets = first.sheets.map((label, value) => ({ label, value }));
    const turned = async (sheet) => {
      const table = await read(Number(sheet));
      if (list.value === sheet) show(table);
    };
    const list = select(sheets, first.sheet, turned);
    const closed = () => {
      dialog.remove();
      resolve({});
    };
    const dialog = el(
      "dialog.card.importer",
      { onclose: closed, "aria-label": file.name },
      el("h2", {}, file.name),
      el("p.lead", {}, t("Say what each column means, and tick who takes part.")),
      sheets.length > 1 && labelled(t("Sheet"), list),
      body,
    );
    show(first);
    signal.addEventListener("abort", () => dialog.close());
    document.body.append(dialog);
    dialog.showModal();
  });
}
