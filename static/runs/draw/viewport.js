/** @import { Child } from "../../studio/dom.js" */

import { draw } from "../../studio/dom.js";

/** Drawn beyond each edge, so that scrolling shows no gap and Tab finds the next control. */
const MARGIN = 150;

/** A scrolling box over content of any size, of which only the part on screen is drawn. */
export class Viewport {
  sheet = Object.assign(document.createElement("div"), { className: "sheet" });
  /** Where the page last saw it or put it. Any other position is the user's doing. */
  #known = { top: 0, left: 0 };
  #firstRow = 0;
  #keyOffset = 0;

  /** @param {HTMLElement} box @param {() => void} redraw @param {() => void} [onUserScroll] */
  constructor(box, redraw, onUserScroll) {
    this.box = box;
    box.replaceChildren(this.sheet);
    new ResizeObserver(redraw).observe(box);
    box.addEventListener("scroll", () => {
      if (Math.abs(box.scrollTop - this.#known.top) + Math.abs(box.scrollLeft - this.#known.left) < 2) return;
      onUserScroll?.();
      redraw();
    });
  }

  /**
   * Sizes the sheet, scrolls as little as shows `area`, and gives the part to draw.
   * @param {{width?: number, height: number}} size
   * @param {{x: number, y: number, width: number, height: number}} [area]
   */
  frame({ width, height }, area) {
    const { box, sheet } = this;
    sheet.style.width = width ? `${width}px` : "";
    sheet.style.height = `${height}px`;
    if (area) {
      box.scrollTop = Math.min(area.y, Math.max(box.scrollTop, area.y + area.height - box.clientHeight));
      box.scrollLeft = Math.min(area.x, Math.max(box.scrollLeft, area.x + area.width - box.clientWidth));
    }
    const { scrollTop: top, scrollLeft: left, clientWidth, clientHeight } = box;
    this.#known = { top, left };
    return {
      top: top - MARGIN,
      bottom: top + clientHeight + MARGIN,
      left: left - MARGIN,
      right: left + clientWidth + MARGIN,
    };
  }

  /**
   * Draws a list whose rows are all `rowHeight` tall.
   * @template T
   * @param {T[]} items
   * @param {(item: T, key: number) => Child} drawRow
   * @param {{rowHeight: number, whenEmpty: Child, reveal?: number}} options `reveal` is the index of a row to show.
   */
  list(items, drawRow, { rowHeight, whenEmpty, reveal }) {
    const area = reveal === undefined ? undefined : { x: 0, y: reveal * rowHeight, width: 0, height: rowHeight };
    const { top, bottom } = this.frame({ height: items.length * rowHeight }, area);
    const first = Math.max(0, Math.floor(top / rowHeight));
    const shown = items.slice(first, Math.ceil(bottom / rowHeight));
    // After a long scroll no row is the same as before, so the new ones take over the old ones' elements.
    if (Math.abs(first - this.#firstRow) >= shown.length) this.#keyOffset += this.#firstRow - first;
    this.#firstRow = first;
    this.sheet.style.paddingTop = `${first * rowHeight}px`;
    this.sheet.style.setProperty("--row", `${rowHeight}px`);
    const rows = shown.map((item, index) => drawRow(item, this.#keyOffset + first + index));
    draw(this.sheet, items.length ? rows : whenEmpty);
  }
}
