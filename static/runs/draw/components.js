/** Small pieces of markup that several panels share. */

/** @import { Action } from "../page/api.js" */
/** @import { RunView } from "../page/view.js" */
/** @import { Child, Props } from "../../studio/dom.js" */

import { h } from "../../studio/dom.js";
import { formatNumber } from "./labels.js";

/** Laying out more than this at once would cost a frame. */
const CLIP = 12_000;
const FOLD = { lines: 8, characters: 700 };

/** @param {Child} label @param {() => unknown} onclick @param {Props} [props] */
export const button = (label, onclick, props = {}) =>
  h("button", { type: "button", onclick: () => onclick(), ...props, class: `button ${props.class ?? ""}` }, label);

/** Props that dim a control while the server would refuse its action, and say why on hover and on a click.
 * @param {RunView} view @param {Action} action @returns {Props} */
export const explained = (view, action) =>
  view.can(action)
    ? { "aria-disabled": view.busy }
    : { "aria-disabled": true, title: view.whyNot(action), onclick: () => view.check(action) };

/** A button that reads as a link, and wraps with the text around it. @param {string} label @param {() => unknown} go @param {Props} [props] */
export const link = (label, go, props = {}) =>
  h("button", { type: "button", class: "link", dir: "auto", onclick: () => go(), ...props }, label);

/** @param {"info" | "success" | "warning" | "error"} level @param {...Child} children */
export const notice = (level, ...children) => h("div", { class: `notice ${level}` }, children);

/** @param {string} heading @param {string} advice @param {...Child} actions */
export const emptyState = (heading, advice, ...actions) =>
  h("div", { class: "empty" }, h("strong", {}, heading), h("p", {}, advice), actions);

/** @param {string} text */
export const spinner = (text) => h("p", { class: "pending muted" }, h("span", { class: "spinner" }), text);

/** User or model text inside an interface sentence. @param {string | null | undefined} text */
export const userText = (text) => h("bdi", {}, text);

/** @param {string} heading @param {...Child} children */
export const part = (heading, ...children) =>
  h("div", { key: heading, class: "part" }, h("h3", { class: "eyebrow" }, heading), children);

/** @param {string} label @param {Child} control */
export const field = (label, control) => h("label", { class: "field" }, h("span", {}, label), control);

/** @param {string} label @param {boolean} checked @param {(checked: boolean) => unknown} change @param {Props} [props] */
export const checkbox = (label, checked, change, props = {}) =>
  h(
    "label",
    { class: "check" },
    h("input", { type: "checkbox", checked, onchange: ({ currentTarget }) => change(currentTarget.checked), ...props }),
    label,
  );

/** @param {[value: string, label: string][]} options @param {string} value @param {(value: string) => unknown} choose @param {Props} [props] */
export const select = (options, value, choose, props = {}) =>
  h(
    "select",
    { value, onchange: ({ currentTarget }) => choose(currentTarget.value), ...props },
    options.map(([key, label]) => h("option", { key, value: key, selected: key === value }, label)),
  );

/** @param {string} name @param {Record<string, string>} labels @param {string} current @param {(tab: string) => void} choose */
export const tabs = (name, labels, current, choose) =>
  h(
    "div",
    { class: "tabs", role: "tablist", "aria-label": name, "data-tabs": true },
    Object.entries(labels).map(([key, label]) => {
      const chosen = key === current;
      const props = { key, type: "button", role: "tab", "aria-selected": chosen, tabindex: chosen ? 0 : -1 };
      return h("button", { ...props, onclick: () => choose(key) }, label);
    }),
  );

/** Undefined if none is chosen, or if the address names one that does not exist.
 * @param {Record<string, string>} labels @param {string} tab */
export const chosenTab = (labels, tab) => (Object.hasOwn(labels, tab) ? tab : undefined);

/** A card's tabs, and what the current one holds.
 * @param {string} name @param {Record<string, string>} labels @param {string} current
 * @param {(tab: string) => void} choose @param {Child} content */
export const tabbed = (name, labels, current, choose, content) => [
  tabs(name, labels, current, choose),
  h("div", { key: current, class: "card-body stack", role: "tabpanel", "aria-label": labels[current] }, content),
];

/** A scrolling block of user or model text. @param {Child} content @param {Props} [props] */
export const codeBlock = (content, props = {}) =>
  h("pre", { class: "code", dir: "auto", tabindex: 0, ...props }, content);

/** @param {string} summary @param {Child} content @param {boolean} [open] */
export const aside = (summary, content, open) =>
  h("details", { class: "aside", open }, h("summary", { class: "eyebrow" }, summary), content);

/** The first lines of a text that is one of many, and a button for the rest. @param {RunView} view @param {string} key @param {string} text */
export function folded(view, key, text) {
  const start = text.slice(0, FOLD.characters).split("\n", FOLD.lines).join("\n");
  if (start.length >= text.trimEnd().length) return text;
  const isOpen = view.expandedTexts.has(key);
  const toggle = () => {
    if (!view.expandedTexts.delete(key)) view.expandedTexts.add(key);
    view.redraw();
  };
  const label = isOpen ? "Show less" : `Show all ${formatNumber(text.length)} characters`;
  return [isOpen ? clipped(view, `${key} whole`, text) : start, link(label, toggle, { class: "link more" })];
}

/** The two ends of a very long text, and a button for the rest. @param {RunView} view @param {string} key @param {string} text @param {number} [most] */
export function clipped(view, key, text, most = CLIP) {
  if (text.length <= most || view.expandedTexts.has(key)) return [text];
  const showAll = () => view.set({ expandedTexts: view.expandedTexts.add(key) });
  const more = link(`Show ${formatNumber(text.length - most)} more characters`, showAll, { class: "link more" });
  return [text.slice(0, most / 2), more, text.slice(-most / 2)];
}
