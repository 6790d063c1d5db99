/** @import { Instance, Row } from "../log/instances.js" */
/** @import { Pause, RunLog } from "../log/log.js" */
/** @import { RunNode } from "../log/nodes.js" */

import { draw } from "../../studio/dom.js";
import { Viewport } from "../draw/viewport.js";
import { drawLabel, drawSteps } from "./bands.js";
import { Layout } from "./layout.js";

/**
 * @typedef {object} Scene What the timeline shows. A ladder that has not run has no log.
 * @property {Instance} top
 * @property {number} seq
 * @property {boolean} showHidden
 * @property {(stepId: string, loopIndex: number) => boolean} hasBreakpoint
 * @property {Map<Row | Instance, boolean>} folds Those that the user opened or closed.
 * @property {RunLog} [log]
 * @property {Pause | null} [pause]
 * @property {{planned: {stepId: string, nodeNumbers: number[]}[], worstCaseUsd: number | null} | null} [preview]
 * @property {RunNode} [selected]
 * @property {{row: Row, stepId: string}} [focus] Scrolled into view whenever it changes.
 * @property {(stepId: string, loopIndex: number) => void} [onToggle]
 * @property {(node: RunNode) => void} [onSelect]
 */

export class Timeline {
  #viewport;
  #redraw;
  #revealed = "";
  /** The box never shrinks, and does not grow in the past, or the scrubber under it would move while it is dragged. */
  #tallest = 0;

  /** @param {HTMLElement} box @param {() => void} redraw @param {() => void} [onUserScroll] */
  constructor(box, redraw, onUserScroll) {
    box.classList.add("timeline");
    this.#viewport = new Viewport(box, redraw, onUserScroll);
    this.#redraw = redraw;
  }

  /** @param {Scene} scene */
  draw(scene) {
    const { box, sheet } = this.#viewport;
    const availableWidth = box.clientWidth;
    const layout = new Layout(scene, availableWidth);
    const lastSeq = scene.log?.lastSeq ?? 0;
    if (scene.seq >= lastSeq) {
      box.style.height = "";
      this.#growTo(layout.height);
    } else if (!box.style.height) {
      // An earlier moment scrolls inside the box that the latest one needs.
      if (!this.#tallest) this.#growTo(new Layout({ ...scene, seq: lastSeq }, availableWidth).height);
      box.style.height = `${box.getBoundingClientRect().height}px`;
    }
    const { focus } = scene;
    const focusKey = focus ? `${focus.row.seq} ${focus.stepId} ${availableWidth}` : "";
    const area = focus && focusKey !== this.#revealed ? layout.areaOf(focus.row, focus.stepId) : undefined;
    this.#revealed = focusKey;

    const { top, bottom, left, right } = this.#viewport.frame(layout, area);
    const bands = layout.bands
      .filter((band) => band.y < bottom && band.y + band.height > top)
      .map((band) => {
        if (band.kind === "steps") return drawSteps(scene, band, left, right);
        return drawLabel(scene, band, () => {
          scene.folds.set(band.of, !band.open);
          this.#redraw();
        });
      });
    draw(sheet, bands);
    return layout;
  }

  /** @param {number} height */
  #growTo(height) {
    if (height <= this.#tallest) return;
    this.#tallest = height;
    this.#viewport.box.style.minHeight = `min(${height}px, var(--view-height, 0px))`;
  }
}
