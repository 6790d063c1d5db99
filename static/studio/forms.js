// Every <form method="post"> is sent with fetch, so that a failure leaves the page and its text as they are, and no
// history entry holds a POST to repeat. A form that saves through the JSON API says how with `submitWith`.
// One whose own script calls preventDefault() is left alone.

import { ApiError, csrfToken, send } from "./api.js";
import { byId, on } from "./dom.js";
import { dropDraft, formKey, hasUnsavedText, isDraftTooLarge, keepDraft, moveDraft, restoreDraft } from "./drafts.js";
import { firstError, reveal } from "./errors.js";
import { submitOnce } from "./submit.js";

const POST_FORM = "form[method=post]";

const postForms = () => /** @type {HTMLFormElement[]} */ ([...document.querySelectorAll(POST_FORM)]);

/** Set when the page is left for another in this tab, where the drafts stay. */
let isStayingInTab = false;

/** By form id. @type {Map<string, (form: HTMLFormElement) => Promise<void>>} */
const savers = new Map();

/**
 * Have `save` called in place of posting that form. Double submits and errors are handled as for any other form.
 * @param {string} formId
 * @param {(form: HTMLFormElement) => Promise<void>} save
 */
export function submitWith(formId, save) {
  savers.set(formId, save);
}

// On the window, so that it comes after every other listener.
addEventListener("submit", (event) => {
  const form = /** @type {HTMLFormElement} */ (event.target);
  if (event.defaultPrevented) return;
  if (!form.matches(POST_FORM)) {
    isStayingInTab = form.method === "get";
    return;
  }
  event.preventDefault();
  const save = savers.get(form.id);
  submitOnce(form, () => (save ? save(form) : submit(form, event.submitter)), {
    form,
    leavesPage: !save,
    showBusy: (isBusy) => (form.ariaBusy = isBusy ? "true" : null),
  });
});

// The answer may come between the two clicks of a double click, and put a new button under the second.
on("click", "button", (button, event) => {
  const { type, form } = /** @type {HTMLButtonElement} */ (button);
  if (event.detail > 1 && type === "submit" && form?.matches(POST_FORM)) event.preventDefault();
});

on("input", POST_FORM, (form) => {
  isStayingInTab = false;
  keepDraft(/** @type {HTMLFormElement} */ (form));
});

on("click", "a[href]:not([download], [target], [href^='#'])", (_, event) => {
  isStayingInTab = !(event.ctrlKey || event.metaKey || event.shiftKey);
});

addEventListener("beforeunload", (event) => {
  if (postForms().some(isStayingInTab ? isDraftTooLarge : hasUnsavedText)) event.preventDefault();
});

/** @param {HTMLFormElement} form @param {HTMLElement | null} button */
async function submit(form, button) {
  const address = new URL(button?.getAttribute("formaction") ?? form.getAttribute("action") ?? "", location.href);
  const fields = new FormData(form, button);
  fields.set("csrfmiddlewaretoken", csrfToken());
  const body = form.enctype === "multipart/form-data" ? fields : new URLSearchParams(/** @type {any} */ (fields));
  const { response, text, json } = await send("POST", address, { "X-Studio-Form": "1" }, body);
  const next = response.headers.get("Location");
  if (next) {
    dropDraft(form);
    return go(new URL(next, address));
  }
  const main = json ? null : new DOMParser().parseFromString(text, "text/html").getElementById("main");
  if (!main) throw new ApiError(response.status, json);
  showAnswer(form, main, response.ok, address);
}

/** @param {URL} address */
function go(address) {
  isStayingInTab = true;
  const onlyScrolls = address.hash && address.pathname + address.search === location.pathname + location.search;
  location.assign(address);
  if (onlyScrolls) location.reload();
}

/**
 * Show the page that the view rendered: the form with its errors, or a result that is shown only once.
 * @param {HTMLFormElement} sent @param {HTMLElement} main @param {boolean} ok @param {URL} address
 */
function showAnswer(sent, main, ok, address) {
  const before = postForms();
  byId("main").replaceWith(main);
  /** @param {HTMLFormElement} old */
  const successor = (old) => postForms().find((form) => (old.id ? form.id === old.id : formKey(form) === formKey(old)));
  const form = successor(sent);
  const error = form && firstError(form);
  const isRefused = !ok || Boolean(error);
  if (!isRefused) dropDraft(sent);
  else if (form) moveDraft(sent, form);
  for (const old of before) if (old !== sent || isRefused) copyPasswords(old, successor(old));
  if (address.pathname === location.pathname) history.replaceState(history.state, "", address);
  prepareForms(form);
  main.dispatchEvent(new Event("studio:replaced", { bubbles: true }));
  reveal(error ?? firstError(main) ?? main.querySelector("[autofocus]"));
}

/** The server never sends a password or a key back. @param {HTMLFormElement} from @param {HTMLFormElement} [to] */
function copyPasswords(from, to) {
  for (const typed of [...from.querySelectorAll("input"), ...from.querySelectorAll("textarea")]) {
    const field = (typed.type === "password" || typed.dataset.secret) && to?.elements.namedItem(typed.name);
    if (field instanceof HTMLInputElement || field instanceof HTMLTextAreaElement) field.value = typed.value;
  }
}

/** @param {HTMLFormElement} [answered] one that already holds what was typed */
function prepareForms(answered) {
  // Or on Back the browser would refill the fields itself, over whatever the server has sent.
  for (const form of document.forms) form.setAttribute("autocomplete", "off");
  for (const form of postForms()) if (form !== answered) restoreDraft(form);
}

prepareForms();
// Not sooner, or the browser's jump to the address's fragment would undo it.
addEventListener("load", () => {
  const inForms = [...document.forms].map(firstError);
  reveal(document.querySelector("main > .notice.error[role=alert]") ?? inForms.find(Boolean));
});
