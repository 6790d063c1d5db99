/** The cases by variants, with their filters and pages. */

/** @import { Case, Filter, Trial } from "./api.js" */
/** @import { ResultsView } from "./view.js" */

import { byId, h } from "../../studio/dom.js";
import { studioUrl } from "../../studio/urls.js";
import { drawCell } from "./cell.js";
import { count, scorerChoice } from "./labels.js";
import { FILTERS } from "./view.js";

const SHOWN_COLUMNS = 4;
const NARROWEST_COLUMN = 224;

/** @param {ResultsView} view */
export function drawCases(view) {
  const { grid, only, experiment } = view;
  const filters = /** @type {Filter[]} */ (Object.keys(FILTERS)).filter((name) => view.scorer || name === "errors");
  /** @param {Filter | null} name @param {number | undefined} total */
  const tab = (name, total) =>
    h(
      "a",
      {
        ...view.link({ only: name ?? "", page: "" }),
        "aria-current": name === only ? "true" : null,
        title: name && FILTERS[name],
      },
      `${name ? name[0].toUpperCase() + name.slice(1) : "All"} `,
      h("span", { class: "total" }, total === undefined ? "" : count(total)),
    );
  return [
    h(
      "div",
      { class: "card-header" },
      h("h2", { id: "cases-title", tabindex: -1 }, "Cases"),
      h("span", { class: "muted small" }, only ? FILTERS[only] : "Tick two cells to compare their runs."),
      scorerChoice(view, "Filter by"),
    ),
    h(
      "nav",
      { class: "tabs", "aria-label": "Filters" },
      tab(null, experiment.cases),
      filters.map((name) => tab(name, grid?.counts[name])),
    ),
    grid?.cases.length
      ? [table(view, grid.cases), pager(view, grid)]
      : h(
          "p",
          { class: "empty muted" },
          grid ? `No case matches${experiment.status === "completed" ? "" : " so far"}.` : "Loading the cases…",
        ),
  ];
}

/** @param {ResultsView} view @param {Case[]} cases */
function table(view, cases) {
  const { variants } = view.experiment;
  const head = h(
    "tr",
    {},
    h("th", {}, "Case"),
    variants.map(({ name }) => h("th", { class: "truncate", title: name }, h("bdi", {}, name))),
  );
  const rows = cases.map((each) =>
    h(
      "tr",
      { key: each.case, "data-case": each.case },
      caseCell(view, each),
      variants.map(({ name }) =>
        drawCell(
          view,
          name,
          each.trials.filter(({ variant }) => variant === name),
        ),
      ),
    ),
  );
  const width = NARROWEST_COLUMN * (variants.length + 1);
  const look = width <= byId("cases").clientWidth ? "fits" : "table-scroll";
  const isLoading = view.grid?.query !== view.gridQuery;
  return h(
    "div",
    { class: look, tabindex: 0, role: "region", "aria-label": "Cases by variants", "aria-busy": isLoading },
    h(
      "table",
      { class: "table case-grid", style: { "--width": `${width}px` } },
      h("thead", {}, head),
      h("tbody", {}, rows),
    ),
  );
}

/** @param {ResultsView} view @param {Case} row */
function caseCell({ experiment: { columns, input } }, { case: number, values }) {
  const names = columns.toSorted((a, b) => Number(b === input) - Number(a === input));
  const lines = names.map((name) =>
    h(
      "p",
      { class: "clamped small", title: values[name] },
      name !== input && h("bdi", { class: "muted" }, `${name}: `),
      h("bdi", {}, values[name]),
    ),
  );
  const more = lines.slice(SHOWN_COLUMNS);
  return h(
    "th",
    { scope: "row" },
    h("b", {}, `Case ${count(number)}`),
    lines.slice(0, SHOWN_COLUMNS),
    more.length > 0 && h("details", {}, h("summary", { class: "muted small" }, `${more.length} more`), more),
  );
}

/** @param {ResultsView} view @param {NonNullable<ResultsView["grid"]>} grid */
function pager(view, { offset, cases, count: total }) {
  const pages = view.pagesFor(total);
  /** @param {number} page */
  const turnTo = (page) => {
    if (!Number.isInteger(page) || page < 1 || page > pages) return;
    view.go({ page: page > 1 ? `${page}` : "" });
    byId("cases").scrollIntoView();
    byId("cases-title").focus();
  };
  /** @param {string} label @param {number} page */
  const button = (label, page) =>
    h(
      "button",
      {
        class: "button small",
        "aria-disabled": page < 1 || page > pages,
        "data-single-click": true,
        onclick: () => turnTo(page),
      },
      label,
    );
  const number = h("input", {
    type: "number",
    min: 1,
    max: pages,
    value: `${view.page}`,
    onchange: ({ currentTarget }) => turnTo(currentTarget.valueAsNumber),
  });
  return (
    pages > 1 &&
    h(
      "nav",
      { class: "row case-pages", "aria-label": "Pages of cases" },
      h("span", { class: "muted small" }, `${count(offset + 1)} to ${count(offset + cases.length)} of ${count(total)}`),
      h("label", { class: "row push muted small" }, "Page", number),
      button("Previous", view.page - 1),
      button("Next", view.page + 1),
    )
  );
}

/** @param {ResultsView} view */
export function drawChosen(view) {
  const [first, second] = view.chosen;
  /** @param {Trial} trial */
  const name = (trial) =>
    `case ${trial.case}, ${trial.variant}${view.experiment.repeats > 1 ? `, repeat ${trial.repeat}` : ""}`;
  const clear = () => {
    view.chosen = [];
    view.redraw();
  };
  return (
    first &&
    h(
      "div",
      { class: "card row", role: "region", "aria-label": "Chosen cells" },
      h(
        "span",
        { role: "status" },
        second ? `Chosen: ${name(first)} and ${name(second)}.` : `Chosen: ${name(first)}. Tick one more cell.`,
      ),
      second &&
        h(
          "a",
          { class: "button primary small", href: studioUrl(`/runs/${first.runId}/compare/${second.runId}`) },
          "Compare",
        ),
      h("button", { class: "button small", onclick: clear }, "Clear"),
    )
  );
}
