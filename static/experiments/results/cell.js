/** One case under one variant. Of several repeats it shows one, at first the worst. */

/** @import { Trial } from "./api.js" */
/** @import { ResultsView } from "./view.js" */

import { h } from "../../studio/dom.js";
import { duration, usd } from "../../studio/format.js";
import { studioUrl } from "../../studio/urls.js";

const UNFINISHED = { pending: "Waiting", running: "Running", scoring: "Scoring" };

/** @param {ResultsView} view @param {string} variant @param {Trial[]} trials */
export function drawCell(view, variant, trials) {
  const props = { "data-variant": variant };
  if (!trials.length) return h("td", props, h("span", { class: "muted small" }, "Not started"));
  const key = `${trials[0].case} ${variant}`;
  /** @param {Trial} trial */
  const rank = ({ status, error, scores }) => (status !== "done" ? 2 : error ? -1 : (scores[view.scorer] ?? 1));
  const worst = trials.reduce((one, other) => (rank(other) < rank(one) ? other : one));
  const shown = trials.find(({ repeat }) => repeat === view.repeats.get(key)) ?? worst;
  /** @param {Trial} trial */
  const show = ({ repeat }) => {
    view.repeats.set(key, repeat);
    view.redraw();
  };
  /** @param {Trial} trial */
  const choice = (trial) => {
    const score = trial.scores[view.scorer];
    const label = `Repeat ${trial.repeat}: ${score === undefined ? "no score" : scoreText(score)}`;
    const state = { "aria-pressed": trial === shown, "aria-label": label, title: label };
    return h("button", { class: `repeat ${lookOf(score)}`, ...state, onclick: () => show(trial) }, `${trial.repeat}`);
  };
  if (view.experiment.repeats === 1) return h("td", props, drawTrial(view, shown));
  // A worse repeat that ends later must not replace the one that the user is on.
  const hold = () => view.repeats.set(key, shown.repeat);
  return h(
    "td",
    { ...props, onpointerenter: hold },
    h("div", { class: "repeats", role: "group", "aria-label": "Repeats" }, trials.map(choice)),
    drawTrial(view, shown, hold),
  );
}

/** @param {ResultsView} view @param {Trial} trial @param {() => void} [onfocus] */
function drawTrial(view, trial, onfocus) {
  const { status, output, error, note, loss, runId } = trial;
  const { scorers } = view.experiment;
  const name = `case ${trial.case}, ${trial.variant}`;
  const step = trial.lossStepId ? `?${new URLSearchParams({ step: trial.lossStepId })}` : "";
  const isRunError = error && !Object.keys(trial.details).length;
  const unfinished = status !== "done" && (view.experiment.status === "stopped" ? "Unfinished" : UNFINISHED[status]);
  const isChosen = view.chosen.some((each) => each.runId === runId);
  const choose = () => {
    const others = view.chosen.filter((each) => each.runId !== runId);
    view.chosen = isChosen ? others : [...others.slice(-1), trial];
    view.redraw();
  };
  return h(
    "div",
    { class: "trial" },
    h(
      "div",
      { class: "trial-head" },
      h(
        "div",
        { class: "row" },
        unfinished && h("span", { class: "badge queued" }, unfinished),
        isRunError
          ? h("span", { class: "badge warned" }, "Error")
          : scorers.map((scorer) => badge(scorer.name, trial.scores[scorer.name])),
      ),
      runId && [
        h(
          "a",
          { class: "small", href: studioUrl(`/runs/${runId}${step}`), "aria-label": `Open ${name}`, onfocus },
          "Open",
        ),
        h("input", {
          type: "checkbox",
          checked: isChosen,
          "aria-label": `Compare ${name}`,
          title: "Compare",
          onchange: choose,
          onfocus,
        }),
      ],
    ),
    output && h("p", { class: "clamped answer", dir: "auto", title: output }, output),
    isRunError && line(error, "wrong"),
    note && line(note, "muted"),
    scorers.map((scorer) => reason(view, trial, scorer.name)),
    loss && line(loss, trial.lossStepId ? "loss" : "muted"),
    trial.durationMs !== null &&
      h("p", { class: "muted small" }, `${usd(trial.costUsd)} · ${duration(trial.durationMs)}`),
  );
}

/** @param {string} text @param {string} look */
const line = (text, look) => h("p", { class: `clamped small ${look}`, dir: "auto", title: text }, text);

/** A condition that passed needs no reason. @param {ResultsView} view @param {Trial} trial @param {string} scorer */
function reason({ experiment }, { scores, details, note }, scorer) {
  if (!Object.hasOwn(details, scorer)) return null;
  const { reason, runId } = details[scorer];
  const isNews = reason && reason !== note && (runId || scores[scorer] !== 1);
  return [
    isNews &&
      line(
        experiment.scorers.length > 1 ? `${scorer}: ${reason}` : reason,
        scores[scorer] === null ? "wrong" : "muted",
      ),
    runId && h("a", { class: "small", href: studioUrl(`/runs/${runId}`) }, `Open the judge “${scorer}”`),
  ];
}

/** @param {string} scorer @param {number | null | undefined} score */
function badge(scorer, score) {
  if (score === undefined) return null;
  return h("span", { class: `badge ${lookOf(score)}` }, h("bdi", { class: "truncate" }, scorer), scoreText(score));
}

/** @param {number | null} score */
const scoreText = (score) =>
  score === null ? "error" : score.toLocaleString("en-US", { maximumSignificantDigits: 3 });

/** @param {number | null | undefined} score */
const lookOf = (score) => (score === null ? "warned" : score === 1 ? "completed" : score === 0 ? "failed" : "");
