/** Keeps the number beside Inbox in the navigation up to date. The server renders the first one. */

import { ApiError, api } from "../studio/api.js";
import { byId } from "../studio/dom.js";

const POLL_MS = 10_000;

/** @param {number} count */
export function showCount(count) {
  const badge = byId("inbox-count");
  badge.textContent = `${count}`;
  badge.hidden = !count;
}

export async function refreshCount() {
  if (document.hidden) return;
  try {
    showCount((await api("GET", "/inbox/count")).count);
  } catch (error) {
    if (!(error instanceof ApiError)) throw error;
    // The last count stays. Once the user is signed out, there is nothing more to ask.
    if (error.status === 401) clearInterval(timer);
  }
}

const timer = setInterval(refreshCount, POLL_MS);
document.addEventListener("visibilitychange", refreshCount);
