"""A model's or a user's text must never act on the terminal that shows it."""

import re
from typing import TextIO, cast

from django.core.management.base import OutputWrapper
from rich.console import Console

# Control characters but for tab and line feed, and the marks that reverse the direction of text.
_ACTIVE = re.compile("[\0-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]")


def printable(text: str) -> str:
    """With each control character spelt out as a JSON escape, so JSON stays valid and keeps its meaning."""
    return _ACTIVE.sub(lambda found: f"\\u{ord(found[0]):04x}", text.replace("\r\n", "\n"))


def one_line(text: str) -> str:
    return printable(" ".join(text.split()))


def write_result(stdout: OutputWrapper, text: str) -> None:
    """Exact in a file or a pipe, and harmless on a terminal. It ends with a line feed."""
    stdout.write(printable(text) if stdout.isatty() else text)


def console_on(stdout: OutputWrapper) -> Console:
    """Rich needs the stream itself, since Django's wrapper ends each write with a line feed."""
    return Console(file=cast(TextIO, stdout._out))
