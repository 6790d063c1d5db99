"""Servers that say no, and what the user is told."""

import logging
import socket
import traceback
from datetime import UTC, datetime, timedelta
from email.utils import format_datetime

import pytest

from runtime.providers import PRESETS
from tests.support.provider import Answer, chunk, event


def refusal(status, message, headers=None, **fields):
    return Answer(status, {"error": {"message": message, **fields}}, headers or {})


NO_MAX_TOKENS = refusal(400, "Unsupported parameter: 'max_tokens'. Use 'max_completion_tokens' instead.")
NO_TEMPERATURE = refusal(400, "Only the default (1) value is supported.", param="temperature")


def extra_forbidden(name):
    return Answer(422, {"object": "error", "message": {"detail": [{"type": "extra_forbidden", "loc": ["body", name]}]}})


@pytest.mark.parametrize(
    ("reply", "retryable", "words"),
    [
        (401, False, "API key"),
        (402, False, "credit"),
        (403, False, "denied access"),
        (404, False, 'did not find "m"'),
        (400, False, "Scripted 400"),
        (refusal(400, "This model's maximum context length is 8192 tokens"), False, "Shorten the prompt"),
        (refusal(429, "You exceeded your quota", code="insufficient_quota"), False, "out of credit"),
        (Answer(301, b"", {"location": "/elsewhere"}), False, "redirects"),
        (Answer(400, [{"error": {"code": 400, "message": "In a list"}}]), False, '"In a list"'),
        (Answer(200, {"error": "Unexpected endpoint"}), False, "/v1"),
        (Answer(200, b"<html>Welcome</html>", {"content-type": "text/html"}), False, "OpenAI-compatible"),
        (Answer(200, {"hello": "world"}), False, "OpenAI-compatible"),
        (408, True, "408"),
        (429, True, "limiting"),
        (500, True, "Scripted 500"),
        (Answer(502, b"upstream is down", {"content-type": "text/plain"}), True, "upstream is down"),
        (Answer(200, {"error": {"message": "busy", "code": 503}}), True, "busy"),
        (chunk("a") + event({"error": {"message": "overloaded", "code": 502}}), True, "overloaded"),
        (event({"error": {"message": "no code"}}), True, "no code"),
        (b'event: error\ndata: {"message": "named event"}\n\n', True, "named event"),
        (chunk("a", "error"), True, "reported an error"),
        (event({"error": {"message": "no", "code": 403}}), False, "denied access"),
        (event({"error": {"message": "no", "code": "insufficient_quota"}}), False, "credit"),
    ],
)
async def test_a_failure_names_its_cause(fail, provider, reply, retryable, words):
    error = await fail(reply)
    assert words in str(error)
    assert (error.retryable, len(provider.prompts)) == (retryable, 1)


async def test_an_unreachable_server(fail, connect):
    with socket.socket() as unused:
        unused.bind(("127.0.0.1", 0))
        url = f"http://127.0.0.1:{unused.getsockname()[1]}/v1"
        error = await fail("never", client=connect(url=url))
    assert f"cannot be reached at {url}" in str(error)
    assert error.retryable


@pytest.mark.parametrize(
    ("headers", "seconds"),
    [
        ({"retry-after": "7"}, 7),
        ({"retry-after": "7", "retry-after-ms": "250"}, 0.25),
        ({"retry-after": "86400"}, 60),
        ({"retry-after": format_datetime(datetime.now(UTC) + timedelta(days=1), usegmt=True)}, 60),
        ({"retry-after": "Thu, 01 Jan 2015 00:00:00 GMT"}, 0),
        ({"retry-after": "soon"}, None),
        ({}, None),
    ],
)
async def test_retry_after(fail, headers, seconds):
    assert (await fail(refusal(503, "Slow down", headers))).retry_after == seconds


@pytest.mark.parametrize(
    ("preset", "parameters"),
    [
        ("custom", {"max_tokens", "stream_options"}),
        ("openai", {"max_completion_tokens", "stream_options"}),
        ("mistral", {"max_tokens"}),
    ],
)
async def test_the_preset_chooses_the_parameters(ask, connect, provider, preset, parameters):
    await ask("ok", client=connect(preset=PRESETS[preset]))
    assert set(provider.bodies[0]) == {"model", "messages", "stream"} | parameters


@pytest.mark.parametrize(
    ("preset", "refusals", "sent"),
    [
        ("custom", [NO_MAX_TOKENS], {"max_completion_tokens", "stream_options", "temperature"}),
        ("custom", [NO_TEMPERATURE], {"max_tokens", "stream_options"}),
        ("custom", [extra_forbidden("stream_options")], {"max_tokens", "temperature"}),
        ("openai", [extra_forbidden("max_completion_tokens")], {"max_tokens", "stream_options", "temperature"}),
        ("custom", [NO_MAX_TOKENS, NO_TEMPERATURE], {"max_completion_tokens", "stream_options"}),
    ],
)
async def test_a_refused_parameter_is_replaced_and_remembered(ask, connect, provider, preset, refusals, sent):
    client = connect(preset=PRESETS[preset])
    assert (await ask(*refusals, "ok", client=client, temperature=0)).output == "ok"
    accepted = provider.bodies[-1]
    assert set(accepted) == {"model", "messages", "stream"} | sent

    await ask("ok", client=client, temperature=0)
    assert provider.bodies == [accepted]


async def test_what_one_model_refuses_is_still_sent_to_another(ask, connect, provider):
    client = connect()
    await ask(NO_TEMPERATURE, "ok", client=client, temperature=0.2)
    await ask("ok", client=client, model="other", temperature=0.2)
    assert provider.bodies[0]["temperature"] == 0.2


async def test_the_output_limit_is_never_dropped(fail, provider):
    await fail(NO_MAX_TOKENS, extra_forbidden("max_completion_tokens"))
    assert [body.get("max_tokens") or body["max_completion_tokens"] for body in provider.bodies] == [100, 100]


@pytest.mark.parametrize("message", ["max_tokens is too large: 100", "temperature must be between 0 and 1"])
async def test_a_value_out_of_range_is_for_the_user_to_mend(fail, provider, message):
    assert message in str(await fail(refusal(400, message), temperature=1.5))
    assert len(provider.bodies) == 1


@pytest.mark.parametrize("padding", [0, 395])
async def test_the_key_is_sent_and_never_repeated(fail, connect, provider, caplog, padding):
    caplog.set_level(logging.DEBUG)
    key = "sk-" + "secret"
    error = await fail(refusal(401, f"{'.' * padding}{key} is wrong"), client=connect(f" {key}\n"))
    assert provider.requests[0].headers["authorization"] == f"Bearer {key}"
    assert "sk-" not in "".join(traceback.format_exception(error)) + caplog.text


async def test_a_password_in_the_url_is_sent_and_never_repeated(fail, connect, provider, caplog):
    caplog.set_level(logging.DEBUG)
    error = await fail(Answer(200, b"?"), client=connect(url=provider.url.replace("//", "//me:hunter2@")))
    assert provider.requests[0].headers["authorization"].startswith("Basic ")
    assert "hunter2" not in str(error) + caplog.text


async def test_a_servers_words_are_short_and_storable(fail):
    message = str(await fail(refusal(500, "\0\ud800\n" + "x" * 5000)))
    assert len(message.encode()) < 600
    assert "\0" not in message
