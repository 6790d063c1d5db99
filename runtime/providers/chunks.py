"""Reads the chunks of a chat completion, with no I/O. Any field may be missing or null, and somewhere it is."""

from decimal import Decimal
from typing import Any

from runtime.providers.api_errors import APIError
from runtime.providers.function_calls import MAX_CALLS, FunctionCallReader
from runtime.providers.port import Call, Listener, Reply, Usage
from runtime.providers.text import ReplyText, storable
from runtime.wire import as_json

MAX_REPLY_BYTES = 4_000_000
_BYTES_PER_TOKEN = 4
_MAX_COUNT = 100_000_000
_COUNTS = ("prompt", "completion", "total")
_CACHE_READS = ("cached_tokens", "prompt_cache_hit_tokens", "cache_read_input_tokens")
_CACHE_WRITES = ("cache_write_tokens", "cache_creation_input_tokens")


class ReplyTooLargeError(Exception):
    pass


class ChunkReader:
    def __init__(self, call: Call, listener: Listener) -> None:
        self._call = call
        self._text = ReplyText(listener)
        self._usage: dict[str, Any] = {}
        self._finish_reason: str | None = None
        self._refusal: list[str] = []
        self._functions = FunctionCallReader()
        self._pieces = 0
        self._bytes = self._function_bytes = 0
        # A piece is a token or more, and a token about four bytes. The margins keep an honest reply whole.
        self._most_pieces = 2 * call.max_tokens + 16
        self._most_bytes = 16 * call.max_tokens + 256
        self.complete = False
        self.overran = False
        """The server is plainly ignoring the output limit."""

    @property
    def empty(self) -> bool:
        return not (self._pieces or self._finish_reason or self._functions)

    def read(self, chunk: object) -> None:
        """Take one chunk of a stream, or a whole completion."""
        if not isinstance(chunk, dict):
            return
        if chunk.get("error") or chunk.get("object") == "error":
            raise APIError.from_body(chunk)
        if usage := chunk.get("usage") or ("x_groq" in chunk and _mapping(chunk["x_groq"]).get("usage")):
            self._usage = _mapping(usage)
        if (choices := chunk.get("choices")) and isinstance(choices, list):
            self._read_choice(_mapping(choices[0]))

    def close(self) -> Reply:
        self._text.close()
        usage = self._reported_usage()
        if self.overran and not self.complete:
            prompt = usage.prompt_tokens if usage else len(self._call.prompt.encode()) // _BYTES_PER_TOKEN + 1
            return Reply("length", Usage.of(prompt, max(self._pieces, self._bytes // _BYTES_PER_TOKEN)), estimated=True)
        counts = self._usage | _mapping(self._usage.get("prompt_tokens_details"))
        return Reply(
            "refusal" if self._refusal else self._finish_reason or "stop",
            usage,
            cached_tokens=max(_count(counts.get(name)) for name in _CACHE_READS),
            cache_write_tokens=max(_count(counts.get(name)) for name in _CACHE_WRITES),
            reported_cost=self._reported_cost(),
            refusal=storable("".join(self._refusal)) or None,
            tool_calls=self._functions.calls,
            reasoning=self._functions.reasoning,
        )

    def _read_choice(self, choice: dict[str, Any]) -> None:
        delta = _mapping(choice.get("delta") or choice.get("message"))
        if (thought := delta.get("reasoning") or delta.get("reasoning_content")) and isinstance(thought, str):
            self._text.thinking(self._counted(thought))
        if content := delta.get("content"):
            if isinstance(content, str):
                self._text.content(self._counted(content))
            elif isinstance(content, list):
                self._read_parts(content)
        if (refusal := delta.get("refusal")) and isinstance(refusal, str):
            self._refusal.append(self._counted(refusal))
        if self._call.tools:
            self._read_function_calls(delta)
        if reason := choice.get("finish_reason"):
            if reason == "error":
                raise APIError.from_body(choice.get("error") or "")
            self._finish_reason = storable(str(reason)[:40])
            self.complete = True

    def _read_function_calls(self, delta: dict[str, Any]) -> None:
        """A call's ids and signatures are not tokens, so they count only against the limit on any reply's size."""
        self._functions.read_reasoning(delta)
        calls = found if isinstance(found := delta.get("tool_calls"), list) else []
        for call in calls[: MAX_CALLS + 1]:
            self._functions.read_call(_mapping(call))
        self._function_bytes += sum(len(as_json(part)) for part in (calls, delta.get("reasoning_details")) if part)
        if self._function_bytes > 10 * MAX_REPLY_BYTES or len(self._functions) > MAX_CALLS:
            raise ReplyTooLargeError

    def _read_parts(self, parts: list[object]) -> None:
        """Mistral's reasoning models send typed parts in place of a string."""
        for part in map(_mapping, parts):
            if isinstance(thoughts := part.get("thinking"), list):
                self._text.thinking(self._counted("".join(str(_mapping(one).get("text", "")) for one in thoughts)))
            elif isinstance(text := part.get("text"), str):
                self._text.content(self._counted(text))

    def _counted(self, piece: str) -> str:
        self._pieces += 1
        self._bytes += len(piece) if piece.isascii() else len(piece.encode(errors="surrogatepass"))
        if self._bytes > MAX_REPLY_BYTES:
            raise ReplyTooLargeError
        self.overran = self._pieces > self._most_pieces or self._bytes > self._most_bytes
        return piece

    def _reported_cost(self) -> Decimal | None:
        cost = _dollars(self._usage.get("cost"))
        if self._usage.get("is_byok") is not True:
            return cost
        # With the user's own key, a router reports only its fee as the cost. The model's maker bills the rest.
        upstream = _dollars(_mapping(self._usage.get("cost_details")).get("upstream_inference_cost"))
        return None if upstream is None else upstream + (cost or 0)

    def _reported_usage(self) -> Usage | None:
        prompt, completion, total = (_count(self._usage.get(f"{kind}_tokens")) for kind in _COUNTS)
        # Some servers leave thinking out of the completion's count, but not out of the total.
        return Usage.of(prompt, max(completion, total - prompt)) if prompt or completion or total else None


def _mapping(value: object) -> dict[str, Any]:
    return value if isinstance(value, dict) else {}


def _count(value: object) -> int:
    return int(value) if isinstance(value, int | float) and 0 < value <= _MAX_COUNT else 0


def _dollars(value: object) -> Decimal | None:
    is_number = isinstance(value, int | float) and not isinstance(value, bool) and 0 <= value <= _MAX_COUNT
    return Decimal(str(value)) if is_number else None
