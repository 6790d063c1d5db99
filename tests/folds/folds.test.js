// Run by test_folds_agree.py, which writes the logs and what Python makes of them after each event.

import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { test } from "node:test";
import { RunLog } from "../../static/runs/log/log.js";
import { allUpTo, countUpTo, ifHappened } from "../../static/runs/log/series.js";
import { declares } from "../../static/runs/log/slates.js";
import { Spend } from "../../static/runs/log/spend.js";

function toolSummary(node, seq) {
  const uses = allUpTo(node.toolUses, seq).map((use) => [
    use.asked.callId,
    use.arguments.at(seq),
    countUpTo(use.attempts, seq),
    use.resultAt(seq)?.output ?? null,
  ]);
  return {
    uses,
    workspace: Object.fromEntries([...node.workspace.at(seq)].map(([path, file]) => [path, file.content])),
  };
}

function nodeSummary(node, seq) {
  const state = node.stateAt(seq);
  const cut = ifHappened(node.visit.end, seq) ? "not run" : "waiting";
  const status = { pruned: "done", skipped: "not run", cut }[state] ?? state;
  return [
    node.number,
    status,
    status === "done" ? [node.outputAt(seq), node.ending.at(seq), node.isRejectedAt(seq)] : null,
    node.survivesAt(seq),
    status === "done" ? null : toolSummary(node, seq),
  ];
}

function visitSummary(visit, seq) {
  const nodes = allUpTo(visit.nodes, seq).filter((node) => !node.superseded.at(seq));
  return { visit: visit.number, nodes: nodes.map((node) => nodeSummary(node, seq)) };
}

const byStep = (visits, seq) => Object.fromEntries(visits.map((visit) => [visit.step.id, visitSummary(visit, seq)]));

function instanceSummary(instance, seq) {
  const { ladderId, version, knobs, maxLoops } = instance.setup.at(seq);
  const stepIds = new Set(instance.rows.flatMap((row) => [...row.visits.keys()]));
  const results = [...stepIds].flatMap((stepId) => instance.resultAt(stepId, seq) ?? []);
  return { id: instance.id, ladderId, version, knobs, maxLoops, results: byStep(results, seq) };
}

function openVisits(log, instance, seq) {
  const visits = allUpTo(log.visits, seq).filter((visit) => visit.instance === instance);
  const open = visits.findLast((visit) => !visit.group && !ifHappened(visit.end, seq));
  if (!open) return [];
  const children = visits.filter((visit) => visit.group === open);
  return children.length ? children : [open];
}

function callSummary(log, node, seq) {
  const attempts = allUpTo(node.attempts, seq);
  const ends = attempts.flatMap((attempt) => ifHappened(attempt.end, seq) ?? []);
  const [first] = attempts;
  return {
    seq: first.seq,
    ladderId: node.visit.instance.setup.at(first.seq).ladderId,
    turns: attempts.at(-1).turn,
    attempts: attempts.length,
    retried: node.retriedBy(seq),
    reply: ends.at(-1)?.type === "node_complete" ? node.replyAt(seq) : null,
    inherited: log.inherits(first.seq),
    tokens: ends.reduce((sum, { data }) => sum + data.usage.total_tokens, 0),
  };
}

function summary(log, seq) {
  const instance = log.current.at(seq);
  const setup = instance.setup.at(seq);
  const stack = [instance];
  while (stack[0].parent) stack.unshift(stack[0].parent);
  const files = log.filesAt(seq).filter((file) => declares(setup, file));
  const instruction = (step) => log.editedInstruction(setup.ladderId, step.id, seq)?.text ?? step.systemPrompt ?? null;
  const pause = log.pause.at(seq);
  const spend = new Spend(log, log.attempts, seq);
  const called = [...new Set(allUpTo(log.attempts, seq).map((attempt) => attempt.node))];
  return {
    stack: stack.map((each) => instanceSummary(each, seq)),
    open: byStep(openVisits(log, instance, seq), seq),
    files: Object.fromEntries(
      files.map(({ slate, folder, file, state }) => [
        `${slate}/${folder}/${file}`,
        [state.at(seq).content, state.at(seq).metatags],
      ]),
    ),
    instructions: Object.fromEntries(setup.ladder.steps.map((step) => [step.id, instruction(step)])),
    ceilings: log.ceilings.at(seq),
    pause: pause && [pause.stepId, pause.reason, Boolean(pause.within && !ifHappened(pause.within.end, seq))],
    status: ifHappened(log.top.end, seq)?.data.status ?? null,
    warnings: countUpTo(log.warnings, seq),
    failedCalls: countUpTo(log.failedCalls, seq),
    workingMs: log.workingTime(log.elapsedAt(seq)),
    toolCalls: countUpTo(log.toolCalls, seq),
    requests: log
      .openRequestsAt(seq)
      .map(({ data }) => data.requestId)
      .sort(),
    hops: countUpTo(log.hops, seq),
    calls: spend.calls + spend.inherited,
    spend: [
      Math.round(spend.usd * 1e6),
      spend.promptTokens + spend.completionTokens,
      spend.unpriced > 0,
      spend.estimated,
    ],
    latestCalls: called.slice(-3).map((node) => callSummary(log, node, seq)),
  };
}

/** The event as the first release would have stored it, where it could have. */
function withoutLaterKeys(event) {
  const { turn, format, ...data } = event.data;
  if (event.type === "node_complete") delete data.ending;
  return turn > 1 ? event : { ...event, data };
}

function check(log, seq, expected) {
  const actual = summary(log, seq);
  for (const key of Object.keys(expected)) {
    const at = `${seq} of ${log.lastSeq}: ${log.events[seq - 1].type}`;
    assert.deepEqual({ at, [key]: actual[key] }, { at, [key]: expected[key] });
  }
}

for (const [index, line] of readFileSync(process.env.FOLD_CASES, "utf8").split("\n").entries()) {
  test(`log ${index}`, () => {
    const { events, expected } = JSON.parse(line);
    const log = new RunLog();
    for (const event of events) {
      log.add(index % 2 ? withoutLaterKeys(event) : event);
      check(log, event.seq, expected[event.seq - 1]);
    }
    // Scrubbing back shows a fork's inherited calls as inherited, which Python knows only from the fork on.
    for (let seq = log.forked?.seq ?? 1; seq <= log.lastSeq; seq++) check(log, seq, expected[seq - 1]);
  });
}

test("an unknown event is listed and changes nothing", () => {
  const [line] = readFileSync(process.env.FOLD_CASES, "utf8").split("\n", 1);
  const { events, expected } = JSON.parse(line);
  const log = new RunLog();
  log.add(events[0]);
  log.add({ ...events[0], seq: 2, type: "added_later", data: {} });
  check(log, 2, expected[0]);
});
