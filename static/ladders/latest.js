// A page shows one version of one ladder. Meanwhile another tab may save a newer one, or rename or delete the ladder.

import { ApiError, api } from "../studio/api.js";
import { pageData } from "./page.js";

/** @typedef {{id: string, version: number} | null} Latest null if the ladder is deleted, or no longer shared */

export const GONE = "This ladder has been deleted, or is no longer shared.";

/** @type {((latest: Latest) => void)[]} */
const listeners = [];

/** @param {(latest: Latest) => void} listener called whenever the user comes back to the page, and before an action */
export function onLatest(listener) {
  listeners.push(listener);
}

/**
 * Call before using the ladder's id, which another ladder may have taken since the page was loaded.
 * @throws {ApiError} if the ladder is gone
 */
export async function requireLadder() {
  if (!pageData.serial) return;
  const { latest } = await api("GET", `/api/latest-version?serial=${pageData.serial}`);
  if (latest) pageData.id = latest.id;
  for (const listener of listeners) listener(latest);
  if (!latest) throw new ApiError(404, { detail: GONE });
}

function check() {
  if (document.hidden) return;
  // Nobody asked for this check. The next action makes it again, and shows any error.
  requireLadder().catch((error) => error instanceof ApiError || reportError(error));
}

addEventListener("focus", check);
document.addEventListener("visibilitychange", check);
