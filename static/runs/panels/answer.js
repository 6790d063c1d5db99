/** @import { RunView } from "../page/view.js" */

import { api } from "../../studio/api.js";
import { h } from "../../studio/dom.js";
import { button, clipped, codeBlock, emptyState, notice, spinner } from "../draw/components.js";
import { ifHappened } from "../log/series.js";

/** @param {RunView} view */
export function drawAnswer(view) {
  const ending = ifHappened(view.log.top?.end, view.seq)?.data;
  if (!ending) return emptyState("No answer yet", "The exit step's output appears here when the run ends.");
  const { output } = ending;
  if (output === null)
    return emptyState("No answer", "The run ended before it had one. Select a node to see why, then fork from there.");
  const { value, error } = view.answer.load("answer", () => api("GET", `${view.path}/answer`));
  const raw = view.rawAnswer || Boolean(error);
  return [
    h(
      "div",
      { class: "row" },
      h("h2", {}, ending.ceiling ? "Best output so far" : "Answer"),
      button("Raw text", () => view.set({ rawAnswer: !view.rawAnswer }), { class: "small push", "aria-pressed": raw }),
      h("button", { type: "button", class: "button small", "data-copy": "#answer-text" }, "Copy"),
    ),
    // Only the run's row knows it for a log of the first release.
    (ending.ending ?? view.run.ending) === "cut" &&
      notice(
        "warning",
        h("strong", {}, "This answer was cut off at the output limit. "),
        "Fork the run with a higher maxTokens to get all of it.",
      ),
    !output.trim() && notice("warning", "The answer is empty."),
    error && notice("warning", `Showing the raw text. ${error}`),
    raw && codeBlock(clipped(view, "answer", output), { class: "code answer" }),
    // The server renders the Markdown with raw HTML and images turned off.
    !raw &&
      (value
        ? h("div", { class: "prose answer", dir: "auto", innerHTML: value.html })
        : spinner("Loading the answer…")),
    h("data", { id: "answer-text", hidden: true, value: output }),
  ];
}
