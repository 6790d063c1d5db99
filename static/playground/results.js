/** A column's figures and samples. */

/** @import { Rate, Sample } from "./api.js" */
/** @import { Child } from "../studio/dom.js" */
/** @import { PlaygroundView } from "./view.js" */

import { button, userText } from "../runs/draw/components.js";
import { joinWithDots, pluralize } from "../runs/draw/labels.js";
import { h } from "../studio/dom.js";
import { duration, usd } from "../studio/format.js";
import { continueFrom } from "./commands.js";

const OUTDATED = { column: "edited since it was drawn", inputs: "the inputs have changed" };

/** @param {string} kind @param {string} label */
export const badge = (kind, label) => h("span", { class: `badge ${kind}` }, label);

/** @param {boolean | null} passed */
export const verdictBadge = (passed) =>
  passed !== null && (passed ? badge("completed", "Passed") : badge("warned", "Pruned"));

/** One line until it is opened, since most reasons go on to quote the output. @param {string} reason */
export const drawReason = (reason) =>
  h(
    "details",
    { class: "reason muted small" },
    h("summary", { title: reason }, userText(reason[0].toUpperCase() + reason.slice(1))),
  );

/** Over all of its inputs. @param {PlaygroundView} view @param {number} number */
export function drawFigures(view, number) {
  const results = view.results(number);
  if (!results) return h("div", { class: "figures muted small" }, "No samples yet.");
  const samples = results.inputs.flatMap((each) => each.samples);
  const done = samples.filter(({ status }) => status === "done").length;
  const outdatedBy = view.outdatedBy(number);
  const { gate, scorer, errors, inputs, durationMs } = results;
  return h(
    "div",
    { class: "figures" },
    h(
      "dl",
      {},
      gate && rateFigure("Pass rate", gate),
      scorer && rateFigure("Score", scorer),
      figure("Cost each", durationMs === null ? "–" : usd(results.costPerSampleUsd)),
      figure("Time each", duration(durationMs)),
    ),
    h(
      "p",
      { class: "row muted small" },
      h(
        "span",
        { role: "status" },
        results.status === "running"
          ? badge("running", "Drawing")
          : joinWithDots(
              gate?.of ? `${gate.passed} of ${gate.of} passed` : pluralize(done, "sample"),
              inputs.length > 1 && pluralize(inputs.length, "input"),
              results.spentUsd > 0 && `${usd(results.spentUsd)} in all`,
            ),
      ),
      results.status === "running" && `${done} of ${samples.length}`,
      errors > 0 && badge("failed", pluralize(errors, "error")),
    ),
    outdatedBy && h("p", { class: "row muted small" }, badge("warned", "Outdated"), OUTDATED[outdatedBy]),
  );
}

/** @param {string} name @param {...Child} value */
const figure = (name, ...value) => h("div", { key: name }, h("dt", { class: "eyebrow" }, name), h("dd", {}, value));

/** @param {string} name @param {Rate} rate */
function rateFigure(name, { passed, of }) {
  const share = `${Math.round((100 * passed) / (of || 1))}%`;
  return figure(name, of ? share : "–", h("span", { class: "bar", style: { "--share": share } }));
}

/** A short output is no stop for the Tab key. @param {string} text */
const mayScroll = (text) => text.length > 120 || text.split("\n").length > 4;

/** Those on the input on show. @param {PlaygroundView} view @param {number} number */
export function drawSamples(view, number) {
  const samples = view.resultsOn(number)?.samples;
  if (samples) return samples.map((sample) => drawSample(view, number, sample));
  return view.results(number) && h("p", { class: "sample muted small" }, "Not drawn on this input yet.");
}

/** @param {PlaygroundView} view @param {number} number @param {Sample} sample */
function drawSample(view, number, sample) {
  const { status, output, error, note, reason, score, scoreReason, durationMs, costUsd } = sample;
  const text = output ?? (status === "running" && view.streams.textOf(sample.runId));
  const props = { class: "quiet small", "aria-disabled": view.isLeaving };
  return h(
    "article",
    { key: sample.number, class: "sample", "aria-label": `Sample ${sample.number}` },
    h(
      "div",
      { class: "row muted small" },
      h("b", {}, `${sample.number}`),
      status === "pending" && badge("queued", view.isRunning(number) ? "Waiting" : "Not drawn"),
      status === "running" && badge("running", "Writing"),
      status === "stopped" && badge("aborted", "Stopped"),
      error ? badge("failed", "Failed") : verdictBadge(sample.passed),
      score !== null && badge(score === 1 ? "completed" : "warned", `Score ${Number(score.toFixed(2))}`),
      status === "done" &&
        !error &&
        h("span", { class: "push" }, joinWithDots(costUsd !== null && usd(costUsd), duration(durationMs))),
    ),
    text && h("pre", { class: "output", dir: "auto", tabindex: mayScroll(text) ? 0 : null }, text),
    error && h("p", { class: "notice error small" }, userText(error)),
    note && note !== error && h("p", { class: "muted small" }, userText(note)),
    [...new Set([reason, score !== 1 && scoreReason])].map((words) => words && drawReason(words)),
    status === "done" && output !== null && button("Continue from here", () => continueFrom(view, sample), props),
  );
}
