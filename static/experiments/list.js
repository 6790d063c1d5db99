/** Keeps the list of experiments current. htmx fetches the rows, and gives the focus back to the link with the same id. */

import { byId } from "../studio/dom.js";
import { clearError } from "../studio/errors.js";

/** An experiment can also be started or continued from elsewhere. */
const PAUSE_MS = { running: 2000, idle: 10_000 };
const rows = byId("experiments");

function refresh() {
  if (!document.hidden && getSelection()?.type !== "Range") rows.dispatchEvent(new Event("refresh"));
}

function poll() {
  const pause = rows.querySelector(".badge.running") ? PAUSE_MS.running : PAUSE_MS.idle;
  setTimeout(() => {
    refresh();
    poll();
  }, pause);
}

poll();
document.addEventListener("visibilitychange", refresh);
rows.addEventListener("htmx:afterSwap", () => clearError());
