// Unsaved text, kept in the browser. Each tab writes a draft of its own, so that no tab overwrites another's,
// and finds it again after a reload. The drafts of other tabs, open or closed, are only ever offered.

/** @typedef {{source: string, name: string, base: number, at: number}} Draft */

export class Drafts {
  #prefix;
  #key;

  /**
   * @param {string} user
   * @param {string | null} ladderId
   */
  constructor(user, ladderId) {
    this.#prefix = `draft ${user} ${ladderId} `;
    // A new key at each load, since a duplicated tab starts with the same session storage as its original.
    this.#key = this.#prefix + crypto.getRandomValues(new Uint32Array(2)).join("-");
  }

  /** What this tab left behind when it last had the page open. */
  resume() {
    const left = sessionStorage.getItem(this.#prefix);
    sessionStorage.setItem(this.#prefix, this.#key);
    return left ? this.take(left) : null;
  }

  /** @returns {[string, Draft][]} with their keys, newest first */
  others() {
    return Object.keys(localStorage)
      .filter((key) => key.startsWith(this.#prefix) && key !== this.#key)
      .map((key) => /** @type {[string, Draft]} */ ([key, JSON.parse(localStorage[key])]))
      .sort(([, one], [, other]) => other.at - one.at);
  }

  /**
   * Remove a draft, and give it.
   * @param {string} key
   * @returns {Draft | null}
   */
  take(key) {
    const draft = JSON.parse(localStorage.getItem(key) ?? "null");
    localStorage.removeItem(key);
    return draft;
  }

  /**
   * @param {Omit<Draft, "at">} draft
   * @returns {boolean} false if the browser has no room for it
   */
  keep(draft) {
    try {
      localStorage.setItem(this.#key, JSON.stringify({ ...draft, at: Date.now() }));
      sessionStorage.setItem(this.#prefix, this.#key);
      return true;
    } catch {
      return false;
    }
  }

  drop() {
    localStorage.removeItem(this.#key);
  }

  /** Leave this tab's draft to be offered later, and continue under a new key. */
  setAside() {
    this.#key += "+";
  }
}
