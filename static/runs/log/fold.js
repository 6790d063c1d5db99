/**
 * What each kind of event adds to a RunLog. An event with no rule here still appears in the event list.
 * The tests in tests/folds hold these rules equal to those of runtime/engine/state/fold.py.
 */

/** @import { AboutNode, AboutStep, Payloads, RunEvent } from "./events.js" */
/** @import { Instance, Note, Visit, VisitKey } from "./instances.js" */
/** @import { RunLog } from "./log.js" */
/** @import { NodeState, RunNode } from "./nodes.js" */

import { Attempt, endingOf } from "./nodes.js";
import { InputRequest } from "./requests.js";
import { changedWorkspace, ToolUse } from "./tools.js";

/** @typedef {{[Kind in keyof Payloads]?: (log: RunLog, instance: Instance, event: RunEvent<Kind>) => void}} Folds */

export const CEILINGS = {
  maxSpend: "spend ceiling",
  maxHops: "hop ceiling",
  maxLlmCalls: "call ceiling",
  maxToolCalls: "tool call ceiling",
};
/** The errors, by code, that have a label of their own. @type {Record<string, string>} */
const ERRORS = {
  aborted: "aborted",
  gate: "aborted",
  divergence: "diverged",
  unpriced: "unpriced",
  truncated: "cut off",
  empty_output: "empty",
  calls_failed: "calls failed",
  items_failed: "items failed",
  prompt_truncated: "prompt cut",
  rounds: "out of rounds",
  rejected: "aborted",
  answer_reused: "answer reused",
};

/** @type {Folds} */
const FOLDS = {
  pipeline_start(log, instance, { seq, data }) {
    log.current.set(seq, instance);
    if (instance === log.top) log.ceilings.set(seq, data.ceilings);
    else log.hops.push({ seq });
    instance.cause?.visit.row.children.push(instance);
    if (data.entryStepId) instance.moveTo(seq, data.entryStepId, "jump");
  },
  pipeline_complete(log, instance, event) {
    instance.end = event;
    log.current.set(event.seq, instance.parent ?? instance);
    log.pause.set(event.seq, null);
  },
  loop_start(_, instance, { seq, data }) {
    if (data.loopIndex !== instance.row.loopIndex) instance.openRow(seq, data.loopIndex, "loop");
  },
  step_start(log, instance, event) {
    log.visits.push(instance.begin(event));
    if (!event.data.groupId) log.hops.push(event);
  },
  step_complete: onVisit((visit, event) => {
    const { seq, data } = event;
    visit.end = event;
    for (const node of visit.nodes) {
      const { state } = node.status.last;
      if (state !== "waiting" && state !== "streaming" && state !== "asking") continue;
      if (data.cutShort) mark(node, seq, "cut", "The run ended before this node did.");
      else mark(node, seq, "skipped", "A node before it failed, so it never ran.");
    }
    if (data.groupId || data.cutShort) return;
    if (data.action === "retry") visit.instance.moveTo(seq, data.stepId, "retry");
    if (data.action === "jump" && data.nextStepId) visit.instance.moveTo(seq, data.nextStepId, "jump");
  }),
  step_paused(log, instance, { seq, data }) {
    const begun = instance.latestVisit(data.stepId);
    const within = begun?.end ? undefined : begun;
    if (!within) instance.moveTo(seq, data.stepId, "jump");
    log.pause.set(seq, { ...data, seq, instance, within });
  },
  pipeline_resumed: (log, _, { seq }) => log.pause.set(seq, null),
  cursor_moved: (_, instance, { seq, data }) => instance.moveTo(seq, data.stepId, "moved"),
  forked(log, _, event) {
    log.forked = event;
  },
  trace_imported(log, _, { data }) {
    log.imported = data;
  },
  activity_imported: onNode((node, { data }) => {
    node.activity = data;
  }),
  run_changed(log, _, { seq, data }) {
    const { program, knobs, maxLoops } = data;
    if (program) log.addProgram(program);
    log.ceilings.set(seq, data.ceilings);
    const ladderId = log.top?.ladderId ?? "";
    for (const stepId of data.droppedEdits ?? [])
      log.instructionEdits.push({ seq, ladderId, stepId, text: "", by: "", dropped: true });
    const changedLadder = log.top?.setup.last.ladder;
    const replacement = program && { ladderId: program.id, version: program.version, ladder: program.ladder };
    for (const instance of log.instances.values()) {
      const setup = instance.setup.last;
      if (instance.end || setup.ladder !== changedLadder) continue;
      instance.change(seq, { ...setup, ...replacement, knobs, maxLoops: instance.parent ? setup.maxLoops : maxLoops });
    }
  },

  recursion_start(log, instance, event) {
    const visit = (log.instances.get(event.data.parentInstanceID) ?? instance).visit(event.data);
    log.nextCause = visit && { kind: "recursion", visit };
  },
  recursion_complete(log, _, { seq, data }) {
    const child = log.instances.get(data.childInstanceId);
    if (data.output === null || !child?.cause) return;
    for (const node of child.cause.visit.nodes) {
      if (node.number === data.nodeNumber) continue;
      node.superseded.set(seq, true);
      if (node.stateAt(seq) !== "done") continue;
      mark(node, seq, "done", "It went into the recursion, whose answer is now this step's only output.");
    }
    const holder = child.cause.visit.node(data.nodeNumber, seq);
    holder.replacement.set(seq, { text: data.output, child });
    holder.ending.set(seq, data.ending ?? "whole");
    if (holder.stateAt(seq) === "pruned") holder.verdict.set(seq, null);
    mark(holder, seq, "done");
  },
  handoff_start(log, instance, event) {
    const visit = instance.latestVisit(event.data.from);
    log.nextCause = visit && { kind: "handoff", visit };
  },

  nodes_planned: onVisit((visit, event) => {
    visit.planned = event;
    for (const number of event.data.nodeNumbers) visit.node(number, event.seq);
  }),
  node_start: onNode((node, event, log) => {
    const attempt = new Attempt(node, event);
    node.attempts.push(attempt);
    log.attempts.push(attempt);
    if (attempt.isCode && !attempt.isRetry) log.toolCalls.push(event);
    mark(node, event.seq, "streaming");
  }),
  call_progress: onNode((node, { seq, data }) => node.attempts.at(-1)?.progress.set(seq, data)),
  token: onNode((node, { seq, data }) => {
    const attempt = node.attempts.at(-1);
    if (!attempt) return;
    attempt[data.channel].append(seq, data.text);
    if (attempt.progress.last) attempt.progress.set(seq, null);
    attempt.firstTokenSeq = Math.min(attempt.firstTokenSeq, seq);
  }),
  turn_complete: onNode((node, event, log) => {
    endAttempt(node, event);
    for (const asked of event.data.toolCalls ?? []) {
      const use = new ToolUse(node, event, asked);
      node.toolUses.push(use);
      log.toolUses.set(asked.callId, use);
    }
    mark(node, event.seq, "waiting");
  }),
  node_complete: onNode((node, event, log) => {
    const { seq, data } = event;
    endAttempt(node, event);
    mark(node, seq, "done");
    if (log.imported) return;
    node.ending.set(seq, endingOf(data));
    if (node.ending.last !== "cut") return;
    const message = `Node ${node.number} of step "${data.stepId}" was cut off at the output limit. Raise maxTokens.`;
    log.unreportedCuts.set(node, { seq, code: "truncated", message, visit: node.visit, node });
  }),
  attempt_ended: onNode((node, event) => {
    endAttempt(node, event);
    mark(node, event.seq, event.data.cause === "aborted" ? "cut" : "waiting", event.data.message);
  }),
  node_failed: onNode((node, { seq, data }, log) => {
    mark(node, seq, "failed", data.message);
    const message = `Node ${node.number} of step "${data.stepId}" failed. ${data.message}`;
    if (!log.imported) log.failedCalls.push({ seq, code: "failed", message, visit: node.visit, node });
  }),
  node_skipped: onNode((node, { seq, data }) => mark(node, seq, "skipped", data.reason)),
  calls_ended: onVisit((visit, event) => {
    visit.callsEnded = event;
  }),
  gate_evaluated: onVisit((visit, event) => {
    // A later one judges only the outputs that were edited at a pause.
    visit.gate ??= event;
    for (const verdict of event.data.verdicts)
      visit.node(verdict.nodeNumber, event.seq).verdict.set(event.seq, verdict);
  }),
  dynamic_loaded: onVisit((visit, event) => {
    visit.configured = event;
  }),

  // `tools_loaded` and `tool_results_inherited` need no rule: a turn has its own schemas, and a reused result its event.
  tool_call: onToolUse((use, { seq, data }, log) => {
    const attempt = { seq, use, end: null };
    use.attempts.push(attempt);
    use.arguments.set(seq, data.arguments);
    log.toolAttempts.push(attempt);
    if ((data.attempt ?? 1) === 1) log.toolCalls.push(attempt);
  }),
  tool_result: onToolUse((use, event) => {
    const { workspace } = use.node;
    use.result = event;
    use.endAttempt(event);
    if (event.data.files) workspace.set(event.seq, changedWorkspace(workspace.last, event.data.files));
  }),
  request_opened: onNode((node, event, log) => {
    const use = log.toolUses.get(event.data.callId ?? "");
    const request = new InputRequest(node, event, use);
    (use?.requests ?? node.questions).push(request);
    use?.endAttempt(event);
    log.requests.set(event.data.requestId, request);
    mark(node, event.seq, "asking");
  }),
  request_answered: onNode((node, event, log) => {
    const request = log.requests.get(event.data.requestId);
    if (request) request.closed = event;
    if (event.data.arguments) request?.use?.arguments.set(event.seq, event.data.arguments);
    if (!node.toolUses.some((use) => use.openRequestAt(event.seq))) mark(node, event.seq, "waiting");
  }),
  approvals_withdrawn(log, _, event) {
    if (log.pause.last?.reason === "input") log.pause.set(event.seq, null);
    for (const request of log.openRequestsAt(event.seq)) {
      request.closed = event;
      mark(request.node, event.seq, "waiting");
    }
  },

  node_count_resolved(log, instance, { seq, data }) {
    if (!data.clamped && data.accepted) return;
    const label = data.clamped ? `clamped ${data.requested} to ${data.resolved}` : "no count";
    note(log, instance, data, { seq, label, message: data.reason });
  },
  trouble_found: (log, instance, { seq, data }) =>
    note(log, instance, data, { seq, label: "trouble", message: data.message, fatal: true }),
  error(log, instance, { seq, data }) {
    const label = data.ceiling ? CEILINGS[data.ceiling] : (ERRORS[data.code] ?? (data.nonFatal ? "warning" : "failed"));
    const { code, message } = data;
    const visit = instance.visit(data);
    const node = data.nodeNumber ? visit?.byNumber.get(data.nodeNumber) : undefined;
    note(log, instance, data, { seq, label, message, fatal: !data.nonFatal, node });
    if (data.nonFatal && code !== "unpriced") log.warnings.push({ seq, code, message, visit, node });
    if (node && code === "truncated") log.unreportedCuts.delete(node);
  },

  slate_loaded: (log, _, event) => log.slates.load(event),
  slate_write: (log, instance, event) => log.slates.write(event, instance.visit(event.data)),
  edit_applied(log, instance, { seq, data }) {
    const { edit } = data;
    const by = data.by ?? "a person";
    if (edit.kind === "slate") return log.slates.edit(seq, data.ladderId, edit, by);
    if (edit.kind === "prompt") {
      log.instructionEdits.push({ seq, ladderId: data.ladderId, stepId: edit.stepId, text: edit.systemPrompt, by });
      return;
    }
    const node = instance.resultAt(edit.stepId, seq)?.node(edit.nodeNumber, seq);
    if (!node) return;
    if (edit.kind === "verdict") return node.verdict.set(seq, { ...node.verdict.last, passed: edit.survives, by });
    node.replacement.set(seq, { text: edit.output, by });
    node.ending.set(seq, "whole");
    mark(node, seq, "done");
  },
};

/**
 * @template {keyof Payloads} Kind
 * @param {RunLog} log @param {Instance | undefined} instance @param {RunEvent<Kind>} event
 */
export function fold(log, instance, event) {
  if (instance) FOLDS[event.type]?.(log, instance, event);
}

/**
 * @template {{data: AboutStep}} E
 * @param {(visit: Visit, event: E, log: RunLog) => void} apply
 * @returns {(log: RunLog, instance: Instance, event: E) => void}
 */
function onVisit(apply) {
  return (log, instance, event) => {
    const visit = instance.visit(event.data);
    if (visit) apply(visit, event, log);
  };
}

/**
 * @template {{seq: number, data: AboutNode}} E
 * @param {(node: RunNode, event: E, log: RunLog) => void} apply
 * @returns {(log: RunLog, instance: Instance, event: E) => void}
 */
function onNode(apply) {
  return onVisit((visit, event, log) => apply(visit.node(event.data.nodeNumber, event.seq), event, log));
}

/**
 * @template {{data: {callId?: string | null}}} E
 * @param {(use: ToolUse, event: E, log: RunLog) => void} apply
 * @returns {(log: RunLog, instance: Instance, event: E) => void}
 */
function onToolUse(apply) {
  return (log, _, event) => {
    const use = log.toolUses.get(event.data.callId ?? "");
    if (use) apply(use, event, log);
  };
}

/** @param {RunNode} node @param {number} seq @param {NodeState} state @param {string} [reason] */
function mark(node, seq, state, reason) {
  node.status.set(seq, { state, reason });
}

/** @param {RunNode} node @param {Attempt["end"]} event */
function endAttempt(node, event) {
  const attempt = node.attempts.at(-1);
  if (attempt) attempt.end = event;
}

/** @param {RunLog} log @param {Instance} instance @param {VisitKey} about @param {Note} added */
function note(log, instance, about, added) {
  const visit = instance.visit(about);
  if (visit) visit.notes.push(added);
  else if (!added.fatal) log.notes.push(added);
  else instance.row.stop = { ...added, stepId: about.stepId ?? undefined };
}
