"""Where model calls go: any OpenAI-compatible server, or the built-in model."""

from runtime.providers.builtin import Builtin
from runtime.providers.catalog import Catalog, Target, UnknownProviderError
from runtime.providers.openai_compatible import OpenAICompatible
from runtime.providers.port import Call, Listener, Message, Provider, ProviderError, Reply, Usage
from runtime.providers.presets import PRESETS, Preset
from runtime.providers.prices import Price

__all__ = [
    "PRESETS",
    "Builtin",
    "Call",
    "Catalog",
    "Listener",
    "Message",
    "OpenAICompatible",
    "Preset",
    "Price",
    "Provider",
    "ProviderError",
    "Reply",
    "Target",
    "UnknownProviderError",
    "Usage",
]
