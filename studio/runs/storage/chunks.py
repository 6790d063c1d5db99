"""The chunks of `runtime.events.packing`, each stored once for a user and kept for as long as something refers to it.

A run is linked only to the chunks that its events name. Those further down count the chunks that name them.
"""

import zlib
from collections import Counter, defaultdict
from collections.abc import Collection, Container, Iterable, Iterator, Mapping
from itertools import islice
from typing import TypeVar

from django.db.models import F, QuerySet

from runtime.events.packing import references
from studio.refusals import NotFound
from studio.runs.models import Chunk, ChunkLink, ChunkStore, SharedText

T = TypeVar("T")
KEYS_PER_QUERY = 5000


def load(run_id: str, digests: set[str], known: Container[str] = ()) -> dict[str, str]:
    """These chunks of a run and all below them, except what is `known`, with one query for each level."""
    loaded: dict[str, str] = {}
    while wanted := {digest for digest in digests if digest not in known and digest not in loaded}:
        level: dict[str, str] = {}
        for page in _pages(wanted):
            rows = Chunk.objects.filter(user__runs=run_id, digest__in=page).values_list("digest", "data")
            level |= {digest: _text(data) for digest, data in rows}
        for page in _pages(wanted - level.keys()):
            level |= dict(SharedText.objects.filter(run=run_id, digest__in=page).values_list("digest", "text"))
        if len(level) < len(wanted):
            raise NotFound("This run has been deleted.")
        loaded |= level
        digests = named_in(level.values())
    return loaded


def named_in(packed: Iterable[str]) -> set[str]:
    return {digest for each in packed for digest in references(each)}


def store(user_id: int, named: Mapping[str, set[str]], chunks: Mapping[str, str]) -> None:
    """Link each run to the digests that its new events name, and add those of `chunks` that the user lacks."""
    _lock(user_id)
    ids: dict[str, int] = {}
    new: set[str] = set()
    wanted = set[str]().union(*named.values())
    while wanted:
        for page in _pages(wanted):
            ids |= dict(_of(user_id, page).values_list("digest", "id"))
        missing = wanted - ids.keys()
        new |= missing
        wanted = named_in(chunks[digest] for digest in missing) - new - ids.keys()
    if new:
        parents = _count_parents(chunks[digest] for digest in new)
        rows = [
            Chunk(user_id=user_id, digest=digest, parents=parents.pop(digest, 0), data=_compressed(chunks[digest]))
            for digest in new
        ]
        ids |= {row.digest: row.id for row in Chunk.objects.bulk_create(rows, batch_size=1000)}
        _add_parents(user_id, parents, sign=1)
        _add_bytes(user_id, sum(len(row.data) for row in rows))
    links = [ChunkLink(run_id=run_id, chunk_id=ids[digest]) for run_id, digests in named.items() for digest in digests]
    ChunkLink.objects.bulk_create(links, ignore_conflicts=True, batch_size=1000)


def linked_by(links: QuerySet[ChunkLink]) -> dict[int, set[str]]:
    """The digests by user, for `release` once these links are deleted."""
    digests = defaultdict(set)
    for user_id, digest in links.values_list("chunk__user", "chunk__digest"):
        digests[user_id].add(digest)
    return digests


def release(candidates: Mapping[int, set[str]]) -> None:
    """Delete those that nothing refers to any more, and what only they referred to."""
    for user_id, digests in sorted(candidates.items()):
        _lock(user_id)
        while digests:
            parents = Counter[str]()
            for page in _pages(digests):
                unused = dict(_of(user_id, page).filter(parents=0, links=None).values_list("id", "data"))
                parents += _count_parents(map(_text, unused.values()))
                Chunk.objects.filter(id__in=unused).delete()
                _add_bytes(user_id, -sum(map(len, unused.values())))
            _add_parents(user_id, parents, sign=-1)
            digests = set(parents)


def _lock(user_id: int) -> None:
    """Until the transaction ends, so that no chunk is deleted between being found and being linked to.

    Take it after every other lock, and for several users in the order of their ids.
    """
    ChunkStore.objects.select_for_update().get_or_create(user_id=user_id)


def _of(user_id: int, digests: Collection[str]) -> QuerySet[Chunk]:
    return Chunk.objects.filter(user=user_id, digest__in=digests)


def _count_parents(texts: Iterable[str]) -> Counter[str]:
    return Counter(digest for text in texts for digest in set(references(text)))


def _add_parents(user_id: int, parents: Counter[str], *, sign: int) -> None:
    for count in set(parents.values()):
        for page in _pages(digest for digest in parents if parents[digest] == count):
            _of(user_id, page).update(parents=F("parents") + sign * count)


def _add_bytes(user_id: int, count: int) -> None:
    if count:
        ChunkStore.objects.filter(user=user_id).update(size=F("size") + count)


def _compressed(text: str) -> bytes:
    return zlib.compress(text.encode(), level=1)


def _text(data: bytes | memoryview) -> str:
    return zlib.decompress(data).decode()


def _pages(keys: Iterable[T]) -> Iterator[list[T]]:
    keys = iter(keys)
    while page := list(islice(keys, KEYS_PER_QUERY)):
        yield page
