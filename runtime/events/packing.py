"""Storing a long text once, however many events repeat it, whole or in part.

In a payload's JSON each long text gives way to a reference: a digest between two control characters, which valid JSON
never holds unescaped. Unpacking is plain substitution, so an event can be sent without being parsed.

A text is cut into chunks at places that its content decides, so a text that has grown or lost its start has mostly the
same chunks as before. The references to them are grouped in the same way, and each group is a chunk in turn. An edit
thus adds the chunks that it touches and a few groups above them, however long the text is.
"""

import hashlib
import re
from collections.abc import Iterator, Mapping
from typing import NamedTuple

from pydantic_core import to_json

from runtime.events.envelope import Payload

LONG = 1024
"""A shorter text is not worth a reference of its own."""
LONG_REMAINDER = 4096
"""The same for the JSON between such texts: many short fields and their spans, or a ladder."""
SHORTEST_CHUNK, LONGEST_CHUNK = 2048, 16384
LARGEST_GROUP = 64
REFERENCE = re.compile("\x01([0-9a-f]{32})\x01")

# Each byte stands for an arbitrary bit, and a chunk ends where the bits spell _CUT. Both steps run in C.
_BITS = bytes(hashlib.sha256(bytes([byte])).digest()[0] & 1 for byte in range(256))
_CUT = bytes(map(int, "11010011000"))


class Packed(NamedTuple):
    data: str
    chunks: dict[str, str]
    """By digest, all that `data` refers to, directly or through other chunks."""


class _RecentTexts:
    """The nodes of a step repeat the same texts, and comparing two is far quicker than cutting and hashing one."""

    SHORTEST, CHARACTERS, COUNT = 16_384, 8_000_000, 64

    def __init__(self) -> None:
        self._recent: list[tuple[str, Packed]] = []  # Replaced and never changed, since threads share it.

    def pack(self, text: str) -> Packed:
        if len(text) < self.SHORTEST:
            return _pack_text(text)
        for known, packed in self._recent:
            if known == text:
                return packed
        packed = _pack_text(text)
        recent = [(text, packed), *self._recent[: self.COUNT - 1]]
        while len(recent) > 1 and sum(len(known) for known, _ in recent) > self.CHARACTERS:
            recent.pop()
        self._recent = recent
        return packed


_recent_texts = _RecentTexts()


def pack(payload: Payload, data: str) -> Packed:
    """`data` is the payload's JSON. Chunks are pieces of that, so they are escaped as they stood in it."""
    if len(data) < LONG or not (texts := list(payload.shared_texts())):
        return Packed(data, {})
    parts: list[str] = []
    chunks: dict[str, str] = {}

    def add(piece: str, long: int) -> None:
        packed = _recent_texts.pack(piece) if len(piece) >= long else Packed(piece, {})
        parts.append(packed.data)
        chunks.update(packed.chunks)

    done = 0
    for text in texts:
        if len(text) >= LONG and (start := data.find(escaped := to_json(text)[1:-1].decode(), done)) >= 0:
            add(data[done:start], LONG_REMAINDER)
            add(escaped, LONG)
            done = start + len(escaped)
    add(data[done:], LONG_REMAINDER)
    return Packed(_grouped(parts, chunks, at_most=16), chunks)


def references(packed: str) -> list[str]:
    return REFERENCE.findall(packed) if "\x01" in packed else []


def unpack(packed: str, chunks: Mapping[str, str]) -> str:
    if "\x01" not in packed:
        return packed
    return REFERENCE.sub(lambda reference: unpack(chunks[reference[1]], chunks), packed)


def _pack_text(text: str) -> Packed:
    chunks: dict[str, str] = {}
    parts = [_refer(chunk, chunks) for chunk in _cut(text.encode())]
    return Packed(_grouped(parts, chunks, at_most=1), chunks)


def _refer(chunk: bytes, chunks: dict[str, str]) -> str:
    digest = hashlib.blake2b(chunk, digest_size=16).hexdigest()
    chunks[digest] = chunk.decode()
    return f"\x01{digest}\x01"


def _cut(text: bytes) -> Iterator[bytes]:
    bits, start = text.translate(_BITS), 0
    while start < len(text):
        end = bits.find(_CUT, start + SHORTEST_CHUNK, start + LONGEST_CHUNK)
        end = _between_characters(text, start, end if end >= 0 else start + LONGEST_CHUNK)
        yield text[start:end]
        start = end


def _between_characters(text: bytes, start: int, end: int) -> int:
    """`end`, or just before it if it falls within a UTF-8 sequence or a JSON escape."""
    if end >= len(text):
        return len(text)
    if (backslash := text.rfind(b"\\", end - len(r"\u000"), end)) >= 0:
        in_a_row = backslash + 1 - start - len(text[start:backslash].rstrip(b"\\"))
        return backslash if in_a_row % 2 else backslash + 1
    while text[end] & 0xC0 == 0x80:
        end -= 1
    return end


def _grouped(parts: list[str], chunks: dict[str, str], *, at_most: int) -> str:
    while len(parts) > at_most:
        parts = [_refer(group.encode(), chunks) for group in _groups(parts)]
    return "".join(parts)


def _groups(parts: list[str]) -> Iterator[str]:
    """A group ends after one reference in sixteen."""
    group = []
    for part in parts:
        group.append(part)
        if len(group) == LARGEST_GROUP or (len(group) > 1 and part.endswith("0\x01")):
            yield "".join(group)
            group = []
    if group:
        yield "".join(group)
