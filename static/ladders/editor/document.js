// The text in the editor and the version that it is based on: saving it, and keeping it while it is unsaved.

/** @import { Markup } from "../../studio/dom.js" */
/** @import { Draft } from "./drafts.js" */
/** @import { SourceEditor } from "./source.js" */

import { ApiError, api } from "../../studio/api.js";
import { byId, createElement, h } from "../../studio/dom.js";
import { dateTime } from "../../studio/format.js";
import { pageData } from "../page.js";
import { Drafts } from "./drafts.js";

export class LadderDocument {
  #editor;
  #saved;
  /** The version that the text began from. A save is refused if there is a newer one. */
  #base = pageData.version;
  #drafts = new Drafts(pageData.user, pageData.id);
  #isStored = true;
  #nameBox = /** @type {HTMLInputElement | null} */ (document.getElementById("name"));

  /** @param {SourceEditor} editor */
  constructor(editor) {
    this.#editor = editor;
    this.#saved = editor.text;
    const own = this.#drafts.resume();
    if (own) this.#open(own);
    if (pageData.uploaded) {
      this.#open({ ...pageData.uploaded, base: 0 });
      history.replaceState(null, "", "/ladders/new");
    } else if (this.isChanged) this.#showRestoredNotice();
    this.#listOtherDrafts();
    this.#storeDraft();
    editor.onChange(() => this.#storeDraft());
    this.#nameBox?.addEventListener("input", () => this.#storeDraft());
    // Another tab may have taken this one's draft.
    addEventListener("pagehide", () => this.#storeDraft());
    addEventListener("beforeunload", (event) => this.#isStored || event.preventDefault());
  }

  get isChanged() {
    return this.#editor.text !== this.#saved;
  }

  /** @returns {Promise<boolean>} false if there was a newer version, and the user chose not to save over it */
  async save() {
    const source = this.#editor.text;
    if (pageData.id && !this.isChanged) return true;
    if (this.#nameBox && !this.#nameBox.reportValidity()) return false;
    try {
      const path = `/api/ladders/${encodeURIComponent(this.#name.replaceAll("/", " "))}`;
      const { id, version } = await api("PUT", path, { source, baseVersion: this.#base });
      this.#markSaved(id, version, source);
      return true;
    } catch (error) {
      if (!(error instanceof ApiError && error.status === 409 && document.getElementById("conflict"))) throw error;
      return this.#resolveConflict(error.body.version);
    }
  }

  get #name() {
    return this.#nameBox?.value.trim() ?? pageData.name;
  }

  /**
   * @param {string} id
   * @param {number} version
   * @param {string} source
   */
  #markSaved(id, version, source) {
    this.#drafts.drop();
    if (!pageData.id) {
      this.#drafts = new Drafts(pageData.user, id);
      this.#nameBox?.setAttribute("disabled", "");
      history.replaceState(null, "", `/ladders/${id}/edit`);
    }
    Object.assign(pageData, { id, version });
    this.#base = version;
    this.#saved = source;
    document.getElementById("version-number")?.replaceChildren(`${version}`);
    document.getElementById("restored")?.remove();
    this.#listOtherDrafts();
    this.#storeDraft();
  }

  /** @param {number} theirs */
  async #resolveConflict(theirs) {
    const dialog = /** @type {HTMLDialogElement} */ (byId("conflict"));
    byId("their-version").textContent = `${theirs}`;
    byId("conflict-diff").replaceChildren(createElement(h("p", { class: "muted" }, "Comparing…")));
    /** @type {HTMLInputElement} */ (byId("compare").firstElementChild).value = this.#editor.text;
    byId("compare").dispatchEvent(new Event("compare"));
    dialog.returnValue = "";
    dialog.showModal();
    await new Promise((resolve) => dialog.addEventListener("close", resolve, { once: true }));
    if (dialog.returnValue === "mine") {
      this.#base = theirs;
      return this.save();
    }
    if (dialog.returnValue === "theirs") {
      const { id, version, source } = await api("GET", `/api/ladders/${pageData.id}`);
      this.#editor.text = source;
      this.#markSaved(id, version, this.#editor.text);
    }
    return false;
  }

  #storeDraft() {
    const draft = { source: this.#editor.text, name: this.#name, base: this.#base };
    if (!this.isChanged) this.#drafts.drop();
    this.#isStored = !this.isChanged || this.#drafts.keep(draft);
    let state = pageData.id ? `Saved as version ${pageData.version}` : "Not saved yet";
    if (this.isChanged) state = this.#isStored ? "Unsaved changes" : "Unsaved, and too large to survive a reload";
    if (byId("save-state").textContent !== state) byId("save-state").textContent = state;
  }

  /** @param {Omit<Draft, "at">} draft */
  #open({ source, name, base }) {
    if (this.isChanged) {
      this.#storeDraft();
      this.#drafts.setAside();
    }
    this.#editor.text = source;
    this.#base = this.isChanged ? base : pageData.version;
    if (this.#nameBox) this.#nameBox.value = name;
  }

  #showRestoredNotice() {
    const isStale = this.#base < pageData.version;
    const discard = () => {
      this.#editor.text = this.#saved;
      this.#base = pageData.version;
      document.getElementById("restored")?.remove();
    };
    const text = isStale
      ? `This is your unsaved draft of version ${this.#base}. Version ${pageData.version} has been saved since; Save will show you the difference.`
      : "This is your unsaved draft, as you left it.";
    document.getElementById("restored")?.remove();
    const restored = notice(text, button("Discard draft", discard));
    restored.id = "restored";
    restored.classList.toggle("warning", isStale);
    byId("draft-notices").prepend(restored);
  }

  #listOtherDrafts() {
    for (const offer of document.querySelectorAll(".offer")) offer.remove();
    for (const [key, draft] of this.#drafts.others()) {
      if ([this.#saved, this.#editor.text].includes(draft.source)) continue;
      const discard = () => {
        this.#drafts.take(key);
        this.#listOtherDrafts();
      };
      const open = () => {
        this.#open(this.#drafts.take(key) ?? draft);
        this.#storeDraft();
        this.#showRestoredNotice();
        this.#listOtherDrafts();
      };
      const text = `There is another unsaved draft of ${draft.name}, from ${dateTime(new Date(draft.at))}.`;
      const offer = notice(text, button("Open it", open), button("Discard it", discard));
      offer.classList.add("offer");
      byId("draft-notices").append(offer);
    }
  }
}

/**
 * @param {string} text
 * @param {...Markup} buttons
 */
function notice(text, ...buttons) {
  return createElement(
    h("div", { class: "notice row" }, h("span", {}, text), h("span", { class: "row push" }, buttons)),
  );
}

/**
 * @param {string} label
 * @param {() => void} onclick
 */
function button(label, onclick) {
  return h("button", { class: "button small", onclick }, label);
}
