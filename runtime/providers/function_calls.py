"""Putting a reply's tool calls together from its chunks. Servers differ in how they tell one call from the next."""

import json
from dataclasses import dataclass, field
from typing import Any

from runtime.providers.port import FunctionCall, JsonObject
from runtime.providers.text import storable
from runtime.wire import as_json, as_text, read_json

MAX_CALLS = 1000


@dataclass(slots=True)
class _Draft:
    index: object
    id: str = ""
    name: str = ""
    pieces: list[str] = field(default_factory=list)
    extra_content: Any = None

    @property
    def has_whole_arguments(self) -> bool:
        return bool(self.pieces) and self.pieces[-1].rstrip().endswith("}") and bool(read_json("".join(self.pieces)))


class FunctionCallReader:
    def __init__(self) -> None:
        self._drafts: list[_Draft] = []
        self._thoughts: list[str] = []
        self._details: list[dict[str, Any]] = []

    def __len__(self) -> int:
        return len(self._drafts)

    def read_call(self, delta: dict[str, Any]) -> None:
        function = found if isinstance(found := delta.get("function"), dict) else {}
        id, name = str(delta.get("id") or ""), str(function.get("name") or "")
        arguments = "" if function.get("arguments") is None else as_text(function["arguments"])
        draft = self._draft_for(delta.get("index"), id, name, arguments)
        draft.id, draft.name = draft.id or id, draft.name or name
        draft.extra_content = delta.get("extra_content") or draft.extra_content
        if arguments:
            draft.pieces.append(arguments)

    def read_reasoning(self, delta: dict[str, Any]) -> None:
        if isinstance(thought := delta.get("reasoning_content"), str):
            self._thoughts.append(thought)
        for detail in found if isinstance(found := delta.get("reasoning_details"), list) else ():
            if isinstance(detail, dict):
                self._add_detail(detail)

    @property
    def calls(self) -> tuple[FunctionCall, ...]:
        return tuple(
            FunctionCall(
                id=storable(draft.id),
                name=storable(draft.name),
                arguments=storable("".join(draft.pieces)).strip() or "{}",
                extra_content=_storable_json(draft.extra_content),
            )
            for draft in self._drafts
        )

    @property
    def reasoning(self) -> JsonObject | None:
        if not self._drafts:
            return None
        thoughts = {"reasoning_content": "".join(self._thoughts)} if self._thoughts else {}
        return _storable_json(thoughts | ({"reasoning_details": self._details} if self._details else {})) or None

    def _draft_for(self, index: object, id: str, name: str, arguments: str) -> _Draft:
        """Only a delta that names a function can begin another call."""
        same_index = [draft for draft in self._drafts if index is None or draft.index == index]
        last = next((draft for draft in reversed(same_index) if id and draft.id == id), None)
        last = last or (same_index[-1] if same_index else None)
        if last and not (name and last.name):
            return last
        # Some servers repeat the name on every chunk, and others repeat an id for another call.
        looks_the_same = last and name == last.name and (id == last.id if id else index is not None)
        if last and looks_the_same and not (arguments.strip() and last.has_whole_arguments):
            return last
        self._drafts.append(_Draft(index))
        return self._drafts[-1]

    def _add_detail(self, detail: dict[str, Any]) -> None:
        """OpenRouter streams one block of reasoning in pieces, and its signature holds only for the whole."""
        last = self._details[-1] if self._details else {}
        key = {"reasoning.text": "text", "reasoning.summary": "summary"}.get(str(detail.get("type")))
        if key and all(last.get(name) == detail.get(name) for name in ("type", "index")):
            text = f"{last.get(key) or ''}{detail.get(key) or ''}"
            last |= {name: value for name, value in detail.items() if value} | {key: text}
        else:
            self._details.append(detail)


def _storable_json(value: Any) -> Any:
    return json.loads(storable(as_json(value)))
