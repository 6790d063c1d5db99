"""Escapes text from models and users, so that it cannot send commands to a terminal."""

import re
from typing import Any, TextIO, cast

from django.core.management.base import OutputWrapper
from rich.console import Console

# Control characters except tab and line feed, bidirectional overrides, and surrogates, which cannot be encoded.
_UNSAFE = re.compile("[\0-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff]")


def printable(text: str) -> str:
    """Replace each control character with its JSON escape, so JSON stays valid and keeps its meaning."""
    return _UNSAFE.sub(lambda found: f"\\u{ord(found[0]):04x}", text.replace("\r\n", "\n"))


def one_line(text: str) -> str:
    return printable(" ".join(text.split()))


def write_result(stdout: OutputWrapper, text: str) -> None:
    """Write the text and a final line feed: unchanged to a file or a pipe, and escaped to a terminal."""
    stdout.write(printable(text) if stdout.isatty() else text)


class _RawOutput:
    """A command's output, without the line feed that Django adds to each write."""

    def __init__(self, stdout: OutputWrapper) -> None:
        self._stdout = stdout

    def write(self, text: str) -> None:
        self._stdout.write(text, ending="")

    def __getattr__(self, name: str) -> Any:
        return getattr(self._stdout, name)


def console_on(stdout: OutputWrapper) -> Console:
    return Console(file=cast(TextIO, _RawOutput(stdout)))
