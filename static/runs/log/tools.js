/** @import { RequestedCall, RunEvent, WorkspaceFile } from "./events.js" */
/** @import { Step } from "./ladder.js" */
/** @import { RunNode } from "./nodes.js" */
/** @import { InputRequest } from "./requests.js" */

import { allUpTo, ifHappened, latestUpTo, Series } from "./series.js";

/** @typedef {Map<string, WorkspaceFile>} Workspace By path. */
/** @typedef {{seq: number, use: ToolUse, end: {seq: number} | null}} ToolAttempt It ends in a result or a request. */

/** The JSON of a ladder or a log leaves this ceiling out when it has this value. */
export const DEFAULT_MAX_TOOL_CALLS = 1000;

/** The names and patterns of the tools that a step may call. @param {Step} step */
export function toolsOf({ tool, tools = [], codeExecution, slateRead, slateEdit, files }) {
  const keys = [codeExecution?.runtime, slateRead && "slateRead", slateEdit && "slateEdit", files && "files"];
  return [tool, ...tools, ...keys].filter((name) => typeof name === "string");
}

/** One tool call, from the reply that asked for it to its result. */
export class ToolUse {
  /** @type {ToolAttempt[]} */
  attempts = [];
  /** @type {InputRequest[]} */
  requests = [];
  /** @type {RunEvent<"tool_result"> | null} */
  result = null;

  /** @param {RunNode} node @param {RunEvent<"turn_complete">} reply @param {RequestedCall} asked */
  constructor(node, reply, asked) {
    this.node = node;
    this.seq = reply.seq;
    this.turn = reply.data.turn ?? 1;
    this.asked = asked;
    /** A person may change them. */
    this.arguments = new Series(asked.arguments);
  }

  /** @param {RunEvent<"tool_result" | "request_opened">} event */
  endAttempt(event) {
    const attempt = this.attempts.at(-1);
    if (attempt) attempt.end ??= event;
  }

  /** @param {number} seq */
  resultAt(seq) {
    return ifHappened(this.result, seq)?.data;
  }

  /** @param {number} seq */
  openRequestAt(seq) {
    const request = latestUpTo(this.requests, seq);
    return request?.isOpenAt(seq) ? request : undefined;
  }

  /** @param {number} seq */
  answersAt(seq) {
    return this.requests.flatMap((request) => request.answerAt(seq) ?? []);
  }
}

/** @param {Workspace} workspace @param {Record<string, WorkspaceFile | null>} changes @returns {Workspace} */
export function changedWorkspace(workspace, changes) {
  const changed = new Map(workspace);
  for (const [path, file] of Object.entries(changes)) {
    if (file) changed.set(path, file);
    else changed.delete(path);
  }
  return changed;
}

/** @param {RunNode[]} nodes @param {number} seq */
export function countToolUses(nodes, seq) {
  const uses = nodes.flatMap((node) => allUpTo(node.toolUses, seq));
  return { calls: uses.length, errors: uses.filter((use) => use.resultAt(seq)?.isError).length };
}
