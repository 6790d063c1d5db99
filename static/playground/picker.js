/** The dialog that chooses the other runs whose fields are tried. */

/** @import { Candidate } from "./api.js" */
/** @import { PlaygroundView } from "./view.js" */

import { button, userText } from "../runs/draw/components.js";
import { ApiError, api } from "../studio/api.js";
import { byId, draw, h } from "../studio/dom.js";
import { submitOnce } from "../studio/submit.js";

const MAX_OTHERS = 49;
const GROUPS = { failing: "Failing cases", passing: "Passing cases", recent: "Recent runs" };

/** Ids, or links to runs, apart by spaces or commas. @param {string} text */
const runIdsIn = (text) => (text.match(/[^\s,]+/g) ?? []).map((word) => word.match(/\/runs\/([^/?#]+)/)?.[1] ?? word);

/** @param {PlaygroundView} view */
export async function openPicker(view) {
  const dialog = /** @type {HTMLDialogElement} */ (byId("picker"));
  const current = view.playground.inputs.slice(1);
  const chosen = new Set(current.map(({ runId }) => runId));
  /** @type {Candidate[] | null} */
  let candidates = null;
  let [pasted, error] = ["", ""];

  /** @param {unknown} failure */
  function onError(failure) {
    if (!(failure instanceof ApiError)) throw failure;
    error = failure.detail;
  }

  async function loadCandidates() {
    candidates = (await api("GET", `${view.path}/candidates`)).runs;
  }

  async function saveInputs() {
    const runs = [...new Set([...chosen, ...runIdsIn(pasted)])];
    error = runs.length > MAX_OTHERS ? `Choose at most ${MAX_OTHERS} other runs. These are ${runs.length}.` : "";
    if (error) return;
    view.update(await api("PUT", `${view.path}/inputs`, { runs }));
    dialog.close();
  }

  /** @param {SubmitEvent} event */
  async function submit(event) {
    event.preventDefault();
    await submitOnce(submit, saveInputs, { onError });
    paint();
  }

  /** @param {{runId: string}[]} runs @param {boolean} isChosen */
  function choose(runs, isChosen) {
    for (const { runId } of runs) chosen[isChosen ? "add" : "delete"](runId);
    paint();
  }

  /** @param {string} name @param {{runId: string, title: string}[]} runs */
  function group(name, runs) {
    /** @param {typeof runs} some @param {import("../studio/dom.js").Child} label */
    const box = (some, label) =>
      h(
        "label",
        { class: "check" },
        h("input", {
          type: "checkbox",
          checked: some.every(({ runId }) => chosen.has(runId)),
          onchange: ({ currentTarget }) => choose(some, currentTarget.checked),
        }),
        h("span", { class: "truncate" }, label),
      );
    const each = runs.map((run) => box([run], userText(run.title || run.runId)));
    return (
      runs.length > 0 &&
      h(
        "fieldset",
        { key: name, class: "field" },
        h("legend", {}, box(runs, `${name} (${runs.length})`)),
        h("div", { class: "runs" }, each),
      )
    );
  }

  function paint() {
    const offered = candidates ?? [];
    const others = current.filter(({ runId }) => !offered.some((each) => each.runId === runId));
    const form = h(
      "form",
      { class: "form", onsubmit: submit },
      h("h2", { id: "picker-title" }, "Try other inputs"),
      h("p", { class: "muted" }, "Each column is then also drawn on the fields that this step had in these runs."),
      h(
        "label",
        { class: "field" },
        h("span", {}, "A run's id or link"),
        h("input", { value: pasted, oninput: ({ currentTarget }) => (pasted = currentTarget.value) }),
      ),
      !candidates && !error && h("p", { class: "muted" }, "Looking for runs…"),
      candidates?.length === 0 && h("p", { class: "muted" }, "None of your other runs has reached this step."),
      Object.entries(GROUPS).map(([key, name]) =>
        group(
          name,
          offered.filter((each) => each.group === key),
        ),
      ),
      group("Added runs", others),
      error && h("p", { class: "notice error", role: "alert" }, userText(error)),
      h(
        "div",
        { class: "row push" },
        button("Cancel", () => dialog.close()),
        h("button", { class: "button primary" }, "Use these inputs"),
      ),
    );
    draw(dialog, form);
  }

  draw(dialog, null);
  paint();
  dialog.showModal();
  await loadCandidates().catch(onError);
  paint();
}
