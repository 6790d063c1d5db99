// Drafts in the browser's storage, which may have no room for them.

import { pageUser } from "./api.js";

/** @param {Storage} storage @param {string} key @returns {any} null if there is nothing */
export const readJson = (storage, key) => JSON.parse(storage.getItem(key) ?? "null");

/** @param {Storage} storage @param {string} key @param {string} text @returns {boolean} false if there is no room */
export function tryStore(storage, key, text) {
  try {
    storage.setItem(key, text);
    return true;
  } catch {
    return false;
  }
}

/** One user's drafts of one kind, by name. They last as long as the tab, and no other tab sees them. */
export class TabDrafts {
  #prefix;

  /** @param {string} kind @param {string} [user] */
  constructor(kind, user = pageUser()) {
    this.#prefix = `${kind} ${user} `;
  }

  names() {
    const keys = Object.keys(sessionStorage).filter((key) => key.startsWith(this.#prefix));
    return keys.map((key) => key.slice(this.#prefix.length));
  }

  /** @param {string} name */
  load(name) {
    return readJson(sessionStorage, this.#prefix + name);
  }

  /** @param {string} name @param {unknown} draft @returns {boolean} false if there is no room */
  save(name, draft) {
    // Dropped first, so that an older draft never comes back in place of one that did not fit.
    this.drop(name);
    return tryStore(sessionStorage, this.#prefix + name, JSON.stringify(draft));
  }

  /** @param {string} name */
  drop(name) {
    sessionStorage.removeItem(this.#prefix + name);
  }
}
