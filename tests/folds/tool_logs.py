"""Logs of runs that call tools, with every kind of request and answer."""

import json

from runtime import events as ev
from runtime.engine.debugger import pausing
from runtime.engine.state.fold import fold
from runtime.engine.state.log import Log
from runtime.run import Run
from tests.support.engine import FakeProvider, FakeShop, calling, finished, seq_of

LADDER = """
exit: end
$NOTES
steps:
  - { id: agent, nodes: 2, fields: [ $N ], tools: [shop.*], systemPrompt: AGENT }
  - id: clerk
    systemPrompt: CLERK
    files: { as: File, maxRounds: 4, requestMatch: { type: object } }
    slateEdit: { as: Edited, to: { slate: M, folder: f } }
  - { id: end, type: tool, tool: shop.look, fields: [{ name: order, type: ingest, from: { stepId: clerk } }] }
"""
CLERK = [
    {"write": {"path": "a.txt", "content": "one"}},
    {"write": {"path": "a.txt", "content": " 🖐", "append": True}},
    {"edit": {"file": "a.md", "op": "lineInsert", "start": 1, "content": "noted"}},
]


def provider(random):
    def agent(prompt):
        if "[tool]" in prompt:
            return "done"
        orders = random.sample(["A", "B", "bad", "lost"], 3)
        return calling(*zip(["shop__look", "shop__pay", "shop__pay"], ({"order": o} for o in orders), strict=True))

    def clerk(prompt):
        turn = prompt.count("Your call")
        return json.dumps(CLERK[turn]) if turn < len(CLERK) else "A"

    model = FakeProvider()
    model.on("AGENT", agent)
    model.on("CLERK", clerk)
    return model


async def answer_all(run, random):
    while requests := (await finished(run)).state.requests:
        request = random.choice(requests)
        approvals = [{"run_again": True}] if request.reason == "outcome_unknown" else [{}, {}, {}]
        if request.tool == "shop.pay" and request.reason != "outcome_unknown":
            approvals.append({"arguments": {"order": "changed"}})
        run.answer(request.request_id, by="ann", **random.choice([*approvals, {"text": "A"}, {"reject": True}]))
    return run


async def tool_logs(random):
    """A run, a fork, a replay, and a copy that was imported while it waited."""
    model, shop = provider(random), FakeShop()
    breakpoints = random.choice([[], [{"stepId": "agent", "tools": True}]])
    run = await model.play(LADDER, tools=shop, breakpoints=breakpoints)

    waiting = list(run.log)
    log = Log(fold(waiting))
    log.emit(ev.ApprovalsWithdrawn())
    pausing.pause(log, "recovered")
    imported = Run([*waiting, *log.take()], model.catalog, tools=shop)
    imported.resume()

    await answer_all(run, random)
    fork = run.fork(seq_of(run, "agent"))
    fork.resume()
    runs = [run, await answer_all(fork, random), await answer_all(imported, random), await finished(run.replay())]
    return [each.log for each in runs]
