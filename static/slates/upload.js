// The upload form of a shared folder: one choice at a time, a folder's paths, and limits checked before sending.

import { on } from "../studio/dom.js";
import { clearError } from "../studio/errors.js";

on("change", "form.upload [type=file]", (element) => {
  const input = /** @type {HTMLInputElement} */ (element);
  const form = /** @type {HTMLFormElement} */ (input.form);
  clearError(form);
  for (const each of form.querySelectorAll("input")) {
    each.setCustomValidity("");
    if (each.type === "file" && each !== input) each.value = "";
  }
  const files = [...(input.files ?? [])];
  // Paths begin with the name of the chosen folder, which the shared folder stands for.
  const paths = files.map((file) => file.webkitRelativePath.replace(/^[^/]*\//, ""));
  form.paths.value = input.webkitdirectory ? JSON.stringify(paths) : "";
  input.setCustomValidity(whyTooLarge(files, Number(form.dataset.mostFiles), Number(form.dataset.largest)));
  input.reportValidity();
});

/** @param {File[]} files @param {number} mostFiles @param {number} largest */
function whyTooLarge(files, mostFiles, largest) {
  if (files.length > mostFiles) return `That is ${files.length} files, and a shared folder holds at most ${mostFiles}.`;
  const bytes = files.reduce((sum, file) => sum + file.size, 0);
  return bytes > largest ? `An upload may have at most ${largest / 2 ** 20} MB. Choose fewer files.` : "";
}
