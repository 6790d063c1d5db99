/** @import { PauseReason } from "../log/events.js" */
/** @import { RunView } from "../page/view.js" */

import { caveat } from "../../studio/format.js";
import { bidiIsolate } from "../draw/labels.js";
import { CEILINGS } from "../log/fold.js";

/** @type {Record<PauseReason, string>} */
const REASONS = {
  breakpoint: "breakpoint",
  step: "stepping",
  requested: "on request",
  spend: "spend passed your threshold",
  trouble: "trouble",
  fork: "new fork",
  recovered: "its process stopped",
  blocked: "blocked by a setting",
  input: "waiting for a person",
};

/** What the run is doing now, whatever moment is shown. @param {RunView} view @returns {{className: string, text: string}} */
export function status({ run, log, ending, pause, loaded, connection }) {
  const problems = loaded ? caveat(log.warningCount, log.failedCalls.length) : caveat(run.warnings, run.failedCalls);
  const { status: outcome, ceiling } = loaded && ending ? ending : run;
  if (outcome === "completed" && !ceiling && problems) return { className: "warned", text: `Completed ${problems}` };
  if (!loaded) return { className: run.status, text: run.status[0].toUpperCase() + run.status.slice(1) };
  if (ending?.ceiling) {
    return {
      className: ending.status === "failed" ? "failed" : "aborted",
      text: `Stopped at the ${CEILINGS[ending.ceiling]}`,
    };
  }
  if (ending?.divergence) return { className: "failed", text: "Diverged" };
  if (ending) return { className: ending.status, text: ending.status[0].toUpperCase() + ending.status.slice(1) };
  if (pause) {
    const { row } = pause.instance;
    const step = bidiIsolate(row.step(pause.stepId)?.name ?? pause.stepId);
    const loop = pause.instance.loopsAt(log.lastSeq) > 1 ? `, loop ${pause.loopIndex + 1}` : "";
    const depth = pause.instance.depth ? `, depth ${pause.instance.depth}` : "";
    const text = `Paused ${pause.within ? "at" : "before"} ${step}${loop}${depth} · ${REASONS[pause.reason]}`;
    return { className: "paused", text };
  }
  if (connection !== "open") return { className: "queued", text: "Running (last known status)" };
  if (run.onHold) return { className: "queued", text: "On hold" };
  if (run.abortRequested) return { className: "running", text: "Aborting" };
  // The run object is read again only in a lull, so later events are what show that a runner has taken it.
  if (run.waiting && run.lastSeq >= log.lastSeq) return { className: "queued", text: "Waiting for a free runner" };
  if (log.pause.last && run.lastSeq >= log.lastSeq) return { className: "running", text: "Resuming" };
  const visit = log.visits.at(-1);
  if (!visit) return { className: "queued", text: "Queued" };
  const step = bidiIsolate((visit.group ?? visit).title);
  if (run.pauseRequested) return { className: "running", text: `Pausing when ${step} ends` };
  return { className: "running", text: `Running ${step}` };
}
