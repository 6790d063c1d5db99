"""Makes what a server says safe to log and to show: storable, bounded, and without the server's secrets."""

import re
from typing import TYPE_CHECKING, Any

import httpx

from runtime.providers.text import storable
from runtime.tools.mcp.config import ServerConfig
from runtime.tools.port import ToolOutput
from runtime.wire import as_json

if TYPE_CHECKING:
    from mcp.types import CallToolResult

MAX_RESULT_CHARACTERS = 4_000_000
MIN_SECRET_LENGTH = 6

_PROSE_KEYS = ("description", "title", "default", "examples")


class Redactor:
    def __init__(self, config: ServerConfig) -> None:
        url = httpx.URL(config.url)
        values = {*config.env.values(), *config.headers.values(), url.password, *url.params.values()}
        values |= {value.partition(" ")[2].strip() for value in values if re.match("(?i)(bearer|basic|token) ", value)}
        secrets = {
            form for value in values if len(value) >= MIN_SECRET_LENGTH for form in (value, as_json(value)[1:-1])
        }
        # The longest goes first, since one secret may hold another.
        self._pattern = (
            re.compile("|".join(map(re.escape, sorted(secrets, key=len, reverse=True)))) if secrets else None
        )

    def text(self, text: str) -> str:
        return storable(self._pattern.sub("[key]", text) if self._pattern else text)

    def schema(self, value: Any, is_prose: bool = False) -> Any:
        """Only a schema's prose is redacted: a variable set to "string" must not change its types."""
        if isinstance(value, dict):
            return {storable(key): self.schema(each, key in _PROSE_KEYS) for key, each in value.items()}
        if isinstance(value, list):
            return [self.schema(each, is_prose) for each in value]
        if isinstance(value, str):
            return self.text(value) if is_prose else storable(value)
        return value

    def output(self, text: str, is_error: bool) -> ToolOutput:
        if len(text) > MAX_RESULT_CHARACTERS:
            size = f"{len(text):,} characters, and the limit is {MAX_RESULT_CHARACTERS:,}"
            return ToolOutput(f"The call did run, but its result was too long to keep: it has {size}.", is_error=True)
        return ToolOutput(self.text(text), is_error)


def result_text(result: "CallToolResult") -> str:
    parts = [block.text if block.type == "text" else f"[{block.type} content omitted]" for block in result.content]
    if result.structured_content is not None and not any(block.type == "text" for block in result.content):
        return as_json(result.structured_content)
    return "\n".join(parts)
