// The order in which a side strikes its enemies. As a setting it is the keys of their rows, with > between.

import { el, fill, iconButton, select } from "./dom.js";
import { KEY, moveTo, namedRows, nameOf } from "./rows.js";
import { t } from "./words.js";

const ENEMIES = { party: "foes", foes: "party" };
const isAnOrder = (setting) => setting?.startsWith("#");
export const settingOf = (side) => `${side}.targeting`;
export const orderOf = (rows) => rows.map((row) => row[KEY]).join(">");

// Those that the order does not have come last.
function inOrder(setting, rows) {
  const keys = setting.split(">");
  const rank = (row) => (keys.includes(row[KEY]) ? keys.indexOf(row[KEY]) : keys.length);
  return namedRows(rows.toSorted((first, second) => rank(first) - rank(second)));
}

// For a question: the settings without the orders, and those by name as its `targets`.
export function withTargets(entered, rosters) {
  const [settings, targets] = [{ ...entered }, {}];
  for (const [side, enemies] of Object.entries(ENEMIES)) {
    if (!isAnOrder(settings[settingOf(side)])) continue;
    targets[side] = inOrder(settings[settingOf(side)], rosters[enemies]).map(nameOf);
    delete settings[settingOf(side)];
  }
  return { settings, targets };
}

function controlsFor(enemies) {
  return (field, value, change, id) => {
    const list = el("ol.targets");
    const set = (setting) => {
      change((value = setting));
      draw();
    };
    function draw() {
      const rows = isAnOrder(value) ? inOrder(value, enemies) : [];
      const item = (row, place) => {
        const sooner = iconButton("↑", t("Strike {name} sooner", { name: nameOf(row) }), () => {
          moveTo(rows, place, place - 1);
          set(orderOf(rows));
          list.querySelectorAll("button")[Math.max(place - 1, 1)].focus();
        });
        sooner.disabled = place === 0;
        return el("li", {}, el("span", {}, nameOf(row)), sooner);
      };
      fill(list, rows.map(item));
    }
    const options = [
      { value: "", label: t("as for both sides") },
      ...field.options,
      { value: "#", label: t("in this order …") },
    ];
    draw();
    return [select(options, isAnOrder(value) ? "#" : value, set, { id }), list];
  };
}

// The fields of a system, with controls of their own for each side's targets and tactics.
export function withTargetControls(fields, rosters) {
  const labels = { party: t("Whom the party strikes"), foes: t("Whom the foes strike") };
  const ofTactics = { "party.tactics": t("How the party plays"), "foes.tactics": t("How the foes play") };
  const tactics = [
    { value: "listed", label: t("by its lists of actions") },
    { value: "good", label: t("by a good plan, found by a search") },
    { value: "best", label: t("as well as can be (small fights)") },
  ];
  return fields.map((field) => {
    if (Object.hasOwn(ofTactics, field.name))
      return { ...field, label: ofTactics[field.name], options: tactics };
    const side = Object.keys(ENEMIES).find((name) => settingOf(name) === field.name);
    return side ? { ...field, label: labels[side], controls: controlsFor(rosters[ENEMIES[side]]) } : field;
  });
}
