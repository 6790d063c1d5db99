// The list's filters. One that is half typed is left out, and says so, while the others go on working.

import { byId, on } from "../studio/dom.js";

/** The address holds times in UTC, and their boxes show the viewer's own time. With no time, the whole day counts. */
const moments = [...document.querySelectorAll("[data-moment]")].map((pair) => {
  const [date, time] = /** @type {[HTMLInputElement, HTMLInputElement]} */ ([...pair.querySelectorAll("input")]);
  // A run listed at 9:30 started by 9:30, though some seconds into that minute.
  const [wholeDay, seconds] = date.name === "until" ? ["23:59", ":59.999"] : ["00:00", ""];
  const given = new Date(pair.getAttribute("data-moment") ?? "");
  if (!Number.isNaN(+given)) {
    const local = new Date(+given - given.getTimezoneOffset() * 60_000).toISOString();
    date.value = local.slice(0, 10);
    time.value = local.slice(11, 16) === wholeDay ? "" : local.slice(11, 16);
  }
  return { date, time, inUtc: () => new Date(`${date.value}T${time.value || wholeDay}${seconds}`).toISOString() };
});
const version = /** @type {HTMLInputElement | null} */ (document.getElementById("version"));

function sayWhatIsIgnored() {
  for (const { date, time } of moments) {
    let note = "";
    if (!date.validity.valid || (time.value && !date.value)) note = "Not applied until the date is complete.";
    else if (!time.validity.valid) note = "The time is incomplete, so it is not applied.";
    byId(`${date.name}-ignored`).textContent = note;
  }
  byId("version-ignored").textContent = version?.validity.valid ? "" : "Not applied: give a whole number from 1.";
}

// A date box sends no input event until it holds a whole date.
on("keyup", "#filters", sayWhatIsIgnored);
on("input", "#filters", sayWhatIsIgnored);

on("click", "[aria-controls=more-filters]", (button) => {
  button.ariaExpanded = `${!byId("more-filters").toggleAttribute("hidden")}`;
});

document.addEventListener("htmx:configRequest", (event) => {
  /** @type {FormData} */
  const query = /** @type {CustomEvent} */ (event).detail.formData;
  for (const { date, inUtc } of moments) query.set(date.name, date.value && date.validity.valid ? inUtc() : "");
  if (!version?.validity.valid) query.delete("version");
  for (const [name, value] of [...query]) if (!value) query.delete(name);
});
