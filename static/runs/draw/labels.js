/** @import { Visit } from "../log/instances.js" */
/** @import { NodeState, RunNode } from "../log/nodes.js" */
/** @import { Spend } from "../log/spend.js" */

import { eur, usd } from "../../studio/format.js";

export const formatNumber = new Intl.NumberFormat("en-US").format;

/** @type {Record<NodeState, string>} */
export const STATES = {
  waiting: "waiting",
  streaming: "streaming",
  done: "done",
  pruned: "pruned",
  skipped: "skipped",
  failed: "failed",
  cut: "cut short",
};

/** "1 call", "2,000 calls". @param {number} count @param {string} noun */
export const pluralize = (count, noun) => `${formatNumber(count)} ${noun}${count === 1 ? "" : "s"}`;

/** @param {(string | number | false | null | undefined)[]} parts */
export const joinWithDots = (...parts) => parts.filter(Boolean).join(" · ");

/** Keeps a right-to-left name from reordering the sentence around it. @param {string} name */
export const bidiIsolate = (name) => (/[\u0590-\u08ff]/.test(name) ? `\u2068${name}\u2069` : name);

/** @param {Spend} spend */
export function formatSpend({ usd: amount, eur: euros, billed, unpriced, estimated, inherited, calls }) {
  if (euros !== undefined) return euros === null ? "" : eur(euros);
  if (inherited && !calls) return "inherited";
  if (unpriced && (unpriced === billed || !amount)) return "unpriced";
  return `${estimated ? "≈" : ""}${usd(amount)}${unpriced ? " + unpriced" : ""}`;
}

/** @param {number | null} amount */
export const formatWorstCase = (amount) => (amount === null ? "unpriced" : amount ? `at most ${usd(amount)}` : "free");

/** Which execution of its step a visit is, where there could be several. @param {Visit} visit */
export function visitLabel({ instance, row, number }) {
  const looping = instance.setup.last.maxLoops > 1;
  return joinWithDots(
    looping && `loop ${row.loopIndex + 1}`,
    number > 1 && `visit ${number}`,
    instance.depth > 0 && `depth ${instance.depth}`,
  );
}

/** "Judge · Verdict 2", but "Draft 2" where the step is called Draft too. @param {RunNode} node */
export const nodeTitle = ({ visit, label }) =>
  joinWithDots(visit.title !== visit.step.checkpoint.nodeHeading && bidiIsolate(visit.title), bidiIsolate(label));

/** What an imported activity was, and who ran it. @param {RunNode} node */
export const activitySummary = ({ activity }) =>
  activity &&
  joinWithDots(activity.kind, activity.attempts > 1 && pluralize(activity.attempts, "attempt"), activity.worker);

/** @param {RunNode} node @param {number} seq */
export function statusLabel(node, seq) {
  const marks = [STATES[node.stateAt(seq)], node.retriedBy(seq) && "retried", node.editedBy(seq) && "edited"];
  return marks.filter(Boolean).join(", ");
}
