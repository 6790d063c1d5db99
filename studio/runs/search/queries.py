"""Finding runs, newest first, a page at a time."""

import re
from datetime import UTC, datetime
from typing import Annotated, Literal

from django.core import signing
from django.db.models import Q
from pydantic import AfterValidator, BaseModel, BeforeValidator, Field

from runtime.ladder import LadderId
from studio.accounts.models import User
from studio.ladders.models import Label, Ladder
from studio.refusals import Invalid
from studio.runs.access import run_id_of
from studio.runs.models import (
    COMPLETED_WITH_WARNINGS,
    DIVERGED,
    OF_EXPERIMENTS,
    RATED,
    STOPPED,
    Run,
    RunQuerySet,
    RunTag,
    Trigger,
)
from studio.runs.search.text_index import containing


def _in_utc(moment: datetime) -> datetime:
    if not 1 < moment.year < 9999:  # At the calendar's ends, a change of zone overflows.
        raise ValueError("give a year from 2 to 9998")
    return moment if moment.tzinfo else moment.replace(tzinfo=UTC)


def _end_of_day(value: object) -> object:
    is_date = isinstance(value, str) and re.fullmatch(r"\d{4}-\d\d-\d\d", value)
    return f"{value}T23:59:59.999999" if is_date else value


MAX_SELECTED_RUNS = 200
"""How many runs can be added to a dataset at once."""

Moment = Annotated[datetime, AfterValidator(_in_utc)]
LastMoment = Annotated[Moment, BeforeValidator(_end_of_day)]
StatusFilter = Literal["queued", "running", "paused", "completed", "stopped", "aborted", "failed", "diverged"]
_BADGES = {"stopped": STOPPED, "diverged": DIVERGED}


class RunFilter(BaseModel):
    ladder: str | None = None
    version: int | None = Field(None, ge=1, lt=2**31)
    user: str | None = None
    status: StatusFilter | None = Field(
        None, description="`stopped` finds runs that completed at a ceiling, and `diverged` replays that diverged."
    )
    trigger: Trigger | None = Field(
        None, description="Trials and samples are listed only for `experiment` and `playground`."
    )
    experiment: str | None = Field(None, description="The id of an experiment, for its trials and judges.")
    starred: bool | None = None
    tag: str | None = Field(None, description="One whole tag. Case matters.")
    rating: int | None = Field(None, ge=-1, le=1, description="1 for good, -1 for bad, or 0 for not rated.")
    warnings: bool | None = Field(None, description="Whether it completed with warnings or failed calls.")
    since: Moment | None = Field(None, description="The earliest start: a time or a date, in UTC unless it has a zone.")
    until: LastMoment | None = Field(
        None, description="The latest start. A date with no time includes that whole day, in UTC."
    )
    q: str | None = Field(
        None,
        max_length=1000,
        description="A run's or instance's id, or words that are all in its inputs, answer or ladder's title, in any "
        "order. Case and accents are ignored. Put a phrase in double quotes.",
    )


class RunQuery(RunFilter):
    limit: int = Field(50, ge=1, le=1000)
    cursor: str | None = None


def matching_runs(user: User, wanted: RunFilter) -> RunQuerySet:
    columns = {
        "version_number": wanted.version,
        "trigger": wanted.trigger,
        "experiment_id": wanted.experiment,
        "starred": wanted.starred,
        "rating": wanted.rating,
        "created_at__gte": wanted.since,
        "created_at__lte": wanted.until,
    }
    runs = Run.objects.managed_by(user).filter(**{name: value for name, value in columns.items() if value is not None})
    if wanted.rating:
        runs = runs.filter(RATED)  # SQLite uses a partial index only if the query repeats its condition.
    if tag := (wanted.tag or "").strip():
        runs = runs.filter(id__in=RunTag.objects.filter(name=tag).values("run"))
    if wanted.status:
        runs = runs.filter(_BADGES.get(wanted.status, Q(status=wanted.status)))
    if wanted.warnings is not None:
        runs = runs.filter(COMPLETED_WITH_WARNINGS if wanted.warnings else ~COMPLETED_WITH_WARNINGS)
    if wanted.user:
        runs = runs.filter(user__username=User.normalize_username(wanted.user.strip()))
    if wanted.ladder:
        runs = runs.filter(_of_ladder(user, wanted.ladder))
    if text := (wanted.q or "").strip():
        if Run.objects.managed_by(user).filter(named := Q(id=run_id_of(text))).exists():
            return runs.filter(named)
        runs = runs.filter(containing(text))
    return runs if wanted.experiment or wanted.trigger in OF_EXPERIMENTS else runs.outside_experiments()


def find_runs(user: User, query: RunQuery) -> tuple[list[Run], str | None]:
    """A page, and the cursor of the next."""
    runs = matching_runs(user, query)
    if query.cursor:
        try:
            created_at, id = signing.loads(query.cursor, salt=__name__)
        except signing.BadSignature:
            raise Invalid("cursor: pass the `next` of the page before, unchanged.") from None
        runs = runs.listed_after(created_at, id)
    # Ids first, so that only the page's rows are read whole.
    found = list(runs.values_list("created_at", "id")[: query.limit + 1])
    page = list(Run.objects.filter(id__in=[id for _, id in found[: query.limit]]).select_related("user"))
    if len(found) <= query.limit:
        return page, None
    created_at, id = found[query.limit - 1]
    return page, signing.dumps([created_at.isoformat(), id], salt=__name__)


def _of_ladder(user: User, text: str) -> Q:
    try:
        ladder = LadderId.parse(text)
    except ValueError:
        # A file's path, an imported workflow's id, or the bare name of one of the user's own.
        return Q(ladder_id__in=[text, f"@{user.username}/{text.strip()}"])
    given = f"@{ladder.author or user.username}/{ladder.name}"
    present = str(Ladder.objects.for_id(given) or given)
    named = Q(ladder_id__in={given, present})
    if ladder.label:
        label = Label.objects.filter(ladder=Ladder.objects.for_id(given), name=ladder.label)
        return named & Q(version_number__in=label.values("version__number"))
    return named & Q(version_number=ladder.version) if ladder.version else named
