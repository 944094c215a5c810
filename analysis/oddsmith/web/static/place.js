// Keeping the reader's place while a part of the page is drawn anew: how far it is scrolled, which sections
// are open, and which box has the focus. Controls are known again by what they are called.

const nameOf = (control) =>
  `${control.type} ${control.ariaLabel ?? control.labels?.[0]?.textContent ?? control.textContent}`;
const titleOf = (section) => section.querySelector("summary").textContent;

// It gives a function that restores all this.
export function placeIn(part) {
  const all = (selector) => [...part.querySelectorAll(selector)];
  const scrollers = () => [part.closest(".form") ?? [], ...all(".form, .form .scroller")].flat();
  const opened = new Map(all("details").map((section) => [titleOf(section), section.open]));
  const scrolled = scrollers().map(({ scrollLeft, scrollTop }) => [scrollLeft, scrollTop]);
  const focused = part.contains(document.activeElement) && document.activeElement;
  const [name, caret, pageTop] = [focused && nameOf(focused), focused?.selectionStart, scrollY];
  return () => {
    for (const section of all("details")) section.open = opened.get(titleOf(section)) ?? section.open;
    scrollers().forEach((scroller, place) => scrolled[place] && scroller.scrollTo(...scrolled[place]));
    const again = focused && all("input, select, button").find((control) => nameOf(control) === name);
    if (again) again.focus({ preventScroll: true });
    if (again && typeof caret === "number") again.setSelectionRange(caret, caret);
    scrollTo(scrollX, pageTop);
  };
}

export function keepingPlace(part, draw) {
  const restore = placeIn(part);
  draw();
  restore();
}
