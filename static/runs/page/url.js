/** The URL holds the selected node, the moment, the slate file and each card's tab: `?node=12.3&at=40&view=waterfall`. */

/** @import { RunView } from "./view.js" */

/** Browsers refuse a history that changes on every frame of a drag. */
const DEBOUNCE_MS = 120;

/** Each parameter's property of the view. An empty one is left out. */
const PARAMETERS = /** @type {const} */ ({
  node: "nodeKey",
  view: "overviewTab",
  panel: "inspectorTab",
  slate: "slateTab",
  debugger: "debuggerTab",
  file: "fileKey",
  metatag: "metatag",
});

let timer = 0;
let wanted = location.href;
let linkedStep = new URLSearchParams(location.search).get("step");

/** @param {RunView} view */
export function readUrl(view) {
  const query = new URLSearchParams(location.search);
  for (const [name, property] of Object.entries(PARAMETERS)) view[property] = query.get(name) ?? "";
  const at = Number.parseInt(query.get("at") ?? "", 10);
  view.set({ at: at > 0 ? at : null });
}

/**
 * A link that knows only a step's id has `?step=draft`. That shows the nodes of its last visit, a pruned one selected.
 * @param {RunView} view whose log has loaded
 */
export function openLinkedStep(view) {
  const { log } = view;
  const visit = linkedStep && log.visits.findLast((each) => each.instance === log.top && each.step.id === linkedStep);
  linkedStep = null;
  const node = visit && (visit.nodes.find((each) => each.stateAt(log.lastSeq) === "pruned") ?? visit.nodes[0]);
  if (!node) return;
  view.inspectorTab = node.visit.nodes.length > 1 ? "step" : "node";
  view.select(node);
}

/** @param {RunView} view */
export function writeUrl(view) {
  const url = new URL(location.href);
  url.searchParams.delete("step");
  const values = Object.entries(PARAMETERS).map(([name, property]) => [name, view[property]]);
  for (const [name, value] of [...values, ["at", `${view.at ?? ""}`]]) {
    if (value) url.searchParams.set(name, value);
    else url.searchParams.delete(name);
  }
  if (url.href === wanted) return;
  wanted = url.href;
  clearTimeout(timer);
  timer = setTimeout(() => history.replaceState(null, "", wanted), DEBOUNCE_MS);
}

/** Leaves a step in the history, so that Back returns from a followed link. */
export function pushHistoryEntry() {
  history.replaceState(null, "", wanted);
  history.pushState(null, "", wanted);
}
