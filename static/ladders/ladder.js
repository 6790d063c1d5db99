// A ladder's page: the run form, with recent inputs and the same call as code beside it.

import { byId, draw, h } from "../studio/dom.js";
import { baseUrl, studioUrl } from "../studio/urls.js";
import { Drafts } from "./editor/drafts.js";
import { GONE, onLatest, requireLadder } from "./latest.js";
import { onAction, pageData } from "./page.js";
import { RunForm } from "./run/form.js";
import { showRecentInputs } from "./run/recent.js";
import { asCurl, asPython } from "./run/snippets.js";

const form = new RunForm(showCalls);
/** @type {import("./latest.js").Latest} */
let latest = { id: pageData.id ?? "", version: pageData.latest };

function showCalls() {
  const request = form.request(pageData.shownId);
  byId("curl").textContent = asCurl(baseUrl(), request);
  byId("python").textContent = asPython(baseUrl(), request);
}

/** @param {...import("../studio/dom.js").Child} content */
const warning = (...content) => h("p", { class: "notice warning" }, content);

/** Whatever makes Run do something other than the user may expect. */
function showNotices() {
  const runs = `This page runs version ${pageData.version}.`;
  const page = studioUrl(`/ladders/${pageData.id}`);
  draw(byId("run-notices"), [
    !latest && warning(GONE),
    latest &&
      latest.version > pageData.latest &&
      warning(
        `Version ${latest.version} has been saved since. ${runs} `,
        h("a", { href: page }, `Switch to version ${latest.version}`),
      ),
    latest &&
      new Drafts(pageData).others().some(([, { source }]) => source !== pageData.source) &&
      warning(
        `You have an unsaved draft of this ladder. ${runs} `,
        h("a", { href: `${page}/edit` }, "Open the editor"),
      ),
  ]);
}

if (pageData.ladder) form.show(pageData.ladder, pageData.form);
showNotices();
addEventListener("storage", showNotices);
onLatest((found) => {
  latest = found;
  showNotices();
});
onAction(async (action) => {
  if (!form.check()) return;
  await requireLadder();
  await form.start(action === "dry-run");
}, byId("question-card"));
if (pageData.form.asksQuestion) showRecentInputs(byId("recent"), pageData.id ?? "", (question) => form.ask(question));
