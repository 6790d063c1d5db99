"""The ops with which a model edits a slate file. They apply in order, all or none."""

import re
from collections.abc import Iterable
from typing import Literal

from pydantic import ValidationError

from runtime.ladder.wording import quote
from runtime.providers.port import JsonObject
from runtime.providers.text import storable
from runtime.wire import Wire

MAX_OPS = 200


class EditError(ValueError):
    """The message is for the model."""


class Op(Wire):
    op: Literal["replace", "insertBefore", "insertAfter", "delete", "lineReplace", "lineDelete", "lineInsert"]
    anchor: str | None = None
    start: int | None = None
    end: int | None = None
    content: str | None = None
    was: str | None = None
    """The lines that the op replaced for its node. Once other lines have those numbers, it no longer applies."""


def apply_ops(content: str, ops: Iterable[object]) -> tuple[str, list[JsonObject]]:
    """The new content, and the ops as they are to be recorded."""
    applied: list[JsonObject] = []
    for number, written in enumerate(ops, 1):
        try:
            if number > MAX_OPS:
                raise EditError(f"an edit may have {MAX_OPS} ops")
            op = _read(written)
            content, op = _by_line(content, op) if op.op.startswith("line") else (_by_anchor(content, op), op)
        except EditError as error:
            raise EditError(f"Op {number} does not apply: {error}.") from None
        applied.append(op.model_dump(exclude_none=True))
    return content, applied


def lines_of(content: str) -> list[str]:
    """Each with its line break. Unlike `splitlines`, it breaks only at those that an editor counts."""
    return re.findall(r"[^\n]*\n|[^\n]+", content)


def _read(written: object) -> Op:
    try:
        op = Op.model_validate(written)
    except ValidationError as invalid:
        error = invalid.errors()[0]
        raise EditError(f"{'.'.join(map(str, error['loc'])) or 'it'} is not valid ({error['msg']})") from None
    if op.op in ("delete", "lineDelete"):
        return op.model_copy(update={"content": None})
    if op.content is None:
        raise EditError(f'{op.op} needs "content"')
    return op.model_copy(update={"content": storable(op.content)})


def _by_anchor(content: str, op: Op) -> str:
    if not op.anchor:
        raise EditError(f'{op.op} needs an "anchor"')
    if (start := content.find(op.anchor)) < 0:
        raise EditError(f"the anchor {quote(op.anchor)} is not in the file")
    if content.find(op.anchor, start + 1) >= 0:
        raise EditError(f"the anchor {quote(op.anchor)} occurs more than once. Make it longer")
    end = start + len(op.anchor)
    start, end = {"insertBefore": (start, start), "insertAfter": (end, end)}.get(op.op, (start, end))
    return content[:start] + (op.content or "") + content[end:]


def _by_line(content: str, op: Op) -> tuple[str, Op]:
    lines, inserts = lines_of(content), op.op == "lineInsert"
    if op.start is None:
        raise EditError(f'{op.op} needs "start"')
    start, end = op.start - 1, op.start - 1 if inserts else op.start if op.end is None else op.end
    if not 0 <= start <= end <= len(lines) or (start == end and not inserts):
        wanted = f"line {op.start}" if inserts or end == op.start else f"lines {op.start} to {end}"
        raise EditError(f"it names {wanted}, and the file has {len(lines)}")
    before, was, after = "".join(lines[:start]), "".join(lines[start:end]), "".join(lines[end:])
    if op.was is not None and op.was != was:
        raise EditError(f"lines {op.start} to {end} have changed")
    new = op.content or ""
    if (new or inserts) and not new.endswith("\n") and (after or content.endswith("\n")):
        new += "\n"
    if new and before and not before.endswith("\n"):
        before += "\n"
    return before + new + after, op if inserts else op.model_copy(update={"was": was})
