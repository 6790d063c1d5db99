/** @import { Instance, Row } from "../log/instances.js" */
/** @import { LabelBand, StepsBand } from "./layout.js" */
/** @import { Scene } from "./timeline.js" */

import { h } from "../../studio/dom.js";
import { bidiIsolate, formatSpend, joinWithDots, pluralize } from "../draw/labels.js";
import { allUpTo } from "../log/series.js";
import { Spend } from "../log/spend.js";
import { drawCell } from "./cell.js";

/** @param {LabelBand | StepsBand} band */
const place = ({ y, height, indent }) => ({ top: `${y}px`, height: `${height}px`, left: `${indent}px` });

/** The cells of a row that lie between `left` and `right`, under their checkpoint headings.
 * @param {Scene} scene @param {StepsBand} band @param {number} left @param {number} right */
export function drawSteps(scene, band, left, right) {
  const { row, cells, cellWidth, indent } = band;
  const first = Math.max(0, Math.floor((left - indent) / cellWidth));
  const shown = cells.slice(first, Math.ceil((right - indent) / cellWidth));
  /** @param {number} index @param {number} [count] */
  const across = (index, count = 1) => ({ left: `${index * cellWidth}px`, width: `${count * cellWidth}px` });

  const starts = [...cells.keys()].filter((index) => cells[index].heading !== cells[index - 1]?.heading);
  const sections = starts.map((start, index) => {
    const end = starts[index + 1] ?? cells.length;
    if (end <= first || start >= first + shown.length) return null;
    const heading = h("span", { class: "eyebrow truncate", dir: "auto" }, cells[start].heading);
    return h("div", { key: `section ${start}`, class: "section", style: across(start, end - start) }, heading);
  });
  const classes = `band steps${band.headed ? " headed" : ""}${indent ? " nested" : ""}`;
  return h(
    "div",
    // An instance's newest row keeps its elements from loop to loop.
    { key: `steps ${band.isLast ? row.instance.id : row.seq}`, class: classes, style: place(band) },
    band.headed && sections,
    shown.map((cell, index) => {
      const ends = `${cell === cells[0] ? " first" : ""}${cell === cells.at(-1) ? " last" : ""}`;
      const props = { key: `step ${cell.step.id}`, class: `slot${ends}`, style: across(first + index) };
      return h("div", props, drawCell(scene, row, cell));
    }),
  );
}

/** The line that names a row or a child instance, and folds it.
 * @param {Scene} scene @param {LabelBand} band @param {() => void} onFold */
export function drawLabel(scene, band, onFold) {
  const { of, open } = band;
  const isRow = "loopIndex" in of;
  return h(
    "div",
    {
      key: `${isRow ? "row" : "instance"} ${of.seq}`,
      class: `band label${band.indent ? " nested" : ""}`,
      style: place(band),
    },
    h(
      "button",
      { type: "button", class: "fold", "aria-expanded": open, onclick: onFold },
      h("b", {}, isRow ? rowName(of, scene.seq) : instanceName(of, scene.seq)),
      isRow && !open && h("span", {}, summary(scene, of)),
    ),
  );
}

/** @param {Row} row @param {number} seq */
function rowName(row, seq) {
  const loops = row.instance.loopsAt(seq);
  const step = bidiIsolate(row.steps[row.cursor.at(row.seq)]?.name ?? "");
  const cause = {
    loop: loops > 1 ? "" : "First pass",
    jump: `Back to ${step}`,
    retry: `${step} again`,
    moved: `Resumed at ${step}`,
    changed: `Changed to v${row.instance.setup.at(row.seq).version}`,
  }[row.cause];
  return joinWithDots(loops > 1 && `Loop ${row.loopIndex + 1} of ${loops}`, cause);
}

/** @param {Instance} instance @param {number} seq */
function instanceName(instance, seq) {
  const from = `from ${bidiIsolate(instance.cause?.visit.title ?? "")}`;
  if (instance.cause?.kind === "recursion") return `Recursion ${from} · depth ${instance.depth}`;
  return `Handoff ${from} to ${bidiIsolate(instance.setup.at(seq).ladder?.name ?? instance.setup.at(seq).ladderId)}`;
}

/** @param {Scene} scene @param {Row} row */
function summary({ log, seq }, row) {
  if (!log) return "";
  const nodes = [...row.visits.values()].flatMap((visit) => allUpTo(visit.nodes, seq));
  const spend = new Spend(
    log,
    nodes.flatMap((node) => node.attempts),
    seq,
  );
  const [pruned, failed] = ["pruned", "failed"].map(
    (state) => nodes.filter((node) => node.stateAt(seq) === state).length,
  );
  return joinWithDots(
    pluralize(spend.calls + spend.inherited, "call"),
    pruned && `${pruned} pruned`,
    failed && `${failed} failed`,
    nodes.some((node) => node.editedBy(seq)) && "edited",
    row.children.length && pluralize(row.children.length, "child instance"),
    formatSpend(spend),
  );
}
