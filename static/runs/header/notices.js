/** The banners at the top of the page. Notices are about the run now, so that scrubbing never moves the page. */

/** @import { Child } from "../../studio/dom.js" */
/** @import { Payloads } from "../log/events.js" */
/** @import { Note } from "../log/instances.js" */
/** @import { RunView } from "../page/view.js" */

import { byId, h } from "../../studio/dom.js";
import { button, codeBlock, link, notice, userText } from "../draw/components.js";
import { wordDiff } from "../draw/diff.js";
import { pluralize } from "../draw/labels.js";
import { replayLive } from "../page/commands.js";

/** @param {RunView} view */
export function drawNotices(view) {
  const { run, log, pause } = view;
  const trouble = pause?.reason === "trouble" && pause.within?.notes.findLast((note) => note.fatal);
  const warnings = [...new Map(log.notes.map((note) => [note.message, note])).values()].map(warning);
  return [
    connection(view),
    run.onHold &&
      notice("warning", h("strong", {}, `${run.onHold} `), "The run continues by itself once that is fixed."),
    view.loaded && [
      ending(view),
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
      warnings.length === 1 && notice("warning", warnings[0]),
      warnings.length > 1 &&
        h(
          "details",
          { class: "notice warning" },
          h("summary", {}, pluralize(warnings.length, "warning")),
          h(
            "ul",
            {},
            warnings.map((each) => h("li", {}, each)),
          ),
        ),
    ],
  ];
}

/** @param {Note} note */
function warning({ label, message }) {
  const { prices } = byId("notices").dataset;
  return [userText(message), label === "unpriced" && prices && [" ", h("a", { href: prices }, "Set a price"), "."]];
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
  const runs = h("a", { href: "/runs" }, "Go to your runs");
  return (
    connection === "gone" && notice("error", h("strong", {}, "This run was deleted, or is no longer shared. "), runs)
  );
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
function ending(view) {
  const { ending, log } = view;
  if (!ending) return null;
  if (ending.divergence) return divergence(view, ending.divergence);
  if (ending.error) return notice(ending.status === "failed" ? "error" : "warning", userText(ending.error));
  if (ending.ceiling) {
    const error = log.events.findLast((event) => event.type === "error");
    return notice("warning", userText(error?.data.message));
  }
  if (view.run.trigger !== "replay") return null;
  const bills = log.attempts.flatMap((attempt) => attempt.replyAt(log.lastSeq) ?? []);
  const fresh = bills.filter((bill) => !bill.reused).length;
  const verdict = fresh ? `${pluralize(fresh, "call")} went to the model.` : "Every prompt matched the recording.";
  return notice(
    "success",
    h("strong", {}, `${verdict} `),
    `${pluralize(bills.length - fresh, "call")} reused a recorded reply.`,
  );
}

/** @type {Child} */
let divergenceDiff = null;

/** @param {RunView} view @param {NonNullable<Payloads["pipeline_complete"]["divergence"]>} difference */
function divergence(view, { stepId, nodeNumber, recorded, actual }) {
  const visit = view.log.visits.findLast(({ step }) => step.id === stepId);
  const node = visit?.nodes.find(({ number }) => number === nodeNumber);
  const place = `${visit?.title ?? stepId}, node ${nodeNumber}`;
  divergenceDiff ??= codeBlock(wordDiff(recorded ?? "", actual), { class: "diff" });
  return h(
    "div",
    { class: "notice warning stack" },
    h(
      "p",
      {},
      h(
        "strong",
        {},
        recorded === null ? "The first call that was not recorded is " : "The first prompt that differs is ",
      ),
      node ? link(place, () => view.select(node)) : userText(place),
      view.run.parent && [", compared with the ", h("a", { href: `/runs/${view.run.parent}` }, "original run")],
      ".",
    ),
    divergenceDiff,
    view.run.parent &&
      h(
        "div",
        { class: "row" },
        button("Replay live", () => replayLive(view), { class: "small", disabled: view.busy }),
        h("span", { class: "small" }, "Goes past this point, calling the model only where a prompt has changed."),
      ),
  );
}
