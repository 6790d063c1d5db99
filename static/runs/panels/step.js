/** @import { Visit } from "../log/instances.js" */
/** @import { Source } from "../log/ladder.js" */
/** @import { RunNode } from "../log/nodes.js" */
/** @import { RunView } from "../page/view.js" */

import { h } from "../../studio/dom.js";
import { clipped, notice, select, userText } from "../draw/components.js";
import { formatNumber, joinWithDots, nodeTitle, pluralize, STATES, statusLabel, visitLabel } from "../draw/labels.js";
import { allUpTo, ifHappened, latestUpTo } from "../log/series.js";
import { nodeClass } from "../timeline/node.js";
import { outputPlaceholder, shownOutput, stepNotes, variantsLink, verdict, verdictButton } from "./node.js";
import { drawSelector } from "./prompt.js";
import { drawWhoAnswered } from "./question.js";

/** Twenty panes may be streaming at once. */
const MAX_PANE_LENGTH = 2400;
const MAX_ITEM_LENGTH = 200;
const PANES_PER_PAGE = 40;

/** A step's nodes side by side, each in its own pane. @param {RunView} view @param {Visit} visit */
export function drawStep(view, visit) {
  const topVisit = visit.group ?? visit;
  const gate = ifHappened(visit.gate, view.seq)?.data;
  const { controls, nodes } = page(view, topVisit, visit.nodesWithSiblings(view.seq));
  return [
    h(
      "div",
      { class: "part" },
      h(
        "div",
        { class: "row" },
        h("h2", {}, userText(topVisit.title), h("span", { class: "muted" }, joinWithDots(" ", visitLabel(topVisit)))),
        view.node && variantsLink(view, view.node),
      ),
      gate && !visit.group && h("p", { class: "muted small" }, "To pass the gate: ", userText(gate.condition)),
      drawForEach(view, visit),
    ),
    stepNotes(view, visit),
    controls,
    h(
      "div",
      { class: "panes" },
      nodes.map((node) => pane(view, node)),
    ),
  ];
}

/** @param {RunView} view @param {Visit} visit */
function drawForEach({ seq }, visit) {
  const { forEach, type, concurrency = 20 } = visit.step;
  const planned = ifHappened(visit.planned, seq)?.data;
  if (!forEach || !planned) return null;
  const { error, items } = planned;
  const atOnce = type === "sequential" ? 1 : concurrency;
  // At a pause on trouble, and before the step's end, no note has the error yet.
  const noted = error && allUpTo(visit.notes, seq).some(({ message }) => message.includes(error));
  return [
    h(
      "p",
      { class: "muted small" },
      "One node for each item of ",
      userText(sourceName(visit, forEach.from)),
      drawSelector(forEach),
      items && !error && ` · ${pluralize(items.length, "item")}`,
      items && items.length > atOnce && `, ${formatNumber(atOnce)} at a time`,
    ),
    error && !noted && notice("error", userText(error)),
  ];
}

/** @param {Visit} visit @param {Source} source */
function sourceName({ row }, source) {
  if (source === "previous") return "the step before";
  if (typeof source === "string") return source.startsWith("input.") ? source : "a list in the ladder";
  if ("stepId" in source) return row.step(source.stepId)?.name ?? source.stepId;
  return [source.slate, source.folder, source.file].filter(Boolean).join(" / ");
}

/** The nodes to draw: all of a few, or one page of many. Until the user chooses, it is the displayed node's page.
 * @param {RunView} view @param {Visit} visit @param {RunNode[]} all */
function page(view, visit, all) {
  if (all.length <= PANES_PER_PAGE) return { nodes: all };
  const { seq, node: shown, nodeKey } = view;
  const chosen = view.panes?.visit === visit && view.panes.nodeKey === nodeKey ? view.panes : null;
  /** @type {Map<string, RunNode[]>} */
  const byState = new Map(Object.keys(STATES).map((state) => [state, []]));
  for (const node of all) byState.get(node.stateAt(seq))?.push(node);
  const state = chosen?.state ?? "";
  const matching = byState.get(state) ?? all;
  const pages = Math.ceil(matching.length / PANES_PER_PAGE);
  const wanted = chosen?.page ?? Math.floor((shown ? all.indexOf(shown) : 0) / PANES_PER_PAGE);
  const current = Math.max(0, Math.min(wanted, pages - 1));
  /** @param {number} index */
  const slice = (index) => matching.slice(index * PANES_PER_PAGE, (index + 1) * PANES_PER_PAGE);
  /** @param {string} state @param {number} page */
  const choose = (state, page) => view.set({ panes: { visit, nodeKey, state, page } });
  /** @type {[string, string][]} */
  const states = Object.entries(STATES).flatMap(([key, label]) => {
    const count = byState.get(key)?.length ?? 0;
    return count || key === state ? [[key, `${formatNumber(count)} ${label}`]] : [];
  });
  /** @type {[string, string][]} */
  const ranges = Array.from({ length: pages }, (_, index) => [
    `${index}`,
    `Nodes ${slice(index)[0].number} to ${slice(index).at(-1)?.number}`,
  ]);
  const controls = h(
    "div",
    { class: "row" },
    select([["", `All ${formatNumber(all.length)} nodes`], ...states], state, (state) => choose(state, 0), {
      "aria-label": "Nodes to show",
    }),
    pages > 1 &&
      select(ranges, `${current}`, (index) => choose(state, Number(index)), { "aria-label": "Page of nodes" }),
  );
  return { controls, nodes: slice(current) };
}

/** @param {RunView} view @param {RunNode} node */
function pane(view, node) {
  const { seq } = view;
  const state = node.stateAt(seq);
  const output = shownOutput(node, seq);
  const thinking = state === "streaming" && !output && latestUpTo(node.attempts, seq)?.thinking.at(seq);
  const text = output || thinking;
  const name = node.visit.group ? nodeTitle(node) : node.label;
  const open = () => view.set({ nodeKey: node.key, inspectorTab: "node" });
  return h(
    "div",
    {
      key: `${node.visit.group ? node.visit.step.id : ""} ${node.number}`,
      class: `pane ${state}`,
      role: "group",
      "aria-label": name,
      "aria-current": node === view.selected,
    },
    h(
      "button",
      { type: "button", class: "pane-name", title: "Show this node's prompt and details", onclick: open },
      h("span", { class: nodeClass(node, seq), "aria-hidden": true }, state === "failed" ? "!" : `${node.number}`),
      h("b", { class: "truncate", dir: "auto" }, name),
      h("span", { class: "visually-hidden" }, statusLabel(node, seq)),
      thinking && h("span", { class: "push muted small" }, "thinking"),
    ),
    node.item && h("p", { class: "muted truncate" }, "Item: ", userText(node.item.slice(0, MAX_ITEM_LENGTH))),
    drawWhoAnswered(node, seq),
    verdict(view, node),
    text
      ? h(
          "div",
          { class: thinking ? "pane-text muted" : "pane-text", tabindex: 0 },
          h("p", { dir: "auto" }, clipped(view, `${node.key} pane`, text, MAX_PANE_LENGTH)),
        )
      : ["streaming", "waiting", "asking", "done"].includes(state) && outputPlaceholder(view, node),
    verdictButton(view, node),
  );
}
