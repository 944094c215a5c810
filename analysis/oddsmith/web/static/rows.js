// The rows of a roster. A row maps the names of columns to text, and keeps the columns of every system that it
// was used with. Names that start with # are the page's own notes on it.

export const SIDES = ["party", "foes"];
export const KEY = "#key"; // by this the goal and the orders of targets know it, whatever it is called
export const TICKED = "#fighter"; // it looks like a total, and the user has said that it is none
const OF_EVERY_SYSTEM = ["name", "lp", "count"];

export const nameOf = (row) => row.name?.trim().replace(/\s+/g, " ") ?? "";
export const columnsOf = (row) => Object.keys(row).filter((name) => !name.startsWith("#") && row[name]);
export const isBlank = (row) => columnsOf(row).length === 0;
export const keyed = (row) => ({ ...row, [KEY]: row[KEY] ?? `#${Math.random().toString(36).slice(2, 8)}` });

// One row for each name, since the fight knows fighters by that.
export function namedRows(rows) {
  const seen = new Set([""]);
  return rows.filter((row) => !seen.has(nameOf(row)) && seen.add(nameOf(row)));
}

export function moveTo(list, from, to) {
  list.splice(to, 0, ...list.splice(from, 1));
}

// The columns of a side's grid. Both grids have the same ones in the same order, so that a row which is copied
// from one fits the other. The count stands before the name, since the party mostly goes without.
export function columnsShown(side, rosters, { columns, labels }, example, showsAll) {
  const filledIn = (rows) => new Set(rows.flatMap(columnsOf));
  const [filled, filledHere] = [filledIn(SIDES.flatMap((name) => rosters[name])), filledIn(rosters[side])];
  // Rosters from another game would leave nothing to fill in, if all this one's columns have defaults.
  const isOwn = (name) => !OF_EVERY_SYSTEM.includes(name) && columns.some((column) => column.name === name);
  if (![...filled].some(isOwn))
    for (const name of SIDES.flatMap((one) => example[one].flatMap(columnsOf))) filled.add(name);
  const matters = ({ name, required, instead, is_offered: isOffered }) =>
    isOffered ||
    OF_EVERY_SYSTEM.includes(name) ||
    filled.has(name) ||
    (required && !instead.some((other) => filled.has(other)));
  const hasCount = showsAll || side === "foes" || filledHere.has("count");
  const unused = [...filledHere].filter((name) => !columns.some((column) => column.name === name));
  const labelOf = (name) => (Object.hasOwn(labels, name) ? labels[name] : name.replaceAll("_", " "));
  return [
    ...columns.filter((column) => column.name === "count" && hasCount),
    ...columns.filter((column) => column.name !== "count" && (showsAll || matters(column))),
    ...unused.map((name) => ({
      name,
      label: labelOf(name),
      default: "",
      options: [],
      is_number: true,
      isUnused: true,
    })),
  ];
}
