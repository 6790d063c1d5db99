import openai
import pytest

HELLO = [{"role": "user", "content": "hello"}]
ECHO = """
name: Echo
exit: z
knobs: { tone: { type: generic, input: numerical, min: 0, max: 9 } }
steps:
  - id: z
    fields:
      - { name: Last, type: text, from: input.context }
      - { name: All, type: text, from: input.conversation }
      - { name: City, type: text, from: input.city }
      - { name: Tone, type: knobInfo, from: tone }
"""
IMAGE = {"type": "image_url", "image_url": {"url": "data:,"}}
TOOL = {"type": "function", "function": {"name": "now"}}


@pytest.fixture(scope="module")
def echo(studio):
    return studio.user("alice").save(ECHO, "echo")


def options_of(alice, run):
    return alice.events(run, "pipeline_start")[0]["data"]["options"]


def test_messages_and_extra_keys_reach_the_prompt(provider, ask):
    parts = [{"type": "text", "text": "two"}, {"type": "text", "text": "parts"}]
    turns = [("system", "Be kind."), ("user", "hi"), ("assistant", None), ("user", parts)]
    messages = [{"role": role, "content": content} for role, content in turns]
    extra = {"inputs": {"city": "Oslo"}, "knobs": {"tone": 3}}
    ask(ECHO, messages=messages, max_completion_tokens=77, temperature=0.25, extra_body=extra)
    conversation = "System: Be kind.\nUser: hi\nAssistant: \nUser: two\nparts"
    assert provider.prompts == [f"Last: two\nparts\n\nAll: {conversation}\n\nCity: Oslo\n\nTone: 3"]
    assert provider.bodies[0].items() >= {"max_tokens": 77, "temperature": 0.25}.items()


def test_harmless_keys_and_nulls_are_ignored(ask):
    harmless = {"n": 1, "top_p": 0.5, "seed": 1, "tools": [], "stop": None, "response_format": {"type": "text"}}
    assert ask(ECHO, max_tokens=None, extra_body={"knobs": None, "new": 1}, **harmless).choices[0].message.content


@pytest.mark.parametrize(
    "offer",
    [
        {"tools": [TOOL]},
        {"tools": [TOOL], "tool_choice": "auto"},
        {"tools": [TOOL], "tool_choice": "none"},
        {"tools": [TOOL], "tool_choice": {"type": "allowed_tools", "allowed_tools": {"mode": "auto", "tools": [TOOL]}}},
        {"functions": [{"name": "now"}], "function_call": "auto"},
    ],
)
def test_tools_that_are_only_offered_are_ignored(provider, ask, offer):
    assert ask(ECHO, **offer).choices[0].finish_reason == "stop"
    assert not provider.bodies[0].keys() & offer.keys()


def test_nothing_in_an_earlier_turn_blocks_the_conversation(provider, ask):
    messages = [
        {"role": "user", "content": [{"type": "text", "text": "Look"}, IMAGE]},
        {"role": "assistant", "content": [{"type": "refusal", "refusal": "No."}]},
        {"role": "assistant", "content": None, "refusal": "Never."},
        {"role": "assistant", "content": [{"type": "tool_use"}], "tool_calls": [TOOL | {"id": "1"}]},
        {"role": "tool", "tool_call_id": "1", "content": "noon"},
        *HELLO,
    ]
    ask(ECHO, messages=messages)
    conversation = "User: Look\n[image]\nAssistant: No.\nAssistant: Never.\nAssistant: \nTool: noon\nUser: hello"
    assert provider.prompts[0].startswith(f"Last: hello\n\nAll: {conversation}\n")


@pytest.mark.parametrize("spelling", ["dryRun", "dry_run"])
def test_a_dry_run_calls_no_provider(provider, ask, spelling):
    assert ask(ECHO, extra_body={spelling: True}).choices[0].message.content == "[dry run: z, node 1]"
    assert provider.prompts == []


@pytest.mark.parametrize("address", ["alice/echo", "@alice/echo@v1", "local/echo"])
def test_under_a_ladders_address_model_is_the_underlying_one(alice, provider, client, echo, address):
    client = client.with_options(base_url=f"{alice.url}/v1/{address}")
    whole = client.chat.completions.create(model="scripted-large", messages=HELLO)
    assert (whole.model, provider.bodies[0]["model"], whole.usage.cost_usd) == (
        "scripted-large",
        "scripted-large",
        None,
    )
    assert "custom:scripted" in [model.id for model in client.models.list()]


@pytest.mark.parametrize(
    ("given", "scope"),
    [
        ({}, None),
        ({"user": "u"}, "u"),
        ({"user": "u", "safety_identifier": "s"}, "s"),
        ({"user": "u", "slateScope": "team"}, "team"),
    ],
)
def test_an_applications_users_get_their_own_slates(alice, ask, given, scope):
    assert options_of(alice, ask(ECHO, extra_body=given).id)["slateScope"] == scope


@pytest.mark.parametrize(
    ("change", "param"),
    [
        ({"messages": None}, "messages"),
        ({"messages": [{"role": "system", "content": "x"}]}, "messages"),
        ({"messages": [{"role": "robot", "content": "x"}]}, "messages[0].role"),
        ({"messages": [{"role": "user", "content": 5}]}, "messages[0].content"),
        ({"messages": [{"role": "user", "content": [IMAGE]}]}, "messages[0].content[0]"),
        ({"model": None}, "model"),
        ({"n": 2}, "n"),
        ({"messages": [{"role": "user", "content": [{"type": "text"}]}]}, "messages[0].content[0]"),
        ({"tools": [TOOL], "tool_choice": "required"}, "tool_choice"),
        ({"tools": [TOOL], "tool_choice": TOOL}, "tool_choice"),
        ({"tools": [TOOL], "tool_choice": {"allowed_tools": {"mode": "required"}}}, "tool_choice"),
        ({"functions": [{"name": "now"}], "function_call": {"name": "now"}}, "function_call"),
        ({"response_format": {"type": "json_object"}}, "response_format"),
        ({"stream": "yes"}, "stream"),
        ({"max_tokens": 0}, "max_tokens"),
        ({"temperature": 3}, "temperature"),
        ({"budget": {"maxSpnd": 1}}, "budget.maxSpnd"),
        ({"breakpoints": [{"stepId": "z"}]}, "breakpoints"),
        ({"pauseAboveUsd": 0}, "pauseAboveUsd"),
    ],
)
def test_a_bad_request_names_the_field(alice, echo, change, param):
    response = alice.post("/v1/chat/completions", json={"model": echo, "messages": HELLO} | change)
    error = response.json()["error"]
    assert (response.status_code, error["type"], error["param"]) == (400, "invalid_request_error", param)
    assert f'"{param}"' in error["message"]


@pytest.mark.parametrize(
    ("method", "path", "body", "status"),
    [
        ("POST", "/v1/chat/completions", b"{", 400),
        ("POST", "/v1/chat/completions", b"[]", 400),
        ("POST", "/v1/chat/completions", b'{"model": "\\u0000"}', 400),
        ("GET", "/v1/chat/completions", b"", 405),
        ("DELETE", "/v1/models/local/echo", b"", 405),
        ("POST", "/v1/embeddings", b"{}", 404),
        ("GET", "/v1", b"", 404),
        ("GET", "/v1/models/gpt-4o", b"", 404),
    ],
)
def test_every_refusal_has_openais_shape(alice, method, path, body, status):
    response = alice.request(method, path, content=body)
    assert (response.status_code, response.headers["x-should-retry"]) == (status, "false")
    assert response.json()["error"].keys() == {"message", "type", "param", "code"}


def test_input_is_limited_to_2_mb(ask):
    with pytest.raises(openai.APIStatusError, match="2 MB") as raised:
        ask(ECHO, messages=[{"role": "user", "content": "x" * 2**20}] * 3)
    assert raised.value.status_code == 413


def test_a_wrong_key_is_refused(client, echo):
    unauthorized = client.with_options(api_key="wrong")
    with pytest.raises(openai.AuthenticationError):
        unauthorized.chat.completions.create(model=echo, messages=HELLO)
    with pytest.raises(openai.AuthenticationError):
        unauthorized.models.list()


def test_the_models_are_the_ladders_that_one_may_run(studio, client, echo):
    bob = studio.user("bob")
    shared, private = bob.save(ECHO, shared=True), bob.save(ECHO)
    assert {model.id for model in client.models.list()} & {echo, shared, private} == {echo, shared}
    assert client.models.retrieve(shared).owned_by == "bob"
    assert client.chat.completions.create(model=shared, messages=HELLO).choices
    for missing in (private, "gpt-4o"):
        with pytest.raises(openai.NotFoundError) as raised:
            client.chat.completions.create(model=missing, messages=HELLO)
        assert raised.value.code == "model_not_found"
