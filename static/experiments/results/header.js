/** The experiment's status and progress, and what can be done with it. */

/** @import { Experiment } from "./api.js" */
/** @import { Poller } from "./polling.js" */
/** @import { ResultsView } from "./view.js" */

import { api } from "../../studio/api.js";
import { confirmed } from "../../studio/dialogs.js";
import { byId, draw, h, on } from "../../studio/dom.js";
import { clearError } from "../../studio/errors.js";
import { dateTime, usd } from "../../studio/format.js";
import { isBusy, submitOnce } from "../../studio/submit.js";
import { studioUrl } from "../../studio/urls.js";
import { count, counted } from "./labels.js";

const NEARLY_FULL = 0.8;
const BADGES = { running: "Running", stopped: "Stopped", completed: "Completed" };

const dialog = /** @type {HTMLDialogElement} */ (byId("continue"));
const cap = /** @type {HTMLInputElement} */ (byId("cap"));

export class Header {
  /** @param {ResultsView} view @param {Poller} poller */
  constructor(view, poller) {
    this.view = view;
    this.poller = poller;
    on("click", "#delete", () => this.#delete());
    on("click", "#cancel", () => dialog.close());
    on("submit", "#continue form", async (form, event) => {
      event.preventDefault();
      if (await this.#send("POST", "/continue", { maxSpend: cap.valueAsNumber }, form)) dialog.close();
    });
  }

  draw() {
    const { experiment } = this.view;
    const { status, errors } = experiment;
    const look = status === "stopped" ? "paused" : status === "completed" && errors ? "warned" : status;
    draw(byId("status"), h("span", { class: `badge ${look}` }, BADGES[status]));
    draw(byId("control"), this.#control());
    draw(byId("progress"), progress(experiment));
    draw(byId("notices"), [
      this.#failure(),
      status === "stopped" && h("p", { class: "notice warning" }, h("strong", {}, "Stopped. "), experiment.stopReason),
      errors > 0 && this.#errors(),
    ]);
    byId("delete").toggleAttribute("disabled", status === "running");
    byId("delete").title = status === "running" ? "Stop it first" : "";
  }

  #control() {
    const { experiment } = this.view;
    const props = { class: "button", "aria-disabled": isBusy(this.view) };
    if (experiment.status === "running")
      return h("button", { ...props, onclick: () => this.#send("POST", "/stop") }, "Stop");
    if (experiment.status === "stopped") {
      return h("button", { ...props, class: "button primary", onclick: () => this.#askForCap() }, "Continue");
    }
    return h("a", { class: "button", href: studioUrl(`/experiments/${experiment.id}/scorers`) }, "Add scorers");
  }

  #errors() {
    const { view } = this;
    const { errors, status } = view.experiment;
    const retry = { class: "button small", "aria-disabled": isBusy(view), onclick: () => this.#send("POST", "/retry") };
    const { href, onclick } = view.link({ only: "errors", page: "" });
    /** @param {MouseEvent} event */
    const show = (event) => {
      onclick(event);
      if (event.defaultPrevented) byId("cases-title").focus();
    };
    return h(
      "div",
      { class: "notice error row" },
      h(
        "span",
        {},
        h("strong", {}, `${counted(errors, "trial")} had an error. `),
        "Errors are left out of the means, and do not count as wrong answers.",
        status === "stopped" && " Retrying them also continues the experiment.",
      ),
      h("a", { class: "button small push", href, onclick: show }, "Show errors"),
      h("button", retry, "Retry errors"),
    );
  }

  #failure() {
    const { failure } = this.view;
    if (!failure) return null;
    /** @param {string} title @param {import("../../studio/dom.js").Children} text */
    const notice = (title, ...text) => h("p", { class: "notice error", role: "alert" }, h("strong", {}, title), text);
    if (failure.status === 404) return notice("This experiment has been deleted.");
    if (failure.status === 401) return notice("You are signed out. ", h("a", { href: location.href }, "Sign in again"));
    return notice("These results may be out of date. ", failure.status ? failure.detail : "Reconnecting…");
  }

  #askForCap() {
    const { maxSpend, spentUsd } = this.view.experiment;
    cap.valueAsNumber = maxSpend;
    byId("cap-help").textContent = `It includes the ${usd(spentUsd)} spent so far. No finished call is made again.`;
    clearError(cap.form);
    dialog.showModal();
  }

  async #delete() {
    const question = `Delete “${this.view.experiment.name}”, with its runs? This cannot be undone.`;
    if ((await confirmed(question, "Delete")) && (await this.#send("DELETE", "")))
      location.replace(studioUrl("/experiments"));
  }

  /**
   * @param {string} method @param {string} action @param {object} [body] @param {HTMLElement} [form]
   * @returns {Promise<boolean>} whether it was done
   */
  async #send(method, action, body, form) {
    const { view, poller } = this;
    const request = async () => {
      poller.stop();
      const experiment = await api(method, view.path + action, body);
      if (experiment) poller.refresh(experiment);
    };
    const isDone = await submitOnce(view, request, { form, showBusy: () => view.redraw() });
    if (!isDone && !isBusy(view)) poller.refresh();
    return isDone;
  }
}

/** @param {Experiment} experiment */
function progress({ done, trials, spentUsd, maxSpend, hasUnpricedCalls, sharedCalls, reuse }) {
  const used = spentUsd / maxSpend || 0;
  return [
    h(
      "label",
      { class: "meter" },
      h("span", {}, h("b", {}, count(done)), ` of ${counted(trials, "trial")}`),
      h("progress", { value: done / trials }),
    ),
    h(
      "label",
      { class: used >= NEARLY_FULL ? "meter warning" : "meter" },
      h("span", {}, "Spent ", h("b", {}, usd(spentUsd)), ` of ${usd(maxSpend)}`),
      h("progress", { value: Math.min(1, used) }),
    ),
    h(
      "p",
      { class: "muted small" },
      hasUnpricedCalls && "Some calls have no price, so the spend and its cap leave them out. ",
      sharedCalls > 0 && `${counted(sharedCalls, "call")} shared between trials, and not paid for again. `,
      reuse && [
        `${counted(reuse.calls, "call")} reused from `,
        reuse.createdAt
          ? [
              h("a", { href: studioUrl(`/experiments/${reuse.id}`), dir: "auto" }, reuse.name),
              `, started ${dateTime(new Date(reuse.createdAt))}.`,
            ]
          : "an experiment that has since been deleted.",
      ],
    ),
  ];
}
