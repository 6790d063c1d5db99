/** @import { NodeStart, Payloads, Usage } from "../log/events.js" */
/** @import { Visit } from "../log/instances.js" */
/** @import { Attempt, RunNode } from "../log/nodes.js" */
/** @import { RunView } from "../page/view.js" */

import { h } from "../../studio/dom.js";
import { duration } from "../../studio/format.js";
import { aside, button, clipped, codeBlock, notice, part, spinner, userText } from "../draw/components.js";
import {
  ENDINGS,
  formatNumber,
  formatSpend,
  joinWithDots,
  nodeTitle,
  pluralize,
  STATES,
  sharedLabel,
  toolSummary,
  visitLabel,
  waitOf,
} from "../draw/labels.js";
import { endingOf } from "../log/nodes.js";
import { allUpTo, ifHappened, latestUpTo } from "../log/series.js";
import { Spend } from "../log/spend.js";
import { toolsOf } from "../log/tools.js";
import { setVerdict } from "../page/commands.js";
import { canEditNode } from "../page/edits.js";
import { withExtras } from "../page/load-extras.js";
import { playgroundAddress } from "../page/variants.js";
import { drawCode } from "./code.js";
import { drawConversation, drawWorkspace } from "./conversation.js";
import { beginEditing, editor } from "./editor.js";
import { drawPrompt } from "./prompt.js";
import { drawQuestion, drawWhoAnswered } from "./question.js";

const SMALL = { class: "small" };
const MAX_NOTES = 10;

/** @param {RunView} view @param {RunNode} node */
export function drawNode(view, node) {
  const { seq } = view;
  const { visit, key } = node;
  const attempts = allUpTo(node.attempts, seq);
  const attempt = attempts.at(-1);
  const thinking = attempt?.thinkingAt(seq);
  const replacement = node.replacement.at(seq);
  const reply = node.replyAt(seq);
  const failedAttempts = attempts.flatMap(({ end }) =>
    end?.type === "attempt_ended" && end.seq <= seq ? [end.data] : [],
  );
  const subject = /** @type {const} */ ({ kind: "output", nodeKey: key });
  const editing = editor(view, subject, { name: "Output" });
  const config = ifHappened(visit.configured, seq)?.data.config;
  const end = ifHappened(attempt?.end, seq);
  const rawReply = end?.type === "node_complete" && end.data.reply;
  const text = shownOutput(node, seq);
  const context = { key, instance: visit.instance, step: visit.step, seq: attempt?.seq ?? seq };
  /** @param {string} name @param {string} content */
  const block = (name, content) => codeBlock(clipped(view, `${key} ${name}`, content));
  const hasTools = attempt && (node.toolUses.length > 0 || toolsOf(visit.step).length > 0);
  const outputIsResult = node.isToolStep && node.toolUses.length > 0 && !replacement && !editing;
  const heading = node.isRejectedAt(seq) ? "Reason, which later steps read as the output" : "Output";
  const question = drawQuestion(view, node);
  const replyHeading = node.isCode ? "What the code gave" : `What the ${node.isAsk ? "person" : "model"} said`;
  const output =
    (attempt || replacement || editing) &&
    part(
      replacement ? `Output, ${replacement.by ? `edited by ${replacement.by}` : "from the recursion"}` : heading,
      editing || (text ? block("output", text) : outputPlaceholder(view, node)),
    );
  return [
    h(
      "div",
      { class: "part" },
      h(
        "div",
        { class: "row" },
        h("h2", {}, nodeTitle(node), h("span", { class: "muted" }, joinWithDots(" ", visitLabel(visit)))),
        variantsLink(view, node),
      ),
      h("p", { class: "muted small" }, statistics(view, attempts) || STATES[node.stateAt(seq)]),
      attempt?.callsModel && !node.activity && h("p", { class: "muted small" }, parameters(attempt.request)),
    ),
    drawWhoAnswered(node, seq),
    verdict(view, node),
    stepNotes(view, visit, node),
    node.activity?.notes && notice("info", userText(node.activity.notes)),
    h(
      "div",
      { key, class: hasTools ? "stack" : "columns" },
      h(
        "div",
        { class: "stack" },
        thinking && !hasTools && aside("Thinking", block("thinking", thinking), !text),
        hasTools ? drawConversation(view, node, context, !outputIsResult && output) : output,
        drawWorkspace(view, node),
        h(
          "div",
          { class: "row" },
          verdictButton(view, node),
          canEditNode(view, node) && !editing && button("Edit output", () => beginEditing(view, subject), SMALL),
          view.can("fork") &&
            button("Fork from here", () => withExtras((extras) => extras.openFork(view, visit)), SMALL),
        ),
        end?.data.printed && part("Printed", block("printed", end.data.printed)),
        rawReply
          ? aside("What the model said", block("reply", rawReply), !replacement)
          : replacement && reply && !node.isToolStep && aside(replyHeading, block("reply", reply)),
        visit.step.output && !hasTools && rejectedReplies(view, attempts),
        failedAttempts.length > 0 &&
          (attempts.length > 1 || failedAttempts[0].ending) &&
          part(
            "Attempts that gave no output",
            h(
              "ol",
              { class: "small" },
              failedAttempts.map((ended) => h("li", {}, h("b", {}, failureLabel(ended)), userText(ended.message))),
            ),
          ),
      ),
      question,
      attempt &&
        !hasTools &&
        !question &&
        (node.isCode
          ? drawCode(view, attempt.request, context)
          : part(
              node.activity ? "Input" : node.isAsk ? "Fields" : "Prompt",
              drawPrompt(view, attempt.request, context),
            )),
    ),
    hasTools &&
      aside(
        node.isToolStep ? "Fields" : "Prompt",
        drawPrompt(view, attempts[0].request, { ...context, seq: attempts[0].seq }),
      ),
    node.item !== undefined && aside("Item", block("item", node.item), !attempt),
    visit.step.output && aside("Output schema", block("schema", JSON.stringify(visit.step.output.schema, null, 2))),
    config !== undefined && aside("Step written at run time", codeBlock(JSON.stringify(config, null, 2))),
  ];
}

/** @param {RunView} view @param {RunNode} node */
export function variantsLink(view, node) {
  const href = playgroundAddress(view, node);
  const key = h("kbd", { "aria-hidden": true }, "V");
  return href && h("a", { class: "button primary small push", href }, "Try variants", key);
}

/** As they were sent, which is not always as they were set. @param {NodeStart} request */
function parameters(request) {
  const { maxTokens, maxTokensSent, temperature, reasoningEffort, params, responseFormat, tools } = request;
  return `Sent with ${joinWithDots(
    maxTokensSent === false ? "no output limit" : `maxTokens ${formatNumber(maxTokens)}`,
    typeof temperature === "number" ? `temperature ${temperature}` : "no temperature",
    reasoningEffort && `reasoningEffort ${reasoningEffort}`,
    ...Object.entries(params ?? {}).map(([name, value]) => `${name} ${JSON.stringify(value)}`),
    responseFormat && `response format ${responseFormat.type}`,
    request.schemaInPrompt && "the schema in the prompt, as the provider takes no response format",
    tools?.length && pluralize(tools.length, "tool"),
  )}`;
}

/** A reply that asked for tools, or that its schema rejected, is no output. @param {RunNode} node @param {number} seq */
export function shownOutput(node, seq) {
  const rejected =
    (node.visit.step.output || node.toolUses.length > 0) &&
    ifHappened(latestUpTo(node.attempts, seq)?.end, seq)?.type === "turn_complete";
  return rejected && !node.replacement.at(seq) ? "" : node.outputAt(seq);
}

/** Each with what the model was told about it. The last has nothing if the node failed, and the failure says why.
 * @param {RunView} view @param {Attempt[]} attempts */
function rejectedReplies(view, attempts) {
  return attempts.map(({ end, turn }) => {
    if (end?.type !== "turn_complete" || end.seq > view.seq) return null;
    const { output, followUp } = end.data;
    return part(
      `Rejected reply ${turn}`,
      output ? codeBlock(clipped(view, `${end.seq} rejected`, output)) : h("p", { class: "muted" }, "It was empty."),
      h("p", { class: "muted small" }, userText(followUp[0]?.content ?? "No repair was left.")),
    );
  });
}

/** @param {Payloads["attempt_ended"]} ended */
function failureLabel({ ending, retryReason }) {
  if (ending) return `Reply ${ENDINGS[ending]}: `;
  return retryReason && { rate_limit: "Rate limited: ", parameter: "Request adjusted: " }[retryReason];
}

/** @param {RunView} view @param {RunNode} node */
export function verdictButton(view, node) {
  const state = node.stateAt(view.seq);
  if (!canEditNode(view, node) || (state !== "done" && state !== "pruned")) return null;
  const revive = state === "pruned";
  return button(revive ? "Revive node" : "Prune node", () => setVerdict(view, node, revive), SMALL);
}

/** Why a node has no text. @param {RunView} view @param {RunNode} node */
export function outputPlaceholder({ seq }, node) {
  const state = node.stateAt(seq);
  const attempt = allUpTo(node.attempts, seq).at(-1);
  if (state === "asking") return h("p", { class: "muted" }, "Waiting for a person.");
  if (state === "streaming" && (node.isCode || node.isToolStep)) return spinner("Running…");
  if (state === "streaming") return spinner(attempt?.thinking.at(seq) ? "Thinking…" : "Waiting for the first token…");
  if (state !== "waiting") return h("p", { class: "muted" }, "No output.");
  return h("p", { class: "muted" }, attempt || node.isCode ? "No output yet." : "Waiting to be sent.");
}

/** A node's outcome, and why. @param {RunView} view @param {RunNode} node */
export function verdict({ seq }, node) {
  const { state, reason } = node.status.at(seq);
  const judged = node.verdict.at(seq);
  /** @param {Parameters<typeof notice>[0]} level @param {string} word @param {string} [why] */
  const say = (level, word, why) =>
    notice(level, h("strong", {}, `${word}. `), userText(why && why[0].toUpperCase() + why.slice(1)));
  if (state === "failed") return notice("error", h("strong", {}, "Failed. "), userText(reason));
  if (state === "skipped") return say("info", "Skipped", reason);
  if (state === "cut") return say("warning", "Cut short", reason);
  const wait = waitOf(node, seq);
  if (wait) return notice(wait.level, h("strong", {}, `${wait.heading}. `), userText(wait.detail));
  if (reason) return say("info", "Replaced", reason);
  if (!judged) return null;
  const level = judged.passed ? "success" : "warning";
  if (!judged.by) return say(level, judged.passed ? "Passed" : "Pruned", judged.reason);
  return say(
    level,
    `${judged.passed ? "Revived" : "Pruned"} by ${judged.by}`,
    judged.reason && `The gate said: ${judged.reason}`,
  );
}

/** Clamps, ceilings and errors, each once. With a `node`, less those about other nodes.
 * @param {RunView} view @param {Visit} visit @param {RunNode} [node] */
export function stepNotes({ seq }, visit, node) {
  const notes = allUpTo(visit.notes, seq).filter((note) => !node || !note.node || note.node === node);
  const distinct = new Map(notes.map((note) => [note.message, note]));
  // Each of 1,000 nodes may have a warning of its own.
  const shown = [...distinct.values()].filter((note, index) => index < MAX_NOTES || !note.node);
  return [
    shown.map((note) => notice(note.fatal ? "error" : "warning", userText(note.message))),
    distinct.size > shown.length &&
      h(
        "p",
        { class: "muted small" },
        `And ${pluralize(distinct.size - shown.length, "more warning")}, each on its node.`,
      ),
  ];
}

/** @param {RunView} view @param {Attempt[]} attempts */
function statistics({ log, seq }, attempts) {
  const attempt = attempts.at(-1);
  if (!attempt) return "";
  const end = ifHappened(attempt.end, seq);
  const { activity } = attempt.node;
  if (activity) {
    const usage = end?.data.usage;
    return joinWithDots(
      activity.kind,
      activity.route,
      usage?.prompt_tokens && `${formatNumber(usage.prompt_tokens)} in · ${formatNumber(usage.completion_tokens)} out`,
      formatSpend(new Spend(log, attempts, seq)),
      end && duration(log.elapsedAt(end.seq) - log.elapsedAt(attempt.seq)),
      pluralize(activity.attempts, "attempt"),
      activity.worker && `worker ${activity.worker}`,
      activity.taskQueue && `queue ${activity.taskQueue}`,
    );
  }
  const done = attempt.replyAt(seq);
  if (attempt.node.isToolStep) return "One tool call, and no model";
  if (attempt.node.isAsk) return "A question for a person, and no model";
  if (attempt.isCode) return joinWithDots("Python", done && duration(done.durationMs));
  const earlierTurns = attempts.slice(0, -1).flatMap((earlier) => earlier.replyAt(seq) ?? []);
  const replies = done ? [...earlierTurns, done] : earlierTurns;
  const bills = end ? [...earlierTurns, end.data] : earlierTurns;
  const tokens = (/** @type {keyof Usage} */ kind) =>
    formatNumber(bills.reduce((sum, { usage }) => sum + usage[kind], 0));
  const reused = done && replies.every((reply) => reply.reused);
  const parts = [
    `${attempt.request.provider}:${attempt.request.model}`,
    bills.length > 0 && `${tokens("prompt_tokens")} in · ${tokens("completion_tokens")} out`,
    bills.length > 0 &&
      (reused ? (sharedLabel(replies) ?? "reused, no cost") : formatSpend(new Spend(log, attempts, seq))),
    bills.some((bill) => bill.estimated) && "estimated",
    done && duration(replies.reduce((sum, reply) => sum + reply.durationMs, 0)),
    done && done.firstTokenMs !== null && `first token ${duration(done.firstTokenMs)}`,
    attempt.turn > 1 && pluralize(attempt.turn, "turn"),
    toolSummary([attempt.node], seq),
    (attempt.turn === 1 || attempts.length > attempt.turn) && pluralize(attempts.length, "attempt"),
    done && endingOf(done) === "cut" && "stopped at the output limit",
  ];
  // A line breaks between figures, never inside one.
  return joinWithDots(...parts.map((words) => (words || "").replaceAll(" ", "\u00a0")));
}
