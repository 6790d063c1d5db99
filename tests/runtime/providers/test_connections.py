import asyncio
import socket
import struct

import pytest

from runtime.engine.memory import FixedHost, MemoryJournal, MemoryLibrary
from runtime.engine.ports import Controls
from runtime.engine.wiring import runner_for
from runtime.providers import Call, Catalog, OpenAICompatible, ProviderError, connections
from runtime.run import Run
from tests.support.engine import program
from tests.support.listener import Heard
from tests.support.provider import MODELS, Answer, chunk, ending


def start(client, prompt, heard=None):
    return asyncio.create_task(client.complete(Call("m", prompt, 100), heard or Heard()))


async def test_calls_in_a_row_share_a_connection(connect, provider):
    client = connect()
    for _ in range(3):
        await start(client, "Hello")
    assert len({request.client_port for request in provider.requests}) == 1


async def test_an_idle_connection_closes_by_itself(connect, monkeypatch):
    hung_up = asyncio.Event()

    async def serve(reader, writer):
        await reader.readuntil(b"\r\n\r\n")
        writer.write(b"HTTP/1.1 200 OK\r\ncontent-length: 2\r\n\r\n[]")
        await reader.read()
        writer.close()
        hung_up.set()

    monkeypatch.setattr(connections, "KEEP_ALIVE", 0.01)
    async with await asyncio.start_server(serve, "127.0.0.1") as server:
        assert await connect(url=f"http://127.0.0.1:{server.sockets[0].getsockname()[1]}").list_models() == []
        await asyncio.wait_for(hung_up.wait(), 10)


async def test_more_calls_stream_at_once_than_one_httpx_pool_allows(connect, provider):
    client, hold = connect(), provider.hold()
    provider.on("", [hold, "ok"])
    calls = [start(client, "Hello") for _ in range(120)]
    await asyncio.to_thread(hold.wait_until_reached, 120)
    hold.release()
    assert {reply.finish_reason for reply in await asyncio.gather(*calls)} == {"stop"}


async def test_calls_past_the_limit_wait_their_turn_in_order(connect, provider):
    client, hold, last = connect(calls_at_once=1), provider.hold(), Heard()
    provider.on("1", [hold, "ok"])
    calls = [start(client, "1"), start(client, "2"), start(client, "3"), start(client, "4", last)]
    await asyncio.to_thread(hold.wait_until_reached)
    assert (provider.prompts, last.messages) == (["1"], ["Waiting for a free slot on test, which takes 1 at once"])
    hold.release()
    await asyncio.gather(*calls)
    assert provider.prompts == ["1", "2", "3", "4"]


async def test_a_cancelled_call_gives_up_its_turn_and_its_connection(connect, provider):
    client, heard = connect(calls_at_once=1), Heard()
    provider.on("Stall", ["so far", provider.hold()])
    call = start(client, "Stall", heard)
    await heard.began.wait()
    call.cancel()
    await start(client, "Next")
    assert call.cancelled()
    assert len({request.client_port for request in provider.requests}) == 2


@pytest.mark.parametrize(
    ("limit", "words", "retryable"),
    [("idle_timeout", "sent nothing for 0.05 s", True), ("deadline", "did not finish within 0.05 s", False)],
)
async def test_a_stalled_stream_times_out(fail, connect, provider, limit, words, retryable):
    error = await fail(lambda prompt: ["so far", provider.hold()], client=connect(**{limit: 0.05}))
    assert words in str(error)
    assert error.retryable is retryable


async def test_a_server_that_lingers_after_done_does_not_hold_up_the_call(ask, provider):
    assert (await ask(lambda prompt: [chunk("ok") + ending(), provider.hold(), chunk(" late")])).output == "ok"


@pytest.mark.parametrize(
    ("typed", "path"),
    [
        (" {url}/ ", "/v1/chat/completions"),
        ("{url}/chat/completions", "/v1/chat/completions"),
        ("{url}?api-version=1", "/v1/chat/completions?api-version=1"),
    ],
)
async def test_base_urls_as_people_type_them(ask, connect, provider, typed, path):
    await ask("ok", client=connect(url=typed.format(url=provider.url)))
    assert provider.requests[0].path == path
    assert "authorization" not in provider.requests[0].headers


@pytest.mark.parametrize("url", ["localhost:11434", "ftp://host", "http://", "http://a b", "http://host:99999", ""])
def test_a_bad_base_url(url):
    with pytest.raises(ValueError, match="starts with http"):
        OpenAICompatible("test", url)


async def test_list_models(connect, provider):
    assert await connect().list_models() == MODELS
    provider.models = Answer(200, {"object": "list", "data": None})
    assert await connect().list_models() == []


@pytest.mark.parametrize(
    ("answer", "words"),
    [
        (Answer(401, {}), "API key"),
        (Answer(404, b""), "/v1"),
        (Answer(200, {"error": "Unexpected endpoint"}), "/v1"),
        (Answer(200, b"<html>"), "OpenAI-compatible"),
    ],
)
async def test_list_models_says_what_is_wrong(connect, provider, answer, words):
    provider.models = answer
    with pytest.raises(ProviderError, match=words):
        await connect().list_models()


async def test_a_server_that_speaks_no_http_gets_a_plain_message(connect):
    async def serve(reader, writer):
        await reader.readuntil(b"\r\n\r\n")
        writer.write(b"-ERR unknown command\r\n\r\n")
        writer.close()

    async with await asyncio.start_server(serve, "127.0.0.1") as server:
        with pytest.raises(ProviderError, match="not valid HTTP"):
            await connect(url=f"http://127.0.0.1:{server.sockets[0].getsockname()[1]}").list_models()


async def test_text_that_arrives_with_the_cut_is_still_heard(connect):
    async def serve(reader, writer):
        await reader.readuntil(b"}")
        head, data = (
            b"HTTP/1.1 200 OK\r\ncontent-type: text/event-stream\r\ntransfer-encoding: chunked\r\n\r\n",
            chunk("so far"),
        )
        writer.write(b"%b%x\r\n%b\r\n" % (head, len(data), data))
        writer.close()

    heard = Heard()
    async with await asyncio.start_server(serve, "127.0.0.1") as server:
        with pytest.raises(ProviderError, match="broke off"):
            await start(connect(url=f"http://127.0.0.1:{server.sockets[0].getsockname()[1]}"), "Hello", heard)
    assert heard.output == "so far"


@pytest.mark.parametrize(("no_proxy", "path"), [("", "{url}/chat/completions"), ("127.0.0.1", "/v1/chat/completions")])
async def test_the_usual_proxy_variables_apply(connect, provider, monkeypatch, no_proxy, path):
    monkeypatch.setenv("http_proxy", provider.url.removesuffix("/v1"))
    monkeypatch.setenv("no_proxy", no_proxy)
    await asyncio.gather(start(connect(), "Hello"), return_exceptions=True)
    assert provider.requests[0].path == path.format(url=provider.url)


async def test_a_rate_limit_holds_the_providers_other_calls(fail, connect, provider):
    client, heard = connect(), Heard()
    await fail(Answer(429, {}, {"retry-after": "30"}), client=client)
    other = start(client, "Other", heard)
    await asyncio.sleep(0)
    other.cancel()
    assert (heard.messages, len(provider.prompts)) == (["Waiting 30 s, because test is limiting our requests"], 1)


async def test_a_silent_stream_says_for_how_long(connect, provider):
    provider.on("", lambda prompt: [provider.hold()])
    with pytest.raises(ProviderError):
        await start(connect(idle_timeout=0.5), "Hello", heard := Heard())
    assert heard.messages == ["test has sent nothing for 0.25 s. The attempt is given up after 0.5 s of silence"]


@pytest.mark.parametrize("reset", [True, False])
@pytest.mark.parametrize(("answered", "requests"), [(0, 1), (1, 3)])
async def test_a_dropped_request_is_sent_again_only_if_its_connection_was_reused(connect, answered, requests, reset):
    received = []

    async def serve(reader, writer):
        while await reader.readuntil(b"true}}"):
            received.append(writer)
            if len(received) > answered:
                break
            writer.write(b"HTTP/1.1 200 OK\r\ncontent-length: 0\r\n\r\n")
        writer.get_extra_info("socket").setsockopt(socket.SOL_SOCKET, socket.SO_LINGER, struct.pack("ii", reset, 0))
        writer.transport.abort()

    async with await asyncio.start_server(serve, "127.0.0.1") as server:
        client = connect(url=f"http://127.0.0.1:{server.sockets[0].getsockname()[1]}")
        for _ in range(answered + 1):
            with pytest.raises(ProviderError):
                await start(client, "Hello")
    assert len(received) == requests


async def test_a_call_that_waited_for_a_slot_is_not_sent_once_the_host_objects(connect, provider):
    class Host(FixedHost):
        def why_blocked(self, model=None):
            return "Not now." if provider.prompts else None

    catalog, hold = Catalog([connect(calls_at_once=1)], "m"), provider.hold()
    provider.on("", [hold, "ok"])
    ladder = program("exit: b\nsteps: [{ id: a, nodes: 3, systemPrompt: A }, { id: b, systemPrompt: B }]")
    begun = Run.start(ladder, "", catalog)
    state, journal = begun.state, MemoryJournal(begun.log, Controls())
    driving = asyncio.create_task(runner_for(state, journal, MemoryLibrary(), catalog, host=Host(catalog)).drive())
    await asyncio.to_thread(hold.wait_until_reached)
    hold.release()
    await driving
    assert (state.pause.message, len(provider.prompts)) == ("Not now.", 1)
