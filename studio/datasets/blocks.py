"""Writes a version's cases as blocks, sharing those that an earlier version already has."""

from collections.abc import Iterable, Iterator
from typing import NamedTuple

from django.db.models import Sum

from runtime.experiments.tables import Case
from runtime.wire import as_json
from studio.accounts.models import User
from studio.datasets.models import Block, DatasetVersion, Placement

BLOCK_CASES = 200
BLOCK_CHARACTERS = 64_000


class Piece(NamedTuple):
    block_id: int
    cases: int


def as_lines(columns: list[str], cases: Iterable[Case]) -> list[str]:
    return [as_json([case.get(column) for column in columns]) for case in cases]


def write(version: DatasetVersion, lines: list[str]) -> None:
    _place(version, _store(version.owner_id, lines))


def splice(version: DatasetVersion, base: DatasetVersion, start: int, stop: int, lines: list[str]) -> None:
    """Give `version` the cases of `base`, with `lines` in place of those from `start` to `stop`."""
    before, after = [], []
    rewritten_start, rewritten_stop = start, stop
    for block_id, first, last in base.placements.values_list("block", "start", "stop"):
        # The last block is rewritten for an addition, so that cases added one by one do not get a block each.
        if last <= min(start, base.size - 1):
            before.append(Piece(block_id, last - first))
        elif first >= stop:
            after.append(Piece(block_id, last - first))
        else:
            rewritten_start, rewritten_stop = min(rewritten_start, first), max(rewritten_stop, last)
    lines = [*base.lines(rewritten_start, start - rewritten_start), *lines, *base.lines(stop, rewritten_stop - stop)]
    _place(version, [*before, *_store(version.owner_id, lines), *after])


def delete_unplaced(owner_id: int) -> None:
    Block.objects.filter(owner_id=owner_id, placements=None).only("pk").delete()


def stored_bytes(user: User) -> int:
    return user.dataset_blocks.aggregate(total=Sum("size"))["total"] or 0


def _store(owner_id: int, lines: list[str]) -> list[Piece]:
    texts = ["\n".join(group) for group in _groups(lines)]
    blocks = [Block(owner_id=owner_id, text=text, size=len(text.encode())) for text in texts]
    return [Piece(block.pk, block.text.count("\n") + 1) for block in Block.objects.bulk_create(blocks, batch_size=50)]


def _groups(lines: list[str]) -> Iterator[list[str]]:
    group: list[str] = []
    characters = 0
    for line in lines:
        if group and (len(group) == BLOCK_CASES or characters + len(line) > BLOCK_CHARACTERS):
            yield group
            group, characters = [], 0
        group.append(line)
        characters += len(line)
    if group:
        yield group


def _place(version: DatasetVersion, pieces: list[Piece]) -> None:
    placements, start = [], 0
    for block_id, cases in pieces:
        placements.append(Placement(version=version, block_id=block_id, start=start, stop=start + cases))
        start += cases
    Placement.objects.bulk_create(placements)
