/** What a person has typed into requests and not sent. It is kept in the tab's session storage, by request key. */

import { TabDrafts } from "../studio/storage.js";

/** @typedef {{open: string, texts: Record<string, string>}} Draft The open choice and each one's text, by label. */

const stored = new TabDrafts("answer");

/** @param {{runId: string, requestId: string}} request */
export const keyOf = ({ runId, requestId }) => `${runId}:${requestId}`;

/** @param {string} key @returns {Draft} */
export const loadDraft = (key) => stored.load(key) ?? { open: "", texts: {} };

/** @param {string} key */
export const dropDraft = (key) => stored.drop(key);

/** @param {string} key @param {Draft} draft */
export const saveDraft = (key, draft) => stored.save(key, draft);

/** The keys of the requests that have typed text. */
export function draftedKeys() {
  return stored.names().filter((key) => Object.values(loadDraft(key).texts).some(Boolean));
}
