/** @import { RunView } from "../page/view.js" */

import { api } from "../../studio/api.js";
import { h } from "../../studio/dom.js";
import { field, select, userText } from "../draw/components.js";
import { Resource } from "../page/resource.js";

/** Whether a replay hands off to other ladders as they were recorded, or as they are now. */
export class HandoffChoice {
  #view;
  #chosen = "";
  /** A sentence for each ladder that has a newer version than the run used. @type {Resource<string[]>} */
  #changed;

  /** @param {RunView} view */
  constructor(view) {
    this.#view = view;
    this.#changed = new Resource(view.redraw);
  }

  get loading() {
    return this.#changed.loading;
  }

  get #handoffs() {
    return this.#view.log.events.filter((event) => event.type === "handoff_start");
  }

  /** Undefined for a run that never handed off. */
  get value() {
    if (!this.#handoffs.length) return undefined;
    return this.#chosen || (this.#changed.value?.length ? "latest" : "recorded");
  }

  draw() {
    if (!this.value) return null;
    const changed = this.#changed.load("", () => this.#findChanged()).value ?? [];
    const choose = (/** @type {string} */ value) => {
      this.#chosen = value;
      this.#view.redraw();
    };
    /** @type {[string, string][]} */
    const options = [
      ["recorded", "The versions that this run used"],
      ["latest", "Their latest versions"],
    ];
    return h(
      "div",
      { class: "field" },
      field("Ladders it hands off to", select(options, this.value, choose)),
      changed.map((sentence) => h("span", { class: "help" }, userText(sentence))),
    );
  }

  async #findChanged() {
    /** @type {Map<string, number | null>} */
    const used = new Map();
    for (const { data } of this.#handoffs) {
      const setup = this.#view.log.instances.get(data.childInstanceId)?.setup.last;
      // A jump that names a version goes there whatever has been saved since.
      if (setup && !/@v\d+$/.test(data.jump.ladderId ?? "")) {
        const label = data.jump.ladderId?.match(/@[a-z0-9-]+$/)?.[0] ?? "";
        used.set(setup.ladderId + label, setup.version);
      }
    }
    const answers = await Promise.allSettled(
      [...used].map(async ([ladderId, version]) => {
        /** @type {{version: number}} */
        const { version: latest } = await api("GET", `/api/ladders/${ladderId}`);
        return latest === version ? [] : [`${ladderId} is now at v${latest}. This run used v${version}.`];
      }),
    );
    // A shared run's ladders may be private, and any may have been deleted.
    return answers.flatMap((answer) => (answer.status === "fulfilled" ? answer.value : []));
  }
}
