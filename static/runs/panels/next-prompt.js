/** @import { Pause } from "../log/log.js" */
/** @import { Preview } from "../page/api.js" */
/** @import { RunView } from "../page/view.js" */

import { h } from "../../studio/dom.js";
import { button, emptyState, notice, part, select, spinner, userText } from "../draw/components.js";
import { formatWorstCase, joinWithDots } from "../draw/labels.js";
import { editTarget } from "../page/edits.js";
import { beginEditing, editor } from "./editor.js";
import { drawPrompt } from "./prompt.js";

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
    const box = each && editor(view, each, { name: "Instruction" });
    return box && part(`Editing ${editTarget(view, each)?.label}`, box);
  });
  if (!pause || !subject) {
    return [
      emptyState("Not paused", "While the run is paused, this shows exactly what the next step will send."),
      null,
      editors,
    ];
  }

  if (preview && !firstPreviews.has(pause)) firstPreviews.set(pause, preview);
  const unedited = firstPreviews
    .get(pause)
    ?.next.find(({ stepId, nodeNumber }) => stepId === call?.stepId && nodeNumber === call.nodeNumber);
  const { instance } = pause;
  const name = (/** @type {string} */ stepId) => instance.row.step(stepId)?.name ?? stepId;
  const editedBy = editTarget(view, subject)?.by;
  return [
    previewResource.error
      ? [notice("error", previewResource.error), button("Try again", () => previewResource.retry())]
      : !preview && spinner("Working out the next prompt…"),
    preview && [
      preview.problem && notice("warning", h("strong", {}, "The run would stop here. "), userText(preview.problem)),
      !call && !preview.problem && h("p", { class: "muted" }, "The next step calls no model."),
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
            joinWithDots(
              `Exactly what ${call.model} will get`,
              formatWorstCase(call.worstCaseUsd),
              editedBy && `instruction edited by ${editedBy}`,
            ),
          ),
        ),
        h(
          "div",
          { class: "part", "aria-busy": previewResource.loading },
          drawPrompt(
            view,
            call,
            { key: `next ${call.stepId} ${call.nodeNumber}`, instance, seq: view.log.lastSeq },
            unedited,
          ),
        ),
      ],
    ],
    editors,
    call &&
      view.canEdit &&
      !editors[0] &&
      h(
        "div",
        { class: "row" },
        button("Edit instruction", () => beginEditing(view, subject)),
      ),
  ];
}
