from collections.abc import Iterable
from datetime import datetime, timedelta

from django.apps.registry import Apps
from django.db import migrations
from django.db.backends.base.schema import BaseDatabaseSchemaEditor
from django.db.models import BooleanField, ExpressionWrapper, Q

STARTS_CLOCK = ("pipeline_start", "forked", "pipeline_resumed", "pipeline_complete")
FOLLOWS_GAP = (
    Q(type="pipeline_resumed")
    | Q(type="attempt_ended", data__contains='"cause":"crash"')
    | Q(type="step_paused", data__contains='"reason":"recovered"')
)


def count(events: Iterable[tuple[str, int, str, bool]]) -> tuple[int, datetime | None]:
    milliseconds, until = 0, None
    for kind, instance, at, follows_gap in events:
        time = datetime.fromisoformat(at)
        if kind == "forked":
            milliseconds = 0
        elif until and not follows_gap:
            milliseconds += max(0, (time - until) // timedelta(milliseconds=1))
        if kind == "step_paused" or (kind == "pipeline_complete" and instance == 0):
            until = None
        elif until or kind in STARTS_CLOCK:
            until = time
    return milliseconds, until


def fill(apps: Apps, schema_editor: BaseDatabaseSchemaEditor) -> None:
    runs, events = (apps.get_model("runs", name).objects for name in ("Run", "Event"))
    rows = events.order_by("seq").values_list("type", "instance", "at", ExpressionWrapper(FOLLOWS_GAP, BooleanField()))
    for run in list(runs.values_list("id", flat=True)):
        try:
            milliseconds, until = count(rows.filter(run=run))
        except (ValueError, TypeError):
            continue  # One damaged log must not keep the studio from starting.
        runs.filter(id=run).update(working_ms=milliseconds, worked_until=until)


class Migration(migrations.Migration):
    dependencies = [("runs", "0010_run_working_time")]

    operations = [migrations.RunPython(fill, migrations.RunPython.noop)]
