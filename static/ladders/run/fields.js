// The parts of the run form that depend on the ladder.

/** @import { Knob, Ladder } from "../../runs/log/ladder.js" */
/** @import { Markup, Props } from "../../studio/dom.js" */

import { createElement, h } from "../../studio/dom.js";

const BUILT_IN_INPUTS = ["context", "conversation", "systemTime", "localTime", "timezone"];
const SOURCE_KEYS = ["from", "fallback", "fromFallback"];

/** @param {Ladder} ladder */
export function everyStep(ladder) {
  return ladder.steps.flatMap((step) => [step, ...step.steps]);
}

/** @param {Ladder} ladder */
export function knobFields(ladder) {
  return Object.entries(ladder.knobs).map(([key, knob], index) => {
    const attributes = { id: `knob-${index}`, name: `knobs.${key}` };
    return knob.input === "slider" ? slider(key, knob, attributes) : numberBox(key, knob, attributes);
  });
}

/**
 * A box for each `input.KEY` that the ladder reads and that the studio does not fill in by itself.
 * @param {Ladder} ladder
 */
export function inputFields(ladder) {
  const keys = [...new Set(inputKeys(ladder.steps))].filter((key) => !BUILT_IN_INPUTS.includes(key));
  return keys.map((key, index) =>
    field(
      key,
      h("textarea", {
        id: `input-${index}`,
        name: `inputs.${key}`,
        rows: 1,
        dir: "auto",
        placeholder: `What the ladder reads as input.${key}`,
      }),
    ),
  );
}

/** The steps that call a model, each with the one that it or its group names. @param {Ladder} ladder */
export function modelSteps(ladder) {
  return ladder.steps
    .flatMap((top) => [top, ...top.steps].map((step) => ({ ...step, model: step.model ?? top.model })))
    .filter((step) => !["group", "code", "tool", "ask"].includes(step.type));
}

/** @param {Ladder} ladder */
export function overrideFields(ladder) {
  const shared = { list: "models", maxlength: 200, spellcheck: "false" };
  return modelSteps(ladder).map(({ id, name, model }, index) => {
    const placeholder = model ?? "the run’s model";
    return field(name, h("input", { id: `override-${index}`, name: `overrides.${id}`, placeholder, ...shared }));
  });
}

/**
 * @param {unknown} part
 * @returns {string[]}
 */
function inputKeys(part) {
  if (typeof part !== "object" || part === null) return [];
  return Object.entries(part).flatMap(([key, value]) =>
    typeof value === "string" && SOURCE_KEYS.includes(key) && value.startsWith("input.")
      ? [value.slice("input.".length)]
      : inputKeys(value),
  );
}

/**
 * @param {string} label
 * @param {Markup} control
 * @param {Markup} [note]
 */
function field(label, control, note) {
  const caption = h("label", { for: control.props.id, class: "truncate", dir: "auto" }, label);
  return createElement(h("div", { class: "field" }, h("div", { class: "caption" }, caption, note), control));
}

/**
 * @param {string} key
 * @param {Knob} knob
 * @param {Props} attributes
 */
function numberBox(key, { name, type, min, max, default: preset }, attributes) {
  const isInteger = type !== "generic" && [min, preset ?? 0].every(Number.isInteger);
  const box = h("input", {
    ...attributes,
    type: "number",
    min,
    max,
    step: isInteger ? 1 : "any",
    value: preset ?? min,
  });
  return field(name ?? key, box, h("span", { class: "help" }, `${min} to ${max}`));
}

/**
 * Its value is the index of a position, since the positions' own values need not be evenly spaced.
 * @param {string} key
 * @param {Knob} knob
 * @param {Props} attributes
 */
function slider(key, { name, steps }, attributes) {
  const preset = steps.findIndex((step) => step.default);
  const reading = h("span", { class: "help truncate", dir: "auto", "aria-hidden": true });
  const range = h("input", { ...attributes, type: "range", max: steps.length - 1, value: Math.max(0, preset) });
  const element = field(name ?? key, range, reading);
  const input = /** @type {HTMLInputElement} */ (element.querySelector("input"));
  const showValue = () => {
    const { title, value } = steps[input.valueAsNumber];
    input.ariaValueText = `${title} (${value})`;
    element.querySelector(".help")?.replaceChildren(input.ariaValueText);
  };
  input.addEventListener("input", showValue);
  showValue();
  return element;
}
