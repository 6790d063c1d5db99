/** The columns. Each has the same rows, which the grid lines up: its settings, its figures, then each sample. */

/** @import { Props } from "../studio/dom.js" */
/** @import { Key } from "./settings.js" */
/** @import { PlaygroundView } from "./view.js" */

import { button, notice, userText } from "../runs/draw/components.js";
import { withAdditions, wordDiff } from "../runs/draw/diff.js";
import { h } from "../studio/dom.js";
import { canSave, columnName, drawColumns, removeColumn, saveColumn, stopColumns } from "./commands.js";
import { drawFigures, drawSamples } from "./results.js";
import { asTyped, changedKeys, LABELS } from "./settings.js";
import { ORIGINAL } from "./view.js";

/** The heading, the instruction, the settings, the buttons and the figures. */
const FIXED_ROWS = 5;
/** @type {Key[]} */
const RARE_SETTINGS = ["reasoningEffort", "messageFormat", "params"];

/** Comparing long texts at every streamed token would drop frames.
 * @type {Map<number, {text: string, additions: import("../studio/dom.js").Child, diff: import("../studio/dom.js").Child}>} */
const comparisons = new Map();

/** @param {PlaygroundView} view */
export function drawBoard(view) {
  const { numbers } = view;
  const samples = Math.max(1, ...numbers.map((number) => view.resultsOn(number)?.samples.length ?? 0));
  return h(
    "div",
    { class: "board", style: { "--columns": `${numbers.length}`, "--rows": `${FIXED_ROWS + samples}` } },
    numbers.map((number) =>
      h(
        "section",
        {
          key: number,
          class: `card column ${view.outdatedBy(number) ? "outdated" : ""}`,
          "aria-labelledby": `name-${number}`,
          "data-column": number,
        },
        heading(view, number),
        instruction(view, number),
        settings(view, number),
        actions(view, number),
        drawFigures(view, number),
        drawSamples(view, number),
      ),
    ),
  );
}

/** @param {PlaygroundView} view @param {number} number */
function heading(view, number) {
  const saved = view.saved.get(number);
  const isSaved = saved && JSON.stringify(saved) === JSON.stringify(view.typed(number));
  const remove = { class: "quiet small push", "aria-label": `Remove ${columnName(number)}` };
  return h(
    "header",
    { class: "row" },
    h("h2", { id: `name-${number}` }, columnName(number)),
    number === ORIGINAL
      ? h("span", { class: "muted small" }, "as the node ran")
      : [
          !view.changes(number).length && h("span", { class: "muted small" }, "no changes yet"),
          isSaved && h("span", { class: "badge completed" }, "Saved"),
          button("Remove", () => removeColumn(view, number), remove),
        ],
  );
}

/** A textarea cannot mark words, so a copy of its text lies behind it and does. @param {PlaygroundView} view @param {number} number */
function instruction(view, number) {
  const [original, text] = [view.playground.original.systemPrompt ?? "", view.typed(number).systemPrompt];
  let compared = comparisons.get(number);
  if (compared?.text !== text) {
    compared = { text, additions: withAdditions(original, text), diff: wordDiff(original, text) };
    comparisons.set(number, compared);
  }
  return h(
    "div",
    { class: "instruction" },
    h(
      "div",
      { class: "marked" },
      h("div", { "aria-hidden": true, dir: "auto" }, compared.additions, "\n"),
      h("textarea", { ...control(view, number, "systemPrompt"), "aria-label": LABELS.systemPrompt, dir: "auto" }),
    ),
    text !== original &&
      h(
        "details",
        {},
        h("summary", { class: "muted small" }, "Compare with the original"),
        h("pre", { class: "diff", dir: "auto" }, compared.diff),
      ),
  );
}

/** @param {PlaygroundView} view @param {number} number @param {Key} key @returns {Props} */
const control = (view, number, key) => ({
  id: `${key}-${number}`,
  value: view.typed(number)[key],
  readonly: number === ORIGINAL,
  autocomplete: "off",
  spellcheck: "false",
  oninput: ({ currentTarget }) => view.type(number, key, currentTarget.value),
});

/** @param {PlaygroundView} view @param {number} number */
function settings(view, number) {
  const original = asTyped(view.playground.original);
  const changed = changedKeys(view.typed(number), view.playground.original);
  /** @param {Key} key @param {Props} [props] @param {string[]} [choices] */
  const setting = (key, props = {}, choices = undefined) => {
    const [id, isChanged] = [`${key}-${number}`, changed.includes(key)];
    const all = { ...control(view, number, key), "aria-describedby": isChanged ? `was-${id}` : null };
    const options = choices?.map((value) => h("option", { value }, value || "not set"));
    return h(
      "div",
      { key, class: `field small ${key} ${isChanged ? "changed" : ""}` },
      h("label", { for: id }, LABELS[key]),
      options && number !== ORIGINAL
        ? h("select", all, options)
        : h("input", { ...all, placeholder: "not set", ...props }),
      isChanged && h("span", { id: `was-${id}`, class: "was truncate" }, `was ${original[key] || "not set"}`),
    );
  };
  return h(
    "div",
    { class: "settings" },
    setting("model", { list: "models", placeholder: "default" }),
    setting("temperature", { inputmode: "decimal" }),
    setting("maxTokens", { inputmode: "numeric" }),
    view.showsAllSettings
      ? [
          setting("reasoningEffort", { list: "efforts" }),
          setting("messageFormat", {}, ["", "single", "chat"]),
          setting("params", number === ORIGINAL ? {} : { placeholder: 'JSON, such as {"seed": 1}' }),
        ]
      : RARE_SETTINGS.filter((key) => changed.includes(key)).map((key) =>
          h("p", { key, class: "was truncate" }, `${LABELS[key]}: ${view.typed(number)[key] || "not set"}`),
        ),
  );
}

/** @param {PlaygroundView} view @param {number} number */
function actions(view, number) {
  const props = { class: "small", "aria-disabled": view.busy.has(number) };
  const error = view.errors.get(number);
  const results = view.results(number);
  return h(
    "div",
    { class: "stack" },
    h(
      "div",
      { class: "row" },
      view.isRunning(number)
        ? button("Stop", () => stopColumns(view, [number]), { ...props, class: "small danger" })
        : button("Draw", () => drawColumns(view, [number]), { ...props, title: "Ctrl+Shift+Enter" }),
      canSave(view, number) && button("Save to ladder", () => saveColumn(view, number), { ...props, title: "Ctrl+S" }),
    ),
    error && h("p", { class: "notice error small", role: "alert" }, userText(error)),
    results?.status === "stopped" &&
      h("div", { class: "small" }, notice("warning", userText(results.stopReason ?? "Stopped."))),
  );
}
