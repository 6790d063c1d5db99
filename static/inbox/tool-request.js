/** What a request of the kind `tool` says, and the answers that it takes. */

/** @import { Choice, Content, InboxRequest } from "./form.js" */

import { h } from "../studio/dom.js";
import { codeIn, drawArguments, isObject } from "./arguments.js";

const REASONS = {
  confirm: "This call needs a person's approval before it runs.",
  breakpoint: "A tool breakpoint stopped this call before it ran.",
  new_in_fork: "This run is a fork or an import, and this call has no recorded result. Running it has real effects.",
  outcome_unknown:
    "This call was started and gave no result, so it may or may not have had its effect. Find out first.",
};

/** @type {Choice} */
const APPROVE = { label: "Approve", isImmediate: true, answer: () => ({}) };
/** @type {Choice} */
const GIVE_RESULT = {
  label: "Give the result",
  field: { label: "Result" },
  help: "The tool is not run, and this text is used as its result.",
  submit: "Use this result",
  answer: (text) => ({ text }),
};
/** @type {Choice} */
const REJECT = {
  label: "Reject",
  field: { label: "Reason (optional)" },
  help: "The call gets an error as its result, with your reason.",
  submit: "Reject the call",
  isDangerous: true,
  answer: (reason) => ({ reject: true, reason: reason.trim() || null }),
};
/** @type {Choice} */
const RUN_AGAIN = {
  label: "Run again",
  help: "If the first call did go through, its effect will happen twice.",
  submit: "Run it a second time",
  isDangerous: true,
  answer: () => ({ runAgain: true }),
};

/** @param {InboxRequest} request @returns {Content} */
export function toolRequest(request) {
  const { tool, reason, message, description } = request;
  const isUnknown = reason === "outcome_unknown";
  return {
    heading: [isUnknown ? "What happened to " : "Run ", h("code", {}, tool), "?"],
    body: [
      h("p", {}, REASONS[reason ?? "confirm"], message && [" ", h("bdi", {}, message)]),
      description && h("p", { class: "description muted small", dir: "auto", tabindex: 0 }, description),
      drawArguments(request.arguments),
    ],
    choices: isUnknown ? [GIVE_RESULT, REJECT, RUN_AGAIN] : [APPROVE, change(request.arguments), GIVE_RESULT, REJECT],
  };
}

/** @param {unknown} values @returns {Choice} */
function change(values) {
  const code = codeIn(values);
  if (code !== undefined && isObject(values) && Object.keys(values).every((name) => /^(code|language)$/.test(name))) {
    return {
      label: "Change the code",
      field: { label: "Code", initial: code, isCode: true },
      submit: "Run this code",
      answer: (text) => ({ arguments: { ...values, code: text } }),
    };
  }
  return {
    label: "Change the arguments",
    field: { label: "Arguments, as JSON", initial: JSON.stringify(values, null, 2), isCode: true },
    submit: "Run with these arguments",
    answer: (text) => ({ arguments: parseArguments(text) }),
  };
}

/** @param {string} text */
function parseArguments(text) {
  const values = JSON.parse(text, (name, value) => {
    // It would be rounded, and the tool would act on another id or amount.
    if (typeof value === "number" && Math.abs(value) > Number.MAX_SAFE_INTEGER)
      throw new SyntaxError(`The number in “${name}” is too large for a browser to send exactly. Use the API.`);
    return value;
  });
  if (!isObject(values)) throw new SyntaxError('The arguments must be a JSON object, such as {"name": "value"}.');
  return values;
}
