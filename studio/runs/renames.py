"""Lists and Cost file a run under its ladder's present id. The log keeps the id that it ran under."""

from django.db.models import F, Q

from studio.ladders.models import Ladder
from studio.runs.models import Bill, Run


def move_runs(ladder: Ladder, old_id: str, **_: object) -> None:
    runs = Run.objects.filter(version__ladder=ladder)
    Bill.objects.filter(Q(run__in=runs) | Q(run=None), ladder_id=old_id).update(ladder_id=ladder.ladder_id)
    runs.update(ladder_id=ladder.ladder_id)


def move_late_bills(run_id: str, **_: object) -> None:
    """The process that held the run while it was renamed or tagged went on billing under the old id or tags."""
    late = Bill.objects.filter(run=run_id).exclude(ladder_id=F("run__ladder_id"), tags=F("run__tags"))
    if present := late.values_list("run__ladder_id", "run__tags").first():
        ladder_id, tags = present
        late.update(ladder_id=ladder_id, tags=tags)
