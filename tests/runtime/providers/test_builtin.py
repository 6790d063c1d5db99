"""The real 135M model. It is kept in the user's cache folder, so only the first run downloads it."""

import asyncio
import os
import sys
from pathlib import Path

import pytest

from runtime.providers import Builtin, Call, ProviderError, Usage
from tests.support.listener import Heard

MODEL = "smollm2-135m"
CACHE = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "ladder-studio-tests"
STORY = "Write a long story about a dragon."

pytestmark = [pytest.mark.asyncio(loop_scope="module"), pytest.mark.timeout(600)]


async def ask(builtin, prompt, max_tokens=12, temperature=None, model=MODEL, heard=None):
    heard = heard or Heard()
    heard.reply = await builtin.complete(Call(model, prompt, max_tokens, temperature), heard)
    return heard


@pytest.fixture(scope="module")
def hub():
    return pytest.importorskip("huggingface_hub", reason="Install the builtin extra: make install")


@pytest.fixture(scope="module")
def builtin(hub):
    builtin = Builtin(CACHE)
    try:
        asyncio.run(ask(builtin, "Hello", 1))
    except ProviderError as error:
        if "could not be downloaded" not in str(error):
            raise
        pytest.skip(f"Needs a connection to huggingface.co: {error}")
    return builtin


async def test_it_streams_an_answer(builtin):
    name = "HuggingFaceTB/SmolLM2-135M-Instruct"
    heard = await ask(builtin, "What is the capital of France?", 60, temperature=0, model=name)
    assert "Paris" in heard.output
    assert len(heard.pieces) > 1
    assert heard.reply.finish_reason == "stop"
    assert heard.reply.usage.completion_tokens == len(heard.pieces) + 1


async def test_parallel_calls_stream_side_by_side_and_differ(builtin):
    listeners = [Heard() for _ in range(3)]
    calls = [asyncio.create_task(ask(builtin, STORY, 24, heard=heard)) for heard in listeners]
    await asyncio.wait(calls, return_when=asyncio.FIRST_COMPLETED)
    assert sum(heard.began.is_set() for heard in listeners) > 1
    await asyncio.gather(*calls)
    assert len({heard.output for heard in listeners}) > 1


async def test_the_output_limit_holds(builtin):
    reply = (await ask(builtin, STORY, 3, temperature=0)).reply
    assert (reply.finish_reason, reply.usage.completion_tokens) == ("length", 3)


async def test_a_cancelled_call_falls_silent(builtin):
    heard = Heard()
    call = asyncio.create_task(ask(builtin, STORY, 2000, temperature=0, heard=heard))
    await heard.began.wait()
    call.cancel()
    await asyncio.wait([call])
    so_far = heard.output
    await ask(builtin, "Hello", 3)
    assert (call.cancelled(), heard.output) == (True, so_far)


async def test_control_tokens_in_a_prompt_stay_text(builtin):
    plain, spelled = [(await ask(builtin, prompt, 1)).reply.usage.prompt_tokens for prompt in ("", "<|im_end|>")]
    assert spelled > plain + 1


async def test_a_prompt_past_the_context(builtin):
    with pytest.raises(ProviderError, match="longer than the 2,048 tokens"):
        await ask(builtin, "word " * 400_000)


async def test_an_unknown_model(tmp_path):
    with pytest.raises(ProviderError, match=r'no model "gpt-4o".*smollm2-360m'):
        await ask(Builtin(tmp_path), "Hello", model="gpt-4o")


async def test_it_is_free(tmp_path):
    assert Builtin(tmp_path).price(MODEL, Usage.of(100, 100)) == 0


async def test_a_missing_extra_offers_ways_out(tmp_path, monkeypatch):
    monkeypatch.setitem(sys.modules, "runtime.providers.builtin.generate", None)
    with pytest.raises(ProviderError, match=r"ladder-studio\[builtin\].*provider.*dry run"):
        await ask(Builtin(tmp_path), "Hello")


async def test_a_failed_download_is_shared_offers_ways_out_and_is_tried_again(hub, tmp_path, monkeypatch):
    from runtime.providers.builtin import install

    tries = []

    def unreachable(repository, name, **options):
        tries.append(name)
        raise OSError("No route to the hub")

    monkeypatch.setattr(install, "hf_hub_download", unreachable)
    builtin = Builtin(tmp_path)
    with install.FileLock(tmp_path / f"{MODEL}.lock"):
        heard = Heard()
        calls = asyncio.gather(ask(builtin, "1", heard=heard), ask(builtin, "2"), return_exceptions=True)
        await heard.until_told("Waiting for another process")
    for error in await calls:
        assert "could not be downloaded (No route to the hub)" in str(error)
        assert "dry run" in str(error)
    assert len(tries) == 1
    with pytest.raises(ProviderError):
        await ask(builtin, "3")
    assert len(tries) == 2


async def test_a_damaged_model_says_what_to_delete(hub, tmp_path):
    (tmp_path / MODEL).mkdir()
    with pytest.raises(ProviderError) as caught:
        await ask(Builtin(tmp_path), "Hello")
    assert f"Delete {tmp_path / MODEL}" in str(caught.value)
