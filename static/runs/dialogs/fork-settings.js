/** @import { Props } from "../../studio/dom.js" */
/** @import { ModelSettings } from "../log/ladder.js" */
/** @import { ForkPreview } from "../page/api.js" */

import { h } from "../../studio/dom.js";
import { field, userText } from "../draw/components.js";

const LIST = new Intl.ListFormat("en-GB");
const NAMES_SHOWN = 3;

/** A fork's changes to models and limits. An empty box changes nothing, and shows what applies. */
export class ForkSettings {
  /** @type {{model?: string, temperature?: number, maxTokens?: number, budget?: {maxSpend: number}}} */
  #run = {};
  /** @type {Map<string, {model: string}>} */
  #overrides = new Map();
  #redraw;

  /** @param {() => void} redraw */
  constructor(redraw) {
    this.#redraw = redraw;
  }

  /** Their part of the request. */
  get changes() {
    return { ...this.#run, overrides: Object.fromEntries(this.#overrides) };
  }

  /** @param {ForkPreview | null} preview @param {ModelSettings} defaults The ladder's. */
  drawModel(preview, defaults) {
    const placeholder = (preview?.options.modelGiven === false && defaults.model) || preview?.options.model;
    return field(
      "Model",
      this.#modelBox({ placeholder }, (model) => (this.#run.model = model)),
    );
  }

  /** @param {ForkPreview} preview @param {ModelSettings} defaults */
  drawMore({ steps, options, maxSpend }, defaults) {
    const temperature = options.temperature ?? defaults.temperature ?? null;
    const maxTokens = options.maxTokens ?? defaults.maxTokens ?? null;
    const run = this.#run;
    const stepFields = steps.flatMap(({ stepId, name, model, override }) => {
      if (!override) return [];
      // An override is replaced whole, so its other settings are sent again.
      const set = (/** @type {string | undefined} */ typed) =>
        typed ? this.#overrides.set(stepId, { ...override, model: typed }) : this.#overrides.delete(stepId);
      const value = this.#overrides.get(stepId)?.model ?? "";
      const box = this.#modelBox({ placeholder: model, value }, set);
      return h("label", { key: stepId, class: "field" }, h("span", { class: "truncate" }, userText(name)), box);
    });
    return h(
      "details",
      { key: "more" },
      h("summary", {}, "Temperature, limits and each step's model"),
      h(
        "div",
        { class: "columns", style: { "--column-width": "7rem", "margin-block": "var(--space-3)" } },
        this.#numberField("Temperature", temperature, { max: 2 }, (value) => (run.temperature = value)),
        this.#numberField("Max tokens", maxTokens, { min: 1, step: 1 }, (value) => (run.maxTokens = value)),
        this.#numberField("Spend cap ($)", maxSpend, {}, (value) => {
          run.budget = value === undefined ? undefined : { maxSpend: value };
        }),
      ),
      (options.budget.maxSpend ?? 0) > maxSpend &&
        h("p", { class: "help" }, `The ladder or the studio keeps the spend cap at $${maxSpend}.`),
      stepFields.length > 0 &&
        h(
          "fieldset",
          { class: "field" },
          h("legend", { class: "eyebrow" }, "Model for each step"),
          h("div", { class: "columns" }, stepFields),
        ),
    );
  }

  /** @param {Props} props @param {(model: string | undefined) => unknown} set */
  #modelBox(props, set) {
    return h("input", {
      ...props,
      list: "models",
      spellcheck: "false",
      oninput: ({ currentTarget }) => {
        set(currentTarget.value.trim() || undefined);
        this.#redraw();
      },
    });
  }

  /** @param {string} label @param {number | null} current @param {Props} limits @param {(value: number | undefined) => unknown} set */
  #numberField(label, current, limits, set) {
    const box = h("input", {
      type: "number",
      min: 0,
      step: "any",
      ...limits,
      placeholder: `${current ?? "default"}`,
      oninput: ({ currentTarget: { validity, value } }) => {
        if (validity.valid) set(value ? Number(value) : undefined);
        this.#redraw();
      },
    });
    return field(label, box);
  }
}

/** Which model the remaining steps will use, in a sentence for each model. @param {ForkPreview} preview */
export function drawModelsInUse({ steps }) {
  const models = [...new Set(steps.map((step) => step.model))];
  const sentences = models.map((model) => {
    const names = steps.filter((step) => step.model === model).map((step) => step.name);
    const shown =
      names.length > NAMES_SHOWN + 1 ? [...names.slice(0, NAMES_SHOWN), `${names.length - NAMES_SHOWN} more`] : names;
    const who = models.length === 1 ? "Every remaining step" : userText(LIST.format(shown));
    return [who, " will use ", h("b", {}, userText(model)), ". "];
  });
  return h("p", { class: "small" }, sentences);
}
