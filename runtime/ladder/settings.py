"""Which model a step calls, and how."""

from typing import Literal

from pydantic import JsonValue

from runtime.ladder.part import Name, Part
from runtime.wire import omitted_when

STANDARD_PARAMS = ("seed", "stop", "top_p", "top_k", "min_p", "frequency_penalty", "presence_penalty", "logit_bias")
"""Those that any provider may be sent. An operator can allow more."""
RESERVED_PARAMS = {
    "model": "model",
    "temperature": "temperature",
    "max_tokens": "maxTokens",
    "max_completion_tokens": "maxTokens",
    "reasoning_effort": "reasoningEffort",
    "response_format": "output",
    "messages": "fields",
    "n": "nodes",
    "stream": None,
    "stream_options": None,
    "tools": None,
}
"""Those that the studio sets itself, each with the key to use in its place."""


class ModelSettings(Part):
    """How to call the model."""

    model: Name | None = omitted_when(None, max_length=200, description="The model: a name, or provider:model.")
    temperature: float | None = omitted_when(None, ge=0, le=2, description="How random the reply is, from 0 to 2.")
    max_tokens: int | None = omitted_when(None, ge=1, le=1_000_000, description="The most tokens in one reply.")
    reasoning_effort: Name | None = omitted_when(
        None, max_length=40, description="How long a reasoning model thinks, such as low, medium or high."
    )
    params: dict[str, JsonValue] = omitted_when({}, description="More keys for the request, such as seed or top_p.")
    message_format: Literal["single", "chat"] | None = omitted_when(
        None, description="single sends one user message; chat sends the systemPrompt as a system message."
    )
