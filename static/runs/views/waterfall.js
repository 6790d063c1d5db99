/** @import { Attempt, RunNode } from "../log/nodes.js" */
/** @import { ToolAttempt } from "../log/tools.js" */
/** @import { RunView } from "../page/view.js" */

import { draw, h } from "../../studio/dom.js";
import { duration, eur, usd } from "../../studio/format.js";
import { emptyState } from "../draw/components.js";
import { activitySummary, bidiIsolate, itemStart, joinWithDots, nodeTitle, visitLabel } from "../draw/labels.js";
import { Viewport } from "../draw/viewport.js";
import { allUpTo, ifHappened } from "../log/series.js";
import { nodeClass } from "../timeline/node.js";

/**
 * @typedef {{node: RunNode, name: string, seq: number, firstTokenSeq: number, end?: {seq: number} | null,
 *   cost?: string | null, failure?: string | false | null, isTool?: boolean}} Bar
 */

const ROW = 30;
const TICKS = [0, 0.25, 0.5, 0.75, 1];

/** Every attempt at a model or a tool as a bar in time, pale until its first token. */
export class Waterfall {
  #axis;
  #viewport;
  /** The selected node when last drawn. One that is newly selected is scrolled into view. @type {RunNode | undefined} */
  #revealed;

  /** @param {HTMLElement} axis @param {HTMLElement} box @param {() => void} redraw */
  constructor(axis, box, redraw) {
    this.#axis = axis;
    this.#viewport = new Viewport(box, redraw);
  }

  /** @param {RunView} view */
  draw(view) {
    const { log, seq } = view;
    const running = view.at === null && !view.ending && !log.pause.last;
    const now = running ? log.elapsedNow() : log.elapsedAt(seq);
    const span = Math.max(now, log.elapsedAt(log.lastSeq), 1);
    const ticks = TICKS.map((share) => h("span", {}, share ? duration(span * share) : "0"));
    draw(this.#axis, [
      h("span", {}, "Call (pauses are left out)"),
      h("span", { class: "ticks" }, ticks),
      h("span", {}, "Time and cost"),
    ]);
    // A tool step's own turns only frame its call, and the wait for a person is a pause.
    const turns = allUpTo(log.attempts, seq).filter(({ request }) => request.kind !== "tool" && request.kind !== "ask");
    const attempts = [...turns, ...allUpTo(log.toolAttempts, seq)].sort((a, b) => a.seq - b.seq);
    const { selected } = view;
    const position =
      selected === this.#revealed
        ? -1
        : attempts.findLastIndex((each) => ("use" in each ? each.use : each).node === selected);
    this.#revealed = selected;
    this.#viewport.list(
      attempts,
      (attempt, key) =>
        row(view, "use" in attempt ? toolBar(view, attempt) : modelBar(view, attempt), key, { now, span }),
      {
        rowHeight: ROW,
        reveal: position < 0 ? undefined : position,
        whenEmpty: emptyState("No calls yet", "Each call to a model or a tool appears here as a bar."),
      },
    );
  }
}

/** @param {RunView} view @param {Attempt} attempt @returns {Bar} */
function modelBar({ log, seq }, attempt) {
  const { node, request, firstTokenSeq } = attempt;
  const end = ifHappened(attempt.end, seq);
  let cost = end && `${end.data.estimated ? "≈" : ""}${usd(end.data.costUsd)}`;
  if (attempt.replyAt(seq)?.reused) cost = attempt.replyAt(seq)?.original ? "shared" : "reused";
  if (log.inherits(attempt.seq)) cost = "inherited";
  if (attempt.isCode) cost = "code";
  if (node.activity) cost = node.activity.costEur === null ? "" : eur(node.activity.costEur);
  const failed = end?.type === "attempt_ended" && !attempt.wasAdjusted;
  const name = node.activity
    ? joinWithDots(bidiIsolate(node.visit.step.name), activitySummary(node))
    : joinWithDots(
        nodeTitle(node),
        visitLabel(node.visit),
        attempt.turn > 1 && `turn ${attempt.turn}`,
        attempt.isRetry && `attempt ${request.attempt}`,
        itemStart(node),
      );
  return { node, name, seq: attempt.seq, firstTokenSeq, end, cost, failure: failed && "no output" };
}

/** @param {RunView} view @param {ToolAttempt} attempt @returns {Bar} */
function toolBar({ log, seq }, attempt) {
  const { use } = attempt;
  const { node } = use;
  const end = ifHappened(attempt.end, seq) ?? ifHappened(node.visit.end, seq);
  const result = end === use.result ? use.resultAt(seq) : undefined;
  let cost = result?.notRun ? "not run" : "tool";
  if (result?.reused) cost = "reused";
  if (log.inherits(attempt.seq)) cost = "inherited";
  const name = joinWithDots(bidiIsolate(use.asked.tool), nodeTitle(node), visitLabel(node.visit));
  const failure = result ? result.isError && "error" : end && "outcome unknown";
  return { node, name, seq: attempt.seq, firstTokenSeq: attempt.seq, end, cost, failure, isTool: true };
}

/** @param {RunView} view @param {Bar} bar @param {number} key @param {{now: number, span: number}} clock */
function row(view, bar, key, { now, span }) {
  const { log, seq } = view;
  const { node, name, end, cost, failure } = bar;
  const start = log.elapsedAt(bar.seq);
  const length = (end ? log.elapsedAt(end.seq) : now) - start;
  const untilFirstToken = bar.firstTokenSeq <= seq ? log.elapsedAt(bar.firstTokenSeq) - start : length;
  const percent = (/** @type {number} */ share) => `${(100 * share).toFixed(2)}%`;
  const style = {
    left: percent(start / span),
    width: percent(length / span),
    "--first-token": percent(node.activity ? 0 : untilFirstToken / (length || 1)),
  };

  return h(
    "button",
    {
      key,
      type: "button",
      class: "call",
      "aria-current": node === view.selected,
      onclick: () => view.select(node),
    },
    h(
      "span",
      { class: "name", title: name },
      h(
        "span",
        { class: failure ? "node failed" : nodeClass(node, seq), "aria-hidden": true },
        failure ? "!" : bar.isTool ? "ƒ" : `${node.number}`,
      ),
      h("span", { class: "truncate" }, name),
    ),
    h(
      "span",
      { class: "track" },
      h("span", { class: failure ? "bar failed" : end ? `bar${bar.isTool ? " tool" : ""}` : "bar open", style }),
    ),
    h("span", { class: "figures" }, joinWithDots(failure, duration(length), cost)),
  );
}
