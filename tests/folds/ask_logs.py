"""Logs of runs that ask a person, with every kind of answer."""

from runtime import events as ev
from runtime.engine.debugger import answers, pausing
from runtime.engine.state.fold import fold
from runtime.engine.state.log import Log
from runtime.run import Run
from tests.support.engine import FakeProvider, finished, seq_of

LADDER = """
exit: note
steps:
  - { id: draft, systemPrompt: DRAFT }
  - id: review
    type: ask
    question: Send it?
    fields: [{ name: Reply, type: ingest, from: { stepId: draft } }]
    approve: Reply
    onReject: { jump: { stepId: draft } }
  - id: both
    type: group
    steps:
      - { id: tone, type: ask, question: Which tone?, choices: [warm, dry], onReject: continue }
      - { id: beside, systemPrompt: BESIDE }
      - { id: why, type: ask, question: Why?, onReject: continue }
  - { id: note, type: ask, question: Anything else? }
"""


async def answer_all(run, random):
    while requests := (await finished(run)).state.requests:
        request = random.choice(requests)
        given = [{"text": "warm"}, {"reject": True, "reason": "Too long"}, *[{}] * bool(request.approve)]
        run.answer(request.request_id, by="ann", **random.choice(given))
    return run


async def ask_logs(random):
    """A run, a fork, a replay, and copies that timed out, were imported and were aborted while they waited."""
    model = FakeProvider()
    run = await model.play(LADDER)
    waiting = list(run.log)

    log = Log(fold(waiting))
    answers.time_out(log, "request_1")
    timed_out = Run([*waiting, *log.take()], model.catalog)

    log = Log(fold(waiting))
    log.emit(ev.ApprovalsWithdrawn())
    pausing.pause(log, "recovered")
    (imported := Run([*waiting, *log.take()], model.catalog)).resume()

    (aborted := Run(waiting, model.catalog)).abort()

    await answer_all(run, random)
    (fork := run.fork(seq_of(run, "review"))).resume()
    return [(await answer_all(each, random)).log for each in (run, fork, run.replay(), timed_out, imported, aborted)]
