import json
from contextlib import suppress

from django.apps.registry import Apps
from django.db import migrations
from django.db.backends.base.schema import BaseDatabaseSchemaEditor
from django.db.models import OuterRef, Subquery


def fill_bill_versions(apps: Apps, schema_editor: BaseDatabaseSchemaEditor) -> None:
    """The bill of a run that is already deleted keeps no version."""
    version = apps.get_model("runs", "Run").objects.filter(id=OuterRef("run_id")).order_by().values("version_number")
    apps.get_model("runs", "Bill").objects.exclude(run=None).update(version_number=Subquery(version))


def fill_fork_notes(apps: Apps, schema_editor: BaseDatabaseSchemaEditor) -> None:
    """Only the step, which is where the fork first paused. Its changes would take a fold of the log."""
    runs, events = apps.get_model("runs", "Run").objects, apps.get_model("runs", "Event").objects
    for id in list(runs.filter(trigger="fork").values_list("id", flat=True)):
        log = events.filter(run_id=id).order_by("seq")
        forked = log.filter(type="forked").values_list("seq", flat=True).last() or 0
        if pause := log.filter(type="step_paused", seq__gt=forked).values_list("data", flat=True).first():
            with suppress(ValueError, KeyError):  # A long event is packed.
                runs.filter(id=id).update(fork_notes=[f"from {json.loads(pause)['stepId']}"[:100]])


class Migration(migrations.Migration):
    dependencies = [("runs", "0017_tags_and_feedback")]

    operations = [
        migrations.RunPython(fill_bill_versions, migrations.RunPython.noop),
        migrations.RunPython(fill_fork_notes, migrations.RunPython.noop),
    ]
