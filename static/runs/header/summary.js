/** @import { RunView } from "../page/view.js" */

import { h } from "../../studio/dom.js";
import { duration, eur, usd } from "../../studio/format.js";
import { showInputs } from "../dialogs/inputs.js";
import { formatNumber, formatSpend, joinWithDots } from "../draw/labels.js";
import { countUpTo } from "../log/series.js";
import { Spend } from "../log/spend.js";

const NEARLY_FULL = 0.8;

/** @param {RunView} view */
export function drawMetadata(view) {
  const { run, log } = view;
  const ticking = view.at === null && view.connection === "open" && !view.ending && !log.pause.last;
  const elapsed = view.loaded && duration(ticking ? log.elapsedNow() : log.elapsedAt(view.seq));
  return [
    h("span", { class: "muted" }, joinWithDots(run.version && `v${run.version}`, run.model, elapsed)),
    run.parent &&
      h(
        "a",
        { href: `/runs/${run.parent}` },
        run.trigger === "replay" ? "Replay of another run" : "Fork of another run",
      ),
    log.imported && h("span", { class: "badge" }, "Imported trace"),
    log.imported &&
      h("bdi", { class: "muted" }, joinWithDots(run.trigger, log.imported.requestedBy, log.imported.source)),
    run.dryRun && h("span", { class: "badge" }, "Dry run"),
    run.starred && h("span", { class: "badge" }, "★ Starred"),
    run.shared && h("span", { class: "badge" }, view.canControl ? "Shared" : `Shared by ${run.user}`),
  ];
}

/** @param {RunView} view */
export function drawInput(view) {
  const { top } = view.log;
  const props = { type: "button", class: "run-input truncate", title: "Show the whole input", disabled: !top };
  const text = view.run.input ? h("q", { dir: "auto" }, view.run.input) : "No input";
  return h("button", { ...props, onclick: () => top && showInputs(view, top) }, text);
}

/** @param {RunView} view */
export function drawMeters({ run, log, seq }) {
  if (log.imported) {
    // As the trace gives it, which need not be the sum of its activities. A trace has no ceilings.
    const tokens = `${formatNumber(run.usage.prompt_tokens)} tokens in · ${formatNumber(run.usage.completion_tokens)} out`;
    return h(
      "span",
      { class: "small" },
      "Cost ",
      h("b", {}, run.costEur === null ? "unknown" : eur(run.costEur)),
      ` · ${tokens}`,
    );
  }
  const ceilings = log.ceilings.at(seq);
  if (!ceilings) return null;
  const spend = new Spend(log, log.attempts, seq);
  const calls = spend.calls + spend.inherited;
  const hops = countUpTo(log.hops, seq);
  const inherited = spend.inherited ? ` (${formatNumber(spend.inherited)} inherited)` : "";
  // Until the first bill, nothing says that the model has a price at all.
  const unbilled = spend.calls ? "pending" : usd(0);
  const cap = spend.unpriced && !spend.usd ? "" : ` of ${usd(ceilings.maxSpend)}`;
  return [
    meter("Spend", spend.billed ? formatSpend(spend) : unbilled, cap, spend.usd / ceilings.maxSpend),
    meter(
      "Calls",
      formatNumber(calls),
      ` of ${formatNumber(ceilings.maxLlmCalls)}${inherited}`,
      calls / ceilings.maxLlmCalls,
    ),
    meter("Hops", formatNumber(hops), ` of ${formatNumber(ceilings.maxHops)}`, hops / ceilings.maxHops),
  ];
}

/** @param {string} name @param {string} used @param {string} limit @param {number} share */
function meter(name, used, limit, share) {
  return h(
    "label",
    { class: share >= NEARLY_FULL ? "meter warning" : "meter" },
    h("span", {}, `${name} `, h("b", {}, used), limit),
    h("progress", { value: Math.min(share || 0, 1) }),
  );
}
