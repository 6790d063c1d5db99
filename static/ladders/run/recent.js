import { ApiError, api } from "../../studio/api.js";
import { toast } from "../../studio/dialogs.js";
import { draw, h } from "../../studio/dom.js";
import { dateTime } from "../../studio/format.js";
import { studioUrl } from "../../studio/urls.js";
import { pageData } from "../page.js";

const RUNS_READ = 40;
const INPUTS_SHOWN = 5;

/** @typedef {{id: string, input: string, status: string, ceiling: string | null, divergence: object | null, createdAt: string}} Run */

/**
 * List what the ladder was last asked. A click hands the whole input to `reuse`.
 * @param {HTMLElement} container
 * @param {string} ladderId
 * @param {(input: string) => void} reuse
 */
export async function showRecentInputs(container, ladderId, reuse) {
  const say = (/** @type {string} */ text) => draw(container, h("p", { class: "card-body muted" }, text));
  /** @type {Map<string, Run>} */
  const latest = new Map();
  try {
    const query = new URLSearchParams({ ladder: ladderId, user: pageData.user, limit: `${RUNS_READ}` });
    for (const run of (await api("GET", `/api/runs?${query}`)).runs) {
      if (run.input && !latest.has(run.input)) latest.set(run.input, run);
    }
  } catch (error) {
    if (!(error instanceof ApiError)) throw error;
    return say(error.detail);
  }
  if (!latest.size) return say("None yet. What you ask will be listed here, to ask again with a click.");
  const rows = [...latest.values()].slice(0, INPUTS_SHOWN).map((run) => row(run, reuse));
  draw(container, h("ul", { class: "recent" }, rows));
}

/** In the words of templates/runs/_status.html. @param {Run} run */
function badge({ status, ceiling, divergence }) {
  if (divergence) return h("span", { class: "badge failed" }, "Diverged");
  if (ceiling && status === "completed") return h("span", { class: "badge aborted" }, "Stopped");
  return h("span", { class: `badge ${status}` }, status[0].toUpperCase() + status.slice(1));
}

/**
 * @param {Run} run
 * @param {(input: string) => void} reuse
 */
function row(run, reuse) {
  // A run object has only the start of its input. The first event has all of it.
  const onclick = () =>
    api("GET", `/api/runs/${run.id}/events?limit=1`).then(
      ({ events }) => reuse(events[0]?.data.inputs.context ?? run.input),
      (error) => toast(error.detail, "error"),
    );
  const when = dateTime(new Date(run.createdAt));
  return h(
    "li",
    {},
    h("button", { class: "truncate", dir: "auto", title: "Ask this again", onclick }, run.input),
    h(
      "div",
      { class: "row small" },
      badge(run),
      h("a", { href: studioUrl(`/runs/${run.id}`), "aria-label": `The run of ${when}` }, when),
    ),
  );
}
