// The one way to submit, whether the body goes as form data or as JSON: once at a time, with its error shown.

import { tryRequest } from "./errors.js";

/**
 * @typedef {object} Options
 * @property {(isBusy: boolean) => void} [showBusy] Called when the request starts and when it ends.
 * @property {HTMLElement | null} [form] Where an error is shown. Without it, an error is a toast.
 * @property {(error: unknown) => void} [onError] For a form that draws its own errors. It rethrows what is not its own.
 * @property {boolean} [leavesPage] After a success it stays busy, so that it is not sent again while the next page loads.
 */

/** @type {WeakSet<object>} */
const busy = new WeakSet();

/** @param {object} owner as given to `submitOnce` */
export const isBusy = (owner) => busy.has(owner);

/**
 * Make the request, unless its owner is still waiting for another.
 * @param {object} owner a form, or whatever else has one request under way at a time
 * @param {() => unknown} request
 * @param {Options} options
 * @returns {Promise<boolean>} whether it was made and succeeded
 */
export async function submitOnce(owner, request, { showBusy, form, onError, leavesPage }) {
  if (busy.has(owner)) return false;
  busy.add(owner);
  showBusy?.(true);
  let isDone = false;
  try {
    if (onError) {
      await request();
      isDone = true;
    } else isDone = await tryRequest(request, form);
  } catch (error) {
    if (!onError) throw error;
    onError(error);
  } finally {
    if (!(isDone && leavesPage)) {
      busy.delete(owner);
      showBusy?.(false);
    }
  }
  return isDone;
}
