"""Websocket frames, each under the 1 MiB that Daphne and most clients allow."""

import json
from collections.abc import Iterable, Iterator
from typing import Any, NamedTuple

from runtime.wire import as_text
from studio.runs.storage.reading import Entry

FRAME_BYTES = 1_000_000


class Frame(NamedTuple):
    text: str
    size: int
    last_seq: int


def frames(entries: Iterable[Entry]) -> Iterator[Frame]:
    events: list[str] = []
    size = seq = 0
    for entry in entries:
        event = entry.json
        if (length := len(event.encode())) > FRAME_BYTES:
            length = len((event := as_text(shortened(json.loads(event)) | {"truncated": True})).encode())
        if size + length > FRAME_BYTES:
            yield _frame(events, size, seq)
            events, size = [], 0
        events.append(event)
        size, seq = size + length + 1, entry.seq
    if events:
        yield _frame(events, size, seq)


def shortened(value: dict[str, Any]) -> dict[str, Any]:
    """With its long texts and lists cut until it fits a frame."""
    longest = 50_000
    while len(as_text(cut := {key: _cut(item, longest) for key, item in value.items()}).encode()) > FRAME_BYTES // 2:
        longest //= 4
    return cut


def _cut(value: Any, longest: int) -> Any:
    match value:
        case str():
            return value[: max(longest, 100)]
        case list():
            return [_cut(item, longest) for item in value[:longest]]
        case dict():
            return {key[:200]: _cut(item, longest) for key, item in list(value.items())[: max(longest, 30)]}
    return value


def _frame(events: list[str], size: int, last_seq: int) -> Frame:
    return Frame(f'{{"events":[{",".join(events)}]}}', size, last_seq)
