import { TabDrafts } from "../../studio/storage.js";

/**
 * @typedef {{kind: "slate", fileKey: string, metatag: string} | {kind: "output", nodeKey: string}
 *   | {kind: "prompt", instanceId: string, stepId: string}} Subject What a person is editing.
 */
/**
 * @typedef {object} Draft
 * @property {Subject} subject
 * @property {string} text
 * @property {string} base What the subject held when the typing began, to tell whether anyone has changed it since.
 * @property {boolean} [keep] For later runs too.
 * @property {string} [error]
 */

/** Text that has been typed and not saved. It lives outside the page's elements, and survives a reload. */
export class Drafts {
  /** @type {Map<string, Draft>} */
  #drafts;

  /** @param {string} runId */
  constructor(runId) {
    const stored = new TabDrafts("run-edits");
    this.#drafts = new Map(stored.load(runId) ?? []);
    addEventListener("pagehide", () => stored.save(runId, [...this.#drafts]));
    addEventListener("beforeunload", (event) => this.unsaved.length && event.preventDefault());
  }

  get unsaved() {
    return [...this.#drafts.values()].filter(({ text, base }) => text !== base);
  }

  /** @param {Subject} subject */
  get(subject) {
    return this.#drafts.get(JSON.stringify(subject));
  }

  /** @param {Draft} draft */
  put(draft) {
    this.#drafts.set(JSON.stringify(draft.subject), draft);
  }

  /** @param {Subject} subject */
  drop(subject) {
    this.#drafts.delete(JSON.stringify(subject));
  }
}
