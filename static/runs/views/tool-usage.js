/** @import { ToolUse } from "../log/tools.js" */
/** @import { RunView } from "../page/view.js" */

import { h } from "../../studio/dom.js";
import { duration } from "../../studio/format.js";
import { formatNumber } from "../draw/labels.js";

/** The run's own finished tool calls, by tool. They have no price. @param {RunView} view */
export function drawToolUsage({ log, seq }) {
  /** @type {Map<string, NonNullable<ToolUse["result"]>["data"][]>} */
  const byTool = new Map();
  for (const { result } of log.toolUses.values()) {
    if (!result || result.seq > seq || log.inherits(result.seq)) continue;
    if (!byTool.get(result.data.tool)?.push(result.data)) byTool.set(result.data.tool, [result.data]);
  }
  if (!byTool.size) return null;
  const rows = [...byTool].map(([tool, results]) => {
    const counts = [results, results.filter(({ isError }) => isError), results.filter(({ reused }) => reused)];
    const time = duration(results.reduce((sum, { durationMs = 0 }) => sum + durationMs, 0));
    const figures = [...counts.map(({ length }) => formatNumber(length)), time];
    return h(
      "tr",
      {},
      h("th", { scope: "row" }, h("bdi", {}, tool)),
      figures.map((figure) => h("td", { class: "number" }, figure)),
    );
  });
  const headings = ["Calls", "Errors", "Reused", "Time"].map((name) => h("th", { class: "number" }, name));
  return h(
    "div",
    { class: "table-scroll", tabindex: 0, role: "region", "aria-label": "Tool calls" },
    h("table", { class: "table" }, h("thead", {}, h("tr", {}, h("th", {}, "Tool"), headings)), h("tbody", {}, rows)),
  );
}
