// A row's list of actions: its cell in the grid, and the dialog in which it is picked and ordered.
// The cell's text is as in a roster's file: "whirl if foes >= 2 > slash on Troll then Rat".

import { button, el, fill, iconButton, labelled, select } from "./dom.js";
import { keepingPlace } from "./place.js";
import { moveTo } from "./rows.js";
import { t } from "./words.js";

const NOTHING = "pass";
const TOKEN = /"(?:[^"]|"")*"|[<>=]=|[<>=≤≥%"]|[^\s<>=≤≥%"]+/g;
const keyOf = (words) => words.join("_").toLowerCase().replaceAll("-", "_");
const textOf = (words) => words.join(" ").replaceAll(" %", "%");

// A step has its `action`, and the texts of its `targets` and its `proviso`. What is wrong in one is kept, so
// that the server can name it.
function stepOf(words, actions) {
  const isAt = (word, place) => words[place].toLowerCase() === word;
  const ends = [...words.keys()]
    .filter((place) => isAt("on", place) || isAt("if", place))
    .concat(words.length);
  const named = (end) => actions.find(({ value }) => keyOf([value]) === keyOf(words.slice(0, end)));
  const end = ends.findLast(named) ?? ends[0];
  const proviso = ends.find((place) => place >= end && (place === words.length || isAt("if", place)));
  return {
    action: named(end)?.value ?? textOf(words.slice(0, end)),
    targets: textOf(words.slice(end + 1, proviso)),
    proviso: textOf(words.slice(proviso + 1)),
  };
}

function stepsIn(text, actions) {
  const steps = [[]];
  for (const token of text.match(TOKEN) ?? []) token === ">" ? steps.push([]) : steps.at(-1).push(token);
  return text === NOTHING ? [] : steps.filter((words) => words.length).map((words) => stepOf(words, actions));
}

const written = (steps) =>
  steps
    .map(
      ({ action, targets, proviso }) =>
        action + (targets && ` on ${targets}`) + (proviso && ` if ${proviso}`),
    )
    .join(" > ") || NOTHING;

const isPlainName = (name) =>
  /^[\p{L}\p{N}_' -]+$/u.test(name) && !/(^| )(on|then|if|focus|weakest|random|paired)( |$)/i.test(name);
const writtenName = (name) => (isPlainName(name) ? name : `"${name.replaceAll('"', '""')}"`);

const provisos = () => [
  { value: "", label: t("whenever it can") },
  ...[2, 3, 4].map((number) => ({
    value: `foes >= ${number}`,
    label: t("at {number} foes or more", { number }),
  })),
  { value: "foes <= 1", label: t("against the last foe") },
  { value: "allies >= 2", label: t("while an ally stands") },
  { value: "allies <= 1", label: t("when alone") },
  { value: "round <= 1", label: t("in the first round") },
  { value: "round >= 2", label: t("after the first round") },
  { value: "lp <= 50%", label: t("at half LP or less") },
  { value: "lp >= 51%", label: t("above half LP") },
  { value: "target lp <= 50%", label: t("target at half LP or less") },
  { value: "target lp >= 51%", label: t("target above half LP") },
];

const targetsAmong = (names) => [
  { value: "", label: t("as usual") },
  { value: "weakest", label: t("the one with the fewest LP") },
  { value: "random", label: t("anyone") },
  ...names.map((name) => ({ value: writtenName(name), label: t("{name} first", { name }) })),
];

// A value that came from a file or a search is offered as it is written.
const offering = (options, value) =>
  options.some((option) => option.value === value) ? options : [...options, { value, label: value }];

const labelOf = (action, actions) => actions.find(({ value }) => value === action)?.label ?? action;

// `names(on)` gives those of the foes or the allies. `set(text)` is called with every change.
function edit(title, text, { actions, usual_actions: usual }, names, set) {
  let steps = stepsIn(text || usual, actions);
  const [list, adders] = [el("ol.steps"), el("div.row")];
  const changed = (newText = written(steps)) => {
    set(newText);
    draw();
  };

  function item(step, place) {
    const [number, name] = [place + 1, labelOf(step.action, actions)];
    const { on } = actions.find(({ value }) => value === step.action) ?? {};
    const choice = (label, part, options) => {
      const chosen = (value) => {
        step[part] = value;
        changed();
      };
      const named = { "aria-label": `${number}. ${name}: ${label}` };
      return labelled(label, select(offering(options, step[part]), step[part], chosen, named));
    };
    const mover = (sign, label, by) => {
      const moved = iconButton(sign, label, () => {
        moveTo(steps, place, place + by);
        changed();
        const buttons = [...list.children[place + by].querySelectorAll("button")];
        buttons
          .slice(by > 0 ? 1 : 0)
          .find(({ disabled }) => !disabled)
          .focus();
      });
      moved.disabled = !steps[place + by];
      return moved;
    };
    const remove = () => {
      steps.splice(place, 1);
      changed();
      adders.querySelector("button").focus();
    };
    const picksOne = ["foe", "ally"].includes(on) || step.targets;
    return el(
      "li",
      {},
      el("strong", {}, `${number}. ${name}`),
      el(
        "span.step-buttons",
        {},
        mover("↑", t("Use {name} sooner", { name }), -1),
        mover("↓", t("Use {name} later", { name }), 1),
        iconButton("×", t("Take {name} off the list", { name }), remove),
      ),
      choice(t("When"), "proviso", provisos()),
      picksOne && choice(t("On whom"), "targets", targetsAmong(names(on))),
    );
  }

  const draw = () => keepingPlace(list, () => fill(list, steps.map(item)));
  const adder = ({ value, label }) => {
    const add = () => {
      steps.push({ action: value, targets: "", proviso: "" });
      changed();
    };
    return button(`+ ${label}`, add, { "aria-label": t("Add {name}", { name: label }) });
  };
  const reset = () => {
    steps = stepsIn(usual, actions);
    changed("");
  };
  fill(adders, actions.map(adder));
  draw();
  const dialog = el(
    "dialog.card.action-list",
    { "aria-label": title, onclose: () => dialog.remove() },
    el("h3", {}, title),
    el("p.help", {}, t("Each turn, it takes the first of these that it can pay for and that has a target.")),
    list,
    adders,
    el(
      "div.row.spread",
      {},
      button(t("Back to the usual list"), reset),
      button(t("Done"), () => dialog.close(), { className: "primary" }),
    ),
  );
  document.body.append(dialog);
  dialog.showModal();
  return dialog;
}

// `cell` has `text()`, `set(text)`, `title()` and `names(on)`. Its dialog goes when the `signal` ends its grid.
export function actionsCell(column, cell, properties, signal) {
  const show = () => {
    const steps = stepsIn(cell.text() || column.usual_actions, column.actions);
    const brief = ({ action, targets, proviso }) =>
      labelOf(action, column.actions) + (targets || proviso ? "*" : "");
    opener.textContent = steps.map(brief).join(" › ") || t("nothing");
    opener.title = written(steps);
    opener.classList.toggle("usual", !cell.text());
  };
  const set = (text) => {
    cell.set(text);
    show();
  };
  const open = () => {
    const dialog = edit(cell.title(), cell.text(), column, cell.names, set);
    signal.addEventListener("abort", () => dialog.close(), { once: true });
  };
  const opener = button("", open, { ...properties, className: "actions-cell", "aria-haspopup": "dialog" });
  show();
  return opener;
}
