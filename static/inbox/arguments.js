/** A tool call's arguments, for a person to read. */

/** @import { Child } from "../studio/dom.js" */

import { h } from "../studio/dom.js";

/** @param {unknown} value @returns {value is Record<string, unknown>} */
export const isObject = (value) => typeof value === "object" && value !== null && !Array.isArray(value);

/** The `code` argument, if there is one. @param {unknown} values */
export const codeIn = (values) => (isObject(values) && typeof values.code === "string" ? values.code : undefined);

/** Code and texts of several lines are shown as they are, and any other value as JSON.
 * @param {unknown} values @param {(text: string, name: string) => Child} [shorten] */
export function drawArguments(values, shorten = (text) => text) {
  /** @param {string} text @param {string} name */
  const block = (text, name) => h("pre", { class: "code", dir: "ltr", tabindex: 0 }, shorten(text, name));
  if (!isObject(values)) return block(typeof values === "string" ? values : JSON.stringify(values ?? null), "");
  const code = codeIn(values);
  const rows = Object.entries(values)
    .filter(([name]) => name !== "code" || code === undefined)
    .flatMap(flattened)
    .map(([name, value]) => [h("dt", {}, name), h("dd", {}, shorten(asText(value), name))]);
  return [
    code !== undefined && block(code, "code"),
    rows.length > 0 && h("dl", { class: "code arguments", dir: "ltr", tabindex: 0 }, rows),
    !Object.keys(values).length && h("p", { class: "muted small" }, "No arguments."),
  ];
}

/** An object's keys get a row each, as in `write.path`. @param {[string, unknown]} entry @returns {[string, unknown][]} */
function flattened([name, value]) {
  const inner = isObject(value) ? Object.entries(value) : [];
  return inner.length ? inner.map(([key, each]) => [`${name}.${key}`, each]) : [[name, value]];
}

/** @param {unknown} value */
function asText(value) {
  if (typeof value === "string" && value.includes("\n")) return value;
  const line = JSON.stringify(value);
  return line.length > 60 ? JSON.stringify(value, null, 2) : line;
}
