/** @import { RunEvent } from "../log/events.js" */
/** @import { RunView } from "../page/view.js" */

import { draw, h } from "../../studio/dom.js";
import { duration } from "../../studio/format.js";
import { checkbox, clipped, codeBlock, emptyState, select } from "../draw/components.js";
import { answerLabel, formatNumber, joinWithDots, pluralize } from "../draw/labels.js";
import { Viewport } from "../draw/viewport.js";
import { countUpTo } from "../log/series.js";

const ROW = 26;
/** The keys that best summarize an event; the first that it has is shown, or else its first text. */
const SUMMARY_KEYS = [
  "message",
  "error",
  "output",
  "text",
  "reason",
  "condition",
  "action",
  "file",
  "model",
  "name",
  "ladderId",
];

/** The log itself. Choosing an event moves the page to that moment. */
export class EventList {
  #filter = { type: "", step: "", words: "", tokens: false };
  /** @type {RunEvent[]} */
  #matches = [];
  /** How much of the log has been through the filter. */
  #filteredCount = 0;
  /** @type {Set<string>} */
  #types = new Set();
  /** @type {Set<string>} */
  #steps = new Set();
  #revealed = 0;
  #parts;
  #viewport;

  /** @param {{filters: HTMLElement, box: HTMLElement, detail: HTMLElement}} parts @param {RunView} view */
  constructor(parts, view) {
    this.#parts = parts;
    this.#viewport = new Viewport(parts.box, view.redraw, () => view.set({ scrolled: true }));
  }

  /** @param {RunView} view */
  draw(view) {
    const { log, seq } = view;
    this.#applyFilter(log.events);
    draw(this.#parts.filters, this.#filters(view));
    this.#viewport.list(this.#matches, (event, key) => row(view, event, key), {
      rowHeight: ROW,
      whenEmpty: emptyState("No event matches", "Clear a filter to see more."),
      reveal: seq === this.#revealed || view.scrolled ? undefined : countUpTo(this.#matches, seq) - 1,
    });
    this.#revealed = seq;
    const json = JSON.stringify(log.events[seq - 1], null, 2);
    draw(this.#parts.detail, codeBlock(clipped(view, `event ${seq}`, json), { dir: "ltr" }));
  }

  /** @param {RunEvent[]} events */
  #applyFilter(events) {
    const { type, step, tokens } = this.#filter;
    const words = this.#filter.words.toLowerCase();
    for (const event of events.slice(this.#filteredCount)) {
      const stepId = ("stepId" in event.data && event.data.stepId) || "";
      this.#types.add(event.type);
      if (stepId) this.#steps.add(stepId);
      const typeMatches = type ? event.type === type : tokens || event.type !== "token";
      if (
        typeMatches &&
        (!step || stepId === step) &&
        (!words || event.type.includes(words) || contains(event.data, words))
      ) {
        this.#matches.push(event);
      }
    }
    this.#filteredCount = events.length;
  }

  /** @param {RunView} view */
  #filters(view) {
    /** @param {Partial<{type: string, step: string, words: string, tokens: boolean}>} change */
    const refilter = (change) => {
      Object.assign(this.#filter, change);
      this.#matches = [];
      this.#filteredCount = this.#revealed = 0;
      view.set({ scrolled: false });
    };
    /** @type {(all: string, names: Iterable<string>) => [string, string][]} */
    const options = (all, names) => [
      ["", all],
      ...Array.from(names, (name) => /** @type {[string, string]} */ ([name, name])),
    ];
    const { type, step, tokens } = this.#filter;
    return [
      h("input", {
        type: "search",
        placeholder: "Search events",
        "aria-label": "Search events",
        oninput: ({ currentTarget }) => refilter({ words: currentTarget.value }),
      }),
      select(options("All types", [...this.#types].sort()), type, (type) => refilter({ type }), {
        "aria-label": "Type",
      }),
      select(options("All steps", this.#steps), step, (step) => refilter({ step }), { "aria-label": "Step" }),
      checkbox("Tokens", tokens, (tokens) => refilter({ tokens })),
      h(
        "span",
        { class: "push muted small" },
        `${formatNumber(this.#matches.length)} of ${formatNumber(view.log.lastSeq)} events`,
      ),
    ];
  }
}

/** @param {unknown} value @param {string} words @returns {boolean} */
function contains(value, words) {
  if (typeof value === "string") return value.toLowerCase().includes(words);
  return typeof value === "object" && value !== null && Object.values(value).some((inner) => contains(inner, words));
}

/** @param {RunView} view @param {RunEvent} event @param {number} key */
function row(view, { seq, type, data, instanceId }, key) {
  /** @type {Map<string, unknown>} */
  const values = new Map(
    Object.entries(type === "edit_applied" ? { ...data.edit, action: `${data.edit.kind} by ${data.by}` } : data),
  );
  if (type === "nodes_planned") values.set("text", pluralize(data.nodeNumbers.length, data.items ? "item" : "node"));
  if (type === "tool_call") values.set("text", `${data.tool} ${JSON.stringify(data.arguments)}`);
  if (type === "tool_result") values.set("output", `${data.tool}${data.isError ? " failed" : ""}: ${data.output}`);
  if (type === "turn_complete" && data.toolCalls)
    values.set("output", `asks for ${data.toolCalls.map(({ tool }) => tool).join(", ")}`);
  if (type === "request_opened") values.set("message", joinWithDots(data.question, data.tool, data.reason));
  if (type === "request_answered")
    values.set("message", joinWithDots(answerLabel(data, view.log.requests.get(data.requestId)?.data), data.reason));
  if (type === "tools_loaded") values.set("text", data.tools.map(({ name }) => name).join(", "));
  if (type === "tool_results_inherited") values.set("text", pluralize(Object.keys(data.results).length, "result"));
  const text = (/** @type {string} */ name) => `${values.get(name) ?? ""}`.slice(0, 200);
  const texts = [...values.keys()].filter((name) => typeof values.get(name) === "string" && !/Id$|ID$/.test(name));
  const depth = view.log.instances.get(instanceId)?.depth;
  const place = joinWithDots(text("stepId"), text("nodeNumber"), depth && `depth ${depth}`);
  const props = {
    key,
    type: "button",
    class: seq > view.seq ? "event later" : "event",
    "aria-current": seq === view.seq,
  };
  return h(
    "button",
    { ...props, onclick: () => view.goTo(seq) },
    h("span", { class: "seq" }, `${seq}`),
    h("span", { class: "when" }, duration(view.log.elapsedAt(seq))),
    h("span", { class: "mono truncate" }, type),
    h("span", { class: "truncate" }, place),
    h("span", { class: "truncate event-summary" }, h("bdi", {}, [...SUMMARY_KEYS, ...texts].map(text).find(Boolean))),
  );
}
