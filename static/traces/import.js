/** Sends files to the API one at a time, so that a folder of any size goes through and each file has its own result. */

import { ApiError, pageUser, send } from "../studio/api.js";
import { byId, createElement, h, on } from "../studio/dom.js";
import { studioUrl } from "../studio/urls.js";

/** @typedef {{id: string, name: string, status: string}} Run */
/** @typedef {keyof typeof BADGE_CLASSES} Result */
/** @typedef {{path: string, result: Result, run?: Run, error?: string}} Outcome */

const BADGE_CLASSES = { Imported: "completed", "Already here": "", "Not imported": "failed" };

const zone = byId("import");
/** @type {Map<Result, number>} */
const counts = new Map();
let waiting = 0;
let queue = Promise.resolve();

/** Kept in the page's history entry, so Back and a reload show them again and a new visit does not. @type {Outcome[]} */
const outcomes = history.state?.user === pageUser() ? history.state.outcomes : [];
const keepOutcomes = () => history.replaceState({ user: pageUser(), outcomes }, "");
for (const outcome of outcomes) report(outcome);
drawCounts();

on("change", "#import input[type=file]", (element) => {
  const input = /** @type {HTMLInputElement} */ (element);
  const chosen = [...(input.files ?? [])];
  const files = input.webkitdirectory ? chosen.filter(({ name }) => /^[^.].*\.json$/i.test(name)) : chosen;
  input.value = "";
  if (files.length) enqueue(files);
  else if (chosen.length) byId("tally").textContent = "That folder holds no .json file.";
});

// The whole page takes a drop: a near miss would otherwise open the file in place of the studio.
addEventListener("dragover", (event) => {
  event.preventDefault();
  zone.classList.add("dragged-over");
});
addEventListener("dragleave", () => zone.classList.remove("dragged-over"));
addEventListener("drop", (event) => {
  event.preventDefault();
  zone.classList.remove("dragged-over");
  enqueue([...(event.dataTransfer?.files ?? [])]);
});
addEventListener("beforeunload", (event) => {
  if (!waiting) return;
  keepOutcomes();
  event.preventDefault();
});

/** @param {File[]} files */
function enqueue(files) {
  waiting += files.length;
  drawCounts();
  for (const file of files) queue = queue.then(() => take(file));
}

/** @param {File} file */
async function take(file) {
  const path = file.webkitRelativePath || file.name;
  /** @type {Outcome} */
  let outcome;
  try {
    const { run, isNew } = await upload(file);
    const { id, name, status } = run;
    outcome = { path, result: isNew ? "Imported" : "Already here", run: { id, name, status } };
  } catch (error) {
    outcome = { path, result: "Not imported", error: /** @type {Error} */ (error).message };
  }
  outcomes.push(outcome);
  report(outcome);
  waiting -= 1;
  if (!waiting) keepOutcomes(); // Not after each file, since browsers limit how often a page may do this.
  drawCounts();
}

/** @param {File} file @returns {Promise<{run: Run, isNew: boolean}>} */
async function upload(file) {
  if (file.size > Number(zone.dataset.largest)) {
    throw new Error("The file is too large to upload. Import it with the command line.");
  }
  const body = await file.arrayBuffer().catch(() => {
    throw new Error("This cannot be read as a file. For a folder, use “Choose a folder”.");
  });
  const { response, json } = await send("POST", "/api/runs/import", { "Content-Type": "application/json" }, body);
  if (!response.ok) throw new ApiError(response.status, json);
  return { run: json, isNew: response.status === 201 };
}

/** Failures go to the top, where a long list cannot hide them. @param {Outcome} outcome */
function report({ path, result, run, error }) {
  const detail = run
    ? [
        h("a", { href: studioUrl(`/runs/${run.id}`) }, h("bdi", {}, run.name)),
        h("span", { class: "muted" }, ` · ${run.status}`),
      ]
    : error;
  const row = h(
    "tr",
    {},
    h("th", { scope: "row" }, h("bdi", {}, path)),
    h("td", {}, h("span", { class: `badge ${BADGE_CLASSES[result]}` }, result)),
    h("td", {}, detail),
  );
  byId("rows")[result === "Not imported" ? "prepend" : "append"](createElement(row));
  byId("results").hidden = false;
  counts.set(result, (counts.get(result) ?? 0) + 1);
}

function drawCounts() {
  const parts = [...counts].map(([result, count]) => `${count} ${result.toLowerCase()}`);
  byId("tally").textContent = [...parts, ...(waiting ? [`${waiting} to go…`] : [])].join(", ");
}
