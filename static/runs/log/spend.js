/** @import { RunLog } from "./log.js" */
/** @import { Attempt } from "./nodes.js" */

import { ifHappened } from "./series.js";

/** What some attempts had cost by a moment. Those inherited from a fork's parent are counted apart, never as spend. */
export class Spend {
  usd = 0;
  /** Only for an imported run trace, and null while no activity has a cost. @type {number | null | undefined} */
  eur = undefined;
  calls = 0;
  promptTokens = 0;
  completionTokens = 0;
  billed = 0;
  unpriced = 0;
  inherited = 0;
  estimated = false;

  /** @param {RunLog} log @param {Iterable<Attempt>} attempts @param {number} seq */
  constructor(log, attempts, seq) {
    if (log.imported) this.eur = null;
    for (const attempt of attempts) {
      if (attempt.seq > seq || !attempt.callsModel) continue;
      const isCall = Number(!attempt.isRetry);
      if (log.inherits(attempt.seq)) {
        this.inherited += isCall;
        continue;
      }
      this.calls += isCall;
      const bill = ifHappened(attempt.end, seq)?.data;
      if (!bill) continue;
      this.billed += 1;
      this.usd += bill.costUsd ?? 0;
      const euros = attempt.node.activity?.costEur;
      if (typeof euros === "number") this.eur = (this.eur ?? 0) + euros;
      this.unpriced += Number(bill.costUsd === null && !log.imported);
      this.estimated ||= bill.estimated;
      this.promptTokens += bill.usage.prompt_tokens;
      this.completionTokens += bill.usage.completion_tokens;
    }
  }
}
