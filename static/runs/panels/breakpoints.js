/** @import { Breakpoint } from "../page/api.js" */
/** @import { RunView } from "../page/view.js" */

import { h } from "../../studio/dom.js";
import { button, checkbox, field, userText } from "../draw/components.js";
import { toolsOf } from "../log/tools.js";
import { changePauseSettings } from "../page/commands.js";

/** @param {Breakpoint} a @param {Breakpoint} b */
const same = (a, b) =>
  a.stepId === b.stepId && (a.loopIndex ?? null) === (b.loopIndex ?? null) && !a.tools === !b.tools;

/** @param {RunView} view */
export function drawBreakpoints(view) {
  const { run, log } = view;
  const canSet = view.can("breakpoints");
  const instance = log.current.last;
  if (!instance) return null;
  const maxLoops = (log.top ?? instance).loopsAt(log.lastSeq);
  const name = (/** @type {string} */ stepId) =>
    (instance.row.step(stepId) ?? log.top?.row.step(stepId))?.name ?? stepId;

  const withTools = instance.steps.flatMap((step) => [step, ...step.steps]).filter((step) => toolsOf(step).length);
  /** @type {Breakpoint[]} */
  const toolBreakpoints = withTools.map(({ id }) => ({ stepId: id, tools: true }));

  /** @param {SubmitEvent} event */
  function add(event) {
    event.preventDefault();
    const form = new FormData(/** @type {HTMLFormElement} */ (event.currentTarget));
    const added = { stepId: `${form.get("step")}`, loopIndex: form.get("loop") ? Number(form.get("loop")) - 1 : null };
    changePauseSettings(view, ({ breakpoints }) => ({
      breakpoints: [...breakpoints.filter((other) => !same(other, added)), added],
    }));
  }

  /** @param {Breakpoint} breakpoint */
  function toolCheckbox(breakpoint) {
    const isSet = run.breakpoints.some((other) => same(other, breakpoint));
    return checkbox(`Pause at each tool call of ${name(breakpoint.stepId)}`, isSet, (checked) =>
      changePauseSettings(view, ({ breakpoints }) => ({
        breakpoints: [...breakpoints.filter((other) => !same(other, breakpoint)), ...(checked ? [breakpoint] : [])],
      })),
    );
  }

  /** @param {Breakpoint} breakpoint */
  function item(breakpoint) {
    const { stepId, loopIndex = null } = breakpoint;
    const loop = loopIndex === null ? "" : `, in loop ${loopIndex + 1}`;
    const when = breakpoint.tools ? "At each tool call of " : "Before ";
    const remove = () =>
      changePauseSettings(view, ({ breakpoints }) => ({
        breakpoints: breakpoints.filter((other) => !same(other, breakpoint)),
      }));
    const props = {
      class: "small quiet push",
      "aria-label": `Remove the breakpoint ${when.toLowerCase()}${name(stepId)}${loop}`,
    };
    return h(
      "li",
      { class: breakpoint.tools ? "tools" : undefined },
      h("span", {}, when, userText(name(stepId)), loop),
      canSet && button("Remove", remove, props),
    );
  }

  return [
    run.breakpoints.length
      ? h("ul", { class: "breakpoints" }, run.breakpoints.map(item))
      : h(
          "p",
          { class: "muted" },
          canSet ? "No breakpoints. Click a step's name on the timeline, or add one here." : view.whyNot("breakpoints"),
        ),
    canSet && [
      h(
        "form",
        { class: "add-breakpoint", onsubmit: add },
        field(
          "Pause before",
          h(
            "select",
            { name: "step" },
            instance.steps.map(({ id, name }) => h("option", { value: id }, name)),
          ),
        ),
        maxLoops > 1 &&
          field("In loop", h("input", { name: "loop", type: "number", min: 1, max: maxLoops, placeholder: "every" })),
        h("button", { class: "button" }, "Add"),
      ),
      toolBreakpoints.map(toolCheckbox),
      h("hr"),
      field(
        "Pause once spend passes (USD)",
        h("input", {
          type: "number",
          min: 0,
          step: "any",
          placeholder: "never",
          value: `${run.pauseAboveUsd ?? ""}`,
          onchange: ({ currentTarget: box }) => {
            if (box.reportValidity())
              changePauseSettings(view, () => ({ pauseAboveUsd: box.value ? box.valueAsNumber : null }));
          },
        }),
      ),
      checkbox("Pause on trouble: a failed step, or a gate that would abort", run.pauseOnTrouble, (pauseOnTrouble) =>
        changePauseSettings(view, () => ({ pauseOnTrouble })),
      ),
    ],
  ];
}
