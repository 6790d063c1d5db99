/** Keeps the results current. A slow server is asked less often, and a hidden tab does not ask. */

/** @import { Cases, Experiment } from "./api.js" */
/** @import { ResultsView } from "./view.js" */

import { ApiError, api } from "../../studio/api.js";
import { usedElement } from "./steady.js";

/** A stopped or completed experiment can be continued from elsewhere. */
const PAUSE_MS = { running: 1000, stopped: 3000, completed: 20_000 };
const PAUSE_PER_ANSWER_TIME = 4;
const LONGEST_PAUSE_MS = 30_000;

export class Poller {
  #timer = 0;
  #round = 0;
  #failures = 0;
  /** The summary that was current when the grid was loaded. */
  #gridSummary = "";

  /** @param {ResultsView} view */
  constructor(view) {
    this.view = view;
    document.addEventListener("visibilitychange", () => document.hidden || this.refresh());
  }

  /** Responses that are still in flight are ignored. */
  stop() {
    clearTimeout(this.#timer);
    return ++this.#round;
  }

  /** @param {Experiment} [known] a summary that need not be asked for */
  async refresh(known) {
    const { view } = this;
    const round = this.stop();
    const started = performance.now();
    try {
      const experiment = known ?? (await api("GET", view.path));
      if (round !== this.#round) return;
      view.experiment = experiment;
      await this.#loadGrid(round);
      if (round !== this.#round) return;
      view.failure = null;
      this.#failures = 0;
    } catch (error) {
      if (!(error instanceof ApiError)) throw error;
      if (round !== this.#round) return;
      view.failure = error;
      this.#failures++;
    }
    view.redraw();
    if (view.failure?.status === 404) return;
    const usual = this.#failures ? 1000 * 2 ** this.#failures : PAUSE_MS[view.experiment.status];
    const pause = Math.max(Math.min(usual, LONGEST_PAUSE_MS), PAUSE_PER_ANSWER_TIME * (performance.now() - started));
    this.#timer = setTimeout(() => document.hidden || this.refresh(), pause);
  }

  /** @param {number} round @returns {Promise<void>} */
  async #loadGrid(round) {
    const { view } = this;
    const { gridQuery: query, offset } = view;
    const summary = JSON.stringify(view.experiment);
    const isSamePage = query === view.grid?.query;
    if (isSamePage && summary === this.#gridSummary && view.experiment.status !== "running") return;
    /** @type {Cases} */
    const found = await api("GET", `${view.path}/cases?${query}`);
    if (round !== this.#round) return;
    // A case that has left this page of the filter stays for as long as the user is on it.
    const used = usedElement()?.closest("[data-case]")?.getAttribute("data-case");
    if (view.grid && isSamePage && used && !found.cases.some((each) => `${each.case}` === used)) {
      view.grid.counts = found.counts;
    } else if (view.page > view.pagesFor(found.count)) {
      history.replaceState(history.state, "", view.address({ page: `${view.pagesFor(found.count)}` }));
      await this.#loadGrid(round);
    } else {
      view.grid = { ...found, query, offset };
      this.#gridSummary = summary;
    }
  }
}
