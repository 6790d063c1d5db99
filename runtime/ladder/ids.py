"""Ladder ids, such as `@alice/helper@v3` and `local/helper@prod`."""

import re
from dataclasses import dataclass
from typing import Self

from runtime.ladder.wording import quote

NAME_PATTERN = r"[A-Za-z0-9][A-Za-z0-9_.-]{0,99}"
"""Safe as a path part and as a URL segment. It has no anchors: use it with `re.fullmatch`."""

LABEL_PATTERN = r"(?!v[0-9]+\Z)[a-z0-9-]{1,100}"
LABEL_RULE = 'A label has up to 100 lower-case letters, digits and dashes, and is not "v" and a number.'

_ID = re.compile(
    rf"(?P<author>@?\w[\w.@+-]{{0,149}})/(?P<name>{NAME_PATTERN})"
    rf"(?:@v(?P<version>[1-9][0-9]{{0,8}})|@(?P<label>{LABEL_PATTERN}))?"
)


@dataclass(frozen=True)
class LadderId:
    author: str | None
    """None for `local/`."""
    name: str
    version: int | None = None
    label: str | None = None
    """An id has a version or a label, never both."""

    @classmethod
    def parse(cls, text: str) -> Self:
        match = _ID.fullmatch(text.strip())
        if not match:
            raise ValueError(
                f"{quote(text)} is not a ladder id. Write local/name or @author/name, with @v2 after it for one "
                "version, or a label such as @prod. A name starts with a letter or digit and holds up to 100 letters, "
                f"digits, dots, hyphens and underscores. {LABEL_RULE}"
            )
        author = None if match["author"] == "local" else match["author"].removeprefix("@")
        return cls(author, match["name"], int(match["version"]) if match["version"] else None, match["label"])

    def __str__(self) -> str:
        author = "local" if self.author is None else f"@{self.author}"
        pin = f"v{self.version}" if self.version else self.label
        return f"{author}/{self.name}" + (f"@{pin}" if pin else "")
