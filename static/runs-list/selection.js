// Picking two runs to compare. Picks last as long as the tab, so the two may come from different searches or pages.

import { ApiError, api } from "../studio/api.js";
import { on } from "../studio/dom.js";
import { studioUrl } from "../studio/urls.js";

const KEY = "picked-runs";
const bar = /** @type {HTMLElement} */ (document.getElementById("picked"));
const link = /** @type {HTMLAnchorElement} */ (bar.querySelector("a"));
const words = /** @type {HTMLElement} */ (bar.querySelector("[role=status]"));

/** @returns {string[]} */
const picked = () => JSON.parse(sessionStorage.getItem(KEY) ?? "[]");

/** @param {Element} element anything in a run's row */
export function runOf(element) {
  return element.closest("tr")?.dataset.run ?? "";
}

/** @param {string} id */
export function deselect(id) {
  show(picked().filter((each) => each !== id));
}

/** @param {string[]} ids */
function show(ids) {
  sessionStorage.setItem(KEY, JSON.stringify(ids));
  for (const box of document.querySelectorAll("input")) {
    if ("pick" in box.dataset) box.checked = ids.includes(runOf(box));
  }
  bar.hidden = !ids.length;
  link.hidden = ids.length < 2;
  link.href = studioUrl(`/runs/${ids[0]}/compare/${ids[1]}`);
  words.textContent = link.hidden ? "Pick another run to compare." : "Two runs picked.";
}

on("change", "[data-pick]", (box) => {
  const id = runOf(box);
  if (picked().includes(id)) deselect(id);
  else show([...picked().slice(-1), id]);
});
on("click", "[data-clear-picks]", () => show([]));
link.addEventListener("click", () => sessionStorage.removeItem(KEY));

document.addEventListener("htmx:afterSwap", () => show(picked()));
window.addEventListener("pageshow", dropDeleted);
window.addEventListener("focus", dropDeleted);

/** A picked run may have been deleted on its own page, or in another tab. */
function dropDeleted() {
  show(picked());
  for (const id of picked()) {
    api("GET", `/api/runs/${id}`).catch((error) => {
      if (!(error instanceof ApiError)) throw error;
      if (error.status === 404) deselect(id);
    });
  }
}
