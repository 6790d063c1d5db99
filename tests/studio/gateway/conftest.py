import openai
import pytest


@pytest.fixture
def alice(studio, provider):
    return studio.user("alice")


@pytest.fixture
def client(alice):
    """OpenAI's own client, as it comes: it retries unless it is told not to."""
    with openai.OpenAI(base_url=f"{alice.url}/v1", api_key=alice.key, timeout=30) as client:
        yield client


@pytest.fixture
def ask(alice, client):
    """`ask(source)` saves a ladder and says hello to it. Options are those of `create`."""

    def ask(source, **options):
        options = {"messages": [{"role": "user", "content": "hello"}]} | options
        return client.chat.completions.create(model=alice.save(source), **options)

    return ask
