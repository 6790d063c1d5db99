/** @import { RunView } from "../page/view.js" */

import { h } from "../../studio/dom.js";
import { button, select } from "../draw/components.js";
import { formatNumber, joinWithDots } from "../draw/labels.js";
import { moveByStep, togglePlay } from "../page/playback.js";

/** @type {[string, string][]} */
const SPEEDS = [1, 4, 16, 64].map((speed) => [`${speed}`, `${speed}×`]);

/** @param {RunView} view */
export function drawScrubber(view) {
  const { log, seq, at, ending } = view;
  const position = `event ${formatNumber(seq)} of ${formatNumber(log.lastSeq)}`;
  /** @param {string} name @param {string} icon @param {() => void} move */
  const playbackButton = (name, icon, move) =>
    button(h("span", { class: `icon ${icon}` }), move, { class: "quiet small", "aria-label": name, title: name });
  const atLatest = ending ? at === null : view.following;
  return [
    h(
      "div",
      { class: "playback-controls" },
      playbackButton("Back one step", "back", () => moveByStep(view, -1)),
      playbackButton(view.playing ? "Stop playing" : "Play", view.playing ? "stop" : "play", () => togglePlay(view)),
      playbackButton("Forward one step", "on", () => moveByStep(view, 1)),
      select(SPEEDS, `${view.speed}`, (speed) => view.set({ speed: Number(speed) }), { "aria-label": "Speed" }),
    ),
    h("input", {
      type: "range",
      min: 1,
      max: log.lastSeq,
      value: `${seq}`,
      "aria-label": "Moment",
      "aria-valuetext": joinWithDots(position, log.events[seq - 1].type),
      oninput: ({ currentTarget }) => {
        view.playing = false;
        view.goTo(currentTarget.valueAsNumber);
      },
    }),
    // Its width is fixed, or the slider would change length while it is dragged.
    h("span", { class: "position", style: { "min-width": `${9 + 2 * formatNumber(log.lastSeq).length}ch` } }, position),
    button(ending ? "To the end" : atLatest ? "Following" : "Follow", () => view.follow(), {
      class: atLatest ? "small quiet follow" : "small follow",
      "aria-disabled": atLatest,
    }),
  ];
}
