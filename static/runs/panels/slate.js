/** @import { SlateFile } from "../log/slates.js" */
/** @import { RunView } from "../page/view.js" */

import { h } from "../../studio/dom.js";
import { clipped, codeBlock, emptyState, select } from "../draw/components.js";
import { bidiIsolate, formatNumber } from "../draw/labels.js";
import { byCodePoint } from "../log/code-points.js";
import { declares, textOf } from "../log/slates.js";
import { editTarget } from "../page/edits.js";
import { author } from "./changes.js";
import { draftOf, editor } from "./editor.js";

const CHARACTERS_PER_TOKEN = 4;

/** @param {RunView} view */
export function drawSlate(view) {
  const { log, seq } = view;
  const files = log.filesAt(seq);
  const current = log.current.at(seq)?.setup.at(seq);
  const file =
    files.find(({ key }) => key === view.fileKey) ??
    files.find(({ ladderId }) => ladderId === current?.ladderId) ??
    files[0];
  const state = file?.state.at(seq);
  if (!state) return emptyState("No slate yet", "The run had not loaded its slates at this moment.");

  const folder = folderOf(view, file);
  const declared = [
    ...(folder?.metatags ?? []),
    ...(folder?.files.find(({ name }) => name === file.file)?.metatags ?? []),
  ];
  const metatags = new Map(declared.map(({ name, type }) => [name, type]));
  const metatag = metatags.has(view.metatag) ? view.metatag : "";
  const subject = /** @type {const} */ ({ kind: "slate", fileKey: file.key, metatag });
  const canKeep = !view.run.dryRun;
  const editing =
    view.at === null &&
    editor(view, subject, { name: metatag ? `Metatag ${metatag}` : "Content", always: true, canKeep });
  const target = editing && !metatag && editTarget(view, subject);
  const tokens = Math.ceil(
    byCodePoint(target ? draftOf(view, subject, target).text : state.content).length / CHARACTERS_PER_TOKEN,
  );
  const limit = folder?.tokenLimit ?? null;
  const text = textOf(state, metatag);
  const severalLadders = files.some(({ ladderId }) => ladderId !== file.ladderId);
  /** @type {[string, string][]} */
  const parts = [...metatags].map(([name, type]) => [name, `Metatag ${name} (${type}, as JSON)`]);
  return [
    h(
      "div",
      { class: "part" },
      select(
        files.map((each) => [
          each.key,
          `${severalLadders ? `${each.ladderId}: ` : ""}${[each.slate, each.folder, each.file].map(bidiIsolate).join(" / ")}`,
        ]),
        file.key,
        (fileKey) => view.set({ fileKey, metatag: "" }),
        { class: "title", "aria-label": "Slate file" },
      ),
      h(
        "p",
        { class: "muted small" },
        limit !== null && tokens > limit
          ? h("b", { class: "over" }, `${formatNumber(tokens)} of ${formatNumber(limit)} tokens: too long`)
          : `${formatNumber(tokens)}${limit === null ? "" : ` of ${formatNumber(limit)}`} tokens`,
        " · ",
        state.change ? author(view, state.change) : "unchanged by this run",
      ),
    ),
    parts.length > 0 &&
      select([["", "Content"], ...parts], metatag, (metatag) => view.set({ fileKey: file.key, metatag }), {
        "aria-label": "Part of the file",
      }),
    editing ||
      (text ? codeBlock(clipped(view, `${file.key} ${metatag}`, text)) : h("p", { class: "code muted" }, "Empty")),
    !editing && view.can("mark") && h("p", { class: "help" }, howToEdit(view)),
  ];
}

/** @param {RunView} view */
function howToEdit(view) {
  const { pause, at } = view;
  if (!view.can("pause")) return "To try another text, fork the run and edit it there.";
  if (!pause) return "Pause the run to edit this file.";
  return at === null
    ? "This file is another ladder's, so it cannot be edited here."
    : "Follow the run to edit this file.";
}

/** @param {RunView} view @param {SlateFile} file */
function folderOf({ log, seq }, file) {
  const owner = [...log.instances.values()].findLast(
    (instance) => instance.seq <= seq && declares(instance.setup.at(seq), file),
  );
  const slate = owner?.setup.at(seq).ladder?.slates.find(({ title }) => title === file.slate);
  return slate?.folders.find(({ name }) => name === file.folder);
}
