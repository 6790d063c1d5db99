/** @import { RunView } from "../page/view.js" */

import { h } from "../../studio/dom.js";
import { button, notice } from "../draw/components.js";
import { canSave, editTarget, saveDrafts } from "../page/edits.js";
import { dialog, openDialog } from "./dialog.js";

/** @param {RunView} view @param {"resume" | "step"} action @param {() => void} go */
export function askAboutUnsaved(view, action, go) {
  view.set({ at: null, playing: false });
  const submit = async () => (await saveDrafts(view, view.drafts.unsaved)) && go();
  const ready = () => view.drafts.unsaved.every((draft) => canSave(view, draft));
  const goWithout = () => {
    dialog.close();
    go();
  };
  openDialog(view, { title: "You have unsaved text", action: `Save and ${action}`, submit, ready }, () => {
    const { unsaved } = view.drafts;
    const error = unsaved.find((draft) => draft.error)?.error;
    return [
      h("p", {}, "The run will not see your changes to:"),
      h(
        "ul",
        {},
        unsaved.map((draft) =>
          h("li", {}, editTarget(view, draft.subject)?.label, !canSave(view, draft) && " (cannot be saved now)"),
        ),
      ),
      error && h("div", { role: "alert" }, notice("error", error)),
      button(`${action === "step" ? "Step" : "Resume"} without saving, and keep my text`, goWithout),
    ];
  });
}
