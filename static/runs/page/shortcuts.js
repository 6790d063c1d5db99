/** @import { RunView } from "./view.js" */

import { h } from "../../studio/dom.js";
import { openDialog } from "../dialogs/dialog.js";
import { openFork } from "../dialogs/fork.js";
import { goOn, pause, toggleBreakpoint } from "./commands.js";
import { moveByStep, moveSelection, togglePlay } from "./travel.js";

/** @typedef {{keys: string[], does: string, repeats?: boolean, run: (view: RunView, index: number) => void}} Shortcut */

const TURNED_OFF = "shortcuts off";
const OVERVIEWS = ["timeline", "waterfall", "events", "cost"];

/** @type {Shortcut[]} */
const SHORTCUTS = [
  { keys: ["R"], does: "Resume", run: (view) => goOn(view, "resume") },
  { keys: ["S"], does: "Run one step", run: (view) => goOn(view, "step") },
  { keys: ["P"], does: "Pause", run: pause },
  { keys: ["F"], does: "Fork at the step on show", run: (view) => openFork(view) },
  {
    keys: ["B"],
    does: "Set or remove a breakpoint on the step on show",
    run: (view) => view.node && toggleBreakpoint(view, view.node.visit.step.id, view.node.visit.row.loopIndex),
  },
  {
    keys: ["K", "J"],
    does: "Previous or next node (or the arrow keys, in the timeline)",
    repeats: true,
    run: (view, index) => moveSelection(view, index ? 1 : -1, "node"),
  },
  {
    keys: ["[", "]"],
    does: "Back or on by a step",
    repeats: true,
    run: (view, index) => moveByStep(view, index ? 1 : -1),
  },
  {
    keys: [",", "."],
    does: "Back or on by an event",
    repeats: true,
    run: (view, index) => view.goTo(view.seq + (index ? 1 : -1)),
  },
  { keys: ["T"], does: "Play or stop", run: togglePlay },
  { keys: ["L"], does: "Follow the run to its latest event", run: (view) => view.follow() },
  {
    keys: ["1", "2", "3", "4"],
    does: "Timeline, Waterfall, Events, Cost",
    run: (view, index) => view.set({ overviewTab: OVERVIEWS[index] }),
  },
  { keys: ["?"], does: "This list", run: showShortcuts },
];

/** @type {Record<string, [1 | -1, "node" | "step"]>} */
const ARROWS = { ArrowUp: [-1, "node"], ArrowDown: [1, "node"], ArrowLeft: [-1, "step"], ArrowRight: [1, "step"] };

/** @param {RunView} view */
export function listenForKeys(view) {
  document.addEventListener("keydown", (event) => {
    const { target, key } = event;
    const modified = event.metaKey || event.ctrlKey !== event.altKey; // Both together are AltGr.
    if (!(target instanceof HTMLElement) || modified || !view.loaded) return;
    if (target.closest("dialog, textarea, select, input:not([type=range], [type=checkbox])")) return;
    if (key in ARROWS && target.matches(".timeline .node")) {
      event.preventDefault();
      if (!target.matches("[aria-current=true]")) target.click();
      moveSelection(view, ...ARROWS[key]);
      requestAnimationFrame(() => {
        /** @type {HTMLElement | null} */ (document.querySelector(".timeline [aria-current=true]"))?.focus();
      });
      return;
    }
    const shortcut = SHORTCUTS.find(({ keys }) => keys.includes(key.toUpperCase()));
    if (!shortcut || (event.repeat && !shortcut.repeats) || localStorage.getItem(TURNED_OFF)) return;
    event.preventDefault();
    shortcut.run(view, shortcut.keys.indexOf(key.toUpperCase()));
  });
}

/** @param {RunView} view */
export function showShortcuts(view) {
  const rows = [...SHORTCUTS, { keys: ["Ctrl+Enter"], does: "Save the edit being typed" }];
  openDialog(view, { title: "Keyboard shortcuts" }, () => [
    h(
      "dl",
      { class: "facts" },
      rows.map(({ keys, does }) => [
        h(
          "dt",
          { class: "row" },
          keys.map((key) => h("kbd", {}, key)),
        ),
        h("dd", {}, does),
      ]),
    ),
    h(
      "label",
      { class: "check" },
      h("input", {
        type: "checkbox",
        checked: !localStorage.getItem(TURNED_OFF),
        onchange: ({ currentTarget }) => localStorage.setItem(TURNED_OFF, currentTarget.checked ? "" : "yes"),
      }),
      "Use single-key shortcuts",
    ),
  ]);
}
