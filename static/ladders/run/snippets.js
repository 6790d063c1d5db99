// A request to start a run, as code to paste elsewhere. Whatever was typed in the form stays text in both.

const KEY = "LADDER_KEY";

/**
 * @param {string} base
 * @param {object} request
 */
export function asCurl(base, request) {
  return [
    `curl --retry 3 ${shellQuoted(`${base}/api/runs`)}`,
    `-H "Authorization: Bearer $${KEY}"`,
    '-H "Idempotency-Key: $(openssl rand -hex 16)"',
    "-H 'Content-Type: application/json'",
    `--data-raw ${shellQuoted(json(request, 2).replaceAll("\n", "\n  "))}`,
  ].join(" \\\n  ");
}

/**
 * @param {string} base
 * @param {object} request
 */
export function asPython(base, request) {
  return `import os, time, uuid
import httpx

key = os.environ["${KEY}"]
studio = httpx.Client(
    base_url=${json(base)},
    headers={"Authorization": f"Bearer {key}"},
)
# Sent again with the same key, the request gets the same run.
once = {"Idempotency-Key": str(uuid.uuid4())}
started = studio.post("/api/runs", headers=once, json=${pythonLiteral(request)})
if started.is_error:
    raise SystemExit(started.json()["detail"])
run = started.json()
while run["status"] in ("queued", "running"):
    time.sleep(0.5)
    run = studio.get(f"/api/runs/{run['id']}").json()
print(run["output"] or run["error"] or run["status"])`;
}

/** @param {string} text */
function shellQuoted(text) {
  return `'${text.replaceAll("'", "'\\''")}'`;
}

/**
 * JSON with no character that a terminal would act on.
 * @param {unknown} value
 * @param {number} [indent]
 */
function json(value, indent) {
  const escaped = (/** @type {string} */ letter) => `\\u${letter.charCodeAt(0).toString(16).padStart(4, "0")}`;
  return JSON.stringify(value, null, indent).replace(/[\x7f-\x9f\u2028-\u202e\u2066-\u2069]/g, escaped);
}

/**
 * @param {unknown} value
 * @returns {string}
 */
function pythonLiteral(value, margin = "") {
  if (typeof value === "boolean") return value ? "True" : "False";
  if (value === null) return "None";
  if (typeof value !== "object") return json(value);
  const inner = `${margin}    `;
  const isList = Array.isArray(value);
  const items = Object.entries(value).map(
    ([key, item]) => `${inner}${isList ? "" : `${json(key)}: `}${pythonLiteral(item, inner)},\n`,
  );
  return `${isList ? "[" : "{"}\n${items.join("")}${margin}${isList ? "]" : "}"}`;
}
