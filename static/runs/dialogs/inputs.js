/** @import { Instance } from "../log/instances.js" */
/** @import { RunView } from "../page/view.js" */

import { h } from "../../studio/dom.js";
import { clipped, codeBlock, part, userText } from "../draw/components.js";
import { givenInputs } from "../log/instances.js";
import { openDialog } from "./dialog.js";

/** @param {Instance} instance */
const mainInput = ({ inputs }) => (inputs.context ? "context" : (givenInputs(inputs)[0]?.[0] ?? "context"));

/** An instance's knobs and inputs, with `first` at the top. @param {RunView} view @param {Instance} instance @param {string} [first] */
export function showInputs(view, instance, first = mainInput(instance)) {
  const { [first]: text = "", ...others } = instance.inputs;
  const knobs = Object.entries(instance.setup.at(view.seq).knobs);
  const title = instance.cause
    ? `Input at depth ${instance.depth}, from ${instance.cause.visit.title}`
    : "Input of this run";
  openDialog(view, { title }, () => [
    part(`input.${first}`, codeBlock(clipped(view, `input ${instance.id} ${first}`, text))),
    h(
      "dl",
      { class: "facts small" },
      Object.entries(others).map(([key, value]) => [
        h("dt", {}, `input.${key}`),
        h("dd", { dir: "auto" }, clipped(view, `input ${instance.id} ${key}`, value, 400)),
      ]),
      knobs.map(([key, value]) => [h("dt", {}, "knob ", userText(key)), h("dd", {}, `${value}`)]),
    ),
  ]);
}
