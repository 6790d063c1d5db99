/** An ask step's node: what the person was asked, and what they said. */

/** @import { RunNode } from "../log/nodes.js" */
/** @import { RunView } from "../page/view.js" */

import { h } from "../../studio/dom.js";
import { clipped, codeBlock, notice, part, userText } from "../draw/components.js";
import { answerLabel, joinWithDots } from "../draw/labels.js";

/** @param {RunView} view @param {RunNode} node */
export function drawQuestion(view, node) {
  const asked = node.questionAt(view.seq)?.data;
  if (!asked) return null;
  const { question, fields = [], choices, assignees } = asked;
  const details = joinWithDots(
    choices && `Choices: ${choices.join(", ")}`,
    assignees && `Assigned to ${assignees.join(", ")}`,
  );
  return h(
    "div",
    { class: "stack" },
    part("Question", h("p", { dir: "auto" }, question), details && h("p", { class: "muted small" }, userText(details))),
    fields.map(({ name, text }, index) =>
      h(
        "div",
        { class: "part" },
        h("h3", { class: "eyebrow" }, userText(name), ", as shown"),
        codeBlock(clipped(view, `${node.key} field ${index}`, text)),
      ),
    ),
  );
}

/** @param {RunNode} node @param {number} seq */
export function drawWhoAnswered(node, seq) {
  const question = node.questionAt(seq);
  const answer = question?.answerAt(seq);
  if (!answer) return null;
  return notice(
    answer.reject ? "warning" : "success",
    h("strong", {}, userText(answerLabel(answer, question?.data)), ". "),
    answer.timedOut ? "Nobody answered in time, which counts as a rejection." : userText(answer.reason),
    answer.reused && " The answer is repeated from a recording.",
  );
}
