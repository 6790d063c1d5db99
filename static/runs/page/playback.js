/** Moving through the log: playing it, and going by step or by node. */

/** @import { RunView } from "./view.js" */

import { allUpTo, latestUpTo } from "../log/series.js";

/** At normal speed an event takes the time it really took, within these bounds. */
const MIN_EVENT_MS = 25;
const MAX_EVENT_MS = 400;

let frame = 0;

/** @param {RunView} view */
export function togglePlay(view) {
  cancelAnimationFrame(frame);
  if (view.playing) return view.set({ playing: false });
  view.set({ playing: true, at: view.at ?? 1, scrolled: false });
  const { log } = view;
  let before = performance.now();
  let credit = 0;
  /** @param {number} now */
  const advance = (now) => {
    if (!view.playing) return;
    credit += Math.min(now - before, MAX_EVENT_MS) * view.speed;
    before = now;
    let { seq } = view;
    for (; seq < log.lastSeq; seq++) {
      const cost = Math.min(Math.max(log.elapsedAt(seq + 1) - log.elapsedAt(seq), MIN_EVENT_MS), MAX_EVENT_MS);
      if (cost > credit) break;
      credit -= cost;
    }
    view.set(seq < log.lastSeq ? { at: seq } : { at: null, playing: false });
    frame = requestAnimationFrame(advance);
  };
  frame = requestAnimationFrame(advance);
}

/** To the end of the step before or after. @param {RunView} view @param {1 | -1} direction */
export function moveByStep(view, direction) {
  const { log, seq } = view;
  const ends = log.events.filter((event) => event.type === "step_complete" && !event.data.groupId);
  view.playing = false;
  view.goTo(
    direction > 0 ? (ends.find((end) => end.seq > seq)?.seq ?? log.lastSeq) : (latestUpTo(ends, seq - 1)?.seq ?? 1),
  );
}

/** @param {RunView} view @param {1 | -1} direction @param {"node" | "step"} by */
export function moveSelection(view, direction, by) {
  const { log, seq, node } = view;
  if (!node) return;
  const nodes = allUpTo(log.visits, seq).flatMap((visit) => {
    const own = allUpTo(visit.nodes, seq);
    return by === "node" ? own : (own.find(({ number }) => number === node.number) ?? own.slice(0, 1));
  });
  view.select((view.selected && nodes[nodes.indexOf(node) + direction]) ?? node);
}
