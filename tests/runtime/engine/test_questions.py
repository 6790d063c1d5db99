"""Steps that ask a person."""

import pytest

from runtime.engine.starting import RefusedError
from runtime.ladder import read_ladder
from tests.support.engine import data, ending, finished, program, seq_of

REPLY = "fields: [{ name: Reply, type: ingest, from: { stepId: draft } }]"
AGAIN = "onReject: { jump: { stepId: draft } }"


def review(*keys, exit="review"):
    draft = "{ id: draft, fields: [{ name: Objection, type: ingest, from: { stepId: review }, fallback: none }], systemPrompt: DRAFT }"
    return f"exit: {exit}\nsteps: [{draft}, {{ id: review, type: ask, question: Send?, {', '.join([REPLY, *keys])} }}]"


async def answered(run, **answer):
    run.answer(run.state.requests[0].request_id, by="bob", **answer)
    return await finished(run)


@pytest.mark.parametrize(
    ("keys", "answer", "output", "dry"),
    [
        (["approve: Reply"], {}, "draft", "[dry run: draft, node 1]"),
        (["approve: Reply"], {"text": " {a}\n"}, " {a}\n", "[dry run: draft, node 1]"),
        (["choices: [yes, no]"], {"text": "no"}, "no", "yes"),
        ([], {"text": "Later"}, "Later", "[dry run: an answer to review]"),
    ],
)
async def test_the_output_is_the_answer(model, keys, answer, output, dry):
    run = await model.play(review(*keys))
    assert (run.state.pause.reason, run.state.requests[0].fields[0].text) == ("input", "draft")
    assert (ending(await answered(run, **answer)).output, run.state.spend.calls) == (output, 1)
    assert ending(await finished(run.replay())).output == output
    assert ending(await model.play(review(*keys), dryRun=True)).output == dry
    (fork := run.fork(seq_of(run, "review"))).resume()
    assert len((await fork.finish()).requests) == 1


@pytest.mark.parametrize(
    ("keys", "answer"),
    [
        (["choices: [a]"], {"text": "b"}),
        (["choices: [a]"], {}),
        ([], {"text": " "}),
        (["approve: Reply"], {"arguments": {}}),
    ],
)
async def test_an_answer_must_fit(model, keys, answer):
    with pytest.raises(RefusedError):
        await answered(await model.play(review(*keys)), **answer)


@pytest.mark.parametrize("exit", ["draft", "review"])
@pytest.mark.parametrize(
    ("keys", "status"),
    [([], "aborted"), (["if: { contains: No }"], "aborted"), (["onReject: continue"], "failed"), ([AGAIN], "failed")],
)
async def test_a_rejection_never_gives_an_answer(model, exit, keys, status):
    run = await model.play(review("approve: Reply", *keys, exit=exit), budget={"maxHops": 2}, pauseOnTrouble=True)
    await answered(run, reject=True, reason="No")
    assert (ending(run).status, ending(run).output) == (status, None)
    assert "No" not in [token["text"] for token in data(run, "token")]
    assert ending(await finished(run.replay())).status == status


@pytest.mark.parametrize("keys", [[], ["choices: [send]"]])
@pytest.mark.parametrize("action", ["onReject: continue", AGAIN])
async def test_a_question_with_nothing_to_approve_withholds_an_earlier_exit(model, keys, action):
    run = await answered(await model.play(review(*keys, action, exit="draft"), budget={"maxHops": 2}), reject=True)
    assert (ending(run).status, ending(run).output) == ("failed", None)


@pytest.mark.parametrize(
    ("keys", "answer", "output"),
    [([], {"text": "Fine"}, "draft"), (["approve: Reply"], {}, "draft"), (["approve: Reply"], {"text": "other"}, None)],
)
async def test_a_step_that_asks_again_can_accept_what_it_rejected(model, keys, answer, output):
    run = await model.play(review(*keys, "onReject: { jump: { stepId: review } }", exit="draft"))
    assert ending(await answered(await answered(run, reject=True), **answer)).output == output


async def test_a_run_that_is_aborted_while_it_waits_has_no_output(model):
    (run := await model.play(review("approve: Reply", exit="draft"))).abort()
    assert ending(await finished(run)).output is None
    assert ending(await finished(run.replay())).status == "aborted"


async def test_the_reason_reaches_the_next_draft(model):
    model.on("DRAFT", "first", "second")
    run = await answered(await model.play(review("approve: Reply", AGAIN)), reject=True, reason="Too long")
    assert (ending(await answered(run)).output, model.prompts[1].split("\n")[0]) == ("second", "Objection: Too long")
    assert [each["by"] for each in data(await finished(run.replay()), "request_answered")] == ["bob", "bob"]


async def test_a_gate_judges_the_answer(model):
    run = await answered(await model.play(review("choices: [go, stop]", "if: go")), text="stop")
    assert "no output passed its gate" in ending(run).error


async def test_a_replay_says_when_the_recorded_answer_does_not_serve(model):
    run = await answered(await model.play(review("approve: Reply")))
    other = await finished(run.replay(program(review("approve: Reply").replace("DRAFT", "OTHER")), live=True))
    assert [each["code"] for each in data(other, "error")] == ["answer_reused"]
    renamed = await finished(run.replay(program(review("approve: Reply").replace("review", "check")), live=True))
    assert "cannot ask a person" in ending(renamed).error


@pytest.mark.parametrize(
    ("keys", "says"),
    [
        ("type: ask", 'needs a "question"'),
        ("question: Q", 'add "type: ask"'),
        ("type: ask, question: Q, approve: Reply", "not one of its fields"),
        ("type: ask, question: Q, timeout: 5", "90s, 30m"),
        ("type: ask, question: Q, nodes: 2", "asks once"),
        ("type: ask, question: Q, systemPrompt: x", "an ask step calls no model"),
        ("type: ask, question: Q, onReject: { jump: { stepId: b } }", "not a step"),
    ],
)
def test_a_mistake_is_one_error(keys, says):
    [error] = read_ladder(f"name: T\nexit: a\nsteps: [{{ id: a, {keys} }}]").errors
    assert says in error.message
