/** @import { Scene } from "../timeline/timeline.js" */
/** @import { Extras } from "../page/load-extras.js" */
/** @import { RunView } from "../page/view.js" */

import { byId, draw } from "../../studio/dom.js";
import { checkbox, chosenTab, tabs } from "../draw/components.js";
import { latestUpTo } from "../log/series.js";
import { stopsAt, toggleBreakpoint } from "../page/commands.js";
import { withExtras } from "../page/load-extras.js";
import { Timeline } from "../timeline/timeline.js";
import { drawScrubber } from "./scrubber.js";

const TABS = { timeline: "Timeline", waterfall: "Waterfall", events: "Events", cost: "Cost" };

/** The card at the top: four views of the whole run, over one scrubber. */
export class Overview {
  #view;
  #timeline;
  /** What draws each tab but the timeline. Null while that loads. @type {Record<string, () => void> | null | undefined} */
  #otherTabs;

  /** @param {RunView} view */
  constructor(view) {
    this.#view = view;
    this.#timeline = new Timeline(byId("timeline"), view.redraw, () => view.set({ scrolled: true }));
  }

  draw() {
    const view = this.#view;
    const tab = chosenTab(TABS, view.overviewTab) ?? "timeline";
    for (const name of Object.keys(TABS)) byId(name).hidden = name !== tab;
    const scene = tab === "timeline" && sceneOf(view);
    const hidden = scene ? this.#timeline.draw(scene).hiddenSteps.size : 0;
    if (tab !== "timeline") this.#drawOther(tab);
    draw(byId("overview-tabs"), [
      tabs("Views of the run", TABS, tab, (overviewTab) => view.set({ overviewTab })),
      hidden > 0 &&
        checkbox(`Show hidden steps (${hidden})`, view.showHidden, (showHidden) => view.set({ showHidden })),
    ]);
    draw(byId("scrubber"), drawScrubber(view));
  }

  /** @param {string} tab */
  #drawOther(tab) {
    if (this.#otherTabs === undefined) {
      this.#otherTabs = null;
      withExtras((extras) => {
        this.#otherTabs = otherTabs(this.#view, extras);
        this.#view.redraw();
      });
    }
    this.#otherTabs?.[tab]();
  }
}

/** @param {RunView} view @param {Extras} extras */
function otherTabs(view, { Waterfall, EventList, drawCost }) {
  const waterfall = new Waterfall(byId("waterfall-axis"), byId("waterfall-rows"), view.redraw);
  const parts = { filters: byId("event-filters"), box: byId("event-rows"), detail: byId("event-detail") };
  const events = new EventList(parts, view);
  return {
    waterfall: () => waterfall.draw(view),
    events: () => events.draw(view),
    cost: () => draw(byId("cost"), drawCost(view)),
  };
}

/** @param {RunView} view @returns {Scene | null} */
function sceneOf(view) {
  const { log, seq, selected, showHidden, folds } = view;
  const pause = view.at === null ? view.pause : log.pause.at(seq);
  const visit = selected?.visit ?? latestUpTo(log.visits, seq);
  const pausedRow = pause && !selected && latestUpTo(pause.instance.rows, seq);
  const focus = pausedRow
    ? { row: pausedRow, stepId: pause.stepId }
    : visit && { row: visit.row, stepId: visit.step.id };
  return (
    log.top && {
      top: log.top,
      log,
      seq,
      selected,
      showHidden,
      folds,
      pause,
      preview: pause === view.pause ? view.preview : null,
      focus: view.scrolled && !selected ? undefined : focus,
      hasBreakpoint: (stepId, loopIndex) => view.run.breakpoints.some(stopsAt(stepId, loopIndex)),
      onToggle: view.can("breakpoints") ? (stepId, loopIndex) => toggleBreakpoint(view, stepId, loopIndex) : undefined,
      onSelect: (node) => view.select(node),
    }
  );
}
