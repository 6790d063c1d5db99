// What the server hands to a ladder's pages, and the helpers that they share.

import { byId, on } from "../studio/dom.js";
import { submitOnce } from "../studio/submit.js";

/**
 * @typedef {object} PageData
 * @property {string} user
 * @property {string | null} defaultModel
 * @property {string | null} id null for a ladder that has never been saved
 * @property {number | null} serial tells the ladder from any other that has had its id
 * @property {number} version
 * @property {number} latest the latest version when the page was loaded
 * @property {import("../runs/log/ladder.js").Ladder} [ladder]
 * @property {import("./run/inputs.js").FormShape} form given with `ladder`
 * @property {string} [question] something to ask an example
 * @property {string} shownId with its version, unless that is the latest
 * @property {string} name
 * @property {string} source
 * @property {{name: string, source: string} | null} [uploaded] a file that could not be saved as it was
 */

/** @type {PageData} */
export const pageData = JSON.parse(byId("page-data").textContent ?? "");

/**
 * Have the buttons marked `data-action`, and their keys, call `act`. One action is under way at a time.
 * @param {(action: string) => Promise<void>} act
 * @param {HTMLElement} [fields] where an error is shown. Without it, an error is a toast.
 */
export function onAction(act, fields) {
  /** @param {HTMLElement} button */
  function press(button) {
    submitOnce(act, () => act(button.dataset.action ?? ""), {
      form: fields,
      showBusy: (isBusy) => (button.ariaDisabled = isBusy ? "true" : null),
    });
  }
  on("click", "[data-action]", press);
  // Captured, since the source editor keeps the keys that it sees to itself.
  document.addEventListener(
    "keydown",
    (event) => {
      if (!(event.ctrlKey || event.metaKey) || event.altKey || document.querySelector("dialog[open]")) return;
      const action = { enter: event.shiftKey ? "dry-run" : "run", s: "save" }[event.key.toLowerCase()];
      const button = document.querySelector(`[data-action="${action}"]`);
      if (!(button instanceof HTMLElement)) return;
      event.preventDefault();
      event.stopPropagation();
      if (!event.repeat) press(button);
    },
    { capture: true },
  );
}

/** Not `crypto.randomUUID`, which a studio served over plain HTTP lacks. */
export function randomKey() {
  return crypto.getRandomValues(new Uint32Array(4)).join("-");
}

/** @param {string} title the `name` in the version that the editor has just saved or loaded */
export function showTitle(title) {
  document.getElementById("ladder-title")?.replaceChildren(title);
  document.title = `${title} · Edit · Ladder Studio`;
}
