// The text in the editor and the version that it is based on: saving it, and keeping it while it is unsaved.

/** @import { Markup } from "../../studio/dom.js" */
/** @import { Draft } from "./drafts.js" */
/** @import { SourceEditor } from "./source.js" */

import { ApiError, api } from "../../studio/api.js";
import { byId, createElement, draw, h } from "../../studio/dom.js";
import { dateTime } from "../../studio/format.js";
import { studioUrl } from "../../studio/urls.js";
import { onLatest } from "../latest.js";
import { pageData, randomKey, showTitle } from "../page.js";
import { Drafts } from "./drafts.js";

export class LadderDocument {
  #editor;
  #saved;
  /** The version that the text began from. A save is refused if there is a newer one. */
  #base = pageData.version;
  /** The latest version that the server has, or 0 if the ladder has been deleted. */
  #latest = pageData.version;
  /** @type {{name: string, source: string}} What the page opened with. Only a change to it is a draft. */
  #opened;
  #drafts;
  #isStored = true;
  #nameBox = /** @type {HTMLInputElement | null} */ (document.getElementById("name"));

  /** @param {SourceEditor} editor */
  constructor(editor) {
    this.#editor = editor;
    this.#saved = editor.text;
    // A refused file belongs to this entry of the history: a reload shows it again, and a new visit does not.
    if (pageData.uploaded) {
      const address = pageData.id ? studioUrl(`/ladders/${pageData.id}/edit`) : studioUrl("/ladders/new");
      history.replaceState({ uploaded: { ...pageData.uploaded, key: randomKey() } }, "", address);
    }
    const uploaded = history.state?.uploaded;
    if (uploaded) this.#show({ ...uploaded, base: pageData.version });
    this.#opened = { name: this.#name, source: editor.text };
    this.#drafts = new Drafts(pageData, uploaded?.key);
    const own = this.#drafts.resume();
    if (own) this.#show(own);
    if (this.#isDraft) this.#showRestoredNotice();
    onLatest((latest) => {
      // An answer from before a save may arrive after it.
      this.#latest = latest ? Math.max(latest.version, pageData.version) : 0;
      this.#showState();
    });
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

  get #isDraft() {
    const isNamed = Boolean(this.#nameBox) && this.#name !== this.#opened.name;
    return isNamed || (this.isChanged && this.#editor.text !== this.#opened.source);
  }

  /** @returns {Promise<boolean>} false if there was a newer version, and the user chose not to save over it */
  async save() {
    const source = this.#editor.text;
    if (pageData.id && !this.isChanged) return true;
    if (this.#nameBox && !this.#nameBox.reportValidity()) return false;
    try {
      const path = `/api/ladders/${encodeURIComponent(this.#name.replaceAll("/", " "))}`;
      const { id, version } = await api("PUT", path, { source, baseVersion: this.#base });
      const serial = pageData.serial ?? (await api("GET", `/api/ladders/${id}`)).serial;
      this.#markSaved({ id, serial, version }, source);
      return true;
    } catch (error) {
      if (!(error instanceof ApiError && error.status === 409 && document.getElementById("conflict"))) throw error;
      return this.#resolveConflict(error.body.version);
    }
  }

  get #name() {
    return this.#nameBox?.value.trim() ?? pageData.id?.split("/")[1] ?? pageData.name;
  }

  /**
   * @param {{id: string, serial: number, version: number}} saved
   * @param {string} source
   */
  #markSaved({ id, serial, version }, source) {
    this.#drafts.drop();
    Object.assign(pageData, { id, serial, version });
    this.#drafts = new Drafts(pageData);
    this.#nameBox?.setAttribute("disabled", "");
    history.replaceState(null, "", studioUrl(`/ladders/${id}/edit`));
    this.#base = this.#latest = version;
    this.#opened = { name: this.#name, source };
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
      const saved = await api("GET", `/api/ladders/${pageData.id}`);
      this.#editor.text = saved.source;
      this.#markSaved(saved, this.#editor.text);
      showTitle(saved.name);
    }
    return false;
  }

  #storeDraft() {
    const draft = { source: this.#editor.text, name: this.#name, base: this.#base };
    if (!this.#isDraft) this.#drafts.drop();
    this.#isStored = !this.#isDraft || this.#drafts.keep(draft);
    this.#showState();
  }

  #showState() {
    const isDeleted = Boolean(pageData.id) && !this.#latest;
    const isBehind = this.#latest > pageData.version;
    let state = pageData.id ? `Saved as version ${pageData.version}` : "Not saved yet";
    if (isBehind) state = `Version ${pageData.version}, not the latest`;
    if (this.isChanged) state = this.#isStored ? "Unsaved changes" : "Unsaved, and too large to survive a reload";
    if (isDeleted) state = "Deleted";
    if (byId("save-state").textContent !== state) byId("save-state").textContent = state;

    const moved = `Version ${this.#latest} has been saved elsewhere.`;
    draw(byId("stale-notice"), [
      isDeleted &&
        warning(
          "This ladder has been deleted. Its text is still here.",
          button("Continue as a new ladder", () => this.#continueAsNew()),
        ),
      isBehind &&
        (this.isChanged
          ? warning(`${moved} Save will show you the difference.`)
          : warning(
              moved,
              button("Open it", () => location.assign(studioUrl(`/ladders/${pageData.id}/edit`))),
            )),
    ]);
  }

  #continueAsNew() {
    this.#drafts.drop();
    this.#drafts = new Drafts({ user: pageData.user, id: null, serial: null });
    this.#saved = this.#opened.source = "";
    this.#base = 0;
    this.#storeDraft();
    location.assign(studioUrl("/ladders/new"));
  }

  /** @param {Omit<Draft, "at">} draft */
  #open(draft) {
    if (this.#isDraft) {
      this.#storeDraft();
      this.#drafts.setAside();
    }
    this.#show(draft);
  }

  /** @param {Omit<Draft, "at">} draft */
  #show({ source, name, base }) {
    this.#editor.text = source;
    this.#base = this.isChanged ? base : pageData.version;
    if (this.#nameBox) this.#nameBox.value = name;
  }

  #showRestoredNotice() {
    const isStale = this.#base < pageData.version;
    const discard = () => {
      this.#show({ ...this.#opened, base: pageData.version });
      this.#storeDraft();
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
 * @param {string} text
 * @param {Markup} [action]
 */
function warning(text, action) {
  return h("div", { class: "notice warning row" }, h("span", {}, text), h("span", { class: "push" }, action));
}

/**
 * @param {string} label
 * @param {() => void} onclick
 */
function button(label, onclick) {
  return h("button", { class: "button small", onclick }, label);
}
