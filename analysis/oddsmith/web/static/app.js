// The page around the screens: tabs, language and theme, and watching the house-rule files.

import { diceScreen } from "./dice.js";
import { el, failure, fill, iconButton, switcher } from "./dom.js";
import { editionScreen } from "./edition.js";
import { fightScreen } from "./fight.js";
import { rulesScreen } from "./rules.js";
import { askOnce, get, limits, stamps } from "./server.js";
import { address, isChanged, load, save, startOver, state } from "./state.js";
import { lang, speak, t } from "./words.js";

const SCREENS = { dice: diceScreen, rules: rulesScreen, edition: editionScreen, fight: fightScreen };
const BETWEEN_LOOKS = 700; // milliseconds
const [top, main] = ["top", "screen"].map((id) => document.getElementById(id));
const prefersDark = matchMedia("(prefers-color-scheme: dark)");
let showing = null;

function setTheme() {
  const theme = localStorage.getItem("theme") ?? (prefersDark.matches ? "dark" : "light");
  document.documentElement.dataset.theme = theme;
  window.dispatchEvent(new Event("themechange"));
}

function drawTop() {
  const titles = { dice: t("Dice"), rules: t("Rules"), edition: t("Edition"), fight: t("Fight") };
  const link = ([tab, title]) => {
    const renew = (event) => (event.target.href = address(tab)); // for opening it in a new tab
    const onclick = (event) => {
      if (event.ctrlKey || event.metaKey || event.shiftKey) return;
      event.preventDefault();
      state.tab = tab;
      save();
      show();
      top.querySelector("[aria-current]").focus();
    };
    const current = tab === state.tab ? "page" : undefined;
    return el(
      "a",
      { href: address(tab), onclick, onpointerdown: renew, onfocus: renew, "aria-current": current },
      title,
    );
  };
  const languages = [
    { value: "en", label: "EN" },
    { value: "de", label: "DE" },
  ];
  const spoken = (language) => {
    localStorage.setItem("lang", language);
    sessionStorage.setItem("lang", language);
    speak(language);
    show();
    top.querySelector("input:checked").focus();
  };
  const turn = () => {
    localStorage.setItem("theme", document.documentElement.dataset.theme === "dark" ? "light" : "dark");
    setTheme();
  };
  document.title = `${titles[state.tab]} · oddsmith`;
  fill(
    top,
    el("h1", {}, el("img", { src: "icon.svg", alt: "" }), "oddsmith"),
    el("nav", {}, Object.entries(titles).map(link)),
    el(
      "div.row",
      {},
      switcher(t("Language"), languages, lang, spoken),
      iconButton("◐", t("Light or dark"), turn),
    ),
  );
}

function show() {
  showing?.abort();
  showing = new AbortController();
  main.className = state.tab;
  fill(main, SCREENS[state.tab](showing.signal));
  drawTop();
}

function showAddress() {
  try {
    load();
    show();
  } catch {
    startOver();
    show();
    main.prepend(failure(t("This address is damaged, so the page starts with its example.")));
  }
}

// Whoever names a file came for that, so its rules and its system take the place of the examples.
async function offerOwnGame(source) {
  const [own] = (await askOnce({ ask: "contents", source }, source)).contents ?? [];
  const [rule, system] = [own?.rules[0], own?.systems[0]];
  const offers = {
    rules: rule && { source, name: rule.name, settings: null },
    edition: rule && { game: source },
    fight: system && { source, name: system.name },
  };
  const taken = Object.keys(offers).filter((part) => offers[part] && !isChanged(part));
  for (const part of taken) Object.assign(state[part], offers[part]);
  save({ asStep: false });
  if (taken.includes(state.tab)) show();
}

async function watchFiles() {
  const now = document.hidden ? stamps : await get("files").catch(() => stamps);
  if (JSON.stringify(now) !== JSON.stringify(stamps)) {
    Object.assign(stamps, now);
    if (state.tab !== "dice") show();
  }
  setTimeout(watchFiles, BETWEEN_LOOKS);
}

setTheme();
prefersDark.onchange = setTheme;
const [start, files] = await Promise.all([get("start"), get("files")]);
Object.assign(limits, start.limits);
Object.assign(stamps, files);
const ofTheBrowser = navigator.language.startsWith("de") ? "de" : "en";
speak(
  sessionStorage.getItem("lang") ?? start.lang ?? localStorage.getItem("lang") ?? ofTheBrowser,
  start.german,
);
window.onpopstate = showAddress;
showAddress();
if (Object.keys(stamps).length && !location.hash) offerOwnGame(Object.keys(stamps)[0]);
if (Object.keys(stamps).length) setTimeout(watchFiles, BETWEEN_LOOKS);
