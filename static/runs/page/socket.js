/** @import { RunEvent } from "../log/events.js" */
/** @import { Run } from "./api.js" */
/** @import { RunView } from "./view.js" */

import { acknowledger } from "../../studio/acknowledge.js";
import { ApiError, api } from "../../studio/api.js";
import { openSocket } from "../../studio/urls.js";

/** @typedef {"connecting" | "open" | "lost" | "finished" | "signed out" | "gone"} Connection */

/** @type {Record<number, Connection>} */
const FINAL_CODES = { 4401: "signed out", 4404: "gone" };
/** @type {Record<number, Connection>} */
const FINAL_STATUSES = { 401: "signed out", 404: "gone" };
const FIRST_RETRY_MS = 250;
const MAX_RETRY_MS = 4000;

/**
 * Feeds the view's log until the run ends. Each connection asks for what follows the last event held, so a lost one
 * loses and repeats nothing.
 * @param {RunView} view @param {number} [retryMs]
 */
export function tail(view, retryMs = FIRST_RETRY_MS) {
  const { log, run } = view;
  const socket = openSocket(`/ws/runs/${run.id}?after=${log.lastSeq}&run=1`);
  const acknowledge = acknowledger(socket);
  // A frame may have to wait for HTTP, and the next must not overtake it.
  let taken = Promise.resolve();
  let failed = false;

  /** @param {string} text */
  async function take(text) {
    if (failed) return;
    /** @type {{events: RunEvent[], run?: Run}} */
    const frame = JSON.parse(text);
    for (const event of frame.events) log.add(event.truncated ? await fetchWhole(view, event.seq) : event);
    acknowledge(frame.events, text.length);
    if (frame.run) view.updateRun(frame.run);
    retryMs = FIRST_RETRY_MS;
    view.set({ connection: "open" });
  }

  socket.onmessage = ({ data }) => {
    taken = taken
      .then(() => take(data))
      .catch((error) => {
        if (!(error instanceof ApiError)) reportError(error);
        failed = true;
        socket.close();
      });
  };
  socket.onclose = async ({ code }) => {
    await taken;
    const connection = log.top?.end ? "finished" : (FINAL_CODES[code] ?? (await whyClosed(view)));
    view.set({ connection });
    if (connection === "lost") setTimeout(tail, retryMs, view, Math.min(2 * retryMs, MAX_RETRY_MS));
  };
}

/** Brings the log up to date without waiting for the socket. @param {RunView} view */
export async function catchUp({ log, path }) {
  /** @type {{events: RunEvent[]}} */
  const { events } = await api("GET", `${path}/events?after=${log.lastSeq}`);
  for (const event of events) log.add(event);
}

/** Reads the run object again. If the server is away, the page stays as it is. @param {RunView} view */
export async function refresh(view) {
  try {
    view.updateRun(await api("GET", view.path));
    if (view.ending) view.set({ connection: "finished" });
  } catch (error) {
    if (!(error instanceof ApiError)) throw error;
    view.set({ connection: FINAL_STATUSES[error.status] ?? view.connection });
  }
}

/** @param {RunView} view @param {number} seq @returns {Promise<RunEvent>} */
async function fetchWhole({ path }, seq) {
  return (await api("GET", `${path}/events?after=${seq - 1}&limit=1`)).events[0];
}

/** A browser is not told why a socket was refused, but HTTP is. @param {RunView} view @returns {Promise<Connection>} */
async function whyClosed({ path }) {
  return api("GET", path).then(
    () => "lost",
    (/** @type {ApiError} */ error) => FINAL_STATUSES[error.status] ?? "lost",
  );
}
