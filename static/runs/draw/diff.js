/** @import { Child } from "../../studio/dom.js" */

import { h } from "../../studio/dom.js";
import { formatNumber } from "./labels.js";

/** @typedef {[kind: "same" | "del" | "ins", text: string]} Piece */

/** A word, a run of space, or one other character. Scripts written without spaces go by character. */
const TOKEN =
  /[\p{sc=Han}\p{sc=Hiragana}\p{sc=Katakana}]|(?:(?![\p{sc=Han}\p{sc=Hiragana}\p{sc=Katakana}])[\p{L}\p{M}\p{N}])+|\s+|./gsu;
/** Texts further apart than this are shown as one replacing the other. */
const MAX_EDITS = 600;
const CONTEXT = 160;
const MAX_CHANGE_LENGTH = 6000;

/** The words that differ, marked, with long unchanged passages left out. @param {string} before @param {string} after @returns {Child} */
export function wordDiff(before, after) {
  const pieces = comparedWords(before, after);
  return pieces.map(([kind, text], index) => {
    const kept = kind === "same" ? CONTEXT : MAX_CHANGE_LENGTH / 2;
    const gap = h("span", { class: "gap" }, `… ${formatNumber(text.length - 2 * kept)} characters …`);
    const content = text.length > 3 * kept ? [text.slice(0, kept), gap, text.slice(-kept)] : text;
    return h(kind === "same" ? "span" : kind, { key: index }, content);
  });
}

/** The whole of `after`, with the words that `before` lacks marked. @param {string} before @param {string} after @returns {Child} */
export const withAdditions = (before, after) =>
  comparedWords(before, after).map(([kind, text]) => kind !== "del" && (kind === "ins" ? h("ins", {}, text) : text));

/** @param {string} before @param {string} after @returns {Piece[]} */
function comparedWords(before, after) {
  const old = before.match(TOKEN) ?? [];
  const now = after.match(TOKEN) ?? [];
  const shorter = Math.min(old.length, now.length);
  let head = 0;
  let tail = 0;
  while (head < shorter && old[head] === now[head]) head++;
  while (head + tail < shorter && old.at(-1 - tail) === now.at(-1 - tail)) tail++;
  const [removed, added] = [old, now].map((words) => words.slice(head, words.length - tail));
  /** @type {Piece[]} */
  const replaced = [
    ["del", removed.join("")],
    ["ins", added.join("")],
  ];
  return joined([
    ["same", old.slice(0, head).join("")],
    ...(shortestEdit(removed, added) ?? replaced),
    ["same", old.slice(old.length - tail).join("")],
  ]);
}

/**
 * Myers's algorithm: after each number of edits, how far into `old` each diagonal can reach.
 * @param {string[]} old @param {string[]} now @returns {Piece[] | null}
 */
function shortestEdit(old, now) {
  /** @typedef {{x: number, from: Path | null, edit: Piece | null, start: number}} Path */
  /** @type {Map<number, Path>} */
  const furthest = new Map();
  for (let edits = 0; edits <= MAX_EDITS && old.length && now.length; edits++) {
    for (let diagonal = -edits; diagonal <= edits; diagonal += 2) {
      const [left, above] = [furthest.get(diagonal - 1), furthest.get(diagonal + 1)];
      const inserts = above && (!left || left.x < above.x);
      const from = (inserts ? above : left) ?? null;
      const start = from ? from.x + (inserts ? 0 : 1) : 0;
      let x = start;
      while (x < old.length && old[x] === now[x - diagonal]) x++;
      /** @type {Piece | null} */
      const edit = from && (inserts ? ["ins", now[start - diagonal - 1]] : ["del", old[start - 1]]);
      const path = { x, from, edit, start };
      furthest.set(diagonal, path);
      if (x < old.length || x - diagonal < now.length) continue;
      /** @type {Piece[]} */
      const pieces = [];
      for (let /** @type {Path | null} */ step = path; step; step = step.from) {
        pieces.push(["same", old.slice(step.start, step.x).join("")]);
        if (step.edit) pieces.push(step.edit);
      }
      return pieces.reverse();
    }
  }
  return null;
}

/** Gathers each hunk into one deletion and one insertion; a lone space does not end a hunk.
 * @param {Piece[]} pieces */
function joined(pieces) {
  /** @type {Piece[]} */
  const result = [];
  let [removed, added] = ["", ""];
  for (const [kind, text] of pieces.filter(([, text]) => text)) {
    const bridges = kind === "same" && text === " " && removed && added;
    if (kind === "same" && !bridges) {
      result.push(["del", removed], ["ins", added], [kind, text]);
      [removed, added] = ["", ""];
      continue;
    }
    if (kind !== "ins") removed += text;
    if (kind !== "del") added += text;
  }
  result.push(["del", removed], ["ins", added]);
  return result.filter(([, text]) => text);
}
