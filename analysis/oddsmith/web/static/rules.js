// The screen Rules: one rule, with a form made from its parameters.

import { el, fill, labelled, section, select, switcher } from "./dom.js";
import { sheetAndPlot } from "./downloads.js";
import { conditionBox, editionSwitch, effortForm, form, settingsFor } from "./fields.js";
import { findings } from "./listings.js";
import { Panel } from "./panel.js";
import { keepingPlace } from "./place.js";
import { keyOf, optionsOf, picker } from "./sources.js";
import { save, state } from "./state.js";
import { t } from "./words.js";

const ALL = "*"; // as in questions.py

// What the user has not touched follows the rule's file, and what they have entered stays.
function takeSuggestions(own, { first_values, needed }) {
  // Where it is not known what was suggested, as in an old bookmark, only what the rule needs is added.
  const [isKnown, before] = [own.suggested !== null || own.settings === null, own.suggested ?? {}];
  const settings = (own.settings ??= {});
  const untouched = Object.keys(before).filter((name) => settings[name] === before[name]);
  for (const name of untouched) delete settings[name];
  for (const name of Object.keys(first_values)) {
    const isNew = !Object.hasOwn(before, name) && (isKnown || needed.includes(name));
    if (isNew || untouched.includes(name)) settings[name] ??= first_values[name];
  }
  own.suggested = first_values;
}

export function rulesScreen(signal) {
  const own = state.rules;
  const [views, picks, body] = [el("div.row"), el("div.goal"), el("div.stack")];
  const panel = new Panel(signal, views, picks);
  let [described, edition] = [];
  let isLoaded = false; // whether `described` is of the files as they are now

  const viewsOffered = () => [
    { value: "odds", label: t("Odds") },
    { value: "distribution", label: t("Distribution") },
    ...(described.has_choices ? [{ value: "strategy", label: t("Best play") }] : []),
    { value: "review", label: t("Review") },
  ];
  const showsOdds = () => ["odds", "distribution"].includes(own.view);
  const hasMeasure = () => described.measures.length > 1 && showsOdds();

  // A plot has room for a few distributions, so of a long range the reader picks one value.
  function drawPicks(ranges = []) {
    const pick = ({ name, label, options, chosen }) => {
      const picked = (value) => {
        own.at[name] = value;
        changed();
      };
      const list = select([{ value: ALL, label: t("all side by side") }, ...options], chosen, picked);
      return labelled(t("{name} shown", { name: label }), list);
    };
    keepingPlace(picks, () => fill(picks, ranges.map(pick)));
  }

  function refresh() {
    if (!isLoaded) return;
    const { source, name, at, view } = own;
    const settings = settingsFor(described.fields, own.settings);
    const measure = described.measures.find(({ value }) => value === own.measure) ?? described.measures[0];
    const given = showsOdds() ? own.given : "";
    const viewLabel = viewsOffered().find(({ value }) => value === view).label;
    panel.ask(
      { ask: "rule", rule: { source, name }, settings, at, view, measure: measure?.value, given, edition },
      {
        downloads: view === "review" ? { sheet: t("PDF sheet") } : sheetAndPlot(),
        name: [
          source.split(/[\\/]/).at(-1),
          name,
          edition && (edition.name || t("My edition")),
          viewLabel,
          hasMeasure() && measure.label,
          given,
        ],
        hear: (part) => part.marks && drawPicks(part.picks),
        ...(view === "review" ? { ranking: findings() } : { notesFirst: view !== "strategy" }),
      },
    );
  }
  function changed() {
    save();
    refresh();
  }

  function drawViews() {
    if (!viewsOffered().some(({ value }) => value === own.view)) own.view = "odds";
    if (!described.measures.some(({ value }) => value === own.measure)) own.measure = "";
    const set = (name) => (value) => {
      own[name] = value;
      measures.hidden = !hasMeasure();
      condition.hidden = !showsOdds();
      changed();
    };
    const measures = select(described.measures, own.measure || described.measures[0]?.value, set("measure"), {
      "aria-label": t("Measure"),
      hidden: !hasMeasure(),
    });
    const condition = conditionBox(own, changed, described.condition);
    condition.hidden = !showsOdds();
    fill(views, switcher(t("Show"), viewsOffered(), own.view, set("view")), measures, condition);
  }

  function drawForm() {
    const switched = editionSwitch(described.games, described.fields, own, () => {
      keepingPlace(body, drawForm);
      changed();
    });
    const situations = described.situations.join(", ");
    edition = switched.edition;
    fill(
      body,
      described.summary && el("p.lead", {}, described.summary),
      el("p.help", {}, t("Give a value, a list such as 1,3,5, or a range such as 1..12.")),
      switched.control,
      form(described.fields, own.settings, changed, { sweeps: true, edition }),
      situations && section(t("Where it is used"), false, el("p.help", {}, situations)),
    );
  }

  function loadRule() {
    isLoaded = false;
    return panel.load({ ask: "rule_form", of: { source: own.source, name: own.name } }, (answer) => {
      [described, isLoaded] = [answer, true];
      takeSuggestions(own, described);
      keepingPlace(views, drawViews);
      keepingPlace(body, drawForm);
      save({ asStep: false });
      refresh();
    });
  }

  // Each rule keeps what was entered for it.
  function picked(key) {
    const { settings, suggested, measure, at, given } = own;
    const isEntered = JSON.stringify(settings) !== JSON.stringify(suggested) || measure || given;
    if (isEntered) own.others[keyOf(own)] = { settings, suggested, measure, at, given };
    Object.assign(
      own,
      JSON.parse(key),
      { given: "" },
      own.others[key] ?? { settings: null, suggested: null, measure: "", at: {} },
    );
    delete own.others[key];
    save();
    fill(body);
    fill(picks);
    loadRule();
  }
  const { list, group, faults } = picker(
    signal,
    (sources) => optionsOf(sources, "rules"),
    () => ({ ...own, value: keyOf(own) }),
    picked,
  );
  window.addEventListener("sourceschange", loadRule, { signal });
  const head = [el("h2", {}, t("Rules")), labelled([t("Rule"), group], list), faults];
  const parts = [el("section.card.form", {}, head, body, effortForm(changed)), panel.element];
  return { parts, drawn: loadRule() };
}
