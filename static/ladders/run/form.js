// The run form. What is typed in it lasts as long as the tab, so a ladder can be edited and run again and again.

/** @import { Ladder } from "../../runs/log/ladder.js" */
/** @import { FormShape } from "./inputs.js" */

import { DEFAULT_MAX_TOOL_CALLS, toolsOf } from "../../runs/log/tools.js";
import { drawShape } from "../../runs/shape.js";
import { ApiError, send } from "../../studio/api.js";
import { byId, draw, h } from "../../studio/dom.js";
import { TabDrafts } from "../../studio/storage.js";
import { studioUrl } from "../../studio/urls.js";
import { pageData, randomKey } from "../page.js";
import { everyStep, inputFields, knobFields, modelSteps, overrideFields } from "./fields.js";
import { DeclaredInput, showRefusal } from "./inputs.js";

/** @typedef {Ladder & {executionBudget: Record<string, number>}} Budgeted */

const stored = new TabDrafts("run-form", pageData.user);

export class RunForm {
  #form = /** @type {HTMLFormElement} */ (byId("run-form"));
  /** @type {Ladder | null} */
  #ladder = null;
  /** @type {DeclaredInput[]} */
  #declared = [];
  /** @type {Map<string, string | boolean>} By field name, only what the user has changed. */
  #typed;
  /** @type {Set<string>} */
  #breakpoints;
  /** @type {Set<string>} */
  #toolBreakpoints;
  /** @type {Record<string, string>} By knob, its default and positions when it was last shown. */
  #presets;
  /** @type {{body: string, key: string} | null} A request whose answer never came. */
  #unanswered;
  #onChange;

  /** @param {() => void} [onChange] */
  constructor(onChange) {
    this.#onChange = onChange;
    const kept = stored.load(`${pageData.serial}`) ?? {};
    const { typed = [], breakpoints = [], toolBreakpoints = [], presets = {}, unanswered = null } = kept;
    this.#presets = presets;
    this.#unanswered = unanswered;
    this.#typed = new Map([["input", pageData.question ?? ""], ...typed]);
    // On a slow connection, typing can begin before this script has loaded.
    if (this.#control("input").value) this.#typed.set("input", this.#control("input").value);
    this.#breakpoints = new Set(breakpoints);
    this.#toolBreakpoints = new Set(toolBreakpoints);
    this.#control("model").placeholder = pageData.defaultModel ?? "provider:model";
    this.#fill();
    this.#form.addEventListener("submit", (event) => event.preventDefault());
    this.#form.addEventListener("input", (event) => {
      const { name, type, checked, value } = /** @type {HTMLInputElement} */ (event.target);
      if (type === "file" || !name) return;
      this.#typed.set(name, type === "checkbox" ? checked : value);
      if (name.startsWith("knobs.")) this.#draw();
      this.#changed();
    });
  }

  /**
   * Fit the form to a ladder, keeping what was typed in the fields that it still has.
   * @param {Ladder} ladder
   * @param {FormShape} shape
   */
  show(ladder, { asksQuestion, inputs }) {
    this.#ladder = ladder;
    for (const [key, knob] of Object.entries(ladder.knobs)) {
      // Someone who changes a knob's default wants to run with it.
      const preset = JSON.stringify([knob.default, knob.steps]);
      if ((this.#presets[key] ?? preset) !== preset) this.#typed.delete(`knobs.${key}`);
      this.#presets[key] = preset;
    }
    const focused = this.#form.contains(document.activeElement) && document.activeElement?.id;
    byId("knobs").replaceChildren(...knobFields(ladder));
    byId("overrides").replaceChildren(...overrideFields(ladder));
    this.#declared = (inputs ?? []).map((input, index) => new DeclaredInput(input, index));
    byId("inputs").replaceChildren(...(inputs ? this.#declared.map((input) => input.element()) : inputFields(ladder)));
    this.#offer("input", asksQuestion);
    this.#showModelSettings(ladder);
    byId("inputs").hidden = !byId("inputs").hasChildNodes();
    const ceilings = { maxToolCalls: DEFAULT_MAX_TOOL_CALLS, .../** @type {Budgeted} */ (ladder).executionBudget };
    for (const [key, ceiling] of Object.entries(ceilings)) {
      Object.assign(this.#control(`budget.${key}`), { max: ceiling, placeholder: ceiling });
    }
    this.#fill();
    this.#draw();
    if (focused) document.getElementById(focused)?.focus();
    this.#onChange?.();
  }

  /** @param {string} question */
  ask(question) {
    const box = this.#control("input");
    box.value = question;
    box.dispatchEvent(new Event("input", { bubbles: true }));
    box.focus();
  }

  /** Whether every field is in range. If not, the browser points at the first that is not. */
  check() {
    const [refused] = this.#declared.filter((input) => !input.check());
    if (refused) {
      refused.reveal();
      return false;
    }
    this.#form.querySelector("input:invalid")?.closest("details")?.setAttribute("open", "");
    return this.#form.reportValidity();
  }

  /**
   * The body of `POST /api/runs`.
   * @param {string} ladderId
   */
  request(ladderId) {
    /** @type {Record<string, any>} */
    const request = { ladder: ladderId, input: "" };
    for (const control of this.#controls()) {
      if (control.disabled || control.closest(".declared")) continue;
      const [, group, key] = /** @type {string[]} */ (control.name.match(/^([^.]*)(?:\.(.*))?$/s));
      const value = this.#valueOf(control, key);
      if (value === "" || value === false) continue;
      if (key === undefined) request[group] = value;
      else request[group] = { ...request[group], [key]: group === "overrides" ? { model: value } : value };
    }
    const given = this.#declared.map(({ key, value }) => [key, value]).filter(([, value]) => value !== undefined);
    if (given.length) request.inputs = Object.fromEntries(given);
    const atTools = this.#stepsWithTools().filter(({ id }) => this.#toolBreakpoints.has(id));
    const breakpoints = [
      ...this.#chosenSteps().map(({ id }) => ({ stepId: id })),
      ...atTools.map(({ id }) => ({ stepId: id, tools: true })),
    ];
    if (breakpoints.length) request.breakpoints = breakpoints;
    request.timezone = Intl.DateTimeFormat().resolvedOptions().timeZone;
    return request;
  }

  /**
   * Start a run of the version that the page shows, and go to the run's page.
   * @param {boolean} dryRun
   */
  async start(dryRun) {
    const body = JSON.stringify({ ...this.request(`${pageData.id}@v${pageData.version}`), dryRun });
    // Sent again with its key, even after a reload, a request gets the run that it may already have started.
    const key = this.#unanswered?.body === body ? this.#unanswered.key : randomKey();
    this.#unanswered = { body, key };
    this.remember();
    const headers = { "Content-Type": "application/json", "Idempotency-Key": key };
    const { response, json } = await send("POST", "/api/runs", headers, body);
    // Any other refusal leaves it open whether an earlier attempt started a run. A 409 says that its run is deleted.
    if (response.ok || response.status === 409) this.#unanswered = null;
    this.remember();
    if (response.status === 422 && showRefusal(this.#declared, json?.detail ?? "")) return;
    if (!response.ok) throw new ApiError(response.status, json);
    location.assign(studioUrl(`/runs/${json.id}`));
    // Still busy while the run's page loads, so that a second click starts nothing.
    await new Promise((resolve) => addEventListener("pageshow", resolve, { once: true }));
  }

  remember() {
    stored.save(`${pageData.serial}`, {
      typed: [...this.#typed],
      breakpoints: [...this.#breakpoints],
      toolBreakpoints: [...this.#toolBreakpoints],
      presets: this.#presets,
      unanswered: this.#unanswered,
    });
  }

  #changed() {
    this.remember();
    this.#onChange?.();
  }

  /** A hidden control keeps what was typed in it, and is not sent. @param {string} name @param {boolean} isOffered */
  #offer(name, isOffered) {
    const control = this.#control(name);
    control.disabled = !isOffered;
    control.closest(".field")?.toggleAttribute("hidden", !isOffered);
  }

  /** As placeholders only: a value would be sent, and would beat the ladder's `defaults`. @param {Ladder} ladder */
  #showModelSettings(ladder) {
    const { model, temperature, maxTokens } = ladder.defaults ?? {};
    const steps = modelSteps(ladder);
    this.#offer("model", steps.length > 0);
    byId("overrides").closest("details")?.toggleAttribute("hidden", !steps.length);
    this.#control("model").placeholder = steps.every((step) => step.model)
      ? "each step names its own"
      : (model ?? pageData.defaultModel ?? "provider:model");
    this.#control("temperature").placeholder = `${temperature ?? "default"}`;
    this.#control("maxTokens").placeholder = `${maxTokens ?? "default"}`;
  }

  #controls() {
    return /** @type {NodeListOf<HTMLInputElement>} */ (this.#form.querySelectorAll("[name]"));
  }

  /** @param {string} name */
  #control(name) {
    return /** @type {HTMLInputElement} */ (this.#form.elements.namedItem(name));
  }

  /**
   * @param {HTMLInputElement} control
   * @param {string} key
   */
  #valueOf({ type, value, checked }, key) {
    if (type === "checkbox") return checked;
    if (type === "range") return this.#ladder?.knobs[key].steps[Number(value)].value;
    if (type === "number") return value && Number(value);
    return type === "textarea" ? value : value.trim();
  }

  #fill() {
    for (const control of this.#controls()) {
      const typed = this.#typed.get(control.name);
      if (typeof typed === "boolean") control.checked = typed;
      else if (typed !== undefined && typed !== control.value) {
        const before = control.value;
        control.value = typed;
        if (control.value !== typed && control.type === "select-one") control.value = before; // That choice is gone.
        control.dispatchEvent(new Event("input")); // For a slider's label. It does not bubble to the form.
        // A setting that will apply is never out of sight.
        control.closest("details")?.setAttribute("open", "");
      }
    }
  }

  #chosenSteps() {
    return this.#ladder ? everyStep(this.#ladder).filter((step) => this.#breakpoints.has(step.id)) : [];
  }

  #stepsWithTools() {
    return this.#ladder ? everyStep(this.#ladder).filter((step) => toolsOf(step).length) : [];
  }

  #drawToolBreakpoints() {
    const boxes = this.#stepsWithTools().map(({ id, name }) => {
      const onchange = () => {
        if (!this.#toolBreakpoints.delete(id)) this.#toolBreakpoints.add(id);
        this.#changed();
      };
      const box = h("input", { type: "checkbox", checked: this.#toolBreakpoints.has(id), onchange });
      return h("label", { key: id, class: "check" }, box, `Pause at each tool call of ${name}`);
    });
    draw(byId("tool-breakpoints"), boxes);
    byId("tool-breakpoints").hidden = !boxes.length;
  }

  #draw() {
    if (!this.#ladder) return;
    this.#drawToolBreakpoints();
    const onToggle = (/** @type {string} */ stepId) => {
      if (!this.#breakpoints.delete(stepId)) this.#breakpoints.add(stepId);
      this.#draw();
      this.#changed();
    };
    const inRange = !this.#form.querySelector("#knobs :invalid");
    const knobs = inRange ? this.request("").knobs : {};
    drawShape(byId("shape"), this.#ladder, { breakpoints: this.#breakpoints, onToggle, knobs });
    const names = this.#chosenSteps().map((step) => step.name);
    byId("breakpoint-note").textContent = names.length
      ? `Pauses before ${new Intl.ListFormat("en-GB").format(names)}.`
      : "Click a step to pause before it.";
  }
}
