/**
 * A response from the server that a view can ask for on every frame: it is fetched again only when `key` changes.
 * @template T
 */
export class Resource {
  /** The last response, which is kept while the next one loads. @type {T | null} */
  value = null;
  error = "";
  loading = false;
  /** @type {string | null} */
  #key = null;
  #asked = 0;
  #redraw;

  /** @param {() => void} redraw */
  constructor(redraw) {
    this.#redraw = redraw;
  }

  /** @param {string} key @param {() => Promise<T>} fetch @param {number} [debounceMs] for a key that is being typed */
  load(key, fetch, debounceMs = 0) {
    if (key === this.#key) return this;
    this.#key = key;
    this.loading = true;
    this.error = "";
    const asked = ++this.#asked;
    /** @param {T | null} value @param {string} error */
    const settle = (value, error) => {
      if (asked !== this.#asked) return;
      Object.assign(this, { value, error, loading: false });
      this.#redraw();
    };
    const ask = () =>
      fetch().then(
        (value) => settle(value, ""),
        (/** @type {Error} */ error) => settle(null, error.message),
      );
    if (debounceMs) setTimeout(() => asked === this.#asked && ask(), debounceMs);
    else ask();
    return this;
  }

  retry() {
    this.#key = null;
    this.#redraw();
  }
}
