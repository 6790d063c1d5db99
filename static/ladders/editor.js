// The editor's page: the source and its problems, with the ladder's shape and a run form beside them.

import { toast } from "../studio/dialogs.js";
import { byId } from "../studio/dom.js";
import { clearError } from "../studio/errors.js";
import { LadderDocument } from "./editor/document.js";
import { SourceEditor } from "./editor/source.js";
import { Validator } from "./editor/validation.js";
import { requireLadder } from "./latest.js";
import { onAction, pageData, showTitle } from "./page.js";
import { RunForm } from "./run/form.js";

const editor = new SourceEditor(byId("source"), pageData.source.replace(/^\ufeff/, ""));
const ladderDocument = editor.readOnly ? null : new LadderDocument(editor);
const form = new RunForm();
let blockedByErrors = false;
let drawn = pageData.ladder;
if (drawn) form.show(drawn, pageData.form);

const validator = new Validator(editor, (ladder, shape) => {
  const note = byId("shape-note");
  note.hidden = Boolean(ladder);
  note.textContent = drawn ? "Showing the last valid version" : "Drawn once there are no errors";
  if (!ladder) return;
  drawn = ladder;
  form.show(ladder, shape);
  if (blockedByErrors) clearError();
  blockedByErrors = false;
});

onAction(async (action) => {
  const [error] = await validator.errors();
  if (error) {
    blockedByErrors = true;
    toast(`Not ${ladderDocument ? "saved" : "started"}. Line ${error.line}: ${error.message}`, "error");
    return editor.goTo(error);
  }
  if (action !== "save" && !form.check()) return;
  const wasNew = !pageData.id;
  await requireLadder();
  if (ladderDocument && !(await ladderDocument.save())) return;
  form.remember();
  if (ladderDocument && drawn) showTitle(drawn.name);
  if (action !== "save") await form.start(action === "dry-run");
  else if (wasNew) location.reload(); // A saved ladder's page has tabs and a menu.
});
