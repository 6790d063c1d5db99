// What has been typed into a form and not saved. It is kept in the tab's session storage, by user and by the form's
// address, so it survives a reload and Back, and no tab overwrites another's.

import { pageUser } from "./api.js";
import { createElement, h } from "./dom.js";
import { TabDrafts } from "./storage.js";

/** @typedef {HTMLInputElement | HTMLTextAreaElement | HTMLSelectElement} Field */
/** @typedef {{label: string, typed: string, base: string}} Change `base` is what the server had when typing began. */
/** @typedef {{changes: Record<string, Change>, conflicts: Record<string, Change>}} Draft Both are by `fieldKey`. */

const NEVER_KEPT = ["password", "hidden", "file", "submit", "button"];
const URL_WITH_PASSWORD = /^\s*\w+:\/\/[^\s/]*@/;

const stored = new TabDrafts("form");

/** @type {WeakSet<HTMLFormElement>} */
const tooLarge = new WeakSet();

/** The same for a form however its page was reached. @param {HTMLFormElement} form */
export function formKey(form) {
  const { pathname, searchParams } = new URL(form.getAttribute("action") ?? "", location.href);
  return `${pathname} ${JSON.stringify([...searchParams].filter(([, value]) => value).sort())}`;
}

/** @param {HTMLFormElement} form */
export function keepDraft(form) {
  const draft = load(form);
  for (const [key, field] of fieldsOf(form)) {
    // A refused form comes back with the typed text as its default, so an earlier base is the true one.
    const change = { label: labelOf(field), typed: read(field), base: draft.changes[key]?.base ?? readDefault(field) };
    if (URL_WITH_PASSWORD.test(change.typed)) delete draft.changes[key];
    else if (key in draft.changes || change.typed !== change.base) draft.changes[key] = change;
  }
  store(form, draft);
}

/** @param {HTMLFormElement} form */
export function dropDraft(form) {
  stored.drop(formKey(form));
  tooLarge.delete(form);
}

/** Whether the storage had no room, so that the text is only on the page. @param {HTMLFormElement} form */
export const isDraftTooLarge = (form) => tooLarge.has(form);

/** @param {HTMLFormElement} from @param {HTMLFormElement} to */
export function moveDraft(from, to) {
  const draft = load(from);
  dropDraft(from);
  store(to, draft);
}

/** Whether closing the tab would lose text that may have taken a while to write. @param {HTMLFormElement} form */
export function hasUnsavedText(form) {
  const { changes } = load(form);
  return [...fieldsOf(form)].some(
    ([key, field]) => field.type === "textarea" && field.value !== (changes[key]?.base ?? readDefault(field)),
  );
}

/**
 * Put the draft back into a form that is fresh from the server. Where the saved value has changed since the typing
 * began, the saved value stays and the typed one is offered.
 * @param {HTMLFormElement} form
 */
export function restoreDraft(form) {
  const fields = fieldsOf(form);
  if (!fields.size) return;
  const { changes, conflicts } = load(form);
  /** @type {Draft} */
  const draft = { changes: {}, conflicts: {} };
  for (const [key, change] of [...Object.entries(conflicts), ...Object.entries(changes)]) {
    const field = fields.get(key);
    const saved = field && readDefault(field);
    if (change.typed === change.base || change.typed === saved) continue;
    if (field && saved === change.base) {
      write(field, change.typed);
      draft.changes[key] = change;
    } else draft.conflicts[key] = change;
  }
  store(form, draft);
  for (const [key, change] of Object.entries(draft.conflicts)) offer(form, key, change, fields.get(key));
  if (Object.keys(draft.changes).length) announce(form, Object.values(draft.changes));
  if (!isEmpty(draft)) form.dispatchEvent(new Event("input", { bubbles: true }));
}

/** @param {HTMLFormElement} form @param {Change[]} changes */
function announce(form, changes) {
  const names = new Intl.ListFormat("en").format(changes.map(({ label }) => `“${label}”`));
  const secrets = form.querySelector("[type=password]") ? " Passwords and keys are not kept: enter them again." : "";
  const discard = () => {
    store(form, { ...load(form), changes: {} });
    form.reset();
    notice.remove();
    form.dispatchEvent(new Event("input", { bubbles: true }));
  };
  /** @type {HTMLElement} */
  const notice = createElement(
    h(
      "div",
      { class: "notice row", role: "status" },
      h("span", {}, `Your unsaved changes to ${names} are restored.${secrets}`),
      h("button", { type: "button", class: "button small push", onclick: discard }, "Discard"),
    ),
  );
  form.prepend(notice);
}

/** @param {HTMLFormElement} form @param {string} key @param {Change} change @param {Field | undefined} field */
function offer(form, key, { label, typed }, field) {
  /** @param {boolean} use */
  const settle = (use) => {
    const draft = load(form);
    delete draft.conflicts[key];
    store(form, draft);
    notice.remove();
    if (use && field) write(field, typed);
    form.dispatchEvent(new Event("input", { bubbles: true }));
  };
  /** @type {HTMLElement} */
  const notice = createElement(
    h(
      "div",
      { class: "notice warning stack", role: "status" },
      h("p", {}, `“${label}” has ${field ? "changed" : "been removed"} since you edited it. Your unsaved value was:`),
      h("pre", { class: "code", dir: "auto", tabindex: 0 }, typed || "(empty)"),
      h(
        "div",
        { class: "row" },
        field && h("button", { type: "button", class: "button small", onclick: () => settle(true) }, "Use mine"),
        h("button", { type: "button", class: "button small", onclick: () => settle(false) }, "Discard mine"),
      ),
    ),
  );
  form.prepend(notice);
}

/** @param {HTMLFormElement} form @returns {Draft} */
const load = (form) => stored.load(formKey(form)) ?? { changes: {}, conflicts: {} };

/** @param {Draft} draft */
const isEmpty = ({ changes, conflicts }) => !Object.keys({ ...changes, ...conflicts }).length;

/** @param {HTMLFormElement} form @param {Draft} draft */
function store(form, draft) {
  dropDraft(form);
  if (!isEmpty(draft) && !stored.save(formKey(form), draft)) tooLarge.add(form);
}

/** The fields that a draft may hold. @param {HTMLFormElement} form @returns {Map<string, Field>} */
function fieldsOf(form) {
  const all = /** @type {Field[]} */ ([...form.elements].filter((each) => each.matches("input, textarea, select")));
  const kept = all.filter((field) => field.name && !NEVER_KEPT.includes(field.type) && !field.dataset.secret);
  return new Map(pageUser() && form.dataset.draft !== "off" ? kept.map((field) => [fieldKey(field), field]) : []);
}

/** @param {Field} field */
const isTickBox = (field) => field.type === "checkbox" || field.type === "radio";

/** @param {Field} field */
const fieldKey = (field) => `${field.name}=${isTickBox(field) ? field.value : ""}`;

/** @param {Field} field */
const labelOf = (field) => field.labels?.[0]?.textContent?.trim() || field.ariaLabel || field.name;

/** @param {Iterable<HTMLOptionElement>} options */
const joined = (options) => Array.from(options, (option) => option.value).join("\n");

/** @param {Field} field */
function read(field) {
  if (field instanceof HTMLSelectElement) return joined(field.selectedOptions);
  return field instanceof HTMLInputElement && isTickBox(field) ? (field.checked ? "on" : "off") : field.value;
}

/** What the server put in the field. @param {Field} field */
function readDefault(field) {
  if (field instanceof HTMLSelectElement) {
    const chosen = [...field.options].filter((option) => option.defaultSelected);
    return joined(chosen.length || field.multiple ? chosen : [...field.options].slice(0, 1));
  }
  if (field instanceof HTMLInputElement && isTickBox(field)) return field.defaultChecked ? "on" : "off";
  return field.defaultValue;
}

/** @param {Field} field @param {string} value */
function write(field, value) {
  if (field instanceof HTMLSelectElement) {
    for (const option of field.options) option.selected = value.split("\n").includes(option.value);
  } else if (field instanceof HTMLInputElement && isTickBox(field)) field.checked = value === "on";
  else field.value = value;
}
