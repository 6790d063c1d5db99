/** The three cards under the scrubber, and which tab each shows when the user has not chosen. */

/** @import { RunView } from "../page/view.js" */

import { byId, draw } from "../../studio/dom.js";
import { chosenTab, emptyState, tabbed } from "../draw/components.js";
import { countUpTo, ifHappened } from "../log/series.js";
import { drawAnswer } from "./answer.js";
import { drawBreakpoints } from "./breakpoints.js";
import { drawChanges } from "./changes.js";
import { drawNextPrompt } from "./next-prompt.js";
import { drawNode } from "./node.js";
import { drawSlate } from "./slate.js";
import { drawStep } from "./step.js";

const INSPECTOR_TABS = { node: "Node", step: "All nodes of step", answer: "Answer" };

/** @param {string} label @param {number} count */
const withCount = (label, count) => (count ? `${label} (${count})` : label);

/** @param {RunView} view */
export function drawPanels(view) {
  const tab = chosenTab(INSPECTOR_TABS, view.inspectorTab) ?? defaultTab(view);
  drawInspector(view, tab);
  const beside = [drawSlates(view), drawDebugger(view)].filter(Boolean).length;
  // Panes need the room, but a layout that changed with every step of stepping would be no use.
  const wide = tab !== "node" && (Boolean(view.inspectorTab) || !view.run.stepping);
  const columns = `${1 + (wide ? Math.min(beside, 1) : beside)}`;
  const { dataset } = byId("panels");
  if (dataset.columns !== columns) dataset.columns = columns;
}

/** @param {RunView} view */
function defaultTab({ selected, log, seq, pause, at }) {
  if (selected) return "node";
  if (typeof ifHappened(log.top?.end, seq)?.data.output === "string") return "answer";
  return pause && at === null && (!pause.within || pause.reason === "input") ? "node" : "step";
}

/** @param {RunView} view @param {string} tab */
function drawInspector(view, tab) {
  const { node, visit } = view;
  const content = () => {
    if (tab === "answer") return drawAnswer(view);
    if (tab === "step" && visit) return drawStep(view, visit);
    if (!node) return emptyState("No node has run yet", "Each node's output, prompt and verdict appear here.");
    return drawNode(view, node);
  };
  draw(
    byId("inspector"),
    tabbed("Nodes and answer", INSPECTOR_TABS, tab, (inspectorTab) => view.set({ inspectorTab }), content()),
  );
}

/** @param {RunView} view @returns {boolean} whether the card is shown */
function drawSlates(view) {
  const { slates } = view.log;
  byId("slates").hidden = !slates.files.size;
  if (!slates.files.size) return false;
  const labels = { slate: "Slate", changes: withCount("Changes", countUpTo(slates.changes, view.seq)) };
  const tab = chosenTab(labels, view.slateTab) ?? "slate";
  const content = tab === "slate" ? drawSlate(view) : drawChanges(view);
  draw(
    byId("slates"),
    tabbed("Slate", labels, tab, (slateTab) => view.set({ slateTab }), content),
  );
  return true;
}

/** @param {RunView} view @returns {boolean} whether the card is shown */
function drawDebugger(view) {
  const typing = view.drafts.unsaved.some(({ subject }) => subject.kind === "prompt");
  const card = byId("debugger");
  card.hidden = (Boolean(view.ending) || view.run.trigger === "replay") && !typing;
  if (card.hidden) return false;
  const labels = { next: "Next prompt", breakpoints: withCount("Breakpoints", view.run.breakpoints.length) };
  const usual = (view.pause && view.pause.reason !== "input") || view.run.stepping || typing ? "next" : "breakpoints";
  const tab = chosenTab(labels, view.debuggerTab) ?? usual;
  const content = tab === "next" ? drawNextPrompt(view) : drawBreakpoints(view);
  draw(
    card,
    tabbed("Debugger", labels, tab, (debuggerTab) => view.set({ debuggerTab }), content),
  );
  return true;
}
