/** @import { Ladder } from "../log/ladder.js" */
/** @import { RunView } from "../page/view.js" */

import { api } from "../../studio/api.js";
import { field, select } from "../draw/components.js";
import { Resource } from "../page/resource.js";

/** A choice among the saved versions of a run's ladder. */
export class VersionChoice {
  /** A ladder's id with its version; empty for the run's own. */
  ladderId = "";
  #view;
  /** Holds until the user chooses. */
  #preferLatest;
  /** @type {Resource<{versions: {version: number}[]}>} */
  #versions;
  /** @type {Resource<{ladder: Ladder}>} */
  #chosen;

  /** @param {RunView} view @param {{preferLatest?: boolean}} [options] */
  constructor(view, { preferLatest = false } = {}) {
    this.#view = view;
    this.#preferLatest = preferLatest;
    this.#versions = new Resource(view.redraw);
    this.#chosen = new Resource(view.redraw);
  }

  /** The chosen version once it has loaded, unless that is the run's own. */
  get ladder() {
    const { ladderId } = this;
    return ladderId
      ? this.#chosen.load(ladderId, () => api("GET", `/api/ladders/${ladderId}`)).value?.ladder
      : undefined;
  }

  /** The versions have loaded, and so has the chosen one. */
  get ready() {
    return !this.#versions.loading && (!this.ladderId || (Boolean(this.ladder) && !this.#chosen.loading));
  }

  /** @param {number | null} own */
  draw(own) {
    const ladder = this.#view.run.currentLadder;
    const saved =
      ladder === null ? null : this.#versions.load(ladder, () => api("GET", `/api/ladders/${ladder}/versions`));
    const numbers = (saved?.value?.versions ?? []).map(({ version }) => version).sort((a, b) => b - a);
    /** @type {[string, string][]} */
    const others = numbers
      .filter((number) => number !== own)
      .map((number) => [`${ladder}@v${number}`, `v${number}${number === numbers[0] ? " (latest)" : ""}`]);
    if (this.#preferLatest && numbers.length && numbers[0] !== own) this.ladderId = others[0][0];
    const choose = (/** @type {string} */ ladderId) => {
      this.#preferLatest = false;
      this.ladderId = ladderId;
      this.#view.redraw();
    };
    return field(
      "Ladder version",
      select([["", own ? `v${own} (this run's)` : "This run's"], ...others], this.ladderId, choose),
    );
  }
}
