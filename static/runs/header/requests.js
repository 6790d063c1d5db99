/** What the paused run asks of a person. Like the notices, it is about the run now. */

/** @import { Payloads } from "../log/events.js" */
/** @import { InputRequest } from "../log/requests.js" */
/** @import { RunView } from "../page/view.js" */

import { refreshCount } from "../../inbox/count.js";
import { draftedKeys, keyOf } from "../../inbox/drafts.js";
import { RequestForm } from "../../inbox/form.js";
import { api } from "../../studio/api.js";
import { toast } from "../../studio/dialogs.js";
import { h } from "../../studio/dom.js";
import { button, link, notice, spinner } from "../draw/components.js";
import { joinWithDots, nodeTitle, pluralize, visitLabel } from "../draw/labels.js";
import { refresh } from "../page/socket.js";

const MAX_FORMS = 5;

/** @type {WeakMap<InputRequest, RequestForm>} */
const forms = new WeakMap();
let countedAt = 0;

/** @param {RunView} view */
export function drawRequests(view) {
  const { log, pause } = view;
  const waitingSince = pause?.reason === "input" ? log.lastSeq : 0;
  if (waitingSince !== countedAt) refreshCount();
  countedAt = waitingSince;
  return [drawClosed(view), drawOpen(view)];
}

/** A request that has closed stays for as long as it has text that was typed and not sent. @param {RunView} view */
function drawClosed(view) {
  const { run, log } = view;
  if (!log.requests.size) return null;
  const drafted = new Set(draftedKeys());
  return [...log.requests.values()].map((request) => {
    if (request.isOpenAt(log.lastSeq)) return null;
    if (!forms.has(request) && !drafted.has(keyOf({ runId: run.id, requestId: request.data.requestId }))) return null;
    const form = formOf(view, request);
    form.close(whyClosed(request.answerAt(log.lastSeq)));
    return form.hasTypedText && form.draw();
  });
}

/** As the server words it. @param {Payloads["request_answered"]} [answer] */
function whyClosed(answer) {
  if (!answer) return "This request is no longer open.";
  return answer.timedOut ? "This request has timed out." : `${answer.by} has already answered this request.`;
}

/** @param {RunView} view */
function drawOpen(view) {
  const { run, log, pause, inbox } = view;
  if (pause?.reason !== "input") return null;
  const open = log.openRequestsAt(log.lastSeq);
  inbox.load(`${pause.seq}`, () => api("GET", `/api/inbox?runId=${run.id}`));
  if (inbox.loading) return spinner("Loading what the run asks…");
  if (!inbox.value) {
    const retry = button("Try again", () => inbox.retry(), { class: "small" });
    return notice("error", `The run is waiting for an answer. ${inbox.error} `, retry);
  }
  const answerable = new Set(inbox.value.requests.map(({ requestId }) => requestId));
  const isMine = (/** @type {InputRequest} */ request) => answerable.has(request.data.requestId);
  const shown = open.toSorted((a, b) => Number(isMine(b)) - Number(isMine(a))).slice(0, MAX_FORMS);
  const more = open.length - shown.length;
  return [
    shown.map((request) => {
      const { node } = request;
      const name = joinWithDots(nodeTitle(node), visitLabel(node.visit));
      const place = link(name, () => view.select(node), { class: "link small push" });
      return formOf(view, request).draw({ place, readOnly: !isMine(request) && whoCanAnswer(view, request) });
    }),
    more > 0 && h("p", { class: "muted" }, `${pluralize(more, "more request")} will appear as these are answered.`),
  ];
}

/** @param {RunView} view @param {InputRequest} request */
function formOf(view, request) {
  const form =
    forms.get(request) ??
    new RequestForm(
      { ...request.data, runId: view.run.id },
      {
        redraw: view.redraw,
        onAnswered: (run) => view.updateRun(run),
        // Unless it has typed text, the form goes as soon as the log catches up, and its message with it.
        onClosed: (message) => {
          if (!forms.get(request)?.hasTypedText) toast(message, "warning");
          refresh(view);
        },
      },
    );
  forms.set(request, form);
  return form;
}

/** @param {RunView} view @param {InputRequest} request */
function whoCanAnswer(view, { data }) {
  if (data.kind === "question") return `Only ${view.run.user}, an operator or an assignee can answer this.`;
  if (view.can("abort")) return `Only the approvers of the MCP server “${data.tool?.split(".")[0]}” can answer this.`;
  return `Only ${view.run.user} or an operator can answer this, or the approvers of the tool's server if it has any.`;
}
