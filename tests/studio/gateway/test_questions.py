import uuid

import openai
import pytest

from tests.support.studio import until

REVIEWED = """
name: Reviewed
exit: EXIT
executionBudget: { maxHops: 4 }
steps:
  - { id: draft, systemPrompt: DRAFT }
  - id: review
    type: ask
    question: Send it?
    fields: [{ name: Reply, type: ingest, from: { stepId: draft } }]
    approve: Reply
    onReject: ACTION
"""


def reviewed(exit="review", action="abort"):
    return REVIEWED.replace("EXIT", exit).replace("ACTION", action)


def answer(user, run, number, **answer):
    until(lambda: user.get("/api/inbox", params={"runId": run}).json()["requests"])
    user.act(run, "answer", requestId=f"request_{number}", **answer)


def test_a_whole_response_is_refused_even_behind_a_handoff(alice, ask, provider):
    target = alice.save(reviewed())
    router = f"{{ name: R, exit: a, steps: [{{ id: a, then: {{ jump: {{ ladderId: '{target}' }} }} }}] }}"
    for source in (reviewed(), router):
        with pytest.raises(openai.BadRequestError, match="asks a person"):
            ask(source)
    assert provider.requests == []


def test_a_stream_gets_only_the_approved_text(alice, ask, provider):
    provider.on("DRAFT", "rude", "kind")
    with ask(reviewed(action="{ jump: { stepId: draft } }"), stream=True) as stream:
        run = stream.response.headers["x-run-id"]
        answer(alice, run, 1, reject=True, reason="Be kind.")
        answer(alice, run, 2, text="kinder")
        chunks = list(stream)
    assert "".join(chunk.choices[0].delta.content or "" for chunk in chunks if chunk.choices) == "kinder"
    assert "rude" not in repr(chunks)
    activities = alice.read(run, "/trace")["activities"]
    assert [each["kind"] for each in activities] == ["llm", "code"] * 2


@pytest.mark.parametrize(
    ("exit", "action", "rejections"),
    [("review", "abort", 1), ("draft", "continue", 1), ("draft", "{ jump: { stepId: draft } }", 2)],
)
def test_a_rejected_text_never_reaches_the_caller(alice, ask, provider, exit, action, rejections):
    provider.on("DRAFT", "rude")
    chunks = []
    with ask(reviewed(exit, action), stream=True) as stream:
        for number in range(1, rejections + 1):
            answer(alice, stream.response.headers["x-run-id"], number, reject=True)
        with pytest.raises(openai.APIError) as raised:
            chunks.extend(stream)
    assert "rude" not in repr([chunks, raised.value.body])


def test_a_timeout_gives_the_caller_no_text(ask, provider):
    provider.on("DRAFT", "rude")
    chunks, source = [], reviewed("draft") + "    timeout: 0.1s"
    with ask(source, stream=True) as stream, pytest.raises(openai.APIError, match="no answer in time"):
        chunks.extend(stream)
    assert "rude" not in repr(chunks)


def test_a_retry_gets_its_answer_whole_even_if_the_ladder_is_gone(alice, client, provider):
    ladder, key = alice.save(reviewed()), {"Idempotency-Key": str(uuid.uuid4())}
    request = {"model": ladder, "messages": [{"role": "user", "content": "hello"}], "extra_headers": key}
    with client.chat.completions.create(**request, stream=True) as stream:
        run = stream.response.headers["x-run-id"]
    answer(alice, run, 1, text="kind")
    alice.delete(f"/api/ladders/{ladder.rpartition('/')[2]}").raise_for_status()
    assert client.chat.completions.create(**request).choices[0].message.content == "kind"


@pytest.mark.parametrize("asks", [True, False])
def test_an_exit_before_a_handoff_sends_its_tokens_unless_a_person_may_reject_them(alice, ask, provider, asks):
    provider.on("FIRST", "tentative")
    target = alice.save(reviewed() if asks else "{ name: Plain, exit: b, steps: [{ id: b, systemPrompt: B }] }")
    step = f"{{ id: a, systemPrompt: FIRST, then: {{ jump: {{ ladderId: '{target}' }} }} }}"
    with ask(f"{{ name: R, exit: a, steps: [{step}] }}", stream=True) as stream:
        if asks:
            answer(alice, stream.response.headers["x-run-id"], 1)
        chunks = list(stream)
    assert ("tentative" in repr(chunks)) is not asks
