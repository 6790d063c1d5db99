import { studioUrl } from "../../studio/urls.js";

/** @import { RunNode } from "../log/nodes.js" */
/** @import { RunView } from "./view.js" */

/** The address of a node's playground, if it has called a model. @param {RunView} view @param {RunNode | null | undefined} node */
export function playgroundAddress(view, node) {
  if (!node || node.activity || !node.attempts[0]?.callsModel || !view.can("fork")) return null;
  return studioUrl(`/runs/${view.run.id}/playground?at=${node.visit.seq}&node=${node.number}`);
}

/** @param {RunView} view */
export function tryVariants(view) {
  const address = playgroundAddress(view, view.node);
  if (address) location.assign(address);
}
