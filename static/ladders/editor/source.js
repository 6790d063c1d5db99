// Ace, set up for ladders. django-ace ships it as plain scripts, so it is a global with no types.

import { completer } from "./completion.js";
import { indentAfter } from "./indent.js";

const { ace } = /** @type {any} */ (window);

/** @typedef {{severity: "error" | "warning", line: number, column: number, message: string}} Problem */

export class SourceEditor {
  #ace;
  /** @type {number[]} */
  #markers = [];

  /**
   * @param {HTMLElement} container
   * @param {string} text
   */
  constructor(container, text) {
    // Its styles come from a <link>, since the content security policy allows no <style>.
    ace.config.set("useStrictCSP", true);
    this.readOnly = container.hasAttribute("data-read-only");
    this.#ace = ace.edit(container, {
      value: text,
      useWorker: false, // Before the mode, which would start one.
      mode: this.#yamlMode(),
      readOnly: this.readOnly,
      tabSize: 2,
      newLineMode: "unix",
      wrap: true,
      showPrintMargin: false,
      showFoldWidgets: false,
      enableKeyboardAccessibility: true,
      textInputAriaLabel: "Ladder source",
      enableBasicAutocompletion: [completer],
      enableLiveAutocompletion: [completer],
    });
    this.#ace.setTheme({ cssClass: "ace-studio" });
    this.#ace.renderer.setScrollMargin(8, 8);
    // The list of problems grows at the editor's expense, and must not cover the line that is being typed.
    this.#ace.renderer.on("resize", () => this.#ace.isFocused() && this.#ace.renderer.scrollCursorIntoView());
    // Ace filters its popup a moment later, so a quick Enter after a finished key would still pick from it.
    this.#ace.commands.on("afterExec", (/** @type {{args: unknown}} */ { args }) => {
      if (args === ":") this.#ace.completer?.detach();
    });
    this.#ace.commands.removeCommands(["showSettingsMenu", "openCommandPalette", "gotoline"]);
  }

  /** Ace's own YAML mode only repeats the indent of the line above. */
  #yamlMode() {
    const mode = new (ace.require("ace/mode/yaml").Mode)();
    /** @type {(state: unknown, line: string, tab: string) => string} Ace calls it with the cursor on the new line. */
    mode.getNextLineIndent = (_state, line, tab) => {
      const above = this.#ace.session.getLines(0, this.#ace.getCursorPosition().row - 2);
      return indentAfter([...above, line], tab);
    };
    return mode;
  }

  /** @returns {string} */
  get text() {
    return this.#ace.getValue();
  }

  /** Undo brings the old text back. */
  set text(text) {
    this.#ace.setValue(text, -1);
  }

  /** @param {() => void} listener */
  onChange(listener) {
    this.#ace.session.on("change", listener);
  }

  /** @param {Problem} problem */
  goTo({ line, column }) {
    this.#ace.gotoLine(line, column - 1);
    this.#ace.scrollToLine(line - 1, true);
    this.#ace.focus();
  }

  /**
   * Mark each problem in the gutter, and underline the word that it points at.
   * @param {Problem[]} problems
   */
  mark(problems) {
    const { session } = this.#ace;
    session.setAnnotations(
      problems.map(({ severity, line, column, message }) => ({
        type: severity,
        row: line - 1,
        column: column - 1,
        text: message,
      })),
    );
    for (const marker of this.#markers) session.removeMarker(marker);
    this.#markers = problems.map(({ severity, line, column }) => {
      const word = session
        .getLine(line - 1)
        .slice(column - 1)
        .match(/^(?:"[^"]*"|'[^']*'|[^\s,:\]}]+)/);
      const range = new ace.Range(line - 1, column - 1, line - 1, column - 1 + (word?.[0].length ?? 1));
      return session.addMarker(range, `underline ${severity}`, "text");
    });
  }
}
