// The screen Fight: two rosters, and how it goes between them.

import { button, checkbox, el, fill, labelled, switcher } from "./dom.js";
import { sheetAndPlot } from "./downloads.js";
import { exampleFor } from "./examples.js";
import { conditionBox, editionSwitch, effortForm, form, settingsFor } from "./fields.js";
import { aimOf, goalForm, settleGoal } from "./goal.js";
import { grid } from "./grid.js";
import { Panel } from "./panel.js";
import { keepingPlace } from "./place.js";
import { columnsShown, isBlank, keyed, namedRows, nameOf, SIDES } from "./rows.js";
import { keyOf, optionsOf, picker } from "./sources.js";
import { save, state } from "./state.js";
import { orderOf, settingOf, withTargetControls, withTargets } from "./targets.js";
import { toast } from "./toast.js";
import { t } from "./words.js";

// A replay's ending comes last, with the notes. Here the ending is the headline.
function asStory(listings) {
  const ending = listings.at(-1);
  return [{ ...ending, notes: [] }, ...listings.slice(0, -1), { ...ending, title: "" }];
}

// What a system takes over from the one before: the tactics that it has too, and within a game all that fits.
function inherited(settings, fields, isSameGame) {
  const fits = ([name, value]) => {
    const field = fields.find((candidate) => candidate.name === name);
    if (name === "fights") return true;
    if (field?.group !== "tactics") return field && isSameGame;
    return value.startsWith("#") || field.options.some((option) => option.value === value);
  };
  return Object.fromEntries(Object.entries(settings).filter(fits));
}

export function fightScreen(signal) {
  const own = state.fight;
  const views = [
    { value: "odds", label: t("Odds") },
    { value: "balance", label: t("Balance") },
    { value: "advice", label: t("Advice") },
    { value: "replay", label: t("Replay") },
  ];
  const [viewing, goal, effort, unused] = [el("div"), el("div"), el("div"), el("div.stack")];
  const [body, fields] = [el("div.stack"), el("div.stack")];
  const condition = conditionBox(own, changed, t("win and rounds <= 4"));
  const panel = new Panel(signal, viewing, goal, condition);
  let [described, rosters, grids, edition, showsAll, drawing] = [];
  let isLoaded = false; // whether `described` is of the files as they are now

  function view(chosen) {
    own.view = chosen;
    drawViews();
    changed();
  }

  function drawViews() {
    keepingPlace(viewing, () => fill(viewing, switcher(t("Show"), views, own.view, view)));
    condition.hidden = own.view !== "odds";
    const hasGoal = described && own.view === "balance";
    if (hasGoal) settleGoal(own.goal, rosters, described.columns);
    keepingPlace(goal, () => fill(goal, hasGoal && goalForm(own.goal, rosters, described.columns, changed)));
  }

  function takeSolution({ solution, reached }, action) {
    const take = () => {
      const [{ side, who, rows }, { column }] = [aimOf(own.goal, rosters), own.goal];
      const value = String(Object.values(solution)[0]);
      for (const row of rows) row[column] = value;
      own.view = "odds";
      edited(side, true);
      const { label } = described.columns.find(({ name }) => name === column);
      toast(t("{who}: {column} is now {value}.", { who: who || titleOf(side), column: label, value }));
    };
    return (
      reached && el("div.row", {}, action(t("Put this into the roster"), take, { className: "primary" }))
    );
  }

  function takeTargets({ targets }, action) {
    const take = () => {
      const rows = targets.flatMap((name) => rosters.foes.filter((row) => nameOf(row) === name));
      own.settings[settingOf("party")] = orderOf(rows);
      drawFields();
      fields.querySelector(".targets").closest("details").open = true;
      view("odds");
      toast(t("The party now strikes in this order: {order}", { order: targets.join(" > ") }));
    };
    return (
      targets.length > 1 &&
      el("div.row", {}, action(t("Strike in this order"), take, { className: "primary" }))
    );
  }

  // The plan has a row for each that is filled in, on the sides that do not go by their lists.
  function takePlan({ plan }, action) {
    const take = () => {
      for (const side of SIDES) {
        const planned = plan.rows.filter((row) => row.side === side);
        if (!planned.length) continue;
        const rows = rosters[side].filter((row) => !isBlank(row));
        rows.forEach((row, place) => (row.actions = planned[place].actions));
        own[side] = rosters[side];
        delete own.settings[`${side}.tactics`];
      }
      edited(plan.rows[0].side, true);
      toast(t("The plan is now in the column “Actions”."));
    };
    return (
      plan && el("div.row", {}, action(t("Put this plan into the roster"), take, { className: "primary" }))
    );
  }

  function anotherFight(_, action) {
    const next = () => {
      state.effort.seed = String((Number(state.effort.seed) || 0) + 1);
      keepingPlace(effort, () => fill(effort, effortForm(changed)));
      changed();
    };
    return el("div.row", {}, action(t("Another fight"), next));
  }

  function refresh() {
    if (!isLoaded) return;
    const { source, name, view } = own;
    const { column, values, percent } = own.goal;
    const aim = aimOf(own.goal, rosters);
    if (view === "balance" && !aim)
      return panel.say(
        el("p.notice", {}, t("The fighter to balance is gone, or has no name. Pick one under “of”.")),
      );
    const asked =
      view === "balance" ? { goal: { side: aim.side, who: aim.who, column, values, percent } } : { view };
    const tactics = withTargets(settingsFor(described.fields, own.settings), rosters);
    const given = view === "odds" ? own.given : "";
    const viewLabel = views.find(({ value }) => value === view).label;
    panel.ask(
      { ask: "fight", system: { source, name }, ...rosters, ...tactics, edition, given, ...asked },
      {
        downloads: view === "odds" ? sheetAndPlot() : { sheet: t("PDF sheet") },
        name: [
          t("Fight"),
          rosters.foes.map(nameOf).join(" "),
          viewLabel,
          given,
          view === "replay" && state.effort.seed,
        ],
        actions: { odds: takePlan, balance: takeSolution, advice: takeTargets, replay: anotherFight }[view],
        actionsUnder: ["odds", "advice"].includes(view) ? 1 : 0,
        arranged: view === "replay" ? asStory : undefined,
        hear: ({ marks }) => marks && grids.forEach(({ mark }) => mark(marks)),
        unanswered: t("Mend what is marked in the rosters, and the odds follow."),
      },
    );
  }
  function changed() {
    save();
    refresh();
  }

  const titleOf = (side) => ({ party: t("Party"), foes: t("Foes") })[side];
  const shownIn = (side) =>
    columnsShown(side, rosters, described, exampleFor(own.source, described.columns), showsAll);

  function edited(side, isReshaped) {
    own[side] = rosters[side];
    if (isReshaped) for (const { redraw } of grids) redraw();
    drawFields();
    drawViews();
    changed();
  }

  // The columns that this system passes over, and the way to a system of the same game that has more.
  function drawUnused() {
    const passedOver = SIDES.flatMap(shownIn).filter(({ isUnused }) => isUnused);
    const labels = [...new Set(passedOver.map(({ label }) => label))].join(", ");
    const lead = ({ name, title, columns }) =>
      el(
        "p.help",
        {},
        t("More columns: {columns}.", {
          columns: columns.map((column) => described.labels[column]).join(", "),
        }),
        " ",
        button(
          t("Switch to “{system}”", { system: title }),
          () => pick(keyOf({ source: own.source, name })),
          { className: "link" },
        ),
      );
    fill(
      unused,
      labels &&
        el(
          "p.notice",
          {},
          t("This combat system does not use: {columns}. They are kept, and saved.", { columns: labels }),
        ),
      described.kin.map(lead),
    );
  }

  function drawFields() {
    const switched = editionSwitch([own.source], described.fields, own, () => {
      drawFields();
      changed();
    });
    edition = switched.edition;
    const all = withTargetControls(described.fields, rosters);
    keepingPlace(fields, () => fill(fields, switched.control, form(all, own.settings, changed, { edition })));
    drawUnused();
  }

  function backToExample() {
    const wasEntered = SIDES.some((side) => own[side]);
    own.party = own.foes = null;
    own.goal.who = "";
    draw();
    changed();
    if (wasEntered) toast(t("The example has taken the place of your rosters."));
  }

  function draw() {
    const [{ source, name }, { columns }] = [own, described];
    const example = exampleFor(source, columns);
    for (const side of SIDES) own[side] &&= own[side].map(keyed);
    rosters = Object.fromEntries(SIDES.map((side) => [side, own[side] ?? example[side]]));
    drawing?.abort(); // a table that is still being opened was meant for the grids before these
    drawing = new AbortController();
    const gridOf = (side) => {
      const roster = { side, title: titleOf(side), rows: rosters[side], system: { source, name }, columns };
      const functions = {
        shown: () => shownIn(side),
        names: (on) =>
          namedRows(rosters[SIDES.find((one) => (one === side) === (on === "ally"))]).map(nameOf),
        isExample: () => own[side] === null,
        typed: () => edited(side, false),
        reshaped: () => edited(side, true),
      };
      return grid({ ...roster, ...functions }, AbortSignal.any([signal, drawing.signal]));
    };
    grids = SIDES.map(gridOf);
    const allColumns = checkbox(t("All columns"), showsAll, (on) => {
      showsAll = on;
      for (const { redraw } of grids) redraw();
      refresh();
    });
    const hint = t("Paste from a spreadsheet into any cell. With its headings, each column finds its place.");
    drawFields();
    drawViews();
    keepingPlace(body, () =>
      fill(
        body,
        grids.map(({ element }) => element),
        el("div.row.spread", {}, allColumns, button(t("Back to the example"), backToExample)),
        unused,
        el("p.help", {}, hint),
        fields,
      ),
    );
  }

  // `before` is the system that was chosen until now, if this one has no settings of its own yet.
  function loadSystem(before) {
    const drawnFor = JSON.stringify(described);
    isLoaded = false;
    return panel.load({ ask: "system_form", of: { source: own.source, name: own.name } }, (answer) => {
      [described, isLoaded] = [answer, true];
      if (before) own.settings = inherited(before.settings, described.fields, before.source === own.source);
      if (drawnFor !== JSON.stringify(described)) draw();
      save({ asStep: false });
      refresh();
    });
  }

  // Each system keeps its settings, and the rosters keep every column.
  function pick(key) {
    const [before, kept] = [{ ...own }, own.others[key]];
    own.others[keyOf(own)] = own.settings;
    delete own.others[key];
    Object.assign(own, JSON.parse(key), { settings: kept ?? {} });
    list.value = key;
    save();
    described = null;
    drawing?.abort();
    fill(body);
    loadSystem(!kept && before);
  }
  const { list, faults } = picker(
    signal,
    (sources) => optionsOf(sources, "systems"),
    () => ({ ...own, value: keyOf(own) }),
    pick,
  );
  window.addEventListener("sourceschange", () => loadSystem(), { signal });
  drawViews();
  const head = [el("h2", {}, t("Fight")), labelled(t("Combat system"), list), faults];
  const parts = [el("section.card.form", {}, head, body, fill(effort, effortForm(changed))), panel.element];
  return { parts, drawn: loadSystem() };
}
