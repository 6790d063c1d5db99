/** The form that answers one request. It knows nothing of the page around it, and needs inbox/form.css. */

/** @import { Payloads } from "../runs/log/events.js" */
/** @import { Child } from "../studio/dom.js" */

import { ApiError, api } from "../studio/api.js";
import { h } from "../studio/dom.js";
import { isBusy, submitOnce } from "../studio/submit.js";
import { dropDraft, keyOf, loadDraft, saveDraft } from "./drafts.js";
import { question } from "./question.js";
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
 * @property {string} [done] What the person is told afterwards.
 */
/**
 * @typedef {object} Content
 * @property {Child} heading
 * @property {Child} body
 * @property {Choice[]} choices
 * @property {Choice} [usual] It is open unless another is.
 * @property {Child} [deadline]
 */
/**
 * @typedef {object} Listener
 * @property {() => void} redraw Asks the page to call `draw` again.
 * @property {(run: any) => void} onAnswered With the run, or only its id and status for someone who may not read it.
 * @property {(message: string) => void} [onClosed] Someone else answered first, it timed out, or the run has ended.
 * @property {() => void} [onDismissed] The person has read that, and given up what they typed.
 */

/** @type {Record<InboxRequest["kind"], (request: InboxRequest) => Content>} */
const KINDS = { question, tool: toolRequest };

export class RequestForm {
  #request;
  #listener;
  #content;
  #id;
  #draft;
  #error = "";
  /** Why it can no longer be answered. */
  #closed = "";
  #isAnsweredHere = false;

  /** @param {InboxRequest} request @param {Listener} listener */
  constructor(request, listener) {
    this.#request = request;
    this.#listener = listener;
    this.#content = KINDS[request.kind](request);
    this.#id = keyOf(request);
    this.#draft = loadDraft(this.#id);
  }

  get isClosed() {
    return Boolean(this.#closed);
  }

  get hasTypedText() {
    return Object.values(this.#draft.texts).some(Boolean);
  }

  /** Tells it that its request has closed. An answer that is on its way learns that by itself. @param {string} why */
  close(why) {
    if (this.#closed || isBusy(this)) return;
    this.#closed = why;
    this.#listener.onClosed?.(why);
  }

  /** @param {{place?: Child, readOnly?: Child}} [options] Where it comes from, and why this user cannot answer. */
  draw({ place, readOnly } = {}) {
    const { heading, body } = this.#content;
    const id = this.#id;
    const state = this.#closed ? "card request closed" : "card request";
    return h(
      "section",
      { key: id, id, class: state, "aria-labelledby": `${id}-heading` },
      h("div", { class: "row" }, h("h2", { id: `${id}-heading` }, heading), place),
      !this.#isAnsweredHere && body,
      this.#closed ? this.#outcome() : readOnly ? h("p", { class: "notice" }, readOnly) : this.#controls(),
    );
  }

  #controls() {
    const { choices, usual, deadline } = this.#content;
    const open = choices.find(({ label, isImmediate }) => label === this.#draft.open && !isImmediate) ?? usual;
    return [
      deadline && h("p", { class: "muted small" }, deadline),
      h(
        "div",
        { class: "row choices" },
        choices.map((choice) => this.#button(choice, open)),
      ),
      open ? this.#panel(open) : this.#errorMessage(),
    ];
  }

  #outcome() {
    if (this.#isAnsweredHere) return h("p", { class: "notice success", role: "status" }, this.#closed);
    const typed = Object.values(this.#draft.texts).filter(Boolean);
    const dismiss = () => {
      this.#dropDraft();
      this.#listener.onDismissed?.();
      this.#listener.redraw();
    };
    return h(
      "div",
      { class: "stack" },
      h("p", { class: "notice warning", role: "alert" }, this.#closed),
      typed.map((value) =>
        h(
          "label",
          { class: "field" },
          h("span", {}, "What you typed, which was not sent"),
          h("textarea", { readonly: true, dir: "auto", value }),
        ),
      ),
      h(
        "div",
        { class: "row choices" },
        h("button", { type: "button", class: "button", onclick: singleClick(dismiss) }, "Dismiss"),
      ),
    );
  }

  /** @param {Choice} choice @param {Choice | undefined} open */
  #button(choice, open) {
    const { label, isImmediate } = choice;
    const props = {
      type: "button",
      class: isImmediate && !open && !this.#content.choices[1].isImmediate ? "button primary" : "button",
      dir: "auto",
      // While changes are being typed, one click must not approve without them.
      disabled: Boolean(isImmediate && open),
      "aria-disabled": isBusy(this),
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
      "aria-disabled": isBusy(this),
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
            saveDraft(this.#id, this.#draft);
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
        choice !== this.#content.usual &&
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
    saveDraft(this.#id, this.#draft);
    this.#listener.redraw();
    requestAnimationFrame(() => document.getElementById(`${this.#id}-text`)?.focus());
  }

  #dropDraft() {
    dropDraft(this.#id);
    this.#draft = loadDraft(this.#id);
  }

  /** @param {Choice} choice */
  #send(choice) {
    return submitOnce(this, () => this.#answer(choice), {
      showBusy: (isSending) => {
        if (isSending) this.#error = "";
        this.#listener.redraw();
      },
      onError: (error) => this.#showRefusal(error),
    });
  }

  /** @param {Choice} choice */
  async #answer(choice) {
    const { runId, requestId } = this.#request;
    const run = await api("POST", `/api/runs/${runId}/answer`, { requestId, ...choice.answer(this.#text(choice)) });
    this.#dropDraft();
    this.#closed = choice.done ?? "You have answered this request.";
    this.#isAnsweredHere = true;
    this.#listener.onAnswered(run);
  }

  /** @param {unknown} error */
  #showRefusal(error) {
    if (error instanceof ApiError && error.status === 409) {
      this.#closed = error.detail;
      this.#listener.onClosed?.(error.detail);
    } else if (error instanceof ApiError || error instanceof SyntaxError) this.#error = error.message;
    else throw error;
  }
}

/** The second click of a double click may land on the next request's button. @param {() => unknown} act */
const singleClick = (act) => (/** @type {MouseEvent} */ event) => {
  if (event.detail <= 1) act();
};
