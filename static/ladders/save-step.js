/** The Save to ladder dialog, for any page. It shows the diff, and then saves it as the ladder's next version. */

import { ApiError, api } from "../studio/api.js";
import { createElement, draw, h } from "../studio/dom.js";

/** @typedef {{kind: "same" | "added" | "removed" | "gap", pieces: {text: string, changed: boolean}[]}} Line */
/** @typedef {{ladderId: string, stepName: string, base: number, diff: Line[], overwrites: string[], notices: string[]}} Preview */
/** @typedef {{ladderId: string, version: number, url: string}} Saved */
/** @typedef {{busy: boolean, preview?: Preview, saved?: Saved, error?: ApiError, outdated?: boolean}} State */

const LINE_TAGS = { added: "ins", removed: "del", same: "span", gap: "span" };

/**
 * @param {object} options
 * @param {string} options.runId
 * @param {number} options.at A seq in the run's log, which tells the step's ladder and version.
 * @param {string} options.stepId
 * @param {Record<string, unknown>} options.changes `systemPrompt` and model settings. Null removes a key.
 * @param {(saved: Saved) => unknown} [options.onSaved]
 */
export function openSaveStep({ runId, at, stepId, changes, onSaved }) {
  if (document.querySelector("dialog.save-step")) return;
  loadStyles();
  const path = `/api/runs/${runId}/save-step`;
  const body = { at, stepId, changes };
  const dialog = /** @type {HTMLDialogElement} */ (
    createElement(h("dialog", { class: "save-step", "aria-labelledby": "save-step-title" }))
  );
  /** @type {State} */
  let state = { busy: true };

  /** @param {State} next */
  function show(next) {
    state = next;
    draw(dialog, content(state, { save, retry: () => preview(), close: () => dialog.close() }));
    if (!state.busy) /** @type {HTMLElement | null} */ (dialog.querySelector("[data-focus]"))?.focus();
  }

  async function preview(outdated = false) {
    show({ busy: true });
    try {
      show({ busy: false, outdated, preview: await api("POST", `${path}/preview`, body) });
    } catch (error) {
      if (!(error instanceof ApiError)) throw error;
      show({ busy: false, error });
    }
  }

  async function save() {
    const shown = state.preview;
    if (state.busy || !shown) return;
    show({ busy: true, preview: shown });
    try {
      const saved = await api("POST", path, { ...body, base: shown.base });
      show({ busy: false, preview: shown, saved });
      onSaved?.(saved);
    } catch (error) {
      if (!(error instanceof ApiError)) throw error;
      if (error.status === 409) await preview(true);
      else show({ busy: false, preview: shown, error });
    }
  }

  // The page's own shortcuts must not act behind the dialog.
  dialog.addEventListener("keydown", (event) => event.stopPropagation());
  dialog.addEventListener("close", () => dialog.remove());
  document.body.append(dialog);
  preview();
  dialog.showModal();
}

function loadStyles() {
  for (const name of ["diff.css", "save-step.css"]) {
    const { href } = new URL(name, import.meta.url);
    if ([...document.querySelectorAll("link")].some((link) => link.href === href)) continue;
    document.head.append(createElement(h("link", { rel: "stylesheet", href })));
  }
}

/** @param {State} state @param {Record<"save" | "retry" | "close", () => unknown>} actions */
function content({ busy, preview, saved, error, outdated }, { save, retry, close }) {
  const canRetry = !preview && error && (error.status === 0 || error.status >= 500);
  const canSave = Boolean(preview && !saved);
  /** @param {string} label @param {() => unknown} act @param {import("../studio/dom.js").Props} props */
  const button = (label, act, props) =>
    // The second half of a double click must not press the button that has taken the first one's place.
    h("button", { type: "button", onclick: (event) => event.detail < 2 && act(), ...props }, label);
  return h(
    "div",
    { class: "stack" },
    h("h2", { id: "save-step-title" }, "Save to ladder"),
    !preview && busy && h("p", { class: "muted" }, "Working out the change…"),
    preview && [
      h(
        "p",
        {},
        "Changes the step ",
        h("b", {}, h("bdi", {}, preview.stepName)),
        ` in ${preview.ladderId} v${preview.base}.`,
      ),
      outdated &&
        alert("warning", "Not saved, because a newer version was saved meanwhile. This is the change to that version."),
      !saved && preview.notices.map((text) => alert(preview.overwrites.length ? "warning" : "info", text)),
      h("pre", { class: "diff", tabindex: 0, role: "group", "aria-label": "Changes" }, preview.diff.map(line)),
    ],
    error && alert("error", error.detail),
    h(
      "div",
      { role: "status" },
      saved &&
        h(
          "p",
          { class: "notice success" },
          `Saved as v${saved.version}. `,
          h("a", { href: saved.url, target: "_blank" }, "Open the ladder in a new tab"),
        ),
    ),
    h(
      "div",
      { class: "row push" },
      button(saved || (error && !preview) ? "Close" : "Cancel", close, {
        class: "button",
        "data-focus": !canSave && !canRetry,
      }),
      canRetry && button("Try again", retry, { class: "button primary", "data-focus": true }),
      preview &&
        canSave &&
        button(`${preview.overwrites.length ? "Replace and save" : "Save"} as v${preview.base + 1}`, save, {
          class: "button primary",
          "aria-disabled": busy,
          "data-focus": true,
        }),
    ),
  );
}

/** @param {string} level @param {string} text */
const alert = (level, text) => h("p", { class: `notice ${level}`, role: "alert" }, text);

/** As templates/ladders/_diff.html draws it. @param {Line} line */
const line = ({ kind, pieces }) =>
  h(
    LINE_TAGS[kind],
    { class: `line ${kind}` },
    pieces.map(({ text, changed }) => (changed ? h("mark", {}, text) : text)),
  );
