/** The turns of a node that has tools, and its workspace. */

/** @import { Child } from "../../studio/dom.js" */
/** @import { Attempt, RunNode } from "../log/nodes.js" */
/** @import { RunView } from "../page/view.js" */
/** @import { PromptContext } from "./prompt.js" */

import { h } from "../../studio/dom.js";
import { duration } from "../../studio/format.js";
import { aside, clipped, codeBlock, folded, link, part, userText } from "../draw/components.js";
import { formatNumber, formatSpend, joinWithDots, pluralize, sharedLabel } from "../draw/labels.js";
import { allUpTo, ifHappened } from "../log/series.js";
import { Spend } from "../log/spend.js";
import { drawPrompt } from "./prompt.js";
import { drawToolCall } from "./tool-call.js";

const MAX_FILES = 100;

/** @param {RunView} view @param {RunNode} node @param {PromptContext} context @param {Child} output */
export function drawConversation(view, node, context, output) {
  const uses = allUpTo(node.toolUses, view.seq);
  if (node.isToolStep) return [uses.map((use) => drawToolCall(view, use)), output];
  const attempts = allUpTo(node.attempts, view.seq);
  const turns = attempts.filter((attempt, index) => attempt.turn !== attempts[index + 1]?.turn);
  const answering = turns.find((attempt) => ifHappened(attempt.end, view.seq)?.type !== "turn_complete");
  return [
    h(
      "ol",
      { class: "turns", "aria-label": "Turns" },
      turns.map((attempt) => drawTurn(view, attempt, context, attempt === answering && output)),
    ),
    !answering && node.replacement.at(view.seq) && output,
    !answering && !node.replacement.at(view.seq) && view.drafts.get({ kind: "output", nodeKey: node.key }) && output,
  ];
}

/** @param {RunView} view @param {Attempt} attempt The turn's last. @param {PromptContext} context @param {Child} output */
function drawTurn(view, attempt, context, output) {
  const { seq, log } = view;
  const { node, turn } = attempt;
  const key = `${node.key} turn ${turn}`;
  const reply = attempt.replyAt(seq);
  const thinking = attempt.thinkingAt(seq);
  const uses = allUpTo(node.toolUses, seq).filter((use) => use.turn === turn);
  const attempts = node.attempts.filter((each) => each.turn === turn);
  const showsRequest = view.expandedTexts.has(key);
  const toggleRequest = () => {
    if (!view.expandedTexts.delete(key)) view.expandedTexts.add(key);
    view.redraw();
  };
  // With LADR's keys, a reply that is only JSON is the call below it.
  const isOnlyTheCall = uses.some((use) => !use.asked.function) && /^\s*\{.*\}\s*$/s.test(reply?.output ?? "");
  const text = !output && !isOnlyTheCall && reply?.output.trim();
  const repairRequest = attempt.end?.type === "turn_complete" && reply && !uses.length && attempt.end.data.followUp[0];
  return h(
    "li",
    { key: turn },
    h(
      "div",
      { class: "turn-facts small" },
      h("h3", {}, `Turn ${turn}`),
      reply &&
        h(
          "span",
          {
            class: "muted",
            title: `${formatNumber(reply.usage.prompt_tokens)} tokens in · ${formatNumber(reply.usage.completion_tokens)} out`,
          },
          reply.reused
            ? (sharedLabel([reply]) ?? "reused")
            : joinWithDots(formatSpend(new Spend(log, attempts, seq)), duration(reply.durationMs)),
        ),
      link("Request", toggleRequest, { "aria-expanded": showsRequest, "aria-label": `Request of turn ${turn}` }),
    ),
    h(
      "div",
      { class: "turn-body" },
      showsRequest && drawRequest(view, attempt, { ...context, key, seq: attempt.seq }),
      thinking && h("p", { class: "said thinking muted", dir: "auto" }, folded(view, `${key} thinking`, thinking)),
      text && h("p", { class: "said", dir: "auto" }, folded(view, `${key} text`, text)),
      repairRequest &&
        h("p", { class: "notice warning small" }, h("b", {}, "Rejected. "), userText(repairRequest.content)),
      uses.map((use) => drawToolCall(view, use)),
      output,
    ),
  );
}

/** @param {RunView} view @param {Attempt} attempt @param {PromptContext} context */
function drawRequest(view, { request }, context) {
  const { tools } = request;
  const schemas = tools && codeBlock(clipped(view, `${context.key} tools`, JSON.stringify(tools, null, 2)));
  return [
    part("Request", drawPrompt(view, request, context)),
    tools
      ? aside(`${pluralize(tools.length, "tool")} offered`, schemas)
      : context.step?.tools && h("p", { class: "muted small" }, "No tool was offered in this turn."),
  ];
}

/** As it was at the displayed moment. @param {RunView} view @param {RunNode} node */
export function drawWorkspace(view, node) {
  const files = [...node.workspace.at(view.seq)].sort(([a], [b]) => a.localeCompare(b));
  if (!files.length) return null;
  return part(
    "Workspace",
    files
      .slice(0, MAX_FILES)
      .map(([path, { content, base64 }]) =>
        h(
          "details",
          { key: path, class: "aside" },
          h("summary", {}, h("code", {}, userText(path))),
          base64 || !content
            ? h("p", { class: "muted small" }, base64 ? "This file is not text." : "This file is empty.")
            : codeBlock(clipped(view, `${node.key} file ${path}`, content)),
        ),
      ),
    files.length > MAX_FILES &&
      h("p", { class: "muted small" }, `And ${pluralize(files.length - MAX_FILES, "more file")}.`),
  );
}
