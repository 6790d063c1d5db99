/** What went wrong without ending the run, and where. */

/** @import { Warning } from "../log/log.js" */
/** @import { RunView } from "../page/view.js" */

import { byId, h } from "../../studio/dom.js";
import { link, notice, userText } from "../draw/components.js";
import { formatNumber, joinWithDots, nodeTitle, pluralize, visitLabel } from "../draw/labels.js";

const MOST_OPEN = 3;
const MOST_LISTED = 50;
const ABOUT_FAILURES = new Set(["calls_failed", "items_failed"]);

/** @param {RunView} view */
export function drawWarnings(view) {
  return [warnings(view), unpriced(view)];
}

/** @param {RunView} view */
function warnings(view) {
  const { log, ending } = view;
  const reported = new Set(log.warnings.filter(({ code }) => ABOUT_FAILURES.has(code)).map(({ visit }) => visit));
  // Until the run has completed, a failed call may yet get a warning, or be the error that ends it.
  const failed = ending?.status === "completed" ? log.failedCalls.filter(({ visit }) => !reported.has(visit)) : [];
  const all = [...log.warnings, ...log.unreportedCuts.values(), ...failed].sort((a, b) => a.seq - b.seq);
  if (!all.length) return null;
  const counts = [
    log.warningCount && pluralize(log.warningCount, "warning"),
    failed.length && pluralize(failed.length, "failed call"),
  ];
  return h(
    "details",
    { key: "warnings", class: "notice warning", open: all.length <= MOST_OPEN },
    h("summary", {}, h("strong", {}, counts.filter(Boolean).join(" and "))),
    h(
      "ul",
      { tabindex: 0 },
      all.slice(0, MOST_LISTED).map((warning) => item(view, warning)),
      all.length > MOST_LISTED && h("li", {}, `${formatNumber(all.length - MOST_LISTED)} more are under Events.`),
    ),
  );
}

/** @param {RunView} view @param {Warning} warning */
function item(view, { code, message, visit, node }) {
  const failed = ABOUT_FAILURES.has(code)
    ? visit?.nodes.find((each) => each.status.last.state === "failed")
    : undefined;
  const target = node ?? failed ?? visit?.nodes[0];
  if (!target) return h("li", {}, userText(message));
  const show = () => {
    if (target.seq > view.seq) view.goTo(view.log.lastSeq);
    view.select(target);
  };
  const place = joinWithDots(nodeTitle(target), visitLabel(target.visit));
  return h("li", {}, userText(message), " ", link(`Show ${place}`, show));
}

/** A model with no price casts no doubt on the answer, so it is not among the warnings. @param {RunView} view */
function unpriced({ log }) {
  const note = log.notes.find(({ label }) => label === "unpriced");
  const { prices } = byId("notices").dataset;
  return (
    note && notice("warning", userText(note.message), prices && [" ", h("a", { href: prices }, "Set a price"), "."])
  );
}
