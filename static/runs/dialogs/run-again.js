/** @import { Ladder } from "../log/ladder.js" */
/** @import { RunView } from "../page/view.js" */

import { api } from "../../studio/api.js";
import { h } from "../../studio/dom.js";
import { userText } from "../draw/components.js";
import { givenInputs } from "../log/instances.js";
import { open, runCommand } from "../page/commands.js";
import { openDialog } from "./dialog.js";
import { VersionChoice } from "./versions.js";

/** The same input and choices, with a fork's changes. If the ladder has a newer version, it asks which to run.
 * @param {RunView} view */
export const runAgain = (view) =>
  runCommand(view, async () => {
    // The ladder may have gone since the page was drawn, and another may have its name.
    view.updateRun(await api("GET", view.path));
    if (!view.check("runAgain")) return;
    const { currentLadder, version } = view.run;
    const own = `${currentLadder}@v${version}`;
    /** @type {{versions: {version: number}[]}} */
    const { versions } = await api("GET", `/api/ladders/${currentLadder}/versions`);
    if (versions.some((each) => each.version > (version ?? 0))) askForVersion(view, own);
    else await start(own, choices(view).kept);
  });

/** @param {string} ladder @param {object} body */
const start = async (ladder, body) => open(await api("POST", "/api/runs", { ...body, ladder }));

/** @param {RunView} view @param {string} own */
function askForVersion(view, own) {
  const version = new VersionChoice(view, { preferLatest: true });
  const submit = () => start(version.ladderId || own, choices(view, version.ladder).kept);
  openDialog(view, { title: "Run again", action: "Start run", submit, ready: () => version.ready }, () => {
    const field = version.draw(view.run.version);
    const { dropped } = choices(view, version.ladder);
    return [
      h("p", {}, `This run used v${view.run.version}, and the ladder has changed since.`),
      field,
      dropped.length > 0 &&
        h("p", { class: "help" }, "Left out, because this version lacks them: ", userText(dropped.join(", ")), "."),
    ];
  });
}

/** The run's choices, less those that name a step or a knob which `ladder` has lost.
 * @param {RunView} view @param {Ladder} [ladder] */
function choices({ log, run }, ladder = log.top?.setup.last.ladder ?? undefined) {
  const [first] = log.events;
  if (first.type !== "pipeline_start") throw new Error("A log begins with pipeline_start.");
  const { options } = (log.events.findLast((event) => event.type === "run_changed") ?? first).data;
  const steps = new Set(ladder?.steps.flatMap((step) => [step, ...step.steps]).map(({ id }) => id));
  /** @type {string[]} */
  const dropped = [];
  /** @param {boolean} remains @param {string} name */
  const keep = (remains, name) => remains || !dropped.push(name);
  // One that its own ladder never had is for a ladder that it hands off to.
  const hasStep = (/** @type {string} */ id) => steps.has(id) || !log.top?.row.step(id);
  const overrides = Object.entries(options?.overrides ?? {});
  const knobs = Object.entries(options?.knobs ?? {});
  const kept = {
    ...options,
    input: first.data.inputs.context,
    inputs: Object.fromEntries(givenInputs(first.data.inputs)),
    breakpoints: run.breakpoints.filter(({ stepId }) => keep(hasStep(stepId), `the breakpoint before ${stepId}`)),
    overrides: Object.fromEntries(overrides.filter(([id]) => keep(hasStep(id), `the settings of ${id}`))),
    knobs: Object.fromEntries(knobs.filter(([key]) => keep(key in (ladder?.knobs ?? {}), `the knob ${key}`))),
    pauseOnTrouble: run.pauseOnTrouble,
    pauseAboveUsd: run.pauseAboveUsd,
  };
  return { kept, dropped };
}
