/** @import { ResultsView } from "./view.js" */

import { h } from "../../studio/dom.js";

/** @param {number} value */
export const count = (value) => value.toLocaleString("en-US");

/** @param {number} value @param {string} noun */
export const counted = (value, noun) => `${count(value)} ${noun}${value === 1 ? "" : "s"}`;

/** Student's interval can pass what a score can be. @param {number} value */
export const clip = (value, least = 0) => Math.min(1, Math.max(least, value));

/** Rounding never turns some into none, or most into all. @param {number} share */
export function percent(share) {
  if (share > 0 && share < 0.0005) return "<0.1%";
  if (share < 1 && share >= 0.9995) return ">99.9%";
  return share.toLocaleString("en-US", { style: "percent", maximumFractionDigits: 1 });
}

/** A difference of two scores, in percentage points. @param {number} difference */
export const points = (difference) =>
  (100 * clip(difference, -1))
    .toLocaleString("en-US", { signDisplay: "exceptZero", maximumFractionDigits: 1 })
    .replace("-", "−");

/** @param {ResultsView} view @param {string} label */
export function scorerChoice(view, label) {
  const { scorers } = view.experiment;
  const select = h(
    "select",
    { value: view.scorer, onchange: ({ currentTarget }) => view.go({ scorer: currentTarget.value, page: "" }) },
    scorers.map(({ name }) => h("option", { value: name }, name)),
  );
  return scorers.length > 1 && h("label", { class: "row push" }, h("span", { class: "muted small" }, label), select);
}
