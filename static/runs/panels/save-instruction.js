/** @import { Subject } from "../page/drafts.js" */
/** @import { RunView } from "../page/view.js" */

import { button } from "../draw/components.js";
import { editTarget } from "../page/edits.js";
import { withExtras } from "../page/load-extras.js";
import { draftOf } from "./editor.js";

/** The button that saves an instruction, as it is typed or as it was edited, in the ladder itself.
 * @param {RunView} view @param {Subject} subject */
export function saveToLadder(view, subject) {
  if (subject.kind !== "prompt") return null;
  const { log, pause } = view;
  const instance = log.instances.get(subject.instanceId);
  const step = instance?.row.step(subject.stepId);
  const target = editTarget(view, subject);
  if (!instance || !step || step.dynamic || !target) return null;
  /** Read each time, because keystrokes can come faster than frames. */
  const text = () => draftOf(view, subject, target).text;
  // If the run has gone on into another ladder, the instance's own last setup still names the step's.
  const at =
    pause?.instance === instance
      ? log.lastSeq
      : Math.max(instance.seq, ...instance.setup.changes.map(({ seq }) => seq));
  const save = () =>
    withExtras((extras) =>
      extras.openSaveStep({ runId: view.run.id, at, stepId: step.id, changes: { systemPrompt: text() } }),
    );
  return button("Save to ladder", save, { disabled: text() === (step.systemPrompt ?? "") });
}
