/** @import { RunView } from "../page/view.js" */

import { h } from "../../studio/dom.js";
import { button, select } from "../draw/parts.js";
import { dotted, whole } from "../draw/words.js";
import { moveByStep, togglePlay } from "../page/travel.js";

/** @type {[string, string][]} */
const SPEEDS = [1, 4, 16, 64].map((speed) => [`${speed}`, `${speed}×`]);

/** @param {RunView} view */
export function drawScrubber(view) {
  const { log, seq, at, ending } = view;
  const position = `event ${whole(seq)} of ${whole(log.lastSeq)}`;
  /** @param {string} name @param {string} icon @param {() => void} move */
  const mover = (name, icon, move) =>
    button(h("span", { class: `icon ${icon}` }), move, { class: "quiet small", "aria-label": name, title: name });
  const settled = ending ? at === null : view.following;
  return [
    h(
      "div",
      { class: "movers" },
      mover("Back one step", "back", () => moveByStep(view, -1)),
      mover(view.playing ? "Stop playing" : "Play", view.playing ? "stop" : "play", () => togglePlay(view)),
      mover("On one step", "on", () => moveByStep(view, 1)),
      select(SPEEDS, `${view.speed}`, (speed) => view.set({ speed: Number(speed) }), { "aria-label": "Speed" }),
    ),
    h("input", {
      type: "range",
      min: 1,
      max: log.lastSeq,
      value: `${seq}`,
      "aria-label": "Moment",
      "aria-valuetext": dotted(position, log.events[seq - 1].type),
      oninput: ({ currentTarget }) => {
        view.playing = false;
        view.goTo(currentTarget.valueAsNumber);
      },
    }),
    // Its width is fixed, or the slider would change length while it is dragged.
    h("span", { class: "position", style: { "min-width": `${9 + 2 * whole(log.lastSeq).length}ch` } }, position),
    button(ending ? "To the end" : settled ? "Following" : "Follow", () => view.follow(), {
      class: settled ? "small quiet follow" : "small follow",
      "aria-disabled": settled,
    }),
  ];
}
