// Where the cursor goes after Enter.

import { placeAfter } from "./outline.js";

const KEY = /^( *(?:- +)*)[\w$.-]+:(?:\s|$)/;
const OPENS_BLOCK = /^[^#]*(?::(?: +[|>][+-]?)?|[[{])(?: +#.*| *)$/;

/**
 * The indent of a new line: under a key that has no value yet, and otherwise level with the key above.
 * @param {string[]} lines up to the cursor
 * @param {string} tab
 */
export function indentAfter(lines, tab) {
  const line = lines.at(-1) ?? "";
  const margin = line.match(/^ */)?.[0] ?? "";
  if (placeAfter([...lines.slice(0, -1), margin]).expects === "text") return margin;
  const level = " ".repeat((line.match(KEY)?.[1] ?? margin).length);
  return OPENS_BLOCK.test(line) ? level + tab : level;
}
