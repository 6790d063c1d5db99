"""Storing a long text once, however many events repeat it.

In a payload's JSON each long text gives way to a reference: its digest between two control characters, which valid
JSON never holds unescaped. Unpacking is plain substitution, so an event can be sent without being parsed.
"""

import hashlib
import re
from collections.abc import Mapping

from pydantic_core import to_json

from runtime.events.envelope import Payload

LONG = 1024
REFERENCE = re.compile("\x01([0-9a-f]{32})\x01")


def pack(payload: Payload, data: str) -> tuple[str, dict[str, str]]:
    """`data`, the payload's JSON, with references; and the texts by digest, escaped as they stood in it."""
    pieces, texts, done = [], {}, 0
    for text in payload.shared_texts() if len(data) >= LONG else ():
        if len(text) >= LONG and (start := data.find(escaped := to_json(text)[1:-1].decode(), done)) >= 0:
            digest = hashlib.blake2b(escaped.encode(), digest_size=16).hexdigest()
            texts[digest] = escaped
            pieces += [data[done:start], f"\x01{digest}\x01"]
            done = start + len(escaped)
    return "".join([*pieces, data[done:]]), texts


def references(packed: str) -> list[str]:
    return REFERENCE.findall(packed)


def unpack(packed: str, texts: Mapping[str, str]) -> str:
    return REFERENCE.sub(lambda reference: texts[reference[1]], packed)
