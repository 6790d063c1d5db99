/** What the page shows: the server's playground, and over it what has been typed in this tab and not drawn. */

/** @import { Playground, Results } from "./api.js" */
/** @import { Key, Typed } from "./settings.js" */

import { ApiError, api } from "../studio/api.js";
import { oncePerFrame } from "../studio/dom.js";
import { TabDrafts } from "../studio/storage.js";
import { asTyped, changedKeys } from "./settings.js";
import { Streams } from "./streams.js";

export const ORIGINAL = 1;
export const MAX_COLUMNS = 6;
export const MAX_SAMPLES = 20;
const PAUSE_MS = { running: 400, idle: 10_000, failed: 2000 };
const PAUSE_PER_ANSWER_TIME = 3;

const stored = new TabDrafts("playground");

/** A stopped column's last calls take a moment to end. @param {Results} results */
const isActive = ({ status, inputs }) =>
  status === "running" || inputs.some(({ samples }) => samples.some((each) => each.status === "running"));

/** @param {{inputs: {runId: string}[]}} holder */
const inputIds = ({ inputs }) => `${inputs.map((each) => each.runId).sort()}`;

/** @param {Playground} playground */
const drawnInputs = ({ columns }) => `${columns.map(inputIds).sort()}`;

export class PlaygroundView {
  /** By column number. @type {Map<number, Typed>} */
  drafts;
  /** Why a column's last request was refused. @type {Map<number, string>} */
  errors = new Map();
  /** The columns that wait for the answer to a request. @type {Set<number>} */
  busy = new Set();
  /** What each column held when it was saved to the ladder. @type {Map<number, Typed>} */
  saved = new Map();
  /** Why the last poll failed. @type {ApiError | null} */
  failure = null;
  showsAllSettings = false;
  isLeaving = false;
  #timer = 0;
  #round = 0;

  /** @param {Playground} playground @param {(view: PlaygroundView) => void} paint */
  constructor(playground, paint) {
    this.playground = playground;
    this.path = `/api/playgrounds/${playground.id}`;
    this.redraw = oncePerFrame(() => paint(this));
    this.streams = new Streams(this.redraw);
    const kept = stored.load(this.path);
    const hasVariants = playground.columns.some(({ number }) => number !== ORIGINAL);
    this.drafts = new Map(kept?.drafts ?? (hasVariants ? [] : [[ORIGINAL + 1, asTyped(playground.original)]]));
    /** As it is typed. @type {string} */
    this.samples = kept?.samples ?? `${playground.columns[0]?.samples ?? 5}`;
    // Another tab may have changed the inputs too.
    addEventListener("focus", () => this.refresh(true));
    document.addEventListener("visibilitychange", () => document.hidden || this.refresh(true));
    this.update({});
  }

  get numbers() {
    const drawn = this.playground.columns.map(({ number }) => number);
    return [...new Set([ORIGINAL, ...drawn, ...this.drafts.keys()])].sort();
  }

  /** The input on show, which the address names. */
  get input() {
    const { inputs } = this.playground;
    return inputs.find(({ runId }) => runId === new URLSearchParams(location.search).get("input")) ?? inputs[0];
  }

  /** @param {string} runId */
  showInput(runId) {
    const address = new URL(location.href);
    address.searchParams.set("input", runId);
    history.replaceState(null, "", address);
    this.update({});
  }

  /** @param {number} number */
  results(number) {
    return this.playground.columns.find((each) => each.number === number);
  }

  /** @param {number} number @param {string} [runId] */
  resultsOn(number, runId = this.input.runId) {
    return this.results(number)?.inputs.find((each) => each.runId === runId);
  }

  /** @param {number} number */
  isRunning(number) {
    return this.results(number)?.status === "running";
  }

  /** @param {number} number */
  typed(number) {
    const drawn = number !== ORIGINAL && this.results(number)?.settings;
    return this.drafts.get(number) ?? asTyped(drawn || this.playground.original);
  }

  /** Against the original. @param {number} number */
  changes(number) {
    return changedKeys(this.typed(number), this.playground.original);
  }

  /** What has changed since the column was drawn, if anything. @param {number} number */
  outdatedBy(number) {
    const results = this.results(number);
    if (!results) return null;
    if (changedKeys(this.typed(number), results.settings).length) return "column";
    return inputIds(results) === inputIds(this.playground) ? null : "inputs";
  }

  /** @param {number} number @param {Key} key @param {string} text */
  type(number, key, text) {
    this.drafts.set(number, { ...this.typed(number), [key]: text });
    this.errors.delete(number);
    this.keep();
  }

  /** Stores what is typed, for a reload and for Back. */
  keep() {
    this.redraw();
    stored.save(this.path, { drafts: [...this.drafts], samples: this.samples });
  }

  /** @param {number} number @param {Results | null} results null once the column is removed */
  setResults(number, results) {
    const others = this.playground.columns.filter((each) => each.number !== number);
    this.update({ columns: results ? [...others, results] : others });
  }

  /** Applies a response from the server. A poll that is still in flight is older, and is ignored.
   * @param {Partial<Playground>} response @param {number} [leastPause] */
  update(response, leastPause = 0) {
    Object.assign(this.playground, response);
    const samples = this.numbers.flatMap((number) => this.resultsOn(number)?.samples ?? []);
    this.streams.follow(samples.flatMap(({ status, runId }) => (status === "running" && runId ? [runId] : [])));
    this.#pollIn(Math.max(leastPause, PAUSE_MS[this.playground.columns.some(isActive) ? "running" : "idle"]));
  }

  /** @param {boolean} [withInputs] */
  async refresh(withInputs = false) {
    const round = ++this.#round;
    const started = performance.now();
    try {
      const response = await api("GET", withInputs ? this.path : `${this.path}/columns`);
      if (round !== this.#round) return;
      const before = drawnInputs(this.playground);
      this.failure = null;
      this.update(response, PAUSE_PER_ANSWER_TIME * (performance.now() - started));
      // Another window has drawn on other inputs.
      if (!withInputs && drawnInputs(this.playground) !== before) await this.refresh(true);
    } catch (error) {
      if (!(error instanceof ApiError)) throw error;
      if (round !== this.#round) return;
      this.failure = error;
      this.#pollIn(PAUSE_MS[error.status === 404 ? "idle" : "failed"]);
    }
  }

  /** @param {number} pause */
  #pollIn(pause) {
    this.#round++;
    clearTimeout(this.#timer);
    this.#timer = setTimeout(() => document.hidden || this.refresh(), pause);
    this.redraw();
  }
}
