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

/**
 * Call the JSON API as the signed-in user, as in `api("POST", "/api/runs", { ladder, input })`.
 * @param {string} method
 * @param {string} path
 * @param {unknown} [body]
 * @returns {Promise<any>} the answer, or null if it is empty
 * @throws {ApiError}
 */
export async function api(method, path, body) {
  const headers = { "Content-Type": "application/json", "X-CSRFToken": csrfToken() };
  let response, text;
  try {
    response = await fetch(path, { method, headers, body: JSON.stringify(body) });
    text = await response.text();
  } catch {
    throw new ApiError(0, null);
  }
  const answer = text && response.headers.get("Content-Type")?.includes("json") ? JSON.parse(text) : null;
  if (!response.ok) throw new ApiError(response.status, answer);
  return answer;
}
