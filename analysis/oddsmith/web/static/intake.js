// How rows get into a roster, from files and from the clipboard, and how it is saved.
// New fighters are added. They take the place of others only in the example, or where the user says so.

import { button, el, failure, fill } from "./dom.js";
import { askAbout, isPlain, rowsOf } from "./importer.js";
import { isBlank, KEY, keyed } from "./rows.js";
import { ask, fileButton, fileName, limits, saveFile, upload } from "./server.js";
import { toast } from "./toast.js";
import { t } from "./words.js";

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

// `roster` is as a grid has it.
export function intake(roster, signal) {
  const { side, title, rows, system } = roster;
  const [fault, again] = [el("div"), el("span")];
  const complain = (message) => fill(fault, message && failure(message));
  const usedColumns = () =>
    roster
      .shown()
      .filter(({ isUnused }) => !isUnused)
      .map(({ name }) => name);
  const tooMany = () => complain(t("A grid has room for {count} rows.", { count: limits.rows }));
  const nameAt = () => usedColumns().indexOf("name");
  // `choices` are the sheet, and what each column means. A table without headings starts at the column `from`.
  const read = (file, choices, from = nameAt()) =>
    ask({ ask: "open_roster", system, ...file, unheaded: usedColumns().slice(from), ...choices }, { signal });

  function put(all, message, ...more) {
    if (all.length > limits.rows) return tooMany();
    rows.splice(0, rows.length, ...all.map(keyed));
    roster.reshaped();
    toast(message, ...more);
  }
  const replace = (found) =>
    put(found, t("{side}: replaced. Rows now: {count}", { side: title, count: found.length }));
  const add = (found) =>
    put(
      [...rows.filter((row) => !isBlank(row)), ...found],
      t("{side}: rows added: {count}", { side: title, count: found.length }),
      !rows.every(isBlank) && button(t("Keep only these"), () => replace(found)),
    );

  async function takeFrom(table, file) {
    const taken = await askAbout(table, {
      name: file.name,
      roster,
      signal,
      read: (choices) => read(file, choices),
    });
    if (!taken) return;
    (taken.replaces ? replace : add)(taken.rows);
    if (taken.rows.length === table.rows.length) return;
    sessionStorage.setItem(keptAs, JSON.stringify({ file, system, choices: taken.choices }));
    offerAgain();
  }

  // The last table of which some rows were left is kept for as long as the browser's tab, to take more from it.
  const keptAs = `table for ${side}`;
  function offerAgain() {
    const kept = JSON.parse(sessionStorage.getItem(keptAs));
    const choices = JSON.stringify(kept?.system) === JSON.stringify(system) ? kept.choices : {};
    const reopen = () => open(kept.file, choices);
    fill(again, kept && button(t("More from {file}", { file: kept.file.name }), reopen));
  }

  async function open(file, choices) {
    const table = file.error ? file : await read(file, choices);
    complain(table.error);
    if (!table.rows) return;
    const isFree = roster.isExample() || rows.every(isBlank);
    if (isFree && !choices && isPlain(table) && table.has_headings) return replace(rowsOf(table.rows));
    takeFrom(table, file);
  }

  // As in a spreadsheet: each cell goes where it falls.
  function fillCells(block, place, columns) {
    if (block.some((cells) => cells.slice(columns.length).some(Boolean)))
      return complain(
        t("These cells do not fit in here. Copy them with their headings, and each finds its column."),
      );
    const all = structuredClone(rows);
    block.forEach((cells, down) => {
      const row = (all[place + down] ??= {});
      columns.slice(0, cells.length).forEach((name, across) => (row[name] = cells[across]));
    });
    put(all, t("The cells are pasted."));
  }

  // Whole fighters take the place of whole rows, or an ogre would get the count of the bandits before it.
  function fillRows(found, place) {
    if (roster.isExample() && place === 0) return replace(found);
    const all = [...rows];
    found.forEach((row, down) => {
      const before = all[place + down];
      all[place + down] = before?.name === row.name ? { ...row, [KEY]: before[KEY] } : row;
    });
    put(all, t("The cells are pasted."));
  }

  async function paste(event, place, across) {
    const text = event.clipboardData.getData("text/plain");
    if (!/[\t\n]/.test(text) || !text.trim()) return;
    event.preventDefault();
    const [block, file] = [copiedCells(text), await upload(new Blob([text]), t("Pasted table"))];
    const hasNames = across <= nameAt();
    const table = file.error ? file : await read(file, {}, Math.min(across, nameAt()));
    complain(table.error);
    if (!table.rows) return;
    const isCsv = table.known.length > 1 || (hasNames && table.header.length > 2);
    const isOneColumn = !isCsv && !block.some((cells) => cells.slice(1).some(Boolean));
    const hasHeadings = isOneColumn
      ? table.known.length > 0
      : table.has_headings && (table.known.length > 0 || hasNames);
    if (hasHeadings && !table.rows.length)
      return complain(t("These are only headings. Copy the rows under them, too."));
    if (hasHeadings && isOneColumn) {
      const under = block.slice(block.findIndex(([text]) => text === table.header[0]) + 1);
      return fillCells(under, place, table.known);
    }
    if (!hasHeadings && (isOneColumn || !hasNames))
      return fillCells(block, place, usedColumns().slice(across));
    // At the top of the example, a table may be meant to join it or to replace it.
    if (!isPlain(table) || (hasHeadings && roster.isExample() && place === 0)) return takeFrom(table, file);
    if (hasHeadings) add(rowsOf(table.rows));
    else fillRows(rowsOf(table.rows), place);
  }

  async function saveIt() {
    const answer = await ask({ ask: "save_roster", system, rows }, { signal });
    complain(answer.error);
    if (answer.file) saveFile(fileName([title], "csv"), answer.file);
  }

  offerAgain();
  const opener = fileButton(t("Open …"), ".csv,.tsv,.txt,.xlsx,.xlsm", (file) => open(file));
  return { paste, fault, buttons: [opener, button(t("Save"), saveIt), again] };
}
