/** @import { JsonSchema, Ladder } from "../log/ladder.js" */
/** @import { RunView } from "../page/view.js" */

import { ApiError, api, send } from "../../studio/api.js";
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

/** The inputs are JSON already. Parsing them here would round long numbers and reorder numeric keys.
 * @param {string} ladder @param {{inputs: string}} request */
async function start(ladder, { inputs, ...rest }) {
  const body = `{"inputs":${inputs},${JSON.stringify({ ...rest, ladder }).slice(1)}`;
  const { response, json } = await send("POST", "/api/runs", { "Content-Type": "application/json" }, body);
  if (!response.ok) throw new ApiError(response.status, json);
  return open(json);
}

/** @param {RunView} view @param {string} own */
function askForVersion(view, own) {
  const version = new VersionChoice(view);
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

/** The run's choices, less those that name a step, a knob or an input which `ladder` has lost.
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
  const { modelGiven = true, providers: _, ...chosen } = options ?? {};
  const { inputs, history = [] } = first.data;
  const declared = ladder?.inputs;
  const given = givenInputs(inputs)
    .filter(([key, text]) => text || !defaultsToNull(first.data.program?.ladder.inputs?.[key]))
    .filter(([key]) => keep(!declared || key in declared || key === "conversation", `the input ${key}`))
    .map(([key, text]) => `${JSON.stringify(key)}:${asJson(text, declared?.[key])}`);
  const kept = {
    ...chosen,
    // The studio's default, if it were sent, would come before the ladder's `defaults`.
    model: modelGiven ? options?.model : undefined,
    ...(history.length
      ? { messages: [...history, { role: "user", content: inputs.context }] }
      : { input: inputs.context }),
    inputs: `{${given.join(",")}}`,
    breakpoints: run.breakpoints.filter(({ stepId, tools }) =>
      keep(hasStep(stepId), `the ${tools ? "tool breakpoint in" : "breakpoint before"} ${stepId}`),
    ),
    overrides: Object.fromEntries(overrides.filter(([id]) => keep(hasStep(id), `the settings of ${id}`))),
    knobs: Object.fromEntries(knobs.filter(([key]) => keep(key in (ladder?.knobs ?? {}), `the knob ${key}`))),
    pauseOnTrouble: run.pauseOnTrouble,
    pauseAboveUsd: run.pauseAboveUsd,
  };
  return { kept, dropped };
}

/** Such an input is logged as empty when it is left out. @param {JsonSchema} [schema] */
const defaultsToNull = (schema) => typeof schema === "object" && schema.default === null;

/** The log holds a string as it is, and any other value as its JSON. @param {string} text @param {JsonSchema} [schema] */
function asJson(text, schema) {
  try {
    if (!allowsText(schema, text) && typeof JSON.parse(text) !== "string") return text;
  } catch {
    // It was a string. If this version wants something else, the server says so.
  }
  return JSON.stringify(text);
}

/** @param {any} schema @param {string} text @returns {boolean} */
function allowsText(schema, text) {
  if (typeof schema !== "object") return true;
  if (schema.enum) return schema.enum.includes(text);
  if ("const" in schema) return schema.const === text;
  if (schema.type) return [schema.type].flat().includes("string");
  const allows = (/** @type {unknown} */ choice) => allowsText(choice, text);
  return (schema.anyOf ?? schema.oneOf)?.some(allows) ?? schema.allOf?.every(allows) ?? !schema.$ref;
}
