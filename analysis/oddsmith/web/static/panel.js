// One answer on the page: its progress, its plot and tables, its downloads, and the command that gives it.

import { button, el, failure, fill } from "./dom.js";
import { listing, notes } from "./listings.js";
import { ask, askOnce, saveFile } from "./server.js";
import { state } from "./state.js";
import { t } from "./words.js";

const WIDEST_PLOT = 760;
const PATIENCE = 400; // milliseconds before work counts as long
const BETWEEN_QUESTIONS = 70; // milliseconds; a slider sends far more changes than that

// Work that shows its progress and can be stopped. Only the newest is ever heard.
class Work {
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

export class Panel {
  #work = new Work();
  #download = new Work();
  #messages = el("div.messages");
  #headline = el("div.headline");
  #figure = el("div.figure");
  #tables = el("div.tables");
  #takeAway = el("div.take-away");
  #answer = el("div.answer", {}, this.#headline, this.#figure, this.#tables, this.#takeAway);
  #status = el("p.unseen", { role: "status" });
  #peek = button("", () => this.element.scrollIntoView({ behavior: "smooth" }), {
    className: "peek primary",
  });
  #question = null;
  #options = {};
  #waiting = null;
  #estimating = null;
  #resizing = null;
  #askedAt = -Infinity;
  #plotted = "";

  // The panel's work ends with `signal`.
  constructor(signal, ...head) {
    const working = el("div.working", {}, this.#work.element, this.#download.element);
    this.element = el(
      "section.card.panel",
      {},
      ...head,
      working,
      this.#messages,
      this.#answer,
      this.#status,
      this.#peek,
    );
    const isBelow = ([{ isIntersecting, boundingClientRect }]) =>
      !isIntersecting && boundingClientRect.top > 0;
    const watcher = new IntersectionObserver((seen) => (this.#peek.hidden = !isBelow(seen.slice(-1))), {
      rootMargin: "0px 0px -120px",
    });
    watcher.observe(this.element);
    signal.addEventListener("abort", () => {
      watcher.disconnect();
      this.#halt();
    });
    const redraw = () => {
      if (this.#plotted && this.#plotted !== JSON.stringify(this.#screen()))
        this.ask(this.#question, this.#options);
    };
    const later = () => {
      clearTimeout(this.#resizing);
      this.#resizing = setTimeout(() => signal.aborted || redraw(), 300);
    };
    for (const event of ["resize", "themechange"]) window.addEventListener(event, later, { signal });
  }

  #screen() {
    const width = Math.min(WIDEST_PLOT, Math.max(280, Math.floor(this.#answer.clientWidth / 20) * 20));
    return { width, dark: document.documentElement.dataset.theme === "dark" };
  }

  #halt() {
    clearTimeout(this.#waiting);
    this.#work.cancel();
    this.#download.cancel();
  }

  // What is in view no longer fits the form.
  #outdate(busy) {
    clearTimeout(this.#estimating);
    this.#messages.classList.toggle("outdated", busy);
    this.#plotted = "";
    this.#answer.classList.add("outdated");
    this.#figure.classList.add("outdated");
    this.#takeAway.inert = true;
    if (!busy) fill(this.#peek);
    this.element.setAttribute("aria-busy", busy);
  }

  // For a form that asks nothing yet.
  say(...message) {
    clearTimeout(this.#waiting);
    this.#work.cancel();
    this.#outdate(false);
    for (const each of [this.#headline, this.#figure, this.#tables, this.#takeAway]) fill(each);
    fill(this.#messages, ...message);
  }

  // options: `downloads` as {kind: label}; `hear` for each part; `ranking(answer)` says how numbered
  // paragraphs are shown, and `actions(answer)` adds to the headline; with `notesFirst`, the method stands
  // above the tables; `arranged(listings)` puts them in another order; `unanswered` is said if the form has
  // nothing to answer.
  ask(question, options = {}) {
    [this.#question, this.#options] = [structuredClone(question), options];
    clearTimeout(this.#waiting);
    this.#work.cancel();
    this.#outdate(true);
    const wait = Math.max(0, this.#askedAt + BETWEEN_QUESTIONS - performance.now());
    this.#waiting = setTimeout(() => this.#run(), wait);
  }

  async #run() {
    this.#askedAt = performance.now();
    const screen = this.#screen();
    const question = { ...this.#question, ...state.effort, screen };
    const again = () => this.ask(this.#question, this.#options);
    const answer = await this.#work.start(
      (how) => ask(question, how),
      (part) => this.#hear(part),
      () => this.#stopped(again),
    );
    if (!answer) return;
    if (answer.figure) this.#plotted = JSON.stringify(screen);
    if (!answer.listings && !answer.error) this.#complain(el("p.notice", {}, this.#options.unanswered));
    this.element.setAttribute("aria-busy", false);
  }

  // Fetches the description of a form, and hands it to `use`. That runs a house-rule file, so it may be slow.
  async load(question, use) {
    clearTimeout(this.#waiting);
    this.#outdate(true);
    const asking = ({ signal }) => askOnce(question, question.of.source, signal);
    const answer = await this.#work.start(asking, undefined, () =>
      this.#stopped(() => this.load(question, use)),
    );
    if (answer?.error) this.say(failure(answer.error));
    else if (answer) use(answer);
  }

  #stopped(startAgain) {
    const again = button(t("Start again"), startAgain);
    this.say(el("p.notice", {}, t("Stopped."), " ", again));
    again.focus();
  }

  #complain(message) {
    clearTimeout(this.#estimating);
    this.#messages.classList.remove("outdated");
    fill(this.#messages, message);
    fill(this.#peek, `↓ ${message.textContent}`);
  }

  #hear(part) {
    this.#options.hear?.(part);
    if (part.error) this.#complain(failure(part.error));
    if (part.estimate) this.#estimating = setTimeout(() => this.#showEstimate(part.estimate), PATIENCE);
    if (part.listings) this.#show(part);
    if (part.figure || part.no_figure) {
      const src = `data:image/svg+xml,${encodeURIComponent(part.figure)}`;
      const picture = part.figure && el("img", { src, alt: t("A plot of the figures below") });
      fill(this.#figure, picture || el("p.help", {}, t("No plot: {cause}", { cause: part.no_figure })));
      this.#figure.classList.remove("outdated");
    }
  }

  // For as long as the answer takes. Its notes say that it is simulated, and how.
  #showEstimate([first, ...rest]) {
    const caveat = el("p.notice", {}, t("A first estimate. The closer answer is being worked out."));
    fill(this.#messages);
    fill(this.#headline, el("h3", {}, first.title), caveat);
    fill(
      this.#tables,
      [{ ...first, title: "" }, ...rest].map((each) => listing(each)),
    );
    fill(this.#takeAway);
    fill(this.#peek, `↓ ${first.title}`);
    this.#answer.classList.remove("outdated");
  }

  #show(answer) {
    clearTimeout(this.#estimating);
    const [first, ...rest] = this.#options.arranged?.(answer.listings) ?? answer.listings;
    const { ranking, actions, notesFirst } = this.#options;
    const last = answer.listings.at(-1);
    const own = (each) => (notesFirst && each === last ? { ...each, notes: [] } : each);
    fill(
      this.#messages,
      answer.notices.map((each) => el("p.notice", {}, each)),
    );
    fill(this.#headline, first.title && el("h3", {}, first.title), actions?.(answer));
    fill(
      this.#tables,
      notesFirst && notes(last.notes),
      listing({ ...own(first), title: "" }, ranking?.(answer)),
      rest.map((each) => listing(own(each))),
    );
    this.#figure.classList.toggle("expected", answer.has_figure);
    if (!answer.has_figure) fill(this.#figure);
    const wasOpen = this.#takeAway.querySelector("details")?.open;
    fill(this.#takeAway, this.#downloads(), this.#command(answer, wasOpen));
    this.#takeAway.inert = false;
    for (const each of [this.#messages, this.#answer]) each.classList.remove("outdated");
    this.#status.textContent = first.title || t("The answer is ready.");
    fill(this.#peek, `↓ ${this.#status.textContent}`);
  }

  #downloads() {
    const fault = el("div");
    const fetchFile = async (download) => {
      fill(fault);
      const question = { ...this.#question, ...state.effort, download };
      const answer = await this.#download.start((how) => ask(question, how));
      if (answer?.file) saveFile(answer.file);
      else if (answer?.error) fill(fault, failure(answer.error));
    };
    const kinds = Object.entries({ ...this.#options.downloads, csv: "CSV", xlsx: "Excel" });
    const buttons = kinds.map(([kind, label]) => button(label, () => fetchFile(kind)));
    return [
      el(
        "div.row",
        { role: "group", "aria-label": t("Download") },
        el("span.help", {}, t("Download")),
        buttons,
      ),
      fault,
    ];
  }

  #command({ command, files }, open) {
    const copy = button(t("Copy"), async () => {
      await navigator.clipboard.writeText(command);
      copy.textContent = t("Copied");
    });
    const needed = files.map((file) => button(file.name, () => saveFile(file)));
    return el(
      "details.command",
      { open },
      el("summary", {}, t("The command that gives the same")),
      el("div.row", {}, el("code", {}, command), copy),
      needed.length > 0 && el("div.row", {}, el("span.help", {}, t("It needs these files:")), needed),
    );
  }
}

export const sheetAndPlot = () => ({ sheet: t("PDF sheet"), png: t("Plot (PNG)"), svg: t("Plot (SVG)") });
