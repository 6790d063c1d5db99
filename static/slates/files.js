// The open slate file: its tokens counted as it is typed, Ctrl+S, and saving to a scope that is typed but not shown.

import { byId, on } from "../studio/dom.js";

const CHARACTERS_PER_TOKEN = 4;

on("input", "#file, #scope", update);
document.addEventListener("studio:replaced", update);
update();

addEventListener("keydown", (event) => {
  if (!(event.ctrlKey || event.metaKey) || event.key.toLowerCase() !== "s") return;
  event.preventDefault();
  document.getElementById("save")?.click();
});

function update() {
  const form = document.getElementById("file");
  if (!(form instanceof HTMLFormElement)) return;
  countTokens(form.content.value);
  followScope(form, /** @type {HTMLInputElement} */ (byId("scope")));
}

/** Save goes to the scope in the box, shown or not. @param {HTMLFormElement} form @param {HTMLInputElement} scope */
function followScope(form, scope) {
  const isShown = "shared" in form.dataset || scope.value === scope.defaultValue;
  const address = new URL(form.action);
  address.searchParams.set("scope", scope.value);
  byId("save").setAttribute("formaction", isShown ? form.action : address.href);
  // No revision of the other scope's file has been seen, so if it has one the server shows the difference first.
  form.base.value = isShown ? form.dataset.revision : 0;
  const where = scope.value ? `in the scope “${scope.value}”` : "with no scope";
  byId("other-scope").textContent = isShown
    ? ""
    : `Save writes this to the file ${where}. Press Show to see that file.`;
  byId("other-scope").hidden = isShown;
  for (const button of document.querySelectorAll("[data-shown-scope]")) button.toggleAttribute("disabled", !isShown);
}

/** @param {string} text */
function countTokens(text) {
  const meter = /** @type {HTMLElement} */ (document.getElementById("tokens"));
  const tokens = Math.ceil([...text].length / CHARACTERS_PER_TOKEN);
  meter.querySelector("b")?.replaceChildren(`${tokens}`);
  meter.querySelector("progress")?.setAttribute("value", `${tokens}`);
  meter.classList.toggle("error", tokens > Number(meter.dataset.limit || Infinity));
}
