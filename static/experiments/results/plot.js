/** Score against cost or time, with intervals and the frontier. */

/** @import { Variant } from "./api.js" */
/** @import { ResultsView } from "./view.js" */
/** @typedef {{name: string, amount: number, mean: number, low: number, high: number}} Point */
/** @typedef {(typeof AXES)["cost"]} Axis */

import { h } from "../../studio/dom.js";
import { duration, usd } from "../../studio/format.js";
import { clip, percent } from "./labels.js";

const AXES = {
  cost: { name: "Cost", less: "cheaper", format: usd, of: (/** @type {Variant} */ each) => each.costPerTrialUsd },
  time: { name: "Time", less: "faster", format: duration, of: (/** @type {Variant} */ each) => each.durationMs },
};
const HEIGHT = 290;
const MARGIN = { top: 20, right: 36, bottom: 46, left: 52 };
const LABEL = { height: 14, characters: 22, characterWidth: 7, gap: 10 };
const MOST_LABELS = 10;

/** @param {ResultsView} view @param {number} width */
export function drawPlot(view, width) {
  const { scorer, experiment } = view;
  const costs = experiment.variants.filter((each) => each.durationMs !== null).map(AXES.cost.of);
  const costTellsLittle = costs.length > 0 && !costs.some(Boolean);
  const key = view.axis === "time" || (view.axis !== "cost" && costTellsLittle) ? "time" : "cost";
  const axis = AXES[key];
  const scored = experiment.variants.filter(({ scores }) => scores[scorer].mean !== null);
  const points = scored.flatMap((variant) => {
    const { mean, low, high } = variant.scores[scorer];
    const amount = axis.of(variant);
    if (amount === null || mean === null) return [];
    return { name: variant.name, amount, mean, low: clip(low ?? mean), high: clip(high ?? mean) };
  });
  const unpriced = key === "cost" ? scored.filter((each) => each.costUsd === null).map(({ name }) => name) : [];
  const choices = Object.entries(AXES).map(([each, { name }]) =>
    h("button", { class: "button small", "aria-pressed": each === key, onclick: () => view.go({ axis: each }) }, name),
  );
  return [
    h(
      "div",
      { class: "card-header" },
      h("h2", { id: "plot-title" }, h("bdi", {}, scorer), ` against ${key}`),
      h("div", { class: "row push", role: "group", "aria-label": "Horizontal axis" }, choices),
    ),
    chart(points, axis, width),
    h(
      "p",
      { class: "muted small caption" },
      `Filled points are on the frontier: no other variant is as good and ${axis.less}, or better for the same ${key}. `,
      "Bars are 95% intervals.",
      costTellsLittle && " Every variant is free or unpriced, so only time tells them apart.",
      unpriced.length > 0 && ` Left out for having no price: ${unpriced.join(", ")}.`,
    ),
  ];
}

/** @param {Point[]} points @param {Axis} axis @param {number} width */
function chart(points, axis, width) {
  const ticks = ticksUpTo(Math.max(0, ...points.map(({ amount }) => amount)), width < 480 ? 3 : 5);
  const [left, right, bottom] = [MARGIN.left, width - MARGIN.right, HEIGHT - MARGIN.bottom];
  const x = (/** @type {number} */ amount) => left + ((right - left) * amount) / (ticks.at(-1) || 1);
  const y = (/** @type {number} */ score) => bottom - (bottom - MARGIN.top) * score;
  const frontier = points
    .filter((point) => !points.some((other) => beats(other, point)))
    .sort((a, b) => a.amount - b.amount);
  const describe = (/** @type {Point} */ point) =>
    `${point.name}: ${percent(point.mean)} at ${axis.format(point.amount)}${frontier.includes(point) ? ", on the frontier" : ""}`;
  const labelled = points.length > MOST_LABELS ? frontier.slice(-MOST_LABELS) : points;
  return h(
    "svg",
    {
      class: "plot",
      viewBox: `0 0 ${width} ${HEIGHT}`,
      role: "img",
      "aria-label": points.map(describe).join(". ") || "Nothing to plot",
    },
    [0, 0.25, 0.5, 0.75, 1].map((score) => [
      h("line", { class: "rule", x1: left, x2: right, y1: y(score), y2: y(score) }),
      h("text", { class: "tick end", x: left - 10, y: y(score) + 4 }, percent(score)),
    ]),
    ticks.map((tick) => h("text", { class: "tick", x: x(tick), y: bottom + 20 }, axis.format(tick))),
    h("text", { class: "tick", x: (left + right) / 2, y: HEIGHT - 6 }, `${axis.name} of a trial`),
    h("polyline", {
      class: "frontier",
      points: frontier.map(({ amount, mean }) => `${x(amount)},${y(mean)}`).join(" "),
    }),
    points.map((point) =>
      h(
        "g",
        { key: point.name, class: frontier.includes(point) ? "point best" : "point" },
        h("title", {}, describe(point)),
        h("path", { d: `M${x(point.amount) - 4} ${y(point.low)}h8h-4V${y(point.high)}h-4h8` }),
        h("circle", { cx: x(point.amount), cy: y(point.mean), r: 5 }),
      ),
    ),
    labels(
      labelled.map(({ name, amount, mean }) => ({ name, x: x(amount), y: y(mean) })),
      width,
    ),
  );
}

/** @param {Point} one @param {Point} other */
const beats = (one, other) =>
  one.amount <= other.amount && one.mean >= other.mean && (one.amount < other.amount || one.mean > other.mean);

/** Round values from 0 to at least `most`. @param {number} most @param {number} gaps how many, at most */
function ticksUpTo(most, gaps) {
  if (!most) return [0];
  const unit = 10 ** Math.floor(Math.log10(most / gaps));
  const step = unit * ([1, 2, 5].find((times) => times * unit * gaps >= most) ?? 10);
  return Array.from({ length: Math.ceil(most / step) + 1 }, (_, index) => index * step);
}

/**
 * Each name goes beside its point, or on the nearest line that is free.
 * @param {{name: string, x: number, y: number}[]} places @param {number} width
 */
function labels(places, width) {
  /** @type {{start: number, end: number, y: number}[]} */
  const taken = [];
  return places.map(({ name, x, y: wanted }) => {
    const letters = [...name];
    const text = letters.length > LABEL.characters ? `${letters.slice(0, LABEL.characters - 1).join("")}…` : name;
    const length = text.length * LABEL.characterWidth;
    const isLeft = x + LABEL.gap + length > width;
    const start = isLeft ? x - LABEL.gap - length : x + LABEL.gap;
    const end = start + length;
    let y = wanted;
    while (taken.some((other) => other.start < end && start < other.end && Math.abs(other.y - y) < LABEL.height)) {
      y += wanted < HEIGHT / 2 ? 2 : -2;
    }
    taken.push({ start, end, y });
    return h("text", { class: isLeft ? "name end" : "name", x: isLeft ? end : start, y: y + 4 }, text);
  });
}
