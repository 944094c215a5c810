// Work that shows its progress and can be stopped. Only the newest is ever heard.

import { button, el, fill } from "./dom.js";
import { t } from "./words.js";

export const PATIENCE = 400; // milliseconds before work counts as long

export class Work {
  element = el("div.work", { hidden: true });
  #running = null;

  // `asking` gets a signal and a listener, and gives the answer. This gives null if it was not waited for.
  async start(asking, hear = () => {}, stopped = () => {}) {
    this.cancel();
    const running = (this.#running = new AbortController());
    const [bar, activity] = [
      el("progress", { max: 1, "aria-label": t("Working …") }),
      el("span", {}, t("Working …")),
    ];
    const stop = () => {
      this.cancel();
      stopped();
    };
    fill(this.element, activity, bar, button(t("Stop"), stop));
    const late = setTimeout(() => (this.element.hidden = false), PATIENCE);
    running.signal.onabort = () => clearTimeout(late);
    const heard = (part) => {
      if (!part.progress) return hear(part);
      [activity.textContent, bar.value] = [`${part.progress.activity} …`, part.progress.share];
    };
    const answer = await asking({ signal: running.signal, hear: heard });
    if (running.signal.aborted) return null;
    this.cancel();
    return answer;
  }

  cancel() {
    this.#running?.abort();
    this.#running = null;
    this.element.hidden = true;
  }
}
