"""The pieces of text to replace in order to set or remove one key of a mapping."""

import json
import re
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from runtime.ladder.editing.nodes import BLOCK_STYLES, Node, Value, line_end, parse_nodes
from runtime.ladder.editing.spelling import Spelling, inline, spellings

_COMMENT = re.compile(r"[ \t]+#.*")
_COMMENT_TEXT = re.compile(r"(?<=\s)#[^\r\n]*")
_COMMA = re.compile(r"\s*,\s*")
_LINE_BREAK = re.compile(r"\r\n|\n|\r")
_FIRST_LINE_INDENT = re.compile(r"[\r\n]( +)[^ \r\n]")


class Splice(NamedTuple):
    start: int
    end: int
    text: str = ""


class Source:
    """A text and its nodes. What can be written in several ways is offered in each, the best first."""

    def __init__(self, text: str) -> None:
        self.text = text
        self.root = parse_nodes(text)
        self.is_json = _is_json(text)
        self.newline = found[0] if (found := _LINE_BREAK.search(text)) else "\n"

    def spliced(self, splices: Iterable[Splice]) -> "Source":
        pieces, position = [], 0
        for start, end, text in sorted(splices):
            pieces += [self.text[position:start], text]
            position = end
        return Source("".join(pieces) + self.text[position:])

    def setting(self, mapping: Node, name: str, value: Value, *, keep_anchor: bool = True) -> Iterator[Splice]:
        old = mapping.own.get(name)
        like = old.style if old else None
        for spelling in spellings(value, like=like, in_flow=mapping.is_flow, as_json=self.is_json):
            if old is None:
                add = self._add_to_flow if mapping.is_flow else self._add_to_block
                yield add(mapping, inline(name, as_json=self.is_json), spelling)
            else:
                anchor = f"&{old.anchor} " if old.anchor and keep_anchor else ""
                yield self._replace(mapping, old, spelling._replace(head=anchor + spelling.head))

    def removing(self, mapping: Node, name: str) -> Iterator[Splice]:
        index = mapping.children.index(mapping.own[name])
        key, value = mapping.children[index - 1 : index + 1]
        if mapping.is_flow:
            splice = self._remove_from_flow(key, value, mapping.children[index - 2] if index > 1 else None)
            yield splice._replace(text=self._flow_comments(key, self._comments_in(value, key.end)))
            return
        end, line_start = line_end(self.text, value.end), key.start - key.column
        if kept := self._comments_in(value, key.end, end):
            yield Splice(key.start, end, (self.newline + " " * key.column).join(kept))
        elif self.text[line_start : key.start].strip():  # The next key moves up to the list's dash.
            yield Splice(key.start, len(self.text) - len(self.text[end:].lstrip()))
        elif line_break := _LINE_BREAK.match(self.text, end):
            yield Splice(line_start, line_break.end())
        else:
            yield Splice(line_start - len(self.newline), end)
            yield Splice(line_start, end)  # A block scalar above may need its last line break.

    def _replace(self, mapping: Node, old: Node, spelling: Spelling) -> Splice:
        key = mapping.children[mapping.children.index(old) - 1]
        if old.start == old.end:
            lead = ": " if old.start == key.end else " "
        else:  # A list may start in its key's column, and nothing else may.
            lead = "  " if not mapping.is_flow and old.column <= key.column else ""
        if mapping.is_flow:
            return Splice(old.start, old.end, lead + spelling.head + self._flow_comments(key, self._comments_in(old)))
        indent = key.column + 2
        was_indented = old.style in BLOCK_STYLES and _FIRST_LINE_INDENT.search(self.text, old.start, old.end)
        if was_indented and not re.search(r"[|>]\d", spelling.head):
            indent = len(was_indented[1])
        end, beside = line_end(self.text, old.end), self._comment(old)
        below = self._comments_in(old, end=end)
        if beside.strip() in below:
            below.remove(beside.strip())
        text = lead + spelling.head + beside + self._lines(spelling, indent)
        return Splice(old.start, end, (self.newline + " " * key.column).join([text, *below]))

    def _comments_in(self, value: Node, start: int | None = None, end: int | None = None) -> list[str]:
        """Those between the value's scalars. `start` and `end` widen the search to the space round it."""
        position, comments = start or value.start, []
        for scalar in (node for node in value.walk() if not (node.children or node.is_flow)):
            comments += _COMMENT_TEXT.findall(self.text, position, scalar.start)
            if scalar.style in BLOCK_STYLES:
                comments += _COMMENT_TEXT.findall(self.text, scalar.start, line_end(self.text, scalar.start))
            position = scalar.end
        comments += _COMMENT_TEXT.findall(self.text, position, end or value.end)
        return [comment.rstrip() for comment in comments]

    def _flow_comments(self, key: Node, comments: list[str]) -> str:
        return "".join(f" {comment}{self.newline}{' ' * key.column}" for comment in comments)

    def _comment(self, value: Node) -> str:
        """What follows the value on its line. For a block, what follows its header."""
        if value.style not in BLOCK_STYLES and (value.is_flow or not value.children):
            return self.text[value.end : line_end(self.text, value.end)]
        header_end = min([line_end(self.text, value.start), *(child.start for child in value.children[:1])])
        if found := _COMMENT.search(self.text, value.start, header_end):
            return found[0]
        return self.text[value.end : line_end(self.text, value.end)]

    def _lines(self, spelling: Spelling, indent: int) -> str:
        return "".join(self.newline + (line and " " * indent + line) for line in spelling.lines)

    def _add_to_block(self, mapping: Node, key: str, spelling: Spelling) -> Splice:
        first = mapping.children[0]
        entry = f"{key}: {spelling.head}{self._lines(spelling, first.column + 2)}"
        new_line = self.newline + " " * first.column
        # Not after a block scalar, whose text depends on the line breaks that follow it.
        if ends := [value.end for _, value in mapping.entries if not value.ends_in_block_scalar]:
            end = line_end(self.text, ends[-1])
            return Splice(end, end, new_line + entry)
        return Splice(first.start, first.start, entry + new_line)

    def _add_to_flow(self, mapping: Node, key: str, spelling: Spelling) -> Splice:
        if not mapping.children:
            return Splice(mapping.end - 1, mapping.end - 1, f"{key}: {spelling.head}")
        last_key, last = mapping.entries[-1]
        is_compact = self.is_json and self.text[last_key.end : last.start] == ":"
        space = "" if is_compact else " "
        before = self.text[last_key.start - last_key.column : last_key.start]
        separator = "," + (space if before.strip() else self.newline + before)
        entry = f"{key}:{space}{spelling.head}"
        # A comment stays by its key, and a comma straight after a colon would be read as part of the key.
        if last.start == last.end or "#" in self.text[last.end : min(line_end(self.text, last.end), mapping.end)]:
            return Splice(last_key.start, last_key.start, entry + separator)
        return Splice(last.end, last.end, separator + entry)

    def _remove_from_flow(self, key: Node, value: Node, previous: Node | None) -> Splice:
        has_comment = "#" in self.text[value.end : line_end(self.text, value.end)]
        if previous and _COMMA.fullmatch(self.text, previous.end, key.start) and not has_comment:
            return Splice(previous.end, value.end)
        comma = _COMMA.match(self.text, value.end)
        if not comma and previous and _COMMA.fullmatch(self.text, previous.end, key.start):
            return Splice(previous.end, value.end)
        return Splice(key.start, comma.end() if comma else value.end)


def _is_json(text: str) -> bool:
    try:
        json.loads(text)
    except ValueError:
        return False
    return True
