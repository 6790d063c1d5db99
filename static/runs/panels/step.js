/** @import { Visit } from "../log/instances.js" */
/** @import { RunNode } from "../log/nodes.js" */
/** @import { RunView } from "../page/view.js" */

import { h } from "../../studio/dom.js";
import { clipped, userText } from "../draw/components.js";
import { joinWithDots, nodeTitle, statusLabel, visitLabel } from "../draw/labels.js";
import { ifHappened, latestUpTo } from "../log/series.js";
import { nodeClass } from "../timeline/node.js";
import { outputPlaceholder, stepNotes, verdict, verdictButton } from "./node.js";

/** Twenty panes may be streaming at once. */
const MAX_PANE_LENGTH = 2400;

/** A step's nodes side by side, each in its own pane. @param {RunView} view @param {Visit} visit */
export function drawStep(view, visit) {
  const topVisit = visit.group ?? visit;
  const gate = ifHappened(visit.gate, view.seq)?.data;
  return [
    h(
      "div",
      { class: "part" },
      h("h2", {}, userText(topVisit.title), h("span", { class: "muted" }, joinWithDots(" ", visitLabel(topVisit)))),
      gate && !visit.group && h("p", { class: "muted small" }, "To pass the gate: ", userText(gate.condition)),
    ),
    stepNotes(view, visit),
    h(
      "div",
      { class: "panes" },
      visit.nodesWithSiblings(view.seq).map((node) => pane(view, node)),
    ),
  ];
}

/** @param {RunView} view @param {RunNode} node */
function pane(view, node) {
  const { seq } = view;
  const state = node.stateAt(seq);
  const output = node.outputAt(seq);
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
    verdict(view, node),
    text
      ? h(
          "div",
          { class: thinking ? "pane-text muted" : "pane-text", tabindex: 0 },
          h("p", { dir: "auto" }, clipped(view, `${node.key} pane`, text, MAX_PANE_LENGTH)),
        )
      : (state === "streaming" || state === "waiting" || state === "done") && outputPlaceholder(view, node),
    verdictButton(view, node),
  );
}
