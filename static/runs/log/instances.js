/** @import { Payloads, RunEvent } from "./events.js" */
/** @import { Ladder, Step } from "./ladder.js" */

import { RunNode } from "./nodes.js";
import { allUpTo, ifHappened, latestUpTo, Series } from "./series.js";

/**
 * A clamp, a ceiling or an error. With a `node`, it is about that one alone.
 * @typedef {{seq: number, label: string, message: string, fatal?: boolean, node?: RunNode}} Note
 */
/**
 * @typedef {object} Setup What an instance runs. A fork can change any of it.
 * @property {string} ladderId
 * @property {number | null} version
 * @property {Ladder | null} ladder
 * @property {Record<string, number>} knobs
 * @property {number} maxLoops
 */
/** @typedef {{loopIndex?: number | null, stepId?: string | null, visit?: number | null}} VisitKey */
/** @typedef {"loop" | "jump" | "retry" | "moved" | "changed"} RowCause */

/** The studio supplies these inputs to each run itself. */
const BUILT_IN_INPUTS = new Set(["context", "systemTime", "localTime", "timezone"]);

/** What the caller gave as `inputs`. @param {Record<string, string>} inputs */
export const givenInputs = (inputs) => Object.entries(inputs).filter(([key]) => !BUILT_IN_INPUTS.has(key));

/** One execution of a step. */
export class Visit {
  /** @type {RunNode[]} */
  nodes = [];
  /** @type {Map<number, RunNode>} */
  byNumber = new Map();
  /** With `forEach`, it has the items, or why there are none. @type {RunEvent<"nodes_planned"> | null} */
  planned = null;
  /** @type {Note[]} */
  notes = [];
  /** @type {RunEvent<"gate_evaluated"> | null} */
  gate = null;
  /** @type {RunEvent<"dynamic_loaded"> | null} */
  configured = null;
  /** @type {RunEvent<"calls_ended"> | null} */
  callsEnded = null;
  /** @type {RunEvent<"step_complete"> | null} */
  end = null;

  /** @param {Row} row @param {RunEvent<"step_start">} start @param {Step} step @param {Visit | undefined} group */
  constructor(row, start, step, group) {
    this.row = row;
    this.instance = row.instance;
    this.seq = start.seq;
    this.step = step;
    this.number = start.data.visit;
    this.group = group;
  }

  /** @returns {string} */
  get title() {
    return this.group ? `${this.group.step.name} / ${this.step.name}` : this.step.name;
  }

  /** The node with this number, created on first use. @param {number} number @param {number} seq */
  node(number, seq) {
    let node = this.byNumber.get(number);
    if (!node) {
      node = new RunNode(this, number, seq);
      this.nodes.push(node);
      this.byNumber.set(number, node);
    }
    return node;
  }

  /** Its nodes, with those of the steps that run beside it in a group. @param {number} seq */
  nodesWithSiblings(seq) {
    const topVisit = this.group ?? this;
    return [topVisit.step, ...topVisit.step.steps].flatMap((step) =>
      allUpTo(this.row.visits.get(step.id)?.nodes ?? [], seq),
    );
  }
}

/** One pass from left to right: a loop, or what is left of one after going back. */
export class Row {
  /** @type {Map<string, Visit>} */
  visits = new Map();
  /** @type {Instance[]} */
  children = [];
  /** What ended the run before a step could begin. @type {(Note & {stepId?: string}) | null} */
  stop = null;
  /** The position of the last step that began here. */
  reached = -1;
  /** The position of the first step still to come. */
  cursor = new Series(0);
  #positions;

  /** @param {Instance} instance @param {number} seq @param {number} loopIndex @param {RowCause} cause */
  constructor(instance, seq, loopIndex, cause) {
    this.instance = instance;
    this.seq = seq;
    this.loopIndex = loopIndex;
    this.cause = cause;
    this.steps = instance.steps;
    this.#positions = instance.positions;
  }

  /** A group's child has its group's position. @param {string} stepId */
  position(stepId) {
    return this.#positions.get(stepId) ?? -1;
  }

  /** @param {string} stepId */
  step(stepId) {
    /** @type {Step | undefined} */
    const top = this.steps[this.position(stepId)];
    return top?.id === stepId ? top : top?.steps.find((child) => child.id === stepId);
  }
}

/** A ladder being run: the top one, or a child by recursion or handoff. */
export class Instance {
  /** @type {Row[]} */
  rows = [];
  /** @type {Map<string, Visit>} */
  #visits = new Map();
  /** @type {RunEvent<"pipeline_complete"> | null} */
  end = null;

  /**
   * @param {{id: string, seq: number, depth: number, inputs: Record<string, string>}} start
   * @param {Setup} setup
   * @param {{kind: "recursion" | "handoff", visit: Visit}} [cause]
   */
  constructor({ id, seq, depth, inputs }, setup, cause) {
    this.id = id;
    this.seq = seq;
    this.depth = depth;
    this.cause = cause;
    /** @type {Instance | undefined} */
    this.parent = cause?.visit.instance;
    /** @type {Record<string, string>} */
    this.inputs = { ...this.parent?.inputs, ...inputs };
    this.setup = new Series(setup);
    /** A log with no ladder in it, such as another tool's, adds each step as it meets it. */
    this.steps = [...(setup.ladder?.steps ?? [])];
    this.positions = positionsOf(this.steps);
    this.row = this.openRow(seq, 0, "loop");
  }

  get ladderId() {
    return this.setup.last.ladderId;
  }

  /** How many loops it takes. A fork may ask for fewer than have begun. @param {number} seq */
  loopsAt(seq) {
    return Math.max(this.setup.at(seq).maxLoops, (latestUpTo(this.rows, seq)?.loopIndex ?? 0) + 1);
  }

  /** @param {number} seq @param {number} loopIndex @param {RowCause} cause */
  openRow(seq, loopIndex, cause) {
    const row = new Row(this, seq, loopIndex, cause);
    this.rows.push(row);
    this.row = row;
    return row;
  }

  /** Makes `stepId` the next step; going back takes a new row.
   * @param {number} seq @param {string} stepId @param {RowCause} cause */
  moveTo(seq, stepId, cause) {
    const position = this.row.position(stepId);
    if (position < 0) return;
    if (position <= this.row.reached) this.openRow(seq, this.row.loopIndex, cause);
    this.row.cursor.set(seq, position);
  }

  /** @param {number} seq @param {Setup} setup */
  change(seq, setup) {
    const { row } = this;
    const sameLadder = setup.ladder === this.setup.last.ladder;
    this.setup.set(seq, setup);
    if (sameLadder || !setup.ladder) return;
    this.steps = [...setup.ladder.steps];
    this.positions = positionsOf(this.steps);
    const next = this.openRow(seq, row.loopIndex, "changed");
    next.cursor.set(seq, next.position(row.steps[row.reached]?.id) + 1);
  }

  /** @param {RunEvent<"step_start">} start */
  begin(start) {
    const { seq, data } = start;
    const step = this.row.step(data.stepId) ?? this.#addUnknownStep(data);
    if (!data.groupId) {
      this.moveTo(seq, step.id, "jump");
      this.row.reached = this.row.cursor.last;
      this.row.cursor.set(seq, this.row.reached + 1);
    }
    const visit = new Visit(this.row, start, step, data.groupId ? this.latestVisit(data.groupId) : undefined);
    this.row.visits.set(step.id, visit);
    this.#visits.set(`${data.loopIndex} ${data.visit} ${step.id}`, visit);
    return visit;
  }

  /** @param {VisitKey} about */
  visit({ loopIndex, visit, stepId }) {
    return this.#visits.get(`${loopIndex} ${visit} ${stepId}`);
  }

  /** In the current loop. @param {string} stepId */
  latestVisit(stepId) {
    const row = this.rows.findLast((candidate) => candidate.visits.has(stepId));
    return row?.loopIndex === this.row.loopIndex ? row.visits.get(stepId) : undefined;
  }

  /** The visit that later steps read and edits change: the current loop's latest one whose calls have ended.
   * @param {string} stepId @param {number} seq */
  resultAt(stepId, seq) {
    const loopIndex = latestUpTo(this.rows, seq)?.loopIndex;
    const hasResult = (/** @type {Row} */ row) => ifHappened(row.visits.get(stepId)?.callsEnded, seq);
    return this.rows.findLast((row) => row.loopIndex === loopIndex && hasResult(row))?.visits.get(stepId);
  }

  /** @param {Payloads["step_start"]} start */
  #addUnknownStep({ stepId, groupId, name, stepType, timeline, heading, nodeHeading }) {
    /** @type {Step} */
    const step = { id: stepId, name, type: stepType, steps: [], timeline, checkpoint: { heading, nodeHeading } };
    const group = groupId ? this.row.step(groupId) : undefined;
    this.positions.set(stepId, group ? this.row.position(group.id) : this.steps.length);
    (group?.steps ?? this.steps).push(step);
    return step;
  }
}

/** @param {Step[]} steps */
function positionsOf(steps) {
  return new Map(steps.flatMap((top, position) => [top, ...top.steps].map((step) => [step.id, position])));
}
