// A line at the foot of the page that says what an action did, and offers to undo it.
// It goes with the next change, since Undo would then mean that one.

import { button, el, fill, iconButton } from "./dom.js";
import { hasJustChanged, steps, undo } from "./state.js";
import { t } from "./words.js";

const SHOWN_FOR = 15_000; // milliseconds
const line = document.body.appendChild(el("div.toast", { role: "status" }));
let hiding = null;

export const hideToast = () => fill(line);
steps.addEventListener("change", hideToast);

// Call it after the change is saved. `more` are further buttons.
export function toast(message, ...more) {
  fill(
    line,
    el("span", {}, message),
    more,
    hasJustChanged() && button(t("Undo"), undo),
    iconButton("×", t("Close"), hideToast),
  );
  clearTimeout(hiding);
  hiding = setTimeout(hideToast, SHOWN_FOR);
}
