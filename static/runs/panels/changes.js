/** @import { Child } from "../../studio/dom.js" */
/** @import { SlateChange } from "../log/slates.js" */
/** @import { RunView } from "../page/view.js" */

import { h } from "../../studio/dom.js";
import { wordDiff } from "../draw/diff.js";
import { block, button, empty, link, quoted } from "../draw/parts.js";
import { dotted, nodeTitle, whereabouts } from "../draw/words.js";
import { allBy } from "../log/series.js";
import { textOf } from "../log/slates.js";

const PAGE = 10;

/** @type {WeakMap<SlateChange, Child>} */
const diffs = new WeakMap();

/** Newest first. @param {RunView} view */
export function drawChanges(view) {
  const changes = allBy(view.log.slates.changes, view.seq);
  if (!changes.length)
    return empty("No changes yet", "Each write by a step, and each edit by a person, appears here as a diff.");
  return [
    h(
      "ol",
      { class: "changes stack" },
      changes
        .slice(-view.changesShown)
        .reverse()
        .map((change) => entry(view, change)),
    ),
    changes.length > view.changesShown &&
      button("Show earlier changes", () => view.set({ changesShown: view.changesShown + PAGE })),
  ];
}

/** @param {RunView} view @param {SlateChange} change @returns {Child} */
export function author(view, { person, kept, visit, nodeNumber, refusal }) {
  if (person) return `edited by ${person}${kept ? ", and kept for later runs" : ""}`;
  if (!visit) return "written by the run";
  const node = visit.nodes.find(({ number }) => number === nodeNumber);
  const name = dotted(node ? nodeTitle(node) : visit.title, whereabouts(visit));
  const target = node ?? visit.nodes[0];
  return [refusal === undefined ? "written by " : "tried by ", target ? link(name, () => view.select(target)) : name];
}

/** @param {RunView} view @param {SlateChange} change */
function entry(view, change) {
  const { seq, file, metatag, refusal } = change;
  if (!diffs.has(change)) {
    const [before, after] = [seq - 1, seq].map((moment) => textOf(file.state.at(moment), metatag));
    diffs.set(
      change,
      before === after
        ? h("p", { class: "muted small" }, "The text stayed the same.")
        : block(wordDiff(before, after), { class: "diff" }),
    );
  }
  return h(
    "li",
    { key: seq, class: change.person ? "part by-hand" : "part" },
    h(
      "div",
      { class: "row" },
      h("b", { dir: "auto" }, dotted(`${file.folder} / ${file.file}`, metatag)),
      link(`event ${seq}`, () => view.goTo(seq), { class: "link push small", title: "Go to this moment" }),
    ),
    h("p", { class: "muted small" }, author(view, change), change.evicted && " · older text was evicted"),
    refusal === undefined
      ? diffs.get(change)
      : h("p", { class: "small" }, h("b", {}, "Nothing was written: "), quoted(refusal)),
  );
}
