/** Sends files to the API one at a time, so that a folder of any size goes through and each file has its own result. */

/** @import { Child } from "../studio/dom.js" */

import { ApiError, send } from "../studio/api.js";
import { byId, createElement, h, on } from "../studio/dom.js";

/** @typedef {{id: string, name: string, status: string}} Run */
/** @typedef {keyof typeof BADGE_CLASSES} Result */

const BADGE_CLASSES = { Imported: "completed", "Already here": "", "Not imported": "failed" };

const zone = byId("import");
/** @type {Map<Result, number>} */
const counts = new Map();
let waiting = 0;
let queue = Promise.resolve();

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
addEventListener("beforeunload", (event) => waiting && event.preventDefault());

/** @param {File[]} files */
function enqueue(files) {
  waiting += files.length;
  drawCounts();
  for (const file of files) queue = queue.then(() => take(file));
}

/** @param {File} file */
async function take(file) {
  try {
    const { run, isNew } = await upload(file);
    const link = h("a", { href: `/runs/${run.id}` }, h("bdi", {}, run.name));
    report(file, isNew ? "Imported" : "Already here", [link, h("span", { class: "muted" }, ` · ${run.status}`)]);
  } catch (error) {
    report(file, "Not imported", [/** @type {Error} */ (error).message]);
  }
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

/** Failures go to the top, where a long list cannot hide them.
 * @param {File} file @param {Result} result @param {Child} detail */
function report(file, result, detail) {
  const row = h(
    "tr",
    {},
    h("th", { scope: "row" }, h("bdi", {}, file.webkitRelativePath || file.name)),
    h("td", {}, h("span", { class: `badge ${BADGE_CLASSES[result]}` }, result)),
    h("td", {}, detail),
  );
  byId("rows")[result === "Not imported" ? "prepend" : "append"](createElement(row));
  byId("results").hidden = false;
  counts.set(result, (counts.get(result) ?? 0) + 1);
  waiting -= 1;
  drawCounts();
}

function drawCounts() {
  const parts = [...counts].map(([result, count]) => `${count} ${result.toLowerCase()}`);
  byId("tally").textContent = [...parts, ...(waiting ? [`${waiting} to go…`] : [])].join(", ");
}
