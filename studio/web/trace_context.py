"""The caller's span, from the `traceparent` header of W3C Trace Context."""

import re

# No id may be all zeros, and only a later version than 00 may have more fields.
_TRACEPARENT = re.compile(r"(?!ff|00.{54})([0-9a-f]{2}-(?!0{32})[0-9a-f]{32}-(?!0{16})[0-9a-f]{16}-[0-9a-f]{2})(-.*)?")


def valid_traceparent(header: str | None) -> str | None:
    """An invalid header is ignored, as the standard asks."""
    match = _TRACEPARENT.fullmatch((header or "").strip())
    return match[1] if match else None
