// All that the user has entered. It lives in the address, so Reload, Back and bookmarks keep it.

const START = {
  tab: "dice",
  dice: { expressions: ["3d6", "4d6kh3", "d20"], settings: {}, chance: "exactly", dialect: "" },
  rules: {
    source: "entaria",
    name: "check",
    settings: { attribute: "1..12", wm: "-2..2" },
    measure: "",
    view: "odds",
    withEdition: false,
  },
  edition: { game: "entaria" },
  editions: { entaria: { name: "", settings: { dice: "2d6" }, rules: {} } },
  fight: {
    source: "action_scenes",
    name: "action_scenes",
    party: null, // null stands for the system's example
    foes: null,
    settings: {},
    view: "odds",
    goal: { who: "", column: "lp", values: "", percent: "70" },
    withEdition: false,
  },
  effort: { method: "auto", trials: "", seed: "1", paper: "a4" },
};
// Changes that follow each other this quickly, such as the letters of a word, are one step for Back.
const PAUSE = 1000;

export const state = {};
let lastChange = { at: -Infinity, by: null };

export function startOver() {
  Object.assign(state, structuredClone(START));
}

export function load() {
  startOver();
  const [tab, entered] = location.hash.slice(1).split(/\/(.*)/s);
  state.tab = tab || START.tab;
  lastChange = { at: -Infinity, by: null };
  for (const [part, values] of Object.entries(entered ? JSON.parse(decodeURIComponent(entered)) : {})) {
    if (typeof START[part] === "object") Object.assign(state[part], values);
  }
}

export const isChanged = (part) =>
  part !== "tab" && JSON.stringify(state[part]) !== JSON.stringify(START[part]);

export function address(tab = state.tab) {
  const changed = Object.keys(START).filter(isChanged);
  const entered = JSON.stringify(Object.fromEntries(changed.map((part) => [part, state[part]])));
  return `#${tab}${changed.length ? `/${encodeURIComponent(entered)}` : ""}`;
}

export function save({ asStep = true } = {}) {
  if (address() === location.hash) return;
  const change = { at: performance.now(), by: document.activeElement };
  const isTyping = change.by.matches("input[type=text], input[type=range]");
  const goesOn = isTyping && change.by === lastChange.by && change.at - lastChange.at < PAUSE;
  lastChange = change;
  try {
    history[asStep && !goesOn ? "pushState" : "replaceState"](null, "", address());
  } catch {
    setTimeout(save, PAUSE); // Safari takes only so many changes a second
  }
}

export function editionOf(game) {
  const { name = "", settings = {}, rules = {} } = state.editions[game] ?? {};
  return { game, name, settings, rules };
}

export const isAmended = ({ settings, rules }) => Object.keys({ ...settings, ...rules }).length > 0;
