"""YAML as it is written. Unlike the reader's elements, nodes keep their extent, style, anchors and merges."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any, TypeAlias

from ruamel.yaml import YAML, events

from runtime.ladder.reading.document import HIDE_SEPARATORS, scalar_text
from runtime.ladder.reading.elements import Location, Scalar

BLOCK_STYLES = ("|", ">")
_REST_OF_LINE = re.compile(r"[^\r\n]*")


@dataclass(frozen=True)
class Bare:
    """A number or a boolean, as it is spelled."""

    text: str


Value: TypeAlias = str | Bare | list["Value"] | dict[str, "Value"] | None


@dataclass(eq=False)
class Node:
    event: Any
    start: int
    """Where it starts, with its anchor and tag."""
    end: int
    children: list["Node"] = field(default_factory=list)
    target: "Node | None" = None
    """What an alias stands for."""

    @property
    def resolved(self) -> "Node":
        return self.target or self

    @property
    def anchor(self) -> str | None:
        return None if self.target else self.event.anchor

    @property
    def column(self) -> int:
        return int(self.event.start_mark.column)

    @property
    def is_mapping(self) -> bool:
        return isinstance(self.event, events.MappingStartEvent)

    @property
    def is_flow(self) -> bool:
        return isinstance(self.event, events.CollectionStartEvent) and bool(self.event.flow_style)

    @property
    def style(self) -> str | None:
        """A scalar's quote or block indicator."""
        return self.event.style if isinstance(self.event, events.ScalarEvent) else None

    @property
    def ends_in_block_scalar(self) -> bool:
        return (
            self.children[-1].ends_in_block_scalar if self.children and not self.is_flow else self.style in BLOCK_STYLES
        )

    @property
    def entries(self) -> list[tuple["Node", "Node"]]:
        return list(zip(self.children[::2], self.children[1::2], strict=True)) if self.is_mapping else []

    @property
    def own(self) -> dict[str, "Node"]:
        """The values that are written in this mapping."""
        return {key.text: value for key, value in self.entries if not key.is_merge_key}

    @property
    def merged(self) -> list["Node"]:
        """The mappings after `<<`. The first that has a key wins."""
        given = [value.resolved for key, value in self.entries if key.is_merge_key]
        return [each.resolved for value in given for each in ([value] if value.is_mapping else value.children)]

    @property
    def members(self) -> dict[str, "Node"]:
        """Its own values, and those that it merges."""
        return {key: value for other in reversed(self.merged) for key, value in other.members.items()} | self.own

    @property
    def text(self) -> str:
        return scalar_text(self.resolved.event)

    @property
    def is_merge_key(self) -> bool:
        return not self.resolved.style and self.text == "<<"

    @property
    def value(self) -> Value:
        node = self.resolved
        if node.is_mapping:
            return {key: member.value for key, member in node.members.items()}
        if isinstance(node.event, events.SequenceStartEvent):
            return [item.value for item in node.children]
        return node.text if node.style or (node.event.tag or "").endswith(("!", ":str")) else plain_value(node.text)

    def walk(self) -> Iterator["Node"]:
        """Itself and all that is written inside it, in the order of the text."""
        yield self
        for child in self.children:
            yield from child.walk()


def plain_value(text: str) -> Value:
    """What `text` means without quotes."""
    scalar = Scalar(Location(), text, plain=True)
    if scalar.is_absent:
        return None
    return text if scalar.boolean is None and scalar.number is None else Bare(text)


def line_end(text: str, index: int) -> int:
    rest = _REST_OF_LINE.match(text, index)
    return rest.end() if rest else index


def parse_nodes(text: str) -> Node:
    """The root of a text that has one YAML document with content."""
    documents = Node(None, 0, 0)
    stack = [documents]
    anchors: dict[str, Node] = {}
    for event in YAML(typ="safe", pure=True).parse(text.translate(HIDE_SEPARATORS)):
        if isinstance(event, events.CollectionEndEvent):
            node = stack.pop()
            # A block's end mark is at the next token, past any comments.
            node.end = event.end_mark.index if node.is_flow else node.children[-1].end
        elif isinstance(event, events.NodeEvent):
            node = _node(text, event, stack[-1])
            stack[-1].children.append(node)
            if isinstance(event, events.AliasEvent):
                node.target = anchors[event.anchor]
            elif event.anchor:
                anchors[event.anchor] = node
            if isinstance(event, events.CollectionStartEvent):
                stack.append(node)
    return max(documents.children, key=lambda root: len(root.children))


def _node(text: str, event: Any, parent: Node) -> Node:
    node = Node(event, event.start_mark.index, event.end_mark.index)
    if node.style in BLOCK_STYLES:
        node.end = line_end(text, node.start + len(text[node.start : node.end].rstrip(" \r\n")))
    elif (
        node.start == node.end
        and isinstance(event, events.ScalarEvent)
        and len(parent.children) % 2
        and parent.is_mapping
    ):
        # The parser marks a missing value at the token after it.
        key_end = parent.children[-1].end
        colon = re.compile(r"[ \t]*:").match(text, key_end)
        node.start = node.end = colon.end() if colon else key_end
    return node
