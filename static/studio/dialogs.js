import { createElement, h } from "./dom.js";

const TOAST_MS = 5000;

/**
 * Ask before doing something that cannot be undone.
 * @param {string} question
 * @param {string} [action] the label of the button that goes ahead
 * @returns {Promise<boolean>}
 */
export function confirmed(question, action = "Continue") {
  const buttons = h(
    "div",
    { class: "row push" },
    h("button", { class: "button", value: "", autofocus: true }, "Cancel"),
    h("button", { class: "button primary", value: "yes" }, action),
  );
  const markup = h(
    "dialog",
    { role: "alertdialog", "aria-labelledby": "question" },
    h("form", { class: "form", method: "dialog" }, h("p", { id: "question" }, question), buttons),
  );
  const dialog = /** @type {HTMLDialogElement} */ (createElement(markup));
  document.body.append(dialog);
  dialog.showModal();
  return new Promise((resolve) => {
    dialog.addEventListener("close", () => {
      dialog.remove();
      resolve(dialog.returnValue === "yes");
    });
  });
}

/**
 * Show a message in the corner of the page, replacing the previous one. An error stays until it is dismissed.
 * @param {import("./dom.js").Child} text
 * @param {"info" | "success" | "warning" | "error"} [level]
 */
export function toast(text, level = "info") {
  const dismiss = () => notice.remove();
  /** @type {HTMLElement} */
  const notice = createElement(
    h(
      "div",
      { class: `notice ${level}` },
      h("span", {}, text),
      h("button", { class: "button quiet small", onclick: dismiss }, "Dismiss"),
    ),
  );
  document.getElementById("toasts")?.replaceChildren(notice);
  if (level !== "error") setTimeout(dismiss, TOAST_MS);
}
