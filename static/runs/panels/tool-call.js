/** One tool call: what it was asked, what it gave and did, and who approved or changed it. */

/** @import { HeldEdit, Payloads } from "../log/events.js" */
/** @import { ToolUse } from "../log/tools.js" */
/** @import { RunView } from "../page/view.js" */

import { drawArguments } from "../../inbox/arguments.js";
import { h } from "../../studio/dom.js";
import { duration } from "../../studio/format.js";
import { clipped, codeBlock, folded, userText } from "../draw/components.js";
import { answerLabel, joinWithDots } from "../draw/labels.js";
import { allUpTo, ifHappened } from "../log/series.js";

const MAX_FILES = 10;

/** @param {RunView} view @param {ToolUse} use */
export function drawToolCall(view, use) {
  const { seq, log } = view;
  const { callId, tool, arguments: asked } = use.asked;
  const result = use.resultAt(seq);
  const used = use.arguments.at(seq);
  const wasChanged = JSON.stringify(used) !== JSON.stringify(asked);
  const state = stateOf(view, use);
  /** @param {unknown} values @param {string} key */
  const drawn = (values, key) => drawArguments(values, (text, name) => folded(view, `${callId} ${key} ${name}`, text));
  return h(
    "div",
    {
      key: callId,
      id: callId,
      class: "tool-call",
      role: "group",
      tabindex: -1,
      "aria-label": `Call of ${tool}`,
      "data-level": state?.level,
    },
    h(
      "div",
      { class: "row tool-name" },
      h("code", {}, tool),
      state?.label && h("b", { class: "state" }, state.label),
      people(use, seq) && userText(people(use, seq)),
      h(
        "span",
        { class: "muted push" },
        joinWithDots(
          result && log.inherits(use.result?.seq ?? seq) && "inherited",
          result?.reused ? "reused, not run again" : result && !result.notRun && duration(result.durationMs ?? 0),
        ),
      ),
    ),
    h(
      "div",
      { class: "exchange" },
      h(
        "div",
        {},
        drawn(used, "used"),
        wasChanged && h("details", {}, h("summary", { class: "muted small" }, "As first asked"), drawn(asked, "asked")),
      ),
      h(
        "div",
        { class: "result" },
        result?.output
          ? codeBlock(folded(view, `${callId} result`, result.output))
          : h("p", { class: "muted small" }, state?.detail ?? "No output."),
        result?.files && fileChanges(use, result.files),
      ),
    ),
    result?.edit && drawDiff(view, callId, result.edit),
  );
}

/** Nothing, for a call that went well.
 * @param {RunView} view @param {ToolUse} use @returns {{label: string, level?: string, detail?: string} | null} */
function stateOf({ seq, log }, use) {
  const result = use.resultAt(seq);
  if (result?.stopped) return { label: "stopped at a limit", level: "error" };
  if (result?.isError) return { label: result.by ? "" : "error", level: "error" };
  if (result) return null;
  const attempt = allUpTo(use.attempts, seq).at(-1);
  const isOver = ifHappened(use.node.visit.end, seq) || ifHappened(log.top?.end, seq);
  const isAsking = use.openRequestAt(seq) && !isOver;
  if (attempt && (isOver || isAsking)) {
    const detail = "It was started and gave no result, so it may or may not have had its effect.";
    return { label: "outcome unknown", level: "warning", detail };
  }
  if (isOver) return { label: "not run", detail: "The step ended before this call started." };
  if (isAsking) return { label: "waiting for a person", level: "warning", detail: "It has not run." };
  const isRunning = attempt && !ifHappened(attempt.end, seq) && !log.pause.at(seq);
  return { label: isRunning ? "running" : "waiting", detail: "No result yet." };
}

/** @param {ToolUse} use @param {number} seq */
function people(use, seq) {
  const answers = use.answersAt(seq).map((answer) => answerLabel(answer));
  // A reused result was answered in another run.
  const { by, isError } = use.resultAt(seq) ?? {};
  return joinWithDots(...answers, by && !answers.length && `${isError ? "Rejected" : "Result given"} by ${by}`);
}

/** @param {ToolUse} use @param {NonNullable<Payloads["tool_result"]["files"]>} files */
function fileChanges({ node, result }, files) {
  const before = node.workspace.at((result?.seq ?? 1) - 1);
  const changes = Object.entries(files);
  return h(
    "p",
    { class: "muted small" },
    "Workspace: ",
    changes.slice(0, MAX_FILES).map(([path, file], index) => {
      const written = before.has(path) ? "changed " : "created ";
      return [index > 0 && ", ", file ? written : "deleted ", h("code", {}, userText(path))];
    }),
    changes.length > MAX_FILES && ` and ${changes.length - MAX_FILES} more`,
  );
}

/** @param {RunView} view @param {string} callId @param {HeldEdit} edit */
function drawDiff(view, callId, { file, diff }) {
  /** @param {string} line */
  const drawLine = (line) => {
    if (line.startsWith("@@")) return h("span", { class: "line muted" }, line);
    return h({ "+": "ins", "-": "del" }[line[0]] ?? "span", { class: "line" }, line.slice(1));
  };
  // The first two lines only name the file.
  const pieces = clipped(view, `${callId} diff`, diff.split("\n").slice(2).join("\n"));
  const lines = pieces.map((piece) => (typeof piece === "string" ? piece.split("\n").map(drawLine) : piece));
  return h(
    "div",
    { class: "slate-edit" },
    h("p", { class: "muted small" }, "Edit to ", h("code", {}, userText(file)), ", written when the step ends"),
    diff ? codeBlock(lines, { class: "diff" }) : h("p", { class: "muted small" }, "The text stayed the same."),
  );
}
