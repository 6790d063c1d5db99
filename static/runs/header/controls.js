/** @import { Child } from "../../studio/dom.js" */
/** @import { RunView } from "../page/view.js" */

import { h } from "../../studio/dom.js";
import { openFork } from "../dialogs/fork.js";
import { openReplay } from "../dialogs/replay.js";
import { openResumeAt } from "../dialogs/resume-at.js";
import { button } from "../draw/components.js";
import { abort, continueRun, patchRun, pause, remove, runAgain } from "../page/commands.js";
import { showShortcuts } from "../page/shortcuts.js";

/** @param {string} label @param {string} key */
const keyed = (label, key) => [label, h("kbd", { "aria-hidden": true }, key)];

/** @param {string} label @param {...Child} items */
const menu = (label, ...items) =>
  h("details", { class: "menu" }, h("summary", { class: "button" }, label), h("div", { class: "menu-items" }, items));

/** @param {string} label @param {() => unknown} choose @param {string} [className] */
const item = (label, choose, className) =>
  h("button", { type: "button", class: className, onclick: () => choose() }, label);

/** @param {RunView} view */
export function drawControls(view) {
  const { run, log, canControl, ending, path } = view;
  const runnable = Boolean(log.top?.setup.last.ladder) && !log.imported;
  const saved = runnable && run.version !== null;
  return [
    canControl && !ending && liveControls(view),
    ending && saved && button("Run again", () => runAgain(view), { disabled: view.busy }),
    runnable && button("Fork", () => openFork(view), { disabled: !log.visits.length, "aria-keyshortcuts": "F" }),
    ending && runnable && button("Replay", () => openReplay(view)),
    run.parent && h("a", { class: "button", href: `/runs/${run.parent}/compare/${run.id}` }, "Compare with parent"),
    menu(
      "Export",
      h("a", { href: `${path}/trace`, download: `${run.id}.trace.json` }, "Run trace"),
      h("a", { href: `${path}/export`, download: true }, "Whole run, for import"),
    ),
    menu(
      "More",
      canControl && view.pause && item("Resume at…", () => openResumeAt(view)),
      saved && h("a", { href: `/ladders/${run.ladder}/edit` }, "Edit ladder"),
      !ending && saved && item("Run again", () => runAgain(view)),
      canControl && [
        item(run.starred ? "Remove star" : "Star", () => patchRun(view, { starred: !run.starred })),
        item(run.shared ? "Stop sharing" : "Share", () => patchRun(view, { shared: !run.shared })),
      ],
      item("Keyboard shortcuts", () => showShortcuts(view)),
      canControl && (ending || view.pause) && [h("hr"), item("Delete", () => remove(view), "danger")],
    ),
  ];
}

/** Resume and Pause are one element, and nothing is `disabled`, so that focus stays put from step to step. @param {RunView} view */
function liveControls(view) {
  const { run, busy } = view;
  const pausing = run.pauseRequested || run.abortRequested;
  return [
    view.pause
      ? button(keyed("Resume", "R"), () => continueRun(view, "resume"), {
          class: "primary main",
          "aria-disabled": busy,
        })
      : button(run.pauseRequested ? "Pausing…" : keyed("Pause", "P"), () => pausing || pause(view), {
          class: "main",
          "aria-disabled": busy || pausing,
        }),
    button(keyed("Step", "S"), () => continueRun(view, "step"), { "aria-disabled": busy || !view.pause }),
    button("Abort", () => abort(view), { class: "danger", disabled: run.abortRequested }),
  ];
}
