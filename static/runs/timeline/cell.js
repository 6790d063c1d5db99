/** @import { Row, Visit } from "../log/instances.js" */
/** @import { Action } from "../log/ladder.js" */
/** @import { RunNode } from "../log/nodes.js" */
/** @import { Cell, Lane } from "./layout.js" */
/** @import { Scene } from "./timeline.js" */

import { h } from "../../studio/dom.js";
import { duration } from "../../studio/format.js";
import {
  activitySummary,
  bidiIsolate,
  formatSpend,
  formatWorstCase,
  joinWithDots,
  nodeTitle,
  pluralize,
  statusLabel,
  waitOf,
} from "../draw/labels.js";
import { allUpTo, ifHappened } from "../log/series.js";
import { Spend } from "../log/spend.js";
import { NODES_IN_LINE } from "./layout.js";

/** One step of one row; a group's steps are lanes in one cell. @param {Scene} scene @param {Row} row @param {Cell} cell */
export function drawCell(scene, row, cell) {
  const classes = ["cell", cell.step.type === "group" && "group", cell.paused && "paused", cell.passed && "passed"];
  return h(
    "div",
    { class: classes.filter(Boolean).join(" ") },
    cell.lanes.map((lane) =>
      h(
        "div",
        { key: lane.step.id, class: `lane ${lane.step.type}`, "data-step": lane.step.id },
        stepName(scene, row, cell, lane),
        cell.passed ? h("span", { class: "passed-over" }) : nodes(scene, lane),
        caption(scene, row, cell, lane),
      ),
    ),
  );
}

/** A node's shape and marks, the same wherever it appears. @param {RunNode} node @param {number} seq */
export function nodeClass(node, seq) {
  const square = node.visit.step.timeline === "init" && "square";
  const ending = { cut: "truncated", empty: "blank" }[node.ending.at(seq)];
  const marks = [square, ending, node.retriedBy(seq) && "retried", node.editedBy(seq) && "edited"];
  return ["node", node.stateAt(seq), ...marks].filter(Boolean).join(" ");
}

/** @param {Scene} scene @param {Row} row @param {Cell} cell @param {Lane} lane */
function stepName({ hasBreakpoint, onToggle }, { loopIndex }, cell, { step, title }) {
  const id = hasBreakpoint(cell.step.id, loopIndex) ? cell.step.id : step.id;
  const isSet = hasBreakpoint(id, loopIndex);
  const content = [
    (onToggle || isSet) && h("span", { class: isSet ? "breakpoint set" : "breakpoint" }),
    step.if && h("span", { class: "gate" }),
    h("span", { class: "truncate", dir: "auto" }, title),
  ];
  if (!onToggle) return h("div", { class: "step-name", title }, content);
  const props = {
    type: "button",
    class: "step-name toggle",
    title: `${bidiIsolate(title)}: click to ${isSet ? "remove its" : "set a"} breakpoint`,
    "aria-label": `Breakpoint before ${title}`,
    "aria-pressed": isSet,
    onclick: () => onToggle(id, loopIndex),
  };
  return h("button", props, content);
}

/** @param {Scene} scene @param {Lane} lane */
function nodes(scene, { step, visit, numbers }) {
  const begun = allUpTo(visit?.nodes ?? [], scene.seq);
  const tabStop = begun.find((node) => node === scene.selected) ?? begun[0];
  const outline = step.timeline === "init" ? "node outline square" : "node outline";
  const heading = step.checkpoint.nodeHeading ?? "Node";
  const count = numbers?.length || 1;
  return h(
    "div",
    { class: "nodes", style: { "--lines": `${Math.ceil(count / Math.ceil(count / NODES_IN_LINE))}` } },
    begun.length
      ? begun.map((node) => nodeButton(scene, node, node === tabStop))
      : numbers?.length
        ? numbers.map((number) => h("span", { class: outline, title: `${heading} ${number}` }, `${number}`))
        : h("span", { class: outline, title: numbers ? "No nodes" : "The run decides how many" }, numbers ? "0" : "?"),
  );
}

/** @param {Scene} scene @param {RunNode} node @param {boolean} isTabStop */
function nodeButton({ seq, selected, onSelect }, node, isTabStop) {
  const verdict = node.verdict.at(seq);
  const wait = waitOf(node, seq);
  const why = wait ? `${wait.heading}. ${wait.detail}` : node.status.at(seq).reason;
  const reason = verdict?.passed === false && !verdict.by ? verdict.reason : why;
  const props = {
    key: node.number,
    type: "button",
    class: nodeClass(node, seq),
    title: `${bidiIsolate(node.label)}: ${statusLabel(node, seq)}${reason ? `\n${reason}` : ""}`,
    tabindex: isTabStop ? 0 : -1,
    "aria-label": `${nodeTitle(node)}: ${statusLabel(node, seq)}`,
    "aria-current": node === selected,
    onclick: () => onSelect?.(node),
  };
  return h("button", props, node.stateAt(seq) === "failed" ? "!" : `${node.number}`);
}

/** @param {Scene} scene @param {Row} row @param {Cell} cell @param {Lane} lane */
function caption(scene, row, cell, lane) {
  const { seq, preview } = scene;
  const { visit, step } = lane;
  const stop = ifHappened(row.stop, seq);
  const own = allUpTo([...(visit?.notes ?? []), ...(visit?.group?.notes ?? [])], seq);
  const notes = stop && [step.id, cell.step.id].includes(stop.stepId ?? "") ? [...own, stop] : own;
  const note = notes.findLast((candidate) => candidate.fatal) ?? notes.at(-1);

  const ranInAnEarlierRow = row.cause !== "loop" && row.position(step.id) < row.cursor.at(row.seq);
  let first = cell.passed ? !ranInAnEarlierRow && "not run" : stepTraits(row, lane, seq);
  if (visit) first = statistics(scene, visit);
  else if (cell.paused)
    first = joinWithDots("next", preview && cell.lanes[0] === lane && formatWorstCase(preview.worstCaseUsd));
  const second = visit ? outcome(visit, seq) : !cell.passed && routes(row, lane);
  const title = [first, second, ...notes.map(({ message }) => message)].filter(Boolean).join("\n");
  return h(
    "div",
    { class: "caption", title },
    h("span", {}, first),
    (note || second) &&
      h(
        "span",
        {},
        note && h("b", { class: note.fatal ? "note fatal" : "note" }, note.label),
        note && second && " · ",
        second,
      ),
  );
}

/** @param {Row} row @param {Lane} lane @param {number} seq */
function stepTraits(row, { step, hidden }, seq) {
  return joinWithDots(
    step.id === row.instance.setup.at(seq).ladder?.exit && "exit",
    step.type === "sequential" && "sequential",
    step.dynamic && "dynamic",
    Boolean(step.recursion) && "recurses",
    hidden && "hidden",
  );
}

/** Where a step still to come may lead. @param {Row} row @param {Lane} lane */
function routes(row, { step }) {
  /** @param {Action | null | undefined} action @param {string} prefix */
  const route = (action, prefix) => {
    if (!action || typeof action === "string" || !("jump" in action)) return "";
    const { ladderId, stepId } = action.jump;
    return prefix + (ladderId ? `⇥ ${ladderId}` : towards(row, step.id, stepId ?? ""));
  };
  return joinWithDots(route(step.if?.then ?? step.then, ""), route(step.if?.else, "else "));
}

/** @param {Row} row @param {string} from @param {string} to */
function towards(row, from, to) {
  return `${row.position(to) <= row.position(from) ? "↩" : "→"} ${bidiIsolate(row.step(to)?.name ?? to)}`;
}

/** @param {Scene} scene @param {Visit} visit */
function statistics({ log, seq }, visit) {
  if (!log) return "";
  const nodes = allUpTo(visit.nodes, seq);
  const attempts = allUpTo(
    nodes.flatMap((node) => node.attempts).sort((a, b) => a.seq - b.seq),
    seq,
  );
  if (!attempts.length) return ifHappened(visit.end, seq) ? "no calls" : "starting";
  const spend = new Spend(log, attempts, seq);
  const cost = (spend.billed > 0 || spend.inherited > 0) && formatSpend(spend);
  const states = nodes.map((node) => node.stateAt(seq));
  const done = states.filter((state) => state === "done").length;
  if (ifHappened(visit.gate, seq)) return joinWithDots(`${done} of ${nodes.length} survived`, cost);
  if (states.includes("streaming") || states.includes("waiting")) {
    const wait = nodes.map((node) => waitOf(node, seq)).find(Boolean);
    if (nodes.length === 1) return joinWithDots(wait?.label ?? "running", cost);
    return joinWithDots(`${done} of ${pluralize(nodes.length, "node")}`, wait?.level === "warning" ? wait.label : cost);
  }
  const endSeq = Math.max(...attempts.map((attempt) => attempt.end?.seq ?? seq));
  const failed = states.filter((state) => state === "failed").length;
  if (failed && nodes.length > 1) return joinWithDots(`${failed} of ${nodes.length} failed`, cost);
  return joinWithDots(duration(log.elapsedAt(Math.min(endSeq, seq)) - log.elapsedAt(visit.seq)), cost);
}

/** @param {Visit} visit @param {number} seq */
function outcome(visit, seq) {
  if (visit.nodes[0]?.activity) return activitySummary(visit.nodes[0]);
  const end = ifHappened(visit.end, seq)?.data;
  if (allUpTo(visit.row.children, seq).some(({ cause }) => cause?.kind === "recursion" && cause.visit === visit)) {
    return "↳ recursion";
  }
  if (end?.cutShort) return "cut short";
  if (end?.action === "jump") return towards(visit.row, visit.step.id, end.nextStepId ?? "");
  if (end?.action === "handoff") return `⇥ ${end.targetLadderId}`;
  return end?.action === "retry" ? "↻ runs again" : "";
}
