/** @import { PauseReason } from "../log/events.js" */
/** @import { RunView } from "../page/view.js" */

import { isolated } from "../draw/words.js";
import { CEILINGS } from "../log/fold.js";

/** @type {Record<PauseReason, string>} */
const REASONS = {
  breakpoint: "breakpoint",
  step: "stepping",
  requested: "on request",
  spend: "spend passed your mark",
  trouble: "trouble",
  fork: "new fork",
  recovered: "its process stopped",
};

/** What the run is doing now, whatever moment is on show. @param {RunView} view @returns {{look: string, text: string}} */
export function status({ run, log, ending, pause, loaded, connection }) {
  if (!loaded) return { look: run.status, text: run.status[0].toUpperCase() + run.status.slice(1) };
  if (ending?.ceiling) {
    return {
      look: ending.status === "failed" ? "failed" : "aborted",
      text: `Stopped at the ${CEILINGS[ending.ceiling]}`,
    };
  }
  if (ending?.divergence) return { look: "failed", text: "Diverged" };
  if (ending) return { look: ending.status, text: ending.status[0].toUpperCase() + ending.status.slice(1) };
  if (pause) {
    const { row } = pause.instance;
    const step = isolated(row.step(pause.stepId)?.name ?? pause.stepId);
    const loop = pause.instance.setup.last.maxLoops > 1 ? `, loop ${pause.loopIndex + 1}` : "";
    const depth = pause.instance.depth ? `, depth ${pause.instance.depth}` : "";
    const text = `Paused ${pause.within ? "at" : "before"} ${step}${loop}${depth} · ${REASONS[pause.reason]}`;
    return { look: "paused", text };
  }
  if (connection !== "open") return { look: "queued", text: "Running when last heard from" };
  if (run.onHold) return { look: "queued", text: "On hold" };
  if (run.abortRequested) return { look: "running", text: "Aborting" };
  if (run.waiting) return { look: "queued", text: "Waiting for a free runner" };
  if (log.pause.last) return { look: "running", text: "Resuming" };
  const visit = log.visits.at(-1);
  if (!visit) return { look: "queued", text: "Queued" };
  const step = isolated((visit.group ?? visit).title);
  if (run.pauseRequested) return { look: "running", text: `Pausing when ${step} ends` };
  return { look: "running", text: `Running ${step}` };
}
