/** What the buttons and the keys ask of the server. */

/** @import { RunNode } from "../log/nodes.js" */
/** @import { Breakpoint, Run, PauseSettings } from "./api.js" */
/** @import { RunView } from "./view.js" */

import { ApiError, api } from "../../studio/api.js";
import { confirmed, toast } from "../../studio/dialogs.js";
import { showError } from "../../studio/errors.js";
import { studioUrl } from "../../studio/urls.js";
import { askAboutUnsaved } from "../dialogs/unsaved.js";
import { sendEdits } from "./edits.js";

/** One command at a time; an error is shown. @param {RunView} view @param {() => Promise<unknown>} command */
export async function runCommand(view, command) {
  if (view.busy) return;
  view.set({ busy: true });
  await command().catch(report);
  view.set({ busy: false });
}

/** @param {unknown} error */
function report(error) {
  if (!(error instanceof ApiError)) throw error;
  showError(error);
}

/** @param {RunView} view @param {string} action @param {object} [body] */
const postAction = (view, action, body = {}) =>
  runCommand(view, async () => view.updateRun(await api("POST", `${view.path}/${action}`, body)));

/** @param {RunView} view @param {"resume" | "step"} action @param {{at?: string}} [body] */
export function continueRun(view, action, body) {
  if (!view.can(action) || !view.pause || view.busy) return;
  const go = () => {
    view.follow();
    postAction(view, action, body);
  };
  if (view.drafts.unsaved.length) askAboutUnsaved(view, action, go);
  else go();
}

/** @param {RunView} view */
export function pause(view) {
  if (view.can("pause") && !view.pause) postAction(view, "pause");
}

/** @param {RunView} view */
export async function abort(view) {
  if (await confirmed("Abort this run? It cannot be resumed, but you can fork it at any step.", "Abort run")) {
    await postAction(view, "abort");
  }
}

/** @param {RunView} view */
export async function remove(view) {
  if (!(await confirmed("Delete this run and its log permanently?", "Delete run"))) return;
  await runCommand(view, async () => {
    await api("DELETE", view.path);
    await leaveFor(studioUrl("/runs"));
  });
}

/** @param {RunView} view @param {Partial<Pick<Run, "shared" | "starred">>} change */
export const patchRun = (view, change) =>
  runCommand(view, async () => {
    view.updateRun(await api("PATCH", view.path, change));
    if (change.shared) toast("Shared. Anyone signed in who has this page's address can read, fork and replay the run.");
    if (change.shared === false) toast("No longer shared. Only the run's owner and operators can read it.");
  });

/** Does again what a free replay could not finish, this time with the model. @param {RunView} view */
export const replayLive = (view) =>
  runCommand(view, async () => {
    const { parent, currentLadder, version } = view.run;
    const [start] = view.log.events;
    const handoffs = start.type === "pipeline_start" && start.data.latestHandoffs ? "latest" : "recorded";
    const body = { ladder: `${currentLadder}@v${version}`, live: true, handoffs };
    await open(await api("POST", `/api/runs/${parent}/replay`, body));
  });

/** Never settles, so that the command stays busy and cannot be sent twice.
 * @param {string} address */
function leaveFor(address) {
  location.assign(address);
  return new Promise(() => {});
}

/** @param {Run} run */
export const open = (run) => leaveFor(studioUrl(`/runs/${run.id}`));

/** @param {RunView} view @param {RunNode} node @param {boolean} survives */
export const setVerdict = (view, node, survives) =>
  runCommand(view, () =>
    sendEdits(view, [{ kind: "verdict", stepId: node.visit.step.id, nodeNumber: node.number, survives }]),
  );

let lastSettingsRequest = Promise.resolve();

/** Each change starts from the response to the previous one, so that quick clicks all count.
 * @param {RunView} view @param {(stops: PauseSettings) => Partial<PauseSettings>} change */
export function changePauseSettings(view, change) {
  lastSettingsRequest = lastSettingsRequest
    .then(async () => {
      const { breakpoints, pauseAboveUsd, pauseOnTrouble } = await api("PUT", `${view.path}/breakpoints`, {
        breakpoints: view.run.breakpoints,
        ...change(view.run),
      });
      view.set({ run: { ...view.run, breakpoints, pauseAboveUsd, pauseOnTrouble } });
    })
    .catch(report);
}

/** @param {string} stepId @param {number} loopIndex @returns {(breakpoint: Breakpoint) => boolean} */
export const stopsAt = (stepId, loopIndex) => (breakpoint) =>
  !breakpoint.tools && breakpoint.stepId === stepId && (breakpoint.loopIndex ?? loopIndex) === loopIndex;

/** Clears what would stop the step in this loop, or else sets a breakpoint for every loop.
 * @param {RunView} view @param {string} stepId @param {number} loopIndex */
export function toggleBreakpoint(view, stepId, loopIndex) {
  if (!view.can("breakpoints")) return;
  changePauseSettings(view, ({ breakpoints }) => {
    const others = breakpoints.filter((breakpoint) => !stopsAt(stepId, loopIndex)(breakpoint));
    return { breakpoints: others.length < breakpoints.length ? others : [...others, { stepId }] };
  });
}
