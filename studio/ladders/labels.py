"""Finding and moving labels, such as the `prod` in `local/helper@prod`."""

import re

from django.db import transaction
from django.db.models import QuerySet

from runtime.ladder.ids import LABEL_PATTERN, LABEL_RULE
from runtime.ladder.wording import quote, suggest
from studio.accounts.models import User
from studio.ladders.models import Label, Ladder
from studio.refusals import Invalid, NotFound


def check_label(name: str) -> None:
    if not re.fullmatch(LABEL_PATTERN, name):
        raise Invalid(f"{quote(name)} cannot be a label. {LABEL_RULE}")


def labels_of(ladder: Ladder) -> QuerySet[Label]:
    labels = ladder.labels.select_related("version__ladder__owner", "moved_by")
    return labels.defer("version__source", "version__parsed")


def find_label(ladder: Ladder, name: str) -> Label:
    check_label(name)
    if label := labels_of(ladder).filter(name=name).first():
        return label
    raise missing_label(ladder, name)


def missing_label(ladder: Ladder, name: str) -> NotFound:
    hint = suggest(name, ladder.labels.values_list("name", flat=True)) or " Its owner can add one on its Versions page."
    return NotFound(f"{ladder} has no label {quote(name)}.{hint}")


@transaction.atomic
def move_label(user: User, ladder: Ladder, name: str, number: int) -> Label:
    """Create the label or move it. One that already points there keeps the time of its last move."""
    check_label(name)
    versions = ladder.versions.defer("source", "parsed")
    if not (version := versions.filter(number=number).first()):
        raise NotFound(f"{ladder} has no version {number}. Its latest is v{versions.latest('number').number}.")
    # An unedited example would give up its name to a new ladder, and the label's callers would lose it.
    Ladder.objects.filter(pk=ladder.pk).update(from_example=False)
    if unmoved := labels_of(ladder).filter(name=name, version=version).first():
        return unmoved
    return ladder.labels.update_or_create(name=name, defaults={"version": version, "moved_by": user})[0]
