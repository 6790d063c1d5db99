/** @import { Attempt } from "../log/nodes.js" */
/** @import { RunView } from "../page/view.js" */

import { h } from "../../studio/dom.js";
import { usd } from "../../studio/format.js";
import { button, emptyState } from "../draw/components.js";
import { formatNumber, formatSpend, nodeTitle, pluralize } from "../draw/labels.js";
import { allUpTo } from "../log/series.js";
import { Spend } from "../log/spend.js";
import { drawToolUsage } from "./tool-usage.js";

/** Past this, the cheapest rows are summed into one. */
const MAX_ROWS = 100;

/** Each way of grouping: its name, and an attempt's key and label.
 * @type {Record<string, {name: string, key: (attempt: Attempt) => string, label: (attempt: Attempt) => string}>} */
const GROUPINGS = {
  step: { name: "Step", key: stepKey, label: ({ node }) => node.visit.title },
  node: {
    name: "Node",
    key: (attempt) => `${stepKey(attempt)} ${attempt.node.number}`,
    label: ({ node }) => nodeTitle(node),
  },
  model: { name: "Model", key: model, label: model },
  loop: { name: "Loop", key: loop, label: loop },
};

/** @param {Attempt} attempt */
function stepKey({ seq, node: { visit } }) {
  return `${visit.instance.setup.at(seq).ladderId} ${visit.step.id}`;
}

/** @param {Attempt} attempt */
function model({ node: { activity }, request }) {
  if (activity) return activity.route ?? activity.kind;
  return `${request.provider}:${request.model}`;
}

/** A child's calls belong to the loop of the top instance that started it. @param {Attempt} attempt */
function loop({ node }) {
  let { visit } = node;
  while (visit.instance.cause) visit = visit.instance.cause.visit;
  return `Loop ${visit.row.loopIndex + 1}`;
}

/** @param {RunView} view */
export function drawCost(view) {
  const { log, seq } = view;
  const begun = allUpTo(log.attempts, seq).filter((attempt) => attempt.callsModel);
  const own = begun.filter((attempt) => !log.inherits(attempt.seq));
  const total = new Spend(log, begun, seq);
  const inherited =
    total.inherited > 0 &&
    `${pluralize(total.inherited, "call")} came from the parent run, and are not this run's spend.`;
  if (!own.length)
    return [
      emptyState("Nothing spent yet", inherited || "Each call's tokens and cost appear here as it ends."),
      drawToolUsage(view),
    ];

  const grouping = GROUPINGS[view.costBy];
  /** @type {Map<string, Attempt[]>} */
  const groups = new Map();
  for (const attempt of own) {
    const key = grouping.key(attempt);
    if (!groups.get(key)?.push(attempt)) groups.set(key, [attempt]);
  }
  let rows = [...groups.values()].map((attempts) => ({ attempts, spend: new Spend(log, attempts, seq) }));
  if (rows.length > MAX_ROWS) rows = rows.toSorted((a, b) => b.spend.usd - a.spend.usd);
  const rest = rows.splice(MAX_ROWS);
  const worst = own.reduce((sum, { request }) => sum + (request.worstCaseUsd ?? Number.NaN), 0);

  /** @param {string} label @param {Spend} spend */
  const line = (label, spend) =>
    h(
      "tr",
      {},
      h("th", { scope: "row" }, h("bdi", {}, label)),
      h("td", { class: "number" }, formatNumber(spend.calls)),
      [spend.promptTokens, spend.completionTokens].map((count) =>
        h("td", { class: "number optional" }, formatNumber(count)),
      ),
      h("td", { class: "number" }, (spend.billed && formatSpend(spend)) || "–"),
      h(
        "td",
        { class: "optional share" },
        spend !== total &&
          h("span", { style: { width: `${(100 * (spend.eur ?? spend.usd)) / (total.eur || total.usd || 1)}%` } }),
      ),
    );
  const headings = [
    ["Calls", "number"],
    ["Tokens in", "number optional"],
    ["Tokens out", "number optional"],
    ["Cost", "number"],
    ["Share", "optional"],
  ];
  const remarks = [
    inherited,
    log.imported && "These are the activities' own costs; the trace's total is at the top of the page.",
    total.estimated && "≈ marks a cost estimated from the text, because the provider reported no usage.",
    total.unpriced > 0 && "Unpriced calls have an unknown cost; prices are set in Settings.",
    view.run.dryRun && worst >= 0 && `Run for real, these prompts would cost at most ${usd(worst)}.`,
  ];
  return [
    h(
      "div",
      { class: "row toolbar" },
      Object.entries(GROUPINGS).map(([costBy, { name }]) =>
        button(`By ${name.toLowerCase()}`, () => view.set({ costBy }), {
          class: "small",
          "aria-pressed": costBy === view.costBy,
        }),
      ),
      h("span", { class: "help" }, remarks.filter(Boolean).join(" ")),
    ),
    h(
      "div",
      { class: "table-scroll", tabindex: 0, role: "region", "aria-label": `Cost by ${view.costBy}` },
      h(
        "table",
        { class: "table" },
        h(
          "thead",
          {},
          h(
            "tr",
            {},
            h("th", {}, grouping.name),
            headings.map(([name, className]) => h("th", { class: className }, name)),
          ),
        ),
        h(
          "tbody",
          {},
          rows.map(({ attempts, spend }) => line(grouping.label(attempts[0]), spend)),
          rest.length > 0 &&
            line(
              `${formatNumber(rest.length)} more`,
              new Spend(
                log,
                rest.flatMap((row) => row.attempts),
                seq,
              ),
            ),
        ),
        h("tfoot", {}, line("Total", total)),
      ),
    ),
    drawToolUsage(view),
  ];
}
