"""Model settings, the chat format and declared inputs."""

import pytest

from runtime.engine.starting import RefusedError
from runtime.events import Message, RunOptions
from runtime.providers import Catalog
from runtime.run import Run
from tests.support.engine import FakeProvider, data, ending, finished, program, seq_of

LAYERED = """
    exit: d
    defaults: { model: base, temperature: 0.1, maxTokens: 1, params: { seed: 1, top_p: 0.1 } }
    steps:
      - { id: a, systemPrompt: A }
      - id: g
        type: group
        model: group
        params: { seed: 2 }
        steps:
          - { id: b, systemPrompt: B }
          - { id: c, systemPrompt: C, model: step, temperature: 0, reasoningEffort: low }
      - { id: d, systemPrompt: D }
"""
HANDING_OFF = "exit: a\nsteps: [{ id: a, systemPrompt: A, then: { jump: { ladderId: local/other } } }]"


def sent(model, name):
    return [getattr(call, name) for call in model.calls]


async def test_each_setting_comes_from_the_nearest_place(model):
    await model.play(LAYERED)
    assert (sent(model, "model"), sent(model, "temperature")) == (["base", "group", "step", "base"], [0.1, 0.1, 0, 0.1])
    assert (model.calls[2].params, model.calls[2].reasoning_effort) == ({"seed": 2, "top_p": 0.1}, "low")

    model.calls.clear()
    overrides = {"g": {"model": "mine", "maxTokens": 3}, "c": {"maxTokens": 4, "params": {"top_p": 1}}}
    await model.play(LAYERED, model="wide", maxTokens=2, overrides=overrides)
    assert (sent(model, "model"), sent(model, "max_tokens")) == (["wide", "mine", "mine", "wide"], [2, 3, 4, 2])
    assert model.calls[2].params == {"seed": 2, "top_p": 1}


async def test_a_ladder_that_is_handed_off_to_has_its_own_defaults(model):
    await model.play(f"defaults: {{ model: first }}\n{HANDING_OFF}", others={"local/other": LAYERED})
    assert sent(model, "model")[:2] == ["first", "base"]


async def test_a_ladder_may_name_another_provider_and_need_no_default_model(model):
    other = FakeProvider()
    other.name = "other"
    source = (
        "exit: b\nsteps: [{ id: a, model: 'other:x', systemPrompt: A }, { id: b, model: 'llama:8b', systemPrompt: B }]"
    )
    await Run.start(program(source), "", Catalog([model, other])).finish()
    assert (sent(other, "model"), sent(model, "model")) == (["x"], ["llama:8b"])


@pytest.mark.parametrize(
    ("top", "options", "words"),
    [
        ("allowedTargets: { strategy: constrained, models: [base, group] }", {}, "may not run on fake:step"),
        ("", {"overrides": {"a": {"params": {"models": ["dear"]}}}}, '"models" is not allowed'),
        ("", {"overrides": {"a": {"params": {"n": 9}}}}, '"n" is not allowed'),
    ],
)
def test_a_model_or_parameter_that_is_not_allowed_is_refused_at_the_start(model, top, options, words):
    model.allowed_params = ["n"]  # No operator can allow one that the studio sets.
    with pytest.raises(RefusedError, match=words):
        model.start(f"\n    {top}{LAYERED}", **options)


async def test_a_live_replay_calls_again_only_where_a_setting_changed(model):
    run = await model.play(LAYERED)
    changed = program(LAYERED.replace("reasoningEffort: low", "reasoningEffort: high"))
    assert ending(await finished(run.replay(changed))).status == "completed"
    await finished(run.replay(changed, live=True))
    assert sent(model, "reasoning_effort")[4:] == ["high"]


async def test_a_forks_model_replaces_the_defaults_but_not_a_steps_own(model):
    run = await model.play(LAYERED)
    fork = run.fork(seq_of(run, "g"), model="other")
    fork.resume()
    await fork.finish()
    assert sent(model, "model")[4:] == ["group", "step", "other"]


@pytest.mark.parametrize(
    ("keys", "messages"),
    [
        ("messageFormat: chat, fields: [ $N ]", "system:A user:N: 1"),
        ("messageFormat: chat", "user:A"),
        (
            "examples: [{ user: U, assistant: V }], history: true, fields: [ $N ]",
            "system:A user:U assistant:V user:one assistant:two user:N: 1",
        ),
        ("history: true", "user:one assistant:two user:A"),
    ],
)
async def test_the_chat_format_gives_each_message_its_role(model, keys, messages):
    history = [Message(content="one"), Message(role="assistant", content="two")]
    ladder = program(f"exit: a\nsteps: [{{ id: a, systemPrompt: A, {keys} }}]")
    run = await finished(Run.start(ladder, "three", model.catalog, history=history, options=RunOptions()))
    assert " ".join(f"{message.role}:{message.content}" for message in model.calls[0].messages) == messages
    [start] = data(run, "node_start")
    assert all(
        start["messages"][span["message"]]["content"][span["start"] : span["end"]] == "1" for span in start["fields"]
    )
    assert ending(await finished(run.replay())).status == "completed"


DECLARING = """
    exit: a
    inputs: { order: { type: object }, tier: { enum: [free, pro], default: free } }
    steps: [{ id: a, fields: [{ name: T, type: text, from: input.tier }, { name: S, type: text, from: input.order, path: total }] }]
"""


@pytest.mark.parametrize(
    ("inputs", "words"),
    [
        ({}, '"order" is required'),
        ({"order": "text"}, '"order" is not valid'),
        ({"order": {}, "teir": "pro"}, 'no input "teir". Did you mean "tier"'),
    ],
)
def test_bad_inputs_are_refused(model, inputs, words):
    with pytest.raises(RefusedError, match=words):
        model.start(DECLARING, inputs=inputs)


async def test_a_handoff_applies_defaults_ignores_other_inputs_and_fails_on_a_missing_one(model):
    others = {"local/other": DECLARING}
    await model.play(HANDING_OFF, others=others, inputs={"order": {"total": 12.5}, "extra": 1})
    assert model.prompts[-1] == "T: free\n\nS: 12.5"
    assert '"order" is required' in ending(await model.play(HANDING_OFF, others=others)).error
