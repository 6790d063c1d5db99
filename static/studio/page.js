// What works on every page with no script of its own:
//   data-copy="#id"         on a button: copies that element's text or value
//   data-confirm="Sure?"    on a button, a link or a form: asks first
//   data-opens="#id"        on a button: opens that <dialog>
//   data-tabs               on a tablist: see tabs.js
//   <time datetime>         is shown in the viewer's zone
//   <details class="menu">  closes on Escape or a click elsewhere
//   <form method="post">    keeps a draft, is sent once, and shows its errors: see forms.js
//   htmx requests           carry the CSRF token, and show their errors

import { ApiError, sessionHeaders } from "./api.js";
import { confirmed, toast } from "./dialogs.js";
import { on } from "./dom.js";
import { showError } from "./errors.js";
import { dateTime } from "./format.js";
import "./forms.js";
import "./tabs.js";

// Back always asks the server again. No page is in the HTTP cache, and this covers the back-forward cache.
addEventListener("pageshow", (event) => event.persisted && location.reload());

on("click", "[data-copy]", async (button) => {
  const source = document.querySelector(button.dataset.copy ?? "");
  if (!source) return;
  if (!navigator.clipboard) {
    getSelection()?.selectAllChildren(source);
    return toast("The browser allows automatic copying only over HTTPS. The text is selected: press Ctrl+C.");
  }
  await navigator.clipboard.writeText("value" in source ? `${source.value}` : (source.textContent ?? ""));
  toast("Copied.", "success");
});

on("click", "[data-opens]", (button) => {
  const dialog = document.querySelector(button.dataset.opens ?? "");
  if (dialog instanceof HTMLDialogElement) dialog.showModal();
});

let isConfirmed = false;

/**
 * Hold the event back from every other listener, ask, and on a yes make it happen again.
 * @param {HTMLElement} element
 * @param {Event} event
 * @param {HTMLElement | null} button
 * @param {() => void} repeat
 */
async function askFirst(element, event, button, repeat) {
  if (isConfirmed) return;
  event.preventDefault();
  event.stopImmediatePropagation();
  if (!(await confirmed(element.dataset.confirm ?? "", button?.textContent?.trim() || undefined))) return;
  isConfirmed = true;
  repeat();
  isConfirmed = false;
}

on("click", "[data-confirm]:not(form)", (button, event) => askFirst(button, event, button, () => button.click()), {
  capture: true,
});
on(
  "submit",
  "form[data-confirm]",
  (form, event) =>
    askFirst(form, event, event.submitter, () => /** @type {HTMLFormElement} */ (form).requestSubmit(event.submitter)),
  { capture: true },
);

document.addEventListener("click", ({ target }) => {
  if (!(target instanceof Element)) return;
  for (const menu of document.querySelectorAll("details.menu[open]")) {
    if (!menu.contains(target) || target.closest(".menu-items :is(a, button)")) menu.removeAttribute("open");
  }
});

on("keydown", "details.menu[open]", (menu, event) => {
  if (event.key !== "Escape") return;
  menu.removeAttribute("open");
  menu.querySelector("summary")?.focus();
});

// A menu hangs from its button's right edge, which on a phone can push it off the left of the screen.
on(
  "toggle",
  "details.menu[open]",
  (menu) => {
    const items = /** @type {HTMLElement} */ (menu.querySelector(".menu-items"));
    items.style.translate = "";
    items.style.translate = `${Math.max(0, 8 - items.getBoundingClientRect().left)}px`;
  },
  { capture: true },
);

for (const choice of document.querySelectorAll("input[name=theme]")) {
  if (!(choice instanceof HTMLInputElement)) continue;
  choice.checked = choice.value === document.documentElement.dataset.theme;
  choice.addEventListener("change", () => {
    document.documentElement.dataset.theme = choice.value;
    localStorage.setItem("theme", choice.value);
  });
}

function localizeTimes() {
  for (const time of document.querySelectorAll("time")) {
    if (!time.dateTime.includes("T") || time.title) continue;
    const date = new Date(time.dateTime);
    time.textContent = dateTime(date);
    time.title = date.toLocaleString(undefined, { dateStyle: "full", timeStyle: "long" });
  }
}

localizeTimes();
document.addEventListener("htmx:afterSwap", localizeTimes);
document.addEventListener("studio:replaced", ({ target }) => {
  localizeTimes();
  Reflect.get(window, "htmx")?.process(target);
});

document.addEventListener("htmx:configRequest", (event) => {
  Object.assign(/** @type {CustomEvent} */ (event).detail.headers, sessionHeaders());
});

for (const failure of ["htmx:responseError", "htmx:sendError"]) {
  document.addEventListener(failure, (event) => {
    const { xhr } = /** @type {CustomEvent} */ (event).detail;
    const body = xhr.getResponseHeader("Content-Type")?.includes("json") ? JSON.parse(xhr.responseText) : null;
    showError(new ApiError(xhr.status, body));
  });
}
