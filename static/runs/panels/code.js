/** @import { Prompt } from "../page/api.js" */
/** @import { RunView } from "../page/view.js" */
/** @import { PromptContext } from "./prompt.js" */

import { h } from "../../studio/dom.js";
import { codeBlock, part } from "../draw/components.js";
import { drawPrompt } from "./prompt.js";

/** What a node of a code step runs, and on what. Its lines are numbered, since an error names one.
 * @param {RunView} view @param {Prompt} prompt @param {PromptContext} context @param {Prompt} [unedited] */
export function drawCode(view, prompt, context, unedited) {
  const lines = (context.step?.code ?? "").trimEnd().split("\n");
  return h(
    "div",
    { class: "stack" },
    part(
      "Code",
      codeBlock(
        lines.map((line) => h("span", {}, `${line}\n`)),
        { class: "code numbered", dir: "ltr" },
      ),
    ),
    prompt.fields.length > 0 && part("Fields", drawPrompt(view, prompt, context, unedited)),
  );
}
