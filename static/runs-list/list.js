// The list of runs. htmx swaps in the results as the filters change; this adds stars, deleting and local times.

import { ApiError, api } from "../studio/api.js";
import { confirmed, toast } from "../studio/dialogs.js";
import { on } from "../studio/dom.js";
import { deselect, runOf } from "./selection.js";

/** @param {unknown} error */
function showError(error) {
  if (!(error instanceof ApiError)) throw error;
  toast(error.detail, "error");
}

on("click", "[data-star]", (button) => {
  const starred = button.ariaPressed !== "true";
  api("PATCH", `/api/runs/${runOf(button)}`, { starred }).then((run) => {
    button.ariaPressed = `${run.starred}`;
  }, showError);
});

on("click", "[data-delete]", async (button) => {
  const id = runOf(button);
  if (!(await confirmed("Delete this run and its log permanently? Its cost stays in the totals.", "Delete"))) return;
  api("DELETE", `/api/runs/${id}`).then(() => {
    const row = button.closest("tr");
    const neighbour = row?.nextElementSibling ?? row?.previousElementSibling;
    deselect(id);
    if (!neighbour || row?.classList.contains("paused")) return location.reload();
    neighbour.querySelector("a")?.focus();
    row?.remove();
    toast("Deleted the run.", "success");
  }, showError);
});

on("click", "[aria-controls=more-filters]", (button) => {
  button.ariaExpanded = `${!document.getElementById("more-filters")?.toggleAttribute("hidden")}`;
});

// The URL holds times in UTC, and their boxes show the viewer's own time.
const moments = /** @type {NodeListOf<HTMLInputElement>} */ (document.querySelectorAll("[data-moment]"));
for (const box of moments) {
  const moment = new Date(box.dataset.moment ?? "");
  if (box.dataset.moment)
    box.value = new Date(+moment - moment.getTimezoneOffset() * 60_000).toISOString().slice(0, 16);
}

document.addEventListener("htmx:configRequest", (event) => {
  /** @type {FormData} */
  const query = /** @type {CustomEvent} */ (event).detail.formData;
  for (const box of moments) {
    // A run listed at 9:30 started by 9:30, though some seconds into that minute.
    const seconds = box.name === "until" ? ":59.999" : "";
    if (box.value) query.set(box.name, new Date(box.value + seconds).toISOString());
  }
  for (const [name, value] of [...query]) if (!value) query.delete(name);
});
