// The form that builds a plan.

/** @import { FieldEvent } from "../../studio/dom.js" */
/** @import { Choice, Table } from "./fields.js" */

import { ApiError, api } from "../../studio/api.js";
import { byId, h } from "../../studio/dom.js";
import { dateTime } from "../../studio/format.js";
import { studioUrl } from "../../studio/urls.js";
import { guessInput, sampleCase } from "./cases.js";
import { bound, field, grid, ladderChoices, pageData, runForm, section, select, textBox, tickBox } from "./fields.js";
import { counted, download, preview } from "./preview.js";
import { guessScorer, namedScorers, scorerRows } from "./scorers.js";
import { namedVariants, variantRows, versionChoices, withoutVersion } from "./variants.js";

/**
 * As `PlanForm` in studio/experiments/forms.py. What is null is guessed once the dataset's columns are known.
 * @typedef {Record<"name" | "dataset" | "ladder" | "repeats" | "limit" | "maxSpend" | "reuse", string> & {
 *   input: string | null, liveTools: boolean, share: boolean, variants: import("./variants.js").Variant[],
 *   scorers: import("./scorers.js").Scorer[] | null, guessed?: string}} Plan
 */

/** @type {Map<string, any>} By address: the answer, an error, or undefined while it is awaited. */
const loaded = new Map();

const redraw = runForm(initial, view, toSend, preview);
byId("download").addEventListener("click", download);
// After the server was out of reach, the next change asks again.
addEventListener("input", forgetFailures, { capture: true });

function forgetFailures() {
  for (const [path, answer] of loaded) if (answer instanceof ApiError && !answer.status) loaded.delete(path);
}

/** @returns {Plan} */
function initial() {
  const plan = structuredClone(pageData.form);
  if (plan.input === null) plan.dataset ||= pageData.datasets[0]?.name ?? "";
  plan.ladder ||= pageData.ladders[0]?.id ?? "";
  return plan;
}

/** @param {Plan} plan */
function toSend({ guessed: _, ...plan }) {
  const [variants, scorers] = [namedVariants(plan.variants), namedScorers(plan.scorers ?? [])];
  return { ...plan, name: plan.name.trim() || usualName(plan), variants, scorers };
}

/** @param {Plan} plan */
function usualName({ ladder, dataset }) {
  const title = pageData.ladders.find(({ id }) => id === withoutVersion(ladder))?.title;
  return title && dataset ? `${title.slice(0, 90)} on ${withoutVersion(dataset)}` : "Does my change help?";
}

/** @param {string} path */
function load(path) {
  if (!loaded.has(path)) {
    loaded.set(path, undefined);
    api("GET", path)
      .catch((error) => error)
      .then((answer) => {
        loaded.set(path, answer);
        redraw();
      });
  }
  return loaded.get(path);
}

/** @param {string} dataset @returns {Table & {size: number} | ApiError | undefined} */
function tableOf(dataset) {
  if (!dataset) return;
  const answers = [load(`/api/datasets/${dataset}`), load(`/api/datasets/${dataset}/cases?limit=1`)];
  const [about, first] = answers;
  const table = about && first && { columns: about.columns, size: about.cases, sample: first.cases?.[0] ?? {} };
  return answers.find((each) => each instanceof ApiError) ?? table;
}

/** @param {string} id */
function ladderOf(id) {
  const isSaved = pageData.ladders.some((each) => each.id === withoutVersion(id));
  return isSaved ? load(`/api/ladders/${id}`)?.ladder : undefined;
}

/** @param {Plan} plan */
function view(plan) {
  const found = tableOf(plan.dataset);
  const table = found instanceof ApiError ? undefined : found;
  if (table) {
    plan.input ??= guessInput(table);
    if (!plan.scorers) {
      plan.scorers = [guessScorer(table, plan.input)].filter(({ column }) => column);
      plan.guessed = JSON.stringify(plan.scorers);
    }
  }
  return [
    field("Name", textBox(plan, "name", { placeholder: usualName(plan), maxlength: 200 })),
    section(
      "Cases",
      "What the ladder is asked.",
      casesFields(plan, table),
      found instanceof ApiError && h("p", { class: "notice error" }, found.detail),
      table &&
        h(
          "div",
          { class: "stack" },
          h("p", { class: "help" }, `The first of ${counted(table.size, "case")}:`),
          sampleCase(table),
        ),
    ),
    section(
      "Variants",
      "What to compare. Each is measured against the first, and an empty field keeps the ladder’s own setting.",
      ladderFields(plan),
      variantRows(plan.variants, plan.ladder, ladderOf),
    ),
    section(
      "Scorers",
      "Each gives every answer a score from 0 to 1. The first also shows at which step a right answer is lost.",
      plan.scorers
        ? scorerRows(plan.scorers, table ?? { columns: [], sample: {} }, plan.input)
        : h("p", { class: "muted" }, "Choose a dataset first."),
    ),
    more(plan),
  ];
}

/** @param {Plan} plan @param {Table} [table] */
function casesFields(plan, table) {
  const oninput = (/** @type {FieldEvent} */ { currentTarget: { value } }) => {
    if (withoutVersion(value) !== withoutVersion(plan.dataset)) plan.input = null;
    if (plan.input === null && JSON.stringify(plan.scorers) === plan.guessed) plan.scorers = null;
    plan.dataset = value;
  };
  /** @type {Choice[]} */
  const datasets = pageData.datasets.map(({ name, version }) => [name, `${name} (latest, v${version})`]);
  if (pageData.form.dataset.includes("@")) datasets.unshift([pageData.form.dataset, pageData.form.dataset]);
  /** @type {Choice[]} */
  const columns = (table?.columns ?? []).map((column) => [column, column]);
  const upload = h("a", { href: studioUrl("/datasets/-/upload") }, "Upload a dataset");
  return grid(
    field("Dataset", select({ value: plan.dataset, oninput, required: true }, datasets), [
      !datasets.length && "You have none yet. ",
      upload,
    ]),
    field(
      "Input column",
      select(bound(plan, "input"), [...columns, ["", "None"]]),
      "The ladder reads it as input.context. Other columns go to inputs of the same name.",
    ),
  );
}

/** @param {Plan} plan */
function ladderFields(plan) {
  const id = withoutVersion(plan.ladder);
  const oninput = (/** @type {FieldEvent} */ { currentTarget }) => {
    for (const variant of plan.variants) if (withoutVersion(variant.ladder) === id) variant.ladder = "";
    plan.ladder = currentTarget.value;
  };
  const none = !pageData.ladders.length && [
    "You have none yet. ",
    h("a", { href: studioUrl("/ladders") }, "Start from an example"),
  ];
  return grid(
    field("Ladder", select({ value: id, oninput, required: true }, ladderChoices()), none),
    field("Ladder version", select(bound(plan, "ladder"), [[id, "The latest"], ...versionChoices(id)])),
  );
}

/** @param {Plan} plan */
function more(plan) {
  /** @type {Choice[]} */
  const earlier = pageData.experiments.map(({ id, name, created_at }) => [
    id,
    `${name} (${dateTime(new Date(created_at))})`,
  ]);
  const number = { type: "number", min: 1 };
  // What will apply is never out of sight.
  const notes = [
    plan.limit && `first ${plan.limit} cases`,
    plan.liveTools && "live tools",
    !plan.share && "no shared calls",
  ];
  return h(
    "details",
    { class: "card" },
    h(
      "summary",
      { class: "card-body" },
      h("b", {}, "More"),
      h("span", { class: "help" }, ` ${notes.filter(Boolean).join(", ") || "Repeats, limits, tools and shared calls"}`),
    ),
    h(
      "div",
      { class: "card-body form" },
      grid(
        field(
          "Repeats",
          textBox(plan, "repeats", { ...number, max: 100, placeholder: 1 }),
          "How often each case runs.",
        ),
        field(
          "Limit",
          textBox(plan, "limit", { ...number, placeholder: "every case" }),
          "Take only this many of the first cases.",
        ),
        field(
          "Most to spend, in dollars",
          textBox(plan, "maxSpend", { ...number, min: 0, step: "any", placeholder: 5 }),
          "It stops there, with what it has.",
        ),
      ),
      tickBox(plan, "liveTools", "Really run tools that have effects"),
      tickBox(plan, "share", "Make a call only once when several variants need the same one"),
      plan.share &&
        field("Reuse the calls of", select(bound(plan, "reuse"), [["", "No earlier experiment"], ...earlier])),
    ),
  );
}
