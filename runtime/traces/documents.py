"""What the readers of run traces and of exports share: a file as JSON, and how they refuse one."""

import json
from typing import Any

from pydantic import ValidationError
from pydantic_core import from_json


class UnreadableError(ValueError):
    """A file cannot be imported. The message gives the cause, and leaves it to the caller to name the file."""


def read_document(content: bytes) -> tuple[str, dict[str, Any]]:
    """The file's text, and the JSON object in it."""
    try:
        text = content.decode(json.detect_encoding(content))
    except UnicodeDecodeError as error:
        raise UnreadableError(f"Byte {error.start:,} is not valid text. Save the file as JSON in UTF-8.") from None
    if not text.strip():
        raise UnreadableError("The file is empty.")
    try:
        document = from_json(text, allow_inf_nan=False)
    except ValueError as error:
        if str(error).startswith("EOF"):
            raise UnreadableError(f"The file is cut short: {error}. Copy or export it again.") from None
        raise UnreadableError(f"The file is not valid JSON: {error}.") from None
    if not isinstance(document, dict):
        raise UnreadableError("The file holds JSON, but not an object as a run trace or an export does.")
    return text, document


def first_error(error: ValidationError) -> str:
    """Such as `activities[2].started_at is missing`."""
    first = error.errors(include_url=False)[0]
    place = "".join(f"[{part}]" if isinstance(part, int) else f".{part[:60]}" for part in first["loc"]).lstrip(".")
    if first["type"] == "missing":
        return f"{place} is missing"
    if first["type"] == "model_type":
        return f"{place} should be an object".lstrip()
    message = first["msg"].removeprefix("Value error, ").removeprefix("Input ")
    shown = "" if isinstance(first["input"], dict | list) else f" (it is {json.dumps(first['input'])[:60]})"
    return f"{place}{' ' if message.startswith('should') else ': '}{message}{shown}".lstrip(": ")
