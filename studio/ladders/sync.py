"""Saving and reading many ladders at once: the studio's side of `push` and `pull`."""

from hashlib import sha256

from django.db import transaction
from pydantic import Field

from runtime.ladder import Problem
from runtime.ladder.wording import quote
from runtime.wire import StrictWire, Wire
from studio.accounts.models import User
from studio.ladders import labels, library
from studio.ladders.models import LadderVersion
from studio.refusals import Invalid, TooLarge

MAX_LADDERS = 1000


class NamedSource(StrictWire):
    name: str
    source: str


class Push(StrictWire):
    ladders: list[NamedSource] = Field(min_length=1, max_length=MAX_LADDERS)
    label: str | None = Field(None, description="Point this label at each ladder's resulting version.")


class PushedLadder(Wire):
    id: str
    version: int
    changed: bool = Field(description="False if the source was that of the latest version.")
    problems: list[Problem]


class Pushed(Wire):
    ladders: list[PushedLadder] = Field(description="In the order that they were sent.")


class PulledLadder(Wire):
    name: str
    version: int
    source: str
    digests: list[str] = Field(description="The SHA-256 of each version's source, with LF line endings and no BOM.")


class Pulled(Wire):
    ladders: list[PulledLadder]


def digest(source: str) -> str:
    return sha256(library.normalized(source).encode()).hexdigest()


def push(user: User, request: Push) -> Pushed:
    if request.label is not None:
        labels.check_label(request.label)
    prepared = _prepare(user, request.ladders)
    names: dict[int, str] = {}
    results = []
    with transaction.atomic():
        for name, draft in prepared:
            version = library.store_version(user, name, draft)
            ladder = version.ladder
            if ladder.pk in names:  # Perhaps by a former name.
                raise Invalid(f"Nothing was saved: {quote(names[ladder.pk])} and {quote(name)} both name {ladder}.")
            names[ladder.pk] = name
            if request.label:
                labels.move_label(user, ladder, request.label, version.number)
            results.append(
                PushedLadder(
                    id=ladder.ladder_id, version=version.number, changed=version is draft, problems=version.warnings
                )
            )
        # A file with an example's very text is the user's own from now on, so that `pull` returns it.
        user.ladders.filter(pk__in=names).update(from_example=False)
    return Pushed(ladders=results)


def _prepare(user: User, sources: list[NamedSource]) -> list[tuple[str, LadderVersion]]:
    prepared, errors = [], []
    for each in sources:
        try:
            prepared.append((each.name, library.prepare_version(user, each.name, each.source)))
        except (Invalid, TooLarge) as refusal:
            errors.append(f"{quote(each.name)}: {refusal.detail}")
    if errors:
        raise Invalid("\n".join([*errors, "Nothing was saved."]))
    return prepared


def pull(user: User) -> Pulled:
    own = library.latest_versions(user).filter(ladder__owner=user)
    latest = own.exclude(ladder__from_example=True, ladder__shared=False).defer(None).defer("parsed")
    return Pulled(ladders=[_pulled(version) for version in latest.order_by("ladder__name")])


def _pulled(version: LadderVersion) -> PulledLadder:
    sources = version.ladder.versions.values_list("source", flat=True).iterator(chunk_size=20)
    return PulledLadder(
        name=version.ladder.name, version=version.number, source=version.source, digests=[*map(digest, sources)]
    )
