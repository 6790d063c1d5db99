/** @import { RunView } from "../page/view.js" */

import { h } from "../../studio/dom.js";
import { field, select } from "../draw/components.js";
import { continueRun } from "../page/commands.js";
import { openDialog } from "./dialog.js";

/** @param {RunView} view */
export function openResumeAt(view) {
  if (!view.pause) return;
  const { row } = view.pause.instance;
  let at = row.steps[row.position(view.pause.stepId)].id;
  const form = {
    title: "Resume at another step",
    action: "Resume there",
    submit: () => continueRun(view, "resume", { at }),
  };
  openDialog(view, form, () => [
    field(
      "Step",
      select(
        row.steps.map((step) => [step.id, step.name]),
        at,
        (stepId) => (at = stepId),
      ),
    ),
    h(
      "p",
      { class: "help" },
      "Going back runs those steps again. Going ahead leaves the steps between without output.",
    ),
  ]);
}
