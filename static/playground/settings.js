/** A column's settings, as they are typed and as the API takes them. */

/** @import { Settings } from "./api.js" */

/** @typedef {keyof Settings} Key */
/** @typedef {Record<Key, string>} Typed */

/** @type {Record<Key, string>} */
export const LABELS = {
  systemPrompt: "Instruction",
  model: "Model",
  temperature: "Temperature",
  maxTokens: "Max tokens",
  reasoningEffort: "Reasoning effort",
  messageFormat: "Message format",
  params: "Parameters",
};
const KEYS = /** @type {Key[]} */ (Object.keys(LABELS));

export class InvalidSetting extends Error {}

/** @param {Settings} settings */
export const asTyped = (settings) =>
  /** @type {Typed} */ (Object.fromEntries(KEYS.map((key) => [key, textOf(settings[key])])));

/** The keys whose values differ, so that "0.50" is the same as "0.5". @param {Typed} typed @param {Settings} settings */
export const changedKeys = (typed, settings) =>
  KEYS.filter((key) => {
    const value = parse(key, typed[key]);
    return value === undefined || textOf(value) !== textOf(settings[key]);
  });

/** An empty box gives null, which unsets its key. @param {Typed} typed @param {Key[]} [keys] @returns {Settings} */
export function asSettings(typed, keys = KEYS) {
  const entries = keys.map((key) => {
    const value = parse(key, typed[key]);
    if (value !== undefined) return [key, value];
    const expected = key === "params" ? 'a JSON object, such as {"seed": 1}' : "a number";
    throw new InvalidSetting(`${LABELS[key]} must be ${expected}.`);
  });
  return Object.fromEntries(entries);
}

/** @param {unknown} value */
function textOf(value) {
  if (value === null || value === undefined) return "";
  if (typeof value !== "object") return `${value}`;
  return Object.keys(value).length ? JSON.stringify(value) : "";
}

/** Undefined if the text is no value of that key. @param {Key} key @param {string} text @returns {unknown} */
function parse(key, text) {
  if (key === "systemPrompt") return text;
  if (!text.trim()) return null;
  if (key === "temperature" || key === "maxTokens") return Number.isFinite(Number(text)) ? Number(text) : undefined;
  if (key !== "params") return text.trim();
  try {
    const value = JSON.parse(text);
    return value?.constructor === Object ? value : undefined;
  } catch {
    return undefined;
  }
}
