/** @import { Knob, Ladder } from "./log/ladder.js" */
/** @import { Scene } from "./timeline/timeline.js" */

import { oncePerFrame } from "../studio/dom.js";
import { Instance } from "./log/instances.js";
import { Timeline } from "./timeline/timeline.js";

/** @type {WeakMap<HTMLElement, {timeline: Timeline, scene: Scene}>} */
const shapes = new WeakMap();

/**
 * Draws a ladder that has not run, as outlines. Call it again with the same container to update it.
 * Needs timeline.css and nodes.css.
 * @param {HTMLElement} container
 * @param {Ladder} ladder
 * @param {{breakpoints?: Set<string>, onToggle?: (stepId: string) => void, knobs?: Record<string, number>}} [options]
 */
export function drawShape(container, ladder, { breakpoints = new Set(), onToggle, knobs: chosen } = {}) {
  const knobs = {
    ...Object.fromEntries(Object.entries(ladder.knobs).map(([key, knob]) => [key, initial(knob)])),
    ...chosen,
  };
  const loops = Object.keys(ladder.knobs).find((key) => ladder.knobs[key].type === "loops");
  const setup = { ladderId: "", ladder, version: null, knobs, maxLoops: loops ? knobs[loops] : 1 };
  const top = new Instance({ id: "", seq: 0, depth: 0, inputs: {} }, setup);

  const redraw = oncePerFrame(() => {
    const shape = shapes.get(container);
    shape?.timeline.draw(shape.scene);
  });
  /** @param {string} stepId */
  const toggle = (stepId) => {
    onToggle?.(stepId);
    redraw();
  };
  const timeline = shapes.get(container)?.timeline ?? new Timeline(container, redraw);
  const hasBreakpoint = (/** @type {string} */ stepId) => breakpoints.has(stepId);
  const scene = { top, seq: 0, showHidden: true, hasBreakpoint, folds: new Map(), onToggle: onToggle && toggle };
  shapes.set(container, { timeline, scene });
  container.tabIndex = 0;
  timeline.draw(scene);
}

/** @param {Knob} knob */
function initial({ input, steps, min, default: preset }) {
  return input === "slider" ? (steps.find((step) => step.default) ?? steps[0]).value : (preset ?? min ?? 1);
}
