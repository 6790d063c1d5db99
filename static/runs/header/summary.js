/** @import { RunView } from "../page/view.js" */

import { h } from "../../studio/dom.js";
import { duration, eur, usd } from "../../studio/format.js";
import { studioUrl } from "../../studio/urls.js";
import { showInputs } from "../dialogs/inputs.js";
import { formatNumber, formatSpend, joinWithDots } from "../draw/labels.js";
import { givenInputs } from "../log/instances.js";
import { countUpTo } from "../log/series.js";
import { Spend } from "../log/spend.js";
import { DEFAULT_MAX_TOOL_CALLS } from "../log/tools.js";

const SHOWN = 300;
const NEARLY_FULL = 0.8;
const WORKING_TIME = "Without pauses, and for a fork only its own";

/** @param {RunView} view */
export function drawTitle(view) {
  const { name, currentLadder } = view.run;
  return view.can("openLadder")
    ? h("a", { href: studioUrl(`/ladders/${currentLadder}`) }, name)
    : h("span", { title: view.whyNot("openLadder") }, name);
}

/** @param {RunView} view */
export function drawMetadata(view) {
  const { run, log } = view;
  const ticking = view.at === null && view.connection === "open" && !view.ending && !log.pause.last;
  const worked = log.workingTime(ticking ? log.elapsedNow() : log.elapsedAt(view.seq));
  const origin = run.trigger === "replay" ? "Replay of another run" : "Fork of another run";
  return [
    h(
      "span",
      { class: "muted" },
      joinWithDots(run.version && `v${run.version}`, run.model, view.loaded && " "),
      view.loaded && h("span", { title: WORKING_TIME }, `Working time ${duration(worked)}`),
    ),
    run.parent &&
      (view.can("openParent")
        ? h("a", { href: studioUrl(`/runs/${run.parent}`) }, origin)
        : h("span", { class: "muted", title: view.whyNot("openParent") }, origin)),
    run.experiment &&
      (view.can("mark")
        ? h("a", { href: studioUrl(`/experiments/${run.experiment}`) }, "Part of an experiment")
        : h("span", { class: "muted" }, "Part of an experiment")),
    log.imported && h("span", { class: "badge" }, "Imported trace"),
    log.imported &&
      h("bdi", { class: "muted" }, joinWithDots(run.trigger, log.imported.requestedBy, log.imported.source)),
    run.dryRun && h("span", { class: "badge" }, "Dry run"),
    run.starred && h("span", { class: "badge" }, "★ Starred"),
    run.shared && h("span", { class: "badge" }, view.can("mark") ? "Shared" : `Shared by ${run.user}`),
  ];
}

/** @param {RunView} view */
export function drawInput(view) {
  const { top } = view.log;
  const props = { type: "button", class: "run-input truncate", title: "Show the whole input", disabled: !top };
  const named = givenInputs(top?.inputs ?? {}).map(([key, value]) => `${key}: ${value.slice(0, SHOWN)}`);
  const start = named.length ? joinWithDots(top?.inputs.context && view.run.input, ...named) : view.run.input;
  const text = start ? h("q", { dir: "auto" }, start.slice(0, SHOWN)) : top && "No input";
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
  const toolCalls = countUpTo(log.toolCalls, seq);
  const { maxToolCalls = DEFAULT_MAX_TOOL_CALLS } = ceilings;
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
    (log.toolUses.size > 0 || log.top?.end?.data.ceiling === "maxToolCalls") &&
      meter("Tool calls", formatNumber(toolCalls), ` of ${formatNumber(maxToolCalls)}`, toolCalls / maxToolCalls),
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
