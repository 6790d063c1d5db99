/** @import { Child } from "../../studio/dom.js" */
/** @import { Origin } from "../log/events.js" */
/** @import { Instance } from "../log/instances.js" */
/** @import { Prompt } from "../page/api.js" */
/** @import { RunView } from "../page/view.js" */

import { byId, h } from "../../studio/dom.js";
import { showInputs } from "../dialogs/inputs.js";
import { clipped, codeBlock, link } from "../draw/components.js";
import { withAdditions } from "../draw/diff.js";
import { joinWithDots, nodeTitle, visitLabel } from "../draw/labels.js";
import { byCodePoint } from "../log/code-points.js";
import { pushHistoryEntry } from "../page/url.js";

/** @typedef {{key: string, instance: Instance, seq: number}} PromptContext Whose prompt it is, and when it was built. */

const MAX_VALUE_LENGTH = 3000;
const UNLINKED = { literal: "text in the ladder", nodeInfo: "this node's number", manifest: "the run's manifest" };

/** Splitting a prompt takes a pass over it, and it may be megabytes long. @type {WeakMap<Prompt, string[]>} */
const piecesCache = new WeakMap();

/** The prompt as it is sent, with each field's label a link to where its value came from.
 * @param {RunView} view @param {Prompt} prompt @param {PromptContext} context
 * @param {Prompt} [unedited] What it adds to this one is marked. @returns {Child} */
export function drawPrompt(view, prompt, context, unedited = prompt) {
  if (!prompt.messages.length) return h("p", { class: "muted" }, "The prompt was not recorded.");
  const pieces = piecesOf(prompt);
  const earlier = unedited.fields.length === prompt.fields.length ? piecesOf(unedited) : pieces;
  /** @param {number} index @param {number} [most] */
  const piece = (index, most) =>
    pieces[index] !== earlier[index] && pieces[index].length + earlier[index].length <= 2 * MAX_VALUE_LENGTH
      ? withAdditions(earlier[index], pieces[index])
      : clipped(view, `${context.key} piece ${index}`, pieces[index], most);
  const fields = fieldsInOrder(prompt).map((field) => ({
    ...field,
    sources: field.origins.map((origin) => source(view, origin, context)),
  }));
  const text = fields.map(({ label, sources: [first] }, index) => [
    pieces[2 * index],
    first?.go ? link(label, first.go, { title: `From ${first.name}` }) : h("b", {}, label),
    ": ",
    h("bdi", {}, piece(2 * index + 1, MAX_VALUE_LENGTH)),
  ]);
  return [
    codeBlock([text, piece(pieces.length - 1)], {
      class: "code prompt",
      dir: "ltr",
    }),
    fields.length > 0 &&
      h(
        "dl",
        { class: "sources small" },
        fields.map(({ label, sources, via }) => [
          h("dt", { dir: "auto" }, label),
          h(
            "dd",
            {},
            sources.map(({ name, go }, index) => [index > 0 && ", ", go ? link(name, go) : name]),
            !sources.length && "nothing",
            via && (via === "fallback" ? " (its fallback)" : " (passed by a jump)"),
          ),
        ]),
      ),
  ];
}

/** @param {Prompt} prompt */
function piecesOf(prompt) {
  const pieces = piecesCache.get(prompt) ?? splitAtFields(prompt);
  piecesCache.set(prompt, pieces);
  return pieces;
}

/** What precedes each field's label, then its value, and last what follows them all. @param {Prompt} prompt */
function splitAtFields(prompt) {
  const { messages } = prompt;
  const fields = fieldsInOrder(prompt);
  const showRoles = messages.length > 1 || messages[0].role !== "user";
  const pieces = [""];
  for (const [index, { role, content }] of messages.entries()) {
    const text = byCodePoint(content);
    let position = 0;
    if (showRoles) pieces[pieces.length - 1] += `${index ? "\n\n" : ""}[${role}]\n`;
    for (const { label, start, end } of fields.filter(({ message = 0 }) => message === index)) {
      pieces[pieces.length - 1] += text.slice(position, start - byCodePoint(`${label}: `).length);
      pieces.push(text.slice(start, end), "");
      position = end;
    }
    pieces[pieces.length - 1] += text.slice(position);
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
    const node = owner.visit(origin)?.nodes.find(({ number }) => number === origin.nodeNumber);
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
  if (origin.kind === "input")
    return { name: `input.${origin.key}`, go: () => showInputs(view, instance, origin.key ?? undefined) };
  if (origin.kind === "knob") return { name: `knob ${origin.key}`, go: () => showInputs(view, instance) };
  return { name: UNLINKED[origin.kind] };
}
