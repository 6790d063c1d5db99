/** @import { RunNode } from "../log/nodes.js" */
/** @import { EditRequest } from "./api.js" */
/** @import { Draft, Subject } from "./drafts.js" */
/** @import { RunView } from "./view.js" */

import { ApiError, api } from "../../studio/api.js";
import { nodeTitle } from "../draw/labels.js";
import { declares, textOf } from "../log/slates.js";
import { catchUp } from "./socket.js";

/**
 * @typedef {object} EditTarget The current value of something that a person can edit.
 * @property {string} label
 * @property {string} text
 * @property {string | undefined} by The person who last changed it.
 * @property {boolean} editable At this pause.
 * @property {(draft: Draft) => EditRequest} edit
 * @property {Partial<RunView>} place Where the page shows it.
 */

/** Edits reach the latest outputs of a step, in the loop and instance that are paused.
 * @param {RunView} view @param {RunNode} node */
export function canEditNode({ canEdit, pause, log }, { visit, superseded }) {
  return canEdit && !superseded.last && pause?.instance.resultAt(visit.step.id, log.lastSeq) === visit;
}

/** @param {RunView} view @param {Subject} subject @returns {EditTarget | undefined} */
export function editTarget(view, subject) {
  const { log, pause, canEdit } = view;
  if (subject.kind === "slate") {
    const file = log.slates.files.get(subject.fileKey);
    if (!file) return undefined;
    const { metatag } = subject;
    const path = { slate: file.slate, folder: file.folder, file: file.file };
    return {
      label: metatag ? `${metatag} of ${file.file}` : file.file,
      text: textOf(file.state.last, metatag),
      by: file.state.last?.change?.person,
      editable: canEdit && pause !== null && declares(pause.instance.setup.last, file),
      edit: ({ text, keep = false }) => ({
        kind: "slate",
        ...path,
        ...(metatag ? { metatag, value: parseValue(text) } : { content: text }),
        persist: keep,
      }),
      place: { slateTab: "slate", fileKey: file.key, metatag },
    };
  }
  if (subject.kind === "output") {
    const node = log.node(subject.nodeKey);
    if (!node) return undefined;
    return {
      label: `the output of ${nodeTitle(node)}`,
      text: node.outputAt(log.lastSeq),
      by: node.replacement.last?.by,
      editable: canEditNode(view, node),
      edit: ({ text }) => ({ kind: "output", stepId: node.visit.step.id, nodeNumber: node.number, output: text }),
      place: { inspectorTab: "node", nodeKey: node.key },
    };
  }
  const instance = log.instances.get(subject.instanceId);
  const step = instance?.row.step(subject.stepId);
  if (!instance || !step) return undefined;
  const edited = log.editedInstruction(instance.ladderId, step.id, log.lastSeq);
  const written = step.dynamic ? view.preview?.instructions[step.id] : undefined;
  return {
    label: `the instruction of ${step.name}`,
    text: edited?.text ?? written ?? step.systemPrompt ?? "",
    by: edited?.by,
    editable: canEdit && step.type !== "code" && pause?.instance.ladderId === instance.ladderId,
    edit: ({ text }) => ({ kind: "prompt", stepId: step.id, systemPrompt: text }),
    place: { debuggerTab: "next" },
  };
}

/** Someone or something else has changed what the draft began from. @param {Draft} draft @param {EditTarget} target */
export const hasConflict = ({ text, base }, target) => text !== base && target.text !== base && target.text !== text;

/** @param {RunView} view @param {Draft} draft */
export function canSave(view, draft) {
  const target = editTarget(view, draft.subject);
  return Boolean(target?.editable && !hasConflict(draft, target));
}

/**
 * The server refuses edits made from a page that has not seen its latest event, so two tabs cannot overwrite each other.
 * @param {RunView} view @param {EditRequest[]} edits
 */
export async function sendEdits(view, edits) {
  try {
    view.updateRun(await api("POST", `${view.path}/edits`, { ifSeq: view.log.lastSeq, edits }));
  } finally {
    // If this fails too, the socket brings the same events once it is back.
    await catchUp(view).catch(() => {});
  }
}

/** All or none. A refused draft stays, with the reason. @param {RunView} view @param {Draft[]} drafts */
export async function saveDrafts(view, drafts) {
  if (view.busy || !drafts.every((draft) => canSave(view, draft))) return false;
  view.set({ busy: true });
  try {
    await sendEdits(
      view,
      drafts.flatMap((draft) => editTarget(view, draft.subject)?.edit(draft) ?? []),
    );
    for (const saved of drafts) {
      const typedSince = view.drafts.get(saved.subject);
      if (!typedSince || typedSince.text === saved.text) view.drafts.drop(saved.subject);
      else view.drafts.put({ ...typedSince, base: saved.text, error: "" });
    }
    return true;
  } catch (error) {
    if (!(error instanceof ApiError || error instanceof SyntaxError)) throw error;
    for (const draft of drafts) view.drafts.put({ ...(view.drafts.get(draft.subject) ?? draft), error: error.message });
    return false;
  } finally {
    view.set({ busy: false });
  }
}

/** @param {string} text @returns {unknown} */
function parseValue(text) {
  try {
    return JSON.parse(text);
  } catch {
    throw new SyntaxError('A metatag is written as JSON, such as "text" in quotes, 3, true or ["a", "b"].');
  }
}
