/** For each variant, how often each step had a right answer, and how often its gate kept one. */

/** @import { Experiment, FunnelStep } from "./api.js" */

import { h } from "../../studio/dom.js";
import { percent } from "./labels.js";

/** @param {Experiment} experiment */
export function drawFunnel({ variants, scorers: [first] }) {
  const shown = variants.filter(({ funnel }) => funnel.length);
  const empty = first.isJudge
    ? "The funnel applies the first scorer to every step, so it needs one that is not a judge."
    : "No trial has been scored yet.";
  return [
    h(
      "div",
      { class: "card-header" },
      h("h2", { id: "funnel-title" }, "Where right answers are lost"),
      h("span", { class: "muted small push" }, "By ", h("bdi", {}, first.name)),
    ),
    h(
      "div",
      { class: "card-body funnels", tabindex: 0, role: "group", "aria-label": "The funnel of each variant" },
      !shown.length && h("p", { class: "muted" }, empty),
      shown.map(({ name, funnel, funnelSummary }) =>
        h(
          "div",
          { key: name },
          h("h3", {}, h("bdi", {}, name)),
          h("p", { class: "small" }, funnelSummary),
          h("div", { class: "funnel small" }, funnel.map(bar)),
        ),
      ),
    ),
  ];
}

/** @param {FunnelStep} step */
function bar({ name, hasGate, produced, survived }) {
  return [
    h("span", { class: "truncate muted", title: name, dir: "auto" }, name),
    h(
      "span",
      { class: "bar" },
      h("span", { class: "kept", style: { width: `${100 * survived}%` } }),
      h("span", { class: "pruned", title: "Pruned by the gate", style: { width: `${100 * (produced - survived)}%` } }),
    ),
    h("span", {}, percent(produced), hasGate && h("span", { class: "muted" }, `, ${percent(survived)} kept`)),
  ];
}
