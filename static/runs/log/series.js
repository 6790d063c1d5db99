/**
 * How many of `items`, which are in the log's order, had happened by `seq`.
 * @param {readonly {seq: number}[]} items
 * @param {number} seq
 */
export function countUpTo(items, seq) {
  let low = 0;
  let high = items.length;
  while (low < high) {
    const middle = (low + high) >>> 1;
    if (items[middle].seq <= seq) low = middle + 1;
    else high = middle;
  }
  return low;
}

/** @type {<T extends {seq: number}>(items: readonly T[], seq: number) => T[]} */
export const allUpTo = (items, seq) => items.slice(0, countUpTo(items, seq));

/** @type {<T extends {seq: number}>(items: readonly T[], seq: number) => T | undefined} */
export const latestUpTo = (items, seq) => items[countUpTo(items, seq) - 1];

/** @type {<T extends {seq: number}>(item: T | null | undefined, seq: number) => T | undefined} */
export const ifHappened = (item, seq) => (item && item.seq <= seq ? item : undefined);

/**
 * A value that changes as the log grows. Each change is stamped with its event's seq, so any moment is a lookup.
 * @template T
 */
export class Series {
  /** @param {T} first */
  constructor(first) {
    this.changes = [{ seq: 0, value: first }];
    this.last = first;
  }

  /** @param {number} seq @param {T} value */
  set(seq, value) {
    this.changes.push({ seq, value });
    this.last = value;
  }

  /** @param {number} seq */
  at(seq) {
    return this.changes[countUpTo(this.changes, seq) - 1].value;
  }
}

/** Text that only grows, kept once however many pieces it came in. */
export class GrowingText {
  #text = "";
  #lengths = new Series(0);

  /** @param {number} seq @param {string} piece */
  append(seq, piece) {
    this.#text += piece;
    this.#lengths.set(seq, this.#text.length);
  }

  /** @param {number} seq */
  at(seq) {
    return this.#text.slice(0, this.#lengths.at(seq));
  }
}
