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
  formatNumber,
  formatSpend,
  formatWorstCase,
  joinWithDots,
  lineStart,
  pluralize,
  STATES,
  toolSummary,
  waitOf,
  whoAnswered,
} from "../draw/labels.js";
import { allUpTo, ifHappened } from "../log/series.js";
import { Spend } from "../log/spend.js";
import { toolsOf } from "../log/tools.js";
import { MAX_CIRCLES, NODES_IN_LINE } from "./layout.js";
import { nodeButton } from "./node.js";
import { drawNodeList } from "./node-list.js";

/** One step of one row; a group's steps are lanes in one cell. @param {Scene} scene @param {Row} row @param {Cell} cell */
export function drawCell(scene, row, cell) {
  const classes = ["cell", cell.step.type === "group" && "group", cell.paused && "paused", cell.passed && "passed"];
  return h(
    "div",
    { class: classes.filter(Boolean).join(" ") },
    cell.lanes.map((lane) =>
      h(
        "div",
        {
          key: lane.step.id,
          class: lane.step.type === "sequential" ? "lane sequential" : "lane",
          "data-step": lane.step.id,
        },
        stepName(scene, row, cell, lane),
        cell.passed ? h("span", { class: "passed-over" }) : nodes(scene, lane),
        caption(scene, row, cell, lane),
      ),
    ),
  );
}

/** @param {Scene} scene @param {Row} row @param {Cell} cell @param {Lane} lane */
function stepName({ hasBreakpoint, onToggle }, { loopIndex }, cell, { step, title }) {
  const id = hasBreakpoint(cell.step.id, loopIndex) ? cell.step.id : step.id;
  const isSet = hasBreakpoint(id, loopIndex);
  const content = [
    (onToggle || isSet) && h("span", { class: isSet ? "breakpoint set" : "breakpoint" }),
    step.if && h("span", { class: "gate" }),
    step.type === "code" && h("span", { class: "code-mark", "aria-hidden": true }, "{}"),
    step.type === "ask" && h("span", { class: "ask-mark" }),
    toolsOf(step).length > 0 && h("span", { class: "tool-mark" }),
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
function nodes(scene, lane) {
  const { step, visit, numbers } = lane;
  const begun = allUpTo(visit?.nodes ?? [], scene.seq);
  if (lane.listed) return drawNodeList(scene, lane.title, begun);
  const words = inWords(lane);
  if (words) return h("div", { class: "nodes" }, h("span", { class: "node outline words" }, words));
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

/** What stands in for nodes that cannot be drawn one by one. @param {Lane} lane */
function inWords({ visit, numbers, itemized }) {
  if (numbers && numbers.length > MAX_CIRCLES) return pluralize(numbers.length, itemized ? "item" : "node");
  if (!itemized || numbers?.length) return "";
  return numbers && !visit?.planned?.data.error ? "no items" : "each item";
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
  const isCode = step.type === "code";
  if (visit)
    first = joinWithDots(isCode && "code", step.type === "tool" && "tool", statistics(scene, visit, lane.itemized));
  else if (cell.paused && cell.lanes.length === 1 && ["code", "tool", "ask"].includes(step.type))
    first = `next · ${step.type}`;
  else if (cell.paused)
    first = joinWithDots("next", preview && cell.lanes[0] === lane && formatWorstCase(preview.worstCaseUsd));
  const second = visit
    ? joinWithDots(outcome(visit, seq), saidIn(visit, seq)) || step.tool || toolSummary(visit.nodes, seq)
    : !cell.passed && (routes(row, lane) || toolsOf(step).join(", "));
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
    step.type === "code" && "code",
    step.type === "ask" && "asks a person",
    step.type === "tool" ? "tool" : toolsOf(step).length > 0 && "tools",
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
  return joinWithDots(
    route(step.if?.then ?? step.then, ""),
    route(step.if?.else, "else "),
    route(step.onReject, "if rejected "),
  );
}

/** @param {Row} row @param {string} from @param {string} to */
function towards(row, from, to) {
  return `${row.position(to) <= row.position(from) ? "↩" : "→"} ${bidiIsolate(row.step(to)?.name ?? to)}`;
}

/** @param {Scene} scene @param {Visit} visit @param {boolean} itemized */
function statistics({ log, seq }, visit, itemized) {
  if (!log) return "";
  if (ifHappened(visit.planned, seq)?.data.error) return "could not read its items";
  const hasNoModel = visit.step.type === "code" || visit.step.type === "tool";
  const nodes = allUpTo(visit.nodes, seq);
  if (nodes[0]?.isAsk) return questionState(nodes[0], seq);
  const attempts = allUpTo(
    nodes.flatMap((node) => node.attempts).sort((a, b) => a.seq - b.seq),
    seq,
  );
  if (!attempts.length && !ifHappened(visit.end, seq)) return "starting";
  if (!attempts.length) return hasNoModel ? "nothing ran" : "no calls";
  const spend = new Spend(log, attempts, seq);
  const cost = !hasNoModel && (spend.billed > 0 || spend.inherited > 0) && formatSpend(spend);
  const states = nodes.map((node) => node.stateAt(seq));
  const done = states.filter((state) => state === "done").length;
  const total = formatNumber(nodes.length);
  if (ifHappened(visit.gate, seq)) return joinWithDots(`${formatNumber(done)} of ${total} survived`, cost);
  if (states.includes("asking")) return "waiting for a person";
  if (states.includes("streaming") || states.includes("waiting")) {
    const wait = nodes.map((node) => waitOf(node, seq)).find(Boolean);
    if (nodes.length === 1) return joinWithDots(wait?.label ?? "running", cost);
    const progress = `${formatNumber(done)} of ${pluralize(nodes.length, itemized ? "item" : "node")}`;
    return joinWithDots(progress, wait?.level === "warning" ? wait.label : cost);
  }
  const endSeq = Math.max(...attempts.map((attempt) => attempt.end?.seq ?? seq));
  const failed = states.filter((state) => state === "failed").length;
  if (failed && nodes.length > 1) return joinWithDots(`${formatNumber(failed)} of ${total} failed`, cost);
  return joinWithDots(duration(log.elapsedAt(Math.min(endSeq, seq)) - log.elapsedAt(visit.seq)), cost);
}

/** @param {RunNode} node @param {number} seq */
function questionState(node, seq) {
  const state = node.stateAt(seq);
  return whoAnswered(node, seq) || (state === "done" ? "nobody was asked" : STATES[state]);
}

/** The start of a person's reason, choice or answer. @param {Visit} visit @param {number} seq */
function saidIn(visit, seq) {
  const question = visit.nodes[0]?.questionAt(seq);
  const answer = question?.answerAt(seq);
  const said = answer?.reject ? !answer.timedOut && answer.reason : !question?.data.approve && answer?.text;
  return said ? `“${lineStart(said)}”` : "";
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
