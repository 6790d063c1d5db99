// The editor's page: the source and its problems, with the ladder's shape and a run form beside them.

import { byId } from "../studio/dom.js";
import { Checks } from "./editor/checks.js";
import { SourceEditor } from "./editor/source.js";
import { Work } from "./editor/work.js";
import { onAction, pageData, showRefusal } from "./page.js";
import { RunForm } from "./run/form.js";

const editor = new SourceEditor(byId("source"), pageData.source.replace(/^\ufeff/, ""));
const work = editor.readOnly ? null : new Work(editor);
const form = new RunForm();
let refusedForErrors = false;
let drawn = pageData.ladder;
if (drawn) form.show(drawn);

const checks = new Checks(editor, (ladder) => {
  const note = byId("shape-note");
  note.hidden = Boolean(ladder);
  note.textContent = drawn ? "As before the errors" : "Drawn once there are no errors";
  if (!ladder) return;
  drawn = ladder;
  form.show(ladder);
  if (refusedForErrors) showRefusal();
  refusedForErrors = false;
});

onAction(async (action) => {
  const [error] = await checks.errors();
  if (error) {
    refusedForErrors = true;
    showRefusal(`Not ${work ? "saved" : "started"}. Line ${error.line}: ${error.message}`);
    return editor.goTo(error);
  }
  if (action !== "save" && !form.check()) return;
  const wasNew = !pageData.id;
  if (work && !(await work.save())) return;
  form.remember();
  document.getElementById("ladder-title")?.replaceChildren(drawn?.name ?? "");
  if (action !== "save") await form.start(`${pageData.id}@v${pageData.version}`, action === "dry-run");
  else if (wasNew) location.reload(); // A saved ladder's page has tabs and a menu.
});
