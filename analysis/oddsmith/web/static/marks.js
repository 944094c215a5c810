// Showing the server's complaints at the boxes that they are about. A box has its name in `data-box`.

import { el } from "./dom.js";

export function markBoxes(form, marks) {
  for (const field of form.querySelectorAll("[data-box]")) {
    const mark = marks.find(({ box }) => box === field.dataset.box);
    const control = field.querySelector("input[type=text]:not([hidden])") ?? field.querySelector("select");
    field.querySelector(".mistake")?.remove();
    for (const other of field.querySelectorAll("[aria-invalid]")) other.removeAttribute("aria-invalid");
    if (!mark) continue;
    control?.setAttribute("aria-invalid", true);
    field.append(el("p.mistake", {}, mark.reason));
    field.closest("details")?.setAttribute("open", "");
  }
}
