/** Results arrive while the user reads, so whatever they are pointing at, or have tabbed to, is kept in place. */

/** Null while the keyboard is in use. @type {{x: number, y: number} | null} */
let pointer = null;
/** A page scrolls by whole pixels, and the fractions would add up. */
let leftover = 0;

for (const type of /** @type {const} */ (["pointermove", "pointerdown"])) {
  addEventListener(type, (event) => {
    pointer = { x: event.clientX, y: event.clientY };
  });
}
addEventListener("keydown", () => {
  pointer = null;
});

export function usedElement() {
  if (pointer) return document.elementFromPoint(pointer.x, pointer.y);
  const box = document.activeElement?.getBoundingClientRect();
  return box && box.bottom > 0 && box.top < innerHeight ? document.activeElement : null;
}

/** Scrolls by as much as `change` moves that element or, if it goes, what held it. @param {() => void} change */
export function keepingPlace(change) {
  const used = usedElement();
  const anchors = [];
  for (let element = used?.closest("svg") ?? used; element; element = element.parentElement) {
    anchors.push({ element, top: element.getBoundingClientRect().top });
  }
  change();
  const anchor = anchors.find(({ element }) => element.isConnected);
  const moved = anchor?.element.matches("main *") ? anchor.element.getBoundingClientRect().top - anchor.top : 0;
  if (!moved) return;
  const wanted = moved + leftover;
  leftover = wanted - Math.round(wanted);
  scrollBy(0, Math.round(wanted));
}
