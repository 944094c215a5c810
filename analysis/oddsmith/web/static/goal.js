// What Balance looks for: "Find the LP of the Captain at which the party wins 70%."

import { el, labelled, select, textBox } from "./dom.js";
import { valueBox } from "./fields.js";
import { KEY, namedRows, nameOf, SIDES } from "./rows.js";
import { t } from "./words.js";

// Whose value it is: {side, who, rows}, or nothing if that row is gone or has no name.
export function aimOf({ who }, rosters) {
  if (SIDES.includes(who)) return { side: who, who: "", rows: rosters[who] };
  for (const side of SIDES) {
    const name = nameOf(rosters[side].find((row) => row[KEY] === who) ?? {});
    if (name) return { side, who: name, rows: rosters[side].filter((row) => nameOf(row) === name) };
  }
}

// At first it is the last foe. From then on the goal stays with its row, whatever that is called.
export function settleGoal(goal, rosters, columns) {
  const foesFirst = [...namedRows(rosters.foes).reverse(), ...namedRows(rosters.party)];
  if (!SIDES.includes(goal.who) && !goal.who.startsWith("#")) {
    const named = foesFirst.find((row) => nameOf(row) === goal.who); // an address of format 1 has the name
    goal.who = (named ?? foesFirst[0])?.[KEY] ?? "foes";
  }
  if (!columns.some(({ name, is_number }) => is_number && name === goal.column)) goal.column = "lp";
}

export function goalForm(goal, rosters, columns, changed) {
  const named = (side) =>
    rosters[side].filter(nameOf).map((row) => ({ value: row[KEY], label: nameOf(row) }));
  const whom = [
    ...(aimOf(goal, rosters) ? [] : [{ value: goal.who, label: "–" }]),
    { label: t("Foes"), options: [...named("foes"), { value: "foes", label: t("all foes") }] },
    { label: t("Party"), options: [...named("party"), { value: "party", label: t("the whole party") }] },
  ];
  const sought = columns
    .filter(({ is_number }) => is_number)
    .map(({ name, label }) => ({ value: name, label }));
  const set = (name) => (value) => {
    goal[name] = value;
    changed();
  };
  const oninput = (event) => set("percent")(event.target.value);
  return el(
    "div.goal",
    {},
    labelled(t("Find"), select(sought, goal.column, set("column"))),
    labelled(t("of"), select(whom, goal.who, set("who"))),
    labelled(
      t("so that the party wins (%)"),
      textBox({ value: goal.percent, inputMode: "decimal", oninput }),
      { box: "goal.percent" },
    ),
    labelled(t("Values to try"), valueBox(goal.values, set("values"), { placeholder: t("automatic") }), {
      box: "goal.values",
    }),
  );
}
