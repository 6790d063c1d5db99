/** @import { Pause } from "../log/log.js" */
/** @import { Preview } from "../page/api.js" */
/** @import { RunView } from "../page/view.js" */

import { h } from "../../studio/dom.js";
import { button, emptyState, notice, part, select, spinner, userText } from "../draw/components.js";
import { formatNumber, formatWorstCase, joinWithDots } from "../draw/labels.js";
import { editTarget } from "../page/edits.js";
import { drawCode } from "./code.js";
import { beginEditing, editor } from "./editor.js";
import { drawPrompt } from "./prompt.js";
import { saveToLadder } from "./save-instruction.js";

/** The first that the page saw of each pause, against which edits show. @type {WeakMap<Pause, Preview>} */
const firstPreviews = new WeakMap();

/** @param {RunView} view */
export function drawNextPrompt(view) {
  const drafts = view.drafts.unsaved.filter(({ subject }) => subject.kind === "prompt");
  const { pause, preview, previewResource } = view;
  const call =
    preview?.next.find(({ stepId, nodeNumber }) => `${stepId} ${nodeNumber}` === view.nextNode) ?? preview?.next[0];
  const subject =
    pause &&
    /** @type {const} */ ({ kind: "prompt", instanceId: pause.instance.id, stepId: call?.stepId ?? pause.stepId });
  // Text typed for a step that is no longer next stays visible too.
  const subjects = [
    subject,
    ...drafts.map((draft) => draft.subject).filter((other) => JSON.stringify(other) !== JSON.stringify(subject)),
  ];
  const editors = subjects.map((each) => {
    const box = each && editor(view, each, { name: "Instruction", actions: saveToLadder(view, each) });
    return box && part(`Editing ${editTarget(view, each)?.label}`, box);
  });
  if (!pause || !subject) {
    return [
      emptyState("Not paused", "While the run is paused, this shows exactly what the next step will send."),
      null,
      editors,
    ];
  }

  if (pause.reason === "input") {
    return [emptyState("Waiting for a person", "What is sent next depends on the answers above."), null, editors];
  }

  if (preview && !firstPreviews.has(pause)) firstPreviews.set(pause, preview);
  const unedited = firstPreviews
    .get(pause)
    ?.next.find(({ stepId, nodeNumber }) => stepId === call?.stepId && nodeNumber === call.nodeNumber);
  const { instance } = pause;
  const name = (/** @type {string} */ stepId) => instance.row.step(stepId)?.name ?? stepId;
  const editedBy = editTarget(view, subject)?.by;
  const isCode = call?.kind === "code";
  const step = instance.row.step(subject.stepId);
  const work = {
    model: "",
    code: "Runs Python",
    tool: `Calls ${step?.tool} with these fields`,
    ask: "Asks a person about these fields",
  }[call?.kind ?? "model"];
  return [
    previewResource.error
      ? [notice("error", previewResource.error), button("Try again", () => previewResource.retry())]
      : !preview && spinner("Working out the next prompt…"),
    preview && [
      preview.problem && notice("warning", h("strong", {}, "The run would stop here. "), userText(preview.problem)),
      !call &&
        !preview.problem &&
        h(
          "p",
          { class: "muted" },
          step?.forEach ? "The next step has no items, so it does nothing." : "The next step calls no model.",
        ),
      call && [
        h(
          "div",
          { class: "part" },
          select(
            preview.next.map(({ stepId, nodeNumber }) => [
              `${stepId} ${nodeNumber}`,
              `${name(stepId)} · node ${nodeNumber}`,
            ]),
            `${call.stepId} ${call.nodeNumber}`,
            (nextNode) => view.set({ nextNode }),
            { class: "title", "aria-label": "Next call" },
          ),
          h(
            "p",
            { class: "muted small" },
            work
              ? `${work}, and calls no model`
              : joinWithDots(
                  `Exactly what ${call.model} will get`,
                  formatWorstCase(call.worstCaseUsd),
                  step?.output?.retries && "each repair is one more call",
                  editedBy && `instruction edited by ${editedBy}`,
                ),
          ),
          drawRest(preview),
        ),
        h(
          "div",
          { class: "part", "aria-busy": previewResource.loading },
          (isCode ? drawCode : drawPrompt)(
            view,
            call,
            { key: `next ${call.stepId} ${call.nodeNumber}`, instance, step, seq: view.log.lastSeq },
            unedited,
          ),
        ),
      ],
    ],
    editors,
    call &&
      !work &&
      view.canEdit &&
      !editors[0] &&
      h(
        "div",
        { class: "row" },
        button("Edit instruction", () => beginEditing(view, subject)),
        editedBy && saveToLadder(view, subject),
      ),
  ];
}

/** The server builds only the first prompts of a wide or sequential step. @param {Preview} preview */
function drawRest({ next, planned, worstCaseUsd }) {
  const count = planned.reduce((sum, { nodeNumbers }) => sum + nodeNumbers.length, 0);
  if (count <= next.length) return null;
  // The later prompts may be longer than these.
  const cost = worstCaseUsd && `if the others are as long, the step costs ${formatWorstCase(worstCaseUsd)}`;
  return h("p", { class: "muted small" }, joinWithDots(`Showing ${next.length} of ${formatNumber(count)} nodes`, cost));
}
