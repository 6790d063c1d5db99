// A ladder's page: the run form, with recent inputs and the same call as code beside it.

import { byId } from "../studio/dom.js";
import { onAction, pageData } from "./page.js";
import { RunForm } from "./run/form.js";
import { showRecentInputs } from "./run/recent.js";
import { asCurl, asPython } from "./run/snippets.js";

const form = new RunForm(showCalls);

function showCalls() {
  const request = form.request(pageData.shownId);
  byId("curl").textContent = asCurl(location.origin, request);
  byId("python").textContent = asPython(location.origin, request);
}

if (pageData.ladder) form.show(pageData.ladder);
onAction(async (action) => {
  if (form.check()) await form.start(pageData.shownId, action === "dry-run");
});
showRecentInputs(byId("recent"), pageData.id ?? "", (question) => form.ask(question));
