const SURROGATE = /[\ud800-\udbff]/;

/**
 * The server counts code points, where JavaScript counts UTF-16 units: an emoji is one there and two here.
 * @param {string} text
 * @returns {{length: number, slice: (start: number, end?: number) => string}}
 */
export function byCodePoint(text) {
  if (!SURROGATE.test(text)) return text;
  const points = Array.from(text);
  return { length: points.length, slice: (start, end) => points.slice(start, end).join("") };
}
