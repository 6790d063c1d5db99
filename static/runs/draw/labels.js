/** @import { Payloads } from "../log/events.js" */
/** @import { Visit } from "../log/instances.js" */
/** @import { Step } from "../log/ladder.js" */
/** @import { NodeState, RunNode } from "../log/nodes.js" */
/** @import { Spend } from "../log/spend.js" */

import { duration, eur, usd } from "../../studio/format.js";
import { ifHappened, latestUpTo } from "../log/series.js";
import { countToolUses } from "../log/tools.js";

export const formatNumber = new Intl.NumberFormat("en-US").format;

/** @type {Record<NodeState, string>} */
export const STATES = {
  waiting: "waiting",
  streaming: "streaming",
  asking: "waiting for a person",
  done: "done",
  pruned: "pruned",
  skipped: "skipped",
  failed: "failed",
  cut: "cut short",
};

/** How a reply ended, unless it was whole. @type {Record<string, string | undefined>} */
export const ENDINGS = {
  cut: "cut off",
  empty: "empty",
  refused: "refused",
  filtered: "filtered",
  interrupted: "interrupted",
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
  const looping = instance.loopsAt(Number.POSITIVE_INFINITY) > 1;
  return joinWithDots(
    looping && `loop ${row.loopIndex + 1}`,
    number > 1 && `visit ${number}`,
    instance.depth > 0 && `depth ${instance.depth}`,
  );
}

/** "Judge · Verdict 2", but "Draft 2" where the step is called Draft too. @param {RunNode} node */
export const nodeTitle = ({ visit, label }) =>
  joinWithDots(visit.title !== visit.step.checkpoint.nodeHeading && bidiIsolate(visit.title), bidiIsolate(label));

/** The step whose node count this one takes. @param {Step} step */
export const followedStepId = ({ nodes }) =>
  nodes && typeof nodes === "object" && "stepId" in nodes ? nodes.stepId : undefined;

const LINE_LENGTH = 80;

/** The start of a text, on one line. @param {string} text */
export function lineStart(text) {
  const line = [
    ...text
      .trimStart()
      .slice(0, 4 * LINE_LENGTH)
      .replace(/\s+/g, " "),
  ];
  return bidiIsolate(line.slice(0, LINE_LENGTH).join("").trimEnd() + (line[LINE_LENGTH] ? "…" : ""));
}

/** One line from the node's item, or from that of the node it follows. Empty if there is none.
 * @param {RunNode} node @returns {string} */
export function itemStart({ visit, number, item }) {
  if (typeof item === "string") return lineStart(item);
  const stepId = followedStepId(visit.step);
  const source = stepId ? visit.instance.resultAt(stepId, visit.seq) : undefined;
  const followed = source?.byNumber.get(number);
  return followed ? itemStart(followed) : "";
}

/** What an imported activity was, and who ran it. @param {RunNode} node */
export const activitySummary = ({ activity }) =>
  activity &&
  joinWithDots(activity.kind, activity.attempts > 1 && pluralize(activity.attempts, "attempt"), activity.worker);

/** "Approved by ann". Without its request, an answer is taken to be about a tool call.
 * @param {Payloads["request_answered"]} answer @param {Payloads["request_opened"]} [request] */
export function answerLabel(answer, request) {
  if (answer.timedOut) return "Timed out";
  const who = answer.reused && !answer.by ? "automatically" : `by ${answer.by ?? "a person"}`;
  return `${verb(answer, request)} ${who}`;
}

/** Who answered an ask step's node, and how. Empty until then. @param {RunNode} node @param {number} seq */
export function whoAnswered(node, seq) {
  const question = node.questionAt(seq);
  const answer = question?.answerAt(seq);
  return answer ? answerLabel(answer, question?.data) : "";
}

/** @param {Payloads["request_answered"]} answer @param {Payloads["request_opened"]} [request] */
function verb(answer, request) {
  if (answer.reject) return "Rejected";
  if (request?.kind === "question") {
    if (!request.approve) return "Answered";
    const shown = request.fields?.find(({ name }) => name === request.approve)?.text;
    return (answer.text ?? shown) === shown ? "Approved" : "Edited and approved";
  }
  if (typeof answer.text === "string") return "Result given";
  if (answer.runAgain) return "Run again";
  return answer.arguments ? "Changed and approved" : "Approved";
}

/** "3 tool calls, 1 error", or nothing. @param {RunNode[]} nodes @param {number} seq */
export function toolSummary(nodes, seq) {
  const { calls, errors } = countToolUses(nodes, seq);
  return calls ? pluralize(calls, "tool call") + (errors ? `, ${pluralize(errors, "error")}` : "") : "";
}

/** @param {RunNode} node @param {number} seq */
export function statusLabel(node, seq) {
  const marks = [
    ENDINGS[node.ending.at(seq)],
    node.retriedBy(seq) && "retried",
    node.editedBy(seq) && "edited",
    toolSummary([node], seq),
    whoAnswered(node, seq),
  ];
  return [STATES[node.stateAt(seq)], ...marks].filter(Boolean).join(", ");
}

/**
 * Why a node is between two attempts or is hearing nothing, and for how long.
 * @param {RunNode} node @param {number} seq
 * @returns {{level: "info" | "warning", label: string, heading: string, detail: string} | null}
 */
export function waitOf(node, seq) {
  const attempt = latestUpTo(node.attempts, seq);
  const end = ifHappened(attempt?.end, seq);
  const progress = node.stateAt(seq) === "streaming" && attempt?.progress.at(seq);
  if (progress) return { level: "info", label: "waiting", heading: "Waiting", detail: progress.message };
  if (node.stateAt(seq) !== "waiting" || end?.type !== "attempt_ended") return null;
  const { retryReason, retryInMs, message: detail } = end.data;
  if (retryReason === "parameter") return { level: "info", label: "running", heading: "Adjusting the request", detail };
  const when = retryInMs ? ` after ${duration(retryInMs)}` : "";
  if (retryReason === "rate_limit")
    return { level: "warning", label: "rate limited", heading: `Rate limited, trying again${when}`, detail };
  return { level: "warning", label: "retrying", heading: `Trying again${when}`, detail };
}

/**
 * For replies that another trial paid for, what they cost there. Null for any others.
 * @param {{original?: import("../log/events.js").Original | null}[]} replies
 */
export function sharedLabel(replies) {
  const originals = replies.flatMap(({ original }) => original ?? []);
  if (!originals.length) return null;
  const time = duration(originals.reduce((sum, { durationMs }) => sum + durationMs, 0));
  if (originals.some(({ costUsd }) => costUsd === null)) return `shared, first took ${time}`;
  return `shared, first cost ${usd(originals.reduce((sum, { costUsd }) => sum + (costUsd ?? 0), 0))} in ${time}`;
}
