// The screen Builds: which characters are worth playing, and how many of each monster a party can face.

import { button, checkbox, el, fill, iconButton, labelled, select, switcher, textBox } from "./dom.js";
import { sheetAndPlot } from "./downloads.js";
import { exampleFor } from "./examples.js";
import { editionSwitch, effortForm, form, settingsFor, valueBox } from "./fields.js";
import { grid } from "./grid.js";
import { Panel } from "./panel.js";
import { keepingPlace } from "./place.js";
import { columnsShown, keyed, SIDES } from "./rows.js";
import { keyOf, optionsOf, picker } from "./sources.js";
import { save, state } from "./state.js";
import { toast } from "./toast.js";
import { t } from "./words.js";

// Fights in a row and orders of targets belong to one fight, and not to these.
const isForManyFights = ({ name, group }) => group !== "day" && !name.includes(".");

// An offer as the server has priced it: by the point, or with a price for each value.
function priced(offer, price) {
  if (typeof price === "number") return { ...offer, price: String(price) };
  const values = Object.entries(price).map(([value, cost]) => `${value}@${cost}`);
  return { ...offer, values: values.join(), price: "" };
}

export function buildsScreen(signal) {
  const own = state.builds;
  const views = [
    { value: "duels", label: t("Duels") },
    { value: "against", label: t("Against foes") },
    { value: "encounters", label: t("Table of encounters") },
  ];
  const [viewing, effort, body] = [el("div"), el("div"), el("div.stack")];
  const [shop, fields] = [el("div.stack"), el("div.stack")];
  const panel = new Panel(signal, viewing);
  let [described, rosters, grids, edition, showsAll, drawing] = [];
  let isLoaded = false; // whether `described` is of the files as they are now

  const isATable = () => own.view === "encounters";
  const sidesShown = () => (own.view === "duels" ? ["party"] : SIDES);
  const titleOf = (side) =>
    (isATable() ? { party: t("Party"), foes: t("Bestiary") } : { party: t("Builds"), foes: t("Foes") })[side];
  const columnOptions = () =>
    described.columns
      .filter(({ name }) => name !== "name")
      .map(({ name, label }) => ({ value: name, label }));
  const isOffered = (column) => described.columns.some(({ name }) => name === column);
  // Those of another system's columns are kept for when that is chosen again.
  const offers = () => own.offers.filter(({ column }) => isOffered(column));
  const fieldsShown = () => described.fields.filter(isForManyFights);

  function takePrices({ prices, at_these_prices }, action) {
    const take = () => {
      own.offers = own.offers.map((offer) =>
        Object.hasOwn(prices, offer.column) ? priced(offer, prices[offer.column]) : offer,
      );
      drawShop();
      changed();
      toast(t("The better prices are now in the list."));
    };
    return (
      at_these_prices?.changed &&
      el("div.row", {}, action(t("Use these prices"), take, { className: "primary" }))
    );
  }

  function refresh() {
    if (!isLoaded) return;
    const { source, name, view, points, win } = own;
    const sweep = isOffered(own.sweep.column) ? own.sweep : null;
    const settings = settingsFor(fieldsShown(), own.settings);
    const foes = view === "duels" ? [] : rosters.foes;
    const asked = { system: { source, name }, view, party: rosters.party, foes, settings, sweep, edition };
    panel.ask(
      { ask: "builds", ...asked, ...(isATable() ? { win } : { points, offers: offers() }) },
      {
        downloads: isATable() ? { sheet: t("PDF sheet") } : sheetAndPlot(),
        name: isATable()
          ? [t("Table of encounters")]
          : [t("Builds"), views.find(({ value }) => value === view).label],
        actions: isATable() ? undefined : takePrices,
        actionsUnder: 1,
        hear: ({ marks }) => marks && grids.forEach(({ mark }) => mark(marks)),
        unanswered: t("Mend what is marked in the rosters, and the odds follow."),
      },
    );
  }
  function changed() {
    save();
    refresh();
  }
  const setter = (part, name) => (value) => {
    part[name] = value;
    changed();
  };
  const plainBox = (part, name, properties) =>
    textBox({ value: part[name], oninput: (event) => setter(part, name)(event.target.value), ...properties });

  function reshapeShop(change) {
    change();
    drawShop();
    changed();
  }

  function offerRow(offer, place) {
    const named = (what) => ({ "aria-label": `${t("Offer {number}", { number: place + 1 })}: ${what}` });
    const remove = () => reshapeShop(() => own.offers.splice(own.offers.indexOf(offer), 1));
    return el(
      "div.offer",
      { "data-box": `offers.${offer.column}` },
      select(
        columnOptions(),
        offer.column,
        (column) => reshapeShop(() => (offer.column = column)),
        named(t("Column")),
      ),
      valueBox(offer.values, setter(offer, "values"), { placeholder: "1..5", ...named(t("Values")) }),
      plainBox(offer, "price", {
        placeholder: t("price"),
        inputMode: "numeric",
        ...named(t("Price of a point")),
      }),
      iconButton("×", t("Remove offer {number}", { number: place + 1 }), remove),
    );
  }

  function pointBuy() {
    const isFree = ({ name, is_number }) =>
      is_number && !["count", "lp"].includes(name) && !own.offers.some(({ column }) => column === name);
    const column = (described.columns.find(isFree) ?? described.columns.find(({ name }) => name === "lp"))
      .name;
    const add = () => reshapeShop(() => own.offers.push({ column, values: "1..5", price: "" }));
    return [
      el("h3", {}, t("What points can buy")),
      offers().map(offerRow),
      el("div.row", {}, button(t("Add something to buy"), add)),
      offers().length > 0 &&
        labelled(t("Points"), plainBox(own, "points", { inputMode: "numeric" }), {
          help: t("Each row then stands for all the ways to spend just these. A point costs 1 unless told."),
          box: "points",
        }),
    ];
  }

  function drawShop() {
    const chances = labelled(t("Chances to win, in %"), plainBox(own, "win"), { box: "win" });
    const { sweep } = own;
    const swept = select([{ value: "", label: t("nothing") }, ...columnOptions()], sweep.column, (column) =>
      reshapeShop(() => (sweep.column = column)),
    );
    const values = valueBox(sweep.values, setter(sweep, "values"), { placeholder: "1..5" });
    keepingPlace(shop, () =>
      fill(
        shop,
        isATable() ? chances : pointBuy(),
        labelled(isATable() ? t("Vary for the party") : t("Vary for all"), swept, {
          help: t("A column such as the level, to see how the answer changes with it."),
        }),
        isOffered(sweep.column) && labelled(t("Values"), values, { box: "sweep" }),
      ),
    );
  }

  function drawFields() {
    const switched = editionSwitch([own.source], described.fields, own, () => {
      drawFields();
      changed();
    });
    edition = switched.edition;
    keepingPlace(fields, () =>
      fill(fields, switched.control, form(fieldsShown(), own.settings, changed, { edition })),
    );
  }

  function gridOf(side, example) {
    const edited = (isReshaped) => {
      own[side] = rosters[side];
      if (isReshaped) for (const { redraw } of grids) redraw();
      changed();
    };
    const isRead = ({ name }) => name !== "count" || !isATable() || side === "party";
    const roster = {
      side,
      title: titleOf(side),
      rows: rosters[side],
      system: { source: own.source, name: own.name },
      columns: described.columns,
      shown: () => columnsShown(side, rosters, described, example, showsAll).filter(isRead),
      isExample: () => own[side] === null,
      typed: () => edited(false),
      reshaped: () => edited(true),
    };
    return grid(roster, AbortSignal.any([signal, drawing.signal]));
  }

  function draw() {
    const view = (chosen) => {
      own.view = chosen;
      draw();
      changed();
    };
    keepingPlace(viewing, () => fill(viewing, switcher(t("Show"), views, own.view, view)));
    if (!described) return;
    const example = exampleFor(own.source, described.columns);
    for (const side of SIDES) own[side] &&= own[side].map(keyed);
    rosters = Object.fromEntries(SIDES.map((side) => [side, own[side] ?? example[side]]));
    drawing?.abort(); // a table that is still being opened was meant for the grids before these
    drawing = new AbortController();
    grids = sidesShown().map((side) => gridOf(side, example));
    const allColumns = checkbox(t("All columns"), showsAll, (on) => {
      showsAll = on;
      for (const { redraw } of grids) redraw();
      refresh();
    });
    drawShop();
    drawFields();
    keepingPlace(body, () =>
      fill(
        body,
        grids.map(({ element }) => element),
        allColumns,
        shop,
        fields,
      ),
    );
  }

  function loadSystem() {
    const drawnFor = JSON.stringify(described);
    isLoaded = false;
    return panel.load({ ask: "system_form", of: { source: own.source, name: own.name } }, (answer) => {
      [described, isLoaded] = [answer, true];
      if (drawnFor !== JSON.stringify(described)) draw();
      refresh();
    });
  }

  // Each system keeps its settings, and the rosters keep every column.
  function pick(key) {
    own.others[keyOf(own)] = own.settings;
    Object.assign(own, JSON.parse(key), { settings: own.others[key] ?? {} });
    delete own.others[key];
    save();
    described = null;
    drawing?.abort();
    fill(body);
    loadSystem();
  }
  const systems = (sources) => optionsOf(sources, "systems");
  const { list, faults } = picker(signal, systems, () => ({ ...own, value: keyOf(own) }), pick);
  window.addEventListener("sourceschange", loadSystem, { signal });
  draw();
  const head = [el("h2", {}, t("Builds")), labelled(t("Combat system"), list), faults];
  const parts = [el("section.card.form", {}, head, body, fill(effort, effortForm(changed))), panel.element];
  return { parts, drawn: loadSystem() };
}
