/** @import { Child, Props } from "../../studio/dom.js" */
/** @import { RunView } from "../page/view.js" */

import { h } from "../../studio/dom.js";
import { studioUrl } from "../../studio/urls.js";
import { button, explained } from "../draw/components.js";
import { abort, continueRun, patchRun, pause, remove } from "../page/commands.js";
import { withExtras } from "../page/load-extras.js";
import { showShortcuts } from "../page/shortcuts.js";

/** @param {string} label @param {string} key */
const keyed = (label, key) => [label, h("kbd", { "aria-hidden": true }, key)];

/** @param {string} label @param {...Child} items */
const menu = (label, ...items) =>
  h("details", { class: "menu" }, h("summary", { class: "button" }, label), h("div", { class: "menu-items" }, items));

/** @param {string} label @param {() => unknown} choose @param {Props} [props] */
const item = (label, choose, props) => h("button", { type: "button", onclick: () => choose(), ...props }, label);

/** @param {RunView} view */
export function drawControls(view) {
  const { run, log, ending, path } = view;
  const runnable = view.can("fork");
  const traceItem = view.can("trace")
    ? h("a", { href: studioUrl(`${path}/trace`), download: `${run.id}.trace.json` }, "Run trace")
    : item("Run trace", () => view.check("trace"), explained(view, "trace"));
  return [
    !ending && view.can("pause") && pauseControls(view),
    !ending &&
      view.can("abort") &&
      button("Abort", () => abort(view), { class: "danger", disabled: run.abortRequested }),
    ending &&
      runnable &&
      button("Run again", () => withExtras((extras) => extras.runAgain(view)), explained(view, "runAgain")),
    runnable &&
      button("Fork", () => withExtras((extras) => extras.openFork(view)), {
        disabled: !log.visits.length,
        "aria-keyshortcuts": "F",
      }),
    view.can("replay") && button("Replay", () => withExtras((extras) => extras.openReplay(view))),
    view.can("openParent") &&
      h("a", { class: "button", href: studioUrl(`/runs/${run.parent}/compare/${run.id}`) }, "Compare with parent"),
    view.connection !== "gone" &&
      menu("Export", traceItem, h("a", { href: studioUrl(`${path}/export`), download: true }, "Whole run, for import")),
    menu(
      "More",
      view.can("resume") && item("Resume at…", () => withExtras((extras) => extras.openResumeAt(view))),
      view.can("editLadder") && h("a", { href: studioUrl(`/ladders/${run.currentLadder}/edit`) }, "Edit ladder"),
      !ending &&
        runnable &&
        item("Run again", () => withExtras((extras) => extras.runAgain(view)), explained(view, "runAgain")),
      runnable && h("a", { href: studioUrl(`/datasets/-/add?run=${encodeURIComponent(run.id)}`) }, "Add to dataset"),
      view.can("mark") && [
        item(run.starred ? "Remove star" : "Star", () => patchRun(view, { starred: !run.starred })),
        item(run.shared ? "Stop sharing" : "Share", () => patchRun(view, { shared: !run.shared })),
      ],
      item("Keyboard shortcuts", () => showShortcuts(view)),
      view.can("delete") && [h("hr"), item("Delete", () => remove(view), { class: "danger" })],
    ),
  ];
}

/** Resume and Pause are one element, and nothing is `disabled`, so that focus stays put from step to step. @param {RunView} view */
function pauseControls(view) {
  const { run, busy } = view;
  const pausing = run.pauseRequested || run.abortRequested;
  return [
    view.pause
      ? button(keyed("Resume", "R"), () => continueRun(view, "resume"), {
          class: view.pause.reason === "input" ? "main" : "primary main",
          ...explained(view, "resume"),
        })
      : button(run.pauseRequested ? "Pausing…" : keyed("Pause", "P"), () => pausing || pause(view), {
          class: "main",
          "aria-disabled": busy || pausing,
        }),
    button(keyed("Step", "S"), () => continueRun(view, "step"), {
      "data-single-click": true,
      ...(view.pause ? explained(view, "step") : { "aria-disabled": true }),
    }),
  ];
}
