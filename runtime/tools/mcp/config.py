"""Reads the `{"mcpServers": {...}}` file that MCP clients share. No message repeats a value, which may be secret."""

import json
import re
from collections import Counter
from dataclasses import dataclass, field
from functools import lru_cache
from pathlib import Path
from typing import Annotated, Any, Literal, Self

import httpx
from pydantic import AliasChoices, BaseModel, ConfigDict, Field, ValidationError, field_validator, model_validator

from runtime.ladder.wording import closest_match, quote
from runtime.tools.port import Confirm

NAME_PATTERN = r"\A[A-Za-z0-9][A-Za-z0-9_-]{0,39}\Z"
NAME_RULE = "A server's name is up to 40 letters, digits, dashes and underscores, starting with a letter or digit."
DEFAULT_TIMEOUT = 60
MAX_TIMEOUT = 3600

_HEADER_NAME = re.compile(r"[\w!#$%&'*+.^`|~-]+", re.ASCII)
_VARIABLE = re.compile(r"\$\{[^}]+\}")
_TRANSPORTS = ("stdio", "http", "streamable-http", "streamable_http", "streamablehttp")
_NO_FILTER = "Every tool of a server is available. Remove the key, and limit calls with users and confirm."
_UNSUPPORTED = {
    "envFile": 'Put the variables in "env".',
    "oauth": 'Put a token in "headers".',
    "headersHelper": 'Put the values in "headers".',
    "disabledTools": _NO_FILTER,
    "excludeTools": _NO_FILTER,
    "includeTools": _NO_FILTER,
}


class ServerConfig(BaseModel):
    model_config = ConfigDict(frozen=True, defer_build=True, coerce_numbers_to_str=True, hide_input_in_errors=True)

    command: str = ""
    args: tuple[str, ...] = ()
    env: dict[str, str] = Field(default={}, repr=False)
    cwd: str = ""
    url: str = Field(default="", validation_alias=AliasChoices("url", "serverUrl", "httpUrl"), repr=False)
    headers: dict[str, str] = Field(default={}, repr=False)
    timeout: Annotated[float, Field(gt=0)] = DEFAULT_TIMEOUT
    confirm: Confirm = "writes"
    # The runtime has no accounts, so only the studio reads these two.
    users: tuple[str, ...] | Literal["*"] | None = None
    approvers: tuple[str, ...] | None = None

    @property
    def endpoint(self) -> tuple[object, ...]:
        """The settings that an open connection depends on."""
        return self.command, self.args, self.env, self.cwd, self.url, self.headers

    @field_validator("users", "approvers", mode="before")
    @classmethod
    def _names(cls, names: object) -> object:
        if names is None or names == "*":
            return names
        if not isinstance(names, list | tuple) or not all(isinstance(name, str) for name in names):
            raise ValueError('Write a list of names, like ["alice", "bob"].')
        return "*" if "*" in names else tuple(name.strip().lower() for name in names)

    @field_validator("approvers")
    @classmethod
    def _someone_approves(cls, names: tuple[str, ...] | None) -> tuple[str, ...] | None:
        if names == ():
            raise ValueError("Nobody could confirm a call. Name someone, or remove the key.")
        return names

    @field_validator("timeout")
    @classmethod
    def _seconds(cls, seconds: float) -> float:
        if seconds > MAX_TIMEOUT:
            raise ValueError(f"It is in seconds, not milliseconds, and at most {MAX_TIMEOUT}.")
        return seconds

    @field_validator("url")
    @classmethod
    def _url(cls, url: str) -> str:
        return parse_url(url) if url else ""

    @field_validator("headers")
    @classmethod
    def _headers(cls, headers: dict[str, str]) -> dict[str, str]:
        return parse_headers(headers)

    @model_validator(mode="after")
    def _one_transport(self) -> Self:
        if bool(self.command) == bool(self.url):
            raise ValueError('Give either "command" or "url".')
        if self.command and self.headers:
            raise ValueError('A command takes "env", not "headers".')
        if self.url and self.env:
            raise ValueError('A URL takes "headers", not "env".')
        if any(_VARIABLE.search(value) for value in (self.url, *self.env.values(), *self.headers.values())):
            raise ValueError("Variables like ${NAME} are not expanded. Write the value itself.")
        return self


def parse_url(text: str) -> str:
    try:
        url = httpx.URL(text.strip())
        if url.scheme in ("http", "https") and url.host and "%" not in url.host and 0 < (url.port or 1) < 2**16:
            return text.strip()
    except (httpx.InvalidURL, ValueError):
        pass
    raise ValueError("A URL starts with http:// or https:// and a host, like https://tools.example/mcp.")


def parse_headers(headers: dict[str, str]) -> dict[str, str]:
    trimmed = {name.strip(): value.strip() for name, value in headers.items()}
    if not all(_HEADER_NAME.fullmatch(name) for name in trimmed):
        raise ValueError("A header's name is one word, like Authorization or X-Api-Key.")
    if not all(value.isascii() and value.isprintable() for value in trimmed.values()):
        raise ValueError("A header's value is one line of plain ASCII characters. Copy it again.")
    return trimmed


@dataclass(frozen=True)
class ConfigFile:
    """A server with a problem is left out, and the others still work."""

    servers: dict[str, ServerConfig] = field(default_factory=dict)
    problems: list[str] = field(default_factory=list)


def read_config(path: str | Path) -> ConfigFile:
    try:
        return _parse(Path(path).read_bytes())
    except OSError as error:
        return ConfigFile(problems=[f"The file cannot be read: {error.strerror}."])


@lru_cache(maxsize=1)
def _parse(content: bytes) -> ConfigFile:
    try:
        document = json.loads(content, object_pairs_hook=_without_repeats)
    except json.JSONDecodeError as error:
        place = f"line {error.lineno}, column {error.colno}"
        hint = "JSON has straight double quotes, no comments, and no comma before a closing bracket."
        return ConfigFile(problems=[f"The file is not valid JSON at {place}: {error.msg}. {hint}"])
    except UnicodeDecodeError:
        return ConfigFile(problems=["The file is not UTF-8 text. Save it as UTF-8."])
    except (ValueError, RecursionError) as error:
        return ConfigFile(problems=[f"The file cannot be used: {error}."])
    entries = document.get("mcpServers", document.get("servers")) if isinstance(document, dict) else None
    if not isinstance(entries, dict):
        return ConfigFile(problems=['The file must look like {"mcpServers": {"name": {"command": "..."}}}.'])
    found = ConfigFile()
    for name, entry in entries.items():
        if isinstance(entry, dict) and (entry.get("disabled") is True or entry.get("enabled") is False):
            continue
        try:
            found.servers[name] = _server(name, entry)
        except ValueError as error:
            found.problems.append(f"The server {quote(name)} is left out. {error}")
    return found


def _without_repeats(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    if repeated := [key for key, count in Counter(key for key, _ in pairs).items() if count > 1]:
        raise ValueError(f"the key {quote(repeated[0])} appears twice in one object")
    return dict(pairs)


def _server(name: str, entry: object) -> ServerConfig:
    if not re.match(NAME_PATTERN, name):
        raise ValueError(NAME_RULE)
    if not isinstance(entry, dict):
        raise ValueError('Its settings must be an object with "command" or "url".')
    given = {key: value for key, value in entry.items() if value is not None}
    if str(given.get("type", given.get("transport", "stdio"))).lower() not in _TRANSPORTS:
        raise ValueError('Its "type" must be "stdio" or "http" (Streamable HTTP). SSE is not supported.')
    for key in given:
        if key in ("disabled", "enabled") and not isinstance(given[key], bool):
            raise ValueError(f'Its "{key}" must be true or false, with no quotes.')
        if key in _UNSUPPORTED and given[key]:
            raise ValueError(f'"{key}" is not supported. {_UNSUPPORTED[key]}')
        # Other clients' keys are ignored, but a mistyped "approvers" must not be.
        if key not in ServerConfig.model_fields and (meant := closest_match(key, ServerConfig.model_fields, 0.8)):
            raise ValueError(f'It has the unknown key {quote(key)}. Did you mean "{meant}"?')
    try:
        return ServerConfig.model_validate(given)
    except ValidationError as error:
        problem = error.errors()[0]
        place = f'Its "{problem["loc"][0]}" is not valid. ' if problem["loc"] else ""
        reason = problem["msg"].removeprefix("Value error, ").replace("valid tuple", "list").removesuffix(".")
        raise ValueError(f"{place}{reason}.") from None
