"""The `inline` mode's wrapping of the trace text."""

import re

_TAG = re.compile("<(?=/?think)", re.IGNORECASE)
_START_OF_TAG = re.compile(r"</?(t(h(i(n)?)?)?)?\Z", re.IGNORECASE)


class ThinkBlock:
    def __init__(self) -> None:
        self._opened = self._closed = False
        self._undecided = ""

    def add(self, text: str) -> str:
        """A node's own tags would end the block early, so they are escaped, even when split between tokens."""
        if self._closed or not text:
            return ""
        text = self._undecided + text
        cut = start.start() if (start := _START_OF_TAG.search(text, max(len(text) - 6, 0))) else len(text)
        opening, self._opened, self._undecided = "" if self._opened else "<think>\n", True, text[cut:]
        return opening + _TAG.sub("&lt;", text[:cut])

    def close(self) -> str:
        closing = "</think>\n\n" if self._opened and not self._closed else ""
        self._closed = True
        return closing
