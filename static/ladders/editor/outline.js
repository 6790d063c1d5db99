// Where in a ladder the cursor is. The text is half typed, so this goes by indents and brackets and never fails.

const BLOCK_KEY = /^([\w$.-]+):(?:\s+|$)/;
const FLOW_TOKEN = /"(?:[^"\\]|\\.)*"?|'[^']*'?|(?<=^|\s)#.*|[\w$.-]+:(?=\s|$)|[[\]{},]|[^\s[\]{},]+/g;

/**
 * @typedef {object} Place
 * @property {string[]} path the keys that lead here; lists add nothing to it
 * @property {"key" | "value" | "text"} expects
 */

/**
 * @param {string[]} lines up to the start of the word under the cursor
 * @returns {Place}
 */
export function placeAfter(lines) {
  /** @type {{indent: number, key: string, holdsText: boolean}[]} */
  const block = [];
  /** @type {{bracket: string, key: string | null}[]} */
  const flow = [];
  /** @type {Place["expects"]} */
  let expects = "key";

  /** @param {string} text */
  function readFlow(text) {
    for (const [token] of text.matchAll(FLOW_TOKEN)) {
      const open = flow.at(-1);
      expects = "text";
      if (token === "{" || token === "[") flow.push({ bracket: token, key: null });
      else if (token === "}" || token === "]") flow.pop();
      else if (open && token === ",") open.key = null;
      else if (open && !open.key && token.endsWith(":")) open.key = token.slice(0, -1);
      else continue;
      const now = flow.at(-1);
      if (now && !"]}".includes(token)) expects = now.bracket === "{" && !now.key ? "key" : "value";
    }
  }

  for (const [index, line] of lines.entries()) {
    if (flow.length) {
      readFlow(line);
      continue;
    }
    const indent = line.match(/^ *(?:- +)*/)?.[0].length ?? 0;
    const rest = line.slice(indent);
    if (index < lines.length - 1 && /^(#|$)/.test(rest)) continue;
    while ((block.at(-1)?.indent ?? -1) >= indent) block.pop();
    expects = "text";
    if (block.at(-1)?.holdsText) continue;
    const [written = "", key] = rest.match(BLOCK_KEY) ?? [];
    const value = rest.slice(written.length);
    if (key) block.push({ indent, key, holdsText: /^[^\s#&[{]/.test(value) });
    if (/^[[{]/.test(value)) readFlow(value);
    else if (!value && !written.endsWith(":")) expects = key ? "value" : "key";
  }
  return { path: [...block, ...flow].flatMap(({ key }) => key ?? []), expects };
}

/**
 * The names that the ladder gives its steps, inputs, knobs, slates, folders and files.
 * @param {string} text
 */
export function declaredNames(text) {
  /** @param {string} section */
  const body = (section) => text.match(new RegExp(`^(?:${section}):.*(?:\\n(?![^\\s#-]).*)*`, "m"))?.[0] ?? "";
  /**
   * @param {string} section
   * @param {string} key
   */
  const valuesOf = (section, key) => {
    const pattern = new RegExp(`(?:^ *(?:- +)?|[{,] *)${key}: +([^\\n,{}#]+)`, "gm");
    return [...body(section).matchAll(pattern)].map(([, value]) => value.trim());
  };
  /** @param {string} section */
  const keysOf = (section) => {
    const keys = [...body(section).matchAll(/^( +)([\p{L}\p{N}_.-]+):/gmu)];
    return keys.filter(([, indent]) => indent === keys[0][1]).map(([, , key]) => key);
  };
  return {
    steps: valuesOf("steps", "id"),
    inputs: keysOf("inputs"),
    knobs: keysOf("knobs"),
    slates: valuesOf("slates|reliks", "title"),
    inSlates: valuesOf("slates|reliks", "name"),
  };
}
