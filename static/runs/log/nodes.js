/** @import { ModelReply, Payloads, RunEvent } from "./events.js" */
/** @import { Instance, Visit } from "./instances.js" */
/** @import { InputRequest } from "./requests.js" */
/** @import { ToolUse, Workspace } from "./tools.js" */

import { allUpTo, GrowingText, ifHappened, latestUpTo, Series } from "./series.js";

/** @typedef {"waiting" | "streaming" | "asking" | "done" | "pruned" | "skipped" | "failed" | "cut"} NodeState */

/** The first release did not log how a reply ended. @param {ModelReply & {ending?: string}} reply */
export function endingOf({ ending, finishReason, output }) {
  if (ending) return ending;
  if (/^(length|max_tokens|model_length|model_context_window_exceeded)$/i.test(finishReason)) return "cut";
  return output.trim() ? "whole" : "empty";
}

/** One request to a model, or one run of a step's code. A node takes one or more turns, and each turn one or more attempts. */
export class Attempt {
  output = new GrowingText();
  thinking = new GrowingText();
  /** Why nothing is coming, until the next token does.
   * @type {Series<Payloads["call_progress"] | null>} */
  progress = new Series(null);
  firstTokenSeq = Number.POSITIVE_INFINITY;
  /** @type {RunEvent<"node_complete" | "turn_complete" | "attempt_ended"> | null} */
  end = null;

  /** @param {RunNode} node @param {RunEvent<"node_start">} start */
  constructor(node, start) {
    this.node = node;
    this.seq = start.seq;
    this.request = start.data;
    /** Logs from before there were turns have no `turn`. */
    this.turn = start.data.turn ?? 1;
  }

  get isCode() {
    return this.request.kind === "code";
  }

  get callsModel() {
    return (this.request.kind ?? "model") === "model";
  }

  get isRetry() {
    return this.request.attempt > 1;
  }

  /** The server refused one of its parameters, which is not a failure: the next attempt goes without. */
  get wasAdjusted() {
    return this.end?.type === "attempt_ended" && this.end.data.retryReason === "parameter";
  }

  /** Reasoning with no opening tag streams as output, and only the whole reply tells them apart. @param {number} seq */
  thinkingAt(seq) {
    return this.replyAt(seq)?.thinking || this.thinking.at(seq);
  }

  /** The model's complete reply, if the attempt had one by then. @param {number} seq */
  replyAt(seq) {
    const end = ifHappened(this.end, seq);
    return end?.type === "attempt_ended" ? undefined : end?.data;
  }
}

export class RunNode {
  /** @type {Attempt[]} */
  attempts = [];
  /** @type {ToolUse[]} */
  toolUses = [];
  /** An ask step's. It asks again after an import. @type {InputRequest[]} */
  questions = [];
  /** @type {Series<Workspace>} */
  workspace = new Series(new Map());
  /** @type {Series<{state: NodeState, reason?: string}>} */
  status = new Series({ state: "waiting" });
  /** How the reply that is its output ended. */
  ending = new Series("whole");
  /** `by` is set when a person overruled the gate.
   * @type {Series<{passed: boolean, reason?: string, by?: string} | null>} */
  verdict = new Series(null);
  /** What replaces the model's reply: a person's text, or the answer of a child instance.
   * @type {Series<{text: string, by?: string, child?: Instance} | null>} */
  replacement = new Series(null);
  /** The step recursed, and another node now holds its only output. */
  superseded = new Series(false);
  /** In an imported run trace, what the node stands for. @type {Payloads["activity_imported"] | null} */
  activity = null;

  /** @param {Visit} visit @param {number} number @param {number} seq */
  constructor(visit, number, seq) {
    this.visit = visit;
    this.number = number;
    this.seq = seq;
    /** Its id in the URL. */
    this.key = `${visit.seq}.${number}`;
  }

  get label() {
    return `${this.visit.step.checkpoint.nodeHeading ?? "Node"} ${this.number}`;
  }

  get isCode() {
    return this.visit.step.type === "code";
  }

  get isToolStep() {
    return this.visit.step.type === "tool";
  }

  get isAsk() {
    return this.visit.step.type === "ask";
  }

  /** @param {number} seq */
  questionAt(seq) {
    return latestUpTo(this.questions, seq);
  }

  /** Whether its output is the reason for a rejection. @param {number} seq */
  isRejectedAt(seq) {
    const end = ifHappened(this.attempts.at(-1)?.end, seq);
    return end?.type === "node_complete" && Boolean(end.data.rejected) && !this.replacement.at(seq);
  }

  /** Its item as text, in a step with `forEach`. */
  get item() {
    return this.visit.planned?.data.items?.[this.number - 1];
  }

  /** @param {number} seq @returns {NodeState} */
  stateAt(seq) {
    const { state } = this.status.at(seq);
    return state === "done" && this.verdict.at(seq)?.passed === false ? "pruned" : state;
  }

  /** Whether later steps can read its output. @param {number} seq */
  survivesAt(seq) {
    return this.stateAt(seq) === "done" && !this.superseded.at(seq);
  }

  /** @param {number} seq */
  retriedBy(seq) {
    return allUpTo(this.attempts, seq).some(
      (attempt, index, all) => (attempt.isRetry && !all[index - 1]?.wasAdjusted) || (this.activity?.attempts ?? 1) > 1,
    );
  }

  /** @param {number} seq */
  editedBy(seq) {
    return Boolean(this.replacement.at(seq)?.by ?? this.verdict.at(seq)?.by);
  }

  /** What the model itself had said. @param {number} seq */
  replyAt(seq) {
    const attempt = latestUpTo(this.attempts, seq);
    return attempt?.replyAt(seq)?.output ?? attempt?.output.at(seq) ?? "";
  }

  /** What later steps would read. @param {number} seq */
  outputAt(seq) {
    return this.replacement.at(seq)?.text ?? this.replyAt(seq);
  }
}
