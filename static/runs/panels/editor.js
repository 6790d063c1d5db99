/** @import { Child } from "../../studio/dom.js" */
/** @import { Draft, Subject } from "../page/drafts.js" */
/** @import { Standing } from "../page/edits.js" */
/** @import { RunView } from "../page/view.js" */

import { h } from "../../studio/dom.js";
import { wordDiff } from "../draw/diff.js";
import { block, button, check, link, notice } from "../draw/parts.js";
import { isOvertaken, saveDrafts, standing } from "../page/edits.js";

/** The draft to show. One that nobody has typed in follows the run. @param {RunView} view @param {Subject} subject @param {Standing} now */
export function draftOf(view, subject, now) {
  const draft = view.drafts.get(subject);
  return draft && draft.text !== draft.base ? draft : { subject, keep: draft?.keep, text: now.text, base: now.text };
}

/** @param {RunView} view @param {Subject} subject */
export function beginEditing(view, subject) {
  const now = standing(view, subject);
  if (!now) return;
  view.drafts.put(draftOf(view, subject, now));
  view.set(now.place);
  requestAnimationFrame(() => document.getElementById(`edit-${subject.kind}`)?.focus());
}

/**
 * A box for one subject. With no draft it is shown only if `always`; unsaved text is shown even when it cannot be saved.
 * @param {RunView} view @param {Subject} subject @param {{name: string, always?: boolean, canKeep?: boolean}} options
 * @returns {Child}
 */
export function editor(view, subject, { name, always, canKeep }) {
  const now = standing(view, subject);
  if (!now) return null;
  /** Read afresh, for keys can come faster than frames. */
  const latest = () => draftOf(view, subject, now);
  const draft = latest();
  const changed = draft.text !== draft.base;
  if (!changed && !(now.editable && (always || view.drafts.get(subject)))) return null;

  /** @param {Partial<Draft>} change */
  const amend = (change) => {
    view.drafts.put({ ...latest(), ...change });
    view.redraw();
  };
  const discard = () => {
    view.drafts.drop(subject);
    view.redraw();
  };
  const save = () => saveDrafts(view, [latest()]);
  const overtaken = !view.busy && isOvertaken(draft, now);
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
      "aria-invalid": Boolean(draft.refusal),
      oninput: ({ currentTarget }) => amend({ text: currentTarget.value }),
      onkeydown: (event) => (event.key === "Enter" && (event.ctrlKey || event.metaKey) ? save() : undefined),
    }),
    draft.refusal && h("div", { role: "alert" }, notice("error", h("strong", {}, "Not saved. "), draft.refusal)),
    overtaken &&
      h(
        "div",
        { class: "notice warning stack", role: "alert" },
        h("strong", {}, `${now.by ?? "The run"} changed this while you were typing:`),
        block(wordDiff(draft.base, now.text), { class: "diff" }),
        h(
          "div",
          { class: "row" },
          button("Keep my text", () => amend({ base: now.text, refusal: "" }), { class: "small" }),
          button("Take theirs", discard, { class: "small" }),
        ),
      ),
    !now.editable && h("p", { class: "help" }, whyNotNow(view)),
    h(
      "div",
      { class: "row" },
      button("Save edit", save, {
        class: "primary",
        disabled: !now.editable || overtaken || !(changed || draft.keep),
        "aria-disabled": view.busy,
      }),
      button(changed || always ? "Discard" : "Cancel", discard, { disabled: always && !changed }),
      canKeep && check("Keep for later runs", Boolean(draft.keep), (keep) => amend({ keep })),
    ),
  );
}

/** @param {RunView} view */
function whyNotNow({ ending, at, pause }) {
  if (ending) return "The run has ended, so this text cannot be saved here. Copy it into a fork.";
  if (at !== null) return "You are looking at an earlier moment. Follow the run to save this text.";
  return pause
    ? "The run has moved past this, so the text cannot be saved."
    : "Your text is kept. Pause the run to save it.";
}

/** A link to each unsaved text, so that none is ever out of reach. @param {RunView} view */
export function unsavedLinks(view) {
  return view.drafts.unsaved.map(({ subject }) => {
    const now = standing(view, subject);
    return now && link(`Unsaved: ${now.label}`, () => showDraft(view, subject, now), { class: "link unsaved" });
  });
}

/** @param {RunView} view @param {Subject} subject @param {Standing} now */
function showDraft(view, subject, now) {
  view.set({ ...now.place, at: null, playing: false });
  beginEditing(view, subject);
}
