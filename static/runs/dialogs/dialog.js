/** @import { Child } from "../../studio/dom.js" */
/** @import { RunView } from "../page/view.js" */

import { draw, h } from "../../studio/dom.js";
import { isBusy, submitOnce } from "../../studio/submit.js";
import { button } from "../draw/components.js";

export const dialog = /** @type {HTMLDialogElement} */ (document.getElementById("run-dialog"));

let opened = 0;

/**
 * Shows `body`, which is drawn again with every frame. If `submit` is refused the dialog stays, and says why.
 * @param {RunView} view
 * @param {{title: string, action?: string, ready?: () => boolean, submit?: () => unknown}} form
 * @param {() => Child} body
 */
export function openDialog(view, { title, action, ready = () => true, submit }, body) {
  const key = ++opened;

  async function send() {
    if ((await submit?.()) !== false && key === opened) dialog.close();
  }

  /** @param {SubmitEvent} event */
  function onsubmit(event) {
    event.preventDefault();
    const form = /** @type {HTMLFormElement} */ (event.currentTarget);
    if (ready()) submitOnce(onsubmit, send, { form, showBusy: () => view.redraw() });
  }

  view.dialog = () =>
    h(
      "form",
      { key, class: "form", onsubmit },
      h("h2", { id: "run-dialog-title", dir: "auto" }, title),
      body(),
      h(
        "div",
        { class: "row push" },
        button(action ? "Cancel" : "Close", () => dialog.close()),
        action && h("button", { class: "button primary", disabled: isBusy(onsubmit) || !ready() }, action),
      ),
    );
  draw(dialog, view.dialog());
  dialog.showModal();
}
