"""What the Test button does. Apart from runs, this is the only time a provider is contacted."""

import asyncio
import time
from contextlib import aclosing
from dataclasses import dataclass, field

from asgiref.sync import async_to_sync

from runtime.providers import Call, ProviderError
from runtime.providers.port import Channel
from studio.providers.config import ProviderConfig
from studio.providers.models import MAX_MODEL_NAME, Listing

PROMPT = "Say hello in a few words."
_MAX_TOKENS = 32
_TIMEOUT_SECONDS = 60
_MAX_LISTED = 2000


@dataclass
class ConnectionTest:
    """The outcome of a test, and the listener of its call."""

    model: str
    problem: str = ""
    models: list[str] = field(default_factory=list)
    output: str = ""
    milliseconds: float = 0

    def text(self, text: str, channel: Channel) -> None:
        if channel == "output":
            self.output += text

    def progress(self, message: str) -> None:
        """A test has a connection of its own, and never waits in the provider's queue."""


def test_connection(config: ProviderConfig, model: str) -> ConnectionTest:
    """Make one short call to `model`. With none, ask for the provider's models, and keep them for suggestions."""
    outcome = async_to_sync(_run_test)(config, model)
    if not model and not outcome.problem:
        names = [name for name in outcome.models if len(name) <= MAX_MODEL_NAME][:_MAX_LISTED]
        Listing.objects.update_or_create(provider=config.name, defaults={"names": names})
    return outcome


async def _run_test(config: ProviderConfig, model: str) -> ConnectionTest:
    outcome, start = ConnectionTest(model), time.monotonic()
    try:
        # Not the runs' own provider object, whose connections may belong to another event loop.
        async with aclosing(config.connect()) as provider, asyncio.timeout(_TIMEOUT_SECONDS):
            if model:
                await provider.complete(Call(model, PROMPT, _MAX_TOKENS), outcome)
            else:
                outcome.models = await provider.list_models()
    except ProviderError as error:
        outcome.problem = str(error)
    except TimeoutError:
        outcome.problem = f"No response within {_TIMEOUT_SECONDS} s. If the model is still loading, try again."
    outcome.milliseconds = 1000 * (time.monotonic() - start)
    return outcome
