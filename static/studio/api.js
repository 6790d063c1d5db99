import { studioUrl } from "./urls.js";

/** An error response from the server, or no answer at all (status 0). `detail` can be shown to the user. */
export class ApiError extends Error {
  /**
   * @param {number} status
   * @param {any} body
   */
  constructor(status, body) {
    const detail = body?.detail ?? (status ? `The server answered with error ${status}. Try again.` : UNREACHABLE);
    super(detail);
    this.status = status;
    /** @type {string} */
    this.detail = detail;
    this.body = body;
  }
}

const UNREACHABLE = "Cannot reach the studio. Check that it is running and that you are online, then try again.";

/** Read each time, because signing in from another tab changes it. */
export function csrfToken() {
  return document.cookie.match(/(?:^|; )csrftoken=([^;]*)/)?.[1] ?? "";
}

/** The id of the user for whom this page was made. Empty if nobody was signed in. */
export const pageUser = () => document.documentElement.dataset.user ?? "";

/** With these, the server refuses a request if the page's user is no longer the one who is signed in. */
export const sessionHeaders = () => ({ "X-CSRFToken": csrfToken(), "X-Studio-User": pageUser() });

/**
 * @param {string} method
 * @param {string | URL} path one of the studio's paths, or a URL made from an address that the server gave
 * @param {Record<string, string>} headers
 * @param {BodyInit} [body]
 * @returns {Promise<{response: Response, text: string, json: any}>} whatever its status
 * @throws {ApiError} if there is no answer
 */
export async function send(method, path, headers, body) {
  const address = path instanceof URL ? path : studioUrl(path);
  let response, text;
  try {
    response = await fetch(address, { method, headers: { ...sessionHeaders(), ...headers }, body });
    text = await response.text();
  } catch {
    throw new ApiError(0, null);
  }
  const json = text && response.headers.get("Content-Type")?.includes("json") ? JSON.parse(text) : null;
  return { response, text, json };
}

/**
 * Call the JSON API as the signed-in user, as in `api("POST", "/api/runs", { ladder, input })`.
 * @param {string} method
 * @param {string} path
 * @param {unknown} [body]
 * @returns {Promise<any>} the answer, or null if it is empty
 * @throws {ApiError}
 */
export async function api(method, path, body) {
  const { response, json } = await send(method, path, { "Content-Type": "application/json" }, JSON.stringify(body));
  if (!response.ok) throw new ApiError(response.status, json);
  return json;
}
