/** @import { RunEvent } from "./events.js" */
/** @import { RunNode } from "./nodes.js" */
/** @import { ToolUse } from "./tools.js" */

import { ifHappened } from "./series.js";

/** What a node asks of a person: an ask step's question, or what to do about the tool call `use`. */
export class InputRequest {
  /** @type {RunEvent<"request_answered" | "approvals_withdrawn"> | null} */
  closed = null;

  /** @param {RunNode} node @param {RunEvent<"request_opened">} opened @param {ToolUse} [use] */
  constructor(node, { seq, data }, use) {
    this.node = node;
    this.seq = seq;
    this.data = data;
    this.use = use;
  }

  /** @param {number} seq */
  isOpenAt(seq) {
    return this.seq <= seq && !ifHappened(this.closed, seq) && !ifHappened(this.node.visit.end, seq);
  }

  /** @param {number} seq */
  answerAt(seq) {
    const closed = ifHappened(this.closed, seq);
    return closed?.type === "request_answered" ? closed.data : undefined;
  }
}
