// Validates the source as it is typed, and shows its problems on their lines and in a list.

/** @import { Ladder } from "../../runs/log/ladder.js" */
/** @import { FormShape } from "../run/inputs.js" */
/** @import { Problem, SourceEditor } from "./source.js" */

import { ApiError, api } from "../../studio/api.js";
import { byId, draw, h } from "../../studio/dom.js";

const DEBOUNCE_MS = 250;
const RETRY_MS = 3000;
const PROBLEMS_SHOWN = 200;

export class Validator {
  #editor;
  #onLadder;
  #timer = 0;
  /** @type {string | null} */
  #checked = null;
  /** @type {Problem[]} */
  #problems = [];
  /** One request at a time: a large ladder takes the server seconds to read. */
  #queue = Promise.resolve();

  /**
   * @param {SourceEditor} editor
   * @param {(ladder: Ladder | null, form: FormShape) => void} onLadder called with null while the source has errors
   */
  constructor(editor, onLadder) {
    this.#editor = editor;
    this.#onLadder = onLadder;
    editor.onChange(() => this.#schedule(DEBOUNCE_MS));
    this.#schedule(0);
  }

  /** The errors in the text as it stands now. */
  async errors() {
    await this.#check();
    return this.#checked === this.#editor.text ? this.#problems.filter(({ severity }) => severity === "error") : [];
  }

  /** @param {number} delay */
  #schedule(delay) {
    clearTimeout(this.#timer);
    this.#timer = setTimeout(() => this.#check(), delay);
  }

  #check() {
    this.#queue = this.#queue.then(async () => {
      const source = this.#editor.text;
      if (source === this.#checked) return this.#editor.mark(this.#problems.slice(0, PROBLEMS_SHOWN));
      try {
        const { problems, ladder, form } = await api("POST", "/api/validate", { source });
        if (source !== this.#editor.text) return;
        this.#checked = source;
        this.#problems = problems;
        this.#show();
        this.#onLadder(ladder, form);
      } catch (error) {
        if (!(error instanceof ApiError)) throw error;
        this.#checked = null;
        byId("problem-count").textContent = `Not checked. ${error.detail}`;
        byId("problem-count").className = "small warning";
        if (!error.status) this.#schedule(RETRY_MS);
      }
    });
    return this.#queue;
  }

  #show() {
    const counts = ["error", "warning"].flatMap((kind) => {
      const { length } = this.#problems.filter(({ severity }) => severity === kind);
      return length ? [{ kind, text: `${length} ${kind}${length > 1 ? "s" : ""}` }] : [];
    });
    byId("problem-count").textContent = counts.map(({ text }) => text).join(", ") || "No problems";
    byId("problem-count").className = `small ${counts[0]?.kind ?? "clean"}`;
    const shown = this.#problems.slice(0, PROBLEMS_SHOWN);
    draw(
      byId("problems"),
      shown.map((problem) => this.#row(problem)),
    );
    this.#editor.mark(shown);
  }

  /** @param {Problem} problem */
  #row(problem) {
    const button = h(
      "button",
      { class: problem.severity, onclick: () => this.#editor.goTo(problem) },
      h("strong", {}, `${problem.severity === "error" ? "Error" : "Warning"}, line ${problem.line} `),
      h("span", {}, problem.message),
    );
    return h("li", {}, button);
  }
}
