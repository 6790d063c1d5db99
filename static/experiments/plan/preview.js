// What the server makes of the form before it is started: its size and cost, or its file.

/** @import { Child } from "../../studio/dom.js" */

import { ApiError, send } from "../../studio/api.js";
import { byId, draw, h } from "../../studio/dom.js";
import { clearError, showError } from "../../studio/errors.js";
import { usd } from "../../studio/format.js";
import { form } from "./fields.js";

const TYPING_PAUSE_MS = 350;

let latest = "";
let timer = 0;
/** One request at a time, since each checks every case. */
let queue = Promise.resolve();

/** @param {number} count @param {string} noun */
export const counted = (count, noun) => `${count.toLocaleString("en-US")} ${noun}${count === 1 ? "" : "s"}`;

/** @param {string} rows the form, as it would be sent */
export function preview(rows) {
  if (form.querySelector(":invalid")) {
    latest = "";
    return show(h("p", { class: "muted" }, "Complete the fields above to see how many trials there will be."));
  }
  if (rows === latest) return;
  latest = rows;
  clearError(form);
  clearTimeout(timer);
  show(h("p", { class: "muted" }, "Checking the plan…"));
  timer = setTimeout(() => {
    queue = queue.then(() => check(rows));
  }, TYPING_PAUSE_MS);
}

export async function download() {
  if (!form.reportValidity()) return;
  clearError(form);
  try {
    const { response, text } = await post("download", latest);
    const href = URL.createObjectURL(new Blob([text], { type: "application/yaml" }));
    const name = response.headers.get("Content-Disposition")?.match(/filename="(.*)"/)?.[1];
    Object.assign(document.createElement("a"), { href, download: name }).click();
    URL.revokeObjectURL(href);
  } catch (error) {
    if (!(error instanceof ApiError)) throw error;
    showError(error, form);
  }
}

/** @param {Child} content */
const show = (content) => draw(byId("preview"), content);

/** @param {string} rows */
async function check(rows) {
  if (rows !== latest) return;
  const content = await post("preview", rows).then(
    ({ json }) => describe(json),
    (error) => h("p", { class: "notice warning" }, error.message),
  );
  if (rows === latest) show(content);
}

/** @param {{cases: number, variants: string[], trials: number, atMostUsd: number, unpricedModels: string[]}} preview */
function describe({ cases, variants, trials, atMostUsd, unpricedModels }) {
  const repeats = trials / cases / variants.length;
  const factors = [counted(cases, "case"), counted(variants.length, "variant"), repeats > 1 && `${repeats} repeats`];
  const free = unpricedModels.length ? "" : "They cost nothing.";
  const cost = atMostUsd ? `They can cost ${usd(atMostUsd)} at most.` : free;
  const unpriced = `No price is known for ${new Intl.ListFormat("en-GB").format(unpricedModels)}, so no spending limit applies to those calls.`;
  return [
    h("p", {}, h("b", {}, counted(trials, "trial")), `: ${factors.filter(Boolean).join(" × ")}. ${cost}`),
    unpricedModels.length > 0 && h("p", { class: "notice warning" }, unpriced),
  ];
}

/** @param {string} id of the element that has the address @param {string} rows @throws {ApiError} */
async function post(id, rows) {
  const answer = await send(
    "POST",
    new URL(byId(id).dataset.address ?? "", location.href),
    { "X-Studio-Form": "1" },
    new URLSearchParams({ rows }),
  );
  if (!answer.response.ok) throw new ApiError(answer.response.status, answer.json);
  return answer;
}
