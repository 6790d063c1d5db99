"""The one client for every server that speaks OpenAI's streaming chat protocol."""

import asyncio
import json
from base64 import b64encode
from collections.abc import Collection, Mapping
from dataclasses import replace
from decimal import Decimal

import httpx

from runtime.providers.api_errors import APIError
from runtime.providers.chunks import MAX_REPLY_BYTES, ChunkReader, ReplyTooLargeError
from runtime.providers.connections import Connections
from runtime.providers.parameters import Refused, adapted, after_refusal, refused_by, request_body
from runtime.providers.port import Call, Listener, ProviderError, RateLimitError, RefusedParameterError, Reply, Usage
from runtime.providers.presets import CUSTOM, Preset
from runtime.providers.prices import ListedPrice, Price, listed_price
from runtime.providers.responses import NotTheProtocolError, read_completion, read_json
from runtime.providers.text import storable
from runtime.providers.throttle import Throttle
from runtime.providers.watchdog import Watchdog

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
    `allowed_params` are the keys that a ladder's `params` may have besides the standard ones.
    """

    def __init__(
        self,
        name: str,
        base_url: str,
        api_key: str | None = None,
        *,
        preset: Preset = CUSTOM,
        prices: Mapping[str, Price] | None = None,
        output_limit: int | None = None,
        calls_at_once: int | None = None,
        idle_timeout: float = 300,
        deadline: float = 1800,
        allowed_params: Collection[str] = (),
    ) -> None:
        self.name = name
        self.output_limit = output_limit or preset.output_limit
        self.allowed_params = allowed_params
        self.prices = prices or {}
        self._preset = preset
        self._idle_timeout = idle_timeout
        self._deadline = deadline
        self.calls_at_once = calls_at_once or preset.calls_at_once
        self._throttle = Throttle(name, self.calls_at_once)
        self._refused: dict[str, Refused] = {}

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
        async with self._throttle.slot(listener):
            try:
                reply = await self._negotiate(self.adapt(call) if call.may_change else call, listener)
            except _FAILURES as failure:
                raise self._explain(failure, call.model) from None
        self._throttle.succeeded()
        if reply.cache_write_tokens and reply.usage and reply.reported_cost is None:
            cost = self.price(call.model, reply.usage, reply.cached_tokens, reply.cache_write_tokens)
            return replace(reply, reported_cost=cost)
        return reply

    def adapt(self, call: Call) -> Call:
        return adapted(call, self._refused.get(call.model, frozenset()))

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

    def price(self, model: str, usage: Usage, cached_tokens: int = 0, cache_write_tokens: int = 0) -> Decimal | None:
        price: Price | ListedPrice | None = self.prices.get(model)
        if price is None and self._preset.price_list:
            price = listed_price(self._preset.price_list, model)
        return price.of(usage, cached_tokens, cache_write_tokens) if price else None

    def highest_price(self, model: str, usage: Usage) -> Decimal | None:
        return self.price(model, usage, cache_write_tokens=usage.prompt_tokens)

    async def aclose(self) -> None:
        await self._connections.aclose()

    async def _negotiate(self, call: Call, listener: Listener) -> Reply:
        """Ask again without each parameter that the server refuses by name, and remember what it refused."""
        refused = self._refused.get(call.model, frozenset())
        while True:
            body, reader = request_body(call, self._preset, refused), ChunkReader(call, listener)
            try:
                reply = await self._ask(body, reader, listener)
            except APIError as error:
                refused |= refused_by(error, call, body)
                instead = after_refusal(call, error, refused)
                if request_body(instead, self._preset, refused) == body or not reader.empty:
                    raise
                if instead != call and not call.may_change:
                    self._refused[call.model] = refused
                    message = f'Provider "{self.name}" refused a parameter. It said: "{self._quote(error.message)}"'
                    raise RefusedParameterError(message, instead) from None
                call = instead
            else:
                if refused:
                    self._refused[call.model] = refused
                return reply

    async def _ask(self, body: dict[str, object], reader: ChunkReader, listener: Listener) -> Reply:
        def report_silence(seconds: float) -> None:
            limit = f"The attempt is given up after {self._idle_timeout:g} s of silence"
            listener.progress(f"{self.name} has sent nothing for {seconds:g} s. {limit}")

        request = httpx.Request("POST", self._chat_url, headers=self._headers, content=json.dumps(body).encode())
        watchdog = Watchdog(idle=self._idle_timeout, total=self._deadline, on_silence=report_silence)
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
                error = self._error(failure.explain(model) + said, retryable=retryable, retry_after=retry_after)
                if failure.status == 429:
                    return RateLimitError(str(error), retry_after=self._throttle.hold(retry_after))
                return error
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
        """A server's or a library's message, made safe to show: no key, one line, and short."""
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
