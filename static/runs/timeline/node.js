/** @import { RunNode } from "../log/nodes.js" */
/** @import { Scene } from "./timeline.js" */

import { h } from "../../studio/dom.js";
import { bidiIsolate, itemStart, joinWithDots, nodeTitle, statusLabel, waitOf } from "../draw/labels.js";
import { countToolUses } from "../log/tools.js";

/** In place of its number. @type {Record<string, string | undefined>} */
const SIGNS = { failed: "!", asking: "?" };

/** A node's shape and marks, the same wherever it appears. @param {RunNode} node @param {number} seq */
export function nodeClass(node, seq) {
  const square = node.visit.step.timeline === "init" && "square";
  const ending = { cut: "truncated", empty: "blank" }[node.ending.at(seq)];
  const marks = [
    square,
    ending,
    node.isRejectedAt(seq) && "rejected",
    node.retriedBy(seq) && "retried",
    node.editedBy(seq) && "edited",
  ];
  return ["node", node.stateAt(seq), node.number > 99 && "long-number", ...marks].filter(Boolean).join(" ");
}

/** @param {Scene} scene @param {RunNode} node @param {boolean} isTabStop */
export function nodeButton({ seq, selected, onSelect }, node, isTabStop) {
  const verdict = node.verdict.at(seq);
  const wait = waitOf(node, seq);
  const why = wait ? `${wait.heading}. ${wait.detail}` : node.status.at(seq).reason;
  const reason = verdict?.passed === false && !verdict.by ? verdict.reason : why;
  const props = {
    type: "button",
    class: nodeClass(node, seq),
    title: [`${bidiIsolate(node.label)}: ${statusLabel(node, seq)}`, itemStart(node), reason]
      .filter(Boolean)
      .join("\n"),
    tabindex: isTabStop ? 0 : -1,
    "aria-label": describeNode(node, seq),
    "aria-current": node === selected,
    onclick: () => onSelect?.(node),
  };
  const { calls, errors } = countToolUses([node], seq);
  const count =
    calls > 0 &&
    !node.isToolStep &&
    h("span", { class: errors ? "tool-count errors" : "tool-count", "data-count": calls });
  const answered = node.isAsk && node.stateAt(seq) === "done" && (node.isRejectedAt(seq) ? "✕" : "✓");
  return h("button", props, answered || (SIGNS[node.stateAt(seq)] ?? `${node.number}`), count);
}

/** For a screen reader. @param {RunNode} node @param {number} seq */
export const describeNode = (node, seq) =>
  joinWithDots(`${nodeTitle(node)}: ${statusLabel(node, seq)}`, itemStart(node));
