"""The one client for every server that speaks OpenAI's streaming chat protocol."""

import asyncio
import json
from base64 import b64encode
from collections.abc import Mapping
from decimal import Decimal

import httpx

from runtime.providers.api_errors import APIError
from runtime.providers.chunks import MAX_REPLY_BYTES, ChunkReader, ReplyTooLargeError
from runtime.providers.connections import Connections
from runtime.providers.port import Call, Listener, ProviderError, Reply, Usage
from runtime.providers.presets import CUSTOM, Preset
from runtime.providers.prices import ListedPrice, Price, listed_price
from runtime.providers.responses import NotTheProtocolError, read_completion, read_json
from runtime.providers.text import storable
from runtime.providers.watchdog import Watchdog

DEFAULT_OUTPUT_LIMIT = 4096

_TWIN = {"max_tokens": "max_completion_tokens", "max_completion_tokens": "max_tokens"}
_REFUSABLE = ("stream_options", "temperature", *_TWIN)
_FAILURES = (APIError, NotTheProtocolError, ReplyTooLargeError, httpx.RequestError, OSError)
_MAX_QUOTE = 400
_LISTING_TIMEOUT = 15.0


def parse_base_url(text: str) -> httpx.URL:
    """The address that `/chat/completions` goes after. Raises a `ValueError` that does not repeat it."""
    try:
        url = httpx.URL(text.strip())
        usable = url.scheme in ("http", "https") and url.host and "%" not in url.host and 0 < (url.port or 1) < 2**16
    except (httpx.InvalidURL, ValueError):
        usable = False
    if not usable:
        raise ValueError("A base URL starts with http:// or https:// and a host, like http://localhost:11434/v1.")
    return url.copy_with(path=url.path.rstrip("/").removesuffix("/chat/completions"))


def parse_api_key(text: str) -> str:
    """The key without the spaces that come with pasting. Raises a `ValueError` that does not repeat it."""
    key = text.strip()
    if not (key.isascii() and key.isprintable()):
        raise ValueError("An API key is one line of plain ASCII characters. Copy it again.")
    return key


class OpenAICompatible:
    """A provider at `base_url`, for use from one event loop.

    `prices` are by model, and win over the preset's price list. Calls past `calls_at_once` wait for a slot.
    `idle_timeout` and `deadline` are in seconds, from the moment a call gets its slot.
    """

    def __init__(
        self,
        name: str,
        base_url: str,
        api_key: str | None = None,
        *,
        preset: Preset = CUSTOM,
        prices: Mapping[str, Price] | None = None,
        output_limit: int = DEFAULT_OUTPUT_LIMIT,
        calls_at_once: int | None = None,
        idle_timeout: float = 300,
        deadline: float = 1800,
    ) -> None:
        self.name = name
        self.output_limit = output_limit
        self.prices = prices or {}
        self._preset = preset
        self._idle_timeout = idle_timeout
        self._deadline = deadline
        self._slots = asyncio.Semaphore(calls_at_once or preset.calls_at_once)
        self._refused: dict[str, frozenset[str]] = {}

        url, key = parse_base_url(base_url), parse_api_key(api_key or "")
        self._secrets = [secret for secret in (key, url.password) if secret]
        self._connections = Connections(url)
        basic = b64encode(f"{url.username}:{url.password}".encode()).decode()
        authorization = f"Basic {basic}" if url.userinfo else key and f"Bearer {key}"
        url = url.copy_with(userinfo=b"")
        self._address = str(url.copy_with(query=None))
        self._chat_url = url.copy_with(path=f"{url.path.rstrip('/')}/chat/completions")
        self._models_url = url.copy_with(path=f"{url.path.rstrip('/')}/models")
        self._headers = {
            "Accept": "text/event-stream, application/json",
            "Accept-Encoding": "identity",
            "Content-Type": "application/json",
            "User-Agent": "ladder-studio",
        } | ({"Authorization": authorization} if authorization else {})

    async def complete(self, call: Call, listener: Listener) -> Reply:
        if self._slots.locked():
            listener.progress(f"Waiting for a free slot on {self.name}")
        async with self._slots:
            try:
                return await self._negotiate(call, listener)
            except _FAILURES as failure:
                raise self._explain(failure, call.model) from None

    async def list_models(self) -> list[str]:
        """Ask the server what it offers, or raise `ProviderError`."""
        headers = self._headers | {"Accept": "application/json"}
        if self._preset.name == "anthropic" and self._secrets:
            # Its list of models is part of its own API, not of the compatible one.
            headers |= {"x-api-key": self._secrets[0], "anthropic-version": "2023-06-01"}
        request = httpx.Request("GET", self._models_url, headers=headers)
        try:
            async with asyncio.timeout(_LISTING_TIMEOUT), self._connections.send(request) as response:
                return _model_names(await read_json(response))
        except TimeoutError:
            raise self._error(f"did not answer within {_LISTING_TIMEOUT:g} s. Check the base URL.") from None
        except _FAILURES as failure:
            raise self._explain(failure, None) from None

    def price(self, model: str, usage: Usage, cached_tokens: int = 0) -> Decimal | None:
        price: Price | ListedPrice | None = self.prices.get(model)
        if price is None and self._preset.price_list:
            price = listed_price(self._preset.price_list, model)
        return price.of(usage, cached_tokens) if price else None

    async def aclose(self) -> None:
        await self._connections.aclose()

    async def _negotiate(self, call: Call, listener: Listener) -> Reply:
        """Ask again without each parameter that the server refuses by name, and remember what worked."""
        refused = self._refused.get(call.model, frozenset())
        while True:
            body = self._body(call, refused)
            reader = ChunkReader(call, listener)
            try:
                reply = await self._ask(body, reader)
            except APIError as api_error:
                refused |= {name for name in _REFUSABLE if name in body and api_error.refuses(name)}
                if self._body(call, refused) == body or not reader.empty:
                    raise
            else:
                if refused:
                    self._refused[call.model] = refused
                return reply

    def _body(self, call: Call, refused: frozenset[str]) -> dict[str, object]:
        limit: str = self._preset.limit_parameter
        body: dict[str, object] = {
            "model": call.model,
            "messages": [message.model_dump() for message in call.messages],
            "stream": True,
            _TWIN[limit] if limit in refused else limit: call.max_tokens,
        }
        if self._preset.stream_options and "stream_options" not in refused:
            body["stream_options"] = {"include_usage": True}
        if call.temperature is not None and "temperature" not in refused:
            body["temperature"] = call.temperature
        if call.response_format:
            body["response_format"] = call.response_format
        if call.tools:
            body["tools"] = call.tools
        return body

    async def _ask(self, body: dict[str, object], reader: ChunkReader) -> Reply:
        request = httpx.Request("POST", self._chat_url, headers=self._headers, content=json.dumps(body).encode())
        watchdog = Watchdog(idle=self._idle_timeout, total=self._deadline)
        try:
            async with watchdog, self._connections.send(request) as response:
                await read_completion(response, reader, watchdog)
        except TimeoutError:
            if not reader.complete:
                raise self._timed_out(watchdog) from None
        except httpx.TransportError:
            if not reader.complete:
                raise
        if reader.empty:
            raise self._error("sent an empty reply. Check that the model is loaded.", retryable=True)
        if not (reader.complete or reader.overran):
            raise self._error("broke off in the middle of its reply. Try again.", retryable=True)
        return reader.close()

    def _timed_out(self, watchdog: Watchdog) -> ProviderError:
        if watchdog.past_deadline:
            return self._error(f"did not finish within {self._deadline:g} s. Lower the output limit.")
        return self._error(f"sent nothing for {self._idle_timeout:g} s. It may be overloaded.", retryable=True)

    def _explain(self, failure: Exception, model: str | None) -> ProviderError:
        match failure:
            case APIError(message=words, retryable=retryable, retry_after=retry_after):
                said = f' It said: "{self._quote(words)}"' if words.strip() else ""
                return self._error(failure.explain(model) + said, retryable=retryable, retry_after=retry_after)
            case ReplyTooLargeError():
                return self._error(f"sent a reply of more than {MAX_REPLY_BYTES // 10**6} MB. Lower the output limit.")
            case NotTheProtocolError():
                return self._error(
                    f"does not answer like an OpenAI-compatible server at {self._address}. "
                    "Check the base URL, which usually ends in /v1."
                )
        cause = self._quote(str(failure) or type(failure).__name__)
        if isinstance(failure, httpx.ConnectError | httpx.ConnectTimeout):
            hint = "Check that the server is running and that the base URL is right."
            return self._error(f"cannot be reached at {self._address} ({cause}). {hint}", retryable=True)
        return self._error(f"broke off the connection ({cause}). Try again.", retryable=True)

    def _error(self, what: str, *, retryable: bool = False, retry_after: float | None = None) -> ProviderError:
        return ProviderError(f'Provider "{self.name}" {what}', retryable=retryable, retry_after=retry_after)

    def _quote(self, words: str) -> str:
        """Others' words, fit to show: no key, one line, and short."""
        for secret in self._secrets:
            words = words.replace(secret, "[key]")
        line = " ".join(words.split())
        return storable(line if len(line) <= _MAX_QUOTE else f"{line[:_MAX_QUOTE]}…")


def _model_names(listing: object) -> list[str]:
    match listing:
        case {"data": [*models]} | [*models]:
            return sorted({storable(str(model["id"])) for model in models if isinstance(model, dict) and "id" in model})
        case {"data": None}:  # Ollama, before any model is pulled.
            return []
        case {"error": _}:
            raise APIError(APIError.from_body(listing).message, status=200)
    raise NotTheProtocolError
