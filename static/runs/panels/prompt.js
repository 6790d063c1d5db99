/** @import { Child } from "../../studio/dom.js" */
/** @import { FieldSpan, Origin } from "../log/events.js" */
/** @import { Instance } from "../log/instances.js" */
/** @import { Selector, Step } from "../log/ladder.js" */
/** @import { Prompt } from "../page/api.js" */
/** @import { RunView } from "../page/view.js" */

import { byId, h } from "../../studio/dom.js";
import { showInputs } from "../dialogs/inputs.js";
import { clipped, codeBlock, link } from "../draw/components.js";
import { withAdditions } from "../draw/diff.js";
import { formatNumber, joinWithDots, nodeTitle, pluralize, visitLabel } from "../draw/labels.js";
import { byCodePoint } from "../log/code-points.js";
import { pushHistoryEntry } from "../page/url.js";

/**
 * @typedef {{key: string, instance: Instance, step: Step | undefined, seq: number}} PromptContext
 * Whose prompt it is, and when it was built.
 * @typedef {{text: string, field?: FieldSpan, opens?: number}} Piece
 * A field's value, the role that `opens` the message with that index, or the text between them.
 */

const MAX_VALUE_LENGTH = 3000;
/** A many-valued field may read 1,000 nodes. */
const MAX_SOURCES = 20;
const UNLINKED = {
  literal: "text in the ladder",
  nodeInfo: "this node's number",
  manifest: "the run's manifest",
  item: "this node's item",
  tool: "a tool call",
};

/** Splitting a prompt takes a pass over it, and it may be megabytes long. @type {WeakMap<Prompt, Piece[]>} */
const piecesCache = new WeakMap();

/** The prompt as it is sent, with each field's label a link to where its value came from.
 * @param {RunView} view @param {Prompt} prompt @param {PromptContext} context
 * @param {Prompt} [unedited] What it adds to this one is marked. @returns {Child} */
export function drawPrompt(view, prompt, context, unedited = prompt) {
  if (!prompt.messages.length) return h("p", { class: "muted" }, "The prompt was not recorded.");
  const pieces = piecesOf(prompt);
  const earlier = piecesOf(unedited).length === pieces.length ? piecesOf(unedited) : pieces;
  const drawn = pieces.map(({ text, field, opens }, index) => {
    if (opens !== undefined)
      return h("span", { class: "role", "data-note": purpose(view, context, prompt, opens) }, text);
    const before = earlier[index].text;
    const content =
      text !== before && text.length + before.length <= 2 * MAX_VALUE_LENGTH
        ? withAdditions(before, text)
        : clipped(view, `${context.key} piece ${index}`, text, field && MAX_VALUE_LENGTH);
    if (!field) return content;
    const first = field.origins[0] && source(view, field.origins[0], context);
    const label = first?.go ? link(field.label, first.go, { title: `From ${first.name}` }) : h("b", {}, field.label);
    return [label, ": ", h("bdi", {}, content)];
  });
  return [codeBlock(drawn, { class: "code prompt", dir: "ltr" }), drawSources(view, fieldsInOrder(prompt), context)];
}

/** @param {RunView} view @param {FieldSpan[]} fields @param {PromptContext} context */
function drawSources(view, fields, context) {
  // Past the first few values of one field, their labels in the prompt are the links.
  const listed = fields.filter(({ name }, index) => fields[index - MAX_SOURCES]?.name !== name);
  const rows = listed.map(({ name, label, origins, via }) => {
    const selector = via !== "passFields" && context.step?.fields?.find((field) => field.name === name);
    const sources = origins.slice(0, MAX_SOURCES).map((origin) => source(view, origin, context));
    return [
      h("dt", { dir: "auto" }, label),
      h(
        "dd",
        {},
        sources.map(({ name, go }, index) => [index > 0 && ", ", go ? link(name, go) : name]),
        origins.length > MAX_SOURCES && ` and ${formatNumber(origins.length - MAX_SOURCES)} more`,
        !sources.length && "nothing",
        via && (via === "fallback" ? " (its fallback)" : " (passed by a jump)"),
        selector && drawSelector(selector),
      ),
    ];
  });
  return [
    rows.length > 0 && h("dl", { class: "sources small" }, rows),
    listed.length < fields.length &&
      h(
        "p",
        { class: "muted small" },
        `For ${pluralize(fields.length - listed.length, "more value")}, follow the labels.`,
      ),
  ];
}

/** What follows the name of a source that is only read in part. @param {Selector} selector */
export const drawSelector = ({ path, extract }) => [
  path && [" · path ", h("code", {}, path)],
  extract && [" · extract ", h("code", {}, extract)],
];

/** Why a message is there, unless it is the instruction or the one with the fields.
 * @param {RunView} view @param {PromptContext} context @param {Prompt} prompt @param {number} index */
function purpose({ log }, { step }, { messages }, index) {
  const [start] = log.events;
  const turns = step?.history && start.type === "pipeline_start" ? (start.data.history?.length ?? 0) : 0;
  const examples = 2 * (step?.examples?.length ?? 0);
  const position = index - Number(messages[0].role === "system");
  if (position < 0 || position === examples + turns) return undefined;
  if (position < examples) return "example";
  if (position < examples + turns) return "history";
  if (messages[index].toolCalls || messages[index].role === "tool") return undefined;
  if (step?.tools && messages[index - 1]?.role === "tool") return "out of rounds";
  return step?.output && (messages[index].role === "assistant" ? "rejected" : "repair");
}

/** @param {Prompt} prompt */
function piecesOf(prompt) {
  const pieces = piecesCache.get(prompt) ?? split(prompt);
  piecesCache.set(prompt, pieces);
  return pieces;
}

/** @param {Prompt} prompt */
function split(prompt) {
  const { messages } = prompt;
  const fields = fieldsInOrder(prompt);
  const showRoles = messages.length > 1 || messages[0].role !== "user";
  /** @type {Piece[]} */
  const pieces = [];
  for (const [index, { role, content, toolCalls = [] }] of messages.entries()) {
    const text = byCodePoint(content);
    let position = 0;
    if (showRoles) pieces.push({ text: index ? "\n\n" : "" }, { text: `[${role}]`, opens: index }, { text: "\n" });
    for (const field of fields.filter(({ message = 0 }) => message === index)) {
      const { label, start, end } = field;
      pieces.push({ text: text.slice(position, start - byCodePoint(`${label}: `).length) });
      pieces.push({ text: text.slice(start, end), field });
      position = end;
    }
    pieces.push({ text: text.slice(position) });
    const calls = toolCalls.map((call) => `${call.name}(${call.arguments})`).join("\n");
    if (calls) pieces.push({ text: content ? `\n${calls}` : calls });
  }
  return pieces;
}

/** @param {Prompt} prompt */
function fieldsInOrder({ fields }) {
  return fields.toSorted((a, b) => (a.message ?? 0) - (b.message ?? 0) || a.start - b.start);
}

/** @param {RunView} view @param {Origin} origin @param {PromptContext} context @returns {{name: string, go?: () => void}} */
function source(view, origin, { instance, seq }) {
  if (origin.kind === "node") {
    let owner = instance;
    while (owner.parent && owner.depth > origin.depth) owner = owner.parent;
    const node = owner.visit(origin)?.byNumber.get(origin.nodeNumber);
    if (!node) return { name: `${origin.stepId} ${origin.nodeNumber}` };
    const go = () => {
      pushHistoryEntry();
      view.inspectorTab = "node";
      view.select(node);
      byId("inspector").focus();
    };
    return { name: joinWithDots(nodeTitle(node), visitLabel(node.visit)), go };
  }
  if (origin.kind === "slate") {
    const name = [origin.slate, origin.folder, origin.file, origin.metatag].filter(Boolean).join(" / ");
    const files = view.log
      .filesAt(seq)
      .filter(
        ({ slate, folder, file }) =>
          slate === origin.slate && folder === origin.folder && file === (origin.file ?? file),
      );
    const file = files.find(({ ladderId }) => ladderId === instance.setup.at(seq).ladderId) ?? files[0];
    const go = () => {
      pushHistoryEntry();
      // The file as it was read, if it has changed since.
      const unchanged = view.log.filesAt(view.seq).includes(file) && file.state.at(seq) === file.state.at(view.seq);
      if (!unchanged) view.set({ nodeKey: view.node?.key ?? "", at: seq });
      view.set({ slateTab: "slate", fileKey: file.key, metatag: origin.metatag ?? "" });
      byId("slates").focus();
    };
    return { name, go: file && go };
  }
  const use = origin.kind === "tool" && view.log.toolUses.get(origin.key ?? "");
  if (use) {
    const go = () => {
      view.inspectorTab = "node";
      view.select(use.node);
      requestAnimationFrame(() => document.getElementById(use.asked.callId)?.focus());
    };
    return { name: `${use.asked.tool}, in turn ${use.turn}`, go };
  }
  if (origin.kind === "input")
    return { name: `input.${origin.key}`, go: () => showInputs(view, instance, origin.key ?? undefined) };
  if (origin.kind === "knob") return { name: `knob ${origin.key}`, go: () => showInputs(view, instance) };
  return { name: UNLINKED[origin.kind] };
}
