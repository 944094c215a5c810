// The screen Edition: a game with other numbers, what that moves, and what the review finds in it.

import { button, el, failure, fill, labelled, section, select, textBox } from "./dom.js";
import { effortForm, form, labelIn } from "./fields.js";
import { findings } from "./listings.js";
import { shown } from "./numbers.js";
import { Panel } from "./panel.js";
import { keepingPlace } from "./place.js";
import { ask, fileButton, fileName, saveFile, served } from "./server.js";
import { keyOf, optionsOf, picker, withSources } from "./sources.js";
import { editionOf, isAmended, save, state } from "./state.js";
import { toast } from "./toast.js";
import { t } from "./words.js";

const MOST_CHANGES_IN_VIEW = 6;

// For each rule of the game, a house rule that may take its place.
function replacements(sources, edition, changed) {
  const files = sources.filter(({ source }) => served.files.includes(source));
  const book = sources.find(({ source }) => source === edition.game)?.rules ?? [];
  const choice = ({ name, title }) => {
    const now = edition.rules[name];
    const groups = optionsOf(files, "rules");
    const options = [{ value: "", label: t("as in the book") }, ...groups];
    if (now && !groups.some((group) => group.options.some(({ value }) => value === keyOf(now))))
      options.push({ value: keyOf(now), label: `${now.source}: ${now.name}` });
    const chosen = (key) => {
      if (key) edition.rules[name] = JSON.parse(key);
      else delete edition.rules[name];
      changed();
    };
    return labelled(title, select(options, now ? keyOf(now) : "", chosen));
  };
  const hasAny = Object.keys(edition.rules).length > 0;
  return (
    (files.length > 0 || hasAny) && section(t("House rules in place of the book's"), hasAny, book.map(choice))
  );
}

export function editionScreen(signal) {
  const moves = new Panel(signal, el("h2", {}, t("What moves")));
  const review = new Panel(signal, el("h2", {}, t("What the review finds")));
  const [body, houseRules, fault] = [el("div.stack"), el("div"), el("div")];
  let [edition, fields, sources, isLoaded] = [editionOf(state.edition.game), [], [], false];

  // The boxes that the fix has changed are brought into view, and light up.
  function tryFix(settings) {
    const changes = Object.entries(settings).map(([name, value]) => [name, String(value)]);
    Object.assign(edition.settings, Object.fromEntries(changes));
    keepingPlace(body, draw);
    changed();
    for (const [name] of changes) {
      const field = body.querySelector(`[data-box="${CSS.escape(`edition.${name}`)}"]`);
      field.closest("details").open = true;
      field.classList.add("lit");
      field.scrollIntoView({ block: "center" });
    }
    const told = changes.map(([name, value]) => `${labelIn(fields, name)} ${shown(value)}`);
    toast(t("The fix is in your edition: {changes}", { changes: told.join(", ") }));
  }

  // `how` is "ask", or "reword" where only the name is another.
  function refresh(how = "ask") {
    if (!isLoaded) return;
    const plot = { png: t("Plot (PNG)"), svg: t("Plot (SVG)") };
    const name = [
      edition.game.split(/[\\/]/).at(-1),
      isAmended(edition) && (edition.name || t("My edition")),
    ];
    if (isAmended(edition)) {
      moves[how](
        { ask: "edition", view: "changes", edition },
        {
          downloads: { sheet: t("PDF sheet"), pdf: t("Page of changes"), ...plot },
          name: [...name, t("What moves")],
          ranking: () => ({ unfolded: MOST_CHANGES_IN_VIEW }),
        },
      );
    } else {
      moves.say(
        el("p.notice", {}, t("All is as in the book. Change a number or a reading, and see what moves.")),
      );
    }
    review[how](
      { ask: "edition", view: "review", edition },
      {
        downloads: { sheet: t("PDF sheet"), report: t("Whole report") },
        name: [...name, t("Review")],
        ranking: findings(tryFix),
      },
    );
  }

  function keep() {
    const { game, ...entered } = edition;
    if (isAmended(edition) || edition.name) state.editions[game] = entered;
    else delete state.editions[game];
    save();
  }
  function changed() {
    keep();
    refresh();
  }

  function draw() {
    const named = (event) => {
      edition.name = event.target.value;
      keep();
      refresh("reword");
    };
    fill(
      body,
      labelled(t("Name"), textBox({ value: edition.name, placeholder: t("My edition"), oninput: named })),
      form(fields, edition.settings, changed, { open: ["constants"], boxes: "edition" }),
      fill(houseRules, replacements(sources, edition, changed)),
    );
  }

  function load() {
    isLoaded = false;
    review.say();
    return moves.load({ ask: "edition_form", of: { source: state.edition.game, name: "" } }, (answer) => {
      [fields, isLoaded] = [answer.fields, true];
      keepingPlace(body, draw);
      refresh();
    });
  }

  function take({ game, ...entered }) {
    [state.edition.game, list.value, edition] = [game, game, { game, ...entered }];
    keep();
    fill(fault);
    fill(body);
    load();
  }
  async function open(file) {
    const answer = file.error ? file : await ask({ ask: "open_edition", ...file }, { signal });
    if (!answer.edition) return fill(fault, answer.error && failure(answer.error));
    const replacesOne = isAmended(editionOf(answer.edition.game));
    take(answer.edition);
    if (replacesOne) toast(t("{file} has taken the place of your edition.", { file: file.name }));
  }
  async function saveIt() {
    const saved = editionOf(state.edition.game);
    const answer = await ask({ ask: "save_edition", edition: saved }, { signal });
    fill(fault, answer.error && failure(answer.error));
    if (answer.file) saveFile(fileName([saved.name.trim() || t("My edition")], "toml"), answer.file);
  }
  function backToBook() {
    const hadChanges = state.edition.game in state.editions;
    take({ game: state.edition.game, name: "", settings: {}, rules: {} });
    if (hadChanges) toast(t("All is as in the book again."));
  }

  const games = (found) => found.map(({ source, title }) => ({ value: source, label: title }));
  const { list, faults } = picker(
    signal,
    games,
    () => ({ value: state.edition.game, source: state.edition.game }),
    (game) => take(editionOf(game)),
  );
  withSources(signal, (found) => {
    sources = found;
    if (isLoaded) keepingPlace(houseRules, () => fill(houseRules, replacements(sources, edition, changed)));
  });
  window.addEventListener("sourceschange", load, { signal });
  const parts = [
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
  return { parts, drawn: load() };
}
