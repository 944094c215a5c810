// The screen Rules: one rule, with a form made from its parameters.

import { el, fill, labelled, section, select, switcher } from "./dom.js";
import { editionSwitch, effortForm, form } from "./fields.js";
import { findings } from "./listings.js";
import { Panel, sheetAndPlot } from "./panel.js";
import { keyOf, optionsOf, picker } from "./sources.js";
import { save, state } from "./state.js";
import { t } from "./words.js";

export function rulesScreen(signal) {
  const own = state.rules;
  const [views, body] = [el("div.row"), el("div.stack")];
  const panel = new Panel(signal, views);
  let [described, edition] = [];

  function refresh() {
    if (!described) return;
    const { source, name, settings, view } = own;
    const measure = own.measure || described.measures[0]?.value;
    const downloads = view === "review" ? { sheet: t("PDF sheet") } : sheetAndPlot();
    const question = { ask: "rule", rule: { source, name }, settings, view, measure, edition };
    panel.ask(question, {
      downloads,
      ...(view === "review" ? { ranking: findings() } : { notesFirst: view !== "strategy" }),
    });
  }
  function changed() {
    save();
    refresh();
  }

  function drawViews() {
    const options = [
      { value: "odds", label: t("Odds") },
      { value: "distribution", label: t("Distribution") },
      ...(described.has_choices ? [{ value: "strategy", label: t("Best play") }] : []),
      { value: "review", label: t("Review") },
    ];
    if (!options.some((each) => each.value === own.view)) own.view = "odds";
    if (!described.measures.some((each) => each.value === own.measure)) own.measure = "";
    const set = (name) => (value) => {
      own[name] = value;
      showMeasures();
      changed();
    };
    const first = described.measures[0]?.value;
    const measures = select(described.measures, own.measure || first, set("measure"), {
      "aria-label": t("Measure"),
    });
    const showMeasures = () =>
      (measures.hidden = described.measures.length < 2 || !["odds", "distribution"].includes(own.view));
    showMeasures();
    fill(views, switcher(t("Show"), options, own.view, set("view")), measures);
  }

  function drawForm() {
    const fields = el("div.stack");
    const drawFields = () => {
      edition = editionSwitch(described.games, own).edition;
      fill(fields, form(described.fields, own.settings, changed, { sweeps: true, edition }));
    };
    const { control } = editionSwitch(described.games, own, () => {
      drawFields();
      changed();
    });
    const situations = described.situations.join(", ");
    drawFields();
    fill(
      body,
      described.summary && el("p.lead", {}, described.summary),
      el("p.help", {}, t("Give a value, a list such as 1,3,5, or a range such as 1..12.")),
      control,
      fields,
      situations && section(t("Where it is used"), false, el("p.help", {}, situations)),
    );
  }

  function loadRule() {
    described = null;
    fill(body);
    panel.load({ ask: "rule_form", of: { source: own.source, name: own.name } }, (answer) => {
      described = answer;
      own.settings ??= { ...described.first_values };
      drawViews();
      drawForm();
      save({ asStep: false });
      refresh();
    });
  }

  const picked = (key) => {
    Object.assign(own, JSON.parse(key), { settings: null, measure: "" });
    save();
    loadRule();
  };
  const { list, group, faults } = picker(
    signal,
    (sources) => optionsOf(sources, "rules"),
    () => ({ ...own, value: keyOf(own) }),
    picked,
  );
  loadRule();
  const head = [el("h2", {}, t("Rules")), labelled([t("Rule"), group], list), faults];
  return [el("section.card.form", {}, head, body, effortForm(changed)), panel.element];
}
