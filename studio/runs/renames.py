"""Lists and Cost file a run under its ladder's present id. The log keeps the id that it ran under."""

from django.db.models import Q

from studio.ladders.models import Ladder
from studio.runs.models import Bill, Run


def move_runs(ladder: Ladder, old_id: str, **_: object) -> None:
    runs = Run.objects.filter(version__ladder=ladder)
    runs.update(ladder_id=ladder.ladder_id)  # First, since it waits for the commits that are adding bills.
    Bill.objects.filter(Q(run__in=runs) | Q(run=None), ladder_id=old_id).update(ladder_id=ladder.ladder_id)
