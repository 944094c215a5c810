// The screen Fight: two rosters, and how it goes between them.

import { button, el, fill, labelled, select, switcher, textBox } from "./dom.js";
import { exampleFor } from "./examples.js";
import { editionSwitch, effortForm, form } from "./fields.js";
import { grid } from "./grid.js";
import { Panel, sheetAndPlot } from "./panel.js";
import { keyOf, optionsOf, picker } from "./sources.js";
import { save, state } from "./state.js";
import { t } from "./words.js";

const SIDES = ["party", "foes"];
const nameOf = (row) => row.name?.trim();

// A replay's rounds come as notes, and its ending last. Here the ending is the headline.
function asStory(listings) {
  const rounds = listings.slice(0, -1).map((each) => ({ ...each, notes: [], story: each.notes }));
  return [{ ...listings.at(-1), notes: [] }, ...rounds, { ...listings.at(-1), title: "" }];
}

// "Find the LP of the Captain at which the party wins 70%."
function goalForm(goal, rosters, columns, changed) {
  const named = (side) =>
    [...new Set(rosters[side].map(nameOf).filter(Boolean))].map((name) => ({ value: name, label: name }));
  const whom = [
    ...named("foes").reverse(),
    { value: "foes", label: t("all foes") },
    ...named("party"),
    { value: "party", label: t("the whole party") },
  ];
  const sought = columns.filter((each) => each.is_number).map(({ name, label }) => ({ value: name, label }));
  if (!whom.some((each) => each.value === goal.who)) goal.who = whom[0].value;
  if (!sought.some((each) => each.value === goal.column)) goal.column = "lp";
  const set = (name) => (value) => {
    goal[name] = value;
    changed();
  };
  const typed = (name, properties) =>
    textBox({ value: goal[name], oninput: (event) => set(name)(event.target.value), ...properties });
  return el(
    "div.goal",
    {},
    labelled(t("Find"), select(sought, goal.column, set("column"))),
    labelled(t("of"), select(whom, goal.who, set("who"))),
    labelled(t("so that the party wins (%)"), typed("percent", { inputMode: "decimal" })),
    labelled(t("Values to try"), typed("values", { placeholder: t("automatic") })),
  );
}

export function fightScreen(signal) {
  const own = state.fight;
  const views = [
    { value: "odds", label: t("Odds") },
    { value: "balance", label: t("Balance") },
    { value: "advice", label: t("Advice") },
    { value: "replay", label: t("Replay") },
  ];
  const [goal, body, effort] = [el("div"), el("div.stack"), el("div")];
  const viewed = (view) => {
    own.view = view;
    drawGoal();
    changed();
  };
  const panel = new Panel(signal, switcher(t("Show"), views, own.view, viewed), goal);
  let [described, rosters, grids, edition] = [];

  function drawGoal() {
    if (described)
      fill(goal, own.view === "balance" && goalForm(own.goal, rosters, described.columns, changed));
  }

  function takeSolution({ solution, reached }) {
    const { who, column } = own.goal;
    const take = () => {
      const rows = SIDES.includes(who)
        ? rosters[who]
        : SIDES.flatMap((side) => rosters[side]).filter((row) => nameOf(row) === who);
      for (const row of rows) row[column] = String(Object.values(solution)[0]);
      for (const each of grids) each.draw();
      Object.assign(own, rosters);
      panel.element.querySelector("input[type=radio]").click();
    };
    return (
      reached && el("div.row", {}, button(t("Put this into the roster"), take, { className: "primary" }))
    );
  }

  function anotherFight() {
    const next = () => {
      state.effort.seed = String((Number(state.effort.seed) || 0) + 1);
      fill(effort, effortForm(changed));
      changed();
    };
    return el("div.row", {}, button(t("Another fight"), next));
  }

  function refresh() {
    if (!described) return;
    const { source, name, settings, view } = own;
    const asked = view === "balance" ? { goal: own.goal } : { view };
    panel.ask(
      { ask: "fight", system: { source, name }, ...rosters, settings, edition, ...asked },
      {
        downloads: view === "odds" ? sheetAndPlot() : { sheet: t("PDF sheet") },
        actions: { balance: takeSolution, replay: anotherFight }[view],
        arranged: view === "replay" ? asStory : undefined,
        hear: ({ marks }) => marks && grids.forEach((each) => each.mark(marks)),
        unanswered: t("Mend the marked cells, and the odds follow."),
      },
    );
  }
  function changed() {
    save();
    refresh();
  }

  function draw() {
    const { source, name } = own;
    const { columns } = described;
    const example = exampleFor(source, columns);
    rosters = Object.fromEntries(SIDES.map((side) => [side, own[side] ?? example[side]]));
    const titles = { party: t("Party"), foes: t("Foes") };
    grids = SIDES.map((side) => {
      const edited = () => {
        own[side] = rosters[side];
        drawGoal();
        changed();
      };
      return grid({
        side,
        title: titles[side],
        rows: rosters[side],
        columns,
        system: { source, name },
        signal,
        changed: edited,
      });
    });
    const fields = el("div.stack");
    const drawFields = () => {
      edition = editionSwitch([source], own).edition;
      fill(fields, form(described.fields, own.settings, changed, { edition }));
    };
    const { control } = editionSwitch([source], own, () => {
      drawFields();
      changed();
    });
    const backToExample = () => {
      own.party = own.foes = null;
      draw();
      changed();
    };
    drawFields();
    drawGoal();
    const hint = el(
      "p.help",
      {},
      t("Paste from a spreadsheet into any cell. With its headings, each column finds its place."),
    );
    fill(
      body,
      grids.map((each) => each.element),
      hint,
      el("div.row", {}, button(t("Back to the example"), backToExample)),
      control,
      fields,
    );
  }

  function loadSystem() {
    described = null;
    fill(body);
    panel.load({ ask: "system_form", of: { source: own.source, name: own.name } }, (answer) => {
      described = answer;
      draw();
      refresh();
    });
  }

  const picked = (key) => {
    Object.assign(own, JSON.parse(key), { settings: {} });
    save();
    loadSystem();
  };
  const { list, faults } = picker(
    signal,
    (sources) => optionsOf(sources, "systems"),
    () => ({ ...own, value: keyOf(own) }),
    picked,
  );
  loadSystem();
  const head = [el("h2", {}, t("Fight")), labelled(t("Combat system"), list), faults];
  return [el("section.card.form", {}, head, body, fill(effort, effortForm(changed))), panel.element];
}
