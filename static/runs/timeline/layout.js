/** Where everything on the timeline goes at one moment: plain arithmetic, so that only what is on screen is drawn. */

/** @import { Instance, Row, Visit } from "../log/instances.js" */
/** @import { Step } from "../log/ladder.js" */
/** @import { Scene } from "./timeline.js" */

import { followedStepId } from "../draw/labels.js";
import { allUpTo, countUpTo, ifHappened } from "../log/series.js";

/**
 * @typedef {object} Lane One step in one row.
 * @property {Step} step
 * @property {string} title
 * @property {Visit | undefined} visit
 * @property {number[] | null} numbers Its nodes, or those it is expected to have; null when only the run can tell.
 * @property {boolean} itemized Each node stands for an item: its own, or that of the step whose count it follows.
 * @property {boolean} listed Its nodes are drawn as a list, and not as circles alone.
 * @property {boolean} hidden The ladder keeps it off the timeline.
 */
/** @typedef {{step: Step, lanes: Lane[], heading: string, passed: boolean, paused: boolean}} Cell `passed`: a jump skipped it. */
/** @typedef {{y: number, height: number, indent: number}} Place */
/** @typedef {Place & {kind: "label", of: Row | Instance, open: boolean}} LabelBand */
/** @typedef {Place & {kind: "steps", row: Row, cells: Cell[], cellWidth: number, headed: boolean, isLast: boolean}} StepsBand */

// These agree with timeline.css.
const LABEL = 30;
const HEADING = 26;
const NODE = 28;
const AROUND_NODES = 72;
const AROUND_LANE_NODES = 46;
const INDENT = 14;
const MIN_CELL_WIDTH = 140;
const MIN_OUTLINE_WIDTH = 120;
const MIN_GROUP_WIDTH = 172;
const MIN_LIST_WIDTH = 228;
const AROUND_PAGE = 70;
export const NODES_IN_LINE = 5;
/** Only items take a step past this many nodes. */
export const MAX_CIRCLES = 20;

export class Layout {
  /** @type {(LabelBand | StepsBand)[]} */
  bands = [];
  /** @type {Set<Step>} */
  hiddenSteps = new Set();
  height = 0;
  #scene;
  #availableWidth;
  /** The rows and instances on the way to what is selected. @type {Set<Row | Instance>} */
  #path = new Set();

  /** @param {Scene} scene @param {number} availableWidth */
  constructor(scene, availableWidth) {
    this.#scene = scene;
    this.#availableWidth = availableWidth;
    this.width = availableWidth;
    for (let visit = scene.selected?.visit; visit; visit = visit.instance.cause?.visit) {
      this.#path.add(visit.row).add(visit.instance);
    }
    this.#addInstance(scene.top, 0);
  }

  /** A step's cell with the label above it and a glimpse of the next. @param {Row} row @param {string} stepId */
  areaOf(row, stepId) {
    const index = this.bands.findIndex((band) => band.kind === "steps" && band.row === row);
    const band = this.bands[index];
    if (band?.kind !== "steps") return undefined;
    const position = row.position(stepId);
    const column = Math.max(
      0,
      band.cells.findLastIndex((cell) => row.position(cell.step.id) <= position),
    );
    const above = this.bands[index - 1]?.height ?? 0;
    const x = band.indent + column * band.cellWidth;
    return { x, y: band.y - above, width: band.cellWidth * 1.5, height: band.height + above };
  }

  /** @param {Instance} instance @param {number} indent */
  #addInstance(instance, indent) {
    const { seq } = this.#scene;
    const rows = allUpTo(instance.rows, seq);
    const labelled = rows.length > 1 || instance.setup.at(seq).maxLoops > 1;
    for (const row of rows) {
      const isLast = row === rows.at(-1);
      const children = allUpTo(row.children, seq);
      const busy = children.some((child) => !ifHappened(child.end, seq));
      if (labelled && !this.#addLabel(row, indent, isLast || busy || rows.length === 2)) continue;
      this.#addSteps(row, indent, isLast);
      for (const child of children) {
        if (this.#addLabel(child, indent + INDENT, true)) this.#addInstance(child, indent + INDENT);
      }
    }
  }

  /** @param {Row | Instance} of @param {number} indent @param {boolean} openByDefault @returns {boolean} whether it is open */
  #addLabel(of, indent, openByDefault) {
    const open = this.#scene.folds.get(of) ?? (openByDefault || this.#path.has(of));
    this.bands.push({ kind: "label", of, open, indent, y: this.height, height: LABEL });
    this.height += LABEL;
    return open;
  }

  /** @param {Row} row @param {number} indent @param {boolean} isLast */
  #addSteps(row, indent, isLast) {
    const cells = this.#cells(row, isLast);
    const headed = cells.some((cell) => cell.heading);
    const narrowest = Math.max(0, ...cells.map((cell) => minWidth(cell, Boolean(this.#scene.log))));
    const cellWidth = Math.max(narrowest, Math.floor((this.#availableWidth - indent) / (cells.length || 1)));
    const height = Math.max(0, ...cells.map(cellHeight)) + (headed ? HEADING : 8);
    this.bands.push({ kind: "steps", row, cells, cellWidth, headed, isLast, indent, y: this.height, height });
    this.height += height;
    this.width = Math.max(this.width, indent + cells.length * cellWidth);
  }

  /** @param {Row} row @param {boolean} isLast */
  #cells(row, isLast) {
    const { seq, pause, showHidden, selected, preview } = this.#scene;
    const pausedAt = isLast && pause?.instance === row.instance ? row.position(pause.stepId) : -1;
    const stop = ifHappened(row.stop, seq);
    const cursor = row.cursor.at(seq);
    const isOver = !isLast || Boolean(ifHappened(row.instance.end, seq));
    // A ladder that marks no step would otherwise have an empty timeline.
    const marksAny = row.steps.some((step) => isMarked(step) || step.steps.some(isMarked));
    /** @type {Map<string, Lane>} */
    const earlier = new Map();
    /** @type {Cell[]} */
    const cells = [];
    let heading = "";
    for (let position = 0; position < row.steps.length; position++) {
      const top = row.steps[position];
      const isGroup = top.type === "group";
      heading = top.checkpoint.heading ?? top.steps.find(hasHeading)?.checkpoint.heading ?? heading;
      const paused = position === pausedAt;
      const passed = !ifHappened(row.visits.get(top.id), seq) && (position < cursor || isOver);
      /** @type {Lane[]} */
      const lanes = [];
      for (const step of isGroup ? top.steps : [top]) {
        const visit = ifHappened(row.visits.get(step.id), seq);
        const planned = paused ? preview?.planned.find((plan) => plan.stepId === step.id)?.nodeNumbers : undefined;
        const numbers = numbersRun(visit, seq) ?? planned ?? (passed ? null : expected(step, row, earlier, seq));
        const hidden = marksAny && !isMarked(step) && !step.forEach && step.type !== "ask" && !top.timeline;
        const itemized = Boolean(step.forEach || earlier.get(followedStepId(step) ?? "")?.itemized);
        const begun = countUpTo(visit?.nodes ?? [], seq);
        const listed = begun > MAX_CIRCLES || (itemized && begun > 0 && begun <= NODES_IN_LINE);
        const title = isGroup ? `${top.name} / ${step.name}` : step.name;
        const lane = { step, visit, numbers, itemized, listed, hidden, title };
        earlier.set(step.id, lane);
        if (hidden) this.hiddenSteps.add(step);
        const wanted = paused || (visit && visit === selected?.visit) || stop?.stepId === top.id;
        if (!hidden || showHidden || wanted || (visit && hasFailed(visit, seq))) lanes.push(lane);
      }
      if (lanes.length)
        cells[top.timeline === "init" ? "unshift" : "push"]({ step: top, lanes, heading, passed, paused });
    }
    return cells;
  }
}

/** @param {Step} step */
const hasHeading = (step) => step.checkpoint.heading;

/** Undefined until the step has settled its nodes. @param {Visit | undefined} visit @param {number} seq */
function numbersRun(visit, seq) {
  if (!visit || !(ifHappened(visit.nodes[0], seq) || ifHappened(visit.end, seq))) return undefined;
  return allUpTo(visit.nodes, seq).map((node) => node.number);
}

/** @param {Step} step */
function isMarked(step) {
  return Boolean(step.timeline) || (step.nodes ?? null) !== null;
}

/** @param {Visit} visit @param {number} seq */
function hasFailed(visit, seq) {
  const notes = allUpTo([...visit.notes, ...(visit.group?.notes ?? [])], seq);
  return notes.some((note) => note.fatal) || visit.nodes.some((node) => node.stateAt(seq) === "failed");
}

/** A ladder that has not run needs no room for items or figures. @param {Cell} cell @param {boolean} hasRun */
function minWidth({ step, lanes }, hasRun) {
  if (hasRun && lanes.some((lane) => lane.itemized)) return MIN_LIST_WIDTH;
  if (step.type === "group") return MIN_GROUP_WIDTH;
  return hasRun ? MIN_CELL_WIDTH : MIN_OUTLINE_WIDTH;
}

/** @param {Cell} cell */
function cellHeight({ step, lanes }) {
  if (step.type !== "group") return AROUND_NODES + nodesHeight(lanes[0], false);
  return lanes.reduce((sum, lane) => sum + AROUND_LANE_NODES + nodesHeight(lane, true), 12);
}

/** Circles fill columns, but in a group they fill lines. @param {Lane} lane @param {boolean} inGroup */
function nodesHeight({ numbers, listed }, inGroup) {
  const count = numbers?.length || 1;
  if (count > MAX_CIRCLES) return listed ? AROUND_PAGE + NODE * NODES_IN_LINE : NODE;
  return NODE * (inGroup && !listed ? Math.ceil(count / NODES_IN_LINE) : Math.min(count, NODES_IN_LINE));
}

/**
 * The nodes that a step still to come is likely to have.
 * @param {Step} step @param {Row} row @param {Map<string, Lane>} earlier @param {number} seq
 */
function expected(step, row, earlier, seq) {
  const count = step.nodes ?? 1;
  if (step.dynamic || step.forEach) return null;
  if (typeof count === "number") return upTo(count);
  if ("knob" in count) return upTo(row.instance.setup.at(seq).knobs[count.knob] ?? 1);
  if ("outputOf" in count) return null;
  const source = earlier.get(count.stepId);
  if (!count.pruned || !source?.visit || !ifHappened(source.visit.end, seq)) return source?.numbers ?? null;
  return source.visit.nodes.filter((node) => node.survivesAt(seq)).map((node) => node.number);
}

const NODE_NUMBERS = Array.from({ length: MAX_CIRCLES }, (_, index) => index + 1);

/** A count asks for no more nodes than there are numbers here. @param {number} count */
const upTo = (count) => NODE_NUMBERS.slice(0, count);
