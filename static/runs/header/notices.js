/** The banners at the top of the page. Notices are about the run now, so that scrubbing never moves the page. */

/** @import { RunView } from "../page/view.js" */

import { h } from "../../studio/dom.js";
import { studioUrl } from "../../studio/urls.js";
import { notice, userText } from "../draw/components.js";
import { GONE } from "../page/view.js";
import { drawReplay } from "./replay.js";
import { drawWarnings } from "./warnings.js";

/** @param {RunView} view */
export function drawNotices(view) {
  const { run, pause } = view;
  const trouble = pause?.reason === "trouble" && pause.within?.notes.findLast((note) => note.fatal);
  return [
    connection(view),
    run.onHold &&
      notice("warning", h("strong", {}, `${run.onHold} `), "The run continues by itself once that is fixed."),
    view.loaded && [
      ending(view),
      drawReplay(view),
      pause?.message &&
        notice(
          "warning",
          h("strong", {}, "A setting keeps this run from continuing. "),
          userText(pause.message),
          " Nothing is lost: resume the run once that is fixed, or fork it.",
        ),
      trouble &&
        notice(
          "warning",
          h("strong", {}, "This step would have ended the run with this error: "),
          userText(trouble.message),
          " Revive a node or edit an output to continue, or resume to run the step again.",
        ),
      download(view),
      run.dryRun &&
        notice(
          "info",
          h("strong", {}, "Dry run. "),
          "No model is called: outputs are placeholders and every gate passes.",
        ),
      drawWarnings(view),
    ],
  ];
}

/** @param {RunView} view */
function connection({ connection }) {
  if (connection === "lost") {
    return notice(
      "warning",
      h("strong", {}, "Connection lost. "),
      "Reconnecting… The page will catch up, and your text is safe.",
    );
  }
  if (connection === "signed out") {
    return notice(
      "error",
      h("strong", {}, "You are signed out. "),
      h("a", { href: location.href }, "Sign in again"),
      " to continue.",
    );
  }
  const runs = h("a", { href: studioUrl("/runs") }, "Go to your runs");
  return connection === "gone" && notice("error", h("strong", {}, `${GONE} `), runs);
}

/** The built-in model's first call waits for its download. @param {RunView} view */
function download({ log }) {
  const attempts =
    log.visits
      .at(-1)
      ?.nodesWithSiblings(log.lastSeq)
      .flatMap((node) => node.attempts) ?? [];
  const silent = attempts.filter((attempt) => !attempt.end && attempt.firstTokenSeq > log.lastSeq);
  const progress = silent.map((attempt) => attempt.progress.last).find(Boolean);
  if (!progress) return null;
  const { message, fraction } = progress;
  const bar = typeof fraction === "number" && h("progress", { value: fraction });
  return notice("info", h("label", { class: "meter download" }, h("b", {}, message), bar));
}

/** @param {RunView} view */
function ending({ ending, log }) {
  if (!ending || ending.divergence) return null;
  if (ending.error) return notice(ending.status === "failed" ? "error" : "warning", userText(ending.error));
  if (!ending.ceiling) return null;
  return notice("warning", userText(log.events.findLast((event) => event.type === "error")?.data.message));
}
