/** @import { Patch, RunEvent, SlateEdit } from "./events.js" */
/** @import { Setup, Visit } from "./instances.js" */

import { byCodePoint } from "./code-points.js";
import { Series } from "./series.js";

/** @typedef {{slate: string, folder: string, file: string}} FilePath */
/** @typedef {{content: string, metatags: Record<string, unknown>, change?: SlateChange}} FileState */
/** @typedef {FilePath & {key: string, ladderId: string, written?: boolean, state: Series<FileState | null>}} SlateFile */
/**
 * @typedef {object} SlateChange A write by a step, or an edit by a person.
 * @property {number} seq
 * @property {SlateFile} file
 * @property {string | null} metatag
 * @property {Visit} [visit]
 * @property {number | null} [nodeNumber]
 * @property {string} [person]
 * @property {boolean} [kept] It went to the stored slate too.
 * @property {boolean} [evicted]
 * @property {boolean} [byTool] The model made it with `slateEdit`.
 * @property {string} [rejection] Why nothing was written.
 */

/** @param {string} ladderId @param {FilePath} path */
export const fileKey = (ladderId, { slate, folder, file }) => JSON.stringify([ladderId, slate, folder, file]);

/** A file's content, or one of its metatags as JSON. @param {FileState | null} state @param {string | null} metatag */
export function textOf(state, metatag) {
  if (!state) return "";
  if (!metatag) return state.content;
  return Object.hasOwn(state.metatags, metatag) ? JSON.stringify(state.metatags[metatag]) : "";
}

/** Whether the file belongs to this version of this ladder. @param {Setup} setup @param {SlateFile} file */
export function declares({ ladderId, ladder }, file) {
  if (ladderId !== file.ladderId) return false;
  if (!ladder) return true;
  const slate = ladder.slates.find(({ title }) => title === file.slate);
  const folder = slate?.folders.find(({ name }) => name === file.folder);
  return Boolean((folder?.shared && file.written) || folder?.files.some(({ name }) => name === file.file));
}

/** Every slate file of a run, at every moment. */
export class Slates {
  /** @type {Map<string, SlateFile>} */
  files = new Map();
  /** @type {SlateChange[]} */
  changes = [];

  /** @param {RunEvent<"slate_loaded">} event */
  load({ seq, data }) {
    for (const { content, metatags, ...path } of data.files) {
      const file = this.#file(data.ladderId, path);
      const old = file.state.last;
      if (path.modified) file.written = true;
      file.state.set(seq, { content, metatags, change: old?.content === content ? old.change : undefined });
    }
  }

  /** @param {RunEvent<"slate_write">} event @param {Visit | undefined} visit */
  write({ seq, data }, visit) {
    const file = this.#file(data.ladderId, data);
    const change = { seq, file, metatag: data.metatag, visit, nodeNumber: data.nodeNumber };
    if (!data.applied) this.changes.push({ ...change, rejection: data.reason ?? "" });
    else
      this.#apply(
        { ...change, evicted: Boolean(data.evicted), byTool: data.operation?.on === "edit" },
        data.patch,
        data.value,
      );
  }

  /** @param {number} seq @param {string} ladderId @param {SlateEdit} edit @param {string} person */
  edit(seq, ladderId, edit, person) {
    const change = { seq, file: this.#file(ladderId, edit), metatag: edit.metatag ?? null, person, kept: edit.persist };
    this.#apply(change, [edit.content ?? ""], edit.value);
  }

  /** @param {SlateChange} change @param {Patch | null} patch @param {unknown} value */
  #apply(change, patch, value) {
    const { content, metatags } = change.file.state.last ?? { content: "", metatags: {} };
    const state = change.metatag
      ? { content, metatags: { ...metatags, [change.metatag]: value } }
      : { content: patch ? patched(content, patch) : content, metatags };
    change.file.written = true;
    change.file.state.set(change.seq, { ...state, change });
    this.changes.push(change);
  }

  /** @param {string} ladderId @param {FilePath} path */
  #file(ladderId, { slate, folder, file }) {
    const key = fileKey(ladderId, { slate, folder, file });
    /** @type {SlateFile} */
    const found = this.files.get(key) ?? { key, ladderId, slate, folder, file, state: new Series(null) };
    this.files.set(key, found);
    return found;
  }
}

/** @param {string} content @param {Patch} patch */
function patched(content, patch) {
  const old = byCodePoint(content);
  return patch.map((piece) => (typeof piece === "string" ? piece : old.slice(...piece))).join("");
}
