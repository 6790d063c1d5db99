/** @import { Child } from "../../studio/dom.js" */
/** @import { Draft, Subject } from "../page/drafts.js" */
/** @import { EditTarget } from "../page/edits.js" */
/** @import { RunView } from "../page/view.js" */

import { h } from "../../studio/dom.js";
import { button, checkbox, codeBlock, link, notice } from "../draw/components.js";
import { wordDiff } from "../draw/diff.js";
import { editTarget, hasConflict, saveDrafts } from "../page/edits.js";

/** The draft to show. One that nobody has typed in follows the run. @param {RunView} view @param {Subject} subject @param {EditTarget} target */
export function draftOf(view, subject, target) {
  const draft = view.drafts.get(subject);
  return draft && draft.text !== draft.base
    ? draft
    : { subject, keep: draft?.keep, text: target.text, base: target.text };
}

/** @param {RunView} view @param {Subject} subject */
export function beginEditing(view, subject) {
  const target = editTarget(view, subject);
  if (!target) return;
  view.drafts.put(draftOf(view, subject, target));
  view.set(target.place);
  requestAnimationFrame(() => document.getElementById(`edit-${subject.kind}`)?.focus());
}

/**
 * A box for one subject. With no draft it is shown only if `always`; unsaved text is shown even when it cannot be saved.
 * @param {RunView} view @param {Subject} subject
 * @param {{name: string, always?: boolean, canKeep?: boolean, actions?: Child}} options
 * @returns {Child}
 */
export function editor(view, subject, { name, always, canKeep, actions }) {
  const target = editTarget(view, subject);
  if (!target) return null;
  /** Read each time, because keystrokes can come faster than frames. */
  const latest = () => draftOf(view, subject, target);
  const draft = latest();
  const changed = draft.text !== draft.base;
  if (!changed && !(target.editable && (always || view.drafts.get(subject)))) return null;

  /** @param {Partial<Draft>} change */
  const updateDraft = (change) => {
    view.drafts.put({ ...latest(), ...change });
    view.redraw();
  };
  const discard = () => {
    view.drafts.drop(subject);
    view.redraw();
  };
  const save = () => saveDrafts(view, [latest()]);
  const conflict = !view.busy && hasConflict(draft, target);
  return h(
    "div",
    { key: JSON.stringify(subject), class: "editor stack" },
    h("textarea", {
      id: `edit-${subject.kind}`,
      class: "mono",
      dir: "auto",
      spellcheck: "false",
      value: draft.text,
      "aria-label": name,
      "aria-invalid": Boolean(draft.error),
      oninput: ({ currentTarget }) => updateDraft({ text: currentTarget.value }),
      onkeydown: (event) => (event.key === "Enter" && (event.ctrlKey || event.metaKey) ? save() : undefined),
    }),
    draft.error && h("div", { role: "alert" }, notice("error", h("strong", {}, "Not saved. "), draft.error)),
    conflict &&
      h(
        "div",
        { class: "notice warning stack", role: "alert" },
        h("strong", {}, `${target.by ?? "The run"} changed this while you were typing:`),
        codeBlock(wordDiff(draft.base, target.text), { class: "diff" }),
        h(
          "div",
          { class: "row" },
          button("Keep my text", () => updateDraft({ base: target.text, error: "" }), { class: "small" }),
          button("Take theirs", discard, { class: "small" }),
        ),
      ),
    !target.editable && h("p", { class: "help" }, whyNotEditable(view)),
    h(
      "div",
      { class: "row" },
      button("Save edit", save, {
        class: "primary",
        disabled: !target.editable || conflict || !(changed || draft.keep),
        "aria-disabled": view.busy,
      }),
      button(changed || always ? "Discard" : "Cancel", discard, { disabled: always && !changed }),
      actions,
      canKeep && checkbox("Keep for later runs", Boolean(draft.keep), (keep) => updateDraft({ keep })),
    ),
  );
}

/** @param {RunView} view */
function whyNotEditable({ ending, at, pause }) {
  if (ending) return "The run has ended, so this text cannot be saved here. Copy it into a fork.";
  if (at !== null) return "You are looking at an earlier moment. Follow the run to save this text.";
  return pause
    ? "The run has moved past this, so the text cannot be saved."
    : "Your text is kept. Pause the run to save it.";
}

/** A link to each unsaved text, so that none is ever out of reach. @param {RunView} view */
export function unsavedLinks(view) {
  return view.drafts.unsaved.map(({ subject }) => {
    const target = editTarget(view, subject);
    return (
      target && link(`Unsaved: ${target.label}`, () => showDraft(view, subject, target), { class: "link unsaved" })
    );
  });
}

/** @param {RunView} view @param {Subject} subject @param {EditTarget} target */
function showDraft(view, subject, target) {
  view.set({ ...target.place, at: null, playing: false });
  beginEditing(view, subject);
}
