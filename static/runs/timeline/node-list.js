/**
 * A step's nodes as a list, each beside the start of its item. A long list shows one page, which is the selected node's.
 * So every control here only selects a node, and the URL and the arrow keys need know nothing of pages.
 */

/** @import { NodeState, RunNode } from "../log/nodes.js" */
/** @import { Scene } from "./timeline.js" */

import { h } from "../../studio/dom.js";
import { formatNumber, itemStart, STATES } from "../draw/labels.js";
import { NODES_IN_LINE } from "./layout.js";
import { describeNode, nodeButton } from "./node.js";

/** In the order of the progress bar. @type {NodeState[]} */
const PROGRESS = ["done", "pruned", "failed", "skipped", "cut", "asking", "streaming", "waiting"];
/** The states that have a button which leads to their nodes. @type {NodeState[]} */
const SOUGHT = ["failed", "pruned", "asking"];

/** @param {Scene} scene @param {string} title @param {RunNode[]} nodes */
export function drawNodeList(scene, title, nodes) {
  const { seq, selected } = scene;
  const states = nodes.map((node) => node.stateAt(seq));
  const chosen = selected ? nodes.indexOf(selected) : -1;
  const unfinished = states.findIndex((state) => state === "streaming" || state === "waiting");
  const current = chosen >= 0 ? chosen : Math.max(0, unfinished);
  const start = current - (current % NODES_IN_LINE);
  // Entries have no keys, so that the focus stays in the list when its page turns.
  const entries = nodes
    .slice(start, start + NODES_IN_LINE)
    .map((node) =>
      h(
        "label",
        {},
        nodeButton(scene, node, node === nodes[current]),
        h("span", { class: "truncate", dir: "auto" }, itemStart(node) || node.label),
      ),
    );
  if (nodes.length <= NODES_IN_LINE) return h("div", { class: "node-list" }, entries);

  /** @param {number} index */
  const select = (index) => scene.onSelect?.(nodes[index]);
  return h(
    "div",
    { class: "node-list paged", role: "group", "aria-label": `Nodes of ${title}` },
    progressBar(states),
    h(
      "div",
      { class: "seek" },
      SOUGHT.map((state) => seekButton(state, states, chosen, select)),
    ),
    h("div", { class: "entries" }, entries),
    pager(start, nodes.length, select),
    h("span", { class: "visually-hidden", "aria-live": "polite" }, chosen >= 0 && describeNode(nodes[chosen], seq)),
  );
}

/** @param {NodeState[]} states @param {NodeState} state */
const countOf = (states, state) => states.filter((each) => each === state).length;

/** @param {NodeState[]} states */
function progressBar(states) {
  const parts = PROGRESS.map((state) => ({ state, count: countOf(states, state) })).filter(({ count }) => count);
  const title = parts.map(({ state, count }) => `${formatNumber(count)} ${STATES[state]}`).join(", ");
  return h(
    "div",
    { class: "shares", role: "img", "aria-label": title, title },
    parts.map(({ state, count }) => h("span", { key: state, "data-state": state, style: { "flex-grow": `${count}` } })),
  );
}

/** Selects the next node in a state, and the first again after the last.
 * @param {NodeState} state @param {NodeState[]} states @param {number} chosen @param {(index: number) => void} select */
function seekButton(state, states, chosen, select) {
  const count = countOf(states, state);
  const label = `${formatNumber(count)} ${state === "asking" ? state : STATES[state]}`;
  if (!count) return state === "failed" && h("span", {}, label);
  const next = states.indexOf(state, chosen + 1);
  const props = {
    type: "button",
    "data-state": state,
    title: `Go to the next ${STATES[state]} node`,
    "aria-label": `${label}: go to the next`,
    onclick: () => select(next < 0 ? states.indexOf(state) : next),
  };
  return h("button", props, label);
}

/** The pages form a ring, so the last is one click from the first.
 * @param {number} start @param {number} total @param {(index: number) => void} select */
function pager(start, total, select) {
  const end = Math.min(start + NODES_IN_LINE, total);
  const lastStart = total - 1 - ((total - 1) % NODES_IN_LINE);
  /** @param {string} name @param {string} arrow @param {number} index */
  const turn = (name, arrow, index) =>
    h("button", { type: "button", title: name, "aria-label": name, onclick: () => select(index) }, arrow);
  return h(
    "div",
    { class: "turn-page" },
    turn("Previous nodes", "‹", start ? start - NODES_IN_LINE : lastStart),
    `${formatNumber(start + 1)}–${formatNumber(end)} of ${formatNumber(total)}`,
    turn("Next nodes", "›", end % total),
  );
}
