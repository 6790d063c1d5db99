/** What a request of the kind `question` says, and the answers that it takes. */

/** @import { ShownField } from "../runs/log/events.js" */
/** @import { Choice, Content, InboxRequest } from "./form.js" */

import { h } from "../studio/dom.js";
import { dateTime } from "../studio/format.js";

/** @type {Choice} */
const APPROVE = { label: "Approve", isImmediate: true, answer: () => ({}), done: "You approved it." };
/** @type {Choice} */
const WRITE = {
  label: "Answer",
  field: { label: "Your answer" },
  submit: "Send the answer",
  answer: (text) => ({ text }),
};
/** @type {Choice} */
const REJECT = {
  label: "Reject",
  field: { label: "Reason (optional)" },
  help: "Say what is wrong, so that it can be fixed.",
  submit: "Send the rejection",
  isDangerous: true,
  answer: (reason) => ({ reject: true, reason: reason.trim() || null }),
  done: "You rejected it.",
};

/** @param {InboxRequest} request @returns {Content} */
export function question(request) {
  const { fields = [], approve, choices = [], expiresAt } = request;
  const toApprove = fields.find(({ name }) => name === approve);
  const content = {
    heading: h("bdi", {}, request.question),
    body: fields.map((field) => drawField(field, field === toApprove)),
    deadline: expiresAt && `It expires on ${dateTime(new Date(expiresAt))}, and then counts as rejected.`,
  };
  if (approve) return { ...content, choices: [APPROVE, edit(approve, toApprove?.text ?? ""), REJECT] };
  // One of the choices may well be "Reject", which is an answer and not a rejection.
  if (choices.length) return { ...content, choices: [...choices.map(pick), { ...REJECT, label: "None of these" }] };
  return { ...content, choices: [WRITE, REJECT], usual: WRITE };
}

/** @param {ShownField} field @param {boolean} isToApprove */
function drawField({ name, text }, isToApprove) {
  return h(
    "div",
    { class: isToApprove ? "shown-field to-approve" : "shown-field" },
    h("h3", { class: "eyebrow" }, h("bdi", {}, name), isToApprove && " · to approve"),
    text ? h("p", { dir: "auto", tabindex: 0 }, text) : h("p", { class: "muted" }, "Empty."),
  );
}

/** @param {string} name @param {string} original @returns {Choice} */
function edit(name, original) {
  return {
    label: "Edit",
    field: { label: `${name}, with your changes`, initial: original },
    submit: "Approve with changes",
    answer: (text) => (text === original ? {} : { text }),
    done: "You approved it with your changes.",
  };
}

/** @param {string} text @returns {Choice} */
const pick = (text) => ({ label: text, isImmediate: true, answer: () => ({ text }), done: `You chose “${text}”.` });
