/** @import { Child } from "./markup.js" */

import { draw, h } from "./markup.js";

/** Drawn beyond each edge, so that scrolling shows no gap and Tab finds the next control. */
const MARGIN = 240;

/** A scrolling box of which only the part on screen is drawn. */
export class Viewport {
  #expected = { top: 0, left: 0 };

  /** @param {HTMLElement} box @param {() => void} redraw @param {() => void} [onUserScroll] */
  constructor(box, redraw, onUserScroll) {
    this.box = box;
    new ResizeObserver(redraw).observe(box);
    box.addEventListener("scroll", () => {
      const moved = Math.abs(box.scrollTop - this.#expected.top) + Math.abs(box.scrollLeft - this.#expected.left);
      if (moved > 2) onUserScroll?.();
      redraw();
    });
  }

  /** The part to draw of content that is `height` tall; the box may be about to shrink to it. @param {number} height */
  window(height) {
    const { scrollTop, scrollLeft, clientWidth } = this.box;
    const tall = Math.min(innerHeight, height);
    const top = Math.min(scrollTop, Math.max(0, height - this.box.clientHeight));
    return {
      top: top - MARGIN,
      bottom: top + tall + MARGIN,
      left: scrollLeft - MARGIN,
      right: scrollLeft + clientWidth + MARGIN,
    };
  }

  /**
   * Draws a list whose rows are all `rowHeight` tall.
   * @template T
   * @param {T[]} items @param {number} rowHeight @param {(item: T) => Child} drawRow
   */
  list(items, rowHeight, drawRow) {
    const height = items.length * rowHeight;
    const { top, bottom } = this.window(height);
    const first = Math.max(0, Math.floor(top / rowHeight));
    const style = { height: `${height}px`, "padding-top": `${first * rowHeight}px`, "--row": `${rowHeight}px` };
    draw(this.box, h("div", { class: "rows", style }, items.slice(first, Math.ceil(bottom / rowHeight)).map(drawRow)));
  }

  /** Scrolls as little as shows the area. @param {{x: number, y: number, width: number, height: number}} area */
  reveal({ x, y, width, height }) {
    const { box } = this;
    box.scrollTop = Math.min(y, Math.max(box.scrollTop, y + height - box.clientHeight));
    box.scrollLeft = Math.min(x, Math.max(box.scrollLeft, x + width - box.clientWidth));
  }

  /** After drawing: the position now is the page's doing, not the user's. */
  settle() {
    this.#expected = { top: this.box.scrollTop, left: this.box.scrollLeft };
  }
}
