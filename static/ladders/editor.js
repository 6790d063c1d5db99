// The editor's page: the source and its problems, with the ladder's shape and a run form beside them.

import { byId } from "../studio/dom.js";
import { LadderDocument } from "./editor/document.js";
import { SourceEditor } from "./editor/source.js";
import { Validator } from "./editor/validation.js";
import { onAction, pageData, showError } from "./page.js";
import { RunForm } from "./run/form.js";

const editor = new SourceEditor(byId("source"), pageData.source.replace(/^\ufeff/, ""));
const ladderDocument = editor.readOnly ? null : new LadderDocument(editor);
const form = new RunForm();
let blockedByErrors = false;
let drawn = pageData.ladder;
if (drawn) form.show(drawn);

const validator = new Validator(editor, (ladder) => {
  const note = byId("shape-note");
  note.hidden = Boolean(ladder);
  note.textContent = drawn ? "Showing the last valid version" : "Drawn once there are no errors";
  if (!ladder) return;
  drawn = ladder;
  form.show(ladder);
  if (blockedByErrors) showError();
  blockedByErrors = false;
});

onAction(async (action) => {
  const [error] = await validator.errors();
  if (error) {
    blockedByErrors = true;
    showError(`Not ${ladderDocument ? "saved" : "started"}. Line ${error.line}: ${error.message}`);
    return editor.goTo(error);
  }
  if (action !== "save" && !form.check()) return;
  const wasNew = !pageData.id;
  if (ladderDocument && !(await ladderDocument.save())) return;
  form.remember();
  document.getElementById("ladder-title")?.replaceChildren(drawn?.name ?? "");
  if (action !== "save") await form.start(`${pageData.id}@v${pageData.version}`, action === "dry-run");
  else if (wasNew) location.reload(); // A saved ladder's page has tabs and a menu.
});
