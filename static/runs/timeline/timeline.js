/** @import { Instance, Row } from "../log/instances.js" */
/** @import { Pause, RunLog } from "../log/log.js" */
/** @import { RunNode } from "../log/nodes.js" */

import { draw, h } from "../draw/markup.js";
import { Viewport } from "../draw/viewport.js";
import { drawLabel, drawSteps } from "./bands.js";
import { Layout } from "./layout.js";

/**
 * @typedef {object} Scene What the timeline shows. A ladder that has not run has no log.
 * @property {Instance} top
 * @property {number} seq
 * @property {boolean} showHidden
 * @property {Set<string>} breakpoints
 * @property {Map<Row | Instance, boolean>} folds Those that the user opened or closed.
 * @property {RunLog} [log]
 * @property {Pause | null} [pause]
 * @property {{planned: {stepId: string, nodeNumbers: number[]}[], worstCaseUsd: number | null} | null} [preview]
 * @property {RunNode} [selected]
 * @property {{row: Row, stepId: string}} [focus] Scrolled into view whenever it changes.
 * @property {(stepId: string) => void} [onToggle]
 * @property {(node: RunNode) => void} [onSelect]
 */

export class Timeline {
  #viewport;
  #redraw;
  #revealed = "";
  /** The box never shrinks, or the scrubber under it would move while it is dragged. */
  #tallest = 0;

  /** @param {HTMLElement} box @param {() => void} redraw @param {() => void} [onUserScroll] */
  constructor(box, redraw, onUserScroll) {
    box.classList.add("timeline");
    this.#viewport = new Viewport(box, redraw, onUserScroll);
    this.#redraw = redraw;
  }

  /** @param {Scene} scene */
  draw(scene) {
    const { box } = this.#viewport;
    const layout = new Layout(scene, box.clientWidth);
    this.#tallest = Math.max(this.#tallest, layout.height);
    box.style.setProperty("--tallest", `${this.#tallest}px`);
    this.#paint(scene, layout);
    if (this.#reveal(scene, layout)) this.#paint(scene, layout);
    this.#viewport.settle();
    return layout;
  }

  /** @param {Scene} scene @param {Layout} layout */
  #paint(scene, layout) {
    const { top, bottom, left, right } = this.#viewport.window(layout.height);
    const bands = layout.bands
      .filter((band) => band.y < bottom && band.y + band.height > top)
      .map((band) => {
        if (band.kind === "steps") return drawSteps(scene, band, left, right);
        return drawLabel(scene, band, () => {
          scene.folds.set(band.of, !band.open);
          this.#redraw();
        });
      });
    const style = { width: `${layout.width}px`, height: `${layout.height}px` };
    draw(this.#viewport.box, h("div", { class: "canvas", style }, bands));
  }

  /** @param {Scene} scene @param {Layout} layout */
  #reveal({ focus }, layout) {
    const name = focus ? `${focus.row.seq} ${focus.stepId}` : "";
    if (name === this.#revealed) return false;
    this.#revealed = name;
    const band = layout.bands.find((candidate) => candidate.kind === "steps" && candidate.row === focus?.row);
    if (!focus || band?.kind !== "steps") return false;
    const position = focus.row.position(focus.stepId);
    const reached = new Set(focus.row.steps.slice(0, position + 1));
    const index = Math.max(
      0,
      band.cells.findLastIndex((cell) => reached.has(cell.step)),
    );
    const above = layout.bands[layout.bands.indexOf(band) - 1]?.height ?? 0;
    const x = band.indent + index * band.cellWidth;
    this.#viewport.reveal({ x, y: band.y - above, width: band.cellWidth * 1.5, height: band.height + above });
    return true;
  }
}
