import pytest

from runtime.providers import Call, OpenAICompatible, ProviderError
from tests.support.listener import Heard


@pytest.fixture
async def connect(provider):
    """Makes clients of the scripted server, and closes them afterwards."""
    made = []

    def connect(api_key=None, url=provider.url, **options):
        made.append(OpenAICompatible("test", url, api_key, **options))
        return made[-1]

    yield connect
    for client in made:
        await client.aclose()


@pytest.fixture
def ask(provider, connect):
    """Makes one call that gets these replies. The result has the `reply` and all that was heard."""

    async def ask(*replies, client=None, model="m", max_tokens=100, temperature=None):
        provider.reset()
        provider.on("", *replies)
        heard = Heard()
        heard.reply = await (client or connect()).complete(Call(model, "Hello", max_tokens, temperature), heard)
        return heard

    return ask


@pytest.fixture
def fail(ask):
    async def fail(*replies, **options):
        with pytest.raises(ProviderError) as caught:
            await ask(*replies, **options)
        return caught.value

    return fail
