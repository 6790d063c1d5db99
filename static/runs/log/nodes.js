/** @import { Payloads, RunEvent } from "./events.js" */
/** @import { Instance, Visit } from "./instances.js" */

import { countBy, GrowingText, ifBy, latestBy, Series } from "./series.js";

/** @typedef {"waiting" | "streaming" | "done" | "pruned" | "skipped" | "failed" | "cut"} NodeState */

/** One request to a model. */
export class Attempt {
  output = new GrowingText();
  thinking = new GrowingText();
  progress = new Series("");
  firstTokenSeq = Number.POSITIVE_INFINITY;
  /** @type {RunEvent<"node_complete" | "attempt_ended"> | null} */
  end = null;

  /** @param {RunNode} node @param {RunEvent<"node_start">} start */
  constructor(node, start) {
    this.node = node;
    this.seq = start.seq;
    this.request = start.data;
  }
}

export class RunNode {
  /** @type {Attempt[]} */
  attempts = [];
  /** @type {Series<{state: NodeState, reason?: string}>} */
  status = new Series({ state: "waiting" });
  /** `by` is set when a person overruled the gate.
   * @type {Series<{passed: boolean, reason?: string, by?: string} | null>} */
  verdict = new Series(null);
  /** What stands in for the model's reply: a person's text, or the answer of a child instance.
   * @type {Series<{text: string, by?: string, child?: Instance} | null>} */
  replacement = new Series(null);
  /** In an imported run trace, what the node stands for. @type {Payloads["activity_imported"] | null} */
  activity = null;

  /** @param {Visit} visit @param {number} number @param {number} seq */
  constructor(visit, number, seq) {
    this.visit = visit;
    this.number = number;
    this.seq = seq;
    /** Its name in the page's address. */
    this.key = `${visit.seq}.${number}`;
  }

  get label() {
    return `${this.visit.step.checkpoint.nodeHeading ?? "Node"} ${this.number}`;
  }

  /** @param {number} seq @returns {NodeState} */
  stateAt(seq) {
    const { state } = this.status.at(seq);
    return state === "done" && this.verdict.at(seq)?.passed === false ? "pruned" : state;
  }

  /** @param {number} seq */
  retriedBy(seq) {
    return countBy(this.attempts, seq) * (this.activity?.attempts ?? 1) > 1;
  }

  /** @param {number} seq */
  editedBy(seq) {
    return Boolean(this.replacement.at(seq)?.by ?? this.verdict.at(seq)?.by);
  }

  /** What the model itself had said. @param {number} seq */
  replyAt(seq) {
    const attempt = latestBy(this.attempts, seq);
    const end = ifBy(attempt?.end, seq);
    return end?.type === "node_complete" ? end.data.output : (attempt?.output.at(seq) ?? "");
  }

  /** What later steps would read. @param {number} seq */
  outputAt(seq) {
    return this.replacement.at(seq)?.text ?? this.replyAt(seq);
  }
}
