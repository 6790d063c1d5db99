// The controls for a ladder's declared inputs. studio/ladders/run_form.py chooses the kind of each.

import { byId, createElement, h } from "../../studio/dom.js";
import { reveal } from "../../studio/errors.js";
import { InputError, textFromFiles } from "./files.js";

/**
 * @typedef {object} FormInput
 * @property {string} key
 * @property {"text" | "choice" | "number" | "checkbox" | "texts" | "documents" | "list" | "json"} control
 * @property {string} description
 * @property {boolean} required
 * @property {unknown} default
 * @property {unknown[]} choices
 * @property {unknown} example
 */
/** @typedef {{asksQuestion: boolean, inputs: FormInput[] | null}} FormShape */

const SHOWN_CHARACTERS = 60;
const NAMES_SHOWN = 8;

export class DeclaredInput {
  #input;
  #id;

  /** @param {FormInput} input @param {number} index */
  constructor(input, index) {
    this.#input = input;
    this.#id = `input-${index}`;
    this.key = input.key;
  }

  /** Looked up each time, since the editor draws the form again as the ladder changes. */
  get #box() {
    return /** @type {HTMLInputElement} */ (byId(this.#id));
  }

  element() {
    const { key, control, description, required, default: preset } = this.#input;
    const id = this.#id;
    const label = h("label", { for: id, class: "truncate", dir: "auto" }, key);
    const need = required ? "Required" : preset === null || preset === "" ? "Optional" : `Default: ${brief(preset)}`;
    const isCheckbox = control === "checkbox";
    const element = createElement(
      h(
        "div",
        { class: "field declared" },
        h(
          "div",
          { class: "caption" },
          isCheckbox ? h("span", { class: "check" }, this.#control(), label) : label,
          !(isCheckbox && required) && h("span", { class: "help truncate", dir: "auto" }, need),
        ),
        h("p", { id: `${id}-help`, class: "help", dir: "auto" }, description),
        !isCheckbox && this.#control(),
        h("p", { id: `${id}-error`, class: "errorlist", role: "alert" }),
        this.#fileButtons(),
      ),
    );
    // Captured, since the event for a restored value does not bubble.
    element.addEventListener("input", (event) => event.target === this.#box && this.#edited(), { capture: true });
    return element;
  }

  /** What to send: undefined if the box is empty, or holds something that `check` refuses. */
  get value() {
    try {
      return this.#read();
    } catch (error) {
      if (!(error instanceof InputError)) throw error;
      return undefined;
    }
  }

  /** Whether there is a value to send, or a default. If not, the reason is shown. */
  check() {
    try {
      if (this.#read() === undefined && this.#input.required) throw new InputError("This input is required.");
    } catch (error) {
      if (!(error instanceof InputError)) throw error;
      this.showError(error.message);
      return false;
    }
    this.showError("");
    return true;
  }

  /** @param {string} message */
  showError(message) {
    byId(`${this.#id}-error`).textContent = message;
    this.#box.ariaInvalid = message ? "true" : null;
  }

  reveal() {
    reveal(this.#box);
  }

  #read() {
    const { control } = this.#input;
    const { value, checked, validity } = this.#box;
    if (control === "checkbox") return checked;
    if (validity.badInput) throw new InputError("Enter a number.");
    if (control === "text") return value || undefined;
    if (!value.trim()) return undefined;
    if (control === "number") return exact(Number(value));
    try {
      return JSON.parse(value, (_, part) => exact(part));
    } catch (error) {
      if (!(error instanceof SyntaxError)) throw error;
      throw new InputError(`This must be JSON, such as ${brief(this.#input.example)}. ${error.message}.`);
    }
  }

  #control() {
    const { key, control, required, default: preset, choices, example } = this.#input;
    const id = this.#id;
    const shared = { id, name: `inputs.${key}`, "aria-describedby": `${id}-help ${id}-error` };
    if (control === "checkbox") return h("input", { ...shared, type: "checkbox", checked: preset === true });
    const typed = { ...shared, "aria-required": required, placeholder: preset === null ? "" : asText(preset) };
    if (control === "number") return h("input", { ...typed, type: "number", step: "any" });
    if (control === "text") return h("textarea", { ...typed, class: required ? "tall" : null, rows: 1, dir: "auto" });
    if (control !== "choice") {
      const placeholder = JSON.stringify(example);
      return h("textarea", { ...typed, placeholder, class: "mono tall", spellcheck: "false" });
    }
    const chosen = required ? "" : JSON.stringify(preset);
    const options = choices.map((choice) => [JSON.stringify(choice), asText(choice)]);
    if (!options.some(([value]) => value === chosen)) options.unshift(["", required ? "Choose…" : "None"]);
    return h(
      "select",
      { ...shared, "aria-required": required },
      options.map(([value, text]) => h("option", { value, selected: value === chosen }, text)),
    );
  }

  #fileButtons() {
    const { key, control } = this.#input;
    if (["choice", "number", "checkbox"].includes(control)) return null;
    /** @param {string} text @param {import("../../studio/dom.js").Props} [options] */
    const picker = (text, options) => [
      h("input", { type: "file", hidden: true, ...options, onchange: (event) => this.#load(event.currentTarget) }),
      h(
        "button",
        {
          type: "button",
          class: "button small",
          "aria-label": `${text} for ${key}`,
          onclick: ({ currentTarget }) => /** @type {any} */ (currentTarget).previousElementSibling.click(),
        },
        text,
      ),
    ];
    return h(
      "div",
      { class: "row" },
      control === "texts" || control === "documents"
        ? [picker("Choose files", { multiple: true }), picker("Choose a folder", { webkitdirectory: true })]
        : picker(control === "text" ? "Choose a file" : "Choose a JSON file"),
      h("span", { id: `${this.#id}-items`, class: "help", role: "status" }),
    );
  }

  /** @param {HTMLInputElement} picker */
  async #load(picker) {
    const files = [...(picker.files ?? [])];
    picker.value = ""; // So that the same file can be chosen again once it is corrected.
    if (!files.length) return;
    try {
      this.#box.value = await textFromFiles(files, this.#input.control);
    } catch (error) {
      if (!(error instanceof InputError)) throw error;
      return this.showError(error.message);
    }
    this.#box.dispatchEvent(new Event("input", { bubbles: true }));
    this.check();
  }

  #edited() {
    this.showError("");
    const { value } = this;
    document.getElementById(`${this.#id}-items`)?.replaceChildren(Array.isArray(value) ? summary(value) : "");
  }
}

/**
 * Put each sentence of a refusal beside the input that it names, in the words of runtime/ladder/inputs.py.
 * @param {DeclaredInput[]} inputs
 * @param {string} detail
 * @returns {boolean} whether all of it is now shown
 */
export function showRefusal(inputs, detail) {
  const sentences = detail.split(/(?<=\.) (?=The input ")/);
  const named = sentences.map((text) => inputs.find(({ key }) => text.startsWith(`The input ${JSON.stringify(key)} `)));
  for (const [index, input] of named.entries()) input?.showError(sentences[index]);
  named[0]?.reveal();
  return named.every(Boolean);
}

/** A browser would round a number past 2⁵³ without a word. @param {unknown} value */
function exact(value) {
  if (typeof value !== "number" || Math.abs(value) <= Number.MAX_SAFE_INTEGER) return value;
  throw new InputError("A number here is too large for a browser to send exactly. Use the API or the run command.");
}

/** @param {any[]} items */
function summary(items) {
  const count = `${items.length.toLocaleString("en")} ${items.length === 1 ? "item" : "items"}`;
  const names = items.slice(0, NAMES_SHOWN).map((item) => item?.name);
  if (!names.length || names.some((name) => typeof name !== "string")) return count;
  return `${count}: ${names.map(brief).join(", ")}${items.length > NAMES_SHOWN ? ", …" : ""}`;
}

/** @param {unknown} value */
const asText = (value) => (typeof value === "string" ? value : JSON.stringify(value));

/** @param {unknown} value */
function brief(value) {
  const text = asText(value);
  return text.length > SHOWN_CHARACTERS ? `${text.slice(0, SHOWN_CHARACTERS)}…` : text;
}
