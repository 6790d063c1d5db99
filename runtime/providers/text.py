"""From the pieces a model sends to pieces that are safe to store, each on its channel."""

import re
from typing import Literal

from runtime.providers.port import Channel, Listener

_UNSTORABLE = re.compile("[\0\ud800-\udfff]")
_OPEN, _CLOSE = "<think>", "</think>"
# The closing tag counts on a line of its own, or set hard against the end of a sentence or the start of the answer.
_FENCE_OR_TAG = re.compile(
    r"(?P<fence>^ {0,3}(?:```|~~~))|(?P<opening>^<think>)"
    r"|^ {0,3}</think>(?=[ \t\r]*$|\w)|(?<=[.!?])</think>(?=[ \t\r]*$|\w)",
    re.MULTILINE,
)


def storable(text: str) -> str:
    """Join surrogate pairs, and replace stray halves and NUL, which databases refuse."""
    return text.encode("utf-16-le", "surrogatepass").decode("utf-16-le", "replace").replace("\0", "\ufffd")


def split_reasoning(text: str) -> tuple[str, str]:
    """The reasoning and the output of a reply whose `<think>` was in the model's template, so only the end shows."""
    fenced = False
    for found in _FENCE_OR_TAG.finditer(text) if _CLOSE in text else ():
        if found["fence"]:
            fenced = not fenced
        elif found["opening"] and not fenced:
            break
        elif not fenced:
            return text[: found.start()].strip(), text[found.end() :].lstrip()
    return "", text


class ReplyText:
    """Hands a reply to a listener, holding back only what the next piece could change."""

    def __init__(self, listener: Listener) -> None:
        self._listener = listener
        self._place: Literal["start", "thinking", "after thinking", "output"] = "start"
        self._undecided = ""
        self._half_pairs: dict[Channel, str] = {}

    def content(self, piece: str) -> None:
        """A piece of the message, which may open with a `<think>` block."""
        if self._place != "output":
            piece = self._past_think_block(piece)
        self._send(piece, "output")

    def thinking(self, piece: str) -> None:
        self._send(piece, "thinking")

    def close(self) -> None:
        self._send(self._undecided, "thinking" if self._place == "thinking" else "output")
        for channel, half in self._half_pairs.items():
            self._listener.text(storable(half), channel)

    def _past_think_block(self, piece: str) -> str:
        text, self._undecided = self._undecided + piece, ""
        if self._place == "start":
            opening = text.lstrip()
            if opening.startswith(_OPEN):
                self._place, text = "thinking", opening.removeprefix(_OPEN)
            elif _OPEN.startswith(opening):
                self._undecided = text
                return ""
            else:
                self._place = "output"
        if self._place == "thinking":
            thought, closed, text = text.partition(_CLOSE)
            if closed:
                self._place = "after thinking"
            elif (tag := thought.rfind("<")) >= 0 and _CLOSE.startswith(thought[tag:]):
                thought, self._undecided = thought[:tag], thought[tag:]
            self.thinking(thought)
        if self._place == "after thinking" and (text := text.lstrip()):
            self._place = "output"
        return text

    def _send(self, piece: str, channel: Channel) -> None:
        if piece and (self._half_pairs or _UNSTORABLE.search(piece)):
            piece = self._half_pairs.pop(channel, "") + piece
            if "\ud800" <= piece[-1] <= "\udbff":
                piece, self._half_pairs[channel] = piece[:-1], piece[-1]
            piece = storable(piece)
        if piece:
            self._listener.text(piece, channel)
