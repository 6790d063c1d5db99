/**
 * The Inbox page. New requests are added at the end, and one that closes keeps its place until it is dismissed, so that
 * no other request's Approve button moves under a finger.
 */

/** @import { InboxRequest } from "./form.js" */

import { ApiError, api } from "../studio/api.js";
import { byId, draw, h } from "../studio/dom.js";
import { reveal } from "../studio/errors.js";
import { dateTime } from "../studio/format.js";
import { studioUrl } from "../studio/urls.js";
import { showCount } from "./count.js";
import { draftedKeys, keyOf } from "./drafts.js";
import { RequestForm } from "./form.js";

/** @typedef {InboxRequest & {name: string, user: string, openedAt: string, runUrl: string | null}} Entry */
/** @typedef {{count: number, page: number, pages: number, added: Entry[], closed: Record<string, string>}} Changes */

const POLL_MS = 2000;
const MAX_DRAFTS = 20;

/** By key, in the order shown. @type {Map<string, {entry: Entry, form: RequestForm}>} */
const cards = new Map();
/** @type {Changes | null} */
let latest = null;
/** @type {ApiError | null} */
let failure = null;
let isAsking = false;

async function update() {
  if (isAsking || (document.hidden && latest)) return;
  const query = new URLSearchParams(location.search);
  for (const [key, { form }] of cards) if (!form.isClosed) query.append("shown", key);
  // A request may have closed while the page was away, and what was typed into it is still owed to its author.
  if (!latest) for (const key of draftedKeys().slice(0, MAX_DRAFTS)) query.append("drafted", key);
  isAsking = true;
  try {
    apply(await api("GET", `/inbox/changes?${query}`));
    failure = null;
  } catch (error) {
    if (!(error instanceof ApiError)) throw error;
    failure = error;
  } finally {
    isAsking = false;
  }
  paint();
}

/** @param {Changes} changes */
function apply(changes) {
  latest = changes;
  showCount(changes.count);
  for (const entry of changes.added) if (!cards.has(keyOf(entry))) add(entry);
  for (const [key, why] of Object.entries(changes.closed)) {
    const form = cards.get(key)?.form;
    const isBelowTheScreen = (document.getElementById(key)?.getBoundingClientRect().top ?? 0) > innerHeight;
    form?.close(why);
    if (form?.isClosed && !form.hasTypedText && isBelowTheScreen) cards.delete(key);
  }
}

/** @param {Entry} entry */
function add(entry) {
  const key = keyOf(entry);
  const form = new RequestForm(entry, {
    redraw: paint,
    onAnswered: () => {
      requestAnimationFrame(() => reveal(document.getElementById(key)));
      update();
    },
    onDismissed: () => cards.delete(key),
  });
  cards.set(key, { entry, form });
}

function paint() {
  document.title = `${latest?.count ? `(${latest.count}) ` : ""}Inbox · Ladder Studio`;
  draw(byId("summary"), latest?.count ? `${latest.count.toLocaleString("en-US")} waiting` : "");
  draw(byId("connection"), failure && drawFailure(failure));
  draw(byId("requests"), [
    [...cards.values()].map(({ entry, form }) => form.draw({ place: drawOrigin(entry) })),
    latest?.count === 0 &&
      h(
        "div",
        { class: "card empty" },
        h("h2", {}, "Nothing is waiting for you"),
        h("p", {}, "When something needs your approval or your answer, it appears here by itself."),
      ),
    latest && latest.pages > 1 && drawPages(latest),
  ]);
}

/** @param {ApiError} error */
function drawFailure({ status, detail }) {
  const signIn = h("a", { href: studioUrl(`/signin?next=${studioUrl("/inbox")}`), target: "_blank" }, "Sign in");
  const message = status ? detail : "Cannot reach the studio. Trying again… What you have typed is safe.";
  return h("p", { class: "notice warning" }, message, status === 401 && [" ", signIn]);
}

/** @param {Entry} entry */
function drawOrigin({ name, user, openedAt, runUrl }) {
  return h(
    "p",
    { class: "origin muted small" },
    runUrl ? h("a", { href: runUrl, dir: "auto" }, name) : h("bdi", {}, name),
    " · from ",
    h("bdi", {}, user),
    ` · ${dateTime(new Date(openedAt))}`,
  );
}

/** @param {Changes} changes */
function drawPages({ page, pages }) {
  return h(
    "nav",
    { class: "row", "aria-label": "Pages of requests" },
    page > 1 && h("a", { class: "button", href: addressOf(page - 1) }, "Older"),
    h("span", { class: "muted" }, `Page ${page} of ${pages}`),
    page < pages && h("a", { class: "button", href: addressOf(page + 1) }, "Newer"),
  );
}

/** @param {number} page */
function addressOf(page) {
  const query = new URLSearchParams(location.search);
  query.set("page", String(page));
  return `?${query}`;
}

update();
setInterval(update, POLL_MS);
document.addEventListener("visibilitychange", update);
