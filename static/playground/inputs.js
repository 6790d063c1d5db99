/** The input on show, and the matrix of every input by every column. */

/** @import { Input, Rate } from "./api.js" */
/** @import { PlaygroundView } from "./view.js" */

import { button, codeBlock, userText } from "../runs/draw/components.js";
import { pluralize } from "../runs/draw/labels.js";
import { h } from "../studio/dom.js";
import { studioUrl } from "../studio/urls.js";
import { columnName } from "./commands.js";
import { openPicker } from "./picker.js";
import { badge, drawReason, verdictBadge } from "./results.js";
import { ORIGINAL } from "./view.js";

/** @param {Input} input */
export const nodeAddress = ({ runId, at, node }) => studioUrl(`/runs/${runId}?node=${at}.${node}`);

/** @param {PlaygroundView} view */
export function drawInput(view) {
  const { input, playground } = view;
  const fields = input.fields.map(({ name, text }) => [h("dt", {}, userText(name)), h("dd", {}, codeBlock(text))]);
  return h(
    "section",
    { class: "card input", "aria-label": "The input on show" },
    h(
      "div",
      { class: "stack" },
      h(
        "div",
        { class: "row" },
        h("h2", { class: "eyebrow" }, "The step's fields"),
        playground.inputs.length > 1 && h("a", { class: "small", href: nodeAddress(input) }, "Open this run"),
        button("Try other inputs", () => openPicker(view), { class: "small push" }),
      ),
      fields.length ? h("dl", { class: "facts small" }, fields) : h("p", { class: "muted" }, "It has no fields."),
    ),
    h(
      "div",
      { class: "stack" },
      h("div", { class: "row" }, h("h2", { class: "eyebrow" }, "What the node gave"), verdictBadge(input.passed)),
      input.output ? codeBlock(input.output) : !input.error && h("p", { class: "muted" }, "No output."),
      input.error && h("p", { class: "notice error small" }, userText(input.error)),
      input.reason && drawReason(input.reason),
    ),
  );
}

/** @param {PlaygroundView} view */
export function drawMatrix(view) {
  const { numbers, playground } = view;
  if (playground.inputs.length < 2) return null;
  const shown = view.input;
  /** @param {Input} input */
  const row = (input) =>
    h(
      "tr",
      { key: input.runId, class: input === shown ? "shown" : "", onclick: () => view.showInput(input.runId) },
      h(
        "th",
        { scope: "row" },
        h(
          "label",
          { class: "check" },
          h("input", { type: "radio", name: "input", checked: input === shown }),
          h("span", { class: "truncate", dir: "auto" }, input.title || input.runId),
        ),
      ),
      numbers.map((number) => cell(view, number, input.runId)),
    );
  /** @param {number} number */
  const heading = (number) => {
    const worse = playground.inputs.filter(({ runId }) => isWorse(view, number, runId)).length;
    return h(
      "th",
      { key: number, scope: "col" },
      columnName(number),
      view.outdatedBy(number) && " (outdated)",
      worse > 0 && [" ", badge("failed", `worse on ${worse}`)],
    );
  };
  return h(
    "section",
    { class: "card matrix table-scroll", "aria-label": "Inputs by columns" },
    h(
      "table",
      { class: "table small" },
      h(
        "thead",
        {},
        h("tr", {}, h("th", { scope: "col" }, pluralize(playground.inputs.length, "input")), numbers.map(heading)),
      ),
      h("tbody", {}, playground.inputs.map(row)),
    ),
  );
}

/** @param {PlaygroundView} view @param {number} number @param {string} runId */
function cell(view, number, runId) {
  const results = view.resultsOn(number, runId);
  if (!results) return h("td", { key: number, class: "muted" }, "–");
  const { gate, scorer, errors, samples } = results;
  const worse = isWorse(view, number, runId);
  const parts = [
    gate?.of && `${gate.passed}/${gate.of} passed`,
    scorer?.of && `${scorer.passed}/${scorer.of} scored 1`,
    errors && pluralize(errors, "error"),
  ];
  const done = samples.filter(({ status }) => status === "done").length;
  return h(
    "td",
    { key: number, class: worse ? "worse" : "" },
    parts.filter(Boolean).join(" · ") || `${done}/${samples.length} drawn`,
    worse && h("b", {}, " ▼ worse"),
  );
}

/** By the gate or by the scorer, once both columns have finished that input.
 * @param {PlaygroundView} view @param {number} number @param {string} runId */
function isWorse(view, number, runId) {
  const [own, original] = [number, ORIGINAL].map((each) => view.resultsOn(each, runId));
  if (!own || !original) return false;
  if ([...own.samples, ...original.samples].some(({ status }) => status !== "done")) return false;
  return isLower(own.gate, original.gate) || isLower(own.scorer, original.scorer);
}

/** @param {Rate | null} a @param {Rate | null} b */
const isLower = (a, b) => Boolean(a && b && a.passed * b.of < b.passed * a.of);
