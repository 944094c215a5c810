// The screen Edition: a game with other numbers, what that moves, and what the review finds in it.

import { button, el, failure, fill, labelled, section, select, textBox } from "./dom.js";
import { effortForm, form } from "./fields.js";
import { findings } from "./listings.js";
import { Panel } from "./panel.js";
import { ask, fileButton, saveFile, stamps } from "./server.js";
import { keyOf, optionsOf, picker, withSources } from "./sources.js";
import { editionOf, isAmended, save, state } from "./state.js";
import { t } from "./words.js";

const MOST_CHANGES_IN_VIEW = 6;

// For each rule of the game, a house rule that may take its place.
function replacements(signal, edition, changed) {
  const body = el("div");
  withSources(signal, (sources) => {
    const files = sources.filter((each) => each.source in stamps);
    const book = sources.find((each) => each.source === edition.game)?.rules ?? [];
    const choice = ({ name, title }) => {
      const now = edition.rules[name];
      const options = [{ value: "", label: t("as in the book") }, ...optionsOf(files, "rules")];
      if (now && !(now.source in stamps))
        options.push({ value: keyOf(now), label: `${now.source}.${now.name}` });
      const chosen = (key) => {
        if (key) edition.rules[name] = JSON.parse(key);
        else delete edition.rules[name];
        changed();
      };
      return labelled(title, select(options, now ? keyOf(now) : "", chosen));
    };
    const hasAny = Object.keys(edition.rules).length > 0;
    fill(
      body,
      (files.length > 0 || hasAny) &&
        section(t("House rules in place of the book's"), hasAny, book.map(choice)),
    );
  });
  return body;
}

export function editionScreen(signal) {
  const moves = new Panel(signal, el("h2", {}, t("What moves")));
  const review = new Panel(signal, el("h2", {}, t("What the review finds")));
  const [body, fault] = [el("div.stack"), el("div")];
  let edition = null;

  function tryFix(settings) {
    for (const [name, value] of Object.entries(settings)) edition.settings[name] = String(value);
    save();
    load();
  }

  function refresh() {
    const plot = { png: t("Plot (PNG)"), svg: t("Plot (SVG)") };
    if (isAmended(edition)) {
      const downloads = { sheet: t("PDF sheet"), pdf: t("Page of changes"), ...plot };
      moves.ask(
        { ask: "edition", view: "changes", edition },
        { downloads, ranking: () => ({ unfolded: MOST_CHANGES_IN_VIEW }) },
      );
    } else {
      moves.say(
        el("p.notice", {}, t("All is as in the book. Change a number or a reading, and see what moves.")),
      );
    }
    const downloads = { sheet: t("PDF sheet"), report: t("Whole report") };
    review.ask({ ask: "edition", view: "review", edition }, { downloads, ranking: findings(tryFix) });
  }
  function changed() {
    save();
    if (edition) refresh();
  }

  function load() {
    edition = null;
    fill(fault);
    review.say();
    moves.load({ ask: "edition_form", of: { source: state.edition.game, name: "" } }, draw);
  }

  function draw({ fields }) {
    const { game } = state.edition;
    const { name, settings, rules } = (edition = editionOf(game));
    const kept = (state.editions[game] = { name, settings, rules });
    const named = (event) => {
      kept.name = edition.name = event.target.value;
      save();
    };
    fill(
      body,
      labelled(
        t("Name"),
        textBox({ value: name, placeholder: t("My edition"), oninput: named, onchange: refresh }),
      ),
      form(fields, settings, changed, { open: ["constants"] }),
      replacements(signal, edition, changed),
    );
    refresh();
  }

  function take({ game, ...rest }) {
    [state.edition.game, state.editions[game], list.value] = [game, rest, game];
    save();
    load();
  }
  async function open(file) {
    const answer = file.error ? file : await ask({ ask: "open_edition", ...file }, { signal });
    if (answer.error) fill(fault, failure(answer.error));
    else if (answer.edition) take(answer.edition);
  }
  async function saveIt() {
    const answer = await ask({ ask: "save_edition", edition: editionOf(state.edition.game) }, { signal });
    fill(fault, answer.error && failure(answer.error));
    if (answer.file) saveFile(answer.file);
  }

  const games = (sources) => sources.map(({ source, title }) => ({ value: source, label: title }));
  const { list, faults } = picker(
    signal,
    games,
    () => ({ value: state.edition.game, source: state.edition.game }),
    (game) => take(editionOf(game)),
  );
  const backToBook = () => take({ game: state.edition.game, name: "", settings: {}, rules: {} });
  load();
  return [
    el(
      "section.card.form",
      {},
      el("h2", {}, t("Edition")),
      el("p.lead", {}, t("Change a game's numbers, and see what that does to all its rules.")),
      labelled(t("Game"), list),
      faults,
      el(
        "div.row",
        {},
        fileButton(t("Open …"), ".toml", open),
        button(t("Save"), saveIt),
        button(t("Back to the book"), backToBook),
      ),
      fault,
      body,
      effortForm(changed),
    ),
    el("div.stack.panels", {}, moves.element, review.element),
  ];
}
