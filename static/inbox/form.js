/** The form that answers one request. It knows nothing of the page around it, and needs inbox/form.css. */

/** @import { Payloads } from "../runs/log/events.js" */
/** @import { Child } from "../studio/dom.js" */

import { ApiError, api, pageUser } from "../studio/api.js";
import { h } from "../studio/dom.js";
import { toolRequest } from "./tool-request.js";

/** @typedef {Payloads["request_opened"] & {runId: string}} InboxRequest As `GET /api/inbox` gives it. */
/**
 * @typedef {object} Choice One way to answer.
 * @property {string} label
 * @property {(text: string) => object} answer The keys to post. It throws a SyntaxError if the text will not do.
 * @property {boolean} [isImmediate] Its button answers. Any other opens `field` and `help`, with a `submit` button.
 * @property {{label: string, initial?: string, isCode?: boolean}} [field]
 * @property {string} [help]
 * @property {string} [submit]
 * @property {boolean} [isDangerous]
 */
/** @typedef {{heading: Child, body: Child, choices: Choice[]}} Content */
/**
 * @typedef {object} Listener
 * @property {() => void} redraw Asks the page to call `draw` again.
 * @property {(run: any) => void} onAnswered With the run, or only its id and status for someone who may not read it.
 * @property {(message: string) => void} [onClosed] Someone else answered first, or the run has ended.
 */

/** @type {Record<InboxRequest["kind"], (request: InboxRequest) => Content>} */
const KINDS = { tool: toolRequest };

export class RequestForm {
  #request;
  #listener;
  #content;
  #id;
  #storageKey;
  /** The open choice and what was typed for each, by label. @type {{open: string, texts: Record<string, string>}} */
  #draft;
  #error = "";
  #isBusy = false;
  /** Why it can no longer be answered. */
  #closed = "";

  /** @param {InboxRequest} request @param {Listener} listener */
  constructor(request, listener) {
    this.#request = request;
    this.#listener = listener;
    this.#content = KINDS[request.kind](request);
    this.#id = `${request.runId}-${request.requestId}`;
    this.#storageKey = `answer ${pageUser()} ${this.#id}`;
    this.#draft = JSON.parse(sessionStorage.getItem(this.#storageKey) ?? '{"open": "", "texts": {}}');
  }

  /** @param {{place?: Child, readOnly?: Child}} [options] Where it comes from, and why this user cannot answer. */
  draw({ place, readOnly } = {}) {
    const { heading, body, choices } = this.#content;
    const open = choices.find(({ label }) => label === this.#draft.open);
    const note = this.#closed || readOnly;
    return h(
      "section",
      { key: this.#id, class: "card request", "aria-labelledby": `${this.#id}-heading` },
      h("div", { class: "row" }, h("h2", { id: `${this.#id}-heading` }, heading), place),
      body,
      note
        ? h("p", { class: "notice", role: "status" }, note)
        : [
            h(
              "div",
              { class: "row choices" },
              choices.map((choice) => this.#button(choice, open)),
            ),
            open ? this.#panel(open) : this.#errorMessage(),
          ],
    );
  }

  /** @param {Choice} choice @param {Choice | undefined} open */
  #button(choice, open) {
    const { label, isImmediate } = choice;
    const props = {
      type: "button",
      class: isImmediate && !open ? "button primary" : "button",
      // While changes are being typed, one click must not run the call without them.
      disabled: Boolean(isImmediate && open),
      "aria-disabled": this.#isBusy,
      "aria-expanded": isImmediate ? undefined : choice === open,
      onclick: singleClick(() => (isImmediate ? this.#send(choice) : this.#open(choice === open ? "" : label))),
    };
    return h("button", props, label);
  }

  /** @param {Choice} choice */
  #panel(choice) {
    const { label, field, help, submit, isDangerous } = choice;
    const id = this.#id;
    const send = {
      type: "button",
      class: isDangerous ? "button danger" : "button primary",
      "aria-disabled": this.#isBusy,
      onclick: singleClick(() => this.#send(choice)),
    };
    return h(
      "div",
      { key: label, class: "field" },
      field && [
        h("label", { for: `${id}-text` }, field.label),
        h("textarea", {
          id: `${id}-text`,
          class: field.isCode ? "mono" : undefined,
          dir: field.isCode ? "ltr" : "auto",
          spellcheck: field.isCode ? "false" : undefined,
          autocapitalize: field.isCode ? "off" : undefined,
          value: this.#text(choice),
          "aria-invalid": Boolean(this.#error),
          "aria-describedby": `${id}-error ${id}-help`,
          oninput: ({ currentTarget }) => {
            this.#draft.texts[label] = currentTarget.value;
            this.#keep();
          },
          onkeydown: ({ key, ctrlKey, metaKey }) => {
            if (key === "Enter" && (ctrlKey || metaKey)) this.#send(choice);
          },
        }),
      ],
      this.#errorMessage(),
      help && h("p", { id: `${id}-help`, class: field ? "help" : "notice warning" }, help),
      h(
        "div",
        { class: "row choices" },
        h("button", send, submit),
        h("button", { type: "button", class: "button quiet", onclick: () => this.#open("") }, "Cancel"),
      ),
    );
  }

  #errorMessage() {
    return this.#error && h("p", { id: `${this.#id}-error`, class: "notice error", role: "alert" }, this.#error);
  }

  /** @param {Choice} choice */
  #text({ label, field }) {
    return this.#draft.texts[label] ?? field?.initial ?? "";
  }

  /** @param {string} label */
  #open(label) {
    this.#draft.open = label;
    this.#error = "";
    this.#keep();
    this.#listener.redraw();
    requestAnimationFrame(() => document.getElementById(`${this.#id}-text`)?.focus());
  }

  #keep() {
    try {
      sessionStorage.setItem(this.#storageKey, JSON.stringify(this.#draft));
    } catch {
      // Megabytes do not fit, and an older draft must not come back in their place.
      sessionStorage.removeItem(this.#storageKey);
    }
  }

  /** @param {Choice} choice */
  async #send(choice) {
    if (this.#isBusy) return;
    const { runId, requestId } = this.#request;
    this.#isBusy = true;
    this.#error = "";
    this.#listener.redraw();
    try {
      const run = await api("POST", `/api/runs/${runId}/answer`, { requestId, ...choice.answer(this.#text(choice)) });
      sessionStorage.removeItem(this.#storageKey);
      this.#closed = "You have answered this request.";
      this.#listener.onAnswered(run);
    } catch (error) {
      if (error instanceof ApiError && error.status === 409) {
        this.#closed = error.detail;
        this.#listener.onClosed?.(error.detail);
      } else if (error instanceof ApiError || error instanceof SyntaxError) this.#error = error.message;
      else throw error;
    } finally {
      this.#isBusy = false;
      this.#listener.redraw();
    }
  }
}

/** The second click of a double click may land on the next request's button. @param {() => unknown} act */
const singleClick = (act) => (/** @type {MouseEvent} */ event) => {
  if (event.detail <= 1) act();
};
