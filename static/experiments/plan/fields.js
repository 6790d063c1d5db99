// What the two forms share: the page's data, fields that edit a row in place, and the draft of those rows.

/** @import { Child, FieldEvent, Props } from "../../studio/dom.js" */

import { byId, draw, h } from "../../studio/dom.js";

/** @typedef {{columns: string[], sample: Record<string, unknown>}} Table */
/** @typedef {[value: string, label: string]} Choice */

/**
 * @typedef {object} PageData
 * @property {{id: string, title: string, version: number}[]} ladders
 * @property {string | null} defaultModel
 * @property {number} maxScorers
 * @property {number} maxVariants this and the next three are given for a new experiment
 * @property {{name: string, version: number}[]} datasets
 * @property {{id: string, name: string, created_at: string}[]} experiments
 * @property {import("./new.js").Plan} form
 * @property {Table} table this and the next two are given for adding scorers
 * @property {string | null} input
 * @property {string[]} taken
 */

/** @type {PageData} */
export const pageData = JSON.parse(byId("page-data").textContent ?? "");

export const form = /** @type {HTMLFormElement} */ (byId("plan"));

/** @param {string} name */
const control = (name) => /** @type {HTMLInputElement} */ (form.elements.namedItem(name));

/** For a change that no field has announced, such as an added row. */
export const changed = () => control("draft").dispatchEvent(new Event("input", { bubbles: true }));

/**
 * Draw the form now and after each change. Its rows go in the "draft" field, which the studio's drafts keep.
 * @template Rows
 * @param {() => Rows} initial
 * @param {(rows: Rows) => Child} view
 * @param {(rows: Rows) => unknown} toSend
 * @param {(sent: string) => void} [onDrawn]
 * @returns {() => void} draws it again
 */
export function runForm(initial, view, toSend, onDrawn) {
  /** @type {() => Rows} */
  const load = () => (control("draft").value ? JSON.parse(control("draft").value) : initial());
  let rows = load();
  const redraw = () => {
    draw(byId("fields"), view(rows));
    control("rows").value = JSON.stringify(toSend(rows));
    onDrawn?.(control("rows").value);
  };
  form.addEventListener("input", ({ target }) => {
    if (target === form) {
      // The draft was restored or discarded, and discarding resets the fields behind `draw`'s back.
      rows = load();
      draw(byId("fields"), null);
    } else control("draft").value = JSON.stringify(rows);
    redraw();
  });
  // Enter in a field must not start something that costs money.
  form.addEventListener("keydown", (event) => {
    if (event.key === "Enter" && event.target instanceof HTMLInputElement) event.preventDefault();
  });
  const openAround = (/** @type {Event} */ { target }) =>
    /** @type {Element} */ (target).closest("details")?.setAttribute("open", "");
  form.addEventListener("invalid", openAround, { capture: true });
  redraw();
  return redraw;
}

/** @param {string} label @param {Child} input @param {Child} [help] */
export const field = (label, input, help) =>
  h(
    "div",
    { class: "field" },
    h("label", { class: "field" }, h("span", { class: "truncate", dir: "auto" }, label), input),
    help && h("div", { class: "help" }, help),
  );

/** The props of a control that edits `row[key]`. @param {any} row @param {string} key @returns {Props} */
export const bound = (row, key) => ({
  value: row[key] ?? "",
  oninput: (/** @type {FieldEvent} */ { currentTarget }) => {
    row[key] = currentTarget.value;
  },
});

/** @param {any} row @param {string} key @param {Props} [props] */
export const textBox = (row, key, props) => h("input", { dir: "auto", ...bound(row, key), ...props });

/** @param {any} row @param {string} key @param {Props} [props] */
export const codeBox = (row, key, props) =>
  h("textarea", { class: "mono", rows: 2, spellcheck: "false", ...bound(row, key), ...props });

/** @param {any} row @param {string} key @param {string} label */
export function tickBox(row, key, label) {
  const oninput = (/** @type {FieldEvent} */ { currentTarget }) => {
    row[key] = currentTarget.checked;
  };
  return h("label", { class: "check" }, h("input", { type: "checkbox", checked: row[key], oninput }), label);
}

/** A value that is not among the choices is shown too, never replaced. @param {Props} props @param {Choice[]} choices */
export function select(props, choices) {
  const value = `${props.value}`;
  const all = choices.some(([each]) => each === value) ? choices : [[value, value || "Choose…"], ...choices];
  return h("select", props, ...all.map(([each, label]) => h("option", { key: each, value: each }, label)));
}

/** @param {string} label @param {() => void} change @param {Props} [props] */
export function button(label, change, props) {
  const onclick = (/** @type {MouseEvent} */ event) => {
    // The first click of a double click has moved another row's button under the second.
    if (event.detail > 1) return;
    change();
    changed();
  };
  return h("button", { type: "button", class: "button small", onclick, ...props }, label);
}

/** @param {string} title @param {string} help @param {Child[]} content */
export const section = (title, help, ...content) =>
  h(
    "section",
    { class: "card", "aria-label": title },
    h("div", { class: "card-header" }, h("h2", {}, title), h("span", { class: "help" }, help)),
    h("div", { class: "card-body form" }, content),
  );

/** @param {string} title @param {Child} remove @param {Child[]} content */
export const rowOf = (title, remove, ...content) =>
  h(
    "div",
    { class: "plan-row stack", role: "group", "aria-label": title },
    h("div", { class: "row" }, h("span", { class: "eyebrow" }, title), remove),
    content,
  );

/** @param {unknown[]} rows @param {number} index @param {string} title */
export const removeButton = (rows, index, title) =>
  button("Remove", () => rows.splice(index, 1), { class: "button small quiet push", "aria-label": `Remove ${title}` });

/** @param {Child[]} fields */
export const grid = (...fields) => h("div", { class: "plan-fields" }, fields);

/** @param {{model: string}} row @param {string | null} [usual] */
export const modelField = (row, usual) =>
  field(
    "Model",
    textBox(row, "model", {
      placeholder: usual ?? pageData.defaultModel ?? "provider:model",
      list: "models",
      spellcheck: "false",
    }),
  );

/** @param {{options: string}} row */
export function otherOptions(row) {
  const box = codeBox(row, "options", { "aria-label": "Other options", placeholder: '{"maxTokens": 200}' });
  const help = "Any other run option, in JSON, such as maxTokens, maxLoops, overrides or budget.";
  const summary = h("summary", { class: "help truncate" }, "Other options", row.options && `: ${row.options}`);
  return h("details", {}, summary, h("div", { class: "field" }, box, h("div", { class: "help" }, help)));
}

/** @returns {Choice[]} */
export const ladderChoices = () => pageData.ladders.map(({ id, title }) => [id, `${title} (${id})`]);

/**
 * Each row's name: the one typed, or else a suggestion that no other row has.
 * @template {{name: string}} Row
 * @param {Row[]} rows @param {(row: Row, index: number) => string} suggest @param {string[]} [taken]
 */
export function namesOf(rows, suggest, taken = []) {
  const used = new Set([...taken, ...rows.map(({ name }) => name.trim())]);
  return rows.map((row, index) => {
    if (row.name.trim()) return row.name;
    const wanted = suggest(row, index).slice(0, 180);
    let name = wanted;
    for (let number = 2; used.has(name); number++) name = `${wanted} (${number})`;
    used.add(name);
    return name;
  });
}
