/** @import { RunView } from "./view.js" */

import { h } from "../../studio/dom.js";
import { openDialog } from "../dialogs/dialog.js";
import { continueRun, pause, toggleBreakpoint } from "./commands.js";
import { withExtras } from "./load-extras.js";
import { moveByStep, moveSelection, togglePlay } from "./playback.js";
import { tryVariants } from "./variants.js";

/** @typedef {{keys: string[], description: string, repeats?: boolean, run: (view: RunView, index: number) => void}} Shortcut */

const TURNED_OFF = "shortcuts off";
const OVERVIEWS = ["timeline", "waterfall", "events", "cost"];

/** @type {Shortcut[]} */
const SHORTCUTS = [
  { keys: ["R"], description: "Resume", run: (view) => continueRun(view, "resume") },
  { keys: ["S"], description: "Run one step", run: (view) => continueRun(view, "step") },
  { keys: ["P"], description: "Pause", run: pause },
  {
    keys: ["F"],
    description: "Fork at the current step",
    run: (view) => withExtras((extras) => extras.openFork(view)),
  },
  { keys: ["V"], description: "Try variants of the current node", run: tryVariants },
  {
    keys: ["B"],
    description: "Set or remove a breakpoint on the current step",
    run: (view) => view.node && toggleBreakpoint(view, view.node.visit.step.id, view.node.visit.row.loopIndex),
  },
  {
    keys: ["K", "J"],
    description: "Previous or next node (or the arrow keys, in the timeline)",
    repeats: true,
    run: (view, index) => moveSelection(view, index ? 1 : -1, "node"),
  },
  {
    keys: ["[", "]"],
    description: "Back or forward one step",
    repeats: true,
    run: (view, index) => moveByStep(view, index ? 1 : -1),
  },
  {
    keys: [",", "."],
    description: "Back or forward one event",
    repeats: true,
    run: (view, index) => view.goTo(view.seq + (index ? 1 : -1)),
  },
  { keys: ["T"], description: "Play or stop", run: togglePlay },
  { keys: ["L"], description: "Follow the run to its latest event", run: (view) => view.follow() },
  {
    keys: ["1", "2", "3", "4"],
    description: "Timeline, Waterfall, Events, Cost",
    run: (view, index) => view.set({ overviewTab: OVERVIEWS[index] }),
  },
  { keys: ["?"], description: "This list", run: showShortcuts },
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
  const rows = [...SHORTCUTS, { keys: ["Ctrl+Enter"], description: "Save the edit being typed" }];
  openDialog(view, { title: "Keyboard shortcuts" }, () => [
    h(
      "dl",
      { class: "facts" },
      rows.map(({ keys, description }) => [
        h(
          "dt",
          { class: "row" },
          keys.map((key) => h("kbd", {}, key)),
        ),
        h("dd", {}, description),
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
