/** The playground's page: it opens the node that the address names, and draws the header and the parts. */

import { button, userText } from "../runs/draw/components.js";
import { ignoreStrayClicks } from "../runs/page/double-click.js";
import { ApiError, api } from "../studio/api.js";
import { byId, draw, h } from "../studio/dom.js";
import { studioUrl } from "../studio/urls.js";
import { drawBoard } from "./column.js";
import { addColumn, canSave, drawColumns, focusSoon, moveByColumn, saveColumn, stopColumns } from "./commands.js";
import { drawInput, drawMatrix, nodeAddress } from "./inputs.js";
import { MAX_COLUMNS, MAX_SAMPLES, PlaygroundView } from "./view.js";

const root = byId("playground");
const { run: runId, experiment } = root.dataset;

/** @param {string} label @param {string} keys */
const keyed = (label, keys) => [label, h("kbd", { "aria-hidden": true }, keys)];

/** @param {PlaygroundView} view */
function header(view) {
  const { playground, numbers } = view;
  const { ladder, version, node, gate, scorer, hasTools, isDynamic } = playground;
  const toggleSettings = () => {
    view.showsAllSettings = !view.showsAllSettings;
    view.redraw();
  };
  return h(
    "header",
    { class: "page-header" },
    h("h1", {}, h("a", { href: nodeAddress(playground.inputs[0]) }, "Run"), " / ", userText(playground.stepName)),
    h("span", { class: "muted" }, userText(ladder), version !== null && ` v${version}`, ` · node ${node}`),
    h(
      "div",
      { class: "row push" },
      numbers.some((number) => view.isRunning(number)) &&
        button("Stop all", () => stopColumns(view, numbers), { class: "danger" }),
      button("More settings", toggleSettings, { "aria-pressed": view.showsAllSettings }),
      button(keyed("Add a variant", "Alt+Enter"), () => addColumn(view), {
        id: "add-column",
        "aria-disabled": numbers.length === MAX_COLUMNS,
        title: `A copy of the last column. There can be ${MAX_COLUMNS} columns.`,
        "data-single-click": true,
      }),
      h(
        "label",
        { class: "row" },
        "Samples",
        h("input", {
          id: "samples",
          type: "number",
          min: 1,
          max: MAX_SAMPLES,
          required: true,
          value: view.samples,
          oninput: ({ currentTarget }) => {
            view.samples = currentTarget.value;
            view.keep();
          },
        }),
      ),
      button(keyed("Draw all", "Ctrl+Enter"), () => drawColumns(view, numbers), {
        class: "primary",
        "data-single-click": true,
      }),
    ),
    h(
      "p",
      { class: "small" },
      gate ? ["The gate expects ", userText(gate), "."] : "This step has no gate.",
      scorer && [
        " Scores are by the scorer “",
        userText(scorer),
        "” of ",
        h("a", { href: studioUrl(`/experiments/${experiment}`) }, "the experiment"),
        ".",
      ],
      hasTools && " Tools with effects are not run here.",
      isDynamic && " A model wrote this step, so there is nothing to save to the ladder.",
    ),
  );
}

/** @param {PlaygroundView} view */
function paint(view) {
  const { failure } = view;
  draw(root, [
    header(view),
    failure && h("p", { class: "notice warning", role: "alert" }, `${failure.detail} What you typed is kept.`),
    drawMatrix(view),
    drawInput(view),
    drawBoard(view),
  ]);
}

/** They all have a modifier, so that they work while typing. @param {PlaygroundView} view */
function listenForKeys(view) {
  document.addEventListener("keydown", (event) => {
    const { target, key, shiftKey, altKey } = event;
    if (!(target instanceof HTMLElement) || document.querySelector("dialog[open]")) return;
    const control = (event.ctrlKey || event.metaKey) && !altKey;
    const column = Number(target.closest("[data-column]")?.getAttribute("data-column"));
    /** @param {() => void} command */
    const run = (command) => {
      event.preventDefault();
      if (!event.repeat) command();
    };
    if (key === "Enter" && altKey) run(() => addColumn(view));
    else if (key === "PageDown" && altKey) run(() => moveByColumn(view, column, 1));
    else if (key === "PageUp" && altKey) run(() => moveByColumn(view, column, -1));
    else if (key === "Enter" && control && !shiftKey) run(() => drawColumns(view, view.numbers));
    else if (key === "Enter" && control && column) run(() => drawColumns(view, [column]));
    else if (key === "s" && control && column && canSave(view, column)) run(() => saveColumn(view, column));
  });
}

async function open() {
  const query = new URLSearchParams(location.search);
  try {
    const place = { runId, at: Number(query.get("at") ?? 1), node: Number(query.get("node") ?? 1) };
    const view = new PlaygroundView(await api("POST", "/api/playgrounds", place), paint);
    document.title = `${view.playground.stepName} · ${document.title}`;
    listenForKeys(view);
    if (!view.playground.columns.length) focusSoon(`systemPrompt-${view.numbers.at(-1)}`);
  } catch (error) {
    if (!(error instanceof ApiError)) throw error;
    const back = h("a", { class: "button", href: studioUrl(`/runs/${runId}`) }, "Back to the run");
    draw(
      root,
      h(
        "div",
        { class: "card empty" },
        h("h1", {}, "The step cannot be opened"),
        h("p", { role: "alert" }, error.detail),
        h("div", { class: "row" }, back, button("Try again", open)),
      ),
    );
  }
}

ignoreStrayClicks();
open();
