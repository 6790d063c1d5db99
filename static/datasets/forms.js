// The upload form's preview, which htmx fetches, and the chooser of a dataset.

import { byId, createElement, h, on } from "../studio/dom.js";
import { clearError } from "../studio/errors.js";

// Captured, so that it runs before htmx. The last file's table and Save button must not be shown for this file.
on(
  "change",
  "#file",
  (element, event) => {
    const input = /** @type {HTMLInputElement} */ (element);
    const [file] = input.files ?? [];
    const isTooLarge = file && file.size > Number(input.dataset.largest);
    clearError(input.form);
    if (!file || isTooLarge) {
      event.stopPropagation();
      input.dispatchEvent(new Event("htmx:abort", { bubbles: true }));
    }
    const error = "The file is too large to upload. Remove some cases or columns, or split it.";
    const status = file ? "Reading the file…" : "";
    const notice = isTooLarge ? h("p", { class: "notice error", role: "alert" }, error) : h("p", {}, status);
    byId("preview").replaceChildren(createElement(notice));
  },
  { capture: true },
);

// A browser reports no change when the same file is chosen again, as it is once it has been fixed.
on("click", "#file", (input) => {
  /** @type {HTMLInputElement} */ (input).value = "";
  byId("preview").replaceChildren();
});

for (const failure of ["htmx:responseError", "htmx:sendError"]) {
  document.addEventListener(failure, () => document.getElementById("preview")?.replaceChildren());
}

on("change", "form[data-submit-on-change]", (form) => /** @type {HTMLFormElement} */ (form).requestSubmit());
