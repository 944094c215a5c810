// Numbers as people type them, and as the command takes them. The state holds the command's spelling:
// a point for decimals, no sign for thousands, and commas between values. So it means the same in any language.

import { lang } from "./words.js";

const GERMAN_THOUSANDS = /^[-+−]?[1-9]\d{0,2}(\.\d{3})+(,\d+)?$/;
const GERMAN_DECIMAL = /^[-+−]?\d*,\d+$/;
// "1,100" may be a list of two values, but nobody lists "000" or "050".
const ENGLISH_THOUSANDS = /^[-+−]?[1-9]\d{0,2}(?=.*,0\d\d)(,\d{3})+(\.\d+)?$/;
const OUTSIDE_BRACKETS = (sign) => new RegExp(`${sign}(?![^({]*[)}])`);

function number(text) {
  if (lang !== "de") return ENGLISH_THOUSANDS.test(text) ? text.replaceAll(",", "") : text;
  const plain = GERMAN_THOUSANDS.test(text) ? text.replaceAll(".", "") : text;
  return GERMAN_DECIMAL.test(plain) ? plain.replace(",", ".") : plain;
}

// What is typed in a box that takes a value, a list or a range. Keyboards make "…" of three dots.
export const typed = (text) =>
  text
    .replace(/\.{3}|…/g, "..")
    .split(OUTSIDE_BRACKETS("(?:;|, )"))
    .map((item) =>
      item
        .split("..")
        .map((end) => number(end.trim()))
        .join(".."),
    )
    .join(",");

// The same for a box that takes one whole number, where signs between thousands can mean nothing else.
export const typedCount = (text) =>
  /^\s*\d{1,3}([.,'’_\s]\d{3})+\s*$/.test(text) ? text.replace(/\D/g, "") : text;

export function shown(text) {
  if (lang !== "de") return text;
  const withComma = (end) => (/^[-+]?\d*\.\d+$/.test(end) ? end.replace(".", ",") : end);
  return text
    .split(OUTSIDE_BRACKETS(","))
    .map((item) => item.trim().split("..").map(withComma).join(".."))
    .join("; ");
}
