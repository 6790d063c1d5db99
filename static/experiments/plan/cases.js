// A dataset's first case, and what its columns are likely to be.

/** @import { Table } from "./fields.js" */

import { h } from "../../studio/dom.js";

const INPUT_NAMES = /^(context|input|question|prompt|problem|query|text|message|task)s?$/i;
const ANSWER_NAMES = /answer|expected|target|label|gold|reference|solution|output|result/i;
const SHOWN_CHARACTERS = 300;

/** @param {unknown} cell */
export const asText = (cell) => (typeof cell === "string" ? cell : JSON.stringify(cell ?? null));

/** By its name, or else the longest text that is no answer. @param {Table} table */
export function guessInput({ columns, sample }) {
  // A column called "context" is refused as anything but the input.
  if (columns.includes("context")) return "context";
  const others = columns.filter((column) => !ANSWER_NAMES.test(column));
  const [longest] = others.sort((a, b) => asText(sample[b]).length - asText(sample[a]).length);
  return columns.find((column) => INPUT_NAMES.test(column)) ?? longest ?? columns[0];
}

/** @param {Table} table @param {string | null} input */
export function guessAnswer({ columns }, input) {
  const others = columns.filter((column) => column !== input);
  return others.find((column) => ANSWER_NAMES.test(column)) ?? others.findLast((column) => !/^id$/i.test(column));
}

/** @param {Table} table */
export function sampleCase({ columns, sample }) {
  const shown = (/** @type {string} */ text) =>
    text.length > SHOWN_CHARACTERS ? `${text.slice(0, SHOWN_CHARACTERS)}…` : text;
  const cells = columns.map((column) => [
    h("dt", { dir: "auto" }, column),
    h("dd", { dir: "auto" }, column in sample && shown(asText(sample[column]))),
  ]);
  return h("dl", { class: "facts plan-sample" }, cells);
}
