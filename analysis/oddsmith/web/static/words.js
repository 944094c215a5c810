// The page's own words. The English ones are the keys of text/de/app.toml.

let german = {};
export let lang = "en";

export function speak(language, germanWords = german) {
  [lang, german] = [language, germanWords];
  document.documentElement.lang = lang;
}

export function t(english, values = {}) {
  const template = lang === "de" ? (german[english] ?? english) : english;
  return template.replace(/\{(\w+)\}/g, (_, name) => values[name]);
}
