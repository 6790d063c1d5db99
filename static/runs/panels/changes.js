/** @import { Child } from "../../studio/dom.js" */
/** @import { SlateChange } from "../log/slates.js" */
/** @import { RunView } from "../page/view.js" */

import { h } from "../../studio/dom.js";
import { button, codeBlock, emptyState, link, userText } from "../draw/components.js";
import { wordDiff } from "../draw/diff.js";
import { joinWithDots, nodeTitle, visitLabel } from "../draw/labels.js";
import { allUpTo } from "../log/series.js";
import { textOf } from "../log/slates.js";

const PAGE = 10;

/** @type {WeakMap<SlateChange, Child>} */
const diffs = new WeakMap();

/** Newest first. @param {RunView} view */
export function drawChanges(view) {
  const changes = allUpTo(view.log.slates.changes, view.seq);
  if (!changes.length)
    return emptyState("No changes yet", "Each write by a step, and each edit by a person, appears here as a diff.");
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
export function author(view, { person, kept, visit, nodeNumber, rejection }) {
  if (person) return `edited by ${person}${kept ? ", and kept for later runs" : ""}`;
  if (!visit) return "written by the run";
  const node = nodeNumber ? visit.byNumber.get(nodeNumber) : undefined;
  const name = joinWithDots(node ? nodeTitle(node) : visit.title, visitLabel(visit));
  const target = node ?? visit.nodes[0];
  return [rejection === undefined ? "written by " : "tried by ", target ? link(name, () => view.select(target)) : name];
}

/** @param {RunView} view @param {SlateChange} change */
function entry(view, change) {
  const { seq, file, metatag, rejection } = change;
  if (!diffs.has(change)) {
    const [before, after] = [seq - 1, seq].map((moment) => textOf(file.state.at(moment), metatag));
    diffs.set(
      change,
      before === after
        ? h("p", { class: "muted small" }, "The text stayed the same.")
        : codeBlock(wordDiff(before, after), { class: "diff" }),
    );
  }
  return h(
    "li",
    { key: seq, class: change.person ? "part by-hand" : "part" },
    h(
      "div",
      { class: "row" },
      h("b", { dir: "auto" }, joinWithDots(`${file.folder} / ${file.file}`, metatag)),
      link(`event ${seq}`, () => view.goTo(seq), { class: "link push small", title: "Go to this moment" }),
    ),
    h(
      "p",
      { class: "muted small" },
      author(view, change),
      change.byTool && " · an edit with slateEdit",
      change.evicted && " · older text was evicted",
    ),
    rejection === undefined
      ? diffs.get(change)
      : h("p", { class: "small" }, h("b", {}, "Nothing was written: "), userText(rejection)),
  );
}
