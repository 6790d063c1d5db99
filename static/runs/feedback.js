// The run's rating, note and tags. Only changed fields are sent, so a stale tab does not undo another's work.

import { api } from "../studio/api.js";
import { toast } from "../studio/dialogs.js";
import { byId, createElement, h } from "../studio/dom.js";
import { dropDraft } from "../studio/drafts.js";
// Importing it also puts any draft back in the form, before this looks for it.
import { submitWith } from "../studio/forms.js";

/** @typedef {{id: string, rating: number, note: string, tags: string[]}} Feedback */

/** @type {Feedback} */
const run = JSON.parse(byId("run").textContent ?? "");
const rating = /** @type {HTMLSelectElement} */ (document.getElementById("feedback-rating"));
const note = /** @type {HTMLTextAreaElement} */ (document.getElementById("feedback-note"));
const tags = /** @type {HTMLTextAreaElement} */ (document.getElementById("feedback-tags"));

/** @param {Feedback} saved */
function summarize(saved) {
  const badges = saved.tags.map((tag) => h("bdi", { class: "badge" }, tag));
  if (saved.note) badges.unshift(h("span", { class: "badge" }, "Has a note"));
  if (saved.rating === 1) badges.unshift(h("span", { class: "badge completed" }, "Rated good"));
  if (saved.rating === -1) badges.unshift(h("span", { class: "badge failed" }, "Rated bad"));
  byId("feedback-saved").replaceChildren(...badges.map((badge) => createElement(badge)));
}

function changes() {
  const lines = tags.value.split("\n").filter((line) => line.trim());
  return {
    rating: rating.selectedOptions[0]?.defaultSelected ? undefined : Number(rating.value),
    note: note.value === note.defaultValue ? undefined : note.value,
    tags: tags.value === tags.defaultValue ? undefined : lines,
  };
}

/** @param {HTMLFormElement} form */
async function save(form) {
  const sent = new Map([note, tags, rating].map((field) => [field, field.value]));
  /** @type {Feedback} */
  const saved = await api("PATCH", `/api/runs/${run.id}`, changes());
  const typedSince = [...sent].flatMap(([field, value]) => (field.value === value ? [] : { field, text: field.value }));
  note.defaultValue = saved.note;
  tags.defaultValue = saved.tags.join("\n");
  for (const option of rating.options) option.defaultSelected = Number(option.value) === saved.rating;
  form.reset();
  dropDraft(form);
  for (const { field, text } of typedSince) field.value = text;
  form.dispatchEvent(new Event("input", { bubbles: true }));
  for (const notice of form.querySelectorAll(".notice[role=status]")) notice.remove();
  summarize(saved);
  toast("Saved the feedback.", "success");
}

submitWith("feedback-form", save);
summarize(run);
if (document.querySelector("#feedback-form .notice")) byId("feedback").toggleAttribute("open", true);
