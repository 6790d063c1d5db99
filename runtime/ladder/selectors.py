"""Selecting part of a text, by a path into its JSON or by a pattern."""

import math
from collections.abc import Iterator
from functools import lru_cache
from typing import Any

from runtime.ladder.matching import json_effort, last_match, pattern_error, pattern_size
from runtime.ladder.outputs import Found, Output
from runtime.ladder.part import Name, Part
from runtime.ladder.wording import quote, shorten
from runtime.wire import as_text, omitted_when

MAX_PATH_CHARACTERS = 1000
MAX_PATH_GROWTH = 256


class Selector(Part):
    path: Name | None = omitted_when(None, description="Take this JMESPath expression's value in the text's JSON.")
    extract: Name | None = omitted_when(
        None, description="Take this RE2 pattern's last match: its first group, if any."
    )

    @property
    def selects(self) -> bool:
        return bool(self.path or self.extract)

    def select(self, output: Output) -> str | None:
        """The selected text, or None when nothing is selected."""
        text = output.text
        if self.path:
            if (found := follow_path(self.path, output)) is None:
                return None
            text = as_text(found.value)
        return last_match(self.extract, text) if self.extract else text

    def describe_selector(self) -> str:
        parts = [f"path {quote(self.path)}" if self.path else "", f"extract /{shorten(self.extract or '')}/"]
        return " with ".join(filter(None, parts if self.extract else parts[:1]))

    def selection_effort(self, characters: int) -> float:
        """About how many microseconds `select` can take."""
        effort = json_effort(characters) + characters * len(self.path) / 50 if self.path else 0
        return effort + (characters * (1 + pattern_size(self.extract) / 20) if self.extract else 0)

    def selector_errors(self) -> Iterator[tuple[str, str]]:
        """Each key that cannot be used, and why."""
        if self.path and (error := path_error(self.path)):
            yield "path", error
        if self.extract and (error := pattern_error(self.extract)):
            yield "extract", f"this is not an RE2 pattern ({error}). Do without lookarounds and backreferences."


def follow_path(path: str, output: Output) -> Found | None:
    """None if the text holds no JSON, or the path leads to null."""
    from jmespath.exceptions import JMESPathError

    if (found := output.structure()) is None:
        return None
    try:
        value = _compile(path).search(found.value)
    except (JMESPathError, TypeError, ValueError, OverflowError):  # A function or comparison met the wrong type.
        return None
    return None if value is None else Found(value)


def path_error(path: str) -> str | None:
    from jmespath.exceptions import JMESPathError
    from jmespath.functions import Functions

    if len(path) > MAX_PATH_CHARACTERS:
        return f"a path may have {MAX_PATH_CHARACTERS:,} characters. Use a code step."
    try:
        nodes = list(_nodes(_compile(path).parsed))
    except (JMESPathError, RecursionError) as error:
        why = " ".join(str(error).partition(", for expression")[0].partition(":\n")[0].split())
        return f'this is not a JMESPath expression ({shorten(why)}). Write one like "order.items[0].name".'
    for node in nodes:
        if node["type"] == "function_expression" and node["value"] not in Functions.FUNCTION_TABLE:
            return f"JMESPath has no function {quote(node['value'])}."
    if math.prod(map(_growth, nodes)) > MAX_PATH_GROWTH:
        return "this path could multiply the size of its text too many times. Use a code step."
    return None


@lru_cache(maxsize=256)
def _compile(path: str) -> Any:
    import jmespath

    return jmespath.compile(path)


def _nodes(node: Any) -> Iterator[dict[str, Any]]:
    if isinstance(node, dict):  # A slice's children are numbers.
        yield node
        for child in node["children"]:
            yield from _nodes(child)


def _growth(node: dict[str, Any]) -> float:
    """How many times larger than its input this part of an expression can make a value."""
    match node:
        case {"type": "multi_select_list" | "multi_select_dict", "children": list(children)}:
            return len(children)
        case {"type": "function_expression", "value": "to_string"}:
            return 2
        case {"type": "function_expression", "value": "join", "children": [separator, *_]}:
            return 1 + len(str(separator["value"])) / 3 if separator["type"] == "literal" else math.inf
    return 1
