"""What callers and people say about a run, with its limits. It is kept outside the log, and travels in an export."""

from typing import Annotated

from pydantic import AfterValidator, Field, StrictInt, StringConstraints

MAX_TAGS, MAX_TAG_LENGTH = 20, 100
MAX_METADATA_KEYS, MAX_KEY_LENGTH, MAX_VALUE_LENGTH = 16, 64, 512  # The same as OpenAI's.
MAX_NOTE_LENGTH = 10_000


def _without_nul(text: str) -> str:
    if "\0" in text:
        raise ValueError("a NUL character cannot be stored")
    return text


def _one_line(text: str) -> str:
    if len(text.splitlines()) != 1:
        raise ValueError("a tag is one line of text")
    return text


def _distinct(tags: list[str]) -> list[str]:
    return list(dict.fromkeys(tags))


_STORABLE = AfterValidator(_without_nul)

Tag = Annotated[
    str,
    StringConstraints(strip_whitespace=True, min_length=1, max_length=MAX_TAG_LENGTH),
    AfterValidator(_one_line),
    _STORABLE,
]
Tags = Annotated[list[Tag], Field(max_length=MAX_TAGS), AfterValidator(_distinct)]
MetadataKey = Annotated[str, Field(min_length=1, max_length=MAX_KEY_LENGTH), _STORABLE]
MetadataValue = Annotated[str, Field(max_length=MAX_VALUE_LENGTH), _STORABLE]
Metadata = Annotated[dict[MetadataKey, MetadataValue], Field(max_length=MAX_METADATA_KEYS)]
Note = Annotated[str, Field(max_length=MAX_NOTE_LENGTH), _STORABLE]
Rating = Annotated[StrictInt, Field(ge=-1, le=1, description="1 for good, -1 for bad, or 0 for none.")]

MAX_FORK_NOTES, MAX_FORK_NOTE_LENGTH = 12, 100
ForkNotes = Annotated[
    list[Annotated[str, Field(max_length=MAX_FORK_NOTE_LENGTH), _STORABLE]], Field(max_length=MAX_FORK_NOTES)
]
