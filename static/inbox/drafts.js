/** What a person has typed into requests and not sent. It is kept in the tab's session storage, by request key. */

import { pageUser } from "../studio/api.js";

/** @typedef {{open: string, texts: Record<string, string>}} Draft The open choice and each one's text, by label. */

const prefix = () => `answer ${pageUser()} `;

/** @param {{runId: string, requestId: string}} request */
export const keyOf = ({ runId, requestId }) => `${runId}:${requestId}`;

/** @param {string} key @returns {Draft} */
export const loadDraft = (key) => JSON.parse(sessionStorage.getItem(prefix() + key) ?? '{"open": "", "texts": {}}');

/** @param {string} key */
export const dropDraft = (key) => sessionStorage.removeItem(prefix() + key);

/** @param {string} key @param {Draft} draft */
export function saveDraft(key, draft) {
  try {
    sessionStorage.setItem(prefix() + key, JSON.stringify(draft));
  } catch {
    // Megabytes do not fit, and an older draft must not come back in their place.
    dropDraft(key);
  }
}

/** The keys of the requests that have typed text. */
export function draftedKeys() {
  return Object.keys(sessionStorage)
    .flatMap((name) => (name.startsWith(prefix()) ? name.slice(prefix().length) : []))
    .filter((key) => Object.values(loadDraft(key).texts).some(Boolean));
}
