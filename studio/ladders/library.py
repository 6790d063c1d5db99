"""Saving, finding, sharing and deleting ladders."""

import re
from contextlib import suppress
from functools import partial
from itertools import chain, count

from django.conf import settings
from django.db import transaction
from django.db.models import OuterRef, Q, QuerySet, Subquery

from runtime.ladder import MAX_SOURCE_BYTES, MAXIMA, NAME_PATTERN, Ceilings, LadderId, Reading, read_ladder, suggest
from runtime.ladder.wording import quote
from studio import compute, sql
from studio.accounts.models import User
from studio.ladders.gallery import Example, examples
from studio.ladders.labels import missing_label
from studio.ladders.models import FormerName, Ladder, LadderVersion
from studio.ladders.signals import ladder_renamed
from studio.refusals import Conflict, Invalid, NotFound, TooLarge

NAME_STEM_LENGTH = 90
NAME_RULE = "Use up to 100 letters, digits, dots, hyphens and underscores, starting with a letter or digit."


def maxima() -> Ceilings:
    """The highest ceilings that a ladder may ask for in this studio."""
    return MAXIMA.model_copy(update=settings.MAXIMA)


def check_size(source: str) -> None:
    if len(source.encode()) > MAX_SOURCE_BYTES:
        raise TooLarge("A ladder may be 1 MB at most. Move long texts into a run's inputs or a slate.")


def check_source(user: User, source: str) -> Reading:
    check_size(source)
    # Ladders of an ordinary size are read here, so that the editor never waits for a process to start.
    return compute.for_user(user.pk, partial(read_ladder, source, maxima()), effort=len(source))


def save_ladder(
    user: User, name: str, source: str, *, shared: bool | None = None, base: int | None = None
) -> LadderVersion:
    """Make `source` the latest version. With `base`, only if that is still the latest (0: if there is none)."""
    return store_version(user, name, prepare_version(user, name, source), shared=shared, base=base)


def prepare_version(user: User, name: str, source: str) -> LadderVersion:
    """Check the name and the source, and return an unsaved version. It can be slow, so hold no lock meanwhile."""
    _check_name(name)
    reading = check_source(user, source)
    problems = [problem.model_dump() for problem in reading.problems]
    if reading.ladder is None:
        first, *others = reading.errors
        more = f" (and {len(others)} more)" if others else ""
        raise Invalid(f"The ladder is not valid. Line {first.line}: {first.message}{more}", problems=problems)
    return LadderVersion(
        source=source,
        parsed=reading.ladder.model_dump_json(),
        title=reading.ladder.name,
        description=reading.ladder.description or "",
        has_slates=bool(reading.ladder.slates),
        warnings=problems,
    )


def store_version(
    user: User, name: str, version: LadderVersion, *, shared: bool | None = None, base: int | None = None
) -> LadderVersion:
    """Save a prepared version and return it, or return the latest if that has the same text."""
    with transaction.atomic():
        _lock_names(user)
        if base == 0:
            _move_example_aside(user, name)
        ladder = _holder(user, name) or user.ladders.create(name=name)
        if base == 0 and ladder.name != name:
            raise Conflict(_name_taken_message(ladder, name))
        latest = ladder.versions.first()
        if shared is not None:
            share_ladder(ladder, shared)
        if latest and normalized(latest.source) == normalized(version.source):
            return latest
        number = latest.number if latest else 0
        if latest and base not in (None, number):
            raise Conflict(_conflict_message(ladder, number, base), version=number)
        user.ladders.filter(pk=ladder.pk).update(from_example=False)
        version.ladder, version.number = ladder, number + 1
        version.save()
        return version


@transaction.atomic
def rename_ladder(ladder: Ladder, name: str, *, free_old_names: bool = False) -> None:
    """Its old ids keep working. With `free_old_names`, only until another ladder takes them."""
    _check_name(name)
    _lock_names(ladder.owner)
    ladder.refresh_from_db(fields=["name"])
    if name != ladder.name:
        _move_example_aside(ladder.owner, name)
        if (holder := _holder(ladder.owner, name)) and holder != ladder:
            raise Conflict(_name_taken_message(holder, name))
        _move(ladder, name)
        Ladder.objects.filter(pk=ladder.pk).update(from_example=False)
    if free_old_names:
        ladder.former_names.update(reserved=False)


def share_ladder(ladder: Ladder, shared: bool) -> None:
    ladder.shared = shared
    Ladder.objects.filter(pk=ladder.pk).update(shared=shared)


def readable_ladders(user: User) -> QuerySet[Ladder]:
    """The user's own and everyone's shared ones. An operator sees no more than that."""
    ladders = Ladder.objects.filter(Q(owner=user) | Q(shared=True))
    return ladders.select_related("owner").order_by("owner__username", "name")


def latest_versions(user: User) -> QuerySet[LadderVersion]:
    """The latest version of each readable ladder, newest first, with the long texts left in the database."""
    latest = LadderVersion.objects.filter(ladder=OuterRef("ladder")).values("number")[:1]
    versions = LadderVersion.objects.filter(ladder__in=readable_ladders(user), number=Subquery(latest))
    return versions.select_related("ladder__owner").defer("source", "parsed").order_by("-created_at")


def find_version(user: User, text_id: str, *, local: str | None = None) -> LadderVersion:
    """The version that an id names. `local/` stands for the user named `local`, or else for `user`."""
    try:
        wanted = LadderId.parse(text_id)
    except ValueError as error:
        raise Invalid(str(error)) from None
    author = User.normalize_username(wanted.author or local or user.username)
    # Sharing is checked last, so that an id means the same ladder to everyone.
    ladder = _named(author, wanted.name)
    if ladder and (ladder.shared or ladder.owner_id == user.pk):
        return _pinned_version(ladder, wanted)
    unshared = "" if author == user.username else ", or it is not shared"
    hint = suggest(wanted.name, readable_ladders(user).filter(owner__username=author).values_list("name", flat=True))
    raise NotFound(f"There is no ladder @{author}/{wanted.name}{unshared}.{hint}")


def _named(author: str, name: str) -> Ladder | None:
    """Every run needs this and `_pinned_version`, so they are in plain SQL."""
    for owner in sql.objects(User, "username = %s", author):
        present = sql.objects(Ladder, "owner_id = %s AND name = %s", owner.pk, name)
        for ladder in present or owner.ladders.ever_named(name):
            ladder.owner = owner
            return ladder
    return None


def _pinned_version(ladder: Ladder, wanted: LadderId) -> LadderVersion:
    if wanted.version:
        found = sql.objects(LadderVersion, "ladder_id = %s AND number = %s", ladder.pk, wanted.version)
    elif wanted.label:
        labelled = "id = (SELECT version_id FROM ladders_label WHERE ladder_id = %s AND name = %s)"
        found = sql.objects(LadderVersion, labelled, ladder.pk, wanted.label)
    else:
        newest = "id = (SELECT id FROM ladders_ladderversion WHERE ladder_id = %s ORDER BY number DESC LIMIT 1)"
        found = sql.objects(LadderVersion, newest, ladder.pk)
    for version in found:
        version.ladder = ladder
        return version
    if (latest := ladder.versions.first()) is None:
        raise NotFound(f"{ladder} has just been deleted.")
    if wanted.label:
        raise missing_label(ladder, wanted.label)
    raise NotFound(f"{ladder} has no version {wanted.version}. Its latest is v{latest.number}.")


def own_ladder(user: User, name: str) -> Ladder:
    if re.fullmatch(NAME_PATTERN, name) and (ladder := _holder(user, name)):
        return ladder
    raise NotFound(f"You have no ladder named {quote(name)}.")


def delete_ladder(user: User, name: str) -> None:
    """Only by its present name, so that clearing away an old name deletes nothing."""
    if (ladder := own_ladder(user, name)).name != name:
        raise NotFound(f"{quote(name)} has been renamed. To delete that ladder, use its name {quote(ladder.name)}.")
    ladder.delete()


def name_from(text: str) -> str:
    """The nearest thing to `text` that can be a ladder's name."""
    return re.sub(r"[^A-Za-z0-9_.]+", "-", text).strip("-_.")[:NAME_STEM_LENGTH] or "ladder"


def unused_name(user: User, wanted: str) -> str:
    """`wanted`, or if the user has a ladder of that name, `wanted-2` and so on."""
    stem = wanted[:NAME_STEM_LENGTH]
    taken = set(user.ladders.filter(name__startswith=stem).values_list("name", flat=True))
    taken |= _reserved_names(user)
    return next(name for name in chain([wanted], (f"{stem}-{number}" for number in count(2))) if name not in taken)


def save_copy(user: User, name: str, source: str) -> LadderVersion:
    """Save as a new ladder, under the first free name like `name`."""
    return save_ladder(user, unused_name(user, name), source, base=0)


def duplicate(user: User, original: LadderVersion, name: str) -> LadderVersion:
    _check_name(name)
    if (holder := _holder(user, name)) and not _is_hidden_example(holder):
        raise Conflict(_name_taken_message(holder, name))
    return save_ladder(user, name, original.source, base=0)


def install_examples(user: User) -> None:
    """Give the user a copy of each example whose name is free. They come together, as some hand off to others."""
    taken = set(user.ladders.values_list("name", flat=True)) | _reserved_names(user)
    for example in examples().values():
        if example.name not in taken:
            with suppress(Invalid):  # An operator's low maxima can rule an example out.
                copy_example(user, example)


@transaction.atomic
def copy_example(user: User, example: Example) -> Ladder:
    """The user's unedited copy of the example, made if they have none."""
    if copy := user.ladders.filter(from_example=True, versions__title=example.ladder.name).first():
        return copy
    copy = save_copy(user, example.name, example.source).ladder
    copy.from_example = True
    copy.save(update_fields=["from_example"])
    return copy


def _check_name(name: str) -> None:
    if not re.fullmatch(NAME_PATTERN, name):
        raise Invalid(f"{quote(name)} cannot be a ladder's name. {NAME_RULE}")


def _lock_names(user: User) -> None:
    """No constraint spans present and former names, so one user's saves and renames take turns."""
    User.objects.select_for_update(no_key=True).filter(pk=user.pk).exists()


def _reserved_names(user: User) -> set[str]:
    return set(FormerName.objects.filter(ladder__owner=user, reserved=True).values_list("name", flat=True))


def _holder(user: User, name: str) -> Ladder | None:
    """The ladder that has the name, or has reserved it."""
    return user.ladders.filter(Q(name=name) | Q(former_names__name=name, former_names__reserved=True)).first()


def _is_hidden_example(ladder: Ladder) -> bool:
    return ladder.from_example and not ladder.shared


def _move_example_aside(user: User, name: str) -> None:
    """No list shows an unedited example, so it gives up its name to a ladder of the user's own."""
    if (example := _holder(user, name)) and _is_hidden_example(example):
        _move(example, unused_name(user, f"{name[:NAME_STEM_LENGTH]}-example"))
        example.former_names.update(reserved=False)


def _move(ladder: Ladder, name: str) -> None:
    old_id = ladder.ladder_id
    ladder.former_names.filter(name=name).delete()
    ladder.former_names.create(name=ladder.name)
    ladder.name = name
    ladder.save(update_fields=["name"])
    ladder.stored_files.update(ladder_key=ladder.ladder_id)
    ladder_renamed.send(Ladder, ladder=ladder, old_id=old_id)


def _name_taken_message(holder: Ladder, name: str) -> str:
    if holder.name == name:
        return f"You already have a ladder named {quote(name)}. Choose another name."
    return (
        f"{quote(name)} is an old name of {holder}, and its callers may still use it. "
        "Choose another name, or free it on that ladder's Rename page."
    )


def normalized(source: str) -> str:
    """Sources that differ only in line endings or a byte order mark count as the same."""
    return source.removeprefix("\ufeff").replace("\r\n", "\n")


def _conflict_message(ladder: Ladder, latest: int, base: int | None) -> str:
    if base == 0:
        return _name_taken_message(ladder, ladder.name)
    return f"Version {latest} of {ladder} was saved after you began from version {base}. Compare the two first."
