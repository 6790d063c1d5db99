// Unsaved text, kept in the browser. Each tab writes a draft of its own, so that no tab overwrites another's,
// and finds it again after a reload. The drafts of other tabs, open or closed, are only ever offered.

import { readJson, tryStore } from "../../studio/storage.js";
import { studioUrl } from "../../studio/urls.js";
import { randomKey } from "../page.js";

/** @typedef {{source: string, name: string, base: number, at: number}} Draft */

export class Drafts {
  #prefix;
  /** Older drafts are filed under the ladder's id, which may since have passed to another. They are only offered. */
  #idPrefix;
  #pointer;
  #key;

  /**
   * @param {{user: string, id: string | null, serial: number | null}} ladder
   * @param {string} [upload] names an uploaded file. Its draft is resumed only on the page that opened the file.
   */
  constructor({ user, id, serial }, upload = "") {
    const studio = studioUrl("/").slice(0, -1); // Studios under different paths of one host share its storage.
    this.#prefix = `${studio}draft ${user} ${serial} `;
    this.#idPrefix = `${studio}draft ${user} ${id} `;
    this.#pointer = this.#prefix + upload;
    // A new key at each load, since a duplicated tab starts with the same session storage as its original.
    this.#key = this.#prefix + randomKey();
  }

  /** What this tab left behind when it last had the page open. */
  resume() {
    const left = sessionStorage.getItem(this.#pointer);
    sessionStorage.setItem(this.#pointer, this.#key);
    return left ? this.take(left) : null;
  }

  /** @returns {[string, Draft][]} with their keys, newest first */
  others() {
    return Object.keys(localStorage)
      .filter((key) => (key.startsWith(this.#prefix) || key.startsWith(this.#idPrefix)) && key !== this.#key)
      .map((key) => /** @type {[string, Draft]} */ ([key, readJson(localStorage, key)]))
      .sort(([, one], [, other]) => other.at - one.at);
  }

  /**
   * Remove a draft, and give it.
   * @param {string} key
   * @returns {Draft | null}
   */
  take(key) {
    const draft = readJson(localStorage, key);
    localStorage.removeItem(key);
    return draft;
  }

  /**
   * @param {Omit<Draft, "at">} draft
   * @returns {boolean} false if the browser has no room for it
   */
  keep(draft) {
    const text = JSON.stringify({ ...draft, at: Date.now() });
    return tryStore(localStorage, this.#key, text) && tryStore(sessionStorage, this.#pointer, this.#key);
  }

  drop() {
    localStorage.removeItem(this.#key);
  }

  /** Leave this tab's draft to be offered later, and continue under a new key. */
  setAside() {
    this.#key += "+";
  }
}
