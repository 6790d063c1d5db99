/** What the buttons and keys do. A request about one column reports its failure in that column. */

/** @import { Sample } from "./api.js" */
/** @import { PlaygroundView } from "./view.js" */

import { openSaveStep } from "../ladders/save-step.js";
import { ApiError, api } from "../studio/api.js";
import { confirmed } from "../studio/dialogs.js";
import { byId } from "../studio/dom.js";
import { showError } from "../studio/errors.js";
import { studioUrl } from "../studio/urls.js";
import { asSettings, asTyped, InvalidSetting } from "./settings.js";
import { MAX_COLUMNS, ORIGINAL } from "./view.js";

/** @param {number} number */
export const columnName = (number) => (number === ORIGINAL ? "Original" : `Variant ${number - ORIGINAL}`);

/** Once the next frame has drawn it. @param {string} id */
export const focusSoon = (id) => requestAnimationFrame(() => byId(id)?.focus());

/** To the next instruction, past the samples between. @param {PlaygroundView} view @param {number} from @param {1 | -1} step */
export function moveByColumn({ numbers }, from, step) {
  byId(`systemPrompt-${numbers[numbers.indexOf(from) + step] ?? numbers.at(step > 0 ? 0 : -1)}`).focus();
}

/** @param {PlaygroundView} view */
export function addColumn(view) {
  const { numbers } = view;
  if (numbers.length === MAX_COLUMNS) return;
  const [last] = numbers.slice(-1);
  const number = last < MAX_COLUMNS ? last + 1 : numbers.findIndex((each, index) => each !== index + 1) + 1;
  view.drafts.set(number, view.typed(last));
  view.keep();
  focusSoon(`systemPrompt-${number}`);
}

/** @param {PlaygroundView} view @param {number} number */
export async function removeColumn(view, number) {
  const hasWork = view.results(number) || view.changes(number).length > 0;
  if (hasWork && !(await confirmed(`Remove ${columnName(number)}, with its text and samples?`, "Remove"))) return;
  await inColumn(view, number, async () => {
    if (view.results(number)) await api("DELETE", `${view.path}/columns/${number}`);
    view.drafts.delete(number);
    view.saved.delete(number);
    view.setResults(number, null);
    view.keep();
    focusSoon("add-column");
  });
}

/** A column that is already drawing what it holds is left to finish. @param {PlaygroundView} view @param {number[]} numbers */
export function drawColumns(view, numbers) {
  if (!(/** @type {HTMLInputElement} */ (byId("samples")).reportValidity())) return;
  for (const number of numbers) {
    if (view.isRunning(number) && !view.outdatedBy(number)) continue;
    inColumn(view, number, async () => {
      const settings = asSettings(view.typed(number), view.changes(number));
      if (settings.params === null) settings.params = {};
      const results = await api("PUT", `${view.path}/columns/${number}`, { settings, samples: Number(view.samples) });
      // With no draft, the column follows what another tab draws in it.
      const isAsDrawn = JSON.stringify(view.typed(number)) === JSON.stringify(asTyped(results.settings));
      if (isAsDrawn) view.drafts.delete(number);
      view.setResults(number, results);
      view.keep();
    });
  }
}

/** @param {PlaygroundView} view @param {number[]} numbers */
export function stopColumns(view, numbers) {
  for (const number of numbers.filter((each) => view.isRunning(each))) {
    inColumn(view, number, async () => {
      view.setResults(number, await api("POST", `${view.path}/columns/${number}/stop`));
    });
  }
}

/** @param {PlaygroundView} view @param {number} number */
export const canSave = (view, number) => number !== ORIGINAL && !view.playground.isDynamic;

/** @param {PlaygroundView} view @param {number} number */
export function saveColumn(view, number) {
  const { runId, at, stepId } = view.playground;
  const typed = view.typed(number);
  const onSaved = () => {
    view.saved = new Map([[number, typed]]);
    view.redraw();
  };
  inColumn(view, number, async () => {
    const changes = asSettings(typed, ["systemPrompt", ...view.changes(number)]);
    openSaveStep({ runId, at, stepId, changes, onSaved });
  });
}

/** @param {PlaygroundView} view @param {Sample} sample */
export async function continueFrom(view, sample) {
  if (view.isLeaving) return;
  view.isLeaving = true;
  view.redraw();
  try {
    const fork = await api("POST", `${view.path}/continue`, { sample: sample.runId });
    location.assign(studioUrl(`/runs/${fork.id}`));
  } catch (error) {
    if (!(error instanceof ApiError)) throw error;
    view.isLeaving = false;
    view.redraw();
    showError(error);
  }
}

/** One request at a time for each column. @param {PlaygroundView} view @param {number} number @param {() => Promise<void>} act */
async function inColumn(view, number, act) {
  if (view.busy.has(number)) return;
  view.busy.add(number);
  view.errors.delete(number);
  view.redraw();
  try {
    await act();
  } catch (error) {
    if (!(error instanceof ApiError || error instanceof InvalidSetting)) throw error;
    view.errors.set(number, error.message);
  } finally {
    view.busy.delete(number);
    view.redraw();
  }
}
