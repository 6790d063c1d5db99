/** @import { Visit } from "../log/instances.js" */
/** @import { Knob, Ladder } from "../log/ladder.js" */
/** @import { ForkPreview } from "../page/api.js" */
/** @import { RunView } from "../page/view.js" */

import { api } from "../../studio/api.js";
import { h } from "../../studio/dom.js";
import { usd } from "../../studio/format.js";
import { field, link, notice, select, spinner, userText } from "../draw/components.js";
import { joinWithDots, pluralize, visitLabel } from "../draw/labels.js";
import { open } from "../page/commands.js";
import { Resource } from "../page/resource.js";
import { openDialog } from "./dialog.js";
import { drawModelsInUse, ForkSettings } from "./fork-settings.js";
import { VersionChoice } from "./versions.js";

const TYPING_MS = 200;

/** @param {RunView} view @param {Visit} [from] */
export function openFork(view, from = view.node?.visit ?? view.log.visits.at(-1)) {
  const { log, path } = view;
  const setup = log.top?.setup.last;
  if (!from || !setup?.ladder || !view.can("fork")) return;
  const ownLadder = setup.ladder;
  let at = (from.group ?? from).seq;
  const settings = new ForkSettings(view.redraw);
  /** The last preview that was not refused, so that a box with a mistake in it stays. @type {ForkPreview | null} */
  let preview = null;
  /** @type {Record<string, number>} */
  const knobs = {};
  const version = new VersionChoice(view);
  /** @type {Resource<ForkPreview>} */
  const forkPreview = new Resource(view.redraw);
  /** @type {[string, string][]} */
  const starts = log.visits
    .filter((visit) => !visit.group)
    .map((visit) => [`${visit.seq}`, joinWithDots(visit.title, visitLabel(visit))]);
  const stepField = field(
    "Start again from",
    select(starts, `${at}`, (seq) => change(() => (at = Number(seq)))),
  );

  /** @param {() => unknown} apply */
  function change(apply) {
    apply();
    view.redraw();
  }

  const body = () => ({
    at,
    ladder: version.ladderId || undefined,
    ...settings.changes,
    knobs: Object.keys(knobs).length ? knobs : undefined,
  });
  const submit = async () => open(await api("POST", `${path}/fork`, body()));

  openDialog(
    view,
    { title: "Fork this run", action: "Create fork", submit, ready: () => forkPreview.value !== null },
    () => {
      forkPreview.load(
        JSON.stringify(body()),
        () => api("POST", `${path}/fork/preview`, body()),
        preview ? TYPING_MS : 0,
      );
      preview = forkPreview.value ?? preview;
      const knobValues = { ...(preview ?? setup).knobs, ...knobs };
      const ladder = version.ladder ?? ownLadder;
      const { defaults = {} } = ladder;
      return [
        stepField,
        h("div", { role: "status" }, drawForkPreview(forkPreview, ladder)),
        h(
          "div",
          { class: "columns" },
          settings.drawModel(preview, defaults),
          version.draw(setup.version),
          Object.entries(ladder.knobs).map(([key, knob]) =>
            knobField(key, knob, knobValues[key], (value) => change(() => (knobs[key] = value))),
          ),
        ),
        forkPreview.value && drawModelsInUse(forkPreview.value),
        preview && settings.drawMore(preview, defaults),
        h(
          "p",
          { class: "help" },
          "The fork starts paused, so you can edit before anything is sent. This run does not change.",
        ),
      ];
    },
  );
}

/** @param {Resource<ForkPreview>} forkPreview @param {Ladder} ladder */
function drawForkPreview(forkPreview, ladder) {
  const { value, error, loading } = forkPreview;
  if (error)
    return notice(
      "error",
      `${error} `,
      link("Try again", () => forkPreview.retry()),
    );
  if (!value || loading) return notice("info", spinner("Working out what the fork reuses and costs…"));
  const { inheritedCalls, worstCaseUsd, problem } = value;
  if (problem) return notice("warning", h("strong", {}, "The fork would stop at this step. "), userText(problem));
  let cost = "The next step's model is unpriced, so its cost is unknown.";
  if (worstCaseUsd !== null)
    cost = worstCaseUsd ? `The next step costs at most ${usd(worstCaseUsd)}.` : "The next step is free.";
  const step = ladder.steps.find(({ id }) => id === value.stepId);
  if (worstCaseUsd && step && [step, ...step.steps].some(({ output }) => output?.retries))
    cost += " A reply that needs repair costs one more call.";
  if (!inheritedCalls) return notice("info", h("strong", {}, "No earlier call to reuse. "), cost);
  return notice("info", h("strong", {}, `Reuses ${pluralize(inheritedCalls, "call")}`), ` at no cost. ${cost}`);
}

/** @param {string} key @param {Knob} knob @param {number | undefined} value @param {(value: number) => void} set */
function knobField(key, knob, value, set) {
  const { input, steps, min, max } = knob;
  const control =
    input === "slider"
      ? select(
          steps.map((step) => [`${step.value}`, `${step.title} (${step.value})`]),
          `${value ?? steps[0].value}`,
          (chosen) => set(Number(chosen)),
        )
      : h("input", {
          type: "number",
          min,
          max,
          step: knob.type === "generic" ? "any" : 1,
          value: `${value ?? knob.default ?? min}`,
          required: true,
          oninput: ({ currentTarget }) => currentTarget.validity.valid && set(currentTarget.valueAsNumber),
        });
  return field(knob.name ?? key, control);
}
