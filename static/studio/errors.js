// Errors are shown where the user is looking: in the form that caused them, scrolled to and focused.

import { ApiError } from "./api.js";
import { toast } from "./dialogs.js";
import { createElement, h } from "./dom.js";
import { studioUrl } from "./urls.js";

/**
 * Clear the last error, make the request, and show its error if it fails.
 * @param {() => unknown} request
 * @param {HTMLElement | null} [form] as for `showError`
 * @returns {Promise<boolean>} whether it succeeded
 */
export async function tryRequest(request, form) {
  clearError(form);
  try {
    await request();
    return true;
  } catch (error) {
    if (!(error instanceof ApiError)) throw error;
    showError(error, form);
    return false;
  }
}

/**
 * Show a failed request in its form. With no form, or one that is only a button, it is shown as a toast.
 * @param {ApiError} error
 * @param {HTMLElement | null} [form]
 */
export function showError(error, form) {
  const address = studioUrl(`/signin?${new URLSearchParams({ next: location.pathname + location.search })}`);
  const message = [error.detail, error.status === 401 && [" ", h("a", { href: address, target: "_blank" }, "Sign in")]];
  clearError(form);
  const fields = form?.querySelectorAll("input, textarea, select") ?? [];
  if (!form || ![...fields].some(isShown)) return toast(message, "error");
  const notice = createElement(h("p", { class: "notice error", role: "alert", "data-request-error": true }, message));
  form.append(notice);
  reveal(notice);
}

/** @param {HTMLElement | null} [form] */
export function clearError(form) {
  form?.querySelector("[data-request-error]")?.remove();
  document.querySelector("#toasts .error")?.remove();
}

/** The first error that the server has put in a form. @param {Element} form */
export const firstError = (form) =>
  form.querySelector("[aria-invalid=true]") ?? [...form.querySelectorAll("[role=alert], .errorlist")].find(isShown);

/** @param {Element | null | undefined} element */
export function reveal(element) {
  if (!(element instanceof HTMLElement)) return;
  if (element.tabIndex < 0) element.tabIndex = -1;
  element.focus({ preventScroll: true });
  element.scrollIntoView({ block: "center" });
}

/** @param {Element} element */
const isShown = (element) => element.getClientRects().length > 0;
