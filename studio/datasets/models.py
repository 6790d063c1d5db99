"""A version's cases are stored in blocks that versions share, so an edit writes one block and not the whole table."""

import json
from collections.abc import Iterable, Iterator
from functools import reduce
from itertools import groupby
from operator import or_

from django.conf import settings
from django.db import models
from django.db.models import Q

from runtime.experiments.tables import Case

BLOCKS_PER_QUERY = 50


class Dataset(models.Model):
    """A name for a series of versions. Its row is locked while the next one is made."""

    owner = models.ForeignKey(settings.AUTH_USER_MODEL, models.CASCADE, related_name="datasets")
    name = models.CharField(max_length=100)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["owner", "name"], name="one_dataset_per_name")]

    def __str__(self) -> str:
        return self.name


class DatasetVersion(models.Model):
    """A table that never changes. It has no `dataset` if it was never saved under a name, or has outlived one."""

    owner = models.ForeignKey(settings.AUTH_USER_MODEL, models.CASCADE, related_name="dataset_versions")
    dataset = models.ForeignKey(Dataset, models.SET_NULL, null=True, related_name="versions")
    name = models.TextField()
    number = models.PositiveIntegerField()
    columns = models.JSONField()
    size = models.PositiveIntegerField(help_text="The number of cases.")
    note = models.TextField(blank=True, help_text="What made this version.")
    created_at = models.DateTimeField(auto_now_add=True)

    class Meta:
        ordering = ["-number"]
        constraints = [models.UniqueConstraint(fields=["dataset", "number"], name="one_dataset_version_per_number")]

    def __str__(self) -> str:
        return f"{self.name}@v{self.number}"

    def cases(self, offset: int = 0, limit: int | None = None) -> list[Case]:
        return [self._case(line) for line in self.lines(offset, limit)]

    def cases_numbered(self, numbers: Iterable[int]) -> dict[int, Case]:
        """Counted from 1. A number that no case has is left out."""
        wanted = sorted({number for number in numbers if 1 <= number <= self.size})
        found: dict[int, Case] = {}
        for at in range(0, len(wanted), BLOCKS_PER_QUERY):
            some = wanted[at : at + BLOCKS_PER_QUERY]
            holding = reduce(or_, (Q(start__lt=last, stop__gte=first) for first, last in _ranges(some)))
            for start, text in self.placements.filter(holding).values_list("start", "block__text"):
                lines = text.split("\n")
                found |= {n: self._case(lines[n - 1 - start]) for n in some if start < n <= start + len(lines)}
        return found

    def lines(self, offset: int = 0, limit: int | None = None) -> Iterator[str]:
        """Each case as it is stored: a JSON array of its values. No cursor is held open between blocks."""
        end = self.size if limit is None else min(self.size, offset + limit)
        while offset < end:
            placements = self.placements.filter(stop__gt=offset, start__lt=end)
            blocks = placements.values_list("start", "stop", "block__text")[:BLOCKS_PER_QUERY]
            if not blocks:
                raise DatasetVersion.DoesNotExist(f"{self} was deleted while it was being read.")
            for start, stop, text in blocks:
                yield from text.split("\n")[offset - start : end - start]
                offset = stop

    def _case(self, line: str) -> Case:
        return dict(zip(self.columns, json.loads(line), strict=True))


class Block(models.Model):
    """Consecutive cases, one JSON array of values a line."""

    owner = models.ForeignKey(settings.AUTH_USER_MODEL, models.CASCADE, related_name="dataset_blocks")
    size = models.PositiveIntegerField(help_text="Of the text, in bytes.")
    text = models.TextField()

    def __str__(self) -> str:
        return f"Block {self.pk}"


class Placement(models.Model):
    """Says that a block holds a version's `cases[start:stop]`."""

    version = models.ForeignKey(DatasetVersion, models.CASCADE, related_name="placements", db_index=False)
    block = models.ForeignKey(Block, models.CASCADE, related_name="placements")
    start = models.PositiveIntegerField()
    stop = models.PositiveIntegerField()

    class Meta:
        ordering = ["stop"]
        constraints = [models.UniqueConstraint(fields=["version", "stop"], name="one_block_per_place")]

    def __str__(self) -> str:
        return f"Cases {self.start + 1} to {self.stop} of {self.version}"


def _ranges(numbers: list[int]) -> Iterator[tuple[int, int]]:
    """The first and last of each range of consecutive numbers."""
    for _, group in groupby(enumerate(numbers), lambda pair: pair[1] - pair[0]):
        consecutive = [number for _, number in group]
        yield consecutive[0], consecutive[-1]
