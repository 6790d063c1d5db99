/** A row for each variant, and its comparison with the baseline in a sentence. */

/** @import { Comparison, Score, Variant } from "./api.js" */
/** @import { ResultsView } from "./view.js" */

import { h } from "../../studio/dom.js";
import { duration, usd } from "../../studio/format.js";
import { clip, counted, percent, points, scorerChoice } from "./labels.js";

const VERDICTS = {
  better: ["completed", "Better"],
  worse: ["failed", "Worse"],
  unclear: ["", "Unclear"],
};
const DETAIL = { class: "muted small" };
const NUMBER = { class: "number" };

/** @param {ResultsView} view */
export function drawSummary(view) {
  const { scorers, variants, status } = view.experiment;
  const hasJudges = scorers.some(({ isJudge }) => isJudge);
  const isFinal = status === "completed";
  const head = h(
    "tr",
    {},
    h("th", {}, "Variant"),
    scorers.map(({ name }) => h("th", {}, h("bdi", {}, name))),
    h("th", NUMBER, "Cost alone"),
    h("th", NUMBER, "Time alone"),
    hasJudges && h("th", NUMBER, "Judges' cost"),
  );
  const rows = variants.map((variant, index) =>
    h(
      "tr",
      {},
      nameCell(variant, index === 0 && variants.length > 1),
      scorers.map(({ name }) => scoreCell(name, variant.scores[name], isFinal)),
      costCells(variant),
      hasJudges && h("td", { ...NUMBER, "data-label": "Judges' cost" }, usd(variant.judgeCostUsd)),
    ),
  );
  return [
    h("div", { class: "card-header" }, h("h2", { id: "summary-title" }, "Variants"), scorerChoice(view, "Compare by")),
    h(
      "div",
      { class: "table-scroll", tabindex: 0, role: "region", "aria-label": "Scores and costs" },
      h("table", { class: "table stacked variants" }, h("thead", {}, head), h("tbody", {}, rows)),
    ),
    h(
      "div",
      { class: "card-body stack findings" },
      findings(view),
      h(
        "p",
        DETAIL,
        scorers.length ? "Ranges are 95% intervals. " : "This experiment has no scorers. ",
        "Cost and time are what a variant would take alone, with no call shared.",
      ),
    ),
  ];
}

/** @param {ResultsView} view */
function findings({ experiment: { variants, status }, scorer }) {
  const comparisons = variants.flatMap(({ scores }) => scores[scorer]?.vsBaseline ?? []);
  const why = status === "running" ? "is still running" : "was stopped before its end";
  return (
    comparisons.length > 0 && [
      status !== "completed" &&
        h("p", {}, h("strong", {}, "These verdicts are provisional. "), `The experiment ${why}, so they may change.`),
      comparisons.map(({ summary, pairs, adjustedP }) =>
        h(
          "p",
          {},
          summary,
          pairs > 0 && h("span", { ...DETAIL, title: "The sign test, after Holm's correction" }, chance(adjustedP)),
        ),
      ),
    ]
  );
}

/** @param {number} p */
const chance = (p) => (p < 0.001 ? " p\u00a0<\u00a00.001" : ` p\u00a0=\u00a0${p.toFixed(3)}`);

/** @param {Variant} variant @param {boolean} isBaseline */
function nameCell({ name, ladder, version, model }, isBaseline) {
  return h(
    "th",
    { scope: "row" },
    h("bdi", {}, name),
    isBaseline && [" ", h("span", { class: "badge" }, "Baseline")],
    h("div", DETAIL, `${ladder}${version ? ` v${version}` : ""}${model ? ` · ${model}` : ""}`),
  );
}

/** @param {string} name @param {Score} score @param {boolean} isFinal */
function scoreCell(name, { mean, low, high, scored, errors, vsBaseline }, isFinal) {
  return h(
    "td",
    { class: "score", "data-label": name },
    h("b", {}, mean === null ? "–" : percent(mean)),
    low !== null && high !== null && h("span", DETAIL, ` ${percent(clip(low))} to ${percent(clip(high))}`),
    h(
      "div",
      DETAIL,
      `${counted(scored, "case")} scored`,
      errors > 0 && [" · ", h("span", { class: "wrong" }, counted(errors, "error"))],
    ),
    vsBaseline && comparison(vsBaseline, isFinal),
  );
}

/** @param {Comparison} comparison @param {boolean} isFinal */
function comparison({ verdict, difference, low, high, summary }, isFinal) {
  const [look, word] = VERDICTS[verdict];
  return h(
    "div",
    { class: "small", title: summary },
    h("span", { class: `badge ${look}` }, isFinal ? word : `${word} so far`),
    difference !== null && ` ${points(difference)} points`,
    low !== null && high !== null && h("span", { class: "muted" }, ` (${points(low)} to ${points(high)})`),
  );
}

/** @param {Variant} variant */
function costCells({ costUsd, costPerTrialUsd, durationMs }) {
  return [
    h(
      "td",
      { ...NUMBER, "data-label": "Cost alone" },
      usd(costUsd),
      costPerTrialUsd !== null && h("div", DETAIL, `${usd(costPerTrialUsd)} a trial`),
    ),
    h(
      "td",
      { ...NUMBER, "data-label": "Time alone" },
      duration(durationMs),
      durationMs !== null && h("div", DETAIL, "a trial"),
    ),
  ];
}
