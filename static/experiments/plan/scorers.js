// The rows of scorers.

/** @import { Choice, Table } from "./fields.js" */

import { h } from "../../studio/dom.js";
import { studioUrl } from "../../studio/urls.js";
import { asText, guessAnswer } from "./cases.js";
import {
  bound,
  button,
  codeBox,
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

/**
 * @typedef {Record<"name" | "kind" | "column" | "value" | "extract" | "path" | "code" | "ladder" | "model" | "options"
 *   | "condition", string>} Scorer
 */

/** @type {Choice[]} */
const KINDS = [
  ["sameNumber", "Same number"],
  ["sameText", "Same text, in any case"],
  ["equals", "Exactly equal"],
  ["contains", "Contains"],
  ["matches", "Matches a pattern"],
  ["code", "Python code"],
  ["judge", "A judge ladder"],
  ["other", "Another condition"],
];
/** @type {Record<string, string>} */
const USUAL_NAMES = { sameNumber: "correct", sameText: "correct", equals: "correct", other: "condition" };
const LAST_NUMBER = String.raw`-?\d[\d,]*(?:\.\d+)?`;

/** One that compares the answer with the likeliest column. @param {Table} table @param {string | null} input */
export function guessScorer(table, input) {
  const column = guessAnswer(table, input) ?? "";
  const isNumber = new RegExp(`^${LAST_NUMBER}$`).test(asText(table.sample[column]).trim());
  const unused = { name: "", value: "", path: "", code: "", ladder: "", model: "", options: "", condition: "" };
  return { ...unused, column, kind: isNumber ? "sameNumber" : "sameText", extract: isNumber ? LAST_NUMBER : "" };
}

/** @param {Scorer[]} scorers @returns {Scorer[]} */
export function namedScorers(scorers) {
  const names = namesOf(scorers, ({ kind }) => USUAL_NAMES[kind] ?? kind, pageData.taken);
  return scorers.map((scorer, index) => ({ ...scorer, name: names[index] }));
}

/** @param {Scorer[]} scorers @param {Table} table @param {string | null} input */
export function scorerRows(scorers, table, input) {
  const rows = namedScorers(scorers).map(({ name }, index) => {
    const [scorer, title] = [scorers[index], `Scorer ${index + 1}`];
    const common = [
      field("Name", textBox(scorer, "name", { placeholder: name, maxlength: 200 })),
      field("Test", select(bound(scorer, "kind"), KINDS)),
    ];
    return rowOf(title, removeButton(scorers, index, title), fieldsOf(scorer, common, table));
  });
  const add = () => scorers.push({ ...guessScorer(table, input), kind: "contains", extract: "" });
  return [rows, h("div", {}, button("Add a scorer", add, { disabled: scorers.length >= pageData.maxScorers }))];
}

/** @param {Scorer} scorer @param {import("../../studio/dom.js").Child} common @param {Table} table */
function fieldsOf(scorer, common, table) {
  if (scorer.kind === "code") {
    const box = codeBox(scorer, "code", { required: true, rows: 4, placeholder: "len(output) < 400" });
    const help =
      "It is given output, the answer, and case, a dict of the columns. Its last expression is the score: True, False or a number from 0 to 1.";
    return [grid(common), field("Code", box, help)];
  }
  if (scorer.kind === "other") {
    const placeholder = '{"not": {"contains": {"column": "forbidden"}}}';
    const manual = h("a", { href: studioUrl("/manual/language#gates"), target: "_blank" }, "gate condition");
    const help = ["Any ", manual, ', in JSON. An operand may be {"column": "NAME"}.'];
    return [grid(common), field("Condition", codeBox(scorer, "condition", { required: true, placeholder }), help)];
  }
  if (scorer.kind === "judge") {
    const ladder = field("Judge", select({ ...bound(scorer, "ladder"), required: true }, ladderChoices()));
    const help =
      "The judge gets the answer as input.context, and any column that it reads. It must reply with a number from 0 to 1, or JSON with score and reason.";
    return [grid(common, ladder, modelField(scorer)), h("p", { class: "help" }, help), otherOptions(scorer)];
  }
  /** @type {Choice[]} */
  const columns = table.columns.map((column) => [column, `The column “${column}”`]);
  const code = { class: "mono", spellcheck: "false" };
  const extractHelp =
    scorer.extract === LAST_NUMBER
      ? "This pattern takes the last number in the answer."
      : "Optional. A pattern such as Answer: (.*) tests only that part.";
  return [
    grid(
      common,
      field("Compare with", select(bound(scorer, "column"), [...columns, ["", "A fixed value"]])),
      !scorer.column && field("Value", textBox(scorer, "value", { required: true })),
    ),
    grid(
      field("Extract", textBox(scorer, "extract", code), extractHelp),
      field("Path", textBox(scorer, "path", code), "Optional. In a JSON answer, a key such as result.total."),
    ),
  ];
}
