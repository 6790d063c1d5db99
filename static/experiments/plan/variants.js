// The rows of variants.

/** @import { Knob, Ladder } from "../../runs/log/ladder.js" */
/** @import { Choice } from "./fields.js" */

import { h } from "../../studio/dom.js";
import {
  bound,
  button,
  field,
  grid,
  ladderChoices,
  modelField,
  namesOf,
  otherOptions,
  pageData,
  removeButton,
  rowOf,
  select,
  textBox,
} from "./fields.js";

/** @typedef {Record<"name" | "ladder" | "model" | "temperature" | "options", string> & {knobs: Record<string, string>}} Variant */

/** @param {string} id */
export const withoutVersion = (id) => id.replace(/@[a-z0-9-]+$/, "");

/** Newest first. @param {string} id @returns {Choice[]} */
export function versionChoices(id) {
  const ladder = withoutVersion(id);
  const latest = pageData.ladders.find((each) => each.id === ladder)?.version ?? 0;
  return Array.from({ length: latest }, (_, back) => [`${ladder}@v${latest - back}`, `v${latest - back}`]);
}

/** A variant with no name is named after what it sets. @param {Variant[]} variants @returns {Variant[]} */
export function namedVariants(variants) {
  const names = namesOf(variants, ({ ladder, model, temperature, knobs }, index) => {
    const numbers = Object.entries({ ...knobs, temperature }).map(([key, value]) => value && `${key}=${value}`);
    const parts = [ladder.match(/[^@/]*$/)?.[0], model.trim(), ...numbers];
    return parts.filter(Boolean).join(", ") || (index ? `variant ${index + 1}` : "baseline");
  });
  return variants.map((variant, index) => ({ ...variant, name: names[index] }));
}

/** @param {Variant[]} variants @param {string} planned the plan's ladder @param {(id: string) => Ladder | undefined} find */
export function variantRows(variants, planned, find) {
  const others = ladderChoices().filter(([id]) => id !== withoutVersion(planned));
  /** @type {Choice[]} */
  const ladders = [["", "As above"], ...versionChoices(planned), ...others];
  const rows = namedVariants(variants).map(({ name }, index) => {
    const [variant, title] = [variants[index], index ? `Variant ${index + 1}` : "Baseline"];
    const ladder = find(variant.ladder || planned);
    const placeholder = `${ladder?.defaults?.temperature ?? "default"}`;
    return rowOf(
      title,
      variants.length > 1 && removeButton(variants, index, title),
      grid(
        field("Name", textBox(variant, "name", { placeholder: name, maxlength: 200 })),
        field("Version", select(bound(variant, "ladder"), ladders)),
        modelField(variant, ladder?.defaults?.model),
        knobFields(variant.knobs, ladder),
        field("Temperature", textBox(variant, "temperature", { type: "number", min: 0, step: "any", placeholder })),
      ),
      otherOptions(variant),
    );
  });
  const add = () => variants.push({ ...structuredClone(variants[variants.length - 1]), name: "" });
  return [rows, h("div", {}, button("Add a variant", add, { disabled: variants.length >= pageData.maxVariants }))];
}

/** A knob that is set stays in sight when the ladder lacks it. @param {Record<string, string>} values @param {Ladder} [ladder] */
function knobFields(values, ladder) {
  const knobs = ladder?.knobs ?? {};
  const strays = Object.keys(values).filter((key) => values[key] && !(key in knobs));
  const help = ladder && "This ladder has no such knob. Clear it.";
  return [
    Object.entries(knobs).map(([key, knob]) => knobField(values, key, knob)),
    strays.map((key) => field(key, textBox(values, key), help)),
  ];
}

/** @param {Record<string, string>} values @param {string} key @param {Knob} knob */
function knobField(values, key, { name, input, steps, min, max, default: preset }) {
  if (input !== "slider") {
    const box = textBox(values, key, { type: "number", min, max, step: "any", placeholder: preset ?? min });
    return field(name ?? key, box, `${min} to ${max}`);
  }
  const usual = steps.find((step) => step.default) ?? steps[0];
  /** @type {Choice[]} */
  const positions = steps.map(({ title, value }) => [`${value}`, `${title} (${value})`]);
  return field(name ?? key, select(bound(values, key), [["", `Default: ${usual.title}`], ...positions]));
}
