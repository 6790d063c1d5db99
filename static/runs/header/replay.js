/** How a replay compares with the run that it repeats. */

/** @import { Child } from "../../studio/dom.js" */
/** @import { Divergence } from "../log/events.js" */
/** @import { RunView } from "../page/view.js" */

import { api } from "../../studio/api.js";
import { h } from "../../studio/dom.js";
import { studioUrl } from "../../studio/urls.js";
import { button, codeBlock, explained, link, notice, userText } from "../draw/components.js";
import { wordDiff } from "../draw/diff.js";
import { pluralize } from "../draw/labels.js";
import { CEILINGS } from "../log/fold.js";
import { replayLive } from "../page/commands.js";

/** @param {RunView} view */
export function drawReplay(view) {
  const { run, log, ending } = view;
  if (!ending) return null;
  if (ending.divergence) return divergence(view, ending.divergence);
  if (run.trigger !== "replay") return null;
  const original = view.can("openParent")
    ? view.original.load(`${run.parent}`, () => api("GET", `/api/runs/${run.parent}`))
    : null;
  if (original?.loading) return null;

  const reused = log.attempts.filter((attempt) => attempt.callsModel && attempt.replyAt(log.lastSeq)?.reused).length;
  const made = log.attempts.filter((attempt) => !attempt.isRetry && attempt.callsModel).length - reused;
  const calls = `${pluralize(reused, "call")} reused a recorded reply.`;
  const sent = run.live && `${made ? pluralize(made, "call") : "No call"} went to the model. `;
  const recorded = original?.value;
  if (!recorded) return notice("info", sent, `${calls} The original run is not available to compare with.`);
  if (outcome(recorded) !== outcome(ending)) {
    const difference = `The original run ${outcome(recorded)}, but this replay ${outcome(ending)}. `;
    return notice("warning", h("strong", {}, difference), sent, calls);
  }
  const level = ending.status === "completed" && !ending.ceiling ? "success" : "info";
  if (recorded.output === ending.output)
    return notice(level, h("strong", {}, sent || "Every prompt matched the recording. "), calls);
  return notice("info", h("strong", {}, sent), `${calls} The answer differs from the original run's.`);
}

/** @param {{status: string, ceiling: string | null}} ended */
function outcome({ status, ceiling }) {
  if (ceiling) return `stopped at the ${CEILINGS[/** @type {keyof typeof CEILINGS} */ (ceiling)]}`;
  return status === "aborted" ? "was aborted" : status;
}

/** @param {Divergence} difference */
function lead({ kind, recorded }) {
  if (kind === "unused") return "The first recorded call that this replay did not make is ";
  if (kind === "answer") return "The answer differs. It now comes from ";
  return recorded === null ? "The first call that was not recorded is " : "The first prompt that differs is ";
}

/** @type {Child} */
let diff = null;

/** @param {RunView} view @param {Divergence} difference */
function divergence(view, difference) {
  const { kind = "prompt", stepId, nodeNumber, recorded, actual } = difference;
  const visit = view.log.visits.findLast(({ step }) => step.id === stepId);
  const node = kind !== "unused" && visit?.byNumber.get(nodeNumber);
  const place = `${visit?.title ?? stepId}, node ${nodeNumber}`;
  diff ??= codeBlock(wordDiff(recorded ?? "", actual), { class: "diff" });
  return h(
    "div",
    { class: "notice warning stack" },
    h(
      "p",
      {},
      h("strong", {}, lead(difference)),
      node ? link(place, () => view.select(node)) : userText(place),
      view.can("openParent") && [
        ", compared with the ",
        h("a", { href: studioUrl(`/runs/${view.run.parent}`) }, "original run"),
      ],
      ".",
    ),
    diff,
    view.can("openParent") &&
      h(
        "div",
        { class: "row" },
        button("Replay live", () => replayLive(view), { class: "small", ...explained(view, "replayLive") }),
        h("span", { class: "small" }, "Goes past this point, calling the model only where a prompt has changed."),
      ),
  );
}
