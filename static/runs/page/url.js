/** The URL holds the selected node, the moment and the open tab: `?node=12.3&at=40&view=waterfall`. */

/** @import { RunView } from "./view.js" */

/** Browsers refuse a history that changes on every frame of a drag. */
const DEBOUNCE_MS = 120;

let timer = 0;
let wanted = location.href;

/** @param {RunView} view */
export function readUrl(view) {
  const query = new URLSearchParams(location.search);
  const at = Number.parseInt(query.get("at") ?? "", 10);
  view.set({ nodeKey: query.get("node") ?? "", at: at > 0 ? at : null, overviewTab: query.get("view") ?? "timeline" });
}

/** @param {RunView} view */
export function writeUrl({ nodeKey, at, overviewTab }) {
  const url = new URL(location.href);
  const values = { node: nodeKey, at, view: overviewTab === "timeline" ? "" : overviewTab };
  for (const [name, value] of Object.entries(values)) {
    if (value) url.searchParams.set(name, `${value}`);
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
