// Completion: keys and fixed values come from the ladder's JSON Schema, and names from the text itself.

import { api } from "../../studio/api.js";
import { JSON_SCHEMA, PARAMS } from "./keywords.js";
import { declaredNames, placeAfter } from "./outline.js";

/** @typedef {Record<string, any>} Schema */
/** @typedef {{value: string, caption?: string, meta: string, docText?: string}} Completion */

const INPUTS = ["context", "conversation", "systemTime", "localTime", "timezone"].map((key) => `input.${key}`);

/** @type {Schema} Empty until it has loaded. Without it, names still complete. */
let root = {};
api("GET", "/api/ladder.schema.json").then(
  (schema) => {
    root = schema;
  },
  () => {},
);

export const completer = {
  identifierRegexps: [/[\p{L}\p{N}_.]/u],

  /**
   * @param {unknown} _editor
   * @param {any} session
   * @param {{row: number, column: number}} cursor
   * @param {string} prefix
   * @param {(error: null, completions: Completion[]) => void} answer
   */
  getCompletions(_editor, session, { row, column }, prefix, answer) {
    const lines = session.getLines(0, row);
    const hasColon = /^\w*:/.test(lines[row].slice(column));
    lines[row] = lines[row].slice(0, column - prefix.length);
    const { path, expects } = placeAfter(lines);
    const schemas = schemasAt(path);
    const found = {
      key: () => keys(schemas, hasColon),
      value: () => [...fixedValues(schemas), ...names(path, session.getValue())],
      text: () => [],
    }[expects]();
    const distinct = [...new Map(found.map((completion) => [completion.value, completion])).values()];
    answer(
      null,
      distinct.map((completion, index) => ({ ...completion, score: -index })),
    );
  },
};

/** @param {string[]} path */
function schemasAt(path) {
  /** @type {(schemas: Schema[], key: string) => Schema[]} */
  const descend = (schemas, key) =>
    schemas.flatMap((schema) => {
      const known = schema.properties?.[key];
      if (known && key === "inputs" && schema === root) return [{ additionalProperties: JSON_SCHEMA }];
      if (known && (key === "schema" || key === "jsonMatches")) return [JSON_SCHEMA];
      if (known && key === "params") return [PARAMS];
      return alternatives(known ?? schema.additionalProperties);
    });
  return path.reduce(descend, [root]);
}

/**
 * Every form that a value, or an item of it, may take.
 * @param {Schema | undefined} schema
 * @returns {Schema[]}
 */
function alternatives(schema) {
  if (typeof schema !== "object") return [];
  const referred = schema.$ref && root.$defs[schema.$ref.split("/").at(-1)];
  return [schema, ...[referred, schema.items, ...(schema.anyOf ?? [])].flatMap(alternatives)];
}

/**
 * @param {Schema[]} schemas
 * @param {boolean} hasColon
 * @returns {Completion[]}
 */
function keys(schemas, hasColon) {
  return schemas
    .flatMap((schema) => Object.entries(schema.properties ?? {}))
    .filter(([, property]) => !property.doNotSuggest)
    .map(([key, { description }]) => ({
      caption: key,
      value: hasColon ? key : `${key}: `,
      meta: "key",
      docText: description,
    }));
}

/**
 * @param {Schema[]} schemas
 * @returns {Completion[]}
 */
function fixedValues(schemas) {
  return schemas
    .flatMap((schema) => schema.enum ?? schema.const ?? (schema.type === "boolean" ? [true, false] : []))
    .filter((value) => !`${value}`.startsWith("relik"))
    .map((value) => ({ value: `${value}`, meta: "value" }));
}

/**
 * @param {string[]} path
 * @param {string} text
 * @returns {Completion[]}
 */
function names(path, text) {
  const { steps, inputs, knobs, slates, inSlates } = declaredNames(text);
  const as = (/** @type {string} */ meta, /** @type {string[]} */ values) => values.map((value) => ({ value, meta }));
  const readable = [...inputs.map((key) => `input.${key}`), ...INPUTS];
  const sources = [...as("input", readable), ...as("source", ["previous", "output"])];
  switch (path.at(-1)) {
    case "exit":
    case "stepId":
    case "survivorsOf":
      return as("step", steps);
    case "nodes":
    case "maxDepth":
      return as("knob", knobs);
    case "from":
      return path.includes("nodes") ? as("knob", knobs) : [...sources, ...as("knob", knobs)];
    case "forEach":
    case "fallback":
    case "fromFallback":
      return sources;
    case "slate":
      return as("slate", slates);
    case "folder":
    case "file":
    case "metatag":
      return as("in a slate", inSlates);
    default:
      return [];
  }
}
