// The list of runs. htmx swaps in the results as the filters change; this adds stars and deleting.

import { ApiError, api } from "../studio/api.js";
import { confirmed, toast } from "../studio/dialogs.js";
import { on } from "../studio/dom.js";
import { clearError, showError } from "../studio/errors.js";
import "./filters.js";
import { deselect, runOf } from "./selection.js";

/** @param {HTMLElement} button @param {unknown} error */
function handleError(button, error) {
  if (!(error instanceof ApiError)) throw error;
  if (error.status === 404) removeRow(button, "That run was already deleted.");
  else showError(error);
}

/** @param {HTMLElement} button @param {string} message */
function removeRow(button, message) {
  const row = button.closest("tr");
  const neighbour = row?.nextElementSibling ?? row?.previousElementSibling;
  deselect(runOf(button));
  if (!neighbour || row?.classList.contains("paused")) return location.reload();
  neighbour.querySelector("a")?.focus();
  row?.remove();
  toast(message, "success");
}

// Fresh results show that the server answers again.
document.addEventListener("htmx:afterSwap", () => clearError());

on("click", "[data-star]", (button, event) => {
  if (event.detail > 1) return; // The second half of a double click would take the star away again.
  const starred = button.ariaPressed !== "true";
  api("PATCH", `/api/runs/${runOf(button)}`, { starred }).then(
    (run) => button.setAttribute("aria-pressed", run.starred),
    (error) => handleError(button, error),
  );
});

on("click", "[data-delete]", async (button) => {
  const id = runOf(button);
  if (!(await confirmed("Delete this run and its log permanently? Its cost stays in the totals.", "Delete"))) return;
  api("DELETE", `/api/runs/${id}`).then(
    () => removeRow(button, "Deleted the run."),
    (error) => handleError(button, error),
  );
});
